/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Access to host memory by key: regions, windows, and the cache of their MPT and MTT entries. */
#ifndef MODEL_MEM_H
#define MODEL_MEM_H

#include "map.h"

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

/* Runs a bind WQE of a QP in @pd. @rights are the remote ones. False is a window bind error. */
bool mem_bind(struct card *card, u32 pd, u32 new_rkey, u32 region_lkey, u64 start, u64 len,
	      unsigned int rights);

struct tpt {
	struct map cache;	/* by MPT index, each a list with the newest key first */
	size_t bytes;		/* of those lists */
	u64 misses;
};

#endif
