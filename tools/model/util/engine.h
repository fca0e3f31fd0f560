/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The worker that owns the state of its cards: messages from other threads, jobs and timers.
 * Cards joined by a cable share an engine. Nothing in a card is locked, so every function of the
 * model runs on the worker unless its comment says "any thread".
 */
#ifndef MODEL_UTIL_ENGINE_H
#define MODEL_UTIL_ENGINE_H

#include <sys/queue.h>

#include "runtime/scheduler.h"
#include "util/base.h"

struct engine;

struct engine *engine_create(void);
/* Starts the worker thread. Until then the caller is the worker, and the clock stands still. */
int engine_start(struct engine *engine);
/* Finishes the messages sent so far and joins the thread. The caller is then the worker again. */
void engine_stop(struct engine *engine);
void engine_destroy(struct engine *engine);

/* Without a thread: runs jobs and due timers until none is left, or for a bounded time if busy. */
void engine_run(struct engine *engine);
/* Without a thread: moves the clock on, running all that falls due on the way. */
void engine_advance(struct engine *engine, u64 ns);

/* Any thread. Both keep the order of one sender's messages; only engine_call() waits. */
void engine_post(struct engine *engine, void (*fn)(void *arg, u64 a, u64 b), void *arg, u64 a,
		 u64 b);
void engine_call(struct engine *engine, void (*fn)(void *arg), void *arg);

/* Nanoseconds, as of the start of the current turn of the loop. */
u64 engine_now(const struct engine *engine);

/* Zero it, then set @fn. Starting and stopping take constant time. */
struct timer {
	void (*fn)(struct timer *timer);
	u64 due;
	bool pending;

	LIST_ENTRY(timer) link;
};

/* Restarts a pending timer. A delay of 0 runs @fn once the current message or step has ended. */
void timer_start(struct engine *engine, struct timer *timer, u64 delay_ns);
void timer_stop(struct timer *timer);

/* The runtime's scheduler: fixed priority, preempted between steps, which the worker runs. */
struct rt_sched *engine_scheduler(struct engine *engine);

#endif
