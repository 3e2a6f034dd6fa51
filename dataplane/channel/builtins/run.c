/* Time, the log, and reloads. */
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/incident.h"
#include "dataplane/channel/secret.h"
#include "dataplane/runtime/log.h"

/* A script that logs faster than the reader reads is slowed. One that nobody reads is not stopped.
 */
#define LOG_PATIENCE_MS 1000

static int sleep_begin(struct operation *operation, const struct koo_request *request)
{
	uint64_t ns;

	if (!argument_seconds(operation->channel, request, 0, &ns))
		return -EINVAL;

	if (ns > 0) {
		operation_time_out(operation, ns);
		return 0;
	}

	operation_finish(operation, OUTCOME_TIMEOUT);
	return OPERATION_YIELD;
}

static const struct operation_kind sleep_for = {
	.begin = sleep_begin,
	.size = sizeof(struct operation),
	.collect = operation_collect_nothing,
	.vets = {vet_seconds},
};

struct logging {
	struct operation operation;
	struct log_line *held; /* only the part that is in use */
	uint32_t waited_ms;
};

static struct logging *logging_of(struct operation *operation)
{
	return container_of(operation, struct logging, operation);
}

static bool post(struct operation *operation, const struct log_line *line)
{
	const struct scheduler *scheduler = operation->channel->scheduler;

	if (!log_post(&scheduler->roster->logs[LOG_SCRIPT], scheduler->runtime->lcore, line))
		return false;

	operation_finish(operation, OUTCOME_DONE);
	return true;
}

static void log_again(struct operation *operation)
{
	struct logging *logging = logging_of(operation);

	if (logging->held && post(operation, logging->held))
		return;

	if (logging->held && logging->waited_ms++ < LOG_PATIENCE_MS) {
		operation_time_out(operation, 0);
		return;
	}

	COUNT(&operation->channel->scheduler->runtime->counters, drop_log_line);
	operation_finish(operation, OUTCOME_FULL);
}

static void format_line(struct log_line *line, const struct koo_request *request)
{
	char text[LOG_LINE_MAX];

	for (unsigned int i = 0; i < request->count && line->length < LOG_LINE_MAX; i++) {
		log_put_text(line, " ", i > 0);
		log_put_text(line, text,
			     koo_format(request->args[i], text, LOG_LINE_MAX - line->length));
	}
}

static int log_begin(struct operation *operation, const struct koo_request *request)
{
	struct logging *logging = logging_of(operation);
	struct log_line line;

	log_start(&line, LOG_SCRIPT, LOG_LEVEL_INFO,
		  clock_unix_ns(&operation->channel->scheduler->runtime->clock));
	format_line(&line, request);
	incident_name_call(&line, operation->channel);
	secret_mask_keys(operation->channel->line.secret, line.text, line.length);
	channel_charge(operation->channel, line.length);
	if (post(operation, &line))
		return 0;

	logging->held = heap_alloc(operation->channel->scheduler->heap, log_line_bytes(&line));
	if (logging->held)
		memcpy(logging->held, &line, log_line_bytes(&line));
	log_again(operation);
	return 0;
}

static void log_dispose(struct operation *operation, struct scheduler *scheduler)
{
	struct log_line *held = logging_of(operation)->held;

	if (held)
		heap_free(scheduler->heap, held, log_line_bytes(held));
}

static const struct operation_kind log_values = {
	.begin = log_begin,
	.size = sizeof(struct logging),
	.timed_out = log_again,
	.collect = operation_collect_nothing,
	.dispose = log_dispose,
};

static struct koo_value seconds_value(int64_t ns)
{
	int64_t microseconds = ns / 1000;

	return koo_float(microseconds / 1e6);
}

OPERATION_INSTANT(now)
{
	*result = seconds_value(clock_unix_ns(&channel->scheduler->runtime->clock));
	return 0;
}

OPERATION_INSTANT(uptime)
{
	*result = seconds_value((int64_t)channel->scheduler->runtime->clock.now_ns);
	return 0;
}

OPERATION_INSTANT(reloading)
{
	*result = koo_bool(channel_is_stale(channel));
	return 0;
}

OPERATION_INSTANT(end_run)
{
	channel_alert(channel, CHANNEL_ALERT_END);
	return 0;
}

OPERATION_INSTANT(draining)
{
	*result = koo_bool(channel->scheduler->calls->sip->draining);
	return 0;
}

const struct koo_builtin run_builtins[] = {
	{"Sleep", "seconds",
	 "Waits at least that long. With 0, it lets the other channels go first.", .blocks = true,
	 .host = &sleep_for},
	{"Now", "", "Seconds since 1970 (UTC), with a fraction.", .host = &now},
	{"Uptime", "",
	 "Seconds since the host started, with a fraction. Unlike Now, it does not jump when the "
	 "clock is set, so use it to time things.",
	 .host = &uptime},
	{"Log", "values...",
	 "Writes one line of up to 32 KiB to standard output, with a space between the values. "
	 "Control characters are spelt out, as `\\n` is.",
	 .host = &log_values},
	{"Reloading", "",
	 "True once a reload has replaced this script. One that never ends should then end, to "
	 "start again as the new one.",
	 .host = &reloading},
	{"Draining", "",
	 "True once Ringway is to stop when its calls have ended. Call then calls nobody.",
	 .host = &draining},
	{"_EndRun", "", "For the library: ends the run, as the end of the script does.",
	 .host = &end_run},
	{0},
};
