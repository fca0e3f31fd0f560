// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The worker's loop: messages first, then timers, then one step of the most urgent job. */
#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/queue.h"
#include "runtime/worker.h"
#include "util/engine.h"

#define QUEUE_MESSAGES		4096
#define MESSAGES_PER_TURN	256
#define FULL_QUEUE_SLEEP_US	50
#define TURNS_PER_RUN		100000

struct message {
	void (*fn)(void *arg, u64 a, u64 b);
	void *arg;
	u64 a, b;
};

LIST_HEAD(timer_list, timer);

struct engine {
	struct rt_queue queue;
	struct rt_sched sched;
	struct rt_workers *workers;
	struct rt_task loop;
	bool stopping;
	u64 now;

	/*
	 * Most timers are restarted or stopped long before they are due, so they are kept unsorted,
	 * and searched only once @earliest, a lower bound, has passed.
	 */
	struct timer_list timers;
	struct timer_list due;
	u64 earliest;
};

static __thread struct engine *own_engine;

struct engine *engine_create(void)
{
	struct engine *engine = calloc(1, sizeof(*engine));

	if (!engine)
		return NULL;
	if (rt_queue_init(&engine->queue, QUEUE_MESSAGES, sizeof(struct message), RT_QUEUE_MULTI)) {
		free(engine);
		return NULL;
	}
	rt_sched_init(&engine->sched, RT_FIXED_PRIORITY, RT_PREEMPT_AT_STEPS);
	engine->now = rt_now();
	engine->earliest = RT_FOREVER;
	return engine;
}

void engine_destroy(struct engine *engine)
{
	if (!engine)
		return;
	engine_stop(engine);
	rt_queue_destroy(&engine->queue);
	free(engine);
}

u64 engine_now(const struct engine *engine)
{
	return engine->now;
}

struct rt_sched *engine_scheduler(struct engine *engine)
{
	return &engine->sched;
}

void timer_stop(struct timer *timer)
{
	if (timer->pending)
		LIST_REMOVE(timer, link);
	timer->pending = false;
}

void timer_start(struct engine *engine, struct timer *timer, u64 delay_ns)
{
	timer_stop(timer);
	timer->pending = true;
	timer->due = engine->now + delay_ns;
	if (delay_ns) {
		LIST_INSERT_HEAD(&engine->timers, timer, link);
		engine->earliest = MIN(engine->earliest, timer->due);
	} else {
		LIST_INSERT_HEAD(&engine->due, timer, link);
	}
}

static void collect_due_timers(struct engine *engine)
{
	struct timer *timer, *next;

	engine->earliest = RT_FOREVER;
	for (timer = LIST_FIRST(&engine->timers); timer; timer = next) {
		next = LIST_NEXT(timer, link);
		if (timer->due <= engine->now)
			timer_start(engine, timer, 0);
		else
			engine->earliest = MIN(engine->earliest, timer->due);
	}
}

static bool run_timers(struct engine *engine)
{
	struct timer_list batch = {};
	struct timer *timer;

	if (engine->earliest <= engine->now)
		collect_due_timers(engine);
	if (LIST_EMPTY(&engine->due))
		return false;

	/* A list of their own, so that a timer that restarts itself waits for the next turn. */
	while ((timer = LIST_FIRST(&engine->due))) {
		LIST_REMOVE(timer, link);
		LIST_INSERT_HEAD(&batch, timer, link);
	}
	while ((timer = LIST_FIRST(&batch))) {
		timer_stop(timer);
		timer->fn(timer);
	}
	return true;
}

/* Returns whether it found anything to do. */
static bool turn(struct engine *engine)
{
	struct message message;
	unsigned int count = 0;
	bool busy;

	for (; count < MESSAGES_PER_TURN && !rt_queue_pop(&engine->queue, &message); count++)
		message.fn(message.arg, message.a, message.b);
	busy = run_timers(engine);
	busy |= rt_sched_step(&engine->sched);
	return busy || count;
}

static int loop(void *arg)
{
	struct engine *engine = arg;
	struct rt_signal *doorbell = rt_queue_doorbell(&engine->queue);

	own_engine = engine;
	while (!engine->stopping) {
		u32 seen = rt_signal_load(doorbell);

		engine->now = rt_now();
		if (!turn(engine))
			rt_signal_wait(doorbell, seen, engine->earliest);
	}
	return 0;
}

int engine_start(struct engine *engine)
{
	/* Guests' CPUs come and go on the same cores, so the kernel places the worker best. */
	struct rt_workers_attr attr = { .count = 1, .unpinned = true, .name = "card" };
	int err = rt_workers_create(&engine->workers, &attr);

	if (err)
		return err;
	engine->stopping = false;
	rt_task_call(&engine->loop, loop, engine);
	return rt_workers_submit(engine->workers, &engine->loop, 0);
}

static void stop_loop(void *arg, u64 a, u64 b)
{
	struct engine *engine = arg;

	engine->stopping = true;
}

void engine_stop(struct engine *engine)
{
	if (!engine->workers)
		return;
	engine_post(engine, stop_loop, engine, 0, 0);
	rt_workers_destroy(engine->workers);
	engine->workers = NULL;
}

void engine_run(struct engine *engine)
{
	for (unsigned int i = 0; i < TURNS_PER_RUN && turn(engine); i++)
		;
}

void engine_advance(struct engine *engine, u64 ns)
{
	u64 end = engine->now + ns;

	engine_run(engine);
	while (engine->now < end) {
		engine->now = MIN(end, MAX(engine->earliest, engine->now));
		engine_run(engine);
	}
}

void engine_post(struct engine *engine, void (*fn)(void *arg, u64 a, u64 b), void *arg, u64 a,
		 u64 b)
{
	struct message message = { fn, arg, a, b };

	if (own_engine == engine || !engine->workers) {
		fn(arg, a, b);
		return;
	}
	while (rt_queue_push(&engine->queue, &message) == EAGAIN)
		usleep(FULL_QUEUE_SLEEP_US);
}

struct call {
	void (*fn)(void *arg);
	void *arg;
	sem_t done;
};

static void run_call(void *arg, u64 a, u64 b)
{
	struct call *call = arg;

	call->fn(call->arg);
	sem_post(&call->done);
}

void engine_call(struct engine *engine, void (*fn)(void *arg), void *arg)
{
	struct call call = { .fn = fn, .arg = arg };

	sem_init(&call.done, 0, 0);
	engine_post(engine, run_call, &call, 0, 0);
	while (sem_wait(&call.done))
		;
	sem_destroy(&call.done);
}
