/* Changes to a call that is up: RFC 3261 14 and RFC 3264 8. */
#include "tests/dataplane/sip/schedule.h"

#define EVENTS "a=rtpmap:101 telephone-event/8000\r\n"

static const char holds[] = "WaitRing(); Answer(); Sleep(600);";

static unsigned long version_of(const struct packet *message)
{
	return strtoul(strchr(spell_after(message->text, "\r\no=- ", "\r"), ' '), NULL, 10);
}

static size_t frames_in_100_ms(const struct phone *phone)
{
	const struct packet *mark = wire.last;

	rig_advance(100);
	return phone_heard(phone, mark, NULL);
}

static struct phone *call_up(const char *script)
{
	RIG_START(.groups = {{.script = script}});
	return phone_call("4000");
}

Test(reinvite, refresh_gets_the_same_description_and_audio_is_unbroken)
{
	struct phone *phone = call_up("WaitRing(); Play(\"a.wav\"); Sleep(600);");
	const struct packet *first = phone->read;

	rig_advance(300);
	assert_text(body_of(phone_connect(phone)), body_of(first));
	rig_advance(1000);
	cr_assert(phone_heard_prompt(phone, "a.wav"));
	rig_finish();
}

Test(reinvite, each_way_to_hold_is_mirrored_and_each_change_raises_the_version)
{
	static const struct {
		const char *offered;
		const char *answered;
		size_t frames;
	} steps[] = {
		{"sendonly", "recvonly", 0}, {"sendrecv", "sendrecv", 5},
		{"inactive", "inactive", 0}, {"recvonly", "sendonly", 5},
		{"sendrecv", "sendrecv", 5},
	};
	struct phone *phone = call_up(holds);
	unsigned long version = version_of(phone->read);
	uint16_t port = phone->engine_rtp_port;

	for (size_t i = 0; i < RTE_DIM(steps); i++) {
		phone->sdp = phone_sdp(phone, "8 101", spell(EVENTS "a=%s\r\n", steps[i].offered));

		const struct packet *ok = phone_connect(phone);

		assert_has(ok->text, spell("\r\na=%s\r\n", steps[i].answered));
		assert_number(version_of(ok), ++version);
		assert_number(phone->engine_rtp_port, port);
		assert_number(frames_in_100_ms(phone), steps[i].frames);
	}
	rig_finish();
}

Test(reinvite, audio_after_a_hold_is_marked_and_keeps_its_clock_and_sequence)
{
	struct phone *phone = call_up(holds);
	const char *plain = phone->sdp;
	const struct heard *heard;

	rig_advance(100);
	phone->sdp = spell_replaced(plain, "c=IN IP4 " WIRE_PEER, "c=IN IP4 0.0.0.0");
	phone_connect(phone);

	size_t before = phone_heard(phone, NULL, NULL);

	rig_advance(5000);
	assert_number(wire_count(NULL, PACKET_RTP), before);
	phone->sdp = plain;
	phone_connect(phone);
	rig_advance(100);
	cr_assert_gt(phone_heard(phone, NULL, &heard), before);

	const struct heard *last = &heard[before - 1];
	const struct heard *next = &heard[before];

	cr_assert(next->rtp.marker);
	assert_number(next->rtp.ssrc, last->rtp.ssrc);
	assert_number((uint16_t)(next->rtp.sequence - last->rtp.sequence), 1);
	assert_number(next->rtp.timestamp - last->rtp.timestamp,
		      8 * (next->packet->at_ms - last->packet->at_ms));
	rig_finish();
}

Test(reinvite, new_address_and_codec_take_the_prompt_up_where_it_was)
{
	struct phone *phone = call_up("WaitRing(); Play(\"a.wav\"); Sleep(600);");
	struct phone moved = *phone;
	const uint8_t *prompt = tone_encoded("a.wav", RIG_PROMPT_MS, CODEC_PCMU);
	const struct heard *heard;

	rig_advance(300);
	moved.address = "198.51.100.11";
	moved.rtp_port = 30000;
	phone->sdp = phone_sdp(&moved, "0", "");
	assert_has(phone_connect(phone)->text, " RTP/AVP 0\r\n");
	assert_number(frames_in_100_ms(phone), 0);

	cr_assert_geq(phone_heard(&moved, NULL, &heard), 5);
	assert_number(heard[0].rtp.payload_type, 0);
	cr_assert_arr_eq(heard[0].rtp.payload, prompt + 160 * phone_heard(phone, NULL, NULL), 160);
	rig_finish();
}

Test(reinvite, codec_in_use_is_kept_while_it_is_offered)
{
	struct phone *phone = call_up(holds);

	phone->sdp = phone_sdp(phone, "0 8", "");
	assert_has(phone_connect(phone)->text, " RTP/AVP 8\r\n");
	rig_finish();
}

Test(reinvite, refused_offer_is_repeated_until_its_ack_and_changes_nothing)
{
	struct phone *phone = call_up("WaitRing(); Answer(); Sleep(50);");

	phone->sdp = phone_sdp(phone, "3", "a=inactive\r\n");
	phone->contact = "<sip:elsewhere@" WIRE_PEER ">";
	phone_request(phone, "INVITE");
	expect_copy(phone, phone_expect(phone, "488"), 500);
	phone_request(phone, "ACK");
	phone_expect_nothing(phone, 5000);

	phone_request(phone, "INVITE");
	expect_timer_e(phone, phone_expect(phone, "488"));
	phone_expect_nothing(phone, 5000);
	assert_number(frames_in_100_ms(phone), 5);
	phone_expect(phone, "BYE sip:phone@");
	rig_finish();
}

