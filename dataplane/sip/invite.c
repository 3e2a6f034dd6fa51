#include "dataplane/sip/invite.h"

#include "dataplane/sip/compose.h"
#include "dataplane/sip/credentials.h"
#include "dataplane/sip/redaction.h"
#include "dataplane/sip/redirect.h"
#include "dataplane/sip/request.h"
#include "dataplane/sip/sdp.h"
#include "dataplane/sip/seal.h"
#include "dataplane/sip/session.h"
#include "dataplane/sip/trunk.h"

/* For the first sign of life, while there is another server to try. Over UDP, four tries. */
#define HOP_PATIENCE_MS 4000

#define LOCATE_POLL_MS 20

/* Each step gives 0 if the call goes on, or else the status that ends it. */
static uint16_t try_next(struct sip_dialog *dialog);
static uint16_t set_out(struct sip_dialog *dialog, const struct sip_target *target);

static const struct sip_party *party_of(const struct sip_dialog *dialog)
{
	return sip_party_of(dialog->sip, &dialog->peer);
}

/* Strings are kept with their NUL. */
static bool keep_string(struct sip_dialog *dialog, struct sip_kept **kept, const char *string)
{
	return sip_dialog_keep(dialog, kept,
			       (struct sip_text){string, string[0] ? strlen(string) + 1 : 0});
}

/* After a target has failed with `status`: what is left of a redirect. */
static uint16_t try_contacts(struct sip_dialog *dialog, uint16_t status)
{
	struct sip_target target;

	while (status != 0 && sip_redirect_next(dialog, &target))
		status = set_out(dialog, &target);
	return status;
}

static bool has_alternative(const struct sip_approach *approach)
{
	return approach->has_spare || approach->redirection.contacts;
}

static void go_on(struct sip_dialog *dialog, uint16_t status)
{
	status = try_contacts(dialog, status);
	if (status == 0)
		return;

	sip_dialog_disown(dialog, status, NULL);
	sip_close(dialog, 0);
}

/* Late responses to it are still recognised. */
static void end_attempt(struct sip_dialog *dialog, enum sip_outcome outcome)
{
	sip_remember(dialog->sip, dialog->invite_key, outcome);
	sip_transaction_destroy(&dialog->invite);
	dialog->invite_key = 0;
	dialog->state = SIP_LOCATING;
}

static void timed_out(void *owner)
{
	struct sip_dialog *dialog = owner;

	if (!dialog->owner || dialog->state == SIP_CANCELLING ||
	    !has_alternative(dialog->approach)) {
		sip_close_unanswered(dialog);
		return;
	}

	end_attempt(dialog, SIP_ABANDONED);
	dialog->approach->status = 408;
	go_on(dialog, try_next(dialog));
}

/* Our own scripts may know who it is, and withhold that in their turn. */
static bool is_withheld(const struct sip_approach *approach)
{
	return approach->private && !approach->inward;
}

static const char *caller_of(const struct sip_dialog *dialog, const struct sip_trunk *trunk)
{
	if (trunk && trunk->from)
		return trunk->from;
	if (is_withheld(dialog->approach))
		return "anonymous";
	if (dialog->approach->caller)
		return dialog->approach->caller->text;
	return trunk && trunk->user ? trunk->user : SIP_OWN_USER;
}

static void put_head(struct sip_writer *out, const struct sip_dialog *dialog, uint64_t branch)
{
	const struct sip_approach *approach = dialog->approach;
	const struct sip_trunk *trunk = party_of(dialog)->trunk;
	const char *called = sip_kept_string(approach->called);
	char buffer[2 * SIP_URI_MAX];
	struct sip_writer spelt = SIP_WRITER(buffer);
	struct sip_first_request request = {
		.method = "INVITE",
		.path = &dialog->peer,
		.uri = approach->uri ? sip_text_of(approach->uri->text)
				     : sip_put_trunk_uri(&spelt, trunk, called, &dialog->peer),
		.from_name = is_withheld(approach) ? NULL : sip_kept_string(approach->name),
		.from_user = caller_of(dialog, trunk),
		.from_host = trunk ? trunk->domain : NULL,
		.call_id = approach->call_id.text,
		.tag = dialog->local_tag,
		.branch = branch,
		.cseq = dialog->local_cseq,
		.max_forwards = approach->max_forwards,
	};

	if (approach->to)
		request.to = sip_kept_text(approach->to);
	else
		request.to = trunk && !trunk->domain_implied
				     ? sip_put_trunk_uri(&spelt, trunk, called, NULL)
				     : request.uri;

	sip_put_first_request(out, dialog->sip, &request);
	sip_put_contact(out, dialog->sip, &dialog->peer, dialog->sips);
	sip_put_capabilities(out, dialog->sip);
	sip_session_put_least(out, dialog, true);
	if (approach->private && !sip_lines_have(sip_kept_text(approach->headers), "Privacy"))
		sip_put(out, "Privacy: id\r\n");
	sip_put_text(out, sip_kept_text(approach->headers));
	sip_put_text(out, sip_kept_text(approach->target_headers));
}

