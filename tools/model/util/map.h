/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A sparse array of pointers. A zeroed one is empty. */
#ifndef MODEL_UTIL_MAP_H
#define MODEL_UTIL_MAP_H

#include "util/base.h"

#define MAP_LEVEL_BITS	9
#define MAP_FANOUT	(1U << MAP_LEVEL_BITS)
#define MAP_LIMIT	(1U << 3 * MAP_LEVEL_BITS)

struct map {
	void ***top[MAP_FANOUT];
	u32 count;
};

static inline void *map_get(const struct map *map, u64 index)
{
	void ***middle = index < MAP_LIMIT ? map->top[index >> 2 * MAP_LEVEL_BITS] : NULL;
	void **leaf = middle ? middle[(index >> MAP_LEVEL_BITS) % MAP_FANOUT] : NULL;

	return leaf ? leaf[index % MAP_FANOUT] : NULL;
}

/* NULL erases, and cannot fail. Otherwise false means no memory, or an index past MAP_LIMIT. */
bool map_set(struct map *map, u64 index, void *item);
/* The first item at or after *@index, which is moved to it. */
void *map_next(const struct map *map, u32 *index);
/* Empties the map, passing each item to @release unless that is NULL. */
void map_clear(struct map *map, void (*release)(void *item));

/* The body may erase the current item. */
#define map_for_each(map, item) \
	for (u32 map_index = 0; ((item) = map_next(map, &map_index)); map_index++)

#endif
