/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* ICM: the card's own address space, which holds its tables and which host memory backs. */
#ifndef ARBEL_MEMFREE_ICM_H
#define ARBEL_MEMFREE_ICM_H

#include <arbel/hw/memfree/fw.h>

#include "memfree/memfree.h"

/* profile.c: the size of each table, and its place */
int arbel_profile_plan(struct arbel_hca *hca, u64 ram_bytes, u64 uar_bytes);
void arbel_profile_describe(const struct arbel_hca *hca, struct arbel_init *init);

int arbel_icm_init(struct arbel_hca *hca);
void arbel_icm_cleanup(struct arbel_hca *hca);

int arbel_icm_get(struct arbel_hca *hca, enum arbel_table_kind kind, u32 first, u32 count);
void arbel_icm_put(struct arbel_hca *hca, enum arbel_table_kind kind, u32 first, u32 count);
void *arbel_icm_entry(struct arbel_hca *hca, enum arbel_table_kind kind, u32 index);

int arbel_map_area(struct arbel_hca *hca, enum arbel_command op, struct arbel_buf *buf, u64 pages);
void arbel_unmap_area(struct arbel_hca *hca, enum arbel_command op, struct arbel_buf *buf);

/* The pages of a UAR's context, which hold its doorbell records. */
int arbel_uar_map_records(struct arbel_hca *hca, u32 uar, u32 page, dma_addr_t dma);
void arbel_uar_unmap_records(struct arbel_hca *hca, u32 uar, u32 page, arbel_release_fn *release,
			     void *data, size_t size);

#endif
