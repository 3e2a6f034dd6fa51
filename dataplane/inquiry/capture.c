#include "dataplane/inquiry/capture.h"

#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <rte_tcp.h>

#include "dataplane/call/veil.h"

#define RTP_FIXED_BYTES 12
#define QUOTED_PORTS_BYTES 4
#define TLS_ALERT 21
#define TLS_HANDSHAKE 22

/* A frame's IP packet. Offsets are from the frame's start. */
struct packet {
	struct net_address source, destination;
	size_t header_bytes;
	size_t payload;
	uint8_t protocol;
	bool fragment;
};

static uint16_t word_at(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static bool read_packet(struct packet *packet, const uint8_t *bytes, size_t length)
{
	size_t at = RTE_ETHER_HDR_LEN;

	while (at + sizeof(struct rte_vlan_hdr) <= length &&
	       (word_at(bytes + at - 2) == RTE_ETHER_TYPE_VLAN ||
		word_at(bytes + at - 2) == RTE_ETHER_TYPE_QINQ))
		at += sizeof(struct rte_vlan_hdr);

	const struct rte_ipv4_hdr *v4 = (const void *)(bytes + at);
	const struct rte_ipv6_hdr *v6 = (const void *)v4;

	if (at + sizeof(*v4) <= length && word_at(bytes + at - 2) == RTE_ETHER_TYPE_IPV4) {
		*packet = (struct packet){
			.source = net_address_from_v4(v4->src_addr),
			.destination = net_address_from_v4(v4->dst_addr),
			.header_bytes = RTE_MAX((size_t)rte_ipv4_hdr_len(v4), sizeof(*v4)),
			.protocol = v4->next_proto_id,
			.fragment = v4->fragment_offset &
				    RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK),
		};
	} else if (at + sizeof(*v6) <= length && word_at(bytes + at - 2) == RTE_ETHER_TYPE_IPV6) {
		*packet = (struct packet){.header_bytes = sizeof(*v6), .protocol = v6->proto};
		memcpy(&packet->source, &v6->src_addr, sizeof(packet->source));
		memcpy(&packet->destination, &v6->dst_addr, sizeof(packet->destination));
	} else {
		return false;
	}

	packet->payload = at + packet->header_bytes;
	return true;
}

/* The stream may be another lcore's. */
static bool may_hold_secret(const struct engine *engine, const struct captured_frame *frame,
			    const struct packet *packet, uint16_t ours, uint16_t theirs)
{
	const struct rtp_ports *any = &engine->lcores[0]->calls.streams.ports;
	const struct streams *owner = &engine->lcores[rtp_port_owner(any, ours)]->calls.streams;
	const struct net_endpoint sender = {packet->source, theirs};
	int local = network_find_local(&engine->site.network, frame->port,
				       frame->outgoing ? &packet->source : &packet->destination);

	return local >= 0 && veil_hides(owner, rtp_port_slot(&owner->ports, local, ours),
					frame->outgoing ? NULL : &sender);
}

/* These give how much of the frame may be shown. */
static size_t veil_udp(const struct capture *capture, struct captured_frame *frame,
		       const struct packet *packet, size_t length)
{
	struct rte_udp_hdr *udp = (void *)(frame->bytes + packet->payload);
	size_t data = packet->payload + sizeof(*udp);

	if (data >= length)
		return length;

	uint16_t ours = ntohs(frame->outgoing ? udp->src_port : udp->dst_port);
	uint16_t theirs = ntohs(frame->outgoing ? udp->dst_port : udp->src_port);
	bool is_sip = ours == capture->engine->site.sip.plan.port;

	if (!is_sip && ours % 2 == 0 &&
	    may_hold_secret(capture->engine, frame, packet, ours, theirs)) {
		capture_spoil_checksum((uint8_t *)&udp->dgram_cksum);
		return data + RTP_FIXED_BYTES;
	}

	/* RTP and RTCP start with a byte that no text does. */
	frame->text = is_sip || frame->bytes[data] < 0x80 ? data : 0;
	return length;
}

/* A segment may hold any part of a message, so what is in it cannot be told. */
static size_t veil_tcp(struct captured_frame *frame, const struct packet *packet, size_t length)
{
	struct rte_tcp_hdr *tcp = (void *)(frame->bytes + packet->payload);

	if (packet->payload + sizeof(*tcp) > length)
		return packet->payload;

	size_t data = packet->payload + (size_t)(tcp->data_off >> 4) * 4;

	if (data + 2 <= length && frame->bytes[data + 1] == 3 &&
	    (frame->bytes[data] == TLS_HANDSHAKE || frame->bytes[data] == TLS_ALERT))
		return length;
	if (data < length)
		capture_spoil_checksum((uint8_t *)&tcp->cksum);
	return data;
}

/* An error quotes the packet that caused it. */
static size_t veil_icmp(struct captured_frame *frame, const struct packet *packet, size_t length)
{
	uint8_t *icmp = frame->bytes + packet->payload;

	if (packet->payload + ICMP_MINLEN >= length ||
	    (packet->protocol == IPPROTO_ICMP ? ICMP_INFOTYPE(icmp[0])
					      : icmp[0] & ICMP6_INFOMSG_MASK))
		return length;

	capture_spoil_checksum(icmp + offsetof(struct icmphdr, checksum));
	return packet->payload + ICMP_MINLEN + QUOTED_PORTS_BYTES +
	       (packet->protocol == IPPROTO_ICMP ? sizeof(struct rte_ipv4_hdr)
						 : sizeof(struct rte_ipv6_hdr));
}

static size_t veil(const struct capture *capture, struct captured_frame *frame, size_t length)
{
	struct packet packet;

	if (!read_packet(&packet, frame->bytes, length))
		return length;
	if (packet.fragment)
		return packet.payload;

	switch (packet.protocol) {
	case IPPROTO_UDP:
		return veil_udp(capture, frame, &packet, length);
	case IPPROTO_TCP:
		return veil_tcp(frame, &packet, length);
	case IPPROTO_ICMP:
	case IPPROTO_ICMPV6:
		return veil_icmp(frame, &packet, length);
	default:
		/* As long as any of IPv6's extension headers is at least. */
		return packet.payload + sizeof(struct rte_ipv6_fragment_ext);
	}
}

void capture_see(struct net_onlooker *onlooker, const struct net_queue *queue, bool outgoing,
		 struct rte_mbuf *const *frames, unsigned int count)
{
	struct capture *capture = container_of(onlooker, struct capture, onlooker);
	struct captured_frame copy;

	copy.entry.unix_ns = clock_unix_ns(&queue->runtime->clock);
	copy.port = queue->port;
	copy.outgoing = outgoing;

	for (unsigned int i = 0; i < count; i++) {
		const uint8_t *bytes = rte_pktmbuf_mtod(frames[i], const uint8_t *);
		size_t length = RTE_MIN((size_t)frames[i]->data_len, sizeof(copy.bytes));

		if (!bpf_filter(capture->filter.bf_insns, bytes, frames[i]->pkt_len, length))
			continue;

		memcpy(copy.bytes, bytes, length);
		copy.length = frames[i]->pkt_len;
		copy.text = 0;

		size_t shown = veil(capture, &copy, length);

		copy.entry.bytes = offsetof(struct captured_frame, bytes) + RTE_MIN(shown, length);
		logbook_write(&capture->book, &copy.entry);
	}
}
