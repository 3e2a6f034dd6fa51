#include "dataplane/sip/backlog.h"

#include <rte_jhash.h>

#include "dataplane/sip/admission.h"
#include "dataplane/sip/rebuff.h"
#include "dataplane/sip/witness.h"

/* As many as one turn may bring, which is no sign of being behind. */
#define LETTERS_USUAL 256
#define SORTED_PER_TURN 512

/* Of each rank. The rest are copied to the heap, where they take a quarter of the room. */
#define FRAMES_KEPT 64

/* Of the heap, for the calls that are up. */
#define HEAP_RESERVE_BYTES (16 << 20)

/* Half of T1: past this, a backlog starts to breed retransmissions. */
#define WAIT_LIMIT_MS 250

/* With few waiting, it was a stall and they are soon served. After this, a proxy has moved on. */
#define STALL_LIMIT_MS 2000

/* A lane that has not emptied for so long is no burst, and waiting in it gains nothing. */
#define STANDING_MS 2000
#define STANDING_WAIT_LIMIT_MS 20

/*
 * If it is of new calls, that is a glut. The lane then keeps just enough for the lcore never to run
 * out, and the rest are refused as they come. A glut outlasts the sender's pauses, until for a
 * spell the lane has kept emptying.
 */
#define GLUT_DEPTH 256
#define GLUT_DEPTH_MOST (GLUT_DEPTH + LETTERS_USUAL)
#define GLUT_STANDING_MS 100
#define GLUT_SPELL_MS 1000

/* One take in so many goes to each rank in turn, so that none starves. */
#define OUT_OF_TURN 8

#define CONNECTED_MAX 16384

/* A scheduler's calls can all hang up at once. A stall of 150 ms brings 8,192 new ones. */
static const uint32_t rank_limits[SIP_RANKS] = {
	[SIP_UNDER_WAY] = 131072,
	[SIP_NEW_CALL] = 16384,
	[SIP_CHORE] = 4096,
	[SIP_STRANGER] = 4096,
};

struct sip_shelved {
	STAILQ_ENTRY(sip_shelved) link;
	struct sip_letter letter; /* with no frame, if the text is here */
	char text[];
};

static bool is_connected(const struct sip_letter *letter)
{
	return letter->arrival.path.transport != SIP_UDP;
}

/* SIP_RANKS for the ACK of a refusal that left no state, which asks nothing of us. */
static enum sip_rank rank_of(const struct sip *sip, const struct sip_letter *letter)
{
	const char *text = sip_arrival_text(&letter->arrival).at;
	struct sip_text head =
		sip_text_between(text + letter->outline.head, text + letter->outline.body);

	if (letter->admitted || letter->forwarded ||
	    sip_is_sealed(&sip->runtime->random, letter->call_hash, head))
		return SIP_UNDER_WAY;
	if (sip_text_begins(head, "ACK "))
		return SIP_RANKS;
	if (letter->barred || !sip_knows_address(sip, &letter->arrival.path.remote))
		return SIP_STRANGER;

	/* A CANCEL must not overtake its INVITE. */
	return sip_text_begins(head, "INVITE ") || sip_text_begins(head, "CANCEL ") ? SIP_NEW_CALL
										    : SIP_CHORE;
}

/* With no key, since whoever could forge an address that hashes alike could forge the same one. */
static unsigned int lane_of(const struct sip_arrival *arrival)
{
	return rte_jhash(&arrival->path.remote, sizeof(struct net_address), 0) % SIP_LANES;
}

static bool is_glutted(const struct sip *sip, const struct sip_lane *lane)
{
	return sip->runtime->clock.now_ms < lane->glutted_until_ms;
}

/* Refusals must not fill a device that media is waiting for. */
static bool is_one_too_many(const struct sip *sip, const struct sip_arrival *arrival,
			    uint32_t depth)
{
	if (!sip_text_begins(sip_arrival_text(arrival), "INVITE "))
		return false;

	const struct sip_lane *lane = &sip->backlog.ranks[SIP_NEW_CALL].lanes[lane_of(arrival)];

	return lane->count >= depth && is_glutted(sip, lane) && !net_congested(sip->net) &&
	       sip_knows_address(sip, &arrival->path.remote);
}

