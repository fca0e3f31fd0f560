/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A mem-free card finds a WQE by a counter, so its rings are powers of two. */
#ifndef ARBEL_PATH_MEMFREE_LAYOUT_H
#define ARBEL_PATH_MEMFREE_LAYOUT_H

#include <arbel/path/layout.h>

static inline u32 arbel_ring_slots(u32 least)
{
	return least ? 1U << arbel_log2_up(least) : 0;
}

/**
 * arbel_qp_layout() - lay out a QP's buffer
 * @qp: the result
 * @service: the QP's transport
 * @cap: the sizes asked for, which are not trusted
 * @limits: the card's
 *
 * Return: 0, or -EINVAL for a size past @limits.
 */
static inline int arbel_qp_layout(struct arbel_qp_layout *qp, enum arbel_service service,
				  const struct arbel_qp_cap *cap,
				  const struct arbel_wqe_limits *limits)
{
	if (arbel_qp_measure(qp, service, cap, limits))
		return -EINVAL;
	qp->rq.size = arbel_ring_slots(qp->rq.size);
	qp->sq.size = arbel_ring_slots(qp->sq.size);
	arbel_qp_place(qp);
	return 0;
}

/**
 * arbel_srq_layout() - lay out an SRQ's buffer, which has one slot more than it holds WRs
 * @srq: the result
 * @max_wr: the depth asked for, which is not trusted
 * @max_sge: the SGEs asked for, likewise
 * @limits: the card's
 *
 * Return: 0, or -EINVAL for a depth of 0 or a size past @limits.
 */
static inline int arbel_srq_layout(struct arbel_wq_layout *srq, u32 max_wr, u32 max_sge,
				   const struct arbel_wqe_limits *limits)
{
	if (arbel_srq_measure(srq, max_wr, max_sge, limits))
		return -EINVAL;
	srq->size = arbel_ring_slots(srq->size);
	return 0;
}

#endif
