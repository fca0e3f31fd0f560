/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A PCI Express slot with a card in it: configuration space, DMA mappings and interrupts.
 * Like the card, it belongs to the engine's worker.
 */
#ifndef MODEL_PCI_BUS_H
#define MODEL_PCI_BUS_H

#include "core/caps.h"
#include "pci/config.h"
#include "pci/iommu.h"

enum {
	BUS_IRQ_INTX = CARD_MSIX_VECTORS,	/* message vectors come first */
	BUS_IRQ_ERROR,		/* QEMU wants one, but would stop the guest if it fired */
	BUS_IRQ_COUNT
};

struct bus {
	struct engine *engine;
	struct card *card;
	struct pci_config config;
	struct dma_space dma;
	int irq_fds[BUS_IRQ_COUNT];
	u32 vectors_pending;	/* sent while the host had given no eventfd */
	bool intx_level;
	bool intx_masked;
};

struct bus *bus_create(struct engine *engine, unsigned int index, const struct chip *chip);
void bus_destroy(struct bus *bus);
/* A bus reset, of the card and its configuration space. */
void bus_reset(struct bus *bus);
/* The host has gone: drops its mappings and eventfds. */
void bus_detach(struct bus *bus);

/* The range lies within PCI_CONFIG_SIZE. */
void bus_config_read(struct bus *bus, size_t offset, void *data, size_t len);
void bus_config_write(struct bus *bus, size_t offset, const void *data, size_t len);

/* Hands over an eventfd to signal, or -1. The bus closes the one before. */
void bus_set_irq_fd(struct bus *bus, unsigned int irq, int fd);
void bus_trigger_irq(struct bus *bus, unsigned int irq);
/* INTx masks itself when it is signalled, and signals again if it is still high when unmasked. */
void bus_mask_intx(struct bus *bus, bool masked);

#endif
