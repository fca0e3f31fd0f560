// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of a card: creation, reset and removal. */
#include <stdlib.h>

#include "fabric/port_cmd.h"
#include "firmware/firmware.h"
#include "firmware/hcr.h"
#include "firmware/lifecycle.h"
#include "memory/ddr.h"
#include "memory/icm.h"
#include "memory/mem.h"
#include "memory/pages.h"
#include "queues/eq.h"
#include "transport/transport.h"

static const struct switches default_switches = {
#define SWITCH(name, initial, ...) .name = initial,
#include "core/switches.def"
#undef SWITCH
};

static const struct firmware_ops firmware_ops = {
	.cqe_written = cmd_saw_completion,
};

/* One allocation holds a card and the state of its layers. */
struct card_storage {
	struct card card;
	struct icm icm;
	struct tpt tpt;
	struct events events;
	struct commands commands;
};

struct card *card_create(struct engine *engine, unsigned int index, const struct chip *chip,
			 const struct bus_ops *bus, void *ctx)
{
	struct card_storage *storage = calloc(1, sizeof(*storage));
	struct card *card;

	if (!storage)
		return NULL;
	card = &storage->card;
	card->icm = &storage->icm;
	card->tpt = &storage->tpt;
	card->events = &storage->events;
	card->commands = &storage->commands;
	card->firmware = &firmware_ops;
	card->engine = engine;
	card->index = index;
	card->chip = chip;
	card->bus = bus;
	card->bus_ctx = ctx;
	card->sw = default_switches;
	card->log = stderr;
	if (!ports_create(card, &transport_port_ops))
		goto err_free;
	if (!transport_create(card))
		goto err_destroy_ports;
	return card;

err_destroy_ports:
	ports_destroy(card);
err_free:
	free(storage);
	return NULL;
}

void card_reset(struct card *card)
{
	hca_close(card);
	cmd_reset(card);
	pages_reset(card);
	ddr_disable(card);
	memset(card->diag, 0, sizeof(card->diag));
	card->state = CARD_COLD;
	card->lam_enabled = false;
	card->error_class = 0;
	card->dead = card->removed;
	card->resets++;
}

void card_destroy(struct card *card)
{
	if (!card)
		return;
	card_reset(card);
	transport_destroy(card);
	ports_destroy(card);
	free(container_of(card, struct card_storage, card));
}

void card_remove(struct card *card)
{
	card->removed = true;
	card_reset(card);
}

void card_master_off(struct card *card)
{
	pages_audit(card);
	card->icm->cut_off = true;
	unproven_master_off(card);
}
