#include "dataplane/sip/via.h"

bool sip_via_read(struct sip_via *via, struct sip_text text)
{
	via->parameters = sip_header_parameters(text);
	text = sip_text_between(text.at, via->parameters.at);

	/* The protocol, its version and the transport, with white space anywhere between. */
	if (!sip_text_skip(&text, "SIP/2.0/UDP ")) {
		sip_text_cut(&text, '/');
		sip_text_cut(&text, '/');
		sip_text_word(&text);
	}

	/* A comment may follow in RFC 2543. */
	text = sip_text_cut(&text, '(');
	if (text.length > 0 && text.at[0] == '[') {
		sip_text_cut(&text, '[');
		via->host = sip_text_cut(&text, ']');
		if (sip_text_cut(&text, ':').length > 0)
			return false;
	} else {
		via->host = sip_text_cut(&text, ':');
	}

	via->port = sip_text_whole_number(sip_text_trim(text));
	return via->host.length > 0 && (via->port >= 0 || text.length == 0);
}

static bool is_ours(struct sip_text name)
{
	return sip_text_is(name, "rport") || sip_text_is(name, "received");
}

bool sip_via_read_top(struct sip_top_via *top, struct sip_text text, struct sip_path *path)
{
	struct sip_via via;

	if (!sip_via_read(&via, text) || via.port == 0 || via.port > UINT16_MAX)
		return false;

	const char *end = sip_text_end(text);
	const char *start = via.parameters.at;

	*top = (struct sip_top_via){text, via.host, sip_text_of(""), end, false};
	for (struct sip_header parameter; sip_parameter_next(&via.parameters, &parameter);
	     start = via.parameters.at) {
		if (sip_text_is(parameter.name, "branch") && top->branch.length == 0)
			top->branch = parameter.value;
		if (is_ours(parameter.name) && top->ours == end)
			top->ours = start;
		top->wants_rport |= sip_text_is(parameter.name, "rport");
	}

	uint16_t port = via.port > 0 ? via.port : sip_default_port(path->transport);

	if (path->transport != SIP_UDP)
		path->listening_port = port;
	else if (!top->wants_rport)
		path->remote_port = port;
	return true;
}

/* Leaves out the parameters that only we may fill in. */
static void put_as_sent(struct sip_writer *out, const struct sip_top_via *top)
{
	struct sip_text rest = sip_text_between(top->ours, sip_text_end(top->text));
	const char *start = rest.at;

	sip_put_text(out, sip_text_between(top->text.at, top->ours));
	if (sip_text_is(rest, ";rport"))
		return;

	for (struct sip_header parameter; sip_parameter_next(&rest, &parameter); start = rest.at)
		if (!is_ours(parameter.name))
			sip_put_text(out, sip_text_between(start, rest.at));
}

void sip_via_put_received(struct sip_writer *out, const struct sip_top_via *top,
			  const struct sip_path *source)
{
	sip_put(out, "Via: ");
	put_as_sent(out, top);
	sip_put(out, ";received=");
	sip_put(out, net_address_text(&source->remote).text);
	if (top->wants_rport) {
		sip_put(out, ";rport=");
		sip_put_number(out, source->remote_port);
	}
	sip_put(out, "\r\n");
}
