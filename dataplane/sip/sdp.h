/* Session descriptions (RFC 8866), as far as offer and answer (RFC 3264) need them. */
#pragma once

#include "dataplane/net/address.h"
#include "dataplane/sip/text.h"
#include "media/codec.h"
#include "media/sdes.h"

#define SDP_MAX 2048
#define SDP_NO_EVENTS 0xff
#define SDP_DEFAULT_PTIME_MS 20
#define SDP_PTIME_STEP_MS CODEC_STEP_MS
#define SDP_PTIME_MAX_MS CODEC_PACKET_MS_MAX

/* Bits, as the writer of the description sees them. */
enum sdp_direction {
	SDP_INACTIVE = 0,
	SDP_SENDS = 1,
	SDP_RECEIVES = 2,
	SDP_BOTH = SDP_SENDS | SDP_RECEIVES,
};

/* The one audio stream that we take part in. */
struct sdp_audio {
	enum codec_id codec : 8;
	uint8_t payload_type;
	uint8_t event_type; /* RFC 4733 */
	uint8_t event_ticks_per_ms; /* the codec's, unless the peer has events at no such rate */
	uint8_t ptime_ms;
	enum sdp_direction direction : 8;
};

struct sdp_description {
	struct net_endpoint endpoint; /* no address if it is a name, or the old way to hold */
	struct sdp_audio audio;
	struct net_endpoint rtcp;
	bool rtcp_mux;
	bool savp;
	bool keyed;
	struct sdes crypto; /* if it is keyed */
	uint32_t taken_types; /* dynamic ones of our offers that it gives to another format, a bit
				 each */

	/*
	 * Any t= line but the usual, and refusals of the other streams, in order. Ours stands at
	 * `position` in the text.
	 */
	struct sip_text others;
	uint16_t position;
};

/* Those that a site names, or if it names none, all. */
const struct codec_list *sdp_codecs(const struct codec_list *named);

struct sdp_security {
	uint8_t suites; /* that keys are taken in, a bit for each */
	bool required;
};

struct sdp_terms {
	const struct codec_list *allowed;
	enum codec_id preferred;
	struct sdp_security security;
};

/*
 * Inside an arena scope. Takes the first audio stream that meets the terms, its first key, and of
 * its codecs `preferred` or else the first. Gives -EBADMSG if it does not parse, and -ENOTSUP if
 * there is no such stream.
 */
int sdp_read(struct sdp_description *description, const char *text, const struct sdp_terms *terms);

struct sdp_session {
	uint32_t id;
	uint32_t version;
	const char *address;
	uint16_t port;
	struct sdp_audio audio;
	const struct codec_list *more_codecs; /* makes it an offer, of these after `audio.codec` */
	uint32_t taken_types; /* by any description of the peer's, so that an offer leaves them out
			       */
	bool rtcp_mux;
	bool savp;
	struct sip_text crypto; /* whole lines */
	struct sip_text others;
	uint16_t position;
};

/* The payload types in a description of ours. Each is SDP_NO_EVENTS if it is absent. */
struct sdp_types {
	uint8_t codecs[CODEC_COUNT];
	uint8_t events[2]; /* at 8 and at 48 kHz */
};

#define SDP_NO_TYPES                                                   \
	((struct sdp_types){{[0 ... CODEC_COUNT - 1] = SDP_NO_EVENTS}, \
			    {SDP_NO_EVENTS, SDP_NO_EVENTS}})

struct sdp_types sdp_write(struct sip_writer *out, const struct sdp_session *session);
