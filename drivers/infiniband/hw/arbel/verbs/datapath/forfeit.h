/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Sends that the card is never told of. Include a family's send.h from include/arbel/path first. */
#ifndef ARBEL_VERBS_DATAPATH_FORFEIT_H
#define ARBEL_VERBS_DATAPATH_FORFEIT_H

#include "verbs/flush.h"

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
