#include <math.h>

#include "media/g711.h"
#include "tests/control/stream/bot.h"
#include "tests/dataplane/channel/everywhere.h"
#include "tests/dataplane/channel/guest.h"

#define FRAME DUCT_FRAME_BYTES
#define SECOND ((size_t)8000)
#define SILENCE 0xff
#define CLEAR "{\"event\":\"clear\",\"streamSid\":\"MZ1\"}"

#define STREAM(options) "Stream(\"ws://bot\", {" options "})"
#define LISTENING "\"listen_only\": true"
#define FLOW(options) "WaitRing(); r = " STREAM(options) "; Log(ToJson(r)); Sleep(60);"

TestSuite(stream, .fini = rig_finish);

static void start(const char *script)
{
	RIG_START(.groups = {{.script = script, .count = 5}});
	bots_start();
}

static struct phone *call_in_mu_law(void)
{
	struct phone *phone = phone_new("1");

	phone->sdp = phone_sdp(phone, "0 101", "a=rtpmap:101 telephone-event/8000\r\n");
	phone_connect(phone);
	return phone;
}

/* Loud throughout, and the same nowhere. */
static uint8_t *noise(size_t length)
{
	uint8_t *speech = spell_room(length);
	uint32_t state = length;

	for (size_t i = 0; i < length; i++) {
		state = state * 1664525 + 1013904223;
		speech[i] = (state >> 24) & 0xbf;
	}
	return speech;
}

static uint8_t *sine(double hz, size_t length)
{
	uint8_t *speech = spell_room(length);

	for (size_t i = 0; i < length; i++)
		g711_from_samples(CODEC_PCMU, speech + i,
				  &(int16_t){GUEST_PEAK * sin(2 * M_PI * hz * (double)i / 8000)},
				  1);
	return speech;
}

struct sound_heard {
	uint8_t *bytes;
	size_t length;
};

/* From its first sound to its last. */
static struct sound_heard sound_of(const struct phone *phone)
{
	const struct heard *packets;
	size_t count = phone_heard(phone, NULL, &packets);
	struct sound_heard sound = {spell_room(count * 3 * FRAME + 1), 0};

	for (size_t i = 0; i < count; i++) {
		memcpy(sound.bytes + sound.length, packets[i].rtp.payload, packets[i].rtp.length);
		sound.length += packets[i].rtp.length;
	}
	for (; sound.length > 0 && sound.bytes[0] == SILENCE; sound.length--)
		sound.bytes++;
	while (sound.length > 0 && sound.bytes[sound.length - 1] == SILENCE)
		sound.length--;
	return sound;
}

static void assert_heard_exactly(const struct phone *phone, const uint8_t *speech, size_t length)
{
	struct sound_heard sound = sound_of(phone);

	assert_number(sound.length, length);
	cr_assert_arr_eq(sound.bytes, speech, length);
}

static void put_frame(struct phone *phone, const uint8_t *speech, size_t index)
{
	phone->sequence = index;
	phone_put_rtp(phone, 0, false, index * FRAME, speech + index * FRAME, FRAME);
}

static const char *message_at(const struct bot *bot, size_t index)
{
	char *text =
		json_dumps(json_array_get(bot->messages, index), JSON_COMPACT | JSON_SORT_KEYS);
	char *copy = spell("%s", text);

	free(text);
	for (char *at = copy; (at = strchr(at, '"'));)
		*at = '\'';
	return copy;
}

