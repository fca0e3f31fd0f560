/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Entries of the memory protection table, and rings that the card reaches through one. */
#ifndef ARBEL_HCA_MPT_H
#define ARBEL_HCA_MPT_H

#include <arbel/hw/mpt.h>

#include "hca/buf.h"
#include "hca/mtt.h"

struct arbel_region {
	u32 key;		/* as verbs have it */
	struct arbel_mtt mtt;
};

struct arbel_region_attr {
	u32 pdn;
	u32 flags;		/* the entry's first word, in host order, less its status */
	u64 iova;
	u64 length;
	u32 page_shift;		/* unused where there are no translations */
};

int arbel_region_alloc(struct arbel_hca *hca, struct arbel_region *region, u32 pages);
void arbel_region_free(struct arbel_hca *hca, struct arbel_region *region);
int arbel_region_enable(struct arbel_hca *hca, const struct arbel_region *region,
			const struct arbel_region_attr *attr);
int arbel_region_disable(struct arbel_hca *hca, const struct arbel_region *region);
void arbel_region_leak_key(struct arbel_hca *hca, u32 key);

void arbel_region_describe(const struct arbel_hca *hca, const struct arbel_region *region,
			   const struct arbel_region_attr *attr, struct arbel_mpt *mpt);

/* Zeroed memory that the card may read, and if asked write, at I/O address 0. */
struct arbel_ring {
	struct arbel_buf buf;
	struct arbel_region region;
};

int arbel_ring_alloc(struct arbel_hca *hca, struct arbel_ring *ring, size_t bytes, u32 pdn,
		     bool writable);
void arbel_ring_free(struct arbel_hca *hca, struct arbel_ring *ring);

static inline struct arbel_region_attr arbel_ring_attr(u32 pdn, u64 bytes, u32 page_shift,
						       bool writable)
{
	return (struct arbel_region_attr){
		.pdn = pdn,
		.flags = arbel_mask(ARBEL_MPT_REGION) | arbel_mask(ARBEL_MPT_LOCAL_READ) |
			 arbel_prep(ARBEL_MPT_LOCAL_WRITE, writable),
		.length = bytes,
		.page_shift = page_shift,
	};
}

static inline struct arbel_mem arbel_ring_mem(const struct arbel_ring *ring)
{
	return (struct arbel_mem){ .pages = ring->buf.pages };
}

#endif
