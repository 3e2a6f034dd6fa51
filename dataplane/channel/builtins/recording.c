/* Recording a message, or a whole call. */
#include "dataplane/channel/builtins/recording.h"

#include <ctype.h>
#include <math.h>
#include <xxhash.h>

#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/builtins/options.h"
#include "dataplane/channel/line.h"
#include "dataplane/channel/recording.h"
#include "dataplane/channel/secret.h"
#include "dataplane/koodoo/plain/url.h"

#define DEFAULT_STOP_KEYS "#"
#define DEFAULT_SILENCE_MS 5000
#define SECONDS_MAX 86400

/* After this, a call goes on into memory without knowing whether its file can be made. */
#define OPEN_PATIENCE_NS NS_PER_SECOND

/* For the beep's echo to die away. */
#define AFTER_BEEP_MS 60

/* Of a key's tone, what has been recorded when it is recognised. */
#define KEY_TONE_MS 60

#define OPEN_UNITS 500

/* Leaves room in a file's name for a few more such parts, a date and the extension. */
#define NAME_PART_MAX 80
#define NAME_BYTE_UNITS 4
#define HASHED_BYTES_PER_UNIT 8

struct recording_wait {
	struct operation operation;
	struct recording_hold hold;
	enum {
		ANSWERING,
		OPENING,
		BEEPING,
		LISTENING,
	} stage; /* of Record */
	struct recording_limits limits;
	uint16_t stop_keys;
	bool beep;
};

static struct recording_wait *wait_of(struct operation *operation)
{
	return container_of(operation, struct recording_wait, operation);
}

static struct recording_wait *holder_of(struct recording_hold *hold)
{
	return container_of(hold, struct recording_wait, hold);
}

struct koo_value recording_result(const struct channel *channel, struct recorder_report report,
				  bool opened, const char *status, char key)
{
	struct koo_value result = koo_map(channel->fiber);

	if (result.type != KOO_MAP)
		return result;

	bool has_file = report.name && (opened || !report.error);
	const struct {
		const char *key;
		struct koo_value value;
	} fields[] = {
		{"status", text_value(channel, report.error ? "error" : status)},
		{"file", has_file ? text_value(channel, report.name) : koo_null()},
		{"seconds", koo_float(report.length_ms / 1000.0)},
		{"lost", koo_float(report.lost_ms / 1000.0)},
		{"key", key ? koo_string(channel->fiber, &key, 1) : koo_null()},
		{"error", report.error ? text_value(channel, report.error) : koo_null()},
	};

	for (size_t i = 0; i < RTE_DIM(fields); i++)
		koo_map_set_field(channel->fiber, &result, fields[i].key, fields[i].value);
	return result;
}

static struct koo_value collect(struct operation *operation)
{
	static const char *const words[] = {
		[RECORDING_UNDER_WAY] = "recording", [RECORDING_KEY] = "key",
		[RECORDING_SILENCE] = "silence",     [RECORDING_NO_SPEECH] = "no_speech",
		[RECORDING_LIMIT] = "limit",         [RECORDING_HANGUP] = "hangup",
		[RECORDING_STOPPED] = "stopped",     [RECORDING_ERROR] = "error",
	};
	const struct recording *recording = wait_of(operation)->hold.recording;

	if (!recording)
		return koo_null();
	return recording_result(operation->channel, recording_report(recording), recording->opened,
				words[recording->status], recording->key);
}

static void dispose(struct operation *operation, struct scheduler *scheduler __rte_unused)
{
	recording_let_go(&wait_of(operation)->hold);
}

bool recording_name(const struct channel *channel, const struct koo_request *request,
		    struct koo_value name, struct recorder_plan *plan)
{
	if (name.type != KOO_STRING || koo_string_length(name) > RECORDER_NAME_MAX ||
	    strlen(koo_string_bytes(name)) != koo_string_length(name)) {
		koo_fiber_fail(
			channel->fiber,
			"%s: a file's name must be a string of at most %d bytes, with no NUL",
			request->builtin->name, RECORDER_NAME_MAX);
		return false;
	}

	plan->folders = channel_script(channel)->folders;
	plan->name = koo_string_bytes(name);
	plan->secret = secret_is_quoted(channel->line.secret, sip_text_of(plan->name));
	channel_charge(channel, OPEN_UNITS);
	return true;
}

