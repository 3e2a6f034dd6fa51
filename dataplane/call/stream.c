#include "dataplane/call/stream.h"

#include "dataplane/call/latch.h"
#include "dataplane/call/player.h"
#include "dataplane/call/relay.h"
#include "dataplane/call/reports.h"
#include "dataplane/call/secure.h"
#include "dataplane/call/sound.h"
#include "dataplane/call/veil.h"
#include "dataplane/runtime/region.h"

/* Of each kind: more than a core could run. */
#define CODERS_MAX 2048U

/* Each second, for the packets, jitter buffer and resampler that go with a coder. */
#define CODER_UPKEEP_NS 60000
#define LADEN_PERCENT 92

/* A closed port is passed over until it has been quiet for so long, if one of the next few has. */
#define QUIET_MS 5000U
#define PORTS_CONSIDERED 16U

_Static_assert(sizeof(struct stream_wire) == RTE_CACHE_LINE_SIZE, "a packet touches one line");

static size_t wires_bytes(const struct streams *streams)
{
	return sizeof(struct stream_wire) * streams->ports.slot_count;
}

static size_t relays_bytes(const struct streams *streams)
{
	return sizeof(struct relay) * streams->ports.slot_count;
}

static size_t veils_bytes(const struct streams *streams)
{
	return sizeof(struct veil) * streams->ports.slot_count;
}

static size_t owners_bytes(const struct streams *streams)
{
	return sizeof(struct stream *) * streams->ports.slot_count;
}

int stream_site_init(struct stream_site *site, unsigned int lcores)
{
	/* Without one, only secure calls fail. */
	cipher_device_open(&site->cipher_device, NULL, lcores);

	return mailboxes_init(&site->hand_offs, lcores, STREAM_HAND_OFF_DEPTH - 1, sizeof(struct net_datagram))
		?: mailboxes_init(&site->crossings, lcores, RELAY_CROSSING_DEPTH, sizeof(struct relay_letter))
		?: tones_init(&site->tones);
}

void stream_site_fini(struct stream_site *site)
{
	cipher_device_close(&site->cipher_device);
	tones_fini(&site->tones);
	mailboxes_fini(&site->crossings);
	mailboxes_fini(&site->hand_offs);
}

static uint64_t system_ns(void)
{
	return clock_system_ns(CLOCK_MONOTONIC);
}

static void warm_wires(const struct streams *streams)
{
	size_t each = streams->ports.slots_per_local;

	region_prefer_huge_pages(streams->wires, wires_bytes(streams));
	for (unsigned int local = 0; local < streams->net->network->local_count; local++)
		if (rtp_ports_use_address(&streams->ports, local))
			memset(streams->wires + local * each, 0, each * sizeof(*streams->wires));
}

int streams_init(struct streams *streams, struct net *net, const struct stream_site *site,
		 uint32_t capacity, const struct stream_user *user)
{
	streams->runtime = net->runtime;
	streams->net = net;
	streams->site = site;
	streams->user = user;
	streams->caught_up_ms = net->runtime->clock.now_ms;
	for (unsigned int codec = 0; codec < CODEC_COUNT; codec++)
		streams->silence[codec] = codec_silence(codec);

	int error = rtp_ports_init(&streams->ports, net, site->range, capacity / 2)
			    ?: sounds_init(&streams->sounds, streams->ports.slot_count, capacity);

	if (error < 0)
		return error;

	streams->wires = region_map(wires_bytes(streams), 0);
	streams->owners = region_map(owners_bytes(streams), owners_bytes(streams));
	streams->relays = region_map(relays_bytes(streams), 0);
	streams->veils = region_map(veils_bytes(streams), 0);
	streams->coders = coders_create(RTE_MIN(capacity, CODERS_MAX));
	if (!streams->coders || !streams->wires || !streams->owners || !streams->relays ||
	    !streams->veils)
		return -ENOMEM;

	warm_wires(streams);
	coders_keep_measuring(streams->coders, system_ns);
	return secure_init(streams, capacity)
		       ?: pacer_init(&streams->pacer, streams->ports.slot_count, capacity,
				     streams->caught_up_ms);
}

