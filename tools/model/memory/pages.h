/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The pages that the host lends to the card. */
#ifndef MODEL_MEMORY_PAGES_H
#define MODEL_MEMORY_PAGES_H

#include "util/base.h"

struct card;
struct cmd;

u64 pages_aux_needed(const struct card *card);
void pages_audit(struct card *card);
void pages_reset(struct card *card);
u8 pages_cmd_map_firmware(struct card *card, struct cmd *cmd);
u8 pages_cmd_unmap_firmware(struct card *card, struct cmd *cmd);
u8 pages_cmd_run_firmware(struct card *card, struct cmd *cmd);
u8 pages_cmd_set_size(struct card *card, struct cmd *cmd);
u8 pages_cmd_map_aux(struct card *card, struct cmd *cmd);
u8 pages_cmd_unmap_aux(struct card *card, struct cmd *cmd);
u8 pages_cmd_map_icm(struct card *card, struct cmd *cmd);
u8 pages_cmd_unmap_icm(struct card *card, struct cmd *cmd);

#endif
