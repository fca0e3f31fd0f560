/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The queues of one device, as the rest of the driver sees them. */
#ifndef ARBEL_VERBS_OBJECTS_H
#define ARBEL_VERBS_OBJECTS_H

#include <linux/atomic.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#include "hca/eq.h"

struct arbel_cq;
struct arbel_dev;

struct arbel_queue_stats {
	atomic64_t cq_overruns;
	atomic64_t cq_access_errors;
	atomic64_t qp_errors;
	atomic64_t srq_errors;
	atomic64_t error_completions;	/* of kernel CQs, flushes included */
	atomic64_t stray_completions;	/* of kernel CQs: CQEs that named no WR */
	atomic64_t moderated_events;
};

#define ARBEL_RECENT_CQS	16

/* The CQs that report to one EQ. An event on any other cannot reach them. */
struct arbel_eq_cqs {
	struct xarray all;
	struct list_head deferred;	/* under the EQ's lock */
	atomic_t count;			/* not kept for vector 0 */
};

/*
 * The tables are indexed by the low bits of a queue's number. Event handlers read them with no
 * lock or reference: whoever erases an entry waits the handlers out before freeing the queue.
 */
struct arbel_objects {
	struct arbel_eq_cqs cqs[ARBEL_MAX_EQS];
	/* Some of each EQ's CQs, by CQN and under its lock. */
	struct arbel_cq *recent_cqs[ARBEL_MAX_EQS][ARBEL_RECENT_CQS];
	struct xarray qps, srqs;
	/* Held to walk the QPs, and to erase one. Taken outside every lock of a queue. */
	struct mutex qps_mutex;
	struct list_head contexts;
	struct mutex contexts_mutex;	/* guards that list; taken inside the ports' lock */
	struct arbel_queue_stats stats;
};

static inline struct arbel_cq **arbel_recent_cq(struct arbel_objects *objects, u32 eqn, u32 cqn)
{
	return &objects->recent_cqs[eqn][cqn % ARBEL_RECENT_CQS];
}

extern const struct ib_device_ops arbel_cq_ops, arbel_qp_ops, arbel_srq_ops, arbel_res_ops;

void arbel_objects_init(struct arbel_objects *objects);
void arbel_objects_cleanup(struct arbel_objects *objects);

/* For struct arbel_handlers, whose context must be the struct arbel_dev. */
void arbel_cq_completion(void *context, u32 eqn, u32 cqn);
void arbel_cq_defer(void *context, u32 eqn, u32 cqn);
u32 arbel_cq_resume(void *context, u32 eqn, u32 budget);
bool arbel_async_event(void *context, const struct arbel_eqe *eqe);
/* Once DMA has stopped: completes the kernel's WRs in software, from now on. May sleep. */
void arbel_queues_fail(struct arbel_dev *dev);

#endif
