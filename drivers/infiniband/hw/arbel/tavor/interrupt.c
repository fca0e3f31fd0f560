// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The EQ doorbell of a card in Tavor mode, and its interrupt handlers. */
#include <arbel/hw/tavor/eq.h>

#include "hca/eq_drain.h"
#include "tavor/tavor.h"

static void fill_eqc(const struct arbel_eq *eq, struct arbel_eqc *eqc)
{
	arbel_set(eqc, ARBEL_EQC_USR_PAGE, eq->hca->uar_index);
	arbel_set(eqc, ARBEL_EQC_PD, eq->hca->pdn);
	arbel_set(eqc, ARBEL_EQC_ST, ARBEL_EQ_STATE_ARMED);
}

static void ring(const struct arbel_eq *eq, enum arbel_eq_command command, u32 parameter)
{
	u32 request = arbel_prep(ARBEL_EQ_DB_COMMAND, command) |
		      arbel_prep(ARBEL_EQ_DB_EQN, eq->eqn);

	arbel_ring_doorbell(&eq->hca->uar, ARBEL_UAR_EQ_DOORBELL, arbel_pair(request, parameter));
}

static void set_consumer(const struct arbel_eq *eq)
{
	ring(eq, ARBEL_EQ_SET_CONSUMER, eq->consumer & eq->mask);
}

/* As under mthca, a CQ that the driver no longer knows gets this too. */
static void disarm_cq(const struct arbel_eq *eq, u32 cqn)
{
	ring(eq, ARBEL_EQ_DISARM_CQ, cqn);
}

static void arm_eq(const struct arbel_eq *eq)
{
	if (likely(!arbel_hca_dead(eq->hca)))
		ring(eq, ARBEL_EQ_ARM, 0);
}

static irqreturn_t arbel_tavor_msix(int irq, void *data)
{
	return arbel_eq_interrupt(data, &arbel_tavor_eq_ops);
}

/*
 * The ECR names the EQs that have interrupted. Its bit can overtake the EQE, so an EQ that looks
 * empty is armed all the same, and then interrupts again.
 */
static irqreturn_t arbel_tavor_intx(int irq, void *data)
{
	struct arbel_hca *hca = data;
	void __iomem *bar0 = hca->card->bar0;
	u32 causes;

	if (unlikely(READ_ONCE(hca->card->resetting)))
		return IRQ_NONE;
	arbel_lower_intx(hca, bar0 + ARBEL_CLEAR_INT_OFFSET);
	causes = arbel_read(bar0 + ARBEL_ECR_OFFSET);
	if (!causes || causes == U32_MAX)
		return IRQ_NONE;
	arbel_write(bar0 + ARBEL_CLEAR_ECR_OFFSET, causes);
	for (u32 i = 0; i < hca->num_eqs; i++)
		if (causes & BIT(hca->eq[i].eqn))
			arbel_tavor_msix(irq, &hca->eq[i]);
	return IRQ_HANDLED;
}

const struct arbel_eq_ops arbel_tavor_eq_ops = {
	.fill_eqc = fill_eqc,
	.set_consumer = set_consumer,
	.disarm_cq = disarm_cq,
	.arm = arm_eq,
	.msix = arbel_tavor_msix,
	.intx = arbel_tavor_intx,
};
