#include "dataplane/call/offer.h"

#include "dataplane/call/latch.h"
#include "dataplane/call/relay.h"

void offer_init(struct offer_state *state, const struct sip *sip, enum codec_id codec)
{
	const struct codec_list *allowed = sdp_codecs(&sip->directory->policy->codecs);

	if (!memchr(allowed->ids, codec, allowed->count))
		codec = allowed->ids[0];

	*state = (struct offer_state){
		.audio = {codec, codecs[codec].payload_type, SDP_NO_EVENTS, 0, SDP_DEFAULT_PTIME_MS,
			  SDP_BOTH},
		.session_id = random_next(&sip->runtime->random) >> 33,
	};
}

void offer_fini(struct offer_state *state, struct runtime *runtime)
{
	keying_end(&state->keying, runtime);
	heap_free(runtime->heap, state->others, state->others_length);
}

/* By the codes of RFC 3261 20.43. It is encryption, if the offer would do under the laxest policy.
 */
static const char *objection_to(const char *sdp, struct sdp_terms terms)
{
	struct sdp_security security = terms.security;
	struct sdp_description description;

	terms.security = (struct sdp_security){.suites = UINT8_MAX};
	if (sdp && sdp_read(&description, sdp, &terms) == 0)
		return security.required ? "302 ringway \"SRTP is required\""
					 : "302 ringway \"SRTP is turned off\"";
	if (sdp && strstr(sdp, " RTP/SAVP "))
		return "305 ringway \"No audio with a codec and an SRTP key that can be used\"";
	return "305 ringway \"No audio with a codec and a transport that can be used\"";
}

uint16_t offer_read(struct sdp_description *description, struct sip *sip,
		    const struct sip_message *message, enum codec_id preferred,
		    struct sdp_security security)
{
	struct sdp_terms terms = {sdp_codecs(&sip->directory->policy->codecs), preferred, security};
	int error = message->sdp ? sdp_read(description, message->sdp, &terms) : -ENOTSUP;

	if (error == -EBADMSG)
		return 400;
	if (error < 0) {
		sip->objection = objection_to(message->sdp, terms);
		return 488;
	}

	/* Media uses the port that the signalling does, and a port has one family. */
	const struct net_address *media = &description->endpoint.address;

	if (net_address_same_family(media, &sip_message_source(message)->remote) ||
	    net_address_is_none(media))
		return 0;

	sip->objection = "301 ringway \"Media must have the IP version of the request\"";
	return 488;
}

static enum sdp_direction mirrored(enum sdp_direction theirs)
{
	return (theirs & SDP_SENDS ? SDP_RECEIVES : 0) | (theirs & SDP_RECEIVES ? SDP_SENDS : 0);
}

/* An address of zeroes is a hold, and no place (RFC 3264 8.4). */
static bool has_moved(const struct net_endpoint *from, const struct net_endpoint *to)
{
	return from->port != to->port ||
	       (!net_address_equal(&from->address, &to->address) &&
		!net_address_is_none(&from->address) && !net_address_is_none(&to->address));
}

int offer_apply(struct offer_state *state, struct streams *streams, struct stream *stream,
		const struct sdp_description *description, const struct sip_message *message,
		bool answer)
{
	struct heap *heap = streams->runtime->heap;
	struct sip_text others = description->others;
	char *kept = others.length > 0 ? heap_alloc(heap, others.length) : NULL;
	struct sdp_audio audio = description->audio;

	if (others.length > 0 && !kept)
		return -ENOMEM;

	audio.direction = mirrored(audio.direction);

	struct net_address signalled;

	if (!sip_message_origin(message, &description->endpoint.address, &signalled))
		signalled = sip_message_source(message)->remote;

	bool moved = has_moved(&stream->described, &description->endpoint);
	int error = stream_aim(streams, stream, &description->endpoint, &signalled, &audio);

	if (error == 0) {
		latch_aim_rtcp(stream, &description->rtcp, description->rtcp_mux);
		error = keying_apply(&state->keying, stream, description, answer, moved);

		/* What was meant to be secure must not go out plain. */
		if (error < 0)
			stream->wire->sending_flags |= STREAM_MUTED;
	}

	if (error < 0) {
		heap_free(heap, kept, others.length);
		return error;
	}

	if (!(audio.direction & SDP_RECEIVES))
		relay_pause(streams, stream);

	heap_free(heap, state->others, state->others_length);
	state->others = kept ? memcpy(kept, others.at, others.length) : NULL;
	state->others_length = others.length;
	state->position = description->position;
	state->audio = audio;
	state->taken_types = description->taken_types | (state->agreed ? state->taken_types : 0);
	state->agreed = true;
	state->awaiting_answer = false;
	return 0;
}

/* Field by field, because the padding between them holds anything. */
static uint32_t fingerprint(const struct sip *sip, const struct sdp_session *session)
{
	const struct sdp_audio *audio = &session->audio;
	uint16_t fields[] = {
		audio->codec,      audio->payload_type,
		audio->event_type, audio->ptime_ms,
		audio->direction,  session->more_codecs ? session->more_codecs->count : 0,
		session->position, session->rtcp_mux,
		session->savp};

	return sip_hash(sip, session->others) ^ session->taken_types ^
	       (session->crypto.length ? sip_hash(sip, session->crypto) : 0) ^
	       random_hash(&sip->runtime->random, fields, sizeof(fields));
}

void offer_write(struct sip_writer *out, struct offer_state *state, struct sip *sip,
		 struct stream *stream, bool offering)
{
	const struct net_path *path = &stream->wire->path;
	char lines[KEYING_LINES_MAX];
	struct sip_writer crypto = SIP_WRITER(lines);
	bool savp = keying_write(&crypto, &state->keying, offering, !state->agreed);
	struct sdp_session session = {
		.id = state->session_id,
		.address = sip->site->addresses[path->local][state->outside].text,
		.port = path->local_port,
		.audio = state->audio,
		/* RFC 3261 14.2: another party may be behind the peer now. */
		.more_codecs = offering ? sdp_codecs(&sip->directory->policy->codecs) : NULL,
		.taken_types = offering && state->agreed ? state->taken_types : 0,
		.rtcp_mux = stream->rtcp.muxed || (offering && !state->agreed),
		.savp = savp,
		.crypto = sip_written(&crypto),
		.others = {state->others ?: "", state->others_length},
		.position = state->position,
	};

	/* We never hold, so an offer of ours lets a peer that did take the call back. */
	if (offering)
		session.audio.direction = SDP_BOTH;

	/* RFC 3264 8: the version rises when the description changes, and only then. */
	uint32_t hash = fingerprint(sip, &session);

	state->version += hash != state->last_hash;
	state->last_hash = hash;
	session.version = state->version;

	state->awaiting_answer = offering;
	stream->offered = sdp_write(out, &session);
	sip->has_sent_keys |= session.crypto.length > 0;
	explicit_bzero(lines, session.crypto.length);
}
