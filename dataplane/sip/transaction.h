/*
 * A transaction that still has something to send or to wait for (RFC 3261 17). It keeps the last
 * message and the timers; the dialog that owns it decides what each answer means.
 */
#pragma once

#include "dataplane/sip/transport.h"

#define SIP_T1_MS 500
#define SIP_T2_MS 4000
#define SIP_TIMEOUT_MS (64 * SIP_T1_MS)

struct sip_transaction {
	struct timer timer;
	struct sip *sip;
	void *owner;
	void (*timed_out)(void *owner);

	uint64_t call_hash; /* as for sip_send() */
	uint64_t key;
	uint32_t cseq;
	struct sip_path path;

	uint64_t deadline_ms;
	uint16_t interval_ms;
	uint16_t interval_limit_ms;
	uint16_t message_length;
	uint16_t echo_length;
	uint8_t challenges; /* that its request has met */
	char *message; /* NULL if there was no memory, and then it is not sent again */
	char echo[]; /* server side: see sip_put_echo() */
};

/* Names a transaction across lcores: RFC 3261 17.2.3, with what RFC 2543 matched on as well. */
uint64_t sip_transaction_key(const struct sip *sip, uint64_t call_hash, struct sip_text from_tag,
			     struct sip_text branch, uint32_t cseq, enum sip_method method);

static inline uint64_t sip_request_key(const struct sip *sip, const struct sip_message *message,
				       enum sip_method method)
{
	return sip_transaction_key(sip, message->letter->call_hash, sip_text_of(message->from_tag),
				   sip_text_of(message->branch), message->cseq, method);
}

/* The client side has keys of its own, because we may be calling ourselves. */
static inline uint64_t sip_client_key(uint64_t key)
{
	return ~key;
}

/* Of a request of ours. */
uint64_t sip_own_key(const struct sip *sip, uint64_t call_hash, uint64_t tag, uint64_t branch,
		     uint32_t cseq, enum sip_method method);

/* NULL if there is no memory. */
struct sip_transaction *sip_transaction_create(struct sip *sip, uint64_t call_hash, uint64_t key,
					       uint32_t cseq, const struct sip_path *path,
					       struct sip_text echo, void *owner,
					       void (*timed_out)(void *owner));

/* Does nothing if `*transaction` is NULL, and leaves it so. */
void sip_transaction_destroy(struct sip_transaction **transaction);

/* Sends a message, and keeps it for sip_transaction_resend(). Stops the timers. */
void sip_transaction_send(struct sip_transaction *transaction, struct sip_text message);
void sip_transaction_resend(struct sip_transaction *transaction);

/*
 * Sends a message again after T1, and at doubling intervals up to the limit, until it times out
 * (timers A and B, E and F, G and H). On a connection, only a response to INVITE below 300 is sent
 * again: a later hop may lose that, and no proxy repeats it.
 */
void sip_transaction_send_reliably(struct sip_transaction *transaction, struct sip_text message,
				   uint16_t interval_limit_ms);

/* After that: times out sooner. */
void sip_transaction_hurry(struct sip_transaction *transaction, uint32_t patience_ms);

/* A request other than INVITE has had a provisional response (RFC 3261 17.1.2.2). */
static inline void sip_transaction_proceed(struct sip_transaction *transaction)
{
	transaction->interval_ms = SIP_T2_MS;
}

/* Sends nothing more, and times out after `wait_ms`. */
void sip_transaction_wait(struct sip_transaction *transaction, uint32_t wait_ms);

void sip_transaction_stop(struct sip_transaction *transaction);
