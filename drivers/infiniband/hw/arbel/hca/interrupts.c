// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A card's set of event queues, and the interrupts that serve them. */
#include <linux/slab.h>

#include "compat.h"
#include "hca/interrupts.h"
#include "hca/numbers.h"

#define COMMAND_ENTRIES		256
/* Flushing a QP onto a failed CQ may raise an event for each WQE. This is twice the deepest QP. */
#define ASYNC_ENTRIES		65536
/* What the completion vectors after the first share between them: 8 MiB. */
#define SHARED_ENTRIES		262144

#define MAP_EQ_UNMAP		BIT(31)
#define NOP_IN_MOD		0x1f
#define NOP_TIMEOUT_MS		2000

#define MEND_ROUTING \
	"the host's interrupt routing is at fault, so try another slot, a newer BIOS, or booting with intremap=off or pci=noacpi"

#define COMMAND_EVENTS		BIT_ULL(ARBEL_EVENT_COMMAND)

/* The types that mthca asks for. Completions go where their CQ says. */
static u64 async_events(const struct arbel_hca *hca)
{
	u32 last = hca->caps.flags & ARBEL_CAP_SRQ ? ARBEL_EVENT_SRQ_LIMIT :
						     ARBEL_EVENT_QP_ACCESS_ERROR;

	return GENMASK_ULL(ARBEL_EVENT_PORT_CHANGE, ARBEL_EVENT_PATH_MIGRATED) |
	       BIT_ULL(ARBEL_EVENT_ECC) | GENMASK_ULL(last, ARBEL_EVENT_QP_INVALID_REQUEST);
}

/* The PRM layouts call this field a count and mthca a logarithm; the larger reading is safe. */
static u32 first_eqn(const struct arbel_hca *hca)
{
	return 1U << arbel_get(&hca->fw.lim, ARBEL_LIM_RSVD_EQS);
}

static u32 entries_for(const struct arbel_hca *hca, u32 i)
{
	/* An event for each CQ, and for the EQEs handled but not yet counted to the card. */
	u32 all_cqs = roundup_pow_of_two(arbel_table_room(hca, ARBEL_CQ) + 128);

	if (i == ARBEL_EQ_COMMANDS)
		return COMMAND_ENTRIES;
	if (i == ARBEL_EQ_ASYNC)
		return ASYNC_ENTRIES;
	if (&hca->eq[i] == arbel_comp_eq(hca, 0))
		return all_cqs;
	/* A vector that is full passes further CQs to the first. */
	return min_t(u32, all_cqs,
		     rounddown_pow_of_two(SHARED_ENTRIES / (hca->num_comp_vectors - 1)));
}

/* Returns the number of EQs. */
static int alloc_vectors(struct arbel_hca *hca)
{
	u32 table = hca->tables[ARBEL_TABLE_EQC].entries;
	struct arbel_trial *trial = &hca->card->trial;
	int count = ARBEL_MIN_EQS;

	if (table < first_eqn(hca) + ARBEL_MIN_EQS) {
		pci_err(hca->pdev, "the firmware offers too few event queues\n");
		return -ENODEV;
	}
	if (arbel_may_try(trial, ARBEL_MORE_VECTORS))
		count = min(table - first_eqn(hca), ARBEL_MIN_EQS - 1 + num_online_cpus());
	if (arbel_may_try(trial, ARBEL_MSI_X)) {
		count = pci_alloc_irq_vectors(hca->pdev, ARBEL_MIN_EQS, count, PCI_IRQ_MSIX);
		if (count > ARBEL_MIN_EQS)
			arbel_suspect(trial, ARBEL_MORE_VECTORS);
		if (count > 0)
			return count;
	}
	count = pci_alloc_irq_vectors(hca->pdev, 1, 1, PCI_IRQ_INTX);
	if (count < 0 && count != -ENOMEM)
		hca->remedy = MEND_ROUTING;
	return count < 0 ? count : ARBEL_MIN_EQS;
}

static bool uses_intx(const struct arbel_hca *hca)
{
	return !hca->pdev->msix_enabled;
}

static int request_vector(struct arbel_hca *hca, u32 i)
{
	struct arbel_eq *eq = &hca->eq[i];
	bool completions = i != ARBEL_EQ_ASYNC && i != ARBEL_EQ_COMMANDS;
	u32 vector = i ? i - ARBEL_MIN_EQS + 1 : 0;
	int irq = pci_irq_vector(hca->pdev, i);
	int err;

	if (!completions)
		snprintf(eq->name, sizeof(eq->name), "arbel-%s@pci:%s",
			 i == ARBEL_EQ_ASYNC ? "async" : "cmd", pci_name(hca->pdev));
	else
		snprintf(eq->name, sizeof(eq->name), "arbel-comp%u@pci:%s", vector,
			 pci_name(hca->pdev));
	err = request_irq(irq, hca->family->eq->msix, 0, eq->name, eq);
	if (err)
		return err;
	eq->irq = irq;

	/* A hint, not a managed interrupt: a CQ cannot leave a vector whose CPU goes offline. */
	if (completions) {
		eq->affinity = cpumask_of(cpumask_local_spread(vector,
							       dev_to_node(&hca->pdev->dev)));
		irq_set_affinity_and_hint(irq, eq->affinity);
	}
	return 0;
}