/* To dialog->peer. */
static uint16_t send_invite(struct sip_dialog *dialog)
{
	struct sip *sip = dialog->sip;
	char buffer[SIP_MESSAGE_MAX];
	char description[SDP_MAX];
	struct sip_writer out = SIP_WRITER(buffer);
	struct sip_writer sdp = SIP_WRITER(description);
	uint32_t cseq = ++dialog->local_cseq;
	uint64_t branch = sip_invite_branch(sip, dialog->local_tag, cseq);

	dialog->sips = sip_uri_is_sips(sip_text_of(sip_kept_string(dialog->approach->uri)));
	put_head(&out, dialog, branch);
	if (sip->user.propose(dialog->owner, &dialog->peer, &sdp) < 0 ||
	    sip_dialog_record(dialog, sip_written(&out), caller_of(dialog, party_of(dialog)->trunk),
			      sip_kept_string(dialog->approach->called)) < 0)
		return 503;

	dialog->invite_key =
		sip_own_key(sip, dialog->call_hash, dialog->local_tag, branch, cseq, SIP_INVITE);
	dialog->invite = sip_transaction_create(sip, dialog->call_hash, dialog->invite_key, cseq,
						&dialog->peer, sip_text_of(""), dialog, timed_out);
	if (!dialog->invite)
		return 503;

	dialog->state = SIP_CALLING;
	sip_put_body(&out, sip_written(&sdp));
	sip_transaction_send_reliably(dialog->invite, sip_written(&out), SIP_TIMEOUT_MS);
	if (has_alternative(dialog->approach))
		sip_transaction_hurry(dialog->invite, HOP_PATIENCE_MS);
	return 0;
}

static void resume(struct timer *timer)
{
	struct sip_dialog *dialog = container_of(timer, struct sip_approach, timer)->dialog;

	go_on(dialog, try_next(dialog));
}

static uint16_t pause_for(struct sip_dialog *dialog, uint32_t ms)
{
	runtime_start_timer(dialog->sip->runtime, &dialog->approach->timer, ms, resume);
	return 0;
}

static bool take_hop(struct sip_dialog *dialog, const struct sip_hops *hops)
{
	struct sip_approach *approach = dialog->approach;
	bool taken = sip_take_hop(dialog->sip, hops, &approach->tried, &dialog->peer);

	approach->has_spare = sip_hops_choose(hops, approach->tried, 0) >= 0;
	return taken;
}

static bool is_all_down(const struct sip_hops *hops)
{
	return hops->down == (1U << hops->count) - 1;
}

static const struct sip_party *failover_of(const struct sip *sip, const struct sip_party *trunk)
{
	return trunk->trunk->failover ? sip_directory_trunk(sip->directory, trunk->trunk->failover)
				      : NULL;
}

/* A trunk that answers no probe may still take calls, so it is passed over only for a better one.
 */
static bool has_better_failover(const struct sip *sip, const struct sip_party *trunk)
{
	struct sip_hops hops;

	while ((trunk = failover_of(sip, trunk))) {
		sip_trunk_read_hops(sip, trunk, &hops);
		if (!is_all_down(&hops))
			return true;
	}
	return false;
}

/* Gives the wait for its turn, or -1 if the trunk is full. */
static int32_t book(struct sip_dialog *dialog, const struct sip_party *trunk)
{
	if (dialog->line)
		return 0;

	return sip_trunk_take_line(trunk, &dialog->line) ? sip_trunk_book_ms(dialog->sip, trunk)
							 : -1;
}

static uint16_t try_trunk(struct sip_dialog *dialog, const struct sip_party *trunk)
{
	struct sip_approach *approach = dialog->approach;
	struct sip *sip = dialog->sip;
	struct sip_hops hops;

	/* Matches the release in upkeep.c. */
	if (!__atomic_load_n(&trunk->trunk_standing->located, __ATOMIC_ACQUIRE) &&
	    approach->polls++ < SIP_ANSWER_MS / LOCATE_POLL_MS)
		return pause_for(dialog, LOCATE_POLL_MS);

	sip_trunk_read_hops(sip, trunk, &hops);
	if (hops.count == 0 || (is_all_down(&hops) && has_better_failover(sip, trunk)))
		return approach->status;

	int32_t wait_ms = book(dialog, trunk);

	if (wait_ms != 0)
		return wait_ms > 0 ? pause_for(dialog, wait_ms) : 503;

	dialog->peer.transport = trunk->trunk->transport;
	if (!take_hop(dialog, &hops))
		return approach->status;

	approach->has_spare |= trunk->trunk->failover != NULL;
	return send_invite(dialog);
}

