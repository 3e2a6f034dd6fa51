#include "dataplane/call/veil.h"

#include <xxhash.h>

/* Never 0. */
static uint32_t digest_of(const struct net_address *address, uint16_t port)
{
	return XXH32(address, sizeof(*address), port) ?: 1;
}

static uint32_t peer_of(const struct stream *stream)
{
	return digest_of(&stream->wire->path.remote, stream->wire->path.remote_port);
}

static void set(const struct stream *stream, struct veil veil)
{
	__atomic_store(&stream->streams->veils[stream->slot], &veil, __ATOMIC_RELAXED);
}

void veil_draw(const struct stream *stream)
{
	stream->streams->has_veils = true;
	set(stream, (struct veil){.secret_peer = peer_of(stream)});
}

void veil_admit_peer(const struct stream *stream)
{
	if (!stream->streams->has_veils)
		return;

	struct veil veil = stream->streams->veils[stream->slot];

	if (!veil.secret_peer)
		return;

	/* If the same port of a gateway is back, its two calls cannot be told apart. */
	veil.shown_peer = peer_of(stream) == veil.secret_peer ? 0 : peer_of(stream);
	set(stream, veil);
}

bool veil_hides(const struct streams *owner, uint32_t slot, const struct net_endpoint *sender)
{
	struct veil veil;

	if (__atomic_load_n(&owner->wires[slot].receiving_flags, __ATOMIC_RELAXED) &
	    STREAM_HAD_SECRET)
		return true;

	__atomic_load(&owner->veils[slot], &veil, __ATOMIC_RELAXED);
	return sender && veil.secret_peer &&
	       digest_of(&sender->address, sender->port) != veil.shown_peer;
}
