/*
 * A conversation in SIP with an engine of two lcores. Each piece is a letter of `senders` and a
 * message; `o` and one that comes in a glut; `w` and a digit of `waits_ms`; or `k`, to wait for our
 * REGISTER. What no fuzzer could guess is written as a macro:
 *
 *   $H  the Via, From, To and Call-ID of a caller's request; $T adds the tag of our last response
 *   $N  a new branch or Call-ID         $L  the Call-ID and tags of that response, for Replaces
 *   $A  credentials for our last 401    $O  only its nonce
 *   $I  the headers to answer our last INVITE; $G our REGISTER or OPTIONS; $R any other request
 *   $D  the Via, From, To and Call-ID of a request from the party that our last INVITE called
 *   $Q  our last RSeq                   $S  a description, and the end of the headers
 */
#include <glib.h>

#include "dataplane/sip/rebuff.h"
#include "tests/fuzz/stage.h"
#include "tests/fuzz/target.h"

#define PIECES_MAX 24
#define CARRIER "198.51.100.21"
#define REGISTRAR "198.51.100.22"
#define ROAMER "203.0.113.5"
#define FAR_TAG ";tag=far"

static const struct sender {
	char letter;
	const char *address;
	enum sip_transport transport;
	bool undelivered;
} senders[] = {
	{'p', WIRE_PEER, SIP_UDP, false}, {'c', CARRIER, SIP_UDP, false},
	{'g', REGISTRAR, SIP_UDP, false}, {'r', ROAMER, SIP_UDP, false},
	{'t', WIRE_PEER, SIP_TCP, false}, {'l', ROAMER, SIP_TLS, false},
	{'u', WIRE_PEER, SIP_TCP, true},
};

static const unsigned int waits_ms[] = {1, 20, 100, 600, 2000, 5000, 33000, 100000};

/* Of this input. */
static struct sent {
	const struct packet *response;
	const struct packet *challenge;
	const struct packet *invite;
	const struct packet *upkeep;
	const struct packet *request;
	const char *rseq;
	unsigned int serial;
	unsigned int successes;
} sent;

static void hear(const struct packet *message)
{
	const char *text = message->text;

	if (spell_starts(text, "SIP/2.0 401")) {
		sent.challenge = message;
	} else if (spell_starts(text, "SIP/")) {
		sent.response = message;
		sent.successes += spell_starts(text, "SIP/2.0 200");
		if (strstr(text, "\r\nRSeq: "))
			sent.rseq = header_of(message, "RSeq");
	} else if (spell_starts(text, "INVITE")) {
		sent.invite = message;
	} else if (spell_starts(text, "REGISTER") || spell_starts(text, "OPTIONS")) {
		sent.upkeep = message;
	} else if (!spell_starts(text, "ACK")) {
		sent.request = message;
	}
}

static const char *value_in(const struct packet *message, const char *name)
{
	return message ? header_of(message, name) : "";
}

static const char *with_tag(const char *address)
{
	return strstr(address, ";tag=") ? address : spell("%s" FAR_TAG, address);
}

static const char *answering(const struct packet *request)
{
	return spell("Via: %s\r\nFrom: %s\r\nTo: %s\r\nCall-ID: %s\r\nCSeq: %s",
		     value_in(request, "Via"), value_in(request, "From"),
		     with_tag(value_in(request, "To")), value_in(request, "Call-ID"),
		     value_in(request, "CSeq"));
}

static const char *asking(unsigned int branch, const char *from, const char *to,
			  const char *call_id)
{
	return spell("Via: SIP/2.0/UDP " WIRE_PEER ";branch=z9hG4bK%u\r\nFrom: %s\r\nTo: %s\r\n"
		     "Call-ID: %s",
		     branch, from, to, call_id);
}

static const char *macro(char letter, const char *method)
{
	const struct packet *response = sent.response;
	const struct packet *invite = sent.invite;

	switch (letter) {
	case 'H':
		return asking(0, "<sip:100@a>" FAR_TAG, "<sip:1@b>", "call");
	case 'T':
		return asking(++sent.serial, value_in(response, "From"), value_in(response, "To"),
			      value_in(response, "Call-ID"));
	case 'D':
		return asking(++sent.serial, with_tag(value_in(invite, "To")),
			      value_in(invite, "From"), value_in(invite, "Call-ID"));
	case 'N':
		return spell("z9hG4bK%u", ++sent.serial);
	case 'L':
		return spell("%s;to-tag=%s;from-tag=%s", value_in(response, "Call-ID"),
			     spell_after(value_in(response, "To"), ";tag=", ";"),
			     spell_after(value_in(response, "From"), ";tag=", ";"));
	case 'A':
		return sent.challenge
			       ? g_strchomp(spell("%s", credentials_for(sent.challenge, method,
									"alice", PASSWORD)))
			       : "";
	case 'O':
		return spell_after(value_in(sent.challenge, "WWW-Authenticate"), "nonce=\"", "\"");
	case 'I':
		return answering(invite);
	case 'G':
		return answering(sent.upkeep);
	case 'R':
		return answering(sent.request);
	case 'Q':
		return sent.rseq ?: "";
	case 'S':
		return "Content-Type: application/sdp\r\n\r\nv=0\r\nc=IN IP4 " WIRE_PEER
		       "\r\nm=audio 20000 RTP/AVP 8 101\r\na=rtpmap:101 telephone-event/8000";
	default:
		return "$";
	}
}

