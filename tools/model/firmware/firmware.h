/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The commands about the card as a whole. */
#ifndef MODEL_FIRMWARE_FIRMWARE_H
#define MODEL_FIRMWARE_FIRMWARE_H

#include "util/base.h"

struct card;
struct cmd;

u8 fw_cmd_query(struct card *card, struct cmd *cmd);
u8 fw_cmd_query_limits(struct card *card, struct cmd *cmd);
u8 fw_cmd_query_adapter(struct card *card, struct cmd *cmd);
u8 fw_cmd_diag(struct card *card, struct cmd *cmd);

u8 lam_cmd_enable(struct card *card, struct cmd *cmd);
u8 lam_cmd_disable(struct card *card, struct cmd *cmd);
bool lam_is_visible(const struct card *card);

u8 sys_cmd_enable(struct card *card, struct cmd *cmd);
u8 sys_cmd_disable(struct card *card, struct cmd *cmd);
u8 sys_cmd_query_ddr(struct card *card, struct cmd *cmd);

u8 hca_cmd_init(struct card *card, struct cmd *cmd);
u8 hca_cmd_query(struct card *card, struct cmd *cmd);
u8 hca_cmd_close(struct card *card, struct cmd *cmd);
/* Drops all that was set up after INIT_HCA. */
void hca_close(struct card *card);

/* The bytes of its own memory that the board shows in CARD_BAR_MEMORY, which may be none. */
u32 card_memory_bar_size(const struct card *card);

#endif
