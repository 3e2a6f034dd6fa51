/*
 * A dialog (RFC 3261 12), from its first INVITE until its last transaction is answered. It outlives
 * its call. uas.c, invite.c and uac.c drive it.
 */
#pragma once

#include "dataplane/sip/compose.h"
#include "dataplane/sip/record.h"
#include "dataplane/sip/transaction.h"

enum sip_dialog_state {
	/* We were called. */
	SIP_PROCEEDING, /* no final response yet */
	SIP_ANSWERING, /* 2xx sent; awaits its ACK */
	SIP_REJECTED, /* another final response sent; awaits its ACK */
	SIP_FORWARDED, /* only a pointer to another lcore: see forward.h */

	/* We are calling. */
	SIP_LOCATING, /* no INVITE is out: it waits for DNS, or for its turn on a trunk */
	SIP_CALLING, /* nothing heard yet */
	SIP_ALERTING,
	SIP_CANCELLING,

	SIP_CONFIRMED,
	SIP_CLOSING, /* BYE sent */
};

/* Text in the lcore's heap. */
struct sip_kept {
	uint32_t length;
	char text[];
};

/* See aside.h. */
struct sip_aside {
	LIST_ENTRY(sip_aside) link;
	struct sip_dialog *dialog;
	struct sip_transaction *transaction;
	void (*answered)(struct sip_dialog *dialog, const struct sip_message *response);
	uint64_t branch;
	bool inviting;
	bool completed; /* a re-INVITE that only has its ACK to repeat */
};

/* See session.h. */
struct sip_session {
	struct timer timer;
	uint32_t seconds;
	uint32_t least_s; /* the greatest Min-SE so far, or 0 */
	bool we_refresh : 1;
	bool peer_has_timers : 1;
	bool peer_takes_update : 1;
	bool raised : 1; /* by a 422 */
	bool retried : 1; /* the last refresh, after a passing failure */
};

/* Of our provisional responses (RFC 3262). */
struct sip_reliability {
	struct sip_kept *held; /* the next response, until the last one has its PRACK */
	uint32_t rseq;
	uint16_t held_status;
	bool required : 1;
	bool offered : 1; /* the INVITE had SDP */
	bool unacknowledged : 1;
};

/* The last 3xx that was followed. See redirect.h. */
struct sip_redirection {
	struct sip_kept *contacts; /* a line for each URI that is yet to be tried; or NULL */
	struct sip_kept *called; /* these three are of the INVITE that got it */
	struct sip_kept *to;
	struct sip_path from;
};

/* What a call of ours keeps until it is answered, to try again with. See invite.h. */
struct sip_approach {
	struct sip_dialog *dialog;
	struct timer timer;
	struct sip_call_id call_id;
	struct sip_kept *caller;
	struct sip_kept *name;
	struct sip_kept *headers;
	struct sip_redirection redirection;

	/* Of the present target. */
	struct sip_kept *called;
	struct sip_kept *uri; /* NULL for a trunk */
	struct sip_kept *to; /* the first target's, after a redirect; or NULL */
	struct sip_kept *target_headers;
	struct sip_kept *hops; /* of a name */
	uint16_t tried; /* a bit for each hop */
	uint16_t status; /* to end with, if no more can be tried */
	uint16_t polls;
	bool inward;
	bool asking;
	bool has_spare;
	bool alerted;

	bool private;
	bool secret_called;
	bool secret_caller;
	uint8_t redirects;
	uint8_t max_forwards;
};

struct sip_dialog {
	struct sip *sip;
	void *owner; /* NULL once it has hung up: the dialog then ends as soon as it may */
	struct sip_transaction *invite; /* while one is under way */
	struct sip_transaction *request; /* our BYE or CANCEL */

	struct sip_record *record;
	struct sip_kept *new_target; /* from a later Contact, or NULL */
	struct sip_kept *headers; /* the owner's, for the next message; or NULL */
	struct sip_kept *credentials; /* for the ACK of our first INVITE, or NULL */
	struct sip_approach *approach;
	struct sip_trunk_standing *line; /* see trunk.h */
	LIST_HEAD(, sip_aside) asides;
	struct sip_session session;
	struct sip_reliability reliability;

