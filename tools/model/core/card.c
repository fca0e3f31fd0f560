// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The states of a card. */
#include "core/card.h"

const char *const card_state_names[] = {
	[CARD_COLD] = "cold",
	[CARD_FW_MAPPED] = "mapped",
	[CARD_FW_RUNNING] = "running",
	[CARD_OPEN] = "open",
};

void card_die(struct card *card, u8 error_class)
{
	if (card->dead)
		return;
	card->dead = true;
	/* Class 0, an internal error, must still leave a word that is not zero. */
	card->error_class = (u32)error_class << 24 | 1;
}

bool card_is_removed(const struct card *card)
{
	return card->removed;
}
