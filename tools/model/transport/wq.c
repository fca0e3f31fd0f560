// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ring of a work queue. */
#include <stdlib.h>

#include "core/cmd.h"
#include "memory/dbrec.h"
#include "memory/mem.h"
#include "transport/qp.h"

u8 wq_claim(struct card *card, const struct wq *ring)
{
	if (!in_tavor_mode(card) &&
	    (ring->stride < WQE_MIN_STRIDE || ring->stride > WQE_MAX_STRIDE ||
	     (u32)ring->base + (u64)ring->size * ring->stride > BIT(32))) {
		violation(card, queue_geometry, "%u WQEs of %u bytes at %#llx", ring->size,
			  ring->stride, ring->base);
		return STATUS_BAD_PARAM;
	}
	return dbrec_claim(card, ring->uar, ring->record);
}

bool wq_read_link(struct card *card, const struct wq *ring, u64 address, u8 *link)
{
	size_t len = WQE_NEXT_BYTES;
	const u32 *words = mem_map(card, ring->lkey, ring->pd, MEM_LOCAL_READ, address, &len);

	if (!words || len != WQE_NEXT_BYTES || (uintptr_t)words % sizeof(*words))
		return false;
	put32(link, 4, be32toh(__atomic_load_n(&words[1], __ATOMIC_ACQUIRE)));
	put32(link, 0, be32toh(__atomic_load_n(&words[0], __ATOMIC_RELAXED)));
	return true;
}

void *wq_make_room(struct wq *ring, void *slots, size_t slot_bytes, u32 first, u32 end)
{
	size_t bytes = ring->size * slot_bytes;
	u8 *larger;

	if (slots && end - first < ring->size)
		return slots;
	larger = calloc(2, bytes);
	if (!larger)
		return NULL;
	/* With a copy in each half, every counter finds its slot under the wider mask. */
	if (slots) {
		memcpy(larger, slots, bytes);
		memcpy(larger + bytes, slots, bytes);
	}
	free(slots);
	ring->size *= 2;
	return larger;
}
