/*
 * Listen: a supervisor hears another channel's call, and may whisper into it. Each direction is a
 * room that no script can name, so that it crosses lcores as any other does.
 */
#include "dataplane/call/member.h"
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/dial.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/builtins/options.h"
#include "dataplane/channel/line.h"
#include "dataplane/channel/mail.h"
#include "dataplane/channel/wing.h"

/* How often a wiretap looks whether its call has ended, or dialled another party. */
#define LOOK_MS 20

enum whisper {
	WHISPER_NONE,
	WHISPER_OWN,
	WHISPER_DIALLED,
};

enum direction {
	TO_SUPERVISOR,
	FROM_SUPERVISOR,
	DIRECTIONS,
};

/*
 * Made by the supervisor's lcore and lent to the target's. `news` goes there to set it up, and
 * comes back if it ends by itself. `recall` always goes there and back, and so comes home last.
 */
struct wiretap {
	struct errand news;
	struct errand recall;
	struct operation *operation; /* the supervisor's lcore's; NULL once that has finished */
	uint32_t origin;
	uint64_t target;
	uint64_t keys[DIRECTIONS];
	enum whisper whisper;
	enum outcome outcome; /* with the news */

	/* The target's lcore's. */
	struct scheduler *scheduler;
	struct channel *channel;
	struct timer timer;
	struct wing *wings[DIRECTIONS];
	struct sound_tap tap;
	struct room_mouth heard;
	struct room_mouth said;
	struct room_ear ear;
	struct sound_tap earpiece;
	struct bands advice; /* until it is whispered */
};

struct listening {
	struct operation operation;
	struct member member;
	struct wing *wings[DIRECTIONS];
	struct wiretap *wiretap;
	uint16_t stop_keys;
	bool lent;
};

static const struct operation_kind listen_kind;

static struct listening *listening_of(struct operation *operation)
{
	return container_of(operation, struct listening, operation);
}

static bool take_wings(struct wing **wings, struct scheduler *scheduler,
		       const struct wiretap *wiretap)
{
	wings[TO_SUPERVISOR] = wing_take(scheduler, wiretap->keys[TO_SUPERVISOR]);
	if (wiretap->whisper)
		wings[FROM_SUPERVISOR] = wing_take(scheduler, wiretap->keys[FROM_SUPERVISOR]);
	return wings[TO_SUPERVISOR] && (!wiretap->whisper || wings[FROM_SUPERVISOR]);
}

static void give_wings(struct wing **wings)
{
	for (int direction = 0; direction < DIRECTIONS; direction++) {
		wing_give(wings[direction]);
		wings[direction] = NULL;
	}
}

static void overhear(struct sound_tap *tap, const struct pcm_frame *heard,
		     const struct pcm_frame *said, uint64_t tick_ms)
{
	struct wiretap *wiretap = container_of(tap, struct wiretap, tap);

	room_speak(&wiretap->heard, heard, tick_ms);
	room_speak(&wiretap->said, said, tick_ms);
}

static void take_advice(struct room_ear *ear, const struct bands *mix,
			uint64_t tick_ms __rte_unused)
{
	container_of(ear, struct wiretap, ear)->advice = *mix;
}

static void give_advice(struct sound_tap *tap, struct bands *outgoing)
{
	struct bands *advice = &container_of(tap, struct wiretap, earpiece)->advice;

	for (int band = 0; band < BANDS; band++)
		bands_add(outgoing, &advice->frames[band]);
	bands_clear(advice);
}

static void take_down(struct wiretap *wiretap)
{
	timer_stop(wiretap->scheduler->runtime->timers, &wiretap->timer);
	sound_detach(&wiretap->tap);
	sound_detach(&wiretap->earpiece);
	room_remove_mouth(&wiretap->heard);
	room_remove_mouth(&wiretap->said);
	if (wiretap->ear.hear)
		LIST_REMOVE(&wiretap->ear, link);
	wiretap->ear.hear = NULL;
	give_wings(wiretap->wings);
}

