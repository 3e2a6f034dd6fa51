/* Taking a call, asking about it, and ending it. */
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/line.h"
#include "dataplane/sip/uri.h"

static int wait_ring_begin(struct operation *operation, const struct koo_request *request)
{
	uint64_t ns = 0;

	if (request->count > 0 && !argument_seconds(operation->channel, request, 0, &ns))
		return -EINVAL;
	if (line_seek(operation, request) < 0)
		return -EINVAL;
	if (operation->outcome != OUTCOME_PENDING)
		return 0;

	if (request->count > 0)
		operation_time_out(operation, ns);
	line_await_call(container_of(operation, struct ring_wait, operation));
	return 0;
}

static const struct operation_kind wait_ring = {
	.begin = wait_ring_begin,
	.size = sizeof(struct ring_wait),
	.withdraw = line_stop_awaiting,
	.collect = operation_collect_success,
	.vets = {vet_seconds},
};

static int answer_begin(struct operation *operation, const struct koo_request *request)
{
	if (line_require(operation->channel, request) < 0)
		return -EINVAL;

	line_engage(operation, LINE_ANSWERER);
	return 0;
}

static void answer_event(struct operation *operation, enum call_event event)
{
	if (event == CALL_EVENT_CONNECTED)
		operation_finish(operation, OUTCOME_DONE);
}

static const struct operation_kind answer = {
	.begin = answer_begin,
	.size = sizeof(struct operation),
	.call_event = answer_event,
};

static void hang_up_now(struct operation *operation)
{
	line_hang_up(operation->channel, LINE_UNANSWERED);
	operation_finish(operation, OUTCOME_DONE);
}

static int hang_up_begin(struct operation *operation,
			 const struct koo_request *request __rte_unused)
{
	uint32_t linger_ms = line_linger_ms(&operation->channel->line);

	operation->channel->line.closing = true;
	if (linger_ms > 0)
		operation_time_out(operation, linger_ms * NS_PER_MS);
	else
		hang_up_now(operation);
	return 0;
}

static const struct operation_kind hang_up = {
	.begin = hang_up_begin,
	.size = sizeof(struct operation),
	.timed_out = hang_up_now,
	.collect = operation_collect_nothing,
};

OPERATION_INSTANT(ring)
{
	if (line_is_up(&channel->line)) {
		line_pass_headers_to_response(channel);
		call_ring(channel->line.call);
	}
	return line_require(channel, request);
}

OPERATION_INSTANT(progress)
{
	if (line_is_up(&channel->line)) {
		line_pass_headers_to_response(channel);
		*result = koo_bool(call_progress(channel->line.call));
	}
	return line_require(channel, request);
}

static bool read_status(const struct channel *channel, const struct koo_request *request,
			int64_t *status)
{
	return koo_range_argument(channel->fiber, request->args, 0, 400, 699, status);
}

static OPERATION_VET(vet_status)
{
	return read_status(channel, request, &(int64_t){0});
}

OPERATION_INSTANT(reject, .vets = {vet_status})
{
	const struct call *call = channel->line.call;
	int64_t status;

	if (line_require(channel, request) < 0 || !read_status(channel, request, &status))
		return -EINVAL;
	if (line_is_up(&channel->line) && !call_is_unanswered(call))
		return koo_fiber_fail(
			channel->fiber,
			"Reject is for an incoming call that is not yet answered; use Hangup()");

	line_hang_up(channel, status);
	return 0;
}

OPERATION_INSTANT(connected)
{
	*result = koo_bool(channel->line.call && channel->line.call->state == CALL_CONNECTED);
	return 0;
}

/* With `@` or `:` in it, a caller's number would choose the trunk or the host of a Dial. */
static struct koo_value number_value(const struct channel *channel, const char *number)
{
	if (!strpbrk(number, "@:"))
		return text_value(channel, number);

	char text[3 * SIP_MESSAGE_MAX];
	struct sip_writer out = SIP_WRITER(text);

	for (const char *at = number; *at; at++)
		(strchr("@:", *at) ? sip_put_escaped : sip_put_text)(&out,
								     (struct sip_text){at, 1});
	return koo_string(channel->fiber, text, sip_written(&out).length);
}

OPERATION_INSTANT(caller)
{
	const struct call *call = channel->line.call;

	*result = number_value(channel, call ? sip_record_caller(call->record) : "");
	return 0;
}

OPERATION_INSTANT(called)
{
	const struct call *call = channel->line.call;

	*result = number_value(channel, call ? sip_record_called(call->record) : "");
	return 0;
}

static struct koo_value party_name(const struct channel *channel, bool of_trunk)
{
	const struct call *call = channel->line.call;
	const struct sip_party *party = sip_directory_party(
		channel->scheduler->calls->sip->directory, call ? call->party : 0);

	return text_value(channel,
			  party->account && !party->trunk != of_trunk ? party->account->name : "");
}

OPERATION_INSTANT(trunk)
{
	*result = party_name(channel, true);
	return 0;
}

OPERATION_INSTANT(user)
{
	*result = party_name(channel, false);
	return 0;
}

const struct koo_builtin incoming_builtins[] = {
	{"WaitRing", "[seconds]",
	 "Waits for a call to this channel's group. Gives true, or false if the time runs out.",
	 .blocks = true, .host = &wait_ring},
	{"Ring", "", "Tells the caller that it is ringing (180).", .host = &ring},
	{"Progress", "",
	 "Starts early media (183): until Answer, prompts and keys work without answering. Gives "
	 "false if the INVITE has no offer; the call then rings, and Play answers as usual.",
	 .host = &progress},
	{"Answer", "",
	 "Answers, and waits until the caller confirms. Gives \"done\" or \"hangup\". Play, "
	 "Getkeys and SendKeys answer by themselves.",
	 .blocks = true, .host = &answer},
	{"Reject", "status", "Refuses an incoming call with a SIP status from 400 to 699.",
	 .host = &reject},
	{"Hangup", "",
	 "Ends the call, once the last prompt has been heard; one that is not answered gets 480. "
	 "The script goes on.",
	 .host = &hang_up},
	{"Connected", "", "True from the answer until the hang-up.", .host = &connected},
	{"Caller", "", "The calling number or user, also after the hang-up; \"\" with no call.",
	 .host = &caller},
	{"Called", "", "The called number or user, likewise.", .host = &called},
	{"Trunk", "", "The trunk that the call came in or went out on, or \"\".", .host = &trunk},
	{"User", "", "The user who logged in to make the call, or whom it went to; or \"\".",
	 .host = &user},
	{0},
};
