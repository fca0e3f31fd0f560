/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An InfiniBand port: its link, its addresses and tables, and the way packets leave it. */
#ifndef MODEL_FABRIC_PORT_H
#define MODEL_FABRIC_PORT_H

#include "fabric/cable.h"
#include "fabric/mad.h"

#define PORT_PKEYS		64	/* a switch may shorten each of these tables */
#define PORT_GIDS		32
#define DEFAULT_GID_PREFIX	0xfe80000000000000ULL
#define PORT_LID_PERMISSIVE	0xffff
#define PORT_LID_MULTICAST	0xc000

struct card;

enum port_state {
	PORT_DOWN = 1,
	PORT_INIT,
	PORT_ARMED,
	PORT_ACTIVE,
};

struct port;

/* How a port reaches the transport above it. The worker calls these. */
struct port_ops {
	/* A packet has arrived. Probes come in any card state. */
	void (*receive)(struct port *port, const struct packet *packet);
	/* The port has room again after it refused a packet. */
	void (*writable)(struct port *port);
	/* Firmware hands a 256-byte trap to the driver, as a MAD on QP0 with source LID 0. */
	void (*trap)(struct port *port, const u8 *mad);
};

struct port {
	struct card *card;
	const struct port_ops *ops;
	unsigned int number;		/* from 1 */
	bool open;			/* between INIT_IB and CLOSE_IB */
	bool disabled;			/* by the subnet manager */
	enum port_state state;
	u16 lid;
	u8 lmc;
	u8 sl_to_vl[16];
	u16 pkeys[PORT_PKEYS];
	u8 gid_prefix[8];
	u8 guids[PORT_GIDS][8];
	u64 node_guid;
	u64 system_guid;
	u64 counters[COUNTER_COUNT];
	u64 words_ever_sent;		/* for tests; nothing clears it */
	struct sma sma;
	struct cable_end cable;
};

/* Port @number of @card, or NULL. */
struct port *card_port(struct card *card, unsigned int number);
/* The same for a command, which breaks a rule by naming a port that does not exist. */
struct port *port_of_command(struct card *card, unsigned int number);
void port_set_state(struct port *port, enum port_state state);

/*
 * Gives a place in which to build a packet for @dlid: in the cable, or in the loopback path if the
 * LID is the port's own. A place that is not committed just lapses. NULL means that the link has no
 * credit, and ops->writable() follows. The last few places are kept for @control packets.
 */
struct packet *port_tx_reserve(struct port *port, u16 dlid, bool control);
/* Sends the last packet reserved. A link that is down drops it. */
void port_tx_commit(struct port *port, struct packet *packet);

static inline bool port_owns_lid(const struct port *port, u16 lid)
{
	return port->lid && lid >> port->lmc == port->lid >> port->lmc;
}

/* The lengths of the tables in each port of @card. */
unsigned int port_gid_count(const struct card *card);
unsigned int port_pkey_count(const struct card *card);

void port_gid(const struct port *port, unsigned int index, u8 gid[16]);
/* The index of @gid in the port's table, or -1. */
int port_find_gid(const struct port *port, const u8 gid[16]);

/* A packet was dropped for its key: count it, and send the trap. */
struct port_bad_key {
	u32 key;
	u32 source_qpn;
	u32 dest_qpn;
	u16 slid;
	u16 dlid;
	u8 sl;
};

void port_bad_pkey(struct port *port, const struct port_bad_key *bad);
void port_bad_qkey(struct port *port, const struct port_bad_key *bad);

#endif
