#include "dataplane/sip/uac.h"

#include "dataplane/sip/aside.h"
#include "dataplane/sip/credentials.h"
#include "dataplane/sip/exchange.h"
#include "dataplane/sip/forward.h"
#include "dataplane/sip/invite.h"
#include "dataplane/sip/session.h"

/* CANCEL, and the ACK of a refusal, repeat the INVITE's branch (RFC 3261 9.1 and 17.1.1.3). */
struct companion {
	const char *method;
	struct sip_text uri;
	struct sip_text head; /* for From and Call-ID */
	struct sip_text to;
	const char *branch;
	uint32_t cseq;
};

static void put_companion(struct sip_writer *out, const struct sip *sip,
			  const struct sip_path *path, const struct companion *request)
{
	sip_put_request_start(out, sip, path, request->method, request->uri, request->branch);
	sip_put_header(out, "From", sip_header_value(request->head, "From"));
	sip_put_header(out, "To", request->to);
	sip_put_header(out, "Call-ID", sip_header_value(request->head, "Call-ID"));
	sip_put_cseq(out, request->cseq, request->method);
}

void sip_send_cancel(struct sip_dialog *dialog)
{
	struct sip *sip = dialog->sip;
	struct sip_text head = sip_record_head(dialog->record);
	char buffer[SIP_MESSAGE_MAX];
	struct sip_writer out = SIP_WRITER(buffer);
	uint32_t cseq = dialog->invite->cseq;
	uint64_t branch = sip_invite_branch(sip, dialog->local_tag, cseq);

	put_companion(&out, sip, &dialog->peer,
		      &(struct companion){"CANCEL", sip_request_uri(head), head,
					  sip_header_value(head, "To"), sip_branch_of(branch).text,
					  cseq});
	sip_dialog_put_headers(&out, dialog, true);
	sip_put_body(&out, sip_text_of(""));
	dialog->state = SIP_CANCELLING;
	sip_transaction_wait(dialog->invite, SIP_TIMEOUT_MS);

	dialog->request = sip_transaction_create(
		sip, dialog->call_hash,
		sip_own_key(sip, dialog->call_hash, dialog->local_tag, branch, cseq, SIP_CANCEL),
		cseq, &dialog->peer, sip_text_of(""), dialog, sip_close_unanswered);
	if (dialog->request)
		sip_transaction_send_reliably(dialog->request, sip_written(&out), SIP_T2_MS);
	else
		sip_send(sip, &dialog->peer, dialog->call_hash, sip_written(&out));
}

void sip_note_answered_elsewhere(struct sip_dialog *dialog)
{
	if (dialog)
		sip_dialog_set_headers(dialog, sip_text_of("Reason: SIP;cause=200;text=\"Call "
							   "completed elsewhere\"\r\n"));
}

/*
 * ACKs a refusal, or cancels an INVITE that was given up on and rings after all. With no dialog to
 * say what the Request-URI was, To is the best guess.
 */
static void dismiss(struct sip *sip, const struct sip_dialog *dialog,
		    const struct sip_message *response)
{
	const struct sip_path *path = dialog ? &dialog->peer : sip_message_source(response);
	struct sip_text to = sip_header_value(response->head, "To");
	bool ringing = response->status < 200;
	const char *tag = ringing ? memmem(to.at, to.length, ";tag=", strlen(";tag=")) : NULL;
	struct companion request = {
		.method = ringing ? "CANCEL" : "ACK",
		.uri = dialog ? sip_request_uri(sip_record_head(dialog->record))
			      : sip_address_uri(to),
		.head = response->head,
		.to = tag ? sip_text_between(to.at, tag) : to,
		.branch = response->branch,
		.cseq = response->cseq,
	};
	char buffer[2 * SIP_MESSAGE_MAX];
	struct sip_writer out = SIP_WRITER(buffer);

	if (response->letter->arrival.undelivered)
		return;

	put_companion(&out, sip, path, &request);
	sip_put_body(&out, sip_text_of(""));
	sip_send(sip, path, response->letter->call_hash, sip_written(&out));
}

/* Gives -ENOMEM if the 2xx cannot be kept; without it no BYE can be made. */
static int confirm(struct sip_dialog *dialog, const struct sip_message *answer, const char *caller,
		   const char *called)
{
	char buffer[SIP_MESSAGE_MAX];
	struct sip_writer credentials = SIP_WRITER(buffer);
	int error = sip_dialog_record(dialog, answer->head, caller, called);

	if (error < 0)
		return error;

	sip_put_credentials(&credentials, dialog->invite);
	sip_dialog_keep(dialog, &dialog->credentials, sip_written(&credentials));
	sip_dialog_end_approach(dialog);

	dialog->state = SIP_CONFIRMED;
	dialog->remote_tag_hash = sip_hash(dialog->sip, sip_text_of(answer->to_tag));
	dialog->peer = *sip_message_source(answer);
	sip_transaction_destroy(&dialog->invite);
	sip_transaction_destroy(&dialog->request);
	sip_acknowledge_answer(dialog->sip, dialog, answer);
	return 0;
}

