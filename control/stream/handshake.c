#include "control/stream/handshake.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <sodium/randombytes.h>

#include "dataplane/sip/headers.h"

#define GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
#define NONCE_BYTES 16
#define HEAD_MAX 16384

static void put_base64(FILE *out, const void *bytes, size_t length)
{
	const unsigned char *from = bytes;
	unsigned char text[5];

	for (size_t at = 0; at < length; at += 3)
		fwrite(text, EVP_EncodeBlock(text, from + at, (int)RTE_MIN(length - at, 3U)), 1,
		       out);
}

/*
 * As Twilio signs a request that has no parameters. The URL is the one that the server can put
 * together from the request: it has no login or fragment, and its path is at least "/".
 */
static bool put_signature(FILE *out, const char *token, const struct stream_address *address)
{
	unsigned char digest[SHA_DIGEST_LENGTH];
	char *url;
	int length = asprintf(&url, "%s://%s%s", address->secure ? "wss" : "ws", address->authority,
			      address->target);

	if (length < 0)
		return false;

	HMAC(EVP_sha1(), token, (int)strlen(token), (unsigned char *)url, length, digest, NULL);
	free(url);
	fputs("X-Twilio-Signature: ", out);
	put_base64(out, digest, sizeof(digest));
	fputs("\r\n", out);
	return true;
}

static void put_key(struct handshake *handshake, FILE *out)
{
	unsigned char nonce[NONCE_BYTES];
	unsigned char digest[SHA_DIGEST_LENGTH];
	unsigned char text[64];

	randombytes_buf(nonce, sizeof(nonce));

	int length = EVP_EncodeBlock(text, nonce, sizeof(nonce));

	fprintf(out, "Sec-WebSocket-Key: %s\r\n", text);
	memcpy(text + length, GUID, sizeof(GUID));
	EVP_EncodeBlock((unsigned char *)handshake->accept,
			SHA1(text, length + strlen(GUID), digest), sizeof(digest));
}

bool handshake_begin(struct handshake *handshake, const struct stream_order *order,
		     const struct stream_address *address, struct bytes *out)
{
	char *text = NULL;
	size_t length = 0;
	FILE *request = open_memstream(&text, &length);
	bool named = false;

	if (!request)
		return false;

	fprintf(request,
		"GET %s HTTP/1.1\r\nHost: %s\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
		"Sec-WebSocket-Version: 13\r\n",
		address->target, address->authority);
	put_key(handshake, request);

	bool is_signed = !order->token || put_signature(request, order->token, address);

	if (address->login) {
		fputs("Authorization: Basic ", request);
		put_base64(request, address->login, strlen(address->login));
		fputs("\r\n", request);
	}

	STREAM_FOREACH_NAME(name, order->headers)
	{
		fprintf(request, "%s: %s\r\n", name, stream_text_after(name));
		named |= strcasecmp(name, "User-Agent") == 0;
		if (strcasecmp(name, "Sec-WebSocket-Protocol") == 0)
			handshake->protocols = stream_text_after(name);
	}
	fputs(named ? "\r\n" : "User-Agent: Ringway\r\n\r\n", request);

	bool made = fclose(request) == 0 && is_signed && bytes_add(out, text, length);

	free(text);
	return made;
}

static int refuse(struct handshake *handshake, const char *why)
{
	snprintf(handshake->fault, sizeof(handshake->fault), "%s", why);
	return -EPROTO;
}

/* SIP has its syntax of headers from HTTP. Empty if there is none. */
static struct sip_text value_of(const char *head, const char *name)
{
	return sip_header_value(sip_text_of(head), name);
}

static bool lists(struct sip_text list, struct sip_text word)
{
	for (struct sip_text item; sip_list_next(&list, &item);)
		if (item.length == word.length && strncasecmp(item.at, word.at, word.length) == 0)
			return true;
	return false;
}

static int check(struct handshake *handshake, const char *head)
{
	struct sip_text accept = value_of(head, "Sec-WebSocket-Accept");
	struct sip_text protocol = value_of(head, "Sec-WebSocket-Protocol");
	long status = strtol(head + strcspn(head, " "), NULL, 10);

	if (status != 101) {
		snprintf(handshake->fault, sizeof(handshake->fault),
			 "the server answered with HTTP status %ld", status);
		return -EPROTO;
	}

	if (!sip_text_is(value_of(head, "Upgrade"), "websocket") ||
	    !lists(value_of(head, "Connection"), sip_text_of("upgrade")) ||
	    !sip_text_begins(accept, handshake->accept))
		return refuse(handshake, "the server's answer does not open a WebSocket");
	if (value_of(head, "Sec-WebSocket-Extensions").length > 0)
		return refuse(handshake, "the server chose an extension, and none is supported");
	if (protocol.length > 0 && !lists(sip_text_of(handshake->protocols ?: ""), protocol))
		return refuse(handshake, "the server chose a subprotocol that was not offered");
	return 0;
}

int handshake_read(struct handshake *handshake, const char *bytes, size_t length)
{
	struct bytes *head = &handshake->head;
	size_t before = head->length;

	if (!bytes_add(head, bytes, length))
		return refuse(handshake, "out of memory");
	if (memcmp(head->at, "HTTP/", RTE_MIN(head->length, strlen("HTTP/"))) != 0)
		return refuse(handshake, "the server does not speak HTTP");

	size_t from = before - RTE_MIN(before, 3U);
	char *end = memmem(head->at + from, head->length - from, "\r\n\r\n", 4);

	if (!end)
		return head->length < HEAD_MAX
			       ? 0
			       : refuse(handshake,
					"the server's answer has over 16 KiB of headers");

	end[2] = '\0';
	return check(handshake, head->at) ?: (int)(end + 4 - head->at - before);
}