bool recording_options(const struct channel *channel, const struct koo_request *request,
		       unsigned int index, struct recorder_plan *plan)
{
	struct option_value options[] = {{.name = "replace"}, {0}};

	return options_read(channel, request, index, options) &&
	       option_flag(channel, request, &options[0], &plan->replace);
}

OPERATION_VET(vet_recording_options)
{
	return recording_options(channel, request, index, &(struct recorder_plan){0});
}

/* One that was left out changes nothing. */
static bool option_ms(const struct channel *channel, const struct koo_request *request,
		      const struct option_value *option, uint32_t *ms)
{
	double seconds;

	if (option->value.type == KOO_NULL)
		return true;
	if (!koo_to_number(option->value, &seconds) || !(seconds >= 0 && seconds <= SECONDS_MAX))
		return option_wrong(channel, request, option,
				    "from 0 to " RTE_STR(SECONDS_MAX) " seconds");

	*ms = lround(seconds * 1000);
	return true;
}

static bool read_record_options(struct recording_wait *wait, const struct koo_request *request,
				struct recorder_plan *plan)
{
	enum {
		STOP_KEYS,
		SILENCE,
		FIRST_WORD,
		BEEP,
		REPLACE
	};
	const struct channel *channel = wait->operation.channel;
	struct recording_limits *limits = &wait->limits;
	struct option_value options[] = {
		[STOP_KEYS] = {.name = "stop_keys"}, [SILENCE] = {.name = "silence"},
		[FIRST_WORD] = {.name = "wait"},     [BEEP] = {"beep", koo_bool(true)},
		[REPLACE] = {.name = "replace"},     {0},
	};

	limits->silence_ms = DEFAULT_SILENCE_MS;
	if (!options_read(channel, request, 2, options) ||
	    !option_key_set(channel, request, &options[STOP_KEYS], &wait->stop_keys) ||
	    !option_ms(channel, request, &options[SILENCE], &limits->silence_ms))
		return false;

	if (options[STOP_KEYS].value.type == KOO_NULL)
		wait->stop_keys = key_set_of(DEFAULT_STOP_KEYS);
	limits->wait_ms = limits->silence_ms;
	return option_ms(channel, request, &options[FIRST_WORD], &limits->wait_ms) &&
	       option_flag(channel, request, &options[BEEP], &wait->beep) &&
	       option_flag(channel, request, &options[REPLACE], &plan->replace);
}

/* If the call is over, so is the recording. */
static int create(struct recording_wait *wait, const struct koo_request *request,
		  struct recorder_plan *plan, void (*changed)(struct recording_hold *hold))
{
	struct channel *channel = wait->operation.channel;

	if (line_require(channel, request) < 0 ||
	    !recording_name(channel, request, request->args[0], plan))
		return -EINVAL;

	struct recording *recording = recording_create(channel, plan);

	if (!recording)
		return koo_fiber_fail_heap(channel->fiber);

	recording->limits = wait->limits;
	recording_hold(recording, &wait->hold, changed);
	if (!line_is_up(&channel->line))
		recording_end(recording, RECORDING_HANGUP, 0);
	return 0;
}

/* Whatever was playing stops, as it would for Play. */
static void beep(struct operation *operation)
{
	struct line *line = &operation->channel->line;

	if (line->roles[LINE_AUDIO])
		operation_finish(line->roles[LINE_AUDIO], OUTCOME_STOPPED);
	call_play(line->call, &line->call->calls->streams.site->tones.beep, 1);
	operation_time_out(operation, (TONES_BEEP_MS + AFTER_BEEP_MS) * NS_PER_MS);
}

static void record_advance(struct operation *operation)
{
	struct recording_wait *wait = wait_of(operation);
	struct recording *recording = wait->hold.recording;
	const struct operation *source = operation->channel->line.roles[LINE_AUDIO];

	if (recording->status != RECORDING_UNDER_WAY || wait->stage == LISTENING)
		return;

	if (wait->stage == ANSWERING) {
		wait->stage = OPENING;
		operation_time_out(operation, OPEN_PATIENCE_NS);
		recording_open(recording);
	} else if (wait->stage == OPENING && wait->beep && !(source && source->kind->joins)) {
		wait->stage = BEEPING;
		beep(operation);
	} else {
		wait->stage = LISTENING;
		recording_listen(recording);
	}
}

