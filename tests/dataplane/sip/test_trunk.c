/* Calls to and from trunks. */
#include "tests/harness/party.h"

#define FIRST "198.51.100.21"
#define SECOND "198.51.100.22"
#define CALLS "r = Call(\"4711@a\", 60); Log(r.status, r.cause, Trunk()); Sleep(1);"
#define HOLDS "WaitRing(); Log(Trunk(), Called()); Answer(); Sleep(3000);"
#define CHALLENGE(nonce, more) \
	"Proxy-Authenticate: Digest realm=\"a\", nonce=\"" nonce "\"" more "\r\n"

static struct phone *refuse(unsigned int status, const char *headers)
{
	struct phone *server = phone_await("INVITE");
	const struct packet *invite = server->read;

	phone_respond_with(server, invite, status, headers);
	assert_text(header_of(phone_expect(server, "ACK"), "Via"), header_of(invite, "Via"));
	server->read = invite;
	return server;
}

Test(trunk, call_names_the_trunks_domain_and_its_login)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.groups = {{.script = CALLS, .runs = 1}}, TRUNKS(trunks));

	struct phone *server = phone_await("INVITE sip:4711@a.example SIP");

	assert_text(server->address, FIRST);
	assert_has(header_of(server->read, "From"), "<sip:a@a.example>");
	phone_answer(server);
	assert_text(rig_log(), "200 answered a\n");
	rig_finish();
}

Test(trunk, challenge_with_a_bare_qop_is_met)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.groups = {{.script = CALLS, .runs = 1}}, TRUNKS(trunks));
	refuse(407, CHALLENGE("one", ", qop=auth, opaque=\"o\""));

	struct phone *server = phone_await("INVITE");

	assert_credentials(server->read, "Proxy-Authorization", "a");
	assert_has(server->read->text, "opaque=\"o\"");
	assert_has(server->read->text, "qop=auth,");
	phone_answer(server);
	rig_finish();
}

Test(trunk, challenge_with_an_empty_realm_is_met)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.groups = {{.script = CALLS, .runs = 1}}, TRUNKS(trunks));
	refuse(407, "Proxy-Authenticate: Digest realm=\"\", nonce=\"a,b\"\r\n");

	struct phone *server = phone_await("INVITE");

	assert_has(server->read->text, "realm=\"\", nonce=\"a,b\"");
	phone_answer(server);
	rig_finish();
}

Test(trunk, stale_challenge_is_met_again_with_the_same_call_id_and_tag_and_the_next_cseq)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.lcores = 3, .groups = {{.script = CALLS, .runs = 1}}, TRUNKS(trunks));

	struct phone *first =
		refuse(407, CHALLENGE("one", ", qop=\"auth-int,auth\", opaque=\"o\""));
	const struct packet *second =
		refuse(407, CHALLENGE("x", ", algorithm=SHA-512-256")
				    CHALLENGE("two", ", algorithm=SHA-256, stale=TRUE"))
			->read;
	struct phone *server = phone_await("INVITE");
	const struct packet *third = server->read;

	assert_credentials(second, "Proxy-Authorization", "a");
	assert_has(second->text, "opaque=\"o\"");
	assert_has(second->text, "qop=auth,");
	assert_credentials(third, "Proxy-Authorization", "a");
	assert_has(third->text, "algorithm=SHA-256");
	assert_lacks(third->text, "\"one\"");
	assert_text(header_of(third, "CSeq"), "3 INVITE");
	assert_text(header_of(third, "Call-ID"), header_of(first->read, "Call-ID"));
	assert_text(header_of(third, "From"), header_of(first->read, "From"));
	assert_text(body_of(third), body_of(first->read));

	/* A late copy of the first challenge is only acknowledged. */
	phone_respond_with(first, first->read, 407, CHALLENGE("one", ""));
	assert_text(header_of(phone_expect(server, "ACK"), "CSeq"), "1 ACK");

	phone_respond(server, third, 200);
	assert_text(header_of(phone_expect(server, "ACK"), "Proxy-Authorization"),
		    header_of(third, "Proxy-Authorization"));

	const struct packet *bye = phone_expect(server, "BYE");

	phone_respond_with(server, bye, 407, CHALLENGE("three", ""));
	bye = phone_expect(server, "BYE");
	assert_credentials(bye, "Proxy-Authorization", "a");
	assert_text(header_of(bye, "CSeq"), "5 BYE");
	phone_respond(server, bye, 200);
	cr_assert(engine_has_no_dialogs(rig_engine()));
	rig_finish();
}