void sip_backlog_turn_away(struct sip *sip, struct sip_arrival *arrivals, unsigned int count)
{
	struct sip_arrival *invites[NET_BURST];
	unsigned int surplus = 0;

	for (struct sip_arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
		struct sip_text text = sip_arrival_text(arrival);

		if (is_one_too_many(sip, arrival, GLUT_DEPTH)) {
			invites[surplus++] = arrival;
		} else if (sip_text_begins(text, "ACK ") && sip_is_marked(&sip->mark, text)) {
			sip_witness(sip, SIP_SAW_ARRIVAL, &arrival->path, 0, text);
			sip_arrival_discard(arrival);
		}
	}
	sip_rebuff(sip, invites, surplus);
}

/* Those that other lcores received. This one lets fewer past, and their screening is not wasted. */
static void turn_away_screened(struct sip *sip, struct sip_letter *letters, unsigned int count)
{
	struct sip_arrival *invites[NET_BURST];
	unsigned int surplus = 0;

	for (struct sip_letter *letter = letters; letter < letters + count; letter++)
		if (!letter->admitted && !letter->barred &&
		    is_one_too_many(sip, &letter->arrival, GLUT_DEPTH_MOST))
			invites[surplus++] = &letter->arrival;
	sip_rebuff(sip, invites, surplus);
}

/* However many lanes are flooded, they leave room for another (Choudhury and Hahne, 1998). */
static bool has_room(const struct sip_backlog *backlog, enum sip_rank rank, unsigned int lane)
{
	const struct sip_lanes *lanes = &backlog->ranks[rank];

	return lanes->lanes[lane].count + 4 * lanes->count < 4 * rank_limits[rank];
}

static struct sip_shelved *wrap(struct sip *sip, const struct sip_letter *letter, bool keep_frame)
{
	struct sip_text text = sip_arrival_text(&letter->arrival);

	/* A larger one has a buffer of another pool, and keeps it. */
	bool copied = !keep_frame && text.length <= RTE_MBUF_DEFAULT_DATAROOM;
	struct sip_shelved *shelved =
		heap_alloc(sip->runtime->heap, sizeof(*shelved) + (copied ? text.length : 0));

	RTE_VERIFY(shelved);
	shelved->letter = *letter;
	if (copied) {
		memcpy(shelved->text, text.at, text.length);
		rte_pktmbuf_free(letter->arrival.frame);
		shelved->letter.arrival.frame = NULL;
	}
	return shelved;
}

/* False if the mbuf is not taken. */
static bool shelve(struct sip *sip, const struct sip_letter *letter)
{
	struct sip_backlog *backlog = &sip->backlog;
	enum sip_rank rank = rank_of(sip, letter);

	if (rank == SIP_RANKS)
		return false;

	unsigned int index = lane_of(&letter->arrival);
	struct sip_lanes *lanes = &backlog->ranks[rank];
	struct sip_lane *lane = &lanes->lanes[index];

	if (is_connected(letter) ? backlog->connected == CONNECTED_MAX
				 : !has_room(backlog, rank, index)) {
		COUNT(&sip->runtime->counters, drop_sip_shed);
		return false;
	}

	struct sip_shelved *shelved = wrap(sip, letter, lanes->count < FRAMES_KEPT);

	if (lane->count++ == 0) {
		STAILQ_INIT(&lane->shelf);
		lane->begun_ms = sip->runtime->clock.now_ms;
		lanes->occupied |= RTE_BIT64(index);
	}
	STAILQ_INSERT_TAIL(&lane->shelf, shelved, link);
	lanes->count++;
	backlog->count++;
	backlog->connected += is_connected(letter);
	return true;
}

static unsigned int shelve_burst(struct sip *sip)
{
	struct sip_letter letters[NET_BURST];
	unsigned int count =
		mailbox_take(&sip->site->letters, sip->runtime->lcore, letters, NET_BURST);

	if (sip_backlog_is_glutted(sip))
		turn_away_screened(sip, letters, count);
	for (const struct sip_letter *letter = letters; letter < letters + count; letter++)
		if (letter->arrival.frame && !shelve(sip, letter))
			rte_pktmbuf_free(letter->arrival.frame);
	return count;
}

unsigned int sip_backlog_settle(struct sip *sip)
{
	unsigned int waiting = mailbox_count(&sip->site->letters, sip->runtime->lcore);

	if (sip->backlog.count == 0 && waiting <= LETTERS_USUAL)
		return waiting;

	for (unsigned int bursts = 0; bursts < SORTED_PER_TURN / NET_BURST && waiting > 0 &&
				      heap_room(sip->runtime->heap) > HEAP_RESERVE_BYTES;
	     bursts++)
		waiting -= RTE_MIN(waiting, shelve_burst(sip));
	return waiting + sip->backlog.count;
}

