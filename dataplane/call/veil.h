/*
 * Which RTP a capture may show. A peer that has typed a secret may send on after its call, even
 * once the port is another's. So on such a port, only the packets of a later peer are shown.
 */
#pragma once

#include "dataplane/call/stream.h"

/* Before a stream that has had a secret closes. */
void veil_draw(const struct stream *stream);

/* Whenever a stream's peer is set. */
void veil_admit_peer(const struct stream *stream);

/* Any lcore. `sender` is NULL for a packet of ours. */
bool veil_hides(const struct streams *owner, uint32_t slot, const struct net_endpoint *sender);
