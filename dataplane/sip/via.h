/* The Via header, which says where the response to a request goes (RFC 3261 18.2 and 20.42). */
#pragma once

#include "dataplane/sip/headers.h"
#include "dataplane/sip/path.h"

struct sip_via {
	struct sip_text host; /* without brackets */
	int64_t port; /* or -1 */
	struct sip_text parameters;
};

bool sip_via_read(struct sip_via *via, struct sip_text text);

/* The sender's own. */
struct sip_top_via {
	struct sip_text text;
	struct sip_text host;
	struct sip_text branch; /* empty if it has none */
	const char *ours; /* the first parameter that only we may fill in, or the end */
	bool wants_rport;
};

/* Turns `path`, by which the request came, into that of its response. */
bool sip_via_read_top(struct sip_top_via *top, struct sip_text text, struct sip_path *path);

/* Writes it back as a whole line, with where it came from (RFC 3581). */
void sip_via_put_received(struct sip_writer *out, const struct sip_top_via *top,
			  const struct sip_path *source);
