#include "tests/dataplane/channel/guest.h"
#include "tests/harness/party.h"
#include "tests/queue/centre.h"

#define JOINS "Queue(Called(), {announce: 0});"
#define TELLS(options) "r = Queue(Called(), " options "); Log(Caller(), r.cause, Round(r.waited));"

/* With the distributor on another scheduler. The simulation tries the other arrangements. */
#define ONCE(name)                                           \
	static void name(unsigned int lcores, bool threads); \
	Test(queue, name, .fini = rig_finish)                \
	{                                                    \
		name(2, false);                              \
	}                                                    \
	static void name(unsigned int lcores, bool threads)

static void assert_rang_at(const struct phone *agent, uint64_t ms)
{
	cr_assert(agent->read->at_ms + 20 >= ms && agent->read->at_ms <= ms + 20,
		  "it rang at %lu ms, not %lu", agent->read->at_ms, ms);
}

ONCE(longest_idle_goes_by_the_end_of_the_last_call)
{
	CENTRE(JOINS, "{q: {agents: [A, B], wrap_up: 0}}", "");
	caller_named("1", "q");
	struct phone *a = agent_answers("a", "1");

	caller_named("2", "q");
	phone_hang_up(agent_answers("b", "2"));
	rig_advance(10);
	phone_hang_up(a);
	rig_advance(10);
	caller_named("3", "q");
	agent_rings("b", "3");
}

ONCE(round_robin_takes_turns_however_long_the_calls)
{
	CENTRE(JOINS, "{q: {agents: [A, B], wrap_up: 0, strategy: 'round_robin'}}", "");
	caller_named("1", "q");
	struct phone *a = agent_answers("a", "1");

	caller_named("2", "q");
	phone_hang_up(agent_answers("b", "2"));
	rig_advance(10);
	phone_hang_up(a);
	rig_advance(10);
	caller_named("3", "q");
	phone_hang_up(agent_answers("a", "3"));
	caller_named("4", "q");
	agent_rings("b", "4");
}

ONCE(a_step_of_the_wall_clock_changes_no_wait_or_wrap_up)
{
	CENTRE(TELLS("{announce: 0, max_wait: Int(Caller())}"), "{q: {agents: [A], wrap_up: 10}}",
	       "");
	caller_named("90", "q");
	struct phone *a = agent_answers("a", "90");

	caller_named("5", "q");
	caller_named("60", "q");
	phone_hang_up(a);
	rig_advance(1000);
	assert_text(rig_log(), "90 answered 0\n");

	engine_set_unix_offset(rig_engine(), (RIG_UNIX_SECONDS + 9000) * NS_PER_SECOND);
	assert_nobody_rings(2000);
	engine_set_unix_offset(rig_engine(), (RIG_UNIX_SECONDS - 9000) * NS_PER_SECOND);
	assert_nobody_rings(6000);
	assert_text(rig_log(), "5 timeout 5\n");
	agent_answers("a", "60");
}

ONCE(ring_all_frees_the_others_as_soon_as_one_answers)
{
	CENTRE("Log(Queue('q').agent == B);", "{q: {agents: [A, B], strategy: 'ring_all'}}", "");
	caller_named("1", "q");
	struct phone *a = agent_rings("a", "1");
	struct phone *b = agent_rings("b", "1");

	caller_named("2", "q");
	assert_nobody_rings(2000);
	phone_answer(b);
	agent_is_cancelled(a);
	agent_rings("a", "2");
	assert_nobody_rings(5000);
	phone_hang_up(b);
	rig_advance(10);
	assert_text(rig_log(), "true\n");
}

ONCE(priority_comes_first_and_then_arrival_across_queues)
{
	CENTRE("Queue(Called(), {priority: Caller() == 'vip' ? 2 : null});",
	       "{q: {agents: [A], wrap_up: 0}, r: {agents: [A], wrap_up: 0},"
	       "urgent: {agents: [A], wrap_up: 0, priority: 1}}",
	       "");
	caller_named("0", "q");
	struct phone *a = agent_answers("a", "0");

	caller_named("1", "r");
	caller_named("2", "q");
	caller_named("3", "r");
	caller_named("u", "urgent");
	caller_named("vip", "q");
	rig_advance(10);
	for (const char *const *next = (const char *[]){"vip", "u", "1", "2", "3", NULL}; *next;
	     next++) {
		phone_hang_up(a);
		a = agent_answers("a", *next);
	}
}

