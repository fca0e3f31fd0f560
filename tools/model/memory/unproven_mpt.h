/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a card that does only what is proven makes of MPT entries. */
#ifndef MODEL_MEMORY_UNPROVEN_MPT_H
#define MODEL_MEMORY_UNPROVEN_MPT_H

#include "util/base.h"

struct card;
struct mpt;

u8 unproven_mpt(struct card *card, const struct mpt *mpt, const u8 *raw);
void unproven_mpt_stored(struct card *card, u32 index, const u8 *raw);
/* True if the host has changed the entry, and the card will not have it. */
bool unproven_mpt_edited(struct card *card, u32 index, const u8 *raw);
/* Whether unproven_translate() takes the place of this region's own translations. */
bool unproven_misreads(const struct card *card, const struct mpt *mpt);
void *unproven_translate(struct card *card, const struct mpt *mpt, u64 addr, size_t *len,
			 bool write);
void unproven_mpt_reset(struct card *card);

#endif
