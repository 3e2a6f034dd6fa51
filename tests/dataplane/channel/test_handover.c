/* The far end gives a call another party: by REFER, or by an INVITE with Replaces. */
#include "tests/dataplane/channel/everywhere.h"
#include "tests/dataplane/channel/talk.h"
#include "tests/harness/party.h"

#define ANN "198.51.100.21"
#define BOB "198.51.100.22"
#define CARRIER "198.51.100.23"
#define DIALS \
	"WaitRing(); r = Dial(Called() == \"1\" ? \"ann\" : \"bob\", 30); Log(r.cause); Sleep(1);"

static struct sip_account users[2];
static struct sip_trunk trunks[1];

static void name_parties(void)
{
	users[0] = user_named("ann");
	users[1] = user_named("bob");
	trunks[0] = trunk_at("carrier", CARRIER);
}

TestSuite(handover, .init = name_parties);

struct conversation {
	struct phone *customer;
	struct phone *agent;
};

static void pass_over_ringing(struct phone *caller)
{
	rig_advance(5);
	while (!spell_starts(phone_expect(caller, "SIP/2.0 ")->text, "SIP/2.0 200"))
		continue;
	phone_request(caller, "ACK");
}

static struct conversation put_through(void)
{
	struct phone *customer = phone_of("5551", CARRIER, "1");

	phone_register("ann", ANN);
	phone_register("bob", BOB);
	phone_request(customer, "INVITE");

	struct phone *agent = phone_await("INVITE");

	phone_answer(agent);
	pass_over_ringing(customer);
	return (struct conversation){customer, agent};
}

static void expect_news(struct phone *phone, const char *status, const char *state)
{
	const struct packet *notify = phone_expect(phone, "NOTIFY");

	assert_has(body_of(notify), spell("SIP/2.0 %s ", status));
	assert_has(header_of(notify, "Subscription-State"), state);
	assert_has(header_of(notify, "Content-Type"), "message/sipfrag");
	phone_respond(phone, notify, 200);
}

static const char *refer(struct phone *phone, const char *uri, const char *status)
{
	phone->headers = spell("r: <%s>\r\nReferred-By: <sip:ann@x>\r\n", uri);

	const char *request = phone_request(phone, "REFER");

	phone->headers = "";
	phone_expect(phone, status);
	return request;
}

static const char *tag_of(const char *address)
{
	return spell_after(address, ";tag=", ";");
}

/* As the engine knows the dialog that the phone is in. */
static const char *replaces_of(const struct phone *phone)
{
	return spell("%s;to-tag=%s;from-tag=%s", phone->call_id, tag_of(phone->remote),
		     tag_of(phone->local));
}

static void refer_to_call(struct phone *agent, const struct phone *other)
{
	refer(agent,
	      spell("sip:bob@pbx.example?Replaces=%s%%3Bto-tag%%3D%s%%3Bfrom-tag%%3D%s",
		    strchr(other->call_id, '@') ? spell_replaced(other->call_id, "@", "%40")
						: other->call_id,
		    tag_of(other->remote), tag_of(other->local)),
	      "202");
	expect_news(agent, "100", "active");
	expect_news(agent, "200", "terminated");
}

static void assert_converse(struct phone *one, struct phone *other)
{
	assert_carries(one, other, "a.wav");
	assert_carries(other, one, "b.wav");
}

EVERYWHERE(handover, blind_transfer_joins_the_caller_to_the_new_party_within_the_same_dial)
{
	START(.groups = {{.script = DIALS}}, USERS(users), TRUNKS(trunks));

	struct conversation call = put_through();
	const char *request = refer(call.agent, "sip:bob@pbx.example", "202");

	expect_news(call.agent, "100", "active");
	phone_send(call.agent, request);
	phone_expect(call.agent, "202");
	refer(call.agent, "sip:bob@pbx.example", "491");

	struct phone *bob = phone_await("INVITE");
	const struct packet *before = wire.last;
	const struct heard *heard;

	assert_text(bob->address, BOB);
	assert_has(header_of(bob->read, "From"), "sip:5551@");
	assert_text(header_of(bob->read, "Referred-By"), "<sip:ann@x>");

	/* Ringback, meanwhile. */
	rig_advance(100);
	cr_assert_gt(phone_heard(call.customer, before, &heard), 2);
	cr_assert_neq(heard[1].rtp.payload[1], heard[1].rtp.payload[5]);

	phone_answer(bob);
	expect_news(call.agent, "200", "terminated");
	phone_respond(call.agent, phone_expect(call.agent, "BYE"), 200);
	assert_converse(call.customer, bob);
	assert_one_stream(call.customer);
	assert_text(rig_log(), "");

	phone_hang_up(bob);
	rig_advance(5);
	assert_text(rig_log(), "answered\n");
}