ONCE(a_skill_finds_its_best_agent_and_holds_up_no_other_caller)
{
	CENTRE("Log(Queue('q', {skill: Called() == 'any' ? null : Called()}).cause);",
	       "{q: {skills: ['sales']}}, {'sip:x@" WIRE_PEER "': {skills: ['zh']},"
	       "(A): {skills: ['sales']}, (B): {skills: {sales: 1, zh: 1}},"
	       "(C): {skills: {sales: 1, zh: 5}}}",
	       "");
	caller_named("1", "zh");
	agent_answers("c", "1");
	caller_named("2", "zh");
	agent_answers("b", "2");
	caller_named("3", "zh");
	assert_nobody_rings(100);
	caller_named("4", "any");
	agent_answers("a", "4");
	caller_named("5", "fr");
	assert_nobody_rings(100);
	assert_text(rig_log(), "no_agents\n");
}

ONCE(nothing_cuts_short_the_wrap_up_of_an_agent_in_two_queues)
{
	CENTRE(JOINS, "{q: {agents: [A], wrap_up: 9}, r: {agents: [A], wrap_up: 0}}",
	       "Sleep(2); AgentPause(A); AgentPause(A, false); AgentLogout(A);"
	       "Log(AgentLogin(A).state);");
	caller_named("1", "q");
	struct phone *a = agent_answers("a", "1");

	caller_named("2", "r");
	phone_hang_up(a);
	uint64_t ended_ms = rig_now_ms();

	caller_named("3", "r");
	assert_nobody_rings(3000);
	cr_assert(rig_reload(DESK, ""));
	assert_nobody_rings(2000);
	break_distributor();
	assert_rang_at(agent_rings("a", "2"), ended_ms + 9000);
	assert_text(rig_log(), "wrap_up\n");
	assert_has(rig_errors(), "broken on purpose");
}

/* OnHangup keeps the run alive, so that only the end of the call can have freed the agent. */
#define LINGERS                                                               \
	"Queue('q', {announce: 0, accept: Called() == 'accept' ? '1' : ''});" \
	"function OnHangup() { Sleep(25); }"

EVERYWHERE(queue, no_agent_is_rung_for_a_caller_who_has_left_at_any_stage)
{
	CENTRE(LINGERS, "{q: {agents: [A], wrap_up: 2, ring: 3, retry: 4}}",
	       "Sleep(60); Log(Metric('queue_calls_total', {queue: 'q', outcome: 'abandoned'}),"
	       "QueueStatus('q').waiting, AgentStatus(A).state);");

	/* While it rings. */
	struct phone *caller = caller_named("1", "q");
	struct phone *a = agent_rings("a", "1");

	phone_hang_up(caller);
	agent_is_cancelled(a);

	/* As the agent answers, so that the CANCEL and the 200 cross. */
	caller = caller_named("2", "q");
	a = agent_rings("a", "2");
	phone_put(caller, phone_compose(caller, "BYE", ""));
	phone_respond(a, a->read, 200);
	phone_expect(a, "CANCEL");
	phone_expect(a, "ACK");
	phone_respond(a, phone_expect(a, "BYE"), 200);

	/* Before the agent has pressed the key. */
	caller = caller_named("3", "accept");
	a = agent_answers("a", "3");
	phone_hang_up(caller);
	phone_respond(a, phone_expect(a, "BYE"), 200);

	/* Between two tries. */
	caller = caller_named("4", "q");
	agent_is_cancelled(agent_rings("a", "4"));
	phone_hang_up(caller);
	assert_nobody_rings(5000);

	/* While it waits; while they talk; and during the wrap-up. */
	caller = caller_named("5", "q");
	a = agent_answers("a", "5");
	phone_hang_up(caller_named("6", "q"));
	struct phone *last = caller_named("7", "q");

	phone_hang_up(caller);
	phone_respond(a, phone_expect(a, "BYE"), 200);
	assert_nobody_rings(1900);
	phone_hang_up(last);

	/* Before its ACK, when it has a ticket and has not yet asked. */
	caller = phone_new("q");
	phone_request(caller, "INVITE");
	phone_expect(caller, "200");
	phone_request(caller, "BYE");
	assert_nobody_rings(61000);
	assert_text(rig_log(), "6 0 free\n");
}

