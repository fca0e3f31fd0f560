/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Flushing in software, for the kernel's WRs that the card will never complete. */
#ifndef ARBEL_VERBS_FLUSH_H
#define ARBEL_VERBS_FLUSH_H

#include "verbs/qp.h"

/* The function of &arbel_kernel_qp.takeover. */
void arbel_flush_work(struct work_struct *work);
/* The QP may have entered the error state. Any context, any lock. */
void arbel_flush_suspect(struct arbel_qp *qp);
/* A CQ of the kernel has failed, which its QPs may never hear of. Any context. */
void arbel_flush_cq_failed(struct arbel_cq *cq);
/* Call after posting to a queue that has been taken over, without the queue's lock. */
void arbel_flush_posted(struct arbel_qp *qp, struct arbel_kernel_wq *queue);

/* With the CQ's lock held, when cq->kernel.flushing is set. Poll only once the ring is empty. */
int arbel_flush_poll(struct arbel_cq *cq, int budget, struct ib_wc *wc);
bool arbel_flush_pending(struct arbel_cq *cq);

#endif
