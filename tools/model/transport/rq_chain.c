// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The receive queues of Tavor mode: chains of WQEs, which doorbells count. */
#include "transport/qp.h"

#define LINK_BIT_0		FIELD(0x00, 0, 0)
#define MELLANOX_SENTINEL_LKEY	1

static struct recv_slot *slot_at(const struct recv_queue *queue, u32 counter)
{
	return &queue->slots[counter & (queue->ring.size - 1)];
}

static bool add_slot(struct card *card, struct recv_queue *queue, const struct recv_slot *slot)
{
	u32 outstanding = queue->posted - queue->taken;
	struct recv_slot *slots;

	if (outstanding == BIT(family_of(card)->log_max_wqes) ||
	    (outstanding && slot_at(queue, queue->taken)->address == slot->address)) {
		violation(card, queue_overrun, "queue %#x: a receive at %#x after %u others",
			  queue->number, slot->address, outstanding);
		return false;
	}
	slots = wq_make_room(&queue->ring, queue->slots, sizeof(*slots), queue->taken,
			     queue->posted);
	if (!slots)
		return false;
	queue->slots = slots;
	*slot_at(queue, queue->posted++) = *slot;
	return true;
}

/* Whether a link has DBD and a size that suits the queue: an SRQ's WQEs have none. */
static bool announces_a_wqe(const struct recv_queue *queue, const u8 *link)
{
	return get(link, WQE_NEXT_DOORBELL) && !get(link, WQE_NEXT_UNITS) == queue->shared;
}

/* The card may have read the address long ago, and may get the size from the link as well. */
static void check_first(struct card *card, const struct recv_queue *queue, u32 address, u8 units)
{
	const struct recv_slot *last = slot_at(queue, queue->posted - 1);
	u8 link[WQE_NEXT_BYTES];

	if (last->next_address != address)
		violation(card, recv_doorbell, "queue %#x: rung at %#x, where %#x is next",
			  queue->number, address, last->next_address);
	if (queue->taken != queue->posted &&
	    wq_read_link(card, &queue->ring, queue->ring.base | last->address, link) &&
	    (!announces_a_wqe(queue, link) || get(link, WQE_NEXT_UNITS) != units))
		violation(card, doorbell_link, "queue %#x: a receive of size %u after %016llx",
			  queue->number, units, get64(link, 0));
}

bool rq_chain_post(struct card *card, struct recv_queue *queue, u32 address, u8 units, u32 count)
{
	struct recv_slot slot = { .address = address, .units = units, .rung = true };
	u8 link[WQE_NEXT_BYTES];

	if (queue->slots)
		check_first(card, queue, address, units);
	while (wq_read_link(card, &queue->ring, queue->ring.base | slot.address, link)) {
		if (!get(link, LINK_BIT_0))
			violation(card, recv_first_word, "queue %#x: the WQE at %#x has %#x",
				  queue->number, slot.address, get32(link, 0));
		slot.next_address = wqe_next_address(link);
		/* An erratum: the card cannot go on from a first word of 0. */
		if (!get32(link, 0) || !add_slot(card, queue, &slot))
			return false;
		if (!--count)
			return true;
		if (!announces_a_wqe(queue, link)) {
			violation(card, recv_link, "queue %#x: the WQE at %#x has the link %016llx",
				  queue->number, slot.address, get64(link, 0));
			return false;
		}
		slot = (struct recv_slot) {
			.address = slot.next_address,
			.units = get(link, WQE_NEXT_UNITS),
		};
	}
	return false;
}

static int available(struct card *card, const struct recv_queue *queue)
{
	return queue->posted - queue->taken;
}

static bool is_sentinel(const struct card *card, const u8 *segment)
{
	u32 key = get32(segment, DATA_LKEY);

	return !get(segment, DATA_LENGTH) &&
	       (key == MELLANOX_SENTINEL_LKEY ||
		(key == WQE_SENTINEL_LKEY && !card->sw.srq_sentinel));
}

static bool take(struct qp *qp, struct recv_queue *queue)
{
	const struct recv_slot *slot = slot_at(queue, queue->taken);
	const struct wq *ring = &queue->ring;

	if (!recv_wqe_read(qp, ring, ring->base | slot->address,
			   queue->shared ? ring->stride : slot->units * WQE_UNIT,
			   queue->shared ? is_sentinel : NULL))
		return false;
	if (wqe_next_address(qp->recv.raw) != slot->next_address)
		violation(qp->card, recv_link, "queue %#x: the link at %#x has changed to %#x",
			  queue->number, slot->address, wqe_next_address(qp->recv.raw));
	queue->taken++;
	return true;
}

static void skip(struct qp *qp)
{
	const struct recv_slot *slot = slot_at(&qp->rq, qp->rq.taken++);

	qp->recv.address = slot->address;
	qp->recv.units = slot->units;
}

/* Every link has DBD, so the count is that of the further WQEs. */
static void fail(struct qp *qp, struct completion *completion)
{
	u64 covers = qp->card->sw.error_entries;
	struct recv_queue *queue = &qp->rq;

	while (queue->taken != queue->posted && covers != COVERS_ONE_RECEIVE &&
	       completion->doorbells < UINT16_MAX &&
	       (covers == COVERS_QUEUE || !slot_at(queue, queue->taken)->rung)) {
		queue->taken++;
		completion->doorbells++;
	}
}

const struct recv_ops tavor_recv_ops = { available, take, skip, fail };
