/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* In Tavor mode the card follows links, so a ring has exactly the depth that was asked for. */
#ifndef ARBEL_PATH_TAVOR_LAYOUT_H
#define ARBEL_PATH_TAVOR_LAYOUT_H

#include <arbel/hw/tavor/wqe.h>
#include <arbel/path/layout.h>

/* The deepest queue that a card offers, and that &struct arbel_wq can hold. */
#define ARBEL_TAVOR_MAX_WR	65535

/* Lays out a QP's buffer for @cap, which is not trusted. Returns 0, or -EINVAL past @limits. */
static inline int arbel_qp_layout(struct arbel_qp_layout *qp, enum arbel_service service,
				  const struct arbel_qp_cap *cap,
				  const struct arbel_wqe_limits *limits)
{
	int err = arbel_qp_measure(qp, service, cap, limits);

	if (!err)
		arbel_qp_place(qp);
	return err;
}

/* The same for an SRQ. The kernel gives the card its stride, so the provider's must match. */
static inline int arbel_srq_layout(struct arbel_wq_layout *srq, u32 max_wr, u32 max_sge,
				   const struct arbel_wqe_limits *limits)
{
	int err = arbel_srq_measure(srq, max_wr, max_sge, limits);

	return err || srq->shift > ARBEL_SRQ_MAX_LOG_STRIDE ? -EINVAL : 0;
}

#endif
