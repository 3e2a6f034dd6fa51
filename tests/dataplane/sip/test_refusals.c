/* Requests that no script sees: RFC 3261 8.2, and what is not SIP at all. */
#include "tests/harness/phone.h"

static const char holds[] = "WaitRing(); Answer(); Sleep(600);";

/* The response to an INVITE with one change, or NULL. */
static const struct packet *response_to(const char *old, const char *replacement)
{
	struct phone *phone = phone_new("4000");
	const char *request = phone_compose(phone, "INVITE", phone->sdp);
	const struct packet *mark = wire.last;

	phone_send(phone, spell_replaced(request, old, replacement));
	cr_assert_leq(wire_count(mark, PACKET_SIP), 1);
	return wire_count(mark, PACKET_SIP) ? wire.last : NULL;
}

static const struct packet *expect_refusal(const char *old, const char *replacement,
					   const char *status)
{
	const struct packet *response = response_to(old, replacement);

	cr_assert(response && spell_starts(response->text, spell("SIP/2.0 %s", status)),
		  "'%s' for '%s' got:\n%s", replacement, old, response ? response->text : "");
	return response;
}

Test(refusals, what_we_cannot_serve_gets_its_status_and_the_header_that_explains)
{
	RIG_START(.groups = {{.script = holds, .numbers = {"400*"}}});

	expect_refusal("sip:4000", "sip:5000", "404");
	expect_refusal("sip:4000", "sips:4000", "416");
	expect_refusal("SIP/2.0\r\n", "SIP/3.0\r\n", "505");
	expect_refusal("Max-", "Accept: text/plain\r\nMax-", "406");
	expect_refusal("AVP 8 0", "AVP 4 3", "488");
	expect_refusal("RTP/AVP", "TCP/AVP", "488");
	assert_text(header_of(expect_refusal("application/sdp", "text/plain", "415"), "Accept"),
		    "application/sdp");
	assert_text(header_of(expect_refusal("Max-", "e: gzip\r\nMax-", "415"), "Accept-Encoding"),
		    "identity");
	assert_text(
		header_of(expect_refusal("Max-", "Require: 100rel\r\nRequire: a,b\r\nMax-", "420"),
			  "Unsupported"),
		"a, b");

	assert_number(RIG_COUNT(sip_dialogs_opened), 0);
	rig_finish();
}

Test(refusals, other_methods_get_405_or_501_and_leave_a_call_up)
{
	RIG_START(.groups = {{.script = holds}});

	struct phone *phones[] = {phone_new("4000"), phone_call("4000")};

	for (size_t i = 0; i < RTE_DIM(phones); i++) {
		phone_request(phones[i], "MESSAGE");
		assert_has(header_of(phone_expect(phones[i], "405"), "Allow"), "INVITE");
		phone_request(phones[i], "bye");
		phone_expect(phones[i], "501");
	}
	phone_hang_up(phones[1]);
	rig_finish();
}

Test(refusals, requests_for_no_dialog_get_481_and_an_ack_gets_nothing)
{
	static const char *const methods[] = {"INVITE", "CANCEL", "BYE", "OPTIONS"};

	RIG_START(.groups = {{.script = holds}});

	struct phone *phone = phone_new("4000");

	phone->remote = "<sip:4000@host>;tag=gone";
	for (size_t i = 0; i < RTE_DIM(methods); i++) {
		phone_request(phone, methods[i]);
		phone_expect(phone, "481");
	}
	phone_request(phone, "ACK");
	phone_expect_nothing(phone, 1000);
	rig_finish();
}

