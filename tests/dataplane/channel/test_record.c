/* Record, judged by the files. */
#include <math.h>
#include <sys/stat.h>

#include "media/g711.h"
#include "tests/dataplane/channel/studio.h"

/* Hiss of that peak, over mains hum and an offset, with a click each second. */
static void send_line_noise(struct phone *phone, int peak, int ms)
{
	static unsigned int seed;

	for (int frame = 0; frame < ms / 20; frame++) {
		int16_t samples[160];
		uint8_t audio[160];

		for (int i = 0; i < 160; i++)
			samples[i] = rand_r(&seed) % (2 * peak + 1) - peak + 500 +
				     600 * sin(2 * M_PI * i / 160);
		if (frame % 50 == 25)
			samples[80] = 30000;

		g711_from_samples(CODEC_PCMA, audio, samples, 160);
		phone_put_rtp(phone, 8, false, phone->ssrc * 1000003 + rig_now_ms() * 8, audio,
			      160);
		rig_advance(20);
	}
}

EVERYWHERE(recording, a_message_ends_at_its_key_and_plays_back_at_once)
{
	START(.groups = {{.script = "WaitRing(); Answer(); Sleep(0.2);"
				    "r = Record(\"box/7/m.wav\", 60);" SHOW
				    "Log(Round(r.seconds, 1), Getkeys(k, 1, 0)); Play(r.file);"}});

	struct phone *phone = phone_call("1");

	/* This one is early, and must not end it. */
	phone_press(phone, "#");
	rig_advance(100 + BEEP_MS);
	talk(phone, "x", CODEC_PCMA);
	rig_advance(110);
	phone_press(phone, "5#");
	phone_respond(phone, phone_expect(phone, "BYE"), 200);

	struct tape tape = tape_read("box/7/m.wav");
	struct stat status;

	assert_text(rig_log(), "key box/7/m.wav # null\n0.5 timeout\n");
	cr_assert(tape.rate_hz == 8000 && tape.channel_count == 1);
	assert_near(tape.ms, 500, 20);
	assert_near(tape_find(&tape, 0, "x", TALK_MS), 130, 50);
	cr_assert(phone_heard_tone(phone, "x", TALK_MS, CODEC_PCMA));
	cr_assert(stat("box/7/m.wav", &status) == 0 && (status.st_mode & 0137) == 0);
}

Test(recording, it_beeps_unless_told_not_to_and_stops_at_its_limit)
{
	ONE("WaitRing(); r = Record(Called() + \".wav\", 1.5, {\"beep\": Called() == \"1\"});"
	    "Log(r.status, r.seconds);");

	struct phone *beeped = phone_call("1");
	struct phone *spared = phone_call("2");

	phone_respond(spared, phone_expect(spared, "BYE"), 200);
	phone_respond(beeped, phone_expect(beeped, "BYE"), 200);
	assert_text(rig_log(), "limit 1.5\nlimit 1.5\n");
	assert_near(loud_packets(beeped), 13, 1);
	assert_number(loud_packets(spared), 0);
	assert_number(tape_read("1.wav").ms, 1500);
	rig_finish();
}

Test(recording, silence_is_found_on_quiet_and_noisy_lines)
{
	ONE("WaitRing(); r = Record(\"m.wav\", 60, {\"silence\": 2, \"wait\": 3});"
	    "Log(r.status); Sleep(60);");

	for (int peak = 10; peak <= 1250; peak *= 5) {
		struct phone *mute = phone_call("1");

		send_line_noise(mute, peak, 3200);
		assert_text(rig_log(), "");
		send_line_noise(mute, peak, 200);
		assert_text(rig_log(), "no_speech\n");
		phone_hang_up(mute);

		struct phone *talker = phone_call("1");

		for (int words = 0; words < 3; words++) {
			send_line_noise(talker, peak, 1800);
			talk(talker, "x", CODEC_PCMA);
		}
		send_line_noise(talker, peak, 1900);
		assert_text(rig_log(), "");
		send_line_noise(talker, peak, 300);
		assert_text(rig_log(), "silence\n");
		assert_near(tape_read("m.wav").ms, 6000 - 310 + 500, 100);
		phone_hang_up(talker);
	}
	rig_finish();
}