static void news_came(struct errand *errand, void *context __rte_unused)
{
	struct wiretap *wiretap = container_of(errand, struct wiretap, news);

	if (wiretap->operation)
		operation_finish(wiretap->operation, wiretap->outcome);
}

/* It may have been freed when this returns. */
static void end(struct wiretap *wiretap, enum outcome outcome)
{
	take_down(wiretap);
	wiretap->outcome = outcome;
	errand_send(&wiretap->scheduler->errands, wiretap->origin, &wiretap->news, news_came);
}

/* A party's stream takes the earpiece off when it closes. */
static int fit_earpiece(struct wiretap *wiretap)
{
	if (!wiretap->whisper || wiretap->earpiece.sound)
		return 0;

	struct call *party = wiretap->whisper == WHISPER_OWN ? wiretap->channel->line.call
							     : dial_party(wiretap->channel);

	return party ? sound_attach(&party->stream, &wiretap->earpiece) : 0;
}

static void look(struct timer *timer)
{
	struct wiretap *wiretap = container_of(timer, struct wiretap, timer);

	if (!wiretap->tap.sound)
		end(wiretap, OUTCOME_LEFT);
	else if (fit_earpiece(wiretap) < 0)
		end(wiretap, OUTCOME_FULL);
	else
		runtime_start_timer(wiretap->scheduler->runtime, timer, LOOK_MS, look);
}

/* A supervisor cannot be listened to, since a circle of them would echo for ever. */
static bool can_be_heard(const struct line *line)
{
	const struct operation *audio = line->roles[LINE_AUDIO];

	return line_is_up(line) && !(audio && audio->kind == &listen_kind);
}

static void set_up(struct errand *errand, void *context)
{
	struct wiretap *wiretap = container_of(errand, struct wiretap, news);
	struct scheduler *scheduler = context;
	struct channel *channel = mail_resolve(scheduler->roster, wiretap->target);

	wiretap->scheduler = scheduler;
	wiretap->channel = channel;
	if (!channel || !can_be_heard(&channel->line)) {
		end(wiretap, OUTCOME_GONE);
		return;
	}

	if (!member_fits(&scheduler->calls->streams) ||
	    !take_wings(wiretap->wings, scheduler, wiretap) ||
	    sound_attach(&channel->line.call->stream, &wiretap->tap) < 0) {
		end(wiretap, OUTCOME_FULL);
		return;
	}

	wiretap->heard.room = wiretap->said.room = &wiretap->wings[TO_SUPERVISOR]->room;
	if (wiretap->whisper) {
		wiretap->ear.hear = take_advice;
		LIST_INSERT_HEAD(&wiretap->wings[FROM_SUPERVISOR]->room.ears, &wiretap->ear, link);
	}
	look(&wiretap->timer);
}

static void free_wiretap(struct errand *errand, void *context)
{
	struct scheduler *scheduler = context;

	heap_free(scheduler->heap, container_of(errand, struct wiretap, recall),
		  sizeof(struct wiretap));
}

static void recall(struct errand *errand, void *context)
{
	struct wiretap *wiretap = container_of(errand, struct wiretap, recall);
	struct scheduler *scheduler = context;

	take_down(wiretap);
	errand_send(&scheduler->errands, wiretap->origin, errand, free_wiretap);
}

static int join(struct listening *listening, struct channel *channel)
{
	const struct wiretap *wiretap = listening->wiretap;
	struct wing **wings = listening->wings;

	if (!take_wings(wings, channel->scheduler, wiretap))
		return -ENOMEM;

	return member_join(&listening->member, &channel->line.call->stream,
			   &wings[TO_SUPERVISOR]->room,
			   wiretap->whisper ? &wings[FROM_SUPERVISOR]->room : NULL)
		       ?: member_mute(&listening->member, !wiretap->whisper);
}

