/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Object numbers: a table index in the low bits, and a generation above it. */
#ifndef ARBEL_HCA_IDS_H
#define ARBEL_HCA_IDS_H

#include <linux/idr.h>
#include <linux/mutex.h>

struct arbel_ids {
	struct mutex lock;	/* all that follows */
	struct ida ida;
	struct xarray holds;	/* by index: the owners besides the first, if there are any */
	u32 first;
	u32 size;		/* a power of two */
	u32 mask;		/* of a whole number */
	u32 live;
	u32 cursor;
	u32 generation;		/* a multiple of @size */
};

void arbel_ids_init(struct arbel_ids *ids, u32 first, u32 size, unsigned int bits);
void arbel_ids_cleanup(struct arbel_ids *ids);
int arbel_ids_alloc(struct arbel_ids *ids, u32 *number);
void arbel_ids_free(struct arbel_ids *ids, u32 number);
int arbel_ids_hold(struct arbel_ids *ids, u32 number);
bool arbel_ids_drop_hold(struct arbel_ids *ids, u32 number);

static inline u32 arbel_ids_index(const struct arbel_ids *ids, u32 number)
{
	return number & (ids->size - 1);
}

#endif
