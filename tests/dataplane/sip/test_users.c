/* Logins and the registrar. */
#include "tests/harness/party.h"

#define DESK "203.0.113.21"
#define HOME "203.0.113.22"
#define HOLDS "WaitRing(); Log(User(), Caller()); Answer(); Sleep(3000);"
#define CALLS(after) \
	"Sleep(" after "); r = Call(\"ann\", 1); Log(Registered(\"ann\"), r.status, r.cause);"

static struct sip_account users[2];

#define START(...) RIG_START(.lcores = 3, .gateway = true, USERS(users), __VA_ARGS__)

static void name_users(void)
{
	users[0] = user_named("ann");
	users[1] = user_named("bob");
}

TestSuite(users, .init = name_users);

static const struct packet *try_password(const char *address, const char *name,
					 const char *password, const char *status)
{
	struct phone *phone = phone_of(name, address, name);

	phone_log_in(phone, "REGISTER", name, password);
	return phone_expect(phone, status);
}

static const char *register_again(struct phone *phone, const char *contact, const char *headers,
				  const char *status)
{
	phone->contact = contact;
	phone->headers = headers;
	phone_log_in(phone, "REGISTER", "ann", PASSWORD);
	return phone_expect(phone, status)->text;
}

Test(users, register_is_among_the_methods_that_are_allowed)
{
	START(.groups = {{.script = HOLDS}});

	struct phone *phone = phone_of("ann", DESK, "1");

	phone_request(phone, "MESSAGE");
	assert_has(header_of(phone_expect(phone, "405"), "Allow"), ", REGISTER");
	rig_finish();
}

Test(users, caller_is_known_by_the_login_and_not_by_from)
{
	START(.groups = {{.script = HOLDS}});

	struct phone *phone = phone_of("bob", DESK, "1");
	const char *invite = phone_log_in(phone, "INVITE", "ann", PASSWORD);

	phone_expect(phone, "200");
	phone_send(phone, invite);
	phone_expect(phone, "200");
	phone_request(phone, "ACK");
	phone_hang_up(phone);
	assert_text(rig_log(), "ann ann\n");
	rig_finish();
}

Test(users, listed_network_needs_no_login_unless_it_takes_a_users_name)
{
	START(.groups = {{.script = HOLDS}}, .networks = DESK);
	phone_connect(phone_of("guest", DESK, "1"));
	assert_text(rig_log(), " guest\n");

	struct phone *phone = phone_of("ann", DESK, "1");

	phone_request(phone, "INVITE");
	phone_expect(phone, "401");
	rig_finish();
}

Test(users, only_the_algorithms_that_are_offered_are_taken)
{
	users[0].algorithms = (struct sip_algorithms){{SIP_SHA256}};
	users[1].algorithms = (struct sip_algorithms){{SIP_SHA256, SIP_MD5}};
	START(.groups = {{.script = HOLDS}});
	phone_register("ann", DESK);

	struct phone *phone = phone_of("bob", DESK, "bob");

	phone_request(phone, "REGISTER");
	assert_has(spell_after(phone_expect(phone, "401")->text, "algorithm=SHA-256", ""),
		   "algorithm=MD5");

	/* Challenged with MD5 as a stranger, and answering as ann. */
	phone = phone_of("nobody", DESK, "ann");
	phone_log_in(phone, "REGISTER", "ann", PASSWORD);
	phone_expect(phone, "403");
	assert_has(rig_errors(), "failed login");
	rig_finish();
}

Test(users, overheard_credentials_are_no_good_for_another_request_address_or_time)
{
	START(.groups = {{.script = HOLDS}});

	struct phone *phone = phone_of("ann", DESK, "ann");
	const char *request = phone_log_in(phone, "REGISTER", "ann", PASSWORD);

	phone_expect(phone, "200");
	phone_send(phone, request);
	phone_expect(phone, "200");

	phone_send(phone, spell_replaced(request, "phone@", "thief@"));
	assert_has(phone_expect(phone, "401")->text, "stale=true");
	phone->address = HOME;
	phone_send(phone, request);
	phone_expect(phone, "401");
	phone->address = DESK;
	rig_advance(31000);
	phone_send(phone, request);
	phone_expect(phone, "401");
	rig_finish();
}

Test(users, overheard_credentials_are_no_good_after_a_flood_has_made_it_forget_them)
{
	START(.groups = {{.script = HOLDS}});

	struct sip *sip = &rig_engine()->lcores[0]->sip;

	sip_history_fini(&sip->history);
	cr_assert_eq(sip_history_init(&sip->history, 8), 0);

	struct phone *phone = phone_of("ann", DESK, "ann");
	const char *request = phone_log_in(phone, "REGISTER", "ann", PASSWORD);

	phone_expect(phone, "200");
	for (int i = 0; i < 8; i++)
		sip_remember(sip, random_next(&sip->runtime->random), SIP_REFUSED);

	phone_send(phone, spell_replaced(request, "phone@", "thief@"));
	assert_has(phone_expect(phone, "401")->text, "stale=true");
	rig_finish();
}

