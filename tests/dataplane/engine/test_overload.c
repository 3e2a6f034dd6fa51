/* More than the engine can take: new calls are refused, and those that are up go on. */
#include "tests/harness/phone.h"

static const char holds[] = "WaitRing(); Answer(); Sleep(600);";

static void assert_call_is_well(struct phone *phone)
{
	const struct packet *mark = wire.last;

	rig_advance(100);
	assert_number(phone_heard(phone, mark, NULL), 5);
	phone_hang_up(phone);
}

static void invite_at_once(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		struct phone *phone = phone_new("1");

		phone_put(phone, phone_compose(phone, "INVITE", phone->sdp));
		if (i % 2000 == 1999)
			rig_advance(1);
	}
}

/* What a stall of 100 ms at the far end brings, at 50,000 calls a second. */
Test(overload, burst_of_more_invites_than_there_are_buffers_for_is_answered_in_full)
{
	RIG_START(.groups = {{.script = holds, .count = 5000}}, .rtp_range = {10000, 29999});
	rig_advance(10);
	invite_at_once(5000);
	rig_advance(100);

	assert_number(RIG_COUNT(calls_begun), 5000);
	assert_number(RIG_COUNT(calls_refused), 0);
	rig_finish();
}

Test(overload, flood_of_invites_is_refused_without_state)
{
	RIG_START(.groups = {{.script = holds}});

	struct phone *up = phone_call("1");

	unsigned int count = 32000;

	invite_at_once(count);
	rig_advance(400);

	cr_assert_gt(RIG_COUNT(drop_sip_shed), 0);
	assert_number(RIG_COUNT(calls_refused) + RIG_COUNT(drop_sip_shed), count);
	assert_number(RIG_COUNT(sip_dialogs_opened), 1);
	assert_number(RIG_COUNT(drop_no_buffer), 0);
	assert_call_is_well(up);
	rig_finish();
}

Test(overload, invite_that_has_waited_too_long_gets_503_though_channels_are_free)
{
	struct phone *last = NULL;

	RIG_START(.groups = {{.script = holds, .count = 2000}}, .rtp_range = {6000, 9999});
	rig_advance(10);
	for (unsigned int i = 0; i < 1500; i++) {
		last = phone_new("1");
		phone_put(last, phone_compose(last, "INVITE", last->sdp));
	}
	rig_advance(1);
	rig_stall(300);
	phone_expect(last, "503");
	assert_call_is_well(phone_call("1"));
	rig_finish();
}

Test(overload, few_invites_that_a_stall_has_kept_waiting_are_taken_unless_it_was_long)
{
	RIG_START(.groups = {{.script = holds, .count = 200}});
	rig_advance(10);

	struct lcore *lcore = rig_engine()->lcores[0];

	for (uint64_t stall_ms = 300; stall_ms <= 3000; stall_ms *= 10) {
		invite_at_once(60);
		lcore_step(lcore, lcore->runtime.clock.now_ns);
		rig_stall(stall_ms);
		rig_advance(10);
		assert_number(RIG_COUNT(calls_refused) > 0, stall_ms == 3000);
	}
	rig_finish();
}

Test(overload, full_lcore_refuses_new_calls_but_neither_a_probe_nor_a_transfer)
{
	RIG_START(.groups = {{.script = holds, .count = 4}});

	struct phone *up = phone_call("1");
	struct phone *phones[] = {phone_new("1"), phone_new("1"), phone_new("1")};

	rig_engine()->lcores[0]->runtime.strain.best.calls_most = 1;
	phone_request(phones[0], "INVITE");
	phone_expect(phones[0], "503");
	phone_request(phones[1], "OPTIONS");
	phone_expect(phones[1], "200");

	phones[2]->headers =
		spell("Replaces: %s;to-tag=%s;from-tag=%s\r\n", up->call_id,
		      spell_after(up->remote, "tag=", ""), spell_after(up->local, "tag=", ""));
	phone_connect(phones[2]);
	phone_respond(up, phone_expect(up, "BYE"), 200);
	rig_finish();
}

Test(overload, callers_who_never_acknowledge_cannot_use_up_the_dialogs_of_calls_that_are_up)
{
	RIG_START(.groups = {{.script = "WaitRing(); Reject(486);", .count = 100},
			     {.script = holds, .numbers = {"1"}}});

	struct phone *up = phone_call("1");

	for (unsigned int i = 0; i < 5000; i++) {
		struct phone *phone = phone_new("2");

		phone_put(phone, phone_compose(phone, "INVITE", phone->sdp));
		if (i % 50 == 49)
			rig_advance(1);
	}
	assert_has(wire.last->text, "SIP/2.0 503");
	assert_call_is_well(up);

	rig_advance(32000);
	phone_call("1");
	rig_finish();
}

