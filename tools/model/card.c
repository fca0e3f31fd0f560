// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The chips, and the life of a card: creation, reset, death and removal. */
#include <stdlib.h>
#include <strings.h>

#include "core.h"

static const struct chip chips[] = {
	{
		.name = "arbel",
		.device_id = 0x6282,
		.revision = 0xa0,
		.ports = 2,
		.firmware = { 5, 3, 0 },
		.old_firmware = { 5, 1, 400 },
		.board_id = "MODEL_25218",
	}, {
		.name = "sinai",
		.device_id = 0x6274,
		.revision = 0xa0,
		.ports = 1,
		.firmware = { 1, 2, 0 },
		.old_firmware = { 1, 0, 800 },
		.board_id = "MODEL_25204",
		.sinai = true,
	},
};

const char *const card_state_names[] = {
	[CARD_COLD] = "cold",
	[CARD_FW_MAPPED] = "mapped",
	[CARD_FW_RUNNING] = "running",
	[CARD_OPEN] = "open",
};

static const struct switches default_switches = {
#define SWITCH(name, initial, ...) .name = initial,
#include "switches.def"
#undef SWITCH
};

const struct chip *chip_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++)
		if (!strcasecmp(name, chips[i].name))
			return &chips[i];
	return NULL;
}

struct card *card_create(struct engine *engine, unsigned int index, const struct chip *chip,
			 const struct card_bus *bus, void *ctx)
{
	struct card *card = calloc(1, sizeof(*card));

	if (!card)
		return NULL;
	card->engine = engine;
	card->index = index;
	card->chip = chip;
	card->bus = bus;
	card->bus_ctx = ctx;
	card->sw = default_switches;
	card->log = stderr;
	if (!ports_create(card))
		goto err_free;
	if (!transport_create(card))
		goto err_destroy_ports;
	return card;

err_destroy_ports:
	ports_destroy(card);
err_free:
	free(card);
	return NULL;
}

/* Drops all that was set up after INIT_HCA. */
void card_close(struct card *card)
{
	struct icm_page *page;

	/* No event may be written from here on. */
	eq_reset(card);
	transport_reset(card);
	ports_reset(card);
	cq_reset(card);
	mem_forget_all(card);
	unproven_reset(card);
	map_for_each(&card->icm.pages, page)
		page->holds = 0;
	memset(card->icm.table, 0, sizeof(card->icm.table));
	memset(card->half_doorbell, 0, sizeof(card->half_doorbell));
	memset(&card->hca, 0, sizeof(card->hca));
}

void card_reset(struct card *card)
{
	card_close(card);
	cmd_reset(card);
	pages_reset(card);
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
	free(card);
}

void card_die(struct card *card, u8 error_class)
{
	if (card->dead)
		return;
	card->dead = true;
	/* Class 0, an internal error, must still leave a word that is not zero. */
	card->error_class = (u32)error_class << 24 | 1;
}

void card_remove(struct card *card)
{
	card->removed = true;
	card_reset(card);
}

bool card_is_removed(const struct card *card)
{
	return card->removed;
}

void card_master_off(struct card *card)
{
	pages_audit(card);
	card->icm.cut_off = true;
	unproven_master_off(card);
}
