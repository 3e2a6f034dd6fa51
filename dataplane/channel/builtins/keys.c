/* Reading and sending telephone keys. */
#include "dataplane/call/sound.h"
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/line.h"
#include "dataplane/channel/secret.h"

#define KEYS_MAX 128
_Static_assert(KEYS_MAX <= SECRET_KEYS_MAX, "all of one Getkeys can be masked");

/* A key that comes as a tone is read as it begins, and may be held this much longer. */
#define HELD_TONE_NS (500 * NS_PER_MS)
#define HELD_TONE_WAITS 20

struct key_reader {
	struct operation operation;
	struct koo_value variable;
	uint64_t patience_ns; /* for each key */
	uint16_t end_keys;
	uint8_t wanted;
	uint8_t count;
	bool secret; /* any of them was read so */
	char keys[KEYS_MAX];
};

static struct key_reader *reader_of(struct operation *operation)
{
	return container_of(operation, struct key_reader, operation);
}

static enum outcome read_waiting_keys(struct key_reader *reader, struct call *call)
{
	for (char key; (key = call_take_key(call));) {
		if (key_set_has(reader->end_keys, key))
			return OUTCOME_END_KEY;

		reader->keys[reader->count++] = key;
		reader->secret |= secret_is_on(&reader->operation.channel->line);
		if (reader->count == reader->wanted)
			return OUTCOME_COUNT;
	}
	return OUTCOME_PENDING;
}

static void get_keys_event(struct operation *operation, enum call_event event)
{
	struct key_reader *reader = reader_of(operation);

	if (event != CALL_EVENT_CONNECTED && event != CALL_EVENT_KEY_HEARD)
		return;

	enum outcome outcome = read_waiting_keys(reader, operation->channel->line.call);

	if (outcome == OUTCOME_PENDING)
		operation_time_out(operation, reader->patience_ns);
	else
		operation_finish(operation, outcome);
}

static bool read_count(const struct channel *channel, const struct koo_request *request,
		       int64_t *count)
{
	return koo_range_argument(channel->fiber, request->args, 1, 1, KEYS_MAX, count);
}

static OPERATION_VET(vet_count)
{
	return read_count(channel, request, &(int64_t){0});
}

static int get_keys_begin(struct operation *operation, const struct koo_request *request)
{
	struct key_reader *reader = reader_of(operation);
	struct channel *channel = operation->channel;
	int64_t wanted;

	if (line_require(channel, request) < 0 || !read_count(channel, request, &wanted) ||
	    !argument_seconds(channel, request, 2, &reader->patience_ns) ||
	    !argument_key_set(channel, request, 3, &reader->end_keys))
		return -EINVAL;

	reader->variable = request->args[0];
	reader->wanted = wanted;

	/* Keys pressed just before a hang-up still count. */
	if (channel->line.call && !line_is_up(&channel->line))
		operation_finish(operation,
				 read_waiting_keys(reader, channel->line.call) ?: OUTCOME_HANGUP);
	else
		line_engage(operation, LINE_KEY_READER);
	return 0;
}

static struct koo_value get_keys_collect(struct operation *operation)
{
	struct key_reader *reader = reader_of(operation);
	struct koo_fiber *fiber = operation->channel->fiber;

	if (reader->secret)
		secret_note_keys(operation->channel->line.secret, reader->keys, reader->count);
	koo_fiber_store(fiber, reader->variable, koo_string(fiber, reader->keys, reader->count));
	return operation_collect_word(operation);
}

static const struct operation_kind get_keys = {
	.begin = get_keys_begin,
	.size = sizeof(struct key_reader),
	.call_event = get_keys_event,
	.collect = get_keys_collect,
	.vets = {NULL, vet_count, vet_seconds, vet_keys},
};

struct key_sender {
	struct operation operation;
	uint8_t next;
	char keys[KEYS_MAX + 1];
};

static void send_keys_event(struct operation *operation, enum call_event event)
{
	struct key_sender *sender = container_of(operation, struct key_sender, operation);
	struct call *call = operation->channel->line.call;

	if (event != CALL_EVENT_CONNECTED && event != CALL_EVENT_KEY_SENT)
		return;

	/* A key of the SendKeys that this one stopped is let finish, or the peer would hold it. */
	if (call_is_sending_key(call))
		return;

	if (!sender->keys[sender->next])
		operation_finish(operation, OUTCOME_DONE);

	else
		call_send_key(call, dtmf_code(sender->keys[sender->next++]));
}

