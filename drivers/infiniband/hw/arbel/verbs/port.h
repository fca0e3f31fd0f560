/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Ports: opening and closing them, and reading their attributes and tables. */
#ifndef ARBEL_VERBS_PORT_H
#define ARBEL_VERBS_PORT_H

#include <linux/mutex.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#include "hca/caps.h"

/* In PortInfo's neighbormtu_mastersmsl. */
#define ARBEL_PORT_INFO_SM_SL	0x0f

struct arbel_dev;

/* One block of a table, as firmware last returned it. */
struct arbel_table_block {
	bool valid;
	u32 number;
	union {
		__be16 pkey[IB_SMP_DATA_SIZE / sizeof(__be16)];
		__be64 guid[IB_SMP_DATA_SIZE / sizeof(__be64)];
	};
};

struct arbel_port {
	bool open;
	u8 rate;			/* in units of 2.5 Gb/s; read without the lock */
	__be64 gid_prefix;		/* valid with guids */
	struct arbel_table_block pkeys, guids;
};

struct arbel_ports {
	struct mutex lock;		/* guards port[], and changes to the capability mask */
	struct arbel_port port[ARBEL_MAX_PORTS];
	unsigned long with_sm;		/* a bit for each port that a subnet manager runs on */
	unsigned long sm_dismissed;	/* likewise, where it was asked to end and has */
	wait_queue_head_t sm_left;
};

/* The MAD agents that send the firmware's traps to the subnet manager. */
struct arbel_agents {
	struct mutex lock;		/* keeps an agent registered while it sends */
	struct ib_mad_agent *agent[ARBEL_MAX_PORTS][2];	/* by port and QP number */
	int err;			/* why they could not be registered */
};

extern const struct ib_device_ops arbel_port_ops;

/* The link may train while a port is open. Opening or closing twice does nothing. */
int arbel_port_open(struct arbel_dev *dev, u32 port);
void arbel_port_close(struct arbel_dev *dev, u32 port);

int arbel_smp_get(struct arbel_dev *dev, u32 port, __be16 attribute, u32 modifier, void *data,
		  size_t size);
int arbel_port_info(struct arbel_dev *dev, u32 port, struct ib_port_info *info);

void arbel_ports_await_no_sm(struct arbel_dev *dev, unsigned long asked, unsigned long timeout);

/* Call after anything that may have changed a P_Key or a GID. */
void arbel_ports_changed(struct arbel_dev *dev);

/* trap.c. The module registers the client before it adds any device. */
extern struct ib_client arbel_trap_client;
void arbel_forward_trap(struct arbel_dev *dev, u32 port, const struct ib_mad *trap);

#endif
