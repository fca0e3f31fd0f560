/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Completion queues.
 *
 * Locks nest in this order: an EQ's lock, a work queue's lock, a CQ's lock, and an SRQ's lock.
 * No path holds the locks of two CQs.
 */
#ifndef ARBEL_VERBS_CQ_H
#define ARBEL_VERBS_CQ_H

#include "verbs/owner.h"

struct arbel_dev;

#define ARBEL_RECENT_QPS	8

/*
 * What stands between the card's completion event and the consumer's handler. The lock of the CQ's
 * EQ is held across the handler, and guards all of this but for armed.
 */
struct arbel_notifier {
	bool direct;		/* neither muted nor moderated */
	bool armed;		/* a kernel consumer has asked for an event, and not had it yet */
	bool muted;
	bool held;		/* an event waits for the count or the period */
	u16 count;
	u16 period;		/* microseconds; 0 when not moderated */
	u32 flags;		/* those of ib_req_notify_cq() that count; fixed */
	ktime_t held_since;
	struct hrtimer timer;
	struct list_head deferred;	/* in its EQ's list, while an event waits its turn */
};

/*
 * What only the kernel's CQs have. The CQ's lock guards it, and the tails of the QPs. For a
 * process's CQ it is all zeros, except that the ring's sequence number counts the events.
 */
struct arbel_kernel_cq {
	bool flushing;			/* some QPs may be marked ARBEL_OWES_FLUSH */
	u32 qp_index_mask;
	struct arbel_cq_ring ring;
	/* The QPs that complete here. No CQE, however corrupt, can reach another. */
	struct xarray qps;
	struct arbel_qp *recent[ARBEL_RECENT_QPS];	/* of those, by QPN */
};

struct arbel_cq {
	struct ib_cq ib;
	struct arbel_hca *hca;
	struct arbel_owner *owner;
	pid_t tgid;			/* of its creator, for the log */
	u32 cqn, pdn, vector;
	u32 status_bit;			/* in its process's status page; the family picks it */
	struct arbel_eq *eq;
	bool ignore_overrun;
	bool failed;			/* the card has reported an error, and writes no more */

	struct mutex mutex;		/* serialises resizing and queries; guards in_card */
	bool in_card;

	spinlock_t lock;		/* guards the next two, and ib.cqe */
	struct arbel_kernel_cq kernel;
	struct arbel_queue_mem mem;

	struct arbel_notifier notifier;
};

#define ARBEL_OWES_FLUSH	XA_MARK_0

static inline struct arbel_cq *to_arbel_cq(struct ib_cq *ib)
{
	return container_of(ib, struct arbel_cq, ib);
}

/* Under the CQ's lock, at the end of a resize. */
static inline void arbel_cq_swap_mem(struct arbel_cq *cq, struct arbel_queue_mem *mem, u32 entries)
{
	swap(cq->mem, *mem);
	cq->ib.cqe = entries - 1;
}

/* notify.c */
struct arbel_cq *arbel_find_cq(struct arbel_dev *dev, u32 eqn, u32 cqn);
void arbel_notifier_init(struct arbel_cq *cq);
int arbel_notifier_mute(struct ib_cq *ibcq);
/* Raises an event in software if the CQ is armed and has work. Any context, any lock. */
void arbel_notifier_kick(struct arbel_cq *cq);
bool arbel_cq_has_work(struct arbel_cq *cq);
bool arbel_cq_slot_ready(struct arbel_cq *cq, u32 counter);
int arbel_modify_cq(struct ib_cq *ibcq, u16 count, u16 period);

/* res.c */
bool arbel_cq_read(struct arbel_cq *cq, struct arbel_cqc *cqc);

#endif
