/*
 * The tag of each dialog and exchange of ours begins with a seal, which only we can make from the
 * Call-ID. So any lcore can tell, with no state and no parsing, that a message belongs to one. The
 * tag of a response that leaves no state begins with the instance's mark instead.
 */
#pragma once

#include "dataplane/runtime/random.h"
#include "dataplane/sip/text.h"

/* Gives `tag` with its upper half replaced. */
uint64_t sip_seal(const struct random *random, uint64_t call_hash, uint64_t tag);

bool sip_is_sealed(const struct random *random, uint64_t call_hash, struct sip_text head);

struct sip_mark {
	uint64_t bits;
	struct sip_token token;
};

struct sip_mark sip_mark_of(const struct random *random);

/* The same for each copy of a request (RFC 3261 8.2.7). It shows no bit that places the key. */
static inline uint64_t sip_marked_tag(const struct sip_mark *mark, uint64_t key)
{
	return mark->bits | key >> 32;
}

bool sip_is_marked(const struct sip_mark *mark, struct sip_text message);
