/* Offer and answer: RFC 3264, and RFC 3261 13.2.1. */
#include "tests/harness/phone.h"

#define EVENTS "a=rtpmap:101 telephone-event/8000\r\n"

static void start(void)
{
	RIG_START(.groups = {{.script = "WaitRing(); Log(Answer()); Sleep(600);"}});
}

static const char *answer_to(struct phone *phone, const char *sdp)
{
	phone->sdp = sdp;

	const char *answer = body_of(phone_connect(phone));

	rig_advance(50);
	phone_hang_up(phone);
	return answer;
}

Test(offer, answer_names_our_address_one_codec_and_the_offers_event_type)
{
	start();

	struct phone *phone = phone_new("1");
	const char *answer = answer_to(
		phone, phone_sdp(phone, "3 0 8 96", "a=rtpmap:96 telephone-event/8000\r\n"));

	assert_text(answer,
		    spell("v=0\r\no=- %s 1 IN IP4 " WIRE_ENGINE "\r\ns=-\r\n"
			  "c=IN IP4 " WIRE_ENGINE "\r\nt=0 0\r\nm=audio 6000 RTP/AVP 0 96\r\n"
			  "a=rtpmap:0 PCMU/8000\r\na=rtpmap:96 telephone-event/8000\r\n"
			  "a=fmtp:96 0-15\r\na=ptime:20\r\na=sendrecv\r\n",
			  spell_after(answer, "o=- ", " ")));
	rig_finish();
}

Test(offer, first_format_that_we_have_is_chosen_by_its_name_and_not_its_number)
{
	static const char *const cases[][3] = {
		{"8 0", "", "8"},
		{"0 8", "", "0"},
		{"101 8", EVENTS, "8 101"},
		{"8", EVENTS, "8"},
		{"97", "a=rtpmap:97 pcma/8000/1\r\n", "97"},
		{"8 0", "a=rtpmap:8 GSM/8000\r\n", "0"},
		{"97 98 8", "a=rtpmap:97 PCMA/16000\r\na=rtpmap:98 PCMA/8000/2\r\n", "8"},
		{"8 100 101", "a=rtpmap:100 telephone-event/48000\r\n" EVENTS, "8 101"},
		{"128 -1 x 0x 8", "a=rtpmap:999 PCMU/8000\r\na=rtpmap\r\n", "8"},
	};
	const struct heard *heard;

	start();
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct phone *phone = phone_new("1");
		const char *answer = answer_to(phone, phone_sdp(phone, cases[i][0], cases[i][1]));

		assert_text(spell_after(answer, "RTP/AVP ", "\r"), cases[i][2]);
		cr_assert_gt(phone_heard(phone, NULL, &heard), 0);
		assert_number(heard[0].rtp.payload_type, strtoul(cases[i][2], NULL, 10));
	}
	rig_finish();
}

Test(offer, packet_time_is_the_nearest_below_the_wish_that_we_can_send)
{
	static const char *const cases[][2] = {
		{"a=ptime:30\r\n", "30"},     {"a=ptime:25\r\n", "20"},
		{"a=ptime:5\r\n", "10"},      {"a=ptime:300\r\n", "60"},
		{"a=ptime:0\r\n", "20"},      {"a=ptime:x\r\n", "20"},
		{"a=ptime:40.0\r\n", "40"},   {"a=maxptime:10\r\n", "10"},
		{"a=maxptime:150\r\n", "20"}, {"a=ptime:60\r\na=maxptime:40\r\n", "40"},
	};

	start();
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct phone *phone = phone_new("1");
		const char *answer = answer_to(phone, phone_sdp(phone, "8", cases[i][0]));

		assert_text(spell_after(answer, "a=ptime:", "\r"), cases[i][1]);
	}
	rig_finish();
}

Test(offer, other_streams_are_refused_in_their_places)
{
	start();

	struct phone *phone = phone_new("1");
	const char *offer = spell_replaced(
		phone_sdp(phone, "8", "m=audio 4 RTP/AVP 0\r\nm=image 6 udptl t38\r\n"), "m=audio",
		"m=video 2 RTP/AVP 31 32\r\na=inactive\r\nm=audio 0 RTP/AVP 0\r\n"
		"m=audio 8 RTP/SAVP 8\r\nm=audio");
	const char *answer = answer_to(phone, offer);

	assert_has(answer, "t=0 0\r\nm=video 0 RTP/AVP 31\r\nm=audio 0 RTP/AVP 0\r\n"
			   "m=audio 0 RTP/SAVP 8\r\nm=audio 6000 RTP/AVP 8\r\n");
	assert_has(answer, "a=sendrecv\r\nm=audio 0 RTP/AVP 0\r\nm=image 0 udptl t38\r\n");
	assert_number(phone_heard(phone, NULL, NULL), 3);
	rig_finish();
}

