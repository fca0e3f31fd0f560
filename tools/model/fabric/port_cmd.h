/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The ports as firmware sees them. */
#ifndef MODEL_FABRIC_PORT_CMD_H
#define MODEL_FABRIC_PORT_CMD_H

#include "util/base.h"

struct card;
struct cmd;
struct port_ops;

/* False without memory. */
bool ports_create(struct card *card, const struct port_ops *ops);
/* Drops all that software set up, with no DMA and no event. */
void ports_reset(struct card *card);
void ports_destroy(struct card *card);

u8 port_cmd_init(struct card *card, struct cmd *cmd);
u8 port_cmd_close(struct card *card, struct cmd *cmd);
u8 port_cmd_set(struct card *card, struct cmd *cmd);
u8 mad_cmd_ifc(struct card *card, struct cmd *cmd);
/* Whether the host itself reads or clears a port's counters with this command. */
bool mad_cmd_is_counter_read(struct card *card, const struct cmd *cmd);

#endif
