/* Http: the request is written on the lcore, and made by the control core's desk. */
#include "dataplane/channel/builtins/http.h"

#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/builtins/http_draft.h"
#include "dataplane/koodoo/bounds.h"

#define TIMEOUT_DEFAULT_SECONDS 10
#define TIMEOUT_MAX_SECONDS 3600

/* The desk can say what it was waiting for, so its own time-out is let come first. */
#define DESK_GRACE_MS 1000

enum {
	TIMEOUT,
	QUERY,
	JSON,
	FORM,
	BODY,
	HEADERS,
	FOLLOW,
};

struct http_wait {
	struct http_trip call;
	char *block; /* of the mail heap, with all that the request points to */
	size_t block_size;
	const char *fault; /* with `failure`, if it was never sent */
	enum http_failure failure;

	/* In a test. */
	bool asked;
	const struct http_reply *canned;
};

static struct http_wait *wait_of(struct operation *operation)
{
	return container_of(operation, struct http_wait, call.trip.operation);
}

static bool read_timeout(const struct http_draft *draft, const struct option_value *option,
			 uint64_t *ms)
{
	double seconds = TIMEOUT_DEFAULT_SECONDS;

	if (option->value.type != KOO_NULL && (!koo_to_number(option->value, &seconds) ||
					       !(seconds > 0 && seconds <= TIMEOUT_MAX_SECONDS)))
		return option_wrong(
			draft->channel, draft->request, option,
			"more than 0 seconds, and at most " RTE_STR(TIMEOUT_MAX_SECONDS));

	*ms = RTE_MAX(seconds * 1000, 1.0);
	return true;
}

static bool read_request(struct http_request *request, struct http_draft *draft)
{
	struct option_value options[] = {
		[TIMEOUT] = {.name = "timeout"}, [QUERY] = {.name = "query"},
		[JSON] = {.name = "json"},       [FORM] = {.name = "form"},
		[BODY] = {.name = "body"},       [HEADERS] = {.name = "headers"},
		[FOLLOW] = {.name = "follow"},   {0},
	};

	options[FOLLOW].value = koo_bool(true);
	request->reply_max_bytes = KOO_STRING_MAX_BYTES;

	return options_read(draft->channel, draft->request, 2, options) &&
	       read_timeout(draft, &options[TIMEOUT], &request->timeout_ms) &&
	       option_flag(draft->channel, draft->request, &options[FOLLOW],
			   &request->follows_redirects) &&
	       http_draft_url(draft, &options[QUERY]) &&
	       http_draft_body(draft, &options[BODY], &options[JSON], &options[FORM]) &&
	       http_draft_headers(draft, &options[HEADERS]);
}

static const char *put(char **at, const char *bytes, size_t size)
{
	if (!bytes)
		return NULL;

	*at += size;
	return memcpy(*at - size, bytes, size);
}

/* The script's own strings may be gone, or in use on its thread, while the desk reads these. */
static bool copy_request(struct http_wait *wait, const struct http_draft *draft)
{
	struct http_request *request = &wait->call.request;
	size_t method_size = strlen(draft->method) + 1;
	size_t url_size = strlen(draft->url) + 1;
	size_t type_size = draft->content_type ? strlen(draft->content_type) + 1 : 0;

	wait->block_size =
		method_size + url_size + draft->headers_size + type_size + draft->body_length;
	wait->block = heap_alloc(draft->channel->scheduler->mail_heap, wait->block_size);
	if (!wait->block)
		return false;

	channel_allow_interludes(draft->channel, true);
	koo_interlude_touch(wait->block, wait->block_size);
	channel_allow_interludes(draft->channel, false);

	char *at = wait->block;

	request->method = put(&at, draft->method, method_size);
	request->url = put(&at, draft->url, url_size);
	request->headers = put(&at, draft->headers, draft->headers_size);
	request->content_type = put(&at, draft->content_type, type_size);
	request->body = put(&at, draft->body, draft->body_length);
	request->body_length = draft->body_length;
	channel_charge(draft->channel, wait->block_size / 8);
	return true;
}

static void free_request(struct http_wait *wait, struct scheduler *scheduler)
{
	heap_free(scheduler->mail_heap, wait->block, wait->block_size);
	wait->block = NULL;
}

static void refuse(struct http_wait *wait, enum http_failure failure, const char *fault)
{
	wait->failure = failure;
	wait->fault = fault;
	operation_finish(&wait->call.trip.operation, OUTCOME_DONE);
}

static void returned(struct trip *trip)
{
	struct http_wait *wait = wait_of(&trip->operation);

	free_request(wait, trip->operation.channel->scheduler);
	if (wait->call.loan)
		operation_finish(&trip->operation, OUTCOME_DONE);
	else
		refuse(wait, HTTP_BUSY, "there is no memory for the request");
}

static void set_out(struct http_wait *wait)
{
	struct operation *operation = &wait->call.trip.operation;

	/* In a test, every script first gets its turn to say what the replies are. */
	if (operation->channel->scheduler->roster->plan.observer.http_requested) {
		operation_time_out(operation, 1);
		return;
	}

	operation_time_out(operation, (wait->call.request.timeout_ms + DESK_GRACE_MS) * NS_PER_MS);
	trip_set_out_to_desk(&wait->call.trip, DESK_HTTP, returned);
}

