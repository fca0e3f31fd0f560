// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Object numbers. A stale event, packet or key must not find a new object, so a number comes
 * back as late as possible. Yet every index in use may cost host memory, so indexes stay low. A
 * cursor therefore circles a window a little wider than the live objects, and each lap starts a
 * new generation.
 */
#include <linux/bits.h>
#include <linux/minmax.h>

#include "hca/ids.h"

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
	xa_init(&ids->holds);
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

static int add_holds(struct arbel_ids *ids, u32 number, int more)
{
	u32 index = arbel_ids_index(ids, number);
	long holds;
	int err = -ENOENT;

	mutex_lock(&ids->lock);
	holds = xa_to_value(xa_load(&ids->holds, index)) + more;
	if (holds >= 0)
		err = xa_err(xa_store(&ids->holds, index, holds ? xa_mk_value(holds) : NULL,
				      GFP_KERNEL));
	mutex_unlock(&ids->lock);
	return err;
}

/* Gives a live number one more owner. */
int arbel_ids_hold(struct arbel_ids *ids, u32 number)
{
	return add_holds(ids, number, 1);
}

/* Takes an owner from a number that has several, and says whether it had. Needs no memory. */
bool arbel_ids_drop_hold(struct arbel_ids *ids, u32 number)
{
	return !xa_empty(&ids->holds) && !add_holds(ids, number, -1);
}
