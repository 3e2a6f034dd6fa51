/* What a SIP URI says about where to send a request. */
#pragma once

#include "dataplane/sip/policy.h"
#include "dataplane/sip/text.h"

#define SIP_URI_MAX 512

/* Its strings are unescaped, and live as long as the arena scope. */
struct sip_uri {
	struct net_endpoint endpoint; /* no address if the host is a name */
	const char *host;
	const char *user; /* or "" */
	const char *replaces; /* that header, or "" */
	enum sip_transport transport;
	bool has_port;
	bool loose_router;
	bool names_other_method; /* than INVITE, so it is nothing to call (RFC 3261 19.1.5) */
};

struct osip_uri;

/* The user or number, without parameters such as `;npdi` (RFC 3261 19.1.6); or "", as for NULL. */
const char *sip_uri_user(struct osip_uri *uri);

/* Inside an arena scope: any that a peer has sent, of whatever scheme. NULL if it will not parse.
 */
struct osip_uri *sip_uri_read(struct sip_text text);

/* What comes before the colon, or an empty text if that is no scheme (RFC 3261 25.1). */
struct sip_text sip_uri_scheme(struct sip_text text);

bool sip_uri_is_sips(struct sip_text text);

/* It has a scheme, and nothing that would break a request line or the brackets round it. */
bool sip_uri_is_clean(struct sip_text text);

/* What of it a Request-URI, To or Route may have (RFC 3261 19.1.1). */
struct sip_text sip_uri_without_headers(struct sip_text uri);

/* Likewise, and without a `method` parameter (RFC 3261 19.1.5). */
void sip_put_request_uri(struct sip_writer *out, struct sip_text uri);

/* The host, with no brackets, in what follows a URI's scheme. */
struct sip_text sip_uri_host(struct sip_text rest);

/* Inside an arena scope. Gives -EINVAL unless it is a SIP URI that can stand in a header. */
int sip_uri_parse(struct sip_uri *uri, struct sip_text text);

/* Likewise, but a tel: URI is taken too, as one with no host. */
int sip_uri_parse_any(struct sip_uri *uri, struct sip_text text);

/* Writes any text so that it can be a URI's user, parameter or header. */
void sip_put_escaped(struct sip_writer *out, struct sip_text text);

static inline void sip_put_user(struct sip_writer *out, const char *user)
{
	sip_put_escaped(out, sip_text_of(user));
}

/* Up to the host. `user` may be "". */
void sip_put_uri_start(struct sip_writer *out, const char *user);

void sip_put_transport_parameter(struct sip_writer *out, enum sip_transport transport);

/* The host that `path` leads to, if that and not the trunk's domain is what to call it; or NULL. */
static inline const struct sip_host *sip_trunk_host(const struct sip_trunk *trunk,
						    const struct sip_path *path)
{
	return trunk->domain_implied && path->host < trunk->host_count ? &trunk->hosts[path->host]
								       : NULL;
}

/* Gives what it wrote: with `path`, a Request-URI, and with NULL an address for To. */
struct sip_text sip_put_trunk_uri(struct sip_writer *out, const struct sip_trunk *trunk,
				  const char *user, const struct sip_path *path);
