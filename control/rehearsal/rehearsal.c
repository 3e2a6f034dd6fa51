#include "control/rehearsal/rehearsal.h"

#include "control/host/eal.h"
#include "control/instance/plan.h"
#include "control/instance/scribe.h"
#include "control/rehearsal/bots.h"
#include "control/rehearsal/coverage.h"
#include "control/rehearsal/expect.h"
#include "control/rehearsal/simulation.h"
#include "dataplane/channel/life.h"
#include "dataplane/channel/line.h"

#define VIRTUAL_HOURS_MAX 24
#define NS_PER_HOUR (3600 * NS_PER_SECOND)

/* For a site's groups to finish what the scripts gave them to do. */
#define AFTERMATH_NS (90 * NS_PER_SECOND)

/* A script whose WaitRing or Receive has only timed out, so often and so long, is a server. */
#define IDLE_TIME_OUTS 20
#define IDLE_MS 600000

#define STEPS_PER_CLOCK_CHECK 64

/* A channel that is blocked in WaitRing or Receive. */
struct idler {
	uint64_t due_ms; /* of that wait's time-out, or 0 */
	unsigned int time_outs; /* in a row */
	uint64_t since_ms; /* the first of those waits */
};

struct rehearsal {
	struct audience audience;
	const struct cast *cast;
	const struct rehearsal_options *options;
	struct simulation simulation;
	struct net_port port; /* with no device, and alone on its subnet: calls loop back or fail */
	uint64_t wall_deadline_ns;
	struct idler *idlers; /* by channel */
	bool failed;
};

static struct scheduler *scheduler_of(const struct rehearsal *rehearsal)
{
	return &rehearsal->simulation.engine->lcores[0]->scheduler;
}

static bool is_scripted(const struct rehearsal *rehearsal, const struct channel *channel)
{
	return channel->crew->index >= rehearsal->cast->first_script;
}

static void print_channel(const struct rehearsal *rehearsal, const struct channel *channel)
{
	const struct ear *ear = &rehearsal->audience.ears[channel_index(channel)];
	const struct call *call = channel->line.call;
	struct koo_position at;

	fprintf(stderr, "  %s ", channel->crew->group->name);
	if (life_position(channel, &at))
		fprintf(stderr, "is at %s:%u", at.file, at.line);
	else
		fputs("is not running", stderr);

	if (ear->count > 0 || (call && call->outgoing)) {
		fputs(", and has heard ", stderr);
		ear_print(ear, rehearsal->audience.edition, stderr);
	}
	fputc('\n', stderr);
}

/* Later errors mostly follow from the first, so only that gets the whole scene. */
static void fail(struct rehearsal *rehearsal)
{
	struct scheduler *scheduler = scheduler_of(rehearsal);

	scribe_write(rehearsal->simulation.engine, false);
	if (rehearsal->failed)
		return;

	rehearsal->failed = true;
	executors_settle(&scheduler->executors);

	fprintf(stderr, "%.2f s into the test:\n",
		(double)simulation_elapsed_ns(&rehearsal->simulation) / NS_PER_SECOND);
	for (uint32_t i = 0; i < scheduler->channel_count; i++)
		if (is_scripted(rehearsal, &scheduler->channels[i]) ||
		    scheduler->channels[i].line.call)
			print_channel(rehearsal, &scheduler->channels[i]);
}

static void on_failure(const struct channel *channel)
{
	struct audience *audience = channel->scheduler->roster->plan.observer.context;

	fail(container_of(audience, struct rehearsal, audience));
}

static bool scripts_have_ended(const struct rehearsal *rehearsal)
{
	return engine_count(rehearsal->simulation.engine, COUNTER_planned_runs_ended) ==
	       rehearsal->cast->script_count;
}

