#include "dataplane/net/memif.h"

#include <sys/eventfd.h>

#include "dataplane/net/queue.h"

/* Every line was last in the peer's cache, which may be 200 ns away. */
#define SLOTS_AHEAD 16
#define PREFETCH_BYTES 256
#define DESCRIPTORS_AHEAD 16

static struct memif_peer *peer_of(const struct memif *memif)
{
	return __atomic_load_n(&memif->peer, __ATOMIC_ACQUIRE);
}

static volatile struct memif_descriptor *descriptor_at(const struct memif_lane *lane, uint16_t slot)
{
	return &lane->ring->descriptors[slot & (lane->slots - 1)];
}

/* NULL unless it lies within a region. */
static uint8_t *buffer_of(const struct memif_peer *peer,
			  const volatile struct memif_descriptor *descriptor, uint32_t length)
{
	const struct memif_region *region = &peer->regions[descriptor->region % MEMIF_REGIONS_MAX];
	size_t offset = descriptor->offset;

	return likely(offset + length <= region->bytes) ? region->start + offset : NULL;
}

/* The slot that we must stop at, having `lead` on the peer. Matches the release in its publish().
 */
static uint16_t limit_of(const struct memif_peer *peer, const struct memif_lane *lane,
			 uint16_t lead)
{
	uint16_t limit = peer->buffer_bytes
				 ? __atomic_load_n(&lane->ring->tail, __ATOMIC_ACQUIRE) + lead
				 : __atomic_load_n(&lane->ring->head, __ATOMIC_ACQUIRE);

	return (uint16_t)(limit - lane->next) <= lane->slots ? limit : lane->next;
}

static void publish(const struct memif_peer *peer, const struct memif_lane *lane, uint16_t lead)
{
	if (peer->buffer_bytes)
		__atomic_store_n(&lane->ring->head, lane->next + lead, __ATOMIC_RELEASE);
	else
		__atomic_store_n(&lane->ring->tail, lane->next, __ATOMIC_RELEASE);
}

static __rte_always_inline void prefetch_line(const volatile void *line, bool to_write)
{
	if (to_write)
		__builtin_prefetch((const void *)line, 1);
	else
		__builtin_prefetch((const void *)line, 0, 2);
}

/* Of SIP, which is several times as long as audio. */
static __rte_always_inline void prefetch_rest(const uint8_t *buffer, uint32_t length)
{
	for (size_t at = PREFETCH_BYTES; at < RTE_MIN(length, (uint32_t)RTE_ETHER_MAX_LEN);
	     at += RTE_CACHE_LINE_SIZE)
		prefetch_line(buffer + at, false);
}

/* This runs on past the end of a burst, so that the lines for the next come meanwhile. */
static __rte_always_inline void prefetch_ahead(const struct memif_peer *peer,
					       struct memif_lane *lane, uint16_t limit,
					       bool to_write)
{
	for (; lane->prefetched != limit && (int16_t)(lane->prefetched - lane->next) < SLOTS_AHEAD;
	     lane->prefetched++) {
		volatile struct memif_descriptor *descriptor =
			descriptor_at(lane, lane->prefetched);
		const uint8_t *buffer = buffer_of(peer, descriptor, 0);

		if ((uint16_t)(limit - lane->prefetched) > DESCRIPTORS_AHEAD)
			prefetch_line(descriptor_at(lane, lane->prefetched + DESCRIPTORS_AHEAD),
				      to_write || peer->buffer_bytes);
		for (size_t at = 0; buffer && at < PREFETCH_BYTES; at += RTE_CACHE_LINE_SIZE)
			prefetch_line(buffer + at, to_write);
		if (!to_write && unlikely(descriptor->length > PREFETCH_BYTES) && buffer)
			prefetch_rest(buffer, descriptor->length);
	}
}

