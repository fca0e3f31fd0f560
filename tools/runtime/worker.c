// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Worker threads and the tasks that they run. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mutex.h"
#include "signal.h"
#include "worker.h"

/* Enough to hide the cost of taking a piece, and little enough to share a megabyte. */
#define COPY_PIECE	(256 * 1024)

/* Tasks with pieces that nobody has taken, oldest first. */
struct backlog {
	struct rt_task *first, *last;
};

struct worker {
	struct rt_workers *workers;
	pthread_t thread;
	struct rt_signal doorbell;
	struct backlog own;
	bool idle;
};

struct rt_workers {
	/* Guards the backlogs, idle, stopping and the progress of tasks. Nothing nests inside. */
	struct rt_mutex lock;
	struct backlog shared;
	bool stopping;
	size_t unfinished;
	struct rt_signal task_done;
	unsigned int count, started;
	struct worker worker[];
};

static size_t min_size(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* An empty copy still has one piece, so that it runs and ends like any other task. */
static size_t pieces_for(size_t units, size_t per_piece)
{
	return units ? (units - 1) / per_piece + 1 : 1;
}

static int run_call(struct rt_task *task, size_t piece)
{
	return task->call.whole(task->call.arg);
}

static int run_split(struct rt_task *task, size_t piece)
{
	return task->call.piece(task->call.arg, piece);
}

static char *byte_at(const struct rt_strided *side, size_t slice, size_t row, size_t column)
{
	return (char *)side->base + slice * side->slice_pitch + row * side->row_pitch + column;
}

static size_t copy_bytes(const struct rt_task *task)
{
	return task->copy.width * task->copy.rows * task->copy.slices;
}

/* A piece is COPY_PIECE bytes of the rows laid end to end. */
static int run_copy(struct rt_task *task, size_t piece)
{
	size_t at = piece * COPY_PIECE;
	size_t end = at + min_size(COPY_PIECE, copy_bytes(task) - at);

	while (at < end) {
		size_t line = at / task->copy.width, column = at % task->copy.width;
		size_t slice = line / task->copy.rows, row = line % task->copy.rows;
		size_t bytes = min_size(task->copy.width - column, end - at);

		memcpy(byte_at(&task->copy.to, slice, row, column),
		       byte_at(&task->copy.from, slice, row, column), bytes);
		at += bytes;
	}
	return 0;
}

void rt_task_call(struct rt_task *task, int (*function)(void *arg), void *arg)
{
	*task = (struct rt_task){
		.run = function ? run_call : NULL,
		.call = { .whole = function, .arg = arg },
		.pieces = 1,
	};
}

void rt_task_split(struct rt_task *task, int (*function)(void *arg, size_t piece), void *arg,
		   size_t pieces)
{
	*task = (struct rt_task){
		.run = function ? run_split : NULL,
		.call = { .piece = function, .arg = arg },
		.pieces = pieces,
	};
}

/* Do @count runs of @bytes, @pitch apart, fit without overlap? @bytes becomes their span. */
static bool spread(size_t *bytes, size_t count, size_t pitch)
{
	size_t last;

	return count < 2 || (pitch >= *bytes && !__builtin_mul_overflow(count - 1, pitch, &last) &&
			     !__builtin_add_overflow(last, *bytes, bytes));
}

int rt_task_copy_strided(struct rt_task *task, struct rt_strided to, struct rt_strided from,
			 size_t width, size_t rows, size_t slices)
{
	size_t span = width;

	*task = (struct rt_task){ .copy = { to, from, width, rows, slices } };
	if (!spread(&span, rows, to.row_pitch) || !spread(&span, slices, to.slice_pitch) ||
	    (copy_bytes(task) && (!to.base || !from.base)))
		return EINVAL;
	task->run = run_copy;
	task->pieces = pieces_for(copy_bytes(task), COPY_PIECE);
	return 0;
}

void rt_task_copy(struct rt_task *task, void *to, const void *from, size_t bytes)
{
	/* A task that is refused here is left empty, and is refused when submitted. */
	rt_task_copy_strided(task, (struct rt_strided){ .base = to },
			     (struct rt_strided){ .base = (void *)from }, bytes, 1, 1);
}

static struct rt_task *take_piece(struct backlog *backlog, size_t *piece)
{
	struct rt_task *task = backlog->first;

	if (!task)
		return NULL;
	*piece = task->taken++;
	if (task->taken == task->pieces)
		backlog->first = task->next;
	if (!*piece) {
		task->start = rt_now();
		atomic_store_explicit(&task->state, RT_TASK_RUNNING, memory_order_relaxed);
	}
	return task;
}

static void finish_piece(struct rt_workers *workers, struct rt_task *task, int status)
{
	bool done;

	rt_mutex_lock(&workers->lock);
	if (!task->status)
		task->status = status;
	done = ++task->finished == task->pieces;
	if (done) {
		workers->unfinished--;
		task->end = rt_now();
		/* From here on its owner may free the task. */
		atomic_store_explicit(&task->state, RT_TASK_DONE, memory_order_release);
	}
	rt_mutex_unlock(&workers->lock);
	if (done)
		rt_signal_ring(&workers->task_done);
}

/*
 * Wakes one idle worker if there are shared pieces. Each worker that takes a piece does the same,
 * so as many wake as are needed, even if the one chosen here turns to a task of its own.
 */
static void recruit_and_unlock(struct rt_workers *workers)
{
	struct worker *recruit = NULL;

	for (unsigned int i = 0; workers->shared.first && !recruit && i < workers->count; i++) {
		if (workers->worker[i].idle) {
			recruit = &workers->worker[i];
			recruit->idle = false;
		}
	}
	rt_mutex_unlock(&workers->lock);
	if (recruit)
		rt_signal_ring(&recruit->doorbell);
}

static void *work(void *arg)
{
	struct worker *worker = arg;
	struct rt_workers *workers = worker->workers;

	for (;;) {
		uint32_t seen = rt_signal_load(&worker->doorbell);
		struct rt_task *task;
		bool stopping;
		size_t piece;

		rt_mutex_lock(&workers->lock);
		task = take_piece(&worker->own, &piece);
		if (!task)
			task = take_piece(&workers->shared, &piece);
		worker->idle = !task;
		stopping = workers->stopping;
		recruit_and_unlock(workers);

		if (task)
			finish_piece(workers, task, task->run(task, piece));
		else if (!stopping)
			rt_signal_wait(&worker->doorbell, seen, RT_FOREVER);
		else
			return NULL;
	}
}

int rt_workers_submit(struct rt_workers *workers, struct rt_task *task, int worker)
{
	struct backlog *backlog;

	if (!task->run || !task->pieces || worker < RT_ANY_WORKER || worker >= (int)workers->count)
		return EINVAL;
	backlog = worker == RT_ANY_WORKER ? &workers->shared : &workers->worker[worker].own;

	rt_mutex_lock(&workers->lock);
	if (rt_task_state(task) == RT_TASK_QUEUED || rt_task_state(task) == RT_TASK_RUNNING) {
		rt_mutex_unlock(&workers->lock);
		return EBUSY;
	}
	task->status = 0;
	task->taken = 0;
	task->finished = 0;
	task->workers = workers;
	task->next = NULL;
	atomic_store_explicit(&task->state, RT_TASK_QUEUED, memory_order_release);
	if (backlog->first)
		backlog->last->next = task;
	else
		backlog->first = task;
	backlog->last = task;
	workers->unfinished++;
	recruit_and_unlock(workers);

	if (worker != RT_ANY_WORKER)
		rt_signal_ring(&workers->worker[worker].doorbell);
	return 0;
}

int rt_task_wait(struct rt_task *task, uint64_t deadline)
{
	if (rt_task_state(task) == RT_TASK_NEW)
		return EINVAL;
	while (rt_task_state(task) != RT_TASK_DONE) {
		struct rt_signal *task_done = &task->workers->task_done;
		uint32_t seen = rt_signal_load(task_done);

		if (rt_task_state(task) != RT_TASK_DONE &&
		    rt_signal_wait(task_done, seen, deadline))
			return ETIMEDOUT;
	}
	return 0;
}

/* The thread starts on @cpu, unless that is negative, and leaves signals to the application. */
static int start_worker(struct worker *worker, int cpu)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	sigset_t blocked, old;
	pthread_attr_t attr;
	int err;

	err = pthread_attr_init(&attr);
	if (err)
		return err;
	if (cpu >= 0) {
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		err = pthread_attr_setaffinity_np(&attr, sizeof(set), &set);
	}
	sigfillset(&blocked);
	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &old);
	if (!err)
		err = pthread_create(&worker->thread, &attr, work, worker);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attr);
	return err;
}

