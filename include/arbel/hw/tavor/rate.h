/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The static rates of Tavor mode, which do not depend on the port. The codes are from mthca. */
#ifndef ARBEL_HW_TAVOR_RATE_H
#define ARBEL_HW_TAVOR_RATE_H

#include <arbel/env.h>

/* By code, in multiples of 2.5 Gb/s. Code 0 is the port's own rate. */
static const u8 arbel_rates[] = { 0, 1, 4, 2 };

/* The inverse of arbel_rate_code(), or 0 for a code that means nothing. */
static inline int arbel_rate_of(u32 code, int port)
{
	return code < sizeof(arbel_rates) ? arbel_rates[code] ?: port : 0;
}

/*
 * The fastest rate that is no more than @want on a port that runs at @port; a @want below 1 means
 * no limit. @supported has a bit for each code that the firmware offers, and 1 is always there.
 */
static inline u32 arbel_rate_code(int want, int port, u32 supported)
{
	if (want < 1 || want >= port)
		return 0;
	for (u32 code = 2; code < sizeof(arbel_rates); code++)
		if (arbel_rates[code] <= want && supported & 1U << code)
			return code;
	return 1;
}

#endif
