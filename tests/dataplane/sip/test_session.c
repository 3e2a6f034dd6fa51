/* RFC 4028. */
#include "tests/harness/phone.h"

#define HOLDS "WaitRing(); Answer(); Sleep(9000); function OnHangup() { Log(\"bye\"); }"
#define TIMER "Supported: timer\r\n"
#define UPDATES "Allow: INVITE, ACK, BYE, UPDATE\r\n"

/* With no audio to send, hours pass quickly. */
static struct phone *call_with(const char *headers, const struct packet **answer)
{
	RIG_START(.groups = {{.script = HOLDS}});

	struct phone *phone = phone_new("1");

	phone->sdp = phone_sdp(phone, "8", "a=inactive\r\n");
	phone->headers = headers;
	*answer = phone_connect(phone);
	phone->headers = "";
	return phone;
}

static const struct packet *expect_at(struct phone *phone, const char *start, uint64_t seconds)
{
	phone_expect_nothing(phone, seconds * 1000 - 50 - rig_now_ms());

	const struct packet *message = phone_expect(phone, start);

	cr_assert_lt(message->at_ms, seconds * 1000 + 50);
	return message;
}

Test(session, update_refreshes_and_a_peer_that_stops_is_cleared)
{
	const struct packet *answer;
	struct phone *phone = call_with(TIMER "x: 120\r\n", &answer);

	assert_text(header_of(answer, "Session-Expires"), "120;refresher=uac");
	assert_text(header_of(answer, "Require"), "timer");

	rig_advance(60000 - rig_now_ms());
	phone->headers = TIMER "Session-Expires: 90;refresher=uac\r\n";
	phone_request(phone, "UPDATE");
	assert_text(header_of(phone_expect(phone, "200"), "Session-Expires"), "90;refresher=uac");

	assert_text(header_of(expect_at(phone, "BYE", 120), "Reason"), "Q.850;cause=102");
	assert_text(rig_log(), "bye\n");
	assert_number(RIG_COUNT(calls_failed), 1);
	rig_finish();
}

Test(session, too_brief_an_interval_gets_422)
{
	RIG_START(.groups = {{.script = HOLDS}});

	struct phone *phone = phone_new("1");

	phone->headers = TIMER "Session-Expires: 89\r\n";
	phone_request(phone, "INVITE");
	assert_text(header_of(phone_expect(phone, "422"), "Min-SE"), "90");
	rig_finish();
}

Test(session, too_brief_an_interval_is_raised_for_a_peer_that_could_not_act_on_422)
{
	const struct packet *answer;
	struct phone *phone = call_with(UPDATES "Session-Expires: 60\r\n", &answer);

	assert_text(header_of(answer, "Session-Expires"), "90;refresher=uas");
	expect_at(phone, "UPDATE", 45);
	rig_finish();
}

Test(session, refreshes_repeat_the_peers_least_and_never_ask_for_less)
{
	const struct packet *answer;
	struct phone *phone = call_with(UPDATES "Min-SE: 2000\r\n", &answer);

	phone_request(phone, "UPDATE");
	phone_expect(phone, "200");

	const struct packet *update = expect_at(phone, "UPDATE", 1000);

	assert_text(header_of(update, "Min-SE"), "2000");
	assert_text(header_of(update, "Session-Expires"), "2000;refresher=uac");

	phone->headers = "Min-SE: 2010\r\n";
	phone_respond(phone, update, 422);
	assert_text(header_of(phone_expect(phone, "UPDATE"), "Min-SE"), "2010");
	rig_finish();
}

Test(session, refresh_that_meets_a_passing_failure_is_tried_once_more_before_the_peer_gives_up)
{
	const struct packet *answer;
	struct phone *phone =
		call_with(TIMER UPDATES "Session-Expires: 160;refresher=uas\r\n", &answer);

	phone_respond(phone, expect_at(phone, "UPDATE", 80), 500);
	phone_respond(phone, expect_at(phone, "UPDATE", 84), 200);

	phone->headers = "Retry-After: 300\r\n";
	phone_respond(phone, expect_at(phone, "UPDATE", 164), 503);
	phone_respond(phone, expect_at(phone, "UPDATE", 184), 503);
	expect_at(phone, "UPDATE", 264);
	rig_finish();
}

