/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * An InfiniBand port: its link, its addresses and tables, and the way packets leave and arrive.
 *
 * A port belongs to its card's worker.
 */
#ifndef MODEL_PORT_H
#define MODEL_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PORT_PKEYS		64
#define PORT_GIDS		32
#define PORT_LID_PERMISSIVE	0xffff
#define PORT_LID_MULTICAST	0xc000

struct card;
struct packet;
struct port_private;

enum port_state {
	PORT_DOWN = 1,
	PORT_INIT,
	PORT_ARMED,
	PORT_ACTIVE,
};

/* The rest of the card reads these fields, and changes none. */
struct port {
	struct card *card;
	unsigned int number;		/* from 1 */
	enum port_state state;
	uint16_t lid;
	uint8_t lmc;
	uint8_t sl_to_vl[16];
	uint16_t pkeys[PORT_PKEYS];
	uint8_t gid_prefix[8];
	uint8_t guids[PORT_GIDS][8];
	struct port_private *private;
};

/* For the card: @port is embedded in it. Reset is for card reset and CLOSE_HCA. */
int port_init(struct port *port, struct card *card, unsigned int number, uint64_t node_guid);
void port_destroy(struct port *port);
void port_reset(struct port *port);
bool port_is_open(const struct port *port);

/*
 * The worker calls this on each turn. It follows the link, hands some waiting packets to
 * transport_receive(), and wakes the far end for what was sent. The worker may sleep only after a
 * call that returned false, with nothing sent since. The far end calls card_wake() for more.
 */
bool port_poll(struct port *port);

/* Firmware commands. Each takes a copy of its mailbox and returns the command's status. */
#define PORT_INIT_IB_SIZE	0x28
#define PORT_SET_IB_SIZE	0x10
#define PORT_MAD_SIZE		0x100

uint8_t port_init_ib(struct port *port, const uint8_t *mailbox);
uint8_t port_close_ib(struct port *port);
uint8_t port_set_ib(struct port *port, const uint8_t *mailbox);
/* Turns the request in @mad into its response. @slid is bits 31:16 of the input modifier. */
uint8_t port_mad_ifc(struct port *port, uint8_t *mad, uint16_t slid, uint8_t op_modifier);

/* For the transport */

/*
 * Gives a place in which to build a packet for @dlid: in the cable, or in the loopback path if the
 * LID is the port's own. A place that is not committed just lapses. NULL means that the link has no
 * credit; port_poll() calls transport_port_writable() once it has. The last few places are kept
 * for @control packets.
 */
struct packet *port_tx_reserve(struct port *port, uint16_t dlid, bool control);
/* Sends the last packet reserved. A link that is down drops it. */
void port_tx_commit(struct port *port, struct packet *packet);

static inline bool port_owns_lid(const struct port *port, uint16_t lid)
{
	return port->lid && lid >> port->lmc == port->lid >> port->lmc;
}

void port_gid(const struct port *port, unsigned int index, uint8_t gid[16]);
/* The index of @gid in the port's table, or -1. */
int port_find_gid(const struct port *port, const uint8_t gid[16]);

/* A packet was dropped for its key: count it, and send the trap. */
struct port_bad_key {
	uint32_t key;
	uint32_t source_qpn;
	uint32_t dest_qpn;
	uint16_t slid;
	uint16_t dlid;
	uint8_t sl;
};

void port_bad_pkey(struct port *port, const struct port_bad_key *bad);
void port_bad_qkey(struct port *port, const struct port_bad_key *bad);

#endif