Test(stream, the_messages_have_twilios_fields_and_types)
{
	start(FLOW("\"parameters\": {\"name\": \"Zoë \\\\\", \"n\": 7, \"none\": null}"));

	struct phone *phone = call_in_mu_law();
	struct bot *bot = bot_at(0);
	const char *stream = spell_after(message_at(bot, 1), "'streamSid':'", "'");
	const char *call = spell_after(message_at(bot, 1), "'callSid':'", "'");
	const char *sids =
		spell("'accountSid':'AC00000000000000000000000000000000','callSid':'%s'", call);
	uint8_t zeroes[FRAME] = {0};

	put_frame(phone, zeroes, 0);
	rig_advance(1);
	bot_mark(bot, "m");
	phone_put_rtp(phone, PHONE_EVENT_TYPE, true, FRAME, (uint8_t[]){11, 0x8a, 1, 0}, 4);
	phone_hang_up(phone);

	cr_assert(strlen(stream) == 34 && spell_starts(stream, "MZ"));
	cr_assert(strlen(call) == 34 && spell_starts(call, "CA"));
	assert_text(message_at(bot, 0),
		    "{'event':'connected','protocol':'Call','version':'1.0.0'}");
	assert_text(
		message_at(bot, 1),
		spell("{'event':'start','sequenceNumber':'1','start':{%s,"
		      "'customParameters':{'n':'7','name':'Zoë \\\\'},'mediaFormat':{'channels':1,"
		      "'encoding':'audio/x-mulaw','sampleRate':8000},'streamSid':'%s',"
		      "'tracks':['inbound']},'streamSid':'%s'}",
		      sids, stream, stream));
	assert_text(message_at(bot, 2),
		    spell("{'event':'media','media':{'chunk':'1','payload':'%s==','timestamp':'0',"
			  "'track':'inbound'},'sequenceNumber':'2','streamSid':'%s'}",
			  (char *)memset(spell_room(215), 'A', 214), stream));
	assert_text(
		message_at(bot, 3),
		spell("{'event':'mark','mark':{'name':'m'},'sequenceNumber':'3','streamSid':'%s'}",
		      stream));
	assert_text(message_at(bot, 4),
		    spell("{'dtmf':{'digit':'#','track':'inbound_track'},'event':'dtmf',"
			  "'sequenceNumber':'4','streamSid':'%s'}",
			  stream));
	assert_text(message_at(bot, 5),
		    spell("{'event':'stop','sequenceNumber':'5','stop':{%s},'streamSid':'%s'}",
			  sids, stream));
	assert_number(json_array_size(bot->messages), 6);
}

Test(stream, every_codec_and_packet_time_is_carried_both_ways)
{
	static const unsigned int ptimes_ms[CODEC_COUNT] = {10, 30, 60, 20, 40};

	start(FLOW(""));
	for (enum codec_id codec = 0; codec < CODEC_COUNT && codec_is_built(codec); codec++) {
		struct guest *guest =
			GUEST("1", .codec = codec, .ptime_ms = ptimes_ms[codec], .hz = 400);
		struct bot *bot = bot_at(codec);

		bot_say(bot, sine(700, 2 * SECOND), 2 * SECOND);
		guests_talk(1200);
		cr_assert_float_eq(bot_level(bot, "inbound", 400), GUEST_PEAK, GUEST_PEAK / 4.0);
		cr_assert_float_eq(guest_level(guest, 700), GUEST_PEAK, GUEST_PEAK / 4.0);
		cr_assert_float_eq(bot->heard_length / 8.0, 1200, 60, "%zu", bot->heard_length);
		guest_hang_up(guest);
	}
	assert_number(RIG_COUNT(stream_gaps), 0);
}

Test(stream, a_frame_goes_as_soon_as_it_comes_and_disorder_and_loss_are_mended)
{
	static const int order[] = {0, 1, 2, 4, 3, 5, 5, 6, -1, 8, 9, 10};
	const uint8_t *speech = noise(11 * FRAME);

	start(FLOW(""));

	struct phone *phone = call_in_mu_law();
	struct bot *bot = bot_at(0);

	for (size_t i = 0; i < RTE_DIM(order); i++) {
		if (order[i] >= 0)
			put_frame(phone, speech, order[i]);
		rig_advance(1);
		if (i < 3)
			assert_number(bot->heard_length, (i + 1) * FRAME);
		rig_advance(i == 5 ? 0 : 19);
	}

	assert_number(bot->heard_length, 11 * FRAME);
	cr_assert_arr_eq(bot->heard, speech, 7 * FRAME);
	cr_assert_arr_eq(bot->heard + 9 * FRAME, speech + 9 * FRAME, 2 * FRAME);
}

Test(stream, a_far_end_that_sends_nothing_is_silence_and_one_that_floods_is_held_to_the_clock)
{
	const uint8_t *speech = noise(1000 * FRAME);

	start(FLOW(""));

	struct phone *phone = call_in_mu_law();
	struct bot *bot = bot_at(0);

	rig_advance(2000);
	cr_assert_float_eq(bot->heard_length / 8.0, 1950, 50);
	cr_assert_lt(bot_level(bot, "inbound", 0), 1);

	for (size_t i = 0; i < 1000; i++) {
		put_frame(phone, speech, i);
		rig_advance(1);
	}
	cr_assert_lt(bot->heard_length, 4200 * 8);
}