static int next_cpu(const cpu_set_t *allowed, int cpu)
{
	do
		cpu = (cpu + 1) % CPU_SETSIZE;
	while (!CPU_ISSET(cpu, allowed));
	return cpu;
}

static int start_workers(struct rt_workers *workers, const struct rt_workers_attr *attr,
			 const cpu_set_t *allowed)
{
	int cpu = -1;

	for (unsigned int i = 0; i < workers->count; i++) {
		struct worker *worker = &workers->worker[i];
		char name[32];
		int err;

		cpu = attr->cpus ? attr->cpus[i] : next_cpu(allowed, cpu);
		if (cpu < 0 || cpu >= CPU_SETSIZE)
			return EINVAL;
		worker->workers = workers;
		err = start_worker(worker, attr->unpinned ? -1 : cpu);
		if (err)
			return err;
		workers->started++;
		snprintf(name, sizeof(name), "%.10s/%u", attr->name ? attr->name : "worker", i);
		pthread_setname_np(worker->thread, name);
	}
	return 0;
}

int rt_workers_create(struct rt_workers **out, const struct rt_workers_attr *attr)
{
	static const struct rt_workers_attr defaults;
	struct rt_workers *workers;
	unsigned int count;
	cpu_set_t allowed;
	int err;

	if (!attr)
		attr = &defaults;
	if (attr->count > RT_MAX_WORKERS || (attr->cpus && (!attr->count || attr->unpinned)))
		return EINVAL;
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return errno;
	count = attr->count ? attr->count : (unsigned int)CPU_COUNT(&allowed);
	workers = calloc(1, sizeof(*workers) + count * sizeof(*workers->worker));
	if (!workers)
		return ENOMEM;
	workers->count = count;
	err = start_workers(workers, attr, &allowed);
	if (err) {
		rt_workers_destroy(workers);
		return err;
	}
	*out = workers;
	return 0;
}

void rt_workers_destroy(struct rt_workers *workers)
{
	/* A task may submit another, so no worker leaves until all are done. */
	while (!workers->stopping) {
		uint32_t seen = rt_signal_load(&workers->task_done);

		rt_mutex_lock(&workers->lock);
		workers->stopping = !workers->unfinished;
		rt_mutex_unlock(&workers->lock);
		if (!workers->stopping)
			rt_signal_wait(&workers->task_done, seen, RT_FOREVER);
	}
	for (unsigned int i = 0; i < workers->started; i++) {
		rt_signal_ring(&workers->worker[i].doorbell);
		pthread_join(workers->worker[i].thread, NULL);
	}
	free(workers);
}

unsigned int rt_workers_count(const struct rt_workers *workers)
{
	return workers->count;
}
