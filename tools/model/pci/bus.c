// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Plugs a card into its slot: the card's view of the bus, and interrupts as eventfds. */
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/card.h"
#include "core/trace_hooks.h"
#include "firmware/firmware.h"
#include "firmware/lifecycle.h"
#include "pci/bus.h"

void bus_trigger_irq(struct bus *bus, unsigned int irq)
{
	if (bus->irq_fds[irq] >= 0)
		eventfd_write(bus->irq_fds[irq], 1);
}

static void update_intx(struct bus *bus)
{
	if (!bus->intx_level || bus->intx_masked || bus->irq_fds[BUS_IRQ_INTX] < 0 ||
	    !pci_intx_enabled(&bus->config))
		return;
	bus->intx_masked = true;
	bus_trigger_irq(bus, BUS_IRQ_INTX);
}

void bus_mask_intx(struct bus *bus, bool masked)
{
	bus->intx_masked = masked;
	update_intx(bus);
}

static void set_intx(void *ctx, bool level)
{
	struct bus *bus = ctx;

	TRACE(bus->card, intx, level);
	bus->intx_level = level;
	pci_show_intx(&bus->config, level);
	update_intx(bus);
}

static bool is_master(void *ctx)
{
	struct bus *bus = ctx;

	return pci_is_master(&bus->config);
}

static void send_message(void *ctx, unsigned int vector)
{
	struct bus *bus = ctx;

	if (vector >= CARD_MSIX_VECTORS || !is_master(bus) || !pci_messages_enabled(&bus->config))
		return;
	if (bus->irq_fds[vector] < 0)
		bus->vectors_pending |= BIT(vector);
	else
		TRACE(bus->card, message, vector);
	bus_trigger_irq(bus, vector);
}

void bus_set_irq_fd(struct bus *bus, unsigned int irq, int fd)
{
	if (bus->irq_fds[irq] >= 0)
		close(bus->irq_fds[irq]);
	bus->irq_fds[irq] = fd;

	if (irq == BUS_IRQ_INTX) {
		bus_mask_intx(bus, false);
	} else if (bus->vectors_pending & BIT(irq)) {
		bus->vectors_pending &= ~BIT(irq);
		send_message(bus, irq);
	}
}

static void *map(void *ctx, u64 addr, size_t *len, bool write)
{
	struct bus *bus = ctx;

	return is_master(bus) ? dma_translate(&bus->dma, addr, len, write) : NULL;
}

static u64 bar_address(void *ctx, unsigned int bar)
{
	struct bus *bus = ctx;

	return pci_bar_address(&bus->config, bar);
}

static void wipe_config(void *ctx)
{
	struct bus *bus = ctx;

	pci_reset(&bus->config);
	bus->intx_level = false;
	bus->vectors_pending = 0;
}

static const struct bus_ops slot = {
	.map = map,
	.msix = send_message,
	.intx = set_intx,
	.bar_address = bar_address,
	.is_master = is_master,
	.reset = wipe_config,
};

void bus_config_read(struct bus *bus, size_t offset, void *data, size_t len)
{
	pci_offer_msix(&bus->config, bus->card->sw.msix);
	pci_offer_memory(&bus->config, card_memory_bar_size(bus->card));
	if (card_is_removed(bus->card))
		memset(data, 0xff, len);
	else
		memcpy(data, bus->config.bytes + offset, len);
}

void bus_config_write(struct bus *bus, size_t offset, const void *data, size_t len)
{
	bool was_asleep = pci_is_asleep(&bus->config);
	struct pci_config next = bus->config;

	if (card_is_removed(bus->card))
		return;
	TRACE(bus->card, config_write, offset, data, len);
	pci_write(&next, offset, data, len);
	if (is_master(bus) && !pci_is_master(&next))
		card_master_off(bus->card);
	bus->config = next;

	/* The card does not claim No_Soft_Reset, so it wakes from D3hot with nothing left. */
	if (was_asleep && !pci_is_asleep(&bus->config))
		bus_reset(bus);
	if (!pci_messages_enabled(&bus->config))
		bus->vectors_pending = 0;
	update_intx(bus);
}

void bus_reset(struct bus *bus)
{
	card_reset(bus->card);
	wipe_config(bus);
}

void bus_detach(struct bus *bus)
{
	for (unsigned int irq = 0; irq < BUS_IRQ_COUNT; irq++)
		bus_set_irq_fd(bus, irq, -1);
	dma_clear(&bus->dma);
}

struct bus *bus_create(struct engine *engine, unsigned int index, const struct chip *chip)
{
	struct bus *bus = calloc(1, sizeof(*bus));

	if (!bus)
		return NULL;
	memset(bus->irq_fds, -1, sizeof(bus->irq_fds));
	bus->engine = engine;
	pci_init(&bus->config, chip);
	bus->card = card_create(engine, index, chip, &slot, bus);
	if (!bus->card) {
		free(bus);
		return NULL;
	}
	return bus;
}

void bus_destroy(struct bus *bus)
{
	card_destroy(bus->card);
	bus_detach(bus);
	free(bus);
}
