/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posting to the kernel's queues. */
#ifndef ARBEL_MEMFREE_POST_H
#define ARBEL_MEMFREE_POST_H

#include <arbel/path/memfree/send.h>

#include "verbs/flush.h"

int arbel_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad);
int arbel_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad);
int arbel_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			const struct ib_recv_wr **bad);

/* Ends a post to a send queue that software has taken over, and drops the queue's lock. */
static __always_inline void arbel_forfeit_batch(struct arbel_qp *qp, struct arbel_sq_batch *batch,
						unsigned long flags)
	__releases(&qp->kernel.send.lock)
{
	arbel_sq_hold(batch);
	arbel_sq_forfeit(&qp->kernel.queues.sq);
	spin_unlock_irqrestore(&qp->kernel.send.lock, flags);
	arbel_flush_posted(qp, &qp->kernel.send);
}

#endif