static void record_changed(struct recording_hold *hold)
{
	struct recording_wait *wait = holder_of(hold);
	struct operation *operation = &wait->operation;

	if (operation->outcome != OUTCOME_PENDING)
		return;

	if (hold->recording->complete) {
		operation_finish(operation, OUTCOME_DONE);
	} else if (hold->recording->status != RECORDING_UNDER_WAY) {
		/* It now waits for the file alone, even if the call ends. */
		line_excuse(operation);
	} else if (wait->stage == OPENING) {
		record_advance(operation);
	}
}

static void take_keys(struct recording_wait *wait, struct call *call, bool early)
{
	struct recording *recording = wait->hold.recording;

	for (char key; wait->stop_keys && (key = call_take_key(call));) {
		if (!early && key_set_has(wait->stop_keys, key)) {
			recording->key = key;
			recording_end(recording, RECORDING_KEY,
				      call->key_source == KEYS_BY_TONE ? KEY_TONE_MS : 0);
			return;
		}
	}
}

static void record_event(struct operation *operation, enum call_event event)
{
	struct recording_wait *wait = wait_of(operation);
	struct call *call = operation->channel->line.call;

	if (event == CALL_EVENT_CONNECTED && wait->stage == ANSWERING) {
		take_keys(wait, call, true);
		record_advance(operation);
	} else if (event == CALL_EVENT_KEY_HEARD) {
		take_keys(wait, call, wait->stage != LISTENING);
	}
}

static bool read_length(const struct channel *channel, const struct koo_request *request,
			uint32_t *ms)
{
	uint64_t ns;

	if (!argument_seconds(channel, request, 1, &ns))
		return false;
	if (ns == 0 || ns > SECONDS_MAX * NS_PER_SECOND)
		return koo_wrong_argument(channel->fiber, 1,
					  "above 0 and at most " RTE_STR(SECONDS_MAX) " seconds",
					  request->args[1]) == 0;

	*ms = (ns + NS_PER_MS / 2) / NS_PER_MS;
	return true;
}

static int record_begin(struct operation *operation, const struct koo_request *request)
{
	struct recording_wait *wait = wait_of(operation);
	struct recorder_plan plan = {0};

	if (!read_length(operation->channel, request, &wait->limits.length_ms) ||
	    !read_record_options(wait, request, &plan) ||
	    create(wait, request, &plan, record_changed) < 0)
		return -EINVAL;

	if (operation->outcome == OUTCOME_PENDING)
		line_engage(operation, LINE_RECORDER);
	return 0;
}

static void record_withdraw(struct operation *operation)
{
	struct recording *recording = wait_of(operation)->hold.recording;

	if (recording)
		recording_end(recording, RECORDING_STOPPED, 0);
}

static OPERATION_VET(vet_length)
{
	return read_length(channel, request, &(uint32_t){0});
}

static OPERATION_VET(vet_options)
{
	return read_record_options(&(struct recording_wait){.operation.channel = channel}, request,
				   &(struct recorder_plan){0});
}

static const struct operation_kind record = {
	.begin = record_begin,
	.size = sizeof(struct recording_wait),
	.call_event = record_event,
	.timed_out = record_advance,
	.withdraw = record_withdraw,
	.collect = collect,
	.dispose = dispose,
	.vets = {NULL, vet_length, vet_options},
};

/* One that is being closed is waited for. */
static void finish_if_settled(struct recording_hold *hold)
{
	if (hold->recording->complete || hold->recording->status == RECORDING_UNDER_WAY)
		operation_finish(&holder_of(hold)->operation, OUTCOME_DONE);
}

static int record_call_begin(struct operation *operation, const struct koo_request *request)
{
	struct recording_wait *wait = wait_of(operation);
	struct recorder_plan plan = {.stereo = true};

	if (!recording_options(operation->channel, request, 1, &plan) ||
	    create(wait, request, &plan, finish_if_settled) < 0)
		return -EINVAL;

	if (operation->outcome == OUTCOME_PENDING) {
		operation_time_out(operation, OPEN_PATIENCE_NS);
		recording_open(wait->hold.recording);
		recording_listen(wait->hold.recording);
	}
	return 0;
}

