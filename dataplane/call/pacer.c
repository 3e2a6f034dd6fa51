#include "dataplane/call/pacer.h"

#include <errno.h>
#include <sys/param.h>

#include "dataplane/runtime/region.h"

_Static_assert(SDP_PTIME_STEP_MS % PACER_DOZE_MS == 0, "a stream stays on the times of waking");

static unsigned int ptime_of(unsigned int lane)
{
	return (lane + 1) * SDP_PTIME_STEP_MS;
}

static size_t lane_bytes(const struct pacer *pacer, unsigned int lane)
{
	return sizeof(uint32_t) * pacer->lanes[lane].phase_capacity * ptime_of(lane);
}

int pacer_init(struct pacer *pacer, uint32_t stream_limit, uint32_t capacity, uint64_t now_ms)
{
	size_t places_bytes = sizeof(struct pacer_place) * stream_limit;

	*pacer = (struct pacer){
		.places = region_map(places_bytes, places_bytes),
		.stream_limit = stream_limit,
		.tick_ms = now_ms,
	};

	for (unsigned int lane = 0; lane < PACER_LANES; lane++) {
		/* A stream joins the emptiest phase, or else one that has very few. */
		pacer->lanes[lane].phase_capacity =
			MAX(capacity / ptime_of(lane) + 1, PACER_DOZE_STREAMS);
		pacer->lanes[lane].streams = region_map(lane_bytes(pacer, lane), 0);
		if (!pacer->lanes[lane].streams)
			return -ENOMEM;
	}
	return pacer->places ? 0 : -ENOMEM;
}

void pacer_fini(struct pacer *pacer)
{
	for (unsigned int lane = 0; lane < PACER_LANES; lane++)
		region_unmap(pacer->lanes[lane].streams, lane_bytes(pacer, lane));
	region_unmap(pacer->places, sizeof(struct pacer_place) * pacer->stream_limit);
}

static uint32_t *phase_streams(const struct pacer_lane *lane, unsigned int phase)
{
	return lane->streams + (size_t)phase * lane->phase_capacity;
}

static void place(struct pacer *pacer, struct pacer_lane *lane, unsigned int phase, uint32_t index,
		  uint32_t stream)
{
	phase_streams(lane, phase)[index] = stream;
	pacer->places[stream] = (struct pacer_place){index, phase};
}

static unsigned int choose_phase(const struct pacer *pacer, const struct pacer_lane *lane,
				 unsigned int ptime_ms)
{
	unsigned int best = pacer->tick_ms % ptime_ms;

	/* A phase of its own would cost a wake-up, which is dearer than the rest of a short call.
	 */
	if (pacer->dozing) {
		unsigned int awake = roundup(best, PACER_DOZE_MS) % ptime_ms;

		if (lane->counts[awake] < PACER_DOZE_STREAMS)
			return awake;
	}

	/* Of the emptiest phases, the one that comes soonest. */
	for (unsigned int ahead = 1, phase = best; ahead < ptime_ms; ahead++) {
		phase = phase + 1 == ptime_ms ? 0 : phase + 1;
		if (lane->counts[phase] < lane->counts[best])
			best = phase;
	}
	return best;
}

void pacer_add(struct pacer *pacer, uint32_t stream, unsigned int ptime_ms)
{
	struct pacer_lane *lane = &pacer->lanes[ptime_ms / SDP_PTIME_STEP_MS - 1];
	unsigned int best = choose_phase(pacer, lane, ptime_ms);

	place(pacer, lane, best, lane->counts[best]++, stream);
	lane->total++;
	pacer->total++;
}

void pacer_remove(struct pacer *pacer, uint32_t stream, unsigned int ptime_ms)
{
	struct pacer_lane *lane = &pacer->lanes[ptime_ms / SDP_PTIME_STEP_MS - 1];
	unsigned int phase = pacer->places[stream].phase;
	uint32_t hole = pacer->places[stream].index;
	const uint32_t *streams = phase_streams(lane, phase);

	/* In the phase being sent, a stream moved behind the cursor would miss its frame. */
	if (lane == &pacer->lanes[pacer->lane] && phase == pacer->tick_ms % ptime_ms &&
	    hole < pacer->index) {
		pacer->index--;
		place(pacer, lane, phase, hole, streams[pacer->index]);
		hole = pacer->index;
	}

	if (hole != --lane->counts[phase])
		place(pacer, lane, phase, hole, streams[lane->counts[phase]]);
	lane->total--;
	pacer->total--;
}

uint64_t pacer_due_ms(const struct pacer *pacer, uint32_t stream, unsigned int ptime_ms)
{
	struct pacer_place place = pacer->places[stream];
	unsigned int lane = ptime_ms / SDP_PTIME_STEP_MS - 1;
	unsigned int ahead_ms = (place.phase + ptime_ms - pacer->tick_ms % ptime_ms) % ptime_ms;
	bool passed = lane < pacer->lane || (lane == pacer->lane && place.index < pacer->index);

	return pacer->tick_ms + (ahead_ms == 0 && passed ? ptime_ms : ahead_ms);
}

uint64_t pacer_skip_if_late(struct pacer *pacer, uint64_t now_ms)
{
	uint64_t frames = 0;

	if (pacer->tick_ms + PACER_LAG_MAX_MS >= now_ms)
		return 0;

	for (unsigned int lane = 0; lane < PACER_LANES; lane++)
		frames += pacer->lanes[lane].total * (now_ms - pacer->tick_ms) / ptime_of(lane);

	pacer->skipped_ms += now_ms - pacer->tick_ms;
	pacer->tick_ms = now_ms;
	pacer->lane = 0;
	pacer->index = 0;
	return frames;
}

struct pacer_batch pacer_next(struct pacer *pacer, uint64_t now_ms, unsigned int most)
{
	struct pacer_batch batch = {0};

	while (pacer->tick_ms <= now_ms) {
		const struct pacer_lane *lane = &pacer->lanes[pacer->lane];
		unsigned int phase = lane->total ? pacer->tick_ms % ptime_of(pacer->lane) : 0;

		if (pacer->index < lane->counts[phase]) {
			batch.streams = phase_streams(lane, phase) + pacer->index;
			batch.count = MIN(lane->counts[phase] - pacer->index, most);
			batch.ptime_ms = ptime_of(pacer->lane);
			batch.tick_ms = pacer->tick_ms;
			batch.preceding = pacer->index;
			pacer->index += batch.count;
			batch.following = lane->counts[phase] - pacer->index;
			break;
		}

		pacer->index = 0;
		if (++pacer->lane == PACER_LANES) {
			pacer->lane = 0;
			pacer->tick_ms++;
		}
	}
	return batch;
}

uint64_t pacer_next_ms(const struct pacer *pacer, uint64_t limit_ms)
{
	for (uint64_t ms = pacer->tick_ms; pacer->total > 0 && ms < limit_ms; ms++)
		for (unsigned int lane = 0; lane < PACER_LANES; lane++)
			if (pacer->lanes[lane].total &&
			    pacer->lanes[lane].counts[ms % ptime_of(lane)])
				return ms;
	return limit_ms;
}
