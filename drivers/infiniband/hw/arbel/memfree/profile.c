// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The size of each of the card's tables, and its place in ICM. The sizes start at mthca's
 * defaults and grow with the host's memory. An entry that is never used costs the host only its
 * share of the firmware's page tables, about a five-hundredth of its size.
 */
#include <linux/sizes.h>

#include "memfree/icm.h"

/* Logarithms of entries. */
#define LOG_QPS		16
#define LOG_MPTS	17
#define LOG_CQS		16	/* twice this would need more than the largest EQ */
#define LOG_SRQS	16
#define LOG_MTTS	23
#define LOG_MAX_MTTS	29	/* 4 GiB of them */

/* QPs and MRs double with each doubling of memory past this, but not for ever. */
#define LOG_BASE_RAM	35
#define MAX_DOUBLINGS	4

#define RDB_ENTRY_SIZE	32
/* A QP context holds 32 bits of an address in this table. An MTT of 2 GiB may come before it. */
#define MAX_RDB_BYTES	SZ_1G

static void size_table(struct arbel_hca *hca, enum arbel_table_kind kind, u32 entry_size,
		       u32 log_entries, u32 reserved)
{
	struct arbel_table *table = &hca->tables[kind];

	table->entry_size = entry_size;
	table->entries = 1U << log_entries;
	table->reserved = reserved;
	table->bytes = max_t(u64, (u64)entry_size << log_entries, PAGE_SIZE);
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
		  (struct arbel_bits)ARBEL_BITS(ARBEL_LIM_LOG_RSVD_##WHAT), LOG_##WHAT)

/* Returns whether any table is larger than mthca's. */
static bool size_tables(struct arbel_hca *hca, u64 ram_bytes, u32 log_uars)
{
	const struct arbel_lim *lim = &hca->fw.lim;
	int log_ram = order_base_2(ram_bytes >> PAGE_SHIFT) + PAGE_SHIFT;
	u32 doublings = clamp(log_ram - LOG_BASE_RAM, 0, MAX_DOUBLINGS);
	u32 reads = max_t(u32, hca->caps.max_responder_depth, ARBEL_RESPONDER_DEPTH);
	u32 log_qps = min3(LOG_QPS + doublings, limit_of(hca, QPS),
			   (u32)ilog2(MAX_RDB_BYTES / (RDB_ENTRY_SIZE * reads)));
	u32 log_mpts = min(LOG_MPTS + doublings, limit_of(hca, MPTS));
	u32 log_eqs = min_t(u32, ilog2(ARBEL_MAX_EQS),
			    arbel_get(lim, ARBEL_LIM_LOG_EQS) ?: U32_MAX);
	u32 log_mtts, own_qps;

	/*
	 * Room to register all memory twice, though an MR may waste half of its run. mthca ignores
	 * the limit, so it binds only growth.
	 */
	log_mtts = min_t(u32, log_ram + 2 - PAGE_SHIFT, arbel_get(lim, ARBEL_LIM_LOG_MTTS));
	log_mtts = clamp_t(u32, log_mtts, LOG_MTTS, LOG_MAX_MTTS);

	/* The special QPs follow the firmware's, from an even number. */
	hca->special_qpn = ALIGN(1U << arbel_get(lim, ARBEL_LIM_LOG_RSVD_QPS), 2);
	own_qps = hca->special_qpn + ARBEL_SPECIAL_QPS;

	size_table(hca, ARBEL_TABLE_QPC, arbel_get(lim, ARBEL_LIM_QPC_SIZE), log_qps, own_qps);
	size_table(hca, ARBEL_TABLE_EQPC, arbel_get(lim, ARBEL_LIM_EQPC_SIZE), log_qps, own_qps);
	size_table(hca, ARBEL_TABLE_RDB, RDB_ENTRY_SIZE * reads, log_qps, own_qps);
	size_table(hca, ARBEL_TABLE_SRQC, arbel_get(lim, ARBEL_LIM_SRQC_SIZE),
		   min_t(u32, LOG_SRQS, limit_of(hca, SRQS)),
		   1U << arbel_get(lim, ARBEL_LIM_LOG_RSVD_SRQS));
	size_table(hca, ARBEL_TABLE_CQC, arbel_get(lim, ARBEL_LIM_CQC_SIZE),
		   min_t(u32, LOG_CQS, limit_of(hca, CQS)),
		   1U << arbel_get(lim, ARBEL_LIM_LOG_RSVD_CQS));
	size_table(hca, ARBEL_TABLE_EQC, arbel_get(lim, ARBEL_LIM_EQC_SIZE), log_eqs,
		   1U << log_eqs);
	size_table(hca, ARBEL_TABLE_MPT, arbel_get(lim, ARBEL_LIM_MPT_SIZE), log_mpts,
		   1U << arbel_get(lim, ARBEL_LIM_LOG_RSVD_MPTS));
	size_table(hca, ARBEL_TABLE_MTT, sizeof(__be64), log_mtts,
		   1U << arbel_get(lim, ARBEL_LIM_LOG_RSVD_MTTS));
	/* Every known driver backs all of this table, which INIT_HCA probably writes to. */
	size_table(hca, ARBEL_TABLE_MGM, ARBEL_MGM_ENTRY_SIZE, ilog2(ARBEL_MGM_ENTRIES),
		   ARBEL_MGM_ENTRIES);
	size_table(hca, ARBEL_TABLE_UARC, ARBEL_RECORD_PAGES * ARBEL_PAGE_SIZE, log_uars, 0);
	size_table(hca, ARBEL_TABLE_SCRATCH, arbel_get(lim, ARBEL_LIM_SCRATCH_SIZE), log_uars, 0);
	/* mthca gives these three a page each, and never any memory. */
	size_table(hca, ARBEL_TABLE_EEC, PAGE_SIZE, 0, 0);
	size_table(hca, ARBEL_TABLE_EEEC, PAGE_SIZE, 0, 0);
	size_table(hca, ARBEL_TABLE_UDAV, PAGE_SIZE, 0, 0);
	return log_qps > LOG_QPS || log_mpts > LOG_MPTS || log_mtts > LOG_MTTS;
}

static bool table_is_sane(const struct arbel_table *table)
{
	/* The driver touches backed entries, and needs each to lie within a page. */
	return is_power_of_2(table->entry_size) && table->reserved <= table->entries &&
	       table->bytes <= SZ_4G &&
	       (!table->reserved || (table->entry_size <= PAGE_SIZE && table->entries > 1));
}

/* Gives each table of this size the next place that is aligned to it, as the card demands. */
static void place_tables(struct arbel_hca *hca, u64 size)
{
	struct arbel_icm *icm = &to_memfree(hca)->icm;

	for (u32 i = 0; i < ARBEL_NUM_TABLES; i++) {
		if (hca->tables[i].bytes == size) {
			hca->tables[i].base = round_up(icm->bytes, size);
			icm->bytes = hca->tables[i].base + size;
		}
	}
}

/**
 * arbel_profile_plan() - fill in the geometry of the tables from the firmware's limits
 * @hca: the card
 * @ram_bytes: the host's memory, or 0 for mthca's sizes
 * @uar_bytes: the size of the BAR that holds the UARs
 *
 * Return: 0, or -ENODEV if the limits make no sense.
 */
int arbel_profile_plan(struct arbel_hca *hca, u64 ram_bytes, u64 uar_bytes)
{
	u32 log_uar_bytes = arbel_get(&hca->fw.lim, ARBEL_LIM_LOG_UAR_MIB) + ilog2(SZ_1M);
	struct arbel_icm *icm = &to_memfree(hca)->icm;
	const struct arbel_table *rdb;

	if (!uar_bytes || log_uar_bytes > ilog2(uar_bytes))
		return -ENODEV;
	/* INIT_HCA has four bits for the logarithm. */
	if (size_tables(hca, ram_bytes, min(log_uar_bytes - PAGE_SHIFT, 15U)))
		arbel_suspect(&hca->card->trial, ARBEL_LARGE_TABLES);
	for (u32 i = 0; i < ARBEL_NUM_TABLES; i++)
		if (!table_is_sane(&hca->tables[i]))
			return -ENODEV;
	if (hca->tables[ARBEL_TABLE_MPT].entry_size < sizeof(struct arbel_mpt))
		return -ENODEV;

	/* The largest first, they need no gaps. But one of 4 GiB must leave room for the RDB. */
	icm->bytes = 0;
	for (u64 size = SZ_2G; size; size >>= 1)
		place_tables(hca, size);
	place_tables(hca, SZ_4G);
	rdb = &hca->tables[ARBEL_TABLE_RDB];
	if (rdb->base + rdb->bytes > SZ_4G)
		return -ENODEV;
	return icm->bytes <= arbel_get64(&hca->fw.lim, ARBEL_LIM_MAX_ICM) ? 0 : -ENODEV;
}

void arbel_profile_describe(const struct arbel_hca *hca, struct arbel_init *init)
{
	const struct arbel_table *table = hca->tables;

	arbel_set(init, ARBEL_INIT_SINAI_KEYS, to_memfree(hca)->sinai_keys);
	arbel_set(init, ARBEL_INIT_CHECK_UD_PORT, 1);
	arbel_set(init, ARBEL_INIT_BIG_ENDIAN, IS_ENABLED(CONFIG_CPU_BIG_ENDIAN));
	if (hca->caps.flags & ARBEL_CAP_CHECKSUM)
		arbel_set(init, ARBEL_INIT_CHECKSUMS, 0x7);

	arbel_set64(init, ARBEL_INIT_QPC_BASE, table[ARBEL_TABLE_QPC].base);
	arbel_set(init, ARBEL_INIT_LOG_QPS, ilog2(table[ARBEL_TABLE_QPC].entries));
	arbel_set64(init, ARBEL_INIT_EQPC_BASE, table[ARBEL_TABLE_EQPC].base);
	arbel_set64(init, ARBEL_INIT_RDB_BASE, table[ARBEL_TABLE_RDB].base);
	arbel_set64(init, ARBEL_INIT_EEC_BASE, table[ARBEL_TABLE_EEC].base);
	arbel_set64(init, ARBEL_INIT_EEEC_BASE, table[ARBEL_TABLE_EEEC].base);
	arbel_set64(init, ARBEL_INIT_SRQC_BASE, table[ARBEL_TABLE_SRQC].base);
	arbel_set(init, ARBEL_INIT_LOG_SRQS, ilog2(table[ARBEL_TABLE_SRQC].entries));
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

	arbel_set(init, ARBEL_INIT_LOG_UAR_PAGES, PAGE_SHIFT - ARBEL_PAGE_SHIFT);
	arbel_set(init, ARBEL_INIT_LOG_UARS, ilog2(table[ARBEL_TABLE_UARC].entries));
	arbel_set(init, ARBEL_INIT_LOG_UARC_PAGES, ilog2(ARBEL_RECORD_PAGES));
	arbel_set64(init, ARBEL_INIT_SCRATCH_BASE, table[ARBEL_TABLE_SCRATCH].base);
	arbel_set64(init, ARBEL_INIT_UARC_BASE, table[ARBEL_TABLE_UARC].base);
}