Test(offer, streams_own_address_and_direction_override_the_sessions)
{
	start();

	struct phone *phone = phone_new("1");
	const char *held = spell_replaced(phone_sdp(phone, "8", ""), "m=", "a=inactive\r\nm=");

	assert_has(answer_to(phone, held), "a=inactive");
	assert_number(wire_count(NULL, PACKET_RTP), 0);

	assert_has(answer_to(phone_new("1"),
			     spell("%sc=IN IP4 198.51.100.11\r\na=sendrecv\r\n", held)),
		   "a=sendrecv");
	assert_number(wire_count(NULL, PACKET_RTP), 3);
	assert_number(phone_heard(phone, NULL, NULL), 0);
	rig_finish();
}

Test(offer, slips_that_equipment_makes_are_forgiven)
{
	static const char *const slips[][2] = {
		{"s=-", "s="},
		{"s=-\r\n", ""},
		{"t=0 0\r\n", ""},
		{"t=0 0\r\n", "t=0 0\n\n"},
		{"t=0 0\r\n", "t=0 0\r\nb=AS:64\r\ni=late\r\n"},
		{"c=IN IP4 " WIRE_PEER "\r\nt=0 0", "t=0 0\r\nc=IN IP4 " WIRE_PEER},
		{"o=- 1 1", "o=two words 1 1"},
		{"v=0", "\r\nv=0"},
		{"AVP 8\r\n", "AVP 8 \r\n"},
		{"a=ptime:20\r\n", "a=ptime:20"},
		{"a=ptime:20\r\n", "a=fmtp:\r\na=\r\nb=AS:64\r\nc=IN IP4 " WIRE_PEER "\r\n"},
	};

	start();
	for (size_t i = 0; i < RTE_DIM(slips); i++) {
		struct phone *phone = phone_new("1");

		answer_to(phone, spell_replaced(phone_sdp(phone, "8", "a=ptime:20\r\n"),
						slips[i][0], slips[i][1]));
		assert_number(phone_heard(phone, NULL, NULL), 3);
	}
	rig_finish();
}

Test(offer, description_is_found_in_a_multipart_body)
{
	start();

	struct phone *phone = phone_new("1");
	const char *body = spell("--x\r\nContent-Type: application/isup\r\n\r\n\1\2\r\n"
				 "--x\r\nContent-Type: application/sdp\r\n\r\n%s\r\n--x--\r\n",
				 phone_sdp(phone, "0", ""));

	phone_send(phone, spell_replaced(phone_compose(phone, "INVITE", body), "application/sdp",
					 "multipart/mixed;boundary=x"));
	assert_has(phone_expect(phone, "200")->text, " RTP/AVP 0\r\n");
	rig_finish();
}

Test(offer, description_is_found_among_alternatives_within_a_multipart_body)
{
	start();

	struct phone *phone = phone_new("1");
	const char *body =
		spell("--x\r\nContent-Type: multipart/alternative;boundary=y\r\n\r\n"
		      "--y\r\nContent-Type: text/plain\r\n\r\n1\r\n"
		      "--y\r\nContent-Type: application/sdp\r\n\r\n%s\r\n--y--\r\n--x--\r\n",
		      phone_sdp(phone, "0", ""));

	phone_send(phone, spell_replaced(phone_compose(phone, "INVITE", body), "application/sdp",
					 "multipart/mixed;boundary=x"));
	assert_has(phone_expect(phone, "200")->text, " RTP/AVP 0\r\n");
	rig_finish();
}

Test(offer, multipart_body_may_have_a_preamble_a_quoted_boundary_and_a_part_with_no_headers)
{
	start();

	struct phone *phone = phone_new("1");
	const char *body = spell("Read on.\r\n--a;b\r\n\r\nContent-Type: application/sdp\r\n\r\n"
				 "--a;b\r\nc: application/sdp\r\n\r\n%s--a;b--",
				 phone_sdp(phone, "0", ""));

	phone_send(phone, spell_replaced(phone_compose(phone, "INVITE", body), "application/sdp",
					 "multipart/alternative; boundary=\"a;b\""));
	assert_has(phone_expect(phone, "200")->text, " RTP/AVP 0\r\n");
	rig_finish();
}

