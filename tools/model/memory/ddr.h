/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The DDR of a card in Tavor mode, which holds its tables in place of ICM. */
#ifndef MODEL_MEMORY_DDR_H
#define MODEL_MEMORY_DDR_H

#include "core/card.h"

static inline bool ddr_is_visible(const struct card *card)
{
	return in_tavor_mode(card) && !card->sw.ddr;
}

static inline u64 ddr_size(const struct card *card)
{
	return (u64)CARD_MIN_DDR_SIZE << card->sw.ddr_mib;
}

/* SYS_EN, and its undoing, which loses the contents. */
void ddr_enable(struct card *card);
void ddr_disable(struct card *card);

/* As dma_map(), by the offset in DDR. NULL past its end. */
void *ddr_map(struct card *card, u64 offset, size_t *len);
/* Zeroes the MPT and the multicast table. */
void ddr_clear_tables(struct card *card);

#endif
