/* Writing a script's values into the parts of an HTTP message, where they stay mere text. */
#pragma once

#include "dataplane/channel/builtins/options.h"
#include "dataplane/channel/http_message.h"

#define HTTP_URL_MAX_BYTES (16 << 10)
#define HTTP_FORM_MAX_BYTES (64 << 10)
#define HTTP_METHOD_MAX_BYTES 32

/*
 * A value of the wrong type is the script's mistake, and fails its fiber: these then give false.
 * Text that cannot be sent may have come from a caller, so that only sets `fault`.
 */
struct http_draft {
	struct channel *channel;
	const struct koo_request *request;
	const char *fault; /* the first, or NULL */

	char method[HTTP_METHOD_MAX_BYTES + 1];
	char url[HTTP_URL_MAX_BYTES + 1];
	char headers[HTTP_HEADERS_MAX_BYTES + 1];
	size_t headers_size; /* with the final NUL */
	const char *content_type; /* or NULL; it is not among the headers */

	const char *body; /* or NULL */
	size_t body_length;
	char form[HTTP_FORM_MAX_BYTES];
	struct koo_value json;
};

/* The method is the request's first argument. Call http_draft_end() either way. */
bool http_draft_begin(struct http_draft *draft, struct channel *channel,
		      const struct koo_request *request);
void http_draft_end(struct http_draft *draft);

/* To vet options: one with no method. */
void http_draft_init(struct http_draft *draft, struct channel *channel,
		     const struct koo_request *request);
OPERATION_VET(vet_http_method);

/* The URL is the second argument. */
bool http_draft_url(struct http_draft *draft, const struct option_value *query);

/* At most one of them may be given. `form` may be NULL. */
bool http_draft_body(struct http_draft *draft, const struct option_value *text,
		     const struct option_value *json, const struct option_value *form);

/* After the body, whose type they may override. */
bool http_draft_headers(struct http_draft *draft, const struct option_value *headers);