static uint16_t try_trunks(struct sip_dialog *dialog)
{
	struct sip_approach *approach = dialog->approach;

	for (const struct sip_party *trunk = party_of(dialog); trunk && trunk->trunk;
	     trunk = failover_of(dialog->sip, trunk)) {
		dialog->peer.party = trunk->id;

		uint16_t status = try_trunk(dialog, trunk);

		if (status == 0)
			return 0;

		sip_trunk_free_line(&dialog->line);
		sip_dialog_keep(dialog, &approach->to, sip_text_of(""));
		approach->status = status;
		approach->tried = 0;
	}
	return approach->status;
}

static uint16_t try_next(struct sip_dialog *dialog)
{
	const struct sip_approach *approach = dialog->approach;
	struct sip_hops hops;

	if (!approach->uri)
		return try_trunks(dialog);
	if (!approach->hops)
		return approach->status;

	memcpy(&hops, approach->hops->text, sizeof(hops));
	return take_hop(dialog, &hops) ? send_invite(dialog) : approach->status;
}

static uint16_t look_up(struct sip_dialog *dialog, const char *text)
{
	struct sip *sip = dialog->sip;
	size_t mark = sip_arena_enter(&sip->arena);
	struct sip_uri uri;
	bool asked = sip_uri_parse(&uri, sip_text_of(text)) == 0 &&
		     sip_ask(sip, sip_text_of(uri.host), uri.has_port ? uri.endpoint.port : 0,
			     uri.transport, dialog->key, false);

	sip_arena_leave(&sip->arena, mark);
	dialog->approach->asking = asked;
	return asked ? pause_for(dialog, SIP_ANSWER_MS + 1000) : SIP_UNREACHABLE;
}

void sip_invite_hear(struct sip *sip, const struct sip_answer *answer)
{
	struct sip_dialog *dialog = table_get(sip->dialogs_by_key, answer->token);

	if (!dialog || !dialog->approach || !dialog->approach->asking)
		return;

	dialog->approach->asking = false;
	timer_stop(sip->runtime->timers, &dialog->approach->timer);
	sip_dialog_keep(dialog, &dialog->approach->hops,
			(struct sip_text){(const char *)&answer->hops, sizeof(answer->hops)});
	go_on(dialog, try_next(dialog));
}

static bool keep_target(struct sip_dialog *dialog, const struct sip_target *target)
{
	struct sip_approach *approach = dialog->approach;
	char buffer[SIP_URI_MAX + 192];
	struct sip_writer headers = SIP_WRITER(buffer);

	if (target->replaces[0]) {
		sip_put_header(&headers, "Replaces", sip_text_of(target->replaces));
		sip_put(&headers, "Require: replaces\r\n");
	}
	if (target->delegated) {
		sip_put(&headers, SIP_PARTY_HEADER ": ");
		sip_put_number(&headers, target->principal);
		sip_put(&headers, "\r\n");
	}
	if (target->inward && approach->secret_called)
		sip_put(&headers, SIP_SECRET_HEADER ": To\r\n");
	if (target->inward && approach->secret_caller)
		sip_put(&headers, SIP_SECRET_HEADER ": From\r\n");

	return keep_string(dialog, &approach->uri, target->uri) &&
	       keep_string(dialog, &approach->called, target->called) &&
	       sip_dialog_keep(dialog, &approach->target_headers, sip_written(&headers)) &&
	       sip_dialog_keep(dialog, &approach->hops, sip_text_of(""));
}

static uint16_t set_out(struct sip_dialog *dialog, const struct sip_target *target)
{
	struct sip_approach *approach = dialog->approach;

	if (target->refusal)
		return target->refusal;
	if (!keep_target(dialog, target))
		return 503;
	if (target->path.party != dialog->peer.party)
		sip_trunk_free_line(&dialog->line);

	dialog->peer = target->path;
	approach->status = SIP_UNREACHABLE;
	approach->inward = target->inward;
	approach->tried = 0;
	approach->has_spare = false;
	approach->alerted = false;
	if (!target->uri[0])
		return try_trunks(dialog);
	return net_address_is_none(&target->path.remote) ? look_up(dialog, target->uri)
							 : send_invite(dialog);
}

static uint16_t begin(struct sip_dialog *dialog, const struct sip_target *target,
		      const struct sip_invitation *invitation)
{
	struct sip_approach *approach = dialog->approach;

	/* RFC 7332: calls that lead back to us end after so many rounds. */
	if (invitation->max_forwards == 0)
		return 483;
	if (!keep_string(dialog, &approach->caller, invitation->caller ?: "") ||
	    !keep_string(dialog, &approach->name, invitation->name) ||
	    !sip_dialog_keep(dialog, &approach->headers, invitation->headers))
		return 503;

	uint16_t status = set_out(dialog, target);

	if (status == 0 && !dialog->record &&
	    sip_dialog_record(dialog, sip_text_of(""), caller_of(dialog, party_of(dialog)->trunk),
			      target->called) < 0)
		return 503;
	return status;
}

