#include <criterion/criterion.h>
#include <sys/param.h>

#include "dataplane/runtime/strain.h"

#define MS_NS 1000000
#define CALL_NS 50 /* in each millisecond, so that 20,000 would fill the core */

static struct strain strain;
static struct strain_sample now;

static void pass_turn(uint64_t audio_ms, uint64_t receiving_ns, uint64_t sending_ns)
{
	now.audio_ms += audio_ms;
	strain_add_turn(&strain, receiving_ns, sending_ns);
	if (strain_wants_sample(&strain, now.audio_ms))
		strain_add_sample(&strain, &now);
}

static void pass(unsigned int ms, uint64_t call_ns)
{
	while (ms-- > 0) {
		now.frames += now.calls / 20;
		now.call_frames += now.calls / 20;
		pass_turn(1, now.calls * call_ns / 2, now.calls * call_ns / 2);
	}
}

/* Gives the most that were up at once, and how many were let in during the last call's length. */
static uint32_t offer(unsigned int calls_a_ms, uint32_t *admitted)
{
	uint32_t ending[5000] = {0};
	uint32_t most = 0;

	for (unsigned int ms = 0; ms < 20000; ms++) {
		uint32_t *begun = &ending[ms % 5000];

		now.calls -= *begun;
		for (*begun = 0; *begun < calls_a_ms && strain_admits(&strain, now.calls); ++*begun)
			now.calls++;
		most = MAX(most, now.calls);
		pass(1, CALL_NS);
	}
	*admitted = now.calls;
	return most;
}

Test(strain, surge_fills_the_cores_share_and_does_not_overshoot_it)
{
	for (unsigned int times = 1; times <= 9; times *= 3) {
		uint32_t admitted;

		strain = (struct strain){0};
		now = (struct strain_sample){0};
		cr_assert_leq(offer(4 * times, &admitted), 17100);
		cr_assert_geq(admitted, 16900);
	}
}

Test(strain, calls_that_fit_are_all_admitted)
{
	uint32_t admitted;

	offer(3, &admitted);
	cr_assert_eq(admitted, 15000);
}

Test(strain, is_high_while_media_fills_the_core_and_no_longer)
{
	now.calls = 10000;
	pass(1000, 92);
	cr_assert_not(strain_is_high(&strain));
	cr_assert_not(strain_admits(&strain, now.calls));

	pass(300, 95);
	cr_assert(strain_is_high(&strain));

	pass(100, 80);
	cr_assert_not(strain_is_high(&strain));
	cr_assert(strain_admits(&strain, now.calls));
}

Test(strain, stalls_and_a_short_disturbance_refuse_no_call)
{
	now.calls = 14000;
	for (int stall = 0; stall < 20; stall++) {
		pass_turn(0, 0, 50 * MS_NS);
		pass(50, CALL_NS);
		cr_assert(strain_admits(&strain, now.calls));
	}

	pass(200, 2 * CALL_NS);
	cr_assert(strain_admits(&strain, now.calls));
	cr_assert_not(strain_is_high(&strain));
}

Test(strain, no_call_is_added_to_many_whose_media_is_behind)
{
	now = (struct strain_sample){.calls = 1000, .behind_ms = 100};
	pass(500, CALL_NS);
	cr_assert(strain_admits(&strain, now.calls));

	now.calls = 10000;
	pass(500, CALL_NS);
	cr_assert_not(strain_admits(&strain, now.calls));
}

Test(strain, flood_that_belongs_to_no_call_refuses_none)
{
	now.calls = 100;
	for (int ms = 0; ms < 1000; ms++) {
		now.frames += 10000;
		pass_turn(0, MS_NS * 95 / 100, 0);
		pass(1, CALL_NS);
	}
	cr_assert(strain_admits(&strain, 10000));
}

Test(strain, lcore_that_receives_for_others_still_takes_calls)
{
	for (int ms = 0; ms < 1000; ms++) {
		now.frames += 10000;
		now.call_frames += 10000;
		pass_turn(1, MS_NS / 2, 0);
	}
	cr_assert(strain_admits(&strain, 10));
}
