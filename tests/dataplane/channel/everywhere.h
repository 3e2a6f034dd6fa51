/* A script must behave the same on one scheduler, on several, and on threads. */
#pragma once

#include "tests/harness/phone.h"

#define EVERYWHERE(suite, name)                              \
	static void name(unsigned int lcores, bool threads); \
	Test(suite, name##_on_one_scheduler)                 \
	{                                                    \
		name(1, false);                              \
		rig_finish();                                \
	}                                                    \
	Test(suite, name##_on_four_schedulers)               \
	{                                                    \
		name(4, false);                              \
		rig_finish();                                \
	}                                                    \
	Test(suite, name##_on_threads)                       \
	{                                                    \
		name(2, true);                               \
		rig_finish();                                \
	}                                                    \
	static void name(unsigned int lcores, bool threads)

#define START(...) RIG_START(.lcores = lcores, .threads = threads, __VA_ARGS__)

/* One script, once, for that long. */
#define RUN_ONCE(text, ms)                                        \
	do {                                                      \
		START(.groups = {{.script = (text), .runs = 1}}); \
		rig_advance(ms);                                  \
	} while (0)

/*
 * Each case is a script, and what the error that it ends with must say. Late() hides a value from
 * the compiler, which would refuse it first.
 */
static inline void assert_each_fails(const char *const cases[][2], size_t count)
{
	struct rig_plan plan = {0};

	for (size_t i = 0; i < count; i++)
		plan.groups[i] = (struct rig_group){
			.script = spell("%s function Late(value) { return value; }", cases[i][0]),
			.runs = 1};
	rig_start(&plan);
	rig_advance(10);

	const char *errors = rig_errors();

	for (size_t i = 0; i < count; i++)
		assert_has(errors, cases[i][1]);
}
