/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Management datagrams: between the MAD layer and the agents in firmware. */
#ifndef ARBEL_MAD_H
#define ARBEL_MAD_H

#include <linux/mutex.h>
#include <rdma/ib_mad.h>

#include "port.h"

/* The MAD agents that send firmware's traps to the subnet manager. */
struct arbel_agents {
	struct mutex lock;		/* keeps an agent registered while it sends */
	struct ib_mad_agent *agent[ARBEL_MAX_PORTS][2];	/* by port and QP number */
};

extern const struct ib_device_ops arbel_mad_ops;

/* Gets the first @size bytes of a subnet management attribute from firmware, or zeros. */
int arbel_smp_get(struct arbel_dev *dev, u32 port, __be16 attribute, u32 modifier, void *data,
		  size_t size);

int arbel_agents_start(struct arbel_dev *dev);
void arbel_agents_stop(struct arbel_dev *dev);

#endif
