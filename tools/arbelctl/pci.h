/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the PCI core knows of a card, with or without a driver. */
#ifndef ARBELCTL_PCI_H
#define ARBELCTL_PCI_H

#include "arbelctl.h"

enum { REGISTER_BAR = 0, UAR_BAR = 2, DDR_BAR = 4 };
enum bar_state { BAR_UNKNOWN, BAR_ABSENT, BAR_UNASSIGNED, BAR_ASSIGNED };

bool card_reads_all_ones(const struct card *card);
enum bar_state card_bar(const struct card *card, int bar, unsigned long long *size);

#endif
