/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Sends the firmware's traps to the subnet manager. */
#ifndef ARBEL_VERBS_TRAP_H
#define ARBEL_VERBS_TRAP_H

#include <linux/mutex.h>
#include <rdma/ib_mad.h>

#include "verbs/port.h"

struct arbel_agents {
	struct mutex lock;		/* keeps an agent registered while it sends */
	struct ib_mad_agent *agent[ARBEL_MAX_PORTS][2];	/* by port and QP number */
	int err;			/* why they could not be registered */
};

void arbel_forward_trap(struct arbel_dev *dev, u32 port, const struct ib_mad *trap);

#endif
