/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The host bus as one card sees it: configuration space, DMA and interrupts.
 *
 * A bus belongs to its card's worker and has no lock. Other threads go through card_call().
 */
#ifndef MODEL_BUS_H
#define MODEL_BUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUS_CONFIG_SIZE		4096
#define BUS_BAR0_SIZE		(1u << 20)
#define BUS_BAR2_SIZE		(8u << 20)
#define BUS_VECTORS		32
#define BUS_MSIX_TABLE		0x82000		/* in BAR0; the host emulates both */
#define BUS_MSIX_PENDING	0x82200

struct bus;

struct bus *bus_create(uint16_t device_id, uint64_t serial);
void bus_destroy(struct bus *bus);

/* For the card */

/* Wipes configuration space, as the reset register does, and lowers INTx. */
void bus_reset(struct bus *bus);
uint64_t bus_bar_address(const struct bus *bus, unsigned int bar);
bool bus_is_master(const struct bus *bus);
bool bus_msix_enabled(const struct bus *bus);
void bus_send_msix(struct bus *bus, unsigned int vector);
void bus_set_intx(struct bus *bus, bool level);

/* After a surprise removal, configuration reads give all ones, and no DMA or interrupt leaves. */
void bus_set_absent(struct bus *bus, bool absent);
/* Reports an uncorrectable PCI Express error. False if the host does not listen for them. */
bool bus_report_error(struct bus *bus);

/*
 * Where @addr lies in our memory, or NULL if the host has not mapped it for this access or bus
 * mastering is off. Cuts *@len down to what is contiguous there. The pointer is good until the
 * worker next reads its queue, or for as long as bus_dma_epoch() stays the same.
 */
void *bus_dma(struct bus *bus, uint64_t addr, size_t *len, bool write);
uint64_t bus_dma_epoch(const struct bus *bus);
/* Copy across any number of mappings. False if a part was out of reach. */
bool bus_dma_read(struct bus *bus, uint64_t addr, void *to, size_t len);
bool bus_dma_write(struct bus *bus, uint64_t addr, const void *from, size_t len);
uint64_t bus_dma_accesses(const struct bus *bus);

/* For the host: the vfio-user server, or a test */

enum bus_irq {
	BUS_IRQ_INTX = BUS_VECTORS,	/* MSI-X vectors come first */
	BUS_IRQ_ERROR,
	BUS_IRQ_COUNT
};

enum {
	BUS_DMA_READ = 1,
	BUS_DMA_WRITE = 2,
	BUS_DMA_MUNMAP = 4,		/* the bus unmaps @memory when it is done with it */
};

void bus_config_read(struct bus *bus, unsigned int offset, void *to, size_t len);
void bus_config_write(struct bus *bus, unsigned int offset, const void *from, size_t len);

/* Both return 0 or a negative errno. Unmapping takes whole mappings only. */
int bus_map(struct bus *bus, uint64_t addr, uint64_t size, void *memory, unsigned int flags);
int bus_unmap(struct bus *bus, uint64_t addr, uint64_t size);

/* Hands over an eventfd to signal, or -1. The bus closes the one before. */
void bus_set_irq_fd(struct bus *bus, unsigned int irq, int fd);
void bus_trigger_irq(struct bus *bus, unsigned int irq);
/* INTx masks itself when it is signalled, and signals again if it is still high when unmasked. */
void bus_mask_intx(struct bus *bus, bool masked);
/* The host has gone: drops its mappings and eventfds. */
void bus_detach(struct bus *bus);

#endif
