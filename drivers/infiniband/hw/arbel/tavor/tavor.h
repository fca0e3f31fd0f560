/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The Tavor family, whose cards keep their tables in their own DDR and have no doorbell records. */
#ifndef ARBEL_TAVOR_TAVOR_H
#define ARBEL_TAVOR_TAVOR_H

#include <linux/idr.h>

#include "hca/hca.h"

/* The BAR that shows the DDR, unless the firmware hides it. */
#define ARBEL_DDR_BAR	4

struct arbel_tavor {
	struct arbel_hca hca;
	u64 ddr_start, ddr_end;		/* of what the firmware leaves to the driver */
	bool ddr_visible;		/* and the driver has claimed its BAR */
	void __iomem *mtts, *avs;	/* those tables; NULL where the host cannot write to them */
	struct ida av_indexes;
	struct dma_pool *host_avs;
};

extern const struct arbel_chip arbel_mt23108, arbel_mt25208_compat;
extern const struct arbel_eq_ops arbel_tavor_eq_ops;
extern const struct arbel_proof_ops arbel_tavor_proof_ops;
extern const struct arbel_queue_ops arbel_tavor_queues;

static inline struct arbel_tavor *to_tavor(const struct arbel_hca *hca)
{
	return container_of(hca, struct arbel_tavor, hca);
}

/* ah.c */
int arbel_avs_init(struct arbel_hca *hca);
void arbel_avs_cleanup(struct arbel_hca *hca);

/* bridge.c */
int arbel_reset_with_bridge(struct arbel_card *card);

/* ddr.c */
int arbel_ddr_enable(struct arbel_hca *hca);
void arbel_ddr_disable(struct arbel_hca *hca);
int arbel_ddr_query(struct arbel_hca *hca);
int arbel_ddr_map(struct arbel_hca *hca);
void arbel_ddr_unmap(struct arbel_hca *hca);
int arbel_ddr_write_mtts(struct arbel_hca *hca, u32 first, const dma_addr_t *pages, u32 count);

/* profile.c */
int arbel_ddr_plan(struct arbel_hca *hca, u64 ram_bytes, u64 uar_bytes);

#endif