static void free_vectors(struct arbel_hca *hca, u32 count)
{
	while (count--) {
		irq_update_affinity_hint(hca->eq[count].irq, NULL);
		free_irq(hca->eq[count].irq, &hca->eq[count]);
	}
}

static int request_interrupts(struct arbel_hca *hca)
{
	if (uses_intx(hca))
		return request_irq(pci_irq_vector(hca->pdev, 0), hca->family->eq->intx, IRQF_SHARED,
				   KBUILD_MODNAME, hca);

	for (u32 i = 0; i < hca->num_eqs; i++) {
		int err = request_vector(hca, i);

		if (err) {
			free_vectors(hca, i);
			return err;
		}
	}
	return 0;
}

static void free_interrupts(struct arbel_hca *hca)
{
	if (uses_intx(hca))
		free_irq(pci_irq_vector(hca->pdev, 0), hca);
	else
		free_vectors(hca, hca->num_eqs);
}

static int route(struct arbel_hca *hca, u64 events, u32 i)
{
	return arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_MAP_EQ, .in_imm = events,
						   .in_mod = hca->eq[i].eqn });
}

static void unroute(struct arbel_hca *hca, u64 events, u32 i)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_MAP_EQ, .in_imm = events,
				 .in_mod = MAP_EQ_UNMAP | hca->eq[i].eqn };

	/* The card is closing, and must not route events to an EQ that has gone. */
	if (arbel_cmd_release(hca, &cmd))
		arbel_hca_stop(hca, NULL);
}

/* These hosts are known for losing messages, so the first command by event is a test. */
static int start_events(struct arbel_hca *hca)
{
	struct arbel_cmd nop = { .op = ARBEL_CMD_NOP, .in_mod = NOP_IN_MOD,
				 .timeout_ms = NOP_TIMEOUT_MS,
				 .if_no_event = "its interrupts do not reach the host" };
	int err = route(hca, async_events(hca), ARBEL_EQ_ASYNC) ?:
		  route(hca, COMMAND_EVENTS, ARBEL_EQ_COMMANDS);
	struct arbel_trial *trial = &hca->card->trial;

	if (err)
		return err;
	/* Their contexts say "armed" already, but mthca does not rely on that. */
	for (u32 i = 0; i < hca->num_eqs; i++)
		hca->family->eq->arm(&hca->eq[i]);
	if (!uses_intx(hca))
		arbel_suspect(trial, ARBEL_MSI_X);
	hca->commands.use_events = true;
	err = arbel_cmd(hca, &nop);
	if (err == -ETIMEDOUT)
		hca->remedy = MEND_ROUTING;
	if (!err && !uses_intx(hca))
		arbel_acquit(trial, ARBEL_MSI_X);
	return err;
}

static void destroy_eqs(struct arbel_hca *hca, u32 count)
{
	while (count--)
		arbel_eq_destroy(&hca->eq[count]);
}

static int create_eqs(struct arbel_hca *hca)
{
	for (u32 i = 0; i < hca->num_eqs; i++) {
		int err = arbel_eq_create(hca, &hca->eq[i], first_eqn(hca) + i, entries_for(hca, i),
					  uses_intx(hca) ? hca->caps.inta_pin :
							   ARBEL_EQ_INTR_MSIX + i);

		if (err) {
			destroy_eqs(hca, i);
			return err;
		}
	}
	return 0;
}

/* Whether or not this fails, it is arbel_hca_close() that frees the vectors. */
int arbel_interrupts_init(struct arbel_hca *hca)
{
	int err = alloc_vectors(hca);

	if (err < 0)
		return err;
	hca->num_eqs = err;
	hca->num_comp_vectors = hca->num_eqs - ARBEL_MIN_EQS + 1;

	hca->eq = kcalloc(hca->num_eqs, sizeof(*hca->eq), GFP_KERNEL);
	if (!hca->eq)
		return -ENOMEM;
	err = create_eqs(hca);
	if (err)
		goto err_free_table;
	err = request_interrupts(hca);
	if (err)
		goto err_destroy_eqs;
	err = start_events(hca);
	if (err)
		goto err_free_interrupts;
	return 0;

err_free_interrupts:
	/* Events are routed to EQs that are about to go. */
	arbel_hca_stop(hca, NULL);
	free_interrupts(hca);
err_destroy_eqs:
	destroy_eqs(hca, hca->num_eqs);
err_free_table:
	kfree(hca->eq);
	return err;
}

void arbel_interrupts_cleanup(struct arbel_hca *hca)
{
	/* Without handlers no backlog sends a command, so after this none runs. */
	for (u32 i = 0; i < hca->num_eqs; i++)
		flush_work(&hca->eq[i].work);
	hca->commands.use_events = false;
	unroute(hca, async_events(hca), ARBEL_EQ_ASYNC);
	unroute(hca, COMMAND_EVENTS, ARBEL_EQ_COMMANDS);
	free_interrupts(hca);
	destroy_eqs(hca, hca->num_eqs);
	kfree(hca->eq);
}
