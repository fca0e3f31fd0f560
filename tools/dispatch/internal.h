/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the library's files share. Unless a field says otherwise, only its worker touches it. */
#ifndef DISPATCH_INTERNAL_H
#define DISPATCH_INTERNAL_H

#include <pthread.h>
#include <stddef.h>
#include <sys/queue.h>

#include "arbel-dispatch.h"
#include "runtime/mutex.h"
#include "runtime/queue.h"
#include "runtime/scheduler.h"
#include "runtime/worker.h"

#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))

/* Something for a worker to do between two steps. */
struct request {
	void (*serve)(struct request *request);

	TAILQ_ENTRY(request) link;
};

struct worker {
	struct rt_sched sched;
	struct arbel_dispatch_cq **cqs;		/* the most urgent first */
	unsigned int count, capacity;
	unsigned int cursor;			/* into @cqs, for looking at each in turn */
	/* The same CQs, by struct ibv_cq. Changed, and read by others, under dispatch->lock. */
	void *cq_tree;

	LIST_HEAD(, arbel_dispatch_cq) recent;	/* unarmed, or busy since the last sleep */
	uint64_t spin_ns;
	int epoll_fd;
	bool stopping;
	struct arbel_dispatch *dispatch;
	struct rt_task task;
	unsigned int load;			/* CQs, under the dispatcher's lock */

	/* Other threads write here. */
	char pad_inbox[RT_CACHE_LINE];
	struct rt_signal doorbell;
	struct rt_mutex inbox_lock;		/* nothing nests inside */

	TAILQ_HEAD(, request) inbox;
	unsigned int inbox_length;
	char pad_end[RT_CACHE_LINE];
};

struct arbel_dispatch {
	pthread_mutex_t lock;			/* guards the trees, loads and users */
	void *channel_tree;
	struct rt_workers *threads;
	enum rt_policy policy;
	unsigned int count;
	struct worker worker[];
};

struct channel {
	struct ibv_comp_channel *verbs;		/* first: the key in channel_tree */
	struct worker *worker;
	unsigned int users;
	int old_flags;
	int error;
};

/* A QP's place in a blocked_set. */
struct blocked_qp {
	uint32_t qp_num;
	bool listed;

	TAILQ_ENTRY(blocked_qp) by_age;
	LIST_ENTRY(blocked_qp) by_number;
};

LIST_HEAD(blocked_bucket, blocked_qp);

struct blocked_set {
	struct blocked_bucket *buckets;
	unsigned int size;

	TAILQ_HEAD(, blocked_qp) by_age;
};

struct arbel_dispatch_cq {
	struct ibv_cq *verbs;			/* first: the key in cq_tree */
	struct rt_job job;
	struct arbel_dispatch_cq_attr attr;
	struct worker *worker;
	struct channel *channel;
	int held;				/* completions in @wc that await the handler */
	int error;
	bool armed;				/* or its event is waiting in the channel */
	bool is_recent, in_handler, removed;
	struct request error_event;		/* IBV_EVENT_CQ_ERR, passed on by the program */
	bool error_event_sent;			/* under the dispatcher's lock */
	bool error_event_served;
	unsigned int qps;
	struct blocked_set blocked;
	bool unnamed;				/* a completion did not say which QP has room */

	LIST_ENTRY(arbel_dispatch_cq) recent;
	struct ibv_wc wc[];
};

/* For tsearch() over structures that begin with a pointer, their key. */
static inline int compare_keys(const void *a, const void *b)
{
	uintptr_t x = (uintptr_t)*(void *const *)a, y = (uintptr_t)*(void *const *)b;

	return (x > y) - (x < y);
}

/* Gives @job the urgency of @cq, with any deadline counted from now. */
static inline void set_urgency(struct rt_job *job, const struct arbel_dispatch_cq *cq)
{
	job->priority = cq->attr.priority;
	if (cq->attr.deadline_us)
		job->deadline = rt_now() + cq->attr.deadline_us * RT_USEC;
}

/* loop.c */
int worker_run(void *worker);
struct worker *worker_self(void);
void worker_send(struct worker *worker, struct request *request);
void worker_recall(struct worker *worker, struct request *request);
int worker_call(struct worker *worker, int (*function)(void *arg), void *arg);

/* channel.c */
int channel_get(struct arbel_dispatch *dispatch, struct ibv_comp_channel *verbs,
		struct worker *wanted, struct channel **channel);
void channel_put(struct channel *channel);
void channels_read(struct worker *worker);

/* cq.c */
struct arbel_dispatch_cq *cq_find(struct worker *worker, struct ibv_cq *verbs);
void cq_probe(struct arbel_dispatch_cq *cq);
void cq_arm(struct arbel_dispatch_cq *cq);
void cq_notified(struct arbel_dispatch_cq *cq);
void cq_fail(struct arbel_dispatch_cq *cq, int error);

/* send.c */
void qps_completed(struct arbel_dispatch_cq *cq, int count);
void qps_drained(struct arbel_dispatch_cq *cq);

/* blocked.c */
int blocked_reserve(struct blocked_set *set, unsigned int qps);
void blocked_add(struct blocked_set *set, struct blocked_qp *qp);
void blocked_remove(struct blocked_set *set, struct blocked_qp *qp);
struct blocked_qp *blocked_find(const struct blocked_set *set, uint32_t qp_num);

static inline struct blocked_qp *blocked_oldest(const struct blocked_set *set)
{
	return TAILQ_FIRST(&set->by_age);
}

#endif