/* The caller's BYE is put a millisecond later each time, from before the offer until after it. */
ONCE(a_hang_up_that_crosses_the_offer_rings_nobody_afterwards)
{
	CENTRE(LINGERS, "{q: {agents: [A], wrap_up: 1}}", "");

	for (unsigned int ms = 997; ms < 1002; ms++) {
		caller_named("1", "q");
		struct phone *a = agent_answers("a", "1");
		struct phone *caller = caller_named("2", "q");

		phone_hang_up(a);
		rig_advance(ms);
		const struct packet *before = wire.last;

		phone_hang_up(caller);
		rig_advance(10);
		FOR_EACH_PACKET (packet, before)
			cr_assert(packet->kind != PACKET_SIP ||
				  !spell_starts(packet->text, "INVITE") ||
				  packet->at_ms <= caller->read->at_ms);
		FOR_EACH_PACKET (packet, a->read) {
			if (packet->kind == PACKET_SIP && spell_starts(packet->text, "INVITE")) {
				agent_is_cancelled(agent_rings("a", "2"));
				break;
			}
		}
		assert_nobody_rings(2000);
	}
}

ONCE(an_agent_who_does_not_answer_is_passed_over_and_then_sent_away)
{
	CENTRE(TELLS("{}"), "{q: {agents: [A, B], ring: 2, retry: 1, misses: 2, wrap_up: 0}}",
	       "Sleep(20); Log(AgentStatus(A).state); AgentLogout(B); Sleep(30);"
	       "Log(AgentLogin(A).state);");
	caller_named("1", "q");
	struct phone *a = agent_rings("a", "1");

	agent_is_cancelled(a);
	agent_answers("b", "1");
	caller_named("2", "q");
	a = agent_rings("a", "2");
	phone_respond(a, a->read, 486);
	assert_nobody_rings(51000);
	assert_text(rig_log(), "away\n2 no_agents 30\nfree\n");
}

ONCE(a_dead_phone_does_not_get_every_impatient_caller)
{
	CENTRE(JOINS, "{q: {agents: [A, B]}}", "");
	struct phone *caller = caller_named("1", "q");
	struct phone *a = agent_rings("a", "1");

	phone_hang_up(caller);
	agent_is_cancelled(a);
	assert_nobody_rings(2000);
	caller_named("2", "q");
	agent_rings("b", "2");
}

ONCE(a_miss_counts_even_if_the_caller_then_times_out)
{
	CENTRE("Log(Keys(Queue('q')));", "{q: {agents: [A, B], ring: 3, max_wait: 2}}",
	       "Sleep(9); Log(AgentStatus(A).state);");
	caller_named("1", "q");
	agent_is_cancelled(agent_rings("a", "1"));
	assert_nobody_rings(11000);
	caller_named("2", "q");
	agent_rings("b", "2");
	assert_text(rig_log(), "[\"cause\", \"waited\"]\nresting\n");
}

EVERYWHERE(queue, an_exit_key_ends_the_ringing_and_no_other_agent_is_rung)
{
	CENTRE("r = Queue('q'); Getkeys(k, 1, 1); Log(r.cause, r.key, k);",
	       "{q: {agents: [A, B], exit_keys: '9'}}", "");
	struct phone *caller = caller_named("1", "q");
	struct phone *a = agent_rings("a", "1");

	phone_press(caller, "192");
	agent_is_cancelled(a);
	assert_nobody_rings(2000);
	assert_text(rig_log(), "key 9 2\n");
}

