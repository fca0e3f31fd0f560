/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What CQs and EQs have in common. */
#ifndef MODEL_QUEUES_RING_H
#define MODEL_QUEUES_RING_H

#include "core/rules.h"

#define RING_ENTRY_BYTES	32
#define RING_CONTEXT_BYTES	64
#define RING_STATUS		FIELD(0x00, 31, 28)
#define RING_IGNORE_OVERRUN	FIELD(0x00, 17, 17)
#define RING_STATE		FIELD(0x00, 11, 8)
#define RING_START		0x04
#define RING_LOG_SIZE		FIELD(0x0c, 28, 24)
#define RING_PD			FIELD(0x18, 23, 0)
#define RING_KEY		0x1c
#define RING_CONSUMER		0x28
#define RING_PRODUCER		0x2c

enum ring_status {
	RING_GOOD		= 0x0,
	RING_OVERFLOWED		= 0x9,
	RING_WRITE_FAILED	= 0xa,
};

struct ring {
	u64 start;
	u32 key;
	u32 pd;
	u32 size;
	u32 producer;
	u32 consumer;	/* as last seen */
	enum ring_status status;
	bool ignore_overrun;
};

void ring_from_context(struct ring *ring, const void *context);
void ring_to_context(const struct card *card, const struct ring *ring, void *context);
/* A counter as the card shows it: Tavor mode keeps only the index. */
u32 ring_shown(const struct card *card, const struct ring *ring, u32 counter);
/* The counter at or after the consumer that has this index. */
u32 ring_counter_at(const struct ring *ring, u32 index);
/* Reports a ring that cannot be written as @unusable, and a slot of software's as @owner. */
void ring_check(struct card *card, const struct ring *ring, u32 number, enum rule unusable,
		enum rule owner);
/* Writes @entry at the producer counter and advances that. False if the slot is out of reach. */
bool ring_push(struct card *card, struct ring *ring, const u8 *entry, u32 number, enum rule owner);

#endif
