/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Fast registration, which the card lacks, done by the driver for the kernel's RC QPs.
 *
 * A region's MPT entry is in host memory, so a request can edit it in atomic context. But the card
 * may have cached the entry, and only a command that sleeps, SYNC_TPT, makes it forget. So an
 * invalidation, and all that follows it on its queue, waits for the next such flush. Flushes are
 * numbered, and one serves every invalidation made before it began.
 */
#ifndef ARBEL_FASTREG_H
#define ARBEL_FASTREG_H

#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#define ARBEL_FASTREG_MAX_PAGES	512

struct arbel_dev;
struct arbel_mr;
struct arbel_qp;
struct arbel_sq_batch;

struct arbel_fastreg_stats {
	atomic64_t fast_registrations;
	atomic64_t invalidations;
	atomic64_t key_flushes;
};

struct arbel_fastreg {
	struct workqueue_struct *wq;	/* NULL while the emulation is off */
	struct work_struct work;
	wait_queue_head_t wait;
	u64 flush_ns;			/* a flush's usual duration; the work's own */
	struct xarray regions;		/* by MPT index; look up under the lock */

	/* Guards all below and each region's state. Nests inside a send queue's lock. */
	spinlock_t lock;
	u64 begun, done;		/* the numbers of the latest flushes */
	u32 pending;			/* invalidations that the next flush will serve */
	u32 batch;			/* how many it is worth waiting for */
	struct list_head deferred;	/* regions to install once their old key is dead */
	struct list_head gated;		/* send queues that hold work back */

	struct arbel_fastreg_stats stats;
};

static inline bool arbel_fastreg_on(const struct arbel_fastreg *fr)
{
	return fr->wq;
}

/* fastreg_flush.c */
int arbel_fastreg_init(struct arbel_dev *dev);
void arbel_fastreg_cleanup(struct arbel_dev *dev);
/* Under the lock. Returns the number of the flush that will cover the edits made so far. */
u64 arbel_fastreg_ask_flush(struct arbel_fastreg *fr);
void arbel_fastreg_flush_now(struct arbel_dev *dev);

/* fastreg_mr.c */
extern const struct ib_device_ops arbel_fastreg_ops;
/* These three are under the lock. *@flush is the flush that the request must wait for. */
bool arbel_fast_mr_register(struct ib_pd *pd, const struct ib_reg_wr *wr, u64 *flush);
bool arbel_fast_mr_invalidate(struct ib_pd *pd, u32 key, u64 *flush);
void arbel_fast_mr_install_deferred(struct arbel_fastreg *fr);
/* Takes a region out of the card's reach, before it is freed. */
void arbel_fast_mr_retire(struct arbel_mr *mr);

/* fastreg_qp.c. For a kernel QP: allocates qp->fastreg if it needs one. Free it with kfree(). */
int arbel_fastreg_qp_init(struct arbel_qp *qp);
/* For any QP, before it is reset: waits until the card has all that was held back. */
void arbel_fastreg_qp_settle(struct arbel_qp *qp);
/* Stand-ins for arbel_sq_build() and arbel_sq_ring(), on a QP with qp->fastreg. */
int arbel_fastreg_build(struct arbel_qp *qp, struct arbel_sq_batch *batch,
			const struct ib_send_wr *wr);
void arbel_fastreg_ring(struct arbel_qp *qp, struct arbel_sq_batch *batch);
/* For the completion of a NOP or of a failed request in the send queue. False: drop it. */
bool arbel_fastreg_complete(struct arbel_qp *qp, u32 slot, struct ib_wc *wc);
void arbel_fastreg_release(struct arbel_fastreg *fr);

#endif
