/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One event queue: its ring, and the draining of it. */
#ifndef ARBEL_HCA_EQ_H
#define ARBEL_HCA_EQ_H

#include <arbel/hw/eq.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "hca/mpt.h"

struct arbel_handlers;

/*
 * An EQ's place in hca->eq, which is also its MSI-X vector. These three are mthca's, in its order,
 * and any further ones take completions too.
 */
enum { ARBEL_EQ_COMPLETIONS, ARBEL_EQ_ASYNC, ARBEL_EQ_COMMANDS, ARBEL_MIN_EQS };

/* The arm register's low word serves this many. */
#define ARBEL_MAX_EQS	32

struct arbel_eq {
	spinlock_t lock;	/* the next five, and the running of handlers; outermost */
	u32 consumer;
	bool backlog;		/* @timer polls the EQ, which stays unarmed meanwhile */
	u8 looks;		/* rescues since one found EQEs; an interrupt clears it */
	u64 events;
	u64 backlog_start;	/* @events when the backlog began */
	u32 mask;		/* the EQEs in the ring, less one */
	u32 eqn;
	struct arbel_hca *hca;
	struct arbel_ring ring;
	struct hrtimer timer;
	struct work_struct work;	/* asks the card whether the ring has overflowed */
	int irq;		/* this and the next two: MSI-X only */
	const struct cpumask *affinity;
	char name[48];
} ____cacheline_aligned_in_smp;

int arbel_eq_create(struct arbel_hca *hca, struct arbel_eq *eq, u32 eqn, u32 entries, u8 interrupt);
void arbel_eq_destroy(struct arbel_eq *eq);

bool arbel_eq_dispatch_rare(struct arbel_eq *eq, const struct arbel_handlers *handlers,
			    const struct arbel_eqe *eqe);
void arbel_eq_start_backlog(struct arbel_eq *eq);
void arbel_eq_sync(struct arbel_eq *eq);
bool arbel_eq_rescue(struct arbel_eq *eq);

#endif
