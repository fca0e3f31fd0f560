/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Entries of the memory protection table, and rings that the card reaches through one. */
#ifndef ARBEL_HCA_MPT_H
#define ARBEL_HCA_MPT_H

#include <arbel/hw/mpt.h>

#include "hca/buf.h"
#include "hca/mtt.h"

/* A memory key: the MPT entry and MTT entries behind an MR, a window or a ring. */
struct arbel_mkey {
	u32 key;		/* as verbs have it */
	struct arbel_mtt mtt;
};

struct arbel_mkey_attr {
	u32 pdn;
	u32 flags;		/* the entry's first word, in host order, less its status */
	u64 iova;
	u64 length;
	u32 page_shift;		/* unused where there are no translations */
};

int arbel_mkey_alloc(struct arbel_hca *hca, struct arbel_mkey *mkey, u32 pages);
void arbel_mkey_free(struct arbel_hca *hca, struct arbel_mkey *mkey);
int arbel_mkey_enable(struct arbel_hca *hca, const struct arbel_mkey *mkey,
		      const struct arbel_mkey_attr *attr);
int arbel_mkey_disable(struct arbel_hca *hca, const struct arbel_mkey *mkey);
void arbel_mkey_leak_key(struct arbel_hca *hca, u32 key);

void arbel_mkey_describe(const struct arbel_hca *hca, const struct arbel_mkey *mkey,
			 const struct arbel_mkey_attr *attr, struct arbel_mpt *mpt);

/* Zeroed memory that the card may read, and if asked write, at I/O address 0. */
struct arbel_ring {
	struct arbel_buf buf;
	struct arbel_mkey mkey;
};

int arbel_ring_alloc(struct arbel_hca *hca, struct arbel_ring *ring, size_t bytes, u32 pdn,
		     bool writable);
void arbel_ring_free(struct arbel_hca *hca, struct arbel_ring *ring);

static inline struct arbel_mkey_attr arbel_ring_attr(u32 pdn, u64 bytes, u32 page_shift,
						     bool writable)
{
	return (struct arbel_mkey_attr){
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
