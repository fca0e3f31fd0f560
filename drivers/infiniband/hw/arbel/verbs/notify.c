// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completion events: arming, delivery and moderation.
 *
 * The card has no moderation, but it sends one event for each arm. So while the driver holds that
 * event back, the consumer does not arm again and the CQ raises no interrupt.
 */
#include "verbs/device.h"
#include "verbs/flush.h"
#include "verbs/mr.h"

/* A held event's CQEs are counted at 1/8, 1/4 and 1/2 of the period, but no sooner than this. */
#define ARBEL_FIRST_LOOK_DIVISOR	8
#define ARBEL_SOONEST_LOOK_US		32

static __always_inline bool call_if_armed(struct arbel_cq *cq)
{
	/* The card is still armed after an event in software, and its own may follow unasked. */
	if (unlikely(!READ_ONCE(cq->notifier.armed)))
		return false;
	/* The handler may cause the next arm, and whoever arms reads the new number. */
	smp_store_release(&cq->notifier.armed, false);
	cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
	return true;
}

/*
 * The sequence number advances only here, as a provider's does when it collects the event. An arm
 * made while the event is held thus bears the old number, and that event answers it.
 */
static __always_inline void deliver(struct arbel_cq *cq)
{
	arbel_cq_event(&cq->kernel.ring);
	if (call_if_armed(cq))
		return;
	/* A process arms without telling us. */
	if (cq->owner->ctx) {
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
		return;
	}
	/* Pairs with arbel_req_notify_cq(): an arm that we miss bears the new number. */
	smp_mb();
	call_if_armed(cq);
}

/*
 * Whether CQE number @counter waits in the ring. Either of the CQ's locks is held. A user who lies
 * here only hastens or delays their own event, or misreports their own CQ.
 */
bool arbel_cq_slot_ready(struct arbel_cq *cq, u32 counter)
{
	struct arbel_cqe cqe;

	if (!cq->owner->ctx)
		return arbel_cqe_ready(arbel_cq_entry(&cq->kernel.ring.buf, counter));
	return ib_umem_copy_from(&cqe, cq->mem.user->umem, (counter & cq->ib.cqe) * sizeof(cqe),
				 sizeof(cqe)) || !arbel_get(&cqe, ARBEL_CQE_OWNER);
}

/* Looks at one slot. During a resize it may miss CQEs, which leaves the period in charge. */
static bool count_reached(struct arbel_cq *cq)
{
	bool reached;
	u32 count, consumed;

	if (!cq->notifier.count)
		return false;
	spin_lock(&cq->lock);
	count = min_t(u32, cq->notifier.count, cq->ib.cqe);
	consumed = cq->owner->ctx ? cq->hca->family->queues->user_consumer(cq) :
				    cq->kernel.ring.consumed;
	reached = arbel_cq_slot_ready(cq, consumed + count - 1);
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

/* For event handlers only. */
struct arbel_cq *arbel_find_cq(struct arbel_dev *dev, u32 eqn, u32 cqn)
{
	u32 index = arbel_number_index(dev->hca, ARBEL_CQ, cqn);
	struct arbel_cq *cq = xa_load(&dev->objects.cqs[eqn].all, index);

	return cq && cq->cqn == cqn ? cq : NULL;
}

static struct arbel_cq *cq_of_event(struct arbel_dev *dev, u32 eqn, u32 cqn)
{
	struct arbel_cq **recent = arbel_recent_cq(&dev->objects, eqn, cqn);

	if (!*recent || (*recent)->cqn != cqn)
		*recent = arbel_find_cq(dev, eqn, cqn);
	if (!*recent)
		atomic64_inc(&dev->hca->stats.dropped_events);
	return *recent;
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

	if (cq)
		deliver_or_hold(cq);
}

void arbel_cq_completion(void *context, u32 eqn, u32 cqn)
{
	struct arbel_dev *dev = context;
	struct arbel_cq *cq = *arbel_recent_cq(&dev->objects, eqn, cqn);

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

bool arbel_cq_has_work(struct arbel_cq *cq)
{
	unsigned long flags;
	bool work;

	spin_lock_irqsave(&cq->lock, flags);
	work = arbel_cq_pending(&cq->kernel.ring) ||
	       (unlikely(cq->kernel.flushing) && arbel_flush_pending(cq));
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
	else if (!cq->notifier.muted && READ_ONCE(cq->kernel.flushing) && arbel_cq_has_work(cq))
		call_if_armed(cq);
	spin_unlock_irqrestore(&cq->eq->lock, flags);
	return HRTIMER_NORESTART;
}

/* A verb may not call the handler itself, so the timer does. */
void arbel_notifier_kick(struct arbel_cq *cq)
{
	if (READ_ONCE(cq->notifier.armed))
		hrtimer_start(&cq->notifier.timer, ktime_get(), HRTIMER_MODE_ABS);
}

/* A count of 0 leaves the period alone in charge. A count of 1 or a period of 0 holds nothing. */
int arbel_modify_cq(struct ib_cq *ibcq, u16 count, u16 period)
{
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	struct arbel_notifier *notifier = &cq->notifier;
	unsigned long flags;
	int err = 0;

	if (count > 1 && cq->owner->ctx && cq->hca->family->queues->watch_consumer) {
		mutex_lock(&cq->mutex);
		err = cq->hca->family->queues->watch_consumer(cq);
		mutex_unlock(&cq->mutex);
	}
	if (err)
		return err;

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
	if (!cq->ignore_overrun)
		cq->notifier.flags = IB_CQ_SOLICITED_MASK;
	if (arbel_consumer_takes_missed_events(&cq->ib))
		cq->notifier.flags |= IB_CQ_REPORT_MISSED_EVENTS;
	INIT_LIST_HEAD(&cq->notifier.deferred);
	hrtimer_setup(&cq->notifier.timer, timer_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}
