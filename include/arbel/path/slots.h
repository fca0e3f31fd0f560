/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Where a WR's WQE lies.
 *
 * This header, send.h, send_fast.h, recv.h and poll.h are written once for all families. Each
 * begins by declaring the functions that differ, and the header of the same name in a family's
 * folder defines them. So a file chooses its family by the headers that it includes, and can have
 * only one. Nothing is tested or called at run time.
 */
#ifndef ARBEL_PATH_SLOTS_H
#define ARBEL_PATH_SLOTS_H

#include <arbel/path/wq.h>

/* The slot of WR number @counter, which is 0 to @wq->size after its head. The queue has slots. */
static __always_inline u32 arbel_wq_index(const struct arbel_wq *wq, u32 counter);
/* The WQE that links to the head's. In a new queue, that is the one in the last slot. */
static __always_inline struct arbel_wqe *arbel_wq_newest(const struct arbel_wq *wq);
/* Makes the WRs before number @head outstanding, without telling the card. */
static __always_inline void arbel_wq_advance(struct arbel_wq *wq, u32 head);
/* &arbel_wq.masked, for every queue of the family. */
static __always_inline bool arbel_has_masks(void);
/* Whether the family's WQEs and CQEs have fields for IP checksums. */
static __always_inline bool arbel_has_checksums(void);

static __always_inline u32 arbel_wq_address(const struct arbel_wq *wq, u32 counter)
{
	return arbel_wq_slot_address(wq, arbel_wq_index(wq, counter));
}

static __always_inline void *arbel_wq_wqe(const struct arbel_wq *wq, u32 counter)
{
	return arbel_mem_at(wq->mem, arbel_wq_address(wq, counter));
}

#endif
