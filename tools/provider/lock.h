/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The lock of a queue: the runtime's mutex, taken with a plain store where no second thread can
 * race for it. It is marked as held even then, since its holder may go on to start a thread.
 */
#ifndef ARBEL_LOCK_H
#define ARBEL_LOCK_H

#include <sys/single_threaded.h>

#include "runtime/mutex.h"

struct arbel_lock {
	const char *one_thread;		/* true while only one thread at a time can come here */
	struct rt_mutex mutex;
};

/* With @unshared, the program has promised never to use the queue from two threads at once. */
static inline void arbel_lock_init(struct arbel_lock *lock, bool unshared)
{
	static const char always = true;

	*lock = (struct arbel_lock){ .one_thread = unshared ? &always : &__libc_single_threaded };
}

/* Withdraws that promise. Call it before a second thread can come. */
static inline void arbel_lock_share(struct arbel_lock *lock)
{
	if (lock->one_thread != &__libc_single_threaded)
		lock->one_thread = &__libc_single_threaded;
}

/* 0 or 1. */
static inline unsigned int arbel_lock_holders(struct arbel_lock *lock)
{
	return atomic_load_explicit(&lock->mutex.locked, memory_order_acquire);
}

static inline bool arbel_trylock(struct arbel_lock *lock)
{
	if (__builtin_expect(!*lock->one_thread, 0))
		return rt_mutex_trylock(&lock->mutex);
	if (__builtin_expect(arbel_lock_holders(lock), 0))
		return false;
	atomic_store_explicit(&lock->mutex.locked, 1, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	return true;
}

static inline void arbel_lock(struct arbel_lock *lock)
{
	if (__builtin_expect(!arbel_trylock(lock), 0))
		rt_mutex_lock_contended(&lock->mutex);
}

static inline void arbel_unlock(struct arbel_lock *lock)
{
	rt_mutex_unlock(&lock->mutex);
}

#endif
