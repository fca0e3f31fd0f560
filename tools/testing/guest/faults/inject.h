/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Makes the Nth allocation of the calling thread, or the Nth command of a card, fail. */
#ifndef FAULTS_INJECT_H
#define FAULTS_INJECT_H

#include "scenario.h"

struct injector {
	void (*arm)(int card, int nth);
	/* Says whether the fault happened. */
	bool (*disarm)(int card);
};

/* Slab, pages and copies to or from user space; behind an IOMMU, DMA mappings allocate too. */
extern const struct injector allocations;
extern const struct injector commands;

/* Every allocation of this process fails, or none. Returns what held before. */
bool starve(bool on);
/* As card_stat(), for processes that share the control socket. */
uint64_t shared_stat(int card, const char *key);

#endif