Test(stream, speech_in_chunks_of_any_size_and_far_ahead_is_played_unbroken)
{
	size_t length = 20 * SECOND + 77;
	const uint8_t *speech = noise(length);

	start(FLOW(""));

	struct phone *phone = call_in_mu_law();
	struct bot *bot = bot_at(0);

	for (size_t at = 0, i = 0, chunk; at < length; at += chunk, i++) {
		chunk = RTE_MIN(i % 40 == 39 ? 30011 : i * 7919 % 331 + 1, length - at);
		bot_say(bot, speech + at, chunk);
		rig_advance(i % 2);
	}
	rig_advance(21000);
	assert_heard_exactly(phone, speech, length);
}

Test(stream, a_mark_comes_back_when_its_speech_has_been_played_or_cleared)
{
	const uint8_t *speech = noise(10 * SECOND);

	start(FLOW(""));

	struct phone *phone = call_in_mu_law();
	struct bot *bot = bot_at(0);

	bot_say(bot, speech, SECOND);
	bot_mark(bot, "one");
	bot_say(bot, speech + SECOND, 9 * SECOND);
	bot_mark(bot, "two");
	bot_mark(bot, "three");

	rig_advance(970);
	assert_text(bot_fields(bot, "mark", "name"), "");
	rig_advance(50);
	assert_text(bot_fields(bot, "mark", "name"), "one ");

	size_t played = sound_of(phone).length;

	bot_send(bot, CLEAR);
	assert_text(bot_fields(bot, "mark", "name"), "one two three ");
	rig_advance(1000);
	assert_heard_exactly(phone, speech, played);

	bot_say(bot, speech, SECOND);
	bot_mark(bot, "four");
	rig_advance(900);
	assert_lacks(bot_fields(bot, "mark", "name"), "four");
	rig_advance(200);
	assert_has(bot_fields(bot, "mark", "name"), "four");

	struct sound_heard sound = sound_of(phone);

	cr_assert_arr_eq(sound.bytes + sound.length - SECOND, speech, SECOND);
}

Test(stream, speech_straight_after_a_clear_is_whole)
{
	const uint8_t *speech = noise(SECOND);

	start(FLOW(""));

	struct phone *phone = call_in_mu_law();
	struct bot *bot = bot_at(0);

	bot_say(bot, noise(5 * SECOND), 5 * SECOND);
	bot_send(bot, CLEAR);
	bot_say(bot, speech, SECOND);
	rig_advance(1200);
	assert_heard_exactly(phone, speech, SECOND);
}

Test(stream, delay_from_late_speech_is_taken_out_of_a_later_pause)
{
	uint8_t *speech = noise(300 * FRAME);
	size_t sent = 0;

	memset(speech + 200 * FRAME, 0xfe, 20 * FRAME);
	start(FLOW(""));

	struct phone *phone = call_in_mu_law();
	struct bot *bot = bot_at(0);

	for (size_t tick = 0; tick < 300; tick++) {
		for (; (tick < 10 || tick >= 14) && sent <= tick; sent++)
			bot_say(bot, speech + sent * FRAME, FRAME);
		rig_advance(20);
	}

	struct sound_heard sound = sound_of(phone);

	assert_number(sound.length, 300 * FRAME);
	cr_assert_arr_eq(sound.bytes + 14 * FRAME, speech + 10 * FRAME, 206 * FRAME);
	cr_assert_arr_eq(sound.bytes + 220 * FRAME, speech + 220 * FRAME, 80 * FRAME);
	assert_number(RIG_COUNT(stream_gaps), 1);
}

Test(stream, an_echo_is_prompt_again_after_the_callers_packets_have_been_held_up)
{
	uint8_t *speech = noise(300 * FRAME);
	size_t sent = 0;

	memset(speech + 100 * FRAME, 0xfe, 30 * FRAME);
	memset(speech + 220 * FRAME, 0xfe, 30 * FRAME);
	start(FLOW(""));

	struct phone *phone = call_in_mu_law();

	bot_at(0)->echoes = true;
	rig_advance(310);
	for (size_t tick = 0; tick < 300; tick++) {
		for (; (tick < 10 || tick >= 22) && sent <= tick; sent++)
			put_frame(phone, speech, sent);
		rig_advance(20);
	}
	rig_advance(1);

	struct sound_heard sound = sound_of(phone);

	cr_assert_arr_eq(sound.bytes + sound.length - 50 * FRAME, speech + 250 * FRAME, 50 * FRAME);
}