static void provisional_response(struct sip_dialog *dialog, const struct sip_message *response)
{
	if (!sip_acknowledge_provisional(dialog, response, dialog->invite_key))
		return;

	dialog->approach->alerted |= response->status > 100;
	if (dialog->state == SIP_CALLING) {
		dialog->state = SIP_ALERTING;
		sip_transaction_stop(dialog->invite);

		/* A CANCEL must wait for a provisional response (RFC 3261 9.1). */
		if (!dialog->owner)
			sip_send_cancel(dialog);
	}

	if (dialog->owner && response->status > 100)
		dialog->sip->user.event(dialog->owner, SIP_PROGRESSED, response);
}

static void first_response(struct sip_dialog *dialog, const struct sip_message *response)
{
	if (response->status >= 300) {
		dismiss(dialog->sip, dialog, response);
		sip_invite_refused(dialog, response);
	} else if (response->status >= 200) {
		/* With no memory, the 2xx is as good as lost, and will come again. */
		if (confirm(dialog, response, sip_record_caller(dialog->record),
			    sip_record_called(dialog->record)) < 0)
			return;

		sip_session_agree(dialog, response);
		sip_session_start(dialog);
		if (dialog->owner)
			dialog->sip->user.event(dialog->owner, SIP_ANSWERED, response);
		else
			sip_send_bye(dialog);
	} else {
		provisional_response(dialog, response);
	}
}

/* A 2xx from a second fork, or for a call that we have given up: RFC 3261 13.2.2.4. */
static void end_unwanted(struct sip *sip, const struct sip_message *answer, uint64_t first_key,
			 uint64_t invite_key, uint64_t local_tag)
{
	uint64_t tag_hash = sip_hash(sip, sip_text_of(answer->to_tag));

	/* A copy of a 2xx that we have already hung up on. */
	if (sip_recall(sip, sip_fork_key(invite_key, tag_hash))) {
		sip_acknowledge_answer(sip, NULL, answer);
		return;
	}

	struct sip_dialog *dialog = sip_dialog_create(sip, sip_fork_key(first_key, tag_hash),
						      answer->letter->call_hash);

	if (!dialog)
		return;

	dialog->calling = true;
	dialog->invite_key = invite_key;
	dialog->local_tag = local_tag;
	dialog->local_cseq = answer->cseq + SIP_PRACKS_MAX;
	if (confirm(dialog, answer, "", "") == 0)
		sip_send_bye(dialog);
	else
		sip_dialog_destroy(dialog);
}

/* A response to an INVITE of ours that is over, or was another fork's. */
static void late_response(struct sip *sip, const struct sip_message *response, uint64_t key)
{
	uint64_t first_key = sip_dialog_key(sip, response->letter->call_hash,
					    sip_text_of(response->from_tag), true);
	const struct sip_dialog *first = table_get(sip->dialogs_by_key, first_key);

	enum sip_outcome outcome = sip_recall(sip, key);

	if (outcome == SIP_NOT_SEEN && !(first && first->invite_key == key))
		COUNT(&sip->runtime->counters, drop_sip_stray);
	else if (response->status >= 300 || (response->status < 200 && outcome == SIP_ABANDONED))
		dismiss(sip, NULL, response);
	else if (response->status >= 200)
		end_unwanted(sip, response, first_key, key, sip_token_bits(response->from_tag));
}

static void request_response(struct sip_dialog *dialog, const struct sip_message *response)
{
	if (response->status < 200)
		sip_transaction_proceed(dialog->request);
	else if (dialog->state != SIP_CLOSING)
		sip_transaction_destroy(&dialog->request);
	else if (!sip_meet_challenge(dialog->request, response, ++dialog->local_cseq,
				     random_next(&dialog->sip->runtime->random), sip_text_of("")))
		sip_close(dialog, 0);
}

void sip_uac_receive(struct sip *sip, const struct sip_message *response)
{
	struct sip_dialog *dialog = sip_dialog_find(sip, response);
	uint64_t key = sip_client_key(sip_request_key(sip, response, response->method));

	/* RFC 3261 8.1.3.3: it has been misrouted. */
	if (!sip_message_has_one_via(response)) {
		COUNT(&sip->runtime->counters, drop_sip_stray);
		return;
	}

	/* What is sent back to where it came from is for the same party. */
	if (dialog && (dialog->invite_key == key || !sip_recall(sip, key))) {
		response->letter->arrival.path.party = dialog->peer.party;
		response->letter->arrival.path.host = dialog->peer.host;
		response->letter->arrival.path.listening_port = dialog->peer.listening_port;
	}

	if (dialog && dialog->state == SIP_FORWARDED) {
		sip_forward_message(dialog, response);
	} else if (dialog && dialog->request && dialog->request->key == key) {
		request_response(dialog, response);
	} else if (dialog && sip_aside_receive(dialog, response, key)) {
		return;
	} else if (dialog && dialog->invite_key == key) {
		if (sip_dialog_awaits_answer(dialog))
			first_response(dialog, response);
		else if (response->status / 100 == 2)
			sip_acknowledge_answer(sip, dialog, response);
	} else if (response->method == SIP_INVITE) {
		late_response(sip, response, key);
	} else if (!sip_exchange_receive(sip, response) && response->method != SIP_OPTIONS) {
		/* Keep-alives are OPTIONS that nothing waits on. */
		COUNT(&sip->runtime->counters, drop_sip_stray);
	}
}
