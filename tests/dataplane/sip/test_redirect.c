#include "tests/harness/party.h"

#define FIRST "198.51.100.21"
#define SECOND "198.51.100.22"
#define CALLS(target) "r = Call(\"" target "\", 60); Log(r.status, r.cause, Trunk()); Sleep(1);"

static const struct packet *redirect(const char *contacts)
{
	struct phone *server = phone_await("INVITE");
	const struct packet *invite = server->read;

	server->contact = contacts;
	phone_respond(server, invite, 302);
	assert_text(spell_after(phone_expect(server, "ACK")->text, " ", " "),
		    spell_after(invite->text, " ", " "));
	return invite;
}

Test(redirect, same_number_is_followed_to_a_listed_host_with_the_same_call_id_and_to)
{
	RIG_START(.groups = {{.script = CALLS("sip:1@" FIRST), .runs = 1}}, .gateway = true);

	const struct packet *first =
		redirect("<sip:1@203.0.113.9>, <sip:2@" SECOND ">, <sip:1@" SECOND ":5070>");
	struct phone *server = phone_await("INVITE sip:1@" SECOND ":5070 ");

	assert_text(header_of(server->read, "To"), header_of(first, "To"));
	assert_text(header_of(server->read, "Call-ID"), header_of(first, "Call-ID"));
	assert_text(header_of(server->read, "CSeq"), "2 INVITE");
	phone_answer(server);
	assert_text(rig_log(), "200 answered \n");
	rig_finish();
}

Test(redirect, circle_ends_after_three)
{
	RIG_START(.groups = {{.script = CALLS("sip:1@" FIRST), .runs = 1}});
	for (int i = 0; i < 4; i++)
		redirect("<sip:1@" FIRST ">");
	assert_text(rig_log(), "302 redirected \n");
	rig_finish();
}

Test(redirect, trunk_can_send_us_only_to_what_its_transfers_allow)
{
	static const char *const refused[] = {
		"<sip:900123@" FIRST ">",  "<sip:1@" SECOND ">",  "<sip:1@elsewhere.example>",
		"<sip:7@" WIRE_ENGINE ">", "<http://" FIRST "/>", "<sip:" FIRST ">",
	};
	struct sip_trunk trunks[] = {trunk_at("a", FIRST), trunk_at("b", SECOND)};

	trunks[0].account.transfers = ALLOWANCES({.number = "0*", .trunk = "b"});
	RIG_START(.groups = {{.script = CALLS("1@a"), .runs = RTE_DIM(refused) + 1}},
		  TRUNKS(trunks));
	for (size_t i = 0; i < RTE_DIM(refused); i++) {
		redirect(refused[i]);
		assert_text(rig_log(), "302 redirected a\n");
	}

	/* The allowance names the trunk, whatever host the redirect does. */
	redirect("<sip:040123;npdi@203.0.113.9>");

	struct phone *server = phone_await("INVITE sip:040123@b.example ");

	assert_text(header_of(server->read, "To"), "<sip:040123@b.example>");
	phone_answer(server);
	assert_text(rig_log(), "200 answered b\n");
	rig_finish();
}

Test(redirect, password_is_not_offered_to_a_host_that_is_not_the_trunks)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST)};
	struct sip_allowance network = {0};

	net_prefix_parse(&network.network, SECOND);
	trunks[0].account.transfers = (struct sip_allowances){&network, 1};
	RIG_START(.groups = {{.script = CALLS("1@a"), .runs = 1}}, TRUNKS(trunks));
	redirect("<sip:2@" SECOND ">");

	struct phone *other = phone_await("INVITE sip:2@" SECOND);

	phone_respond_with(other, other->read, 401,
			   "WWW-Authenticate: Digest realm=\"a\", nonce=\"n\"\r\n");
	assert_text(rig_log(), "401 rejected \n");
	rig_finish();
}

Test(redirect, calls_that_lead_back_to_us_run_out_of_forwards)
{
	RIG_START(.groups = {
			  {.script = "WaitRing(); Reject(Dial(\"1\", 9).status);", .count = 100}});

	struct phone *phone = phone_new("1");

	phone_request(phone, "INVITE");
	rig_advance(2000);

	phone_expect(phone, "483");
	assert_number(RIG_COUNT(calls_begun), 2 * 70);
	rig_finish();
}

