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
	struct mutex mutex;		/* guards in_card, for those whom the core lets in late */
	bool in_card;
};

/* Room for either family's context. */
struct arbel_srq_mailbox {
	__be32 word[12];
};

int arbel_srq_read(struct arbel_srq *srq, struct arbel_srq_mailbox *srqc);

static inline struct arbel_srq *to_arbel_srq(struct ib_srq *ib)
{
	return container_of(ib, struct arbel_srq, ib);
}

#endif
