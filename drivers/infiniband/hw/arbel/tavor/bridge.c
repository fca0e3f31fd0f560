// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * An MT23108 lies behind a PCI-X bridge on the same chip, whose configuration a reset wipes too.
 * The bridge is not our device, so its copy in the PCI core is left alone.
 */
#include "tavor/tavor.h"

/* In the PCI-X capability of a bridge: the limits of split transactions, upstream and down. */
#define PCI_X_BRIDGE_SPLIT	8

struct bridge_config {
	u32 header[PCI_STD_HEADER_SIZEOF / sizeof(u32)];
	u32 split[2];
	int split_offset;	/* 0 if the bridge has no such capability */
};

static int read_words(struct pci_dev *bridge, int offset, u32 *words, u32 count)
{
	int err = 0;

	for (u32 i = 0; !err && i < count; i++)
		err = pci_read_config_dword(bridge, offset + i * sizeof(u32), &words[i]);
	return pcibios_err_to_errno(err);
}

/* Never writes the command register. */
static int write_words(struct pci_dev *bridge, int offset, const u32 *words, u32 count)
{
	int err = 0;

	for (u32 i = 0; !err && i < count; i++, offset += sizeof(u32))
		if (offset != PCI_COMMAND)
			err = pci_write_config_dword(bridge, offset, words[i]);
	return pcibios_err_to_errno(err);
}

static int save(struct pci_dev *bridge, struct bridge_config *config)
{
	int pcix = pci_find_capability(bridge, PCI_CAP_ID_PCIX);
	int err = read_words(bridge, 0, config->header, ARRAY_SIZE(config->header));

	config->split_offset = pcix ? pcix + PCI_X_BRIDGE_SPLIT : 0;
	if (err || !pcix)
		return err;
	return read_words(bridge, config->split_offset, config->split, ARRAY_SIZE(config->split));
}

/* In mthca's order: the bridge forwards nothing until its limits and windows are back. */
static int restore(struct pci_dev *bridge, const struct bridge_config *config)
{
	u32 command = config->header[PCI_COMMAND / sizeof(u32)];

	return write_words(bridge, config->split_offset, config->split,
			   config->split_offset ? ARRAY_SIZE(config->split) : 0) ?:
	       write_words(bridge, 0, config->header, ARRAY_SIZE(config->header)) ?:
	       pcibios_err_to_errno(pci_write_config_dword(bridge, PCI_COMMAND, command));
}

/* &arbel_chip.reset */
int arbel_reset_with_bridge(struct arbel_card *card)
{
	struct pci_dev *bridge = pci_upstream_bridge(card->pdev);
	struct bridge_config config;
	bool locked;
	int err;

	/* Boards can be built without it, and a virtual machine may not be shown it. */
	if (!bridge || bridge->device != PCI_DEVICE_ID_MELLANOX_TAVOR_BRIDGE ||
	    bridge->vendor != card->pdev->vendor) {
		dev_notice_once(&card->pdev->dev, "found no bridge of the card's own to restore\n");
		return arbel_reset_chip(card, card->pdev);
	}

	locked = pci_cfg_access_trylock(bridge);
	err = save(bridge, &config) ?: arbel_reset_chip(card, bridge) ?: restore(bridge, &config);
	if (locked)
		pci_cfg_access_unlock(bridge);
	return err;
}
