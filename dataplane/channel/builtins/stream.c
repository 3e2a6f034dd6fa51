/* Stream: the call's audio to a server and back, for speech recognition and voice bots. */
#include <math.h>

#include "dataplane/call/downlink.h"
#include "dataplane/call/uplink.h"
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/builtins/options.h"
#include "dataplane/channel/http_message.h"
#include "dataplane/channel/line.h"
#include "dataplane/channel/secret.h"
#include "dataplane/channel/stream_order.h"
#include "dataplane/koodoo/values/number.h"

#define DEFAULT_TIMEOUT_SECONDS 10
#define TIMEOUT_MAX_SECONDS 3600
#define BEGIN_UNITS 2000

struct streaming {
	struct stream_order order;
	struct uplink uplink;
	struct downlink downlink;
	const char *fault; /* that keeps it from setting out */
	size_t text_length;
	uint16_t stop_keys;
	char key;
	bool begun;
};

static struct streaming *streaming_of(struct operation *operation)
{
	return container_of(operation, struct streaming, order.trip.operation);
}

/* Text may have come from a caller, so what is wrong with it is a result and no error. */
static const char *add_text(struct streaming *streaming, struct koo_value value)
{
	char *at = streaming->order.text + streaming->text_length;
	size_t room = STREAM_TEXT_MAX - streaming->text_length;
	char scalar[KOO_NUMBER_TEXT_BYTES];
	bool is_string = value.type == KOO_STRING;
	const char *text = is_string ? koo_string_bytes(value) : scalar;
	size_t length =
		is_string ? koo_string_length(value) : koo_format(value, scalar, sizeof(scalar));

	/* The ends of the two lists always have room. */
	if (length + 3 > room)
		streaming->fault = "the URL, the headers and the parameters are over 8 KiB in all";
	else if (memchr(text, '\0', length))
		streaming->fault = "the URL, a header or a parameter has a NUL in it";
	if (streaming->fault)
		return "";

	memcpy(at, text, length);
	streaming->text_length += length + 1;
	return at;
}

static bool is_text(struct koo_value value)
{
	return value.type == KOO_STRING || value.type == KOO_INT || value.type == KOO_FLOAT ||
	       value.type == KOO_BOOL;
}

static bool read_text(struct streaming *streaming, const struct koo_request *request,
		      const struct option_value *option, const char **text)
{
	if (option->value.type == KOO_STRING)
		*text = add_text(streaming, option->value);
	return option->value.type == KOO_STRING || option->value.type == KOO_NULL ||
	       option_wrong(streaming->order.trip.operation.channel, request, option, "a string");
}

static bool read_list(struct streaming *streaming, const struct koo_request *request,
		      const struct option_value *option, const char **list)
{
	const struct channel *channel = streaming->order.trip.operation.channel;
	bool good = option->value.type == KOO_MAP || option->value.type == KOO_NULL;
	struct koo_value name;
	struct koo_value value;

	*list = streaming->order.text + streaming->text_length;
	for (size_t at = 0; good && !streaming->fault && option->value.type == KOO_MAP &&
			    koo_map_next(option->value, &at, &name, &value);) {
		channel_charge(channel, 20);
		if (value.type == KOO_NULL)
			continue;

		good = is_text(name) && is_text(value);
		if (good && !add_text(streaming, name)[0] && !streaming->fault)
			streaming->fault = "a header or a parameter has no name";
		if (good)
			add_text(streaming, value);
	}

	streaming->text_length++;
	return good || option_wrong(channel, request, option, "a map of strings or numbers");
}

static const char *fault_in_header(const char *name, const char *value)
{
	static const char *const ours[] = {
		"Host",
		"Upgrade",
		"Connection",
		"Content-Length",
		"Transfer-Encoding",
		"Sec-WebSocket-Key",
		"Sec-WebSocket-Version",
		"Sec-WebSocket-Extensions",
	};

	if (!http_is_token(name, strlen(name)))
		return "a header's name has a space or a separator in it";
	for (size_t i = 0; i < RTE_DIM(ours); i++)
		if (strcasecmp(name, ours[i]) == 0)
			return "a header that opens the WebSocket cannot be set";
	for (; *value; value++)
		if (((unsigned char)*value < ' ' && *value != '\t') || *value == 127)
			return "a header's value has a line break or another control character";
	return NULL;
}

static bool read_timeout(struct streaming *streaming, const struct koo_request *request,
			 const struct option_value *option)
{
	double seconds = DEFAULT_TIMEOUT_SECONDS;

	if (option->value.type != KOO_NULL && (!koo_to_number(option->value, &seconds) ||
					       !(seconds > 0 && seconds <= TIMEOUT_MAX_SECONDS)))
		return option_wrong(streaming->order.trip.operation.channel, request, option,
				    "above 0 and at most " RTE_STR(TIMEOUT_MAX_SECONDS) " seconds");

	streaming->order.timeout_ms = ceil(seconds * 1000);
	return true;
}

