#include "dataplane/sip/uas.h"

#include "dataplane/sip/admission.h"
#include "dataplane/sip/aside.h"
#include "dataplane/sip/body.h"
#include "dataplane/sip/compose.h"
#include "dataplane/sip/forward.h"
#include "dataplane/sip/refer.h"
#include "dataplane/sip/referral.h"
#include "dataplane/sip/registrar.h"
#include "dataplane/sip/replaces.h"
#include "dataplane/sip/sdp.h"
#include "dataplane/sip/session.h"
#include "dataplane/sip/trunk.h"
#include "dataplane/sip/uri.h"

/* Most scripts answer at once, and then no 100 is needed (RFC 3261 17.2.1 allows 200 ms). */
#define TRYING_DELAY_MS 100

/* The trunk whose limits it counts against, or NULL. */
static const struct sip_party *carrier_of(const struct sip *sip, const struct sip_message *invite)
{
	const struct sip_party *party = sip_party_of(sip, sip_message_source(invite));

	return party->trunk && !invite->letter->inward ? party : NULL;
}

struct sip_dialog *sip_accept(struct sip *sip, const struct sip_message *invite, void *owner)
{
	const struct sip_party *trunk = carrier_of(sip, invite);
	uint64_t call_hash = invite->letter->call_hash;
	struct sip_dialog *dialog = sip_dialog_create(
		sip, sip_dialog_key(sip, call_hash, sip_text_of(invite->from_tag), false),
		call_hash);

	if (!dialog)
		return NULL;

	dialog->state = SIP_PROCEEDING;
	dialog->owner = owner;
	dialog->local_tag = sip_tag_for(sip, invite);
	dialog->peer = invite->reply_path;
	dialog->peer.party = sip_message_source(invite)->party;
	dialog->sips = dialog->peer.transport == SIP_TLS && sip_uri_is_sips(invite->uri);
	dialog->guest = invite->letter->offered;
	dialog->reliability = (struct sip_reliability){
		.required = sip_message_requires(invite, "100rel"),
		.offered = invite->sdp,
		.rseq = (uint32_t)dialog->local_tag >> 2,
	};
	sip_session_agree(dialog, invite);

	if ((trunk && !sip_trunk_take_line(trunk, &dialog->line)) ||
	    sip_dialog_record(dialog, invite->head, sip_caller_of(sip, invite),
			      sip_called_of(sip, invite)) < 0 ||
	    sip_begin_invite(dialog, invite) < 0) {
		sip_dialog_destroy(dialog);
		return NULL;
	}

	dialog->invite_key = dialog->invite->key;
	sip_transaction_wait(dialog->invite, TRYING_DELAY_MS);
	return dialog;
}

static bool has_required_body(const struct sip_message *request)
{
	return request->body.length > 0 && !sip_body_is_optional(request->head, request->body);
}

/* RFC 3261 8.2.1 to 8.2.3, in its order. Gives 0, or the status of the refusal. */
static uint16_t inspect(const struct sip *sip, const struct sip_message *request)
{
	if ((request->method == SIP_REGISTER && sip->directory->policy->user_count == 0) ||
	    request->method == SIP_NOT_ALLOWED || request->method == SIP_UNKNOWN)
		return request->method == SIP_UNKNOWN ? 501 : 405;
	if (!sip_message_scheme_is_supported(request))
		return 416;
	if (request->method != SIP_CANCEL &&
	    sip_message_put_unsupported(&(struct sip_writer){0}, request))
		return 420;
	if (sip_replaces_is_misused(request))
		return 400;
	if (request->method != SIP_INVITE && request->method != SIP_UPDATE)
		return 0;

	if (!request->sdp && has_required_body(request))
		return 415;
	if (sip_session_is_too_brief(request))
		return 422;
	if ((request->method == SIP_INVITE || request->sdp) && !sip_message_accepts_sdp(request))
		return 406;
	return 0;
}

static uint16_t place_call(struct sip *sip, const struct sip_message *invite)
{
	struct sip_text replaces = sip_message_header(invite, SIP_REPLACES);
	bool first_seen = !invite->letter->admitted;

	if (sip->load == SIP_OVERLOADED || ((sip->draining || sip->load == SIP_FULL) &&
					    replaces.length == 0 && !sip_is_our_own(sip, invite)))
		return 503;
	if (!sip_admit(sip, invite))
		return 0;

	const struct sip_party *trunk = carrier_of(sip, invite);

	if (first_seen && trunk && !sip_trunk_admits(sip, trunk))
		return 503;
	if (replaces.length > 0)
		return sip_replaces_receive(sip, invite, replaces);
	return sip->user.invited(sip->user.context, invite);
}

