/* A received message, read where it lies and checked. It lives as long as the arena scope. */
#pragma once

#include "dataplane/sip/conduit.h"
#include "dataplane/sip/fields.h"
#include "dataplane/sip/screen.h"
#include "dataplane/sip/via.h"

#define SIP_MESSAGE_MAX 8192
#define SIP_OWN_HEADERS_MAX 2048 /* that a script adds to one */

/* A head's lines, values and parameters. libosip2 lists those of a URI in quadratic time. */
#define SIP_LIST_ITEMS_MAX 256

enum sip_method {
	SIP_INVITE,
	SIP_ACK,
	SIP_BYE,
	SIP_CANCEL,
	SIP_OPTIONS,
	SIP_PRACK,
	SIP_UPDATE,
	SIP_INFO,
	SIP_NOTIFY,
	SIP_REFER,
	SIP_REGISTER,
	SIP_NOT_ALLOWED, /* a method of SIP that we do not serve */
	SIP_UNKNOWN,
};

/* A screened message on its way to the lcore that owns its Call-ID. */
struct sip_letter {
	struct sip_arrival arrival;
	struct sip_outline outline;
	uint64_t call_hash;
	uint32_t received_ms;
	uint16_t refusal; /* that the lcore of a call to be replaced has settled on, or 0 */
	uint8_t sought; /* 1 + the lcore that such a call has moved to, or 0 */
	uint8_t offers; /* of this INVITE to other lcores, so far */
	bool witnessed; /* which it is once, however often it is opened */
	bool stale; /* it has waited too long to begin a call */
	bool barred; /* by a rule that has it refused */
	bool admitted; /* so its path has its party */
	bool inward; /* from this instance */
	bool own; /* and at no party's bidding */
	bool offered; /* and this is one of them */
	bool forwarded; /* by the lcore that its Call-ID hashes to */
};

static inline struct sip_text sip_arrival_text(const struct sip_arrival *arrival)
{
	return (struct sip_text){(const char *)arrival->frame->buf_addr + arrival->offset,
				 arrival->length};
}

static inline void sip_arrival_discard(struct sip_arrival *arrival)
{
	rte_pktmbuf_free(arrival->frame);
	arrival->frame = NULL;
}

struct osip_uri;

struct sip_message {
	struct sip_letter *letter;
	struct sip_text head;
	struct sip_fields fields;
	struct sip_text uri; /* the Request-URI, as sent */

	/* Only for a request outside any dialog, other than a stale INVITE; else NULL. */
	struct osip_uri *target;
	struct osip_uri *from;

	uint16_t status; /* 0 for a request */
	enum sip_method method; /* of a response's request too */
	uint32_t cseq;
	const char *from_tag; /* these three are "" when absent */
	const char *to_tag;
	const char *branch;

	const char *sdp; /* or NULL */
	struct sip_text body;

	struct sip_path reply_path; /* RFC 3261 18.2.2 and RFC 3581 */
	struct sip_top_via via;
	struct sip_text lowest_via; /* empty if there is only one */
	bool needs_received;
};

/*
 * Gives 0, or the status that a request so malformed deserves, with any cause in `reason`. `head`,
 * `fields`, `to_tag` and `reply_path` are good either way.
 */
uint16_t sip_message_parse(struct sip_message *message, struct sip_letter *letter,
			   const char **reason);

static inline const struct sip_path *sip_message_source(const struct sip_message *message)
{
	return &message->letter->arrival.path;
}

/* The user or number in From and in the Request-URI, unescaped; "" if there is none. */
const char *sip_message_caller(const struct sip_message *request);
const char *sip_message_called(const struct sip_message *request);
const char *sip_message_addressee(const struct sip_message *request); /* likewise, in To */
bool sip_message_is_to_sip_uri(const struct sip_message *request);

/* Of the Request-URI, unescaped; or "". */
const char *sip_message_uri_parameter(const struct sip_message *request, const char *name);

const char *sip_method_name(enum sip_method method);

/* The value of the first field of that name, or "". */
static inline struct sip_text sip_message_header(const struct sip_message *message,
						 enum sip_field_name name)
{
	return sip_fields_value(&message->fields, name);
}

/* The number that it begins with, or 0. */
uint32_t sip_message_number(const struct sip_message *message, enum sip_field_name name);

/* Its status, or for one that is unknown, the first of its class (RFC 3261 8.1.3.2). */
uint16_t sip_message_meaning(const struct sip_message *response);

/* What its Retry-After asks for, but no more than five minutes; or 0. */
uint32_t sip_message_retry_after_s(const struct sip_message *response);

/* Of an extension. What a message requires, its sender supports. */
bool sip_message_requires(const struct sip_message *message, const char *tag);
bool sip_message_supports(const struct sip_message *message, const char *tag);

/* Writes an Unsupported header for all that it requires and we lack. False if there is nothing. */
bool sip_message_put_unsupported(struct sip_writer *out, const struct sip_message *request);

/* The cause in a Reason header (RFC 3326), or 0. */
uint8_t sip_message_q850_cause(const struct sip_message *message);

bool sip_message_allows(const struct sip_message *message, const char *method);
bool sip_message_has_type(const struct sip_message *message, const char *type, const char *subtype);
bool sip_message_scheme_is_supported(const struct sip_message *request);
bool sip_message_accepts_sdp(const struct sip_message *request);

static inline bool sip_message_has_one_via(const struct sip_message *message)
{
	return message->lowest_via.length == 0;
}

/* Where a request set out from, if a proxy has noted that NAT made that of `inside`. */
bool sip_message_origin(const struct sip_message *message, const struct net_address *inside,
			struct net_address *outside);
