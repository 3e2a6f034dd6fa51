#include "dataplane/sip/dialog.h"

#include "dataplane/sip/trunk.h"

uint64_t sip_dialog_key(const struct sip *sip, uint64_t call_hash, struct sip_text caller_tag,
			bool calling)
{
	/* Both terms are keyed hashes already. The odd factor keeps them from changing places. */
	return 3 * call_hash + sip_hash(sip, caller_tag) + calling;
}

struct sip_dialog *sip_dialog_create(struct sip *sip, uint64_t key, uint64_t call_hash)
{
	struct sip_dialog *dialog = pool_take(&sip->dialogs);

	if (!dialog)
		return NULL;

	dialog->sip = sip;
	dialog->key = key;
	dialog->call_hash = call_hash;
	table_put(sip->dialogs_by_key, key, dialog);
	COUNT(&sip->runtime->counters, sip_dialogs_opened);
	return dialog;
}

bool sip_dialog_keep(struct sip_dialog *dialog, struct sip_kept **kept, struct sip_text text)
{
	struct heap *heap = dialog->sip->runtime->heap;
	struct sip_kept *copy =
		text.length > 0 ? heap_alloc(heap, sizeof(*copy) + text.length) : NULL;

	if (text.length > 0 && !copy)
		return false;

	if (copy) {
		copy->length = text.length;
		memcpy(copy->text, text.at, text.length);
	}
	if (*kept)
		sip_free_text(dialog->sip, *kept, sizeof(**kept) + (*kept)->length);
	*kept = copy;
	return true;
}

void sip_dialog_put_headers(struct sip_writer *out, struct sip_dialog *dialog, bool ending)
{
	if (ending && dialog->q850_cause &&
	    !sip_lines_have(sip_kept_text(dialog->headers), "Reason")) {
		sip_put(out, "Reason: Q.850;cause=");
		sip_put_number(out, dialog->q850_cause);
		sip_put(out, "\r\n");
	}
	sip_put_text(out, sip_kept_text(dialog->headers));
	sip_dialog_set_headers(dialog, sip_text_of(""));
}

void sip_aside_free(struct sip_aside *aside)
{
	sip_transaction_destroy(&aside->transaction);
	heap_free(aside->dialog->sip->runtime->heap, aside, sizeof(*aside));
}

void sip_dialog_end_approach(struct sip_dialog *dialog)
{
	struct sip_approach *approach = dialog->approach;

	if (!approach)
		return;

	struct sip_kept **texts[] = {
		&approach->caller,
		&approach->name,
		&approach->headers,
		&approach->called,
		&approach->uri,
		&approach->to,
		&approach->target_headers,
		&approach->hops,
		&approach->redirection.contacts,
		&approach->redirection.called,
		&approach->redirection.to,
	};

	for (size_t i = 0; i < RTE_DIM(texts); i++)
		sip_dialog_keep(dialog, texts[i], sip_text_of(""));
	timer_stop(dialog->sip->runtime->timers, &approach->timer);
	heap_free(dialog->sip->runtime->heap, approach, sizeof(*approach));
	dialog->approach = NULL;
}

void sip_dialog_let_go(struct sip_dialog *dialog)
{
	dialog->owner = NULL;
	sip_trunk_free_line(&dialog->line);
}

void sip_dialog_destroy(struct sip_dialog *dialog)
{
	struct sip *sip = dialog->sip;

	sip_dialog_let_go(dialog);
	sip_dialog_end_approach(dialog);
	sip_transaction_destroy(&dialog->invite);
	sip_transaction_destroy(&dialog->request);
	sip_record_release(sip->runtime->heap, dialog->record);
	sip_dialog_keep(dialog, &dialog->new_target, sip_text_of(""));
	sip_dialog_keep(dialog, &dialog->headers, sip_text_of(""));
	sip_dialog_keep(dialog, &dialog->reliability.held, sip_text_of(""));
	sip_dialog_keep(dialog, &dialog->credentials, sip_text_of(""));
	timer_stop(sip->runtime->timers, &dialog->session.timer);

	for (struct sip_aside *aside = LIST_FIRST(&dialog->asides), *next; aside; aside = next) {
		next = LIST_NEXT(aside, link);
		sip_aside_free(aside);
	}

	if (dialog->keepsake)
		sip->user.forgotten(sip->user.context, dialog->keepsake);

	table_remove(sip->dialogs_by_key, dialog->key);
	pool_give(&sip->dialogs, dialog);
	COUNT(&sip->runtime->counters, sip_dialogs_closed);
}

