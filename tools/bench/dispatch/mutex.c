// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The runtime's mutex beside the C library's locks, with nobody else wanting them. */
#include <stdio.h>
#include <sys/param.h>

#include "parts.h"
#include "runtime/clock.h"
#include "runtime/mutex.h"

#define PAIRS 20000

static struct rt_mutex mutex;
static pthread_spinlock_t spinlock;
static pthread_mutex_t pthread_mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned long guarded;

static void with_ours(void)
{
	for (int i = 0; i < PAIRS; i++) {
		rt_mutex_lock(&mutex);
		guarded++;
		rt_mutex_unlock(&mutex);
	}
}

static void with_spinlock(void)
{
	for (int i = 0; i < PAIRS; i++) {
		pthread_spin_lock(&spinlock);
		guarded++;
		pthread_spin_unlock(&spinlock);
	}
}

static void with_pthread_mutex(void)
{
	for (int i = 0; i < PAIRS; i++) {
		pthread_mutex_lock(&pthread_mutex);
		guarded++;
		pthread_mutex_unlock(&pthread_mutex);
	}
}

void bench_mutex(bool quick)
{
	struct {
		const char *name;
		void (*run)(void);
		double best;
	} all[] = {
		{ "rt_mutex", with_ours, 1e9 },
		{ "pthread_spin_lock", with_spinlock, 1e9 },
		{ "pthread_mutex_lock", with_pthread_mutex, 1e9 },
	};
	unsigned long rounds = quick ? 50 : 1000;

	pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
	for (unsigned long round = 0; round < rounds; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
			uint64_t start = rt_now();
			double each;

			all[i].run();
			each = (double)(rt_now() - start) / PAIRS;
			all[i].best = MIN(all[i].best, each);
		}
	}
	check(guarded == rounds * ARRAY_SIZE(all) * PAIRS, "an increment was lost");

	printf("\n%-26s %9s\n", "Uncontended lock and unlock", "ns");
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		printf("  %-25s %9.2f\n", all[i].name, all[i].best);
	goal(all[0].best <= all[1].best,
	     "mutex time over pthread_spin_lock: %.2fx (goal at most 1x)",
	     all[0].best / all[1].best);
}
