/* Registering with trunks, and probing them. */
#include "tests/harness/party.h"

#define FIRST "198.51.100.21"
#define SECOND "198.51.100.22"
#define HOLDS "WaitRing(); Log(Trunk(), Called()); Answer(); Sleep(3000);"
#define CHALLENGE "WWW-Authenticate: Digest realm=\"a\", nonce=\"n\", qop=\"auth\"\r\n"

static struct sip_trunk trunks[2];

static void prepare(uint32_t register_s, uint32_t probe_s)
{
	trunks[0] = trunk_at("a", FIRST);
	trunks[1] = trunk_at("b", SECOND);
	trunks[0].register_s = register_s;
	trunks[0].probe_s = probe_s;
}

static const struct packet *answer(const char *method, unsigned int status, const char *headers)
{
	struct phone *server = phone_await(method);

	server->contact = "<sip:another@192.0.2.1>;expires=3000";
	phone_respond_with(server, server->read, status, headers);
	return server->read;
}

Test(upkeep, registers_refreshes_before_the_granted_time_and_unregisters_at_the_end)
{
	prepare(600, 0);
	RIG_START(.lcores = 2, .groups = {{.script = HOLDS}}, TRUNKS(trunks));

	const struct packet *first = answer("REGISTER sip:a.example ", 401, CHALLENGE);
	const char *contact = header_of(first, "Contact");
	const struct packet *second =
		answer("REGISTER", 200, spell("m: %s;expires=100\r\n", contact));

	assert_text(contact, "<sip:a@" WIRE_ENGINE ":5060;line=a>");
	assert_text(header_of(first, "To"), "<sip:a@a.example>");
	assert_text(header_of(first, "Expires"), "600");
	assert_credentials(second, "Authorization", "a");
	assert_text(rig_errors(), "ringway: trunk a: registered with " FIRST ":5060\n");

	const struct packet *third = answer("REGISTER", 423, "Min-Expires: 900\r\n");

	assert_number(third->at_ms / 1000, 50);
	assert_text(header_of(third, "Call-ID"), header_of(first, "Call-ID"));
	assert_text(header_of(third, "CSeq"), "3 REGISTER");
	assert_text(header_of(answer("REGISTER", 200, ""), "Expires"), "900");

	engine_give_order(rig_engine(), LCORE_HANG_UP);
	answer("REGISTER", 401, CHALLENGE);
	cr_assert_not(engine_is_quiet(rig_engine()));
	assert_text(header_of(answer("REGISTER", 200, ""), "Expires"), "0");
	cr_assert(engine_is_quiet(rig_engine()));
	rig_finish();
}

Test(upkeep, wrong_password_is_reported_once_and_not_hammered)
{
	prepare(600, 0);
	RIG_START(.groups = {{.script = HOLDS}}, TRUNKS(trunks));
	for (uint64_t round = 0; round < 2; round++) {
		assert_number(answer("REGISTER", 401, CHALLENGE)->at_ms / 1000, 300 * round);
		answer("REGISTER", 401, CHALLENGE);
	}
	assert_text(rig_errors(), "ringway: trunk a: cannot register: 401 Unauthorized; check its "
				  "user and password\n");
	rig_finish();
}

Test(upkeep, silent_registrar_gives_way_to_the_next_and_calls_follow)
{
	prepare(600, 0);
	trunks[0].hosts[trunks[0].host_count++] = (struct sip_host){SECOND, 5070};
	RIG_START(.groups = {{.script = "Sleep(20); Call(\"1@a\", 1);", .runs = 1}},
		  TRUNKS(trunks));
	assert_text(phone_await("REGISTER")->address, FIRST);
	assert_text(answer("REGISTER", 200, "")->to, SECOND);
	assert_text(answer("INVITE", 486, "")->to, SECOND);
	assert_has(rig_errors(), "registered with " SECOND ":5070");
	rig_finish();
}

Test(upkeep, call_to_the_registered_contact_is_for_the_number_in_to_and_the_account_in_line)
{
	prepare(600, 0);
	trunks[1] = trunks[0];
	trunks[1].account.name = "b";
	RIG_START(.groups = {{.script = HOLDS}}, TRUNKS(trunks));
	answer("REGISTER", 200, "");

	struct phone *carrier = phone_of("1", FIRST, "+4940123");

	carrier->uri = spell_after(header_of(answer("REGISTER", 200, ""), "Contact"), "<", ">");
	phone_connect(carrier);
	assert_text(rig_log(), "b +4940123\n");
	rig_errors();
	rig_finish();
}

