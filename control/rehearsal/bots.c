#include "control/rehearsal/bots.h"

#include "control/stream/address.h"
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/options.h"
#include "dataplane/channel/stream_order.h"
#include "media/g711.h"

#define PATIENCE_NS (3600 * NS_PER_SECOND)
#define KEYS_MAX 128

/* Of a frame that counts as speech: -44 dBFS. */
#define SPEECH_POWER (200 * 200)

/* All that a script can learn of a stream, which may have ended by then. */
struct sighting {
	char text[STREAM_TEXT_MAX];
	size_t url; /* these two are places in that */
	size_t parameters;
	bool listen_only;
	uint32_t speech_ms;
	char keys[KEYS_MAX + 1];
};

struct bot {
	TAILQ_ENTRY(bot) link;
	struct stream_order *order; /* while it is open */
	const struct channel *player; /* that has expected it, or NULL */
	struct sighting sighting;
};

/* ExpectStream or EndStream. There is one thread, so the desk may look at its channel. */
struct cue {
	struct trip trip;
	enum stream_cause cause;
	char detail[STREAM_DETAIL_MAX + 1];
	struct sighting sighting;
};

struct bots {
	struct desk desk;
	struct mailboxes bells; /* which nobody answers */
	TAILQ_HEAD(, bot) all; /* oldest first */
	struct errand_list expectations;
};

static const struct operation_kind expect_stream;
static const struct operation_kind end_stream;

static struct bots *bots_of(struct desk *desk)
{
	return container_of(desk, struct bots, desk);
}

static struct cue *cue_of(struct operation *operation)
{
	return container_of(operation, struct cue, trip.operation);
}

static void answer(struct bots *bots, struct stream_order *order, enum stream_cause cause,
		   const char *detail)
{
	order->cause = cause;
	snprintf(order->detail, sizeof(order->detail), "%s", detail);
	trip_send_home(&bots->desk.errands, &order->trip);
}

static void close_bot(struct bots *bots, struct bot *bot, enum stream_cause cause,
		      const char *detail)
{
	if (bot->order)
		answer(bots, bot->order, cause, detail);
	bot->order = NULL;
}

static void forget(struct bots *bots, struct bot *bot)
{
	TAILQ_REMOVE(&bots->all, bot, link);
	free(bot);
}

static void open_bot(struct bots *bots, struct stream_order *order)
{
	struct stream_address address;
	const char *fault = stream_address_parse(&address, order->url);
	struct bot *bot = fault ? NULL : calloc(1, sizeof(*bot));

	stream_address_free(&address);
	if (!bot) {
		answer(bots, order, STREAM_FAILED, fault ?: "out of memory");
		return;
	}

	bot->order = order;
	bot->sighting.url = order->url - order->text;
	bot->sighting.parameters = order->parameters - order->text;
	bot->sighting.listen_only = order->listen_only;
	memcpy(bot->sighting.text, order->text, sizeof(order->text));
	TAILQ_INSERT_TAIL(&bots->all, bot, link);
	duct_open(&order->duct, &bots->bells, 0);
}

static void listen_to(struct bots *bots, struct bot *bot)
{
	struct duct *duct = &bot->order->duct;
	struct sighting *sighting = &bot->sighting;
	struct pcm_frame frame = {.samples_per_ms = DUCT_BYTES_PER_MS};

	for (const struct duct_event *event; (event = duct_peek(duct)); duct_pass(duct)) {
		if (event->kind == DUCT_HEARD) {
			g711_to_samples(CODEC_PCMU, frame.samples, event->audio, DUCT_FRAME_BYTES);
			sighting->speech_ms += pcm_power(&frame) >= SPEECH_POWER ? PCM_FRAME_MS : 0;
		} else if (event->kind == DUCT_KEY && strlen(sighting->keys) < KEYS_MAX) {
			sighting->keys[strlen(sighting->keys)] = event->key;
		}
	}

	if (duct_has_ended(duct))
		close_bot(bots, bot, STREAM_DROPPED, "");
}

