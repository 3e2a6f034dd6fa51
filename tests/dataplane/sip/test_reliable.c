/* RFC 3262. */
#include "tests/harness/phone.h"

#define CALLS "Log(Call(\"sip:7@" WIRE_PEER "\", 60).status); Sleep(5);"

static struct phone *ring_in_reliably(const char *script)
{
	RIG_START(.groups = {{.script = script}});

	struct phone *phone = phone_new("1");

	phone->headers = "Require: 100rel\r\n";
	phone_request(phone, "INVITE");
	return phone;
}

static const char *prack(struct phone *phone, const struct packet *response, int off_by)
{
	phone->headers = spell("RAck: %ld 1 INVITE\r\n",
			       strtol(header_of(response, "RSeq"), NULL, 10) + off_by);
	return phone_request(phone, "PRACK");
}

Test(reliable, a_provisional_response_is_repeated_until_its_prack_and_holds_back_the_next)
{
	struct phone *phone = ring_in_reliably(
		"WaitRing(); Ring(); Sleep(1); Progress(); Sleep(1); Log(Answer());");
	const struct packet *ringing = phone_expect(phone, "180");

	assert_text(header_of(ringing, "Require"), "100rel");
	assert_has(header_of(ringing, "Allow"), "UPDATE");
	assert_number(phone_expect(phone, "180")->at_ms - ringing->at_ms, 500);
	assert_number(phone_expect(phone, "180")->at_ms - ringing->at_ms, 1500);

	const char *first_prack = prack(phone, ringing, 0);

	assert_has(header_of(phone_expect(phone, "200"), "CSeq"), "PRACK");

	const struct packet *progress = phone_expect(phone, "183");

	assert_number(strtol(header_of(progress, "RSeq"), NULL, 10),
		      strtol(header_of(ringing, "RSeq"), NULL, 10) + 1);
	phone_send(phone, first_prack);
	assert_has(header_of(phone_expect(phone, "200"), "CSeq"), "PRACK");
	phone_expect(phone, "183");
	phone_expect(phone, "183");

	prack(phone, progress, 0);
	assert_has(header_of(phone_expect(phone, "200"), "CSeq"), "PRACK");
	assert_has(header_of(phone_expect(phone, "200"), "CSeq"), "INVITE");
	phone->cseq = 1;
	phone_request(phone, "ACK");
	assert_text(rig_log(), "done\n");
	rig_finish();
}

Test(reliable, a_prack_for_nothing_gets_481)
{
	struct phone *phone = ring_in_reliably("WaitRing(); Ring(); Sleep(60);");

	prack(phone, phone_expect(phone, "180"), 1);
	phone_expect(phone, "481");
	phone_expect(phone, "180");
	rig_finish();
}

Test(reliable, with_no_prack_the_call_is_refused_after_32_s)
{
	struct phone *phone = ring_in_reliably(
		"WaitRing(); Ring(); Answer(); function OnHangup() { Log(\"bye\"); }");

	for (int copy = 0; copy < 7; copy++)
		phone_expect(phone, "180");
	assert_number(phone_expect(phone, "504")->at_ms, 32000);
	assert_text(rig_log(), "bye\n");
	rig_finish();
}

Test(reliable, a_refusal_does_not_wait_for_the_prack)
{
	struct phone *phone = ring_in_reliably("WaitRing(); Ring(); Reject(486);");

	phone_expect(phone, "180");
	cr_assert_lt(phone_expect(phone, "486")->at_ms, 10);
	rig_finish();
}

static void ring_reliably(struct phone *phone, const struct packet *invite, int rseq)
{
	phone->headers = spell(
		"Require: 100rel\r\nRSeq: %d\r\nRecord-Route: <sip:" WIRE_PEER ";lr>\r\n", rseq);
	phone_respond(phone, invite, 180);
	phone->headers = "";
}

Test(reliable, each_forks_provisional_response_gets_one_prack)
{
	RIG_START(.groups = {{.script = CALLS, .runs = 1}});

	struct phone *phone = phone_await_call();
	const struct packet *invite = phone->read;
	const char *first_fork = phone->local;

	assert_has(header_of(invite, "Supported"), "100rel");
	for (int fork = 0; fork < 2; fork++) {
		phone->local = fork ? spell("%sb", first_fork) : first_fork;
		ring_reliably(phone, invite, 7);

		const struct packet *prack = phone_expect(phone, "PRACK sip:phone@");

		assert_text(header_of(prack, "RAck"), "7 1 INVITE");
		assert_text(header_of(prack, "CSeq"), spell("%d PRACK", 2 + fork));
		assert_text(header_of(prack, "To"), phone->local);
		assert_has(header_of(prack, "Route"), ";lr");

		ring_reliably(phone, invite, 7);
		assert_text(phone_expect(phone, "PRACK")->text, prack->text);
		phone_respond(phone, prack, 200);
		phone_expect_nothing(phone, 2000);
	}

	phone_respond(phone, invite, 200);
	assert_text(header_of(phone_expect(phone, "ACK"), "CSeq"), "1 ACK");
	assert_text(header_of(phone_expect(phone, "BYE"), "CSeq"), "4 BYE");
	rig_finish();
}
