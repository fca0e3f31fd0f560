// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The stages that take a card from its reset to readiness for verbs, and back. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "context.h"
#include "events.h"
#include "fw.h"
#include "health.h"
#include "profile.h"
#include "uar.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static int plan_tables(struct arbel_hca *hca)
{
	return arbel_profile_plan(hca, (u64)totalram_pages() << PAGE_SHIFT,
				  pci_resource_len(hca->pdev, ARBEL_UAR_BAR));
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
	{ "watch the card", arbel_health_watch, arbel_health_unwatch },
	{ "name the special QPs", name_special_qps, unname_special_qps },
};

void arbel_hca_destroy(struct arbel_hca *hca)
{
	arbel_leaks_release(hca);
	while (hca->stages_done--) {
		if (stages[hca->stages_done].cleanup)
			stages[hca->stages_done].cleanup(hca);
		arbel_leaks_release(hca);
	}
	/* A card that failed still believes in memory that is gone. */
	hca->slot->needs_reset = arbel_hca_dead(hca);
	arbel_health_cleanup(hca);
	kfree(hca);
}

/* The card is fresh from a reset. */
struct arbel_hca *arbel_hca_create(struct arbel_slot *slot)
{
	struct arbel_hca *hca = kzalloc(sizeof(*hca), GFP_KERNEL);

	if (!hca)
		return ERR_PTR(-ENOMEM);
	hca->slot = slot;
	hca->pdev = slot->pdev;
	arbel_health_init(hca);
	arbel_leaks_init(hca);

	for (; hca->stages_done < ARRAY_SIZE(stages); hca->stages_done++) {
		const struct arbel_stage *stage = &stages[hca->stages_done];
		int err = stage->init(hca);

		if (err) {
			pci_err(hca->pdev, "cannot %s: %pe\n", stage->what, ERR_PTR(err));
			/* Firmware that has refused a step is not trusted to undo the others. */
			if (atomic64_read(&hca->stats.command_failures))
				arbel_hca_stop(hca, NULL);
			arbel_hca_destroy(hca);
			return ERR_PTR(err);
		}
	}
	return hca;
}