/* Uses up the frame's slots, even if it gives false. */
static __rte_always_inline bool read_frame(const struct memif_peer *peer, struct memif_lane *lane,
					   uint16_t limit, struct rte_mbuf *frame)
{
	size_t length = 0;
	bool sound = true;
	bool continued;

	do {
		volatile struct memif_descriptor *descriptor = descriptor_at(lane, lane->next++);
		uint32_t part = descriptor->length;
		const uint8_t *buffer = buffer_of(peer, descriptor, part);

		sound &= buffer && length + part <= RTE_MBUF_DEFAULT_DATAROOM;
		if (likely(sound))
			memcpy(rte_pktmbuf_mtod_offset(frame, void *, length), buffer, part);
		length += part;
		continued = descriptor->flags & MEMIF_CONTINUED;

		if (peer->buffer_bytes) {
			descriptor->flags = 0;
			descriptor->length = peer->buffer_bytes;
		}
	} while (unlikely(continued) && lane->next != limit);

	frame->data_len = length;
	frame->pkt_len = length;
	return sound && !continued;
}

unsigned int memif_receive(const struct memif *memif, unsigned int queue, struct rte_mempool *pool,
			   struct rte_mbuf **frames, struct counters *counters)
{
	struct memif_peer *peer = peer_of(memif);

	if (!peer)
		return 0;

	struct memif_lane lane = peer->queues[queue].in;
	uint16_t limit = limit_of(peer, &lane, 0);
	unsigned int most = RTE_MIN((uint16_t)(limit - lane.next), NET_BURST);
	unsigned int count = 0;

	if (most == 0 || rte_pktmbuf_alloc_bulk(pool, frames, most) != 0)
		return 0;

	while (count < most && lane.next != limit) {
		prefetch_ahead(peer, &lane, limit, false);
		if (likely(read_frame(peer, &lane, limit, frames[count])))
			count++;
		else
			COUNT(counters, drop_malformed);
	}

	publish(peer, &lane, lane.slots);
	peer->queues[queue].in = lane;
	if (count < most)
		rte_pktmbuf_free_bulk(frames + count, most - count);
	return count;
}

/* Gives false, with no slot used, if the frame does not fit in those before `limit`. */
static __rte_always_inline bool write_frame(const struct memif_peer *peer, struct memif_lane *lane,
					    uint16_t limit, const struct rte_mbuf *frame)
{
	const uint8_t *bytes = rte_pktmbuf_mtod(frame, const uint8_t *);
	uint32_t left = frame->data_len;

	for (uint16_t slot = lane->next; slot != limit;) {
		volatile struct memif_descriptor *descriptor = descriptor_at(lane, slot++);
		uint32_t part = RTE_MIN(left, peer->buffer_bytes ?: descriptor->length);
		uint8_t *buffer = buffer_of(peer, descriptor, part);

		if (unlikely(!buffer))
			return false;

		memcpy(buffer, bytes, part);
		bytes += part;
		left -= part;
		descriptor->flags = left > 0 ? MEMIF_CONTINUED : 0;
		descriptor->length = part;
		if (likely(left == 0)) {
			lane->next = slot;
			return true;
		}
	}
	return false;
}

unsigned int memif_send(const struct memif *memif, unsigned int queue, struct rte_mbuf **frames,
			unsigned int count)
{
	struct memif_peer *peer = peer_of(memif);

	if (!peer)
		return 0;

	struct memif_lane lane = peer->queues[queue].out;
	uint16_t limit = limit_of(peer, &lane, lane.slots);
	unsigned int sent = 0;

	for (; sent < count; sent++) {
		prefetch_ahead(peer, &lane, limit, true);
		if (unlikely(!write_frame(peer, &lane, limit, frames[sent])))
			break;
	}
	if (sent == 0)
		return 0;

	publish(peer, &lane, 0);
	peer->queues[queue].out = lane;
	if (!(__atomic_load_n(&lane.ring->flags, __ATOMIC_RELAXED) & MEMIF_POLLED))
		eventfd_write(lane.interrupt, 1);
	rte_pktmbuf_free_bulk(frames, sent);
	return sent;
}
