/* What a capture shows of the RTP on a port that has had a secret. */
#include "dataplane/inquiry/capture.h"
#include "tests/harness/phone.h"

#define KEY_EVENT "\x07\x8a\x01\xe0"
#define KEY_EVENT_BYTES 4

static struct capture capture;

/* With one RTP port. A call to 1 is secret. */
static void start_capturing(void)
{
	static struct bpf_insn all = BPF_STMT(BPF_RET | BPF_K, CAPTURE_FRAME_MAX);

	RIG_START(.groups = {{.script = "WaitRing(); if (Called() == \"1\") Secret(true);"
					"Answer(); Sleep(60);"}},
		  .rtp_range = {6000, 6001});
	capture = (struct capture){{capture_see}, rig_engine(), .filter = {1, &all}};
	cr_assert_eq(logbook_init(&capture.book, 1 << 20), 0);
}

static void finish(void)
{
	logbook_fini(&capture.book);
	rig_finish();
}

static bool key_is_shown(struct phone *phone)
{
	static struct captured_frame frame;
	unsigned int arrivals = 0;
	bool shown = false;

	rig_engine()->site.network.onlooker = &capture.onlooker;
	phone_put_rtp(phone, PHONE_EVENT_TYPE, true, 0, KEY_EVENT, KEY_EVENT_BYTES);
	rig_advance(1);
	rig_engine()->site.network.onlooker = NULL;

	while (logbook_read(&capture.book, &frame.entry)) {
		size_t length = frame.entry.bytes - offsetof(struct captured_frame, bytes);

		arrivals += !frame.outgoing;
		shown |= memmem(frame.bytes, length, KEY_EVENT, KEY_EVENT_BYTES) != NULL;
	}
	cr_assert_gt(arrivals, 0);
	return shown;
}

Test(capture, a_former_secret_peer_stays_hidden_when_its_port_is_used_again)
{
	start_capturing();

	struct phone *former = phone_call("1");

	cr_assert_not(key_is_shown(former));
	phone_hang_up(former);
	cr_assert_not(key_is_shown(former));

	for (unsigned int i = 0; i < 2; i++) {
		struct phone *next = phone_call("2");

		cr_assert_not(key_is_shown(former));
		cr_assert(key_is_shown(next));
		cr_assert_not(key_is_shown(former));
		phone_hang_up(next);
	}
	finish();
}

Test(capture, so_do_the_peers_of_two_secret_calls)
{
	start_capturing();

	struct phone *first = phone_call("1");

	phone_hang_up(first);

	struct phone *second = phone_call("1");

	phone_hang_up(second);
	cr_assert(key_is_shown(phone_call("2")));
	cr_assert_not(key_is_shown(first) || key_is_shown(second));
	finish();
}

Test(capture, so_does_one_that_the_next_call_latches_on_to)
{
	start_capturing();

	struct phone *former = phone_call("1");

	phone_hang_up(former);
	rig_advance(10000);
	phone_call("2");
	cr_assert_not(key_is_shown(former));
	cr_assert_not(key_is_shown(former));
	finish();
}

Test(capture, a_later_peer_behind_nat_is_shown_once_it_is_found)
{
	start_capturing();
	phone_hang_up(phone_call("1"));
	rig_advance(10000);

	struct phone *next = phone_call("2");

	next->rtp_port += 1000;
	key_is_shown(next);
	cr_assert(key_is_shown(next));
	finish();
}