ONCE(an_exit_key_goes_to_the_agent_once_they_talk)
{
	CENTRE("if (Called() == 'q') Log(Queue('q').cause);"
	       "else { Getkeys(k, 2, 5); Log(k); }",
	       "{q: {agents: ['1'], exit_keys: '9'}}", "");
	struct phone *caller = caller_named("1", "q");

	rig_advance(100);
	phone_press(caller, "99");
	rig_advance(500);
	assert_text(rig_log(), "99\nanswered\n");
}

ONCE(other_keys_hide_no_exit_key_and_answer_no_later_question)
{
	CENTRE("Log(Queue(Called(), {announce: 0}).cause, Getkeys(k, 1, 0));",
	       "{q: {agents: [A]}, r: {wait_for_agents: true, exit_keys: '9'}}", "");
	struct phone *caller = caller_named("1", "q");
	struct phone *a = agent_rings("a", "1");

	phone_press(caller, "00");
	phone_answer(a);
	rig_advance(10);
	phone_hang_up(a);

	caller = caller_named("2", "r");
	for (int i = 0; i < 7; i++)
		phone_press(caller, "0000000000");
	phone_press(caller, "9");
	rig_advance(100);
	assert_text(rig_log(), "answered timeout\nkey timeout\n");
}

ONCE(an_agent_who_transfers_the_caller_is_free_after_the_wrap_up)
{
	static struct sip_account users[2];

	users[0] = user_named("ann");
	users[1] = user_named("bob");
	CENTRE(TELLS("{}"), "{q: {agents: ['ann'], wrap_up: 1, wait_for_agents: true}}", "",
	       USERS(users), .networks = WIRE_PEER "/32");
	phone_register("ann", "198.51.100.21");
	phone_register("bob", "198.51.100.22");
	rig_advance(2000);
	caller_named("1", "q");
	struct phone *ann = phone_await("INVITE");

	phone_answer(ann);
	caller_named("2", "q");
	ann->headers = "Refer-To: <sip:bob@" WIRE_ENGINE ">\r\n";
	phone_request(ann, "REFER");
	struct phone *bob = phone_await("INVITE");

	phone_answer(bob);
	uint64_t transferred_ms = rig_now_ms();

	ann = phone_await("INVITE");
	assert_has(header_of(ann->read, "From"), "<sip:2@");
	assert_rang_at(ann, transferred_ms + 1000);
	assert_text(rig_log(), "");
	phone_hang_up(bob);
	rig_advance(10);
	assert_text(rig_log(), "1 answered 0\n");
}

ONCE(an_agent_who_has_a_caller_from_an_error_handler_gets_no_other)
{
	CENTRE("Assert(Caller() != '1'); Queue('q'); function OnError(why) { Queue('q'); }",
	       "{q: {agents: [A], wrap_up: 0}}", "");
	struct phone *caller = caller_named("1", "q");
	struct phone *a = agent_answers("a", "1");

	caller_named("2", "q");
	assert_nobody_rings(5000);
	phone_hang_up(caller);
	phone_respond(a, phone_expect(a, "BYE"), 200);
	agent_rings("a", "2");
	assert_has(rig_errors(), "error");
}

ONCE(an_agent_is_offered_calls_only_while_a_phone_is_registered)
{
	static struct sip_account users[1];

	users[0] = user_named("1001");
	CENTRE(TELLS("{}"),
	       "{q: {agents: ['1001']}, patient: {agents: [1001], wait_for_agents: true}}",
	       "Sleep(1); Log(AgentStatus(1001).state);", USERS(users),
	       .networks = WIRE_PEER "/32");
	caller_named("1", "q");
	caller_named("2", "patient");
	assert_nobody_rings(5000);
	assert_text(rig_log(), "1 no_agents 0\nunreachable\n");

	phone_register("1001", "198.51.100.20");
	assert_has(header_of(phone_await_call()->read, "From"), "<sip:2@");
	cr_assert_lt(rig_now_ms(), 6600);
}

ONCE(a_phone_that_has_only_just_registered_gets_the_call)
{
	static struct sip_account users[1];

	users[0] = user_named("1001");
	CENTRE(JOINS, "{q: {agents: ['1001']}}", "", USERS(users), .networks = WIRE_PEER "/32");
	rig_advance(10);
	phone_register("1001", "198.51.100.20");
	caller_named("1", "q");
	assert_has(header_of(phone_await_call()->read, "From"), "<sip:1@");
}