/* It is in WaitRing or Receive, and with `for_good` will not come out of them by itself. */
static bool is_idle(struct rehearsal *rehearsal, const struct channel *channel, bool for_good)
{
	const struct operation *wait = life_idle_wait(channel);
	struct idler *idler = &rehearsal->idlers[channel_index(channel)];
	uint64_t now_ms = scheduler_of(rehearsal)->runtime->clock.now_ms;
	uint64_t due_ms = wait && timer_running(&wait->timer) ? wait->timer.due_ms : 0;

	if (wait && due_ms != idler->due_ms) {
		if (idler->due_ms && idler->due_ms <= now_ms)
			idler->time_outs++;
		else
			*idler = (struct idler){.since_ms = now_ms};
		idler->due_ms = due_ms;
	}
	return wait &&
	       (!for_good || !due_ms ||
		(idler->time_outs >= IDLE_TIME_OUTS && now_ms - idler->since_ms >= IDLE_MS));
}

/* Scripts may be left idle, if they are there to serve one that has ended. */
static bool only_servers_are_left(struct rehearsal *rehearsal, bool for_good)
{
	const struct scheduler *scheduler = scheduler_of(rehearsal);
	bool left = engine_count(rehearsal->simulation.engine, COUNTER_planned_runs_ended) > 0 &&
		    engine_has_no_dialogs(rehearsal->simulation.engine);

	for (uint32_t i = scheduler->channel_count;
	     i-- > 0 && is_scripted(rehearsal, &scheduler->channels[i]);)
		if (scheduler->channels[i].fiber)
			left &= is_idle(rehearsal, &scheduler->channels[i], for_good);
	return left;
}

static bool scripts_are_done(struct rehearsal *rehearsal)
{
	return scripts_have_ended(rehearsal) || only_servers_are_left(rehearsal, true);
}

static bool site_is_idle(struct rehearsal *rehearsal)
{
	const struct scheduler *scheduler = scheduler_of(rehearsal);

	for (uint32_t i = 0;
	     i < scheduler->channel_count && !is_scripted(rehearsal, &scheduler->channels[i]); i++)
		if (!life_idle_wait(&scheduler->channels[i]))
			return false;
	return rehearsal->cast->first_script == 0 ||
	       engine_has_no_dialogs(rehearsal->simulation.engine);
}

/* False if it has run out of real time. */
static bool play_until(struct rehearsal *rehearsal, bool (*over)(struct rehearsal *),
		       uint64_t limit_ns)
{
	struct simulation *simulation = &rehearsal->simulation;

	for (unsigned int step = 1;
	     !over(rehearsal) && simulation_elapsed_ns(simulation) < limit_ns; step++) {
		simulation_step(simulation, limit_ns);
		scribe_write(simulation->engine, false);
		if (step % STEPS_PER_CLOCK_CHECK == 0 &&
		    clock_system_ns(CLOCK_MONOTONIC) > rehearsal->wall_deadline_ns)
			return false;
	}
	return true;
}

/* Lest a check that never ran be taken for one that passed. */
static void name_those_left(const struct rehearsal *rehearsal)
{
	const struct scheduler *scheduler = scheduler_of(rehearsal);
	struct koo_position at;

	executors_settle(&scheduler_of(rehearsal)->executors);
	for (uint32_t i = 0; i < scheduler->channel_count; i++)
		if (is_scripted(rehearsal, &scheduler->channels[i]) &&
		    life_position(&scheduler->channels[i], &at))
			fprintf(stderr, "%s:%u: note: still waiting when the test ended\n", at.file,
				at.line);
}

