/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a card that does only what is proven makes of commands and table sizes. */
#ifndef MODEL_FIRMWARE_UNPROVEN_CMD_H
#define MODEL_FIRMWARE_UNPROVEN_CMD_H

#include "util/base.h"

struct card;
struct cmd;

/* True if the command is not to run, and ends with *@status instead. */
bool unproven_command(struct card *card, const struct cmd *cmd, u8 *status);
u8 unproven_tables(struct card *card);

#endif
