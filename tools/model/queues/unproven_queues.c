// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a card that does only what is proven makes of EQs and CQs. */
#include "core/cmd.h"
#include "memory/icm.h"
#include "queues/cq.h"
#include "queues/unproven_queues.h"

#define STOCK_EQS		3

void unproven_eq_reset(struct card *card)
{
	struct events *events = card->events;

	events->extra_eqs = 0;
	events->lost_types = 0;
	memset(events->first_eq, 0, sizeof(events->first_eq));
}

u8 unproven_eq(struct card *card, struct eq *eq)
{
	unsigned int live = 0;
	u8 status = STATUS_OK;

	for (unsigned int i = 0; i < MAX_EQS; i++)
		live += !!card->events->eqs[i];
	if (mishandles(card, !eq->translated || eq->state != EQ_ARMED || eq->ring.ignore_overrun,
		       DEPARTURE_eq_flags, &status)) {
		eq->state = EQ_ARMED;
		eq->ring.ignore_overrun = false;
	}
	card->events->extra_eqs &= ~BIT(eq->number);
	if (mishandles(card, live >= STOCK_EQS || eq->intr >= EQ_INTR_MESSAGE + STOCK_EQS,
		       DEPARTURE_extra_eq, &status))
		card->events->extra_eqs |= BIT(eq->number);
	return status;
}

void unproven_eq_gone(struct card *card, const struct eq *eq)
{
	for (unsigned int type = 0; type < EVENT_TYPES; type++)
		if (card->events->first_eq[type] == eq)
			card->events->first_eq[type] = NULL;
}

struct eq *unproven_event_target(struct card *card, struct eq *eq, u8 type)
{
	const struct events *state = card->events;
	unsigned int lowest = 0;

	if (!eq || !card->sw.only_proven)
		return eq;
	if (state->lost_types & BIT(type))
		return NULL;
	eq = state->first_eq[type] ?: eq;
	if (!(state->extra_eqs & BIT(eq->number)))
		return eq;
	if (card->sw.only_proven != MIXED)
		return NULL;
	while (!card->events->eqs[lowest])
		lowest++;
	return card->events->eqs[lowest];
}

u8 unproven_cq(struct card *card, struct cq *cq)
{
	u8 status = STATUS_OK;

	mishandles(card, !cq->translated, DEPARTURE_untranslated_cq, &status);
	if (mishandles(card, !cq_names_error_eq(cq), DEPARTURE_cq_error_eq, &status))
		card->events->lost_types |= BIT(EVENT_CQ_ERROR);
	if (mishandles(card, cq->ring.ignore_overrun || cq->eqn >= MAX_EQS, DEPARTURE_cq_flags,
		       &status))
		cq->ring.ignore_overrun = false;
	return status;
}

bool unproven_loses_cqe(const struct card *card, const struct cq *cq, u32 qpn)
{
	return card->sw.only_proven &&
	       (!cq->translated || icm_index(card, ICM_CQ, cq->cqn) >= STOCK_CQS ||
		icm_index(card, ICM_QP, qpn) >= STOCK_QPS);
}
