/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The runtime's time: nanoseconds of CLOCK_MONOTONIC. */
#ifndef RT_CLOCK_H
#define RT_CLOCK_H

#include <stdint.h>
#include <time.h>

#define RT_USEC		UINT64_C(1000)
#define RT_MSEC		UINT64_C(1000000)
#define RT_SEC		UINT64_C(1000000000)
#define RT_FOREVER	UINT64_MAX

static inline uint64_t rt_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * RT_SEC + now.tv_nsec;
}

static inline struct timespec rt_timespec(uint64_t ns)
{
	return (struct timespec){ .tv_sec = ns / RT_SEC, .tv_nsec = ns % RT_SEC };
}

#endif
