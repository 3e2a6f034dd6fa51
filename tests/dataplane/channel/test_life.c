#include "tests/dataplane/channel/everywhere.h"

#define GOODBYE "function OnHangup() { Log(\"bye\", Caller(), Connected()); }"

EVERYWHERE(life, the_end_hangs_up_and_starts_again_with_no_variables)
{
	START(.groups = {{.script = "if (false) n = 0; WaitRing(); Log(n); n = 5; Answer(); "
				    "Sleep(1);" GOODBYE}});

	for (int call = 0; call < 2; call++) {
		struct phone *phone = phone_call("1");

		phone_respond(phone, phone_expect(phone, "BYE"), 200);
		assert_text(rig_log(), "null\nbye 100 false\n");
	}
}

EVERYWHERE(life, a_hang_up_ends_the_flow_in_any_wait)
{
	START(.groups = {{.script =
				  "WaitRing(); Answer(); k = \"\"; switch (Called()) {"
				  "case \"0\": Play(\"a.wav\"); break; case \"1\": Getkeys(k, 1, "
				  "60); break;"
				  "case \"2\": Sleep(60); break; case \"3\": Receive(k, 60); break;"
				  "case \"4\": Wait(start Sleep(60)); break; case \"5\": "
				  "WaitAny([start "
				  "Play(\"a.wav\")], 60); break;"
				  "case \"6\": SendKeys(\"123456\"); break; }"
				  "Log(\"went on\");" GOODBYE}});

	for (int wait = 0; wait <= 6; wait++) {
		struct phone *phone = phone_call(spell("%d", wait));

		rig_advance(100);
		phone_hang_up(phone);
		rig_advance(5);
		assert_text(rig_log(), "bye 100 false\n");
	}
}

EVERYWHERE(life, a_flow_that_is_not_waiting_ends_at_its_next_wait)
{
	START(.groups = {{.script = "WaitRing(); Answer(); while (Connected()) {} Log(\"still "
				    "here\"); Hangup();"
				    "Log(\"and here\"); Sleep(0); Log(\"went on\");" GOODBYE}});

	phone_hang_up(phone_call("1"));
	rig_advance(5);
	assert_text(rig_log(), "still here\nand here\nbye 100 false\n");
}

EVERYWHERE(life, a_cancel_before_the_answer_runs_on_hangup)
{
	START(.groups = {{.script = "WaitRing(); Ring(); Sleep(60); Log(\"went on\");" GOODBYE}});

	struct phone *phone = phone_new("1");

	phone_request(phone, "INVITE");
	phone_expect(phone, "180");
	phone_request(phone, "CANCEL");
	phone_expect(phone, "200");
	phone_expect(phone, "487");
	phone_request(phone, "ACK");
	assert_text(rig_log(), "bye 100 false\n");
}

EVERYWHERE(life, on_hangup_runs_once_for_each_call_of_a_loop)
{
	START(.groups = {{.script = "for (n = 1;; n++) { WaitRing(); Answer(); Hangup(); "
				    "Log(Play(\"a.wav\")); }"
				    "function OnHangup() { Sleep(0.01); Log(\"bye\", n); }"}});

	for (int call = 1; call <= 2; call++) {
		struct phone *phone = phone_call("1");

		phone_respond(phone, phone_expect(phone, "BYE"), 200);
		rig_advance(20);
		assert_text(rig_log(), spell("bye %d\nhangup\n", call));
	}
}

EVERYWHERE(life, a_handler_has_a_deadline_and_the_channel_comes_back)
{
	START(.groups = {{.script = "WaitRing(); Answer(); Sleep(60);\nfunction OnHangup() { "
				    "Sleep(600); }"}});

	phone_hang_up(phone_call("1"));
	rig_advance(29990);
	assert_text(rig_errors(), "");
	rig_advance(20);
	assert_has(rig_errors(), "g0.koo:2: error: OnHangup did not end within 30 s");

	phone_hang_up(phone_call("1"));
	rig_advance(30010);
	assert_has(rig_errors(), "OnHangup");
}

