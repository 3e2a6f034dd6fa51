/* Telling a person from an answering machine, and waiting for its beep. */
#include "dataplane/call/sound.h"
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/line.h"
#include "media/greeting.h"

struct detection {
	struct operation operation;
	struct sound_tap tap;
	enum greeting_verdict (*listen)(struct greeting *greeting, const struct pcm_frame *frame);
	enum greeting_verdict verdict;
	struct greeting greeting;
};

static struct detection *detection_of(struct operation *operation)
{
	return container_of(operation, struct detection, operation);
}

static void conclude(struct detection *detection, enum greeting_verdict verdict)
{
	detection->verdict = verdict;
	if (verdict != GREETING_OPEN)
		operation_finish(&detection->operation, OUTCOME_DONE);
}

static void hear(struct sound_tap *tap, const struct pcm_frame *heard,
		 const struct pcm_frame *said __rte_unused, uint64_t tick_ms __rte_unused)
{
	struct detection *detection = container_of(tap, struct detection, tap);

	conclude(detection, detection->listen(&detection->greeting, heard));
}

static void call_event(struct operation *operation, enum call_event event)
{
	struct detection *detection = detection_of(operation);

	if (event != CALL_EVENT_CONNECTED || detection->tap.sound)
		return;

	/* With no decoder to spare, nothing can be heard: which is not to say that it is silent. */
	if (sound_attach(&operation->channel->line.call->stream, &detection->tap) < 0)
		conclude(detection, GREETING_UNSURE);
}

static int begin(struct operation *operation, const struct koo_request *request)
{
	struct detection *detection = detection_of(operation);
	uint64_t ns;

	if (line_require(operation->channel, request) < 0 ||
	    !argument_seconds(operation->channel, request, 0, &ns))
		return -EINVAL;

	greeting_init(&detection->greeting);
	detection->tap.hear = hear;
	operation_time_out(operation, ns);
	line_engage(operation, LINE_LISTENER);
	return 0;
}

static void withdraw(struct operation *operation)
{
	sound_detach(&detection_of(operation)->tap);
}

static struct koo_value collect(struct operation *operation)
{
	static const char *const words[] = {
		[GREETING_PERSON] = "person", [GREETING_MACHINE] = "machine",
		[GREETING_BEEP] = "beep",     [GREETING_SILENCE] = "silence",
		[GREETING_UNSURE] = "unsure",
	};

	if (operation->outcome != OUTCOME_DONE)
		return operation_collect_word(operation);
	return text_value(operation->channel, words[detection_of(operation)->verdict]);
}

static int detect_machine_begin(struct operation *operation, const struct koo_request *request)
{
	detection_of(operation)->listen = greeting_judge;
	return begin(operation, request);
}

static void detect_machine_timed_out(struct operation *operation)
{
	conclude(detection_of(operation), greeting_give_up(&detection_of(operation)->greeting));
}

static const struct operation_kind detect_machine = {
	.begin = detect_machine_begin,
	.size = sizeof(struct detection),
	.call_event = call_event,
	.timed_out = detect_machine_timed_out,
	.withdraw = withdraw,
	.collect = collect,
	.vets = {vet_seconds},
};

static int wait_beep_begin(struct operation *operation, const struct koo_request *request)
{
	detection_of(operation)->listen = greeting_await_beep;
	return begin(operation, request);
}

static const struct operation_kind wait_beep = {
	.begin = wait_beep_begin,
	.size = sizeof(struct detection),
	.call_event = call_event,
	.withdraw = withdraw,
	.collect = collect,
	.vets = {vet_seconds},
};

const struct koo_builtin detection_builtins[] = {
	{"DetectMachine", "seconds",
	 "Listens to whoever has answered, for at most `seconds`. Gives \"person\", \"machine\" or "
	 "\"beep\" as soon as it can tell; else \"silence\", \"unsure\" or \"hangup\".",
	 .blocks = true, .host = &detect_machine},
	{"WaitBeep", "seconds",
	 "Waits until a machine is ready for a message. Gives \"beep\" when that has ended, "
	 "\"silence\" after 3 s of it, \"timeout\", \"hangup\", or \"unsure\" if it cannot listen.",
	 .blocks = true, .host = &wait_beep},
	{0},
};
