/* Playing prompts, tones and speech. */
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/builtins/options.h"
#include "dataplane/channel/line.h"
#include "dataplane/channel/prompt_order.h"

struct play {
	struct prompt_order order;
	uint16_t stop_keys;
	bool loaded;
	bool sounding;
	bool speech; /* which may take seconds to come, so a key ends that wait too */
};

static struct play *play_of(struct operation *operation)
{
	return container_of(operation, struct play, order.trip.operation);
}

/* The call and the prompts may be ready in either order. */
static void play_event(struct operation *operation, enum call_event event)
{
	struct play *play = play_of(operation);
	struct call *call = operation->channel->line.call;

	if (!call_has_audio(call) || !(play->loaded || play->speech))
		return;

	if (key_set_waits(play->stop_keys, call)) {
		operation_finish(operation, OUTCOME_KEY);
	} else if (!play->loaded) {
		return;
	} else if (event == CALL_EVENT_PLAYED || play->order.count == 0) {
		operation_finish(operation, OUTCOME_DONE);
	} else if (!play->sounding) {
		play->sounding = true;
		call_play(call, play->order.prompts, play->order.count);
	}
}

static void play_found(struct prompt_order *order)
{
	struct operation *operation = &order->trip.operation;

	play_of(operation)->loaded = true;
	if (order->slip && order->slip->unspoken)
		operation_finish(operation, OUTCOME_GONE);
	else if (operation->seat)
		play_event(operation, CALL_EVENT_CONNECTED);
}

static int play_begin(struct operation *operation, const struct koo_request *request)
{
	struct play *play = play_of(operation);

	if (line_require(operation->channel, request) < 0 ||
	    !argument_key_set(operation->channel, request, 1, &play->stop_keys) ||
	    prompt_order_place(&play->order, request, play_found) < 0)
		return -EINVAL;

	line_engage(operation, LINE_AUDIO);
	return 0;
}

static int tone_begin(struct operation *operation, const struct koo_request *request)
{
	struct play *play = play_of(operation);
	struct channel *channel = operation->channel;
	const char *text = argument_text(channel, request, 0);
	struct cadence cadence;
	uint64_t ns;

	if (!text || !argument_seconds(channel, request, 1, &ns) ||
	    !argument_key_set(channel, request, 2, &play->stop_keys) ||
	    line_require(channel, request) < 0)
		return -EINVAL;

	const char *problem = cadence_parse(&cadence, text);
	uint64_t ms = (ns + NS_PER_MS / 2) / NS_PER_MS;

	if (problem)
		return koo_fiber_fail(channel->fiber, CADENCE_ERROR, text, problem);
	if (ms > PROMPT_MS_MAX)
		return koo_fiber_fail(channel->fiber, "a tone lasts at most %d hours",
				      AUDIO_FILE_HOURS_MAX);
	if (prompt_order_place_tone(&play->order, text, ms, play_found) < 0)
		return -EINVAL;

	line_engage(operation, LINE_AUDIO);
	return 0;
}

static int check_texts(struct koo_fiber *fiber, const char *who, struct koo_value texts)
{
	size_t count = texts.type == KOO_ARRAY ? koo_array_length(texts) : 1;
	size_t bytes = 0;

	if (count > PROMPT_ORDER_MAX)
		return koo_fiber_fail(fiber, "%s takes at most %d words at a time", who,
				      PROMPT_ORDER_MAX);

	for (size_t i = 0; i < count; i++) {
		struct koo_value text = texts.type == KOO_ARRAY ? koo_array_at(texts, i) : texts;

		if (text.type != KOO_STRING)
			return koo_fiber_fail(fiber, "%s takes text or an array of words, not %s",
					      who, koo_type_name(text.type));
		bytes += koo_string_length(text);
	}

	if (bytes > PHRASE_TEXT_MAX)
		return koo_fiber_fail(fiber, "%s takes at most %d bytes of text at a time", who,
				      PHRASE_TEXT_MAX);
	return 0;
}

