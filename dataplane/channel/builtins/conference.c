/* Conference, and what other channels can do to its members and learn of them. */
#include "dataplane/channel/builtins/conference.h"

#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/builtins/options.h"
#include "dataplane/channel/census.h"
#include "dataplane/channel/line.h"
#include "dataplane/channel/mail.h"

/* That Members lists, so that it keeps no packet waiting. */
#define LISTED_MAX 1000
#define ENTRY_UNITS 200

struct conference {
	struct operation operation;
	struct attendance attendance;
	struct wing *wing; /* once it is in */
	uint64_t key;
	uint16_t stop_keys;
	bool muted; /* until it is in */
	bool listen_only;
};

static const struct operation_kind conference_kind;

static struct conference *conference_of(struct operation *operation)
{
	return container_of(operation, struct conference, operation);
}

bool conference_argument(const struct channel *channel, const struct koo_request *request,
			 uint64_t *key)
{
	const char *name = argument_text(channel, request, 0);

	if (name && !name[0])
		koo_wrong_argument(channel->fiber, 0, "the name of a room", request->args[0]);
	if (!name || !name[0])
		return false;

	size_t length = strlen(name);

	channel_charge(channel, length);
	*key = random_hash(&channel->scheduler->runtime->random, name, length);
	return true;
}

static int enter(struct conference *conference, struct channel *channel)
{
	struct member *member = &conference->attendance.member;
	struct wing *wing = wing_take(channel->scheduler, conference->key);

	if (!wing)
		return -ENOMEM;

	conference->wing = wing;
	TAILQ_INSERT_TAIL(&wing->members, &conference->attendance, link);
	wing->member_count++;
	return member_join(member, &channel->line.call->stream, &wing->room, &wing->room)
		       ?: member_mute(member, conference->muted || conference->listen_only);
}

static void conference_event(struct operation *operation, enum call_event event)
{
	struct conference *conference = conference_of(operation);
	struct call *call = operation->channel->line.call;

	if (!call_has_audio(call))
		return;

	if (key_set_waits(conference->stop_keys, call))
		operation_finish(operation, OUTCOME_KEY);
	else if (event == CALL_EVENT_CONNECTED && !conference->wing &&
		 enter(conference, operation->channel) < 0)
		operation_finish(operation, OUTCOME_FULL);
}

static bool read_options(struct conference *conference, const struct koo_request *request)
{
	struct channel *channel = conference->operation.channel;
	struct option_value options[] = {
		{.name = "muted"}, {.name = "listen_only"}, {.name = "stop_keys"}, {0}};

	return options_read(channel, request, 1, options) &&
	       option_flag(channel, request, &options[0], &conference->muted) &&
	       option_flag(channel, request, &options[1], &conference->listen_only) &&
	       option_key_set(channel, request, &options[2], &conference->stop_keys);
}

static int conference_begin(struct operation *operation, const struct koo_request *request)
{
	struct conference *conference = conference_of(operation);
	struct channel *channel = operation->channel;

	if (line_require(channel, request) < 0 ||
	    !conference_argument(channel, request, &conference->key) ||
	    !read_options(conference, request))
		return -EINVAL;

	conference->attendance.channel = mail_handle(channel);
	line_engage(operation, LINE_AUDIO);
	if (operation->outcome == OUTCOME_PENDING)
		call_answer(channel->line.call); /* after early media too */
	return 0;
}

static void conference_withdraw(struct operation *operation)
{
	struct conference *conference = conference_of(operation);
	struct wing *wing = conference->wing;

	if (!wing)
		return;

	member_leave(&conference->attendance.member);
	TAILQ_REMOVE(&wing->members, &conference->attendance, link);
	wing->member_count--;
	wing_give(wing);
}

static OPERATION_VET(vet_options)
{
	return read_options(&(struct conference){.operation.channel = channel}, request);
}

static const struct operation_kind conference_kind = {
	.begin = conference_begin,
	.joins = true,
	.size = sizeof(struct conference),
	.call_event = conference_event,
	.withdraw = conference_withdraw,
	.vets = {NULL, vet_options},
};

/* Mute and Kick. */
struct order {
	struct trip trip;
	uint64_t channel;
	bool muted;
};

static struct order *order_of(struct operation *operation)
{
	return container_of(operation, struct order, trip.operation);
}

static struct conference *find_addressee(struct trip *trip, const struct scheduler *there)
{
	struct channel *channel = mail_resolve(there->roster, order_of(&trip->operation)->channel);
	struct operation *operation = channel ? channel->line.roles[LINE_AUDIO] : NULL;

	return operation && operation->kind == &conference_kind ? conference_of(operation) : NULL;
}

static enum outcome mute_there(struct trip *trip, struct scheduler *there)
{
	struct conference *conference = find_addressee(trip, there);
	bool muted = order_of(&trip->operation)->muted;

	if (!conference || (conference->listen_only && !muted))
		return OUTCOME_GONE;

