#include "dataplane/sip/uri.h"

#include <ctype.h>
#include <errno.h>
#include <osipparser2/osip_parser.h>

#include "dataplane/sip/arena.h"
#include "dataplane/sip/headers.h"

osip_uri_t *sip_uri_read(struct sip_text text)
{
	char *copy = sip_arena_string(text);
	osip_uri_t *parsed;

	/* libosip2 would end a name at %00, and so take it for another (RFC 4475 3.1.1.4). */
	for (char *at = copy; (at = strchr(at, '%')); at++)
		if (at[1] == '0' && at[2] == '0')
			memcpy(at, "%1A", sizeof("%1A") - 1);

	return osip_uri_init(&parsed) == 0 && osip_uri_parse(parsed, copy) == 0 ? parsed : NULL;
}

struct sip_text sip_uri_scheme(struct sip_text text)
{
	for (size_t i = 0; i < text.length; i++) {
		char c = text.at[i];
		bool letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';

		if (c == ':' && i + 1 < text.length)
			return (struct sip_text){text.at, i};
		if (!letter && (i == 0 || !c || !strchr("0123456789+-.", c)))
			break;
	}
	return sip_text_of("");
}

bool sip_uri_is_sips(struct sip_text text)
{
	return sip_text_is(sip_uri_scheme(text), "sips");
}

bool sip_uri_is_clean(struct sip_text text)
{
	static const bool unclean[256] = {[0 ... ' '] = true,
					  ['"'] = true,
					  ['<'] = true,
					  ['>'] = true,
					  ['~' + 1 ... 255] = true};

	for (size_t i = 0; i < text.length; i++)
		if (unclean[(uint8_t)text.at[i]])
			return false;
	return memchr(text.at, ':', text.length);
}

struct sip_text sip_uri_without_headers(struct sip_text uri)
{
	const char *end = sip_text_end(uri);

	/* The user may have a question mark too. */
	const char *host = memchr(uri.at, '@', uri.length) ?: uri.at;

	return sip_text_between(uri.at, memchr(host, '?', end - host) ?: end);
}

void sip_put_request_uri(struct sip_writer *out, struct sip_text uri)
{
	uri = sip_uri_without_headers(uri);

	/* The user may have parameters too. */
	const char *host = memchr(uri.at, '@', uri.length) ?: uri.at;
	struct sip_text rest = sip_header_parameters(sip_text_between(host, sip_text_end(uri)));
	const char *start = rest.at;

	sip_put_text(out, sip_text_between(uri.at, start));
	for (struct sip_header parameter; sip_parameter_next(&rest, &parameter); start = rest.at)
		if (!sip_text_is(parameter.name, "method"))
			sip_put_text(out, sip_text_between(start, rest.at));
}

struct sip_text sip_uri_host(struct sip_text rest)
{
	const char *end = sip_text_end(rest);
	const char *sign = memchr(rest.at, '@', rest.length);
	const char *start = sign ? sign + 1 : rest.at;
	bool bracketed = start < end && *start == '[';
	const char *at = start += bracketed;

	while (at < end && !strchr(bracketed ? "]" : ":;?", *at))
		at++;
	return sip_text_between(start, at);
}

const char *sip_uri_user(osip_uri_t *uri)
{
	if (!uri)
		return "";

	bool tel = uri->string && strcasecmp(uri->scheme, "tel") == 0;
	char *user = tel ? uri->string : uri->username;

	if (!user)
		return "";

	char *semicolon = strchr(user, ';');

	if (semicolon &&
	    (tel || (semicolon > user && user + strspn(user, "+0123456789*#-.()") == semicolon)))
		*semicolon = '\0';
	return user;
}

/* NULL if it is absent. */
static const char *value_in(osip_list_t *parameters, const char *name)
{
	osip_uri_param_t *parameter = NULL;

	osip_uri_param_get_byname(parameters, (char *)name, &parameter);
	return parameter ? parameter->gvalue ?: "" : NULL;
}

