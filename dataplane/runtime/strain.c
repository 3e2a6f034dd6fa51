#include "dataplane/runtime/strain.h"

#include <string.h>
#include <sys/param.h>

/* Below this, what does not grow with the calls is too much of it for a forecast. */
#define FORECAST_FROM_PERCENT 25

/* With fewer, the cost is not theirs: the lcore receives for others, or shares its CPU. */
#define CALLS_LEAST 512

#define BEHIND_MS 20
#define SHRINKAGE_WHEN_BEHIND 0.1

static struct strain_window measure(const struct strain *strain, const struct strain_sample *end)
{
	const struct strain_sample *began = &strain->began;
	double frames = (double)MAX(end->frames - began->frames, 1);
	double of_calls = MIN((double)(end->call_frames - began->call_frames) / frames, 1);
	double media_ns = (double)strain->sending_ns + (double)strain->receiving_ns * of_calls;
	double percent = media_ns / (double)(end->audio_ms - began->audio_ms) / 1e4;
	double calls = (began->calls + end->calls) / 2.0;

	if (percent < FORECAST_FROM_PERCENT)
		return (struct strain_window){(uint32_t)percent, 0};

	double more = MAX(calls, CALLS_LEAST) * (STRAIN_ADMITS_PERCENT / percent - 1);

	/* Packets that are waiting or lost have cost nothing yet, and would flatter it. */
	if (end->behind_ms > BEHIND_MS)
		more = MIN(more, -calls * SHRINKAGE_WHEN_BEHIND);

	return (struct strain_window){(uint32_t)percent, (uint32_t)MAX(calls + more, 1)};
}

void strain_add_sample(struct strain *strain, const struct strain_sample *sample)
{
	struct strain_window *windows = strain->windows;
	struct strain_window *best = &strain->best;

	memmove(windows + 1, windows, (STRAIN_WINDOWS - 1) * sizeof(*windows));
	*best = windows[0] = measure(strain, sample);
	for (int i = 1; i < STRAIN_WINDOWS; i++) {
		bool unlimited = best->calls_most == 0 || windows[i].calls_most == 0;

		best->percent = MIN(best->percent, windows[i].percent);
		best->calls_most = unlimited ? 0 : MAX(best->calls_most, windows[i].calls_most);
	}

	strain->began = *sample;
	strain->receiving_ns = strain->sending_ns = 0;
}
