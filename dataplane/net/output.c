#include "dataplane/net/output.h"

#include "dataplane/net/ipv6.h"
#include "media/vector.h"

#define IP_PAYLOAD_MAX (NET_MTU - sizeof(struct rte_ipv4_hdr))

/* Routers do not fragment IPv6, and every path takes this much (RFC 8200 5). */
#define V6_PAYLOAD_MAX (1280 - sizeof(struct rte_ipv6_hdr))

_Static_assert(IP_PAYLOAD_MAX % RTE_IPV4_HDR_OFFSET_UNITS == 0 &&
		       V6_PAYLOAD_MAX % RTE_IPV6_EHDR_FO_ALIGN == 0,
	       "fragments end on a unit");

struct net_neighbour *net_next_hop(struct net *net, unsigned int local,
				   const struct net_address *remote)
{
	unsigned int port = net->network->locals[local].port;
	const struct net_address *address = network_next_hop(net->network, port, remote);

	if (!address) {
		COUNT(&net->runtime->counters, drop_no_route);
		return NULL;
	}

	struct net_neighbour *hop = net_neighbour_get(&net->neighbours, port, address);

	if (!hop)
		COUNT(&net->runtime->counters, drop_no_neighbour);
	return hop;
}

int net_path_open(struct net *net, struct net_path *path)
{
	struct net_neighbour *hop = net_next_hop(net, path->local, &path->remote);

	path->hop = 0;
	if (!hop)
		return -ENETUNREACH;

	hop->flows++;
	path->hop = 1 + pool_index(&net->neighbours.pool, hop);
	return 0;
}

void net_path_close(struct net *net, struct net_path *path)
{
	if (path->hop == 0)
		return;

	struct net_neighbour *hop = net_neighbour_at(&net->neighbours, path->hop - 1);

	hop->flows--;
	path->hop = 0;
}

static struct rte_mbuf *new_frame(struct net *net)
{
	struct rte_mbuf *frame = rte_pktmbuf_alloc(net->buffers);

	if (!frame)
		COUNT(&net->runtime->counters, drop_no_buffer);
	return frame;
}

static struct net_ipv6 v6_packet(const struct net *net, const struct net_path *path,
				 enum net_class class, size_t length)
{
	const struct net_local *local = &net->network->locals[path->local];

	return (struct net_ipv6){
		.source = local->address,
		.destination = path->remote,
		.protocol = IPPROTO_UDP,
		.hop_limit = IPDEFTTL,
		.dscp = net->network->ports[local->port].link.dscp[class],
		.length = length,
	};
}

static void write_v6_headers(const struct net *net, const struct net_neighbour *hop,
			     const struct net_path *path, struct rte_mbuf *frame, size_t length,
			     uint64_t sum, enum net_class class)
{
	struct rte_udp_hdr *udp = rte_pktmbuf_mtod_offset(frame, void *, NET_UDP_OFFSET);
	struct net_ipv6 packet = v6_packet(net, path, class, sizeof(*udp) + length);
	uint64_t pseudo = net_ipv6_pseudo_header(&packet, packet.length);

	/* The payload stays where IPv4 would have it, and the longer header takes headroom. */
	frame->data_off -= NET_IPV6_PAYLOAD_OFFSET - NET_UDP_OFFSET;
	net_ipv6_write(&packet, frame);
	net_write_udp(udp, path, htons(packet.length), pseudo + sum);
	if (hop->offload_checksums) {
		frame->ol_flags |= RTE_MBUF_F_TX_IPV6 | RTE_MBUF_F_TX_UDP_CKSUM;
		frame->l2_len = NET_IP_OFFSET;
		frame->l3_len = sizeof(struct rte_ipv6_hdr);
		udp->dgram_cksum = checksum_fold(pseudo);
	}
}

void net_path_send_other(struct net *net, const struct net_path *path, struct rte_mbuf *frame,
			 size_t length, uint64_t sum, enum net_class class)
{
	struct net_neighbour *hop = net_neighbour_at(&net->neighbours, path->hop - 1);

	if (net_address_is_v4(&path->remote))
		net_write_v4_headers(net, hop, path, frame, length, sum, class);
	else
		write_v6_headers(net, hop, path, frame, length, sum, class);
	net_neighbour_send(hop, frame);
}

struct piece {
	uint32_t id;
	size_t offset;
	size_t length;
	bool more;
};