Test(trunk, answer_to_a_proxy_is_counted_on_when_the_server_behind_it_challenges_too)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.groups = {{.script = CALLS, .runs = 1}}, TRUNKS(trunks));
	refuse(407, CHALLENGE("one", ", qop=\"auth\", opaque=\"o\", algorithm=SHA-256"));
	refuse(401, "WWW-Authenticate: Digest realm=\"b\", nonce=\"two\", qop=\"auth\"\r\n");

	const struct packet *third = phone_await("INVITE")->read;

	assert_credentials(third, "Authorization", "a");
	assert_has(header_of(third, "Authorization"), "nc=00000001");
	assert_credentials(third, "Proxy-Authorization", "a");
	assert_has(header_of(third, "Proxy-Authorization"), "nonce=\"one\"");
	assert_has(header_of(third, "Proxy-Authorization"), "SHA-256, opaque=\"o\"");
	assert_has(header_of(third, "Proxy-Authorization"), "qop=auth, nc=00000002");
	rig_finish();
}

Test(trunk, wrong_password_is_tried_once_and_stale_nonces_three_times)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.groups = {{.script = CALLS, .runs = 2}}, TRUNKS(trunks));
	refuse(407, CHALLENGE("one", ""));
	refuse(407, CHALLENGE("two", ""));
	assert_text(rig_log(), "407 rejected a\n");

	for (int i = 0; i < 4; i++)
		refuse(407, CHALLENGE("n", ", stale=true"));
	assert_text(rig_log(), "407 rejected a\n");
	rig_finish();
}

Test(trunk, cancel_after_a_challenge_names_the_second_invite)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.groups = {{.script = CALLS, .runs = 1}}, TRUNKS(trunks));
	refuse(407, CHALLENGE("one", ""));

	struct phone *server = phone_await("INVITE");
	const struct packet *invite = server->read;

	phone_respond(server, invite, 180);
	rig_advance(1000);

	const struct packet *cancel = phone_expect(server, "CANCEL sip:4711@a.example ");

	assert_text(header_of(cancel, "Via"), header_of(invite, "Via"));
	assert_text(header_of(cancel, "CSeq"), "2 CANCEL");
	rig_finish();
}

Test(trunk, challenge_to_a_session_refresh_is_met)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.groups = {{.script = HOLDS}}, TRUNKS(trunks));

	struct phone *carrier = phone_of("1", FIRST, "2");

	phone_connect(carrier);
	rig_advance(890000);

	const struct packet *refresh = phone_expect(carrier, "INVITE");

	phone_respond_with(carrier, refresh, 407, CHALLENGE("one", ""));
	phone_expect(carrier, "ACK");
	refresh = phone_expect(carrier, "INVITE");
	assert_credentials(refresh, "Proxy-Authorization", "a");
	phone_respond(carrier, refresh, 200);
	assert_has(phone_expect(carrier, "ACK")->text, "Proxy-Authorization");
	phone_expect_nothing(carrier, 60000);
	rig_finish();
}

