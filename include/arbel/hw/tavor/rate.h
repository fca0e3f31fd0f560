/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The static rates of Tavor mode, which do not depend on the port. The codes are from mthca. */
#ifndef ARBEL_HW_TAVOR_RATE_H
#define ARBEL_HW_TAVOR_RATE_H

#include <arbel/env.h>

enum arbel_rate {
	ARBEL_RATE_FULL		= 0,
	ARBEL_RATE_2_5_GBPS	= 1,
	ARBEL_RATE_10_GBPS	= 2,
	ARBEL_RATE_5_GBPS	= 3,
};

/*
 * The fastest rate that is no more than @want on a port that runs at @port. Both are multiples of
 * 2.5 Gb/s, and a @want below 1 means no limit. @supported has a bit for each rate that the
 * firmware offers; as in mthca, the slowest stands in for any that it lacks.
 */
static inline u32 arbel_rate_code(int want, int port, u32 supported)
{
	enum arbel_rate rate = want >= 4 ? ARBEL_RATE_10_GBPS : ARBEL_RATE_5_GBPS;

	if (want < 1 || want >= port)
		return ARBEL_RATE_FULL;
	return want > 1 && supported & 1U << rate ? rate : ARBEL_RATE_2_5_GBPS;
}

/* The inverse, or 0 for a code that means nothing. */
static inline int arbel_rate_of(u32 code, int port)
{
	static const u8 rates[] = {
		[ARBEL_RATE_2_5_GBPS] = 1, [ARBEL_RATE_5_GBPS] = 2, [ARBEL_RATE_10_GBPS] = 4,
	};

	if (code == ARBEL_RATE_FULL)
		return port;
	return code < sizeof(rates) ? rates[code] : 0;
}

#endif
