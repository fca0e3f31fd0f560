// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starting and stopping a dispatcher's workers. */
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "internal.h"

#define DEFAULT_SPIN_US	50
#define KNOWN_FLAGS \
	(ARBEL_DISPATCH_DEADLINES | ARBEL_DISPATCH_UNPINNED | ARBEL_DISPATCH_NO_SPIN)

static int start_worker(struct arbel_dispatch *dispatch, const struct arbel_dispatch_attr *attr)
{
	struct worker *worker = &dispatch->worker[dispatch->count];
	int err;

	worker->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (worker->epoll_fd < 0)
		return errno;
	err = rt_signal_init_pollable(&worker->doorbell);
	if (err) {
		close(worker->epoll_fd);
		return err;
	}
	worker->dispatch = dispatch;
	if (!(attr->flags & ARBEL_DISPATCH_NO_SPIN))
		worker->spin_ns = (attr->spin_us ? attr->spin_us : DEFAULT_SPIN_US) * RT_USEC;
	TAILQ_INIT(&worker->inbox);
	rt_sched_init(&worker->sched, dispatch->policy, RT_PREEMPT_AT_STEPS);
	rt_task_call(&worker->task, worker_run, worker);
	/* Cannot fail: the task is new and the thread exists. */
	rt_workers_submit(dispatch->threads, &worker->task, dispatch->count++);
	return 0;
}

static int stop_worker(void *arg)
{
	struct worker *worker = arg;

	worker->stopping = true;
	return 0;
}

static void teardown(struct arbel_dispatch *dispatch)
{
	for (unsigned int i = 0; i < dispatch->count; i++)
		worker_call(&dispatch->worker[i], stop_worker, &dispatch->worker[i]);
	rt_workers_destroy(dispatch->threads);
	for (unsigned int i = 0; i < dispatch->count; i++) {
		rt_signal_destroy(&dispatch->worker[i].doorbell);
		close(dispatch->worker[i].epoll_fd);
		free(dispatch->worker[i].cqs);
	}
	pthread_mutex_destroy(&dispatch->lock);
	free(dispatch);
}

int arbel_dispatch_create(const struct arbel_dispatch_attr *attr, struct arbel_dispatch **out)
{
	static const struct arbel_dispatch_attr defaults;
	struct rt_workers_attr threads_attr = { .name = "dispatch" };
	struct arbel_dispatch *dispatch;
	struct rt_workers *threads;
	unsigned int count;
	int err;

	if (!attr)
		attr = &defaults;
	if (!out || attr->flags & ~KNOWN_FLAGS ||
	    (attr->flags & ARBEL_DISPATCH_NO_SPIN && attr->spin_us))
		return EINVAL;
	/* After a failure we would have to wait for the workers that did start. */
	if (worker_self())
		return EDEADLK;
	threads_attr.count = attr->workers;
	threads_attr.cpus = attr->cpus;
	threads_attr.unpinned = attr->flags & ARBEL_DISPATCH_UNPINNED;
	err = rt_workers_create(&threads, &threads_attr);
	if (err)
		return err;
	count = rt_workers_count(threads);
	dispatch = calloc(1, sizeof(*dispatch) + count * sizeof(*dispatch->worker));
	if (!dispatch) {
		rt_workers_destroy(threads);
		return ENOMEM;
	}
	pthread_mutex_init(&dispatch->lock, NULL);
	dispatch->threads = threads;
	dispatch->policy = attr->flags & ARBEL_DISPATCH_DEADLINES ? RT_EARLIEST_DEADLINE :
								    RT_FIXED_PRIORITY;
	while (!err && dispatch->count < count)
		err = start_worker(dispatch, attr);
	if (err)
		teardown(dispatch);
	else
		*out = dispatch;
	return err;
}

int arbel_dispatch_destroy(struct arbel_dispatch *dispatch)
{
	bool busy;

	if (!dispatch)
		return EINVAL;
	if (worker_self())
		return EDEADLK;
	pthread_mutex_lock(&dispatch->lock);
	busy = dispatch->channel_tree;
	pthread_mutex_unlock(&dispatch->lock);
	if (busy)
		return EBUSY;
	teardown(dispatch);
	return 0;
}

unsigned int arbel_dispatch_workers(const struct arbel_dispatch *dispatch)
{
	return dispatch ? dispatch->count : 0;
}
