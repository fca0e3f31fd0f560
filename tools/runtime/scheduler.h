/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A scheduler of jobs that work in steps.
 *
 * It belongs to one thread and takes no lock; other threads reach it through a queue. It never
 * allocates: embed a job in the object that it serves. A step may release, kick and cancel any job,
 * its own included. Functions that return int return 0 or a positive errno.
 */
#ifndef RT_SCHEDULER_H
#define RT_SCHEDULER_H

#include <stdbool.h>
#include <stdint.h>

enum rt_job_state {
	RT_JOB_INIT,		/* never released */
	RT_JOB_READY,		/* released or preempted, and waiting for its turn */
	RT_JOB_RUNNING,
	RT_JOB_TERMINATED,	/* done or cancelled */
};

enum rt_step {
	RT_STEP_DONE,
	RT_STEP_MORE,
};

enum rt_policy {
	RT_FIXED_PRIORITY,	/* the highest priority first */
	RT_EARLIEST_DEADLINE,
};

enum rt_preemption {
	RT_PREEMPT_AT_STEPS,	/* choose again after every step; equals take turns */
	RT_NON_PREEMPTIVE,	/* a job that has started runs until it is done */
};

struct rt_job {
	enum rt_step (*step)(struct rt_job *job);
	/* The owner's to set. They are read whenever the job becomes READY. */
	int priority;
	uint64_t deadline;

	/* The scheduler's. */
	enum rt_job_state state;
	bool again;
	uint64_t rank, turn;
	struct rt_job *child, *next, *prev;
};

struct rt_sched {
	enum rt_policy policy;
	enum rt_preemption preemption;
	struct rt_job *ready;
	struct rt_job *running;
	uint64_t turns;
};

void rt_sched_init(struct rt_sched *sched, enum rt_policy policy, enum rt_preemption preemption);
void rt_job_init(struct rt_job *job, enum rt_step (*step)(struct rt_job *job), int priority);

/* Makes @job READY. EBUSY: it is READY or RUNNING already. */
int rt_sched_release(struct rt_sched *sched, struct rt_job *job);
/* Asks for one more run: whatever the state of @job, a step of it starts after this call. */
void rt_sched_kick(struct rt_sched *sched, struct rt_job *job);
/* Ends @job if it is active. It may then be freed, even from within its own step. */
void rt_sched_cancel(struct rt_sched *sched, struct rt_job *job);
/* Runs one step of the most urgent job. Returns false if there was none. */
bool rt_sched_step(struct rt_sched *sched);

/* The job that the next rt_sched_step() would run, or NULL. */
static inline struct rt_job *rt_sched_next(const struct rt_sched *sched)
{
	return sched->running ? sched->running : sched->ready;
}

static inline bool rt_sched_idle(const struct rt_sched *sched)
{
	return !rt_sched_next(sched);
}

static inline bool rt_job_terminated(const struct rt_job *job)
{
	return job->state == RT_JOB_TERMINATED;
}

static inline bool rt_job_releasable(const struct rt_job *job)
{
	return job->state == RT_JOB_INIT || job->state == RT_JOB_TERMINATED;
}

#endif
