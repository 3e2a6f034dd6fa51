/* When new calls keep coming faster than they are served, the surplus is refused as it comes. */
#include "tests/harness/phone.h"

#define WAITING 1900 /* that the port's ring holds */
#define OTHER_PEER "198.51.100.11"

static void start(unsigned int lcores)
{
	RIG_START(.groups = {{.script = "WaitRing(); Answer(); Sleep(600);",
			      .numbers = {"1"},
			      .count = 64}},
		  .lcores = lcores, .gateway = true);
	phone_hang_up(phone_call("1"));
}

static void put_calls_to_nobody(unsigned int count)
{
	while (count-- > 0) {
		struct phone *phone = phone_new("9");

		phone_put(phone, phone_compose(phone, "INVITE", ""));
	}
}

/* In which an lcore reads eight of those that wait. */
static void take_turn(void)
{
	for (unsigned int i = 0; i < rig_engine()->lcore_count; i++)
		lcore_step(rig_engine()->lcores[i], rig_engine()->lcores[i]->runtime.clock.now_ns);
	wire_collect(rig_now_ms());
}

/* After any earlier one is over. Leaves over 1,000 waiting for each lcore. */
static void begin_glut(void)
{
	rig_advance(10);
	rig_stall(1100);
	rig_advance(1);
	for (unsigned int i = 0; i < 2 * rig_engine()->lcore_count; i++) {
		put_calls_to_nobody(WAITING);
		for (int turn = 0; turn < 20; turn++)
			take_turn();
	}
	rig_stall(2100);
	rig_advance(1);
}

/* Or NULL, if it has to wait. */
static const struct packet *prompt_answer(struct phone *phone, const char *text)
{
	phone_put(phone, text);
	take_turn();
	take_turn();
	return phone_read(phone);
}

static const char *invite_of(struct phone *phone)
{
	return phone_compose(phone, "INVITE", phone->sdp);
}

static void expect_prompt_refusal(void)
{
	struct phone *phone = phone_new("1");
	const struct packet *answer = prompt_answer(phone, invite_of(phone));

	cr_assert(answer, "it has to wait");
	assert_has(answer->text, "SIP/2.0 503 Service Unavailable\r\n");
	assert_text(header_of(answer, "Retry-After"), "1");
	assert_well_framed(answer);
}

Test(glut, new_call_is_refused_without_waiting_and_leaves_no_state)
{
	start(1);
	begin_glut();
	expect_prompt_refusal();
	assert_number(RIG_COUNT(sip_dialogs_opened), 1);
	rig_finish();
}

Test(glut, calls_that_another_lcore_received_are_refused_so_too)
{
	start(3);
	begin_glut();
	for (int i = 0; i < 12; i++)
		expect_prompt_refusal();
	rig_finish();
}

Test(glut, call_is_refused_and_counted_once_however_late_its_copies_come)
{
	struct phone *phone;

	start(1);
	begin_glut();
	phone = phone_new("1");

	const char *invite = invite_of(phone);
	const char *refusal = prompt_answer(phone, invite)->text;

	assert_text(prompt_answer(phone, invite)->text, refusal);
	rig_advance(5000);
	phone_send(phone, invite);
	phone_expect(phone, "503");
	assert_number(RIG_COUNT(calls_refused), 2 * WAITING + 1);
	rig_finish();
}

Test(glut, copy_of_an_invite_that_was_answered_is_not_refused)
{
	start(1);

	struct phone *phone = phone_new("1");
	const char *invite = phone_request(phone, "INVITE");

	begin_glut();
	phone_put(phone, invite);
	rig_advance(10);
	for (const struct packet *answer; (answer = phone_read(phone));)
		assert_has(answer->text, "SIP/2.0 200");
	phone_request(phone, "ACK");
	phone_hang_up(phone);
	rig_finish();
}

Test(glut, calls_that_are_up_go_on_being_served)
{
	start(1);

	struct phone *up = phone_call("1");

	begin_glut();
	assert_has(prompt_answer(up, invite_of(up))->text, "SIP/2.0 200");
	cr_assert_null(prompt_answer(up, phone_compose(up, "ACK", "")));
	phone_expect_nothing(up, 1000);
	phone_hang_up(up);
	rig_finish();
}

Test(glut, transfer_waits_its_turn)
{
	start(1);
	begin_glut();

	struct phone *phone = phone_new("1");

	phone->headers = "Replaces: gone;to-tag=1;from-tag=2\r\n";
	phone_request(phone, "INVITE");
	phone_expect(phone, "481");
	rig_finish();
}

Test(glut, another_senders_call_is_taken_and_a_strangers_is_not_told)
{
	start(1);
	begin_glut();

	struct phone *other = phone_new("1");

	other->address = OTHER_PEER;
	phone_connect(other);

	/* Some of these hash to the lane of the glut. */
	struct phone *strangers[250];

	begin_glut();
	for (unsigned int i = 0; i < RTE_DIM(strangers); i++) {
		strangers[i] = phone_new("1");
		strangers[i]->address = spell("203.0.113.%u", 1 + i);
		phone_put(strangers[i], invite_of(strangers[i]));
	}
	for (unsigned int i = 0; i < RTE_DIM(strangers); i++)
		phone_expect(strangers[i], "403");
	rig_finish();
}

Test(glut, cancel_of_a_refused_call_is_accepted_with_the_refusals_tag)
{
	start(1);
	begin_glut();

	struct phone *phone = phone_new("1");
	const char *to = header_of(prompt_answer(phone, invite_of(phone)), "To");

	phone_request(phone, "CANCEL");
	assert_text(header_of(phone_expect(phone, "200"), "To"), to);
	rig_finish();
}

