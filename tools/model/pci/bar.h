/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The host's accesses to the card's BARs. */
#ifndef MODEL_PCI_BAR_H
#define MODEL_PCI_BAR_H

#include "util/base.h"

struct card;

/* @data is in bus order. Any offset and length is safe. */
void card_read(struct card *card, unsigned int bar, u64 offset, void *data, size_t len);
void card_write(struct card *card, unsigned int bar, u64 offset, const void *data, size_t len);
/* Whether this byte of a UAR belongs to a doorbell. */
bool card_has_doorbell(const struct card *card, u32 offset);
/* Any thread: card_write() of at most 8 bytes, as a posted write. */
void card_post_write(struct card *card, unsigned int bar, u64 offset, const void *data,
		     size_t len);

#endif
