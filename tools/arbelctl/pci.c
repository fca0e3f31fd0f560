// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads a card's configuration header, which anyone may, and the addresses that it was given. */
#include <linux/pci_regs.h>
#include <unistd.h>

#include "pci.h"

#define IORESOURCE_UNSET 0x20000000	/* among the flags in the file "resource" */

/* Leaves a card alone during its reset, when it does not answer. */
static bool read_config(const struct card *card, long offset, uint32_t *word)
{
	FILE *file = card_is_restarting(card) ? NULL :
						sysfs_open(CARD_DIR "/config", card->address);
	bool done;

	if (!file)
		return false;
	/* Buffering would read the whole space, and not just this word. */
	done = pread(fileno(file), word, sizeof(*word), offset) == sizeof(*word);
	fclose(file);
	return done;
}

bool card_reads_all_ones(const struct card *card)
{
	uint32_t ids;

	return read_config(card, PCI_VENDOR_ID, &ids) && ids == UINT32_MAX;
}

/* The kernel may forget a BAR for which it found no room, but the card still shows its type. */
static bool card_has_bar(const struct card *card, int bar)
{
	uint32_t word;

	return bar != DDR_BAR ||
	       (read_config(card, PCI_BASE_ADDRESS_0 + bar * sizeof(word), &word) && word);
}

enum bar_state card_bar(const struct card *card, int bar, unsigned long long *size)
{
	FILE *file = sysfs_open(CARD_DIR "/resource", card->address);
	unsigned long long first, last, flags;
	bool found = file;

	for (int i = 0; found && i <= bar; i++)
		found = fscanf(file, "%llx %llx %llx", &first, &last, &flags) == 3;
	if (file)
		fclose(file);
	if (!found)
		return BAR_UNKNOWN;
	if (!last)
		return card_has_bar(card, bar) ? BAR_UNASSIGNED : BAR_ABSENT;
	*size = last - first + 1;
	return flags & IORESOURCE_UNSET ? BAR_UNASSIGNED : BAR_ASSIGNED;
}
