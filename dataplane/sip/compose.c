#include "dataplane/sip/compose.h"

#include <osipparser2/osip_parser.h>

#include "dataplane/sip/nat.h"
#include "dataplane/sip/uri.h"

struct sip_call_id sip_choose_call_id(struct sip *sip)
{
	struct random *random = &sip->runtime->random;
	struct sip_call_id id;
	char *second_half = stpcpy(id.text, sip_token_of(random_next(random)).text);

	do {
		stpcpy(second_half, sip_token_of(random_next(random)).text);
		id.hash = sip_hash(sip, sip_text_of(id.text));
	} while (sip_home(sip, id.hash) != sip->runtime->lcore);
	return id;
}

struct sip_branch sip_branch_of(uint64_t bits)
{
	struct sip_branch branch = {SIP_BRANCH_COOKIE};

	memcpy(branch.text + strlen(SIP_BRANCH_COOKIE), sip_token_of(bits).text,
	       sizeof(struct sip_token));
	return branch;
}

const char *sip_reason(uint16_t status)
{
	return osip_message_get_reason(status) ?: "Unknown Status";
}

void sip_put_status_line(struct sip_writer *out, uint16_t status, const char *reason)
{
	sip_put(out, "SIP/2.0 ");
	sip_put_number(out, status);
	sip_put(out, " ");
	sip_put(out, reason ?: sip_reason(status));
	sip_put(out, "\r\n");
}

/* RFC 3261 18.2.1 and RFC 3581. */
static void put_top_via(struct sip_writer *out, const struct sip_message *request,
			struct sip_text vias)
{
	struct sip_text top;

	if (request->needs_received && sip_list_next(&vias, &top)) {
		sip_via_put_received(out, &request->via, sip_message_source(request));
		vias = sip_text_trim(vias);
	}
	if (vias.length > 0)
		sip_put_header(out, "Via", vias);
}

static void put_to(struct sip_writer *out, const struct sip_message *request, struct sip_text to,
		   uint64_t tag)
{
	sip_put(out, "To: ");
	sip_put_text(out, to);
	if (!request->to_tag[0]) {
		sip_put(out, ";tag=");
		sip_put(out, sip_token_of(tag).text);
	}
	sip_put(out, "\r\n");
}

bool sip_put_echo(struct sip_writer *out, const struct sip_message *request, uint64_t tag)
{
	const struct sip_field *top_via = request->fields.named[SIP_VIA];

	for (const struct sip_field *field = request->fields.all; field; field = field->next) {
		switch (field->name) {
		case SIP_VIA:
			if (field == top_via)
				put_top_via(out, request, field->value);
			else
				sip_put_header(out, "Via", field->value);
			break;
		case SIP_TO:
			put_to(out, request, field->value, tag);
			break;
		case SIP_FROM:
			sip_put_header(out, "From", field->value);
			break;
		case SIP_CALL_ID:
			sip_put_header(out, "Call-ID", field->value);
			break;
		case SIP_CSEQ:
			sip_put_header(out, "CSeq", field->value);
			break;
		case SIP_TIMESTAMP:
			sip_put_header(out, "Timestamp", field->value);
			break;
		case SIP_RECORD_ROUTE:
			if (request->method == SIP_INVITE)
				sip_put_header(out, "Record-Route", field->value);
			break;
		default:
			break;
		}
	}
	return top_via;
}

static const char *own_host(const struct sip *sip, const struct sip_path *path)
{
	return sip->site->hosts[path->local][sip_is_outside(sip->net->network, path)].text;
}

static void put_host_port(struct sip_writer *out, const struct sip *sip,
			  const struct sip_path *path)
{
	const struct sip_plan *plan = &sip->site->plan;

	sip_put(out, own_host(sip, path));
	sip_put(out, ":");
	sip_put_number(out, path->transport == SIP_TLS ? plan->tls_port : plan->port);
}

