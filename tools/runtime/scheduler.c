// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The job scheduler. READY jobs form a pairing heap, linked through the jobs themselves. */
#include <errno.h>
#include <limits.h>
#include <stddef.h>

#include "scheduler.h"

void rt_sched_init(struct rt_sched *sched, enum rt_policy policy, enum rt_preemption preemption)
{
	*sched = (struct rt_sched){ .policy = policy, .preemption = preemption };
}

void rt_job_init(struct rt_job *job, enum rt_step (*step)(struct rt_job *job), int priority)
{
	*job = (struct rt_job){ .step = step, .priority = priority, .state = RT_JOB_INIT };
}

static bool runs_before(const struct rt_job *a, const struct rt_job *b)
{
	return a->rank != b->rank ? a->rank < b->rank : a->turn < b->turn;
}

/* Joins two heaps. A first child's prev is its parent; a root's prev and next mean nothing. */
static struct rt_job *meld(struct rt_job *a, struct rt_job *b)
{
	struct rt_job *root, *child;

	if (!a || !b)
		return a ? a : b;
	root = runs_before(a, b) ? a : b;
	child = root == a ? b : a;
	child->prev = root;
	child->next = root->child;
	if (child->next)
		child->next->prev = child;
	root->child = child;
	return root;
}

/* In pairs from the front, then into one from the back: this gives the logarithmic bound. */
static struct rt_job *meld_siblings(struct rt_job *job)
{
	struct rt_job *pairs = NULL, *root = NULL;

	while (job) {
		struct rt_job *rest = job->next ? job->next->next : NULL;
		struct rt_job *pair = meld(job, job->next);

		pair->next = pairs;
		pairs = pair;
		job = rest;
	}
	while (pairs) {
		job = pairs;
		pairs = job->next;
		root = meld(root, job);
	}
	return root;
}

static void enqueue(struct rt_sched *sched, struct rt_job *job)
{
	job->state = RT_JOB_READY;
	job->rank = sched->policy == RT_EARLIEST_DEADLINE ? job->deadline :
		    (uint64_t)((int64_t)INT_MAX - job->priority);
	job->turn = sched->turns++;
	job->child = NULL;
	sched->ready = meld(sched->ready, job);
}

static void dequeue(struct rt_sched *sched, struct rt_job *job)
{
	struct rt_job *children = meld_siblings(job->child);

	if (job == sched->ready) {
		sched->ready = children;
		return;
	}
	if (job->prev->child == job)
		job->prev->child = job->next;
	else
		job->prev->next = job->next;
	if (job->next)
		job->next->prev = job->prev;
	sched->ready = meld(sched->ready, children);
}

int rt_sched_release(struct rt_sched *sched, struct rt_job *job)
{
	if (!job->step)
		return EINVAL;
	if (!rt_job_releasable(job))
		return EBUSY;
	enqueue(sched, job);
	return 0;
}

void rt_sched_kick(struct rt_sched *sched, struct rt_job *job)
{
	if (job->state == RT_JOB_RUNNING)
		job->again = true;
	else
		rt_sched_release(sched, job);
}

void rt_sched_cancel(struct rt_sched *sched, struct rt_job *job)
{
	if (rt_job_releasable(job))
		return;
	if (job->state == RT_JOB_READY)
		dequeue(sched, job);
	else
		sched->running = NULL;
	job->state = RT_JOB_TERMINATED;
}

bool rt_sched_step(struct rt_sched *sched)
{
	struct rt_job *job = rt_sched_next(sched);
	enum rt_step result;

	if (!job)
		return false;
	if (job->state == RT_JOB_READY)
		dequeue(sched, job);
	sched->running = job;
	job->state = RT_JOB_RUNNING;
	job->again = false;

	result = job->step(job);

	/* Cancelled by its step, and perhaps freed. */
	if (!sched->running)
		return true;
	if (result == RT_STEP_MORE && sched->preemption == RT_NON_PREEMPTIVE)
		return true;
	sched->running = NULL;
	if (result == RT_STEP_MORE || job->again)
		enqueue(sched, job);
	else
		job->state = RT_JOB_TERMINATED;
	return true;
}
