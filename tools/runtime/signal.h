/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A doorbell signal: any thread rings it, and consumers sleep until it has rung.
 *
 * No wake-up is lost if the consumer takes its ticket before it looks for work:
 *
 *	for (;;) {
 *		uint32_t seen = rt_signal_load(signal);
 *
 *		if (!do_some_work())
 *			rt_signal_wait(signal, seen, RT_FOREVER);
 *	}
 *
 * Zeroed memory is a signal. It must outlive every call on it.
 */
#ifndef RT_SIGNAL_H
#define RT_SIGNAL_H

#include <stdatomic.h>
#include <stdbool.h>

#include "clock.h"

#define RT_SIGNAL_SLEEPER	1u
#define RT_SIGNAL_RING		2u

struct rt_signal {
	atomic_uint word;	/* a count of rings above the RT_SIGNAL_SLEEPER bit */
	bool pollable;
	int fd;
};

void rt_signal_init(struct rt_signal *signal);
/* For one consumer that also waits for files, with rt_signal_poll(). Returns 0 or an errno. */
int rt_signal_init_pollable(struct rt_signal *signal);
void rt_signal_destroy(struct rt_signal *signal);

/* A ticket that changes with every ring. What was written before those rings is visible. */
static inline uint32_t rt_signal_load(struct rt_signal *signal)
{
	return atomic_load_explicit(&signal->word, memory_order_acquire) & ~RT_SIGNAL_SLEEPER;
}

void rt_signal_wake(struct rt_signal *signal);

/* Makes a system call only if a consumer sleeps. Not a cancellation point. */
static inline void rt_signal_ring(struct rt_signal *signal)
{
	if (atomic_fetch_add_explicit(&signal->word, RT_SIGNAL_RING, memory_order_release) &
	    RT_SIGNAL_SLEEPER)
		rt_signal_wake(signal);
}

/*
 * Sleeps, without spinning, until the ticket is no longer @seen (0) or rt_now() reaches
 * @deadline (ETIMEDOUT). RT_FOREVER is no deadline.
 */
int rt_signal_wait(struct rt_signal *signal, uint32_t seen, uint64_t deadline);

/* The same, but also returns 0 when @fd is readable. EINVAL: @signal is not pollable. */
int rt_signal_poll(struct rt_signal *signal, uint32_t seen, uint64_t deadline, int fd);

#endif
