/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Worker threads, asleep when idle, and the tasks that they run: functions, memory copies, and
 * jobs split into pieces that several workers share.
 *
 * Fill a task with one of the rt_task_*() initialisers, submit it, and keep it until
 * rt_task_wait() has returned or rt_task_state() is RT_TASK_DONE. A function may run for as long
 * as it likes, so an event loop can live on a worker. Workers block asynchronous signals.
 * Functions that return int return 0 or a positive errno.
 */
#ifndef RT_WORKER_H
#define RT_WORKER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RT_MAX_WORKERS	1024
#define RT_ANY_WORKER	(-1)

struct rt_workers;

struct rt_workers_attr {
	unsigned int count;	/* 0: one for each CPU that the caller may run on */
	bool unpinned;		/* leave placement to the kernel */
	const int *cpus;	/* @count CPUs to pin to; NULL: the caller's CPUs in turn */
	const char *name;	/* of the threads, before their number */
};

enum rt_task_state {
	RT_TASK_NEW,
	RT_TASK_QUEUED,
	RT_TASK_RUNNING,
	RT_TASK_DONE,
};

/* One side of a strided copy. Pitches are in bytes. */
struct rt_strided {
	void *base;
	size_t row_pitch;
	size_t slice_pitch;
};

struct rt_task {
	/* Valid once the task is done. */
	int status;		/* 0, or what the first piece to fail returned */
	uint64_t start, end;	/* by rt_now() */

	/* The workers'. */
	int (*run)(struct rt_task *task, size_t piece);
	union {
		struct {
			int (*whole)(void *arg);
			int (*piece)(void *arg, size_t piece);
			void *arg;
		} call;
		struct {
			struct rt_strided to, from;
			size_t width, rows, slices;
		} copy;
	};
	size_t pieces, taken, finished;
	atomic_uint state;
	struct rt_workers *workers;
	struct rt_task *next;
};

/* @attr may be NULL, for one pinned worker on each CPU. */
int rt_workers_create(struct rt_workers **workers, const struct rt_workers_attr *attr);
/* Finishes every submitted task first, so tell long-running loops to return. */
void rt_workers_destroy(struct rt_workers *workers);
unsigned int rt_workers_count(const struct rt_workers *workers);

void rt_task_call(struct rt_task *task, int (*function)(void *arg), void *arg);
/* Calls @function once for each piece from 0 to @pieces - 1, even if some fail. */
void rt_task_split(struct rt_task *task, int (*function)(void *arg, size_t piece), void *arg,
		   size_t pieces);
/* The two sides of a copy must not overlap. */
void rt_task_copy(struct rt_task *task, void *to, const void *from, size_t bytes);
/* Copies @slices of @rows of @width bytes. EINVAL: rows or slices of @to would overlap. */
int rt_task_copy_strided(struct rt_task *task, struct rt_strided to, struct rt_strided from,
			 size_t width, size_t rows, size_t slices);

/*
 * Gives @task to the worker numbered @worker, or to RT_ANY_WORKER. A task that is done may be
 * submitted again. EBUSY: it is queued or running. EINVAL: no such worker, or an empty task.
 */
int rt_workers_submit(struct rt_workers *workers, struct rt_task *task, int worker);
/* Sleeps until @task is done (0; see its status) or @deadline (ETIMEDOUT). EINVAL: it is new. */
int rt_task_wait(struct rt_task *task, uint64_t deadline);

static inline enum rt_task_state rt_task_state(struct rt_task *task)
{
	return atomic_load_explicit(&task->state, memory_order_acquire);
}

#endif