Test(stream, a_hand_over_waits_for_the_speech_before_it)
{
	const uint8_t *speech = noise(SECOND);

	start(FLOW(""));

	struct phone *phone = call_in_mu_law();
	struct bot *bot = bot_at(0);

	bot_say(bot, speech, SECOND);
	bot_mark(bot, "next:sales");
	conversation_hear_close(&bot->conversation, 1000, "");
	rig_advance(950);
	assert_text(rig_log(), "");
	rig_advance(150);
	assert_text(rig_log(), "{\"cause\":\"next\",\"next\":\"sales\",\"key\":null,\"code\":1000,"
			       "\"reason\":null,\"error\":null}\n");
	assert_heard_exactly(phone, speech, SECOND);
}

Test(stream, the_script_learns_why_it_ended)
{
	const uint8_t *speech = noise(SECOND);

	start("WaitRing(); while (true) { r = " STREAM(
		"\"stop_keys\": \"0\"") ";"
					"Log(r.cause, r.reason, r.error, r.key); }");

	struct phone *phone = call_in_mu_law();

	bot_say(bot_at(0), speech, SECOND);
	conversation_hear_close(&bot_at(0)->conversation, 4001, "bye");
	rig_advance(1100);
	assert_heard_exactly(phone, speech, SECOND);
	conversation_hear_close(&bot_at(1)->conversation, 1011, "oops");
	rig_advance(50);
	phone_press(phone, "50");
	assert_text(rig_log(), "closed bye null null\n"
			       "error null the server closed the stream with code 1011: oops null\n"
			       "key null null 0\n");

	assert_text(bot_fields(bot_at(2), "dtmf", "digit"), "5 0 ");
	assert_text(bot_fields(bot_at(0), "start", "callSid"),
		    bot_fields(bot_at(2), "stop", "callSid"));
	cr_assert_str_neq(bot_fields(bot_at(0), "start", "streamSid"),
			  bot_fields(bot_at(2), "start", "streamSid"));
}

Test(stream, keys_that_the_server_has_had_are_not_kept_for_the_script)
{
	start("WaitRing(); " STREAM("") "; Getkeys(k, 2, 1); Log(k);");

	struct phone *phone = call_in_mu_law();

	phone_press(phone, "12");
	bot_mark(bot_at(0), "next:");
	rig_advance(50);
	phone_press(phone, "34");
	assert_text(rig_log(), "34\n");
}

static void keep_secret(bool as_tones)
{
	start("WaitRing(); h = start " STREAM(
		"\"stop_keys\": \"1\"") "; Sleep(1); Secret(true);"
					"Getkeys(k, 1, 5); Secret(false); Log(k == \"1\", "
					"Done(h)); Wait(h);");

	struct guest *guest = GUEST("1", .codec = CODEC_PCMA, .hz = 400, .no_events = as_tones);
	struct bot *bot = bot_at(0);

	guests_talk(1010);
	cr_assert_gt(bot_level(bot, "inbound", 400), GUEST_PEAK / 2.0);
	guest->hz = 697;
	guest->second_hz = as_tones ? 1209 : 0;

	/* What was said before fades. */
	size_t from = bot->heard_length + 6 * FRAME;

	guests_talk(400);
	if (!as_tones)
		phone_press(guest->phone, "1");
	guests_talk(200);
	guest->hz = guest->second_hz = 0;
	guests_talk(1500);

	for (size_t i = from; i < bot->heard_length; i++)
		cr_assert_geq(bot->heard[i] & 0x7f, 0x7e, "%zu", i);
	assert_text(bot_fields(bot, "dtmf", "digit"), "");
	assert_text(rig_log(), "true false\n");

	guest->hz = 500;
	guests_talk(400);
	cr_assert_gt(bot_level(bot, "inbound", 500), GUEST_PEAK / 2.0);
	cr_assert_float_eq(bot->heard_length / 8.0, (double)rig_now_ms(), 200);
}

