/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A card's set of event queues, and the interrupts that serve them. */
#ifndef ARBEL_HCA_INTERRUPTS_H
#define ARBEL_HCA_INTERRUPTS_H

#include "hca/hca.h"

int arbel_interrupts_init(struct arbel_hca *hca);
void arbel_interrupts_cleanup(struct arbel_hca *hca);

/* affinity.c */
int arbel_affinity_init(struct arbel_hca *hca);
void arbel_affinity_cleanup(struct arbel_hca *hca);

static inline struct arbel_eq *arbel_comp_eq(const struct arbel_hca *hca, u32 vector)
{
	return &hca->eq[vector ? ARBEL_MIN_EQS - 1 + vector : ARBEL_EQ_COMPLETIONS];
}

/* Afterwards, no handler of asynchronous events holds an object that was unpublished before. */
static inline void arbel_sync_events(struct arbel_hca *hca)
{
	arbel_eq_sync(&hca->eq[ARBEL_EQ_ASYNC]);
}

#endif
