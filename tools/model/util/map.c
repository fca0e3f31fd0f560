// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A sparse array of pointers, as a radix tree of three levels. */
#include <stdlib.h>

#include "util/map.h"

bool map_set(struct map *map, u64 index, void *item)
{
	void ****middle, ***leaf, **slot;

	if (!item && !map_get(map, index))
		return true;
	if (index >= MAP_LIMIT)
		return false;
	middle = &map->top[index >> 2 * MAP_LEVEL_BITS];
	if (!*middle)
		*middle = calloc(MAP_FANOUT, sizeof(**middle));
	if (!*middle)
		return false;
	leaf = &(*middle)[(index >> MAP_LEVEL_BITS) % MAP_FANOUT];
	if (!*leaf)
		*leaf = calloc(MAP_FANOUT, sizeof(**leaf));
	if (!*leaf)
		return false;
	slot = &(*leaf)[index % MAP_FANOUT];
	map->count += !!item - !!*slot;
	*slot = item;
	return true;
}

void *map_next(const struct map *map, u32 *index)
{
	for (u32 i = *index; map->count && i < MAP_LIMIT; i++) {
		void ***middle = map->top[i >> 2 * MAP_LEVEL_BITS];
		void **leaf = middle ? middle[(i >> MAP_LEVEL_BITS) % MAP_FANOUT] : NULL;

		if (!middle) {
			i |= MAP_FANOUT * MAP_FANOUT - 1;
		} else if (!leaf) {
			i |= MAP_FANOUT - 1;
		} else if (leaf[i % MAP_FANOUT]) {
			*index = i;
			return leaf[i % MAP_FANOUT];
		}
	}
	return NULL;
}

void map_clear(struct map *map, void (*release)(void *item))
{
	void *item;

	if (release) {
		map_for_each(map, item)
			release(item);
	}
	for (u32 i = 0; i < MAP_FANOUT; i++) {
		for (u32 j = 0; map->top[i] && j < MAP_FANOUT; j++)
			free(map->top[i][j]);
		free(map->top[i]);
	}
	memset(map, 0, sizeof(*map));
}
