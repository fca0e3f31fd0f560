/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The counters of "rdma stat". */
#ifndef ARBEL_VERBS_STATS_H
#define ARBEL_VERBS_STATS_H

#include <rdma/ib_verbs.h>

#include "hca/eq.h"

struct arbel_dev;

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

extern const struct ib_device_ops arbel_stats_ops;

int arbel_counters_init(struct arbel_dev *dev);
void arbel_counters_cleanup(struct arbel_dev *dev);

#endif