Test(refusals, malformed_request_gets_400_and_is_counted)
{
	static const char *const changes[][2] = {
		{"From:", "X-From:"},
		{"To:", "X-To:"},
		{"Call-ID:", "X-Call-ID:"},
		{"Call-ID: ", "Call-ID: two words"},
		{"CSeq:", "X-CSeq:"},
		{"Max-", "Via: SIP/2.0/UDP\r\nMax-"},
		{"Max-", "c: text/plain\r\nMax-"},
		{"Max-", ": nameless\r\nMax-"},
		{"From: ", "From: \""},
		{">;tag=", ";tag="},
		{"To: <sip:4000@" WIRE_ENGINE ">", "To: <sip:4000@" WIRE_ENGINE},
		{"CSeq: 1", "CSeq: x"},
		{"CSeq: 1", "CSeq: -1"},
		{"CSeq: 1", "CSeq: 4294967296"},
		{"1 INVITE", "1 BYE"},
		{":5060;", ":0;"},
		{":5060;", ":65536;"},
		{"Length: ", "Length: 9"},
		{"Length: ", "Length: -"},
		{"Content-Type:", "X-Type:"},
		{"Max-Forwards: 70", "No colon"},
		{"Max-Forwards: 70", "X: a\rCall-ID: b"},
		{"Max-Forwards: 70", "To: <sip:second@host>"},
		{"INVITE sip:4000@" WIRE_ENGINE, "INVITE"},
	};

	RIG_START(.groups = {{.script = holds}});
	for (size_t i = 0; i < RTE_DIM(changes); i++)
		expect_refusal(changes[i][0], changes[i][1], "400");
	assert_number(RIG_COUNT(sip_bad_requests), RTE_DIM(changes));

	expect_refusal("v=0", "x=0", "400");
	assert_number(RIG_COUNT(sip_dialogs_opened), 0);
	rig_finish();
}

/* The bytes are checked sixteen at a time. */
Test(refusals, lone_carriage_return_gets_400_wherever_it_falls)
{
	RIG_START(.groups = {{.script = holds}});
	for (int pad = 0; pad < 17; pad++) {
		expect_refusal("Max-", spell("X: %*s\rb\r\nMax-", pad, ""), "400 Control");
		expect_refusal("\r\n\r\n", spell("\r\nX: %*s\r\r\n\r\n", pad, ""), "400 Control");
	}
	rig_finish();
}

static const char *repeated(const char *start, const char *item, unsigned int count)
{
	while (count-- > 0)
		start = spell("%s%s", start, item);
	return start;
}

Test(refusals, list_of_any_kind_that_would_be_slow_to_parse_gets_400)
{
	static const char *const lists[][2] = {
		{"Max-Forwards: 70", "\r\na:b"},
		{"<sip:phone@" WIRE_PEER ">", ";a"},
		{"<sip:phone@" WIRE_PEER, ";a"},
		{"Max-Forwards: 70", ",a"},
	};

	RIG_START(.groups = {{.script = holds, .count = 8}});
	for (size_t i = 0; i < RTE_DIM(lists); i++) {
		expect_refusal(lists[i][0], repeated(lists[i][0], lists[i][1], 100), "200");
		expect_refusal(lists[i][0], repeated(lists[i][0], lists[i][1], SIP_LIST_ITEMS_MAX),
			       "400 Too Many List Items");
	}

	struct phone *phone = phone_new("4000");

	phone->sdp = phone_sdp(phone, repeated("8", " 0", 500), "");
	phone_request(phone, "INVITE");
	phone_expect(phone, "400");
	rig_finish();
}

Test(refusals, malformed_request_in_a_dialog_keeps_its_one_tag_and_the_call)
{
	RIG_START(.groups = {{.script = holds}});

	struct phone *phone = phone_call("4000");
	const char *to = phone->remote;
	const char *bye = phone_compose(phone, "BYE", "");

	phone_send(phone, spell_replaced(bye, "CSeq: 2", "CSeq: x"));
	assert_text(header_of(phone_expect(phone, "400"), "To"), to);
	phone_send(phone, spell_replaced(bye, "Max-Forwards: 70", "No colon"));
	assert_text(header_of(phone_expect(phone, "400"), "To"), to);
	phone_hang_up(phone);
	rig_finish();
}

