/*
 * How much of the core the media of the calls that are up takes, and so how many calls it can
 * carry. Time is that of the audio, so catching up after a stall is no strain and falling behind
 * is.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The rest is for signalling and scripts, and for packets to leave on time. */
#define STRAIN_ADMITS_PERCENT 85
#define STRAIN_HIGH_PERCENT 93

/* The best of several counts, since the host may disturb any one. */
#define STRAIN_WINDOW_MS 100
#define STRAIN_WINDOWS 3

/* A turn that takes longer has lost its CPU to something else, which fewer calls would not mend. */
#define STRAIN_TURN_NS_MAX 1000000

/* The first three are running totals. */
struct strain_sample {
	uint64_t audio_ms;
	uint64_t frames;
	uint64_t call_frames; /* of those that were received: a flood's cost is not the calls' */
	uint32_t calls;
	uint32_t behind_ms; /* since the lcore last had no media waiting */
};

struct strain {
	struct strain_sample began;
	uint64_t receiving_ns;
	uint64_t sending_ns;

	struct strain_window {
		uint32_t percent;
		uint32_t calls_most; /* or 0 for any number */
	} windows[STRAIN_WINDOWS];
	struct strain_window best;
};

static inline void strain_add_turn(struct strain *strain, uint64_t receiving_ns,
				   uint64_t sending_ns)
{
	strain->receiving_ns +=
		receiving_ns < STRAIN_TURN_NS_MAX ? receiving_ns : STRAIN_TURN_NS_MAX;
	strain->sending_ns += sending_ns < STRAIN_TURN_NS_MAX ? sending_ns : STRAIN_TURN_NS_MAX;
}

static inline bool strain_wants_sample(const struct strain *strain, uint64_t audio_ms)
{
	return audio_ms - strain->began.audio_ms >= STRAIN_WINDOW_MS;
}

/* Ends a window. */
void strain_add_sample(struct strain *strain, const struct strain_sample *sample);

/* Whether one more call would fit beside so many, if it costs what those did. */
static inline bool strain_admits(const struct strain *strain, uint32_t calls)
{
	return strain->best.calls_most == 0 || calls < strain->best.calls_most;
}

/* Even the calls that are up should ask for nothing more. */
static inline bool strain_is_high(const struct strain *strain)
{
	return strain->best.percent > STRAIN_HIGH_PERCENT;
}
