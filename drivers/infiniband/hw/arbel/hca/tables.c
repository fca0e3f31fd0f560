// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The sizes and places of the tables that every family has. */
#include <linux/moduleparam.h>
#include <linux/sizes.h>

#include "hca/tables.h"

#define BYTES_PER_READ	32
/* What a mem-free card's INIT_HCA can say. */
#define LOG_MAX_UARS	15

static unsigned int table_ram_gib;
module_param(table_ram_gib, uint, 0644);
MODULE_PARM_DESC(table_ram_gib,
		 "Size the card's tables for a host with so many GiB (default 0: this host's)");

/* The bytes of host memory that the tables are to suit, or 0 for mthca's sizes. */
u64 arbel_table_ram(const struct arbel_hca *hca)
{
	if (!arbel_may_try(&hca->card->trial, ARBEL_LARGE_TABLES))
		return 0;
	return (u64)READ_ONCE(table_ram_gib) * SZ_1G ?: (u64)totalram_pages() << PAGE_SHIFT;
}

/*
 * Room to register all memory twice, though an MR may waste half of its run. mthca ignores the
 * card's limit, so @log_most binds only growth.
 */
u32 arbel_log_mtts_for(u64 ram_bytes, u32 log_most)
{
	return max_t(u32, min_t(u32, order_base_2(ram_bytes >> PAGE_SHIFT) + 2, log_most),
		     ARBEL_LOG_MTTS);
}

u32 arbel_rdb_entry_size(const struct arbel_hca *hca)
{
	return BYTES_PER_READ * max_t(u32, hca->caps.max_responder_depth, ARBEL_RESPONDER_DEPTH);
}

void arbel_size_table(struct arbel_hca *hca, enum arbel_table_kind kind, u32 entry_size,
		      u32 log_entries, u32 reserved)
{
	hca->tables[kind] = (struct arbel_table){
		.bytes = (u64)entry_size << log_entries,
		.entry_size = entry_size,
		.entries = 1U << log_entries,
		.reserved = reserved,
	};
}

/* mthca reads none of these limits, so one that leaves no entry for the host is not believed. */
static u32 log_limit(const struct arbel_lim *lim, struct arbel_bits most,
		     struct arbel_bits reserved, u32 log_default)
{
	u32 log_most = arbel_bits_get(lim, most);

	return log_most > arbel_bits_get(lim, reserved) ? log_most : log_default;
}

