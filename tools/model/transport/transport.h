/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The transport as the layers above see it. */
#ifndef MODEL_TRANSPORT_TRANSPORT_H
#define MODEL_TRANSPORT_TRANSPORT_H

#include "fabric/port.h"

struct card;
struct cmd;

extern const struct port_ops transport_port_ops;

/* False without memory. */
bool transport_create(struct card *card);
/* Drops all QPs and SRQs, with no DMA and no event. */
void transport_reset(struct card *card);
void transport_destroy(struct card *card);
void send_doorbell(struct card *card, u32 uar, u32 word0, u32 word1);
void tavor_send_doorbell(struct card *card, u32 uar, u32 word0, u32 word1);
void tavor_recv_doorbell(struct card *card, u32 uar, u32 word0, u32 word1);

u8 qp_cmd_modify(struct card *card, struct cmd *cmd);	/* every transition, by cmd->opcode */
u8 qp_cmd_query(struct card *card, struct cmd *cmd);
u8 qp_cmd_suspend(struct card *card, struct cmd *cmd);	/* and UNSUSPEND */
u8 qp_cmd_conf_special(struct card *card, struct cmd *cmd);
u8 srq_cmd_sw2hw(struct card *card, struct cmd *cmd);
u8 srq_cmd_hw2sw(struct card *card, struct cmd *cmd);
u8 srq_cmd_query(struct card *card, struct cmd *cmd);
u8 srq_cmd_arm(struct card *card, struct cmd *cmd);

#endif
