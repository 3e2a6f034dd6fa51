/*
 * Dial: rings one target or several, and joins the caller to the first that takes the call. Its
 * legs are calls on the same lcore that no script sees.
 */
#include "dataplane/channel/builtins/dial.h"

#include "dataplane/call/relay.h"
#include "dataplane/channel/builtins/dialling.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/line.h"
#include "dataplane/channel/prompt_order.h"

#define TARGETS_MAX 64
#define READ_TARGET_UNITS 300

enum {
	MUSIC,
	ANNOUNCEMENT
};

struct leg {
	struct dial *dial;
	struct call *call; /* NULL if none could be made, or once the operation has finished */
	uint16_t status; /* of its failure */
	uint8_t target; /* its index */
	bool willing; /* it has answered, and accepted if it has to */
};

struct dial {
	struct prompt_order order; /* the music, then the announcement */
	uint32_t music_count;
	uint16_t accept_keys;
	bool loaded;

	struct leg *legs;
	uint32_t leg_count;
	uint32_t leg_room;
	struct leg *heard; /* whose audio the caller gets */
	struct leg *winner;
	struct operation *answer_wait;
	bool transferred; /* the party that answered has put another in its place */
	bool ringing; /* some leg has said so */
	bool sounding; /* the caller has music or ringback */

	uint64_t deadline_ns;
	uint64_t joined_ns;
	double seconds; /* that they were joined */
	uint16_t status;
	uint8_t q850_cause; /* of the leg that the status is from */
};

static struct dial *dial_of(struct operation *operation)
{
	return container_of(operation, struct dial, order.trip.operation);
}

static struct operation *operation_of(struct dial *dial)
{
	return &dial->order.trip.operation;
}

static struct call *caller_of(struct dial *dial)
{
	return operation_of(dial)->channel->line.call;
}

static uint64_t now_ns(struct dial *dial)
{
	return operation_of(dial)->channel->scheduler->runtime->clock.now_ns;
}

static bool is_up(const struct leg *leg)
{
	return leg->call && leg->call->state != CALL_ENDED;
}

static bool is_transferring(const struct leg *leg)
{
	return is_up(leg) && leg->call->heir;
}

/* Events come in the middle of other calls' work, so what ends any call waits for the timer. */
static void review_soon(struct dial *dial)
{
	operation_time_out(operation_of(dial), 0);
}

/* A caller who is not answered makes its own ringback, until there has been early media. */
static void entertain(struct dial *dial)
{
	struct call *caller = caller_of(dial);

	if (dial->sounding || !dial->loaded || (dial->winner && !is_transferring(dial->winner)))
		return;

	if (!call_has_audio(caller)) {
		if (dial->ringing)
			call_ring(caller);
	} else if (dial->music_count > 0) {
		dial->sounding = true;
		call_play(caller, dial->order.prompts, dial->music_count);
	} else if (dial->ringing || dial->winner) {
		const struct tones *tones = &caller->calls->streams.site->tones;

		dial->sounding = true;
		call_play(caller, &tones->ringback, 1);
	}
}

static void pass_audio(struct call *from, struct call *to)
{
	struct streams *streams = &from->calls->streams;

	relay_aim(streams, &from->stream, relay_open(streams, &to->stream));
}

static void pass_early_media(struct leg *leg)
{
	struct dial *dial = leg->dial;

	if (dial->music_count > 0 || (dial->heard && dial->heard != leg && is_up(dial->heard)) ||
	    !call_progress(caller_of(dial)))
		return;

	dial->heard = leg;
	pass_audio(leg->call, caller_of(dial));
}

/* After the winner is chosen, and whenever either party has changed. */
static void converse(struct dial *dial)
{
	struct call *caller = caller_of(dial);

	dial->sounding = false;
	call_play(caller, NULL, 0);
	if (!is_up(dial->winner))
		return;

	call_play(dial->winner->call, NULL, 0);
	pass_audio(caller, dial->winner->call);
	pass_audio(dial->winner->call, caller);
}

/* While the party that a transfer is to rings, the caller hears that and not the one who asked. */
static void follow_handover(struct dial *dial)
{
	if (is_transferring(dial->winner)) {
		relay_close(&caller_of(dial)->calls->streams, &caller_of(dial)->stream);
		entertain(dial);
	} else {
		converse(dial);
	}
}

static void announce(struct leg *leg)
{
	const struct dial *dial = leg->dial;

	if (dial->loaded)
		call_play(leg->call, dial->order.prompts + dial->music_count,
			  dial->order.count - dial->music_count);
}

