/* Offer and answer (RFC 3264) for one call: what has been agreed, and the SDP that says so. */
#pragma once

#include "dataplane/call/keying.h"

struct offer_state {
	struct sdp_audio audio; /* with our direction */
	struct keying keying;
	bool agreed; /* at least once */
	bool awaiting_answer;
	bool outside; /* the peer is told our public address */
	uint16_t others_length;
	uint16_t position;
	char *others; /* see struct sdp_description */
	uint32_t taken_types; /* likewise */
	uint32_t session_id;
	uint32_t version;
	uint32_t last_hash; /* of the SDP that had that version */
};

void offer_init(struct offer_state *state, const struct sip *sip, enum codec_id codec);
void offer_fini(struct offer_state *state, struct runtime *runtime);

/* Reads the SDP of a message. Gives 0, or the status that refuses it. */
uint16_t offer_read(struct sdp_description *description, struct sip *sip,
		    const struct sip_message *message, enum codec_id preferred,
		    struct sdp_security security);

/* Takes the peer's offer or answer, and aims the stream. On failure it keeps its keys. */
int offer_apply(struct offer_state *state, struct streams *streams, struct stream *stream,
		const struct sdp_description *description, const struct sip_message *message,
		bool answer);

/* Writes our answer to what was last applied, or with `offering` a new offer. */
void offer_write(struct sip_writer *out, struct offer_state *state, struct sip *sip,
		 struct stream *stream, bool offering);
