// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* DMA windows in a balanced tree: behind an IOMMU there are thousands, and they come and go. */
#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "pci/iommu.h"

#define PAGE_SHIFT	12

/* Windows never overlap, so a range compares equal to any window that it touches. */
static int compare(const void *left, const void *right)
{
	const struct dma_window *a = left, *b = right;

	return a->last < b->first ? -1 : a->first > b->last;
}

static struct dma_window *find(const struct dma_space *space, u64 first, u64 last)
{
	struct dma_window range = { .first = first, .last = last };
	struct dma_window **node = tfind(&range, &space->tree, compare);

	return node ? *node : NULL;
}

int dma_add(struct dma_space *space, const struct dma_window *window)
{
	struct dma_window *copy;

	if (window->last < window->first)
		return EINVAL;
	if (find(space, window->first, window->last))
		return EEXIST;
	if (space->count == DMA_MAX_WINDOWS)
		return ENOSPC;
	copy = malloc(sizeof(*copy));
	if (!copy)
		return ENOMEM;
	*copy = *window;
	if (!tsearch(copy, &space->tree, compare)) {
		free(copy);
		return ENOMEM;
	}
	space->count++;
	return 0;
}

int dma_remove(struct dma_space *space, u64 first, u64 last)
{
	const struct dma_window *low = find(space, first, first), *high = find(space, last, last);
	struct dma_window *window;

	if (last < first || (low && low->first != first) || (high && high->last != last))
		return EINVAL;
	while ((window = find(space, first, last))) {
		tdelete(window, &space->tree, compare);
		free(window);
		space->count--;
	}
	memset(space->cache, 0, sizeof(space->cache));
	return 0;
}

void dma_clear(struct dma_space *space)
{
	tdestroy(space->tree, free);
	memset(space, 0, sizeof(*space));
}

void *dma_translate(struct dma_space *space, u64 addr, size_t *len, bool write)
{
	const struct dma_window **cached = &space->cache[(addr >> PAGE_SHIFT) % DMA_CACHE_SIZE];
	const struct dma_window *window = *cached;

	if (!window || addr < window->first || addr > window->last) {
		window = find(space, addr, addr);
		*cached = window;
	}
	if (!window || !(write ? window->writable : window->readable))
		return NULL;
	if (*len > window->last - addr)
		*len = window->last - addr + 1;
	return window->memory + (addr - window->first);
}
