/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Completion queues.
 *
 * Locks nest in this order: an EQ's lock, a work queue's lock, a CQ's lock, and an SRQ's lock.
 * No path holds the locks of two CQs.
 */
#ifndef ARBEL_CQ_H
#define ARBEL_CQ_H

#include <linux/hrtimer.h>
#include <rdma/ib_verbs.h>

#include <arbel/path/cq.h>

#include "dbrec.h"
#include "region.h"

struct arbel_cqc;
struct arbel_dev;
struct arbel_eq;
struct arbel_mr;
struct arbel_qp;
struct arbel_ucontext;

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
	ktime_t held_since;
	struct hrtimer timer;
	struct list_head deferred;	/* in its EQ's list, while an event waits its turn */
};

/* Where the entries are: one of the two is in use. */
struct arbel_cq_memory {
	struct arbel_ring kernel;
	struct arbel_mr *user;
};

struct arbel_cq {
	struct ib_cq ib;
	struct arbel_hca *hca;
	struct arbel_ucontext *ctx;	/* NULL for the kernel's CQs */
	pid_t tgid;			/* of its creator, for the log */
	u32 cqn;
	u32 pdn;
	u32 vector;
	struct arbel_eq *eq;
	bool ignore_overrun;
	bool failed;			/* the card has reported an error, and writes no more */
	struct arbel_record consumer_record, arm_record;	/* of a user's, only the indexes */

	struct mutex mutex;		/* serialises resizing and queries; guards in_card */
	bool in_card;

	spinlock_t lock;		/* guards all below, ib.cqe, and the tails of the QPs */
	bool flushing;			/* some QPs may be marked ARBEL_OWES_FLUSH */
	u32 qp_index_mask;
	struct arbel_cq_ring ring;
	/* The kernel QPs that complete here. No entry, however corrupt, can reach another. */
	struct xarray qps;
	struct arbel_qp *recent[ARBEL_RECENT_QPS];	/* of those, by QPN */
	struct arbel_cq_memory memory;

	struct arbel_notifier notifier;
};

#define ARBEL_OWES_FLUSH	XA_MARK_0

static inline struct arbel_cq *to_arbel_cq(struct ib_cq *ib)
{
	return container_of(ib, struct arbel_cq, ib);
}

/* cq.c */
int arbel_cq_query(struct arbel_cq *cq, struct arbel_cqc *cqc);
void arbel_cq_read_record(struct arbel_cq *cq, const struct arbel_record *record,
			  struct arbel_dbrec *copy);

/* objects.c: for event handlers only */
struct arbel_cq *arbel_find_cq(struct arbel_dev *dev, u32 eqn, u32 cqn);

/* notify.c */
void arbel_notifier_init(struct arbel_cq *cq);
int arbel_notifier_mute(struct ib_cq *ibcq);
/* Raises an event in software if the CQ is armed and has work. Any context, any lock. */
void arbel_notifier_kick(struct arbel_cq *cq);
int arbel_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
int arbel_modify_cq(struct ib_cq *ibcq, u16 count, u16 period);

/* poll.c */
int arbel_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);
/* Removes a QP's entries. The CQ's lock is held. */
void arbel_cq_forget(struct arbel_cq *cq, struct arbel_qp *qp);

#endif
