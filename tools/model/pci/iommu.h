/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The host memory that a card may reach, by bus address. A zeroed space is empty. */
#ifndef MODEL_PCI_IOMMU_H
#define MODEL_PCI_IOMMU_H

#include "util/base.h"

#define DMA_MAX_WINDOWS		(1U << 21)
#define DMA_CACHE_SIZE		256

struct dma_window {
	u64 first;
	u64 last;
	u8 *memory;
	bool readable;
	bool writable;
};

struct dma_space {
	void *tree;
	u32 count;
	const struct dma_window *cache[DMA_CACHE_SIZE];	/* by page number */
};

/* Both return 0 or an errno. Removal takes any range that cuts no window. */
int dma_add(struct dma_space *space, const struct dma_window *window);
int dma_remove(struct dma_space *space, u64 first, u64 last);
void dma_clear(struct dma_space *space);
/* Where @addr is, or NULL. Lowers *@len to what is contiguous there. */
void *dma_translate(struct dma_space *space, u64 addr, size_t *len, bool write);

#endif
