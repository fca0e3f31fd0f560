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

#include <arbel/hw/memfree/context.h>

#include "compat.h"
#include "hca.h"
#include "trace.h"

/* The EQEs that an interrupt may take, and the completion handlers that a poll may call. */
#define HANDLER_BUDGET		64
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

static struct arbel_eqe *entry_at(const struct arbel_eq *eq, u32 counter)
{
	return arbel_buf_cpu(&eq->ring.buf, (counter & eq->mask) * sizeof(struct arbel_eqe));
}

static bool is_ours(struct arbel_eqe *eqe)
{
	return !arbel_extract(ARBEL_EQE_OWNER,
			      be32_to_cpu(READ_ONCE(*arbel_word(eqe, ARBEL_EQE_OWNER))));
}

static void hand_back(struct arbel_eqe *eqe)
{
	WRITE_ONCE(*arbel_word(eqe, ARBEL_EQE_OWNER), cpu_to_be32(arbel_mask(ARBEL_EQE_OWNER)));
}

static bool dispatch_rare(struct arbel_eq *eq, const struct arbel_handlers *handlers,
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

static const struct arbel_handlers *handlers_of(const struct arbel_eq *eq)
{
	/* Pairs with arbel_set_handlers(), for the handlers' data. */
	return smp_load_acquire(&eq->hca->handlers);
}

/* Takes at most @budget EQEs, and returns how many there were. */
static __always_inline u32 drain(struct arbel_eq *eq, u32 budget, const bool polling)
{
	const struct arbel_handlers *handlers = handlers_of(eq);
	u32 done, failed_cqn = U32_MAX;
	struct arbel_hca *hca = eq->hca;

	lockdep_assert_held(&eq->lock);
	for (done = 0; done < budget; done++) {
		struct arbel_eqe *eqe = entry_at(eq, eq->consumer + done);
		u32 type, cqn;

		if (!is_ours(eqe))
			break;
		/* The owner bit before the body, and before the CQEs that the event announces. */
		dma_rmb();
		trace_arbel_event(eq, eqe);
		type = arbel_get(eqe, ARBEL_EQE_TYPE);
		cqn = arbel_get(eqe, ARBEL_EQE_CQN);

		if (likely(handlers && type == ARBEL_EVENT_COMPLETION)) {
			if (polling && handlers->defer)
				handlers->defer(hca->handlers_data, eq->eqn, cqn);
			else
				handlers->completion(hca->handlers_data, eq->eqn, cqn);
		} else if (!polling || type != ARBEL_EVENT_CQ_ERROR || cqn != failed_cqn) {
			/* A card may report a CQ's failure again for each CQE that it loses. */
			if (!dispatch_rare(eq, handlers, eqe))
				atomic64_inc(&hca->stats.dropped_events);
			else if (type == ARBEL_EVENT_CQ_ERROR)
				failed_cqn = cqn;
		}
		hand_back(eqe);
	}
	if (done) {
		eq->consumer += done;
		eq->events += done;
		/* Follows the owner bits, or one of them could land on a new entry. */
		arbel_write(eq->consumer_reg, eq->consumer);
	}
	return done;
}

/* An EQ that is armed while it holds entries interrupts at once; mthca relies on that too. */
static void arm(struct arbel_hca *hca, u32 eq_mask)
{
	if (likely(!arbel_hca_dead(hca)))
		arbel_write(hca->fw.eq_arm + sizeof(u32), eq_mask);
}

void arbel_eq_arm(struct arbel_eq *eq)
{
	arm(eq->hca, BIT(eq->eqn));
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

	if (!handlers_of(eq) || !arbel_proved(&hca->slot->trial, ARBEL_QUERY_EQ))
		return;
	if (!arbel_cmd(hca, &cmd) && arbel_get(&eqc, ARBEL_EQC_STATUS))
		arbel_hca_fail(hca, "an event queue overflowed");
}

static noinline void start_backlog(struct arbel_eq *eq)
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
		arbel_eq_arm(eq);
}