/* With NULL, the oldest that nobody has expected; else the last that this one has. */
static struct bot *played_by(const struct bots *bots, const struct channel *player)
{
	struct bot *found = NULL;
	struct bot *bot;

	TAILQ_FOREACH (bot, &bots->all, link)
		if (bot->player == player && (player || !found))
			found = bot;
	return found;
}

static void reply(struct bots *bots, struct cue *cue, const struct bot *bot)
{
	if (bot)
		cue->sighting = bot->sighting;
	cue->trip.outcome = OUTCOME_DONE;
	trip_send_home(&bots->desk.errands, &cue->trip);
}

static void end_bot(struct bots *bots, struct cue *cue)
{
	struct channel *player = cue->trip.operation.channel;
	struct bot *bot = player ? played_by(bots, player) : NULL;

	if (player && !bot)
		channel_raise(player, "EndStream needs a stream: ExpectStream() comes first");
	if (bot && bot->order)
		listen_to(bots, bot);
	if (bot)
		close_bot(bots, bot, cue->cause, cue->detail);

	reply(bots, cue, bot);
	if (bot)
		forget(bots, bot);
}

static void take(struct desk *desk, struct errand *errand)
{
	struct operation *operation = &trip_of(errand)->operation;

	if (operation->kind == &expect_stream)
		STAILQ_INSERT_TAIL(&bots_of(desk)->expectations, errand, link);
	else if (operation->kind == &end_stream)
		end_bot(bots_of(desk), cue_of(operation));
	else
		open_bot(bots_of(desk), stream_order_of(errand));
}

static void polled(struct desk *desk)
{
	struct bots *bots = bots_of(desk);
	struct errand_list waiting = STAILQ_HEAD_INITIALIZER(waiting);
	struct bot *bot;

	TAILQ_FOREACH (bot, &bots->all, link)
		if (bot->order)
			listen_to(bots, bot);

	STAILQ_CONCAT(&waiting, &bots->expectations);
	for (struct errand *errand; (errand = STAILQ_FIRST(&waiting));) {
		struct operation *operation = &trip_of(errand)->operation;
		bool wanted = operation->outcome == OUTCOME_PENDING;

		STAILQ_REMOVE_HEAD(&waiting, link);
		bot = wanted ? played_by(bots, NULL) : NULL;
		if (bot)
			bot->player = operation->channel;
		if (bot || !wanted)
			reply(bots, cue_of(operation), bot);
		else
			STAILQ_INSERT_TAIL(&bots->expectations, errand, link);
	}
}

static int open_desk(struct desk *desk)
{
	TAILQ_INIT(&bots_of(desk)->all);
	STAILQ_INIT(&bots_of(desk)->expectations);
	return mailboxes_init(&bots_of(desk)->bells, 1, 1, sizeof(uint32_t));
}

static void fini(struct desk *desk)
{
	struct bots *bots = bots_of(desk);

	for (struct bot *bot = TAILQ_FIRST(&bots->all), *next; bot; bot = next) {
		next = TAILQ_NEXT(bot, link);
		free(bot);
	}
	mailboxes_fini(&bots->bells);
}

const struct desk_kind bots_desk = {
	.name = "streams",
	.id = DESK_STREAMS,
	.size = sizeof(struct bots),
	.open = open_desk,
	.take = take,
	.polled = polled,
	.fini = fini,
};

static int expect_begin(struct operation *operation, const struct koo_request *request)
{
	uint64_t ns = PATIENCE_NS;

	if (request->count > 0 && !argument_seconds(operation->channel, request, 0, &ns))
		return -EINVAL;

	operation_time_out(operation, ns);
	trip_set_out_to_desk(&cue_of(operation)->trip, DESK_STREAMS, NULL);
	return 0;
}