Test(stream, a_secret_keeps_out_audio_and_key_events)
{
	keep_secret(false);
}

Test(stream, a_secret_keeps_out_keys_that_are_tones)
{
	keep_secret(true);
}

Test(stream, one_that_listens_hears_both_sides_of_a_dial_and_is_not_heard)
{
	start("WaitRing(); h = start " STREAM(
		LISTENING ", \"both_tracks\": true") ";"
						     "d = start Dial(\"sip:9@" WIRE_PEER
						     "\", 30); Log(Wait(h).next); Wait(d);");

	struct phone *phone = phone_new("1");
	struct guest *caller = guest_on(phone, &(struct guest){.codec = CODEC_G722, .hz = 400});

	phone_request(phone, "INVITE");

	struct guest *agent =
		guest_on(phone_await_call(), &(struct guest){.codec = CODEC_PCMA, .hz = 700});
	struct bot *bot = bot_at(0);

	for (const struct packet *response; (response = phone_read(phone));)
		assert_lacks(header_of(response, "Content-Type"), "sdp");
	phone_answer(agent->phone);
	phone_expect(phone, "200");
	phone_request(phone, "ACK");

	bot_say(bot, sine(1150, SECOND), SECOND);
	guests_talk(800);
	cr_assert_float_eq(bot_level(bot, "inbound", 400), GUEST_PEAK, GUEST_PEAK / 4.0);
	cr_assert_float_eq(bot_level(bot, "outbound", 700), GUEST_PEAK, GUEST_PEAK / 4.0);
	cr_assert_lt(bot_level(bot, "inbound", 700), 50);
	cr_assert_lt(guest_level(caller, 1150), 50);
	assert_has(message_at(bot, 1), "'tracks':['inbound','outbound']");

	phone_press(phone, "7");
	assert_text(bot_fields(bot, "dtmf", "digit"), "7 ");
	bot_mark(bot, "next:I want a refund");
	guests_talk(400);
	assert_text(rig_log(), "I want a refund\n");
	ASSERT_HEARS(caller, agent);
}

Test(stream, play_stops_one_that_speaks_and_not_one_that_listens)
{
	start("WaitRing(); a = start " STREAM("") "; b = start " STREAM(
		LISTENING) ";"
			   "Sleep(0.1); Play(\"a.wav\"); Log(Wait(a).cause, Done(b)); Sleep(60);");

	struct phone *phone = phone_call("1");

	bot_say(bot_at(1), noise(5 * SECOND), 5 * SECOND);
	rig_advance(1500);
	cr_assert(phone_heard_prompt(phone, "a.wav"));
	assert_text(rig_log(), "stopped false\n");
	cr_assert_str_neq(bot_fields(bot_at(1), "stop", "callSid"), "");
	assert_text(bot_fields(bot_at(0), "stop", "callSid"), "");
}

Test(stream, it_follows_the_call_to_another_party_and_codec)
{
	start(FLOW(""));

	struct guest *first = GUEST("1", .codec = CODEC_PCMA, .hz = 400);
	struct phone *phone = phone_new("1");
	struct bot *bot = bot_at(0);

	bot_say(bot, sine(700, 5 * SECOND), 5 * SECOND);
	guests_talk(400);
	phone->headers = spell("Replaces: %s;to-tag=%s;from-tag=%s\r\n", first->phone->call_id,
			       spell_after(first->phone->remote, ";tag=", ";"),
			       spell_after(first->phone->local, ";tag=", ";"));

	struct guest *second = guest_on(phone, &(struct guest){.codec = CODEC_G722, .hz = 1150});

	phone_connect(phone);
	phone_respond(first->phone, phone_expect(first->phone, "BYE"), 200);
	first->gone = true;
	guests_talk(800);
	cr_assert_float_eq(bot_level(bot, "inbound", 1150), GUEST_PEAK, GUEST_PEAK / 4.0);
	cr_assert_float_eq(guest_level(second, 700), GUEST_PEAK, GUEST_PEAK / 4.0);
}

