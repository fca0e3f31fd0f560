/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Changes to the MPT and MTT. */
#ifndef MODEL_MEMORY_MR_H
#define MODEL_MEMORY_MR_H

#include "util/base.h"

struct card;
struct cmd;

u8 mpt_cmd_sw2hw(struct card *card, struct cmd *cmd);
u8 mpt_cmd_hw2sw(struct card *card, struct cmd *cmd);
u8 mpt_cmd_query(struct card *card, struct cmd *cmd);
u8 mpt_cmd_read_mtt(struct card *card, struct cmd *cmd);
u8 mpt_cmd_write_mtt(struct card *card, struct cmd *cmd);
u8 mpt_cmd_sync(struct card *card, struct cmd *cmd);

/* Runs a bind WQE of a QP in @pd. @rights are the remote ones. False is a window bind error. */
bool mw_bind(struct card *card, u32 pd, u32 new_rkey, u32 region_lkey, u64 start, u64 len,
	     unsigned int rights);

#endif