/* Adds an option to the beginning of a phrase's name. Null is "". */
static bool add_to_prefix(const struct channel *channel, const struct koo_request *request,
			  char *prefix, const struct option_value *option, size_t most,
			  const char *forbidden)
{
	const char *text = option->value.type == KOO_STRING ? koo_string_bytes(option->value) : "";
	size_t length = strcspn(text, forbidden);
	char wanted[80];

	if (option->value.type == KOO_NULL ||
	    (option->value.type == KOO_STRING && length == koo_string_length(option->value) &&
	     length <= most)) {
		stpcpy(stpcpy(strchr(prefix, '\0'), text), PHRASE_SEPARATOR);
		return true;
	}

	snprintf(wanted, sizeof(wanted), "a name of up to %zu bytes%s", most,
		 strchr(forbidden, '/') ? ", with no '/'" : "");
	return option_wrong(channel, request, option, wanted);
}

static int speak_begin(struct operation *operation, const struct koo_request *request)
{
	struct play *play = play_of(operation);
	struct channel *channel = operation->channel;
	const struct koo_value *args = request->args;
	const char *who = argument_text(channel, request, 0);

	/* Errors name the function of the library that the script has called. */
	const struct koo_request *named =
		&(struct koo_request){.builtin = &(struct koo_builtin){.name = who}};
	const struct option_value language = {"language", args[2]};
	const struct option_value voice = {"voice", args[3]};
	const struct option_value words = {"words",
					   args[1].type == KOO_ARRAY ? args[4] : koo_null()};
	const struct option_value stop_keys = {"stop_keys", args[5]};
	char prefix[PHRASE_PREFIX_BYTES] = "";

	play->speech = true;
	if (!who || check_texts(channel->fiber, who, args[1]) < 0 ||
	    !add_to_prefix(channel, named, prefix, &language, PHRASE_LANGUAGE_MAX,
			   "/\r" PHRASE_SEPARATOR) ||
	    !add_to_prefix(channel, named, prefix, &voice, PHRASE_VOICE_MAX,
			   "/\r" PHRASE_SEPARATOR) ||
	    !add_to_prefix(channel, named, prefix, &words, PHRASE_FOLDER_MAX, PHRASE_SEPARATOR) ||
	    !option_key_set(channel, named, &stop_keys, &play->stop_keys) ||
	    line_require(channel, named) < 0 ||
	    prompt_order_place_speech(&play->order, prefix, args[1], play_found) < 0)
		return -EINVAL;

	line_engage(operation, LINE_AUDIO);
	return 0;
}

static struct koo_value speak_collect(struct operation *operation)
{
	return operation->outcome == OUTCOME_GONE ? text_value(operation->channel, "error")
						  : operation_collect_word(operation);
}

static void play_withdraw(struct operation *operation)
{
	const struct line *line = &operation->channel->line;

	if (play_of(operation)->sounding && line_is_up(line))
		call_play(line->call, NULL, 0);
	if (play_of(operation)->loaded)
		prompt_order_release(&play_of(operation)->order, operation->channel->scheduler);
}

static const struct operation_kind play_kind = {
	.begin = play_begin,
	.size = sizeof(struct play),
	.names_prompts = true,
	.call_event = play_event,
	.withdraw = play_withdraw,
	.dispose = prompt_order_dispose,
	.vets = {NULL, vet_keys},
};

static const struct operation_kind tone_kind = {
	.begin = tone_begin,
	.size = sizeof(struct play),
	.call_event = play_event,
	.withdraw = play_withdraw,
	.dispose = prompt_order_dispose,
	.vets = {NULL, vet_seconds, vet_keys},
};

static const struct operation_kind speak_kind = {
	.begin = speak_begin,
	.size = sizeof(struct play),
	.call_event = play_event,
	.withdraw = play_withdraw,
	.collect = speak_collect,
	.dispose = prompt_order_dispose,
};

const struct koo_builtin prompt_builtins[] = {
	{"Play", "files [, stop_keys]",
	 "Plays a file, or an array of files with no gap. Gives \"done\", \"hangup\", or \"key\" "
	 "if one of `stop_keys` is pressed or already waits; that key is left for Getkeys.",
	 .blocks = true, .host = &play_kind},
	{"Tone", "spec, seconds [, stop_keys]",
	 "Plays a tone, as Play does a file: \"425\" or \"350+440\" in Hz, a cadence such as "
	 "\"425/500,0/500\" in Hz/ms, or dial, ring, busy, congestion, waiting, sit or beep.",
	 .blocks = true, .host = &tone_kind},
	{"_Speak", "caller, text, language, voice, words, stop_keys",
	 "For the library's Speak and its kin.", .blocks = true, .host = &speak_kind},
	{0},
};