/* These two write a fragment's headers, and give the place for its bytes. */
static void *begin_v4_fragment(struct net *net, const struct net_path *path, struct rte_mbuf *frame,
			       const struct piece *piece)
{
	const struct net_neighbour *hop = net_neighbour_at(&net->neighbours, path->hop - 1);
	struct rte_ipv4_hdr *ip =
		net_write_ip(frame, net_address_v4(net_local_address(net, path->local)),
			     net_address_v4(&path->remote), IPPROTO_UDP,
			     hop->first_words[NET_CLASS_SIGNALLING], piece->length);

	ip->packet_id = htons(piece->id);
	ip->fragment_offset = htons(piece->offset / RTE_IPV4_HDR_OFFSET_UNITS |
				    (piece->more ? RTE_IPV4_HDR_MF_FLAG : 0));
	ip->hdr_checksum = 0;
	ip->hdr_checksum = ~checksum_fold(checksum_sum(ip, sizeof(*ip)));
	return ip + 1;
}

static void *begin_v6_fragment(struct net *net, const struct net_path *path, struct rte_mbuf *frame,
			       const struct piece *piece)
{
	struct ip6_frag header = {
		.ip6f_nxt = IPPROTO_UDP,
		.ip6f_offlg = htons(piece->offset) | (piece->more ? IP6F_MORE_FRAG : 0),
		.ip6f_ident = piece->id,
	};
	struct net_ipv6 packet =
		v6_packet(net, path, NET_CLASS_SIGNALLING, sizeof(header) + piece->length);

	packet.protocol = IPPROTO_FRAGMENT;
	net_ipv6_write(&packet, frame);
	return mempcpy(rte_pktmbuf_mtod_offset(frame, void *, NET_IPV6_PAYLOAD_OFFSET), &header,
		       sizeof(header));
}

/* No device can checksum across fragments, so that is done here. */
static int send_fragments(struct net *net, const struct net_path *path, const uint8_t *payload,
			  size_t length)
{
	bool v4 = net_address_is_v4(&path->remote);
	size_t most = v4 ? IP_PAYLOAD_MAX : V6_PAYLOAD_MAX - sizeof(struct ip6_frag);
	size_t total = sizeof(struct rte_udp_hdr) + length;
	struct net_ipv6 hosts = v6_packet(net, path, NET_CLASS_SIGNALLING, total);
	uint64_t pseudo =
		v4 ? checksum_udp_pseudo_header(net_address_v4(&hosts.source),
						net_address_v4(&hosts.destination), htons(total))
		   : net_ipv6_pseudo_header(&hosts, total);
	struct rte_udp_hdr udp;

	net_write_udp(&udp, path, htons(total), pseudo + checksum_sum(payload, length));

	/* Each lcore counts in its own residue, so that two do not use one id at once. IPv6's ids
	 * are long enough to be random (RFC 7739). */
	net->next_fragment_id += LCORES_MAX;

	struct piece piece = {.id = v4 ? net->next_fragment_id
				       : random_next(&net->runtime->random)};

	for (; piece.offset < total; piece.offset += most) {
		size_t header = piece.offset == 0 ? sizeof(udp) : 0;
		struct rte_mbuf *frame = new_frame(net);

		if (!frame)
			return -ENOBUFS;

		piece.length = RTE_MIN(total - piece.offset, most);
		piece.more = piece.offset + piece.length < total;

		void *bytes =
			(v4 ? begin_v4_fragment : begin_v6_fragment)(net, path, frame, &piece);

		memcpy(mempcpy(bytes, &udp, header), payload, piece.length - header);
		payload += piece.length - header;
		net_neighbour_send(net_neighbour_at(&net->neighbours, path->hop - 1), frame);
	}
	return 0;
}

VECTORISED_WHOLE static int send_whole(struct net *net, const struct net_path *path,
				       const void *payload, size_t length)
{
	struct rte_mbuf *frame = new_frame(net);

	if (!frame)
		return -ENOBUFS;

	net_path_send(net, path, frame, length, checksum_copy(net_payload(frame), payload, length),
		      NET_CLASS_SIGNALLING);
	return 0;
}

int net_send(struct net *net, const struct net_path *path, const void *payload, size_t length)
{
	struct net_path open = *path;
	int error = net_path_open(net, &open);

	if (error < 0)
		return error;

	/* A longer one goes without Don't Fragment even if it fits, since we learn no path's MTU.
	 */
	if (sizeof(struct rte_udp_hdr) + length <= V6_PAYLOAD_MAX)
		error = send_whole(net, &open, payload, length);
	else
		error = send_fragments(net, &open, payload, length);

	net_path_close(net, &open);
	return error;
}