Test(users, five_wrong_passwords_stop_that_login_from_that_address_alone_for_a_minute)
{
	START(.groups = {{.script = HOLDS}});
	for (int i = 0; i < 5; i++)
		try_password(DESK, "ann", "guess", "403");
	assert_has(try_password(DESK, "ann", PASSWORD, "503")->text, "Retry-After: 60");
	try_password(DESK, "bob", PASSWORD, "200");
	try_password(HOME, "ann", PASSWORD, "200");
	rig_advance(60000);
	try_password(DESK, "ann", PASSWORD, "200");
	assert_has(rig_errors(), "ringway: failed login from " DESK " as \"ann\"\n");
	rig_finish();
}

Test(users, guessing_names_stops_the_address_but_not_its_registered_phones_or_a_listed_network)
{
	START(.groups = {{.script = HOLDS}}, .networks = HOME);
	phone_register("ann", DESK);
	for (int i = 0; i < 30; i++) {
		try_password(DESK, spell("%d", i), "guess", "403");
		try_password(HOME, spell("%d", i), "guess", "403");
	}
	try_password(DESK, "bob", PASSWORD, "503");
	try_password(DESK, "ann", PASSWORD, "200");
	try_password(HOME, "bob", PASSWORD, "200");
	rig_errors();
	rig_finish();
}

Test(users, junk_from_a_forged_address_throttles_nobody)
{
	START(.groups = {{.script = HOLDS}});
	for (int i = 0; i < 100; i++) {
		struct phone *forger = phone_of("ann", HOME, "ann");

		phone_request(forger, "REGISTER");
		forger->headers =
			credentials_for(phone_expect(forger, "401"), "REGISTER", "ann", "guess");
		forger->address = DESK;
		phone_request(forger, "REGISTER");
	}
	assert_number(RIG_COUNT(sip_logins_failed), 0);
	try_password(DESK, "ann", PASSWORD, "200");
	rig_finish();
}

Test(users, copies_of_one_wrong_password_count_once)
{
	START(.groups = {{.script = HOLDS}});

	struct phone *phone = phone_of("ann", DESK, "ann");
	const char *request = phone_log_in(phone, "REGISTER", "ann", "guess");

	for (int i = 0; i < 10; i++) {
		phone_expect(phone, "403");
		phone_send(phone, request);
	}
	assert_number(RIG_COUNT(sip_logins_failed), 1);
	rig_errors();
	rig_finish();
}

Test(users, none_can_register_for_another)
{
	START(.groups = {{.script = HOLDS}});

	struct phone *phone = phone_of("ann", DESK, "bob");

	phone_log_in(phone, "REGISTER", "ann", PASSWORD);
	phone_expect(phone, "403");

	phone = phone_of("ann", DESK, "ann%00x");
	phone_log_in(phone, "REGISTER", "ann", PASSWORD);
	phone_expect(phone, "403");
	rig_finish();
}

Test(users, registrar_keeps_lists_and_removes_contacts)
{
	START(.groups = {{.script = HOLDS}});

	struct phone *phone = phone_of("ann", DESK, "ann");
	const char *ok = register_again(phone, "<sip:a@" DESK ";expires=1>;expires=60, sip:b@" DESK,
					"Expires: 99999999999\r\n", "200");

	assert_has(ok, "Contact: <sip:a@" DESK ";expires=1>;expires=60\r\n");
	assert_has(ok, "Contact: <sip:b@" DESK ">;expires=3600\r\n");
	assert_has(register_again(phone, "<sip:c@" DESK ">", "Expires: 5\r\n", "423"),
		   "Min-Expires: 10");
	register_again(phone, "*", "", "400");

	ok = register_again(phone, "<sip:b@" DESK ">;expires=0", "", "200");
	assert_has(ok, "sip:a@");
	assert_lacks(ok, "sip:b@");

	register_again(phone, "<sip:a@" DESK ";expires=1>", "", "200");
	phone->cseq = 0;
	register_again(phone, "*", "Expires: 0\r\n", "500");

	phone->cseq = 100;
	for (int i = 0; i < 4; i++)
		ok = register_again(phone, spell("<sip:%d@" DESK ">", i), "", "200");
	assert_lacks(ok, "sip:a@");
	assert_lacks(register_again(phone, "*", "Expires: 0\r\n", "200"), "Contact");
	rig_finish();
}

Test(users, four_contacts_with_push_tokens_fit_and_a_longer_one_gets_400)
{
	START(.groups = {{.script = CALLS("1"), .runs = 1}});

	struct phone *phone = phone_of("ann", DESK, "ann");
	const char *start = "sip:ann@" DESK ";pn-provider=fcm;pn-prid=";
	int token = 511 - (int)strlen(start);
	const char *ok = "";

	register_again(phone, spell("<%s%0*d>", start, token + 1, 0), "", "400");
	for (int i = 0; i < 4; i++)
		ok = register_again(phone, spell("<%s%0*d>", start, token, i), "", "200");
	for (int i = 0; i < 4; i++)
		assert_has(ok, spell("Contact: <%s%0*d>", start, token, i));

	phone_await(spell("INVITE %s%0*d ", start, token, 3));
	rig_finish();
}

