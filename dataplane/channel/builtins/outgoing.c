/* A call of the channel's own. */
#include "dataplane/channel/builtins/dialling.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/line.h"

/* For the final response after a CANCEL, which is sent three times in that. */
#define LATE_ANSWER_NS (2 * NS_PER_SECOND)

struct dialling {
	struct operation operation;
	uint16_t status;
	uint8_t q850_cause;
	bool late_answer;
	bool cancelled;
	bool rang;
};

static struct dialling *dialling_of(struct operation *operation)
{
	return container_of(operation, struct dialling, operation);
}

static int call_begin(struct operation *operation, const struct koo_request *request)
{
	struct channel *channel = operation->channel;
	struct dialling_options options = {.plan = {.user = line_user(channel),
						    .owner = channel,
						    .invitation.max_forwards = SIP_MAX_FORWARDS,
						    .codec = CODEC_PCMA,
						    .ptime_ms = SDP_DEFAULT_PTIME_MS}};
	struct sip_target target;
	uint64_t ns;

	if (dialling_read_target(channel, request->args[0], &target) < 0 ||
	    !argument_seconds(channel, request, 1, &ns) ||
	    dialling_read_options(channel, request, false, &options) < 0 ||
	    line_seek(operation, request) < 0)
		return -EINVAL;
	if (operation->outcome != OUTCOME_PENDING)
		return 0;

	dialling_of(operation)->late_answer = options.late_answer;
	options.plan.invitation.headers = line_take_headers(channel);
	channel->line.used = true;
	if (channel->scheduler->calls->sip->draining)
		dialling_of(operation)->status = SIP_DRAINING;
	else
		channel->line.call = dialling_begin(channel, &target, &options.plan,
						    &dialling_of(operation)->status);
	if (channel->line.call && options.hold_ack)
		call_hold_ack(channel->line.call);
	if (channel->line.call)
		operation_time_out(operation, ns);
	else
		operation_finish(operation, OUTCOME_DONE);
	return 0;
}

static void call_event(struct operation *operation, enum call_event event)
{
	dialling_of(operation)->rang |=
		event == CALL_EVENT_RINGING || event == CALL_EVENT_EARLY_MEDIA;
	if (event != CALL_EVENT_CONNECTED && event != CALL_EVENT_ENDED)
		return;

	dialling_of(operation)->q850_cause = operation->channel->line.call->q850_cause;
	dialling_of(operation)->status =
		event == CALL_EVENT_CONNECTED ? 200 : operation->channel->line.call->end_status;
	if (dialling_of(operation)->cancelled && dialling_of(operation)->status == 487)
		dialling_of(operation)->status = 408;
	operation_finish(operation, OUTCOME_DONE);
}

static void call_timed_out(struct operation *operation)
{
	struct dialling *dialling = dialling_of(operation);

	dialling->cancelled = dialling->late_answer && call_cancel(operation->channel->line.call);
	if (dialling->cancelled)
		operation_time_out(operation, LATE_ANSWER_NS);
	else
		operation_finish(operation, OUTCOME_TIMEOUT);
}

/* Out of time, or stopped, while it still rings. */
static void call_withdraw(struct operation *operation)
{
	struct dialling *dialling = dialling_of(operation);

	if (operation->outcome == OUTCOME_DONE)
		return;

	dialling->status = operation->outcome == OUTCOME_TIMEOUT ? 408 : 487;
	if (operation->seat)
		line_hang_up(operation->channel, dialling->status);
}

static struct koo_value call_collect(struct operation *operation)
{
	const struct dialling *dialling = dialling_of(operation);
	struct koo_value result =
		dialling_result(operation->channel, dialling->status, dialling->q850_cause);

	/* It tells a dead trunk from a callee who is out. */
	if (result.type == KOO_MAP && dialling->status == 408)
		koo_map_set_field(operation->channel->fiber, &result, "rang",
				  koo_bool(dialling->rang));
	return result;
}

static OPERATION_VET(vet_options)
{
	return dialling_read_options(channel, request, false, &(struct dialling_options){0}) == 0;
}

static const struct operation_kind call = {
	.begin = call_begin,
	.size = sizeof(struct dialling),
	.call_event = call_event,
	.timed_out = call_timed_out,
	.withdraw = call_withdraw,
	.collect = call_collect,
	.vets = {NULL, vet_seconds, vet_options},
};

OPERATION_INSTANT(registered)
{
	const char *name = argument_text(channel, request, 0);
	const struct sip *sip = channel->scheduler->calls->sip;
	const struct sip_party *user = name ? sip_directory_user(sip->directory, name) : NULL;
	struct sip_bindings bindings = {0};

	if (user)
		sip_read_bindings(user->user_standing, sip->runtime->clock.now_ms, &bindings);
	*result = koo_bool(bindings.count > 0);
	return name ? 0 : -EINVAL;
}

const struct koo_builtin outgoing_builtins[] = {
	{"Call", "target, seconds [, options]",
	 "Calls a SIP URI, number@trunk, a user, or a number that this instance serves, and rings "
	 "for `seconds`. Options are `from`, `name`, `codec` (the one to prefer), `srtp`, "
	 "`late_answer` (to wait up to 2 s more for an answer that crosses the CANCEL) and "
	 "`hold_ack` (to confirm the answer only at `Answer`, or when the call is first used). "
	 "Gives a "
	 "map of `status` (SIP's: 200 if answered) and `cause`: \"answered\", \"busy\", "
	 "\"no_answer\", \"rejected\", \"not_found\", \"cancelled\", \"redirected\", "
	 "\"congestion\", \"unreachable\", \"unregistered\", \"draining\" or \"failed\"; `q850`, "
	 "if the other side gave that cause; and after a time-out, whether it `rang`.",
	 .blocks = true, .host = &call},
	{"Registered", "user", "True if a phone of that user is registered.", .host = &registered},
	{0},
};
