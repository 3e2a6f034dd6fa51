/* One scheduler: every layer of the data plane, and the loop that turns them. */
#pragma once

#include "dataplane/call/cdr.h"
#include "dataplane/call/recorder.h"
#include "dataplane/channel/scheduler.h"

/* What the lcores have in common. Fixed once they run, but for the mailboxes in it. */
struct lcore_site {
	struct network network;
	struct sip_site sip;
	struct roster roster;
	struct stream_site streams;
	struct mailboxes spool; /* see spool.h */
	struct cdr_site cdrs;
	struct random_key key;
};

struct lcore {
	struct calls calls; /* first, for its alignment */
	struct runtime runtime;
	struct net net;
	struct sip sip;
	struct scheduler scheduler;
	uint64_t emptied_ms; /* when it last received all that there was */
	uint64_t sip_turn_ms; /* when it last had one */
	struct recorders recorders;
	struct cdrs cdrs;

	struct {
		uint64_t stage_since; /* by the TSC */
		uint32_t sip_bytes; /* taken in since media was last seen to */
		bool busy;
	} turn;

	/* For interludes. Without it, time stands still within a step. */
	uint64_t (*read_clock_ns)(const struct lcore *lcore);

	/* Written by the control core, a few times. */
	enum lcore_order {
		LCORE_RUN,
		LCORE_DRAIN, /* take no new call from outside, and make none */
		LCORE_HANG_UP, /* end every run, and take no more calls */
		LCORE_QUIT,
	} order;
	bool wound_up; /* while it drains: it has no call, and no run is still finishing one */
};

struct lcore_plan {
	unsigned int index;
	uint32_t calls;
	struct rte_mempool *buffers;
	uint64_t now_ns;
};

/* `lcore` is zeroed. Call lcore_fini() even if this fails. */
int lcore_init(struct lcore *lcore, struct lcore_site *site, const struct lcore_plan *plan);
void lcore_fini(struct lcore *lcore);

/*
 * One turn of the loop. False if it found nothing to do. A long step of a script has further turns
 * inside it, of all but scripts.
 */
bool lcore_step(struct lcore *lcore, uint64_t now_ns);

/* After an idle turn: nothing is due before this, unless a packet or a letter comes. */
uint64_t lcore_next_ms(const struct lcore *lcore, uint64_t limit_ms);

/* Turns on the system's clock until LCORE_QUIT. With `poll`, it never sleeps. */
void lcore_run(struct lcore *lcore, bool poll);

static inline void lcore_give_order(struct lcore *lcore, enum lcore_order order)
{
	__atomic_store_n(&lcore->order, order, __ATOMIC_RELAXED);
}
