/* Secret, judged by the files, the log and the other party. */
#include <math.h>

#include "media/g711.h"
#include "tests/dataplane/channel/studio.h"

Test(secret, none_of_it_is_left_in_a_jitter_buffer_that_a_stall_has_filled)
{
	ONE("WaitRing(); Answer(); RecordCall(\"call.wav\"); Secret(true); Getkeys(k, 1, 9); "
	    "Secret(false); Sleep(60);");

	struct phone *caller = phone_call("1");
	uint8_t loud[160];

	memset(loud, 0xaa, sizeof(loud));
	for (uint32_t frame = 0; frame < 60; frame++) {
		phone_put_rtp(caller, 8, false, 160 * frame, loud, sizeof(loud));
		rig_advance(frame == 20 ? 400 : frame > 20 && frame < 40 ? 0 : 20);
	}
	phone_press(caller, "1");
	rig_advance(1000);
	phone_hang_up(caller);

	struct tape tape = tape_read("call.wav");

	cr_assert_leq(tape_peak(&tape, 0, 0, tape.ms), QUIET);
	rig_finish();
}

Test(secret, a_room_hears_none_of_it_and_a_members_recording_has_the_room)
{
	ONE("WaitRing(); RecordCall(Called() + \".wav\"); Secret(Called() == \"1\"); "
	    "Conference(\"r\");");

	struct phone *hushed = phone_call("1");
	struct phone *talker = phone_call("2");
	struct phone *listener = phone_call("3");

	rig_advance(1000);
	talk(hushed, "x", CODEC_PCMA);
	rig_advance(800);
	talk(talker, "y", CODEC_PCMA);
	rig_advance(800);
	phone_hang_up(listener);
	phone_hang_up(hushed);

	struct tape room = tape_read("3.wav");
	struct tape own = tape_read("1.wav");

	cr_assert_leq(tape_peak(&room, 1, 900, 2000), QUIET);
	cr_assert_gt(tape_peak(&room, 1, 2000, 2400), 10000);
	assert_number(tape_peak(&own, 0, 0, own.ms) + tape_peak(&own, 1, 0, own.ms), 0);
	cr_assert_gt(loud_packets(hushed), 5);
	rig_finish();
}

EVERYWHERE(secret, neither_the_recording_nor_the_other_party_gets_any_of_it)
{
	START(.groups = {{.script = "WaitRing(); Answer(); RecordCall(\"call.wav\"); start " DIAL
				    "Sleep(1); Secret(true); Getkeys(pin, 4, 9); Secret(false);"
				    "Log(pin == \"4711\"); Sleep(60);"}});

	struct phone *caller = phone_call("1");
	struct phone *agent = phone_await_call();
	const struct heard *heard;

	phone_answer(agent);
	rig_advance(100);
	talk_at_once(caller, agent, "x", -1);
	rig_advance(100);
	talk_at_once(caller, agent, "hush", -1);
	phone_press(caller, "4711");
	rig_advance(400);
	talk_at_once(caller, agent, "y", -1);
	phone_hang_up(caller);
	phone_respond(agent, phone_expect(agent, "BYE"), 200);

	struct tape tape = tape_read("call.wav");

	assert_text(rig_log(), "true\n");
	cr_assert(phone_heard_tone(agent, "y", TALK_MS, CODEC_PCMA));
	cr_assert(!phone_heard_tone(agent, "hush", 20, CODEC_PCMA));
	for (size_t i = phone_heard(agent, NULL, &heard); i-- > 0;)
		cr_assert_neq(heard[i].rtp.payload_type, PHONE_EVENT_TYPE);
	for (int side = 0; side < 2; side++) {
		assert_near(tape_find(&tape, side, "x", TALK_MS), 140, 40);
		assert_number(tape_peak(&tape, side, 1020, 2300), 0);
		assert_near(tape_find(&tape, side, "y", TALK_MS), 2840, 40);
	}
}

Test(secret, the_end_of_a_key_that_is_a_tone_stays_secret)
{
	ONE("WaitRing(); Answer(); RecordCall(\"call.wav\"); start " DIAL
	    "Secret(true); Getkeys(k, 1, 9); Secret(false); Log(k == \"5\"); Sleep(60);");

	struct phone *caller = phone_new("1");

	reinvite(caller, "8", "");

	struct phone *agent = phone_await_call();

	phone_answer(agent);
	rig_advance(100);

	int before = loud_packets(agent);

	for (int frame = 0; frame < 90; frame++) {
		int16_t samples[160];
		uint8_t audio[160];

		for (int i = 0, n = 160 * frame; i < 160; i++, n++)
			samples[i] = 7000 * (sin(2 * M_PI * 770 * n / 8000) +
					     sin(2 * M_PI * 1336 * n / 8000));
		g711_from_samples(CODEC_PCMA, audio, samples, 160);
		phone_put_rtp(caller, 8, false, 160 * frame, audio, 160);
		rig_advance(20);
	}
	rig_advance(1000);
	phone_hang_up(caller);
	phone_respond(agent, phone_expect(agent, "BYE"), 200);

	struct tape tape = tape_read("call.wav");

	assert_text(rig_log(), "true\n");
	assert_number(loud_packets(agent), before);
	cr_assert_leq(tape_peak(&tape, 0, 0, tape.ms), QUIET);
	rig_finish();
}

EVERYWHERE(secret, keys_are_masked_in_errors_and_the_log_for_the_rest_of_the_run)
{
	START(.groups = {{.script = "function OnError(message) { Log(message); }"
				    "WaitRing(); Answer(); Log(\"4711\"); Sleep(0.5); Secret(true);"
				    "Getkeys(pin, 4, 9); Getkeys(k, 1, 9); Log(k, Len(pin));"
				    "Sleep(0.3); Secret(false); Log(Getkeys(k, 1, 0));"
				    "Log(\"pin=\" + pin, [pin], Substr(pin, 1), 2025550123);"
				    "Assert(false, \"Bad \" + (Int(pin) + 1));"}});

	struct phone *phone = phone_call("1");

	phone_press(phone, "99");
	rig_advance(400);
	phone_press(phone, "471108");
	phone_respond(phone, phone_expect(phone, "BYE"), 200);
	rig_advance(10);
	assert_text(rig_log(), "4711\n* 4\ntimeout\npin=**** [\"****\"] *** 2025550123\n"
			       "assertion failed: Bad ****\n");
	assert_has(rig_errors(), "g0.koo:1: error: assertion failed: Bad **** (Call-ID");

	phone_hang_up(phone_call("1"));
	assert_text(rig_log(), "4711\n");
}

Test(secret, a_short_entry_is_masked_after_it_is_turned_off_and_as_a_number)
{
	ONE("WaitRing(); Secret(true); Getkeys(month, 2, 9); Getkeys(pin, 4, 9); Getkeys(k, 1, 9);"
	    "Secret(false); Log(month, pin, Number(pin), \"k=\" + k, 4, 27, 121); Sleep(60);");
	phone_press(phone_call("1"), "1200427");
	rig_advance(1000);
	assert_text(rig_log(), "** **** ** k=* 4 27 121\n");
	rig_finish();
}