Test(trunk, call_fails_over_to_the_next_server_and_then_to_the_next_trunk)
{
	struct sip_trunk trunks[] = {trunk_at("a", "sip.a.example"),
				     trunk_at("b", "198.51.100.23")};

	trunks[0].failover = "b";
	RIG_START(.groups = {{.script = CALLS, .runs = 1}}, TRUNKS(trunks));
	rig_advance(300);
	DNS_ANSWER("sip.a.example", 60, FIRST, SECOND);

	struct phone *silent = phone_await("INVITE");

	assert_text(silent->address, FIRST);
	assert_text(refuse(503, "")->address, SECOND);
	cr_assert_lt(rig_now_ms(), 4400);

	struct phone *server = phone_await("INVITE sip:4711@b.example");
	const struct packet *invite = server->read;

	/* The first server wakes up: it is cancelled, and its answer hung up on. */
	phone_respond(silent, silent->read, 180);
	assert_text(phone_expect(server, "CANCEL")->to, FIRST);
	phone_respond(silent, silent->read, 200);
	assert_text(phone_expect(server, "ACK")->to, FIRST);
	phone_respond(silent, phone_expect(server, "BYE"), 200);

	phone_respond(server, invite, 200);
	phone_expect(server, "ACK");
	assert_text(rig_log(), "200 answered b\n");
	rig_finish();
}

#define CALLS_EACH_MINUTE "Call(\"4711@a\", 9); Hangup(); Sleep(60);"

Test(trunk, server_that_says_retry_after_comes_last_for_that_long_and_five_minutes_at_most)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST), trunk_at("b", SECOND)};

	trunks[0].failover = "b";
	RIG_START(.lcores = 2, .groups = {{.script = CALLS_EACH_MINUTE, .runs = 9}},
		  TRUNKS(trunks));
	assert_text(refuse(503, "Retry-After: 90 (busy);duration=5\r\n")->address, FIRST);
	for (int minute = 0; minute < 2; minute++) {
		assert_text(refuse(486, "")->address, SECOND);
		rig_advance(30000);
	}

	assert_text(refuse(503, "Retry-After: 99999999999\r\n")->address, FIRST);
	for (int minute = 0; minute < 5; minute++) {
		assert_text(refuse(486, "")->address, SECOND);
		rig_advance(30000);
	}
	assert_text(refuse(486, "")->address, FIRST);
	rig_finish();
}

Test(trunk, retry_after_does_not_close_the_only_server)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.groups = {{.script = CALLS, .runs = 2}}, TRUNKS(trunks));
	refuse(503, "Retry-After: 60\r\n");
	refuse(486, "");
	assert_text(rig_log(), "503 congestion a\n486 busy a\n");
	rig_finish();
}

Test(trunk, busy_or_a_failure_after_ringing_is_not_tried_elsewhere)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST), trunk_at("b", SECOND)};

	trunks[0].failover = "b";
	RIG_START(.groups = {{.script = CALLS, .runs = 2}}, TRUNKS(trunks));
	refuse(486, "");

	struct phone *server = phone_await("INVITE");

	phone_respond(server, server->read, 180);
	phone_respond(server, server->read, 503);
	assert_text(rig_log(), "486 busy a\n503 congestion a\n");
	rig_finish();
}

Test(trunk, only_its_addresses_may_call_and_they_follow_dns)
{
	struct sip_trunk trunks[] = {trunk_at("a", "sip.a.example")};

	RIG_START(.lcores = 2, .groups = {{.script = HOLDS, .count = 4}}, TRUNKS(trunks));
	DNS_ANSWER("sip.a.example", 60, FIRST);
	phone_connect(phone_of("1", FIRST, "2"));

	struct phone *neighbour = phone_of("1", SECOND, "3");

	phone_request(neighbour, "INVITE");
	phone_expect(neighbour, "403");

	/* While DNS fails, what it last said stands. */
	rig_advance(60000);
	DNS_ANSWER("sip.a.example", 0, NULL);
	phone_connect(phone_of("1", FIRST, "4"));
	rig_advance(5000);
	DNS_ANSWER("sip.a.example", 60, SECOND);
	phone_connect(phone_of("1", SECOND, "5"));
	assert_text(rig_log(), "a 2\na 4\na 5\n");
	rig_finish();
}

Test(trunk, our_own_address_cannot_be_forged)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.groups = {{.script = HOLDS}, {.script = "Sleep(1); Call(\"7\", 5);", .runs = 1}},
		  TRUNKS(trunks));
	phone_request(phone_of("1", WIRE_ENGINE, "2"), "INVITE");
	rig_advance(2000);
	assert_text(rig_log(), " 7\n");
	rig_finish();
}