EVERYWHERE(life, an_error_is_logged_and_handled_before_the_hang_up)
{
	START(.groups = {{.script =
				  "WaitRing(); Answer(); zero = 0; if (Called() == \"1\") share(); "
				  "Sleep(60);\n"
				  "function share() { return 1 / zero; }\n"
				  "function OnError(message) { Log(message); Play(\"b.wav\"); "
				  "}" GOODBYE,
			  .count = 2}});

	struct phone *other = phone_call("2");
	struct phone *phone = phone_call("1");

	phone_respond(phone, phone_expect(phone, "BYE"), 200);
	cr_assert(phone_heard_prompt(phone, "b.wav"));
	assert_text(rig_log(), "division by zero\nbye 100 false\n");

	const char *errors = rig_errors();

	assert_has(errors, spell("g0.koo:2: error: division by zero (Call-ID %s)\n  at share (",
				 phone->call_id));
	assert_has(errors, "g0.koo:1)\n");
	phone_hang_up(other);
}

EVERYWHERE(life, an_error_in_on_error_does_not_loop)
{
	RUN_ONCE("Assert(false, \"first\"); function OnError(m) { Log(m); Assert(false, "
		 "\"second\"); }",
		 100);

	assert_text(rig_log(), "assertion failed: first\n");
	assert_has(rig_errors(), "second");
	assert_number(RIG_COUNT(runs_failed), 1);
}

static void assert_refusal(const char *number, const char *status)
{
	struct phone *phone = phone_new(number);

	phone_request(phone, "INVITE");
	phone_expect(phone, status);
	phone_request(phone, "ACK");
}

EVERYWHERE(life, a_call_that_is_not_answered_gets_the_fitting_status)
{
	START(.groups = {{.script =
				  "WaitRing(); if (Called() == 1) Reject(486); if (Called() == 2) "
				  "Assert(false);"
				  "if (Called() == 3) Hangup();"}});

	assert_refusal("1", "486");
	assert_refusal("2", "500");
	assert_refusal("3", "480");
	assert_refusal("4", "480");
	assert_has(rig_errors(), "assertion failed");
}

Test(life, a_script_that_fails_at_once_backs_off_and_cannot_flood_the_log)
{
	RIG_START(.groups = {{.script = "Assert(false);", .count = 1000}});
	rig_advance(60000);

	const char *errors = rig_errors();
	int lines = 0;

	for (const char *at = errors; (at = strstr(at, "error:")); at++)
		lines++;

	/* At 0, 0.1, 0.3, 0.7 ... 51.1 s. */
	assert_number(RIG_COUNT(runs_failed), 10 * 1000);
	cr_assert(lines >= 3 && lines <= 15, "%d", lines);
	assert_has(errors, "more errors in group g0 were not shown");
	rig_finish();
}

Test(life, a_script_that_ends_without_waiting_does_not_spin)
{
	RIG_START(.groups = {{.script = "x = 1;"}, {.script = "Sleep(0.01);"}});
	rig_advance(1000);

	cr_assert(RIG_COUNT(runs_ended) >= 90 && RIG_COUNT(runs_ended) <= 105);
	rig_finish();
}

EVERYWHERE(life, endless_loops_delay_no_packet_and_starve_nobody)
{
	START(.groups = {
		      {.script = "WaitRing(); Play(\"a.wav\", \"1\"); Log(\"heard\"); Sleep(60);"},
		      {.script = "while (true) {}", .count = threads ? 1 : 200}});

	struct phone *phone = phone_call("1");
	const struct heard *heard;

	rig_advance(threads ? 0 : 200);
	phone_put_rtp(phone, PHONE_EVENT_TYPE, true, 0, "\x01\x8a\x01\x40", 4);
	rig_advance(2);
	assert_text(rig_log(), "heard\n");

	size_t count = phone_heard(phone, NULL, &heard);

	cr_assert(threads || count >= 10);
	for (size_t i = 1; i < count; i++)
		assert_number(heard[i].packet->at_ms - heard[i - 1].packet->at_ms, 20);
	phone_hang_up(phone);
}

