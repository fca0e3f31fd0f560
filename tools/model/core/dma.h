/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The card's accesses to host memory by bus address. */
#ifndef MODEL_CORE_DMA_H
#define MODEL_CORE_DMA_H

#include "util/base.h"

struct card;

/* A failure is already reported as a violation where it is one. */
void *dma_map(struct card *card, u64 addr, size_t *len, bool write);
bool dma_read(struct card *card, u64 addr, void *buf, size_t len);
bool dma_write(struct card *card, u64 addr, const void *buf, size_t len);
/* As dma_map(), but a failure breaks no rule. */
void *dma_try(struct card *card, u64 addr, size_t *len, bool write);
/* Copies to or from the addresses that @map translates, as dma_map() does. */
bool dma_copy(struct card *card, void *(*map)(struct card *, u64, size_t *, bool), u64 addr,
	      u8 *buf, size_t len, bool write);

#endif
