/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The sizes and places of the tables that every family has. */
#ifndef ARBEL_HCA_TABLES_H
#define ARBEL_HCA_TABLES_H

#include "hca/hca.h"

/* mthca's sizes, as logarithms of entries. */
#define ARBEL_LOG_QPS	16
#define ARBEL_LOG_CQS	16	/* twice this would need more than the largest EQ */
#define ARBEL_LOG_SRQS	16
#define ARBEL_LOG_MPTS	17
#define ARBEL_LOG_MTTS	23

/* What a family has to say about the tables. */
struct arbel_profile {
	u32 log_qps, log_cqs, log_mpts, log_mtts;
	u32 mpt_entry_size;
	u32 reserved_mtts;	/* entries */
};

#define ARBEL_STOCK_PROFILE	{ ARBEL_LOG_QPS, ARBEL_LOG_CQS, ARBEL_LOG_MPTS, ARBEL_LOG_MTTS }

u64 arbel_table_ram(const struct arbel_hca *hca);
u32 arbel_log_mtts_for(u64 ram_bytes, u32 log_most);
u32 arbel_rdb_entry_size(const struct arbel_hca *hca);

void arbel_size_table(struct arbel_hca *hca, enum arbel_table_kind kind, u32 entry_size,
		      u32 log_entries, u32 reserved);
int arbel_size_tables(struct arbel_hca *hca, struct arbel_profile *profile, u64 uar_bytes);
void arbel_suspect_large_tables(struct arbel_hca *hca, const struct arbel_profile *profile);
u64 arbel_place_tables(struct arbel_hca *hca, u64 start);
void arbel_tables_describe(const struct arbel_hca *hca, struct arbel_init *init);

#endif
