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
/* Each family has its own codes. */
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

/* The 16 bytes of the destination GID. */
static inline void *arbel_av_dgid(struct arbel_av *av)
{
	return arbel_word(av, ARBEL_AV_DGID_HIGH);
}

#endif