static uint16_t new_invite(struct sip *sip, const struct sip_message *invite, uint64_t key)
{
	const struct sip_letter *letter = invite->letter;

	if (letter->forwarded && !letter->offered) {
		sip_forward_return(sip, invite);
		return 0;
	}

	enum sip_outcome outcome = letter->offered ? SIP_NOT_SEEN : sip_recall(sip, key);

	if (outcome != SIP_NOT_SEEN)
		return outcome == SIP_REFUSED ? 503 : 0;

	uint16_t status = place_call(sip, invite);

	if (status && letter->offered) {
		sip_forward_decline(sip, invite);
		return 0;
	}
	if (status)
		sip_note_refusal(sip, key, status);
	return status;
}

static uint16_t first_invite(struct sip *sip, struct sip_dialog *dialog,
			     const struct sip_message *invite)
{
	uint64_t key = sip_request_key(sip, invite, SIP_INVITE);

	if (dialog && key == dialog->invite_key) {
		if (dialog->invite && dialog->invite->key == key)
			sip_repeat_response(dialog);
		return 0;
	}

	/* A second try shows that the refusal arrived, even if its ACK did not. */
	if (dialog && dialog->state == SIP_REJECTED && invite->cseq > dialog->remote_cseq)
		sip_close(dialog, 0);
	else if (dialog)
		return 482; /* RFC 3261 8.2.2.2 */

	return new_invite(sip, invite, key);
}

/* RFC 3261 14.2. */
static uint16_t reinvite(struct sip_dialog *dialog, const struct sip_message *invite)
{
	if (dialog->heard_request && invite->cseq == dialog->remote_cseq)
		return 0;
	if (!dialog->owner)
		return 481;
	if (dialog->state != SIP_CONFIRMED)
		return dialog->state == SIP_ANSWERING ? 491 : 500;
	if (sip_aside_is_inviting(dialog))
		return 491;

	sip_transaction_destroy(&dialog->invite);
	if (sip_begin_invite(dialog, invite) < 0)
		return 500;

	char buffer[SDP_MAX];
	struct sip_writer sdp = SIP_WRITER(buffer);
	uint16_t refusal = invite->sdp ? dialog->sip->user.answer(dialog->owner, invite, &sdp) : 0;

	if (!invite->sdp)
		dialog->sip->user.offer(dialog->owner, &sdp);
	if (!refusal) {
		sip_session_agree(dialog, invite);
		sip_dialog_retarget(dialog, invite);
	}
	sip_respond(dialog, refusal ?: 200, sip_written(&sdp));
	return 0;
}

static void acknowledge(struct sip_dialog *dialog, const struct sip_message *ack)
{
	if (!dialog->invite || ack->cseq != dialog->invite->cseq)
		return;

	switch (dialog->state) {
	case SIP_ANSWERING:
		sip_transaction_destroy(&dialog->invite);
		dialog->state = SIP_CONFIRMED;
		if (dialog->owner)
			dialog->sip->user.event(dialog->owner, SIP_ACKNOWLEDGED, ack);
		else
			sip_send_bye(dialog);
		break;
	case SIP_REJECTED:
		sip_close(dialog, 0);
		break;
	case SIP_CONFIRMED:
		sip_transaction_destroy(&dialog->invite);
		break;
	default:
		break;
	}
}

static void terminate_invite(struct sip_dialog *dialog, const struct sip_message *request)
{
	sip_respond(dialog, 487, sip_text_of(""));
	sip_dialog_disown(dialog, 487, request);
}

static uint16_t cancel(struct sip *sip, struct sip_dialog *dialog,
		       const struct sip_message *request)
{
	uint64_t key = sip_request_key(sip, request, SIP_INVITE);
	bool under_way = dialog && dialog->invite && dialog->invite->key == key;
	bool known = under_way || (dialog && dialog->invite_key == key) || sip_recall(sip, key);

	if (!known)
		return 481;
	if (!dialog && sip_recall(sip, key) == SIP_REFUSED)
		return 200;

	sip_accept_cancel(sip, request);
	if (under_way && dialog->state == SIP_PROCEEDING)
		terminate_invite(dialog, request);
	return 0;
}