Test(stream, payloads_are_read_however_json_libraries_write_them)
{
	static const char *const messages[] = {
		"{\"event\":\"media\",\"media\":{\"payload\":\"AP8+\"}}",
		"{\"event\":\"media\",\"media\":{\"payload\":\"AP8\\u002B\"}}",
		("{\"media\" : {\"track\": \"payload\", \"payload\" "
		 ":\n\"A\\/8B\\nAg\\u003d\\u003d\\n\"},"
		 " \"event\": \"media\"}"),
		"{\"event\":\"media\",\"media\":{\"payload\":\"\"}}",
		"{\"event\":\"media\",\"media\":{\"payload\":\"AQI\"}}",
		"{\"event\":\"other\",\"media\":{\"payload\":\"AQI=\"}}",
		"{\"type\":\"bot-ready\"}",
	};
	static const char *const faults[][2] = {
		{"ping", "not JSON"},
		{"", "not JSON"},
		{"{\"event\":\"media\",\"media\":{\"payload\":\"AQ!=\"}}", "not base64"},
		{"{\"event\":\"media\",\"media\":{\"payload\":\"AQ\\\"}}", "not base64"},
		{"{\"event\":\"media\",\"media\":{\"payload\":\"A\"}}", "not base64"},
		{"{\"event\":\"media\",\"media\":{\"payload\":7}}", "no payload"},
		{"{\"event\":\"media\",\"payload\":\"AQI=\"}", "no payload"},
		{"{\"event\":\"mark\",\"mark\":{}}", "no name"},
	};
	static const uint8_t speech[] = {0, 0xff, 0x3e, 0, 0xff, 0x3e, 3, 0xff, 1, 2, 1, 2};

	start(FLOW(""));

	struct phone *phone = call_in_mu_law();
	struct bot *bot = bot_at(0);

	for (size_t i = 0; i < RTE_DIM(messages); i++)
		assert_text(bot_send(bot, messages[i]), "");
	for (size_t i = 0; i < RTE_DIM(faults); i++)
		assert_has(bot_send(bot, faults[i][0]), faults[i][1]);
	assert_has(bot_send(bot, spell("[\"%9000s\"]", "")), "over 8 KiB");

	rig_advance(100);
	assert_heard_exactly(phone, speech, sizeof(speech));
}

Test(stream, text_that_cannot_be_sent_is_a_result)
{
	start("WaitRing(); function attempt(o) { Log(Stream(\"ws://bot\", o).error); }"
	      "attempt({\"headers\": {\"A\": \"b\\r\\nC: d\"}}); attempt({\"headers\": {\"A b\": "
	      "1}});"
	      "attempt({\"headers\": {\"host\": 1}}); attempt({\"parameters\": {\"\": 1}});"
	      "attempt({\"parameters\": {\"a\": Repeat(\"x\", 8192)}}); Answer(); Sleep(1);");
	phone_call("1");
	assert_text(rig_log(), "a header's value has a line break or another control character\n"
			       "a header's name has a space or a separator in it\n"
			       "a header that opens the WebSocket cannot be set\n"
			       "a header or a parameter has no name\n"
			       "the URL, the headers and the parameters are over 8 KiB in all\n");
}

Test(stream, wrong_arguments_are_errors)
{
	static const char *const cases[][2] = {
		{"Stream(\"ws://bot\");", "Stream needs a call"},
		{"Call(\"sip:1@10.9.9.9\", 0.001); Stream(7);", "must be a URL"},
		{"Call(\"sip:1@10.9.9.9\", 0.001);" STREAM("\"timeout\": Late(0)") ";",
		 "must be above 0"},
		{"Call(\"sip:1@10.9.9.9\", 0.001);" STREAM("\"parameters\": {\"a\": Late([])}") ";",
		 "a map of strings"},
		{"Call(\"sip:1@10.9.9.9\", 0.001);" STREAM("\"both_tracks\": true") ";",
		 "left out unless"},
	};

	assert_each_fails(cases, RTE_DIM(cases));
}

EVERYWHERE(echo, a_bot_that_echoes_is_heard_within_a_packet_time)
{
	const uint8_t *speech = noise(50 * FRAME);

	START(.groups = {{.script = FLOW(""), .count = 4}});
	bots_start();

	struct phone *phone = call_in_mu_law();

	bot_at(0)->echoes = true;
	for (size_t i = 0; i < 50; i++) {
		put_frame(phone, speech, i);
		rig_advance(20);
	}
	rig_advance(1);
	assert_heard_exactly(phone, speech, 50 * FRAME);
}
