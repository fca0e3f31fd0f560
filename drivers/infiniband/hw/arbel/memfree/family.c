// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The mem-free family's chips, its stages of bring-up, and its keys. */
#include "hca/tables.h"
#include "memfree/icm.h"

#define LAM_OUTPUT_SIZE		256

/* Sinai's key mode wants bit 3 of a key again in bit 23 (mthca). */
#define SINAI_KEY_BIT		BIT(3)
#define SINAI_KEY_ECHO		BIT(23)

static int query_firmware(struct arbel_hca *hca)
{
	struct arbel_memfree *memfree = to_memfree(hca);
	struct arbel_fw out;
	int err = arbel_fw_query(hca, &out);

	if (err)
		return err;
	memfree->fw_pages = arbel_get(&out, ARBEL_FW_PAGES);
	memfree->clear_int = arbel_fw_register(hca, arbel_get64(&out, ARBEL_FW_CLEAR_INT), 8);
	memfree->eq_arm = arbel_fw_register(hca, arbel_get64(&out, ARBEL_FW_EQ_ARM), 8);
	memfree->eq_consumers = arbel_fw_register(hca, arbel_get64(&out, ARBEL_FW_EQ_SET_CI),
						  ARBEL_MAX_EQS * 8);
	return memfree->clear_int && memfree->eq_arm && memfree->eq_consumers ? 0 : -EIO;
}

/* Most of these cards have no memory of their own (LAM), and say so. */
static int enable_lam(struct arbel_hca *hca)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_ENABLE_LAM, .out_size = LAM_OUTPUT_SIZE };
	int err = arbel_cmd(hca, &cmd);

	to_memfree(hca)->has_lam = !err;
	return cmd.status == ARBEL_STATUS_NO_LAM ? 0 : err;
}

/* mthca ignores the result, and no host memory is at stake. */
static void disable_lam(struct arbel_hca *hca)
{
	if (to_memfree(hca)->has_lam)
		arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_DISABLE_LAM });
}

static int map_firmware(struct arbel_hca *hca)
{
	struct arbel_memfree *memfree = to_memfree(hca);

	return arbel_map_area(hca, ARBEL_CMD_MAP_FA, &memfree->fw_area, memfree->fw_pages);
}

static void unmap_firmware(struct arbel_hca *hca)
{
	arbel_unmap_area(hca, ARBEL_CMD_UNMAP_FA, &to_memfree(hca)->fw_area);
}

static int run_firmware(struct arbel_hca *hca)
{
	return arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_RUN_FW });
}

static int plan_tables(struct arbel_hca *hca)
{
	const struct arbel_lim *lim = &hca->fw.lim;
	bool sinai = hca->card->chip == &arbel_mt25204;

	/* In Sinai's key mode bit 23 is spoken for, and mthca leaves those above it clear. */
	to_memfree(hca)->sinai_keys = sinai;
	hca->caps.low_key_tags = true;
	hca->caps.key_bits = sinai ? 23 : 32;
	return arbel_check_limits(hca, arbel_get(lim, ARBEL_LIM_RQ_WQE_BYTES),
				  arbel_get(lim, ARBEL_LIM_RQ_SGES)) ?:
	       arbel_profile_plan(hca, arbel_table_ram(hca),
				  pci_resource_len(hca->pdev, ARBEL_UAR_BAR));
}

static const struct arbel_stage stages[] = {
	{ "set up commands", arbel_cmd_init, arbel_cmd_cleanup },
	{ "query the firmware", query_firmware },
	{ "enable the card's memory", enable_lam, disable_lam },
	{ "give the firmware its memory", map_firmware, unmap_firmware },
	{ "start the firmware", run_firmware },
	{ "query the card's limits", arbel_query_limits },
	{ "fit the tables to the card's limits", plan_tables },
	{ "map context memory", arbel_icm_init, arbel_icm_cleanup },
	{ "set up doorbell records", arbel_records_init },
};

static int write_mtts(struct arbel_hca *hca, u32 first, const dma_addr_t *pages, u32 count)
{
	const dma_addr_t *end = pages + count;

	while (pages != end) {
		__be64 *entry = arbel_icm_entry(hca, ARBEL_TABLE_MTT, first);
		/* Entries lie one after another to the end of a page. */
		size_t row = min_t(size_t, end - pages,
				   (PAGE_SIZE - offset_in_page(entry)) / sizeof(*entry));

		for (size_t i = 0; i < row; i++)
			entry[i] = arbel_mtt_entry(pages[i]);
		pages += row;
		first += row;
	}
	return 0;
}

static u32 key_of(const struct arbel_hca *hca, u32 number)
{
	if (to_memfree(hca)->sinai_keys && (number & SINAI_KEY_BIT))
		number |= SINAI_KEY_ECHO;
	return arbel_key_from_hw(number);
}

static const struct arbel_family family = {
	.hca_size = sizeof(struct arbel_memfree),
	.stages = stages,
	.num_stages = ARRAY_SIZE(stages),
	.fill_init = arbel_profile_describe,
	.get_entries = arbel_icm_get,
	.put_entries = arbel_icm_put,
	.write_mtts = write_mtts,
	.key_of = key_of,
	.hw_key = arbel_key_to_hw,
	.eq = &arbel_memfree_eq_ops,
	.proof = &arbel_memfree_proof_ops,
	.queues = &arbel_memfree_queues,
};

/* mthca takes any Arbel to have two static rates, and any Sinai to have all four. */
const struct arbel_chip arbel_mt25208 = { &family, "MT25208", { 5, 3, 0 }, 0x3 };
const struct arbel_chip arbel_mt25204 = { &family, "MT25204", { 1, 2, 0 }, 0xf };
