/*
 * The messages that wait for an lcore. While it keeps up, they are letters in its mailbox, taken in
 * order. When it falls behind, they are ranked by what is lost if they wait, and queued by sender
 * within each rank, so that a flood delays and drops only its own kind.
 */
#pragma once

#include <sys/queue.h>

#include "dataplane/sip/message.h"

#define SIP_MAILBOX_DEPTH 4096
#define SIP_LANES 64

enum sip_rank {
	SIP_UNDER_WAY, /* of a call or exchange that we have taken on */
	SIP_NEW_CALL, /* from a trunk or a listed network */
	SIP_CHORE, /* anything else from those */
	SIP_STRANGER,
	SIP_RANKS,
};

/* Those of one rank from the senders whose addresses hash alike. */
struct sip_lane {
	STAILQ_HEAD(, sip_shelved) shelf;
	uint32_t count;
	uint32_t begun_ms; /* when it was last empty */
	uint64_t glutted_until_ms; /* of new calls: more come than can be served, and are turned
				      away */
};

struct sip_lanes {
	uint64_t occupied; /* a bit for each */
	uint32_t count;
	uint8_t last;
	struct sip_lane lanes[SIP_LANES];
};

struct sip_backlog {
	uint32_t count;
	uint32_t connected; /* of those, by TCP or TLS */
	uint64_t glutted_until_ms; /* the latest of any lane */
	uint8_t takes;
	uint8_t favoured; /* the rank that last went out of turn */
	struct sip_lanes ranks[SIP_RANKS];
};

struct sip;

/* The depth of a mailbox, and so the mbufs that SIP may hold. Other lcores post while it stalls. */
static inline uint32_t sip_backlog_buffers(unsigned int lcores)
{
	return lcores > 1 ? SIP_MAILBOX_DEPTH : SIP_MAILBOX_DEPTH / 4;
}

/*
 * In a glut, for up to NET_BURST that have not been screened. Refuses the new calls that are too
 * many, and drops the ACKs of refusals. Their mbufs are freed, and left NULL.
 */
void sip_backlog_turn_away(struct sip *sip, struct sip_arrival *arrivals, unsigned int count);

/* Once in each turn. Gives how many wait in all. */
unsigned int sip_backlog_settle(struct sip *sip);

/* The next, with `stale` set. False if there is none, or no mbuf for it yet. */
bool sip_backlog_take(struct sip *sip, struct sip_letter *letter);

/* Nothing that comes by a connection is sent again, so without room it must wait in its ring. */
bool sip_backlog_has_room_for_connections(const struct sip *sip);
