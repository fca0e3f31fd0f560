// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues: finding them, their counters, and overrun. */
#include <stdlib.h>

#include "memory/dbrec.h"
#include "memory/icm.h"
#include "queues/cq.h"

#define ERROR_OVERRUN		1
#define ERROR_ACCESS		2

enum { TAVOR_DISARMED = 0, TAVOR_ARMED = 1, TAVOR_ARMED_SOLICITED = 4 };

struct cq *cq_find(const struct card *card, u32 cqn)
{
	struct cq *cq = map_get(&card->cqs, icm_index(card, ICM_CQ, cqn));

	return cq && cq->cqn == cqn ? cq : NULL;
}

struct cq *cq_find_live(struct card *card, u32 cqn)
{
	struct cq *cq = cq_find(card, cqn);

	if (!cq)
		violation(card, ownership, "CQ 0x%x is not live", cqn);
	return cq;
}

bool cq_hold(struct card *card, u32 cqn)
{
	struct cq *cq = cq_find_live(card, cqn);

	if (cq)
		cq->holds++;
	return cq;
}

void cq_release(struct card *card, u32 cqn)
{
	struct cq *cq = cq_find(card, cqn);

	if (cq && cq->holds)
		cq->holds--;
}

u8 cq_shown_state(const struct cq *cq)
{
	if (!in_tavor_mode(cq->card) || cq->state == CQ_FIRED)
		return cq->state;
	if (cq->state == CQ_ARMED_SOLICITED)
		return TAVOR_ARMED_SOLICITED;
	return cq->state == CQ_ARMED || cq->counting ? TAVOR_ARMED : TAVOR_DISARMED;
}

u32 cq_pending(const struct cq *cq)
{
	u32 count = cq->ring.producer - cq->ring.consumer;

	return cq->card->sw.cq_compare ? count : count & (cq->ring.size - 1);
}

void cq_read_consumer(struct cq *cq)
{
	struct ring *ring = &cq->ring;

	if (!in_tavor_mode(cq->card) &&
	    dbrec_checked(cq->card, cq->uar, cq->consumer_record, DBREC_CQ_CONSUMER, cq->cqn,
			  &ring->consumer) && ring->producer - ring->consumer >= ring->size)
		violation(cq->card, cq_counter, "CQ 0x%x of %u: consumer 0x%x, producer 0x%x",
			  cq->cqn, ring->size, ring->consumer, ring->producer);
}

void cq_peek_consumer(struct cq *cq)
{
	struct card *card = cq->card;
	u64 accesses = card->dma_accesses;
	u32 counter;

	if (!in_tavor_mode(card) && !cq->ring.ignore_overrun &&
	    dbrec_counter(card, cq->uar, cq->consumer_record, &counter) &&
	    cq->ring.producer - counter < cq->ring.size)
		cq->ring.consumer = counter;
	card->dma_accesses = accesses;
}

void cq_fail(struct cq *cq, enum ring_status status)
{
	if (cq->ring.status && !cq->card->sw.cq_error_events)
		return;
	if (!cq->ring.status && status == RING_OVERFLOWED)
		diag_count(cq->card, DIAG_CQ_OVERFLOW);
	cq->ring.status = cq->ring.status ?: status;
	event_cq_error(cq->card, cq->cqn,
		       cq->ring.status == RING_OVERFLOWED ? ERROR_OVERRUN : ERROR_ACCESS);
}

void cq_advance(struct cq *cq, u32 delta)
{
	cq->ring.producer += delta;
	cq->ring.consumer += delta;
	cq->notified += delta;
	cq->solicited += delta;
	cq->target += delta;
	cq->remembered.counter += delta;
}

void cq_free(void *item)
{
	struct cq *cq = item;

	timer_stop(&cq->late_arm);
	free(cq);
}

void cq_reset(struct card *card)
{
	map_clear(&card->cqs, cq_free);
}
