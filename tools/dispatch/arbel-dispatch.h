/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * libarbel-dispatch runs the completion handlers of many CQs on per-core workers, the most urgent
 * first, on any RDMA device. See arbel-dispatch(3).
 *
 * Functions return 0 or a positive errno. Zero is the default of every attribute.
 */
#ifndef ARBEL_DISPATCH_H
#define ARBEL_DISPATCH_H

#include <infiniband/verbs.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ARBEL_DISPATCH_MAX_BATCH	1024
#define ARBEL_DISPATCH_MAX_CQS		65536	/* on one worker */
#define ARBEL_DISPATCH_MAX_DEPTH	65536
#define ARBEL_DISPATCH_MAX_SGE		64
#define ARBEL_DISPATCH_MAX_INLINE	1024

struct arbel_dispatch;
struct arbel_dispatch_cq;
struct arbel_dispatch_qp;

enum arbel_dispatch_flags {
	ARBEL_DISPATCH_DEADLINES = 1 << 0,	/* earliest deadline first, not by priority */
	ARBEL_DISPATCH_UNPINNED = 1 << 1,	/* leave the workers' placement to the kernel */
	ARBEL_DISPATCH_NO_SPIN = 1 << 2,	/* sleep as soon as there is nothing to do */
};

struct arbel_dispatch_attr {
	uint32_t flags;
	uint32_t workers;	/* default: one for each CPU that the caller may run on */
	const int *cpus;	/* one for each of @workers; default: the caller's CPUs in turn */
	uint32_t spin_us;	/* how long an idle worker polls before it sleeps; default 50 */
};

enum arbel_dispatch_cq_flags {
	ARBEL_DISPATCH_CQ_WORKER = 1 << 0,	/* use @worker, not the one with the fewest CQs */
};

struct arbel_dispatch_cq_attr {
	uint32_t flags;
	uint32_t worker;
	/* Gets completions in order. A negative @count is an errno: the CQ has failed for good. */
	void (*handler)(void *arg, const struct ibv_wc *wc, int count);
	void *arg;
	uint32_t batch;		/* the most completions in one call; default 16 */
	int priority;		/* higher is more urgent */
	uint32_t deadline_us;	/* with ARBEL_DISPATCH_DEADLINES, in place of @priority */
};

struct arbel_dispatch_qp_attr {
	uint32_t flags;		/* none yet */
	uint32_t depth;		/* sends that may wait, rounded up to a power of two; default 256 */
	/* Gets each accepted send that will never be posted, and so will have no completion. */
	void (*refused)(void *arg, const struct ibv_send_wr *wr, int error);
	void *arg;
};

/* @attr may be NULL. */
int arbel_dispatch_create(const struct arbel_dispatch_attr *attr, struct arbel_dispatch **dispatch);
/* EBUSY: a CQ is still registered. */
int arbel_dispatch_destroy(struct arbel_dispatch *dispatch);
unsigned int arbel_dispatch_workers(const struct arbel_dispatch *dispatch);

/*
 * Takes over @cq and its completion channel. CQs that share a channel share a worker. The handler
 * may run before this returns, but not before *@handle is set.
 */
int arbel_dispatch_add_cq(struct arbel_dispatch *dispatch, struct ibv_cq *cq,
			  const struct arbel_dispatch_cq_attr *attr,
			  struct arbel_dispatch_cq **handle);
/* Waits for the handler, unless called from it. EBUSY: a QP is still attached. */
int arbel_dispatch_remove_cq(struct arbel_dispatch_cq *cq);
/*
 * Takes any event from ibv_get_async_event(), before it is acknowledged. If it says that one of the
 * dispatcher's CQs has overrun, the handler gets the remaining completions and then -EIO.
 */
int arbel_dispatch_async_event(struct arbel_dispatch *dispatch,
			       const struct ibv_async_event *event);

/* Lets the worker of @send_cq post to @qp, as urgently as it serves that CQ. */
int arbel_dispatch_add_qp(struct arbel_dispatch_cq *send_cq, struct ibv_qp *qp,
			  const struct arbel_dispatch_qp_attr *attr,
			  struct arbel_dispatch_qp **handle);
/* Posts the waiting sends that fit, and refuses the rest with ECANCELED. */
int arbel_dispatch_remove_qp(struct arbel_dispatch_qp *qp);
/* As ibv_post_send(), from any thread. EAGAIN: the queue is full. @bad_wr may be NULL. */
int arbel_dispatch_post_send(struct arbel_dispatch_qp *qp, struct ibv_send_wr *wr,
			     struct ibv_send_wr **bad_wr);

#ifdef __cplusplus
}
#endif

#endif
