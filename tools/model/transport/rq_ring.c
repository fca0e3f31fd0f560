// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The receive queues of a mem-free card: rings whose WQEs a doorbell record counts. */
#include "memory/dbrec.h"
#include "transport/qp.h"

static int available(struct card *card, const struct recv_queue *queue)
{
	const struct wq *ring = &queue->ring;
	u32 counter;
	u16 count;

	if (!dbrec_counter(card, ring->uar, ring->record, &counter))
		return -1;
	if ((u16)counter == (u16)queue->taken)
		return 0;
	if (!dbrec_checked(card, ring->uar, ring->record, queue->shared ? DBREC_SRQ : DBREC_RECV,
			   queue->number, &counter))
		return -1;

	/* An SRQ's last WQE is never posted: its address is the link of the one before. */
	count = counter - queue->taken;
	if (count > ring->size - queue->shared) {
		violation(card, queue_overrun, "%s %#x: %u receives in a ring of %u",
			  queue->shared ? "SRQ" : "QP", queue->number, count, ring->size);
		return -1;
	}
	return count;
}

static bool is_sentinel(const struct card *card, const u8 *segment)
{
	return get32(segment, DATA_LKEY) == WQE_SENTINEL_LKEY;
}

/* A QP's ring goes on in order, whatever the link says. An SRQ has only the link. */
static bool take(struct qp *qp, struct recv_queue *queue)
{
	const struct wq *ring = &queue->ring;
	u32 offset;
	bool sound;

	if (!recv_wqe_read(qp, ring, queue->next, wq_max_wqe(qp->card, ring), is_sentinel))
		return false;
	offset = wqe_next_address(qp->recv.raw) - (u32)ring->base;
	if (queue->shared) {
		sound = !(offset % ring->stride) && offset / ring->stride < ring->size;
		queue->next = ring->base + offset;
		queue->taken += sound;
	} else {
		queue->next = wq_address(ring, ++queue->taken);
		sound = ring->base + offset == queue->next;
	}
	if (!sound)
		violation(qp->card, recv_link, "%s %#x: the WQE at %#llx leads to %#x",
			  queue->shared ? "SRQ" : "QP", queue->number, qp->recv.address,
			  wqe_next_address(qp->recv.raw));
	return sound || !queue->shared;
}

static void skip(struct qp *qp)
{
	qp->recv.address = qp->rq.next;
	qp->recv.units = qp->rq.ring.stride / WQE_UNIT;
	qp->rq.next = wq_address(&qp->rq.ring, ++qp->rq.taken);
}

static void fail(struct qp *qp, struct completion *completion)
{
	const struct wq *ring = &qp->rq.ring;

	if (qp->card->sw.recv_error_quirk && qp->recv.address == wq_address(ring, ring->size - 1))
		completion->wqe_addr = ring->base - ring->stride;
}

const struct recv_ops memfree_recv_ops = { available, take, skip, fail };
