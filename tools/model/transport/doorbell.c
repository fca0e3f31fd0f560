// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The send doorbell. */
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

void send_doorbell(struct card *card, u32 uar, u32 word0, u32 word1)
{
	struct wqe_link link = {
		.opcode = bits(word0, 4, 0),
		.fence = bits(word0, 5, 5),
		.units = bits(word1, 5, 0),
	};
	u32 qpn = bits(word1, 31, 8), count = bits(word0, 31, 24);
	struct qp *qp = qp_find(card, qpn);
	struct send_queue *sq;
	bool was_idle;

	if (!qp || qp->sq.ring.uar != uar) {
		if (qp)
			violation(card, send_doorbell, "QP %#x of UAR %u rung on UAR %u", qpn,
				  qp->sq.ring.uar, uar);
		else
			violation(card, doorbell_in_reset, "QP %#x", qpn);
		diag_count(card, DIAG_BAD_DOORBELL);
		return;
	}
	if (!batch_is_sound(qp, bits(word0, 23, 8), count)) {
		diag_count(card, DIAG_BAD_DOORBELL);
		qp_fatal(qp);
		return;
	}
	sq_check_first_link(qp, &link);

	sq = &qp->sq;
	was_idle = sq->cursor == sq->posted;
	*sq_slot(qp, sq->posted++) = (struct send_slot) { .link = link, .rung = true };
	while (--count)
		*sq_slot(qp, sq->posted++) = (struct send_slot) {};

	if (qp->state == QP_ERROR) {
		qp_flush(qp);
	} else if (qp->state == QP_SQ_ERROR) {
		sq_flush(qp);
	} else {
		/* Only the WQE tells which class the job should wait in. */
		if (was_idle && qp->type == QP_UD && qp->state == QP_RTS)
			sq->fault = sq_load(qp, sq->cursor, &sq->sending);
		qp_kick(qp);
	}
	qp_settle(qp);
}
