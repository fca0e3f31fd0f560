/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* ICM: the card's own address space, which holds its tables and which host memory backs. */
#ifndef ARBEL_ICM_H
#define ARBEL_ICM_H

#include <arbel/hw/cmd.h>
#include <linux/mutex.h>
#include <linux/xarray.h>

#include "buf.h"
#include "leak.h"

/* Tables of equal size lie in this order, which gives them the places that mthca does. */
enum arbel_icm_kind {
	ARBEL_ICM_QPC,
	ARBEL_ICM_EQPC,		/* extended QP contexts */
	ARBEL_ICM_RDB,		/* an entry holds all of a QP's incoming reads and atomics */
	ARBEL_ICM_SRQC,
	ARBEL_ICM_CQC,
	ARBEL_ICM_EEC,		/* these two need an address, but no memory */
	ARBEL_ICM_EEEC,
	ARBEL_ICM_EQC,
	ARBEL_ICM_MPT,
	ARBEL_ICM_MTT,
	ARBEL_ICM_MGM,
	ARBEL_ICM_UARC,		/* an entry is a UAR's doorbell records; uar.c maps them */
	ARBEL_ICM_SCRATCH,	/* needs an address, but no memory */
	ARBEL_ICM_SPARE,	/* a page that mthca counts in, and never uses */
	ARBEL_ICM_TABLES
};

struct arbel_icm_table {
	struct arbel_hca *hca;
	u64 base;
	u64 bytes;
	u32 entry_size;
	u32 entries;
	u32 reserved;		/* the lowest entries, which are always backed */
	struct xarray chunks;
};

struct arbel_icm {
	struct mutex lock;	/* every table's chunks and their counts */
	struct arbel_icm_table table[ARBEL_ICM_TABLES];
	u64 bytes;
	struct arbel_buf aux;	/* the firmware's page tables */
};

int arbel_icm_init(struct arbel_hca *hca);
void arbel_icm_cleanup(struct arbel_hca *hca);

int arbel_icm_get(struct arbel_icm_table *table, u32 first, u32 count);
void arbel_icm_put(struct arbel_icm_table *table, u32 first, u32 count);
void *arbel_icm_entry(struct arbel_icm_table *table, u32 index);

int arbel_map_area(struct arbel_hca *hca, enum arbel_command op, struct arbel_buf *buf, u64 pages);
void arbel_unmap_area(struct arbel_hca *hca, enum arbel_command op, struct arbel_buf *buf);
int arbel_icm_map_page(struct arbel_hca *hca, u64 address, dma_addr_t dma);
void arbel_icm_unmap(struct arbel_hca *hca, u64 address, u32 pages, arbel_release_fn *release,
		     void *data, size_t size);

#endif