static void play(struct rehearsal *rehearsal)
{
	struct simulation *simulation = &rehearsal->simulation;
	bool in_time = play_until(rehearsal, scripts_are_done, VIRTUAL_HOURS_MAX * NS_PER_HOUR);

	if (in_time && (scripts_have_ended(rehearsal) || only_servers_are_left(rehearsal, false))) {
		play_until(rehearsal, site_is_idle,
			   simulation_elapsed_ns(simulation) + AFTERMATH_NS);
		name_those_left(rehearsal);
		return;
	}

	if (in_time)
		config_report(stderr, NULL, "the test has not ended after %d hours on its clock",
			      VIRTUAL_HOURS_MAX);
	else
		config_report(stderr, NULL,
			      "the test has not ended after %g s; --timeout allows more",
			      rehearsal->options->timeout_seconds);
	rehearsal->failed = false;
	fail(rehearsal);
}

static int stage(struct rehearsal *rehearsal, const struct engine_plan *plan)
{
	struct engine *engine = engine_create(plan, NULL);
	int error = engine ? engine_connect(engine, &rehearsal->port) : -ENOMEM;

	if (error == 0)
		error = simulation_init(&rehearsal->simulation, engine,
					rehearsal->options->unix_ns);
	rehearsal->simulation.desks.stand_ins[DESK_STREAMS] = &bots_desk;

	/* The site that is tested may be in use, and its recordings real. */
	rehearsal->simulation.disk.writing.succession = SUCCESSION_SWAP;
	if (error == 0)
		play(rehearsal);
	else
		plan_explain_failure(error);

	simulation_fini(&rehearsal->simulation);
	engine_destroy(engine);
	return error;
}

static int set_up(struct rehearsal *rehearsal, struct engine_plan *plan, struct group *groups)
{
	size_t channels = roster_channels_on(&plan->roster, 0);

	for (uint32_t i = rehearsal->cast->first_script; i < plan->roster.group_count; i++)
		groups[i].runs = groups[i].count;
	plan->roster.observer = (struct roster_observer){&rehearsal->audience, on_failure,
							 expect_on_audio, canned_on_request};

	plan->port_count = 1;
	plan->deviceless = true;
	memcpy(plan->key.bytes, &rehearsal->options->seed, sizeof(rehearsal->options->seed));

	rehearsal->audience.ears = calloc(channels, sizeof(struct ear));
	rehearsal->idlers = calloc(channels, sizeof(struct idler));
	if (!rehearsal->audience.ears || !rehearsal->idlers) {
		free(rehearsal->audience.ears);
		free(rehearsal->idlers);
		plan_explain_failure(-ENOMEM);
		return -ENOMEM;
	}

	int error = eal_start(&(struct config){0}, engine_memory_bytes(plan), false);

	if (error == 0) {
		error = stage(rehearsal, plan);
		eal_stop();
	}

	for (size_t i = 0; i < channels; i++)
		ear_fini(&rehearsal->audience.ears[i]);
	canned_fini(&rehearsal->audience.canned);
	free(rehearsal->idlers);
	free(rehearsal->audience.ears);
	return error;
}

int rehearsal_run(const struct cast *cast, const struct rehearsal_options *options)
{
	struct edition *edition =
		edition_load(&(struct edition_plan){.config = &cast->config,
						    .lcores = 1,
						    .builtins = expect_builtin_groups,
						    .coverage = options->coverage},
			     stderr);
	struct engine_plan plan;

	if (!edition)
		return EXIT_FAILURE;

	edition->keeps_all = true;
	expect_mark_checkers(edition->generation);

	struct rehearsal rehearsal = {
		.audience.edition = edition,
		.cast = cast,
		.options = options,
		.port.address_count = 1,
		.wall_deadline_ns =
			clock_system_ns(CLOCK_MONOTONIC) + options->timeout_seconds * NS_PER_SECOND,
	};

	net_prefix_parse(&rehearsal.port.subnet, CAST_ADDRESS);

	struct group *groups = plan_engine(&plan, &cast->config, edition->generation);
	int error = groups ? set_up(&rehearsal, &plan, groups) : -ENOMEM;

	if (error == 0 && options->coverage)
		error = coverage_print(edition->generation, stdout);

	free(groups);
	edition_free(edition);
	return error < 0 || rehearsal.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
