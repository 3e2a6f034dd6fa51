#include "dataplane/net/address.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static int parse_address(struct net_address *address, const char *text, size_t length)
{
	char bare[INET6_ADDRSTRLEN];
	uint32_t v4;

	if (length > 2 && text[0] == '[' && text[length - 1] == ']') {
		text++;
		length -= 2;
	}
	if (length >= sizeof(bare))
		return -EINVAL;
	memcpy(bare, text, length);
	bare[length] = '\0';

	if (inet_pton(AF_INET, bare, &v4) == 1) {
		*address = net_address_from_v4(v4);
		return 0;
	}
	return inet_pton(AF_INET6, bare, address->words) == 1 ? 0 : -EINVAL;
}

int net_address_parse(struct net_address *address, const char *text)
{
	return parse_address(address, text, strlen(text));
}

int net_port_number_parse(uint16_t *port, const char *text)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)text[0]) || *end != '\0' || number > UINT16_MAX)
		return -EINVAL;

	*port = number;
	return 0;
}

int net_prefix_parse(struct net_prefix *prefix, const char *text)
{
	const char *slash = strchrnul(text, '/');

	if (parse_address(&prefix->address, text, slash - text) < 0)
		return -EINVAL;

	uint16_t most = net_address_is_v4(&prefix->address) ? 32 : 128;
	uint16_t bits = most;

	if (*slash && (net_port_number_parse(&bits, slash + 1) < 0 || bits > most))
		return -EINVAL;

	prefix->bits = bits;
	return 0;
}

bool net_prefix_contains(const struct net_prefix *prefix, const struct net_address *address)
{
	int bits = prefix->bits;

	if (!net_address_same_family(&prefix->address, address))
		return false;

	for (int word = net_address_is_v4(address) ? 3 : 0; bits > 0; word++, bits -= 32) {
		uint32_t mask = bits >= 32 ? UINT32_MAX : htonl(~(UINT32_MAX >> bits));

		if ((prefix->address.words[word] ^ address->words[word]) & mask)
			return false;
	}
	return true;
}

static char *put_number(char *out, unsigned int number)
{
	char digits[sizeof("65535")];
	char *first = digits + sizeof(digits);

	do {
		*--first = '0' + number % 10;
		number /= 10;
	} while (number > 0);
	while (first < digits + sizeof(digits))
		*out++ = *first++;
	return out;
}

/* Every response and record has an address, and inet_ntop() calls sprintf() for IPv4. */
static char *put_address(char *out, const struct net_address *address, bool bracketed)
{
	if (net_address_is_v4(address)) {
		for (int i = 0; i < 4; i++) {
			unsigned int octet = ((const uint8_t *)&address->words[3])[i];

			if (octet >= 100)
				*out++ = '0' + octet / 100;
			if (octet >= 10)
				*out++ = '0' + octet / 10 % 10;
			*out++ = '0' + octet % 10;
			*out++ = '.';
		}
		*--out = '\0';
		return out;
	}

	out = stpcpy(out, bracketed ? "[" : "");
	inet_ntop(AF_INET6, address->words, out, INET6_ADDRSTRLEN);
	return stpcpy(strchr(out, '\0'), bracketed ? "]" : "");
}

struct net_text net_address_text(const struct net_address *address)
{
	struct net_text out;

	put_address(out.text, address, false);
	return out;
}

struct net_text net_host_text(const struct net_address *address)
{
	struct net_text out;

	put_address(out.text, address, true);
	return out;
}

struct net_text net_endpoint_text(const struct net_endpoint *endpoint)
{
	struct net_text out;
	char *end = put_address(out.text, &endpoint->address, true);

	*put_number(stpcpy(end, ":"), endpoint->port) = '\0';
	return out;
}
