/* Messages between channels. */
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/mail.h"
#include "dataplane/channel/trip.h"

struct sending {
	struct trip trip;
	uint64_t addressee;
	struct parcel *parcel; /* until it is delivered */
};

static struct sending *sending_of(struct operation *operation)
{
	return container_of(operation, struct sending, trip.operation);
}

static enum outcome note_delivery(struct sending *sending, enum outcome outcome)
{
	if (outcome == OUTCOME_OK)
		sending->parcel = NULL;
	return outcome;
}

static enum outcome post_there(struct trip *trip, struct scheduler *there)
{
	struct sending *sending = sending_of(&trip->operation);

	return note_delivery(sending, mail_post(there, sending->addressee, sending->parcel));
}

static int find_group(const struct channel *channel, struct koo_value name)
{
	if (name.type != KOO_STRING)
		return koo_wrong_argument(channel->fiber, 0, "a channel, or a group's name", name);

	int group = routes_find(&channel->scheduler->roster->by_name, koo_string_bytes(name),
				koo_string_length(name));

	if (group < 0)
		return koo_fiber_fail(channel->fiber, "Send: there is no group \"%.80s\"",
				      koo_string_bytes(name));
	return group;
}

static int send_begin(struct operation *operation, const struct koo_request *request)
{
	struct sending *sending = sending_of(operation);
	struct scheduler *scheduler = operation->channel->scheduler;
	struct koo_value to = request->args[0];
	int group = to.type == KOO_CHANNEL ? 0 : find_group(operation->channel, to);

	if (group < 0)
		return -EINVAL;

	int error = argument_parcel(operation->channel, request, 1, scheduler->mail_heap,
				    &sending->parcel);

	if (error == -ENOMEM) {
		operation_finish(operation, OUTCOME_FULL);
	} else if (error < 0) {
		return error;
	} else if (to.type == KOO_CHANNEL) {
		sending->addressee = to.handle;
		sending->parcel->sender = mail_handle(operation->channel);
		trip_set_out(&sending->trip, mail_lcore_of(to.handle), post_there);
	} else {
		operation_finish(operation,
				 note_delivery(sending, mail_post_to_group(scheduler, group,
									   sending->parcel)));
	}
	return 0;
}

static void send_dispose(struct operation *operation, struct scheduler *scheduler)
{
	parcel_free(&scheduler->errands, sending_of(operation)->parcel);
}

static const struct operation_kind send_message = {
	.begin = send_begin,
	.size = sizeof(struct sending),
	.dispose = send_dispose,
};

struct receiving {
	struct receiver receiver;
	struct koo_value variable;
};

static struct receiving *receiving_of(struct operation *operation)
{
	return container_of(operation, struct receiving, receiver.operation);
}

static int explain_watch(const struct channel *channel, int error)
{
	if (error == -ENOSPC)
		return koo_fiber_fail(channel->fiber, "a run can watch at most %d others",
				      MAIL_WATCHES_MAX);
	return error < 0 ? koo_fiber_fail_heap(channel->fiber) : 0;
}

static int receive_begin(struct operation *operation, const struct koo_request *request)
{
	struct receiver *receiver = &receiving_of(operation)->receiver;
	struct channel *channel = operation->channel;
	uint64_t sender = 0;
	uint64_t ns;

	if (!argument_seconds(channel, request, 1, &ns) ||
	    (request->count > 2 && !argument_handle(channel, request, 2, KOO_CHANNEL, &sender)))
		return -EINVAL;

	receiving_of(operation)->variable = request->args[0];
	receiver->sender = sender;
	receiver->deadline_ns = channel->scheduler->runtime->clock.now_ns + ns;
	return explain_watch(channel, mail_receive(receiver));
}

static struct koo_value open_parcel(struct koo_fiber *fiber, const struct parcel *parcel)
{
	if (parcel->kind == PARCEL_MESSAGE)
		return contents_unpack(&parcel->contents, fiber);

	struct koo_value notice = koo_map(fiber);

	if (notice.type == KOO_MAP)
		koo_map_set_field(fiber, &notice, "ended", parcel->contents.scalar);
	return notice;
}

static struct koo_value receive_collect(struct operation *operation)
{
	struct receiving *receiving = receiving_of(operation);
	const struct parcel *parcel = receiving->receiver.parcel;
	struct koo_fiber *fiber = operation->channel->fiber;

	mail_note_read(&receiving->receiver);
	koo_fiber_store(fiber, receiving->variable,
			parcel ? open_parcel(fiber, parcel) : koo_null());
	return koo_bool(parcel);
}

static const struct operation_kind receive = {
	.begin = receive_begin,
	.size = sizeof(struct receiving),
	.bulky = true,
	.timed_out = mail_look,
	.withdraw = mail_stop_receiving,
	.collect = receive_collect,
	.dispose = mail_release,
	.vets = {NULL, vet_seconds, vet_channel},
};

OPERATION_INSTANT(own_channel)
{
	*result = koo_handle(KOO_CHANNEL, mail_handle(channel));
	return 0;
}

static bool read_watched(const struct channel *channel, const struct koo_request *request,
			 bool *call)
{
	const char *what = request->count > 1 ? argument_text(channel, request, 1) : "run";

	if (!what)
		return false;

	*call = strcmp(what, "call") == 0;
	return *call || strcmp(what, "run") == 0 ||
	       koo_wrong_argument(channel->fiber, 1, "\"run\" or \"call\"", request->args[1]) == 0;
}

static OPERATION_VET(vet_watched)
{
	return read_watched(channel, request, &(bool){0});
}

OPERATION_INSTANT(watch, .vets = {vet_channel, vet_watched})
{
	uint64_t handle;
	bool call;

	if (!argument_handle(channel, request, 0, KOO_CHANNEL, &handle) ||
	    !read_watched(channel, request, &call))
		return -EINVAL;

	return explain_watch(
		channel, mail_watch(channel, handle, call ? PARCEL_CALL_ENDED : PARCEL_RUN_ENDED));
}

const struct koo_builtin message_builtins[] = {
	{"Channel", "", "Names this run of the script, and never a later one.",
	 .host = &own_channel},
	{"Send", "to, value",
	 "Sends a copy to a channel, or to one member of the group of that name. Gives \"ok\", "
	 "\"full\", or \"gone\" if that run has ended. One sender's messages arrive in order.",
	 .host = &send_message},
	{"Receive", "&value, seconds [, sender]",
	 "Takes the next message for this run, or else for its group. Gives true; or false, with "
	 "null in `value`, if the time runs out. With `sender`, it takes only what that "
	 "channel has sent, and gives false as soon as that run has ended.",
	 .blocks = true, .host = &receive},
	{"Watch", "channel [, what]",
	 "When that run ends, or at once if it has, this one is sent `{\"ended\": channel}`. "
	 "If `what` is \"call\", that is as soon as its call or its main flow ends.",
	 .host = &watch},
	{0},
};
