// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Flushing in software. Kernel consumers wait without limit for every request to complete, and
 * there are three cases in which the card will not do it:
 *
 * - It is dead.
 * - The request's CQ has failed.
 * - The request is a receive, posted after its QP failed. Nothing rings for receives, and it is not
 *   known whether firmware goes on watching their record.
 *
 * The driver then takes the work queue over. The card hears of no further request, and polling
 * returns all that are outstanding as flushed, after whatever the ring still holds.
 */
#include <arbel/path/memfree/send.h>

#include "device.h"
#include "flush.h"

/* How long a live card gets to flush by itself. */
#define ARBEL_FLUSH_GRACE_MS	50

static bool owes(const struct arbel_side *side, const struct arbel_cq *cq)
{
	return side->cq == cq && side->taken_over && arbel_wq_outstanding(side->wq);
}

bool arbel_flush_pending(struct arbel_cq *cq)
{
	struct arbel_qp *qp;
	unsigned long index;

	xa_for_each_marked(&cq->qps, index, qp, ARBEL_OWES_FLUSH)
		if (owes(&qp->send, cq) || owes(&qp->recv, cq))
			return true;
	return false;
}

static int flush_sends(struct arbel_qp *qp, int budget, struct ib_wc *wc)
{
	struct arbel_wq *sq = qp->send.wq;
	int done = 0;

	while (done < budget) {
		u32 slot = arbel_wq_oldest(sq);
		struct ib_wc *next = &wc[done];

		if (!arbel_wq_flush(sq, 1, next))
			break;
		if (qp->service == ARBEL_SERVICE_MLX && arbel_hca_dead(qp->hca))
			next->status = qp->special.status_if_dead[slot];
		done += !qp->fastreg || arbel_fastreg_complete(qp, slot, next);
	}
	return done;
}

int arbel_flush_poll(struct arbel_cq *cq, int budget, struct ib_wc *wc)
{
	struct arbel_qp *qp;
	unsigned long index;
	int done = 0;

	xa_for_each_marked(&cq->qps, index, qp, ARBEL_OWES_FLUSH) {
		if (owes(&qp->send, cq))
			done += flush_sends(qp, budget - done, wc + done);
		if (owes(&qp->recv, cq))
			done += arbel_wq_flush(qp->recv.wq, budget - done, wc + done);
		if (done == budget)
			return done;
		xa_clear_mark(&cq->qps, index, ARBEL_OWES_FLUSH);
	}
	WRITE_ONCE(cq->flushing, false);
	return done;
}

void arbel_flush_posted(struct arbel_qp *qp, struct arbel_side *side)
{
	struct arbel_cq *cq = side->cq;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	xa_set_mark(&cq->qps, qp->qpn & cq->qp_index_mask, ARBEL_OWES_FLUSH);
	WRITE_ONCE(cq->flushing, true);
	spin_unlock_irqrestore(&cq->lock, flags);

	/* Pairs with arbel_req_notify_cq(): we see it armed, or it sees us flushing. */
	smp_mb();
	arbel_notifier_kick(cq);
}

/* The card must have let go of the queue's buffers. */
static void take_over(struct arbel_qp *qp, struct arbel_side *side)
{
	spin_lock_irq(&side->lock);
	spin_lock(&side->cq->lock);
	side->taken_over = true;
	if (side == &qp->send)
		arbel_sq_forfeit(side->wq);
	else
		side->wq->dbrec = &qp->unread;
	spin_unlock(&side->cq->lock);
	spin_unlock_irq(&side->lock);

	arbel_flush_posted(qp, side);
}

static void takeover_work(struct work_struct *work)
{
	struct arbel_qp *qp = container_of(to_delayed_work(work), struct arbel_qp, takeover);
	struct arbel_qp_mailbox mailbox;
	bool send, recv;

	mutex_lock(&qp->mutex);
	/* Only for a QP that is known to be in error: its consumer may be setting another up. */
	if (arbel_hca_dead(qp->hca) && qp->state == IB_QPS_ERR)
		arbel_qp_report(qp, IB_EVENT_QP_LAST_WQE_REACHED);

	send = !qp->send.taken_over && READ_ONCE(qp->send.cq->failed);
	recv = !qp->recv.taken_over && arbel_wq_outstanding(qp->recv.wq);
	if (!send && !recv)
		goto unlock;

	/* Before the query, so that a failure just after it raises the suspicion again. */
	WRITE_ONCE(qp->suspect, false);
	if (arbel_qp_read(qp, &mailbox) || qp->state != IB_QPS_ERR)
		goto unlock;
	WRITE_ONCE(qp->suspect, true);
	if (send)
		take_over(qp, &qp->send);
	take_over(qp, &qp->recv);
unlock:
	mutex_unlock(&qp->mutex);
}

void arbel_flush_suspect(struct arbel_qp *qp)
{
	WRITE_ONCE(qp->suspect, true);
	schedule_delayed_work(&qp->takeover, msecs_to_jiffies(ARBEL_FLUSH_GRACE_MS));
}

void arbel_flush_cq_failed(struct arbel_cq *cq)
{
	struct arbel_qp *qp;
	unsigned long index, flags;

	spin_lock_irqsave(&cq->lock, flags);
	xa_for_each(&cq->qps, index, qp)
		arbel_flush_suspect(qp);
	spin_unlock_irqrestore(&cq->lock, flags);
}

void arbel_flush_init(struct arbel_qp *qp)
{
	INIT_DELAYED_WORK(&qp->takeover, takeover_work);
}

void arbel_queues_fail(struct arbel_dev *dev)
{
	struct arbel_qp *qp;
	unsigned long index;

	mutex_lock(&dev->objects.qps_mutex);
	xa_for_each(&dev->objects.qps, index, qp) {
		if (qp->ctx)
			continue;
		take_over(qp, &qp->send);
		take_over(qp, &qp->recv);
		if (qp->ib.srq)
			arbel_flush_suspect(qp);
		cond_resched();
	}
	mutex_unlock(&dev->objects.qps_mutex);
}
