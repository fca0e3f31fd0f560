/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The firmware commands for CQs. */
#ifndef MODEL_QUEUES_CQ_CMD_H
#define MODEL_QUEUES_CQ_CMD_H

#include "util/base.h"

struct card;
struct cmd;

u8 cq_cmd_sw2hw(struct card *card, struct cmd *cmd);
u8 cq_cmd_hw2sw(struct card *card, struct cmd *cmd);
u8 cq_cmd_query(struct card *card, struct cmd *cmd);
u8 cq_cmd_resize(struct card *card, struct cmd *cmd);

#endif
