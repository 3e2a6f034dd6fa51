#include "control/rehearsal/canned.h"

#include <fnmatch.h>

#include "control/rehearsal/audience.h"
#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/http_draft.h"

/* Past this, the oldest that HttpRequests has not given is forgotten. */
#define REQUESTS_MAX 1000

#define DELAY_MAX_SECONDS 86400

enum {
	STATUS,
	BODY,
	JSON,
	HEADERS,
	DELAY,
	FAIL,
	TIMES,
};

struct canned_reply {
	struct canned_reply *next;
	char *method;
	char *pattern; /* for fnmatch() */
	bool counted;
	int64_t times_left;
	uint64_t delay_ns;
	struct http_reply reply;
};

struct canned_request {
	struct canned_request *next;
	char *method;
	char *url;
	char *headers;
	char *body;
	size_t body_length;
};

static struct canned *canned_of(const struct channel *channel)
{
	struct audience *audience = channel->scheduler->roster->plan.observer.context;

	return &audience->canned;
}

static char *copy_bytes(const char *bytes, size_t length)
{
	char *copy = malloc(length + 1);

	return copy && length > 0 ? memcpy(copy, bytes, length) : copy;
}

/* With the Content-Type among them, as the other side sees it. */
static char *copy_headers(const char *headers, const char *content_type)
{
	char *copy = NULL;
	size_t size;
	FILE *out = open_memstream(&copy, &size);

	if (!out)
		return NULL;

	if (content_type)
		fprintf(out, "Content-Type%c%s%c", 0, content_type, 0);
	HTTP_FOREACH_HEADER (name, headers)
		fprintf(out, "%s%c%s%c", name, 0, http_header_value(name), 0);
	fclose(out);
	return copy;
}

/* Only `*` is special in ours. */
static char *copy_pattern(const char *url)
{
	char *pattern = malloc(2 * strlen(url) + 1);

	for (char *at = pattern; at; url++) {
		if (*url && strchr("?[\\", *url))
			*at++ = '\\';
		if (!(*at++ = *url))
			break;
	}
	return pattern;
}

static bool read_whole(const struct http_draft *draft, const struct option_value *option,
		       int64_t least, int64_t most, const char *wanted)
{
	return option->value.type == KOO_NULL ||
	       (option->value.type == KOO_INT && option->value.integer >= least &&
		option->value.integer <= most) ||
	       option_wrong(draft->channel, draft->request, option, wanted);
}

static bool read_delay(const struct http_draft *draft, const struct option_value *option,
		       uint64_t *ns)
{
	double seconds = 0;

	if (option->value.type != KOO_NULL &&
	    (!koo_to_number(option->value, &seconds) || !(seconds >= 0)))
		return option_wrong(draft->channel, draft->request, option, "a number of seconds");

	*ns = RTE_MIN(seconds, (double)DELAY_MAX_SECONDS) * NS_PER_SECOND;
	return true;
}

static bool read_failure(const struct http_draft *draft, const struct option_value *option,
			 enum http_failure *failure)
{
	const char *word = option->value.type == KOO_STRING ? koo_string_bytes(option->value) : "";

	for (*failure = HTTP_STOPPED - 1; *failure != HTTP_ANSWERED; --*failure)
		if (strcmp(word, http_failure_words[*failure]) == 0)
			return true;

	return option->value.type == KOO_NULL ||
	       option_wrong(draft->channel, draft->request, option,
			    "a code of Http's, such as \"connect\", \"timeout\" or \"closed\"");
}

/* Fills in all that needs no memory, and leaves the rest in the draft. */
static bool read_options(struct canned_reply *canned, struct http_draft *draft,
			 enum http_failure *failure)
{
	struct option_value options[] = {
		[STATUS] = {.name = "status"}, [BODY] = {.name = "body"},
		[JSON] = {.name = "json"},     [HEADERS] = {.name = "headers"},
		[DELAY] = {.name = "delay"},   [FAIL] = {.name = "fail"},
		[TIMES] = {.name = "times"},   {0},
	};

