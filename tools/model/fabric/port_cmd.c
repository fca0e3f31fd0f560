// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that open, change and close a port, and the state that it starts from. */
#include <stdlib.h>

#include "core/card.h"
#include "core/cmd.h"
#include "fabric/port.h"
#include "fabric/port_cmd.h"

/* Mellanox's prefix. A card takes four: the node, its ports and the system image. */
#define FIRST_GUID		0x0002c90200000100ULL
#define GUIDS_PER_CARD		0x100
#define DEFAULT_PKEY		0xffff

#define INIT_IB_VLS		FIELD(0x00, 7, 4)
#define INIT_IB_WIDTHS		FIELD(0x00, 11, 8)
#define INIT_IB_MTU		FIELD(0x00, 15, 12)
#define INIT_IB_HAS_GUID0	FIELD(0x00, 16, 16)
#define INIT_IB_HAS_NODE_GUID	FIELD(0x00, 17, 17)
#define INIT_IB_HAS_SYSTEM_GUID	FIELD(0x00, 18, 18)
#define INIT_IB_GIDS		FIELD(0x04, 15, 0)
#define INIT_IB_PKEYS		FIELD(0x08, 15, 0)
#define INIT_IB_GUID0		0x10
#define INIT_IB_NODE_GUID	0x18
#define INIT_IB_SYSTEM_GUID	0x20
#define INIT_IB_BYTES		0x28

#define SET_IB_RESET_QKEY_COUNT	FIELD(0x00, 0, 0)
#define SET_IB_HAS_SYSTEM_GUID	FIELD(0x00, 18, 18)
#define SET_IB_CAPABILITIES	0x04
#define SET_IB_SYSTEM_GUID	0x08
#define SET_IB_BYTES		0x10

static struct port *next_port(const struct port *port)
{
	return card_port(port->card, port->number + 1);
}

static void set_open(struct port *port, bool open)
{
	port->open = open;
	cable_update(port);
}

static void set_system_guid(struct card *card, u64 guid)
{
	for (struct port *port = card_port(card, 1); port; port = next_port(port)) {
		if (port->system_guid == guid)
			continue;
		port->system_guid = guid;
		trap_system_guid(port);
	}
}

u8 port_cmd_init(struct card *card, struct cmd *cmd)
{
	struct port *port = port_of_command(card, cmd->mod);
	u8 box[INIT_IB_BYTES];

	if (!port || !cmd_read(card, cmd, box, sizeof(box)))
		return STATUS_BAD_PARAM;
	if (!get(box, INIT_IB_VLS) || get(box, INIT_IB_VLS) > MAX_VL_CODE ||
	    !get(box, INIT_IB_MTU) || get(box, INIT_IB_MTU) > MAX_MTU_CODE ||
	    !get(box, INIT_IB_WIDTHS) || get(box, INIT_IB_WIDTHS) > MAX_PORT_WIDTH ||
	    get(box, INIT_IB_GIDS) > port_gid_count(card) ||
	    get(box, INIT_IB_PKEYS) > port_pkey_count(card)) {
		violation(card, port_limits, "INIT_IB has %08x, %u GIDs and %u P_Keys",
			  get32(box, 0), get(box, INIT_IB_GIDS), get(box, INIT_IB_PKEYS));
		return STATUS_BAD_PARAM;
	}

	sma_set_limits(port, get(box, INIT_IB_VLS), get(box, INIT_IB_WIDTHS), get(box, INIT_IB_MTU),
		       get(box, INIT_IB_GIDS));
	if (get(box, INIT_IB_HAS_GUID0))
		memcpy(port->guids[0], box + INIT_IB_GUID0, 8);
	if (get(box, INIT_IB_HAS_NODE_GUID)) {
		for (struct port *each = card_port(card, 1); each; each = next_port(each))
			each->node_guid = get64(box, INIT_IB_NODE_GUID);
	}
	if (get(box, INIT_IB_HAS_SYSTEM_GUID))
		set_system_guid(card, get64(box, INIT_IB_SYSTEM_GUID));
	set_open(port, true);
	return STATUS_OK;
}

u8 port_cmd_close(struct card *card, struct cmd *cmd)
{
	struct port *port = port_of_command(card, cmd->mod);

	if (!port)
		return STATUS_BAD_PARAM;
	set_open(port, false);
	return STATUS_OK;
}

u8 port_cmd_set(struct card *card, struct cmd *cmd)
{
	struct port *port = port_of_command(card, cmd->mod);
	u8 box[SET_IB_BYTES];

	if (!port || !cmd_read(card, cmd, box, sizeof(box)))
		return STATUS_BAD_PARAM;
	if (get(box, SET_IB_RESET_QKEY_COUNT))
		put(port->sma.info, PORT_INFO_BAD_QKEYS, 0);
	if (get(box, SET_IB_HAS_SYSTEM_GUID))
		set_system_guid(card, get64(box, SET_IB_SYSTEM_GUID));
	if (get32(box, SET_IB_CAPABILITIES) != get(port->sma.info, PORT_INFO_CAPABILITIES)) {
		put(port->sma.info, PORT_INFO_CAPABILITIES, get32(box, SET_IB_CAPABILITIES));
		trap_capabilities(port);
	}
	return STATUS_OK;
}

void ports_reset(struct card *card)
{
	/* First all of them, so that a port cabled to its neighbour raises no event there. */
	for (struct port *port = card_port(card, 1); port; port = next_port(port))
		port->open = false;

	for (struct port *port = card_port(card, 1); port; port = next_port(port)) {
		cable_update(port);
		port->state = PORT_DOWN;
		port->disabled = false;
		port->lid = 0;
		port->lmc = 0;
		memset(port->sl_to_vl, 0, sizeof(port->sl_to_vl));
		memset(port->pkeys, 0, sizeof(port->pkeys));
		memset(port->guids, 0, sizeof(port->guids));
		memset(port->counters, 0, sizeof(port->counters));
		port->pkeys[0] = DEFAULT_PKEY;
		port->node_guid = FIRST_GUID + card->index * GUIDS_PER_CARD;
		port->system_guid = port->node_guid + CARD_MAX_PORTS + 1;
		put64(port->gid_prefix, 0, DEFAULT_GID_PREFIX);
		put64(port->guids[0], 0, port->node_guid + port->number);
		sma_reset(port);
	}
}

bool ports_create(struct card *card, const struct port_ops *ops)
{
	for (unsigned int i = 0; i < card->chip->ports; i++) {
		struct port *port = calloc(1, sizeof(*port));

		if (!port) {
			ports_destroy(card);
			return false;
		}
		port->card = card;
		port->ops = ops;
		port->number = i + 1;
		cable_init(port);
		card->ports[i] = port;
	}
	ports_reset(card);
	return true;
}

void ports_destroy(struct card *card)
{
	for (unsigned int i = 0; i < CARD_MAX_PORTS && card->ports[i]; i++) {
		cable_destroy(card->ports[i]);
		timer_stop(&card->ports[i]->sma.trap_timer);
		free(card->ports[i]);
		card->ports[i] = NULL;
	}
}
