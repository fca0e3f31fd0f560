// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * One event queue: its ring, and the draining of it.
 *
 * An interrupt handles a bounded number of EQEs. If there are more, the EQ has a backlog: it stays
 * unarmed, and a timer polls it until it is empty. A thread or a softirq would not do, because
 * real-time processes can keep those off the CPU while they make the card fill the ring.
 *
 * Polling must outrun the card, since an EQ that overflows is lost. So a poll takes more EQEs the
 * more are waiting, and of completion events it only notes which CQs have fired. It calls a bounded
 * number of their handlers afterwards, each once, however often its CQ has fired.
 */
#include <linux/percpu.h>

#include "compat.h"
#include "hca/eq_drain.h"

/* The EQEs that a poll may take, or about half of those that wait if that is more. */
#define POLL_BUDGET		512

/* A poll is followed by a pause of a part of its length, within these bounds. */
#define POLL_TO_PAUSE		4
#define MIN_PAUSE_NS		(10 * NSEC_PER_USEC)
#define MAX_PAUSE_NS		(2 * NSEC_PER_MSEC)

/* A backlog this long may have filled the smallest ring that a process can reach. */
#define LONG_BACKLOG		4096

/* The looks at an EQ after which its interrupt is taken to be lost, and not merely late. */
#define LOST_AFTER_LOOKS	10

/* Until when each CPU's time is promised to polls and their pauses. */
static DEFINE_PER_CPU(ktime_t, booked_until);

bool arbel_eq_dispatch_rare(struct arbel_eq *eq, const struct arbel_handlers *handlers,
			    const struct arbel_eqe *eqe)
{
	struct arbel_hca *hca = eq->hca;

	switch (arbel_get(eqe, ARBEL_EQE_TYPE)) {
	case ARBEL_EVENT_COMMAND:
		return arbel_cmd_event(hca, arbel_get(eqe, ARBEL_EQE_CMD_TOKEN),
				       arbel_get(eqe, ARBEL_EQE_CMD_STATUS),
				       arbel_get64(eqe, ARBEL_EQE_CMD_OUT_PARAM));
	case ARBEL_EVENT_DEVICE_FATAL:
		arbel_hca_fail(hca, "it reports a fatal error");
		return true;
	case ARBEL_EVENT_EQ_OVERFLOW:
		arbel_hca_fail(hca, "an event queue overflowed");
		return true;
	case ARBEL_EVENT_ECC:
		dev_warn_ratelimited(&hca->pdev->dev, "an ECC error in the card's memory\n");
		return true;
	case ARBEL_EVENT_COMPLETION:
		return false;
	default:
		/* Whoever destroys a queue waits for this EQ's handlers, and for no other's. */
		return handlers && eq == &hca->eq[ARBEL_EQ_ASYNC] &&
		       handlers->async(hca->handlers_data, eqe);
	}
}

/*
 * A CQ that has been disarmed can fire again. An EQ has room for one event of each CQ and few more,
 * so the card must then learn of the free slots as we go.
 */
static u32 poll_some(struct arbel_eq *eq, u32 budget)
{
	const struct arbel_eq_ops *ops = eq->hca->family->eq;
	u32 step = ops->disarm_cq ? ARBEL_EQ_BUDGET : budget, done = 0, taken;

	do {
		taken = arbel_eq_drain(eq, min(step, budget - done), true, ops);
		done += taken;
	} while (taken == step && done < budget);
	return done;
}

static u32 take_some(struct arbel_eq *eq)
{
	return arbel_eq_handle(eq, eq->hca->family->eq);
}

/*
 * No document says that an overflow always raises an event, so ask after each long backlog.
 * Without handlers the card is coming up or going down, and commands may be changing their mode.
 */