static void greet(struct leg *leg)
{
	leg->willing = !leg->dial->accept_keys && leg->dial->order.count == leg->dial->music_count;
	if (leg->willing)
		return;

	/* What it says now is not for the caller, and its keys are for us. */
	relay_close(&leg->call->calls->streams, &leg->call->stream);
	announce(leg);
}

static void end_answer_wait(struct dial *dial)
{
	if (!dial->answer_wait)
		return;

	if (dial->winner)
		dial_wait_of(dial->answer_wait)->target = koo_int(dial->winner->target);
	operation_finish(dial->answer_wait, OUTCOME_DONE);
}

static void on_leg_event(void *owner, enum call_event event)
{
	struct leg *leg = owner;
	struct dial *dial = leg->dial;

	switch (event) {
	case CALL_EVENT_EARLY_MEDIA:
		pass_early_media(leg);
		/* fall through */
	case CALL_EVENT_RINGING:
		dial->ringing = true;
		entertain(dial);
		break;
	case CALL_EVENT_CONNECTED:
		greet(leg);
		break;
	case CALL_EVENT_PLAYED:
		if (dial->accept_keys)
			announce(leg);
		else
			leg->willing = true;
		break;
	case CALL_EVENT_KEY_HEARD:
		if (key_set_has(dial->accept_keys, call_take_key(leg->call)) &&
		    leg->call->state == CALL_CONNECTED)
			leg->willing = true;
		break;
	case CALL_EVENT_HANDING_OVER:
	case CALL_EVENT_HANDED_OVER:
		if (leg != dial->winner)
			break;

		follow_handover(dial);
		if (event == CALL_EVENT_HANDED_OVER && leg->call->referred) {
			dial->transferred = true;
			end_answer_wait(dial);
		}
		break;
	case CALL_EVENT_ENDED:
		leg->status = leg->call->was_connected ? 603 : leg->call->end_status;
		break;
	default:
		break;
	}

	if (leg->willing || event == CALL_EVENT_ENDED)
		review_soon(dial);
}

static void drop_leg(struct leg *leg, uint16_t status)
{
	if (!leg->call)
		return;

	call_hang_up(leg->call, status);
	call_release(leg->call);
	leg->call = NULL;
}

static void join(struct dial *dial, struct leg *winner)
{
	struct call *caller = caller_of(dial);

	for (struct leg *leg = dial->legs; leg < dial->legs + dial->leg_count; leg++) {
		if (leg != winner && is_up(leg))
			sip_note_answered_elsewhere(leg->call->dialog);
		if (leg != winner)
			drop_leg(leg, 487);
	}

	dial->winner = winner;
	dial->joined_ns = now_ns(dial);
	dial->status = 200;
	call_answer(caller);
	converse(dial);
	end_answer_wait(dial);
}

/* As a proxy chooses among forks (RFC 3261 16.7), but that one busy line says most. */
static int rank(uint16_t status)
{
	if (status == SIP_UNREACHABLE || status == SIP_UNREGISTERED)
		return status == SIP_UNREACHABLE ? 9 : 8;
	if (status == 486 || status >= 600)
		return status != 486;
	return status / 100;
}

static void review(struct operation *operation)
{
	struct dial *dial = dial_of(operation);
	uint16_t best = SIP_UNREACHABLE;
	uint8_t q850_cause = 0;
	bool hope = false;

	if (dial->winner) {
		dial->q850_cause = dial->winner->call->q850_cause;
		if (!is_up(dial->winner))
			operation_finish(operation, OUTCOME_DONE);
		return;
	}

	for (struct leg *leg = dial->legs; leg < dial->legs + dial->leg_count; leg++) {
		if (is_up(leg) && leg->willing) {
			join(dial, leg);
			return;
		}
		hope |= is_up(leg);
		if (!is_up(leg) && rank(leg->status) < rank(best)) {
			best = leg->status;
			q850_cause = leg->call ? leg->call->q850_cause : 0;
		}
	}

	if (hope && now_ns(dial) < dial->deadline_ns) {
		operation_time_out(operation, dial->deadline_ns - now_ns(dial));
	} else {
		dial->status = hope ? 408 : best;
		dial->q850_cause = hope ? 0 : q850_cause;
		operation_finish(operation, OUTCOME_DONE);
	}
}

static void on_caller_event(struct operation *operation, enum call_event event)
{
	struct dial *dial = dial_of(operation);

	if (event == CALL_EVENT_HANDED_OVER && dial->winner)
		follow_handover(dial);
	if (event == CALL_EVENT_PLAYED)
		dial->sounding = false;
	if (event == CALL_EVENT_PLAYED || event == CALL_EVENT_CONNECTED)
		entertain(dial);
}

