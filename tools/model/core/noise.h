/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the card leaves in the bits that mean nothing. */
#ifndef MODEL_CORE_NOISE_H
#define MODEL_CORE_NOISE_H

#include "util/base.h"

struct card;
struct cmd;

/* The same words on each run. */
u32 noise_word(struct card *card);
/* Starts a CQE or an EQE, whose fields are then put in. With the switch off, it is zeros. */
void noise_fill(struct card *card, void *entry, size_t len);
/* These two leave what the command defines, and with the switch off, everything. */
void noise_in_mailbox(struct card *card, const struct cmd *cmd, void *box, size_t len);
void noise_in_immediate(struct card *card, struct cmd *cmd, u8 status);

#endif
