#include "dataplane/channel/builtins/http_draft.h"

#include <ctype.h>

#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/koodoo/plain/url.h"
#include "dataplane/koodoo/values/number.h"
#include "dataplane/koodoo/values/text.h"

#define FIELD_UNITS 10
#define ESCAPED_PIECE_BYTES 256

#define FIELDS_WANTED "a map of strings, numbers, booleans or arrays of them"
#define HEADERS_WANTED "a map of strings or numbers"

/* The text of a string, a number or a boolean. */
struct spelling {
	const char *bytes;
	size_t length;
	char scalar[KOO_NUMBER_TEXT_BYTES];
};

static bool spell(struct spelling *spelling, struct koo_value value)
{
	if (value.type == KOO_STRING) {
		spelling->bytes = koo_string_bytes(value);
		spelling->length = koo_string_length(value);
		return true;
	}
	if (value.type != KOO_BOOL && value.type != KOO_INT && value.type != KOO_FLOAT)
		return false;

	spelling->bytes = spelling->scalar;
	spelling->length = koo_format(value, spelling->scalar, sizeof(spelling->scalar) - 1);
	spelling->scalar[spelling->length] = '\0';
	return true;
}

static void find_fault(struct http_draft *draft, bool found, const char *fault)
{
	if (found && !draft->fault)
		draft->fault = fault;
}

static bool wrong(const struct http_draft *draft, const struct option_value *option,
		  const char *wanted)
{
	return option_wrong(draft->channel, draft->request, option, wanted);
}

void http_draft_init(struct http_draft *draft, struct channel *channel,
		     const struct koo_request *request)
{
	/* Field by field, since the buffers are large. */
	draft->channel = channel;
	draft->request = request;
	draft->fault = NULL;
	draft->content_type = NULL;
	draft->body = NULL;
	draft->body_length = 0;
	draft->json = koo_null();
}

bool http_draft_begin(struct http_draft *draft, struct channel *channel,
		      const struct koo_request *request)
{
	const char *method = argument_text(channel, request, 0);
	size_t length = method ? strlen(method) : 0;

	http_draft_init(draft, channel, request);
	if (!method)
		return false;

	/* The mistake may be a URL in its place, so the error does not quote it. */
	if (length > HTTP_METHOD_MAX_BYTES || !http_is_token(method, length)) {
		koo_fiber_fail(channel->fiber,
			       "%s: argument 1 must be a method, such as \"GET\" or \"POST\"",
			       request->builtin->name);
		return false;
	}

	for (size_t i = 0; i <= length; i++)
		draft->method[i] = toupper(method[i]);
	return true;
}

OPERATION_VET(vet_http_method)
{
	struct http_draft draft;

	return http_draft_begin(&draft, channel, request);
}

void http_draft_end(struct http_draft *draft)
{
	koo_release(draft->channel->fiber, draft->json);
}

static bool add_escaped(struct koo_text *text, struct koo_value value)
{
	struct spelling plain;
	char piece[KOO_URL_GROWTH * ESCAPED_PIECE_BYTES];

	if (!spell(&plain, value))
		return false;

	for (size_t at = 0; at < plain.length && !text->failed; at += ESCAPED_PIECE_BYTES) {
		size_t length = RTE_MIN(plain.length - at, (size_t)ESCAPED_PIECE_BYTES);

		koo_text_add(text, piece, koo_url_encode(piece, plain.bytes + at, length));
	}
	return true;
}

static bool add_field(struct koo_text *text, const char **separator, struct koo_value name,
		      struct koo_value value)
{
	koo_text_add(text, *separator, strlen(*separator));
	*separator = "&";
	if (!add_escaped(text, name))
		return false;

	koo_text_add(text, "=", 1);
	return add_escaped(text, value);
}

/* An array repeats its name, and null leaves it out. `separator` goes before the first. */
static bool add_fields(struct http_draft *draft, struct koo_text *text, const char *separator,
		       const struct option_value *fields)
{
	struct koo_value name;
	struct koo_value value;
	bool good = fields->value.type == KOO_MAP;

	for (size_t at = 0;
	     good && !text->failed && koo_map_next(fields->value, &at, &name, &value);) {
		size_t count = value.type == KOO_ARRAY ? koo_array_length(value) : 0;

		text->units += FIELD_UNITS;
		if (value.type != KOO_ARRAY && value.type != KOO_NULL)
			good = add_field(text, &separator, name, value);
		for (size_t i = 0; i < count && good && !text->failed; i++)
			good = add_field(text, &separator, name, koo_array_at(value, i));
	}

	channel_charge(draft->channel, text->units + text->length);
	return good || wrong(draft, fields, FIELDS_WANTED);
}

static bool has_control(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (((unsigned char)text[i] < ' ' && text[i] != '\t') || text[i] == '\x7f')
			return true;
	return false;
}

/* UrlEncode cannot escape them, and a caller's ".." would lead to another resource. */
static bool has_dot_segment(const char *url, size_t length)
{
	const char *end = memchr(url, '?', length) ?: url + length;

	for (const char *at = url; (at = memmem(at, end - at, "/.", 2));) {
		at += at + 2 < end && at[2] == '.' ? 3 : 2;
		if (at == end || *at == '/')
			return true;
	}
	return false;
}

