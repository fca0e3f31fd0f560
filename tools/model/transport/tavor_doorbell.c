// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The send and receive doorbells of Tavor mode. The card knows no rings: each doorbell gives the
 * address of a WQE, and the rest of its batch is found by the links.
 */
#include "core/trace_hooks.h"
#include "memory/icm.h"
#include "transport/qp.h"
#include "transport/transport.h"

#define RECEIVES_FOR_ZERO	256

static bool add_send(struct qp *qp, const struct send_slot *slot)
{
	struct send_queue *sq = &qp->sq;
	u32 outstanding = sq->posted - sq->done;
	struct send_slot *slots;

	/* A ring that is overrun, like a chain that loops, comes round to the oldest WQE. */
	if (outstanding == BIT(family_of(qp->card)->log_max_wqes) ||
	    (outstanding && sq_slot(qp, sq->done)->address == slot->address)) {
		violation(qp->card, queue_overrun, "QP %#x: a send at %#llx after %u others",
			  qp->qpn, slot->address, outstanding);
		return false;
	}
	slots = wq_make_room(&sq->ring, sq->slots, sizeof(*slots), sq->done, sq->posted);
	if (!slots)
		return false;
	sq->slots = slots;
	*sq_slot(qp, sq->posted++) = *slot;
	return true;
}

/* A WQE whose link is out of reach ends its batch, and fails when its turn comes. */
static bool add_batch(struct qp *qp, struct send_slot slot)
{
	const struct wq *ring = &qp->sq.ring;
	u8 link[WQE_NEXT_BYTES];

	while (add_send(qp, &slot)) {
		if (!wq_read_link(qp->card, ring, slot.address, link) ||
		    !get(link, WQE_NEXT_UNITS) || get(link, WQE_NEXT_DOORBELL))
			return true;
		TRACE(qp->card, send_link, qp, link);
		slot = (struct send_slot) {
			.address = ring->base | wqe_next_address(link),
			.link = wqe_next_link(link),
			.linked = true,
		};
	}
	return false;
}

void tavor_send_doorbell(struct card *card, u32 uar, u32 word0, u32 word1)
{
	struct qp *qp = doorbell_qp(card, uar, bits(word1, 31, 8), RULE_send_doorbell);
	struct send_slot slot = doorbell_slot(word0, word1);
	u32 before;

	if (!qp)
		return;
	before = qp->sq.posted;
	slot.address = qp->sq.ring.base | (word0 & WQE_ADDRESS_MASK);
	/* The slot of a WQE that has completed may be in use again. */
	if (qp->sq.done != before)
		sq_check_first_link(qp, sq_slot(qp, before - 1)->address, &slot);
	if (add_batch(qp, slot)) {
		doorbell_run(qp, before);
	} else {
		diag_count(card, DIAG_BAD_DOORBELL);
		qp_fatal(qp);
	}
}

static void ring_srq(struct card *card, u32 uar, u32 srqn, u32 word0, u32 count)
{
	struct srq *srq = srq_find(card, srqn);

	if (srq && (srq->queue.ring.uar != uar || bits(word0, 5, 0))) {
		violation(card, recv_doorbell, "SRQ %#x of UAR %u rung with %#x on UAR %u", srqn,
			  srq->queue.ring.uar, word0, uar);
		srq = NULL;
	}
	if (!srq)
		diag_count(card, DIAG_BAD_DOORBELL);
	else if (!rq_chain_post(card, &srq->queue, word0, 0, count))
		srq_break(card, srq);
}

static void ring_qp(struct qp *qp, u32 word0, u32 count)
{
	struct card *card = qp->card;

	if (qp->srq || !bits(word0, 5, 0)) {
		violation(card, recv_doorbell, "QP %#x %s", qp->qpn,
			  qp->srq ? "has an SRQ" : "rung with no size");
		diag_count(card, DIAG_BAD_DOORBELL);
	} else if (!rq_chain_post(card, &qp->rq, word0 & WQE_ADDRESS_MASK, bits(word0, 5, 0),
				  count)) {
		qp_fatal(qp);
	} else if (qp->state == QP_ERROR) {
		qp_flush_late_receives(qp);
	}
}

/* Every SRQ's number is among those of the QPs that firmware keeps. */
void tavor_recv_doorbell(struct card *card, u32 uar, u32 word0, u32 word1)
{
	u32 number = bits(word1, 31, 8), count = bits(word1, 7, 0) ?: RECEIVES_FOR_ZERO;
	struct qp *qp;

	if (number < icm_kinds[ICM_QP].reserved) {
		ring_srq(card, uar, number, word0, count);
		return;
	}
	qp = doorbell_qp(card, uar, number, RULE_recv_doorbell);
	if (qp)
		ring_qp(qp, word0, count);
}
