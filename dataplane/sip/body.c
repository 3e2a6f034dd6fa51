#include "dataplane/sip/body.h"

#include "dataplane/sip/headers.h"

bool sip_media_type_is(struct sip_text value, const char *type, const char *subtype)
{
	struct sip_text both = sip_text_cut(&value, ';');

	return sip_text_is(sip_text_cut(&both, '/'), type) &&
	       (!subtype || sip_text_is(sip_text_trim(both), subtype));
}

/* The start of the next line that is a delimiter, or the end. */
static const char *find_delimiter(const char *line, const char *end, struct sip_text boundary)
{
	while ((size_t)(end - line) >= 2 + boundary.length) {
		if (memcmp(line, "--", 2) == 0 &&
		    memcmp(line + 2, boundary.at, boundary.length) == 0)
			return line;
		line = (const char *)(memchr(line, '\n', end - line) ?: end - 1) + 1;
	}
	return end;
}

/* What is left to visit of a multipart body. */
struct parts {
	struct sip_text boundary;
	const char *at;
	const char *end;
};

struct part {
	struct sip_text head; /* its delimiter stands where a message has its start line */
	struct sip_text type;
	struct sip_text content;
};

/* A body of any other type has none. */
static struct parts parts_of(struct sip_text body, struct sip_text type)
{
	struct sip_text boundary = sip_header_parameter(type, "boundary");
	const char *end = sip_text_end(body);

	if (boundary.length >= 2 && boundary.at[0] == '"')
		boundary = (struct sip_text){boundary.at + 1, boundary.length - 2};
	if (boundary.length == 0 || !sip_media_type_is(type, "multipart", NULL))
		return (struct parts){boundary, end, end};
	return (struct parts){boundary, find_delimiter(body.at, end, boundary), end};
}

static bool next_part(struct parts *parts, struct part *part)
{
	const char *start = parts->at;

	if (start == parts->end)
		return false;

	const char *rest = start + 2 + parts->boundary.length;

	/* RFC 2046 5.1.1: two more hyphens close the last. */
	if (parts->end - rest >= 2 && memcmp(rest, "--", 2) == 0)
		return false;

	parts->at = find_delimiter(rest, parts->end, parts->boundary);
	part->content = sip_text_between(start, parts->at);
	while (sip_text_cut(&part->content, '\n').length > 0)
		continue;

	part->head = sip_text_between(start, part->content.at);
	part->type = sip_header_value(part->head, "Content-Type");
	return true;
}

static bool is_sdp(struct sip_text type)
{
	return sip_media_type_is(type, "application", "sdp");
}

struct sip_text sip_body_sdp(struct sip_text body, struct sip_text type)
{
	if (is_sdp(type))
		return body;

	struct parts parts = parts_of(body, type);

	for (struct part part; next_part(&parts, &part);) {
		struct parts nested = parts_of(part.content, part.type);

		do
			if (is_sdp(part.type) && part.content.length > 0)
				return part.content;
		while (next_part(&nested, &part));
	}
	return sip_text_of("");
}

static bool is_marked_optional(struct sip_text head)
{
	struct sip_text disposition = sip_header_value(head, "Content-Disposition");

	return sip_text_is(sip_header_parameter(disposition, "handling"), "optional");
}

bool sip_body_is_optional(struct sip_text head, struct sip_text body)
{
	struct parts parts = parts_of(body, sip_header_value(head, "Content-Type"));
	bool all = parts.at < parts.end;

	for (struct part part; all && next_part(&parts, &part);)
		all = is_marked_optional(part.head);
	return all || is_marked_optional(head);
}
