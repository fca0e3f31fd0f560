/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One InfiniHost III card as its host sees it: BARs, DMA and interrupts. */
#ifndef MODEL_CARD_H
#define MODEL_CARD_H

#include <stdio.h>

#include "engine.h"

#define CARD_BAR_REGS		0
#define CARD_BAR_UAR		2
#define CARD_BAR_MEMORY		4
#define CARD_REGS_SIZE		0x100000
#define CARD_UAR_SIZE		0x800000
#define CARD_MEMORY_SIZE	0x8000000
#define CARD_MSIX_VECTORS	32
#define CARD_MSIX_TABLE		0x82000		/* in CARD_BAR_REGS; the bus serves both */
#define CARD_MSIX_PBA		0x82200
#define CARD_MAX_PORTS		2

struct chip {
	const char *name;
	u16 device_id;
	u8 revision;
	u8 ports;
	u16 firmware[3];
	u16 old_firmware[3];
	const char *board_id;
	bool sinai;
};

/* "arbel" or "sinai", in either case; otherwise NULL. */
const struct chip *chip_find(const char *name);

/* What the card is plugged into. The worker calls these. */
struct card_bus {
	/*
	 * Where the memory at bus address @addr is, or NULL if the card may not reach it. Lowers
	 * *@len to what is contiguous there. The card keeps no such pointer past the current
	 * message or step, so mappings may be changed from engine_call().
	 */
	void *(*map)(void *ctx, u64 addr, size_t *len, bool write);
	void (*msix)(void *ctx, unsigned int vector);
	void (*intx)(void *ctx, bool level);
	u64 (*bar_address)(void *ctx, unsigned int bar);
	/* The command register's bus master bit. Without it, failed DMA breaks no rule. */
	bool (*is_master)(void *ctx);
	/* Software wrote the reset register, which also wipes configuration space. */
	void (*reset)(void *ctx);
};

struct card;

struct card *card_create(struct engine *engine, unsigned int index, const struct chip *chip,
			 const struct card_bus *bus, void *ctx);
void card_destroy(struct card *card);
/* As at power-on. Switches, declared violations and totals survive. */
void card_reset(struct card *card);

/* Call before bus mastering is turned off: the card looks at its memory a last time. */
void card_master_off(struct card *card);

/* @data is in bus order. Any offset and length is safe. */
void card_read(struct card *card, unsigned int bar, u64 offset, void *data, size_t len);
void card_write(struct card *card, unsigned int bar, u64 offset, const void *data, size_t len);
/* Any thread: card_write() as a posted write. */
void card_post_write(struct card *card, unsigned int bar, u64 offset, const void *data,
		     size_t len);
/* After a surprise removal, configuration space must read as all ones too. Any thread. */
bool card_is_removed(const struct card *card);
/* Whether the board has memory of its own, and shows it in CARD_BAR_MEMORY. */
bool card_has_memory_bar(const struct card *card);

/*
 * The control commands that name a card: exceptions, expect, set, get, stats, cq, cqs, eq, fault.
 * @argv is the line's words without the card's number, such as { "set", "windows", "0" }. Writes
 * " key=value" pairs to @reply and returns true, or writes the reason and returns false.
 * A --card option NAME=VALUE is { "set", NAME, VALUE }, which also takes "exceptions".
 */
bool card_control(struct card *card, int argc, char *const *argv, FILE *reply);

/* Where violations are printed: stderr at first, and nowhere if NULL. */
void card_set_log(struct card *card, FILE *log);
/* Violations so far that were neither declared nor excepted. */
u64 card_violations(const struct card *card);
/* Writes " CARD.NAME=COUNT" for each rule broken so far, declared or not. */
void card_list_violations(const struct card *card, FILE *reply);

#endif