static struct sip_dialog *find_called(const struct sip *sip, uint64_t call_hash, const char *ours,
				      const char *theirs)
{
	struct sip_dialog *dialog = table_get(
		sip->dialogs_by_key, sip_dialog_key(sip, call_hash, sip_text_of(theirs), false));

	if (!dialog || dialog->state == SIP_FORWARDED)
		return dialog;
	return strcasecmp(ours, sip_token_of(dialog->local_tag).text) == 0 ? dialog : NULL;
}

static struct sip_dialog *find_calling(const struct sip *sip, uint64_t call_hash, const char *ours,
				       const char *theirs)
{
	uint64_t key = sip_dialog_key(sip, call_hash, sip_text_of(ours), true);
	struct sip_dialog *dialog = table_get(sip->dialogs_by_key, key);

	bool early = dialog && sip_dialog_awaits_answer(dialog);

	/* A server that was given up on may have answered since, and so be a fork already. */
	if (early && dialog->local_cseq == 1)
		return dialog;

	uint64_t tag_hash = sip_hash(sip, sip_text_of(theirs));

	if (dialog && dialog->remote_tag_hash == tag_hash)
		return dialog;
	return table_get(sip->dialogs_by_key, sip_fork_key(key, tag_hash)) ?: early ? dialog : NULL;
}

/* The caller sends most requests, so that is tried first. */
struct sip_dialog *sip_dialog_named(const struct sip *sip, uint64_t call_hash, const char *our_tag,
				    const char *their_tag)
{
	return find_called(sip, call_hash, our_tag, their_tag)
		       ?: find_calling(sip, call_hash, our_tag, their_tag);
}

struct sip_dialog *sip_dialog_find(const struct sip *sip, const struct sip_message *message)
{
	uint64_t hash = message->letter->call_hash;
	const char *from = message->from_tag;
	const char *to = message->to_tag;

	if (message->status)
		return find_calling(sip, hash, from, to) ?: find_called(sip, hash, from, to);
	return sip_dialog_named(sip, hash, to, from);
}

int sip_dialog_record(struct sip_dialog *dialog, struct sip_text head, const char *caller,
		      const char *called)
{
	struct heap *heap = dialog->sip->runtime->heap;
	struct sip_record *record = sip_record_create(heap, head, caller, called);

	if (!record)
		return -ENOMEM;

	sip_record_release(heap, dialog->record);
	dialog->record = record;
	return 0;
}

void sip_dialog_retarget(struct sip_dialog *dialog, const struct sip_message *message)
{
	struct sip_text contacts = sip_header_value(message->head, "Contact");
	struct sip_text contact;

	if (sip_list_next(&contacts, &contact))
		sip_dialog_keep(dialog, &dialog->new_target, sip_address_uri(contact));

	/* A phone that has changed networks, or a peer that has connected anew, is found again. */
	if (!message->status && (sip_message_source(message)->transport != SIP_UDP ||
				 sip_party_of(dialog->sip, &dialog->peer)->user_standing))
		sip_dialog_take_peer(dialog, &message->reply_path);
}

void sip_dialog_disown(struct sip_dialog *dialog, uint16_t status, const struct sip_message *cause)
{
	void *owner = dialog->owner;

	sip_dialog_let_go(dialog);
	if (owner)
		dialog->sip->user.ended(owner, status, cause);
}
