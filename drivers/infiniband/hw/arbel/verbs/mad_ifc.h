/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Passing a MAD to the agents in firmware. */
#ifndef ARBEL_VERBS_MAD_IFC_H
#define ARBEL_VERBS_MAD_IFC_H

#include <rdma/ib_mad.h>

struct arbel_hca;

/* A MAD, and what the MAD layer knows of its arrival. */
struct arbel_arrival {
	const struct ib_mad *mad;
	const struct ib_wc *wc;		/* NULL for a MAD made on this host */
	const struct ib_grh *grh;
	u32 port;
	int flags;
};

/* Returns IB_MAD_RESULT_ flags. @out may be the MAD itself. */
int arbel_mad_ifc(struct arbel_hca *hca, const struct arbel_arrival *in, struct ib_mad *out);

#endif
