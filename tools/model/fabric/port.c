// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A card's ports: finding them, their state and their GIDs. */
#include "core/card.h"
#include "fabric/port.h"
#include "queues/eq.h"

struct port *card_port(struct card *card, unsigned int number)
{
	return number && number <= card->chip->ports ? card->ports[number - 1] : NULL;
}

struct port *port_of_command(struct card *card, unsigned int number)
{
	struct port *port = card_port(card, number);

	if (!port)
		violation(card, bad_port, "port %u of %u", number, card->chip->ports);
	return port;
}

void port_set_state(struct port *port, enum port_state state)
{
	bool was_active = port->state == PORT_ACTIVE, active = state == PORT_ACTIVE;

	port->state = state;
	if (port->open && active != was_active)
		event_port(port->card, port->number, active);
}

unsigned int port_gid_count(const struct card *card)
{
	return BIT(card->sw.log_gids);
}

unsigned int port_pkey_count(const struct card *card)
{
	return BIT(card->sw.log_pkeys);
}

void port_gid(const struct port *port, unsigned int index, u8 gid[16])
{
	memcpy(gid, port->gid_prefix, 8);
	memcpy(gid + 8, port->guids[index % port_gid_count(port->card)], 8);
}

int port_find_gid(const struct port *port, const u8 gid[16])
{
	/* The link-local prefix is good on every subnet. */
	if (!get64(gid, 8) ||
	    (memcmp(gid, port->gid_prefix, 8) && get64(gid, 0) != DEFAULT_GID_PREFIX))
		return -1;
	for (unsigned int i = 0; i < port_gid_count(port->card); i++)
		if (!memcmp(gid + 8, port->guids[i], 8))
			return i;
	return -1;
}
