/* RecordConference: an ear in the room, on the lcore of a channel that need have no call. */
#include "dataplane/channel/builtins/conference.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/builtins/recording.h"
#include "dataplane/channel/census.h"

/* How often it looks whether the room has emptied, and how many times for a first member. */
#define LOOK_NS (250 * NS_PER_MS)
#define FIRST_LOOKS 40

struct minutes {
	struct census census;
	struct room_ear ear;
	struct blender blender;
	struct wing *wing; /* while it listens */
	struct recorder *recorder; /* NULL if there was no room */
	unsigned int looks_left;
	bool opened;
};

static struct minutes *minutes_of(struct operation *operation)
{
	return container_of(operation, struct minutes, census.trip.operation);
}

static struct operation *operation_of(struct minutes *minutes)
{
	return &minutes->census.trip.operation;
}

static void hear(struct room_ear *ear, const struct bands *mix, uint64_t tick_ms)
{
	struct minutes *minutes = container_of(ear, struct minutes, ear);
	struct pcm_frame spare;

	recorder_write(minutes->recorder, bands_blend(mix, &minutes->blender, BAND_WIDE, &spare),
		       NULL, tick_ms);
}

static void stop_listening(struct operation *operation)
{
	struct minutes *minutes = minutes_of(operation);

	if (!minutes->wing)
		return;

	LIST_REMOVE(&minutes->ear, link);
	wing_give(minutes->wing);
	minutes->wing = NULL;
	if (minutes->recorder)
		recorder_close(minutes->recorder, 0);
}

static void on_recorder_event(void *owner, enum recorder_event event)
{
	struct minutes *minutes = owner;

	if (event == RECORDER_OPENED)
		minutes->opened = true;
	else if (event == RECORDER_FAILED)
		stop_listening(operation_of(minutes));
	else
		operation_finish(operation_of(minutes), OUTCOME_DONE);
}

static void counted(struct census *census)
{
	struct operation *operation = &census->trip.operation;
	struct minutes *minutes = minutes_of(operation);

	if (census->count == 0 && minutes->looks_left == 0) {
		stop_listening(operation);
		return;
	}

	minutes->looks_left = census->count > 0 ? 0 : minutes->looks_left - 1;
	operation_time_out(operation, LOOK_NS);
}

static void look(struct operation *operation)
{
	census_take(&minutes_of(operation)->census, counted);
}

static int begin(struct operation *operation, const struct koo_request *request)
{
	struct minutes *minutes = minutes_of(operation);
	struct channel *channel = operation->channel;
	struct recorder_plan plan = {.event = on_recorder_event, .owner = minutes};

	if (!conference_argument(channel, request, &minutes->census.key) ||
	    !recording_name(channel, request, request->args[1], &plan) ||
	    !recording_options(channel, request, 2, &plan))
		return -EINVAL;

	minutes->wing = wing_take(channel->scheduler, minutes->census.key);
	if (!minutes->wing)
		return koo_fiber_fail_heap(channel->fiber);

	minutes->ear.hear = hear;
	LIST_INSERT_HEAD(&minutes->wing->room.ears, &minutes->ear, link);
	minutes->looks_left = FIRST_LOOKS;
	minutes->recorder = recorder_open(channel->scheduler->calls->recorders, &plan);
	if (minutes->recorder)
		look(operation);
	else
		operation_finish(operation, OUTCOME_DONE);
	return 0;
}

static struct koo_value collect(struct operation *operation)
{
	const struct minutes *minutes = minutes_of(operation);
	struct recorder_report report = {.error = RECORDER_NO_ROOM};

	if (minutes->recorder)
		report = recorder_report(minutes->recorder);
	return recording_result(operation->channel, report, minutes->opened,
				operation->outcome == OUTCOME_STOPPED ? "stopped" : "empty", '\0');
}

static void dispose(struct operation *operation, struct scheduler *scheduler __rte_unused)
{
	if (minutes_of(operation)->recorder)
		recorder_release(minutes_of(operation)->recorder);
}

static const struct operation_kind record_conference_kind = {
	.begin = begin,
	.size = sizeof(struct minutes),
	.timed_out = look,
	.withdraw = stop_listening,
	.collect = collect,
	.dispose = dispose,
	.vets = {NULL, NULL, vet_recording_options},
};

const struct koo_builtin record_conference_builtins[] = {
	{"RecordConference", "room, file [, options]",
	 "Records what a listener there hears, until the room is empty. It needs no call. Gives a "
	 "map "
	 "as Record does, whose `status` is \"empty\", \"stopped\" or \"error\". The only option "
	 "is "
	 "`replace`.",
	 .blocks = true, .host = &record_conference_kind},
	{0},
};