static void expect_timed_out(struct operation *operation)
{
	channel_raise(operation->channel, "expected a stream, but none was opened in time");
	operation_finish(operation, OUTCOME_TIMEOUT);
}

static struct koo_value expect_collect(struct operation *operation)
{
	const struct sighting *sighting = &cue_of(operation)->sighting;
	const struct channel *channel = operation->channel;
	struct koo_value result = koo_map(channel->fiber);
	struct koo_value parameters = koo_map(channel->fiber);

	if (result.type != KOO_MAP || parameters.type != KOO_MAP)
		return result;

	STREAM_FOREACH_NAME(name, sighting->text + sighting->parameters)
	koo_map_set_field(channel->fiber, &parameters, name,
			  text_value(channel, stream_text_after(name)));
	koo_map_set_field(channel->fiber, &result, "url",
			  text_value(channel, sighting->text + sighting->url));
	koo_map_set_field(channel->fiber, &result, "parameters", parameters);
	koo_map_set_field(channel->fiber, &result, "listen_only", koo_bool(sighting->listen_only));
	return result;
}

static const struct operation_kind expect_stream = {
	.begin = expect_begin,
	.size = sizeof(struct cue),
	.timed_out = expect_timed_out,
	.collect = expect_collect,
};

static bool read_ending(const struct channel *channel, const struct koo_request *request,
			struct cue *cue)
{
	static const enum stream_cause causes[] = {STREAM_HANDED_OVER, STREAM_CLOSED,
						   STREAM_FAILED};
	struct option_value options[] = {
		{.name = "next"}, {.name = "reason"}, {.name = "error"}, {0}};

	if (!options_read(channel, request, 0, options))
		return false;

	for (size_t i = 0; i < RTE_DIM(causes); i++) {
		if (options[i].value.type == KOO_NULL)
			continue;
		if (cue->cause)
			return koo_fiber_fail(
				       channel->fiber,
				       "EndStream takes only one of next, reason and error") == 0;

		cue->cause = causes[i];
		koo_format(options[i].value, cue->detail, STREAM_DETAIL_MAX);
	}
	return true;
}

static int end_begin(struct operation *operation, const struct koo_request *request)
{
	struct cue *cue = cue_of(operation);

	if (!read_ending(operation->channel, request, cue))
		return -EINVAL;

	cue->cause = cue->cause ?: STREAM_CLOSED;
	trip_set_out_to_desk(&cue->trip, DESK_STREAMS, NULL);
	return 0;
}

static struct koo_value end_collect(struct operation *operation)
{
	const struct sighting *sighting = &cue_of(operation)->sighting;
	const struct channel *channel = operation->channel;
	struct koo_value result = koo_map(channel->fiber);

	if (result.type == KOO_MAP) {
		koo_map_set_field(channel->fiber, &result, "keys",
				  text_value(channel, sighting->keys));
		koo_map_set_field(channel->fiber, &result, "speech",
				  koo_float(sighting->speech_ms / 1000.0));
	}
	return result;
}

static OPERATION_VET(vet_ending)
{
	return read_ending(channel, request, &(struct cue){0});
}

static const struct operation_kind end_stream = {
	.begin = end_begin,
	.size = sizeof(struct cue),
	.collect = end_collect,
	.vets = {vet_ending},
};

const struct koo_builtin bot_builtins[] = {
	{"ExpectStream", "[seconds]",
	 "Fails unless a script opens a `Stream` in that time, or has opened one that was not yet "
	 "expected. Gives a map with its `url`, `parameters` and `listen_only`.",
	 .blocks = true, .host = &expect_stream},
	{"EndStream", "[options]",
	 "Ends the stream that this script last expected, as its server would: with `next`, a "
	 "`reason` or an `error`. Gives what the server has had: a map with `keys`, and the "
	 "seconds "
	 "of `speech`.",
	 .host = &end_stream},
	{0},
};
