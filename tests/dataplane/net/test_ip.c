/* IPv4, ICMP echo and UDP, and the device's queues. */
#include <netinet/ip_icmp.h>

#include "tests/dataplane/net/arrival.h"
#include "tests/harness/phone.h"

#define IP_FIELD(name) (NET_IP_OFFSET + offsetof(struct rte_ipv4_hdr, name))
#define UDP_FIELD(name) (NET_UDP_OFFSET + offsetof(struct rte_udp_hdr, name))

static const char holds[] = "WaitRing(); Answer(); Sleep(600);";

static struct frame icmp(const char *from, const char *to, uint8_t type, size_t length)
{
	uint16_t words[NET_MTU] = {0};
	uint8_t *bytes = (uint8_t *)words;

	bytes[0] = type;
	for (size_t i = 4; i < length; i++)
		bytes[i] = 7 * i;
	words[1] = ~rte_raw_cksum(words, length);
	return frame_ip(from, to, IPPROTO_ICMP, bytes, length);
}

static struct frame with_options(struct frame frame)
{
	struct rte_ipv4_hdr *ip = (void *)(frame.bytes + NET_IP_OFFSET);

	memmove(frame.bytes + NET_UDP_OFFSET + 4, ip + 1, frame.length - NET_UDP_OFFSET);
	memset(frame.bytes + NET_UDP_OFFSET, IPOPT_NOP, 4);
	frame.length += 4;
	ip->version_ihl++;
	ip->total_length = htons(frame.length - NET_IP_OFFSET);
	frame_seal(&frame);
	return frame;
}

static struct frame with_word(struct frame frame, size_t offset, uint16_t value)
{
	memcpy(frame.bytes + offset, &(uint16_t){htons(value)}, sizeof(value));
	frame_seal(&frame);
	return frame;
}

static struct frame probe(const char *from, const char *to)
{
	const char *text = phone_compose(phone_new("1"), "OPTIONS", "");

	return frame_udp(from, 5060, to, 5060, text, strlen(text));
}

Test(ip, echo_of_any_size_comes_back_from_the_address_that_it_went_to)
{
	static const size_t lengths[] = {8, 9, 64, 1475, 1480};

	RIG_START(.groups = {{.script = holds}}, .address_count = 2, .offload_checksums = true);
	for (size_t i = 0; i < RTE_DIM(lengths); i++) {
		const char *ours = i % 2 ? WIRE_ENGINE : "198.51.100.3";
		struct frame request = icmp(WIRE_PEER, ours, ICMP_ECHO, lengths[i]);

		request.offloads = RTE_MBUF_F_RX_IP_CKSUM_GOOD;
		put(i % 2 ? with_options(request) : request);
		assert_number(wire_count(NULL, PACKET_ICMP), i + 1);
		assert_text(wire.last->from, ours);
		assert_text(wire.last->to, WIRE_PEER);
		assert_number(wire.last->bytes[0], ICMP_ECHOREPLY);
		assert_number(wire.last->length, lengths[i]);
		cr_assert_arr_eq(wire.last->bytes + 4, request.bytes + NET_UDP_OFFSET + 4,
				 lengths[i] - 4);
	}
	rig_finish();
}

Test(ip, options_and_ethernet_padding_are_passed_over)
{
	struct frame padded = probe(WIRE_PEER, WIRE_ENGINE);

	RIG_START(.groups = {{.script = holds}});
	memset(padded.bytes + padded.length, 'x', 9);
	padded.length += 9;
	put(padded);
	assert_has(wire.last->text, "SIP/2.0 200");
	put(with_options(probe(WIRE_PEER, WIRE_ENGINE)));
	assert_number(wire_count(NULL, PACKET_SIP), 2);
	rig_finish();
}

Test(ip, each_frame_that_we_cannot_take_is_counted_under_its_reason)
{
	struct frame good = probe(WIRE_PEER, WIRE_ENGINE);
	struct frame echo = icmp(WIRE_PEER, WIRE_ENGINE, ICMP_ECHO, 16);

	RIG_START(.groups = {{.script = holds}});
	for (struct frame cut = good; cut.length-- > 0;)
		assert_dropped(cut, COUNTER_drop_malformed);
	assert_dropped(with_word(good, IP_FIELD(version_ihl), 0x6500), COUNTER_drop_malformed);
	assert_dropped(with_word(good, IP_FIELD(version_ihl), 0x4400), COUNTER_drop_malformed);
	assert_dropped(with_word(good, IP_FIELD(total_length), 19), COUNTER_drop_malformed);
	assert_dropped(with_word(good, IP_FIELD(total_length), 27), COUNTER_drop_malformed);
	assert_dropped(with_word(good, UDP_FIELD(dgram_len), 7), COUNTER_drop_malformed);
	assert_dropped(with_word(good, UDP_FIELD(dgram_len), 1500), COUNTER_drop_malformed);
	assert_dropped(with_word(good, UDP_FIELD(src_port), 0), COUNTER_drop_malformed);
	assert_dropped(icmp(WIRE_PEER, WIRE_ENGINE, ICMP_ECHO, 7), COUNTER_drop_malformed);
	assert_dropped(icmp(WIRE_PEER, WIRE_ENGINE, ICMP_ECHO, 1481), COUNTER_drop_malformed);
	assert_dropped(with_word(echo, NET_UDP_OFFSET + 8, 0), COUNTER_drop_bad_checksum);

	assert_dropped(with_word(echo, IP_FIELD(fragment_offset), IP_MF), COUNTER_drop_fragment);
	assert_dropped(with_word(echo, IP_FIELD(fragment_offset), 1), COUNTER_drop_fragment);

	assert_dropped(with_word(good, NET_IP_OFFSET - 2, RTE_ETHER_TYPE_IPV6),
		       COUNTER_drop_not_ours);
	assert_dropped(probe(WIRE_PEER, "198.51.100.3"), COUNTER_drop_not_ours);
	assert_dropped(icmp(WIRE_PEER, "198.51.100.255", ICMP_ECHO, 8), COUNTER_drop_not_ours);
	assert_dropped(icmp(WIRE_PEER, WIRE_ENGINE, ICMP_ECHOREPLY, 8), COUNTER_drop_not_ours);
	assert_dropped(frame_ip(WIRE_PEER, WIRE_ENGINE, IPPROTO_TCP, good.bytes, 20),
		       COUNTER_drop_not_ours);

	assert_dropped(frame_udp(WIRE_PEER, 9, WIRE_ENGINE, 0, "x", 1), COUNTER_drop_closed_port);
	assert_dropped(frame_udp(WIRE_PEER, 9, WIRE_ENGINE, 65535, "x", 1),
		       COUNTER_drop_closed_port);

	assert_dropped(probe("203.0.113.9", WIRE_ENGINE), COUNTER_drop_no_route);
	assert_dropped(probe("198.51.100.255", WIRE_ENGINE), COUNTER_drop_no_route);
	assert_dropped(icmp("224.0.0.1", WIRE_ENGINE, ICMP_ECHO, 8), COUNTER_drop_no_route);
	rig_finish();
}

