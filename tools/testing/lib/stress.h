/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the tests of threaded code share. */
#ifndef TESTING_STRESS_H
#define TESTING_STRESS_H

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/clock.h"
#include "runtime/signal.h"

#include <cmocka.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* cmocka's assertions work on the main thread only. */
#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

static inline void require(bool ok, const char *condition, const char *file, int line)
{
	if (!ok) {
		fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
		abort();
	}
}

/* For a wait that only a bug, such as a lost wake-up, can outlast. */
static inline uint64_t patience(void)
{
	return rt_now() + 60 * RT_SEC;
}

/* A number that threads raise and wait for. */
struct tally {
	atomic_uint value;
	struct rt_signal changed;
};

static inline void tally_add(struct tally *tally, unsigned int count)
{
	tally->value += count;
	rt_signal_ring(&tally->changed);
}

static inline void tally_await(struct tally *tally, unsigned int value)
{
	for (;;) {
		uint32_t seen = rt_signal_load(&tally->changed);

		if (tally->value >= value)
			return;
		REQUIRE(!rt_signal_wait(&tally->changed, seen, patience()));
	}
}

#define CROWD_MAX 256

/* More threads than cores. Each gets its number. */
struct crowd {
	void (*body)(unsigned int number);
	atomic_uint started;
	pthread_t thread[CROWD_MAX];
};

static inline unsigned int crowd_size(void)
{
	long size = 2 * sysconf(_SC_NPROCESSORS_ONLN) + 2;

	return size < CROWD_MAX ? size : CROWD_MAX;
}

static inline void *crowd_member(void *arg)
{
	struct crowd *crowd = arg;

	crowd->body(crowd->started++);
	return NULL;
}

static inline void crowd_start(struct crowd *crowd, void (*body)(unsigned int number))
{
	crowd->body = body;
	crowd->started = 0;
	for (unsigned int i = 0; i < crowd_size(); i++)
		REQUIRE(!pthread_create(&crowd->thread[i], NULL, crowd_member, crowd));
}

static inline void crowd_join(struct crowd *crowd)
{
	for (unsigned int i = 0; i < crowd_size(); i++)
		pthread_join(crowd->thread[i], NULL);
}

/* Does the process, over a tenth of a second, use under a quarter of a core? */
static inline bool process_rests(void)
{
	clock_t start = clock();

	usleep(100000);
	return clock() - start < CLOCKS_PER_SEC / 40;
}

#endif