	if (!options_read(draft->channel, draft->request, 2, options) ||
	    !read_whole(draft, &options[STATUS], 200, 599, "from 200 to 599") ||
	    !read_whole(draft, &options[TIMES], 1, INT64_MAX, "a whole number above 0") ||
	    !read_delay(draft, &options[DELAY], &canned->delay_ns) ||
	    !read_failure(draft, &options[FAIL], failure))
		return false;

	canned->counted = options[TIMES].value.type != KOO_NULL;
	canned->times_left = options[TIMES].value.integer;
	canned->reply.status = options[STATUS].value.type ? options[STATUS].value.integer : 200;
	return http_draft_body(draft, &options[BODY], &options[JSON], NULL) &&
	       http_draft_headers(draft, &options[HEADERS]);
}

static OPERATION_VET(vet_options)
{
	struct http_draft draft;

	http_draft_init(&draft, channel, request);

	bool good = read_options(&(struct canned_reply){0}, &draft, &(enum http_failure){0});

	http_draft_end(&draft);
	return good;
}

static bool read_reply(struct canned_reply *canned, struct http_draft *draft)
{
	const char *url = argument_text(draft->channel, draft->request, 1);
	enum http_failure failure;

	if (!url || !read_options(canned, draft, &failure))
		return false;

	canned->method = strdup(draft->method);
	canned->pattern = copy_pattern(url);
	if (failure == HTTP_TIMEOUT)
		canned->delay_ns = UINT64_MAX;

	if (failure)
		http_reply_fail(&canned->reply, failure, "the test says that it fails");
	else
		canned->reply = (struct http_reply){
			.status = canned->reply.status,
			.headers = copy_headers(draft->headers, draft->content_type),
			.body = copy_bytes(draft->body, draft->body_length),
			.body_length = draft->body_length,
		};

	if (draft->fault)
		return koo_fiber_fail(draft->channel->fiber, "HttpReply: %s", draft->fault) == 0;
	return (canned->method && canned->pattern &&
		(failure || (canned->reply.headers && canned->reply.body))) ||
	       koo_fiber_fail_heap(draft->channel->fiber) == 0;
}

static void free_reply(struct canned_reply *canned)
{
	free(canned->method);
	free(canned->pattern);
	free((char *)canned->reply.headers);
	free((char *)canned->reply.body);
	free(canned);
}

OPERATION_INSTANT(http_reply, .vets = {vet_http_method, NULL, vet_options})
{
	struct canned_reply *canned = calloc(1, sizeof(*canned));
	struct http_draft draft;

	if (!canned)
		return koo_fiber_fail_heap(channel->fiber);

	bool good = http_draft_begin(&draft, channel, request) && read_reply(canned, &draft);

	http_draft_end(&draft);
	if (!good) {
		free_reply(canned);
		return -EINVAL;
	}

	canned->next = canned_of(channel)->replies;
	canned_of(channel)->replies = canned;
	return 0;
}

static void forget_oldest(struct canned *canned)
{
	struct canned_request *request = canned->oldest;

	canned->oldest = request->next;
	canned->request_count--;
	free(request->method);
	free(request->url);
	free(request->headers);
	free(request->body);
	free(request);
}

static bool note_request(struct canned *canned, const struct http_request *request)
{
	struct canned_request *note = malloc(sizeof(*note));

	if (!note)
		return false;
	if (canned->request_count == REQUESTS_MAX)
		forget_oldest(canned);

	*note = (struct canned_request){
		.method = strdup(request->method),
		.url = strdup(request->url),
		.headers = copy_headers(request->headers, request->content_type),
		.body = copy_bytes(request->body, request->body_length),
		.body_length = request->body_length,
	};
	*(canned->oldest ? &canned->latest->next : &canned->oldest) = note;
	canned->latest = note;
	canned->request_count++;
	return note->method && note->url && note->headers && note->body;
}

