#include "dataplane/sip/message.h"

#include <osipparser2/osip_parser.h>

#include "dataplane/sip/arena.h"
#include "dataplane/sip/body.h"
#include "dataplane/sip/uri.h"

#define RETRY_AFTER_MOST_S 300

static const char *const served[] = {
	[SIP_INVITE] = "INVITE", [SIP_ACK] = "ACK",           [SIP_BYE] = "BYE",
	[SIP_CANCEL] = "CANCEL", [SIP_OPTIONS] = "OPTIONS",   [SIP_PRACK] = "PRACK",
	[SIP_UPDATE] = "UPDATE", [SIP_INFO] = "INFO",         [SIP_NOTIFY] = "NOTIFY",
	[SIP_REFER] = "REFER",   [SIP_REGISTER] = "REGISTER",
};

const char *sip_method_name(enum sip_method method)
{
	return served[method];
}

/* Case counts in a method (RFC 3261 7.1). */
static bool is_spelt(struct sip_text text, struct sip_text other)
{
	return text.length == other.length && memcmp(text.at, other.at, text.length) == 0;
}

static enum sip_method method_named(struct sip_text name)
{
	static const char *const known[] = {"MESSAGE", "PUBLISH", "SUBSCRIBE"};

	for (size_t i = 0; i < RTE_DIM(served); i++)
		if (is_spelt(name, sip_text_of(served[i])))
			return i;
	for (size_t i = 0; i < RTE_DIM(known); i++)
		if (is_spelt(name, sip_text_of(known[i])))
			return SIP_NOT_ALLOWED;
	return SIP_UNKNOWN;
}

/* GCC makes bit tests of the plain loop, which took a tenth of a call's time. */
typedef int8_t lanes __attribute__((vector_size(16)));

struct survey {
	lanes items;
	lanes stray;
};

/* Reads one byte more than a vector. */
static void survey_lanes(struct survey *survey, const char *at)
{
	lanes bytes, next;

	memcpy(&bytes, at, sizeof(bytes));
	memcpy(&next, at + 1, sizeof(next));
	survey->items -= (bytes == ',') | (bytes == ';') | (bytes == '&') | (bytes == '\n');
	survey->stray |= (bytes == '\0') | ((bytes == '\r') & (next != '\n'));
}

/* A NUL would end a string early, and another reader might take a lone CR for a line's end. */
static const char *check_bytes(struct sip_text head)
{
	const char *end = sip_text_end(head);
	char tail[sizeof(lanes) + 1];
	unsigned int items = 0;
	bool stray = false;

	for (const char *at = head.at; at < end;) {
		struct survey survey = {0};

		/* So few at a time that no lane's count overflows. */
		for (int i = 0; i < INT8_MAX && at < end; i++, at += sizeof(lanes)) {
			bool whole = end - at > (ptrdiff_t)sizeof(lanes);

			survey_lanes(&survey,
				     whole ? at
					   : memcpy(memset(tail, ' ', sizeof(tail)), at, end - at));
		}
		for (size_t i = 0; i < sizeof(lanes); i++) {
			items += survey.items[i];
			stray |= survey.stray[i];
		}
	}

	if (stray)
		return "Control Character In Headers";

	/* The blank line is none. */
	return items > SIP_LIST_ITEMS_MAX + 1 ? "Too Many List Items" : NULL;
}

/* A quoted string may hold an escaped NUL (RFC 3261 25.1). Gives a copy with blanks for those. */
static struct sip_text blank_escaped_nuls(struct sip_text head)
{
	char *copy = sip_arena_string(head);
	bool quoted = false;

	for (size_t i = 0; i + 1 < head.length; i++) {
		if (copy[i] == '"' || copy[i] == '\n')
			quoted = copy[i] == '"' && !quoted;
		else if (quoted && copy[i] == '\\' && copy[++i] == '\0')
			copy[i] = ' ';
	}
	return (struct sip_text){copy, head.length};
}

struct start_line {
	struct sip_text method; /* empty in a response */
	struct sip_text version;
};

static bool is_version(struct sip_text word)
{
	return word.length > 4 && sip_text_is((struct sip_text){word.at, 4}, "SIP/");
}