struct hoarded {
	struct hoarded *next;
	size_t bytes;
};

/* Takes all that is left of the heap of SIP messages. */
static struct hoarded *hoard_heap(void)
{
	struct heap *heap = rig_engine()->lcores[0]->runtime.heap;
	struct hoarded *hoard = NULL;

	for (size_t bytes = 1 << 20; bytes >= sizeof(*hoard);
	     bytes -= bytes > 4096 ? bytes / 2 : 16) {
		for (struct hoarded *block; (block = heap_alloc(heap, bytes)); hoard = block)
			*block = (struct hoarded){hoard, bytes};
	}
	return hoard;
}

static void free_hoard(struct hoarded *hoard)
{
	for (struct hoarded *next; hoard; hoard = next) {
		next = hoard->next;
		heap_free(rig_engine()->lcores[0]->runtime.heap, hoard, hoard->bytes);
	}
}

Test(overload, full_heap_refuses_new_calls_and_changes_but_lets_either_side_hang_up)
{
	RIG_START(.groups = {{.script = holds, .count = 2},
			     {.script = "WaitRing(); Answer(); Sleep(0.05);", .numbers = {"2"}}});

	struct phone *up = phone_call("1");
	struct phone *brief = phone_call("2");
	struct phone *late = phone_new("1");
	struct hoarded *hoard = hoard_heap();

	phone_request(late, "INVITE");
	phone_expect(late, "503");
	phone_request(up, "INVITE");
	phone_expect(up, "500");
	phone_expect(brief, "BYE");
	assert_call_is_well(up);

	free_hoard(hoard);
	phone_call("1");
	rig_finish();
}

Test(overload, answer_that_meets_a_full_heap_is_taken_when_it_comes_again)
{
	RIG_START(.groups = {
			  {.script = "Call(\"sip:1@" WIRE_PEER "\", 5); Sleep(600);", .runs = 1}});

	struct phone *phone = phone_await_call();
	const struct packet *invite = phone->read;
	struct hoarded *hoard = hoard_heap();

	phone_respond(phone, invite, 200);
	phone_expect_nothing(phone, 100);
	free_hoard(hoard);
	phone_answer(phone);
	assert_call_is_well(phone);
	rig_finish();
}

Test(overload, want_of_buffers_costs_packets_and_the_answer_is_sent_again)
{
	RIG_START(.groups = {{.script = holds},
			     {.script = "WaitRing(); Sleep(0.05); Answer(); Sleep(600);",
			      .numbers = {"2"}}});

	struct rte_mempool *pool = rig_engine()->buffers[0];
	struct rte_mbuf **hoard = spell_room(pool->size * sizeof(*hoard));
	struct phone *up = phone_call("1");
	struct phone *slow = phone_new("2");
	unsigned int count = 0;

	phone_request(slow, "INVITE");
	while (count < pool->size && (hoard[count] = rte_pktmbuf_alloc(pool)))
		count++;
	phone_expect_nothing(slow, 200);
	assert_number(RIG_COUNT(drop_no_buffer), 10 + 1);

	rte_pktmbuf_free_bulk(hoard, count);
	phone_expect(slow, "200");
	assert_call_is_well(up);
	rig_finish();
}

Test(overload, stop_ends_each_call_in_the_way_that_its_state_allows)
{
	RIG_START(.groups = {{.script = holds, .count = 3},
			     {.script = "WaitRing(); Ring(); Sleep(600);", .numbers = {"2"}},
			     {.script = "Call(\"sip:1@" WIRE_PEER "\", 600);", .runs = 1}});

	struct phone *called = phone_await_call();

	phone_respond(called, called->read, 180);

	struct phone *up = phone_call("1");
	struct phone *ringing = phone_new("2");
	struct phone *late = phone_new("1");

	phone_request(ringing, "INVITE");
	phone_expect(ringing, "180");
	engine_give_order(rig_engine(), LCORE_HANG_UP);
	phone_request(late, "INVITE");

	phone_expect(late, "503");
	phone_expect(up, "BYE");
	phone_expect(ringing, "503");
	phone_expect(called, "CANCEL");
	rig_finish();
}