Test(trunk, challenged_one_must_prove_its_password)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	trunks[0].challenged = true;
	RIG_START(.groups = {{.script = HOLDS}}, TRUNKS(trunks));

	struct phone *carrier = phone_of("1", FIRST, "2");

	phone_request(carrier, "OPTIONS");
	phone_expect(carrier, "200");
	phone_log_in(carrier, "INVITE", "a", "wrong");
	phone_expect(carrier, "403");
	assert_has(rig_errors(), "failed login from " FIRST);

	carrier = phone_of("1", FIRST, "2");
	phone_log_in(carrier, "INVITE", "a", PASSWORD);
	phone_expect(carrier, "200");
	rig_finish();
}

Test(trunk, max_calls_counts_both_directions_on_all_schedulers)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};
	struct phone *callers[3];

	trunks[0].max_calls = 3;
	RIG_START(.lcores = 4,
		  .groups = {{.script = HOLDS, .count = 4},
			     {.script = "Sleep(1);" CALLS, .runs = 2}},
		  TRUNKS(trunks));
	for (size_t i = 0; i < RTE_DIM(callers); i++)
		phone_connect(callers[i] = phone_of("1", FIRST, "2"));

	struct phone *over = phone_of("1", FIRST, "2");

	phone_request(over, "INVITE");
	phone_expect(over, "503");
	rig_log();
	rig_advance(1500);
	assert_text(rig_log(), "503 congestion \n");

	phone_hang_up(callers[0]);
	phone_answer(phone_await("INVITE"));
	rig_finish();
	assert_text(rig_log(), "200 answered a\n");
}

Test(trunk, max_rate_spaces_our_calls_and_refuses_theirs)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	trunks[0].max_rate = 2;
	RIG_START(.lcores = 2,
		  .groups = {{.script = HOLDS, .count = 4},
			     {.script = CALLS, .count = 12, .runs = 12}},
		  TRUNKS(trunks));
	for (int i = 0; i < 3; i++) {
		struct phone *caller = phone_of("1", FIRST, "2");

		phone_request(caller, "INVITE");
		phone_expect(caller, i < 2 ? "200" : "503");
	}
	assert_has(rig_log(), "503 congestion"); /* the twelfth would wait over 5 s */

	for (uint64_t i = 0; i < 11; i++) {
		struct phone *server = phone_await("INVITE");

		cr_assert_leq(server->read->at_ms - 500 * i, 1);
		phone_respond(server, server->read, 486);
	}
	rig_finish();
}

Test(trunk, name_in_a_uri_is_looked_up_while_only_that_call_waits)
{
	RIG_START(.groups = {{.script = "r = Call(\"sip:1@pbx.example:5070\", 20); Log(r.cause);",
			      .runs = 4}});
	rig_advance(100);
	DNS_ANSWER("pbx.example", 0, NULL);
	rig_advance(2000);
	DNS_ANSWER("pbx.example", 60, "203.0.113.1", FIRST, SECOND);
	assert_text(refuse(503, "")->address, FIRST);

	struct phone *server = phone_await("INVITE sip:1@pbx.example:5070");

	assert_number(server->sip_port, 5070);
	phone_answer(server);

	/* The third gets no answer at all, and the fourth is still waiting at the end. */
	rig_advance(12000);
	assert_text(rig_log(), "unreachable\nanswered\nunreachable\n");
	rig_finish();
}

