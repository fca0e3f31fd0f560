// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completion events: arming, delivery and moderation.
 *
 * The card has no moderation, but it sends one event for each arm. So while the driver holds that
 * event back, the consumer does not arm again and the CQ raises no interrupt.
 */
#include <arbel/path/memfree/cq.h>

#include "device.h"
#include "flush.h"
#include "mr.h"
#include "trace.h"

/* A held event's entries are counted at 1/8, 1/4 and 1/2 of the period, but no sooner than this. */
#define ARBEL_FIRST_LOOK_DIVISOR	8
#define ARBEL_SOONEST_LOOK_US		32

static __always_inline void call_kernel_handler(struct arbel_cq *cq)
{
	/* The card is still armed after an event in software, and its own may follow unasked. */
	if (likely(READ_ONCE(cq->notifier.armed))) {
		/* The handler may cause the next arm, and whoever arms reads the new number. */
		smp_store_release(&cq->notifier.armed, false);
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
	}
}

/*
 * The sequence number advances only here, as a provider's does when it collects the event. An arm
 * made while the event is held thus bears the old number, and that event answers it.
 */
static __always_inline void deliver(struct arbel_cq *cq)
{
	if (cq->ctx) {
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
		return;
	}
	arbel_cq_event(&cq->ring);
	if (unlikely(!READ_ONCE(cq->notifier.armed))) {
		/* Pairs with arbel_req_notify_cq(): an arm that we miss bears the new number. */
		smp_mb();
	}
	call_kernel_handler(cq);
}

/* A user who lies here only hastens or delays their own event. */
static bool user_ring_holds(struct arbel_cq *cq, u32 count)
{
	struct arbel_dbrec consumer;
	struct arbel_cqe cqe;
	u32 slot;

	arbel_cq_read_record(cq, &cq->consumer_record, &consumer);
	slot = (arbel_get(&consumer, ARBEL_DBREC_CQ_COUNTER) + count - 1) & cq->ib.cqe;
	return arbel_ring_read(cq->memory.user, slot * sizeof(cqe), &cqe, sizeof(cqe)) ||
	       !arbel_get(&cqe, ARBEL_CQE_OWNER);
}

/* Looks at one slot. During a resize it may miss entries, which leaves the period in charge. */
static bool count_reached(struct arbel_cq *cq)
{
	bool reached;
	u32 count;

	if (!cq->notifier.count)
		return false;
	spin_lock(&cq->lock);
	count = min_t(u32, cq->notifier.count, cq->ib.cqe);
	reached = cq->ctx ? user_ring_holds(cq, count) :
		  arbel_cqe_ready(arbel_cq_entry(&cq->ring.buf, cq->ring.consumed + count - 1));
	spin_unlock(&cq->lock);
	return reached;
}

/* Delivers the held event if it is due, or else sets the time of the next look. */
static void review(struct arbel_cq *cq)
{
	struct arbel_notifier *notifier = &cq->notifier;
	s64 age = ktime_us_delta(ktime_get(), notifier->held_since);
	s64 next = notifier->period;

	if (age >= notifier->period || count_reached(cq)) {
		notifier->held = false;
		deliver(cq);
		return;
	}
	if (notifier->count)
		next = min(next, max3(2 * age, next / ARBEL_FIRST_LOOK_DIVISOR,
				      (s64)ARBEL_SOONEST_LOOK_US));
	hrtimer_start(&notifier->timer, ktime_add_us(notifier->held_since, next), HRTIMER_MODE_ABS);
}

static void hold(struct arbel_cq *cq)
{
	struct arbel_notifier *notifier = &cq->notifier;

	/* Some cards may fire again for an arm with the old number. Each event advances it. */
	if (notifier->held)
		deliver(cq);
	notifier->held = true;
	notifier->held_since = ktime_get();
	review(cq);
	if (notifier->held)
		atomic64_inc(&to_arbel_dev(cq->ib.device)->objects.stats.moderated_events);
}

static struct arbel_cq *cq_of_event(struct arbel_dev *dev, u32 eqn, u32 cqn)
{
	struct arbel_cq *cq = arbel_find_cq(dev, eqn, cqn);

	if (!cq)
		atomic64_inc(&dev->hca->stats.dropped_events);
	return cq;
}

static void deliver_or_hold(struct arbel_cq *cq)
{
	if (cq->notifier.direct)
		deliver(cq);
	else if (!cq->notifier.muted)
		hold(cq);
}

static noinline void complete_slowly(struct arbel_dev *dev, u32 eqn, u32 cqn)
{
	struct arbel_cq *cq = cq_of_event(dev, eqn, cqn);

	if (cq) {
		dev->objects.cqs[eqn].recent[cqn % ARBEL_RECENT_CQS] = cq;
		deliver_or_hold(cq);
	}
}