static bool read_start_line(struct sip_message *message, struct start_line *line)
{
	struct sip_text head = message->head;
	struct sip_text rest = sip_text_cut(&head, '\n');
	struct sip_text first = sip_text_word(&rest);
	struct sip_text second = sip_text_word(&rest);

	if (is_version(first)) {
		int64_t status = sip_text_whole_number(second);

		*line = (struct start_line){sip_text_of(""), first};
		message->status = status >= 100 && status <= 699 ? status : 0;
		return message->status;
	}

	*line = (struct start_line){first, rest};
	message->uri = second;
	return is_version(rest) && sip_uri_scheme(second).length > 0;
}

static bool is_address(struct sip_text host, const struct net_address *address)
{
	struct net_address parsed;

	return net_address_parse(&parsed, sip_arena_string(host)) == 0 &&
	       net_address_equal(&parsed, address);
}

static bool read_top_via(struct sip_message *message, struct sip_text text)
{
	struct sip_top_via *via = &message->via;

	if (!sip_via_read_top(via, text, &message->reply_path))
		return false;

	message->branch = sip_arena_string(via->branch);
	message->needs_received =
		via->wants_rport || !is_address(via->host, &message->reply_path.remote);
	return true;
}

static bool read_vias(struct sip_message *message)
{
	struct sip_items vias = sip_items_of(&message->fields, SIP_VIA);
	struct sip_text top;
	struct sip_via lower;

	if (!sip_items_next(&vias, &top) || !read_top_via(message, top))
		return false;

	for (struct sip_text text; sip_items_next(&vias, &text); message->lowest_via = text)
		if (!sip_via_read(&lower, text))
			return false;
	return true;
}

static const char *tag_in(const struct sip_message *message, enum sip_field_name name)
{
	struct sip_text tag = sip_address_parameter(sip_message_header(message, name), "tag");

	return tag.length > 0 ? sip_arena_string(tag) : "";
}

static struct sip_text uri_in(const struct sip_message *message, enum sip_field_name name)
{
	return sip_address_uri(sip_message_header(message, name));
}

/* With a bracket left open, a tag would be taken for part of the URI. */
static bool has_address(const struct sip_message *message, enum sip_field_name name)
{
	struct sip_text value = sip_message_header(message, name);
	struct sip_text uri = sip_address_uri(value);
	bool left_open = uri.at > value.at && sip_text_end(uri) == sip_text_end(value);

	return !left_open && sip_uri_scheme(uri).length > 0;
}

/* RFC 3261 7.3.1. Some switches send Content-Type twice, which does no harm if they agree. */
static bool repeats_what_is_single(const struct sip_fields *fields)
{
	static const uint8_t single[] = {SIP_FROM, SIP_TO, SIP_CALL_ID, SIP_CSEQ,
					 SIP_CONTENT_LENGTH};

	for (size_t i = 0; i < RTE_DIM(single); i++)
		if (fields->named[single[i]] && fields->named[single[i]]->namesake)
			return true;

	for (const struct sip_field *type = fields->named[SIP_CONTENT_TYPE]; type && type->namesake;
	     type = type->namesake)
		if (!is_spelt(type->value, type->namesake->value))
			return true;
	return false;
}

/* RFC 3261 8.1.1. The screen chose the lcore by the Call-ID that it saw, so that must be the one.
 */
static const char *read_required_headers(struct sip_message *message, struct sip_text method)
{
	const struct sip_outline *outline = &message->letter->outline;
	struct sip_text screened = {message->head.at - outline->head + outline->call_id,
				    outline->call_id_length};
	struct sip_text cseq = sip_message_header(message, SIP_CSEQ);
	int64_t number = sip_text_whole_number(sip_text_word(&cseq));

	if (!read_vias(message))
		return "Missing Or Bad Via";
	if (!has_address(message, SIP_FROM))
		return "Missing From";
	if (!has_address(message, SIP_TO))
		return "Missing To";
	if (screened.length == 0 || !is_spelt(sip_message_header(message, SIP_CALL_ID), screened))
		return "Missing Or Bad Call-ID";
	if (number < 0 || number > UINT32_MAX || cseq.length == 0)
		return "Missing Or Bad CSeq";
	if (method.length > 0 && !is_spelt(method, cseq))
		return "CSeq Names Another Method";

	message->cseq = number;
	message->method = method_named(cseq);
	message->from_tag = tag_in(message, SIP_FROM);
	return NULL;
}

