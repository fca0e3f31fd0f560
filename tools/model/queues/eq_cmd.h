/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The firmware commands for EQs. */
#ifndef MODEL_QUEUES_EQ_CMD_H
#define MODEL_QUEUES_EQ_CMD_H

#include "util/base.h"

struct card;
struct cmd;

u8 eq_cmd_sw2hw(struct card *card, struct cmd *cmd);
u8 eq_cmd_hw2sw(struct card *card, struct cmd *cmd);
u8 eq_cmd_query(struct card *card, struct cmd *cmd);
u8 eq_cmd_map(struct card *card, struct cmd *cmd);

#endif