Test(upkeep, trunk_that_answers_no_probe_is_passed_over_until_it_does)
{
	prepare(0, 30);
	trunks[0].failover = "b";
	RIG_START(.lcores = 2, .groups = {{.script = "Sleep(20); Call(\"1@a\", 1);"}},
		  TRUNKS(trunks));
	phone_await("OPTIONS");
	assert_text(answer("INVITE", 486, "")->to, SECOND);
	assert_text(rig_errors(), "ringway: trunk a: " FIRST ":5060 is down\n");

	/* The probe at 10 s has lapsed, and the one at 20 s is under way. */
	phone_await("OPTIONS");
	answer("OPTIONS", 404, "");
	assert_text(answer("INVITE", 486, "")->to, FIRST);
	assert_text(rig_errors(), "ringway: trunk a: " FIRST ":5060 is up\n");
	rig_finish();
}

Test(upkeep, trunk_that_is_down_and_has_no_failover_is_still_tried)
{
	prepare(0, 30);
	RIG_START(.groups = {{.script = "Sleep(20); Call(\"1@a\", 1);", .runs = 1}},
		  TRUNKS(trunks));
	assert_text(answer("INVITE", 486, "")->to, FIRST);
	assert_has(rig_errors(), "is down");
	rig_finish();
}

Test(upkeep, reload_registers_again_only_if_the_account_has_changed)
{
	static struct sip_trunk changed[1];

	prepare(600, 0);
	RIG_START(.groups = {{.script = HOLDS, .count = 2}}, TRUNKS(trunks));
	answer("REGISTER", 200, "");

	struct phone *caller = phone_of("1", SECOND, "2");

	phone_connect(caller);

	const struct packet *before = wire.last;

	cr_assert(rig_reload(0, HOLDS));
	rig_advance(1000);
	assert_number(wire_count(before, PACKET_SIP), 0);

	changed[0] = trunks[0];
	changed[0].user = "new";
	rig_policy()->trunks = changed;
	rig_policy()->trunk_count = 1;
	cr_assert(rig_reload(0, HOLDS));
	assert_text(header_of(answer("REGISTER", 200, ""), "To"), "<sip:new@a.example>");

	/* The trunk that is gone keeps its call, and gets no new one. */
	phone_hang_up(caller);
	caller = phone_of("1", SECOND, "2");
	phone_request(caller, "INVITE");
	phone_expect(caller, "403");
	rig_errors();
	rig_finish();
}

Test(upkeep, server_that_goes_down_is_probed_again_within_ten_seconds)
{
	prepare(0, 3600);
	RIG_START(.groups = {{.script = HOLDS}}, TRUNKS(trunks));
	phone_await("OPTIONS");
	cr_assert_leq(answer("OPTIONS", 200, "")->at_ms, 10001);
	assert_has(rig_errors(), "is up");
	rig_finish();
}

Test(upkeep, reload_of_its_other_settings_keeps_what_dns_said)
{
	static struct sip_trunk changed[1];

	trunks[0] = changed[0] = trunk_at("a", "sip.a.example");
	RIG_START(.groups = {{.script = HOLDS}}, .policy.trunks = trunks, .policy.trunk_count = 1);
	DNS_ANSWER("sip.a.example", 60, FIRST);
	changed[0].probe_s = 20;
	changed[0].account.password = "new";
	rig_policy()->trunks = changed;
	cr_assert(rig_reload(0, HOLDS));
	answer("OPTIONS", 200, "");
	phone_connect(phone_of("1", FIRST, "2"));
	rig_finish();
}

Test(upkeep, registrar_that_says_retry_after_is_left_alone_for_that_long)
{
	prepare(600, 0);
	RIG_START(.groups = {{.script = HOLDS}}, TRUNKS(trunks));
	answer("REGISTER", 503, "Retry-After: 45\r\n");
	assert_number(answer("REGISTER", 200, "")->at_ms / 1000, 45);
	assert_has(rig_errors(), "cannot register: 503");
	rig_finish();
}
