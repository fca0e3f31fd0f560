/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Shared receive queues. */
#ifndef ARBEL_VERBS_SRQ_H
#define ARBEL_VERBS_SRQ_H

#include <arbel/path/srq.h>

#include "verbs/owner.h"

/* What only the kernel's SRQs have. */
struct arbel_kernel_srq {
	spinlock_t lock;		/* guards ring; nests inside a CQ's lock */
	struct arbel_srq_ring ring;
	struct arbel_srq_slot *slots;
};

struct arbel_srq {
	struct ib_srq ib;
	struct arbel_hca *hca;
	struct arbel_owner *owner;
	u32 srqn;
	u32 max_sge;			/* as reported */
	struct arbel_wq_layout layout;
	struct arbel_queue_mem mem;
	struct arbel_kernel_srq kernel;
};

static inline struct arbel_srq *to_arbel_srq(struct ib_srq *ib)
{
	return container_of(ib, struct arbel_srq, ib);
}

#endif