	uint64_t key;
	uint64_t call_hash;
	uint64_t invite_key; /* of the first INVITE */
	uint64_t local_tag;
	uint64_t remote_tag_hash;
	uint32_t local_cseq;
	uint32_t remote_cseq;
	uint32_t refer_cseq; /* of our last REFER, or 0 */
	uint32_t referral_cseq; /* of the peer's */
	uint32_t keepsake; /* see `forgotten` in struct sip_user; or 0 */
	uint16_t provisional_status; /* the last that we sent */
	struct sip_path peer; /* where the record came from, or our INVITE went */
	enum sip_dialog_state state : 8;
	bool calling; /* we sent the first INVITE */
	bool sips; /* that one's Request-URI was a sips: URI */
	bool heard_request; /* so remote_cseq counts */
	bool holds_ack; /* of the first 2xx, until sip_release_ack() */
	bool guest; /* forwarded here by its home lcore */
	uint8_t q850_cause; /* for the message that ends it, unless `headers` has a Reason; or 0 */
	uint8_t host_lcore; /* SIP_FORWARDED: where it lives */
};

static inline bool sip_dialog_awaits_answer(const struct sip_dialog *dialog)
{
	return dialog->state >= SIP_LOCATING && dialog->state <= SIP_CANCELLING;
}

/* Keys name a dialog by its Call-ID, the tag of the side that began it, and which side we are. */
uint64_t sip_dialog_key(const struct sip *sip, uint64_t call_hash, struct sip_text caller_tag,
			bool calling);

/* Narrows the key of a call of ours, or of its INVITE, to one of the forks that answered. */
static inline uint64_t sip_fork_key(uint64_t key, uint64_t remote_tag_hash)
{
	return key ^ remote_tag_hash;
}

/* NULL if the pool is empty. */
struct sip_dialog *sip_dialog_create(struct sip *sip, uint64_t key, uint64_t call_hash);
void sip_dialog_destroy(struct sip_dialog *dialog);

/* The dialog of a message that has both tags, or of a response to our first INVITE. */
struct sip_dialog *sip_dialog_find(const struct sip *sip, const struct sip_message *message);

struct sip_dialog *sip_dialog_named(const struct sip *sip, uint64_t call_hash, const char *our_tag,
				    const char *their_tag);

static inline void sip_dialog_take_peer(struct sip_dialog *dialog, const struct sip_path *path)
{
	uint32_t party = dialog->peer.party;

	dialog->peer = *path;
	dialog->peer.party = party;
}

/* These keep what they had if there is no memory. */
int sip_dialog_record(struct sip_dialog *dialog, struct sip_text head, const char *caller,
		      const char *called);
void sip_dialog_retarget(struct sip_dialog *dialog, const struct sip_message *message);
bool sip_dialog_keep(struct sip_dialog *dialog, struct sip_kept **kept,
		     struct sip_text text); /* NULL if empty */

static inline struct sip_text sip_kept_text(const struct sip_kept *kept)
{
	return kept ? (struct sip_text){kept->text, kept->length} : sip_text_of("");
}

/* Of one that was kept with its NUL. */
static inline const char *sip_kept_string(const struct sip_kept *kept)
{
	return kept ? kept->text : "";
}

/* Whole header lines for the next response to its INVITE, BYE, CANCEL or REFER, which uses them up.
 */
static inline void sip_dialog_set_headers(struct sip_dialog *dialog, struct sip_text lines)
{
	sip_dialog_keep(dialog, &dialog->headers, lines);
}

void sip_dialog_put_headers(struct sip_writer *out, struct sip_dialog *dialog, bool ending);

void sip_aside_free(struct sip_aside *aside);

void sip_dialog_end_approach(struct sip_dialog *dialog);

/* It has no owner from now on, and no longer counts against its trunk. */
void sip_dialog_let_go(struct sip_dialog *dialog);

/* Tells the owner, if there is one, that the dialog is no longer its own. */
void sip_dialog_disown(struct sip_dialog *dialog, uint16_t status, const struct sip_message *cause);
