/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A card's set of event queues, and the interrupts that serve them. */
#ifndef ARBEL_HCA_INTERRUPTS_H
#define ARBEL_HCA_INTERRUPTS_H

#include "hca/hca.h"

int arbel_interrupts_init(struct arbel_hca *hca);
void arbel_interrupts_cleanup(struct arbel_hca *hca);

static inline struct arbel_eq *arbel_comp_eq(const struct arbel_hca *hca, u32 vector)
{
	return &hca->eq[vector ? ARBEL_MIN_EQS - 1 + vector : ARBEL_EQ_COMPLETIONS];
}

static inline u32 arbel_comp_eqn(const struct arbel_hca *hca, u32 vector)
{
	return arbel_comp_eq(hca, vector)->eqn;
}

/* NULL with INTx. */
static inline const struct cpumask *arbel_comp_affinity(const struct arbel_hca *hca, u32 vector)
{
	return arbel_comp_eq(hca, vector)->affinity;
}

/* After either, no handler holds an object that was unpublished before it. Both may sleep. */
static inline void arbel_sync_completions(struct arbel_hca *hca, u32 vector)
{
	arbel_eq_sync(arbel_comp_eq(hca, vector));
}

static inline void arbel_sync_events(struct arbel_hca *hca)
{
	arbel_eq_sync(&hca->eq[ARBEL_EQ_ASYNC]);
}

#endif
