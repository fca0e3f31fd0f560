/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Cables between the ports of one engine, and each port's loopback path. */
#ifndef MODEL_FABRIC_CABLE_H
#define MODEL_FABRIC_CABLE_H

#include "fabric/packet.h"
#include "util/engine.h"

#define LANE_PACKETS	64
#define LANE_RESERVED	16	/* of which only control packets may take these */

struct capture;
struct port;

/* Packets that have left a port and have yet to arrive. */
struct lane {
	u32 head;
	u32 tail;
	struct packet packets[LANE_PACKETS];
};

/* Which of the data packets that leave a port are lost. Subnet management always gets through. */
struct loss {
	enum {
		LOSS_OFF,
		LOSS_ALL,
		LOSS_NEXT,	/* the next @amount */
		LOSS_EVERY,	/* one in @amount */
		LOSS_PERCENT,	/* at random, but the same on each run */
	} mode;
	u64 amount;
	u64 spare;		/* so many pass first */
	u64 seen;
	unsigned short random[3];
};

struct cable_end {
	struct port *peer;
	bool pulled;
	bool refused;		/* the transport waits for room */
	struct loss loss;
	u64 lost;
	struct capture *capture;
	struct timer delivery;
	struct lane loopback;
	struct lane wire;
};

void cable_init(struct port *port);
void cable_destroy(struct port *port);
/* Joins two ports that have no cable yet. */
void cable_connect(struct port *a, struct port *b);
/* Pulls the cable out of this port, or puts it back. */
void cable_pull(struct port *port, bool pulled);
/* Brings the link up or down at both ends, after a change at this one. */
void cable_update(struct port *port);
/* Takes the link down and lets it come up again if it can. */
void cable_retrain(struct port *port);

#endif
