/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Multicast groups. */
#ifndef MODEL_TRANSPORT_MGM_H
#define MODEL_TRANSPORT_MGM_H

#include "util/base.h"

struct card;
struct cmd;

/* Returns how many QPNs of the group with this GID it put in @qpns. */
#define MGM_MAX_QPS	256
unsigned int mgm_members(struct card *card, const u8 gid[16], u32 qpns[MGM_MAX_QPS]);

u8 mgm_cmd_read(struct card *card, struct cmd *cmd);
u8 mgm_cmd_write(struct card *card, struct cmd *cmd);
u8 mgm_cmd_hash(struct card *card, struct cmd *cmd);

#endif
