/* The SIP headers that a script reads and writes. */
#include "dataplane/sip/headers.h"

#include "dataplane/channel/builtins/arguments.h"
#include "dataplane/channel/builtins/groups.h"
#include "dataplane/channel/line.h"

#define TOKEN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-.!%*_+`'~"

/* A second one of any of these would break the dialog, or promise what the stack does not do. */
static const char *const reserved[] = {
	"Allow",          "Call-ID",      "Contact",      "Content-Encoding",
	"Content-Length", "Content-Type", "CSeq",         "From",
	"Max-Forwards",   "RAck",         "Record-Route", "Refer-To",
	"Require",        "Route",        "RSeq",         "Session-Expires",
	SIP_PARTY_HEADER, "Supported",    "To",           "Via",
};

OPERATION_INSTANT(header)
{
	const char *name = argument_text(channel, request, 0);
	char buffer[SIP_MESSAGE_MAX];
	struct sip_writer out = SIP_WRITER(buffer);

	if (!name)
		return -EINVAL;
	if (!channel->line.call)
		return 0;

	struct sip_text head = sip_record_head(channel->line.call->record);

	channel_charge(channel, head.length / 4);
	if (sip_put_header_values(&out, head, name))
		*result = koo_string(channel->fiber, buffer, sip_written(&out).length);
	return 0;
}

static bool is_one_line(const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		if ((*at < ' ' && *at != '\t') || *at == 0x7f)
			return false;
	return true;
}

/* NULL if it has failed the fiber. */
static const char *read_own_name(const struct channel *channel, const struct koo_request *request)
{
	const char *name = argument_text(channel, request, 0);

	if (!name)
		return NULL;
	if (!name[0] || name[strspn(name, TOKEN_CHARACTERS)]) {
		koo_wrong_argument(channel->fiber, 0, "a header's name", request->args[0]);
		return NULL;
	}

	for (size_t i = 0; i < RTE_DIM(reserved); i++) {
		if (sip_text_is(sip_header_long_name(sip_text_of(name)), reserved[i])) {
			koo_fiber_fail(channel->fiber, "SetHeader: %s is for Ringway alone to set",
				       reserved[i]);
			return NULL;
		}
	}
	return name;
}

static OPERATION_VET(vet_own_name)
{
	return read_own_name(channel, request);
}

OPERATION_INSTANT(set_header, .vets = {vet_own_name})
{
	const char *name = read_own_name(channel, request);

	if (!name)
		return -EINVAL;

	/* So that SetHeader(name, Header(name)) passes one on if there is one. */
	if (request->args[1].type == KOO_NULL)
		return 0;

	const char *value = argument_text(channel, request, 1);

	if (!value)
		return -EINVAL;
	if (!is_one_line(value))
		return koo_wrong_argument(channel->fiber, 1, "text on one line", request->args[1]);
	if (line_set_header(channel, name, (const char *[]){value, NULL}) < 0)
		return koo_fiber_fail(channel->fiber,
				      "SetHeader: one message takes at most %d bytes of them",
				      SIP_OWN_HEADERS_MAX);
	return 0;
}

OPERATION_INSTANT(hangup_cause)
{
	if (channel->line.call && channel->line.call->q850_cause)
		*result = koo_int(channel->line.call->q850_cause);
	return 0;
}

const struct koo_builtin header_builtins[] = {
	{"Header", "name",
	 "A header of the INVITE, or of the answer to a Call; null if there is none. Several of "
	 "one name are joined by commas.",
	 .host = &header},
	{"SetHeader", "name, value",
	 "Adds a header to the next message that the script causes: the INVITEs of Call or Dial, "
	 "the REFER of Transfer, a response to the caller, or the BYE. Null adds none.",
	 .host = &set_header},
	{"HangupCause", "",
	 "The Q.850 cause that the other side gave when it ended the call, or null.",
	 .host = &hangup_cause},
	{0},
};
