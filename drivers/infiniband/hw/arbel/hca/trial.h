/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the driver tries beyond the most certain way of running a card, and how each try fared. */
#ifndef ARBEL_HCA_TRIAL_H
#define ARBEL_HCA_TRIAL_H

#include <linux/bits.h>

struct pci_dev;

/* In the order in which bring-up shows them to the card. */
enum arbel_option {
	ARBEL_LARGE_TABLES,
	ARBEL_MSI_X,
	ARBEL_MORE_VECTORS,
	ARBEL_LARGE_PAGES,
	ARBEL_QUERY_CQ,
	ARBEL_QUERY_EQ,
	ARBEL_NUM_OPTIONS
};

/**
 * struct arbel_trial - the options of one start of a card, a bit for each
 * @as_stock: the owner has asked for mthca's behaviour alone
 * @off: turned off by a module parameter
 * @failed: turned off after a failure
 * @suspects: shown to the card in this attempt, and not proved yet
 * @proved: seen to work in this attempt
 *
 * Only bring-up writes to it.
 */
struct arbel_trial {
	bool as_stock;
	unsigned long off, failed, suspects, proved;
};

void arbel_trial_begin(struct arbel_trial *trial);
bool arbel_trial_fall_back(struct arbel_trial *trial, struct pci_dev *pdev, const char *stage,
			   int err);
ssize_t arbel_trial_show(const struct arbel_trial *trial, char *buf);

static inline bool arbel_may_try(const struct arbel_trial *trial, enum arbel_option option)
{
	return !((trial->off | trial->failed) & BIT(option));
}

/* From here on, a failure of bring-up may be the option's fault. */
static inline void arbel_suspect(struct arbel_trial *trial, enum arbel_option option)
{
	trial->suspects |= BIT(option);
}

static inline void arbel_acquit(struct arbel_trial *trial, enum arbel_option option)
{
	trial->suspects &= ~BIT(option);
	trial->proved |= BIT(option);
}

static inline bool arbel_proved(const struct arbel_trial *trial, enum arbel_option option)
{
	return trial->proved & BIT(option);
}

#endif
