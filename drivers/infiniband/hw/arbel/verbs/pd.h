/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Protection domains. */
#ifndef ARBEL_VERBS_PD_H
#define ARBEL_VERBS_PD_H

#include <linux/rwsem.h>
#include <rdma/ib_verbs.h>

struct arbel_pd {
	struct ib_pd ib;
	u32 pdn;
	bool for_mads;				/* it has had a QP0 or a QP1 */
	struct rw_semaphore window_lock;	/* guards windows */
	struct list_head windows;		/* that the card has */
};

extern const struct ib_device_ops arbel_pd_ops;

static inline struct arbel_pd *to_arbel_pd(struct ib_pd *ib)
{
	return container_of(ib, struct arbel_pd, ib);
}

#endif
