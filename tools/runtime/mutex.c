// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Waiting for a mutex that is held. */
#include <pthread.h>

#include "clock.h"
#include "mutex.h"

/* Some microseconds: longer than any critical section whose holder is running. */
#define SPINS		256
#define FIRST_PAUSES	4
#define FIRST_NAP	(8 * RT_USEC)
#define LONGEST_NAP	(256 * RT_USEC)

/*
 * Reads until the mutex looks free, at ever longer intervals. Each look takes the cache line from
 * the holder, and each change of holder moves all that the mutex guards to another core.
 */
static bool spin(struct rt_mutex *mutex)
{
	for (int pauses = FIRST_PAUSES; pauses < SPINS; pauses *= 2) {
		for (int i = 0; i < pauses; i++)
			rt_pause();
		if (!atomic_load_explicit(&mutex->locked, memory_order_relaxed) &&
		    rt_mutex_trylock(mutex))
			return true;
	}
	return false;
}

/* A sleep is a cancellation point, which taking a lock must not be. */
static void nap(uint64_t ns)
{
	struct timespec length = rt_timespec(ns);
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	clock_nanosleep(CLOCK_MONOTONIC, 0, &length, NULL);
	pthread_setcancelstate(state, &state);
}

void rt_mutex_lock_contended(struct rt_mutex *mutex)
{
	/* The holder is probably preempted. Sleeping, unlike yielding, lets any priority run. */
	for (uint64_t ns = FIRST_NAP; !spin(mutex); ns = ns < LONGEST_NAP ? 2 * ns : ns)
		nap(ns);
}
