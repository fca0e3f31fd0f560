// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The Tavor family's chips, its stages of bring-up, and its keys. */
#include <arbel/hw/tavor/fw.h>
#include <arbel/path/tavor/layout.h>

#include "hca/tables.h"
#include "tavor/tavor.h"

/* A ring may have any depth below a power of two. */
static u32 deepest(u32 log)
{
	return min_t(u64, BIT_ULL(min(log, 32U)) - 1, ARBEL_TAVOR_MAX_WR);
}

static int plan_tables(struct arbel_hca *hca)
{
	const struct arbel_lim *lim = &hca->fw.lim;
	struct arbel_caps *caps = &hca->caps;
	int err;

	/* The limits of a send queue are those of a receive queue too. */
	err = arbel_check_limits(hca, U32_MAX, U32_MAX);
	if (err)
		return err;
	/* The bit is reserved in this mode, and mthca ignores it. */
	caps->flags &= ~ARBEL_CAP_CHECKSUM;
	caps->key_bits = 32;
	caps->max_qp_wr = deepest(arbel_get(lim, ARBEL_LIM_LOG_QP_DEPTH));
	caps->max_srq_wr = deepest(arbel_get(lim, ARBEL_LIM_LOG_SRQ_DEPTH));
	/* The card takes an SRQ's whole stride for the WQE, whose first unit is its header. */
	caps->max_srq_sge = min_t(u32, caps->max_sge,
				  rounddown_pow_of_two(caps->max_wqe_bytes) / ARBEL_WQE_UNIT - 1);
	return arbel_ddr_plan(hca, arbel_table_ram(hca),
			      pci_resource_len(hca->pdev, ARBEL_UAR_BAR));
}

static const struct arbel_stage stages[] = {
	{ "set up commands", arbel_cmd_init, arbel_cmd_cleanup },
	{ "enable the card's memory", arbel_ddr_enable, arbel_ddr_disable },
	{ "query the firmware", arbel_ddr_query },
	{ "query the card's limits", arbel_query_limits },
	{ "fit the tables into the card's memory", plan_tables },
	{ "map the card's memory", arbel_ddr_map, arbel_ddr_unmap },
	{ "set up address vectors", arbel_avs_init, arbel_avs_cleanup },
};

static void read_adapter(struct arbel_hca *hca, const struct arbel_adapter *adapter)
{
	hca->caps.revision = arbel_get(adapter, ARBEL_ADAPTER_REVISION);
}

/* Every entry of every table is in the DDR from the start. */
static int get_entries(struct arbel_hca *hca, enum arbel_table_kind kind, u32 first, u32 count)
{
	return 0;
}

static void put_entries(struct arbel_hca *hca, enum arbel_table_kind kind, u32 first, u32 count)
{
}

/* A key is its entry's number. The one with which libmthca ends a scatter list gets another tag. */
static u32 key_of(const struct arbel_hca *hca, u32 number)
{
	return number == ARBEL_KEY_MTHCA_END_OF_LIST ? number | BIT(31) : number;
}

static u32 hw_key(u32 key)
{
	return key;
}

static const struct arbel_family family = {
	.hca_size = sizeof(struct arbel_tavor),
	.stages = stages,
	.num_stages = ARRAY_SIZE(stages),
	.read_adapter = read_adapter,
	.get_entries = get_entries,
	.put_entries = put_entries,
	.write_mtts = arbel_ddr_write_mtts,
	.key_of = key_of,
	.hw_key = hw_key,
	.eq = &arbel_tavor_eq_ops,
	.proof = &arbel_tavor_proof_ops,
	.queues = &arbel_tavor_queues,
};

const struct arbel_chip arbel_mt23108 = {
	&family, "MT23108", { 3, 5, 0 }, 0x3, arbel_reset_with_bridge
};

const struct arbel_chip arbel_mt25208_compat = {
	&family, "MT25208 (MT23108 compat mode)", { 4, 8, 200 }, 0x3
};