Test(refusals, what_cannot_be_answered_is_counted_and_keep_alives_are_not)
{
	RIG_START(.groups = {{.script = holds}});

	struct phone *phone = phone_new("4000");

	phone_send(phone, "\r\n\r\n");
	phone_send(phone, "");
	assert_number(RIG_COUNT(drop_sip_malformed), 0);

	phone_send(phone, "hello");
	cr_assert_null(response_to("Via:", "X-Via:"));
	cr_assert_null(response_to("INVITE sip", "ACK sip"));
	cr_assert_null(response_to("INVITE sip:4000@" WIRE_ENGINE " SIP/2.0", "SIP/2.0 999 No"));
	assert_number(RIG_COUNT(drop_sip_malformed), 4);
	cr_assert_null(wire.first);
	rig_finish();
}

Test(refusals, odd_but_lawful_invites_are_answered)
{
	static const char *const changes[][2] = {
		{"INVITE sip", "\r\n\r\nINVITE sip"},
		{"Call-ID: ", "i:"},
		{"Call-ID: ", "CALL-ID \t:\r\n  "},
		{"sip:4000@" WIRE_ENGINE " ", "tel:4000;phone-context=x "},
		{"Max-", "Accept: text/plain, application/*\r\nMax-"},
		{"Max-", "Content-Encoding: identity\r\nMax-"},
		{"Max-", "Supported: 100rel, timer\r\nSubject:\r\nMax-"},
		{"application/sdp", "Application/SDP;charset=utf-8"},
		{"Content-Length", "X-Length"},
		{";branch=z9hG4bK", ";x="},
		{";tag=", ";x="},
		{"\r\nCall-ID: ", "\r\nIn-Reply-To: a\r\nCall-IDs: b\r\nCall-ID: "},
		{"To: <", "To: \"a;tag=b\" <"},
		{"\r\nCall-ID: ", ";x=\"a;tag=b\"\r\nCall-ID: "},
		{"Max-", "Via: SIP/2.0/TLS [2001:db8::1] : 5061 , SIP/2.0/UDP a (b)\r\nMax-"},
		{"Max-", "c: application/sdp\r\nMax-"},
	};

	RIG_START(.groups = {{.script = holds, .count = RTE_DIM(changes)}});
	for (size_t i = 0; i < RTE_DIM(changes); i++)
		assert_has(expect_refusal(changes[i][0], changes[i][1], "200")->text, "m=audio");
	rig_finish();
}

Test(refusals, caller_outside_the_networks_gets_403_and_cannot_cancel_a_call)
{
	RIG_START(.groups = {{.script = "WaitRing(); Ring(); Sleep(600);", .count = 2}},
		  .networks = WIRE_PEER "/32");

	struct phone *phone = phone_new("4000");
	struct phone *outsider = phone_new("4000");

	phone_request(phone, "INVITE");
	phone_expect(phone, "180");

	outsider->address = "198.51.100.11";
	phone_request(outsider, "INVITE");
	phone_expect(outsider, "403");
	phone_send(outsider, phone_compose(phone, "CANCEL", ""));
	assert_text(phone_expect(phone, "403")->to, outsider->address);

	phone_send(outsider, spell_replaced(phone_compose(outsider, "OPTIONS", ""), "To:", "X:"));
	phone_expect_nothing(outsider, 1000);
	phone_expect_nothing(phone, 0);
	assert_number(RIG_COUNT(drop_sip_forbidden), 2);
	assert_number(RIG_COUNT(calls_begun), 1);
	assert_number(RIG_COUNT(calls_ended), 0);
	rig_finish();
}

Test(refusals, host_outside_the_networks_that_we_called_can_hang_up)
{
	RIG_START(.groups = {{.script = "Call(\"sip:1@" WIRE_PEER "\", 5); Sleep(600);",
			      .runs = 1}},
		  .networks = "203.0.113.0/24");

	struct phone *phone = phone_await_call();

	phone_answer(phone);
	phone_hang_up(phone);
	rig_finish();
}

