// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Running a family's stages, which take a card from its reset to readiness for verbs, and back. */
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "hca/hca.h"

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

/* An HCA that stays open must not lose its tables. */
void arbel_close_hca(struct arbel_hca *hca)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_CLOSE_HCA };

	if (arbel_cmd_release(hca, &cmd))
		arbel_hca_stop(hca, NULL);
}

/* The opcode modifier picks QP0 or QP1. The number is port 1's, and 0 undoes it. */
int arbel_name_special_qps(struct arbel_hca *hca)
{
	struct arbel_cmd qp0 = { .op = ARBEL_CMD_CONF_SPECIAL_QP, .in_mod = hca->special_qpn };
	struct arbel_cmd qp1 = { .op = ARBEL_CMD_CONF_SPECIAL_QP, .op_mod = 1,
				 .in_mod = hca->special_qpn + ARBEL_MAX_PORTS };

	return arbel_cmd(hca, &qp0) ?: arbel_cmd(hca, &qp1);
}

void arbel_unname_special_qps(struct arbel_hca *hca)
{
	for (u8 which = 0; which < 2; which++) {
		struct arbel_cmd cmd = { .op = ARBEL_CMD_CONF_SPECIAL_QP, .op_mod = which };

		arbel_cmd_release(hca, &cmd);
	}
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
	hca->next_stage = family->stages;
	init_waitqueue_head(&hca->commands.wait);
	arbel_health_init(hca);
	mutex_init(&hca->leaks.lock);
	INIT_LIST_HEAD(&hca->leaks.list);
	return hca;
}

/* The card is fresh from a reset. After a failure, @stage ends the sentence "cannot ...". */
int arbel_hca_start(struct arbel_hca *hca, const char **stage)
{
	for (; hca->next_stage->init; hca->next_stage++) {
		int err = hca->next_stage->init(hca);

		if (err) {
			*stage = hca->next_stage->what;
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
	while (hca->next_stage > hca->family->stages) {
		if ((--hca->next_stage)->cleanup)
			hca->next_stage->cleanup(hca);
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