/* Within a dialog the tags say who is meant, and a stale INVITE is refused whoever it is for. */
static const char *read_uris(struct sip_message *message)
{
	if (message->status || (message->to_tag[0] && message->method != SIP_REGISTER) ||
	    (message->letter->stale && message->method == SIP_INVITE) ||
	    !sip_message_scheme_is_supported(message))
		return NULL;

	message->target = sip_uri_read(message->uri);
	message->from = sip_uri_read(uri_in(message, SIP_FROM));
	if (!message->target || !message->from)
		return "Bad Syntax";
	if (message->target->host && strchr(message->target->host, ':') &&
	    !memchr(message->uri.at, '[', message->uri.length))
		return "IPv6 Address Without Brackets";
	return NULL;
}

static bool is_encoded(const struct sip_message *message)
{
	struct sip_text encoding = sip_message_header(message, SIP_CONTENT_ENCODING);

	return encoding.length > 0 && !sip_text_is(encoding, "identity");
}

static const char *read_body(struct sip_message *message, int64_t available)
{
	const struct sip_field *stated = message->fields.named[SIP_CONTENT_LENGTH];
	int64_t length = stated ? sip_text_whole_number(stated->value) : available;
	struct sip_text type = sip_message_header(message, SIP_CONTENT_TYPE);

	if (length < 0 || length > available)
		return "Bad Content-Length";
	if (length > 0 && type.length == 0)
		return "Missing Content-Type";

	message->body = (struct sip_text){sip_text_end(message->head), length};
	if (length == 0 || is_encoded(message))
		return NULL;

	struct sip_text sdp = sip_body_sdp(message->body, type);

	message->sdp = sdp.length > 0 ? sip_arena_string(sdp) : NULL;
	return NULL;
}

uint16_t sip_message_parse(struct sip_message *message, struct sip_letter *letter,
			   const char **reason)
{
	const char *bytes = sip_arrival_text(&letter->arrival).at;
	const struct sip_outline *outline = &letter->outline;
	size_t length = letter->arrival.length;
	struct start_line line;

	*message = (struct sip_message){
		.letter = letter,
		.head = sip_text_between(bytes + outline->head, bytes + outline->body),
		.method = SIP_UNKNOWN,
		.from_tag = "",
		.branch = "",
		.reply_path = letter->arrival.path,
	};

	/* First, because even a refusal echoes headers, and must know whether To has a tag. */
	bool all_headers = sip_fields_read(&message->fields, message->head);

	message->to_tag = tag_in(message, SIP_TO);

	*reason = NULL;
	if (length > SIP_MESSAGE_MAX)
		return 513;

	*reason =
		check_bytes(message->head) ? check_bytes(blank_escaped_nuls(message->head)) : NULL;
	if (!*reason && (!all_headers || !read_start_line(message, &line) ||
			 repeats_what_is_single(&message->fields)))
		*reason = "Bad Syntax";
	if (*reason)
		return 400;

	*reason = read_required_headers(message, line.method) ?: read_uris(message);
	*reason = *reason ?: read_body(message, length - outline->body);
	if (*reason)
		return 400;

	return sip_text_is(line.version, "SIP/2.0") ? 0 : 505;
}

const char *sip_message_caller(const struct sip_message *request)
{
	return sip_uri_user(request->from);
}

const char *sip_message_called(const struct sip_message *request)
{
	return sip_uri_user(request->target);
}

const char *sip_message_addressee(const struct sip_message *request)
{
	return sip_uri_user(sip_uri_read(uri_in(request, SIP_TO)));
}

bool sip_message_is_to_sip_uri(const struct sip_message *request)
{
	const osip_uri_t *to = sip_uri_read(uri_in(request, SIP_TO));

	return to && to->host;
}

const char *sip_message_uri_parameter(const struct sip_message *request, const char *name)
{
	osip_uri_param_t *parameter = NULL;

	if (request->target)
		osip_uri_param_get_byname(&request->target->url_params, (char *)name, &parameter);
	return parameter && parameter->gvalue ? parameter->gvalue : "";
}