Test(redirect, diversion_goes_with_the_call_and_early_media_is_heard_again)
{
	RIG_START(.groups = {{.script = "WaitRing(); Dial(\"sip:1@" FIRST "\", 9);"}});

	struct phone *caller = phone_new("1");

	phone_request(caller, "INVITE");
	for (uint8_t round = 1; round <= 2; round++) {
		struct phone *server = phone_await("INVITE");
		const uint8_t audio[160] = {round};
		const struct heard *heard;

		assert_text(header_of(server->read, "Diversion"), round == 1 ? "" : "<sip:1@x>");
		phone_send(server, spell_replaced(phone_compose_response(server, server->read, 200),
						  "200 ", "183 "));
		phone_put_rtp(server, 8, false, 0, audio, sizeof(audio));
		rig_advance(1);

		size_t count = phone_heard(caller, NULL, &heard);

		assert_number(heard[count - 1].rtp.payload[0], round);
		server->contact = "<sip:1@" SECOND ">";
		phone_respond_with(server, server->read, 302, "Diversion: <sip:1@x>\r\n");
	}
	rig_finish();
}

Test(redirect, method_parameter_is_left_out_of_the_request_and_only_invite_is_followed)
{
	RIG_START(.groups = {{.script = CALLS("sip:1@" FIRST), .runs = 1}});
	redirect("<sip:1@" FIRST ";method=BYE>, <sip:1@" SECOND ";a=b;method=INVITE;user=phone>");
	phone_answer(phone_await("INVITE sip:1@" SECOND ";a=b;user=phone "));
	rig_finish();
}

static struct phone *refuse_at(const char *port, unsigned int status)
{
	struct phone *server = phone_await("INVITE");

	assert_has(server->read->text, spell("INVITE sip:1@" SECOND ":%s ", port));
	assert_text(header_of(server->read, "To"), "<sip:1@" FIRST ">");
	if (status)
		phone_respond(server, server->read, status);
	return server;
}

#define AT(port) "<sip:1@" SECOND ":" #port ">"

Test(redirect, contacts_are_tried_in_order_of_q_and_each_once_until_one_answers)
{
	RIG_START(.groups = {{.script = CALLS("sip:1@" FIRST), .runs = 1}});
	redirect(AT(4) ";q=0.05, " AT(2) ";q=0.1, " AT(3) ";q=0.5, " AT(1) ", " AT(
		2) ";q=0.75, " AT(1) ";q=0.9");
	refuse_at("1", 404);
	refuse_at("2", 0);
	refuse_at("3", 305);
	phone_answer(refuse_at("4", 0));
	assert_text(rig_log(), "200 answered \n");
	rig_finish();
}

Test(redirect, only_the_best_four_contacts_are_tried)
{
	RIG_START(.groups = {{.script = CALLS("sip:1@" FIRST), .runs = 1}});
	redirect(AT(2) ";q=0.5, " AT(3) ";q=0.5, " AT(4) ";q=0.5, " AT(5) ";q=0.5, " AT(
		6) ";q=0.5, " AT(1) ";q=1.0");
	refuse_at("1", 503);
	refuse_at("2", 503);
	refuse_at("3", 503);
	refuse_at("4", 486);
	assert_text(rig_log(), "486 busy \n");
	rig_finish();
}

Test(redirect, no_other_contact_is_tried_after_ringing_or_a_6xx)
{
	RIG_START(.groups = {{.script = CALLS("sip:1@" FIRST), .runs = 2}});
	redirect(AT(1) ", " AT(2));
	refuse_at("1", 600);
	assert_text(rig_log(), "600 busy \n");

	redirect(AT(1) ", " AT(2));

	struct phone *server = refuse_at("1", 180);

	phone_respond(server, server->read, 486);
	assert_text(rig_log(), "486 busy \n");
	rig_finish();
}

Test(redirect, contacts_that_lead_to_one_number_at_one_trunk_ring_it_once)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST), trunk_at("b", SECOND)};

	trunks[0].account.transfers = ALLOWANCES({.number = "0*", .trunk = "b"});
	RIG_START(.groups = {{.script = CALLS("1@a"), .runs = 1}}, TRUNKS(trunks));
	redirect("<sip:040@x.example>, <sip:040@y.example>");

	struct phone *server = phone_await("INVITE sip:040@b.example ");

	phone_respond(server, server->read, 486);
	assert_text(rig_log(), "486 busy b\n");
	rig_finish();
}

Test(redirect, unknown_status_counts_as_the_first_of_its_class)
{
	struct sip_trunk trunks[] = {trunk_at("a", FIRST), trunk_at("b", SECOND)};

	trunks[0].failover = "b";
	RIG_START(.groups = {{.script = CALLS("1@a"), .runs = 1}}, TRUNKS(trunks));

	struct phone *server = phone_await("INVITE sip:1@a.example ");

	phone_respond(server, server->read, 599);
	server = phone_await("INVITE sip:1@b.example ");
	server->contact = AT(5070);
	phone_respond(server, server->read, 399);
	phone_answer(phone_await("INVITE sip:1@" SECOND ":5070 "));
	assert_text(rig_log(), "200 answered b\n");
	rig_finish();
}
