/*
 * The one mechanism behind every built-in that can block. A request begins an operation; the script
 * parks until that finishes, or after `start` goes on with its handle. Time-outs, Stop(), hang-ups
 * and thread mode all come down to finishing one.
 *
 * Only `instant`, `begin` and `collect` may touch the fiber: at other times it may be running.
 */
#pragma once

#include "dataplane/channel/channel.h"

/* Started by one run and not yet waited for. Past this, the oldest that has finished is forgotten.
 */
#define OPERATIONS_STARTED_MAX 1024

/* Scripts see most of these in lower case. */
enum outcome {
	OUTCOME_PENDING,
	OUTCOME_DONE,
	OUTCOME_TIMEOUT,
	OUTCOME_STOPPED,
	OUTCOME_HANGUP,
	OUTCOME_KEY,
	OUTCOME_COUNT,
	OUTCOME_END_KEY,
	OUTCOME_OK,
	OUTCOME_FULL,
	OUTCOME_GONE,
	OUTCOME_UNEQUAL,
	OUTCOME_NOT_A_NUMBER,
	OUTCOME_LEFT,
	OUTCOME_KICKED,
};

struct operation {
	const struct operation_kind *kind;
	struct channel *channel; /* NULL once its run has let it go: see trip.h */
	struct operation **seat; /* see operation_sit() */
	enum outcome outcome : 8;
	bool blocks; /* a wait, as the language has it; the rest only take a moment */
	bool collected;
	bool travelling;
	struct timer timer;
	uint64_t handle; /* if it was started */
	TAILQ_ENTRY(operation) link;
};

/*
 * Reads one argument as the built-in will, for the compiler. The channel has nothing but a fiber
 * and a budget, and the request no other argument. False if it has failed the fiber.
 */
#define OPERATION_VET(name)                                                   \
	bool name(struct channel *channel, const struct koo_request *request, \
		  unsigned int index __rte_unused)

#define OPERATION_VETS_MAX 4

/* What `koo_builtin.host` points to. All hooks but the first are optional. */
struct operation_kind {
	/* Either of these. They give 0, or what koo_fiber_fail() gave. */
	int (*instant)(struct channel *channel, const struct koo_request *request,
		       struct koo_value *result);
	int (*begin)(struct operation *operation, const struct koo_request *request);

	size_t size; /* of the struct that starts with the operation; it is zeroed */
	bool joins; /* the call to other parties, for as long as it is the audio source */
	bool outlasts_caller; /* whose hang-up does not cut it short, so it must have a time-out */
	bool bulky; /* its result may be large, and comes of nothing that an interlude changes */
	bool names_prompts; /* in its first argument */
	void (*call_event)(struct operation *operation, enum call_event event);
	void (*timed_out)(struct operation *operation); /* else it finishes as OUTCOME_TIMEOUT */
	void (*withdraw)(struct operation *operation); /* once, when it has an outcome */
	struct koo_value (*collect)(struct operation *operation); /* else the outcome's word */
	void (*dispose)(struct operation *operation, struct scheduler *scheduler);
	OPERATION_VET((*vets[OPERATION_VETS_MAX])); /* by argument */
};

/* Defines the kind `name` by the body of its `instant` hook, which follows; and any other hooks. */
#define OPERATION_INSTANT(name, ...)                                                      \
	static int name##_now(struct channel *channel, const struct koo_request *request, \
			      struct koo_value *result);                                  \
	static const struct operation_kind name = {.instant = name##_now, __VA_ARGS__};   \
	static int name##_now(struct channel *channel,                                    \
			      const struct koo_request *request __rte_unused,             \
			      struct koo_value *result __rte_unused)

/* An operation that waits for others of its run. */
struct observer {
	struct operation operation;
	LIST_ENTRY(observer) link;
	bool (*wants)(struct observer *observer, const struct operation *finished);
};

/* For `begin`: the operation is done, but other channels go first. */
#define OPERATION_YIELD 1

void operations_init(struct operations *operations);

/* Serves the fiber's request. Gives what `begin` gave. */
int operations_request(struct channel *channel);

/* Gives the result of the foreground operation, which has finished, to the fiber. */
void operations_reply(struct channel *channel);

/* Stops and frees them all. */
void operations_cancel(struct channel *channel);

/* Likewise, except the started ones that outlast the caller. The channel is woken as each ends. */
void operations_abandon(struct channel *channel);

/* A started one has yet to finish. */
bool operations_under_way(const struct channel *channel);

/* A started operation of this run, or NULL. */
struct operation *operations_find(struct channel *channel, uint64_t handle);

/* Does nothing to one that has finished. */
void operation_finish(struct operation *operation, enum outcome outcome);

/* The result of one that has finished. Writes its `&` outputs. */
struct koo_value operation_collect(struct operation *operation);

/* Never early. */
void operation_time_out(struct operation *operation, uint64_t after_ns);

/* Stops the operation that `*seat` points to, and holds the seat until it finishes itself. */
void operation_sit(struct operation *operation, struct operation **seat);

/* Finishes it when `wants` says so of another that has finished. */
void operation_observe(struct observer *observer,
		       bool (*wants)(struct observer *observer, const struct operation *finished));

/* For `withdraw`. */
void operation_stop_observing(struct operation *operation);

/* For trip.c. */
void operation_free(struct operation *operation, struct scheduler *scheduler);

/* `collect` hooks: the outcome's word, true if it is OUTCOME_DONE, and null. */
struct koo_value operation_collect_word(struct operation *operation);
struct koo_value operation_collect_success(struct operation *operation);
struct koo_value operation_collect_nothing(struct operation *operation);
