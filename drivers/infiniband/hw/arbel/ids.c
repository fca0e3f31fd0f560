// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Object numbers. A stale event, packet or key must not find a new object, so a number comes
 * back as late as possible. Yet every index in use costs ICM, so indexes stay low. A cursor
 * therefore circles a window a little wider than the live objects, and each lap starts a new
 * generation.
 */
#include <linux/bits.h>
#include <linux/minmax.h>

#include "ids.h"

#define MIN_SPARE	512

void arbel_ids_init(struct arbel_ids *ids, u32 first, u32 size, unsigned int bits)
{
	*ids = (struct arbel_ids){
		.first = first,
		.size = size,
		.mask = GENMASK(bits - 1, 0),
		.cursor = first,
	};
	mutex_init(&ids->lock);
	ida_init(&ids->ida);
}

void arbel_ids_cleanup(struct arbel_ids *ids)
{
	WARN_ON(ids->live);
	ida_destroy(&ids->ida);
}

int arbel_ids_alloc(struct arbel_ids *ids, u32 *number)
{
	int index;
	u32 last;

	mutex_lock(&ids->lock);
	last = min(ids->size, ids->first + ids->live + ids->live / 8 + MIN_SPARE) - 1;
	index = ida_alloc_range(&ids->ida, ids->cursor, last, GFP_KERNEL);
	if (index == -ENOSPC) {
		index = ida_alloc_range(&ids->ida, ids->first, last, GFP_KERNEL);
		if (index >= 0)
			ids->generation += ids->size;
	}
	if (index >= 0) {
		ids->cursor = index + 1;
		ids->live++;
		*number = (ids->generation | index) & ids->mask;
	}
	mutex_unlock(&ids->lock);
	return index < 0 ? -ENOMEM : 0;
}

void arbel_ids_free(struct arbel_ids *ids, u32 number)
{
	mutex_lock(&ids->lock);
	ida_free(&ids->ida, arbel_ids_index(ids, number));
	ids->live--;
	mutex_unlock(&ids->lock);
}
