/* The state that the parts of the SIP stack share, and how it reports to the layer above. */
#pragma once

#include "dataplane/net/input.h"
#include "dataplane/sip/arena.h"
#include "dataplane/sip/backlog.h"
#include "dataplane/sip/directory.h"
#include "dataplane/sip/history.h"
#include "dataplane/sip/message.h"
#include "dataplane/sip/seal.h"

#define SIP_FAILED_LOGINS 65536
#define SIP_WITNESSES_MAX 8

struct sip_plan {
	uint16_t port;
	uint16_t tls_port;
	bool connections; /* the control core serves TCP and TLS */
	bool clustered; /* see phone_news.h */
	unsigned int lcores;
	unsigned int clerk; /* the lcore that keeps trunks and users (standing.h) */
	uint32_t dialogs; /* on each lcore */
};

/* Common to all lcores, and fixed once they run. */
struct sip_site {
	struct sip_plan plan;
	struct net_text addresses[NET_LOCALS_MAX]
				 [2]; /* ours, written out once: [1] is the public one */
	struct net_text hosts[NET_LOCALS_MAX][2]; /* the same for URIs: IPv6 in brackets */
	struct mailboxes letters; /* struct sip_letter */
	struct mailboxes releases; /* see forward.h */
	struct mailboxes phone_news; /* in a cluster; see phone_news.h */
	struct sip_conduit conduit;
	uint64_t *failed_logins; /* paces (pace.h), by a keyed hash of who failed */
	uint8_t *discreet; /* see redaction.h */

	/* See witness.h. These change while the lcores run. */
	uint32_t witnessing;
	struct sip_witness *witnesses[SIP_WITNESSES_MAX];
};

enum sip_event {
	SIP_PROGRESSED, /* our INVITE got a provisional response other than 100 */
	SIP_ANSWERED, /* our INVITE got its 2xx */
	SIP_ACKNOWLEDGED, /* our 2xx got its ACK */
	SIP_REANSWERED, /* our re-INVITE got its final response, or an answer before that */
	SIP_KEY_INFO, /* an INFO that names a key */
};

struct sip_target;

struct sip_user {
	void *context;

	/* Calls sip_accept(), sip_forward() or sip_defer() and gives 0, or a refusal's status. */
	uint16_t (*invited)(void *context, const struct sip_message *invite);

	/* A line for the operator. */
	void (*report)(void *context, const char *text);

	/* `owner` is what was given to sip_accept() or sip_invite(). */
	void (*event)(void *owner, enum sip_event event, const struct sip_message *message);

	/* Writes the answer to a later offer of the peer's and gives 0, or the status of a refusal.
	 */
	uint16_t (*answer)(void *owner, const struct sip_message *request, struct sip_writer *sdp);

	/* Writes the offer for each try of our first INVITE, which may leave by another port. */
	int (*propose)(void *owner, const struct sip_path *path, struct sip_writer *sdp);

	/* Writes a new offer. Its answer comes with SIP_ACKNOWLEDGED or SIP_REANSWERED. */
	void (*offer)(void *owner, struct sip_writer *sdp);

	/* News of our REFER: 100 while the peer is at it, and 202 if it will tell no more. */
	void (*referred)(void *owner, uint16_t status);

	/*
	 * The peer's REFER, to a target that is allowed. Gives 0 and later calls
	 * sip_referral_conclude(), or gives the status of a failure: 491 while another is under
	 * way.
	 */
	uint16_t (*transfer)(void *owner, const struct sip_target *target, struct sip_text headers);

	/* An INVITE that is to take the dialog's place. As for `invited`. */
	uint16_t (*replace)(void *owner, const struct sip_message *invite);

	/* The dialog is no longer the owner's. 200 is the peer's BYE, and 408 with no `cause` its
	 * silence. */
	void (*ended)(void *owner, uint16_t status, const struct sip_message *cause);

	/* A dialog with which its owner left a keepsake has gone. */
	void (*forgotten)(void *context, uint32_t keepsake);
};

enum sip_load {
	SIP_EASY,
	SIP_FULL, /* only calls that are up may cause new ones */
	SIP_OVERLOADED, /* all new calls get 503, and so do probes */
};

/* One lcore's. */
struct sip {
	struct runtime *runtime;
	struct net *net;
	const struct sip_site *site;
	struct sip_user user;
	const struct sip_directory *directory;
	struct sip_mark mark;
	struct sip_arena arena;
	struct sip_history history;
	struct pool dialogs;
	struct table *dialogs_by_key;
	struct sip_ladder *ladder;
	uint16_t next_rung;
	enum sip_load load; /* as of the message in hand */
	bool draining; /* only calls that are up may cause new ones */
	bool stopping;
	bool has_sent_keys; /* of SRTP, so any message that it has kept may hold one */
	uint64_t reports_ms; /* a pace */
	const char *objection; /* the Warning for a 488 to the offer that was last read, or NULL */

	/* The clerk's. */
	struct table *exchanges;
	struct timer round; /* of the users */
	struct timer news; /* of phones at other nodes */
	uint32_t round_step;

	struct sip_backlog backlog;
};

static inline const struct sip_party *sip_party_of(const struct sip *sip,
						   const struct sip_path *path)
{
	return sip_directory_party(sip->directory, path->party);
}

static inline uint64_t sip_hash(const struct sip *sip, struct sip_text text)
{
	return random_hash(&sip->runtime->random, text.at, text.length);
}

/* For a block of the heap with the text of a message in it. It may be NULL. */
static inline void sip_free_text(const struct sip *sip, void *block, size_t bytes)
{
	if (unlikely(sip->has_sent_keys) && block)
		explicit_bzero(block, bytes);
	heap_free(sip->runtime->heap, block, bytes);
}

/* The lcore that a Call-ID belongs to. */
static inline unsigned int sip_home(const struct sip *sip, uint64_t call_hash)
{
	return (call_hash >> 32) * sip->runtime->lcores >> 32;
}

static inline bool sip_backlog_is_glutted(const struct sip *sip)
{
	return sip->runtime->clock.now_ms < sip->backlog.glutted_until_ms;
}

static inline int32_t sip_waited_ms(const struct sip *sip, const struct sip_letter *letter)
{
	return (uint32_t)sip->runtime->clock.now_ms - letter->received_ms;
}

static inline void sip_remember(struct sip *sip, uint64_t key, enum sip_outcome outcome)
{
	sip_history_add(&sip->history, key, outcome, sip->runtime->clock.now_ms);
}

static inline enum sip_outcome sip_recall(const struct sip *sip, uint64_t key)
{
	return sip_history_find(&sip->history, key, sip->runtime->clock.now_ms);
}
