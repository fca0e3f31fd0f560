/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The verbs device: what the RDMA core sees of one life of a card. */
#ifndef ARBEL_DEVICE_H
#define ARBEL_DEVICE_H

#include <rdma/ib_smi.h>

#include "compat.h"
#include "fastreg.h"
#include "hca.h"
#include "mad.h"
#include "mcast.h"
#include "objects.h"
#include "port.h"
#include "stats.h"
#include "trap.h"

struct arbel_dev {
	struct ib_device ib;
	struct arbel_hca *hca;
	struct arbel_objects objects;
	struct arbel_ports ports;
	struct arbel_agents agents;
	struct arbel_mcast mcast;
	struct arbel_fastreg fastreg;
	struct arbel_counters counters;
	struct ib_node_info node;
	struct mutex desc_lock;		/* guards ib.node_desc */
	bool was_enabled;		/* the core has offered the device to its clients */
	atomic_t link_news[ARBEL_MAX_PORTS];	/* that link_work has yet to report */
	struct work_struct link_work;
};

extern const struct ib_device_ops arbel_query_ops;

static inline struct arbel_dev *to_arbel_dev(struct ib_device *ib)
{
	return container_of(ib, struct arbel_dev, ib);
}

/*
 * Tells consumers of an event of a port, or with port 0, of the device. Any context. Returns false
 * if the device has no consumers because it is not registered, or is between two namespaces.
 */
bool arbel_dispatch(struct arbel_dev *dev, u32 port, enum ib_event_type type);

#endif
