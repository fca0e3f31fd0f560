/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Multicast groups. */
#ifndef ARBEL_VERBS_MCAST_H
#define ARBEL_VERBS_MCAST_H

#include <linux/idr.h>
#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#include <arbel/hw/mgm.h>

#include "hca/caps.h"

#define ARBEL_MGM_MEMBERS	((ARBEL_MGM_ENTRY_SIZE - sizeof(struct arbel_mgm)) / sizeof(__be32))

struct arbel_mcast {
	struct mutex lock;		/* guards all below, and the card's table */
	struct rb_root groups;		/* by GID */
	struct xarray chains;		/* the first group of each hash value */
	struct ida overflow;		/* entries past the hashed ones */
};

extern const struct ib_device_ops arbel_mcast_ops;

void arbel_mcast_init(struct arbel_mcast *mcast);
void arbel_mcast_cleanup(struct arbel_mcast *mcast);

#endif
