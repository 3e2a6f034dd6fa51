#include "dataplane/channel/secret.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "dataplane/call/relay.h"
#include "dataplane/call/sound.h"
#include "dataplane/sip/headers.h"
#include "dataplane/sip/redaction.h"

#define MASK '*'

/* A number is taken for secret if it shares this many keys in a row, or all of its three. */
#define SHARED_KEYS 4U
#define SHARED_KEYS_LEAST 3

/* Four keys of a long entry are in one telephone number in a hundred, which a record must keep. */
#define RECORD_SHARED_KEYS_MOST 7U

/* A smaller value is too often a part of the keys by chance, so it must be a whole entry. */
#define SMALL_VALUE_LIMIT 1000

enum reach {
	ALL_NUMBERS,
	LIKE_KEYS,
	MUCH_LIKE_KEYS,
};

void secret_apply(const struct line *line)
{
	if (!line->secret || !line->call || line->call->state == CALL_ENDED)
		return;

	struct stream *stream = &line->call->stream;

	stream_set_flag(&stream->wire->receiving_flags, STREAM_HAD_SECRET, true);
	if (line->secret->on)
		relay_pause(stream->streams, stream);
	sound_keep_secret(stream, line->secret->on);
}

int secret_set(struct channel *channel, bool on)
{
	struct line *line = &channel->line;

	if (!line->secret) {
		line->secret = heap_alloc(channel->scheduler->heap, sizeof(*line->secret));
		if (!line->secret)
			return -ENOMEM;
		*line->secret = (struct secret){0};
	}

	line->secret->on = on;
	secret_apply(line);
	return 0;
}

void secret_note_keys(struct secret *secret, const char *keys, size_t count)
{
	size_t kept = RTE_MIN((size_t)secret->count, SECRET_KEYS_MAX - count);

	if (count == 0)
		return;

	memmove(secret->keys, secret->keys + secret->count - kept, kept);
	memmove(secret->entry_lengths, secret->entry_lengths + secret->count - kept, kept);
	memcpy(secret->keys + kept, keys, count);
	memset(secret->entry_lengths + kept, (int)count, count);
	secret->count = kept + count;
}

/* As a number is spelt: 042 becomes 42. */
static struct sip_text without_leading_zeros(const char *keys, size_t length)
{
	size_t zeros = 0;

	while (zeros + 1 < length && keys[zeros] == '0')
		zeros++;
	return (struct sip_text){keys + zeros, length - zeros};
}

static bool is_whole_entry(const struct secret *secret, const char *run, size_t length)
{
	struct sip_text number = without_leading_zeros(run, length);

	if (!memmem(secret->keys, secret->count, number.at, number.length))
		return false;

	/* From the latest, since the oldest may have lost its start. */
	for (size_t end = secret->count, size; end > 0; end -= size) {
		size = RTE_MIN(end, (size_t)secret->entry_lengths[end - 1]);

		struct sip_text entry = without_leading_zeros(secret->keys + end - size, size);

		if (entry.length == number.length && memcmp(entry.at, number.at, entry.length) == 0)
			return true;
	}
	return false;
}

static bool holds_keys(const struct secret *secret, const char *run, size_t length)
{
	size_t shared = RTE_MIN(length, (size_t)SHARED_KEYS);

	if (length < SHARED_KEYS_LEAST)
		return false;

	for (size_t at = 0; at + shared <= length; at++)
		if (memmem(secret->keys, secret->count, run + at, shared))
			return true;
	return false;
}

/* For a run that holds_keys(): it is all keys, or has a whole entry, or seven keys of one. */
static bool holds_many_keys(const struct secret *secret, const char *run, size_t length)
{
	for (size_t at = 0; at < secret->count; at++) {
		size_t entry = RTE_MAX((unsigned int)secret->entry_lengths[at], SHARED_KEYS);
		size_t shared = RTE_MIN(length, RTE_MIN(entry, (size_t)RECORD_SHARED_KEYS_MOST));

		if (at + shared <= secret->count && memmem(run, length, secret->keys + at, shared))
			return true;
	}
	return false;
}

