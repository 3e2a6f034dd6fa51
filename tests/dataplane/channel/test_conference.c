#include <math.h>

#include "tests/dataplane/channel/everywhere.h"
#include "tests/dataplane/channel/guest.h"
#include "tests/dataplane/channel/tape.h"
#include "tests/harness/party.h"

#define JOINS "WaitRing(); Log(Conference(\"room\")); Sleep(60);"
#define SETTLE_MS 500

/* Numbers 1 to 4 lead to different schedulers, as far as there are any. */
#define WING(n, text)                                                          \
	{                                                                      \
		.script = (text), .numbers = {#n}, .count = 8, .pinned = true, \
		.lcore = (n) % lcores                                          \
	}
#define START_WINGS(text) \
	START(.groups = {WING(1, text), WING(2, text), WING(3, text), WING(4, text)})

EVERYWHERE(conference, each_member_hears_the_others_in_any_codec_and_ptime)
{
	START_WINGS(JOINS);

	struct guest *a = GUEST("1", .codec = CODEC_PCMA, .hz = 400);
	struct guest *b = GUEST("2", .codec = CODEC_PCMU, .ptime_ms = 30, .hz = 700);
	struct guest *c = GUEST("3", .codec = CODEC_G722, .ptime_ms = 10, .hz = 1150);
	struct guest *d = GUEST("4", .codec = CODEC_OPUS, .ptime_ms = 60, .hz = 1900);
	struct guest *quiet = GUEST("1", .codec = CODEC_PCMA, .ptime_ms = 40);

	guests_talk(1000);
	ASSERT_HEARS(a, b, c, d);
	ASSERT_HEARS(b, a, c, d);
	ASSERT_HEARS(c, a, b, d);
	ASSERT_HEARS(d, a, b, c);
	ASSERT_HEARS(quiet, a, b, c, d);

	guest_hang_up(b);
	guests_talk(SETTLE_MS);
	ASSERT_HEARS(a, c, d);
	ASSERT_HEARS(quiet, a, c, d);
	assert_number(RIG_COUNT(drop_room_frame), 0);
}

EVERYWHERE(conference, rooms_are_apart_and_begin_afresh)
{
	START_WINGS("WaitRing(); Conference(Int(Called()) % 2);");

	struct guest *a = GUEST("1", .hz = 400);
	struct guest *b = GUEST("2", .hz = 700);
	struct guest *c = GUEST("3", .hz = 1150);

	guests_talk(SETTLE_MS);
	ASSERT_HEARS(a, c);
	ASSERT_HEARS_NOBODY(b);

	guest_hang_up(a);
	guest_hang_up(c);

	struct guest *d = GUEST("3", .hz = 1900);
	struct guest *e = GUEST("1", .hz = 2300);

	guests_talk(SETTLE_MS);
	ASSERT_HEARS(d, e);
	ASSERT_HEARS(e, d);
}

EVERYWHERE(conference, wideband_reaches_wideband_members_and_does_not_alias_for_others)
{
	START_WINGS(JOINS);

	struct guest *wide = GUEST("1", .codec = CODEC_G722, .hz = 5500);
	struct guest *other = GUEST("2", .codec = CODEC_OPUS);
	struct guest *narrow = GUEST("3", .hz = 700);

	guests_talk(SETTLE_MS);
	ASSERT_HEARS(other, wide, narrow);
	cr_assert_lt(guest_level(narrow, 8000 - 5500), GUEST_PEAK * 0.01);
	cr_assert_lt(guest_level(other, 8000 - 700), GUEST_PEAK * 0.01);
}

/* It begins at -50 dBFS, and takes 100 ms to rise. */
static const int16_t *say_a_word(struct guest *guest, int ms)
{
	int rate = codecs[guest->codec].samples_per_ms;
	int16_t *voice = sound_voice(rate, ms);
	int16_t *word = spell_room((size_t)ms * rate * sizeof(*word));

	for (int i = 0; i < ms * rate; i++)
		word[i] = (int16_t)(voice[i] * fmin(1, 0.04 + i / (100.0 * rate)));
	free(voice);
	guest->speech = word;
	guest->speech_left = (size_t)ms * rate;
	return word;
}

EVERYWHERE(conference, a_word_arrives_whole_from_its_soft_start)
{
	START_WINGS(JOINS);

	struct guest *speaker = GUEST("1", .codec = CODEC_PCMA);
	struct guest *listener = GUEST("2", .codec = CODEC_PCMA);

	for (int round = 0; round < 2; round++) {
		guests_talk(SETTLE_MS + 7);

		const int16_t *word = say_a_word(speaker, 400);

		guests_talk(600);
		cr_assert_gt(sound_snr_db(word, guest_heard(listener, 600), 3200, 1600), 35);
		cr_assert_gt(sound_snr_db(word, guest_heard(listener, 600), 160, 1600), 20);
		cr_assert_lt(sound_rms(guest_heard(speaker, 600), 4800), 10);
	}
}

static unsigned int count_beating(void)
{
	const struct beats *beats = &rig_engine()->lcores[0]->calls.streams.beats;
	const struct beat *beat;
	unsigned int count = 0;

	for (unsigned int phase = 0; phase < PCM_FRAME_MS; phase++)
		LIST_FOREACH (beat, &beats->phases[phase], link)
			count++;
	return count;
}

Test(conference, a_quiet_line_costs_no_beat_and_its_next_word_is_whole_and_on_time)
{
	static const unsigned int pauses_ms[] = {1000, 7, 100, 140, 180, 2013, 10500, 400};

	RIG_START(.groups = {{.script = JOINS, .count = 2}});

	struct guest *speaker = GUEST("1", .codec = CODEC_PCMU, .hz = 300, .peak = 60);
	struct guest *listener = GUEST("1", .codec = CODEC_PCMA);

	for (size_t i = 0; i < RTE_DIM(pauses_ms); i++) {
		guests_talk(pauses_ms[i]);
		if (pauses_ms[i] >= 400)
			assert_number(count_beating(), 1);

		const int16_t *word = say_a_word(speaker, 400);

		guests_talk(560);

		/* It is sought within 120 ms of when it was said. */
		cr_assert_gt(sound_snr_db(word, guest_heard(listener, 560), 3200, 960), 30,
			     "after %u ms", pauses_ms[i]);
		cr_assert_gt(sound_snr_db(word, guest_heard(listener, 560), 160, 960), 15);
	}
	rig_finish();
}

EVERYWHERE(conference, only_the_loudest_are_mixed_and_a_slightly_louder_one_displaces_nobody)
{
	START_WINGS(JOINS);

	struct guest *listener = GUEST("1", .hz = 0);
	struct guest *loud[4];
	struct guest *faint[8];

	for (int i = 0; i < 8; i++)
		faint[i] = GUEST(spell("%d", i % 4 + 1), .hz = 2010 + 130 * i, .peak = 600);
	for (int i = 0; i < 4; i++)
		loud[i] = GUEST(spell("%d", i + 1), .hz = 400 + 315 * i, .peak = i ? 4000 : 2500);

	guests_talk(SETTLE_MS);
	ASSERT_HEARS(listener, loud[0], loud[1], loud[2], loud[3]);
	ASSERT_HEARS(loud[1], loud[0], loud[2], loud[3]);

	faint[2]->peak = 3000;
	guests_talk(SETTLE_MS);
	ASSERT_HEARS(listener, loud[0], loud[1], loud[2], loud[3]);

	faint[2]->peak = 7000;
	guests_talk(SETTLE_MS);
	ASSERT_HEARS(listener, faint[2], loud[1], loud[2], loud[3]);
	ASSERT_HEARS(faint[2], loud[1], loud[2], loud[3]);
}

/* How well the worst 10 ms that it heard match what the control did. */
static double worst_glitch_db(const struct guest *guest, const struct guest *control,
			      unsigned int ms)
{
	size_t step = (size_t)10 * codecs[guest->codec].samples_per_ms;
	const int16_t *heard = guest_heard(guest, ms);
	const int16_t *model = guest_heard(control, ms + 100);
	double worst = INFINITY;

	for (size_t at = 0; at < ms / 10 * step; at += step)
		worst = fmin(worst, sound_snr_db(heard + at, model + at, step, 20 * step));
	return worst;
}

/* A hum, 37 dB under the sine that both hear, makes one a speaker. The control never is. */
static void assert_no_glitch(enum codec_id codec, double least_db)
{
	RIG_START(.groups = {{.script = JOINS, .count = 3}});
	GUEST("1", .codec = CODEC_G722, .hz = 400, .peak = 8000);

	struct guest *guest = GUEST("1", .codec = codec, .peak = 110);
	struct guest *control = GUEST("1", .codec = codec);
	const struct coders *coders = rig_engine()->lcores[0]->calls.streams.coders;

	guests_talk(1000);

	uint64_t shared_ns = coders_load_ns(coders);

	guest->hz = 1000;
	guests_talk(300);
	cr_assert_gt(coders_load_ns(coders), shared_ns);
	guest->hz = 0;
	guests_talk(6000);
	assert_number(coders_load_ns(coders), shared_ns);

	double db = worst_glitch_db(guest, control, 6400);

	cr_assert_gt(db, least_db, "%.1f dB", db);
	rig_finish();
}

Test(conference, g722_goes_to_its_own_encoder_and_back_with_no_glitch)
{
	assert_no_glitch(CODEC_G722, 22);
}

Test(conference, opus_goes_to_its_own_encoder_and_back_with_no_glitch)
{
	assert_no_glitch(CODEC_OPUS, 25);
}

Test(conference, g729_goes_to_its_own_encoder_and_back_with_no_glitch)
{
	assert_no_glitch(CODEC_G729, 8);
}

EVERYWHERE(conference, a_moderator_counts_mutes_and_kicks)
{
	const char *moderator =
		"Sleep(1); all = Members(\"room\"); Log(MemberCount(\"room\"), MemberCount(\"x\"));"
		"for (m in all) { if (m.speaking) loud = m.channel; if (m.muted) shy = m.channel; }"
		"Log(Mute(loud, true), Mute(shy, false), Mute(Channel(), true)); Sleep(1);"
		"Log(Kick(shy), Kick(shy), Mute(loud, false), Len(Members(\"room\")));";

	START(.groups = {WING(1, JOINS),
			 WING(2, JOINS),
			 WING(3, "WaitRing(); Log(Conference(\"room\", {\"muted\": true}));"
				 "Sleep(60);"),
			 {.script = moderator, .runs = 1}});

	struct guest *loud = GUEST("1", .hz = 400);
	struct guest *listener = GUEST("2", .hz = 0);
	struct guest *shy = GUEST("3", .hz = 700);

	guests_talk(900);
	ASSERT_HEARS(listener, loud);
	ASSERT_HEARS(shy, loud);
	guests_talk(1000);
	assert_text(rig_log(), "3 0\ntrue true false\n");
	ASSERT_HEARS(listener, shy);
	ASSERT_HEARS(loud, shy);
	guests_talk(1000);
	ASSERT_HEARS(listener, loud);
	ASSERT_HEARS_NOBODY(shy);

	const char *log = rig_log();

	assert_has(log, "kicked\n");
	assert_has(log, "true false true 2\n");
}

EVERYWHERE(conference, a_listener_is_never_decoded_and_cannot_be_unmuted)
{
	START(.groups = {WING(1,
			      "WaitRing(); h = start Conference(\"room\", {\"listen_only\": true});"
			      "Sleep(0.1); Log(Mute(Channel(), false)); Wait(h);"),
			 WING(2, JOINS)});

	struct guest *listener = GUEST("1", .codec = CODEC_G722, .hz = 700);
	const struct coders *coders = rig_engine()->lcores[1 % lcores]->calls.streams.coders;
	uint64_t one_ns = coders_load_ns(coders);
	struct guest *second = GUEST("1", .codec = CODEC_G722, .hz = 1150);
	struct guest *speaker = GUEST("2", .hz = 400);

	guests_talk(SETTLE_MS);
	ASSERT_HEARS(listener, speaker);
	ASSERT_HEARS(second, speaker);
	ASSERT_HEARS_NOBODY(speaker);
	assert_number(coders_load_ns(coders), one_ns);
	assert_text(rig_log(), "false\nfalse\n");
}

EVERYWHERE(conference, keys_reach_the_script_and_stop_keys_end_it)
{
	START_WINGS("WaitRing(); h = start Conference(\"room\", {\"stop_keys\": \"#\"});"
		    "Getkeys(k, 1, 60); Log(k); Log(Wait(h)); Getkeys(k, 1, 0); Log(k);"
		    "h = start Conference(\"room\"); Sleep(1); Stop(h); Log(Wait(h)); Sleep(60);");

	struct guest *a = GUEST("1", .hz = 400);
	struct guest *b = GUEST("2", .hz = 700);

	phone_press(a->phone, "5#");
	guests_talk(SETTLE_MS);
	ASSERT_HEARS(a, b);
	ASSERT_HEARS(b, a);
	guests_talk(1000);
	ASSERT_HEARS_NOBODY(a);
	ASSERT_HEARS_NOBODY(b);
	assert_text(rig_log(), "5\nkey\n#\nstopped\n");
}

EVERYWHERE(conference, a_key_that_comes_as_a_tone_is_kept_from_the_room)
{
	START_WINGS("WaitRing(); h = start Conference(\"room\"); Getkeys(k, 20, 60); Log(k);"
		    "Wait(h);");

	struct guest *presser = GUEST("1", .codec = CODEC_PCMA, .no_events = true, .ptime_ms = 10);
	struct guest *listener = GUEST("2", .hz = 0);

	guests_talk(SETTLE_MS);
	for (int i = 0; i < 20; i++) {
		presser->hz = 770;
		presser->second_hz = 1336;
		guests_talk(80 + 10 * (i % 3));
		presser->hz = presser->second_hz = 0;
		guests_talk(100);
	}
	guests_talk(200);
	assert_text(rig_log(), "55555555555555555555\n");
	cr_assert_lt(sound_rms(guest_heard(listener, 4000), 32000), 10);

	presser->hz = 400;
	guests_talk(SETTLE_MS);
	ASSERT_HEARS(listener, presser);
}

EVERYWHERE(conference, a_member_who_holds_is_not_heard_and_may_come_back_in_another_codec)
{
	START_WINGS(JOINS);

	struct guest *a = GUEST("1", .codec = CODEC_PCMA, .hz = 400);
	struct guest *b = GUEST("2", .hz = 700);

	guests_talk(SETTLE_MS);
	a->phone->sdp = spell("%sa=sendonly\r\n", a->phone->sdp);
	phone_connect(a->phone);
	guests_talk(SETTLE_MS);
	ASSERT_HEARS_NOBODY(b);

	struct guest *again = guest_on(a->phone, &(struct guest){.codec = CODEC_G722, .hz = 1150});

	a->gone = true;
	phone_connect(a->phone);
	guests_talk(1000);
	ASSERT_HEARS(b, again);
	ASSERT_HEARS(again, b);
}

EVERYWHERE(conference, the_party_that_a_member_transfers_to_takes_its_place)
{
	struct sip_account users[] = {user_named("ann"), user_named("bob")};

	START(.groups = {WING(1, JOINS), WING(2, JOINS)}, .networks = "198.51.100.0/28",
	      USERS(users));
	phone_register("ann", "198.51.100.21");
	phone_register("bob", "198.51.100.22");

	struct guest *ann = guest_on(phone_of("ann", "198.51.100.21", "1"),
				     &(struct guest){.codec = CODEC_PCMA, .hz = 400});
	struct guest *other = GUEST("2", .hz = 700);

	phone_log_in(ann->phone, "INVITE", "ann", PASSWORD);
	phone_expect(ann->phone, "200");
	phone_request(ann->phone, "ACK");
	guests_talk(SETTLE_MS);
	ASSERT_HEARS(other, ann);

	ann->phone->headers = "Refer-To: <sip:bob@" WIRE_ENGINE ">\r\n";
	phone_request(ann->phone, "REFER");

	struct guest *bob =
		guest_on(phone_await("INVITE"), &(struct guest){.codec = CODEC_G722, .hz = 1150});

	phone_answer(bob->phone);
	guests_talk(1000);
	ASSERT_HEARS(other, bob);
	ASSERT_HEARS(bob, other);
	assert_text(rig_log(), "");
}

EVERYWHERE(conference, a_room_outlives_a_reload)
{
	START_WINGS(JOINS);

	struct guest *a = GUEST("1", .hz = 400);

	guests_talk(100);
	cr_assert(rig_reload(1, "WaitRing(); Log(\"new\"); Conference(\"room\");"));
	guests_talk(100);

	struct guest *b = GUEST("2", .hz = 700);

	guests_talk(SETTLE_MS);
	ASSERT_HEARS(a, b);
	ASSERT_HEARS(b, a);
	assert_text(rig_log(), "new\n");
}

EVERYWHERE(conference, a_stall_harms_only_its_own_frames)
{
	START_WINGS(JOINS);

	struct guest *a = GUEST("1", .hz = 400);
	struct guest *b = GUEST("2", .codec = CODEC_G722, .hz = 700);

	for (unsigned int ms = 30; ms < 1000; ms *= 3) {
		guests_talk(SETTLE_MS);
		rig_stall(ms);
		guests_talk(1000);
		ASSERT_HEARS(a, b);
		ASSERT_HEARS(b, a);
	}
}

EVERYWHERE(conference, members_may_leave_at_any_moment)
{
	START_WINGS("WaitRing(); for (i = 0; i < 200; i++) {"
		    "h = start Conference(i % 2); if (i % 3) Sleep(Random() / 20);"
		    "if (i % 5 == 0) Members(0); if (i % 7 == 0) Stop(h); }"
		    "Conference(0);");

	struct guest *a = GUEST("1", .codec = CODEC_G722, .hz = 400);
	struct guest *b = GUEST("2", .hz = 700);
	struct guest *c = GUEST("3", .hz = 1150);
	struct phone *unacknowledged = phone_new("4");

	phone_request(unacknowledged, "INVITE");
	guests_talk(1000);
	guest_hang_up(c);
	guests_talk(4000);
	ASSERT_HEARS(a, b);
	ASSERT_HEARS(b, a);
}

EVERYWHERE(conference, a_member_is_not_heard_while_it_is_secret)
{
	START(.groups = {WING(1, "WaitRing(); h = start Conference(\"room\"); Sleep(0.5);"
				 "Secret(true); Sleep(1); Secret(false); Wait(h);"),
			 WING(2, JOINS)});

	struct guest *a = GUEST("1", .hz = 400);
	struct guest *b = GUEST("2", .hz = 700);

	guests_talk(450);
	ASSERT_HEARS(b, a);
	guests_talk(SETTLE_MS);
	ASSERT_HEARS_NOBODY(b);
	ASSERT_HEARS(a, b);
	guests_talk(1500);
	ASSERT_HEARS(b, a);
}

static double level_on_tape(const struct tape *tape, size_t at_ms, double hz)
{
	return sound_level_at(tape->channels[0] + at_ms * 16, 3200, 16, hz) / GUEST_PEAK;
}

EVERYWHERE(conference, a_room_is_recorded_in_wideband_until_it_is_empty)
{
	START(.groups = {WING(1, JOINS),
			 WING(2, JOINS),
			 {.script = "r = RecordConference(\"room\", \"m.wav\");"
				    "Log(r.status, r.file, Round(r.seconds), r.lost);",
			  .runs = 1}});
	guests_talk(1000);

	struct guest *narrow = GUEST("1", .hz = 400);
	struct guest *wide = GUEST("2", .codec = CODEC_G722, .hz = 5500);

	guests_talk(1000);
	guest_hang_up(narrow);
	guests_talk(1000);
	guest_hang_up(wide);
	guests_talk(1000);
	assert_text(rig_log(), "empty m.wav 3 0\n");

	struct tape tape = tape_read("m.wav");

	assert_number(tape.rate_hz, 16000);
	assert_number(tape_peak(&tape, 0, 0, 900), 0);
	cr_assert_float_eq(level_on_tape(&tape, 1500, 400), 1, 0.1);
	cr_assert_float_eq(level_on_tape(&tape, 1500, 5500), 1, 0.1);
	cr_assert_float_eq(level_on_tape(&tape, 2500, 400), 0, 0.01);
	cr_assert_float_eq(level_on_tape(&tape, 2500, 5500), 1, 0.1);
}

EVERYWHERE(conference, a_recording_can_be_stopped_or_fail_or_find_nobody)
{
	RUN_ONCE("h = start RecordConference(\"a\", \"1.wav\"); Sleep(1); Stop(h);"
		 "Log(Wait(h).status); Stop(start RecordConference(\"a\", \"2.wav\"));"
		 "r = RecordConference(\"a\", Lower(\"a.wav/x.wav\")); Log(r.status, "
		 "r.file);"
		 "r = RecordConference(\"a\", \"3.wav\"); Log(r.status, Round(r.seconds));"
		 "h = start RecordConference(\"a\", \"4.wav\");",
		 13000);
	assert_text(rig_log(), "stopped\nerror null\nempty 10\n");
	assert_has(rig_errors(), "a.wav/x.wav");
}

static struct coder *hoard[BUFSIZ];

static void hoard_encoders(struct coders *coders)
{
	for (struct coder **next = hoard; (*next = coders_take_encoder(coders, CODEC_G722));)
		next++;
}

static void give_encoders_back(struct coders *coders)
{
	for (struct coder **next = hoard; *next; next++)
		coders_give(coders, *next);
}

Test(conference, with_no_encoder_left_a_newcomer_is_refused_and_the_room_goes_on)
{
	RIG_START(.groups = {{.script = JOINS, .count = 4}});

	struct coders *coders = rig_engine()->lcores[0]->calls.streams.coders;
	struct guest *a = GUEST("1", .hz = 400);
	struct guest *b = GUEST("1", .hz = 700);

	hoard_encoders(coders);

	struct guest *refused = GUEST("1", .codec = CODEC_G722, .hz = 1150);

	guests_talk(SETTLE_MS);
	assert_text(rig_log(), "full\n");
	ASSERT_HEARS(a, b);
	ASSERT_HEARS_NOBODY(refused);
	give_encoders_back(coders);
	rig_finish();
}

Test(conference, with_no_encoder_left_a_member_is_still_heard_and_has_no_echo)
{
	RIG_START(.groups = {{.script = JOINS, .count = 4}});

	struct coders *coders = rig_engine()->lcores[0]->calls.streams.coders;
	struct guest *a = GUEST("1", .hz = 400);
	struct guest *b = GUEST("1", .codec = CODEC_G722);

	guests_talk(100);
	hoard_encoders(coders);

	b->hz = 700;
	guests_talk(SETTLE_MS);
	ASSERT_HEARS(a, b);
	cr_assert_lt(guest_level(b, 700), GUEST_PEAK * 0.01);

	b->hz = 0;
	guests_talk(1000);
	ASSERT_HEARS(b, a);
	give_encoders_back(coders);
	rig_finish();
}

Test(conference, mistakes_are_named)
{
	static const char *const cases[][2] = {
		{"Conference(\"a\");", "Conference needs a call"},
		{"Members(\"\");", "Members: argument 1 must be the name of a room"},
		{"Kick(Late(\"ann\"));", "Kick: argument 1 must be a channel"},
		{"Call(\"sip:1@192.0.2.1\", 0); Conference(\"a\", Late({\"mute\": true}));",
		 "Conference has no option \"mute\": only muted, listen_only, stop_keys"},
		{"Call(\"sip:1@192.0.2.1\", 0); Conference(\"a\", Late({\"muted\": \"no\"}));",
		 "Conference: \"muted\" must be true or false"},
		{"Call(\"sip:1@192.0.2.1\", 0); Conference(\"a\", Late({\"stop_keys\": \"x\"}));",
		 "Conference: \"stop_keys\" must be keys"},
		{"Call(\"sip:1@192.0.2.1\", 0); Listen(Channel());", "cannot listen to itself"},
		{"Call(\"sip:1@192.0.2.1\", 0); Listen(Channel(), Late({\"whisper\": \"agent\"}));",
		 "Listen: \"whisper\" must be true, false or \"dialled\""},
	};

	assert_each_fails(cases, RTE_DIM(cases));
	rig_finish();
}
