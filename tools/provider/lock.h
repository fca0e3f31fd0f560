/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The lock of a queue: the runtime's mutex, with a short cut for a thread that has it to itself.
 *
 * One atomic exchange costs more than polling a completion, and most queues are used by one thread
 * for long stretches. So a thread that takes the mutex many times in a row becomes the lock's
 * owner, and from then on only marks its seat as taken, with a plain store. Any other thread takes
 * the mutex and deposes the owner first: it clears the owner, makes every thread of the process run
 * a full barrier with membarrier(), and waits for the seat. After that barrier either the deposer
 * sees the seat taken, or the owner sees that it is the owner no more.
 *
 * A deposed owner may still touch its seat much later, so each new owner gets a new one.
 */
#ifndef ARBEL_LOCK_H
#define ARBEL_LOCK_H

#include <stdint.h>

#include "runtime/mutex.h"

#define ARBEL_LOCK_SEATS 8

/* Zeroed memory is a lock. */
struct arbel_lock {
	atomic_uintptr_t owner;		/* a thread plus the number of its seat, or 0 */
	struct rt_mutex seats[ARBEL_LOCK_SEATS];
	struct rt_mutex mutex;		/* guards the rest, and changes of owner */
	uint8_t seats_used;
	uint8_t depositions;
	bool promised;			/* the program never uses it from two threads at once */
	uint32_t streak;
	uintptr_t last_holder, last_owner;
};

/* Without this, or where the kernel refuses it, no lock gets an owner. */
void arbel_lock_setup(void);
struct rt_mutex *arbel_lock_slowly(struct arbel_lock *lock);

static inline uintptr_t arbel_this_thread(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}

/* As arbel_lock() if the caller is the owner. Otherwise returns NULL. */
static inline struct rt_mutex *arbel_lock_as_owner(struct arbel_lock *lock)
{
	uintptr_t owner = atomic_load_explicit(&lock->owner, memory_order_relaxed);
	uintptr_t seat = owner - arbel_this_thread();

	if (__builtin_expect(seat >= ARBEL_LOCK_SEATS, 0))
		return NULL;
	atomic_store_explicit(&lock->seats[seat].locked, 1, memory_order_relaxed);
	/* The seat before the second look. A deposer's membarrier() makes this a full barrier. */
	atomic_signal_fence(memory_order_seq_cst);
	if (__builtin_expect(atomic_load_explicit(&lock->owner, memory_order_acquire) == owner, 1))
		return &lock->seats[seat];
	rt_mutex_unlock(&lock->seats[seat]);
	return NULL;
}

/* Returns what to give to rt_mutex_unlock(). */
static inline struct rt_mutex *arbel_lock(struct arbel_lock *lock)
{
	return arbel_lock_as_owner(lock) ?: arbel_lock_slowly(lock);
}

#endif
