// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Zeroed, coherent memory for the card, in pieces as large as the host can spare. */
#include <linux/dma-mapping.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "hca/hca.h"

#define MAX_PIECE	SZ_256K

/* Does nothing to a zeroed @buf. */
void arbel_buf_free(struct arbel_hca *hca, struct arbel_buf *buf)
{
	for (u32 i = 0; i < buf->num_pages; i += 1U << buf->order[i])
		dma_free_coherent(&hca->pdev->dev, PAGE_SIZE << buf->order[i], buf->pages[i],
				  buf->dma[i]);
	kvfree(buf->dma);
	*buf = (struct arbel_buf){};
}

int arbel_buf_alloc(struct arbel_hca *hca, struct arbel_buf *buf, size_t bytes)
{
	u32 num_pages = DIV_ROUND_UP(bytes, PAGE_SIZE);
	u32 order = get_order(MAX_PIECE);
	u32 done = 0;

	/* The three tables share one allocation, the most strictly aligned first. */
	buf->dma = kvcalloc(num_pages, sizeof(*buf->dma) + sizeof(*buf->pages) +
			    sizeof(*buf->order), GFP_KERNEL);
	if (!buf->dma)
		return -ENOMEM;
	buf->pages = (void *)(buf->dma + num_pages);
	buf->order = (void *)(buf->pages + num_pages);
	buf->num_pages = num_pages;

	/* Pieces never grow, which keeps each aligned to its size within the buffer. */
	while (done < num_pages) {
		dma_addr_t dma;
		void *cpu;

		order = min_t(u32, order, ilog2(num_pages - done));
		cpu = dma_alloc_coherent(&hca->pdev->dev, PAGE_SIZE << order, &dma,
					 GFP_KERNEL | __GFP_NOWARN | (order ? __GFP_NORETRY : 0));
		if (!cpu) {
			if (order--)
				continue;
			buf->num_pages = done;
			arbel_buf_free(hca, buf);
			return -ENOMEM;
		}
		buf->order[done] = order;
		for (u32 i = 0; i < 1U << order; i++, done++) {
			buf->pages[done] = cpu + i * PAGE_SIZE;
			buf->dma[done] = dma + i * PAGE_SIZE;
		}
	}
	return 0;
}