EVERYWHERE(handover, transfer_that_fails_leaves_the_caller_with_the_party_who_asked)
{
	START(.groups = {{.script = DIALS}}, USERS(users), TRUNKS(trunks));

	struct conversation call = put_through();

	refer(call.agent, "sip:bob@" WIRE_ENGINE, "202");
	expect_news(call.agent, "100", "active");

	struct phone *bob = phone_await("INVITE");

	phone_respond(bob, bob->read, 486);
	expect_news(call.agent, "486", "terminated");
	assert_converse(call.customer, call.agent);

	refer(call.agent, "sip:bob@" WIRE_ENGINE, "202");
	expect_news(call.agent, "100", "active");
	bob = phone_await("INVITE");
	phone_respond(bob, bob->read, 180);
	rig_advance(1000);
	expect_news(call.agent, "408", "terminated");
	phone_expect(bob, "CANCEL");
}

Test(handover, either_party_may_hang_up_while_the_new_one_rings)
{
	RIG_START(.groups = {{.script = DIALS, .count = 3}}, USERS(users), TRUNKS(trunks));
	for (int ending = 0; ending < 3; ending++) {
		struct conversation call = put_through();

		refer(call.agent, "sip:bob@x", "202");
		expect_news(call.agent, "100", "active");

		struct phone *bob = phone_await("INVITE");

		phone_respond(bob, bob->read, 180);
		phone_hang_up(call.agent);
		phone_expect_nothing(call.customer, 3000);
		if (ending == 0) {
			phone_answer(bob);
			assert_converse(call.customer, bob);
		} else if (ending == 1) {
			phone_respond(bob, bob->read, 603);
			phone_expect(call.customer, "BYE");
		} else {
			phone_hang_up(call.customer);
			phone_expect(bob, "CANCEL");
		}
	}
	rig_finish();
}

/* Gives Bob's three phones, all ringing. */
static struct conversation refer_to_three_phones(struct phone **phones)
{
	RIG_START(.groups = {{.script = DIALS}}, USERS(users), TRUNKS(trunks));

	struct conversation call = put_through();

	phone_register("bob", "198.51.100.24");
	phone_register("bob", "198.51.100.25");
	refer(call.agent, "sip:bob@x", "202");
	expect_news(call.agent, "100", "active");
	for (int i = 0; i < 3; i++) {
		phones[i] = phone_await("INVITE");
		phone_respond(phones[i], phones[i]->read, 180);
	}
	return call;
}

Test(handover, transfer_to_a_user_rings_every_phone_and_the_one_that_answers_has_the_call)
{
	struct phone *phones[3];
	struct conversation call = refer_to_three_phones(phones);

	phone_respond(phones[0], phones[0]->read, 486);
	phone_expect_nothing(call.agent, 100);

	phone_answer(phones[1]);
	assert_has(header_of(phone_expect(phones[2], "CANCEL"), "Reason"), "completed elsewhere");
	expect_news(call.agent, "200", "terminated");
	assert_converse(call.customer, phones[1]);
	rig_finish();
}

Test(handover, transfer_to_a_user_fails_with_the_last_phone_and_as_the_first_did)
{
	struct phone *phones[3];
	struct conversation call = refer_to_three_phones(phones);

	phone_respond(phones[1], phones[1]->read, 486);
	phone_respond(phones[0], phones[0]->read, 480);
	phone_expect_nothing(call.agent, 100);

	phone_respond(phones[2], phones[2]->read, 480);
	expect_news(call.agent, "486", "terminated");
	assert_converse(call.customer, call.agent);
	rig_finish();
}

Test(handover, caller_who_hangs_up_stops_every_phone_of_a_transfer)
{
	struct phone *phones[3];

	phone_hang_up(refer_to_three_phones(phones).customer);
	for (int i = 0; i < 3; i++)
		assert_lacks(phone_expect(phones[i], "CANCEL")->text, "elsewhere");
	rig_finish();
}

