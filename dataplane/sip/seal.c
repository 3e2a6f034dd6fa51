#include "dataplane/sip/seal.h"

#include "dataplane/sip/message.h"

/* Eight octal digits, so that it survives a peer which changes the case of a tag. */
#define SEAL_BITS 0x7777777700000000
#define SEAL_DIGITS 8

uint64_t sip_seal(const struct random *random, uint64_t call_hash, uint64_t tag)
{
	return (random_hash_pair(random, call_hash, 0) & SEAL_BITS) | (uint32_t)tag;
}

static bool is_octal(const char *digits)
{
	uint64_t word;

	memcpy(&word, digits, SEAL_DIGITS);
	return (word & 0xf8f8f8f8f8f8f8f8) == 0x3030303030303030;
}

/* Finds the parameters' values. memmem() took a ninth of the time of refusing calls. */
struct values {
	const char *at;
	const char *end;
	int count;
};

static const char *next_value(struct values *values)
{
	const char *at = memchr(values->at, '=', values->end - values->at);

	if (!at || values->count++ == SIP_LIST_ITEMS_MAX)
		return NULL;

	do {
		at++;
	} while (at < values->end && sip_is_space(*at));
	values->at = at;
	return values->end - at < SEAL_DIGITS ? NULL : at;
}

bool sip_is_sealed(const struct random *random, uint64_t call_hash, struct sip_text head)
{
	struct values values = {head.at, sip_text_end(head), 0};
	struct sip_token seal = {0};

	for (const char *value; (value = next_value(&values));) {
		if (!is_octal(value))
			continue;

		if (!seal.text[0])
			seal = sip_token_of(sip_seal(random, call_hash, 0));
		if (memcmp(value, seal.text, SEAL_DIGITS) == 0)
			return true;
	}
	return false;
}

/* Its first digit is not octal, so it is no seal. */
struct sip_mark sip_mark_of(const struct random *random)
{
	uint64_t bits = (random_hash_pair(random, 0, 0) | 1U << 31) << 32;

	return (struct sip_mark){bits, sip_token_of(bits)};
}

bool sip_is_marked(const struct sip_mark *mark, struct sip_text message)
{
	struct values values = {message.at, sip_text_end(message), 0};

	for (const char *value; (value = next_value(&values));)
		if (memcmp(value, mark->token.text, SEAL_DIGITS) == 0)
			return true;
	return false;
}
