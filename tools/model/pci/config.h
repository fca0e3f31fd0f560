/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The card's PCI configuration space. */
#ifndef MODEL_PCI_CONFIG_H
#define MODEL_PCI_CONFIG_H

#include "util/base.h"

#define PCI_CONFIG_SIZE		4096

struct chip;

struct pci_config {
	const struct chip *chip;
	u8 bytes[PCI_CONFIG_SIZE];
	u8 writable[PCI_CONFIG_SIZE];
};

void pci_init(struct pci_config *config, const struct chip *chip);
void pci_reset(struct pci_config *config);
void pci_write(struct pci_config *config, size_t offset, const u8 *data, size_t len);
void pci_offer_msix(struct pci_config *config, bool offered);
void pci_offer_memory(struct pci_config *config, u32 size);
/* A PCI-X function has no extended space. */
size_t pci_config_size(const struct chip *chip);

u64 pci_bar_address(const struct pci_config *config, unsigned int bar);
bool pci_is_master(const struct pci_config *config);
bool pci_is_asleep(const struct pci_config *config);
bool pci_messages_enabled(const struct pci_config *config);
bool pci_intx_enabled(const struct pci_config *config);
void pci_show_intx(struct pci_config *config, bool level);

#endif
