#include "dataplane/sip/intake.h"

#define RESERVE_SHARE 16

/* False if the mbuf is not taken. */
static bool post(struct sip *sip, struct sip_letter *letter)
{
	struct runtime *runtime = sip->runtime;
	struct sip_text bytes = sip_arrival_text(&letter->arrival);
	struct sip_outline *outline = &letter->outline;
	enum sip_verdict verdict =
		sip_screen_scan(sip->directory->screen, runtime->lcore, bytes, outline);

	if (verdict == SIP_DROP || verdict == SIP_BLANK) {
		COUNT_MANY(&runtime->counters, drop_sip_screened, verdict == SIP_DROP);
		return false;
	}

	letter->barred = verdict == SIP_REFUSE;
	letter->call_hash = sip_hash(
		sip, (struct sip_text){bytes.at + outline->call_id, outline->call_id_length});

	unsigned int home = sip_home(sip, letter->call_hash);

	COUNT(&runtime->counters, sip_received);
	if (home != runtime->lcore)
		COUNT(&runtime->counters, sip_handed_off);
	if (mailbox_post(&sip->site->letters, home, letter))
		return true;

	COUNT(&runtime->counters, drop_hand_off_full);
	return false;
}

static void take_in(struct sip *sip, struct sip_arrival *arrivals, unsigned int count)
{
	if (unlikely(sip_backlog_is_glutted(sip)))
		sip_backlog_turn_away(sip, arrivals, count);

	for (const struct sip_arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
		if (!arrival->frame)
			COUNT(&sip->runtime->counters, sip_received);
		else if (!post(sip,
			       &(struct sip_letter){.arrival = *arrival,
						    .received_ms = sip->runtime->clock.now_ms}))
			rte_pktmbuf_free(arrival->frame);
	}
}

/*
 * One queue's buffers can wait in every lcore's backlog, and its RTP needs them too. Those in the
 * lcores' caches are not counted, since that would read a line of each.
 */
static bool is_short_of_buffers(const struct sip *sip, const struct rte_mempool *pool)
{
	return sip->runtime->lcores > 1 &&
	       rte_mempool_get_ops(pool->ops_index)->get_count(pool) < pool->size / RESERVE_SHARE;
}

void sip_intake_datagrams(struct sip *sip, const struct net_datagram *datagrams, unsigned int count)
{
	struct sip_arrival arrivals[NET_BURST];
	unsigned int kept = 0;

	for (const struct net_datagram *datagram = datagrams; datagram < datagrams + count;
	     datagram++) {
		if (is_short_of_buffers(sip, datagram->frame->pool)) {
			COUNT(&sip->runtime->counters, drop_no_buffer);
			rte_pktmbuf_free(datagram->frame);
			continue;
		}

		arrivals[kept++] = (struct sip_arrival){
			.frame = datagram->frame,
			.path = {.remote = datagram->path.remote,
				 .remote_port = datagram->path.remote_port,
				 .local = datagram->path.local},
			.offset = datagram->offset,
			.length = datagram->length,
		};
	}
	take_in(sip, arrivals, kept);
}

unsigned int sip_intake_connected(struct sip *sip, unsigned int budget)
{
	struct sip_arrival arrival;
	unsigned int taken = 0;

	for (size_t bytes = 0;
	     taken < budget && bytes < SIP_INTAKE_BYTES / 2 &&
	     sip_backlog_has_room_for_connections(sip) &&
	     mailbox_take(&sip->site->conduit.arrivals, sip->runtime->lcore, &arrival, 1);
	     taken++) {
		bytes += arrival.length;
		take_in(sip, &arrival, 1);
	}
	return taken;
}
