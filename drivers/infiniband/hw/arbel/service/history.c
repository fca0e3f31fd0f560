// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* When and why a card's device was last taken down. */
#include "service/binding.h"

/* Gives @reset its number and its time. */
void arbel_history_add(struct arbel_history *history, struct arbel_reset *reset)
{
	mutex_lock(&history->lock);
	reset->number = ++history->count;
	reset->time = ktime_get_real_seconds();
	history->last[reset->number % ARBEL_RESETS_KEPT] = *reset;
	mutex_unlock(&history->lock);
}

/* Replaces @reset with the next that is kept, if there is one. Start with one that is zeroed. */
bool arbel_history_next(struct arbel_history *history, struct arbel_reset *reset)
{
	u32 later;

	mutex_lock(&history->lock);
	later = min_t(u32, history->count - reset->number, ARBEL_RESETS_KEPT);
	if (later)
		*reset = history->last[(history->count + 1 - later) % ARBEL_RESETS_KEPT];
	mutex_unlock(&history->lock);
	return later;
}
