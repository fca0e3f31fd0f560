/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The benchmark's second thread, which runs on another CPU than the first if there is one. */
#ifndef BENCH_THREADS_H
#define BENCH_THREADS_H

#include <pthread.h>
#include <stdatomic.h>
#include <infiniband/verbs.h>

/* Keeps the caller on its CPU. From here on the process counts as threaded. */
void become_threaded(void);
void run_on_another_core(void *(*function)(void *), void *argument);

/* A thread that polls a CQ without pause. */
struct rival_poller {
	struct ibv_cq *cq;
	int batch;
	struct ibv_wc *wc;
	int polled;		/* into wc, or negative after an error */
	pthread_t thread;

	atomic_int state __attribute__((aligned(64)));
};

/* Returns when the thread is spinning, ready for rival_go(). */
void rival_start(struct rival_poller *rival);
void rival_go(struct rival_poller *rival);
void rival_stop(struct rival_poller *rival);

#endif