static int begin(struct operation *operation, const struct koo_request *request)
{
	struct http_wait *wait = wait_of(operation);
	struct http_draft draft;
	bool good = http_draft_begin(&draft, operation->channel, request) &&
		    read_request(&wait->call.request, &draft);

	if (good && draft.fault)
		refuse(wait, HTTP_INVALID, draft.fault);
	else if (good && !copy_request(wait, &draft))
		refuse(wait, HTTP_BUSY, "there is no memory for the request");
	else if (good)
		set_out(wait);

	http_draft_end(&draft);
	return good ? 0 : -EINVAL;
}

static void timed_out(struct operation *operation)
{
	const struct roster_observer *observer =
		&operation->channel->scheduler->roster->plan.observer;
	struct http_wait *wait = wait_of(operation);

	if (!observer->http_requested || wait->asked) {
		operation_finish(operation, wait->canned ? OUTCOME_DONE : OUTCOME_TIMEOUT);
		return;
	}

	uint64_t timeout_ns = wait->call.request.timeout_ms * NS_PER_MS;
	uint64_t delay_ns = 0;

	wait->asked = true;
	wait->canned = observer->http_requested(operation->channel, &wait->call.request, &delay_ns);
	if (delay_ns >= timeout_ns)
		wait->canned = NULL;
	operation_time_out(operation, RTE_MIN(delay_ns, timeout_ns));
}

static void withdraw(struct operation *operation)
{
	__atomic_store_n(&wait_of(operation)->call.withdrawn, true, __ATOMIC_RELAXED);
}

static struct koo_value text_or_null(const struct channel *channel, const char *text)
{
	return text && *text ? text_value(channel, text) : koo_null();
}

static struct koo_value reply_value(const struct channel *channel, const struct http_reply *reply)
{
	struct koo_fiber *fiber = channel->fiber;
	struct koo_value map = koo_map(fiber);

	if (map.type != KOO_MAP)
		return map;

	koo_map_set_field(fiber, &map, "ok", koo_bool(reply->status / 100 == 2));
	koo_map_set_field(fiber, &map, "status", koo_int(reply->status));
	koo_map_set_field(fiber, &map, "body",
			  koo_string(fiber, reply->body ?: "", reply->body_length));
	koo_map_set_field(fiber, &map, "headers", http_headers_to_map(fiber, reply->headers));
	koo_map_set_field(fiber, &map, "error", text_or_null(channel, reply->error));
	koo_map_set_field(fiber, &map, "code",
			  text_or_null(channel, http_failure_words[reply->failure]));
	channel_charge(channel, reply->body_length / 8);
	return map;
}

static struct koo_value collect(struct operation *operation)
{
	const struct http_wait *wait = wait_of(operation);
	struct http_reply failed;

	if (operation->outcome == OUTCOME_TIMEOUT)
		http_reply_fail(&failed, HTTP_TIMEOUT, "there was no reply in time");
	else if (operation->outcome != OUTCOME_DONE)
		http_reply_fail(&failed, HTTP_STOPPED, "the script stopped the request");
	else if (wait->fault)
		http_reply_fail(&failed, wait->failure, "%s", wait->fault);
	else
		return reply_value(operation->channel, wait->canned ?: wait->call.loan->reply);
	return reply_value(operation->channel, &failed);
}

static void dispose(struct operation *operation, struct scheduler *scheduler)
{
	struct http_wait *wait = wait_of(operation);

	free_request(wait, scheduler);
	if (wait->call.loan)
		errand_send(&scheduler->errands, roster_desk(scheduler->roster, DESK_HTTP),
			    &wait->call.loan->errand, NULL);
}

/* The query is read as it is added to a URL, for which any number will do. */
static OPERATION_VET(vet_options)
{
	struct koo_value args[] = {koo_null(), koo_int(0), request->args[index]};
	const struct koo_request whole = {request->builtin, args, RTE_DIM(args), false};
	struct http_draft draft;

	http_draft_init(&draft, channel, &whole);

	bool good = read_request(&(struct http_request){0}, &draft);

	http_draft_end(&draft);
	koo_release(channel->fiber, args[1]);
	return good;
}

static const struct operation_kind http = {
	.begin = begin,
	.size = sizeof(struct http_wait),
	.outlasts_caller = true,
	.timed_out = timed_out,
	.withdraw = withdraw,
	.bulky = true,
	.collect = collect,
	.dispose = dispose,
	.vets = {vet_http_method, NULL, vet_options},
};

const struct koo_builtin http_builtins[] = {
	{"Http", "method, url [, options]",
	 "Makes a request, and gives a map with `ok`, `status` (0 on failure), `body`, `headers`, "
	 "`error` and `code`. The options are `timeout`, `query`, `json`, `form`, `body`, "
	 "`headers` "
	 "and `follow`.",
	 .blocks = true, .host = &http},
	{0},
};
