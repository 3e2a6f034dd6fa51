/* Views into a message, and a bounded writer to make one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct sip_text {
	const char *at;
	size_t length;
};

static inline struct sip_text sip_text_of(const char *string)
{
	return (struct sip_text){string, strlen(string)};
}

static inline struct sip_text sip_text_between(const char *start, const char *end)
{
	return (struct sip_text){start, end - start};
}

static inline const char *sip_text_end(struct sip_text text)
{
	return text.at + text.length;
}

/* Ignores case. For a literal, the usual spelling and most other words take no call. */
static inline __attribute__((always_inline)) bool sip_text_is(struct sip_text text,
							      const char *string)
{
	size_t length = strlen(string);

	return text.length == length && (length == 0 || memcmp(text.at, string, length) == 0 ||
					 ((text.at[0] | 0x20) == (string[0] | 0x20) &&
					  strncasecmp(text.at, string, length) == 0));
}

/* Takes off that start, if it has it in the same case. */
static inline __attribute__((always_inline)) bool sip_text_skip(struct sip_text *text,
								const char *start)
{
	size_t length = strlen(start);

	if (text->length < length || memcmp(text->at, start, length) != 0)
		return false;

	*text = (struct sip_text){text->at + length, text->length - length};
	return true;
}

static inline bool sip_text_begins(struct sip_text text, const char *start)
{
	return sip_text_skip(&text, start);
}

static inline bool sip_is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline struct sip_text sip_text_trim(struct sip_text text)
{
	while (text.length > 0 && sip_is_space(text.at[0]))
		text = (struct sip_text){text.at + 1, text.length - 1};
	while (text.length > 0 && sip_is_space(text.at[text.length - 1]))
		text.length--;
	return text;
}

/* Takes off what comes before the separator, or everything, and gives that trimmed. */
static inline struct sip_text sip_text_cut(struct sip_text *text, char separator)
{
	const char *end = sip_text_end(*text);
	const char *found = memchr(text->at, separator, text->length);
	struct sip_text first = sip_text_between(text->at, found ?: end);

	*text = sip_text_between(found ? found + 1 : end, end);
	return sip_text_trim(first);
}

/* Takes off the first word, and the white space round it. */
static inline struct sip_text sip_text_word(struct sip_text *text)
{
	struct sip_text rest = sip_text_trim(*text);
	size_t length = 0;

	while (length < rest.length && !sip_is_space(rest.at[length]))
		length++;
	*text = sip_text_trim((struct sip_text){rest.at + length, rest.length - length});
	return (struct sip_text){rest.at, length};
}

/* Takes off the digits at the start. Gives -1 if there are none, and at most 2^32. */
static inline int64_t sip_text_number(struct sip_text *text)
{
	int64_t number = 0;
	size_t i = 0;

	for (; i < text->length && text->at[i] >= '0' && text->at[i] <= '9'; i++) {
		number = 10 * number + text->at[i] - '0';
		number = number > UINT32_MAX ? UINT32_MAX + 1LL : number;
	}
	*text = (struct sip_text){text->at + i, text->length - i};
	return i > 0 ? number : -1;
}

/* Likewise, but -1 if anything follows them. */
static inline int64_t sip_text_whole_number(struct sip_text text)
{
	int64_t number = sip_text_number(&text);

	return text.length == 0 ? number : -1;
}

/* What does not fit is left out, and `overflowed` says so. */
struct sip_writer {
	char *start;
	char *at;
	char *end;
	bool overflowed;
};

#define SIP_WRITER(array) ((struct sip_writer){(array), (array), (array) + sizeof(array), false})

static inline struct sip_text sip_written(const struct sip_writer *out)
{
	return sip_text_between(out->start, out->at);
}

static inline void sip_put_text(struct sip_writer *out, struct sip_text text)
{
	if (text.length > (size_t)(out->end - out->at)) {
		out->overflowed = true;
	} else if (text.length > 0) {
		memcpy(out->at, text.at, text.length);
		out->at += text.length;
	}
}

static inline void sip_put(struct sip_writer *out, const char *string)
{
	sip_put_text(out, sip_text_of(string));
}

/* A call takes about twenty numbers, and snprintf() would cost as much as the rest of its text. */
static inline void sip_put_number(struct sip_writer *out, uint64_t number)
{
	char digits[20];
	char *first = digits + sizeof(digits);

	do {
		*--first = '0' + number % 10;
		number /= 10;
	} while (number > 0);
	sip_put_text(out, sip_text_between(first, digits + sizeof(digits)));
}

#define SIP_TOKEN_LENGTH 16

/* A tag, a branch or a Call-ID: 64 bits in hexadecimal. */
struct sip_token {
	char text[SIP_TOKEN_LENGTH + 1];
};

static inline struct sip_token sip_token_of(uint64_t bits)
{
	struct sip_token token;

	for (int i = 15; i >= 0; i--, bits >>= 4)
		token.text[i] = "0123456789abcdef"[bits & 15];
	token.text[16] = '\0';
	return token;
}

static inline uint64_t sip_token_bits(const char *text)
{
	return strtoull(text, NULL, 16);
}
