#include "dataplane/sip/respond.h"

#include "dataplane/sip/compose.h"
#include "dataplane/sip/request.h"
#include "dataplane/sip/session.h"

/* RFC 3261 13.3.1.1: a proxy may cancel a call of which it hears nothing for three minutes. */
#define RINGING_REPEAT_MS 60000

#define RETRY_MOST_S 10

static uint64_t plain_tag_for(const struct sip *sip, const struct sip_message *request)
{
	return sip_marked_tag(&sip->mark, sip_request_key(sip, request, SIP_INVITE));
}

uint64_t sip_tag_for(const struct sip *sip, const struct sip_message *request)
{
	return sip_seal(&sip->runtime->random, request->letter->call_hash,
			plain_tag_for(sip, request));
}

void sip_note_refusal(struct sip *sip, uint64_t key, uint16_t status)
{
	COUNT(&sip->runtime->counters, calls_refused);
	counter_add(&sip->runtime->counters.unanswered[status], 1);
	if (status == 503)
		sip_remember(sip, key, SIP_REFUSED);
}

static void put_objection(struct sip_writer *out, struct sip *sip, uint16_t status)
{
	if (status == 488 && sip->objection) {
		sip_put(out, "Warning: ");
		sip_put(out, sip->objection);
		sip_put(out, "\r\n");
	}
	sip->objection = NULL;
}

/* RFC 3261 14.2 and RFC 3311 5.2: by chance, so that two requests do not cross again. */
static void put_random_wait(struct sip_writer *out, struct sip *sip)
{
	sip_put(out, "Retry-After: ");
	sip_put_number(out, random_next(&sip->runtime->random) % (RETRY_MOST_S + 1));
	sip_put(out, "\r\n");
}

static void put_explanation(struct sip_writer *out, const struct sip *sip,
			    const struct sip_message *request, uint16_t status)
{
	bool probe = status == 200 && request->method == SIP_OPTIONS;

	if (probe || status == 405 || status == 501)
		sip_put_capabilities(out, sip);
	if (status == 415 && request->method == SIP_INFO)
		sip_put(out, "Accept: application/dtmf-relay, application/dtmf\r\n");
	else if (probe || status == 415)
		sip_put(out, "Accept: application/sdp\r\nAccept-Encoding: identity\r\n");
	if (status == 503)
		sip_put(out, SIP_RETRY_SOON);
	if (status == 420)
		sip_message_put_unsupported(out, request);
	if (status == 422)
		sip_put(out, "Min-SE: " RTE_STR(SIP_SESSION_LEAST_S) "\r\n");
	if (status == 489)
		sip_put(out, "Allow-Events: refer\r\n");
}

static bool reply(struct sip *sip, const struct sip_message *request, uint16_t status,
		  const char *reason, struct sip_text headers, uint64_t tag)
{
	char buffer[2 * SIP_MESSAGE_MAX];
	struct sip_writer out = SIP_WRITER(buffer);

	/* A proxy can so tell a node that is leaving from one that is full. */
	if (status == 503 && !reason && sip->draining)
		reason = "Draining";

	sip_put_status_line(&out, status, reason);
	if (!sip_put_echo(&out, request, tag))
		return false;
	sip_put_text(&out, headers);
	sip_put_body(&out, sip_text_of(""));

	if (!out.overflowed)
		sip_send(sip, &request->reply_path, sip_call_hash_of(request), sip_written(&out));
	return !out.overflowed;
}

bool sip_reply_with(struct sip *sip, const struct sip_message *request, uint16_t status,
		    const char *reason, struct sip_text headers)
{
	return reply(sip, request, status, reason, headers,
		     request->to_tag[0] ? 0 : plain_tag_for(sip, request));
}

void sip_accept_cancel(struct sip *sip, const struct sip_message *cancel)
{
	reply(sip, cancel, 200, NULL, sip_text_of(""), sip_tag_for(sip, cancel));
}

bool sip_reply(struct sip *sip, const struct sip_message *request, uint16_t status,
	       const char *reason)
{
	char buffer[SIP_MESSAGE_MAX];
	struct sip_writer headers = SIP_WRITER(buffer);

	put_explanation(&headers, sip, request, status);
	put_objection(&headers, sip, status);
	if (status == 500)
		put_random_wait(&headers, sip);
	return sip_reply_with(sip, request, status, reason, sip_written(&headers));
}

void sip_accept_request(const struct sip_dialog *dialog, const struct sip_message *request,
			struct sip_text sdp)
{
	char buffer[2 * SIP_MESSAGE_MAX];
	struct sip_writer out = SIP_WRITER(buffer);

	sip_put_status_line(&out, request->method == SIP_REFER ? 202 : 200, NULL);
	sip_put_echo(&out, request, 0);
	if (request->method != SIP_PRACK)
		sip_put_dialog_contact(&out, dialog, &request->reply_path);
	if (request->method == SIP_UPDATE && timer_running(&dialog->session.timer))
		sip_session_put_terms(&out, dialog);
	sip_put_body(&out, sdp);
	sip_send(dialog->sip, &request->reply_path, sip_call_hash_of(request), sip_written(&out));
}

static void put_response(struct sip_writer *out, struct sip_dialog *dialog, uint16_t status,
			 struct sip_text sdp)
{
	const struct sip_transaction *invite = dialog->invite;

	sip_put_status_line(out, status, NULL);
	sip_put_text(out, (struct sip_text){invite->echo, invite->echo_length});
	if (status > 100 && status < 300)
		sip_put_dialog_contact(out, dialog, &invite->path);