static struct phone *invite_without_offer(void)
{
	struct phone *phone = phone_new("1");

	phone->sdp = "";
	phone_request(phone, "INVITE");
	assert_has(phone_expect(phone, "200")->text, " RTP/AVP 8 0 9 111 18 101 102\r\n");
	return phone;
}

Test(offer, late_offer_is_ours_and_the_ack_answers_it)
{
	RIG_START(.groups = {{.script = "WaitRing(); Play(\"a.wav\");"}});

	struct phone *phone = invite_without_offer();

	phone_send(phone, phone_compose(phone, "ACK", phone_sdp(phone, "0", "")));
	phone_expect(phone, "BYE");
	cr_assert(phone_heard_tone(phone, "a.wav", RIG_PROMPT_MS, CODEC_PCMU));
	rig_finish();
}

static const char *bad_answer(const struct phone *phone, unsigned int which)
{
	const char *answers[] = {
		"",
		"nonsense",
		phone_sdp(phone, "3", ""),
		spell_replaced(phone_sdp(phone, "8", ""), spell("%u", phone->rtp_port), "0"),
	};

	return which < RTE_DIM(answers) ? answers[which] : NULL;
}

Test(offer, ack_with_no_usable_answer_gets_bye)
{
	start();
	for (unsigned int i = 0; bad_answer(phone_new(""), i); i++) {
		struct phone *phone = invite_without_offer();

		phone_send(phone, phone_compose(phone, "ACK", bad_answer(phone, i)));
		phone_respond(phone, phone_expect(phone, "BYE"), 200);
	}
	assert_number(RIG_COUNT(calls_failed), 4);
	assert_text(rig_log(), "");
	rig_finish();
}

Test(offer, answer_that_we_cannot_use_gets_ack_and_bye)
{
	RIG_START(.groups = {{.script = "Log(Call(\"sip:1@" WIRE_PEER "\", 5)[\"status\"]);",
			      .runs = 4}});
	for (unsigned int i = 0; i < 4; i++) {
		struct phone *phone = phone_await_call();

		phone->sdp = bad_answer(phone, i);
		phone_answer(phone);
		phone_respond(phone, phone_expect(phone, "BYE"), 200);
		assert_text(rig_log(), "488\n");
	}
	rig_finish();
}

Test(offer, ours_puts_the_preferred_codec_first_and_the_answer_decides)
{
	RIG_START(.groups = {{.script = "Call(\"sip:1@" WIRE_PEER "\", 5, {\"codec\": \"PCMU\"});"
					"Play(\"a.wav\");",
			      .runs = 1}});

	struct phone *phone = phone_await_call();

	assert_has(phone->read->text, " RTP/AVP 0 8 9 111 18 101 102\r\n");
	phone->sdp = phone_sdp(phone, "8", "");
	phone_answer(phone);
	phone_expect(phone, "BYE");
	cr_assert(phone_heard_prompt(phone, "a.wav"));
	rig_finish();
}

Test(offer, answer_has_the_times_of_the_offer)
{
	static const char *const cases[][2] = {
		{"t=3034423619 0", "t=3034423619 0"},
		{"t=soon 0", "t=0 0"},
		{"t=1", "t=0 0"},
		{"x=none", "t=0 0"},
	};

	start();
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct phone *phone = phone_new("1");
		const char *lines = spell("%s\r\nm=video 9 RTP/AVP 31", cases[i][0]);

		assert_has(answer_to(phone, spell_replaced(phone->sdp, "t=0 0", lines)),
			   spell(WIRE_ENGINE "\r\n%s\r\nm=video 0 RTP/AVP 31\r\nm=audio ",
				 cases[i][1]));
	}
	rig_finish();
}

Test(offer, later_one_of_ours_gives_no_new_meaning_to_a_number_that_the_peer_has_used)
{
	start();

	struct phone *phone = phone_new("1");

	phone->sdp = phone_sdp(phone, "8 111 101",
			       "a=rtpmap:111 G726-32/8000\r\na=rtpmap:101 iLBC/8000\r\n");
	phone_connect(phone);
	phone->sdp = phone_sdp(phone, "8", "");
	phone_connect(phone);

	phone_send(phone, phone_compose(phone, "INVITE", ""));

	const char *offer = body_of(phone_expect(phone, "200"));

	assert_has(offer, " RTP/AVP 8 0 9");
	assert_lacks(offer, "rtpmap:111");
	assert_lacks(offer, "rtpmap:101");
	rig_finish();
}