struct sip_dialog *sip_invite(struct sip *sip, const struct sip_target *target,
			      const struct sip_invitation *invitation, void *owner,
			      uint16_t *status)
{
	struct sip_call_id id = sip_choose_call_id(sip);
	uint64_t tag = sip_seal(&sip->runtime->random, id.hash, random_next(&sip->runtime->random));
	struct sip_dialog *dialog = sip_dialog_create(
		sip, sip_dialog_key(sip, id.hash, sip_text_of(sip_token_of(tag).text), true),
		id.hash);

	*status = 503;
	if (!dialog)
		return NULL;

	if (invitation->discreet)
		sip_be_discreet(sip->site, id.hash);
	if (invitation->parent)
		sip_witness_leg(sip, invitation->parent, id.hash);

	dialog->state = SIP_LOCATING;
	dialog->calling = true;
	dialog->owner = owner;
	dialog->local_tag = tag;
	dialog->approach = heap_alloc(sip->runtime->heap, sizeof(struct sip_approach));
	if (dialog->approach) {
		*dialog->approach =
			(struct sip_approach){.dialog = dialog,
					      .call_id = id,
					      .max_forwards = invitation->max_forwards,
					      .private = invitation->private,
					      .secret_called = invitation->secret_called,
					      .secret_caller = invitation->secret_caller};
		*status = begin(dialog, target, invitation);
	}
	if (*status == 0)
		return dialog;

	sip_dialog_destroy(dialog);
	return NULL;
}

static uint16_t redirect(struct sip_dialog *dialog, const struct sip_message *response)
{
	if (!sip_redirect_read(dialog, response))
		return response->status;

	dialog->approach->max_forwards -= dialog->approach->max_forwards > 1;
	end_attempt(dialog, SIP_COMPLETED);
	return try_contacts(dialog, response->status);
}

/* Once a phone has rung, another try would ring it twice. */
static bool is_servers_fault(const struct sip_dialog *dialog, uint16_t status)
{
	return !dialog->approach->alerted &&
	       (status == 408 || status == 500 || (status >= 502 && status <= 504));
}

static uint16_t try_again(struct sip_dialog *dialog, const struct sip_message *response)
{
	uint32_t cseq = dialog->local_cseq + 1;

	if (sip_meet_challenge(dialog->invite, response, cseq,
			       sip_invite_branch(dialog->sip, dialog->local_tag, cseq),
			       sip_text_of(""))) {
		dialog->local_cseq = cseq;
		dialog->invite_key = dialog->invite->key;
		dialog->state = SIP_CALLING;
		if (has_alternative(dialog->approach))
			sip_transaction_hurry(dialog->invite, HOP_PATIENCE_MS);
		return 0;
	}
	if (response->status == 422 && sip_session_take_least(dialog, response)) {
		end_attempt(dialog, SIP_COMPLETED);
		return send_invite(dialog);
	}
	if (response->status < 400)
		return redirect(dialog, response);

	uint16_t status =
		response->letter->arrival.undelivered ? SIP_UNREACHABLE : response->status;

	if (!dialog->approach->has_spare ||
	    !is_servers_fault(dialog, sip_message_meaning(response)))
		return status;

	end_attempt(dialog, SIP_COMPLETED);
	dialog->approach->status = status;
	return try_next(dialog);
}

static void heed_retry_after(const struct sip_dialog *dialog, const struct sip_message *response)
{
	if (response->status != 503 || dialog->approach->alerted || !party_of(dialog)->trunk)
		return;

	uint32_t seconds = sip_message_retry_after_s(response);

	if (seconds > 0)
		sip_trunk_rest(dialog->sip, party_of(dialog), &dialog->peer, seconds);
}

void sip_invite_refused(struct sip_dialog *dialog, const struct sip_message *response)
{
	heed_retry_after(dialog, response);

	bool wanted = dialog->owner && dialog->state != SIP_CANCELLING;
	uint16_t status = wanted ? try_again(dialog, response) : response->status;

	/* A 6xx speaks for all contacts. */
	if (status != 0 && wanted && dialog->approach->redirection.contacts &&
	    !dialog->approach->alerted && response->status < 600) {
		if (dialog->invite)
			end_attempt(dialog, SIP_COMPLETED);
		status = try_contacts(dialog, status);
	}
	if (status == 0)
		return;

	sip_dialog_disown(dialog, status, response);
	sip_close(dialog, 0);
}
