/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Fast registration, which the card lacks, done by the driver for the kernel's RC QPs.
 *
 * An MR's MPT entry is in host memory, so a WR can edit it in atomic context. But the card
 * may have cached the entry, and only a command that sleeps, SYNC_TPT, makes it forget. So an
 * invalidation, and all that follows it on its queue, waits for the next such sync. Syncs are
 * numbered, and one serves every invalidation made before it began.
 */
#ifndef ARBEL_FASTREG_INTERNAL_H
#define ARBEL_FASTREG_INTERNAL_H

#include "verbs/device.h"

#define ARBEL_FASTREG_MAX_PAGES	512

struct arbel_fastreg {
	struct arbel_extension extension;	/* first, for the counters' offsets */
	struct arbel_hca *hca;
	struct workqueue_struct *wq;
	struct work_struct work;
	wait_queue_head_t wait;
	u64 sync_ns;			/* a sync's usual duration; the work's own */
	struct xarray mrs;		/* by MPT index; look up under the lock */

	/* Guards all below and each MR's state. Nests inside a send queue's lock. */
	spinlock_t lock;
	u64 begun, done;		/* the numbers of the latest syncs */
	u32 pending;			/* invalidations that the next sync will serve */
	u32 batch;			/* how many it is worth waiting for */
	struct list_head deferred;	/* MRs to install once their old key is dead */
	struct list_head gated;		/* send queues that hold work back */

	atomic64_t fast_registrations, invalidations, key_flushes;
};

static inline struct arbel_fastreg *arbel_fastreg_of(struct ib_device *ib)
{
	return container_of(to_arbel_dev(ib)->extension, struct arbel_fastreg, extension);
}

/* sync.c. Under the lock: returns the number of the sync that will cover the edits made so far. */
u64 arbel_fastreg_ask_sync(struct arbel_fastreg *fr);
void arbel_fastreg_sync_now(struct arbel_fastreg *fr);
void arbel_fastreg_sync_batch(struct arbel_fastreg *fr) __acquires(&fr->lock);

/* mr.c. The first three are under the lock. *@sync is the sync that the WR must wait for. */
bool arbel_fast_mr_register(struct ib_pd *pd, const struct ib_reg_wr *wr, u64 *sync);
bool arbel_fast_mr_invalidate(struct ib_pd *pd, u32 key, u64 *sync);
void arbel_fast_mr_install_deferred(struct arbel_fastreg *fr);
struct ib_mr *arbel_fastreg_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages);
int arbel_fastreg_map_mr_sg(struct ib_mr *ib, struct scatterlist *sg, int count,
			    unsigned int *offset);
int arbel_fastreg_dereg_mr(struct ib_mr *ib, struct ib_udata *udata);

/* qp.c */
int arbel_fastreg_create_qp(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata);
int arbel_fastreg_modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask,
			    struct ib_udata *udata);
int arbel_fastreg_destroy_qp(struct ib_qp *ib, struct ib_udata *udata);
int arbel_fastreg_post_send(struct ib_qp *ib, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad);
void arbel_fastreg_release(struct arbel_fastreg *fr);

#endif
