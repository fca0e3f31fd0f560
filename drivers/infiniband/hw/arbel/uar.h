/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* UARs: the doorbell pages in BAR2, and the pages of records that go with each. */
#ifndef ARBEL_UAR_H
#define ARBEL_UAR_H

#include <linux/types.h>

#include "leak.h"

#define ARBEL_UAR_BAR	2

int arbel_kernel_uar_init(struct arbel_hca *hca);
void arbel_kernel_uar_cleanup(struct arbel_hca *hca);

phys_addr_t arbel_uar_address(const struct arbel_hca *hca, u32 uar);
int arbel_uar_map_records(struct arbel_hca *hca, u32 uar, u32 page, dma_addr_t dma);
void arbel_uar_unmap_records(struct arbel_hca *hca, u32 uar, u32 page, arbel_release_fn *release,
			     void *data, size_t size);

#endif