static void prompts_found(struct prompt_order *order)
{
	struct dial *dial = container_of(order, struct dial, order);

	dial->loaded = true;
	if (!operation_of(dial)->seat)
		return;

	entertain(dial);
	for (struct leg *leg = dial->legs; leg < dial->legs + dial->leg_count && !dial->winner;
	     leg++)
		if (is_up(leg) && leg->call->state == CALL_CONNECTED)
			announce(leg);
}

static size_t target_count(struct koo_value targets)
{
	return targets.type == KOO_ARRAY ? koo_array_length(targets) : 1;
}

static struct koo_value target_at(struct koo_value targets, uint32_t index)
{
	return targets.type == KOO_ARRAY ? koo_array_at(targets, index) : targets;
}

/* Each phone of a user is a leg. */
static bool next_phone(struct dial *dial, struct sip_target *target)
{
	return sip_target_next_phone(operation_of(dial)->channel->scheduler->calls->sip, target);
}

/* All are read before any is called, so that a mistake in the last rings no phone. */
static int read_targets(struct dial *dial, struct koo_value targets)
{
	struct channel *channel = operation_of(dial)->channel;
	struct sip_target target;
	uint32_t room = 1;

	if (target_count(targets) > TARGETS_MAX)
		return koo_fiber_fail(channel->fiber, "Dial rings at most %d targets at once",
				      TARGETS_MAX);

	for (uint32_t i = 0; i < target_count(targets); i++) {
		if (dialling_read_target(channel, target_at(targets, i), &target) < 0)
			return -EINVAL;
		room += target.path.party && target.uri[0] ? SIP_BINDINGS_MAX : 1;
	}

	dial->legs = heap_alloc(channel->scheduler->heap, room * sizeof(struct leg));
	dial->leg_room = room;
	return dial->legs ? 0 : koo_fiber_fail_heap(channel->fiber);
}

static void ring_targets(struct dial *dial, struct koo_value targets, struct call_plan *plan)
{
	struct channel *channel = operation_of(dial)->channel;
	struct sip_target target;

	for (uint32_t i = 0; i < target_count(targets); i++) {
		dialling_read_target(channel, target_at(targets, i), &target);
		sip_target_delegate(&target, caller_of(dial)->party);
		for (bool more = true; more && dial->leg_count < dial->leg_room;
		     more = next_phone(dial, &target)) {
			struct leg *leg = &dial->legs[dial->leg_count++];

			*leg = (struct leg){.dial = dial, .target = i};
			plan->owner = leg;
			leg->call = dialling_begin(channel, &target, plan, &leg->status);
		}
	}
}

/* The other party sees who is calling, and is offered what needs no conversion. */
static struct call_plan plan_like(const struct call *caller)
{
	static const struct call_user user = {.event = on_leg_event};
	struct call_plan plan = {
		.user = &user, .codec = CODEC_PCMA, .ptime_ms = SDP_DEFAULT_PTIME_MS};

	if (caller) {
		plan.invitation = call_invitation(caller, true);
		plan.codec = caller->offer.audio.codec;
		plan.security.beside_secure = caller->offer.keying.agreed;

		/* Opus has no frame of 30 or 50 ms, and a phone that is asked for one sends
		 * nothing. */
		if (caller->offer.audio.ptime_ms % SDP_DEFAULT_PTIME_MS == 0)
			plan.ptime_ms = caller->offer.audio.ptime_ms;
	}
	return plan;
}

static int dial_begin(struct operation *operation, const struct koo_request *request)
{
	struct dial *dial = dial_of(operation);
	struct channel *channel = operation->channel;
	struct dialling_options options = {.plan = plan_like(channel->line.call)};
	uint64_t ns;

	if (line_require(channel, request) < 0 || read_targets(dial, request->args[0]) < 0 ||
	    !argument_seconds(channel, request, 1, &ns) ||
	    dialling_read_options(channel, request, true, &options) < 0)
		return -EINVAL;

	struct koo_value prompts[] = {
		[MUSIC] = options.music, [ANNOUNCEMENT] = options.announcement};

	dial->music_count = prompt_order_length(options.music);
	dial->accept_keys = options.accept_keys;
	dial->deadline_ns = now_ns(dial) + ns;
	dial->status = 487;
	options.plan.invitation.headers = line_take_headers(channel);
	if (prompt_order_place_lists(&dial->order, request, 2, prompts, RTE_DIM(prompts),
				     prompts_found) < 0)
		return -EINVAL;

	(dial->music_count > 0 ? line_engage : line_attend)(operation, LINE_AUDIO);
	if (operation->outcome == OUTCOME_PENDING) {
		ring_targets(dial, request->args[0], &options.plan);
		review(operation);
	}
	return 0;
}