Test(users, phone_behind_nat_is_called_at_its_source_and_kept_open_until_it_expires)
{
	START(.groups = {{.script = CALLS("50"), .runs = 2}});

	struct phone *phone = phone_of("ann", DESK, "ann");

	phone->sip_port = 40000;
	register_again(phone, "<sip:ann@192.168.1.7:5062>", "Expires: 70\r\n", "200");

	struct phone *rung = phone_await("INVITE sip:ann@192.168.1.7:5062 ");

	assert_text(rung->address, DESK);
	assert_number(rung->sip_port, 40000);
	rung->contact = "<sip:ann@" DESK ":5062>";
	assert_number(phone_answer(rung)->to_port, 40000);
	phone_respond(rung, phone_expect(rung, "BYE"), 200);
	rig_advance(60000);
	assert_text(rig_log(), "true 200 answered\nfalse 480 unregistered\n");

	uint64_t last_ms = 0;

	FOR_EACH_PACKET (packet, NULL) {
		if (packet->kind == PACKET_SIP && spell_starts(packet->text, "OPTIONS")) {
			cr_assert(packet->to_port == 40000 && packet->at_ms - last_ms <= 9000);
			last_ms = packet->at_ms;
		}
	}
	cr_assert(last_ms >= 61000 && last_ms <= 70010, "%lu", last_ms);
	rig_finish();
}

Test(users, dial_rings_each_phone_of_a_user_once)
{
	START(.groups = {{.script = "WaitRing(); r = Dial([\"bob\", \"ann\"], 9); Log(r.cause, "
				    "r.target);"}},
	      .networks = WIRE_PEER);
	phone_register("ann", DESK);
	phone_register("ann", HOME);
	register_again(phone_of("ann", HOME, "ann"), "<sip:restarted@" HOME ">", "", "200");
	phone_request(phone_new("1"), "INVITE");

	struct phone *home = phone_await("INVITE sip:restarted@");
	struct phone *desk = phone_await("INVITE sip:phone@" DESK);

	assert_number(RIG_COUNT(calls_begun), 4); /* the caller, and bob's that failed */
	phone_respond(home, home->read, 180);
	phone_answer(desk);
	phone_expect(home, "CANCEL");
	phone_hang_up(desk);
	rig_advance(5);
	assert_text(rig_log(), "answered 1\n");
	rig_finish();
}

Test(users, registration_outlives_a_reload_but_not_a_new_password)
{
	static struct sip_account changed[1];

	START(.groups = {{.script = "Sleep(30); Log(Registered(\"ann\"), Registered(\"bob\"));"}});
	phone_register("ann", DESK);
	phone_register("bob", HOME);
	cr_assert(rig_reload(0, "Sleep(30); Log(Registered(\"ann\"), Registered(\"bob\"));"));
	rig_advance(31000);
	assert_text(rig_log(), "true true\n");

	changed[0] = user_named("ann");
	changed[0].password = "new";
	rig_policy()->users = changed;
	rig_policy()->user_count = 1;
	cr_assert(rig_reload(0, "Sleep(30);"));
	rig_advance(30000);
	assert_text(rig_log(), "false false\n");
	rig_finish();
}

Test(users, user_who_is_removed_and_put_back_must_register_again)
{
	START(.groups = {{.script = "WaitRing();"}});
	phone_register("bob", HOME);
	rig_policy()->user_count = 1;
	cr_assert(rig_reload(0, "WaitRing();"));
	rig_advance(1);
	rig_policy()->user_count = 2;
	cr_assert(rig_reload(0, "Log(Registered(\"bob\")); WaitRing();"));
	rig_advance(10);
	assert_text(rig_log(), "false\n");
	rig_finish();
}

Test(users, phone_behind_nat_that_asks_for_no_rport_is_answered_at_its_source)
{
	START(.groups = {{.script = HOLDS}});

	struct phone *phone = phone_of("ann", "192.168.1.5", "ann");
	const char *request = phone_compose(phone, "REGISTER", "");

	phone->address = DESK;
	phone->sip_port = 40000;
	phone_send(phone, request);
	assert_number(phone_expect(phone, "401")->to_port, 40000);
	rig_finish();
}

Test(users, keys_that_a_stranger_presses_reach_no_group_that_is_for_users)
{
	START(.groups = {{.script = "WaitRing(); Log(Dial(\"0088\", 1).status);", .numbers = {"1"}},
			 {.script = "WaitRing(); Reject(486);", .numbers = {"0*"}, .users = {"*"}}},
	      .networks = WIRE_PEER);
	phone_request(phone_new("1"), "INVITE");
	rig_advance(100);
	phone_log_in(phone_of("ann", DESK, "1"), "INVITE", "ann", PASSWORD);
	rig_advance(100);
	assert_text(rig_log(), "404\n486\n");
	rig_finish();
}