static bool is_secret(const struct secret *secret, const char *run, size_t length, enum reach reach)
{
	return reach == ALL_NUMBERS || is_whole_entry(secret, run, length) ||
	       (holds_keys(secret, run, length) &&
		(reach == LIKE_KEYS || holds_many_keys(secret, run, length)));
}

static size_t run_length(const char *text, const char *end)
{
	size_t length = 0;

	while (text + length < end && text[length] && strchr(DTMF_KEYS, text[length]))
		length++;
	return length;
}

/* The keys A to D are also the first letters of words, such as "Call". */
static bool starts_word(const char *run, size_t length, const char *end)
{
	return length == 1 && isupper((unsigned char)run[0]) && run + 1 < end &&
	       isalpha((unsigned char)run[1]);
}

static void mask(const struct secret *secret, char *text, size_t length, enum reach reach)
{
	const char *end = text + length;

	while (secret && text < end) {
		size_t run = run_length(text, end);

		if (run > 0 && !starts_word(text, run, end) && is_secret(secret, text, run, reach))
			memset(text, MASK, run);
		text += run ?: 1;
	}
}

void secret_mask_error(const struct secret *secret, char *text, size_t length)
{
	mask(secret, text, length, ALL_NUMBERS);
}

void secret_mask_keys(const struct secret *secret, char *text, size_t length)
{
	mask(secret, text, length, LIKE_KEYS);
}

void secret_mask_record(const struct secret *secret, char *text, size_t length)
{
	mask(secret, text, length, MUCH_LIKE_KEYS);
}

static bool quotes(const struct secret *secret, struct sip_text text, enum reach reach)
{
	for (const char *at = text.at, *end = sip_text_end(text); secret && at < end;) {
		size_t run = run_length(at, end);

		if (run > 0 && !starts_word(at, run, end) && is_secret(secret, at, run, reach))
			return true;
		at += run ?: 1;
	}
	return false;
}

bool secret_is_quoted(const struct secret *secret, struct sip_text text)
{
	return quotes(secret, text, LIKE_KEYS);
}

bool secret_is_in_number(const struct secret *secret, const char *number)
{
	return quotes(secret, sip_text_of(number), MUCH_LIKE_KEYS);
}

bool secret_is_value(const struct secret *secret, double value)
{
	char digits[DBL_MAX_10_EXP + 2];
	bool small = fabs(value) < SMALL_VALUE_LIMIT;

	if (!secret || (small && value != trunc(value)))
		return false;

	size_t length = snprintf(digits, sizeof(digits), "%.0f", fabs(value));

	return small ? is_whole_entry(secret, digits, length) : secret_is_in_number(secret, digits);
}

int secret_inherit(struct channel *channel, const struct sip_message *invite)
{
	struct sip_header_cursor cursor = sip_headers_begin(invite->head);

	for (struct sip_text party; sip_headers_find(&cursor, SIP_SECRET_HEADER, &party);) {
		const char *number = sip_text_is(party, "To") ? sip_message_called(invite)
							      : sip_message_caller(invite);

		if (secret_set(channel, secret_is_on(&channel->line)) < 0)
			return -ENOMEM;
		secret_note_keys(channel->line.secret, number, strnlen(number, SIP_NAME_MAX));
	}
	return 0;
}

void secret_mind_message(const struct line *line, struct sip_text text)
{
	if (secret_is_quoted(line->secret, text) && line->call && line->call->dialog)
		sip_be_discreet(line->call->calls->sip->site, line->call->dialog->call_hash);
}

void secret_clear(struct channel *channel)
{
	struct secret *secret = channel->line.secret;

	if (secret)
		explicit_bzero(secret, sizeof(*secret));
	heap_free(channel->scheduler->heap, secret, sizeof(*secret));
}
