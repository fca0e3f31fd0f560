// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Falling back. A card that fails while an option is unproved is reset and started again without
 * it. With every option gone, bring-up is mthca's on INTx.
 */
#include <linux/moduleparam.h>
#include <linux/pci.h>
#include <linux/sysfs.h>

#include "hca/trial.h"

static bool msi_x = true;
module_param(msi_x, bool, 0644);
MODULE_PARM_DESC(msi_x, "Use MSI-X where it works (default 1)");

static bool stock_behaviour;
module_param(stock_behaviour, bool, 0644);
MODULE_PARM_DESC(stock_behaviour, "Turn off the features that ib_mthca never uses (default 0)");

static const struct {
	const char *name;
	const char *loss;
} options[ARBEL_NUM_OPTIONS] = {
	[ARBEL_LARGE_TABLES] = { "large_tables", "its tables have ib_mthca's sizes" },
	[ARBEL_MSI_X] = { "msi_x", "it uses INTx" },
	[ARBEL_MORE_VECTORS] = { "vectors", "it has one completion vector" },
	[ARBEL_LARGE_PAGES] = { "large_pages", "MRs use the host's page size" },
	[ARBEL_QUERY_CQ] = { "query_cq", "rdma resource shows no CQ contexts" },
	[ARBEL_QUERY_EQ] = { "query_eq", "an EQ overflow may go unnoticed" },
};

/* Each start tries everything afresh, since the last one's trouble may have passed. */
void arbel_trial_begin(struct arbel_trial *trial)
{
	*trial = (struct arbel_trial){ .as_stock = READ_ONCE(stock_behaviour) };
	if (trial->as_stock)
		trial->off = ~BIT(ARBEL_MSI_X);
	if (!READ_ONCE(msi_x))
		trial->off |= BIT(ARBEL_MSI_X) | BIT(ARBEL_MORE_VECTORS);
}

/* After a failed attempt, turns off the latest suspect. Returns false if there is none. */
bool arbel_trial_fall_back(struct arbel_trial *trial, struct pci_dev *pdev, const char *stage,
			   int err)
{
	unsigned long suspects = trial->suspects;
	enum arbel_option option;

	trial->suspects = 0;
	trial->proved = 0;
	if (!suspects)
		return false;

	option = __fls(suspects);
	/* All else rests on the tables, so what was blamed before them gets another try. */
	if (option == ARBEL_LARGE_TABLES)
		trial->failed = 0;
	trial->failed |= BIT(option);
	pci_warn(pdev, "turning off %s, with which the card failed to %s (%pe); %s\n",
		 options[option].name, stage, ERR_PTR(err), options[option].loss);
	return true;
}

/* A line for each option, for sysfs. */
ssize_t arbel_trial_show(const struct arbel_trial *trial, char *buf)
{
	int length = 0;

	for (int i = 0; i < ARBEL_NUM_OPTIONS; i++)
		length += sysfs_emit_at(buf, length, "%s %s\n", options[i].name,
					READ_ONCE(trial->off) & BIT(i) ? "off" :
					READ_ONCE(trial->failed) & BIT(i) ? "failed" :
					READ_ONCE(trial->proved) & BIT(i) ? "proved" : "unneeded");
	return length;
}
