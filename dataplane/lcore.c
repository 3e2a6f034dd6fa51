#include "dataplane/lcore.h"

#include <rte_cycles.h>

#include "dataplane/call/relay.h"
#include "dataplane/channel/wing.h"
#include "dataplane/net/exception.h"
#include "dataplane/net/grace.h"
#include "dataplane/runtime/waking.h"

/* Of one turn, so that none lasts much over 100 us and media is never kept waiting. */
#define RECEIVE_BURSTS 4
#define MEDIA_FRAMES 256
#define TIMERS 64
#define SIP_MESSAGES 8

/* When media has not caught up for this long, it is no passing stall, and new calls get 503. */
#define OVERLOAD_MS 400

/* The heap of SIP messages. Most of it is address space, for when peers stop answering. */
#define HEAP_BYTES (64 << 20)
#define HEAP_BYTES_PER_CALL 16384
#define HEAP_WARM_BYTES_PER_CALL 256

/* Nothing can wake a sleeping lcore for another's letter, so while those come it only naps. */
#define NAP_NS 20000
#define NAP_SPELL_MS 5

/* Likewise for a full device, but ever longer while it takes nothing: naps cost 30% of a core. */
#define BLOCKED_NAP_MOST_NS 320000

/*
 * Waking every millisecond costs a virtual machine 2% of a core, and more for the caches that go
 * cold in between. Audio is worth that. SIP over UDP and the frames of other hosts are not, unless
 * they might fill a device's ring.
 */
#define TRAFFIC_SPELL_MS 1000
#define TRICKLE_FRAMES 32

static void play_interlude(struct koo_interlude *interlude);

static int init_runtime(struct runtime *runtime, const struct lcore_site *site,
			const struct lcore_plan *plan)
{
	runtime->lcore = plan->index;
	runtime->lcores = site->roster.plan.lcores;
	runtime->random = (struct random){.key = site->key, .stream = plan->index};
	clock_set(&runtime->clock, plan->now_ns);
	runtime->timers = timer_wheel_create(runtime->clock.now_ms);
	runtime->heap = heap_create(HEAP_BYTES + (size_t)plan->calls * HEAP_BYTES_PER_CALL,
				    (size_t)plan->calls * HEAP_WARM_BYTES_PER_CALL);
	return runtime->timers && runtime->heap ? 0 : -ENOMEM;
}

int lcore_init(struct lcore *lcore, struct lcore_site *site, const struct lcore_plan *plan)
{
	struct sip_user sip_user = scheduler_sip_user(&lcore->scheduler);
	int error = init_runtime(&lcore->runtime, site, plan);

	if (error == 0)
		error = net_init(&lcore->net, &lcore->runtime, &site->network, plan->buffers);
	if (error == 0)
		error = sip_init(&lcore->sip, &lcore->net, &site->sip, &sip_user);
	if (error == 0)
		error = calls_init(&lcore->calls, &lcore->sip, &site->streams, plan->calls);
	if (error == 0)
		error = scheduler_init(&lcore->scheduler, &site->roster, &lcore->calls);
	if (error == 0)
		error = recorders_init(&lcore->recorders, &lcore->runtime, &site->spool,
				       sip_user.report, sip_user.context);
	if (error == 0 && site->cdrs.kept)
		error = cdrs_init(&lcore->cdrs, &site->cdrs, &lcore->sip, plan->calls);
	lcore->scheduler.interlude.play = play_interlude;
	lcore->calls.recorders = &lcore->recorders;
	lcore->calls.cdrs = site->cdrs.kept ? &lcore->cdrs : NULL;
	return error;
}

void lcore_fini(struct lcore *lcore)
{
	cdrs_fini(&lcore->cdrs);
	recorders_fini(&lcore->recorders);
	scheduler_fini(&lcore->scheduler);
	calls_fini(&lcore->calls);
	sip_fini(&lcore->sip);
	net_fini(&lcore->net);
	heap_destroy(lcore->runtime.heap);
	timer_wheel_destroy(lcore->runtime.timers);
}

/* A stage that finds no work takes too little time to be worth a look at the TSC. */
static inline void account(struct lcore *lcore, enum stage stage, unsigned int work)
{
	if (work == 0)
		return;

	uint64_t now = rte_rdtsc();

	counter_add(&lcore->runtime.counters.stage_ticks[stage], now - lcore->turn.stage_since);
	lcore->turn.stage_since = now;
	lcore->turn.busy = true;
}