	conference->muted = muted;
	return conference->wing && member_mute(&conference->attendance.member, muted) < 0
		       ? OUTCOME_FULL
		       : OUTCOME_DONE;
}

static enum outcome kick_there(struct trip *trip, struct scheduler *there)
{
	struct conference *conference = find_addressee(trip, there);

	if (!conference)
		return OUTCOME_GONE;

	operation_finish(&conference->operation, OUTCOME_KICKED);
	return OUTCOME_DONE;
}

static int send_order(struct operation *operation, const struct koo_request *request,
		      enum outcome (*perform)(struct trip *trip, struct scheduler *there))
{
	struct order *order = order_of(operation);

	if (!argument_handle(operation->channel, request, 0, KOO_CHANNEL, &order->channel))
		return -EINVAL;

	trip_set_out(&order->trip, mail_lcore_of(order->channel), perform);
	return 0;
}

static int mute_begin(struct operation *operation, const struct koo_request *request)
{
	order_of(operation)->muted = koo_truthy(request->args[1]);
	return send_order(operation, request, mute_there);
}

static int kick_begin(struct operation *operation, const struct koo_request *request)
{
	return send_order(operation, request, kick_there);
}

static const struct operation_kind mute_kind = {
	.begin = mute_begin,
	.size = sizeof(struct order),
	.collect = operation_collect_success,
	.vets = {vet_channel},
};

static const struct operation_kind kick_kind = {
	.begin = kick_begin,
	.size = sizeof(struct order),
	.collect = operation_collect_success,
	.vets = {vet_channel},
};

static struct census *census_of(struct operation *operation)
{
	return container_of(operation, struct census, trip.operation);
}

static void counted(struct census *census)
{
	operation_finish(&census->trip.operation, OUTCOME_DONE);
}

static int count_begin(struct operation *operation, const struct koo_request *request)
{
	if (!conference_argument(operation->channel, request, &census_of(operation)->key))
		return -EINVAL;

	census_take(census_of(operation), counted);
	return 0;
}

static struct koo_value count_collect(struct operation *operation)
{
	return koo_int(census_of(operation)->count);
}

static const struct operation_kind count_kind = {
	.begin = count_begin,
	.size = sizeof(struct census),
	.collect = count_collect,
};

static int list_begin(struct operation *operation, const struct koo_request *request)
{
	struct census *census = census_of(operation);
	struct channel *channel = operation->channel;

	census->entry_room = LISTED_MAX;
	census->entries =
		heap_alloc(channel->scheduler->heap, LISTED_MAX * sizeof(*census->entries));
	return census->entries ? count_begin(operation, request)
			       : koo_fiber_fail_heap(channel->fiber);
}

static struct koo_value describe(struct koo_fiber *fiber, const struct census_entry *entry)
{
	struct koo_value map = koo_map(fiber);

	if (map.type == KOO_MAP &&
	    koo_map_set_field(fiber, &map, "channel", koo_handle(KOO_CHANNEL, entry->channel)) ==
		    0 &&
	    koo_map_set_field(fiber, &map, "muted", koo_bool(entry->muted)) == 0)
		koo_map_set_field(fiber, &map, "speaking", koo_bool(entry->speaking));
	return map;
}

static struct koo_value list_collect(struct operation *operation)
{
	const struct census *census = census_of(operation);
	struct koo_fiber *fiber = operation->channel->fiber;
	struct koo_value list = koo_array(fiber, census->entry_count);

	channel_charge(operation->channel, (size_t)census->entry_count * ENTRY_UNITS);
	for (uint32_t i = 0; list.type == KOO_ARRAY && i < census->entry_count; i++)
		if (koo_array_push(fiber, &list, describe(fiber, &census->entries[i])) < 0)
			break;
	return list;
}

static void list_dispose(struct operation *operation, struct scheduler *scheduler)
{
	heap_free(scheduler->heap, census_of(operation)->entries,
		  LISTED_MAX * sizeof(struct census_entry));
}

static const struct operation_kind list_kind = {
	.begin = list_begin,
	.size = sizeof(struct census),
	.collect = list_collect,
	.dispose = list_dispose,
};

const struct koo_builtin conference_builtins[] = {
	{"Conference", "room [, options]",
	 "Puts the call in the room of that name, where each member hears the others. Options are "
	 "`muted`, `listen_only` and `stop_keys`. Gives \"key\", \"kicked\", \"hangup\", or "
	 "\"full\" if the scheduler cannot serve another member.",
	 .blocks = true, .host = &conference_kind},
	{"Mute", "channel, on",
	 "Mutes a channel that is in a Conference, or lets it speak. Gives false if that could not "
	 "be done.",
	 .host = &mute_kind},
	{"Kick", "channel", "Ends that channel's Conference. Gives false if it is in none.",
	 .host = &kick_kind},
	{"Members", "room",
	 "An array of up to " RTE_STR(
		 LISTED_MAX) " of them, each a map with `channel`, `muted` and "
			     "`speaking`.",
	 .host = &list_kind},
	{"MemberCount", "room", "How many are in it.", .host = &count_kind},
	{0},
};