Test(handover, nobody_can_make_us_dial_what_the_site_does_not_allow)
{
	users[0].transfers = ALLOWANCES({.number = "bob"}, {.number = "040*", .trunk = "carrier"});
	RIG_START(.groups = {{.script = DIALS}}, USERS(users), TRUNKS(trunks));

	struct conversation call = put_through();

	refer(call.customer, "sip:bob@" WIRE_ENGINE, "403");
	refer(call.customer, "sip:040123@" CARRIER, "403");
	refer(call.agent, "sip:900123@" CARRIER, "403");
	refer(call.agent, "sip:1@" WIRE_ENGINE, "403");
	refer(call.agent, "sip:bob@x?Replaces=a%0D%0AEvil:%201", "403");
	refer(call.agent, "sip:bob@x;method=BYE", "403");
	refer(call.agent, "mailto:bob@x", "403");
	refer(call.agent, "sip:bob@x>, <sip:bob@y", "400");
	assert_converse(call.customer, call.agent);

	refer(call.agent, "tel:040123", "202");
	phone_await("INVITE sip:040123@carrier.example ");
	rig_finish();
}

Test(handover, transfer_to_a_number_of_ours_has_the_rights_of_who_asked)
{
	RIG_START(.groups =
			  {{.script = DIALS, .numbers = {"1"}},
			   {.script = "WaitRing(); Answer();", .numbers = {"9*"}, .users = {"bob"}},
			   {.script =
				    "WaitRing(); Log(User(), Caller()); Play(\"c.wav\"); Sleep(9);",
			    .numbers = {"8"},
			    .users = {"ann"}}},
		  USERS(users), TRUNKS(trunks));

	struct conversation call = put_through();

	refer(call.agent, "sip:900@x", "202");
	expect_news(call.agent, "100", "active");
	expect_news(call.agent, "404", "terminated");

	refer(call.agent, "sip:8@x", "202");
	rig_advance(2000);
	assert_text(rig_log(), "ann 5551\n");
	cr_assert(phone_heard_prompt(call.customer, "c.wav"));
	rig_finish();
}

EVERYWHERE(handover, attended_transfer_joins_the_far_ends_of_an_agents_two_calls)
{
	START(.groups = {{.script = DIALS, .count = 2}}, USERS(users), TRUNKS(trunks));

	struct conversation call = put_through();
	struct phone *consulting = phone_of("ann", ANN, "2");

	phone_log_in(consulting, "INVITE", "ann", PASSWORD);

	struct phone *bob = phone_await("INVITE");

	phone_answer(bob);
	pass_over_ringing(consulting);

	refer_to_call(call.agent, consulting);
	phone_respond(consulting, phone_expect(consulting, "BYE"), 200);
	assert_converse(call.customer, bob);

	phone_hang_up(call.customer);
	phone_expect(bob, "BYE");
}

static struct phone *send_replaces(const char *replaces, const char *status)
{
	struct phone *heir = phone_new("anything");

	heir->headers = spell("Replaces: %s\r\nRequire: replaces\r\n", replaces);
	phone_request(heir, "INVITE");
	phone_expect(heir, status);
	heir->headers = "";
	phone_request(heir, "ACK");
	return heir;
}

EVERYWHERE(handover, invite_with_replaces_takes_over_a_call_in_mid_prompt)
{
	START(.groups = {{.script = "WaitRing(); for (;;) { Play(\"a.wav\"); k = \"\"; Getkeys(k, "
				    "1, 9); Log(k); }",
			  .numbers = {"1"},
			  .pinned = true}});

	struct phone *phone = phone_call("1");

	for (int round = 0; round < 12; round++) {
		struct phone *heir = send_replaces(replaces_of(phone), "200");
		const struct heard *heard;

		phone_respond(phone, phone_expect(phone, "BYE"), 200);
		send_replaces(replaces_of(phone), "481");
		rig_advance(50);
		cr_assert_gt(phone_heard(heir, NULL, &heard), 0);
		cr_assert_neq(heard[0].rtp.payload[1], heard[0].rtp.payload[5]);
		phone = heir;
	}
	send_replaces(spell("%s;early-only", replaces_of(phone)), "486");
	send_replaces(spell("%sx", replaces_of(phone)), "481");
	send_replaces(phone->call_id, "400");
	send_replaces(spell("%s\r\nReplaces: %s", replaces_of(phone), replaces_of(phone)), "400");

	rig_advance(1000);
	phone_press(phone, "7");
	assert_text(rig_log(), "7\n");
}

Test(handover, ringing_call_of_ours_can_be_picked_up)
{
	RIG_START(.groups = {{.script = "WaitRing(); Dial(\"sip:1@" ANN "\", 30);"}});

	struct phone *customer = phone_new("1");

	phone_request(customer, "INVITE");

	struct phone *rung = phone_await("INVITE");

	phone_respond(rung, rung->read, 180);

	struct phone *picker = send_replaces(spell("%s;early-only", replaces_of(rung)), "200");

	phone_expect(rung, "CANCEL");
	pass_over_ringing(customer);
	assert_converse(customer, picker);
	rig_finish();
}

