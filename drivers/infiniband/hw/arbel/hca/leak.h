/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the firmware would not give back. It stays as it is until the card is stopped. */
#ifndef ARBEL_HCA_LEAK_H
#define ARBEL_HCA_LEAK_H

#include <linux/limits.h>
#include <linux/list.h>
#include <linux/mutex.h>

struct arbel_hca;

/* For a leak that backs no address of ICM. */
#define ARBEL_NOWHERE	U64_MAX

#define ARBEL_NO_MEMORY_TO_LEAK	"the host has no memory to note what the firmware still holds"

struct arbel_leaks {
	struct mutex lock;	/* guards the list; no release function runs under it */
	struct list_head list;
};

typedef void arbel_release_fn(struct arbel_hca *hca, void *data);

void arbel_leak(struct arbel_hca *hca, u64 address, arbel_release_fn *release, void *data,
		size_t size);
void arbel_leaks_displaced(struct arbel_hca *hca, u64 address);
void arbel_leaks_release(struct arbel_hca *hca);

#endif