static void check_overflow(struct work_struct *work)
{
	struct arbel_eq *eq = container_of(work, struct arbel_eq, work);
	struct arbel_hca *hca = eq->hca;
	struct arbel_eqc eqc;
	struct arbel_cmd cmd = { .op = ARBEL_CMD_QUERY_EQ, .in_mod = eq->eqn, ARBEL_OUT(&eqc) };

	if (!arbel_eq_handlers(eq) || !arbel_proved(&hca->card->trial, ARBEL_QUERY_EQ))
		return;
	if (!arbel_cmd(hca, &cmd) && arbel_get(&eqc, ARBEL_EQC_STATUS))
		arbel_hca_fail(hca, "an event queue overflowed");
}

void arbel_eq_start_backlog(struct arbel_eq *eq)
{
	eq->backlog = true;
	eq->backlog_start = eq->events;
	hrtimer_start(&eq->timer, ktime_add_ns(ktime_get(), MIN_PAUSE_NS), HRTIMER_MODE_ABS_PINNED);
}

static void end_backlog(struct arbel_eq *eq)
{
	eq->backlog = false;
	if (eq->events - eq->backlog_start >= LONG_BACKLOG)
		queue_work(system_long_wq, &eq->work);
	/* Otherwise arbel_eq_rescue() is still waiting for the last interrupt, and will arm. */
	if (!eq->looks)
		eq->hca->family->eq->arm(eq);
}

/* At least the number of EQEs that wait, and at most twice that. */
static u32 estimate_waiting(const struct arbel_eq *eq)
{
	u32 count = 0;

	while (count < eq->mask && arbel_eqe_ready(arbel_eqe_at(eq, eq->consumer + count)))
		count = 2 * count + 1;
	return count;
}

/* However many EQs a CPU polls, it gets every pause for other work. */
static ktime_t book_next_poll(ktime_t started)
{
	ktime_t now = ktime_get();
	u32 pause = clamp_t(u64, (u64)(now - started) / POLL_TO_PAUSE, MIN_PAUSE_NS, MAX_PAUSE_NS);
	ktime_t next = max(now, this_cpu_read(booked_until)) + pause;

	this_cpu_write(booked_until, next + min_t(s64, now - started, POLL_TO_PAUSE * pause));
	return next;
}

static enum hrtimer_restart poll_backlog(struct hrtimer *timer)
{
	struct arbel_eq *eq = container_of(timer, struct arbel_eq, timer);
	const struct arbel_handlers *handlers;
	ktime_t started = ktime_get();
	unsigned long flags;
	u32 done;

