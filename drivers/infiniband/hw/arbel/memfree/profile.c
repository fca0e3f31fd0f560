// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The size of each of the card's tables, and its place in ICM. The sizes start at mthca's
 * defaults and grow with the host's memory. An entry that is never used costs the host only its
 * share of the firmware's page tables, about a five-hundredth of its size.
 */
#include <linux/sizes.h>

#include "hca/tables.h"
#include "memfree/icm.h"

#define LOG_MAX_MTTS	29	/* 4 GiB of them */

/* QPs and MRs double with each doubling of memory past this, but not for ever. */
#define LOG_BASE_RAM	35
#define MAX_DOUBLINGS	4

/* A QP context holds 32 bits of an address in this table. An MTT of 2 GiB may come before it. */
#define MAX_RDB_BYTES	SZ_1G

static void grow(const struct arbel_hca *hca, struct arbel_profile *profile, u64 ram_bytes)
{
	int log_ram = order_base_2(ram_bytes >> PAGE_SHIFT) + PAGE_SHIFT;
	u32 doublings = clamp(log_ram - LOG_BASE_RAM, 0, MAX_DOUBLINGS);

	profile->log_qps = min_t(u32, ARBEL_LOG_QPS + doublings,
				 ilog2(MAX_RDB_BYTES / arbel_rdb_entry_size(hca)));
	profile->log_mpts += doublings;
	profile->log_mtts = arbel_log_mtts_for(ram_bytes,
					       min_t(u32, LOG_MAX_MTTS,
						     arbel_get(&hca->fw.lim, ARBEL_LIM_LOG_MTTS)));
}

static void size_own_tables(struct arbel_hca *hca)
{
	arbel_size_table(hca, ARBEL_TABLE_UARC, ARBEL_RECORD_PAGES * ARBEL_PAGE_SIZE,
			 ilog2(hca->tables[ARBEL_TABLE_SCRATCH].entries), 0);
	/* mthca gives these three a page each, and never any memory. */
	arbel_size_table(hca, ARBEL_TABLE_EEC, PAGE_SIZE, 0, 0);
	arbel_size_table(hca, ARBEL_TABLE_EEEC, PAGE_SIZE, 0, 0);
	arbel_size_table(hca, ARBEL_TABLE_UDAV, PAGE_SIZE, 0, 0);
	for (u32 i = 0; i < ARBEL_NUM_TABLES; i++)
		hca->tables[i].bytes = max_t(u64, hca->tables[i].bytes, PAGE_SIZE);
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
	const struct arbel_lim *lim = &hca->fw.lim;
	struct arbel_icm *icm = &to_memfree(hca)->icm;
	struct arbel_profile profile = ARBEL_STOCK_PROFILE;
	const struct arbel_table *rdb;

	profile.mpt_entry_size = arbel_get(lim, ARBEL_LIM_MPT_SIZE);
	profile.reserved_mtts = 1U << arbel_get(lim, ARBEL_LIM_LOG_RSVD_MTTS);
	grow(hca, &profile, ram_bytes);
	if (arbel_size_tables(hca, &profile, uar_bytes))
		return -ENODEV;
	arbel_suspect_large_tables(hca, &profile);
	size_own_tables(hca);
	icm->bytes = arbel_place_tables(hca, 0);
	rdb = &hca->tables[ARBEL_TABLE_RDB];
	if (rdb->base + rdb->bytes > SZ_4G)
		return -ENODEV;
	return icm->bytes <= arbel_get64(lim, ARBEL_LIM_MAX_ICM) ? 0 : -ENODEV;
}

void arbel_profile_describe(const struct arbel_hca *hca, struct arbel_init *init)
{
	const struct arbel_table *contexts = &hca->tables[ARBEL_TABLE_UARC];

	arbel_set(init, ARBEL_INIT_SINAI_KEYS, to_memfree(hca)->sinai_keys);
	if (hca->caps.flags & ARBEL_CAP_CHECKSUM)
		arbel_set(init, ARBEL_INIT_CHECKSUMS, 0x7);
	arbel_set(init, ARBEL_INIT_LOG_UARS, ilog2(contexts->entries));
	arbel_set(init, ARBEL_INIT_LOG_UARC_PAGES, ilog2(ARBEL_RECORD_PAGES));
	arbel_set64(init, ARBEL_INIT_UARC_BASE, contexts->base);
}