	if (status > 100 && status < 200 && dialog->reliability.required) {
		sip_put(out, "Require: 100rel\r\nRSeq: ");
		sip_put_number(out, dialog->reliability.rseq + 1);
		sip_put(out, "\r\n");
		sip_put_capabilities(out, dialog->sip); /* RFC 3311 4 */
	} else if (status / 100 == 2) {
		sip_put_capabilities(out, dialog->sip);
		sip_session_put_terms(out, dialog);
	} else if (dialog->state != SIP_PROCEEDING) {
		put_objection(out, dialog->sip, status);
	}

	if (status > 100)
		sip_dialog_put_headers(out, dialog,
				       status >= 400 && dialog->state == SIP_PROCEEDING);
	sip_put_body(out, sdp);
}

static void send_response(struct sip_dialog *dialog, uint16_t status, struct sip_text message)
{
	struct sip_reliability *reliability = &dialog->reliability;
	struct sip_transaction *invite = dialog->invite;

	reliability->unacknowledged = status > 100 && status < 200 && reliability->required;
	if (status < 200)
		dialog->provisional_status = status;

	if (reliability->unacknowledged) {
		reliability->rseq++;
		sip_transaction_send_reliably(invite, message, SIP_TIMEOUT_MS);
	} else if (status < 200) {
		sip_transaction_send(invite, message);
		if (status > 100)
			sip_transaction_wait(invite, RINGING_REPEAT_MS);
	} else {
		sip_transaction_send_reliably(invite, message, SIP_T2_MS);
	}

	if (status / 100 == 2) {
		dialog->state = SIP_ANSWERING;
		sip_session_start(dialog);
	} else if (status >= 300 && dialog->state == SIP_PROCEEDING) {
		dialog->state = SIP_REJECTED;
	}
}

void sip_respond(struct sip_dialog *dialog, uint16_t status, struct sip_text sdp)
{
	struct sip_reliability *reliability = &dialog->reliability;
	char buffer[2 * SIP_MESSAGE_MAX];
	struct sip_writer out = SIP_WRITER(buffer);

	/* With no offer in the INVITE, a reliable response would have to make one (RFC 3262 5). */
	if (status > 100 && status < 200 && reliability->required && !reliability->offered)
		return;

	put_response(&out, dialog, status, sdp);
	reliability->held_status = status;
	if (reliability->unacknowledged && status < 300 &&
	    sip_dialog_keep(dialog, &reliability->held, sip_written(&out)))
		return;

	sip_dialog_keep(dialog, &reliability->held, sip_text_of(""));
	send_response(dialog, status, sip_written(&out));
}

bool sip_prack_matches(const struct sip_dialog *dialog, const struct sip_message *prack)
{
	struct sip_text rack = sip_message_header(prack, SIP_RACK);
	int64_t rseq = sip_text_whole_number(sip_text_word(&rack));

	return dialog->reliability.unacknowledged && rseq == dialog->reliability.rseq &&
	       sip_text_number(&rack) == dialog->invite->cseq;
}

void sip_prack_received(struct sip_dialog *dialog)
{
	struct sip_reliability *reliability = &dialog->reliability;

	reliability->unacknowledged = false;
	sip_transaction_wait(dialog->invite, RINGING_REPEAT_MS);
	if (reliability->held)
		send_response(dialog, reliability->held_status, sip_kept_text(reliability->held));
	sip_dialog_keep(dialog, &reliability->held, sip_text_of(""));
}

static void proceeding_timed_out(struct sip_dialog *dialog)
{
	if (!dialog->reliability.unacknowledged) {
		sip_respond(dialog, dialog->provisional_status ?: 100, sip_text_of(""));
		return;
	}

	/* RFC 3262 3. */
	COUNT(&dialog->sip->runtime->counters, sip_timeouts);
	sip_respond(dialog, 504, sip_text_of(""));
	sip_dialog_disown(dialog, 408, NULL);
}

static void invite_timed_out(void *owner)
{
	struct sip_dialog *dialog = owner;

	switch (dialog->state) {
	case SIP_PROCEEDING:
		proceeding_timed_out(dialog);
		break;
	case SIP_ANSWERING: /* RFC 3261 13.3.1.4 */
		COUNT(&dialog->sip->runtime->counters, sip_timeouts);
		sip_dialog_disown(dialog, 408, NULL);
		sip_send_bye(dialog);
		break;
	case SIP_REJECTED:
		sip_close_unanswered(dialog);
		break;
	default: /* a re-INVITE that we refused */
		sip_transaction_destroy(&dialog->invite);
	}
}

int sip_begin_invite(struct sip_dialog *dialog, const struct sip_message *invite)
{
	char buffer[SIP_MESSAGE_MAX];
	struct sip_writer echo = SIP_WRITER(buffer);

	sip_put_echo(&echo, invite, dialog->local_tag);
	if (echo.overflowed)
		return -EMSGSIZE;

	dialog->invite = sip_transaction_create(
		dialog->sip, dialog->call_hash, sip_request_key(dialog->sip, invite, SIP_INVITE),
		invite->cseq, &invite->reply_path, sip_written(&echo), dialog, invite_timed_out);
	if (!dialog->invite)
		return -ENOMEM;

	dialog->remote_cseq = invite->cseq;
	dialog->heard_request = true;
	return 0;
}

void sip_repeat_response(struct sip_dialog *dialog)
{
	if (dialog->state == SIP_PROCEEDING && !dialog->invite->message)
		sip_respond(dialog, 100, sip_text_of(""));
	else
		sip_transaction_resend(dialog->invite);
}
