/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The verbs device: what the RDMA core sees of a card between two resets. */
#ifndef ARBEL_VERBS_DEVICE_H
#define ARBEL_VERBS_DEVICE_H

#include <arbel/hw/mgm.h>

#include "compat.h"
#include "verbs/objects.h"
#include "verbs/owner.h"
#include "verbs/pma.h"
#include "verbs/port.h"

/* A counter that is an atomic64_t in some structure. A list of them ends with an empty one. */
struct arbel_counter {
	const char *name;
	size_t offset;
};

#define ARBEL_COUNTER(type, member)	{ __stringify(member), offsetof(struct type, member) }

/* Which counters exist depends on the card's vectors and firmware. */
struct arbel_counters {
	struct rdma_stat_desc *descs;
	char vector_names[ARBEL_MAX_EQS][24];
	int count;
	bool from_firmware;
};

#define ARBEL_MGM_MEMBERS	((ARBEL_MGM_ENTRY_SIZE - sizeof(struct arbel_mgm)) / sizeof(__be32))

struct arbel_mcast {
	struct mutex lock;		/* guards all below, and the card's table */
	struct rb_root groups;		/* by GID */
	struct xarray chains;		/* the first group of each hash value */
	struct ida overflow;		/* entries past the hashed ones */
};

/**
 * struct arbel_extension - verbs that a layer above adds to a device, or takes over
 * @ops: they win over the device's own, which they may call in turn
 * @counters: for "rdma stat", with offsets from this structure; ends with an empty one
 */
struct arbel_extension {
	const struct ib_device_ops *ops;
	const struct arbel_counter *counters;
};

/* What a device hands on to the one that follows it after a reset. It is zeroed for the first. */
struct arbel_lasting {
	char name[IB_DEVICE_NAME_MAX];
	char node_desc[IB_DEVICE_NODE_DESC_MAX];
	struct arbel_port_sum sums[ARBEL_MAX_PORTS][ARBEL_PORT_SUMS];
};

struct arbel_dev {
	struct ib_device ib;
	struct arbel_hca *hca;
	struct arbel_lasting *lasting;
	struct arbel_extension *extension;
	struct arbel_owner kernel;
	struct arbel_objects objects;
	struct arbel_ports ports;
	struct arbel_agents agents;
	struct arbel_pma pma;
	struct arbel_mcast mcast;
	struct arbel_counters counters;
	struct ib_node_info node;
	struct mutex desc_lock;		/* guards ib.node_desc */
	bool was_enabled;		/* the core has offered the device to its clients */
	/* As the card last said. In the core's cache, an older state may overwrite a newer. */
	bool link_active[ARBEL_MAX_PORTS];
	atomic_t link_news[ARBEL_MAX_PORTS];	/* that link_work has yet to report */
	struct work_struct link_work;
};

extern const struct ib_device_ops arbel_mad_ops, arbel_mcast_ops, arbel_query_ops, arbel_stats_ops;

static inline struct arbel_dev *to_arbel_dev(struct ib_device *ib)
{
	return container_of(ib, struct arbel_dev, ib);
}

int arbel_verbs_add(struct arbel_hca *hca, struct arbel_extension *extension,
		    struct arbel_lasting *lasting, struct arbel_dev **result);
void arbel_verbs_remove(struct arbel_dev *dev, bool frozen);
int arbel_query_device(struct ib_device *ib, struct ib_device_attr *attr, struct ib_udata *udata);

/* mcast.c */
void arbel_mcast_init(struct arbel_mcast *mcast);
void arbel_mcast_cleanup(struct arbel_mcast *mcast);

/* stats.c. The caller frees the descriptions. */
int arbel_counters_init(struct arbel_dev *dev);

/* removal.c */
void arbel_unregister(struct arbel_dev *dev);

/* link.c */
bool arbel_link_changed(struct arbel_dev *dev, u32 port, bool active);
void arbel_report_links(struct work_struct *work);

/*
 * Tells consumers of an event of a port, or with port 0, of the device. Any context. Returns false
 * if the device has no consumers because it is not registered, or is between two namespaces.
 */
bool arbel_dispatch(struct arbel_dev *dev, u32 port, enum ib_event_type type);

#endif
