/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Runs of entries in the memory translation table (MTT). */
#ifndef ARBEL_HCA_MTT_H
#define ARBEL_HCA_MTT_H

#include <linux/mutex.h>

struct arbel_hca;

/* The entries in the smallest run. */
#define ARBEL_MTT_SEGMENT	8

/* The entries that are best written at once: as many as a command takes, where it needs one. */
#define ARBEL_MTT_BATCH		510

struct arbel_mtt {
	u32 first;
	u32 count;
};

struct arbel_mtt_pool {
	struct mutex lock;	/* all that follows */
	unsigned long *used;	/* a bit for each segment */
	u32 segments;
	u32 lowest[32];		/* by order: no free block starts below this segment */
	unsigned long orders_used;	/* for the others, @lowest is still 0 */
};

int arbel_mtt_init(struct arbel_hca *hca);
void arbel_mtt_cleanup(struct arbel_hca *hca);

int arbel_mtt_alloc(struct arbel_hca *hca, struct arbel_mtt *mtt, u32 count);
void arbel_mtt_free(struct arbel_hca *hca, struct arbel_mtt *mtt);
int arbel_mtt_write(struct arbel_hca *hca, const struct arbel_mtt *mtt, u32 index,
		    const dma_addr_t *pages, u32 count);
u64 arbel_mtt_address(const struct arbel_hca *hca, const struct arbel_mtt *mtt);

#endif
