// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How a lock gains and loses its owner. */
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lock.h"

/*
 * Deposing an owner takes microseconds. Each time doubles the streak that the next one needs, so
 * that threads which take turns soon pay next to nothing for it.
 */
#define FIRST_STREAK	32
#define MAX_DOUBLINGS	11

static atomic_bool owners_allowed;

void arbel_lock_setup(void)
{
	owners_allowed = !syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
}

static __attribute__((noinline)) void depose(struct arbel_lock *lock)
{
	struct rt_mutex *seat = &lock->seats[lock->seats_used - 1];

	atomic_store(&lock->owner, 0);
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0)) {
		/* A sandbox set up since then forbids it. No CPU holds a store back this long. */
		owners_allowed = false;
		while (usleep(20000))
			;
	}
	rt_mutex_lock(seat);
	rt_mutex_unlock(seat);
	if (lock->depositions < MAX_DOUBLINGS)
		lock->depositions++;
}

static __attribute__((noinline)) void crown(struct arbel_lock *lock, uintptr_t thread)
{
	lock->streak = 0;
	if (!owners_allowed)
		return;
	if (lock->last_owner != thread) {
		if (lock->seats_used == ARBEL_LOCK_SEATS)
			return;
		lock->seats_used++;
		lock->last_owner = thread;
	}
	atomic_store_explicit(&lock->owner, thread + lock->seats_used - 1, memory_order_relaxed);
}

struct rt_mutex *arbel_lock_slowly(struct arbel_lock *lock)
{
	uintptr_t thread = arbel_this_thread();

	if (lock->promised) {
		atomic_store_explicit(&lock->owner, thread, memory_order_relaxed);
		return &lock->seats[0];
	}
	rt_mutex_lock(&lock->mutex);
	if (atomic_load_explicit(&lock->owner, memory_order_relaxed))
		depose(lock);
	if (lock->last_holder != thread) {
		lock->last_holder = thread;
		lock->streak = 0;
	} else if (++lock->streak >> lock->depositions == FIRST_STREAK) {
		crown(lock, thread);
	}
	return &lock->mutex;
}