static GString *expand(struct input piece)
{
	GString *text = g_string_sized_new(1024);
	const char *method = input_has(piece, "REGISTER") ? "REGISTER" : "INVITE";

	while (piece.length > 0) {
		const uint8_t *sign = memchr(piece.bytes, '$', piece.length);
		struct input plain =
			input_take(&piece, sign ? (size_t)(sign - piece.bytes) : piece.length);

		g_string_append_len(text, (const char *)plain.bytes, plain.length);
		if (input_byte(&piece))
			g_string_append(text, macro(input_byte(&piece), method));
	}
	return g_string_truncate(text, SIP_MESSAGE_MAX + 1);
}

static struct sip_arrival arrival_of(const struct sender *sender, const GString *text)
{
	struct sip_arrival arrival = {
		.frame = rte_pktmbuf_alloc(rig_engine()->site.network.whole_buffers[0]),
		.path = {.remote_port = 40000, .transport = sender->transport},
		.length = text->len,
		.undelivered = sender->undelivered,
	};

	cr_assert_not_null(arrival.frame);
	net_address_parse(&arrival.path.remote, sender->address);
	memcpy(arrival.frame->buf_addr, text->str, text->len);
	return arrival;
}

static void put_by_connection(const struct sender *sender, const GString *text)
{
	struct sip_arrival arrival = arrival_of(sender, text);

	cr_assert(mailbox_post(&rig_engine()->site.sip.conduit.arrivals, 0, &arrival));
}

/* As in a glut, to whichever lcore is its home. */
static void rebuff(struct input piece)
{
	g_autoptr(GString) text = expand(piece);
	struct sip_arrival arrival = arrival_of(senders, text);

	for (unsigned int lcore = 0; lcore < rig_engine()->lcore_count && arrival.frame; lcore++)
		sip_rebuff(&rig_engine()->lcores[lcore]->sip, (struct sip_arrival *[]){&arrival},
			   1);
	rte_pktmbuf_free(arrival.frame);
}

static void put(const struct sender *sender, struct input piece)
{
	g_autoptr(GString) text = expand(piece);

	if (sender->transport == SIP_UDP) {
		struct datagram datagram =
			datagram_udp(sender->address, SIP_DEFAULT_PORT, WIRE_ENGINE,
				     SIP_DEFAULT_PORT, text->str, text->len);

		wire_put_datagram(0, &datagram);
	} else {
		put_by_connection(sender, text);
	}
}

static void pass_time(unsigned int ms)
{
	(ms > 100 ? stage_skip : stage_advance)(ms);
}

static void await_upkeep(void)
{
	for (unsigned int skips = 0; skips < 100 && !sent.upkeep; skips++)
		stage_skip(10000);
}

/* A capital letter lets no time pass, so that the next message races with it. */
static void take_step(struct input piece)
{
	char letter = input_byte(&piece);
	const struct sender *sender = senders;

	if (letter == 'k') {
		await_upkeep();
		return;
	}
	if (letter == 'o') {
		rebuff(piece);
		return;
	}
	if (letter == 'w') {
		pass_time(waits_ms[input_byte(&piece) % RTE_DIM(waits_ms)]);
		return;
	}

	for (size_t i = 0; i < RTE_DIM(senders); i++)
		if (senders[i].letter == g_ascii_tolower(letter))
			sender = &senders[i];
	put(sender, piece);
	if (!g_ascii_isupper(letter))
		stage_advance(2);
}

static bool run(struct input input)
{
	struct input piece;

	for (unsigned int count = 0; count < PIECES_MAX && input_piece(&input, &piece); count++)
		take_step(piece);
	stage_advance(2);

	bool succeeded = sent.successes > 0;

	/* The skip keeps the next input's requests from being taken for copies of these. */
	stage_clear();
	sent = (struct sent){0};
	stage_skip((SIP_HISTORY_SECONDS + 1) * 1000);
	stage_clear();
	sent = (struct sent){0};
	return succeeded;
}

#define ENDING "function OnHangup() { x = [HangupCause(), Quality(), Secure(), Handover()]; }"

static void start(void)
{
	static struct sip_allowance anywhere[] = {{.number = "*"}, {"9*", .trunk = "carrier"}, {0}};
	static struct sip_trunk trunks[2];
	static struct sip_account users[1];
	struct sip_allowances transfers = {anywhere, RTE_DIM(anywhere)};

	net_prefix_parse(&anywhere[2].network, WIRE_ENGINE "/24");
	users[0] = user_named("alice");
	trunks[0] = trunk_at("carrier", CARRIER);
	trunks[0].account.transfers = transfers;
	trunks[0].failover = "registrar";
	trunks[1] = trunk_at("registrar", REGISTRAR);
	trunks[1].register_s = 60;

	stage_start((struct stage_plan){
		.rig = {.groups =
				{{"WaitRing(); x = Caller() + Called() + User() + Header(\"Via\");"
				  "start SendKeys(\"1\"); Getkeys(k, 3, 60);" ENDING,
				  .count = 4},
				 {"WaitRing(); Ring(); Sleep(0.02); Progress(); Sleep(0.1);"
				  "Answer(); Sleep(90);" ENDING,
				  .numbers = {"slow"}},
				 {"WaitRing(); SetHeader(\"Subject\", Header(\"Subject\"));"
				  "WaitAny([start Dial(Split(Header(\"X-To\"), \"|\"), 30)], "
				  "60);" ENDING,
				  .numbers = {"dial"}, .count = 2},
				 {"WaitRing(); Answer(); Transfer(Header(\"X-To\"));" ENDING,
				  .numbers = {"transfer"}}},
			.lcores = 2,
			.gateway = true,
			.networks = "198.51.100.0/24",
			TRUNKS(trunks),
			USERS(users),
			.policy.transfers = transfers},
		.hear = hear,
	});
	sent = (struct sent){0};
}

const struct target sip_target = {"sip", start, stage_finish, run};