/* A burst of SIP that was made to be dear to screen would otherwise keep it waiting. */
static void send_media_meanwhile(struct lcore *lcore)
{
	struct clock *clock = &lcore->runtime.clock;

	if (!lcore->read_clock_ns)
		return;

	clock_set(clock, lcore->read_clock_ns(lcore));
	if (lcore->calls.streams.caught_up_ms < clock->now_ms)
		account(lcore, STAGE_MEDIA, streams_send(&lcore->calls.streams, 4 * MEDIA_FRAMES));
}

static void receive_sip(struct lcore *lcore, const struct net_datagram *datagrams,
			unsigned int count)
{
	uint32_t *bytes = &lcore->turn.sip_bytes;
	unsigned int first = 0;

	account(lcore, STAGE_RECEIVE, count);
	for (unsigned int i = 0; i < count; *bytes += datagrams[i++].length) {
		if (*bytes == 0 || *bytes + datagrams[i].length <= SIP_INTAKE_BYTES)
			continue;

		sip_intake_datagrams(&lcore->sip, datagrams + first, i - first);
		account(lcore, STAGE_SIP, count);
		send_media_meanwhile(lcore);
		first = i;
		*bytes = 0;
	}
	sip_intake_datagrams(&lcore->sip, datagrams + first, count - first);
	account(lcore, STAGE_SIP, count);
}

static unsigned int receive_burst(struct lcore *lcore, unsigned int queue)
{
	struct net_datagram datagrams[NET_BURST];
	struct net_datagram messages[NET_BURST];
	unsigned int count;
	unsigned int media = 0;
	unsigned int frames = net_receive(&lcore->net, queue, datagrams, &count);

	for (unsigned int i = 0; i < count; i++) {
		if (unlikely(datagrams[i].path.local_port == lcore->sip.site->plan.port)) {
			messages[i - media] = datagrams[i];
			continue;
		}

		if (unlikely(media < i))
			datagrams[media] = datagrams[i];
		media++;
	}

	if (media > 0)
		streams_receive(&lcore->calls.streams, datagrams, media);
	if (media < count)
		receive_sip(lcore, messages, count - media);
	return frames;
}

/* What is relayed cannot wait in the pacer, so while the only port is behind it waits in that. */
static bool holds_back_input(const struct lcore *lcore)
{
	return lcore->calls.streams.relaying_count > 0 && lcore->net.network->port_count == 1 &&
	       lcore->net.queues[0].waiting > NET_QUEUE_DEPTH / 2;
}

static unsigned int receive(struct lcore *lcore)
{
	unsigned int first = holds_back_input(lcore) ? 1 : 0; /* past the port's, to the loop */
	unsigned int total = 0;

	for (unsigned int queue = first; queue < lcore->net.queue_count; queue++) {
		unsigned int limit = total + RECEIVE_BURSTS * NET_BURST;
		unsigned int frames;

		/* Some drivers give no more than 32 at a time, however many wait. */
		do {
			frames = receive_burst(lcore, queue);
			total += frames;
		} while (frames >= NET_BURST / 2 && total < limit);
	}

	if (total < RECEIVE_BURSTS * NET_BURST)
		lcore->emptied_ms = lcore->runtime.clock.now_ms;

	total += net_poll(&lcore->net) + net_exceptions_poll(&lcore->net);
	for (unsigned int i = 0; i < RECEIVE_BURSTS && lcore->runtime.lcores > 1; i++)
		total += streams_poll(&lcore->calls.streams) + relay_poll(&lcore->calls.streams) +
			 wings_poll(&lcore->scheduler);
	return total;
}

static uint32_t calls_up(const struct runtime *runtime)
{
	const uint64_t *counts = runtime->counters.values;

	return counts[COUNTER_calls_begun] - counts[COUNTER_calls_ended];
}

static enum sip_load load_of(const struct lcore *lcore)
{
	const struct runtime *runtime = &lcore->runtime;

	if (lcore->scheduler.stopping || streams_are_laden(&lcore->calls.streams) ||
	    runtime->clock.now_ms - lcore->calls.streams.caught_up_ms > OVERLOAD_MS)
		return SIP_OVERLOADED;
	return strain_admits(&runtime->strain, calls_up(runtime)) ? SIP_EASY : SIP_FULL;
}

/* While packets are due, SIP has one turn in each millisecond, and then what they leave. */
static unsigned int sip_budget(struct lcore *lcore)
{
	uint64_t now_ms = lcore->runtime.clock.now_ms;

	if (lcore->calls.streams.caught_up_ms < now_ms && lcore->sip_turn_ms == now_ms &&
	    !net_congested(&lcore->net))
		return 0;

	lcore->sip_turn_ms = now_ms;
	return SIP_MESSAGES;
}

