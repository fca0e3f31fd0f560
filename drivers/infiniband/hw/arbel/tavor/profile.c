// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sharing out the DDR. The tables have mthca's sizes and places, which take 105 MiB. A card with
 * more gets a larger MTT if the host's memory calls for one, and a card with less gets smaller
 * tables.
 */
#include <arbel/hw/av.h>
#include <linux/sizes.h>

#include "hca/tables.h"
#include "tavor/tavor.h"

#define LOG_AVS		15
#define LOG_MAX_MTTS	28	/* 2 GiB of them */

/* No table is halved to fewer entries than this, beyond those that are reserved. */
#define MIN_ENTRIES	512

/* Returns the bytes of DDR that @profile takes, or 0 if the card's limits make no sense. */
static u64 lay_out(struct arbel_hca *hca, struct arbel_profile *profile, u64 uar_bytes)
{
	u64 start = to_tavor(hca)->ddr_start;

	if (arbel_size_tables(hca, profile, uar_bytes))
		return 0;
	arbel_size_table(hca, ARBEL_TABLE_UDAV, sizeof(struct arbel_av), LOG_AVS, 0);
	return arbel_place_tables(hca, start) - start;
}

/* Halves the number of whatever takes the most memory, and says whether anything could be. */
static bool shrink(const struct arbel_hca *hca, struct arbel_profile *profile)
{
	const struct arbel_table *tables = hca->tables;
	const struct {
		u32 *log;
		const struct arbel_table *table;
		u64 more_bytes;
	} choices[] = {
		{ &profile->log_mtts, &tables[ARBEL_TABLE_MTT] },
		{ &profile->log_mpts, &tables[ARBEL_TABLE_MPT] },
		{ &profile->log_cqs, &tables[ARBEL_TABLE_CQC] },
		{ &profile->log_qps, &tables[ARBEL_TABLE_QPC],
		  tables[ARBEL_TABLE_EQPC].bytes + tables[ARBEL_TABLE_RDB].bytes },
	};
	u32 *largest = NULL;
	u64 most = 0;

	for (int i = 0; i < ARRAY_SIZE(choices); i++) {
		const struct arbel_table *table = choices[i].table;
		u64 bytes = table->bytes + choices[i].more_bytes;

		if (bytes > most && table->entries / 2 >= table->reserved + MIN_ENTRIES) {
			largest = choices[i].log;
			most = bytes;
		}
	}
	if (largest)
		--*largest;
	return largest;
}

/**
 * arbel_ddr_plan() - fill in the geometry of the tables from the firmware's limits
 * @hca: the card
 * @ram_bytes: the host's memory, or 0 for no more than mthca's sizes
 * @uar_bytes: the size of the BAR that holds the UARs
 *
 * Return: 0, -ENODEV if the limits make no sense, or -ENOSPC if the DDR is too small.
 */
int arbel_ddr_plan(struct arbel_hca *hca, u64 ram_bytes, u64 uar_bytes)
{
	u64 room = to_tavor(hca)->ddr_end - to_tavor(hca)->ddr_start, bytes, usual;
	struct arbel_profile profile = ARBEL_STOCK_PROFILE;
	const struct arbel_table *tables = hca->tables;
	const struct arbel_lim *lim = &hca->fw.lim;
	/* In this mode the firmware counts the MTT in segments. */
	u32 log_mtts = arbel_get(lim, ARBEL_LIM_LOG_MTTS) + ilog2(ARBEL_MTT_SEGMENT);

	profile.reserved_mtts = ARBEL_MTT_SEGMENT << arbel_get(lim, ARBEL_LIM_LOG_RSVD_MTTS);
	profile.mpt_entry_size = sizeof(struct arbel_mpt);
	profile.log_mtts = arbel_log_mtts_for(ram_bytes, min_t(u32, log_mtts, LOG_MAX_MTTS));

	/* A larger MTT never costs any other table its size. */
	while ((usual = lay_out(hca, &profile, uar_bytes)) > room &&
	       profile.log_mtts > ARBEL_LOG_MTTS)
		profile.log_mtts--;
	for (bytes = usual; bytes > room; bytes = lay_out(hca, &profile, uar_bytes)) {
		if (!shrink(hca, &profile)) {
			pci_err(hca->pdev,
				"the card has %llu KiB of memory for its tables, which need %llu KiB\n",
				room / SZ_1K, DIV_ROUND_UP_ULL(bytes, SZ_1K));
			hca->remedy = "lower rdb_per_qp, or check the card's memory module";
			return -ENOSPC;
		}
	}
	if (!bytes)
		return -ENODEV;
	if (bytes < usual)
		pci_notice(hca->pdev,
			   "the card has %llu KiB of memory for tables of %llu KiB, so they are cut to %u QPs, %u CQs, %u MRs and %u pages\n",
			   room / SZ_1K, usual / SZ_1K, tables[ARBEL_TABLE_QPC].entries,
			   tables[ARBEL_TABLE_CQC].entries, tables[ARBEL_TABLE_MPT].entries,
			   tables[ARBEL_TABLE_MTT].entries);
	arbel_suspect_large_tables(hca, &profile);
	return 0;
}
