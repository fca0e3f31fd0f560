/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The ports' counters of data and packets, widened to 64 bits. */
#ifndef ARBEL_VERBS_PMA_H
#define ARBEL_VERBS_PMA_H

#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "verbs/mad_ifc.h"

/* Words sent, words received, packets sent, packets received: their order in both attributes. */
#define ARBEL_PORT_SUMS	4

struct arbel_dev;

struct arbel_port_sum {
	u64 wide;	/* as PortCountersExtended has it */
	u32 narrow;	/* as PortCounters has it, which stops at its largest value */
	u32 seen;	/* the card's own counter, when we last read it */
};

struct arbel_pma {
	struct mutex lock;		/* guards the sums, and is held across their commands */
	struct delayed_work poll;
};

void arbel_pma_init(struct arbel_dev *dev);
/* Between these two the device is registered, and the card's counters never fill. */
void arbel_pma_start(struct arbel_dev *dev);
void arbel_pma_stop(struct arbel_dev *dev);
/* Answers a Get or a Set of the performance class, with IB_MAD_RESULT_ flags. */
int arbel_pma_serve(struct arbel_dev *dev, const struct arbel_arrival *in, struct ib_mad *out);

#endif
