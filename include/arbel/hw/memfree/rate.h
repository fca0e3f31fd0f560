/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A mem-free card's static rates, which are fractions of the port's. */
#ifndef ARBEL_HW_MEMFREE_RATE_H
#define ARBEL_HW_MEMFREE_RATE_H

#include <arbel/env.h>

enum arbel_rate {
	ARBEL_RATE_FULL		= 0,
	ARBEL_RATE_QUARTER	= 1,
	ARBEL_RATE_EIGHTH	= 2,
	ARBEL_RATE_HALF		= 3,
};

/*
 * The fastest rate that is no more than @want on a port that runs at @port, or else the slowest.
 * Both are multiples of 2.5 Gb/s, and a @want below 1 means no limit. @supported has a bit for each
 * rate that the firmware offers; as in mthca, a quarter stands in for any that it lacks.
 */
static inline u32 arbel_rate_code(int want, int port, u32 supported)
{
	enum arbel_rate rate;

	if (want < 1 || want >= port)
		return ARBEL_RATE_FULL;
	if (2 * want >= port)
		rate = ARBEL_RATE_HALF;
	else
		rate = 4 * want >= port ? ARBEL_RATE_QUARTER : ARBEL_RATE_EIGHTH;
	return supported & 1U << rate ? rate : ARBEL_RATE_QUARTER;
}

#endif
