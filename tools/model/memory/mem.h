/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Access to host memory by key: regions, windows, and the cache of their MPT and MTT entries. */
#ifndef MODEL_MEMORY_MEM_H
#define MODEL_MEMORY_MEM_H

#include "core/caps.h"
#include "util/map.h"

struct card;

/* As in the MPT's first word. */
enum mem_access {
	MEM_LOCAL_READ		= 1 << 10,
	MEM_LOCAL_WRITE		= 1 << 11,
	MEM_REMOTE_READ		= 1 << 12,
	MEM_REMOTE_WRITE	= 1 << 13,
	MEM_ATOMIC		= 1 << 14,
	MEM_BIND		= 1 << 15,
};

/*
 * @key is the verbs key, as in WQEs, contexts and packets. Each call checks the key, PD, right
 * and the whole range before it touches anything. A refusal is no violation: the caller turns it
 * into an error completion or a NAK. A length of 0 always succeeds.
 */
bool mem_check(struct card *card, u32 key, u32 pd, enum mem_access access, u64 addr, u64 len);
bool mem_read(struct card *card, u32 key, u32 pd, enum mem_access access, u64 addr, void *buf,
	      size_t len);
bool mem_write(struct card *card, u32 key, u32 pd, enum mem_access access, u64 addr,
	       const void *buf, size_t len);
/* Without a copy: lowers *@len, not 0, to what is contiguous. Valid for this message or step. */
void *mem_map(struct card *card, u32 key, u32 pd, enum mem_access access, u64 addr, size_t *len);

struct tpt {
	struct map cache;	/* by MPT index, each a list with the newest key first */
	size_t bytes;		/* of those lists */
	u64 misses;

	/* For only_proven */
	struct map stored;	/* by MPT index: each entry as the last command left it */
	u8 nowhere[ICM_PAGE_SIZE];	/* takes the DMA that goes astray */
};

/* Under only_proven, what goes wrong with such a region is no fault of the driver's. */
bool mem_key_is_misread(struct card *card, u32 key);

void tpt_invalidate(struct card *card, u32 index);
void tpt_invalidate_all(struct card *card);

#endif
