/*
 * meter SERVER.yaml CALLERS.yaml STEP...
 *
 * Two engines on one thread and a virtual clock, so that a run repeats exactly however slow the
 * host is. dts/framework/meter.py drives it. A step is one of:
 *
 *   wait=MS                      lets that long pass
 *   begin, end=NAME              count what the server's lcores do in between
 *   sip=AIM, rtp=AIM             where the callers' packets arrive: home, astray or cut
 *   turns=N                      slows the server to so many in each millisecond; 0 for no limit
 *   put=FILE                     hands the server these packets, as cable_put() reads them
 */
#include <err.h>

#include "control/host/eal.h"
#include "tests/meter/cable.h"
#include "tests/meter/window.h"

#define TURN_NS 10000

static struct end server;
static struct end callers;
static struct cable inward = {.from = &callers, .to = &server};
static const struct cable outward = {.from = &server, .to = &callers};
static unsigned long turns_most;

static bool turn(const struct cable *cable, uint64_t elapsed_ns)
{
	if (!cable_carry(cable) && !cable->to->busy)
		return false;

	end_turn(cable->to, elapsed_ns);
	return true;
}

/* The clock waits in each millisecond until both ends are idle. */
static void pass(uint64_t ms)
{
	static uint64_t elapsed_ns;

	while (ms-- > 0) {
		uint64_t now_ns = elapsed_ns;
		unsigned long turns_left = turns_most ?: ULONG_MAX;

		elapsed_ns += NS_PER_MS;
		server.busy = callers.busy = true;
		for (bool busy = true; busy; now_ns = RTE_MIN(now_ns + TURN_NS, elapsed_ns - 1)) {
			busy = turn(&outward, now_ns);
			if (turns_left > 0 && turn(&inward, now_ns)) {
				turns_left--;
				busy = true;
			}
		}
	}
}

static enum cable_aim aim_named(const char *name)
{
	static const char *const names[] = {
		[CABLE_HOME] = "home", [CABLE_ASTRAY] = "astray", [CABLE_CUT] = "cut"};

	for (enum cable_aim aim = 0; aim < RTE_DIM(names); aim++)
		if (strcmp(name, names[aim]) == 0)
			return aim;
	errx(EXIT_FAILURE, "there is no aim '%s'", name);
}

static void take(char *step)
{
	const char *verb = strsep(&step, "=");
	const char *value = step ?: "";

	if (strcmp(verb, "wait") == 0)
		pass(strtoull(value, NULL, 10));
	else if (strcmp(verb, "begin") == 0)
		window_begin(server.engine);
	else if (strcmp(verb, "end") == 0)
		window_end(value);
	else if (strcmp(verb, "sip") == 0)
		inward.sip = aim_named(value);
	else if (strcmp(verb, "rtp") == 0)
		inward.rtp = aim_named(value);
	else if (strcmp(verb, "turns") == 0)
		turns_most = strtoul(value, NULL, 10);
	else if (strcmp(verb, "put") == 0)
		cable_put(&inward, value);
	else
		errx(EXIT_FAILURE, "there is no step '%s'", verb);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(EXIT_FAILURE, "give the server's site file, the callers', and the steps");

	size_t bytes = end_load(&server, argv[1], CONFIG_SERVER);

	bytes += end_load(&callers, argv[2], CONFIG_CALLER);
	if (eal_start(&(struct config){0}, bytes, false) < 0)
		return EXIT_FAILURE;

	end_start(&callers);
	end_start(&server);
	for (int i = 3; i < argc; i++)
		take(argv[i]);
	return EXIT_SUCCESS;
}
