/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Address vectors, for address handles and for the paths of QPs. */
#ifndef ARBEL_VERBS_AH_H
#define ARBEL_VERBS_AH_H

#include <rdma/ib_verbs.h>

#include <arbel/hw/av.h>

struct arbel_dev;

struct arbel_ah {
	struct ib_ah ib;
	struct arbel_av av;
	enum ib_wc_status status_if_dead;	/* of a MAD that a dead card was to send */
};

extern const struct ib_device_ops arbel_ah_ops;

static inline struct arbel_ah *to_arbel_ah(struct ib_ah *ib)
{
	return container_of(ib, struct arbel_ah, ib);
}

int arbel_create_ah(struct ib_ah *ib, struct rdma_ah_init_attr *init, struct ib_udata *udata);

/* Sets the port, LIDs, service level, rate and GRH, and leaves all else alone. Any context. */
int arbel_av_build(struct arbel_dev *dev, struct arbel_av *av, const struct rdma_ah_attr *attr,
		   u32 port);

/* The inverse. A vector that names no port gives zeros. */
void arbel_av_query(struct arbel_dev *dev, const struct arbel_av *av, struct rdma_ah_attr *attr);

#endif