EVERYWHERE(recording, a_caller_who_hangs_up_leaves_the_message_and_onhangup_hears_of_it)
{
	START(.groups = {{.script = "function OnHangup() { r = Recorded();" SHOW
				    "Log(r.seconds > 0.4, RecordedCall()); }"
				    "WaitRing(); Record(\"m.wav\", 60); Log(\"went on\");"}});

	phone_hang_up(leave_message("1", "x"));
	rig_advance(10);
	assert_text(rig_log(), "hangup m.wav null null\ntrue null\n");
	cr_assert(holds("m.wav", "x"));
}

Test(recording, our_own_call_goes_on_with_the_result_after_its_handler)
{
	RIG_START(.groups = {{.script = "function OnHangup() { Log(Recorded().status); }"
					"Call(\"sip:7@" WIRE_PEER "\", 9);"
					"r = Record(\"m.wav\", 60);" SHOW
					"r = Record(\"n.wav\", 60);" SHOW,
			      .runs = 1}});

	struct phone *phone = phone_await_call();

	phone_answer(phone);
	rig_advance(BEEP_MS);
	talk(phone, "x", CODEC_PCMA);
	rig_advance(200);
	phone_hang_up(phone);
	rig_advance(10);
	assert_text(rig_log(), "hangup\nhangup m.wav null null\nhangup null null null\n");
	cr_assert(holds("m.wav", "x"));
	assert_number(count_files("n.wav", NULL), 0);
	rig_finish();
}

Test(recording, a_started_one_can_be_stopped_or_followed_by_another)
{
	ONE("WaitRing(); a = start Record(\"1.wav\", 60); Sleep(1);"
	    "b = start Record(\"2.wav\", 60); Sleep(1); Log(Recorded().status); Stop(b);"
	    "Log(Wait(a).status, Wait(a).file, Wait(b).status, Recorded().file);");

	struct phone *phone = leave_message("1", "x");

	phone_respond(phone, phone_expect(phone, "BYE"), 200);
	assert_text(rig_log(), "recording\nstopped 1.wav stopped 2.wav\n");
	cr_assert(holds("1.wav", "x") && !holds("2.wav", "x"));
	rig_finish();
}

Test(recording, its_beep_does_not_part_a_dial)
{
	ONE("WaitRing(); Answer(); start " DIAL "Sleep(0.1); Record(\"m.wav\", 9);");

	struct phone *caller = phone_call("1");
	struct phone *agent = phone_await_call();

	phone_answer(agent);
	phone_expect_nothing(agent, 1000);
	assert_carries(caller, agent, "x");
	rig_finish();
}

Test(recording, wrong_arguments_are_named)
{
#define CALLED "Call(\"sip:7@" WIRE_PEER "\", 0.001);"
	static const char *const cases[][2] = {
		{"RecordCall(\"m.wav\");", "RecordCall needs a call"},
		{CALLED "Record(\"m.wav\", Late(0));", "argument 2 must be above 0"},
		{CALLED "Record([], 1);", "a file's name must be a string"},
		{CALLED "Record(\"m.wav\", 1, Late({\"bep\": true}));", "no option \"bep\""},
		{CALLED "Record(\"m.wav\", 1, Late({\"silence\": -1}));", "\"silence\" must be"},
		{CALLED "RecordCall(\"m.wav\", Late({\"beep\": true}));", "no option \"beep\""},
		{"Secret(Late(\"off\"));", "must be true or false"},
	};

	assert_each_fails(cases, RTE_DIM(cases));
	rig_finish();
}
