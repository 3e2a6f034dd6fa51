/*
 * A call's RTP, in both directions. This file sets streams up; stream_send.c and stream_receive.c
 * are the packet path.
 */
#pragma once

#include "dataplane/call/beat.h"
#include "dataplane/call/pacer.h"
#include "dataplane/call/protection.h"
#include "dataplane/call/rtp_ports.h"
#include "dataplane/net/input.h"
#include "dataplane/runtime/pool.h"
#include "media/coder.h"
#include "media/reception.h"
#include "media/rtcp.h"
#include "media/tones.h"

#define STREAM_HAND_OFF_DEPTH 4096

/* Until relayed audio counts as having stopped, and the stream's own is heard again. */
#define STREAM_STARVED_MS 500

#define PRESSES_MAX 16
#define STREAM_SECONDS 16U /* that stream_second() tells apart */

/* All that an ordinary packet touches, whichever way it goes: one cache line, found by slot. */
struct stream_wire {
	struct net_path path; /* with no local port while it is closed */
	const uint8_t *audio; /* what is left of the prompt or the feed, or NULL for silence */
	uint32_t audio_left;
	union {
		uint32_t ssrc;
		uint32_t closed_ms; /* while it is closed; 0 if it never was open */
	};
	union {
		uint32_t timestamp_offset;
		uint32_t stray_ms; /* while it is closed: when RTP last came even so, or 0 */
	};
	struct reception reception;
	uint16_t sequence;
	uint8_t payload_type;
	uint8_t codec : 4;
	uint8_t heard_second : 4; /* of the last packet, by stream_second() */

	uint8_t sending_flags; /* any of these takes a packet off the ordinary path */
	uint8_t receiving_flags;
} __rte_cache_aligned;

enum {
	STREAM_MARK = 1, /* the next packet starts a talkspurt */
	STREAM_MUTED = 2, /* the prompt moves on, but nothing is sent */
	STREAM_PRESSING = 4,
	STREAM_FED = 8, /* by a relay, and so out of the pacer */
	STREAM_OVERHEARD = 16, /* these two, and STREAM_DECODED: see sound.h */
	STREAM_MIXED = 32,
	STREAM_HUSHED = 64, /* see player_hush() */
	STREAM_SECURE = 128, /* in both directions: see secure.h */
};

enum {
	STREAM_LATCHING = 1, /* nothing has come since the last offer */
	STREAM_TAPPED = 2,
	STREAM_RELAYING = 4,
	STREAM_DECODED = 8,
	STREAM_SECRET = 16,
	STREAM_HAD_SECRET = 32, /* its run has said Secret, so no capture shows its payloads */
	STREAM_UPLINKED = 64, /* see uplink.h */
	STREAM_QUIET = 128, /* see sound.h */
};

/* Only the owner writes them, but a capture on any lcore reads STREAM_HAD_SECRET. */
static inline void stream_set_flag(uint8_t *flags, uint8_t which, bool on)
{
	__atomic_store_n(flags, on ? *flags | which : *flags & ~which, __ATOMIC_RELAXED);
}

enum key_source {
	KEYS_BY_EVENT = 1,
	KEYS_BY_INFO,
	KEYS_BY_TONE,
};

/* See press.h. */
struct presses {
	uint64_t waiting; /* four bits each, the next lowest */
	struct dtmf_sender sender;
	uint8_t count;
	bool by_info;
};

struct relay_address {
	uint32_t slot : 24;
	uint32_t lcore : 8;
	uint32_t token; /* so that a late packet reaches no later call; never 0 */
};

/* What relay.c keeps for each slot. */
struct relay {
	struct relay_address to; /* for what the stream receives */

	/* For what it is fed. */
	uint32_t token;
	uint32_t source_ssrc;
	uint32_t timestamp_shift;
	uint32_t end_timestamp; /* of the audio so far */
	uint16_t sequence_shift;
	uint8_t since_splice; /* packets, up to 255 */
	uint8_t lately_fed; /* packets */
} __rte_aligned(32);

/* What veil.c keeps for each slot: digests of an address and a port, or 0. */
struct veil {
	uint32_t secret_peer; /* of the last stream that had a secret */
	uint32_t shown_peer;
} __rte_aligned(8);

