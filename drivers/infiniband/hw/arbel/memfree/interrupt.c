// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A mem-free card's EQ registers, and its interrupt handlers. */
#include "hca/eq_drain.h"
#include "memfree/memfree.h"

static void fill_eqc(const struct arbel_eq *eq, struct arbel_eqc *eqc)
{
	arbel_set(eqc, ARBEL_EQC_ST, ARBEL_EQ_STATE_ARMED);
	arbel_set(eqc, ARBEL_EQC_PD, eq->hca->pdn);
}

static void set_consumer(const struct arbel_eq *eq)
{
	arbel_write(to_memfree(eq->hca)->eq_consumers + eq->eqn * sizeof(u64), eq->consumer);
}

/* An EQ that is armed while it holds EQEs interrupts at once; mthca relies on that too. */
static void arm(struct arbel_hca *hca, u32 eq_mask)
{
	if (likely(!arbel_hca_dead(hca)))
		arbel_write(to_memfree(hca)->eq_arm + sizeof(u32), eq_mask);
}

static void arm_eq(const struct arbel_eq *eq)
{
	arm(eq->hca, BIT(eq->eqn));
}

static irqreturn_t arbel_memfree_msix(int irq, void *data)
{
	return arbel_eq_interrupt(data, &arbel_memfree_eq_ops);
}

/* There is no cause register: lower the line, and look in every EQ. */
static irqreturn_t arbel_memfree_intx(int irq, void *data)
{
	struct arbel_hca *hca = data;
	bool found = false;
	u32 eq_mask = 0;

	arbel_lower_intx(hca, to_memfree(hca)->clear_int);
	for (u32 i = 0; i < hca->num_eqs; i++)
		if (arbel_eq_serve(&hca->eq[i], &found, &arbel_memfree_eq_ops))
			eq_mask |= BIT(hca->eq[i].eqn);
	arm(hca, eq_mask);
	return IRQ_RETVAL(found);
}

const struct arbel_eq_ops arbel_memfree_eq_ops = {
	.fill_eqc = fill_eqc,
	.set_consumer = set_consumer,
	.arm = arm_eq,
	.msix = arbel_memfree_msix,
	.intx = arbel_memfree_intx,
};