Test(trunk, peer_beyond_the_nat_is_told_the_public_address)
{
	struct net_port port = {.queues = 1, .address_count = 1};

	net_prefix_parse(&port.subnet, WIRE_ENGINE "/24");
	net_address_parse(&port.gateway, WIRE_GATEWAY);
	net_address_parse(&port.link.public_addresses[0], "192.0.2.99");
	RIG_START(.groups = {{.script = HOLDS, .count = 3},
			     {.script = "Call(\"sip:1@203.0.113.5\", 1);", .runs = 1}},
		  .ports = &port, .port_count = 1, .networks = "0.0.0.0/0");

	const char *const outside[] = {
		phone_await("INVITE")->read->text,
		spell_after(phone_connect(phone_of("1", "203.0.113.5", "2"))->text, "Contact", "")};

	for (size_t i = 0; i < RTE_DIM(outside); i++) {
		assert_has(outside[i], "<sip:192.0.2.99:5060>");
		assert_has(outside[i], "c=IN IP4 192.0.2.99");
		assert_lacks(outside[i], WIRE_ENGINE);
	}
	assert_lacks(phone_connect(phone_of("1", "10.1.2.3", "2"))->text, "192.0.2.99");
	assert_lacks(phone_connect(phone_new("2"))->text, "192.0.2.99");
	rig_finish();
}

Test(trunk, without_a_domain_each_server_is_named_in_its_own_request)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	trunks[0].hosts[trunks[0].host_count++] = (struct sip_host){SECOND, 5070};
	trunks[0].domain = FIRST;
	trunks[0].domain_implied = true;
	trunks[0].account.login = "a@private.example";
	RIG_START(.groups = {{.script = CALLS, .runs = 1}}, TRUNKS(trunks));

	/* Silence after a challenge is given no longer than silence before it. */
	refuse(407, CHALLENGE("one", ""));

	struct phone *silent = phone_await("INVITE sip:4711@" FIRST " ");
	const struct packet *invite = silent->read;

	assert_credentials(invite, "Proxy-Authorization", "a@private.example");
	assert_has(header_of(invite, "From"), "<sip:a@");
	assert_has(refuse(486, "")->read->text, "INVITE sip:4711@" SECOND ":5070 ");
	cr_assert_lt(rig_now_ms(), 4100);

	rig_advance(2000);
	silent->read = wire.last;
	phone_respond(silent, invite, 180);
	assert_text(phone_expect(silent, "CANCEL")->to, FIRST);
	rig_finish();
}

Test(trunk, its_record_route_is_followed_to_a_public_address_only)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};
	static const char *const cases[][2] = {{"203.0.113.4", "203.0.113.4"}, {"10.0.0.4", FIRST}};

	RIG_START(.groups = {{.script = CALLS, .runs = 2}}, TRUNKS(trunks), .gateway = true);
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct phone *server = phone_await("INVITE");

		server->headers = spell("Record-Route: <sip:%s;lr>\r\n", cases[i][0]);
		assert_text(phone_answer(server)->to, cases[i][1]);
	}
	rig_finish();
}

Test(trunk, interval_that_is_too_brief_is_tried_again_with_the_least)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.groups = {{.script = CALLS, .runs = 1}}, TRUNKS(trunks));
	refuse(422, "Min-SE: 1800\r\n");

	const struct packet *invite = refuse(422, "Min-SE: 1800\r\n")->read;

	assert_text(header_of(invite, "Min-SE"), "1800");
	assert_has(header_of(invite, "Session-Expires"), "1800");
	assert_text(rig_log(), "422 failed a\n");
	rig_finish();
}

Test(trunk, early_update_sets_no_session_timer_and_early_media_is_sent_rtp)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.groups = {{.script = CALLS, .runs = 1}}, TRUNKS(trunks));

	struct phone *server = phone_await("INVITE");

	phone_send(server, spell_replaced(phone_compose_response(server, server->read, 200), "200 ",
					  "183 "));
	rig_advance(100);
	assert_number(phone_heard(server, NULL, NULL), 5);
	phone_send(server, phone_compose(server, "UPDATE", server->sdp));
	assert_lacks(phone_expect(server, "200")->text, "Session-Expires");
	rig_finish();
}

Test(trunk, transfer_names_a_bare_number_at_its_domain)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};

	RIG_START(.groups = {{.script = "WaitRing(); Answer(); Transfer(\"7\");"}}, TRUNKS(trunks));

	struct phone *carrier = phone_of("1", FIRST, "2");

	phone_connect(carrier);
	assert_text(header_of(phone_expect(carrier, "REFER"), "Refer-To"), "<sip:7@a.example>");
	rig_finish();
}