ONCE(a_caller_overflows_by_time_by_length_or_by_a_key)
{
	CENTRE("r = Queue('q', {music: 'a.wav'}); Log(Caller(), r.cause, r.key, Round(r.waited));"
	       "Play('b.wav');",
	       "{q: {agents: [A], max_wait: 4, max_callers: 2, exit_keys: '9#', announce: 0}}",
	       "Sleep(9); Log(QueueStatus('q').waiting,"
	       "Round(Metric('queue_service_level', {queue: 'q'}), 2),"
	       "Metric('queue_wait_seconds', {queue: 'q', outcome: 'timeout'}).count);");
	caller_named("1", "q");
	agent_answers("a", "1");
	struct phone *patient = caller_named("2", "q");
	struct phone *pressing = caller_named("3", "q");

	caller_named("4", "q");
	phone_press(pressing, "1#");
	phone_hang_up(caller_named("5", "q"));
	assert_nobody_rings(10000);

	assert_text(rig_log(), "4 full null 0\n3 key # 0\n2 timeout null 4\n0 0.33 1\n");
	cr_assert(phone_heard_prompt(patient, "a.wav") && phone_heard_prompt(patient, "b.wav"));
}

ONCE(an_agent_who_comes_free_cuts_an_announcement_short)
{
	CENTRE("Queue('q', {position_text: 'A long story, and you are number # of all who "
	       "wait.'});",
	       "{q: {agents: [A], wrap_up: 0}}", "");
	caller_named("1", "q");
	struct phone *a = agent_answers("a", "1");

	caller_named("2", "q");
	rig_advance(500);
	phone_hang_up(a);
	uint64_t freed_ms = rig_now_ms();

	assert_rang_at(agent_rings("a", "2"), freed_ms);
}

ONCE(the_scripts_own_messages_are_left_alone)
{
	CENTRE("Send(Channel(), 1); Queue('q', {max_wait: 3}); Send(Channel(), 2);"
	       "while (Receive(message, 3)) Log(message);",
	       "{q: {wait_for_agents: true}}", "Send('g0', 3);");
	caller_named("1", "q");
	rig_advance(1000);
	cr_assert(rig_reload(DESK, ""));
	rig_advance(3000);
	cr_assert(rig_reload(DESK, ""));
	rig_advance(9000);
	assert_text(rig_log(), "1\n2\n3\n");
}

static void keep_places(unsigned int lcores, bool threads, bool reloads)
{
	CENTRE(JOINS, "{q: {agents: [A, B, C], wrap_up: 0}}",
	       "AgentPause(C); Sleep(4); for (a in [A, B, C]) Log(AgentStatus(a).state);"
	       "Log(QueueStatus('q').waiting);");
	rig_advance(200);
	caller_named("1", "q");
	struct phone *a = agent_answers("a", "1");

	caller_named("2", "q");
	struct phone *b = agent_rings("b", "2");

	for (int i = 3; i < 9; i++)
		caller_named(spell("%d", i), "q");
	if (reloads)
		cr_assert(rig_reload(INBOUND, "WaitRing(); Queue('q');"));
	else
		break_distributor();
	rig_advance(1100);
	caller_named("9", "q");
	assert_nobody_rings(3500);
	assert_text(rig_log(), "talking\nringing\npaused\n7\n");

	phone_respond(b, b->read, 486);
	rig_advance(10);
	for (int i = 2; i < 10; i++) {
		phone_hang_up(a);
		a = agent_answers("a", spell("%d", i));
	}
	assert_has(rig_errors(), reloads ? "" : "broken on purpose");
}

ONCE(callers_and_agents_keep_their_places_through_a_reload)
{
	keep_places(lcores, threads, true);
}

ONCE(callers_and_agents_keep_their_places_when_the_distributor_fails)
{
	keep_places(lcores, threads, false);
}

