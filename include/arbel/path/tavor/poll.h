/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Polling a CQ in Tavor mode, where one error entry stands for a chain of WQEs. The entry stays in
 * the ring and is rewritten for each of them, so a poll, a clean or a resize may come in between.
 */
#ifndef ARBEL_PATH_TAVOR_POLL_H
#define ARBEL_PATH_TAVOR_POLL_H

#include <arbel/hw/tavor/cqe.h>
#include <arbel/path/poll.h>
#include <arbel/path/tavor/cq.h>
#include <arbel/path/tavor/wq.h>

/*
 * Neither the count nor the link is trusted. Each step must lead to the next WR that is
 * outstanding, so a walk ends within the queue's depth, whatever the card wrote.
 */
static inline bool arbel_error_goes_on(struct arbel_cqe *cqe, const struct arbel_wq *wq, u32 slot,
				       u32 older)
{
	u64 link = arbel_dma_load64(arbel_wq_slot_wqe(wq, slot)->word);
	u32 next = arbel_wq_slot_address(wq, arbel_wq_slot_after(wq, slot));
	u32 address = link >> 32 & arbel_mask(ARBEL_WQE_NEXT_ADDRESS);
	u32 doorbells = arbel_get(cqe, ARBEL_CQE_DOORBELLS);
	u32 crossed = arbel_extract(ARBEL_WQE_NEXT_DBD, link);

	if (!arbel_extract(ARBEL_WQE_NEXT_UNITS, link) || crossed > doorbells || address != next ||
	    arbel_wq_outstanding(wq) <= older + 1)
		return false;
	arbel_set(cqe, ARBEL_CQE_DOORBELLS, doorbells - crossed);
	arbel_set(cqe, ARBEL_CQE_SYNDROME, ARBEL_SYNDROME_FLUSHED);
	arbel_set(cqe, ARBEL_CQE_WQE_ADDRESS, next);
	return true;
}

#endif