	spin_lock_irqsave(&eq->lock, flags);
	done = poll_some(eq, max_t(u32, POLL_BUDGET, estimate_waiting(eq) / 2));
	handlers = arbel_eq_handlers(eq);
	if (handlers && handlers->resume)
		done += handlers->resume(eq->hca->handlers_data, eq->eqn, ARBEL_EQ_BUDGET);
	/* Only a poll that finds nothing ends it, so a pause precedes the next interrupt too. */
	if (done)
		hrtimer_set_expires(timer, book_next_poll(started));
	else
		end_backlog(eq);
	spin_unlock_irqrestore(&eq->lock, flags);
	return done ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

static void lock_from_task(struct arbel_eq *eq) __acquires(&eq->lock)
{
	/* Handlers raise softirqs, and outside an interrupt only local_bh_enable() runs those. */
	local_bh_disable();
	spin_lock_irq(&eq->lock);
}

static void unlock_from_task(struct arbel_eq *eq) __releases(&eq->lock)
{
	spin_unlock_irq(&eq->lock);
	local_bh_enable();
}

/*
 * Takes every EQE that the EQ held on entry, and waits out a handler on another CPU. It sleeps, so
 * its callers hold no lock that a handler could want.
 */
void arbel_eq_sync(struct arbel_eq *eq)
{
	u64 goal;

	lock_from_task(eq);
	goal = eq->events + estimate_waiting(eq);
	while (eq->events < goal &&
	       (eq->backlog ? poll_some(eq, POLL_BUDGET) : take_some(eq))) {
		unlock_from_task(eq);
		cond_resched();
		lock_from_task(eq);
	}
	unlock_from_task(eq);
}

/* Whether the card owes an interrupt for EQEs that wait. One that comes meanwhile clears looks. */
static bool is_interrupt_due(struct arbel_eq *eq) __must_hold(&eq->lock)
{
	if (eq->backlog || !arbel_eqe_ready(arbel_eqe_at(eq, eq->consumer)))
		return false;
	eq->looks = 1;
	/* The last interrupt may not have armed the EQ yet, and an empty EQ would not answer. */
	unlock_from_task(eq);
	synchronize_irq(eq->irq ?: eq->hca->pdev->irq);
	lock_from_task(eq);
	return eq->looks && !eq->backlog && arbel_eqe_ready(arbel_eqe_at(eq, eq->consumer));
}

/**
 * arbel_eq_rescue() - handle the EQEs that no interrupt has announced
 * @eq: the EQ
 *
 * Their interrupt may be on its way. So the EQ is left unarmed, which allows no other interrupt,
 * and the rescue counts only if that one has still not come several looks later.
 *
 * Return: whether the caller should look again soon.
 */
bool arbel_eq_rescue(struct arbel_eq *eq)
{
	bool waiting, lost;

	lock_from_task(eq);
	if (eq->looks)
		eq->looks++;
	else
		eq->looks = is_interrupt_due(eq);
	if (eq->looks && !eq->backlog)
		take_some(eq);
	lost = eq->looks > LOST_AFTER_LOOKS;
	if (lost) {
		eq->looks = 0;
		if (!eq->backlog)
			eq->hca->family->eq->arm(eq);
	}
	waiting = eq->looks;
	unlock_from_task(eq);

	if (lost) {
		dev_warn_ratelimited(&eq->hca->pdev->dev,
				     "EQ %u lost an interrupt, so its events were late\n", eq->eqn);
		atomic64_inc(&eq->hca->stats.eq_rescues);
	}
	return waiting;
}

int arbel_eq_create(struct arbel_hca *hca, struct arbel_eq *eq, u32 eqn, u32 entries, u8 interrupt)
{
	struct arbel_eqc eqc = {};
	struct arbel_cmd cmd = { .op = ARBEL_CMD_SW2HW_EQ, .in_mod = eqn, ARBEL_IN(&eqc) };
	int err;

	spin_lock_init(&eq->lock);
	hrtimer_setup(&eq->timer, poll_backlog, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED);
	INIT_WORK(&eq->work, check_overflow);
	eq->hca = hca;
	eq->eqn = eqn;
	eq->mask = entries - 1;

	err = arbel_ring_alloc(hca, &eq->ring, entries * sizeof(struct arbel_eqe), hca->pdn, true);
	if (err)
		return err;
	for (u32 i = 0; i < entries; i++)
		arbel_eqe_hand_back(arbel_eqe_at(eq, i));

	arbel_set(&eqc, ARBEL_EQC_OWNER, ARBEL_EQ_OWNER_HW);
	arbel_set(&eqc, ARBEL_EQC_TR, 1);
	arbel_set(&eqc, ARBEL_EQC_LOG_SIZE, ilog2(entries));
	arbel_set(&eqc, ARBEL_EQC_INTR, interrupt);
	hca->family->eq->fill_eqc(eq, &eqc);
	arbel_set(&eqc, ARBEL_EQC_L_KEY, eq->ring.mkey.key);
	err = arbel_cmd(hca, &cmd);
	if (err)
		arbel_ring_free(hca, &eq->ring);
	return err;
}

/* The EQ's interrupt is gone by now. */
void arbel_eq_destroy(struct arbel_eq *eq)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_HW2SW_EQ, .in_mod = eq->eqn,
				 .out_size = sizeof(struct arbel_eqc) };

	hrtimer_cancel(&eq->timer);
	cancel_work_sync(&eq->work);
	/* The card is closing, and must not keep an EQ whose ring has gone. */
	if (arbel_cmd_release(eq->hca, &cmd))
		arbel_hca_stop(eq->hca, NULL);
	arbel_ring_free(eq->hca, &eq->ring);
}