ONCE(what_follows_distribute_strands_nobody_at_a_reload)
{
	CENTRE(JOINS, "{q: {wait_for_agents: true}}); Sleep(3600", "");
	caller_named("1", "q");
	cr_assert(rig_reload(DISTRIBUTOR, AGENTS "Distribute({q: {agents: [A]}});"));
	agent_rings("a", "1");
}

ONCE(a_reload_that_breaks_or_removes_the_queue_lets_its_callers_go)
{
	CENTRE(TELLS("{}"), "{q: {wait_for_agents: true}, r: {wait_for_agents: true}}", "");
	caller_named("1", "q");
	caller_named("2", "r");
	cr_assert(rig_reload(DISTRIBUTOR, "Distribute({r: {wait_for_agents: true}});"));
	rig_advance(3000);
	cr_assert(rig_reload(DISTRIBUTOR, "plan = {r: {wrapup: 1}}; Distribute(plan);"));
	rig_advance(12000);

	assert_text(rig_log(), "1 no_agents 1\n2 unavailable 14\n");
	assert_has(rig_errors(), "queue \"r\": there is no setting \"wrapup\"");
	cr_assert(rig_reload(DISTRIBUTOR, "WaitRing();"));
}

ONCE(a_call_that_the_script_made_can_wait_and_hang_up)
{
	CENTRE("", "{q: {agents: [A]}}",
	       "for (i = 0; i < 2; i++) { Call(C, 9); Log(Queue('q').cause); }"
	       "Log(Queue('q').cause, Metric('queue_calls_total', {queue: 'q', outcome: "
	       "'abandoned'}));");
	struct phone *customer = phone_await_call();

	phone_answer(customer);
	struct phone *a = phone_await_call();

	phone_respond(a, a->read, 180);
	phone_hang_up(customer);
	phone_expect(a, "CANCEL");
	customer = phone_await_call();
	phone_answer(customer);
	rig_advance(100);
	phone_hang_up(customer);
	rig_advance(100);
	assert_text(rig_log(), "hangup\nhangup\nhangup 2\n");
}

ONCE(a_supervisor_whispers_to_the_agent_and_hears_no_more_than_that_call)
{
	CENTRE("if (Called() == 'boss') { Answer(); Log(Supervise(B), Supervise(A, {whisper: "
	       "true})); }"
	       "else Queue('q'); Sleep(60);",
	       "{q: {agents: [A, B]}}", "");
	struct guest *caller = GUEST("q", .codec = CODEC_PCMA, .hz = 400);
	struct guest *agent =
		guest_on(phone_await_call(), &(struct guest){.codec = CODEC_PCMA, .hz = 700});

	phone_answer(agent->phone);
	rig_advance(10);
	struct guest *supervisor = GUEST("boss", .codec = CODEC_PCMA, .hz = 1150);

	guests_talk(600);
	ASSERT_HEARS(supervisor, caller, agent);
	ASSERT_HEARS(agent, caller, supervisor);
	ASSERT_HEARS(caller, agent);

	guest_hang_up(agent);
	guests_talk(600);
	ASSERT_HEARS_NOBODY(supervisor);
	assert_text(rig_log(), "gone left\n");
}

Test(queue, mistakes_are_errors_that_name_the_setting, .fini = rig_finish)
{
	const char *const cases[][2] = {
		{"Distribute(Late(['q']));", "must be maps from names to settings"},
		{"Distribute({q: {strategy: Late('fair')}});", "one of longest_idle, round_robin"},
		{"Distribute({q: {agents: Late('1001')}});", "\"agents\" must be an array"},
		{"Distribute({q: {agents: ['1@nowhere']}});", "no trunk \"nowhere\""},
		{"Distribute({q: {exit_keys: Late('x')}});", "\"exit_keys\" must be keys"},
		{"Distribute({q: {}}, {a: {skills: Late({zh: 'high'})}});",
		 "agent \"a\": \"skills\""},
		{"Queue('q', {max_wait: Late(-1)});", "Queue: \"max_wait\" must be a number that"},
		{"Queue('q', Late({wrap_up: 1}));", "Queue: there is no setting \"wrap_up\""},
	};

	assert_each_fails(cases, RTE_DIM(cases));
}