static uint16_t bye(struct sip *sip, struct sip_dialog *dialog, const struct sip_message *request)
{
	uint64_t key = sip_request_key(sip, request, SIP_BYE);

	if (!dialog || dialog->state == SIP_REJECTED)
		return sip_recall(sip, key) ? 200 : 481;

	sip_reply(sip, request, 200, NULL);
	if (dialog->state == SIP_PROCEEDING) {
		sip_remember(sip, key, SIP_COMPLETED);
		terminate_invite(dialog, request);
	} else {
		sip_dialog_disown(dialog, 200, request);
		sip_close(dialog, key);
	}
	return 0;
}

/* Accepts an UPDATE or PRACK, with the answer to any offer in it (RFC 3311 5.2, RFC 3262 5). */
static uint16_t accept_with_answer(struct sip_dialog *dialog, const struct sip_message *request)
{
	char buffer[SDP_MAX];
	struct sip_writer sdp = SIP_WRITER(buffer);
	uint16_t refusal =
		request->sdp ? dialog->sip->user.answer(dialog->owner, request, &sdp) : 0;

	if (refusal)
		return refusal;

	if (request->method == SIP_UPDATE &&
	    (dialog->state == SIP_CONFIRMED || dialog->state == SIP_ANSWERING)) {
		sip_session_agree(dialog, request);
		sip_session_start(dialog);
	}

	/* RFC 3261 12.2.2. A call of ours is yet to get its target, from the 2xx. */
	if (request->method == SIP_UPDATE && !sip_dialog_awaits_answer(dialog))
		sip_dialog_retarget(dialog, request);
	sip_accept_request(dialog, request, sip_written(&sdp));
	return 0;
}

static uint16_t prack(struct sip_dialog *dialog, const struct sip_message *request, bool copy)
{
	bool matches = sip_prack_matches(dialog, request);

	if (!matches && !copy)
		return 481;

	uint16_t refusal = accept_with_answer(dialog, request);

	if (matches && !refusal)
		sip_prack_received(dialog);
	return refusal;
}

static uint16_t info(struct sip_dialog *dialog, const struct sip_message *request, bool copy)
{
	if (!sip_message_has_type(request, "application", "dtmf-relay") &&
	    !sip_message_has_type(request, "application", "dtmf"))
		return has_required_body(request) ? 415 : 200;

	if (!copy && request->body.length > 0)
		dialog->sip->user.event(dialog->owner, SIP_KEY_INFO, request);
	return 200;
}

/* Of these only the history keeps a trace, and a copy is answered afresh. */
static uint16_t brief_request(struct sip_dialog *dialog, const struct sip_message *request)
{
	struct sip *sip = dialog->sip;
	uint64_t key = sip_request_key(sip, request, request->method);
	bool copy = sip_recall(sip, key);
	uint16_t status = 481;

	/* Before the answer, each fork of a call of ours counts for itself. */
	if (!sip_dialog_awaits_answer(dialog)) {
		dialog->remote_cseq = request->cseq;
		dialog->heard_request = true;
	}

	if (request->method == SIP_NOTIFY)
		status = copy ? 200 : sip_refer_notified(dialog, request);
	else if (dialog->owner && request->method == SIP_REFER)
		status = copy ? 202 : sip_referral_receive(dialog, request);
	else if (dialog->owner && request->method == SIP_UPDATE)
		status = accept_with_answer(dialog, request);
	else if (dialog->owner)
		status = (request->method == SIP_PRACK ? prack : info)(dialog, request, copy);

	if (status < 300)
		sip_remember(sip, key, SIP_COMPLETED);
	return status;
}

/*
 * Refusals that only say "not now". A copy that was accepted a moment later would change a call
 * whose peer has been told otherwise, so the history has them, each under a key of its own.
 */
static const uint16_t postponements[] = {491, 500};

static void note_postponement(struct sip *sip, const struct sip_message *request, uint16_t status)
{
	for (size_t i = 0; i < RTE_DIM(postponements); i++)
		if (status == postponements[i])
			sip_remember(sip, sip_request_key(sip, request, request->method) + status,
				     SIP_REFUSED);
}

static bool is_out_of_order(const struct sip_dialog *dialog, const struct sip_message *request)
{
	return dialog && dialog->heard_request && request->cseq < dialog->remote_cseq;
}

