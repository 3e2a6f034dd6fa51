/* UPDATE (RFC 3311) and INFO (RFC 6086). */
#include "tests/harness/phone.h"

#define HOLDS "WaitRing(); Answer(); while (true) if (Getkeys(k, 1, 60) == \"count\") Log(k);"

static void send_update(struct phone *phone, const char *sdp)
{
	phone_send(phone, phone_compose(phone, "UPDATE", sdp));
}

static size_t heard_in_100_ms(const struct phone *phone)
{
	const struct packet *before = wire.last;

	rig_advance(100);
	return phone_heard(phone, before, NULL);
}

Test(update, it_holds_and_moves_the_media)
{
	RIG_START(.groups = {{.script = HOLDS}});

	struct phone *phone = phone_call("1");
	const char *hold = phone_compose(phone, "UPDATE", phone_sdp(phone, "8", "a=sendonly\r\n"));

	phone_send(phone, hold);

	const struct packet *answer = phone_expect(phone, "200");

	assert_has(body_of(answer), "a=recvonly");
	assert_number(heard_in_100_ms(phone), 0);
	phone_send(phone, hold);
	assert_text(phone_expect(phone, "200")->text, answer->text);

	phone->rtp_port += 100;
	send_update(phone, phone_sdp(phone, "3", ""));
	phone_expect(phone, "488");
	send_update(phone, phone_sdp(phone, "0", ""));
	phone_expect(phone, "200");
	assert_number(heard_in_100_ms(phone), 5);
	phone_hang_up(phone);
	rig_finish();
}

Test(update, an_offer_must_wait_until_the_first_has_been_answered)
{
	RIG_START(.groups = {{.script = "WaitRing(); Ring(); Sleep(1); Progress(); Sleep(60);"}});

	struct phone *phone = phone_new("1");

	phone_request(phone, "INVITE");
	phone_expect(phone, "180");
	send_update(phone, phone->sdp);
	assert_has(phone_expect(phone, "500")->text, "Retry-After");

	phone_expect(phone, "183");
	phone->rtp_port += 100;
	send_update(phone, phone_sdp(phone, "8", ""));
	phone_expect(phone, "200");
	assert_number(heard_in_100_ms(phone), 5);
	rig_finish();
}

Test(update, one_before_the_answer_is_not_undone_by_the_200)
{
	RIG_START(.groups = {{.script = "Call(\"sip:7@" WIRE_PEER "\", 9); Sleep(9);", .runs = 1}});

	struct phone *phone = phone_await_call();
	const char *answer = phone_compose_response(phone, phone->read, 200);

	send_update(phone, phone->sdp);
	phone_expect(phone, "491");
	phone_send(phone, spell_replaced(answer, "200 ", "183 "));

	phone->rtp_port += 100;
	send_update(phone, phone_sdp(phone, "8", ""));
	phone_expect(phone, "200");
	phone_send(phone, answer);
	phone_expect(phone, "ACK");
	assert_number(heard_in_100_ms(phone), 5);
	rig_finish();
}

static const char *send_info(struct phone *phone, const char *type, const char *body)
{
	const char *info =
		spell_replaced(phone_compose(phone, "INFO", body), "application/sdp", type);

	phone_send(phone, info);
	return info;
}

Test(info, keys_are_heard_once_and_other_bodies_are_refused)
{
	static const char *const keys[][2] = {
		{"application/dtmf-relay", "Signal=5\r\nDuration=160\r\n"},
		{"application/dtmf-relay", "Signal= #\r\n"},
		{"application/dtmf-relay", "Signal=10\r\n"},
		{"application/dtmf-relay", "Signal=16\r\n"},
		{"application/dtmf-relay", "Duration=160\r\n"},
		{"application/dtmf", "0"},
	};

	RIG_START(.groups = {{.script = HOLDS}});

	struct phone *phone = phone_call("1");

	for (size_t i = 0; i < RTE_DIM(keys); i++) {
		phone_send(phone, send_info(phone, keys[i][0], keys[i][1]));
		phone_expect(phone, "200");
		phone_expect(phone, "200");
	}
	phone_press(phone, "0");
	assert_text(rig_log(), "5\n#\n*\n0\n");

	send_info(phone, "text/plain", "1");
	assert_has(header_of(phone_expect(phone, "415"), "Accept"), "dtmf-relay");
	phone_request(phone, "INFO");
	phone_expect(phone, "200");
	phone_hang_up(phone);
	rig_finish();
}

Test(update, copy_of_the_info_that_ended_the_call_gets_its_200_again)
{
	RIG_START(.groups = {{.script = "WaitRing(); k = \"\"; Getkeys(k, 1, 9);"}});

	struct phone *phone = phone_call("1");
	const char *info = spell_replaced(phone_compose(phone, "INFO", "Signal=1\r\n"),
					  "application/sdp", "application/dtmf-relay");

	phone_send(phone, info);
	phone_expect(phone, "200");
	phone_respond(phone, phone_expect(phone, "BYE"), 200);
	phone_send(phone, info);
	phone_expect(phone, "200");
	rig_finish();
}

Test(update, copy_of_an_info_that_a_later_one_has_overtaken_gets_its_200_again)
{
	RIG_START(.groups = {{.script = HOLDS}});

	struct phone *phone = phone_call("1");
	const char *unsent = phone_compose(phone, "INFO", "");
	const char *first = send_info(phone, "application/dtmf", "1");

	phone_expect(phone, "200");
	send_info(phone, "application/dtmf", "2");
	phone_expect(phone, "200");

	phone_send(phone, first);
	phone_expect(phone, "200");
	phone_send(phone, unsent);
	phone_expect(phone, "500");
	assert_text(rig_log(), "1\n2\n");
	rig_finish();
}

Test(update, copy_of_an_offer_that_came_too_soon_is_refused_again)
{
	RIG_START(.groups = {{.script = "WaitRing(); Ring(); Sleep(1); Progress(); Sleep(60);"}});

	struct phone *phone = phone_new("1");

	phone_request(phone, "INVITE");
	phone_expect(phone, "180");

	const char *hold = phone_compose(phone, "UPDATE", phone_sdp(phone, "8", "a=inactive\r\n"));

	phone_send(phone, hold);
	phone_expect(phone, "500");
	phone_expect(phone, "183");
	phone_send(phone, hold);
	phone_expect(phone, "500");
	assert_number(heard_in_100_ms(phone), 5);
	rig_finish();
}

Test(update, contact_of_one_before_our_answer_is_the_target_of_our_bye)
{
	RIG_START(.groups = {{.script = "WaitRing(); Ring(); Sleep(1); Answer();"}});

	struct phone *phone = phone_new("1");

	phone_request(phone, "INVITE");
	phone_expect(phone, "180");

	struct phone moved = *phone;

	moved.contact = "<sip:moved@" WIRE_PEER ">";
	send_update(&moved, "");
	assert_has(header_of(phone_expect(phone, "200"), "CSeq"), "UPDATE");
	phone_expect(phone, "200");
	phone_request(phone, "ACK");
	phone_expect(phone, "BYE sip:moved@");
	rig_finish();
}
