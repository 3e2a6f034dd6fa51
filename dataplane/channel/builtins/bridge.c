/*
 * Bridge: two channels, on any lcores, join their calls. Each side offers its stream to the other
 * when it begins. An offer that finds the other side waiting is accepted; any other is dropped,
 * since that side will make its own.
 */
#include "dataplane/call/relay.h"
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/line.h"
#include "dataplane/channel/mail.h"

/* How often a side that waits looks whether the other run still lives. */
#define LOOK_NS (50 * NS_PER_MS)

/* It travels as the contents of a parcel. */
struct note {
	enum {
		NOTE_OFFER,
		NOTE_ACCEPT,
		NOTE_MOVE,
		NOTE_LEAVE
	} kind;
	uint64_t from;
	uint64_t to;
	struct relay_address stream; /* the sender's */
	uint32_t token;
	uint32_t accepted_token;
};

struct bridge {
	struct operation operation;
	uint64_t partner;
	uint64_t deadline_ns;
	struct parcel *offer; /* both are made first, so that leaving cannot fail */
	struct parcel *farewell;
	struct relay_address own;
	struct relay_address partners;
	uint32_t token; /* names this Bridge once it has offered, wherever its stream moves */
	uint32_t partner_token; /* once they are joined */
};

static const struct operation_kind bridge_kind;

static struct bridge *bridge_of(struct operation *operation)
{
	return container_of(operation, struct bridge, operation);
}

static struct note *note_in(struct parcel *parcel)
{
	return (struct note *)parcel->contents.packed;
}

/* The addressee's Bridge, if it has offered its stream to the sender. */
static struct bridge *find_addressee(const struct scheduler *scheduler, const struct note *note)
{
	struct channel *channel = mail_resolve(scheduler->roster, note->to);
	struct operation *operation = channel ? channel->line.roles[LINE_AUDIO] : NULL;

	if (!operation || operation->kind != &bridge_kind)
		return NULL;

	struct bridge *bridge = bridge_of(operation);

	return bridge->partner == note->from && bridge->token ? bridge : NULL;
}

static void join(struct bridge *bridge, const struct note *note)
{
	struct call *call = bridge->operation.channel->line.call;

	bridge->partner_token = note->token;
	bridge->partners = note->stream;
	relay_aim(&call->calls->streams, &call->stream, note->stream);
}

static void note_arrived(struct errand *errand, void *context)
{
	struct scheduler *scheduler = context;
	struct parcel *parcel = parcel_of(errand);
	struct note *note = note_in(parcel);
	struct bridge *bridge = find_addressee(scheduler, note);
	bool waiting = bridge && !bridge->partner_token;

	if (waiting && note->kind == NOTE_OFFER) {
		join(bridge, note);
		*note = (struct note){NOTE_ACCEPT, note->to,      note->from,
				      bridge->own, bridge->token, note->token};
		errand_send(&scheduler->errands, mail_lcore_of(note->to), errand, note_arrived);
		return;
	}

	bool joined = bridge && note->token == bridge->partner_token;

	if ((waiting && note->kind == NOTE_ACCEPT && note->accepted_token == bridge->token) ||
	    (joined && note->kind == NOTE_MOVE))
		join(bridge, note);
	else if (joined && note->kind == NOTE_LEAVE)
		operation_finish(&bridge->operation, OUTCOME_LEFT);
	parcel_free(&scheduler->errands, parcel);
}

static void send_note(struct bridge *bridge, struct parcel **parcel)
{
	struct channel *channel = bridge->operation.channel;
	struct parcel *sent = *parcel;

	*parcel = NULL;
	note_in(sent)->stream = bridge->own;
	note_in(sent)->token = bridge->token;
	errand_send(&channel->scheduler->errands, mail_lcore_of(bridge->partner), &sent->errand,
		    note_arrived);
}

static struct parcel *make_note(struct channel *channel, struct note note)
{
	return parcel_copy(&channel->scheduler->errands, channel->scheduler->heap,
			   &(struct contents){.size = sizeof(note), .packed = &note});
}