Test(reinvite, without_sdp_gets_a_full_offer_that_ends_a_hold)
{
	struct phone *phone = call_up(holds);

	phone->sdp = phone_sdp(phone, "8", "a=sendonly\r\n");
	phone_connect(phone);
	phone->sdp = "";
	phone_request(phone, "INVITE");

	const struct packet *ok = phone_expect(phone, "200");

	assert_has(ok->text, " RTP/AVP 8 0 9 111 18 101 102\r\n");
	assert_has(ok->text, "\r\na=sendrecv\r\n");
	phone_send(phone, phone_compose(phone, "ACK", phone_sdp(phone, "0", "")));
	assert_number(frames_in_100_ms(phone), 5);
	assert_number(wire.last->bytes[1], 0);
	rig_finish();
}

Test(reinvite, our_offer_gives_no_payload_type_two_meanings)
{
	struct phone *phone = call_up(holds);
	static const char *const cases[][3] = {
		{"101", "a=rtpmap:101 PCMA/8000\r\n", "101 0 9 111 18 102"},
		{"8 0", "a=rtpmap:0 telephone-event/8000\r\n", "8 9 111 18 0 102"},
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		const char *sdp = phone_sdp(phone, cases[i][0], cases[i][1]);

		phone->sdp = sdp;
		phone_connect(phone);
		phone->sdp = "";
		phone_request(phone, "INVITE");
		assert_text(spell_after(phone_expect(phone, "200")->text, "RTP/AVP ", "\r"),
			    cases[i][2]);
		phone_send(phone, phone_compose(phone, "ACK", sdp));
	}
	rig_finish();
}

Test(reinvite, repeat_gets_the_same_answer_and_no_ack_ends_the_call)
{
	struct phone *phone = call_up(holds);
	const char *request = phone_request(phone, "INVITE");
	const struct packet *ok = phone_expect(phone, "200");

	phone_send(phone, request);
	expect_copy(phone, ok, 1);
	expect_timer_e(phone, ok);
	assert_number(phone_expect(phone, "BYE")->at_ms - ok->at_ms, SCHEDULE_TIMEOUT_MS);
	rig_finish();
}

Test(reinvite, before_the_first_is_settled_is_told_to_try_again)
{
	RIG_START(.groups = {{.script = "WaitRing(); Ring(); Sleep(0.1); Answer(); Sleep(600);"}});

	struct phone *phone = phone_new("4000");

	phone_request(phone, "INVITE");
	phone_expect(phone, "180");

	const char *ack = phone_compose(phone, "ACK", "");

	phone_request(phone, "INVITE");
	assert_has(phone_expect(phone, "500")->text, "Retry-After");
	phone_expect(phone, "200");
	phone_request(phone, "INVITE");
	phone_expect(phone, "491");
	phone_request(phone, "ACK");

	phone_send(phone, ack);
	phone_connect(phone);
	assert_number(frames_in_100_ms(phone), 5);
	rig_finish();
}

Test(reinvite, wait_after_an_overlap_is_by_chance_up_to_ten_seconds)
{
	RIG_START(.groups = {{.script = "WaitRing(); Ring(); Sleep(600);"}});

	struct phone *phone = phone_new("4000");
	unsigned int seen = 0;

	phone_request(phone, "INVITE");
	phone_expect(phone, "180");
	for (int i = 0; i < 200; i++) {
		phone_request(phone, "INVITE");
		seen |= 1U << strtol(header_of(phone_expect(phone, "500"), "Retry-After"), NULL,
				     10);
	}
	assert_number(seen, (1U << 11) - 1);
	rig_finish();
}

Test(reinvite, new_contact_gets_our_bye_and_after_that_it_gets_481)
{
	struct phone *phone = call_up("WaitRing(); Answer(); Sleep(1);");

	phone->contact = "<sip:moved@198.51.100.11:5070>";
	phone_connect(phone);

	const struct packet *bye = phone_expect(phone, "BYE sip:moved@198.51.100.11:5070 ");

	assert_text(bye->to, "198.51.100.11");
	phone_request(phone, "INVITE");
	phone_expect(phone, "481");
	rig_finish();
}

Test(reinvite, side_that_we_called_can_hold_and_our_bye_is_still_ours)
{
	RIG_START(.groups = {{.script = "Call(\"sip:1@" WIRE_PEER "\", 5); Sleep(1);", .runs = 1}});

	struct phone *phone = phone_await_call();

	phone_answer(phone);
	assert_number(frames_in_100_ms(phone), 5);
	phone->sdp = phone_sdp(phone, "8", "a=sendonly\r\n");
	assert_has(phone_connect(phone)->text, "\r\na=recvonly\r\n");
	assert_number(frames_in_100_ms(phone), 0);

	const struct packet *bye = phone_expect(phone, "BYE");

	assert_text(header_of(bye, "From"), phone->remote);
	assert_text(header_of(bye, "CSeq"), "2 BYE");
	rig_finish();
}

Test(reinvite, late_copy_of_one_that_got_491_gets_491_again)
{
	RIG_START(.groups = {{.script = holds}});

	struct phone *phone = phone_new("4000");

	phone_request(phone, "INVITE");
	phone_expect(phone, "200");

	const char *ack = phone_compose(phone, "ACK", "");
	const char *hold = phone_compose(phone, "INVITE", phone_sdp(phone, "8", "a=inactive\r\n"));

	phone_send(phone, hold);
	phone_expect(phone, "491");
	phone_send(phone, ack);

	phone_send(phone, hold);
	phone_expect(phone, "491");
	assert_number(frames_in_100_ms(phone), 5);
	rig_finish();
}
