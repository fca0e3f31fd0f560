// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Flushing in software. Kernel consumers wait without limit for every WR to complete, and
 * there are four cases in which the card will not do it:
 *
 * - It is dead.
 * - The WR's CQ has failed.
 * - The WR is a receive, posted after its QP failed. It is not known whether firmware goes on
 *   watching their record, or heeds their doorbell where they have one.
 * - The WR is a send, posted after its QP failed, and the card may have dropped its doorbell.
 *
 * The driver then takes the work queue over. The card hears of no further WR, and polling
 * returns all that are outstanding as flushed, after whatever the ring still holds.
 */
#include "verbs/device.h"
#include "verbs/flush.h"

/* How long a live card gets to flush by itself. */
#define ARBEL_FLUSH_GRACE_MS	50

void arbel_flush_posted(struct arbel_qp *qp, struct arbel_kernel_wq *queue)
{
	struct arbel_cq *cq = queue->cq;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	xa_set_mark(&cq->kernel.qps, qp->qpn & cq->kernel.qp_index_mask, ARBEL_OWES_FLUSH);
	WRITE_ONCE(cq->kernel.flushing, true);
	spin_unlock_irqrestore(&cq->lock, flags);

	/* Pairs with arbel_req_notify_cq(): we see it armed, or it sees us flushing. */
	smp_mb();
	arbel_notifier_kick(cq);
}

/* The card must have let go of the queue's buffers. */
static void take_over(struct arbel_qp *qp, struct arbel_kernel_wq *queue)
{
	spin_lock_irq(&queue->lock);
	spin_lock(&queue->cq->lock);
	queue->taken_over = true;
	qp->hca->family->queues->abandon_wq(qp, queue);
	spin_unlock(&queue->cq->lock);
	spin_unlock_irq(&queue->lock);

	arbel_flush_posted(qp, queue);
}

static bool owes_sends(struct arbel_qp *qp)
{
	const struct arbel_queue_ops *family = qp->hca->family->queues;

	return !qp->kernel.send.taken_over && (READ_ONCE(qp->kernel.send.cq->failed) ||
					       (family->awaits_send && family->awaits_send(qp)));
}

void arbel_flush_work(struct work_struct *work)
{
	struct arbel_qp *qp = container_of(work, struct arbel_qp, kernel.takeover.work);
	struct arbel_qp_mailbox mailbox;
	bool send, recv;

	mutex_lock(&qp->mutex);
	/* Only for a QP that is known to be in error: its consumer may be setting another up. */
	if (arbel_hca_dead(qp->hca) && qp->state == IB_QPS_ERR)
		arbel_qp_report(qp, IB_EVENT_QP_LAST_WQE_REACHED);

	send = owes_sends(qp);
	recv = !qp->kernel.recv.taken_over && arbel_wq_outstanding(qp->kernel.recv.wq);
	if (!send && !recv)
		goto unlock;

	/* Before the query, so that a failure just after it raises the suspicion again. */
	WRITE_ONCE(qp->kernel.suspect, false);
	if (arbel_qp_read(qp, &mailbox) || qp->state != IB_QPS_ERR)
		goto unlock;
	WRITE_ONCE(qp->kernel.suspect, true);
	/* Again, for a send whose poster saw no suspicion during the query. */
	if (owes_sends(qp))
		take_over(qp, &qp->kernel.send);
	take_over(qp, &qp->kernel.recv);
unlock:
	mutex_unlock(&qp->mutex);
}

void arbel_flush_suspect(struct arbel_qp *qp)
{
	WRITE_ONCE(qp->kernel.suspect, true);
	schedule_delayed_work(&qp->kernel.takeover, msecs_to_jiffies(ARBEL_FLUSH_GRACE_MS));
}

void arbel_flush_cq_failed(struct arbel_cq *cq)
{
	struct arbel_qp *qp;
	unsigned long index, flags;

	spin_lock_irqsave(&cq->lock, flags);
	xa_for_each(&cq->kernel.qps, index, qp)
		arbel_flush_suspect(qp);
	spin_unlock_irqrestore(&cq->lock, flags);
}

void arbel_queues_fail(struct arbel_dev *dev)
{
	struct arbel_qp *qp;
	unsigned long index;

	mutex_lock(&dev->objects.qps_mutex);
	xa_for_each(&dev->objects.qps, index, qp) {
		if (qp->owner->ctx)
			continue;
		take_over(qp, &qp->kernel.send);
		take_over(qp, &qp->kernel.recv);
		if (qp->ib.srq)
			arbel_flush_suspect(qp);
		cond_resched();
	}
	mutex_unlock(&dev->objects.qps_mutex);
}