/* The call has another party, and so another stream. */
static void move(struct bridge *bridge, struct call *call)
{
	struct channel *channel = bridge->operation.channel;
	struct parcel *note = make_note(
		channel, (struct note){.kind = NOTE_MOVE, mail_handle(channel), bridge->partner});

	if (!note) {
		operation_finish(&bridge->operation, OUTCOME_LEFT);
		return;
	}

	bridge->own = relay_open(&call->calls->streams, &call->stream);
	if (bridge->partner_token)
		relay_aim(&call->calls->streams, &call->stream, bridge->partners);
	send_note(bridge, &note);
}

static void bridge_event(struct operation *operation, enum call_event event)
{
	struct bridge *bridge = bridge_of(operation);
	struct call *call = operation->channel->line.call;

	if (event == CALL_EVENT_HANDED_OVER && bridge->token)
		move(bridge, call);
	if (event != CALL_EVENT_CONNECTED || !bridge->offer)
		return;

	bridge->own = relay_open(&call->calls->streams, &call->stream);
	bridge->token = bridge->own.token;
	send_note(bridge, &bridge->offer);
}

static void look(struct operation *operation)
{
	const struct bridge *bridge = bridge_of(operation);
	const struct scheduler *scheduler = operation->channel->scheduler;
	uint64_t now_ns = scheduler->runtime->clock.now_ns;

	if (bridge->partner_token)
		return;

	if (!mail_resolve(scheduler->roster, bridge->partner))
		operation_finish(operation, OUTCOME_GONE);
	else if (now_ns >= bridge->deadline_ns)
		operation_finish(operation, OUTCOME_TIMEOUT);
	else
		operation_time_out(operation, RTE_MIN(bridge->deadline_ns - now_ns, LOOK_NS));
}

static int bridge_begin(struct operation *operation, const struct koo_request *request)
{
	struct bridge *bridge = bridge_of(operation);
	struct channel *channel = operation->channel;
	uint64_t self = mail_handle(channel);
	uint64_t ns;

	if (line_require(channel, request) < 0 ||
	    !argument_handle(channel, request, 0, KOO_CHANNEL, &bridge->partner) ||
	    !argument_seconds(channel, request, 1, &ns))
		return -EINVAL;
	if (bridge->partner == self)
		return koo_fiber_fail(channel->fiber,
				      "Bridge: a channel cannot be joined to itself");

	bridge->offer =
		make_note(channel, (struct note){.kind = NOTE_OFFER, self, bridge->partner});
	bridge->farewell =
		make_note(channel, (struct note){.kind = NOTE_LEAVE, self, bridge->partner});
	if (!bridge->offer || !bridge->farewell)
		return koo_fiber_fail_heap(channel->fiber);

	bridge->deadline_ns = channel->scheduler->runtime->clock.now_ns + ns;
	line_engage(operation, LINE_AUDIO);
	if (operation->outcome == OUTCOME_PENDING) {
		call_answer(channel->line.call); /* after early media too */
		look(operation);
	}
	return 0;
}

static void bridge_withdraw(struct operation *operation)
{
	struct bridge *bridge = bridge_of(operation);
	const struct line *line = &operation->channel->line;

	if (!bridge->token)
		return;

	if (line_is_up(line))
		relay_close(&line->call->calls->streams, &line->call->stream);

	/* Even if it was never joined: its offer may be being accepted just now. */
	send_note(bridge, &bridge->farewell);
}

static void bridge_dispose(struct operation *operation, struct scheduler *scheduler)
{
	parcel_free(&scheduler->errands, bridge_of(operation)->offer);
	parcel_free(&scheduler->errands, bridge_of(operation)->farewell);
}

static const struct operation_kind bridge_kind = {
	.begin = bridge_begin,
	.joins = true,
	.size = sizeof(struct bridge),
	.call_event = bridge_event,
	.timed_out = look,
	.withdraw = bridge_withdraw,
	.dispose = bridge_dispose,
	.vets = {vet_channel, vet_seconds},
};

const struct koo_builtin bridge_builtins[] = {
	{"Bridge", "channel, seconds",
	 "Joins this call to that channel's, which must call Bridge too within `seconds`. Gives "
	 "\"left\" when the other side leaves, \"hangup\" when this one does, \"timeout\", or "
	 "\"gone\" if that run ended first.",
	 .blocks = true, .host = &bridge_kind},
	{0},
};
