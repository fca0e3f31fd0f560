// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The stages that take a card from its reset to readiness for verbs, and back. */
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "affinity.h"
#include "context.h"
#include "events.h"
#include "fw.h"
#include "health.h"
#include "profile.h"
#include "proof.h"
#include "uar.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static unsigned int table_ram_gib;
module_param(table_ram_gib, uint, 0644);
MODULE_PARM_DESC(table_ram_gib,
		 "Size the card's tables for a host with so many GiB (default 0: this host's)");

static int plan_tables(struct arbel_hca *hca)
{
	u64 ram = (u64)READ_ONCE(table_ram_gib) * SZ_1G ?: (u64)totalram_pages() << PAGE_SHIFT;
	struct arbel_trial *trial = &hca->slot->trial;

	if (!arbel_may_try(trial, ARBEL_LARGE_TABLES))
		ram = 0;
	return arbel_profile_plan(hca, ram, pci_resource_len(hca->pdev, ARBEL_UAR_BAR));
}

static int open_hca(struct arbel_hca *hca)
{
	struct arbel_init init = {};

	arbel_profile_describe(hca, &init);
	return arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_INIT_HCA, ARBEL_IN(&init) });
}

/* An HCA that stays open must not lose its tables. */
static void close_hca(struct arbel_hca *hca)
{
	if (arbel_cmd_release(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_CLOSE_HCA }))
		arbel_hca_stop(hca, NULL);
}

/* The modifier picks QP0 or QP1. The number is port 1's, and 0 undoes it. */
static struct arbel_cmd special_qp_cmd(u8 which, u32 qpn)
{
	return (struct arbel_cmd){ .op = ARBEL_CMD_CONF_SPECIAL_QP, .op_mod = which,
				   .in_mod = qpn };
}

static int name_special_qps(struct arbel_hca *hca)
{
	struct arbel_cmd qp0 = special_qp_cmd(0, hca->special_qpn);
	struct arbel_cmd qp1 = special_qp_cmd(1, hca->special_qpn + ARBEL_MAX_PORTS);

	return arbel_cmd(hca, &qp0) ?: arbel_cmd(hca, &qp1);
}

static void unname_special_qps(struct arbel_hca *hca)
{
	for (u8 which = 0; which < 2; which++) {
		struct arbel_cmd cmd = special_qp_cmd(which, 0);

		arbel_cmd_release(hca, &cmd);
	}
}

static const struct arbel_stage {
	const char *what;
	int (*init)(struct arbel_hca *hca);
	void (*cleanup)(struct arbel_hca *hca);
} stages[] = {
	{ "set up commands", arbel_cmd_init, arbel_cmd_cleanup },
	{ "query the firmware", arbel_fw_query },
	{ "enable the card's memory", arbel_lam_enable, arbel_lam_disable },
	{ "start the firmware", arbel_fw_start, arbel_fw_stop },
	{ "query the card's limits", arbel_query_limits },
	{ "fit the tables to the card's limits", plan_tables },
	{ "map context memory", arbel_icm_init, arbel_icm_cleanup },
	{ "open the HCA", open_hca, close_hca },
	{ "query the adapter", arbel_query_adapter },
	{ "set up object numbers", arbel_contexts_init, arbel_contexts_cleanup },
	{ "set up translations", arbel_mtt_init, arbel_mtt_cleanup },
	{ "map the kernel's UAR", arbel_kernel_uar_init, arbel_kernel_uar_cleanup },
	{ "set up interrupts", arbel_events_init, arbel_events_cleanup },
	{ "name the special QPs", name_special_qps, unname_special_qps },
	{ "pass its proof", arbel_prove_options },
	{ "follow CPU hotplug", arbel_affinity_init, arbel_affinity_cleanup },
	{ "watch the card", arbel_health_watch, arbel_health_unwatch },
};

struct arbel_hca *arbel_hca_alloc(struct arbel_slot *slot)
{
	struct arbel_hca *hca = kzalloc(sizeof(*hca), GFP_KERNEL);

	if (!hca)
		return NULL;
	hca->slot = slot;
	hca->pdev = slot->pdev;
	init_waitqueue_head(&hca->commands.wait);
	arbel_health_init(hca);
	arbel_leaks_init(hca);
	return hca;
}

/* The card is fresh from a reset. After a failure, @stage ends the sentence "cannot ...". */
int arbel_hca_start(struct arbel_hca *hca, const char **stage)
{
	for (; hca->stages_done < ARRAY_SIZE(stages); hca->stages_done++) {
		int err = stages[hca->stages_done].init(hca);

		if (err) {
			*stage = stages[hca->stages_done].what;
			/* Firmware that has refused a step is not trusted to undo the others. */
			if (atomic64_read(&hca->stats.command_failures))
				arbel_hca_stop(hca, NULL);
			return err;
		}
	}
	return 0;
}

/* Undoes as much as arbel_hca_start() has done. */
void arbel_hca_close(struct arbel_hca *hca)
{
	arbel_leaks_release(hca);
	while (hca->stages_done--) {
		if (stages[hca->stages_done].cleanup)
			stages[hca->stages_done].cleanup(hca);
		arbel_leaks_release(hca);
	}
	/* As with mthca, MSI-X stays on for as long as the firmware runs. */
	pci_free_irq_vectors(hca->pdev);
	/* A card that failed still believes in memory that is gone. */
	hca->slot->needs_reset = arbel_hca_dead(hca);
}

void arbel_hca_free(struct arbel_hca *hca)
{
	arbel_health_cleanup(hca);
	kfree(hca);
}