bool sip_message_scheme_is_supported(const struct sip_message *request)
{
	struct sip_text scheme = sip_uri_scheme(request->uri);

	return sip_text_is(scheme, "sip") || sip_text_is(scheme, "tel") ||
	       (sip_text_is(scheme, "sips") && sip_message_source(request)->transport == SIP_TLS);
}

uint32_t sip_message_number(const struct sip_message *message, enum sip_field_name name)
{
	struct sip_text value = sip_message_header(message, name);
	int64_t number = sip_text_number(&value);

	return number < 0 ? 0 : RTE_MIN(number, (int64_t)UINT32_MAX);
}

uint16_t sip_message_meaning(const struct sip_message *response)
{
	uint16_t status = response->status;

	return osip_message_get_reason(status) ? status : status - status % 100;
}

uint32_t sip_message_retry_after_s(const struct sip_message *response)
{
	struct sip_text value = sip_header_value(response->head, "Retry-After");
	int64_t seconds = sip_text_number(&value);

	return RTE_MIN(RTE_MAX(seconds, 0), RETRY_AFTER_MOST_S);
}

/* These lists are of plain words, so every comma counts. */
static bool lists(const struct sip_message *message, enum sip_field_name name, const char *word)
{
	for (const struct sip_field *field = message->fields.named[name]; field;
	     field = field->namesake)
		for (struct sip_text rest = field->value; rest.length > 0;)
			if (sip_text_is(sip_text_cut(&rest, ','), word))
				return true;
	return false;
}

bool sip_message_requires(const struct sip_message *message, const char *tag)
{
	return lists(message, SIP_REQUIRE, tag);
}

bool sip_message_supports(const struct sip_message *message, const char *tag)
{
	return lists(message, SIP_SUPPORTED, tag) || lists(message, SIP_REQUIRE, tag);
}

bool sip_message_allows(const struct sip_message *message, const char *method)
{
	return lists(message, SIP_ALLOW, method);
}

bool sip_message_put_unsupported(struct sip_writer *out, const struct sip_message *request)
{
	struct sip_items tags = sip_items_of(&request->fields, SIP_REQUIRE);
	bool any = false;

	for (struct sip_text tag; sip_items_next(&tags, &tag);) {
		if (!sip_text_is(tag, "100rel") && !sip_text_is(tag, "timer") &&
		    !sip_text_is(tag, "replaces")) {
			sip_put(out, any ? ", " : "Unsupported: ");
			sip_put_text(out, tag);
			any = true;
		}
	}

	if (any)
		sip_put(out, "\r\n");
	return any;
}

uint8_t sip_message_q850_cause(const struct sip_message *message)
{
	struct sip_items reasons = sip_items_of(&message->fields, SIP_REASON);

	for (struct sip_text reason; sip_items_next(&reasons, &reason);) {
		struct sip_text digits = sip_header_parameter(reason, "cause");
		int64_t cause = sip_text_number(&digits);

		if (sip_text_is(sip_text_cut(&reason, ';'), "Q.850") && cause >= 0 && cause <= 127)
			return cause;
	}
	return 0;
}

bool sip_message_has_type(const struct sip_message *message, const char *type, const char *subtype)
{
	return sip_media_type_is(sip_message_header(message, SIP_CONTENT_TYPE), type, subtype);
}

bool sip_message_origin(const struct sip_message *message, const struct net_address *inside,
			struct net_address *outside)
{
	struct sip_via first;

	return !sip_message_has_one_via(message) && sip_via_read(&first, message->lowest_via) &&
	       is_address(first.host, inside) &&
	       net_address_parse(outside, sip_arena_string(sip_header_parameter(
						  first.parameters, "received"))) == 0 &&
	       net_address_same_family(inside, outside);
}

bool sip_message_accepts_sdp(const struct sip_message *request)
{
	struct sip_items types = sip_items_of(&request->fields, SIP_ACCEPT);

	for (struct sip_text type; sip_items_next(&types, &type);)
		if (sip_media_type_is(type, "application", "sdp") ||
		    sip_media_type_is(type, "application", "*") ||
		    sip_media_type_is(type, "*", "*"))
			return true;
	return !request->fields.named[SIP_ACCEPT];
}