static void drain(struct lcore *lcore)
{
	__atomic_store_n(&lcore->sip.draining, true, __ATOMIC_RELEASE);
	__atomic_store_n(&lcore->wound_up,
			 calls_up(&lcore->runtime) == 0 && lcore->scheduler.winding_up_count == 0,
			 __ATOMIC_RELAXED);
}

static void obey(struct lcore *lcore)
{
	enum lcore_order order = __atomic_load_n(&lcore->order, __ATOMIC_RELAXED);

	if (unlikely(order == LCORE_DRAIN))
		drain(lcore);
	else if (unlikely(order != LCORE_RUN))
		scheduler_stop(&lcore->scheduler);
}

/* All of a turn but its scripts. */
static void serve_calls(struct lcore *lcore, uint64_t now_ns)
{
	struct runtime *runtime = &lcore->runtime;

	clock_set(&runtime->clock, now_ns);
	lcore->turn.sip_bytes = 0;
	obey(lcore);
	scheduler_follow_generation(&lcore->scheduler);

	account(lcore, STAGE_RECEIVE, receive(lcore));
	account(lcore, STAGE_MEDIA, streams_send(&lcore->calls.streams, MEDIA_FRAMES));
	account(lcore, STAGE_TIMERS,
		timer_wheel_run(runtime->timers, runtime->clock.now_ms, TIMERS));
	account(lcore, STAGE_SIP, sip_process(&lcore->sip, sip_budget(lcore), load_of(lcore)));
	account(lcore, STAGE_MEDIA, recorders_poll(&lcore->recorders));
	lcore->scheduler.deferred_calls = 0;
}

static void play_interlude(struct koo_interlude *interlude)
{
	struct lcore *lcore = container_of(interlude, struct lcore, scheduler.interlude);

	account(lcore, STAGE_SCRIPTS, 1);
	serve_calls(lcore, lcore->read_clock_ns ? lcore->read_clock_ns(lcore)
						: lcore->runtime.clock.now_ns);
	net_flush(&lcore->net);
}

bool lcore_step(struct lcore *lcore, uint64_t now_ns)
{
	lcore->turn.stage_since = rte_rdtsc();
	lcore->turn.busy = false;

	serve_calls(lcore, now_ns);
	account(lcore, STAGE_SCRIPTS, scheduler_run(&lcore->scheduler));
	net_flush(&lcore->net);
	return lcore->turn.busy;
}

uint64_t lcore_next_ms(const struct lcore *lcore, uint64_t limit_ms)
{
	if (scheduler_is_sweeping(&lcore->scheduler) || net_is_waiting(&lcore->net))
		return lcore->runtime.clock.now_ms + 1;

	return timer_wheel_next_ms(lcore->runtime.timers,
				   streams_next_ms(&lcore->calls.streams, limit_ms));
}

/* Until when a count that has lately moved keeps the lcore alert. */
struct vigil {
	uint64_t count;
	uint64_t until_ms;
};

struct vigils {
	struct vigil errands;
	struct vigil frames;
	uint64_t patient; /* frames that can wait, as of the last rest */
	uint64_t trickled; /* those of them that came few at a time */
	uint64_t sent; /* frames, as of the last nap for a full device */
	uint64_t blocked_nap_ns;
};

static bool keeps_vigil(struct vigil *vigil, uint64_t count, uint64_t now_ms, uint64_t spell_ms)
{
	if (vigil->count != count)
		*vigil = (struct vigil){count, now_ms + spell_ms};
	return now_ms < vigil->until_ms;
}

/* All that have come so far, but for a trickle of those that can wait. */
static uint64_t pressing_frames(const struct runtime *runtime, struct vigils *vigils)
{
	const uint64_t *counts = runtime->counters.values;
	uint64_t patient = counts[COUNTER_sip_received] + counts[COUNTER_drop_not_ours];

	if (patient - vigils->patient <= TRICKLE_FRAMES)
		vigils->trickled += patient - vigils->patient;
	vigils->patient = patient;
	return counts[COUNTER_frames_received] - vigils->trickled;
}

static uint64_t blocked_nap_ns(const struct runtime *runtime, struct vigils *vigils)
{
	uint64_t sent = runtime->counters.values[COUNTER_frames_sent];
	uint64_t nap_ns = sent == vigils->sent ? 2 * vigils->blocked_nap_ns : 0;

	vigils->sent = sent;
	vigils->blocked_nap_ns = RTE_MIN(nap_ns ?: NAP_NS, (uint64_t)BLOCKED_NAP_MOST_NS);
	return vigils->blocked_nap_ns;
}

