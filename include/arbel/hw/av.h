/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An address: the vector in a datagram's WQE, and each of the two paths in a QP context. */
#ifndef ARBEL_HW_AV_H
#define ARBEL_HW_AV_H

#include <arbel/hw/field.h>

struct arbel_av {
	__be32 word[8];
};

#define ARBEL_AV_PORT			ARBEL_FIELD(struct arbel_av, 0x00, 25, 24)
#define ARBEL_AV_DLID			ARBEL_FIELD(struct arbel_av, 0x04, 15, 0)
#define ARBEL_AV_PATH_BITS		ARBEL_FIELD(struct arbel_av, 0x04, 22, 16)
#define ARBEL_AV_GRH			ARBEL_FIELD(struct arbel_av, 0x04, 23, 23)
#define ARBEL_AV_HOP_LIMIT		ARBEL_FIELD(struct arbel_av, 0x08, 7, 0)
/* An enum arbel_rate. */
#define ARBEL_AV_STATIC_RATE		ARBEL_FIELD(struct arbel_av, 0x08, 10, 8)
/* Counts through the first port's table and on into the second's. */
#define ARBEL_AV_GID_INDEX		ARBEL_FIELD(struct arbel_av, 0x08, 21, 16)
#define ARBEL_AV_FLOW_LABEL		ARBEL_FIELD(struct arbel_av, 0x0c, 19, 0)
#define ARBEL_AV_TCLASS			ARBEL_FIELD(struct arbel_av, 0x0c, 27, 20)
#define ARBEL_AV_SL			ARBEL_FIELD(struct arbel_av, 0x0c, 31, 28)
#define ARBEL_AV_DGID_HIGH		ARBEL_FIELD64(struct arbel_av, 0x10)
#define ARBEL_AV_DGID_LOW		ARBEL_FIELD64(struct arbel_av, 0x18)

/* Only in a datagram's vector. */
#define ARBEL_AV_PD			ARBEL_FIELD(struct arbel_av, 0x00, 23, 0)
/* The largest message, as log2 of its bytes, less 8. */
#define ARBEL_AV_MSG			ARBEL_FIELD(struct arbel_av, 0x08, 13, 12)

/* Only in a QP's path. */
#define ARBEL_AV_PKEY_INDEX		ARBEL_FIELD(struct arbel_av, 0x00, 6, 0)
#define ARBEL_AV_RNR_RETRY		ARBEL_FIELD(struct arbel_av, 0x04, 31, 29)
#define ARBEL_AV_ACK_TIMEOUT		ARBEL_FIELD(struct arbel_av, 0x08, 31, 27)

#define ARBEL_AV_MSG_2048	3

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
static inline enum arbel_rate arbel_rate_code(int want, int port, u32 supported)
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

/* The 16 bytes of the destination GID. */
static inline void *arbel_av_dgid(struct arbel_av *av)
{
	return arbel_word(av, ARBEL_AV_DGID_HIGH);
}

/* Call last on a datagram's vector: without a GRH, the card wants a GID that ends in 2. */
static inline void arbel_av_finish_datagram(struct arbel_av *av, u32 pdn)
{
	arbel_set(av, ARBEL_AV_PD, pdn);
	arbel_set(av, ARBEL_AV_MSG, ARBEL_AV_MSG_2048);
	if (!arbel_get(av, ARBEL_AV_GRH))
		arbel_set64(av, ARBEL_AV_DGID_LOW, 2);
}

#endif
