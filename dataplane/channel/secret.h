/* What a run keeps once it has said Secret(true), and how that is kept out of the log. */
#pragma once

#include "dataplane/channel/channel.h"

#define SECRET_KEYS_MAX 128

struct secret {
	bool on;
	uint8_t count;
	char keys[SECRET_KEYS_MAX]; /* the latest that were read while it was on */
	uint8_t entry_lengths[SECRET_KEYS_MAX]; /* how many its Getkeys read, for each */
};

/* Gives -ENOMEM if there is no room. */
int secret_set(struct channel *channel, bool on);

static inline bool secret_is_on(const struct line *line)
{
	return line->secret && line->secret->on;
}

/* For a line whose call may be new. */
void secret_apply(const struct line *line);

/* At most SECRET_KEYS_MAX. */
void secret_note_keys(struct secret *secret, const char *keys, size_t count);

/*
 * These write over keys in place, and do nothing if `secret` is NULL. An error's message may quote
 * anything that was made from them, so all its numbers go. Of a script's own text, only those go
 * that can be told to be the keys; and of a call's record, those that chance does not explain.
 */
void secret_mask_error(const struct secret *secret, char *text, size_t length);
void secret_mask_keys(const struct secret *secret, char *text, size_t length);
void secret_mask_record(const struct secret *secret, char *text, size_t length);

/* Whether secret_mask_keys() would change it. */
bool secret_is_quoted(const struct secret *secret, struct sip_text text);

/* Whether secret_mask_record() would. */
bool secret_is_in_number(const struct secret *secret, const char *number);

/* Whether a finite number, which cannot be masked, gives keys away. */
bool secret_is_value(const struct secret *secret, double value);

/* For a call from this instance: its numbers that were secret there are so here. Or -ENOMEM. */
int secret_inherit(struct channel *channel, const struct sip_message *invite);

/* Before `text` goes into a message of the line's own call: keeps any keys in it out of traces. */
void secret_mind_message(const struct line *line, struct sip_text text);

/* At the end of a run. */
void secret_clear(struct channel *channel);