void streams_fini(struct streams *streams)
{
	secure_fini(streams);
	coders_destroy(streams->coders);
	sounds_fini(&streams->sounds);
	pacer_fini(&streams->pacer);
	region_unmap(streams->veils, veils_bytes(streams));
	region_unmap(streams->relays, relays_bytes(streams));
	region_unmap(streams->owners, owners_bytes(streams));
	region_unmap(streams->wires, wires_bytes(streams));
	rtp_ports_fini(&streams->ports);
}

bool streams_are_laden(const struct streams *streams)
{
	uint64_t upkeep_ns = (uint64_t)coders_taken(streams->coders) * CODER_UPKEEP_NS;

	return strain_is_high(&streams->runtime->strain) ||
	       coders_load_ns(streams->coders) + upkeep_ns > NS_PER_SECOND * LADEN_PERCENT / 100;
}

static unsigned int port_of(const struct streams *streams, unsigned int local)
{
	return streams->net->network->locals[local].port;
}

static uint32_t quiet_ms_of(const struct streams *streams, uint32_t slot)
{
	uint32_t stray_ms = streams->wires[slot].stray_ms;

	return stray_ms ? (uint32_t)streams->runtime->clock.now_ms - stray_ms : QUIET_MS;
}

/*
 * A peer that has missed our BYE sends on. If the port's next peer is on the same host, as two
 * calls through one gateway are, its stream would latch on to the first: see latch.h.
 */
static int take_quiet_slot(struct streams *streams, unsigned int port)
{
	struct rtp_ports *ports = &streams->ports;
	uint32_t count = RTE_MIN(ports->free[port].count, PORTS_CONSIDERED);
	uint32_t longest_ms = 0;
	uint32_t best = 0;

	for (uint32_t place = 0; place < count && longest_ms < QUIET_MS; place++) {
		uint32_t quiet_ms = quiet_ms_of(streams, rtp_ports_peek(ports, port, place));

		best = quiet_ms > longest_ms ? place : best;
		longest_ms = RTE_MAX(longest_ms, quiet_ms);
	}

	rtp_ports_pass_over(ports, port, best);
	return rtp_ports_take(ports, port);
}

int stream_open(struct streams *streams, struct stream *stream, unsigned int local)
{
	int slot = take_quiet_slot(streams, port_of(streams, local));

	if (slot < 0)
		return slot;

	uint64_t origin = random_next(&streams->runtime->random);

	*stream = (struct stream){
		.streams = streams,
		.wire = &streams->wires[slot],
		.slot = slot,
		.event_type = SDP_NO_EVENTS,
		.offered = SDP_NO_TYPES,
		.vacated_ms = streams->wires[slot].closed_ms,
	};
	if (quiet_ms_of(streams, slot) < QUIET_MS || latch_is_wary(stream))
		stream->stray_port = stream->wire->path.remote_port;
	*stream->wire = (struct stream_wire){
		.path.local = rtp_slot_local(&streams->ports, slot),
		.path.local_port = rtp_slot_udp_port(&streams->ports, slot),
		.ssrc = random_next(&streams->runtime->random),
		.timestamp_offset = origin,
		.sequence = origin >> 49, /* low enough that SRTP's first rollover is far off */
	};
	stream->quality.sequence = stream->wire->sequence;
	streams->owners[slot] = stream;
	return 0;
}

static void give_back(struct streams *streams, uint32_t slot)
{
	rtp_ports_give(&streams->ports, port_of(streams, rtp_slot_local(&streams->ports, slot)),
		       slot);
}

uint32_t stream_pledge_port(struct stream *stream)
{
	stream->port_pledged = true;
	return stream->slot + 1;
}

void streams_redeem_port(struct streams *streams, uint32_t pledge)
{
	give_back(streams, pledge - 1);
}

static void release(struct streams *streams, struct stream *stream)
{
	struct stream_wire *wire = stream->wire;

	if (wire->receiving_flags & STREAM_HAD_SECRET)
		veil_draw(stream);
	reports_take_leave(stream);
	secure_clear(stream);
	if (stream->ptime_ms)
		pacer_remove(&streams->pacer, stream->slot, stream->ptime_ms);
	net_path_close(streams->net, &wire->path);
	if (!stream->port_pledged)
		give_back(streams, stream->slot);

	/* Packets still come. A capture must go on hiding them, but another flag would lead their
	 * prefetching to what has been freed. */
	wire->sending_flags = 0;
	stream_set_flag(&wire->receiving_flags, UINT8_MAX & ~STREAM_HAD_SECRET, false);
	wire->path.local_port = 0;
	wire->closed_ms = stream_stamp_ms(streams);
	wire->stray_ms = 0;
	stream->wire = NULL;
}