#define limit_of(hca, WHAT) \
	log_limit(&(hca)->fw.lim, (struct arbel_bits)ARBEL_BITS(ARBEL_LIM_LOG_##WHAT), \
		  (struct arbel_bits)ARBEL_BITS(ARBEL_LIM_LOG_RSVD_##WHAT), ARBEL_LOG_##WHAT)

static void size_queue_tables(struct arbel_hca *hca, const struct arbel_profile *profile)
{
	const struct arbel_lim *lim = &hca->fw.lim;
	u32 log_eqs = min_t(u32, ilog2(ARBEL_MAX_EQS),
			    arbel_get(lim, ARBEL_LIM_LOG_EQS) ?: U32_MAX);
	u32 log_qps = profile->log_qps, own_qps;

	/* The special QPs follow the firmware's, from an even number. */
	hca->special_qpn = ALIGN(1U << arbel_get(lim, ARBEL_LIM_LOG_RSVD_QPS), 2);
	own_qps = hca->special_qpn + ARBEL_SPECIAL_QPS;

	arbel_size_table(hca, ARBEL_TABLE_QPC, arbel_get(lim, ARBEL_LIM_QPC_SIZE), log_qps,
			 own_qps);
	arbel_size_table(hca, ARBEL_TABLE_EQPC, arbel_get(lim, ARBEL_LIM_EQPC_SIZE), log_qps,
			 own_qps);
	arbel_size_table(hca, ARBEL_TABLE_RDB, arbel_rdb_entry_size(hca), log_qps, own_qps);
	if (hca->caps.flags & ARBEL_CAP_SRQ)
		arbel_size_table(hca, ARBEL_TABLE_SRQC, arbel_get(lim, ARBEL_LIM_SRQC_SIZE),
				 min_t(u32, ARBEL_LOG_SRQS, limit_of(hca, SRQS)),
				 1U << arbel_get(lim, ARBEL_LIM_LOG_RSVD_SRQS));
	arbel_size_table(hca, ARBEL_TABLE_CQC, arbel_get(lim, ARBEL_LIM_CQC_SIZE), profile->log_cqs,
			 1U << arbel_get(lim, ARBEL_LIM_LOG_RSVD_CQS));
	arbel_size_table(hca, ARBEL_TABLE_EQC, arbel_get(lim, ARBEL_LIM_EQC_SIZE), log_eqs,
			 1U << log_eqs);
}

static bool table_is_sane(const struct arbel_table *table)
{
	/* The driver touches backed entries, and needs each to lie within a page. */
	return is_power_of_2(table->entry_size) && table->reserved <= table->entries &&
	       table->bytes <= SZ_4G &&
	       (!table->reserved || (table->entry_size <= PAGE_SIZE && table->entries > 1));
}

/**
 * arbel_size_tables() - size the tables that every family has
 * @hca: the card
 * @profile: the sizes wanted, which this cuts to the firmware's limits
 * @uar_bytes: the size of the BAR that holds the UARs
 *
 * Return: 0, or -ENODEV if the limits make no sense.
 */
int arbel_size_tables(struct arbel_hca *hca, struct arbel_profile *profile, u64 uar_bytes)
{
	const struct arbel_lim *lim = &hca->fw.lim;
	u32 log_uar_bytes = arbel_get(lim, ARBEL_LIM_LOG_UAR_MIB) + ilog2(SZ_1M);

	if (!uar_bytes || log_uar_bytes > ilog2(uar_bytes) ||
	    profile->mpt_entry_size < sizeof(struct arbel_mpt))
		return -ENODEV;
	profile->log_qps = min(profile->log_qps, limit_of(hca, QPS));
	profile->log_cqs = min(profile->log_cqs, limit_of(hca, CQS));
	profile->log_mpts = min(profile->log_mpts, limit_of(hca, MPTS));

	size_queue_tables(hca, profile);
	arbel_size_table(hca, ARBEL_TABLE_MPT, profile->mpt_entry_size, profile->log_mpts,
			 1U << arbel_get(lim, ARBEL_LIM_LOG_RSVD_MPTS));
	arbel_size_table(hca, ARBEL_TABLE_MTT, sizeof(__be64), profile->log_mtts,
			 profile->reserved_mtts);
	/* Every known driver backs all of this table, which INIT_HCA probably writes to. */
	arbel_size_table(hca, ARBEL_TABLE_MGM, ARBEL_MGM_ENTRY_SIZE, ilog2(ARBEL_MGM_ENTRIES),
			 ARBEL_MGM_ENTRIES);
	arbel_size_table(hca, ARBEL_TABLE_SCRATCH, arbel_get(lim, ARBEL_LIM_SCRATCH_SIZE),
			 min_t(u32, log_uar_bytes - PAGE_SHIFT, LOG_MAX_UARS), 0);

	for (u32 i = 0; i < ARBEL_NUM_TABLES; i++)
		if (hca->tables[i].entries && !table_is_sane(&hca->tables[i]))
			return -ENODEV;
	return 0;
}

/* A table that is larger than mthca's needs a proof. */
void arbel_suspect_large_tables(struct arbel_hca *hca, const struct arbel_profile *profile)
{
	if (profile->log_qps > ARBEL_LOG_QPS || profile->log_mpts > ARBEL_LOG_MPTS ||
	    profile->log_mtts > ARBEL_LOG_MTTS)
		arbel_suspect(&hca->card->trial, ARBEL_LARGE_TABLES);
}

/* Gives each table of this size the next place that is aligned to it, as the card demands. */
static u64 place_all_of(struct arbel_hca *hca, u64 size, u64 next)
{
	for (u32 i = 0; i < ARBEL_NUM_TABLES; i++) {
		if (hca->tables[i].bytes == size) {
			hca->tables[i].base = round_up(next, size);
			next = hca->tables[i].base + size;
		}
	}
	return next;
}

/* Lays the tables out from the address @start on, and returns the address after the last. */
u64 arbel_place_tables(struct arbel_hca *hca, u64 start)
{
	/* The largest first, they need no gaps. But one of 4 GiB must leave room for the RDB. */
	for (u64 size = SZ_2G; size; size >>= 1)
		start = place_all_of(hca, size, start);
	return place_all_of(hca, SZ_4G, start);
}

void arbel_tables_describe(const struct arbel_hca *hca, struct arbel_init *init)
{
	const struct arbel_table *table = hca->tables;

	arbel_set64(init, ARBEL_INIT_QPC_BASE, table[ARBEL_TABLE_QPC].base);
	arbel_set(init, ARBEL_INIT_LOG_QPS, ilog2(table[ARBEL_TABLE_QPC].entries));
	arbel_set64(init, ARBEL_INIT_EQPC_BASE, table[ARBEL_TABLE_EQPC].base);
	arbel_set64(init, ARBEL_INIT_RDB_BASE, table[ARBEL_TABLE_RDB].base);
	arbel_set64(init, ARBEL_INIT_EEC_BASE, table[ARBEL_TABLE_EEC].base);
	arbel_set64(init, ARBEL_INIT_EEEC_BASE, table[ARBEL_TABLE_EEEC].base);
	arbel_set64(init, ARBEL_INIT_SRQC_BASE, table[ARBEL_TABLE_SRQC].base);
	arbel_set(init, ARBEL_INIT_LOG_SRQS, order_base_2(table[ARBEL_TABLE_SRQC].entries));
	arbel_set64(init, ARBEL_INIT_CQC_BASE, table[ARBEL_TABLE_CQC].base);
	arbel_set(init, ARBEL_INIT_LOG_CQS, ilog2(table[ARBEL_TABLE_CQC].entries));
	arbel_set64(init, ARBEL_INIT_EQC_BASE, table[ARBEL_TABLE_EQC].base);
	arbel_set(init, ARBEL_INIT_LOG_EQS, ilog2(table[ARBEL_TABLE_EQC].entries));

	arbel_set64(init, ARBEL_INIT_MGM_BASE, table[ARBEL_TABLE_MGM].base);
	arbel_set(init, ARBEL_INIT_LOG_MGM_SIZE, ilog2(ARBEL_MGM_ENTRY_SIZE));
	arbel_set(init, ARBEL_INIT_MGM_HASH_SIZE, ARBEL_MGM_HASHED);
	arbel_set(init, ARBEL_INIT_LOG_MGMS, ilog2(ARBEL_MGM_ENTRIES));

	arbel_set64(init, ARBEL_INIT_MPT_BASE, table[ARBEL_TABLE_MPT].base);
	arbel_set(init, ARBEL_INIT_LOG_MPTS, ilog2(table[ARBEL_TABLE_MPT].entries));
	arbel_set64(init, ARBEL_INIT_MTT_BASE, table[ARBEL_TABLE_MTT].base);
	arbel_set64(init, ARBEL_INIT_SCRATCH_BASE, table[ARBEL_TABLE_SCRATCH].base);
}