bool http_draft_url(struct http_draft *draft, const struct option_value *query)
{
	const struct koo_string *url =
		koo_string_argument(draft->channel->fiber, draft->request->args, 1);
	struct koo_text text = {.out = draft->url, .size = HTTP_URL_MAX_BYTES};

	if (!url)
		return false;

	/* A fragment is never sent, and the query must not end up in it. */
	const char *fragment = memchr(url->bytes, '#', url->length);

	koo_text_add(&text, url->bytes, fragment ? (size_t)(fragment - url->bytes) : url->length);
	find_fault(draft,
		   strncasecmp(url->bytes, "http://", 7) != 0 &&
			   strncasecmp(url->bytes, "https://", 8) != 0,
		   "the URL must start with http:// or https://");
	find_fault(draft, has_control(text.out, text.length),
		   "the URL has a line break or another control character");
	find_fault(draft, has_dot_segment(text.out, text.length),
		   "a part of the URL's path is . or ..");
	channel_charge(draft->channel, text.length);

	const char *separator = memchr(text.out, '?', text.length) ? "&" : "?";

	if (query->value.type != KOO_NULL && !add_fields(draft, &text, separator, query))
		return false;

	find_fault(draft, text.failed, "the URL and its query are longer than 16 KiB");
	draft->url[text.length] = '\0';
	return true;
}

static void set_body(struct http_draft *draft, const char *type, const char *bytes, size_t length)
{
	draft->content_type = type;
	draft->body = bytes;
	draft->body_length = length;
}

static bool write_json(struct http_draft *draft, struct koo_value value)
{
	struct koo_text text = koo_text_new(draft->channel->fiber, &draft->json);

	if (draft->json.type != KOO_STRING)
		return false;

	text.json = true;
	channel_allow_interludes(draft->channel, true);
	koo_text_add_literal(&text, value);
	channel_allow_interludes(draft->channel, false);
	if (koo_text_end(&text) < 0)
		return false;

	set_body(draft, "application/json", koo_string_bytes(draft->json),
		 koo_string_length(draft->json));
	return true;
}

static bool write_form(struct http_draft *draft, const struct option_value *form)
{
	struct koo_text text = {.out = draft->form, .size = sizeof(draft->form)};

	if (!add_fields(draft, &text, "", form))
		return false;

	find_fault(draft, text.failed, "the form is longer than 64 KiB");
	set_body(draft, "application/x-www-form-urlencoded", text.out, text.length);
	return true;
}

bool http_draft_body(struct http_draft *draft, const struct option_value *text,
		     const struct option_value *json, const struct option_value *form)
{
	bool has_text = text->value.type != KOO_NULL;
	bool has_json = json->value.type != KOO_NULL;
	bool has_form = form && form->value.type != KOO_NULL;

	if (has_text + has_json + has_form > 1) {
		koo_fiber_fail(draft->channel->fiber, "%s: \"%s\" and \"%s\" cannot both be given",
			       draft->request->builtin->name, has_text ? text->name : json->name,
			       has_form ? form->name : json->name);
		return false;
	}

	if (has_json)
		return write_json(draft, json->value);
	if (has_form)
		return write_form(draft, form);
	if (text->value.type == KOO_STRING)
		set_body(draft, "text/plain; charset=utf-8", koo_string_bytes(text->value),
			 koo_string_length(text->value));
	else if (has_text)
		return wrong(draft, text, "a string; use \"json\" for other values");
	return true;
}

static void add_header(struct http_draft *draft, struct koo_text *text, const struct spelling *name,
		       const struct spelling *value)
{
	size_t start = text->length;

	koo_text_add(text, name->bytes, name->length + 1);
	koo_text_add(text, value->bytes, value->length + 1);
	if (text->failed)
		return;

	find_fault(draft, !http_is_token(name->bytes, name->length),
		   "a header's name is empty, or has a space or a separator in it");
	find_fault(draft, has_control(value->bytes, value->length),
		   "a header's value has a line break or another control character");
	find_fault(draft,
		   strcasecmp(name->bytes, "Content-Length") == 0 ||
			   strcasecmp(name->bytes, "Transfer-Encoding") == 0,
		   "Content-Length and Transfer-Encoding follow from the body, and cannot be set");

	/* It goes with the body, also when a redirect leaves the other headers behind. */
	if (strcasecmp(name->bytes, "Content-Type") == 0 && value->bytes != value->scalar) {
		draft->content_type = value->bytes;
		text->length = start;
	}
}

bool http_draft_headers(struct http_draft *draft, const struct option_value *headers)
{
	struct koo_text text = {.out = draft->headers, .size = HTTP_HEADERS_MAX_BYTES};
	bool given = headers->value.type != KOO_NULL;
	struct koo_value key;
	struct koo_value item;

	if (given && headers->value.type != KOO_MAP)
		return wrong(draft, headers, HEADERS_WANTED);

	for (size_t at = 0;
	     given && !text.failed && koo_map_next(headers->value, &at, &key, &item);) {
		struct spelling name;
		struct spelling value;

		text.units += FIELD_UNITS;
		if (item.type == KOO_NULL)
			continue;
		if (!spell(&name, key) || !spell(&value, item))
			return wrong(draft, headers, HEADERS_WANTED);
		add_header(draft, &text, &name, &value);
	}

	find_fault(draft, text.failed, "the headers are longer than 32 KiB");
	channel_charge(draft->channel, text.units + text.length);
	draft->headers[text.length] = '\0';
	draft->headers_size = text.length + 1;
	return true;
}
