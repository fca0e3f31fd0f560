// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The send doorbell of a mem-free card, and what Tavor mode shares of it. */
#include "memory/dbrec.h"
#include "transport/qp.h"
#include "transport/transport.h"

static bool batch_is_sound(struct qp *qp, u16 first, u32 count)
{
	const struct send_queue *sq = &qp->sq;
	struct card *card = qp->card;
	u32 record;

	if (!count || first != (u16)sq->posted) {
		violation(card, send_doorbell, "QP %#x: %u WQEs from %u, after %u", qp->qpn, count,
			  first, (u16)sq->posted);
		return false;
	}
	if (sq->posted + count - sq->done > sq->ring.size) {
		violation(card, queue_overrun, "QP %#x: %u sends in a ring of %u", qp->qpn,
			  sq->posted + count - sq->done, sq->ring.size);
		return false;
	}
	if (!dbrec_checked(card, sq->ring.uar, sq->ring.record, DBREC_SEND, qp->qpn, &record))
		return false;
	/* Software may have posted more since it rang. */
	if ((u16)(record - first - count) > sq->ring.size)
		violation(card, send_record, "QP %#x: rung up to %u, and the record holds %u",
			  qp->qpn, (u16)(first + count), record);
	return true;
}

struct qp *doorbell_qp(struct card *card, u32 uar, u32 qpn, enum rule wrong_uar)
{
	struct qp *qp = qp_find(card, qpn);

	if (qp && qp->sq.ring.uar == uar)
		return qp;
	if (qp)
		rule_broken(card, wrong_uar, "QP %#x of UAR %u rung on UAR %u", qpn,
			    qp->sq.ring.uar, uar);
	else
		violation(card, doorbell_in_reset, "QP %#x", qpn);
	diag_count(card, DIAG_BAD_DOORBELL);
	return NULL;
}

struct send_slot doorbell_slot(u32 word0, u32 word1)
{
	return (struct send_slot) {
		.link.opcode = bits(word0, 4, 0),
		.link.fence = bits(word0, 5, 5),
		.link.units = bits(word1, 5, 0),
		.linked = true,
		.rung = true,
	};
}

void doorbell_run(struct qp *qp, u32 before)
{
	struct send_queue *sq = &qp->sq;

	if (qp->state == QP_ERROR) {
		if (!qp->card->sw.late_send)
			qp_flush(qp);
	} else if (qp->state == QP_SQ_ERROR) {
		sq_flush(qp);
	} else {
		/* Only the WQE tells which class the job should wait in. */
		if (sq->cursor == before && qp->type == QP_UD && qp->state == QP_RTS)
			sq->fault = sq_load(qp, sq->cursor, &sq->sending);
		qp_kick(qp);
	}
	qp_settle(qp);
}

void send_doorbell(struct card *card, u32 uar, u32 word0, u32 word1)
{
	struct qp *qp = doorbell_qp(card, uar, bits(word1, 31, 8), RULE_send_doorbell);
	struct send_slot slot = doorbell_slot(word0, word1);
	u32 count = bits(word0, 31, 24), before;
	struct send_queue *sq;

	if (!qp)
		return;
	if (!batch_is_sound(qp, bits(word0, 23, 8), count)) {
		diag_count(card, DIAG_BAD_DOORBELL);
		qp_fatal(qp);
		return;
	}
	sq = &qp->sq;
	before = sq->posted;
	slot.address = wq_address(&sq->ring, before);
	sq_check_first_link(qp, wq_address(&sq->ring, before - 1), &slot);
	while (count--) {
		*sq_slot(qp, sq->posted++) = slot;
		slot = (struct send_slot) { .address = wq_address(&sq->ring, sq->posted) };
	}
	doorbell_run(qp, before);
}