void stream_close(struct streams *streams, struct stream *stream)
{
	player_play(stream, NULL, 0);
	sound_destroy(stream);
	release(streams, stream);
}

void stream_take_over(struct streams *streams, struct stream *stream, const struct stream *heir)
{
	struct stream former = *stream;
	struct stream_wire before = *stream->wire;
	struct stream_wire *wire = heir->wire;

	release(streams, stream);
	*stream = *heir;
	streams->owners[stream->slot] = stream;

	wire->sending_flags |= before.sending_flags & STREAM_PRESSING;
	stream_set_flag(&wire->receiving_flags,
			before.receiving_flags & (STREAM_TAPPED | STREAM_SECRET |
						  STREAM_HAD_SECRET | STREAM_UPLINKED),
			true);
	wire->audio = before.audio;
	wire->audio_left = before.audio_left;
	stream->prompts = former.prompts;
	stream->prompt_count = former.prompt_count;
	stream->prompt_place = former.prompt_place;
	stream->page = former.page;
	stream->feed = former.feed;
	stream->source = former.source;
	stream->uplinks = former.uplinks;
	stream->presses = former.presses;
	player_adjust(stream, before.codec);
	sound_take_over(stream, former.sound);
}

int stream_move(struct streams *streams, struct stream *stream, unsigned int local)
{
	struct stream moved;

	if (port_of(streams, local) == port_of(streams, stream->wire->path.local))
		return 0;

	int error = stream_open(streams, &moved, local);

	if (error == 0)
		stream_take_over(streams, stream, &moved);
	return error;
}

int stream_aim(struct streams *streams, struct stream *stream, const struct net_endpoint *described,
	       const struct net_address *signalled, const struct sdp_audio *audio)
{
	struct stream_wire *wire = stream->wire;
	struct net_path path = wire->path;

	/* An address that we cannot reach is one behind NAT, or of the phone's other interface. */
	bool reachable = network_next_hop(streams->net->network, port_of(streams, path.local),
					  &described->address);

	/* An offer that names the same place again leaves us where its packets have come from. */
	if (!path.hop || described->port != stream->described.port ||
	    !net_address_equal(&described->address, &stream->described.address) ||
	    !net_address_equal(signalled, &stream->signalled)) {
		path.remote = reachable ? described->address : *signalled;
		path.remote_port = described->port;
		stream->former_port = path.hop && described->port != stream->described.port
					      ? wire->path.remote_port
					      : 0;
	}

	int error = net_path_open(streams->net, &path);

	if (error < 0)
		return error;

	net_path_close(streams->net, &wire->path);
	wire->path = path;
	veil_admit_peer(stream);
	stream_set_flag(&wire->receiving_flags, STREAM_LATCHING, true);
	stream->described = *described;
	stream->signalled = *signalled;

	enum codec_id former = wire->codec;

	/* The clock goes on from where it is, at its new rate. */
	wire->timestamp_offset += (uint32_t)streams->pacer.tick_ms *
				  (codecs[former].ticks_per_ms - codecs[audio->codec].ticks_per_ms);
	wire->codec = audio->codec;
	wire->payload_type = audio->payload_type;
	stream->event_type = audio->event_type;
	player_adjust(stream, former);

	/* A new decoder is not in the state that silence leaves, which prompts start from. */
	if (former != CODEC_G722 && audio->codec == CODEC_G722)
		player_hush(stream);

	if (!(audio->direction & SDP_SENDS))
		wire->sending_flags |= STREAM_MUTED | STREAM_MARK;
	else
		wire->sending_flags &= ~STREAM_MUTED;
	sound_review(stream);
	return 0;
}

void stream_pace(struct streams *streams, struct stream *stream, unsigned int ptime_ms)
{
	if (stream->ptime_ms == ptime_ms)
		return;

	if (!(stream->wire->sending_flags & STREAM_FED)) {
		if (stream->ptime_ms)
			pacer_remove(&streams->pacer, stream->slot, stream->ptime_ms);
		pacer_add(&streams->pacer, stream->slot, ptime_ms);
	}
	stream->ptime_ms = ptime_ms;
	stream->wire->sending_flags |= STREAM_MARK;
	player_adjust(stream, stream->wire->codec);
}