/* Devices and mailboxes are polled, so how long to sleep is a bet on when they will next have work.
 */
static uint64_t wake_up_ns(const struct lcore *lcore, struct vigils *vigils, bool *dozes)
{
	const struct scheduler *scheduler = &lcore->scheduler;
	const struct runtime *runtime = &lcore->runtime;
	uint64_t now_ms = runtime->clock.now_ms;

	if (keeps_vigil(&vigils->errands, scheduler->errands.crossed, now_ms, NAP_SPELL_MS) ||
	    (scheduler->has_urgent && runtime->lcores > 1))
		return runtime->clock.now_ns + NAP_NS;
	if (net_congested(&lcore->net))
		return runtime->clock.now_ns + blocked_nap_ns(runtime, vigils);

	/* With several lcores, what the others receive may be for this one. */
	if (runtime->lcores > 1 || keeps_vigil(&vigils->frames, pressing_frames(runtime, vigils),
					       now_ms, TRAFFIC_SPELL_MS))
		return (now_ms + 1) * NS_PER_MS;

	*dozes = true;
	return lcore_next_ms(lcore, RTE_ALIGN_MUL_CEIL(now_ms + 1, PACER_DOZE_MS)) * NS_PER_MS;
}

static void rest(struct lcore *lcore, struct vigils *vigils)
{
	bool dozes = false;
	uint64_t until_ns = wake_up_ns(lcore, vigils, &dozes);

	lcore->calls.streams.pacer.dozing = dozes;
	net_grace_leave(lcore->runtime.lcore);
	executors_sleep(&lcore->scheduler.executors, until_ns);
	net_grace_enter(lcore->runtime.lcore);
}

static void sample_strain(struct lcore *lcore)
{
	struct runtime *runtime = &lcore->runtime;
	const uint64_t *counts = runtime->counters.values;
	const struct pacer *pacer = &lcore->calls.streams.pacer;
	uint64_t audio_ms = pacer->tick_ms - pacer->skipped_ms;

	if (!strain_wants_sample(&runtime->strain, audio_ms))
		return;

	struct strain_sample sample = {
		.audio_ms = audio_ms,
		.frames = counts[COUNTER_frames_received],
		.call_frames = counts[COUNTER_rtp_received] + counts[COUNTER_rtp_handed_off] +
			       counts[COUNTER_rtcp_received],
		.calls = calls_up(runtime),
		.behind_ms = runtime->clock.now_ms -
			     RTE_MIN(lcore->calls.streams.caught_up_ms, lcore->emptied_ms),
	};

	strain_add_sample(&runtime->strain, &sample);
}

static bool step_under_strain(struct lcore *lcore, uint64_t now_ns, double ns_per_tick)
{
	const uint64_t *ticks = lcore->runtime.counters.stage_ticks;
	uint64_t receiving = ticks[STAGE_RECEIVE];
	uint64_t sending = ticks[STAGE_MEDIA];
	bool busy = lcore_step(lcore, now_ns);

	strain_add_turn(&lcore->runtime.strain,
			(uint64_t)((double)(ticks[STAGE_RECEIVE] - receiving) * ns_per_tick),
			(uint64_t)((double)(ticks[STAGE_MEDIA] - sending) * ns_per_tick));
	sample_strain(lcore);
	return busy;
}

static uint64_t system_clock_ns(const struct lcore *lcore __rte_unused)
{
	return clock_system_ns(CLOCK_MONOTONIC);
}

void lcore_run(struct lcore *lcore, bool poll)
{
	struct runtime *runtime = &lcore->runtime;
	uint64_t now_ns = clock_system_ns(CLOCK_MONOTONIC);
	double ns_per_tick = (double)NS_PER_SECOND / (double)rte_get_tsc_hz();
	struct vigils vigils = {0};

	lcore->read_clock_ns = system_clock_ns;
	waking_ask_punctual();
	net_grace_enter(runtime->lcore);
	while (__atomic_load_n(&lcore->order, __ATOMIC_RELAXED) != LCORE_QUIT) {
		uint64_t began_ns = now_ns;
		bool busy = step_under_strain(lcore, now_ns, ns_per_tick);

		net_grace_pass(runtime->lcore);
		if (!busy && !poll)
			rest(lcore, &vigils);

		now_ns = clock_system_ns(CLOCK_MONOTONIC);
		if (busy)
			COUNT_MANY(&runtime->counters, busy_ns, now_ns - began_ns);
	}
	net_grace_leave(runtime->lcore);
}