Test(ip, datagram_over_the_mtu_leaves_in_fragments_with_ids_of_their_own)
{
	static const size_t cases[][2] = {{1472, 0}, {1473, 2}, {2952, 2}, {2953, 3}, {9000, 7}};
	struct net_path path = {net_address_from_v4(inet_addr(WIRE_PEER)), 9, 0, 7, 0};
	const uint8_t *payload = tone_encoded("payload", 2000, CODEC_PCMA);
	uint16_t last_id = 0;

	RIG_START(.groups = {{.script = holds}}, .offload_checksums = true);
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		const struct packet *mark = wire.last;

		cr_assert_eq(net_send(&rig_engine()->lcores[0]->net, &path, payload, cases[i][0]),
			     0);
		rig_advance(1);
		assert_number(wire_count(mark, PACKET_FRAGMENT), cases[i][1]);
		assert_number(wire.last->length, cases[i][0]);
		cr_assert_arr_eq(wire.last->bytes, payload, cases[i][0]);

		const struct rte_ipv4_hdr *ip = (const void *)(wire.last->frame + NET_IP_OFFSET);

		cr_assert(cases[i][1] == 0 || (ip->packet_id != last_id && !wire.last->offloads));
		last_id = ip->packet_id;
	}
	rig_finish();
}

Test(ip, datagram_that_a_tunnel_might_not_take_may_be_fragmented_on_the_way)
{
	struct net_path path = {net_address_from_v4(inet_addr(WIRE_PEER)), 9, 0, 7, 0};
	const uint8_t *payload = tone_encoded("payload", 2000, CODEC_PCMA);

	RIG_START(.groups = {{.script = holds}});
	for (size_t length = 1232; length <= 1472; length += 120) {
		net_send(&rig_engine()->lcores[0]->net, &path, payload, length);
		rig_advance(1);

		const struct rte_ipv4_hdr *ip = (const void *)(wire.last->frame + NET_IP_OFFSET);

		assert_number(wire.last->length, length);
		assert_number(ntohs(ip->fragment_offset),
			      length == 1232 ? RTE_IPV4_HDR_DF_FLAG : 0);
	}
	rig_finish();
}

Test(ip, answer_that_outgrows_a_frame_arrives_whole)
{
	RIG_START(.groups = {{.script = holds}});

	struct phone *phone = phone_new("4000");

	phone->sdp = "";
	phone->headers = spell("Record-Route: <sip:" WIRE_PEER ";lr;x=%01100d>\r\n", 0);
	phone_request(phone, "INVITE");
	assert_has(phone_expect(phone, "200")->text, phone->headers);
	assert_number(wire_count(NULL, PACKET_FRAGMENT), 2);
	rig_finish();
}

Test(ip, voice_and_signalling_have_their_diffserv_classes)
{
	RIG_START(.groups = {{.script = holds}});

	const struct packet *ok = phone_connect(phone_new("4000"));

	rig_advance(100);
	assert_number(ok->frame[IP_FIELD(type_of_service)] >> 2, 40);
	assert_number(wire.last->frame[IP_FIELD(type_of_service)] >> 2, 46);
	rig_finish();
}

Test(ip, device_that_stops_sending_costs_frames_but_no_call)
{
	RIG_START(.groups = {{.script = holds, .count = 50}});

	struct phone *phone = NULL;

	for (int i = 0; i < 50; i++)
		phone = phone_call("4000");

	wire.blocked = true;
	rig_advance(3000);
	cr_assert_gt(RIG_COUNT(drop_send_queue_full), 0);
	assert_number(RIG_COUNT(drop_no_buffer), 0);

	wire.blocked = false;
	rig_advance(100);

	const struct packet *mark = wire.last;

	rig_advance(100);
	assert_number(wire_count(mark, PACKET_RTP), 50 * 5);
	phone_hang_up(phone);
	rig_finish();
}
