#include "dataplane/sip/transaction.h"

#include "dataplane/sip/compose.h"

uint64_t sip_transaction_key(const struct sip *sip, uint64_t call_hash, struct sip_text from_tag,
			     struct sip_text branch, uint32_t cseq, enum sip_method method)
{
	uint64_t numbers[] = {call_hash, (uint64_t)cseq << 32 | from_tag.length << 8 | method};
	char buffer[sizeof(numbers) + SIP_MESSAGE_MAX];
	struct sip_writer all = SIP_WRITER(buffer);

	sip_put_text(&all, (struct sip_text){(const char *)numbers, sizeof(numbers)});
	sip_put_text(&all, from_tag);
	sip_put_text(&all, branch);
	return sip_hash(sip, sip_written(&all));
}

uint64_t sip_own_key(const struct sip *sip, uint64_t call_hash, uint64_t tag, uint64_t branch,
		     uint32_t cseq, enum sip_method method)
{
	return sip_client_key(
		sip_transaction_key(sip, call_hash, sip_text_of(sip_token_of(tag).text),
				    sip_text_of(sip_branch_of(branch).text), cseq, method));
}

struct sip_transaction *sip_transaction_create(struct sip *sip, uint64_t call_hash, uint64_t key,
					       uint32_t cseq, const struct sip_path *path,
					       struct sip_text echo, void *owner,
					       void (*timed_out)(void *owner))
{
	struct sip_transaction *transaction =
		heap_alloc(sip->runtime->heap, sizeof(*transaction) + echo.length);

	if (!transaction)
		return NULL;

	*transaction = (struct sip_transaction){
		.sip = sip,
		.owner = owner,
		.timed_out = timed_out,
		.call_hash = call_hash,
		.key = key,
		.cseq = cseq,
		.path = *path,
		.echo_length = echo.length,
	};
	memcpy(transaction->echo, echo.at, echo.length);
	return transaction;
}

void sip_transaction_stop(struct sip_transaction *transaction)
{
	timer_stop(transaction->sip->runtime->timers, &transaction->timer);
}

void sip_transaction_destroy(struct sip_transaction **transaction)
{
	struct sip_transaction *gone = *transaction;

	if (!gone)
		return;

	struct heap *heap = gone->sip->runtime->heap;

	sip_transaction_stop(gone);
	sip_free_text(gone->sip, gone->message, gone->message_length);
	heap_free(heap, gone, sizeof(*gone) + gone->echo_length);
	*transaction = NULL;
}

void sip_transaction_send(struct sip_transaction *transaction, struct sip_text message)
{
	struct heap *heap = transaction->sip->runtime->heap;

	sip_transaction_stop(transaction);
	sip_free_text(transaction->sip, transaction->message, transaction->message_length);

	transaction->message = heap_alloc(heap, message.length);
	transaction->message_length = message.length;
	if (transaction->message)
		memcpy(transaction->message, message.at, message.length);

	sip_send(transaction->sip, &transaction->path, transaction->call_hash, message);
}

void sip_transaction_resend(struct sip_transaction *transaction)
{
	if (!transaction->message)
		return;

	COUNT(&transaction->sip->runtime->counters, sip_retransmitted);
	sip_send(transaction->sip, &transaction->path, transaction->call_hash,
		 (struct sip_text){transaction->message, transaction->message_length});
}

static void expire(struct timer *timer)
{
	struct sip_transaction *transaction = container_of(timer, struct sip_transaction, timer);
	struct runtime *runtime = transaction->sip->runtime;
	uint64_t now_ms = runtime->clock.now_ms;

	if (now_ms >= transaction->deadline_ms) {
		transaction->timed_out(transaction->owner);
		return;
	}

	sip_transaction_resend(transaction);
	transaction->interval_ms =
		RTE_MIN(2 * transaction->interval_ms, (int)transaction->interval_limit_ms);
	timer_start(runtime->timers, timer,
		    RTE_MIN(now_ms + transaction->interval_ms, transaction->deadline_ms), expire);
}

void sip_transaction_send_reliably(struct sip_transaction *transaction, struct sip_text message,
				   uint16_t interval_limit_ms)
{
	struct runtime *runtime = transaction->sip->runtime;
	bool repeats = transaction->path.transport == SIP_UDP ||
		       (transaction->echo_length > 0 && message.at[strlen("SIP/2.0 ")] < '3');

	sip_transaction_send(transaction, message);

	transaction->interval_ms = SIP_T1_MS;
	transaction->interval_limit_ms = interval_limit_ms;
	transaction->deadline_ms = runtime->clock.now_ms + SIP_TIMEOUT_MS;
	runtime_start_timer(runtime, &transaction->timer, repeats ? SIP_T1_MS : SIP_TIMEOUT_MS,
			    expire);
}

void sip_transaction_hurry(struct sip_transaction *transaction, uint32_t patience_ms)
{
	struct runtime *runtime = transaction->sip->runtime;

	transaction->deadline_ms = runtime->clock.now_ms + patience_ms;
	if (transaction->timer.due_ms > transaction->deadline_ms)
		runtime_start_timer(runtime, &transaction->timer, patience_ms, expire);
}

void sip_transaction_wait(struct sip_transaction *transaction, uint32_t wait_ms)
{
	struct runtime *runtime = transaction->sip->runtime;

	transaction->deadline_ms = runtime->clock.now_ms + wait_ms;
	runtime_start_timer(runtime, &transaction->timer, wait_ms, expire);
}