/* See latch.h. */
struct rtcp_place {
	struct net_endpoint described;
	struct net_endpoint found; /* no port until something has come */
	bool muxed;
	bool latching;
};

/* See quality.h. Times are the low bits of the clock. */
struct quality {
	uint32_t source; /* the peer's SSRC */
	uint32_t highest; /* its sequence number, with the wraps */
	uint32_t expected;
	uint32_t lost;
	uint32_t lost_before_source;
	uint32_t resumed_at; /* what `expected` was when a hold last ended */
	uint32_t jitter_us;
	uint32_t rtp_heard_ms;
	uint32_t alive_ms; /* from when the time-out counts */

	uint16_t sequence; /* ours, as far as it is counted */
	uint32_t sent;
	uint32_t sent_before_ssrc;
	uint32_t sent_octets; /* under this SSRC, taking every packet for a frame of audio */

	/* At the peer's last report. */
	struct {
		uint32_t sent;
		uint32_t lost;
		uint32_t jitter_ticks;
		uint32_t round_trip; /* in RTCP's units; 0 if it is not known */
	} far;
};

/* What reports.c keeps from one report to the next. */
struct report_history {
	uint32_t name; /* that our CNAME is made from; 0 before the first */
	uint32_t sent;
	uint32_t expected;
	uint32_t lost;
	uint32_t their_time; /* of the peer's last sender report */
	uint32_t arrival_time;
	bool was_sending;
};

/* The rest, kept in its call. */
struct stream {
	struct streams *streams;
	struct stream_wire *wire;
	uint32_t slot;
	uint8_t ptime_ms; /* 0 until it is paced */
	uint8_t event_type; /* for the keys that we send */
	struct sdp_types offered; /* what the peer may send, besides those that we do */
	struct net_endpoint described; /* where its SDP says that the peer is */
	uint16_t former_port; /* where it was before that named another port; or 0 */
	uint16_t stray_port; /* from which a former peer may still be sending; or 0 */
	uint32_t vacated_ms; /* when the last stream on its port closed; or 0 */
	struct net_address signalled; /* where its SIP came from */

	const struct prompt *const *prompts; /* from the one that is playing on */
	uint32_t prompt_count;
	uint32_t prompt_place; /* in the first, when its page was last sought */
	struct prompt_page *page; /* held; NULL while that is being made */
	struct feed *feed; /* in their place, or NULL */
	struct player_source *source; /* likewise */
	struct sound *sound; /* or NULL */
	LIST_HEAD(, uplink) uplinks;
	struct dtmf_receiver keys_in;
	struct presses presses;
	bool press_relayed; /* the last that began */
	bool relay_opened;
	bool port_pledged;
	uint8_t hush_ms; /* still to be sent */
	struct timer starving; /* while it is fed */

	struct rtcp_place rtcp;
	struct quality quality;
	struct report_history reported;
};

/* These must not close, start or stop any stream. */
struct stream_user {
	void (*played)(struct stream *stream);
	void (*key_sent)(struct stream *stream);
	/* True if the key's events are to be relayed. */
	bool (*key_heard)(struct stream *stream, char key, enum key_source source);

	/* With no key events. False if the key is to go as a tone instead. */
	bool (*send_by_info)(struct stream *stream, char key);

	void (*audio_heard)(struct stream *stream, const struct rtp_packet *packet); /* if tapped */

	/* It has been fed far faster than anyone speaks. This one may close streams. */
	void (*flooded)(struct stream *stream);

	/* Its prompt is about to end. See foresight.h. */
	void (*foresee)(const struct stream *stream, unsigned int depth);
};

/* What sound.c keeps for one lcore. */
struct sounds {
	struct pool playouts; /* for G.711 */
	struct sound **by_slot; /* as each stream's own, but with one cache miss less */
	uint32_t slot_count;
	uint32_t arrival_count;
	struct sound_arrival {
		uint32_t slot;
		struct rtp_packet packet;
		enum codec_id codec;
	} arrivals[NET_BURST];
};

/* Common to all lcores. */
struct stream_site {
	struct rtp_range range;
	struct mailboxes hand_offs; /* struct net_datagram */
	struct mailboxes crossings; /* struct relay_letter */
	struct tones tones;
	struct prompt_wants wants;
	struct cipher_device cipher_device;
};

