/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Shared receive queues. */
#ifndef ARBEL_SRQ_H
#define ARBEL_SRQ_H

#include <rdma/ib_verbs.h>

#include <arbel/path/srq.h>

#include "dbrec.h"
#include "region.h"

struct arbel_srq {
	struct ib_srq ib;
	struct arbel_hca *hca;
	u32 srqn;
	struct arbel_wq_layout layout;
	u32 max_sge;			/* as reported */
	struct arbel_record record;	/* of a user's, only the index */

	struct arbel_ucontext *ctx;	/* NULL for the kernel's SRQs */
	struct arbel_mr *user_ring;

	spinlock_t lock;		/* guards queue; nests inside a CQ's lock */
	struct arbel_srq_ring queue;
	struct arbel_srq_slot *slots;
	struct arbel_ring ring;
};

static inline struct arbel_srq *to_arbel_srq(struct ib_srq *ib)
{
	return container_of(ib, struct arbel_srq, ib);
}

#endif
