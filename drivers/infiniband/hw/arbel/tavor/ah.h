/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An address handle in Tavor mode, whose vector lies where the card can read it. */
#ifndef ARBEL_TAVOR_AH_H
#define ARBEL_TAVOR_AH_H

#include "verbs/ah.h"

/**
 * struct arbel_tavor_ah - an address handle
 * @ah: has the vector that queries, QP0 and QP1 use
 * @reference: what a datagram's WQE holds, to lead the card to its copy
 * @in_host: that copy, or NULL if it is in the DDR
 * @dma: its bus address, if it is in the host
 * @index: its place in the DDR's table, if it is there
 */
struct arbel_tavor_ah {
	struct arbel_ah ah;
	struct arbel_av reference;
	struct arbel_av *in_host;
	union {
		dma_addr_t dma;
		u32 index;
	};
};

#define to_tavor_ah(p)	container_of(p, struct arbel_tavor_ah, ah.ib)

int arbel_tavor_create_ah(struct ib_ah *ib, struct rdma_ah_init_attr *init, struct ib_udata *udata);
int arbel_tavor_destroy_ah(struct ib_ah *ib, u32 flags);

#endif