static int send_keys_begin(struct operation *operation, const struct koo_request *request)
{
	struct key_sender *sender = container_of(operation, struct key_sender, operation);
	const char *keys = argument_keys(operation->channel, request, 0);

	if (!keys || line_require(operation->channel, request) < 0)
		return -EINVAL;
	if (strlen(keys) > KEYS_MAX)
		return koo_fiber_fail(operation->channel->fiber,
				      "SendKeys takes at most %d keys at a time", KEYS_MAX);

	memcpy(sender->keys, keys, strlen(keys));
	line_engage(operation, LINE_KEY_SENDER);
	return 0;
}

static const struct operation_kind send_keys = {
	.begin = send_keys_begin,
	.size = sizeof(struct key_sender),
	.call_event = send_keys_event,
	.vets = {vet_keys},
};

static void drop_keys(const struct channel *channel)
{
	while (channel->line.call && call_take_key(channel->line.call))
		continue;
}

OPERATION_INSTANT(clear_keys)
{
	drop_keys(channel);
	return 0;
}

struct secrecy {
	struct operation operation;
	uint8_t waits; /* for a tone to end */
};

static void end_secret(struct operation *operation)
{
	const struct line *line = &operation->channel->line;

	if (line_is_up(line) && sound_hears_tone(&line->call->stream) &&
	    container_of(operation, struct secrecy, operation)->waits++ < HELD_TONE_WAITS) {
		operation_time_out(operation, HELD_TONE_NS);
		return;
	}
	drop_keys(operation->channel);
	secret_set(operation->channel, false);
	operation_finish(operation, OUTCOME_DONE);
}

/* "off" and "false" would be true. */
static OPERATION_VET(vet_switch)
{
	struct koo_value on = request->args[index];

	return on.type == KOO_BOOL || on.type == KOO_INT ||
	       koo_wrong_argument(channel->fiber, index, "true or false", on) == 0;
}

static int secret_begin(struct operation *operation, const struct koo_request *request)
{
	struct channel *channel = operation->channel;
	const struct line *line = &channel->line;
	struct koo_value on = request->args[0];

	if (!vet_switch(channel, request, 0))
		return -EINVAL;

	if (koo_truthy(on) == secret_is_on(line)) {
		operation_finish(operation, OUTCOME_DONE);
	} else if (koo_truthy(on)) {
		drop_keys(channel);
		if (secret_set(channel, true) < 0)
			return koo_fiber_fail_heap(channel->fiber);
		operation_finish(operation, OUTCOME_DONE);
	} else if (line_is_up(line) && line->call->key_source == KEYS_BY_TONE) {
		operation_time_out(operation, HELD_TONE_NS);
	} else {
		end_secret(operation);
	}
	return 0;
}

static const struct operation_kind keep_secret = {
	.begin = secret_begin,
	.size = sizeof(struct secrecy),
	.timed_out = end_secret,
	.collect = operation_collect_nothing,
	.vets = {vet_switch},
};

const struct koo_builtin key_builtins[] = {
	{"Getkeys", "&keys, count, seconds [, end_key]",
	 "Replaces `keys` with up to `count` keys, waiting `seconds` for each. Keys pressed early "
	 "come first. Any key in `end_key` ends it, and is dropped. Gives \"count\", \"end_key\", "
	 "\"timeout\" or \"hangup\".",
	 .blocks = true, .host = &get_keys},
	{"ClearKeys", "", "Drops the keys that were pressed early.", .host = &clear_keys},
	{"SendKeys", "keys",
	 "Presses the keys one after another: as events (RFC 4733) if the other side takes those, "
	 "and else as tones or by INFO. Gives \"done\" or \"hangup\".",
	 .blocks = true, .host = &send_keys},
	{"Secret", "on",
	 "While it is true, recordings and streams are silent and no other party hears the caller "
	 "or the keys. "
	 "Keys read meanwhile are masked in errors and in Log. Each change drops the keys that "
	 "wait.",
	 .host = &keep_secret},
	{0},
};