EVERYWHERE(life, a_run_that_passes_its_memory_limit_ends_alone)
{
	START(.groups = {{.script = "WaitRing(); Answer(); if (Called() == 1) { s = \"x\"; while "
				    "(Len(s) < "
				    "500000) s += s;"
				    "all = []; for (i = 0;; i++) all[i] = s + i; } Sleep(60);",
			  .count = 2}});

	struct phone *other = phone_call("2");
	struct phone *greedy = phone_call("1");

	phone_respond(greedy, phone_expect(greedy, "BYE"), 200);
	assert_has(rig_errors(), "memory");
	phone_hang_up(other);
}

EVERYWHERE(life, a_callers_text_cannot_forge_a_line_of_the_log)
{
	START(.groups = {{.script = "WaitRing(); Log(Called(), [1, \"a\"], null); Answer(); "
				    "Sleep(60);"}});

	phone_hang_up(phone_call("a%0Ab%1B"));
	assert_text(rig_log(), "a\\nb\\x1b [1, \"a\"] null\n");
}

EVERYWHERE(life, no_line_is_lost_when_scripts_outrun_the_log)
{
	RUN_ONCE("s = \"x\"; while (Len(s) < 8000) s += s; for (i = 0; i < 400; i++) Log(s);", 500);

	assert_number(strlen(rig_log()), 400 * 8193);
	assert_number(RIG_COUNT(drop_log_line), 0);
}

Test(life, misuse_of_a_built_in_is_named)
{
	static const char *const cases[][2] = {
		{"Play(\"a.wav\");", "Play needs a call"},
		{"Sleep(Late(\"soon\"));", "Sleep: argument 1 must be a number of seconds"},
		{"Call(\"1@example.net\", 1);", "the site has no trunk \"example.net\""},
		{"Call(\"1\", 1, Late({\"form\": 1}));", "no option \"form\""},
		{"Send(\"nobody\", 1);", "there is no group \"nobody\""},
		{"Wait(Late(1));", "must be an operation"},
		{"Assert(false); function OnError(m) { WaitRing(); }",
		 "cannot be used in OnHangup or OnError"},
		{"start Call(\"sip:1@" WIRE_PEER "\", 1); WaitRing();", "already has a call"},
	};

	assert_each_fails(cases, RTE_DIM(cases));
	rig_finish();
}

EVERYWHERE(life, the_script_goes_on_if_the_caller_is_first_with_a_hang_up_that_it_asked_for)
{
	START(.groups = {{.script = "WaitRing(); Play(\"a.wav\"); Hangup(); Sleep(1); "
				    "Log(\"saved\");" GOODBYE}});

	struct phone *phone = phone_call("1");

	rig_advance(RIG_PROMPT_MS + 40);
	phone_hang_up(phone);
	rig_advance(1200);
	assert_text(rig_log(), "bye 100 false\nsaved\n");
}

Test(life, an_unread_message_does_not_defeat_the_back_off)
{
	RIG_START(.groups = {{.script = "start Receive(m, 9); Assert(false);"},
			     {.script = "Send(\"g0\", 1);", .runs = 1}},
		  .keeps_values = true);
	rig_advance(1000);

	assert_number(RIG_COUNT(runs_failed), 4);
	assert_has(rig_errors(), "assertion failed");
	rig_finish();
}

EVERYWHERE(life, on_stop_runs_once_after_on_hangup_and_only_at_a_stop)
{
	START(.groups = {{.script =
				  "state = \"idle\"; WaitRing(); state = \"busy\"; Play(\"a.wav\");"
				  "function OnHangup() { Log(\"hung up\"); }"
				  "function OnStop() { Sleep(1); Log(\"stopped\", state); }"}});

	phone_hang_up(phone_call("1"));
	rig_advance(10);
	assert_text(rig_log(), "hung up\n");

	struct phone *phone = phone_call("1");

	engine_give_order(rig_engine(), LCORE_HANG_UP);
	phone_respond(phone, phone_expect(phone, "BYE"), 200);
	rig_advance(5000);
	assert_text(rig_log(), "hung up\nstopped busy\n");
}
