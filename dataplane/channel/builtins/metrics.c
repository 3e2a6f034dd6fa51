/* A script's own metrics. */
#include <math.h>

#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/builtins/metric_key.h"
#include "dataplane/channel/secret.h"

#define METRIC_UNITS 300

/* So that no sum reaches infinity, which JSON cannot hold. */
#define VALUE_MAX 1e100

/* Adding 1 is what Count is for, and has to be spelt out before labels. */
static bool is_secret(const struct channel *channel, enum metric_kind kind, double value)
{
	return !(kind == METRIC_COUNTER && value == 1) &&
	       secret_is_value(channel->line.secret, value);
}

/* A limit is no error, since labels may come from callers, and a call matters more. */
static int put(struct channel *channel, const struct koo_request *request, enum metric_kind kind,
	       struct koo_value *result)
{
	struct runtime *runtime = channel->scheduler->runtime;
	struct metric_key key;
	double value = 1;

	if (request->count > 1 &&
	    !(koo_to_number(request->args[1], &value) && fabs(value) <= VALUE_MAX))
		return koo_wrong_argument(channel->fiber, 1, "a number within 1e100 of zero",
					  request->args[1]);
	if (kind == METRIC_COUNTER && value < 0)
		return koo_wrong_argument(channel->fiber, 1, "a number that is not negative",
					  request->args[1]);

	int error = metric_key_read(channel, request, 2, &key);

	if (error == 0)
		error = is_secret(channel, kind, value)
				? -ENOSPC
				: metrics_put(channel->scheduler->roster->metrics, runtime->lcore,
					      kind, &key, value);

	channel_charge(channel, METRIC_UNITS);
	if (error == -EEXIST)
		return koo_fiber_fail(channel->fiber,
				      "%s: \"%s\" clashes with a metric of another kind",
				      request->builtin->name, key.name);

	COUNT_MANY(&runtime->counters, drop_metric, error == -ENOSPC);
	*result = koo_bool(error == 0);
	return error == -ENOSPC ? 0 : error;
}

OPERATION_INSTANT(count)
{
	return put(channel, request, METRIC_COUNTER, result);
}

OPERATION_INSTANT(gauge)
{
	return put(channel, request, METRIC_GAUGE, result);
}

OPERATION_INSTANT(observe)
{
	return put(channel, request, METRIC_HISTOGRAM, result);
}

OPERATION_INSTANT(metric)
{
	struct metric_reading reading = {0};
	struct metric_key key;
	int error = metric_key_read(channel, request, 1, &key)
			    ?: metrics_read(channel->scheduler->roster->metrics, &key, &reading);

	channel_charge(channel, METRIC_UNITS);
	if (error < 0)
		return error == -ENOENT || error == -ENOSPC ? 0 : error;

	if (reading.kind != METRIC_HISTOGRAM) {
		*result = koo_float(reading.value);
		return 0;
	}

	*result = koo_map(channel->fiber);
	return koo_map_set_field(channel->fiber, result, "count",
				 koo_int((int64_t)reading.buckets[METRIC_BUCKETS - 1]))
		       ?: koo_map_set_field(channel->fiber, result, "sum",
					    koo_float(reading.value));
}

const struct koo_builtin metric_builtins[] = {
	{"Count", "metric [, amount [, labels]]",
	 "Adds `amount`, or 1, to a counter. `labels` is a map. Gives false if a limit on metrics "
	 "kept it out.",
	 .host = &count},
	{"Gauge", "metric, value [, labels]", "Likewise, sets a value that may rise and fall.",
	 .host = &gauge},
	{"Observe", "metric, value [, labels]",
	 "Likewise, puts a value in a histogram, whose buckets suit times in seconds.",
	 .host = &observe},
	{"Metric", "metric [, labels]",
	 "Its value over all channels, or for a histogram a map of `count` and `sum`; null if it "
	 "has had none.",
	 .host = &metric},
	{0},
};
