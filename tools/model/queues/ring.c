// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Rings of 32-byte entries that the card fills and software hands back: CQs and EQs. */
#include <stdatomic.h>

#include "core/card.h"
#include "memory/mem.h"
#include "queues/ring.h"

#define OWNER_BYTE	(RING_ENTRY_BYTES - 1)
#define OWNER_CARD	0x80

void ring_from_context(struct ring *ring, const void *context)
{
	*ring = (struct ring){
		.start = get64(context, RING_START),
		.key = get32(context, RING_KEY),
		.pd = get(context, RING_PD),
		.size = BIT(get(context, RING_LOG_SIZE)),
		.producer = get32(context, RING_PRODUCER),
		.consumer = get32(context, RING_CONSUMER),
		.ignore_overrun = get(context, RING_IGNORE_OVERRUN),
	};
}

u32 ring_shown(const struct card *card, const struct ring *ring, u32 counter)
{
	return in_tavor_mode(card) ? counter & (ring->size - 1) : counter;
}

u32 ring_counter_at(const struct ring *ring, u32 index)
{
	return ring->consumer + ((index - ring->consumer) & (ring->size - 1));
}

void ring_to_context(const struct card *card, const struct ring *ring, void *context)
{
	put(context, RING_STATUS, ring->status);
	put(context, RING_IGNORE_OVERRUN, ring->ignore_overrun);
	put64(context, RING_START, ring->start);
	put(context, RING_LOG_SIZE, __builtin_ctz(ring->size));
	put(context, RING_PD, ring->pd);
	put32(context, RING_KEY, ring->key);
	put32(context, RING_CONSUMER, ring_shown(card, ring, ring->consumer));
	put32(context, RING_PRODUCER, ring_shown(card, ring, ring->producer));
}

static u8 *map_slot(struct card *card, const struct ring *ring, u32 counter)
{
	u64 addr = ring->start + (counter & (ring->size - 1)) * RING_ENTRY_BYTES;
	size_t len = RING_ENTRY_BYTES;
	u8 *slot = mem_map(card, ring->key, ring->pd, MEM_LOCAL_WRITE, addr, &len);

	return len == RING_ENTRY_BYTES ? slot : NULL;
}

static bool card_owns(const u8 *slot)
{
	return atomic_load_explicit((_Atomic u8 *)&slot[OWNER_BYTE], memory_order_acquire) &
	       OWNER_CARD;
}

void ring_check(struct card *card, const struct ring *ring, u32 number, enum rule unusable,
		enum rule owner)
{
	if (mem_key_is_misread(card, ring->key))
		return;
	for (u32 i = 0; i < ring->size; i++) {
		const u8 *slot = map_slot(card, ring, i);

		if (!slot || ring->start % RING_ENTRY_BYTES) {
			rule_broken(card, unusable,
				    "queue 0x%x: no slot %u at 0x%llx with key 0x%08x in PD %u",
				    number, i, ring->start, ring->key, ring->pd);
			return;
		}
		if (!card_owns(slot)) {
			rule_broken(card, owner, "queue 0x%x: slot %u of a new ring", number, i);
			return;
		}
	}
}

bool ring_push(struct card *card, struct ring *ring, const u8 *entry, u32 number, enum rule owner)
{
	u8 *slot = map_slot(card, ring, ring->producer);

	if (!slot)
		return false;
	if (!card_owns(slot) && !ring->ignore_overrun && !mem_key_is_misread(card, ring->key))
		rule_broken(card, owner, "queue 0x%x: the slot for counter 0x%x", number,
			    ring->producer);
	memcpy(slot, entry, OWNER_BYTE);
	/* The payload and the entry's body before the owner byte, which software polls. */
	atomic_store_explicit((_Atomic u8 *)&slot[OWNER_BYTE], entry[OWNER_BYTE] & ~OWNER_CARD,
			      memory_order_release);
	ring->producer++;
	return true;
}
