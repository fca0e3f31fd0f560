// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The arm state machine of a CQ. Each switch here stands for something that no card has told us. */
#include "memory/dbrec.h"
#include "queues/arm.h"
#include "queues/cq.h"

#define LATE_ARM_NS	NSEC_PER_MSEC

/* The values of the switches arm_sn, arm_source and arm_pending. */
enum { SN_DIFFERS, SN_NEXT, SN_IGNORED };
enum { SOURCE_DOORBELL, SOURCE_RECORD, SOURCE_LATE };
enum { PENDING_ALL, PENDING_NEW, PENDING_NONE };

static void fire(struct cq *cq)
{
	const struct eq *eq = cq->eqn < MAX_EQS ? cq->card->events->eqs[cq->eqn] : NULL;
	u32 before = eq ? eq->ring.producer : 0;

	cq->state = CQ_FIRED;
	cq->counting = false;
	cq->has_fired = true;
	cq->fired_sn = cq->armed_sn;
	cq->notified = cq->ring.producer;
	cq->events++;
	event_completion(cq->card, cq->eqn, cq->cqn);
	cq->event_mark = before + 1;
	cq->event_written = eq && eq->ring.producer == cq->event_mark;
}

void arm_entry_written(struct cq *cq, bool solicited)
{
	if (solicited)
		cq->solicited = cq->ring.producer;
	if (cq->state == CQ_ARMED || (cq->state == CQ_ARMED_SOLICITED && solicited) ||
	    (cq->counting && cq->ring.producer == cq->target))
		fire(cq);
}

/* The number tells a new request from a late or repeated one that has been served. */
static bool is_new_request(const struct cq *cq, u8 sn)
{
	const struct switches *sw = &cq->card->sw;

	if (sw->arm_sn == SN_IGNORED)
		return true;
	if (!cq->has_fired)
		return !sw->arm_first_sn || sn == 1;
	return sw->arm_sn == SN_NEXT ? sn == (cq->fired_sn + 1) % 4 : sn != cq->fired_sn;
}

/* Whether the entry that left the producer counter at @mark is at or after @from. */
static bool is_unpolled(const struct cq *cq, u32 mark, u32 from)
{
	return mark - from - 1 < cq->ring.producer - from;
}

static bool fires_at_once(const struct cq *cq, const struct arm *arm)
{
	const struct switches *sw = &cq->card->sw;
	u32 mark = arm->command == ARM_NEXT ? cq->ring.producer : cq->solicited;

	if (arm->command == ARM_N)
		return !sw->arm_n_passed && (int32_t)(cq->ring.producer - cq->target) >= 0;
	if (sw->arm_pending == PENDING_NONE || !is_unpolled(cq, mark, arm->counter))
		return false;
	/* perftest arms before it polls, and breaks if an announced entry fires again. */
	return sw->arm_pending == PENDING_ALL || is_unpolled(cq, mark, cq->notified);
}

void arm_cq(struct cq *cq, const struct arm *arm)
{
	if (cq->ring.status)
		return;
	cq->armed_sn = arm->sn;
	if (arm->command == ARM_N) {
		cq->counting = true;
		cq->target = arm->counter + !cq->card->sw.arm_n;
	} else if (arm->command == ARM_NEXT) {
		cq->state = CQ_ARMED;
	} else if (cq->state != CQ_ARMED) {
		cq->state = CQ_ARMED_SOLICITED;
	}
	if (fires_at_once(cq, arm))
		fire(cq);
}

static void apply(struct cq *cq, const struct arm *arm)
{
	if (is_new_request(cq, arm->sn))
		arm_cq(cq, arm);
}

static bool is_arm_command(u32 command)
{
	return command >= ARM_SOLICITED && command <= ARM_N;
}

/* Doorbells are posted, so the record may already hold a later request: the two may differ. */
static bool read_record(struct cq *cq, struct arm *arm)
{
	u32 label;

	if (!dbrec_read(cq->card, cq->uar, cq->arm_record, &arm->counter, &label))
		return false;
	arm->command = bits(label, 2, 0);
	arm->sn = bits(label, 4, 3);
	if (bits(label, 31, 8) == cq->cqn && bits(label, 7, 5) == DBREC_CQ_ARM &&
	    is_arm_command(arm->command))
		return true;
	violation(cq->card, cq_doorbell, "the arm record of CQ 0x%x holds 0x%08x", cq->cqn, label);
	return false;
}

/* As firmware is thought to do for a doorbell that it dropped. */
static void arm_late(struct timer *timer)
{
	struct cq *cq = container_of(timer, struct cq, late_arm);
	struct arm arm;

	if (read_record(cq, &arm))
		apply(cq, &arm);
}

void arm_doorbell(struct card *card, u32 uar, u32 word0, u32 word1)
{
	struct arm record, arm = { bits(word0, 26, 24), bits(word0, 29, 28), word1 };
	struct cq *cq = cq_find(card, bits(word0, 23, 0));

	if (!cq || cq->uar != uar || !is_arm_command(arm.command)) {
		violation(card, cq_doorbell, "0x%08x on UAR %u", word0, uar);
		diag_count(card, DIAG_BAD_DOORBELL);
		return;
	}
	if (cq->ring.ignore_overrun) {
		violation(card, cq_ignores_overrun, "CQ 0x%x is armed", cq->cqn);
		return;
	}
	if (arm.command != ARM_N && (int32_t)(cq->ring.producer - arm.counter) < 0)
		violation(card, cq_counter, "CQ 0x%x is armed at 0x%x, past its producer 0x%x",
			  cq->cqn, arm.counter, cq->ring.producer);
	if (unproven_drops(card, arm.command == ARM_N, DEPARTURE_arm_n))
		return;
	cq->arms++;

	if (card->sw.arm_source == SOURCE_LATE) {
		cq->late_arm.fn = arm_late;
		if (!cq->late_arm.pending)
			timer_start(card->engine, &cq->late_arm, LATE_ARM_NS);
	} else if (read_record(cq, &record) && card->sw.arm_source == SOURCE_RECORD) {
		apply(cq, &record);
	} else {
		apply(cq, &arm);
	}
}
