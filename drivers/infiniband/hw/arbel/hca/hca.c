// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The stages that take a card from its reset to readiness for verbs, and back. */
#include <linux/slab.h>

#include "hca/interrupts.h"
#include "hca/numbers.h"
#include "hca/proof.h"
#include "hca/tables.h"

static int open_hca(struct arbel_hca *hca)
{
	struct arbel_init init = {};

	arbel_set(&init, ARBEL_INIT_CHECK_UD_PORT, 1);
	arbel_set(&init, ARBEL_INIT_BIG_ENDIAN, IS_ENABLED(CONFIG_CPU_BIG_ENDIAN));
	arbel_set(&init, ARBEL_INIT_LOG_UAR_PAGES, PAGE_SHIFT - ARBEL_PAGE_SHIFT);
	arbel_tables_describe(hca, &init);
	if (hca->family->fill_init)
		hca->family->fill_init(hca, &init);
	return arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_INIT_HCA, ARBEL_IN(&init) });
}

/* An HCA that stays open must not lose its tables. */
static void close_hca(struct arbel_hca *hca)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_CLOSE_HCA };

	if (arbel_cmd_release(hca, &cmd))
		arbel_hca_stop(hca, NULL);
}

/* The opcode modifier picks QP0 or QP1. The number is port 1's, and 0 undoes it. */
static int name_special_qps(struct arbel_hca *hca)
{
	struct arbel_cmd qp0 = { .op = ARBEL_CMD_CONF_SPECIAL_QP, .in_mod = hca->special_qpn };
	struct arbel_cmd qp1 = { .op = ARBEL_CMD_CONF_SPECIAL_QP, .op_mod = 1,
				 .in_mod = hca->special_qpn + ARBEL_MAX_PORTS };

	return arbel_cmd(hca, &qp0) ?: arbel_cmd(hca, &qp1);
}

static void unname_special_qps(struct arbel_hca *hca)
{
	for (u8 which = 0; which < 2; which++) {
		struct arbel_cmd cmd = { .op = ARBEL_CMD_CONF_SPECIAL_QP, .op_mod = which };

		arbel_cmd_release(hca, &cmd);
	}
}

/* These follow the family's own. */
static const struct arbel_stage common_stages[] = {
	{ "open the HCA", open_hca, close_hca },
	{ "query the adapter", arbel_query_adapter },
	{ "set up object numbers", arbel_numbers_init, arbel_numbers_cleanup },
	{ "set up translations", arbel_mtt_init, arbel_mtt_cleanup },
	{ "map the kernel's UAR", arbel_kernel_uar_init, arbel_kernel_uar_cleanup },
	{ "set up interrupts", arbel_interrupts_init, arbel_interrupts_cleanup },
	{ "follow CPU hotplug", arbel_affinity_init, arbel_affinity_cleanup },
	{ "name the special QPs", name_special_qps, unname_special_qps },
	{ "pass its proof", arbel_prove_options },
	{ "watch the card", arbel_health_watch, arbel_health_unwatch },
};

static const struct arbel_stage *stage_at(const struct arbel_hca *hca, u32 number)
{
	u32 own = hca->family->num_stages;

	return number < own ? &hca->family->stages[number] : &common_stages[number - own];
}

struct arbel_hca *arbel_hca_alloc(struct arbel_card *card)
{
	const struct arbel_family *family = card->chip->family;
	struct arbel_hca *hca = kzalloc(family->hca_size, GFP_KERNEL);

	if (!hca)
		return NULL;
	hca->card = card;
	hca->pdev = card->pdev;
	hca->family = family;
	init_waitqueue_head(&hca->commands.wait);
	arbel_health_init(hca);
	mutex_init(&hca->leaks.lock);
	INIT_LIST_HEAD(&hca->leaks.list);
	return hca;
}

/* The card is fresh from a reset. After a failure, @stage ends the sentence "cannot ...". */
int arbel_hca_start(struct arbel_hca *hca, const char **stage)
{
	for (; hca->stages_done < hca->family->num_stages + ARRAY_SIZE(common_stages);
	     hca->stages_done++) {
		const struct arbel_stage *next = stage_at(hca, hca->stages_done);
		int err = next->init(hca);

		if (err) {
			*stage = next->what;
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
	while (hca->stages_done) {
		const struct arbel_stage *last = stage_at(hca, --hca->stages_done);

		if (last->cleanup)
			last->cleanup(hca);
		arbel_leaks_release(hca);
	}
	/* As with mthca, MSI-X stays on for as long as the firmware runs. */
	pci_free_irq_vectors(hca->pdev);
	/* A card that failed still believes in memory that is gone. */
	hca->card->needs_reset = arbel_hca_dead(hca);
}

void arbel_hca_free(struct arbel_hca *hca)
{
	cancel_work_sync(&hca->health.report);
	kfree(hca);
}
