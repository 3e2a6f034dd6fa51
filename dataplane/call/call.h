/* A call: a dialog and a media stream, on the lcore that owns both. */
#pragma once

#include "dataplane/call/offer.h"
#include "dataplane/sip/sip.h"

/* Keys pressed ahead of the script. Past this, new ones are dropped. */
#define CALL_KEYS_MAX 64

enum call_state {
	CALL_RINGING, /* either way */
	CALL_ANSWERING, /* our 200 awaits its ACK */
	CALL_CONNECTED,
	CALL_ENDED,
};

enum call_event {
	CALL_EVENT_RINGING, /* these two are for an outgoing call */
	CALL_EVENT_EARLY_MEDIA,
	CALL_EVENT_CONNECTED,
	CALL_EVENT_ENDED, /* unless by call_hang_up() */
	CALL_EVENT_PLAYED,
	CALL_EVENT_KEY_SENT,
	CALL_EVENT_KEY_HEARD,
	CALL_EVENT_REFERRED, /* see refer_status */
	CALL_EVENT_HANDING_OVER, /* `heir` has changed: see handover.h */
	CALL_EVENT_HANDED_OVER, /* and the stream is a new one, with no relay */
};

struct call_user {
	/* CALL_EVENT_PLAYED and _KEY_SENT come while media is sent, and must end no call or relay.
	 */
	void (*event)(void *owner, enum call_event event);
	void (*audio_heard)(void *owner, enum codec_id codec, const uint8_t *audio, size_t bytes);

	/* Or NULL. Prefetches what CALL_EVENT_PLAYED will need, `depth` pointers from the owner. */
	void (*foresee)(const void *owner, unsigned int depth);
};

/* See watch.h. */
struct watch {
	uint32_t *visits_ms; /* when each call of the pool is next due; 0 for never */
	uint32_t next;
	struct timer timer;
};

/* One lcore's. */
struct calls {
	struct streams streams;
	struct runtime *runtime;
	struct sip *sip;
	struct pool pool;
	struct watch watch;
	struct recorders *recorders;
	struct cdrs *cdrs; /* NULL if no records are kept */
};

struct patience {
	struct timer timer;
	struct call *call;

	/* A user's other phones, which ring beside the heir. */
	struct call *rivals[SIP_BINDINGS_MAX - 1];
	uint8_t rival_count;
	uint16_t status; /* of the first of them all to fail, or 0 */
};

struct call {
	struct stream stream;
	struct calls *calls;
	const struct call_user *user;
	void *owner;
	struct sip_dialog *dialog; /* NULL once it has ended, or while only its heir is left */
	struct call *heir;
	struct patience *patience; /* with a heir that a REFER has had us call, or NULL */
	struct sip_record *record;
	struct cdr *cdr; /* NULL if no records are kept */
	const char *group; /* of the channel that it is for */
	struct offer_state offer;

	uint64_t begun_ns;
	uint64_t played_ms; /* when the last prompt ended */
	enum call_state state : 8;
	bool outgoing;
	bool was_connected;
	bool early; /* it has had audio before its answer */
	bool told_ringing; /* by us, or if it is outgoing by the peer */
	bool referred; /* the heir is a call of ours */
	enum key_source key_source : 8;
	char last_key; /* that came that way, until its copy has */
	uint8_t key_count;
	uint16_t end_status; /* see sip_user.ended */
	uint16_t passed_status; /* or 0 */
	uint16_t refer_status; /* see sip_user.referred */
	uint8_t q850_cause; /* that the peer gave for the end, or 0 */
	uint32_t report_ms; /* when its next RTCP is due */
	uint32_t key_ms;
	uint32_t party; /* its trunk or user, or 0 */
	uint32_t updated_fork; /* a hash of the tag of one that changed its early media, or 0 */
	char *keys; /* CALL_KEYS_MAX bytes of the heap, or NULL while none waits */
};

/* What an INVITE offers, read before a channel is sought for it. */
struct call_offer {
	bool present;
	struct sdp_description description;
};

struct call_plan {
	const struct call_user *user;
	void *owner;
	struct sip_invitation invitation;
	enum codec_id codec; /* offered first */
	uint8_t ptime_ms;
	struct keying_wish security;
};

int calls_init(struct calls *calls, struct sip *sip, const struct stream_site *site,
	       uint32_t capacity);
void calls_fini(struct calls *calls);

/* All but its `context`, `invited`, `report` and `forgotten`. */
extern const struct sip_user call_sip_user;

/* Gives 0, or the status that refuses the INVITE. */
uint16_t call_read_offer(struct call_offer *offer, struct sip *sip,
			 const struct sip_message *invite);

/* NULL if there is no room for another call. */
struct call *call_accept(struct calls *calls, const struct sip_message *invite,
			 const struct call_offer *offer, const struct call_user *user, void *owner);
/* NULL if it cannot be tried: that is counted as a call that failed, and `status` says why. */
struct call *call_dial(struct calls *calls, const struct sip_target *target,
		       const struct call_plan *plan, uint16_t *status);

/* For its record. It borrows `group`. `parent` is the call that it is made for, or NULL. */
void call_set_origin(struct call *call, const char *group, const struct call *parent);

/* For a call of ours that comes of this one: in the name of its far end, or of who that is talking
 * to. */
struct sip_invitation call_invitation(const struct call *call, bool as_far_end);

/* How the call that this one was joined to has ended, for this one's own end if that comes next. */
void call_pass_cause(struct call *call, uint16_t status, uint8_t q850_cause);

/* An incoming call that still rings. */
static inline bool call_is_unanswered(const struct call *call)
{
	return !call->outgoing && call->state == CALL_RINGING;
}

/* For one that has just been dialled: the answer gets no ACK until the second, or call_answer(). */
void call_hold_ack(struct call *call);
void call_release_ack(struct call *call);

/* Otherwise these do nothing unless it is unanswered. */
void call_ring(struct call *call);
void call_answer(struct call *call);

/* Starts early media, if that can be. True if the call has audio now. */
bool call_progress(struct call *call);

/* We may send to it. */
static inline bool call_has_audio(const struct call *call)
{
	return call->state == CALL_CONNECTED ||
	       (call->early && !call->outgoing && call->state != CALL_ENDED);
}

/* `status` refuses an incoming call that still rings, and is the failure of an outgoing one. With
 * 0, it is what has been passed to the call, or else 480. */
void call_hang_up(struct call *call, uint16_t status);

/* Likewise for one who is not its owner, which hears of it as of any other end. */
void call_clear(struct call *call, uint16_t status);

/* Asks a call of ours to stop ringing, if it does. It may be answered all the same. */
bool call_cancel(struct call *call);

/* For a call that has ended. */
void call_release(struct call *call);

/* These need a call that has not ended. */
void call_play(struct call *call, const struct prompt *const *prompts, uint32_t count);
bool call_is_sending_key(const struct call *call);
void call_send_key(struct call *call, uint8_t code);

/* For a connected call: asks the peer to call that URI. */
int call_refer(struct call *call, const char *uri);

/* For a connected call: the URI by which another can take our place in it. False if it is too long.
 */
bool call_put_handover(struct sip_writer *out, const struct call *call);

/* A number as the far end would call it. */
void call_put_number(struct sip_writer *out, const struct call *call, const char *number);

/* Whole lines, for the next message that one of these functions sends. */
void call_set_headers(struct call *call, struct sip_text lines);

/* Until the end of the last prompt has left the peer's jitter buffer. */
uint32_t call_playout_left_ms(const struct call *call);

/* The oldest key not yet taken, or '\0'. */
char call_take_key(struct call *call);
