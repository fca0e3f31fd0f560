/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Zeroed, coherent memory for the card, in pieces as large as the host can spare. */
#ifndef ARBEL_HCA_BUF_H
#define ARBEL_HCA_BUF_H

#include <linux/mm.h>

struct arbel_hca;

/* A piece starts at a multiple of its size, both in the buffer and on the bus. */
struct arbel_buf {
	void **pages;		/* the CPU's address of each PAGE_SIZE page */
	dma_addr_t *dma;	/* the card's */
	u8 *order;		/* at the first page of each piece: its order */
	u32 num_pages;
};

int arbel_buf_alloc(struct arbel_hca *hca, struct arbel_buf *buf, size_t bytes);
void arbel_buf_free(struct arbel_hca *hca, struct arbel_buf *buf);

/* arbel_buf_free(), as an arbel_release_fn. */
static inline void arbel_buf_release(struct arbel_hca *hca, void *buf)
{
	arbel_buf_free(hca, buf);
}

/* Both are good up to the end of the page. */
static inline void *arbel_buf_cpu(const struct arbel_buf *buf, size_t offset)
{
	return buf->pages[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

static inline dma_addr_t arbel_buf_dma(const struct arbel_buf *buf, size_t offset)
{
	return buf->dma[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

#endif
