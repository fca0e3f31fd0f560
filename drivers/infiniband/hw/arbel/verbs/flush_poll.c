// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The completions of work queues that software has taken over. flush.c tells how and why. */
#include "verbs/flush.h"

static bool owes(const struct arbel_kernel_wq *queue, const struct arbel_cq *cq)
{
	return queue->cq == cq && queue->taken_over && arbel_wq_outstanding(queue->wq);
}

bool arbel_flush_pending(struct arbel_cq *cq)
{
	struct arbel_qp *qp;
	unsigned long index;

	xa_for_each_marked(&cq->kernel.qps, index, qp, ARBEL_OWES_FLUSH)
		if (owes(&qp->kernel.send, cq) || owes(&qp->kernel.recv, cq))
			return true;
	return false;
}

static int flush_sends(struct arbel_qp *qp, int budget, struct ib_wc *wc)
{
	struct arbel_wq *sq = qp->kernel.send.wq;
	int done = 0;

	while (done < budget) {
		u32 slot = arbel_wq_oldest(sq);
		struct ib_wc *next = &wc[done];

		if (!arbel_wq_flush(sq, 1, next))
			break;
		if (qp->service == ARBEL_SERVICE_MLX && arbel_hca_dead(qp->hca))
			next->status = qp->kernel.special.status_if_dead[slot];
		done += arbel_filter_send(qp, slot, next);
	}
	return done;
}

int arbel_flush_poll(struct arbel_cq *cq, int budget, struct ib_wc *wc)
{
	struct arbel_qp *qp;
	unsigned long index;
	int done = 0;

	xa_for_each_marked(&cq->kernel.qps, index, qp, ARBEL_OWES_FLUSH) {
		if (owes(&qp->kernel.send, cq))
			done += flush_sends(qp, budget - done, wc + done);
		if (owes(&qp->kernel.recv, cq))
			done += arbel_wq_flush(qp->kernel.recv.wq, budget - done, wc + done);
		if (done == budget)
			return done;
		xa_clear_mark(&cq->kernel.qps, index, ARBEL_OWES_FLUSH);
	}
	WRITE_ONCE(cq->kernel.flushing, false);
	return done;
}
