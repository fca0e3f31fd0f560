// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sleeping on a doorbell signal, and waking its sleepers. */
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "signal.h"

void rt_signal_init(struct rt_signal *signal)
{
	*signal = (struct rt_signal){};
}

int rt_signal_init_pollable(struct rt_signal *signal)
{
	int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (fd < 0)
		return errno;
	*signal = (struct rt_signal){ .pollable = true, .fd = fd };
	return 0;
}

void rt_signal_destroy(struct rt_signal *signal)
{
	if (signal->pollable)
		close(signal->fd);
	rt_signal_init(signal);
}

/* Returns whether there was a sleeper. One that goes on sleeping announces itself again. */
static bool clear_sleeper(struct rt_signal *signal)
{
	return atomic_fetch_and_explicit(&signal->word, ~RT_SIGNAL_SLEEPER, memory_order_relaxed) &
	       RT_SIGNAL_SLEEPER;
}

/* Returns false if the signal has rung since @seen. Otherwise the next ring will wake us. */
static bool announce_sleeper(struct rt_signal *signal, uint32_t seen)
{
	unsigned int word = seen;

	return atomic_compare_exchange_strong(&signal->word, &word, seen | RT_SIGNAL_SLEEPER) ||
	       word == (seen | RT_SIGNAL_SLEEPER);
}

/*
 * Once the sleeper's bit is clear, no other ring will wake it. So this must not be a cancellation
 * point, as the C library's write() is.
 */
void rt_signal_wake(struct rt_signal *signal)
{
	static const eventfd_t one = 1;

	if (!clear_sleeper(signal))
		return;
	if (signal->pollable)
		syscall(SYS_write, signal->fd, &one, sizeof(one));
	else
		syscall(SYS_futex, &signal->word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* One sleep, which may end early. With @fd readable, returns true. */
static bool sleep_once(struct rt_signal *signal, uint32_t seen, uint64_t ns, int fd)
{
	struct pollfd fds[] = { { signal->fd, POLLIN, 0 }, { fd, POLLIN, 0 } };
	/* A day at most, which fits any time_t. */
	struct timespec length = rt_timespec(ns < 86400 * RT_SEC ? ns : 86400 * RT_SEC);
	struct timespec *timeout = ns == RT_FOREVER ? NULL : &length;
	eventfd_t rings;

	if (!signal->pollable) {
		syscall(SYS_futex, &signal->word, FUTEX_WAIT_PRIVATE, seen | RT_SIGNAL_SLEEPER,
			timeout);
		return false;
	}
	ppoll(fds, 2, timeout, NULL);
	clear_sleeper(signal);
	if (fds[0].revents)
		eventfd_read(signal->fd, &rings);
	return fds[1].revents;
}

static int wait_for(struct rt_signal *signal, uint32_t seen, uint64_t deadline, int fd)
{
	while (rt_signal_load(signal) == seen) {
		uint64_t now = deadline == RT_FOREVER ? 0 : rt_now();

		if (now >= deadline)
			return ETIMEDOUT;
		if (announce_sleeper(signal, seen) && sleep_once(signal, seen, deadline - now, fd))
			break;
	}
	return 0;
}

int rt_signal_wait(struct rt_signal *signal, uint32_t seen, uint64_t deadline)
{
	return wait_for(signal, seen, deadline, -1);
}

int rt_signal_poll(struct rt_signal *signal, uint32_t seen, uint64_t deadline, int fd)
{
	return signal->pollable ? wait_for(signal, seen, deadline, fd) : EINVAL;
}