Test(glut, ack_of_a_refusal_is_counted_and_goes_to_no_other_lcore)
{
	struct phone *phones[12];

	start(3);
	begin_glut();
	for (unsigned int i = 0; i < RTE_DIM(phones); i++) {
		phones[i] = phone_new("1");
		prompt_answer(phones[i], invite_of(phones[i]));
	}

	uint64_t received = RIG_COUNT(sip_received);
	uint64_t handed_off = RIG_COUNT(sip_handed_off);

	for (unsigned int i = 0; i < RTE_DIM(phones); i++)
		cr_assert_null(prompt_answer(phones[i], phone_compose(phones[i], "ACK", "")));
	assert_number(RIG_COUNT(sip_received), received + RTE_DIM(phones));
	assert_number(RIG_COUNT(sip_handed_off), handed_off);
	rig_finish();
}

Test(glut, once_it_is_over_a_burst_may_wait_again)
{
	start(1);
	begin_glut();
	rig_advance(10);
	rig_stall(1100);
	rig_advance(1);
	put_calls_to_nobody(WAITING - 1);
	for (int turn = 0; turn < 20; turn++)
		take_turn();
	phone_call("1");
	rig_finish();
}

static const struct spelling {
	const char *plain;
	const char *other;
	bool waits; /* since it takes the parser to read it */
} spellings[] = {
	{"", "", false},
	{";branch=", ";rport;branch=", false},
	{"\r\nMax-F", ";rport\r\nMax-F", false},
	{";branch=", ";received=192.0.2.1;RPORT=1;x=\"a;b\";branch=", false},
	{WIRE_PEER ":5060;", "pbx.example.net:5080;", false},
	{WIRE_PEER ":5060;", "[2001:db8::1];", false},
	{"SIP/2.0/UDP ", "SIP / 2.0 / udp  ", false},
	{";branch=", ";other=", false},
	{"\r\nCSeq:", "\r\nVia: SIP/2.0/TCP a.example.net;branch=1, SIP/2.0/UDP b\r\nCSeq:", false},
	{"\r\nVia: ", "\r\nv: ", false},
	{"\r\nFrom: ", "\r\nf: ", false},
	{"\r\nTo: ", "\r\nt: ", false},
	{"\r\nCall-ID: ", "\r\ni:   ", false},
	{"\r\nCSeq:", " \t\r\nCSeq:", false},
	{"\r\nFrom: ", "\r\nFrom: \"a;tag=1 <b>\" ", false},
	{"\r\nTo: ", "\r\nTo: \"a;tag=1\" ", false},
	{"\r\nMax-F", "\nMax-F", false},
	{"\r\nMax-F", ", SIP/2.0/UDP a.example.net\r\nMax-F", true},
	{"\r\nCSeq:", "\r\nVIA: SIP/2.0/UDP a.example.net\r\nCSeq:", true},
	{"\r\nCSeq:", "\r\nVia : SIP/2.0/UDP a.example.net\r\nCSeq:", true},
	{";branch=", "\r\n ;branch=", true},
	{"\r\nCall-ID: ", "\r\nCall-Id: ", true},
	{"\r\nFrom: ", "\r\nFrom:", true},
};

static const struct packet *last_answer_to(const struct phone *phone, const struct packet *after)
{
	const struct packet *found = NULL;

	FOR_EACH_PACKET (packet, after)
		if (packet->kind == PACKET_SIP &&
		    strstr(packet->text, spell("%s\r", phone->call_id)))
			found = packet;
	return found;
}

/* The values of the headers of a name or its letter. It may always be told where it came from. */
static const char *values_in(const struct packet *answer, const char *name, const char *letter)
{
	const char *all = "";

	for (const char *line = answer->text; (line = strstr(line, "\r\n")); line += 2)
		if (spell_starts(line + 2, spell("%s:", name)) || spell_starts(line + 2, letter)) {
			const char *value = spell_after(line, ":", "\r");

			all = spell("%s|%s", all, value + strspn(value, " "));
		}
	return strstr(all, ";received=") ? spell_replaced(all, ";received=" WIRE_PEER, "") : all;
}

static void assert_alike(const struct packet *early, const struct packet *parsed)
{
	static const char *const names[][2] = {{"Via", "v:"},     {"From", "f:"},
					       {"To", "t:"},      {"Call-ID", "i:"},
					       {"CSeq", "CSeq:"}, {"Retry-After", "Retry-After:"}};

	assert_has(parsed->text, "SIP/2.0 503");
	assert_number(early->to_port, parsed->to_port);
	for (size_t i = 0; i < RTE_DIM(names); i++)
		assert_text(values_in(early, names[i][0], names[i][1]),
			    values_in(parsed, names[i][0], names[i][1]));
}

/* A copy after the glut would be taken, if its parsing gave another transaction than the glance. */
Test(glut, early_refusal_says_what_the_parser_would_however_the_invite_is_spelt)
{
	start(1);
	for (const struct spelling *spelling = spellings; spelling < spellings + RTE_DIM(spellings);
	     spelling++) {
		struct phone *phone = phone_new("1");
		const char *invite =
			spell_replaced(invite_of(phone), spelling->plain, spelling->other);

		begin_glut();

		const struct packet *mark = wire.last;

		phone->sip_port = 5999;
		prompt_answer(phone, invite);

		const struct packet *early = last_answer_to(phone, mark);

		cr_assert_eq(!early, spelling->waits, "%s", invite);
		rig_advance(10);
		if (!early) {
			assert_has(last_answer_to(phone, mark)->text, "SIP/2.0 200");
			continue;
		}

		mark = wire.last;
		phone_send(phone, invite);
		assert_alike(early, last_answer_to(phone, mark));
	}
	rig_finish();
}