Test(refusals, invite_that_got_503_gets_it_again_even_when_a_channel_is_free)
{
	RIG_START(.groups = {{.script = holds}});

	struct phone *first = phone_call("4000");
	struct phone *second = phone_new("4000");
	const char *request = phone_request(second, "INVITE");
	const struct packet *refusal = phone_expect(second, "503");

	assert_text(header_of(refusal, "Retry-After"), "1");
	phone_hang_up(first);
	phone_send(second, request);
	assert_text(phone_expect(second, "503")->text, refusal->text);
	assert_number(RIG_COUNT(calls_refused), 1);
	phone_call("4000");
	rig_finish();
}

static const struct packet *response_to_invite_of(size_t bytes)
{
	struct phone *phone = phone_new("4000");

	phone->headers = "Identity: @\r\n";

	const char *invite = phone_compose(phone, "INVITE", phone->sdp);
	char *token = memset(spell_room(bytes), 'a', bytes - strlen(invite) + 1);
	const char *text = spell_replaced(invite, ": @", spell(": %s", token));
	struct datagram datagram = datagram_udp(phone->address, phone->sip_port, WIRE_ENGINE,
						SIP_DEFAULT_PORT, text, bytes);

	assert_number(strlen(text), bytes);
	wire_put_datagram(0, &datagram);
	rig_advance(2);
	return phone_read(phone);
}

Test(refusals, a_large_invite_connects_and_one_past_the_limit_gets_513)
{
	RIG_START(.groups = {{.script = holds}});

	assert_has(response_to_invite_of(8193)->text, "SIP/2.0 513 ");
	assert_has(response_to_invite_of(8192)->text, "SIP/2.0 200 ");
	rig_finish();
}

Test(refusals, replaces_belongs_in_an_invite)
{
	RIG_START(.groups = {{.script = holds}});

	struct phone *phone = phone_call("4000");

	phone->headers = "Replaces: a;to-tag=b;from-tag=c\r\n";
	phone_request(phone, "UPDATE");
	phone_expect(phone, "400");
	phone_hang_up(phone);
	rig_finish();
}

#define OPTIONAL "Content-Disposition: signal;handling=optional\r\n"
#define PART(headers) "--x\r\nContent-Type: application/isup\r\n" headers "\r\n1\r\n"

Test(refusals, body_that_we_cannot_read_gets_415_unless_all_of_it_is_optional)
{
	static const struct {
		const char *type;
		const char *headers;
		const char *body;
		const char *status;
	} cases[] = {
		{"application/isup", OPTIONAL, "1", "200"},
		{"application/isup", "Content-Disposition: signal;handling=required\r\n", "1",
		 "415"},
		{"multipart/mixed;boundary=x", "", PART(OPTIONAL) PART(OPTIONAL) "--x--\r\n",
		 "200"},
		{"multipart/mixed;boundary=x", "", PART(OPTIONAL) PART("") "--x--\r\n", "415"},
		{"multipart/mixed;boundary=x", "", "1", "415"},
	};
	static const char *const methods[] = {"INFO", "UPDATE", "INVITE"};

	RIG_START(.groups = {{.script = holds, .count = RTE_DIM(cases)}});
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct phone *phone = phone_call("4000");

		phone->headers = cases[i].headers;
		for (size_t n = 0; n < RTE_DIM(methods); n++) {
			phone_send(phone,
				   spell_replaced(phone_compose(phone, methods[n], cases[i].body),
						  "application/sdp", cases[i].type));
			phone_expect(phone, cases[i].status);
		}
	}
	rig_finish();
}

Test(refusals, accept_matters_only_if_the_answer_would_have_sdp)
{
	RIG_START(.groups = {{.script = holds}});

	struct phone *phone = phone_call("4000");

	phone->headers = "Accept: text/plain\r\n";
	phone_send(phone, phone_compose(phone, "UPDATE", ""));
	phone_expect(phone, "200");
	phone_send(phone, phone_compose(phone, "UPDATE", phone->sdp));
	phone_expect(phone, "406");
	rig_finish();
}
