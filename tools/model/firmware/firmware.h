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

u8 hca_cmd_init(struct card *card, struct cmd *cmd);
u8 hca_cmd_query(struct card *card, struct cmd *cmd);
u8 hca_cmd_close(struct card *card, struct cmd *cmd);
/* Drops all that was set up after INIT_HCA. */
void hca_close(struct card *card);

/* Whether the board has memory of its own, and shows it in CARD_BAR_MEMORY. */
bool card_has_memory_bar(const struct card *card);

#endif