/* At least the number of EQEs that wait, and at most twice that. */
static u32 estimate_waiting(const struct arbel_eq *eq)
{
	u32 count = 0;

	while (count < eq->mask && is_ours(entry_at(eq, eq->consumer + count)))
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
	done = drain(eq, max_t(u32, POLL_BUDGET, estimate_waiting(eq) / 2), true);
	handlers = handlers_of(eq);
	if (handlers && handlers->resume)
		done += handlers->resume(eq->hca->handlers_data, eq->eqn, HANDLER_BUDGET);
	/* Only a poll that finds nothing ends it, so a pause precedes the next interrupt too. */
	if (done)
		hrtimer_set_expires(timer, book_next_poll(started));
	else
		end_backlog(eq);
	spin_unlock_irqrestore(&eq->lock, flags);
	return done ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

/* Handles the EQEs of an EQ with no backlog, and starts one if they are too many. */
static __always_inline u32 handle_some(struct arbel_eq *eq)
{
	u32 done = drain(eq, HANDLER_BUDGET, false);

	if (unlikely(done == HANDLER_BUDGET))
		start_backlog(eq);
	return done;
}

/* An interrupt's share of the work. Returns the bit that arms the EQ, or 0 to leave it be. */
static __always_inline u32 serve(struct arbel_eq *eq, bool *found)
{
	u32 bit = 0;

	spin_lock(&eq->lock);
	/* With INTx, the interrupt that a rescue waits for is ours even if it finds nothing. */
	*found |= eq->looks;
	eq->looks = 0;
	if (likely(!eq->backlog)) {
		u32 done = handle_some(eq);

		*found |= done;
		if (likely(done < HANDLER_BUDGET))
			bit = BIT(eq->eqn);
	}
	spin_unlock(&eq->lock);
	return bit;
}

irqreturn_t arbel_eq_msix(int irq, void *data)
{
	struct arbel_eq *eq = data;
	bool found = false;
	u32 bit = serve(eq, &found);

	if (likely(bit))
		arm(eq->hca, bit);
	return IRQ_HANDLED;
}

/* There is no cause register: lower the line, and look in every EQ. */
irqreturn_t arbel_eq_intx(int irq, void *data)
{
	struct arbel_hca *hca = data;
	u8 pin = hca->caps.inta_pin;
	bool found = false;
	u32 eq_mask = 0;

	arbel_write(hca->fw.clear_int + (pin < 32 ? sizeof(u32) : 0), BIT(pin % 32));
	for (u32 i = 0; i < hca->num_eqs; i++)
		eq_mask |= serve(&hca->eq[i], &found);
	arm(hca, eq_mask);
	return IRQ_RETVAL(found);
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
	       (eq->backlog ? drain(eq, POLL_BUDGET, true) : handle_some(eq))) {
		unlock_from_task(eq);
		cond_resched();
		lock_from_task(eq);
	}
	unlock_from_task(eq);
}

/* Whether the card owes an interrupt for EQEs that wait. One that comes meanwhile clears looks. */
static bool is_interrupt_due(struct arbel_eq *eq)
{
	if (eq->backlog || !is_ours(entry_at(eq, eq->consumer)))
		return false;
	eq->looks = 1;
	/* The last interrupt may not have armed the EQ yet, and an empty EQ would not answer. */
	unlock_from_task(eq);
	synchronize_irq(eq->irq ?: eq->hca->pdev->irq);
	lock_from_task(eq);
	return eq->looks && !eq->backlog && is_ours(entry_at(eq, eq->consumer));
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
		handle_some(eq);
	lost = eq->looks > LOST_AFTER_LOOKS;
	if (lost) {
		eq->looks = 0;
		if (!eq->backlog)
			arbel_eq_arm(eq);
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
	eq->consumer_reg = hca->fw.eq_consumers + eqn * sizeof(u64);

	err = arbel_ring_alloc(hca, &eq->ring, entries * sizeof(struct arbel_eqe), hca->pdn, true);
	if (err)
		return err;
	for (u32 i = 0; i < entries; i++)
		hand_back(entry_at(eq, i));

	arbel_set(&eqc, ARBEL_EQC_OWNER, ARBEL_EQ_OWNER_HW);
	arbel_set(&eqc, ARBEL_EQC_ST, ARBEL_EQ_STATE_ARMED);
	arbel_set(&eqc, ARBEL_EQC_TR, 1);
	arbel_set(&eqc, ARBEL_EQC_LOG_SIZE, ilog2(entries));
	arbel_set(&eqc, ARBEL_EQC_INTR, interrupt);
	arbel_set(&eqc, ARBEL_EQC_PD, hca->pdn);
	arbel_set(&eqc, ARBEL_EQC_L_KEY, eq->ring.region.key);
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