static struct sip_lanes *next_rank(struct sip_backlog *backlog)
{
	bool out_of_turn = ++backlog->takes % OUT_OF_TURN == 0;
	unsigned int rank = out_of_turn ? (backlog->favoured + 1) % SIP_RANKS : 0;

	while (backlog->ranks[rank].count == 0)
		rank = (rank + 1) % SIP_RANKS;
	if (out_of_turn)
		backlog->favoured = rank;
	return &backlog->ranks[rank];
}

static struct sip_lane *next_lane(struct sip_lanes *lanes)
{
	uint64_t later = lanes->occupied & (UINT64_MAX << lanes->last << 1);

	lanes->last = rte_bsf64(later ?: lanes->occupied);
	return &lanes->lanes[lanes->last];
}

static bool unwrap(struct sip *sip, const struct sip_shelved *shelved, struct sip_letter *letter)
{
	struct sip_arrival *arrival = &letter->arrival;

	*letter = shelved->letter;
	if (arrival->frame)
		return true;

	arrival->frame = rte_pktmbuf_alloc(sip->net->buffers);
	if (!arrival->frame)
		return false;

	arrival->offset = arrival->frame->data_off;
	memcpy(rte_pktmbuf_mtod(arrival->frame, char *), shelved->text, arrival->length);
	return true;
}

static uint32_t standing_ms(const struct sip *sip, const struct sip_lane *lane)
{
	return (uint32_t)sip->runtime->clock.now_ms - lane->begun_ms;
}

static void watch_for_glut(struct sip *sip, struct sip_lane *lane)
{
	if (standing_ms(sip, lane) <= (is_glutted(sip, lane) ? GLUT_STANDING_MS : STANDING_MS))
		return;

	lane->glutted_until_ms = sip->runtime->clock.now_ms + GLUT_SPELL_MS;
	sip->backlog.glutted_until_ms = lane->glutted_until_ms;
}

static int32_t wait_limit_ms(const struct sip *sip, const struct sip_lane *lane)
{
	bool held_short = is_glutted(sip, lane) && lane->count <= GLUT_DEPTH_MOST + NET_BURST;

	return standing_ms(sip, lane) > STANDING_MS && !held_short ? STANDING_WAIT_LIMIT_MS
								   : WAIT_LIMIT_MS;
}

static bool take_shelved(struct sip *sip, struct sip_letter *letter)
{
	struct sip_backlog *backlog = &sip->backlog;
	struct sip_lanes *lanes = next_rank(backlog);
	struct sip_lane *lane = next_lane(lanes);
	struct sip_shelved *shelved = STAILQ_FIRST(&lane->shelf);
	enum sip_rank rank = lanes - backlog->ranks;

	if (!unwrap(sip, shelved, letter))
		return false;
	if (rank == SIP_NEW_CALL)
		watch_for_glut(sip, lane);

	/* What is dropped comes again, so refusing begins well before that. */
	letter->stale = lane->count > rank_limits[rank] / 2 ||
			sip_waited_ms(sip, letter) > wait_limit_ms(sip, lane);
	STAILQ_REMOVE_HEAD(&lane->shelf, link);
	if (--lane->count == 0)
		lanes->occupied &= ~RTE_BIT64(lanes->last);
	lanes->count--;
	backlog->count--;
	backlog->connected -= is_connected(letter);
	sip_free_text(sip, shelved,
		      sizeof(*shelved) +
			      (shelved->letter.arrival.frame ? 0 : letter->arrival.length));
	return true;
}

bool sip_backlog_take(struct sip *sip, struct sip_letter *letter)
{
	if (unlikely(sip->backlog.count > 0))
		return take_shelved(sip, letter);
	if (!mailbox_take(&sip->site->letters, sip->runtime->lcore, letter, 1))
		return false;

	letter->stale = sip_waited_ms(sip, letter) > STALL_LIMIT_MS;
	return true;
}

bool sip_backlog_has_room_for_connections(const struct sip *sip)
{
	return mailbox_count(&sip->site->letters, sip->runtime->lcore) + sip->backlog.connected <
	       sip_backlog_buffers(sip->runtime->lcores) / 2;
}