static void listen_event(struct operation *operation, enum call_event event)
{
	struct listening *listening = listening_of(operation);
	struct channel *channel = operation->channel;

	if (!call_has_audio(channel->line.call))
		return;

	if (key_set_waits(listening->stop_keys, channel->line.call)) {
		operation_finish(operation, OUTCOME_KEY);
	} else if (event != CALL_EVENT_CONNECTED || listening->lent) {
		return;
	} else if (join(listening, channel) < 0) {
		operation_finish(operation, OUTCOME_FULL);
	} else {
		listening->lent = true;
		errand_send(&channel->scheduler->errands, mail_lcore_of(listening->wiretap->target),
			    &listening->wiretap->news, set_up);
	}
}

static bool read_options(struct listening *listening, const struct koo_request *request,
			 enum whisper *whisper)
{
	struct channel *channel = listening->operation.channel;
	struct option_value options[] = {{.name = "whisper"}, {.name = "stop_keys"}, {0}};

	if (!options_read(channel, request, 1, options) ||
	    !option_key_set(channel, request, &options[1], &listening->stop_keys))
		return false;

	struct koo_value value = options[0].value;

	if (value.type == KOO_STRING && strcmp(koo_string_bytes(value), "dialled") == 0)
		*whisper = WHISPER_DIALLED;
	else if (value.type == KOO_NULL || value.type == KOO_BOOL)
		*whisper = koo_truthy(value) ? WHISPER_OWN : WHISPER_NONE;
	else
		return option_wrong(channel, request, &options[0], "true, false or \"dialled\"");
	return true;
}

static int listen_begin(struct operation *operation, const struct koo_request *request)
{
	struct listening *listening = listening_of(operation);
	struct channel *channel = operation->channel;
	struct runtime *runtime = channel->scheduler->runtime;
	enum whisper whisper = WHISPER_NONE;
	uint64_t target;

	if (line_require(channel, request) < 0 ||
	    !argument_handle(channel, request, 0, KOO_CHANNEL, &target) ||
	    !read_options(listening, request, &whisper))
		return -EINVAL;
	if (target == mail_handle(channel))
		return koo_fiber_fail(channel->fiber, "Listen: a channel cannot listen to itself");

	listening->wiretap = heap_alloc(channel->scheduler->heap, sizeof(struct wiretap));
	if (!listening->wiretap)
		return koo_fiber_fail_heap(channel->fiber);

	*listening->wiretap = (struct wiretap){
		.operation = operation,
		.origin = runtime->lcore,
		.target = target,
		.keys = {random_next(&runtime->random), random_next(&runtime->random)},
		.whisper = whisper,
		.tap = {.wants_said = true, .hear = overhear},
		.earpiece.whisper = give_advice,
	};
	bands_clear(&listening->wiretap->advice);

	line_engage(operation, LINE_AUDIO);
	if (operation->outcome == OUTCOME_PENDING)
		call_answer(channel->line.call); /* after early media too */
	return 0;
}

static void listen_withdraw(struct operation *operation)
{
	struct listening *listening = listening_of(operation);
	struct scheduler *scheduler = operation->channel->scheduler;
	struct wiretap *wiretap = listening->wiretap;

	member_leave(&listening->member);
	give_wings(listening->wings);
	if (!listening->lent) {
		heap_free(scheduler->heap, wiretap, sizeof(*wiretap));
		return;
	}

	wiretap->operation = NULL;
	errand_send(&scheduler->errands, mail_lcore_of(wiretap->target), &wiretap->recall, recall);
}

static OPERATION_VET(vet_options)
{
	return read_options(&(struct listening){.operation.channel = channel}, request,
			    &(enum whisper){0});
}

static const struct operation_kind listen_kind = {
	.begin = listen_begin,
	.joins = true,
	.size = sizeof(struct listening),
	.call_event = listen_event,
	.withdraw = listen_withdraw,
	.vets = {vet_channel, vet_options},
};

const struct koo_builtin listen_builtins[] = {
	{"Listen", "channel [, options]",
	 "Lets this call hear both sides of that channel's. With the option `whisper`, that "
	 "channel's party (true) or the one that it has dialled (\"dialled\") hears this call too. "
	 "Gives \"left\" when that call ends, \"gone\" if there is none, \"key\" for one of the "
	 "option `stop_keys`, \"hangup\" or \"full\".",
	 .blocks = true, .host = &listen_kind},
	{0},
};
