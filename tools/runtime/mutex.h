/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A mutex for short critical sections: one exchange to lock, one store to unlock.
 * Zeroed memory is an unlocked mutex. It is neither fair nor recursive.
 */
#ifndef RT_MUTEX_H
#define RT_MUTEX_H

#include <stdatomic.h>
#include <stdbool.h>

struct rt_mutex {
	atomic_uint locked;
};

/* Tells the CPU that this is a spin loop. */
static inline void rt_pause(void)
{
#if __has_builtin(__builtin_ia32_pause)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ __volatile__("yield");
#endif
}

static inline void rt_mutex_init(struct rt_mutex *mutex)
{
	atomic_init(&mutex->locked, 0);
}

/* Returns true if the caller now holds @mutex. */
static inline bool rt_mutex_trylock(struct rt_mutex *mutex)
{
	return !atomic_exchange_explicit(&mutex->locked, 1, memory_order_acquire);
}

void rt_mutex_lock_contended(struct rt_mutex *mutex);

static inline void rt_mutex_lock(struct rt_mutex *mutex)
{
	if (__builtin_expect(!rt_mutex_trylock(mutex), 0))
		rt_mutex_lock_contended(mutex);
}

/* Wakes nobody: a waiter that stopped spinning sleeps on a timer. */
static inline void rt_mutex_unlock(struct rt_mutex *mutex)
{
	atomic_store_explicit(&mutex->locked, 0, memory_order_release);
}

#endif
