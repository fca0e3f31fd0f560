/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Draining an EQ. It is inline so that each family's interrupt handlers get a copy with no indirect
 * call to the family: they pass its &struct arbel_eq_ops as a constant.
 */
#ifndef ARBEL_HCA_EQ_DRAIN_H
#define ARBEL_HCA_EQ_DRAIN_H

#include "hca/trace.h"

/* The EQEs that an interrupt may take, and the completion handlers that a poll may call. */
#define ARBEL_EQ_BUDGET		64

/* So many lie side by side: no page holds fewer, and no ring is smaller. */
#define ARBEL_EQES_IN_A_ROW	128

static inline struct arbel_eqe *arbel_eqe_at(const struct arbel_eq *eq, u32 counter)
{
	return arbel_buf_cpu(&eq->ring.buf, (counter & eq->mask) * sizeof(struct arbel_eqe));
}

static inline bool arbel_eqe_ready(struct arbel_eqe *eqe)
{
	return !arbel_extract(ARBEL_EQE_OWNER,
			      be32_to_cpu(READ_ONCE(*arbel_word(eqe, ARBEL_EQE_OWNER))));
}

static inline void arbel_eqe_hand_back(struct arbel_eqe *eqe)
{
	WRITE_ONCE(*arbel_word(eqe, ARBEL_EQE_OWNER), cpu_to_be32(arbel_mask(ARBEL_EQE_OWNER)));
}

static inline const struct arbel_handlers *arbel_eq_handlers(const struct arbel_eq *eq)
{
	/* Pairs with arbel_set_handlers(), for the handlers' data. */
	return smp_load_acquire(&eq->hca->handlers);
}

/* Takes at most @budget EQEs, and returns how many there were. */
static __always_inline u32 arbel_eq_drain(struct arbel_eq *eq, u32 budget, const bool polling,
					  const struct arbel_eq_ops *ops)
{
	struct arbel_eqe *eqe = arbel_eqe_at(eq, eq->consumer);
	u32 done, failed_cqn = U32_MAX;

	lockdep_assert_held(&eq->lock);
	for (done = 0; done < budget && arbel_eqe_ready(eqe); done++) {
		const struct arbel_handlers *handlers;
		struct arbel_hca *hca;
		u32 type, cqn;

		/* The owner bit before the body, and before the CQEs that the event announces. */
		dma_rmb();
		trace_arbel_event(eq, eqe);
		handlers = arbel_eq_handlers(eq);
		hca = eq->hca;
		type = arbel_get(eqe, ARBEL_EQE_TYPE);
		cqn = arbel_get(eqe, ARBEL_EQE_CQN);

		if (ops->disarm_cq && type == ARBEL_EVENT_COMPLETION)
			ops->disarm_cq(eq, cqn);
		if (likely(handlers && type == ARBEL_EVENT_COMPLETION)) {
			if (polling && handlers->defer)
				handlers->defer(hca->handlers_data, eq->eqn, cqn);
			else
				handlers->completion(hca->handlers_data, eq->eqn, cqn);
		} else if (!polling || type != ARBEL_EVENT_CQ_ERROR || cqn != failed_cqn) {
			/* A card may report a CQ's failure again for each CQE that it loses. */
			if (!arbel_eq_dispatch_rare(eq, handlers, eqe))
				atomic64_inc(&eq->hca->stats.dropped_events);
			else if (type == ARBEL_EVENT_CQ_ERROR)
				failed_cqn = cqn;
		}
		arbel_eqe_hand_back(eqe++);
		if (unlikely(!(++eq->consumer % ARBEL_EQES_IN_A_ROW)))
			eqe = arbel_eqe_at(eq, eq->consumer);
	}
	if (likely(done)) {
		eq->events += done;
		/* Follows the owner bits, or one of them could land on a new EQE. */
		ops->set_consumer(eq);
	}
	return done;
}

/* Handles the EQEs of an EQ with no backlog, and starts one if they are too many. */
static __always_inline u32 arbel_eq_handle(struct arbel_eq *eq, const struct arbel_eq_ops *ops)
{
	u32 done = arbel_eq_drain(eq, ARBEL_EQ_BUDGET, false, ops);

	if (unlikely(done == ARBEL_EQ_BUDGET))
		arbel_eq_start_backlog(eq);
	return done;
}

/* An interrupt's share of the work. Returns whether the caller must arm the EQ. */
static __always_inline bool arbel_eq_serve(struct arbel_eq *eq, bool *found,
					   const struct arbel_eq_ops *ops)
{
	bool arm = false;

	spin_lock(&eq->lock);
	/* With INTx, the interrupt that a rescue waits for is ours even if it finds nothing. */
	*found |= eq->looks;
	eq->looks = 0;
	if (likely(!eq->backlog)) {
		u32 done = arbel_eq_handle(eq, ops);

		*found |= done;
		arm = done < ARBEL_EQ_BUDGET;
	}
	spin_unlock(&eq->lock);
	return arm;
}

/* All that the handler of an EQ's own vector has to do. */
static __always_inline irqreturn_t arbel_eq_interrupt(struct arbel_eq *eq,
						      const struct arbel_eq_ops *ops)
{
	bool found = false;

	if (likely(arbel_eq_serve(eq, &found, ops)))
		ops->arm(eq);
	return IRQ_HANDLED;
}

/* @clear is the register that clears interrupts: two words, with a bit for each pin. */
static inline void arbel_lower_intx(const struct arbel_hca *hca, void __iomem *clear)
{
	u8 pin = hca->caps.inta_pin;

	arbel_write(clear + (pin < 32 ? sizeof(u32) : 0), BIT(pin % 32));
}

#endif
