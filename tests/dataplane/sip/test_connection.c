/* SIP over TCP and TLS, with the test in the control core's place. */
#include "tests/harness/party.h"

#define CARRIER "198.51.100.21"

struct sent {
	struct packet packet;
	struct sip_path path;
	const char *name;
};

static const struct sip_conduit *conduit(void)
{
	return &rig_engine()->site.sip.conduit;
}

static void arrive(struct sip_path path, const char *text, bool undelivered)
{
	struct sip_arrival arrival = {rte_pktmbuf_alloc(rig_engine()->buffers[0]), path, 0,
				      strlen(text), undelivered};

	memcpy(arrival.frame->buf_addr, text, arrival.length);
	mailbox_post(&conduit()->arrivals, 0, &arrival);
	rig_advance(1);
}

static struct sip_path connection_from(const char *address, enum sip_transport transport)
{
	struct sip_path path = {.remote_port = 40000, .transport = transport};

	net_address_parse(&path.remote, address);
	return path;
}

/* The next departure, which must start so; with "", there must be none. */
static struct sent expect(const char *start)
{
	static struct sip_departure departure;
	struct sent sent = {.packet.text = ""};

	if (sip_conduit_take_departure(conduit(), 0, &departure)) {
		sent.packet.text =
			spell("%.*s", departure.length, departure.text + departure.name_length);
		sent.path = departure.path;
		sent.name = spell("%.*s", departure.name_length, departure.text);
	}
	cr_assert(start[0] ? spell_starts(sent.packet.text, start) : !sent.packet.text[0],
		  "wanted '%s', got:\n%s", start, sent.packet.text);
	return sent;
}

Test(connection, answer_is_repeated_until_its_ack_and_bye_goes_back_down_the_connection_once)
{
	RIG_START(.groups = {{.script = "WaitRing(); Answer(); Sleep(1);"}});

	struct sip_path path = connection_from(WIRE_PEER, SIP_TCP);
	struct phone *phone = phone_new("1");

	phone->contact = "<sip:" WIRE_PEER ":5070;transport=tcp>";
	arrive(path, phone_compose(phone, "INVITE", phone->sdp), false);

	struct sent ok = expect("SIP/2.0 200");

	assert_text(header_of(&ok.packet, "Contact"), "<sip:" WIRE_ENGINE ":5060;transport=tcp>");
	cr_assert(ok.path.remote_port == 40000 && ok.path.listening_port == 5060);
	rig_advance(600);
	expect("SIP/2.0 200");

	phone->remote = header_of(&ok.packet, "To");
	arrive(path, phone_compose(phone, "ACK", ""), false);
	rig_advance(20000);

	struct sent bye = expect("BYE");

	assert_has(header_of(&bye.packet, "Via"), "SIP/2.0/TCP ");
	cr_assert(bye.path.remote_port == 40000 && bye.path.listening_port == 5070);
	expect("");
	assert_number(wire_count(NULL, PACKET_SIP), 0);
	rig_finish();
}

Test(connection, request_is_answered_at_once_amid_a_flood_of_datagrams)
{
	RIG_START(.groups = {{.script = "WaitRing(); Answer(); Sleep(600);"}});

	while (RIG_COUNT(drop_sip_shed) == 0) {
		for (int i = 0; i < 2000; i++) {
			struct phone *junk = phone_new("1");

			phone_put(junk, phone_compose(junk, "NOTIFY", ""));
		}
		rig_advance(1);
		cr_assert_lt(rig_now_ms(), 20);
	}

	struct phone *phone = phone_new("1");

	arrive(connection_from(CARRIER, SIP_TCP), phone_compose(phone, "OPTIONS", ""), false);
	expect("SIP/2.0 200");
	rig_finish();
}

Test(connection, refusal_is_sent_once)
{
	RIG_START(.groups = {{.script = "WaitRing(); Reject(486);"}});

	struct phone *phone = phone_new("1");

	arrive(connection_from(WIRE_PEER, SIP_TCP), phone_compose(phone, "INVITE", phone->sdp),
	       false);
	rig_advance(20000);
	expect("SIP/2.0 486");
	expect("");
	rig_finish();
}

Test(connection, tls_trunk_is_verified_as_its_domain_and_cannot_be_forged_over_udp)
{
	struct sip_trunk trunks[] = {trunk_at("a", CARRIER)};

	trunks[0].transport = SIP_TLS;
	RIG_START(.groups = {{.script = "Log(Call(\"1@a\", 9).cause);", .runs = 1}},
		  TRUNKS(trunks));
	rig_advance(2000);

	struct sent invite = expect("INVITE sip:1@a.example;transport=tls ");

	assert_text(invite.name, "a.example");
	cr_assert(invite.path.initial && invite.path.remote_port == 5061);
	assert_has(header_of(&invite.packet, "Via"), "SIP/2.0/TLS " WIRE_ENGINE ":5061;");

	arrive(invite.path,
	       spell("SIP/2.0 503 Bad Certificate\r\n%s",
		     spell_after(invite.packet.text, "\r\n", "")),
	       true);
	assert_text(rig_log(), "unreachable\n");
	expect("");

	struct phone *forger = phone_of("1", CARRIER, "2");

	phone_request(forger, "OPTIONS");
	phone_expect(forger, "403");
	arrive(connection_from(CARRIER, SIP_TLS), phone_compose(forger, "OPTIONS", ""), false);
	expect("SIP/2.0 200");
	rig_finish();
}

Test(connection, sips_uri_is_verified_as_the_name_in_it)
{
	RIG_START(.groups = {{.script = "Call(\"sips:1@pbx.example:5071\", 9);", .runs = 1}});
	rig_advance(1);
	DNS_ANSWER("pbx.example", 60, CARRIER);

	struct sent invite = expect("INVITE sips:1@pbx.example:5071 ");

	assert_text(invite.name, "pbx.example");
	assert_text(header_of(&invite.packet, "Contact"), "<sips:" WIRE_ENGINE ":5061>");
	cr_assert(invite.path.transport == SIP_TLS && invite.path.remote_port == 5071);
	rig_finish();
}

static const char *contact_for(struct phone *phone)
{
	arrive(connection_from(WIRE_PEER, SIP_TLS), phone_compose(phone, "INVITE", phone->sdp),
	       false);

	struct sent ok = expect("SIP/2.0 200");

	return header_of(&ok.packet, "Contact");
}

Test(connection, our_contact_is_sips_if_the_request_uri_or_the_next_hop_is)
{
	RIG_START(.groups = {{.script = "WaitRing(); Answer(); Sleep(9);", .count = 4}});

	struct phone *phones[] = {phone_new("1"), phone_new("2"), phone_new("3"), phone_new("4")};

	phones[0]->uri = "sips:1@" WIRE_ENGINE;
	phones[1]->headers = "Record-Route: <sips:" WIRE_PEER ";lr>\r\n";
	phones[2]->contact = phones[3]->contact = "<sips:" WIRE_PEER ">";
	phones[3]->headers = "Record-Route: <sip:" WIRE_PEER ";lr>\r\n";

	for (int i = 0; i < 3; i++)
		assert_text(contact_for(phones[i]), "<sips:" WIRE_ENGINE ":5061>");
	assert_text(contact_for(phones[3]), "<sip:" WIRE_ENGINE ":5061;transport=tls>");
	rig_finish();
}