/* Unless the map is `whole`, an option that seems to be left out may not be. */
static bool read_options(struct streaming *streaming, const struct koo_request *request, bool whole)
{
	enum {
		PARAMETERS,
		HEADERS,
		STOP_KEYS,
		LISTEN_ONLY,
		BOTH_TRACKS,
		TIMEOUT,
		ACCOUNT,
		TOKEN
	};
	struct stream_order *order = &streaming->order;
	const struct channel *channel = order->trip.operation.channel;
	struct option_value options[] = {
		[PARAMETERS] = {.name = "parameters"},
		[HEADERS] = {.name = "headers"},
		[STOP_KEYS] = {.name = "stop_keys"},
		[LISTEN_ONLY] = {.name = "listen_only"},
		[BOTH_TRACKS] = {.name = "both_tracks"},
		[TIMEOUT] = {.name = "timeout"},
		[ACCOUNT] = {.name = "account_sid"},
		[TOKEN] = {.name = "auth_token"},
		{0},
	};

	if (!options_read(channel, request, 1, options) ||
	    !read_text(streaming, request, &options[ACCOUNT], &order->account) ||
	    !read_text(streaming, request, &options[TOKEN], &order->token) ||
	    !read_list(streaming, request, &options[HEADERS], &order->headers) ||
	    !read_list(streaming, request, &options[PARAMETERS], &order->parameters) ||
	    !read_timeout(streaming, request, &options[TIMEOUT]) ||
	    !option_key_set(channel, request, &options[STOP_KEYS], &streaming->stop_keys) ||
	    !option_flag(channel, request, &options[LISTEN_ONLY], &order->listen_only) ||
	    !option_flag(channel, request, &options[BOTH_TRACKS], &order->both_tracks))
		return false;

	if (order->both_tracks && !order->listen_only && whole)
		return option_wrong(channel, request, &options[BOTH_TRACKS],
				    "left out unless \"listen_only\" is true");
	if (streaming->stop_keys && order->listen_only)
		return option_wrong(channel, request, &options[STOP_KEYS],
				    "left out if \"listen_only\" is true");

	for (const char *name = order->headers; !streaming->fault && *name;
	     name = stream_text_after(stream_text_after(name)))
		streaming->fault = fault_in_header(name, stream_text_after(name));
	return true;
}

static void finish_with_answer(struct trip *trip)
{
	COUNT_MANY(&trip->operation.channel->scheduler->runtime->counters, streams_failed,
		   streaming_of(&trip->operation)->order.cause == STREAM_FAILED);
	operation_finish(&trip->operation, OUTCOME_DONE);
}

static void fail(struct streaming *streaming, const char *why)
{
	streaming->order.cause = STREAM_FAILED;
	snprintf(streaming->order.detail, sizeof(streaming->order.detail), "%s", why);
	finish_with_answer(&streaming->order.trip);
}

static void set_out(struct streaming *streaming, struct call *call)
{
	struct stream_order *order = &streaming->order;
	struct random *random = &call->calls->runtime->random;
	uint64_t place = (uint64_t)pool_index(&call->calls->pool, call) * LCORES_MAX +
			 call->calls->runtime->lcore;

	streaming->begun = true;
	for (uint64_t i = 0; i < 2; i++) {
		order->call_id[i] = random_hash_pair(random, call->begun_ns, 2 * place + i);
		order->stream_id[i] = random_next(random);
	}

	if (uplink_start(&streaming->uplink, &call->stream, &order->duct, order->both_tracks) < 0 ||
	    (!order->listen_only &&
	     downlink_start(&streaming->downlink, &call->stream, &order->duct) < 0))
		fail(streaming, "the scheduler has no room for another stream");
	else
		trip_set_out_to_desk(&order->trip, DESK_STREAMS, finish_with_answer);
}

static bool heed_stop_keys(struct streaming *streaming, struct call *call)
{
	if (!key_set_waits(streaming->stop_keys, call))
		return false;

	do
		streaming->key = call_take_key(call);
	while (!key_set_has(streaming->stop_keys, streaming->key));
	operation_finish(&streaming->order.trip.operation, OUTCOME_KEY);
	return true;
}