static bool read_transport(struct sip_uri *uri, osip_uri_t *parsed)
{
	const char *name = value_in(&parsed->url_params, "transport") ?: "UDP";

	while (uri->transport < SIP_TRANSPORTS &&
	       strcasecmp(name, sip_transport_name(uri->transport)) != 0)
		uri->transport++;
	if (uri->transport == SIP_TRANSPORTS)
		return false;

	if (strcasecmp(parsed->scheme, "sips") == 0)
		uri->transport = SIP_TLS;
	return true;
}

/* It was escaped, and is to stand in a header of ours. */
static bool is_printable(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return *text == '\0';
}

int sip_uri_parse_any(struct sip_uri *uri, struct sip_text text)
{
	osip_uri_t *parsed =
		text.length <= SIP_URI_MAX && sip_uri_is_clean(text) ? sip_uri_read(text) : NULL;

	if (!parsed)
		return -EINVAL;

	*uri = (struct sip_uri){
		.host = parsed->host ?: "",
		.user = sip_uri_user(parsed),
		.replaces = value_in(&parsed->url_headers, "Replaces") ?: "",
		.has_port = parsed->port,
		.loose_router = value_in(&parsed->url_params, "lr"),
		.names_other_method =
			strcasecmp(value_in(&parsed->url_params, "method") ?: "INVITE", "INVITE") !=
			0,
	};
	if (strcasecmp(parsed->scheme, "tel") == 0)
		return 0;
	if ((strcasecmp(parsed->scheme, "sip") != 0 && strcasecmp(parsed->scheme, "sips") != 0) ||
	    !read_transport(uri, parsed) || !is_printable(uri->replaces))
		return -EINVAL;

	uri->endpoint.port = sip_default_port(uri->transport);
	if (parsed->port && net_port_number_parse(&uri->endpoint.port, parsed->port) < 0)
		return -EINVAL;
	if (net_address_parse(&uri->endpoint.address, uri->host) < 0)
		uri->endpoint.address = (struct net_address){{0}};
	return uri->endpoint.port ? 0 : -EINVAL;
}

int sip_uri_parse(struct sip_uri *uri, struct sip_text text)
{
	return sip_uri_parse_any(uri, text) == 0 && uri->host[0] ? 0 : -EINVAL;
}

void sip_put_escaped(struct sip_writer *out, struct sip_text text)
{
	for (size_t i = 0; i < text.length; i++) {
		unsigned char byte = text.at[i];
		char escaped[] = {'%', "0123456789ABCDEF"[byte >> 4],
				  "0123456789ABCDEF"[byte & 15]};

		if (isalnum(byte) || (byte && strchr("-_.!~*'()+", byte)))
			sip_put_text(out, (struct sip_text){text.at + i, 1});
		else
			sip_put_text(out, (struct sip_text){escaped, sizeof(escaped)});
	}
}

void sip_put_uri_start(struct sip_writer *out, const char *user)
{
	sip_put(out, "sip:");
	sip_put_user(out, user);
	if (user[0])
		sip_put(out, "@");
}

void sip_put_transport_parameter(struct sip_writer *out, enum sip_transport transport)
{
	if (transport != SIP_UDP)
		sip_put(out, transport == SIP_TLS ? ";transport=tls" : ";transport=tcp");
}

struct sip_text sip_put_trunk_uri(struct sip_writer *out, const struct sip_trunk *trunk,
				  const char *user, const struct sip_path *path)
{
	const struct sip_host *host = path ? sip_trunk_host(trunk, path) : NULL;
	bool bracketed = host && strchr(host->name, ':');
	const char *start = out->at;

	sip_put_uri_start(out, user);
	sip_put(out, bracketed ? "[" : "");
	sip_put(out, host ? host->name : trunk->domain);
	sip_put(out, bracketed ? "]" : "");
	if (host && host->port) {
		sip_put(out, ":");
		sip_put_number(out, host->port);
	}
	if (path)
		sip_put_transport_parameter(out, trunk->transport);
	return sip_text_between(start, out->at);
}