static int inquire(struct operation *operation, bool whole, bool stop)
{
	struct recording *recording = recording_find(&operation->channel->line, whole);
	struct recording_hold *hold = &wait_of(operation)->hold;

	if (!recording) {
		operation_finish(operation, OUTCOME_DONE);
		return 0;
	}

	if (stop)
		recording_end(recording, RECORDING_STOPPED, 0);
	recording_hold(recording, hold, finish_if_settled);
	finish_if_settled(hold);
	return 0;
}

static int recorded_begin(struct operation *operation,
			  const struct koo_request *request __rte_unused)
{
	return inquire(operation, false, false);
}

static int recorded_call_begin(struct operation *operation,
			       const struct koo_request *request __rte_unused)
{
	return inquire(operation, true, false);
}

static int stop_begin(struct operation *operation, const struct koo_request *request __rte_unused)
{
	return inquire(operation, true, true);
}

#define REPORTING(beginning, ...)                                                                \
	{                                                                                        \
		.begin = (beginning), .size = sizeof(struct recording_wait), .collect = collect, \
		.dispose = dispose, __VA_ARGS__                                                  \
	}

static const struct operation_kind record_call =
	REPORTING(record_call_begin, .vets = {NULL, vet_recording_options});
static const struct operation_kind recorded = REPORTING(recorded_begin);
static const struct operation_kind recorded_call = REPORTING(recorded_call_begin);
static const struct operation_kind stop_record_call = REPORTING(stop_begin);

bool builtin_names_recording(const struct koo_builtin *builtin, unsigned int index)
{
	if (index == 1)
		return strcmp(builtin->name, "RecordConference") == 0;
	return index == 0 && (builtin->host == &record || builtin->host == &record_call);
}

OPERATION_INSTANT(file_name)
{
	if (!koo_string_argument(channel->fiber, request->args, 0))
		return -EINVAL;

	const char *text = koo_string_bytes(request->args[0]);
	size_t count = koo_string_length(request->args[0]);
	char name[NAME_PART_MAX + 1] = "_";
	size_t length = 0;

	size_t i = 0;

	for (; i < count && length + 3 <= NAME_PART_MAX; i++) {
		unsigned char byte = text[i];

		if ((isascii(byte) && isalnum(byte)) || byte == '+' || byte == '_' ||
		    (i > 0 && (byte == '-' || byte == '.' || byte == '@')))
			name[length++] = (char)byte;
		else
			length += koo_url_escape(name + length, byte);
	}

	/* So that names which begin alike stay apart, in every release. */
	if (i < count) {
		length = NAME_PART_MAX - sizeof(struct sip_token);
		name[length++] = '~';
		length = stpcpy(name + length, sip_token_of(XXH64(text, count, 0)).text) - name;
	}

	channel_charge(channel, NAME_BYTE_UNITS * i + count / HASHED_BYTES_PER_UNIT);
	*result = koo_string(channel->fiber, name, length ?: 1);
	return 0;
}

const struct koo_builtin recording_builtins[] = {
	{"Record", "file, seconds [, options]",
	 "Beeps, and records the far end to a WAV file. Gives a map with `file`, `seconds` and "
	 "`status`: \"key\", \"silence\", \"no_speech\", \"limit\", \"hangup\", \"stopped\" or "
	 "\"error\". The options are `stop_keys` (\"#\"), `silence` and `wait` (5 s), `beep` and "
	 "`replace`.",
	 .blocks = true, .host = &record},
	{"Recorded", "",
	 "What the run's last Record gives, once its file is complete; or null. It is for "
	 "OnHangup.",
	 .host = &recorded},
	{"RecordCall", "file [, options]",
	 "Records the rest of the call in the background: the far end on the left, and what it "
	 "hears on the right. Gives a map as Record does, whose `status` is \"recording\" if all "
	 "is "
	 "well. The only option is `replace`.",
	 .blocks = true, .host = &record_call},
	{"RecordedCall", "",
	 "That map for the run's last RecordCall as it is now, or null. If it has ended, its file "
	 "is "
	 "complete.",
	 .host = &recorded_call},
	{"StopRecordCall", "", "Ends the RecordCall, and gives what RecordedCall then does.",
	 .host = &stop_record_call},
	{"FileName", "text",
	 "Makes a caller's text safe as one part of a path, of at most 80 bytes: \"../a b\" "
	 "becomes "
	 "\"%2E.%2Fa%20b\".",
	 .host = &file_name},
	{0},
};
