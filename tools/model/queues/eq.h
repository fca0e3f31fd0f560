/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Event queues and interrupts. */
#ifndef MODEL_QUEUES_EQ_H
#define MODEL_QUEUES_EQ_H

#include "core/card.h"
#include "queues/ring.h"

struct cmd;

enum event_type {
	EVENT_COMPLETION	= 0x00,
	EVENT_PATH_MIGRATED	= 0x01,
	EVENT_ESTABLISHED	= 0x02,
	EVENT_SQ_DRAINED	= 0x03,
	EVENT_CQ_ERROR		= 0x04,
	EVENT_QP_FATAL		= 0x05,
	EVENT_MIGRATION_FAILED	= 0x07,
	EVENT_DEVICE_FATAL	= 0x08,
	EVENT_PORT_CHANGE	= 0x09,
	EVENT_COMMAND		= 0x0a,
	EVENT_EQ_OVERFLOW	= 0x0f,
	EVENT_QP_INVALID_REQUEST = 0x10,
	EVENT_QP_ACCESS		= 0x11,
	EVENT_SRQ_FATAL		= 0x12,
	EVENT_LAST_WQE		= 0x13,
	EVENT_SRQ_LIMIT		= 0x14,
};

/* An event about a QP or SRQ, to the EQ that MAP_EQ chose for its type. */
void event_queue(struct card *card, enum event_type type, u32 number);
/* A port became active, or went down. */
void event_port(struct card *card, unsigned int port, bool active);

#define MAX_EQS		64
#define EVENT_TYPES	64

struct events {
	struct eq *eqs[MAX_EQS];
	struct eq *route[EVENT_TYPES];
	bool intx;
	u64 ecr;		/* in Tavor mode, the EQs that have interrupted */
	bool held;		/* only the commands' EQ may interrupt */
	u64 total, intx_total;
	u64 by_vector[CARD_MSIX_VECTORS];

	/* For only_proven */
	u64 extra_eqs;		/* by number */
	u64 lost_types;
	struct eq *first_eq[EVENT_TYPES];
};

#define EQ_INTR_MESSAGE	0x80
#define EQ_INTR_NONE	60	/* in Tavor mode */

enum {
	EQ_ARMED	= 0x9,
	EQ_FIRED	= 0xa,
	EQ_ALWAYS_ARMED	= 0xb,
};

struct eq {
	struct ring ring;
	u8 number;
	u8 state;
	u8 intr;
	bool translated;
	bool owed;		/* an interrupt that is being held back */
	u32 uar;		/* in Tavor mode */
	bool overtaken;		/* @late_entry has interrupted, and is yet to be written */
	u8 late_entry[RING_ENTRY_BYTES];
	u32 storm_cqn;
	u64 storm_left;
};

static inline u32 eq_waiting(const struct eq *eq)
{
	return eq->ring.producer - eq->ring.consumer;
}

/* The state as a context has it. Tavor mode lacks the top bit. */
#define EQ_STATE_MEMFREE	0x8

static inline u8 eq_shown_state(const struct card *card, const struct eq *eq)
{
	return in_tavor_mode(card) ? eq->state & ~EQ_STATE_MEMFREE : eq->state;
}

void eq_push(struct card *card, struct eq *eq, const u8 *entry);
void eq_overflow(struct card *card, struct eq *eq);
void eq_storm(struct card *card, struct eq *eq, u32 cqn, u64 count);
void eq_arm(struct card *card, u64 mask);
void eq_set_consumer(struct card *card, unsigned int number, u32 counter);
void eq_clear_interrupt(struct card *card, u64 mask);
void eq_hold_events(struct card *card, bool held);
void eq_reset(struct card *card);
/* An event of any type, with zeros in all but its number. */
void event_forge(struct card *card, u8 type, u32 number);
void event_completion(struct card *card, u8 eqn, u32 cqn);
void event_device_fatal(struct card *card);
void event_cq_error(struct card *card, u32 cqn, u8 syndrome);
void event_command(struct card *card, const struct cmd *cmd, u8 status);

#endif