/* What secure.c keeps for one lcore. */
struct secure_streams {
	struct protection **by_slot;
	struct pool pool;
	uint32_t waiting_count;
	uint8_t secret[32]; /* that our keys are drawn from */
	struct secure_waiting {
		struct protected_packet packet;
		uint32_t slot;
	} waiting[NET_BURST];
	struct net_datagram opened[NET_BURST];
	struct ciphers ciphers;
};

/* One lcore's. */
struct streams {
	struct runtime *runtime;
	struct net *net;
	const struct stream_site *site;
	const struct stream_user *user;
	struct rtp_ports ports;
	struct pacer pacer;
	struct beats beats;
	struct coders *coders;
	struct sounds sounds;
	struct stream_wire *wires; /* by slot */
	struct relay *relays;
	struct stream **owners;
	uint32_t last_token;
	uint32_t relaying_count;
	uint64_t caught_up_ms; /* when nothing was last due */
	const uint8_t *silence[CODEC_COUNT];
	struct veil *veils; /* by slot */
	bool has_veils; /* until then, no call reads them */
	struct secure_streams secure;
};

int stream_site_init(struct stream_site *site, unsigned int lcores);
void stream_site_fini(struct stream_site *site);

int streams_init(struct streams *streams, struct net *net, const struct stream_site *site,
		 uint32_t capacity, const struct stream_user *user);
void streams_fini(struct streams *streams);

/* Sends up to `budget` frames that are due, and gives how many. */
unsigned int streams_send(struct streams *streams, unsigned int budget);

/* Nothing is due before this, which is at most `limit_ms`. */
static inline uint64_t streams_next_ms(const struct streams *streams, uint64_t limit_ms)
{
	return beats_next_ms(&streams->beats, streams->pacer.tick_ms,
			     pacer_next_ms(&streams->pacer, limit_ms));
}

/* They take so much of the core, or their coders are about to, that it should have no more. */
bool streams_are_laden(const struct streams *streams);

/* Takes over a burst of datagrams, and hands those of other lcores to their owners. */
void streams_receive(struct streams *streams, const struct net_datagram *datagrams,
		     unsigned int count);

/* Receives a burst that other lcores have handed over, and gives its size. */
unsigned int streams_poll(struct streams *streams);

static inline bool stream_is_rtcp(const struct net_datagram *datagram)
{
	return datagram->path.local_port % 2 ||
	       rtcp_is_among_rtp(net_datagram_bytes(datagram), datagram->length);
}

/* Wraps around. A second here is 1,024 ms. */
static inline uint8_t stream_second(const struct streams *streams)
{
	return (streams->runtime->clock.now_ms >> 10) % STREAM_SECONDS;
}

/* Wraps around too, but is never 0, which a closed wire takes to mean never. */
static inline uint32_t stream_stamp_ms(const struct streams *streams)
{
	return (uint32_t)streams->runtime->clock.now_ms ?: UINT32_MAX;
}

/* Takes an RTP port on the same Ethernet port as the address `local`. */
int stream_open(struct streams *streams, struct stream *stream, unsigned int local);

/* Just before it closes: its port is to stay out of use until the pledge, never 0, is redeemed. */
uint32_t stream_pledge_port(struct stream *stream);
void streams_redeem_port(struct streams *streams, uint32_t pledge);

/* After relay_close(). */
void stream_close(struct streams *streams, struct stream *stream);

/* After relay_close(): closes `stream` and puts `heir` in its place, to play on where it was. */
void stream_take_over(struct streams *streams, struct stream *stream, const struct stream *heir);

/* After relay_close(), and before it is paced: starts afresh on the Ethernet port of `local`. */
int stream_move(struct streams *streams, struct stream *stream, unsigned int local);

/* Applies an agreed description; `audio.direction` is ours. It may be called again at any time. */
int stream_aim(struct streams *streams, struct stream *stream, const struct net_endpoint *described,
	       const struct net_address *signalled, const struct sdp_audio *audio);

/* Starts the frames, or moves them to another packet time. */
void stream_pace(struct streams *streams, struct stream *stream, unsigned int ptime_ms);

/* G.729 and Opus do not carry tones faithfully. */
static inline bool stream_has_keys_as_tones(const struct stream *stream)
{
	return stream->event_type == SDP_NO_EVENTS && stream->wire->codec <= CODEC_G722;
}