#define BRIDGES(first, second)                                                                    \
	{                                                                                         \
		{.script = "WaitRing(); Answer(); Send(\"g1\", Channel()); Receive(other, "       \
			   "9);" first,                                                           \
		 .numbers = {"1"}},                                                               \
		{                                                                                 \
			.script = "WaitRing(); Answer(); Receive(other, 9);" second, .numbers = { \
				"2"                                                               \
			}                                                                         \
		}                                                                                 \
	}

EVERYWHERE(handover, bridge_goes_on_with_the_new_party)
{
	START(.groups = BRIDGES("Log(Bridge(other, 5));",
				"Send(other, Channel()); Bridge(other, 5);"));

	struct phone *one = phone_call("1");
	struct phone *two = phone_call("2");

	assert_converse(one, two);
	two = send_replaces(replaces_of(two), "200");
	assert_converse(one, two);
	phone_hang_up(two);
	rig_advance(5);
	assert_text(rig_log(), "left\n");
}

Test(handover, uri_names_the_other_channels_party_and_dialog)
{
	RIG_START(.lcores = 2,
		  .groups = BRIDGES("Transfer(other);", "Send(other, Handover()); Sleep(9);"));

	struct phone *one = phone_call("1");
	struct phone *two = phone_call("2");

	assert_text(header_of(phone_expect(one, "REFER"), "Refer-To"),
		    spell("<sip:phone@" WIRE_PEER "?Replaces=%s%%3Bto-tag%%3D%s%%3Bfrom-tag%%3D%s>",
			  spell_replaced(two->call_id, "@", "%40"), tag_of(two->local),
			  tag_of(two->remote)));
	rig_finish();
}

Test(handover, new_party_may_be_on_another_port)
{
	struct net_port ports[2] = {{.queues = 1, .address_count = 1},
				    {.queues = 1, .address_count = 1}};

	net_prefix_parse(&ports[0].subnet, WIRE_ENGINE "/24");
	net_prefix_parse(&ports[1].subnet, "192.0.2.2/24");
	trunks[0].hosts[0].name = "192.0.2.23";
	users[0].transfers = ALLOWANCES({.number = "*", .trunk = "carrier"});
	RIG_START(.groups = {{.script = DIALS}}, USERS(users), TRUNKS(trunks), .networks = CARRIER,
		  .ports = ports, .port_count = 2);

	struct conversation call = put_through();

	refer(call.agent, "sip:040123@x", "202");

	struct phone *outside = phone_await("INVITE");

	assert_has(body_of(outside->read), "c=IN IP4 192.0.2.2\r\n");
	outside->queue = 1;
	phone_answer(outside);
	assert_converse(call.customer, outside);
	rig_finish();
}

EVERYWHERE(handover, agent_may_transfer_while_the_target_still_rings)
{
	START(.groups = {{.script = DIALS, .count = 2}}, USERS(users), TRUNKS(trunks));

	struct conversation call = put_through();
	struct phone *consulting = phone_of("ann", ANN, "2");

	phone_log_in(consulting, "INVITE", "ann", PASSWORD);

	struct phone *bob = phone_await("INVITE");

	phone_respond(bob, bob->read, 180);
	phone_expect(consulting, "180");
	refer_to_call(call.agent, consulting);
	phone_expect(consulting, "487");
	phone_answer(bob);
	rig_advance(5);
	assert_converse(call.customer, bob);
}

EVERYWHERE(handover, call_that_is_transferred_to_its_own_other_end_is_ended)
{
	START(.groups = {{.script = DIALS}}, USERS(users));
	phone_register("ann", ANN);

	struct phone *one = phone_of("ann", ANN, "1");

	phone_log_in(one, "INVITE", "ann", PASSWORD);

	struct phone *two = phone_await("INVITE");

	phone_answer(two);
	pass_over_ringing(one);
	refer_to_call(two, one);
	rig_advance(3000);
	cr_assert_lt(RIG_COUNT(rtp_relayed), 2000);
	assert_number(RIG_COUNT(calls_ended), RIG_COUNT(calls_begun));
}

Test(handover, peer_that_answers_no_notify_gets_no_more_than_a_few)
{
	RIG_START(.groups = {{.script = DIALS}}, USERS(users), TRUNKS(trunks));
	phone_register("ann", ANN);

	struct phone *phone = phone_of("5551", CARRIER, "1");

	phone_request(phone, "INVITE");
	phone = phone_await("INVITE");
	phone_answer(phone);
	for (int i = 0; i < 32; i++) {
		refer(phone, "sip:bob@x", "202");
		phone_expect(phone, "NOTIFY");
	}
	refer(phone, "sip:bob@x", "491");
	rig_finish();
}
