/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Removing a QP's CQEs from a completion queue. */
#ifndef ARBEL_PATH_CLEAN_H
#define ARBEL_PATH_CLEAN_H

#include <arbel/path/complete.h>

static inline struct arbel_cqe *arbel_cq_waiting(const struct arbel_cq_ring *cq, u32 index,
						 u32 in_old)
{
	if (index < in_old)
		return arbel_cq_entry(&cq->buf, cq->consumed + index);
	return arbel_cq_entry(&cq->next, arbel_cq_carried(cq, in_old) + index - in_old);
}

/**
 * arbel_cq_remove() - remove a QP's CQEs, so that none is credited to the next user of its number
 * @cq: the CQ
 * @qpn: the QP, which is in reset
 * @srq: its SRQ, which gets its receives back; or NULL
 * @ops: the caller's hooks
 *
 * The other CQEs slide toward the producer, in order. The card may go on adding CQEs for other QPs
 * meanwhile.
 *
 * Context: the CQ's lock is held.
 * Return: the number of slots handed back, by which the caller moves the consumer counter.
 */
static inline u32 arbel_cq_remove(struct arbel_cq_ring *cq, u32 qpn, struct arbel_srq_ring *srq,
				  const struct arbel_poll_ops *ops)
{
	u32 in_old, index = arbel_cq_count(cq, &in_old), removed = 0, slot;

	arbel_run_end(cq);
	if (srq)
		ops->lock_srq(srq, true);
	while (index--) {
		const struct arbel_cqe *cqe = arbel_cq_waiting(cq, index, in_old);
		u64 footer = arbel_cqe_footer(cqe);

		if (arbel_get(cqe, ARBEL_CQE_QPN) != qpn) {
			if (removed)
				*arbel_cq_waiting(cq, index + removed, in_old) = *cqe;
			continue;
		}
		removed++;
		if (srq && !arbel_footer_is_send(footer) &&
		    arbel_srq_find(srq, arbel_recv_address(footer, srq->size, srq->shift), &slot))
			arbel_srq_retire(srq, slot);
	}
	if (srq)
		ops->unlock_srq(srq);

	for (index = 0; index < removed; index++)
		arbel_cqe_hand_back(arbel_cq_waiting(cq, index, in_old));
	if (removed > in_old)
		arbel_cq_switch(cq, in_old);
	return removed;
}

#endif
