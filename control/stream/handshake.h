/* The HTTP exchange that opens a WebSocket (RFC 6455 4.1). */
#pragma once

#include "control/stream/address.h"
#include "control/stream/bytes.h"
#include "dataplane/channel/stream_order.h"

struct handshake {
	char accept[29]; /* what the server must answer */
	const char *protocols; /* the order's Sec-WebSocket-Protocol, or NULL */
	struct bytes head; /* of its response, so far */
	char fault[128];
};

/* False if there is no memory. */
bool handshake_begin(struct handshake *handshake, const struct stream_order *order,
		     const struct stream_address *address, struct bytes *out);

/*
 * Gives how many of these bytes complete the response; 0 if it needs more; or -EPROTO, with `fault`
 * set.
 */
int handshake_read(struct handshake *handshake, const char *bytes, size_t length);

static inline void handshake_free(struct handshake *handshake)
{
	bytes_free(&handshake->head);
}
