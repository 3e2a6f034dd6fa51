#include "tests/dataplane/channel/everywhere.h"

#define TARGET "\"sip:7@" WIRE_PEER "\""

EVERYWHERE(headers, each_goes_on_the_next_message_and_no_other)
{
	START(.groups = {{.script = "WaitRing(); SetHeader(\"X-Ring\", 1); Ring();"
				    "SetHeader(\"Diversion\", Header(\"diversion\")); "
				    "SetHeader(\"X-None\", Header(\"X-None\"));"
				    "SetHeader(\"X-Twice\", \"a\"); SetHeader(\"X-Twice\", \"b\"); "
				    "r = Dial(" TARGET ", 9); Log(r.cause, r.q850);"
				    "SetHeader(\"X-Answer\", \"yes\"); Answer(); "
				    "SetHeader(\"Reason\", \"Q.850;cause=\" + r.q850);"}});

	struct phone *caller = phone_new("1");

	caller->headers = "Diversion: <sip:9@example.net>;reason=user-busy\r\n";
	phone_request(caller, "INVITE");
	assert_text(header_of(phone_expect(caller, "180"), "X-Ring"), "1");

	struct phone *callee = phone_await_call();

	assert_has(callee->read->text,
		   "\r\nDiversion: <sip:9@example.net>;reason=user-busy\r\nX-Twice: a\r\nX-Twice: "
		   "b\r\n");
	assert_lacks(callee->read->text, "X-Ring");
	assert_lacks(callee->read->text, "X-None");
	callee->headers = "Reason: SIP;cause=486, Q.850 ; cause = 17;text=\"busy\"\r\n";
	phone_respond(callee, callee->read, 486);

	const struct packet *answer = phone_expect(caller, "200");

	assert_text(header_of(answer, "X-Answer"), "yes");
	assert_lacks(answer->text, "X-Twice");
	phone_request(caller, "ACK");

	const struct packet *bye = phone_expect(caller, "BYE");

	assert_text(header_of(bye, "Reason"), "Q.850;cause=17");
	assert_lacks(bye->text, "cause=16");
	assert_lacks(bye->text, "X-Answer");
	assert_text(rig_log(), "busy 17\n");
}

EVERYWHERE(headers, the_cause_of_a_hang_up_is_known_to_on_hangup)
{
	START(.groups = {{.script = "WaitRing(); Answer(); Sleep(1); function OnHangup() { "
				    "Log(HangupCause()); }"}});

	struct phone *phone = phone_call("1");

	phone->headers = "Reason: Q.850;cause=31\r\n";
	phone_hang_up(phone);

	phone = phone_call("1");
	assert_text(header_of(phone_expect(phone, "BYE"), "Reason"), "Q.850;cause=16");
	assert_text(rig_log(), "31\nnull\n");
}

Test(headers, text_cannot_become_a_second_header_or_break_the_dialog)
{
	static const char *const cases[][2] = {
		{"SetHeader(\"X-A\", \"a\\r\\nVia: b\");", "must be text on one line"},
		{"SetHeader(Late(\"X: a\"), \"b\");", "must be a header's name"},
		{"SetHeader(Late(\"call-id\"), \"b\");", "Call-ID is for Ringway alone"},
		{"SetHeader(Late(\"v\"), \"b\");", "Via is for Ringway alone"},
		{"SetHeader(\"X-A\", Repeat(\"a\", 2048));", "at most 2048 bytes"},
	};

	assert_each_fails(cases, RTE_DIM(cases));
	rig_finish();
}