static void on_call_event(struct operation *operation, enum call_event event)
{
	struct streaming *streaming = streaming_of(operation);
	const struct line *line = &operation->channel->line;
	struct call *call = line->call;

	if (streaming->order.listen_only || !call_has_audio(call) ||
	    (!secret_is_on(line) && heed_stop_keys(streaming, call)))
		return;

	if (event == CALL_EVENT_CONNECTED && !streaming->begun)
		set_out(streaming, call);

	/* The server has had it, and it is not for whatever the script asks next. */
	if (event == CALL_EVENT_KEY_HEARD && !secret_is_on(line) && !line->roles[LINE_KEY_READER] &&
	    duct_is_open(&streaming->order.duct))
		call->key_count--;
}

static int begin(struct operation *operation, const struct koo_request *request)
{
	struct streaming *streaming = streaming_of(operation);
	struct channel *channel = operation->channel;

	if (request->args[0].type != KOO_STRING)
		return koo_wrong_argument(channel->fiber, 0, "a URL", request->args[0]);

	streaming->order.url = add_text(streaming, request->args[0]);
	if (line_require(channel, request) < 0 || !read_options(streaming, request, true))
		return -EINVAL;

	channel_charge(channel, BEGIN_UNITS + streaming->text_length);
	COUNT(&channel->scheduler->runtime->counters, streams_begun);
	if (streaming->fault) {
		fail(streaming, streaming->fault);
	} else if (streaming->order.listen_only) {
		line_attend(operation, LINE_STREAMER);
		if (operation->outcome == OUTCOME_PENDING)
			set_out(streaming, channel->line.call);
	} else {
		line_engage(operation, LINE_AUDIO);
		if (operation->outcome == OUTCOME_PENDING)
			call_answer(channel->line.call); /* after early media too */
	}
	return 0;
}

static void withdraw(struct operation *operation)
{
	struct streaming *streaming = streaming_of(operation);

	/* So that a hang-up waits for the last words to be heard. */
	if (streaming->downlink.spoken_ms)
		operation->channel->line.call->played_ms = streaming->downlink.spoken_ms;

	uplink_stop(&streaming->uplink);
	downlink_stop(&streaming->downlink);
	duct_end(&streaming->order.duct);
}

static struct koo_value text_if(const struct channel *channel, bool wanted, const char *text)
{
	return wanted ? text_value(channel, text) : koo_null();
}

/* Unless it is done, the desk may still be writing its answer. */
static struct koo_value collect(struct operation *operation)
{
	static const char *const causes[] = {
		[STREAM_DROPPED] = "stopped",
		[STREAM_HANDED_OVER] = "next",
		[STREAM_CLOSED] = "closed",
		[STREAM_FAILED] = "error",
	};
	const struct streaming *streaming = streaming_of(operation);
	const struct stream_order *order = &streaming->order;
	const struct channel *channel = operation->channel;
	bool done = operation->outcome == OUTCOME_DONE;
	enum stream_cause cause = done ? order->cause : STREAM_DROPPED;
	struct koo_value result = koo_map(channel->fiber);

	if (result.type != KOO_MAP)
		return result;

	const struct {
		const char *key;
		struct koo_value value;
	} fields[] = {
		{"cause",
		 done ? text_value(channel, causes[cause]) : operation_collect_word(operation)},
		{"next", text_if(channel, cause == STREAM_HANDED_OVER, order->detail)},
		{"key", text_if(channel, streaming->key, (char[]){streaming->key, '\0'})},
		{"code", done && order->code ? koo_int(order->code) : koo_null()},
		{"reason", text_if(channel, cause == STREAM_CLOSED, order->detail)},
		{"error", text_if(channel, cause == STREAM_FAILED, order->detail)},
	};

	for (size_t i = 0; i < RTE_DIM(fields); i++)
		koo_map_set_field(channel->fiber, &result, fields[i].key, fields[i].value);
	return result;
}

static OPERATION_VET(vet_options)
{
	return read_options(&(struct streaming){.order.trip.operation.channel = channel}, request,
			    false);
}

static const struct operation_kind stream_kind = {
	.begin = begin,
	.size = sizeof(struct streaming),
	.joins = true,
	.call_event = on_call_event,
	.withdraw = withdraw,
	.collect = collect,
	.vets = {NULL, vet_options},
};

const struct koo_builtin stream_builtins[] = {
	{"Stream", "url [, options]",
	 "Joins the call to a WebSocket server that speaks Twilio's Media Streams. Gives a map "
	 "whose "
	 "`cause` is \"next\", \"closed\", \"key\", \"hangup\", \"stopped\" or \"error\". The "
	 "options "
	 "are `parameters`, `headers`, `stop_keys`, `listen_only`, `both_tracks`, `timeout` (10 "
	 "s), "
	 "`account_sid` and `auth_token`.",
	 .blocks = true, .host = &stream_kind},
	{0},
};