/* RFC 3261 17.2: what the original of a copy got, where answering afresh would differ; or 0. */
static uint16_t former_answer(struct sip *sip, const struct sip_dialog *dialog,
			      const struct sip_message *request)
{
	uint64_t key = sip_request_key(sip, request, request->method);

	for (size_t i = 0; i < RTE_DIM(postponements); i++)
		if (sip_recall(sip, key + postponements[i]))
			return postponements[i];

	/* An answer that had SDP or a session's terms cannot be made again. */
	bool overtaken =
		is_out_of_order(dialog, request) && request->method != SIP_UPDATE && !request->sdp;

	if ((dialog && dialog->owner && !overtaken) || request->method == SIP_INVITE ||
	    !sip_recall(sip, key))
		return 0;
	return request->method == SIP_REFER ? 202 : 200;
}

/* These give the status of a stateless answer, or 0 if none is owed. */
static uint16_t inside_dialog(struct sip *sip, struct sip_dialog *dialog,
			      const struct sip_message *request)
{
	if (request->method == SIP_CANCEL)
		return cancel(sip, dialog, request);

	if (dialog && request->method == SIP_INVITE && dialog->invite &&
	    dialog->invite->key == sip_request_key(sip, request, SIP_INVITE)) {
		sip_repeat_response(dialog);
		return 0;
	}

	uint16_t status = request->method == SIP_BYE ? 0 : former_answer(sip, dialog, request);

	if (status)
		return status;
	if (is_out_of_order(dialog, request))
		return 500; /* RFC 3261 12.2.2 */
	if (request->method == SIP_BYE)
		return bye(sip, dialog, request);
	if (!dialog)
		return 481;
	if (request->method == SIP_OPTIONS)
		return 200;

	status = (request->method == SIP_INVITE ? reinvite : brief_request)(dialog, request);
	note_postponement(sip, request, status);
	return status;
}

static uint16_t outside_dialog(struct sip *sip, struct sip_dialog *dialog,
			       const struct sip_message *request)
{
	switch (request->method) {
	case SIP_INVITE:
		return first_invite(sip, dialog, request);
	case SIP_CANCEL:
		return cancel(sip, dialog, request);
	case SIP_OPTIONS:
		if (sip->load == SIP_OVERLOADED || sip->draining)
			return 503;
		return sip_admit(sip, request) ? 200 : 0;
	case SIP_REFER:
		return 403; /* it would have us call with no call to account for that */
	default:
		return 481;
	}
}

/* The password is checked here, so that a flood is shared among the lcores. */
static uint16_t register_phone(struct sip *sip, const struct sip_message *request)
{
	unsigned int clerk = sip->site->plan.clerk;

	if (!sip_message_is_to_sip_uri(request))
		return 400;
	if (!sip_admit(sip, request))
		return 0;
	if (sip->runtime->lcore == clerk)
		return sip_register(sip, request);
	return sip_pass_on(sip, request, clerk) ? 0 : 503;
}

static struct sip_dialog *dialog_of(struct sip *sip, const struct sip_message *request)
{
	if (!request->to_tag[0])
		return table_get(sip->dialogs_by_key,
				 sip_dialog_key(sip, request->letter->call_hash,
						sip_text_of(request->from_tag), false));

	struct sip_dialog *dialog = sip_dialog_find(sip, request);
	bool early = request->method == SIP_UPDATE || request->method == SIP_INFO;

	/* Until it is answered, the peer of a call of ours may send nothing else (RFC 3261 15). */
	return dialog && sip_dialog_awaits_answer(dialog) && !early ? NULL : dialog;
}

void sip_uas_receive(struct sip *sip, const struct sip_message *request)
{
	struct sip_dialog *dialog = dialog_of(sip, request);
	bool tagged = request->to_tag[0] && request->method != SIP_REGISTER;
	uint16_t status = 0;

	if (!tagged && request->method != SIP_ACK &&
	    (request->letter->barred ||
	     (!request->letter->admitted && sip_is_stranger(sip, request)))) {
		COUNT(&sip->runtime->counters, drop_sip_forbidden);
		status = 403;
	} else if (request->method == SIP_REGISTER) {
		status = inspect(sip, request) ?: register_phone(sip, request);
	} else if (dialog && dialog->state == SIP_FORWARDED) {
		sip_forward_message(dialog, request);
	} else if (request->method == SIP_ACK) {
		if (dialog && tagged)
			acknowledge(dialog, request);
	} else {
		status = inspect(sip, request);
		if (status == 0)
			status = (tagged ? inside_dialog : outside_dialog)(sip, dialog, request);
	}

	if (status)
		sip_reply(sip, request, status, NULL);
}