static struct koo_value request_value(const struct channel *channel,
				      const struct canned_request *request)
{
	struct koo_fiber *fiber = channel->fiber;
	struct koo_value map = koo_map(fiber);

	if (map.type != KOO_MAP)
		return map;

	koo_map_set_field(fiber, &map, "method", text_value(channel, request->method ?: ""));
	koo_map_set_field(fiber, &map, "url", text_value(channel, request->url ?: ""));
	koo_map_set_field(fiber, &map, "headers", http_headers_to_map(fiber, request->headers));
	koo_map_set_field(
		fiber, &map, "body",
		koo_string(fiber, request->body, request->body ? request->body_length : 0));
	return map;
}

OPERATION_INSTANT(http_requests)
{
	struct canned *canned = canned_of(channel);

	*result = koo_array(channel->fiber, canned->request_count);
	if (result->type != KOO_ARRAY)
		return -EINVAL;

	for (; canned->oldest; forget_oldest(canned))
		if (koo_array_push(channel->fiber, result, request_value(channel, canned->oldest)) <
		    0)
			return -EINVAL;
	return 0;
}

/* A pattern with no query matches whatever the query is. */
static bool matches(const struct canned_reply *canned, const struct http_request *request)
{
	char url[HTTP_URL_MAX_BYTES + 1];

	snprintf(url, sizeof(url), "%.*s",
		 (int)strcspn(request->url, strchr(canned->pattern, '?') ? "" : "?"), request->url);
	return (strcmp(canned->method, "*") == 0 || strcmp(canned->method, request->method) == 0) &&
	       fnmatch(canned->pattern, url, 0) == 0;
}

/* Those with `times` go first, in the order that they were given. Of the rest, the latest counts.
 */
static struct canned_reply *find_reply(const struct canned *canned,
				       const struct http_request *request)
{
	struct canned_reply *found = NULL;

	for (struct canned_reply *each = canned->replies; each; each = each->next)
		if ((each->counted ? each->times_left > 0 : !found) && matches(each, request))
			found = each;
	return found;
}

/* The error leaves out the URL's password and query. */
static void miss(struct channel *channel, const struct http_request *request)
{
	const char *host = strstr(request->url, "://") + 3;
	int scheme_length = host - request->url;
	const char *user_end = memrchr(host, '@', strcspn(host, "/?"));
	char message[HTTP_ERROR_BYTES];

	host = user_end ? user_end + 1 : host;
	snprintf(message, sizeof(message),
		 "a test has no network, and no HttpReply matches %s %.*s%.*s", request->method,
		 scheme_length, request->url, (int)strcspn(host, "?"), host);

	/* A started request may be all that is left of the main flow. */
	if (channel->phase == CHANNEL_LEAVING) {
		config_report(stderr, NULL, "%s: %s", channel->crew->group->name, message);
		channel->scheduler->roster->plan.observer.failed(channel);
	} else {
		channel_raise(channel, "%s", message);
	}
}

const struct http_reply *canned_on_request(struct channel *channel,
					   const struct http_request *request, uint64_t *delay_ns)
{
	struct canned *canned = canned_of(channel);
	struct canned_reply *found = find_reply(canned, request);

	if (!note_request(canned, request))
		channel_raise(channel, "there is no memory to note the request");
	if (!found) {
		miss(channel, request);
		return NULL;
	}

	found->times_left -= found->counted;
	*delay_ns = found->delay_ns;
	return &found->reply;
}

void canned_fini(struct canned *canned)
{
	while (canned->oldest)
		forget_oldest(canned);

	for (struct canned_reply *next; canned->replies; canned->replies = next) {
		next = canned->replies->next;
		free_reply(canned->replies);
	}
}

const struct koo_builtin canned_builtins[] = {
	{"HttpReply", "method, url [, reply]",
	 "Says what `Http` gets for that request, in any script of the test; `*` matches anything. "
	 "The reply is a map of `status`, `body` or `json`, `headers`, `delay`, `fail` and "
	 "`times`.",
	 .host = &http_reply},
	{"HttpRequests", "",
	 "The requests that `Http` has made since the last time: an array of maps with `method`, "
	 "`url`, `headers` and `body`.",
	 .host = &http_requests},
	{0},
};
