/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory regions and windows. */
#ifndef ARBEL_VERBS_MR_H
#define ARBEL_VERBS_MR_H

#include "hca/numbers.h"
#include "verbs/owner.h"
#include "verbs/pd.h"

struct arbel_mr {
	struct ib_mr ib;
	struct arbel_mkey mkey;
	struct arbel_mkey_attr attr;
	int access;			/* the IB_ACCESS_ flags that it was last given */
	bool enabled;			/* the card owns the MPT entry */
	bool fast;			/* fastreg/mr.c looks after the MPT entry */
	struct ib_umem *umem;
	struct arbel_ucontext *ring_of;	/* set while the MR may serve as a ring */
	u32 claims;			/* queues in it; under the lock of ring_of->rings */
};

extern const struct ib_device_ops arbel_mr_ops, arbel_mw_ops;

static inline struct arbel_mr *to_arbel_mr(struct ib_mr *ib)
{
	return container_of(ib, struct arbel_mr, ib);
}

/* The flags of an MPT entry for an MR with these IB_ACCESS_ rights. */
u32 arbel_mr_flags(struct arbel_hca *hca, int access);

/* Gives a zeroed @mr a key and @pages MTT entries. The card does not know of it yet. */
int arbel_mr_init(struct arbel_mr *mr, struct ib_pd *pd, u32 pages, int access);

/*
 * &arbel_owner_ops.get_mem for a process. Checks that @mem->key names an MR of its own, in PD @pdn,
 * that covers @bytes from I/O address 0. Until the claim ends, the MR and so its PD cannot be
 * changed or freed.
 */
int arbel_claim_ring(struct arbel_owner *owner, struct arbel_queue_mem *mem, u32 pdn, size_t bytes,
		     bool writable);
void arbel_unclaim_ring(struct arbel_owner *owner, struct arbel_queue_mem *mem);

int arbel_dereg_mr(struct ib_mr *ib, struct ib_udata *udata);

/* Takes every window of @pd from the card, for good. */
void arbel_revoke_windows(struct arbel_pd *pd);

#endif
