// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starting and stopping the second thread. */
#include <err.h>
#include <sched.h>

#include "threads.h"

enum { STARTING, READY, GO, POLLING, STOP };

static cpu_set_t others;

static pthread_t spawn(void *(*function)(void *), void *argument)
{
	pthread_attr_t attr;
	pthread_t thread;

	if (pthread_attr_init(&attr) ||
	    pthread_attr_setaffinity_np(&attr, sizeof(others), &others) ||
	    pthread_create(&thread, &attr, function, argument))
		errx(1, "cannot start a thread");
	pthread_attr_destroy(&attr);
	return thread;
}

void run_on_another_core(void *(*function)(void *), void *argument)
{
	pthread_join(spawn(function, argument), NULL);
}

static void *do_nothing(void *unused)
{
	return NULL;
}

void become_threaded(void)
{
	int cpu = sched_getcpu();
	cpu_set_t own;

	CPU_ZERO(&own);
	CPU_SET(cpu, &own);
	if (sched_getaffinity(0, sizeof(others), &others) ||
	    sched_setaffinity(0, sizeof(own), &own))
		err(1, "cannot choose a CPU");
	if (CPU_COUNT(&others) > 1)
		CPU_CLR(cpu, &others);
	else
		warnx("there is one CPU, so the rows that need two mean nothing");
	run_on_another_core(do_nothing, NULL);
}

static void *poll_until_stopped(void *argument)
{
	struct rival_poller *rival = argument;
	int polled = 0, found = 0;

	rival->state = READY;
	while (rival->state == READY)
		;
	rival->state = POLLING;
	while (found >= 0 && atomic_load_explicit(&rival->state, memory_order_relaxed) != STOP) {
		found = ibv_poll_cq(rival->cq, rival->batch, rival->wc + polled);
		polled += found;
	}
	rival->polled = found < 0 ? found : polled;
	return NULL;
}

void rival_start(struct rival_poller *rival)
{
	rival->state = STARTING;
	rival->thread = spawn(poll_until_stopped, rival);
	while (rival->state != READY)
		sched_yield();
}

void rival_go(struct rival_poller *rival)
{
	rival->state = GO;
	while (rival->state != POLLING)
		;
}

void rival_stop(struct rival_poller *rival)
{
	rival->state = STOP;
	pthread_join(rival->thread, NULL);
}