Test(session, reliable_response_to_a_refresh_gets_its_prack_and_may_hold_the_answer)
{
	const struct packet *answer;
	struct phone *phone = call_with("Session-Expires: 100\r\n", &answer);
	const struct packet *invite = expect_at(phone, "INVITE", 50);

	phone->headers = "Require: 100rel\r\nRSeq: 7\r\n";

	const char *progress = spell_replaced(phone_compose_response(phone, invite, 200),
					      "SIP/2.0 200", "SIP/2.0 183");

	phone_send(phone, progress);

	const struct packet *prack = phone_expect(phone, "PRACK");

	assert_text(header_of(prack, "RAck"), "7 1 INVITE");
	assert_text(header_of(prack, "From"), header_of(invite, "From"));
	assert_text(header_of(prack, "To"), header_of(invite, "To"));

	phone->headers = phone->sdp = "";
	phone_respond(phone, prack, 200);
	phone_send(phone, progress);
	phone_respond(phone, invite, 200);
	assert_text(header_of(phone_expect(phone, "ACK"), "CSeq"), "1 ACK");
	phone_expect_nothing(phone, 40000);
	assert_text(rig_log(), "");
	rig_finish();
}

Test(session, we_refresh_by_update_until_the_peer_stops_answering)
{
	const struct packet *answer;
	struct phone *phone =
		call_with(TIMER UPDATES "Session-Expires: 100;refresher=uas\r\n", &answer);
	const struct packet *update = expect_at(phone, "UPDATE", 50);

	assert_text(header_of(answer, "Session-Expires"), "100;refresher=uas");
	assert_text(header_of(update, "Session-Expires"), "100;refresher=uac");
	assert_text(body_of(update), "");
	phone_respond(phone, update, 200);

	expect_at(phone, "UPDATE", 100);
	for (int copy = 0; copy < 10; copy++)
		phone_expect(phone, "UPDATE");
	expect_at(phone, "BYE", 132);
	assert_text(rig_log(), "bye\n");
	rig_finish();
}

Test(session, a_peer_with_no_timers_is_asked_by_reinvite_and_481_clears_it)
{
	const struct packet *answer;
	struct phone *phone = call_with("", &answer);
	const struct packet *invite = expect_at(phone, "INVITE", 900);

	assert_lacks(answer->text, "Require");
	assert_has(body_of(invite), "m=audio");

	const char *ok = phone_respond(phone, invite, 200);
	const struct packet *ack = phone_expect(phone, "ACK");

	assert_text(header_of(ack, "CSeq"), "1 ACK");
	cr_assert_str_neq(header_of(ack, "Via"), header_of(invite, "Via"));
	phone_send(phone, ok);
	assert_text(phone_expect(phone, "ACK")->text, ack->text);

	invite = expect_at(phone, "INVITE", 1800);
	phone_respond(phone, invite, 481);
	assert_text(header_of(phone_expect(phone, "ACK"), "Via"), header_of(invite, "Via"));
	phone_expect(phone, "BYE");
	rig_finish();
}

Test(session, a_refusal_of_the_refresh_leaves_the_call_up)
{
	const struct packet *answer;
	struct phone *phone = call_with(UPDATES "Session-Expires: 100\r\n", &answer);

	phone_respond(phone, expect_at(phone, "UPDATE", 50), 405);
	phone_respond(phone, phone_expect(phone, "INVITE"), 488);
	phone_expect(phone, "ACK");
	phone_expect_nothing(phone, 45000);
	assert_text(rig_log(), "");

	phone_request(phone, "INVITE");
	phone_expect(phone, "200");
	rig_finish();
}

Test(session, in_glare_both_sides_back_off)
{
	const struct packet *answer;
	struct phone *phone = call_with("Session-Expires: 100\r\n", &answer);
	const struct packet *ours = expect_at(phone, "INVITE", 50);

	phone_request(phone, "INVITE");
	phone_expect(phone, "491");
	phone_request(phone, "ACK");
	phone_respond(phone, ours, 491);
	phone_expect(phone, "ACK");

	const struct packet *again = phone_expect(phone, "INVITE");

	cr_assert_leq(again->at_ms, 52100);
	assert_text(header_of(again, "CSeq"), "2 INVITE");
	phone_respond(phone, again, 200);
	phone_expect(phone, "ACK");
	assert_text(rig_log(), "");
	rig_finish();
}

Test(session, a_call_of_ours_takes_the_terms_of_its_answer)
{
	RIG_START(.groups = {
			  {.script = "Call(\"sip:7@" WIRE_PEER "\", 9); Log(Getkeys(k, 1, 999));",
			   .runs = 1}});

	struct phone *phone = phone_await_call();

	assert_has(header_of(phone->read, "Supported"), "timer");
	phone->headers = "Require: timer\r\nSession-Expires: 90;refresher=uas\r\n";
	phone_answer(phone);
	expect_at(phone, "BYE", 60);
	assert_text(rig_log(), "hangup\n");
	rig_finish();
}
