/* What kind of thing a body is, and the parts of a multipart one (RFC 2046). */
#pragma once

#include "dataplane/sip/text.h"

/* Of a Content-Type value or an item of Accept, whatever its parameters. NULL is any subtype. */
bool sip_media_type_is(struct sip_text value, const char *type, const char *subtype);

/*
 * The body itself, or its first part or part of a part that is SDP; or an empty text. `type` is its
 * Content-Type.
 */
struct sip_text sip_body_sdp(struct sip_text body, struct sip_text type);

/* Whether its sender lets it, or each of its parts, be passed over (RFC 3261 20.11). */
bool sip_body_is_optional(struct sip_text head, struct sip_text body);
