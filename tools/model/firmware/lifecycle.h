/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The life of a card: creation, reset and removal. */
#ifndef MODEL_FIRMWARE_LIFECYCLE_H
#define MODEL_FIRMWARE_LIFECYCLE_H

struct bus_ops;
struct chip;
struct engine;

struct card *card_create(struct engine *engine, unsigned int index, const struct chip *chip,
			 const struct bus_ops *bus, void *ctx);
void card_destroy(struct card *card);
/* As at power-on. Switches, declared violations and totals survive. */
void card_reset(struct card *card);

/* Call before bus mastering is turned off: the card looks at its memory a last time. */
void card_master_off(struct card *card);
/* A surprise removal. */
void card_remove(struct card *card);

#endif
