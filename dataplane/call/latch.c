#include "dataplane/call/latch.h"

#include "dataplane/call/veil.h"

#define IN_FLIGHT_MS 1000U

bool latch_is_wary(const struct stream *stream)
{
	uint32_t now_ms = stream->streams->runtime->clock.now_ms;

	return stream->vacated_ms && now_ms - stream->vacated_ms < IN_FLIGHT_MS;
}

static bool comes_from(const struct net_path *source, const struct net_endpoint *place)
{
	return source->remote_port == place->port &&
	       net_address_equal(&source->remote, &place->address);
}

static bool is_plausible(const struct stream *stream, const struct net_path *source,
			 const struct net_endpoint *described)
{
	return !latch_is_wary(stream) && (net_address_equal(&source->remote, &described->address) ||
					  net_address_equal(&source->remote, &stream->signalled));
}

bool latch_rtp(struct stream *stream, const struct net_path *source)
{
	struct net *net = stream->streams->net;
	struct stream_wire *wire = stream->wire;
	struct net_path path = *source;
	bool plausible = (wire->receiving_flags & STREAM_LATCHING) &&
			 source->remote_port != stream->stray_port &&
			 is_plausible(stream, source, &stream->described);

	/* Packets from the port that the peer has just left may still be on their way. */
	if (plausible && source->remote_port == stream->former_port)
		return true;
	if (!(plausible || comes_from(source, &stream->described)) || net_path_open(net, &path) < 0)
		return false;

	net_path_close(net, &wire->path);
	wire->path = path;
	veil_admit_peer(stream);
	stream_set_flag(&wire->receiving_flags, STREAM_LATCHING, false);
	return true;
}

bool latch_rtcp(struct stream *stream, const struct net_path *source)
{
	const struct net_path *rtp = &stream->wire->path;
	struct rtcp_place *place = &stream->rtcp;

	if (source->local_port == rtp->local_port)
		return (place->muxed && latch_rtp(stream, source)) ||
		       comes_from(source, &(struct net_endpoint){rtp->remote, rtp->remote_port});

	if (!(place->latching && is_plausible(stream, source, &place->described)) &&
	    !comes_from(source, &place->described) && !comes_from(source, &place->found))
		return false;

	place->found = (struct net_endpoint){source->remote, source->remote_port};
	place->latching = false;
	return true;
}

void latch_aim_rtcp(struct stream *stream, const struct net_endpoint *described, bool muxed)
{
	struct rtcp_place *place = &stream->rtcp;

	if (described->port != place->described.port ||
	    !net_address_equal(&described->address, &place->described.address))
		place->found = (struct net_endpoint){0};
	place->described = *described;
	place->muxed = muxed;
	place->latching = true;
}

bool latch_rtcp_path(const struct stream *stream, struct net_path *path)
{
	const struct rtcp_place *place = &stream->rtcp;

	/* RFC 3264 8.4: the old way to hold stops RTCP too. */
	if (!stream->wire->path.hop || (net_address_is_none(&stream->described.address) &&
					(stream->wire->sending_flags & STREAM_MUTED)))
		return false;

	*path = stream->wire->path;
	path->hop = 0;
	if (place->muxed)
		return true;

	/* Until some comes, the host that the RTP has been found at is the best guess. */
	if (place->found.port)
		path->remote = place->found.address;
	else if (!net_address_equal(&place->described.address, &stream->described.address))
		path->remote = place->described.address;
	path->remote_port = place->found.port ?: place->described.port;
	path->local_port++;
	return path->remote_port != 0;
}
