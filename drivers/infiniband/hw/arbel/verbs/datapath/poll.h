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

/* Without vectors, the fields that only a receive has cost more than this branch. */
static __always_inline void decode(struct ib_wc *wc, const struct arbel_cqe *cqe,
				   const struct arbel_cqe_kind *kind, const struct arbel_wq *wq,
				   bool brief)
{
	const struct arbel_cqe_kind counted = {
		.opcode = kind->opcode, .flags = kind->flags, .length_mask = ~0U,
	};

	if (brief || !kind->length_mask)
		arbel_decode_send(wc, cqe, kind, wq);
	else
		arbel_decode(wc, cqe, &counted, wq);
}

static const struct arbel_poll_ops poll_ops = {
	.find = find_queues,
	.lock_srq = lock_srq,
	.unlock_srq = unlock_srq,
	.stray = stray,
	.unusual = unusual,
	.decode = decode,
};

/* Each is a function of its own, so that none pays for the registers and stack of another. */
static noinline int poll_on(struct arbel_cq_ring *ring, int done, int budget, struct ib_wc *wc)
{
	return arbel_cq_poll_on(ring, done, budget, wc, &poll_ops);
}

static noinline int poll_run(struct arbel_cq_ring *ring, struct arbel_cqe *cqe, int budget,
			     struct ib_wc *wc)
{
	int done;

	if (likely(arbel_cq_poll_run(ring, cqe, budget, wc, &done, &poll_ops)))
		return done;
	return poll_on(ring, done, budget, wc);
}

static noinline int poll_unexpected(struct arbel_cq_ring *ring, struct arbel_cqe *cqe, u64 footer,
				    int budget, struct ib_wc *wc)
{
	if (unlikely(!arbel_poll_single(ring, cqe, footer, wc, &poll_ops)))
		return poll_on(ring, 0, budget, wc);
	arbel_cq_took_one(ring, cqe);
	return 1;
}

static __always_inline int poll_ring(struct arbel_cq_ring *ring, int budget, struct ib_wc *wc)
{
	struct arbel_cqe *cqe = arbel_cq_next(ring);
	u64 footer = arbel_cqe_footer(cqe);

	if (!arbel_footer_ready(footer))
		return unlikely(ring->resizing) ? poll_on(ring, 0, budget, wc) : 0;
	if (!arbel_cq_takes_one(ring, budget))
		return arbel_run_expects(&ring->run, cqe, footer) ?
		       poll_run(ring, cqe, budget, wc) : poll_on(ring, 0, budget, wc);
	if (!arbel_run_take_one(&ring->run, cqe, footer, wc, &poll_ops))
		return poll_unexpected(ring, cqe, footer, budget, wc);
	arbel_cq_took_one(ring, cqe);
	return 1;
}

/* Goes on from @done completions, on a CQ of which software has taken some work queue over. */
static noinline int poll_flushing(struct arbel_cq *cq, int done, int budget, struct ib_wc *wc)
{
	for (int i = 0; i < done && arbel_hca_dead(cq->hca); i++)
		arbel_consumer_late_wc(&wc[i]);
	return done < budget ? done + arbel_flush_poll(cq, budget - done, wc + done) : done;
}

static int arbel_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	unsigned long flags;
	int done;

	spin_lock_irqsave(&cq->lock, flags);
	done = poll_ring(&cq->kernel.ring, budget, wc);
	if (unlikely(cq->kernel.flushing))
		done = poll_flushing(cq, done, budget, wc);
	spin_unlock_irqrestore(&cq->lock, flags);
	return done;
}

static __always_inline void arm(struct arbel_cq *cq, bool solicited)
{
	struct arbel_hca *hca = cq->hca;

	/* Before the doorbell, and before the look at flushing: see arbel_flush_posted(). */
	smp_store_mb(cq->notifier.armed, true);
	if (likely(!arbel_hca_dead(hca)))
		arbel_cq_arm(&cq->kernel.ring, &hca->uar, solicited);
	if (unlikely(READ_ONCE(cq->kernel.flushing)))
		arbel_notifier_kick(cq);
}

static noinline int arm_with_flags(struct arbel_cq *cq, enum ib_cq_notify_flags flags)
{
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;

	if (unlikely(cq->ignore_overrun))
		return -EINVAL;
	trace_arbel_cq_arm(cq->hca, cq->cqn, solicited, READ_ONCE(cq->kernel.ring.consumed));
	arm(cq, solicited);
	return flags & IB_CQ_REPORT_MISSED_EVENTS && arbel_cq_has_work(cq);
}

/* The plain request needs no stack frame. A CQ that may not be armed masks it out. */
static int arbel_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	struct arbel_cq *cq = to_arbel_cq(ibcq);

	flags &= cq->notifier.flags;
	if (unlikely(flags != IB_CQ_NEXT_COMP) || trace_arbel_cq_arm_enabled())
		return arm_with_flags(cq, flags);
	arm(cq, false);
	return 0;
}

static void arbel_clean_cq(struct arbel_cq *cq, struct arbel_qp *qp)
{
	arbel_cq_clean(&cq->kernel.ring, qp->qpn, qp->kernel.queues.rq.srq, &poll_ops);
}

#endif
