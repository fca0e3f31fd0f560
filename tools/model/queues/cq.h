/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Completion queues. */
#ifndef MODEL_QUEUES_CQ_H
#define MODEL_QUEUES_CQ_H

#include "core/card.h"
#include "queues/eq.h"
#include "queues/ring.h"
#include "util/engine.h"

enum cq_state {
	CQ_NEVER_ARMED		= 0x0,
	CQ_ARMED_SOLICITED	= 0x6,
	CQ_ARMED		= 0x9,
	CQ_FIRED		= 0xa,
};

enum arm_command {
	ARM_SOLICITED	= 1,
	ARM_NEXT	= 2,
	ARM_N		= 3,
};

struct arm {
	enum arm_command command;
	u8 sn;
	u32 counter;		/* the consumer's, or for ARM_N the entry to fire on */
};

struct cq {
	struct card *card;
	struct ring ring;
	u32 cqn;
	u32 uar;
	u32 consumer_record;
	u32 arm_record;
	u32 holds;
	u8 eqn;
	u8 error_eqn;		/* these two are Tavor's, and reserved in the PRM */
	bool translated;

	enum cq_state state;
	bool has_fired;
	u8 armed_sn;
	u8 fired_sn;
	bool counting;		/* Arm-N: fires when the producer counter reaches @target */
	u32 target;
	u32 notified;		/* the producer counter at the last event */
	u32 solicited;		/* and after the last solicited entry */
	struct timer late_arm;
	bool event_written;	/* in Tavor mode: the last event left its EQ at @event_mark */
	u32 event_mark;
	struct arm remembered;	/* in Tavor mode: came while fired. No command if none did. */
	u64 arms, events, resizes;
};

/* The EQ that CQ errors are mapped to, or before that is settled, any live one. */
static inline bool cq_names_error_eq(const struct cq *cq)
{
	const struct events *events = cq->card->events;
	const struct eq *mapped = events->route[EVENT_CQ_ERROR];

	if (mapped)
		return cq->error_eqn == mapped->number;
	return cq->error_eqn < MAX_EQS && events->eqs[cq->error_eqn];
}

struct cq *cq_find(const struct card *card, u32 cqn);
/* The same, and reports a CQ that is not live. */
struct cq *cq_find_live(struct card *card, u32 cqn);
/* A QP out of reset holds its CQs. False, with a violation, if there is no such CQ. */
bool cq_hold(struct card *card, u32 cqn);
void cq_release(struct card *card, u32 cqn);

/* The state as the context shows it. */
u8 cq_shown_state(const struct cq *cq);
/* Entries that software has not yet published as consumed, as far as the card knows. */
u32 cq_pending(const struct cq *cq);
void cq_read_consumer(struct cq *cq);
void cq_fail(struct cq *cq, enum ring_status status);
/* Takes the consumer counter from its record, if that makes sense. Breaks no rule. */
void cq_peek_consumer(struct cq *cq);
void cq_advance(struct cq *cq, u32 delta);
void cq_reset(struct card *card);
void cq_free(void *cq);

#endif
