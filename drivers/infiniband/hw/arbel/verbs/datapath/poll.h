/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Polling, arming and cleaning the kernel's CQs: the shared ring code, with the kernel's hooks.
 * Each family compiles this once, after its own poll.h from include/arbel/path.
 */
#ifndef ARBEL_VERBS_DATAPATH_POLL_H
#define ARBEL_VERBS_DATAPATH_POLL_H

#include "hca/trace.h"
#include "verbs/device.h"
#include "verbs/flush.h"
#include "verbs/srq.h"

static struct arbel_cq *cq_of(struct arbel_cq_ring *ring)
{
	return container_of(ring, struct arbel_cq, kernel.ring);
}

static struct arbel_queue_stats *stats_of(struct arbel_cq *cq)
{
	return &to_arbel_dev(cq->ib.device)->objects.stats;
}

static __always_inline struct arbel_queues *find_queues(struct arbel_cq_ring *ring, u32 qpn)
{
	struct arbel_cq *cq = cq_of(ring);
	struct arbel_qp *qp = cq->kernel.recent[qpn % ARBEL_RECENT_QPS];

	if (unlikely(!qp || qp->qpn != qpn)) {
		qp = xa_load(&cq->kernel.qps, qpn & cq->kernel.qp_index_mask);
		cq->kernel.recent[qpn % ARBEL_RECENT_QPS] = qp;
	}
	return qp ? &qp->kernel.queues : NULL;
}

static bool lock_srq(struct arbel_srq_ring *queue, bool wait) __acquires(srq)
{
	spin_lock(&container_of(queue, struct arbel_kernel_srq, ring)->lock);
	return true;
}

static void unlock_srq(struct arbel_srq_ring *queue) __releases(srq)
{
	spin_unlock(&container_of(queue, struct arbel_kernel_srq, ring)->lock);
}

/* Skipped, because ib_core's pollers would stop at an error and strand the CQEs behind it. */
static noinline int stray(struct arbel_cq_ring *ring, const struct arbel_cqe *cqe)
{
	struct arbel_cq *cq = cq_of(ring);

	atomic64_inc(&stats_of(cq)->stray_completions);
	trace_arbel_cqe_error(cq->hca, cq->cqn, cqe);
	return 0;
}

static noinline bool unusual(struct arbel_cq_ring *ring, struct ib_wc *wc, struct arbel_wq *wq,
			     u32 slot, const struct arbel_cqe *cqe)
{
	struct arbel_qp *qp = to_arbel_qp(wc->qp);
	struct arbel_cq *cq = cq_of(ring);

	if (wc->status != IB_WC_SUCCESS) {
		atomic64_inc(&stats_of(cq)->error_completions);
		trace_arbel_cqe_error(cq->hca, cq->cqn, cqe);
		arbel_flush_suspect(qp);
	}
	return !wq->send || arbel_filter_send(qp, slot, wc);
}

static const struct arbel_poll_ops poll_ops = {
	.find = find_queues,
	.lock_srq = lock_srq,
	.unlock_srq = unlock_srq,
	.stray = stray,
	.unusual = unusual,
};

static int arbel_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	unsigned long flags;
	int done;

	spin_lock_irqsave(&cq->lock, flags);
	if (arbel_cq_poll_one(&cq->kernel.ring, budget, wc, &poll_ops))
		done = 1;
	else
		done = arbel_cq_poll(&cq->kernel.ring, budget, wc, &poll_ops);
	if (unlikely(cq->kernel.flushing)) {
		for (int i = 0; i < done && arbel_hca_dead(cq->hca); i++)
			arbel_consumer_late_wc(&wc[i]);
		if (done < budget)
			done += arbel_flush_poll(cq, budget - done, wc + done);
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return done;
}

static int arbel_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	struct arbel_cq *cq = to_arbel_cq(ibcq);

	if (unlikely(cq->ignore_overrun))
		return -EINVAL;

	/* Before the doorbell, and before the look at flushing: see arbel_flush_posted(). */
	smp_store_mb(cq->notifier.armed, true);
	trace_arbel_cq_arm(cq->hca, cq->cqn, solicited, READ_ONCE(cq->kernel.ring.consumed));
	if (likely(!arbel_hca_dead(cq->hca)))
		arbel_cq_arm(&cq->kernel.ring, &cq->hca->uar, solicited);
	if (unlikely(READ_ONCE(cq->kernel.flushing)))
		arbel_notifier_kick(cq);

	return flags & IB_CQ_REPORT_MISSED_EVENTS ? arbel_report_missed_events(cq) : 0;
}

static void arbel_clean_cq(struct arbel_cq *cq, struct arbel_qp *qp)
{
	arbel_cq_clean(&cq->kernel.ring, qp->qpn, qp->kernel.queues.rq.srq, &poll_ops);
}

#endif
