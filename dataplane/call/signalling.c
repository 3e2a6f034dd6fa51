/* What its dialog tells a call: answers, later offers, keys and the end. */
#include <ctype.h>

#include "dataplane/call/cdr.h"
#include "dataplane/call/handover.h"
#include "dataplane/call/outcome.h"
#include "dataplane/call/quality.h"
#include "dataplane/call/relay.h"
#include "dataplane/call/watch.h"
#include "dataplane/sip/nat.h"

#define CAUSE_INCOMPATIBLE 88 /* ITU-T Q.850 */

static void on_ended(void *owner, uint16_t status, const struct sip_message *cause)
{
	struct call *call = owner;

	call->q850_cause = cause ? sip_message_q850_cause(cause) : 0;
	cdr_end(call->cdr, status, call->heir ? CDR_TRANSFER : cause ? CDR_REMOTE : CDR_FAILURE);

	/* Many phones hang up as soon as their transfer is accepted. */
	if (call->heir) {
		call->dialog = NULL;
		call->end_status = status;
		call->stream.wire->sending_flags |= STREAM_MUTED;
		return;
	}

	call_end(call, status, !cause);
	call_notify(owner, CALL_EVENT_ENDED);
}

static uint16_t take_description(struct call *call, const struct sip_message *message, bool answer)
{
	struct offer_state *offer = &call->offer;
	bool had_events = call->stream.event_type != SDP_NO_EVENTS;
	struct sdp_description description;
	bool was_two_way = offer->agreed && offer->audio.direction == SDP_BOTH;
	uint16_t status = offer_read(&description, call->calls->sip, message,
				     offer->agreed ? offer->audio.codec : CODEC_COUNT,
				     keying_terms(&offer->keying, answer));

	if (status == 0 && offer_apply(offer, &call->calls->streams, &call->stream, &description,
				       message, answer) < 0)
		status = 500;
	if (status == 0 && !was_two_way) {
		watch_begin(call);
		quality_resume(&call->stream);
	}
	explicit_bzero(&description.crypto, sizeof(description.crypto));

	if (had_events != (call->stream.event_type != SDP_NO_EVENTS))
		call->key_source = 0;
	return status;
}

static uint32_t fork_of(const struct call *call, const char *tag)
{
	return sip_hash(call->calls->sip, sip_text_of(tag)) | 1;
}

/* A fork goes on repeating its first answer in responses, even after an UPDATE has replaced it. */
static bool has_news(const struct call *call, const struct sip_message *response)
{
	return response->sdp &&
	       (!call->updated_fork || call->updated_fork != fork_of(call, response->to_tag));
}

/* The 2xx or the ACK that ends an INVITE's exchange. Audio starts no sooner, so none is clipped. */
static void settle(struct call *call, const struct sip_message *message)
{
	struct runtime *runtime = call->calls->runtime;

	bool answering = call->offer.awaiting_answer ||
			 (call->state == CALL_RINGING && has_news(call, message));

	/* An answer cannot be refused, only hung up on (RFC 3261 13.2.2.4). */
	if (answering && take_description(call, message, true) != 0) {
		call->dialog->q850_cause = CAUSE_INCOMPATIBLE;
		sip_hang_up(call_leave_dialog(call), 488);
		call_end(call, 488, true);
		call_notify(call, CALL_EVENT_ENDED);
		return;
	}

	stream_pace(&call->calls->streams, &call->stream, call->offer.audio.ptime_ms);
	if (call->state == CALL_CONNECTED)
		return;

	COUNT(&runtime->counters, calls_answered);
	if (call->outgoing)
		histogram_add(&runtime->counters.setup_us,
			      RTE_MIN((runtime->clock.now_ns - call->begun_ns) / 1000, UINT32_MAX));

	call->state = CALL_CONNECTED;
	call->was_connected = true;
	cdr_answer(call->cdr);
	watch_begin(call);
	call_notify(call, CALL_EVENT_CONNECTED);
}

/* The answer in a provisional response only stands in for that of the 2xx, which may be another
 * fork's. */
