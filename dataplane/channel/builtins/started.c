/* What a script does with the handles that `start` gives. */
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"

struct wait {
	struct observer observer;
	uint64_t handle; /* for WaitAny, the one that finished */
	uint64_t *handles;
	uint32_t count;
};

static struct wait *wait_of(struct operation *operation)
{
	return container_of(operation, struct wait, observer.operation);
}

/* One that the run has forgotten had finished. */
static bool has_finished(struct channel *channel, uint64_t handle)
{
	const struct operation *operation = operations_find(channel, handle);

	return !operation || operation->outcome != OUTCOME_PENDING;
}

static bool wait_wants(struct observer *observer, const struct operation *finished)
{
	return wait_of(&observer->operation)->handle == finished->handle;
}

static int wait_begin(struct operation *operation, const struct koo_request *request)
{
	struct wait *wait = wait_of(operation);

	if (!argument_handle(operation->channel, request, 0, KOO_OPERATION, &wait->handle))
		return -EINVAL;

	if (has_finished(operation->channel, wait->handle))
		operation_finish(operation, OUTCOME_DONE);
	else
		operation_observe(&wait->observer, wait_wants);
	return 0;
}

static struct koo_value wait_collect(struct operation *operation)
{
	if (operation->outcome != OUTCOME_DONE)
		return operation_collect_word(operation);

	struct operation *awaited = operations_find(operation->channel, wait_of(operation)->handle);

	if (awaited)
		return operation_collect(awaited);

	koo_fiber_fail(operation->channel->fiber, "Wait: that operation is another run's, or ended "
						  "so long ago that its result is gone");
	return koo_null();
}

static const struct operation_kind wait_one = {
	.begin = wait_begin,
	.size = sizeof(struct wait),
	.withdraw = operation_stop_observing,
	.collect = wait_collect,
	.vets = {vet_operation},
};

static bool wait_any_wants(struct observer *observer, const struct operation *finished)
{
	struct wait *wait = wait_of(&observer->operation);

	wait->handle = finished->handle;
	for (uint32_t i = 0; i < wait->count; i++)
		if (wait->handles[i] == finished->handle)
			return true;
	return false;
}

static int read_handles(struct wait *wait, struct koo_value array)
{
	struct channel *channel = wait->observer.operation.channel;

	if (koo_array_length(array) > OPERATIONS_STARTED_MAX)
		return koo_fiber_fail(channel->fiber, "WaitAny takes at most %d operations",
				      OPERATIONS_STARTED_MAX);

	wait->count = koo_array_length(array);
	wait->handles = heap_alloc(channel->scheduler->heap, (wait->count + 1) * sizeof(uint64_t));
	if (!wait->handles)
		return koo_fiber_fail_heap(channel->fiber);

	for (uint32_t i = 0; i < wait->count; i++) {
		struct koo_value item = koo_array_at(array, i);

		if (item.type != KOO_OPERATION)
			return koo_wrong_argument(channel->fiber, 0, "an array of operations",
						  item);
		wait->handles[i] = item.handle;
	}
	return 0;
}

static int wait_any_begin(struct operation *operation, const struct koo_request *request)
{
	struct wait *wait = wait_of(operation);
	struct channel *channel = operation->channel;
	uint64_t ns;

	if (!koo_array_argument(channel->fiber, request->args, 0) ||
	    !argument_seconds(channel, request, 1, &ns) || read_handles(wait, request->args[0]) < 0)
		return -EINVAL;

	for (uint32_t i = 0; i < wait->count; i++) {
		if (has_finished(channel, wait->handles[i])) {
			wait->handle = wait->handles[i];
			operation_finish(operation, OUTCOME_DONE);
			return 0;
		}
	}

	operation_observe(&wait->observer, wait_any_wants);
	operation_time_out(operation, ns);
	return 0;
}

static struct koo_value wait_any_collect(struct operation *operation)
{
	if (operation->outcome != OUTCOME_DONE)
		return koo_null();
	return koo_handle(KOO_OPERATION, wait_of(operation)->handle);
}

static void wait_any_dispose(struct operation *operation, struct scheduler *scheduler)
{
	struct wait *wait = wait_of(operation);

	heap_free(scheduler->heap, wait->handles, (wait->count + 1) * sizeof(uint64_t));
}

static const struct operation_kind wait_any = {
	.begin = wait_any_begin,
	.size = sizeof(struct wait),
	.withdraw = operation_stop_observing,
	.collect = wait_any_collect,
	.dispose = wait_any_dispose,
	.vets = {NULL, vet_seconds},
};

OPERATION_INSTANT(done, .vets = {vet_operation})
{
	uint64_t handle;

	if (!argument_handle(channel, request, 0, KOO_OPERATION, &handle))
		return -EINVAL;

	*result = koo_bool(has_finished(channel, handle));
	return 0;
}

OPERATION_INSTANT(stop, .vets = {vet_operation})
{
	uint64_t handle;

	if (!argument_handle(channel, request, 0, KOO_OPERATION, &handle))
		return -EINVAL;

	struct operation *operation = operations_find(channel, handle);

	if (operation)
		operation_finish(operation, OUTCOME_STOPPED);
	return 0;
}

const struct koo_builtin started_builtins[] = {
	{"Done", "operation", "True once it has finished.", .host = &done},
	{"Wait", "operation",
	 "Waits until it has finished, writes its `&` outputs and gives its result.",
	 .blocks = true, .host = &wait_one},
	{"WaitAny", "operations, seconds",
	 "Waits for any in the array and gives it, or null if the time runs out. It stops none of "
	 "them.",
	 .blocks = true, .host = &wait_any},
	{"Stop", "operation", "Ends it now. Where its result is a word, that is \"stopped\".",
	 .host = &stop},
	{0},
};
