/*
 * When each stream sends. Those of one packet time share out its milliseconds evenly, and keep
 * their places, so a tick is a walk along an array and no stream has a timer.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "dataplane/sip/sdp.h"

#define PACER_LANES (SDP_PTIME_MAX_MS / SDP_PTIME_STEP_MS)

/* Frames that are later than this are skipped: no jitter buffer would still play them. */
#define PACER_LAG_MAX_MS 200

/* An lcore that dozes wakes at multiples of this, and so many new streams may share each. */
#define PACER_DOZE_MS 5
#define PACER_DOZE_STREAMS 16

/* The streams of one packet time, by the millisecond in which they send. */
struct pacer_lane {
	uint32_t *streams; /* `phase_capacity` for each phase */
	uint32_t phase_capacity;
	uint32_t total;
	uint32_t counts[SDP_PTIME_MAX_MS];
};

struct pacer_place {
	uint32_t index : 24;
	uint32_t phase : 8;
};

struct pacer {
	struct pacer_lane lanes[PACER_LANES];
	struct pacer_place *places; /* by stream */
	uint32_t stream_limit;
	uint32_t total;

	/* What is next to send. */
	uint64_t tick_ms;
	uint32_t lane;
	uint32_t index;

	uint64_t skipped_ms; /* in all */
	bool dozing; /* set by its lcore */
};

struct pacer_batch {
	const uint32_t *streams; /* good until a stream is added or removed */
	uint32_t count;
	uint32_t preceding; /* in `streams`, that were due before these */
	uint32_t following; /* in `streams`, that are due after these */
	uint32_t ptime_ms;
	uint64_t tick_ms;
};

/* Streams are numbers below `stream_limit`, of which `capacity` may be paced at once. */
int pacer_init(struct pacer *pacer, uint32_t stream_limit, uint32_t capacity, uint64_t now_ms);
void pacer_fini(struct pacer *pacer);

void pacer_add(struct pacer *pacer, uint32_t stream, unsigned int ptime_ms);
void pacer_remove(struct pacer *pacer, uint32_t stream, unsigned int ptime_ms);

/* The tick of the next frame of a stream that has been added. */
uint64_t pacer_due_ms(const struct pacer *pacer, uint32_t stream, unsigned int ptime_ms);

/* Gives the number of frames that it has given up, to be no more than PACER_LAG_MAX_MS behind. */
uint64_t pacer_skip_if_late(struct pacer *pacer, uint64_t now_ms);

/* Up to `most` streams that are due; none once it has caught up. */
struct pacer_batch pacer_next(struct pacer *pacer, uint64_t now_ms, unsigned int most);

/* No stream is due before this, which is at most `limit_ms`. */
uint64_t pacer_next_ms(const struct pacer *pacer, uint64_t limit_ms);
