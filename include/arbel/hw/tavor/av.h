/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * In Tavor mode a datagram's WQE holds a reference to its address vector, in the 32 bytes where a
 * mem-free card has the vector itself. The card reads the vector when it executes the WQE.
 */
#ifndef ARBEL_HW_TAVOR_AV_H
#define ARBEL_HW_TAVOR_AV_H

#include <arbel/hw/av.h>

#define ARBEL_AV_REFERENCE_KEY		ARBEL_FIELD(struct arbel_av, 0x04, 31, 0)
#define ARBEL_AV_REFERENCE_ADDRESS	ARBEL_FIELD64(struct arbel_av, 0x08)

/* Makes a reference to the vector at @address, which is aligned to its size. */
static inline void arbel_av_refer(struct arbel_av *reference, u32 lkey, u64 address)
{
	*reference = (struct arbel_av){};
	arbel_set(reference, ARBEL_AV_REFERENCE_KEY, lkey);
	arbel_set64(reference, ARBEL_AV_REFERENCE_ADDRESS, address);
}

#endif