/* What says something of the target. A 503 would have a carrier think that we are full. */
static uint16_t status_for_caller(uint16_t status)
{
	switch (status) {
	case 404:
	case 410:
	case 483:
	case 484:
	case 486:
	case 488:
	case 600 ... 604:
		return status;
	default:
		return status == SIP_UNREACHABLE || status / 100 == 5 ? 500 : 0;
	}
}

static void dial_withdraw(struct operation *operation)
{
	struct dial *dial = dial_of(operation);

	for (size_t i = 0; i < dial->leg_count; i++) {
		struct leg *leg = &dial->legs[i];

		if (is_up(leg))
			call_pass_cause(leg->call, 0, caller_of(dial)->q850_cause);
		drop_leg(leg, dial->status == 408 ? 408 : 487);
	}
	end_answer_wait(dial);
	if (dial->winner)
		dial->seconds = (double)(now_ns(dial) - dial->joined_ns) / NS_PER_SECOND;

	if (operation->seat && line_is_up(&operation->channel->line)) {
		struct call *caller = caller_of(dial);

		call_pass_cause(caller, status_for_caller(dial->status), dial->q850_cause);
		relay_close(&caller->calls->streams, &caller->stream);
		call_play(caller, NULL, 0);
	}
}

static struct koo_value dial_collect(struct operation *operation)
{
	const struct dial *dial = dial_of(operation);
	struct koo_fiber *fiber = operation->channel->fiber;
	struct koo_value result =
		dialling_result(operation->channel, dial->status, dial->q850_cause);

	if (dial->winner && result.type == KOO_MAP &&
	    koo_map_set_field(fiber, &result, "target", koo_int(dial->winner->target)) == 0)
		koo_map_set_field(fiber, &result, "seconds", koo_float(dial->seconds));
	return result;
}

static void dial_dispose(struct operation *operation, struct scheduler *scheduler)
{
	struct dial *dial = dial_of(operation);

	heap_free(scheduler->heap, dial->legs, dial->leg_room * sizeof(struct leg));
	prompt_order_dispose(operation, scheduler);
}

static OPERATION_VET(vet_options)
{
	return dialling_read_options(channel, request, true, &(struct dialling_options){0}) == 0;
}

static const struct operation_kind dial_kind = {
	.begin = dial_begin,
	.joins = true,
	.size = sizeof(struct dial),
	.call_event = on_caller_event,
	.timed_out = review,
	.withdraw = dial_withdraw,
	.collect = dial_collect,
	.dispose = dial_dispose,
	.vets = {NULL, vet_seconds, vet_options},
};

bool dial_watch(struct operation *dialling, struct dial_wait *wait, bool until_parting)
{
	if (!dialling || dialling->kind != &dial_kind)
		return false;

	struct dial *dial = dial_of(dialling);

	operation_sit(&wait->operation, &dial->answer_wait);
	if (dialling->outcome != OUTCOME_PENDING ||
	    (until_parting ? dial->transferred : !!dial->winner))
		end_answer_wait(dial);
	return true;
}

OPERATION_INSTANT(reachable)
{
	struct sip_target target;
	int error = dialling_read_target(channel, request->args[0], &target);

	channel_charge(channel, READ_TARGET_UNITS);
	*result = koo_bool(error == 0 && !target.refusal);
	return error;
}

struct call *dial_party(const struct channel *channel)
{
	struct operation *operation = channel->line.roles[LINE_AUDIO];
	const struct leg *winner =
		operation && operation->kind == &dial_kind ? dial_of(operation)->winner : NULL;

	return winner && is_up(winner) ? winner->call : NULL;
}

const struct koo_builtin dial_builtins[] = {
	{"Dial", "targets, seconds [, options]",
	 "Rings a target, or an array of them at once, for `seconds`; joins the first to answer "
	 "with the caller; and waits until that party leaves. Options are Call's `from`, `name`, "
	 "`codec` and `srtp`, and `music`, `announce` and `accept`. Gives Call's map, and after a "
	 "conversation also `target` (its "
	 "index) and `seconds`.",
	 .blocks = true, .host = &dial_kind},
	{"Reachable", "target",
	 "False if a call there would fail untried: for a user with no phone registered, or an "
	 "address with no route.",
	 .host = &reachable},
	{0},
};
