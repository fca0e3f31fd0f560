/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The host's accesses to the DDR of a card in Tavor mode. */
#ifndef MODEL_PCI_DDR_BAR_H
#define MODEL_PCI_DDR_BAR_H

#include "util/base.h"

struct card;

/* An access of any width to BAR4. */
void ddr_host_read(struct card *card, u64 offset, void *data, size_t len);
void ddr_host_write(struct card *card, u64 offset, const void *data, size_t len);

#endif
