/* Reading a request's arguments. On failure these have failed the fiber. */
#pragma once

#include "dataplane/channel/operation.h"
#include "dataplane/koodoo/plain/arguments.h"

/* Anything longer than 30 years is 30 years. */
bool argument_seconds(const struct channel *channel, const struct koo_request *request,
		      unsigned int index, uint64_t *ns);

/* A number is taken as its spelling. NULL if it is neither, or has a NUL in it. */
const char *argument_text(const struct channel *channel, const struct koo_request *request,
			  unsigned int index);

/* Text that holds only telephone keys. */
const char *argument_keys(const struct channel *channel, const struct koo_request *request,
			  unsigned int index);

/* Likewise, as a bit for each event code. An argument that was left out is no keys. */
bool argument_key_set(const struct channel *channel, const struct koo_request *request,
		      unsigned int index, uint16_t *set);

#define KEYS_WANTED "keys (0-9, *, # and A-D)"

static inline bool is_keys(const char *text)
{
	return text[strspn(text, DTMF_KEYS "abcd")] == '\0';
}

uint16_t key_set_of(const char *keys);

static inline bool key_set_has(uint16_t set, char key)
{
	return set >> dtmf_code(key) & 1;
}

/* One of them has been pressed, and not yet taken. */
static inline bool key_set_waits(uint16_t set, const struct call *call)
{
	for (unsigned int i = 0; set && i < call->key_count; i++)
		if (key_set_has(set, call->keys[i]))
			return true;
	return false;
}

bool argument_handle(const struct channel *channel, const struct koo_request *request,
		     unsigned int index, enum koo_type type, uint64_t *handle);

/* A copy for another run. Gives -ENOMEM, without failing the fiber, if `heap` is full. */
int argument_parcel(const struct channel *channel, const struct koo_request *request,
		    unsigned int index, struct heap *heap, struct parcel **parcel);

/* No constant is a handle, so the last two refuse all. */
OPERATION_VET(vet_seconds);
OPERATION_VET(vet_keys);
OPERATION_VET(vet_channel);
OPERATION_VET(vet_operation);

static inline struct koo_value text_value(const struct channel *channel, const char *text)
{
	return koo_string(channel->fiber, text, strlen(text));
}
