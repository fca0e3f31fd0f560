// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The CQ and EQ doorbells of Tavor mode, which move consumer indexes, arm and disarm. */
#include "queues/arm.h"
#include "queues/cq.h"
#include "queues/tavor_doorbells.h"

enum { CQ_ADVANCE = 1, CQ_ARM_NEXT, CQ_ARM_SOLICITED, CQ_SET_CONSUMER, CQ_ARM_SEVERAL };
enum { EQ_ADVANCE = 1, EQ_ARM, EQ_DISARM_CQ, EQ_SET_CONSUMER, EQ_STAY_ARMED };

#define AT_CARDS_CONSUMER	UINT32_MAX
#define MAX_SEVERAL		0x7fff

/* The card is not known to check, so it takes a wrong count too. */
static void consume(struct cq *cq, u64 count)
{
	struct ring *ring = &cq->ring;

	if (count > ring->producer - ring->consumer && !ring->status)
		violation(cq->card, cq_counter, "CQ 0x%x: %llu entries freed, of %u", cq->cqn,
			  count, ring->producer - ring->consumer);
	ring->consumer += count;
}

static bool event_was_consumed(const struct cq *cq)
{
	const struct eq *eq = cq->event_written ? cq->card->events->eqs[cq->eqn] : NULL;

	return eq && (int32_t)(eq->ring.consumer - cq->event_mark) >= 0;
}

/* A process may arm before the kernel has seen the event. That is no fault. */
static void request(struct cq *cq, enum arm_command command, u32 counter)
{
	struct arm arm = { .command = command, .counter = counter };

	cq->arms++;
	if (cq->state != CQ_FIRED) {
		arm_cq(cq, &arm);
		return;
	}
	if (event_was_consumed(cq))
		violation(cq->card, cq_disarm, "CQ 0x%x is armed while still fired", cq->cqn);
	if (cq->card->sw.arm_fired && cq->remembered.command != ARM_NEXT)
		cq->remembered = arm;
}

static void arm_for_one(struct cq *cq, enum arm_command command, u32 last_polled)
{
	const struct ring *ring = &cq->ring;
	u32 unpolled = (ring->producer - last_polled - 1) & (ring->size - 1);

	if (last_polled != AT_CARDS_CONSUMER)
		request(cq, command, ring->producer - unpolled);
	else if (ring->ignore_overrun)
		violation(cq->card, cq_ignores_overrun, "CQ 0x%x is armed with no index", cq->cqn);
	else
		request(cq, command, ring->consumer);
}

static bool parameter_is_legal(const struct cq *cq, u32 command, u32 parameter)
{
	switch (command) {
	case CQ_ADVANCE:
		return true;
	case CQ_ARM_NEXT:
	case CQ_ARM_SOLICITED:
		return parameter == AT_CARDS_CONSUMER || parameter < cq->ring.size;
	case CQ_SET_CONSUMER:
		return parameter < cq->ring.size;
	case CQ_ARM_SEVERAL:
		return parameter && parameter <= MAX_SEVERAL;
	default:
		return false;
	}
}

void tavor_cq_doorbell(struct card *card, u32 uar, u32 word0, u32 word1)
{
	struct cq *cq = cq_find(card, bits(word0, 23, 0));
	u32 command = bits(word0, 31, 24);

	if (!cq || cq->uar != uar || !parameter_is_legal(cq, command, word1)) {
		violation(card, cq_doorbell, "0x%08x 0x%08x on UAR %u", word0, word1, uar);
		diag_count(card, DIAG_BAD_DOORBELL);
		return;
	}
	switch (command) {
	case CQ_ADVANCE:
		consume(cq, word1 + 1ULL);
		break;
	case CQ_SET_CONSUMER:
		if (!unproven_drops(card, true, DEPARTURE_cq_doorbell))
			consume(cq, ring_counter_at(&cq->ring, word1) - cq->ring.consumer);
		break;
	case CQ_ARM_SEVERAL:
		word1 += card->sw.arm_n_from ? cq->ring.producer : cq->ring.consumer;
		if (!unproven_drops(card, true, DEPARTURE_arm_n))
			request(cq, ARM_N, word1 - 1);
		break;
	default:
		if (!unproven_drops(card, word1 != AT_CARDS_CONSUMER, DEPARTURE_cq_doorbell))
			arm_for_one(cq, command == CQ_ARM_NEXT ? ARM_NEXT : ARM_SOLICITED, word1);
	}
}

/* The CQ may be gone by the time that its event is handled. */
static void disarm(struct card *card, u32 cqn)
{
	struct cq *cq = cq_find(card, cqn);
	struct arm arm;

	if (!cq || (cq->state != CQ_FIRED && !card->sw.disarm_armed))
		return;
	arm = cq->remembered;
	cq->remembered.command = 0;
	cq->state = CQ_NEVER_ARMED;
	cq->counting = false;
	if (arm.command)
		arm_cq(cq, &arm);
}

/* A handler may still be running when its EQ goes, so the doorbells of absent EQs are harmless. */
void tavor_eq_doorbell(struct card *card, u32 uar, u32 word0, u32 word1)
{
	u32 command = bits(word0, 31, 24), number = bits(word0, 5, 0);
	struct eq *eq = card->events->eqs[number];

	if (!eq)
		return;
	if (eq->uar != uar || bits(word0, 23, 6) || command < EQ_ADVANCE ||
	    command > EQ_STAY_ARMED || (command == EQ_SET_CONSUMER && word1 >= eq->ring.size)) {
		violation(card, eq_doorbell, "0x%08x 0x%08x on UAR %u", word0, word1, uar);
		diag_count(card, DIAG_BAD_DOORBELL);
		return;
	}
	if (unproven_drops(card, command == EQ_ADVANCE || command == EQ_STAY_ARMED,
			   DEPARTURE_eq_doorbell))
		return;

	switch (command) {
	case EQ_ADVANCE:
		eq_set_consumer(card, number, eq->ring.consumer + 1);
		break;
	case EQ_SET_CONSUMER:
		eq_set_consumer(card, number, ring_counter_at(&eq->ring, word1));
		break;
	case EQ_DISARM_CQ:
		disarm(card, bits(word1, 23, 0));
		break;
	default:
		eq->state = command == EQ_ARM ? EQ_ARMED : EQ_ALWAYS_ARMED;
		eq_arm(card, BIT(number));
	}
}