void sip_put_request_line(struct sip_writer *out, const struct sip *sip,
			  const struct sip_path *path, const char *method, struct sip_text uri,
			  const char *branch)
{
	sip_put(out, method);
	sip_put(out, " ");
	sip_put_text(out, uri);
	sip_put(out, " SIP/2.0\r\nVia: SIP/2.0/");
	sip_put(out, sip_transport_name(path->transport));
	sip_put(out, " ");
	put_host_port(out, sip, path);
	sip_put(out, ";branch=");
	sip_put(out, branch);

	/* RFC 5923: the peer may send its own requests back down this connection. */
	sip_put(out, path->transport == SIP_UDP ? ";rport\r\n" : ";rport;alias\r\n");
}

void sip_put_request_start(struct sip_writer *out, const struct sip *sip,
			   const struct sip_path *path, const char *method, struct sip_text uri,
			   const char *branch)
{
	sip_put_request_line(out, sip, path, method, uri, branch);
	sip_put(out, "Max-Forwards: " RTE_STR(SIP_MAX_FORWARDS) "\r\n");
}

static void put_display_name(struct sip_writer *out, const char *name)
{
	sip_put(out, "\"");
	for (; *name; name++) {
		sip_put(out, *name == '"' || *name == '\\' ? "\\" : "");
		sip_put_text(out, (struct sip_text){name, 1});
	}
	sip_put(out, "\" ");
}

void sip_put_first_request(struct sip_writer *out, const struct sip *sip,
			   const struct sip_first_request *request)
{
	sip_put_request_line(out, sip, request->path, request->method, request->uri,
			     sip_branch_of(request->branch).text);
	sip_put(out, "Max-Forwards: ");
	sip_put_number(out, request->max_forwards);
	sip_put(out, "\r\nFrom: ");
	if (request->from_name && request->from_name[0])
		put_display_name(out, request->from_name);
	sip_put(out, "<");
	sip_put_uri_start(out, request->from_user);
	sip_put(out, request->from_host ?: own_host(sip, request->path));
	sip_put(out, ">;tag=");
	sip_put(out, sip_token_of(request->tag).text);
	sip_put(out, "\r\nTo: <");
	sip_put_text(out, request->to);
	sip_put(out, ">\r\n");
	sip_put_header(out, "Call-ID", sip_text_of(request->call_id));
	sip_put_cseq(out, request->cseq, request->method);
}

void sip_put_cseq(struct sip_writer *out, uint32_t number, const char *method)
{
	sip_put(out, "CSeq: ");
	sip_put_number(out, number);
	sip_put(out, " ");
	sip_put(out, method);
	sip_put(out, "\r\n");
}

void sip_put_own_uri(struct sip_writer *out, const struct sip *sip, const struct sip_path *path,
		     const char *user)
{
	sip_put_uri_start(out, user);
	put_host_port(out, sip, path);
	sip_put_transport_parameter(out, path->transport);
}

void sip_put_contact(struct sip_writer *out, const struct sip *sip, const struct sip_path *path,
		     bool sips)
{
	sip_put(out, "Contact: <");
	if (sips) {
		sip_put(out, "sips:");
		put_host_port(out, sip, path);
	} else {
		sip_put_own_uri(out, sip, path, "");
	}
	sip_put(out, ">\r\n");
}

void sip_put_capabilities(struct sip_writer *out, const struct sip *sip)
{
	sip_put(out,
		"Allow: INVITE, ACK, BYE, CANCEL, OPTIONS, PRACK, UPDATE, INFO, NOTIFY, REFER");
	if (sip->directory->policy->user_count > 0)
		sip_put(out, ", REGISTER");
	sip_put(out, "\r\nSupported: 100rel, timer, replaces\r\n");
}

void sip_put_typed_body(struct sip_writer *out, const char *type, struct sip_text body)
{
	if (body.length > 0) {
		sip_put(out, "Content-Type: ");
		sip_put(out, type);
		sip_put(out, "\r\n");
	}
	sip_put(out, "Content-Length: ");
	sip_put_number(out, body.length);
	sip_put(out, "\r\n\r\n");
	sip_put_text(out, body);
}

void sip_put_body(struct sip_writer *out, struct sip_text sdp)
{
	sip_put_typed_body(out, "application/sdp", sdp);
}