void arbel_cq_completion(void *context, u32 eqn, u32 cqn)
{
	struct arbel_dev *dev = context;
	struct arbel_cq *cq = dev->objects.cqs[eqn].recent[cqn % ARBEL_RECENT_CQS];

	if (likely(cq && cq->cqn == cqn && cq->notifier.direct))
		deliver(cq);
	else
		complete_slowly(dev, eqn, cqn);
}

/*
 * A second event for a CQ whose first is still deferred answers an arm that was made before the
 * consumer could know of the first. One call of the handler serves both.
 */
void arbel_cq_defer(void *context, u32 eqn, u32 cqn)
{
	struct arbel_dev *dev = context;
	struct arbel_cq *cq = cq_of_event(dev, eqn, cqn);

	if (cq && !cq->notifier.muted && list_empty(&cq->notifier.deferred))
		list_add_tail(&cq->notifier.deferred, &dev->objects.cqs[eqn].deferred);
}

u32 arbel_cq_resume(void *context, u32 eqn, u32 budget)
{
	struct arbel_dev *dev = context;
	struct list_head *deferred = &dev->objects.cqs[eqn].deferred;
	u32 done;

	for (done = 0; done < budget && !list_empty(deferred); done++) {
		struct arbel_cq *cq;

		cq = list_first_entry(deferred, struct arbel_cq, notifier.deferred);
		list_del_init(&cq->notifier.deferred);
		deliver_or_hold(cq);
	}
	return done;
}

static bool has_work(struct arbel_cq *cq)
{
	unsigned long flags;
	bool work;

	spin_lock_irqsave(&cq->lock, flags);
	work = arbel_cq_pending(&cq->ring) || (unlikely(cq->flushing) && arbel_flush_pending(cq));
	spin_unlock_irqrestore(&cq->lock, flags);
	return work;
}

static enum hrtimer_restart timer_expired(struct hrtimer *timer)
{
	struct arbel_cq *cq = container_of(timer, struct arbel_cq, notifier.timer);
	unsigned long flags;

	spin_lock_irqsave(&cq->eq->lock, flags);
	if (cq->notifier.held)
		review(cq);
	else if (!cq->notifier.muted &&
		 (READ_ONCE(cq->flushing) || !arbel_consumer_takes_missed_events(&cq->ib)) &&
		 has_work(cq))
		call_kernel_handler(cq);
	spin_unlock_irqrestore(&cq->eq->lock, flags);
	return HRTIMER_NORESTART;
}

/* A verb may not call the handler itself, so the timer does. */
void arbel_notifier_kick(struct arbel_cq *cq)
{
	if (READ_ONCE(cq->notifier.armed))
		hrtimer_start(&cq->notifier.timer, ktime_get(), HRTIMER_MODE_ABS);
}

int arbel_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	struct arbel_cq *cq = to_arbel_cq(ibcq);

	if (unlikely(cq->ignore_overrun))
		return -EINVAL;

	/* Before the doorbell, and before the look at flushing: see arbel_flush_posted(). */
	smp_store_mb(cq->notifier.armed, true);
	trace_arbel_cq_arm(cq->hca, cq->cqn, solicited, READ_ONCE(cq->ring.consumed));
	if (likely(!arbel_hca_dead(cq->hca)))
		arbel_cq_arm(&cq->ring, &cq->hca->uar, solicited);
	if (unlikely(READ_ONCE(cq->flushing)))
		arbel_notifier_kick(cq);

	if (!(flags & IB_CQ_REPORT_MISSED_EVENTS) || !has_work(cq))
		return 0;
	if (arbel_consumer_takes_missed_events(ibcq))
		return 1;
	arbel_notifier_kick(cq);
	return 0;
}

/* A count of 0 leaves the period alone in charge. A count of 1 or a period of 0 holds nothing. */
int arbel_modify_cq(struct ib_cq *ibcq, u16 count, u16 period)
{
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	struct arbel_notifier *notifier = &cq->notifier;
	unsigned long flags;

	spin_lock_irqsave(&cq->eq->lock, flags);
	notifier->count = count;
	notifier->period = count == 1 ? 0 : period;
	notifier->direct = !notifier->period && !notifier->muted;
	/* An event that is held under the old setting goes now. */
	if (notifier->held) {
		notifier->held_since = 0;
		hrtimer_start(&notifier->timer, ktime_get(), HRTIMER_MODE_ABS);
	}
	spin_unlock_irqrestore(&cq->eq->lock, flags);
	return 0;
}

/* No completion handler runs once this returns. */
int arbel_notifier_mute(struct ib_cq *ibcq)
{
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	struct arbel_notifier *notifier = &cq->notifier;

	spin_lock_irq(&cq->eq->lock);
	notifier->muted = true;
	notifier->direct = false;
	notifier->held = false;
	list_del_init(&notifier->deferred);
	spin_unlock_irq(&cq->eq->lock);
	hrtimer_cancel(&notifier->timer);
	return 0;
}

void arbel_notifier_init(struct arbel_cq *cq)
{
	cq->notifier.direct = true;
	INIT_LIST_HEAD(&cq->notifier.deferred);
	hrtimer_setup(&cq->notifier.timer, timer_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}
