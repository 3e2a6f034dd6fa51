/* No piece of work keeps an lcore from its calls. */
#include "dataplane/runtime/metrics.h"
#include "tests/harness/phone.h"

/* It holds about 130,000 values. */
#define LARGE "large = [0]; for (i = 0; i < 16; i++) large = [large, large];"

static struct {
	unsigned int count;
	uint64_t rtp_sent; /* before the last of them */
	const struct phone *phone; /* sends this during the first */
	const char *message;
} interludes;

/* A packet's time passes before each. */
static uint64_t read_slow_clock(const struct lcore *lcore)
{
	if (interludes.count++ == 0 && interludes.phone)
		phone_put(interludes.phone, interludes.message);
	interludes.rtp_sent = RIG_COUNT(rtp_sent);
	rig_stall(20);
	return lcore->runtime.clock.now_ns + 20 * NS_PER_MS;
}

static struct phone *call_that_then_does(const char *step)
{
	RIG_START(.groups = {{.script = spell(LARGE "WaitRing(); Answer(); Sleep(1); %s Sleep(600);"
						    "function OnHangup() { Log(\"over\"); }",
					      step)}});
	rig_advance(10);

	struct phone *phone = phone_call("1");

	rig_advance(900);
	rig_engine()->lcores[0]->read_clock_ns = read_slow_clock;
	return phone;
}

Test(turns, audio_goes_on_during_a_step_that_cannot_pause)
{
	call_that_then_does("Log(large == large);");

	uint64_t before = RIG_COUNT(rtp_sent);

	rig_advance(1000);
	assert_text(rig_log(), "true\n");
	cr_assert_gt(interludes.count, 10);
	cr_assert_geq(interludes.rtp_sent - before, interludes.count - 1 + 4);
	rig_finish();
}

Test(turns, a_caller_may_hang_up_during_its_own_scripts_long_step)
{
	struct phone *phone = call_that_then_does("Log(large == large);");

	interludes.phone = phone;
	interludes.message = phone_compose(phone, "BYE", "");
	rig_advance(1000);
	phone_expect(phone, "200");
	assert_text(rig_log(), "true\nover\n");
	rig_finish();
}

Test(turns, a_large_message_is_unpacked_over_several)
{
	call_that_then_does("Send(Channel(), Split(Repeat(\"ab,\", 30000), \",\")); Sleep(5);"
			    "Receive(large, 0); Log(Len(large));");
	rig_advance(2000);
	interludes.count = 0;
	rig_advance(5000);
	assert_text(rig_log(), "30001\n");
	cr_assert_gt(interludes.count, 3);
	rig_finish();
}

Test(turns, audio_goes_on_while_a_burst_of_large_sip_messages_is_screened)
{
	call_that_then_does("");

	struct lcore *lcore = rig_engine()->lcores[0];
	uint64_t before = RIG_COUNT(rtp_sent);

	for (int i = 0; i < 30; i++) {
		struct phone *phone = phone_new("1");

		phone->headers = spell("Subject: %01000d\r\n", 0);
		phone_put(phone, phone_compose(phone, "OPTIONS", ""));
	}

	lcore_step(lcore, lcore->runtime.clock.now_ns);
	assert_number(interludes.count, 4);
	cr_assert_geq(interludes.rtp_sent - before, 3);
	rig_finish();
}

/* The script gets one slice as it wakes, and one as it is preempted. */
Test(turns, the_file_name_of_a_long_text_uses_up_a_slice)
{
	RIG_START(.groups = {
			  {.script =
				   "text = Repeat(\"\u00df\", 500000); Sleep(5);"
				   "for (i = 0; i < 100; i++) { Count(\"names\"); FileName(text); }"
				   "Sleep(600);"}});
	rig_advance(4000);
	rig_stall(5000);

	struct lcore *lcore = rig_engine()->lcores[0];
	uint64_t now_ns = lcore->runtime.clock.now_ns + 5 * NS_PER_SECOND;
	struct metric_reading names = {0};

	for (int turn = 0; turn < 1000 && names.value == 0; turn++) {
		lcore_step(lcore, now_ns);
		metrics_read(lcore->scheduler.roster->metrics,
			     &(struct metric_key){.name = "names"}, &names);
	}
	assert_number((long)names.value, 2);
	rig_finish();
}

Test(turns, one_takes_fewer_sip_messages_if_they_are_large)
{
	RIG_START(.groups = {{.script = "WaitRing();"}});
	rig_advance(10);

	struct lcore *lcore = rig_engine()->lcores[0];

	for (int i = 0; i < 8; i++) {
		struct phone *phone = phone_new("1");

		phone->headers = spell("Subject: %01000d\r\n", 0);
		phone_put(phone, phone_compose(phone, "OPTIONS", ""));
	}

	lcore_step(lcore, lcore->runtime.clock.now_ns);
	assert_number(RIG_COUNT(sip_received), 8);
	assert_number(RIG_COUNT(sip_sent), 5);
	rig_advance(1);
	assert_number(RIG_COUNT(sip_sent), 8);
	rig_finish();
}