static void progress(struct call *call, const struct sip_message *message)
{
	bool audible = has_news(call, message) && take_description(call, message, true) == 0;

	/* A peer that latches sends nothing until it has heard from us. */
	if (audible)
		stream_pace(&call->calls->streams, &call->stream, call->offer.audio.ptime_ms);
	call->early |= audible;
	call->told_ringing = true;
	call_notify(call, audible ? CALL_EVENT_EARLY_MEDIA : CALL_EVENT_RINGING);
}

/* "Signal=5" in application/dtmf-relay, where 10 and 11 may stand for * and #; or just "5". */
static char key_in(struct sip_text body)
{
	char text[32] = {0};

	memcpy(text, body.at, RTE_MIN(body.length, sizeof(text) - 1));

	const char *value =
		strncasecmp(text, "Signal", strlen("Signal")) == 0 ? text + strlen("Signal") : text;

	value += strspn(value, "= \t");

	unsigned long code = isdigit((unsigned char)value[0]) ? strtoul(value, NULL, 10)
							      : (unsigned long)dtmf_code(value[0]);

	return code < strlen(DTMF_KEYS) && !isalpha((unsigned char)value[1]) ? DTMF_KEYS[code]
									     : '\0';
}

static void on_sip_event(void *owner, enum sip_event event, const struct sip_message *message)
{
	struct call *call = owner;

	switch (event) {
	case SIP_PROGRESSED:
		progress(call, message);
		break;
	case SIP_ANSWERED:
		sip_record_release(call->calls->runtime->heap, call->record);
		call->record = sip_record_retain(call->dialog->record);
		settle(call, message);
		break;
	case SIP_ACKNOWLEDGED:
		settle(call, message);
		break;
	case SIP_REANSWERED:
		if (message->status < 300)
			settle(call, message);
		else
			call->offer.awaiting_answer = false;
		break;
	case SIP_KEY_INFO:
		call_hear_key(call, key_in(message->body), KEYS_BY_INFO);
		break;
	}
}

/* RFC 3311 5.2: one exchange at a time. */
static uint16_t write_answer(void *owner, const struct sip_message *request, struct sip_writer *sdp)
{
	struct call *call = owner;

	if (call->offer.awaiting_answer)
		return 491;
	if (call->state == CALL_RINGING && !call->early)
		return 500;

	uint16_t refusal = take_description(call, request, false);

	if (refusal)
		return refusal;

	if (call->outgoing && call->state == CALL_RINGING)
		call->updated_fork = fork_of(call, request->from_tag);
	if (call->stream.ptime_ms && request->method != SIP_INVITE)
		stream_pace(&call->calls->streams, &call->stream, call->offer.audio.ptime_ms);
	offer_write(sdp, &call->offer, call->calls->sip, &call->stream, false);
	return 0;
}

static int write_first_offer(void *owner, const struct sip_path *path, struct sip_writer *sdp)
{
	struct call *call = owner;
	struct calls *calls = call->calls;

	/* An earlier try may have had early media. */
	relay_close(&calls->streams, &call->stream);
	call->offer.agreed = false;
	call->offer.outside = sip_is_outside(calls->sip->net->network, path);
	call->party = path->party;
	cdr_set_peer(call->cdr, path);

	int error = stream_move(&calls->streams, &call->stream, path->local)
			    ?: keying_begin(&call->offer.keying, &calls->streams, calls->sip, path,
					    true);

	if (error == 0)
		offer_write(sdp, &call->offer, calls->sip, &call->stream, true);
	return error;
}

static void write_offer(void *owner, struct sip_writer *sdp)
{
	struct call *call = owner;

	offer_write(sdp, &call->offer, call->calls->sip, &call->stream, true);
}

static void on_referred(void *owner, uint16_t status)
{
	struct call *call = owner;

	call->refer_status = status;
	call_notify(call, CALL_EVENT_REFERRED);
}

const struct sip_user call_sip_user = {
	.event = on_sip_event,
	.answer = write_answer,
	.propose = write_first_offer,
	.offer = write_offer,
	.transfer = call_transfer,
	.replace = call_replace,
	.referred = on_referred,
	.ended = on_ended,
};
