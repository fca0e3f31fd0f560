/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Polling a mem-free card's CQ, on which each CQE stands for one WR. */
#ifndef ARBEL_PATH_MEMFREE_POLL_H
#define ARBEL_PATH_MEMFREE_POLL_H

#include <arbel/path/memfree/cq.h>
#include <arbel/path/memfree/wq.h>
#include <arbel/path/poll.h>

static inline bool arbel_error_goes_on(struct arbel_cqe *cqe, const struct arbel_wq *wq, u32 slot,
				       u32 older)
{
	return false;
}

/* The record is always up to date. */
static __always_inline void arbel_cq_settle(struct arbel_cq_ring *cq)
{
}

#endif
