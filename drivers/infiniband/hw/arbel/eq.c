// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* One event queue: its ring, and the draining of it. */
#include "hca.h"
#include "trace.h"

/*
 * The entries handled in one go. An interrupt that finds more leaves the EQ unarmed and hands
 * the rest to a work item, so a card that never stops cannot keep a CPU.
 */
#define BUDGET	64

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

static bool dispatch_rare(struct arbel_hca *hca, const struct arbel_handlers *handlers,
			  const struct arbel_eqe *eqe)
{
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
		return handlers && handlers->async(hca->handlers_data, eqe);
	}
}

/* Handles one budget of entries, and returns how many there were. */
static __always_inline u32 drain(struct arbel_eq *eq)
{
	struct arbel_hca *hca = eq->hca;
	/* Pairs with arbel_set_handlers(), for the handlers' data. */
	const struct arbel_handlers *handlers = smp_load_acquire(&hca->handlers);
	u32 done;

	lockdep_assert_held(&eq->lock);
	for (done = 0; done < BUDGET; done++) {
		struct arbel_eqe *eqe = entry_at(eq, eq->consumer + done);

		if (!is_ours(eqe))
			break;
		/* The owner bit before the body, and before the CQEs that the event announces. */
		dma_rmb();
		trace_arbel_event(eq, eqe);
		if (likely(handlers && arbel_get(eqe, ARBEL_EQE_TYPE) == ARBEL_EVENT_COMPLETION))
			handlers->completion(hca->handlers_data, eq->eqn,
					     arbel_get(eqe, ARBEL_EQE_CQN));
		else if (!dispatch_rare(hca, handlers, eqe))
			atomic64_inc(&hca->stats.dropped_events);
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

/*
 * No document says that an overflow always raises an event, so ask after each close call. The
 * commands' EQ cannot wait for a command; if it overflows, one times out. Without handlers the
 * card is coming up or going down, and commands may be changing their mode.
 */
static void check_overflow(struct arbel_eq *eq)
{
	struct arbel_hca *hca = eq->hca;
	struct arbel_eqc eqc;
	struct arbel_cmd cmd = { .op = ARBEL_CMD_QUERY_EQ, .in_mod = eq->eqn, ARBEL_OUT(&eqc) };

	if (eq == &hca->eq[ARBEL_EQ_COMMANDS] || !READ_ONCE(hca->handlers))
		return;
	if (!arbel_cmd(hca, &cmd) && arbel_get(&eqc, ARBEL_EQC_STATUS))
		arbel_hca_fail(hca, "an event queue overflowed");
}

/* Handles one budget of entries, and says whether there may be more. Sleeps. */
static bool drain_from_task(struct arbel_eq *eq)
{
	bool close_call = false;
	u32 done;

	/* Handlers raise softirqs, and outside an interrupt only local_bh_enable() runs those. */
	local_bh_disable();
	spin_lock_irq(&eq->lock);
	done = drain(eq);
	eq->streak += done;
	if (done < BUDGET) {
		close_call = eq->streak > eq->mask / 2;
		eq->streak = 0;
	}
	spin_unlock_irq(&eq->lock);
	local_bh_enable();

	if (close_call)
		check_overflow(eq);
	return done == BUDGET;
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

static void start_backlog(struct arbel_eq *eq)
{
	eq->backlog = true;
	queue_work(eq->hca->eq_wq, &eq->work);
}

/* An interrupt's share of the work. Returns the bit that arms the EQ, or 0 to leave it be. */
static __always_inline u32 serve(struct arbel_eq *eq, bool *found)
{
	u32 bit = 0;

	spin_lock(&eq->lock);
	if (likely(!eq->backlog)) {
		u32 done = drain(eq);

		*found |= done;
		if (likely(done < BUDGET))
			bit = BIT(eq->eqn);
		else
			start_backlog(eq);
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

static void drain_backlog(struct work_struct *work)
{
	struct arbel_eq *eq = container_of(work, struct arbel_eq, work);
	struct arbel_hca *hca = eq->hca;

	if (drain_from_task(eq)) {
		queue_work(hca->eq_wq, work);
		return;
	}
	spin_lock_irq(&eq->lock);
	eq->backlog = false;
	spin_unlock_irq(&eq->lock);
	arbel_eq_arm(eq);
}

/*
 * Handles every entry that the EQ held on entry, and waits out a handler on another CPU. It sleeps,
 * so its callers hold no lock that a handler could want.
 */
void arbel_eq_sync(struct arbel_eq *eq)
{
	for (u32 seen = 0; seen <= eq->mask && drain_from_task(eq); seen += BUDGET)
		cond_resched();
}

int arbel_eq_create(struct arbel_hca *hca, struct arbel_eq *eq, u32 eqn, u32 entries, u8 interrupt)
{
	struct arbel_eqc eqc = {};
	struct arbel_cmd cmd = { .op = ARBEL_CMD_SW2HW_EQ, .in_mod = eqn, ARBEL_IN(&eqc) };
	int err;

	spin_lock_init(&eq->lock);
	INIT_WORK(&eq->work, drain_backlog);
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

	cancel_work_sync(&eq->work);
	/* The card is closing, and must not keep an EQ whose ring has gone. */
	if (arbel_cmd_release(eq->hca, &cmd))
		arbel_hca_stop(eq->hca, NULL);
	arbel_ring_free(eq->hca, &eq->ring);
}

/* Drains and arms an EQ whose entries no interrupt has announced. */
void arbel_eq_rescue(struct arbel_eq *eq)
{
	spin_lock_irq(&eq->lock);
	if (!eq->backlog && is_ours(entry_at(eq, eq->consumer)))
		start_backlog(eq);
	spin_unlock_irq(&eq->lock);
}
