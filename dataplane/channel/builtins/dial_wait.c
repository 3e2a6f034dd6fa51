/* Waiting for what becomes of a Dial that was begun with `start`. */
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/dial.h"
#include "dataplane/channel/builtins/groups.h"

static int watch(struct operation *operation, const struct koo_request *request, bool until_parting)
{
	struct channel *channel = operation->channel;
	uint64_t handle;

	if (!argument_handle(channel, request, 0, KOO_OPERATION, &handle))
		return -EINVAL;
	if (!dial_watch(operations_find(channel, handle), dial_wait_of(operation), until_parting))
		return koo_wrong_argument(channel->fiber, 0, "a Dial that this run has started",
					  request->args[0]);
	return 0;
}

static int answer_wait_begin(struct operation *operation, const struct koo_request *request)
{
	return watch(operation, request, false);
}

static int parting_wait_begin(struct operation *operation, const struct koo_request *request)
{
	return watch(operation, request, true);
}

static struct koo_value collect(struct operation *operation)
{
	return dial_wait_of(operation)->target;
}

static const struct operation_kind answer_wait_kind = {
	.begin = answer_wait_begin,
	.size = sizeof(struct dial_wait),
	.collect = collect,
	.vets = {vet_operation},
};

static const struct operation_kind parting_wait_kind = {
	.begin = parting_wait_begin,
	.size = sizeof(struct dial_wait),
	.collect = collect,
	.vets = {vet_operation},
};

const struct koo_builtin dial_wait_builtins[] = {
	{"WaitAnswer", "dial",
	 "Waits until a Dial that was started has joined the caller to a target, and gives that "
	 "one's index; or null if the Dial ends without that.",
	 .blocks = true, .host = &answer_wait_kind},
	{"_WaitParting", "dial",
	 "For the library, after WaitAnswer: waits until that party has left, or has transferred "
	 "the caller.",
	 .blocks = true, .host = &parting_wait_kind},
	{0},
};
