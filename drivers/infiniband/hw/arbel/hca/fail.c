// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Stopping a card that has failed. Every layer calls this, and it calls none of them. */
#include "hca/hca.h"

/* A failed card may hold its INTx line up, which would cost the devices that share it theirs. */
static void silence(struct pci_dev *pdev)
{
	u16 command;

	pci_clear_master(pdev);
	if (!pci_read_config_word(pdev, PCI_COMMAND, &command) && !PCI_POSSIBLE_ERROR(command))
		pci_write_config_word(pdev, PCI_COMMAND, command | PCI_COMMAND_INTX_DISABLE);
}

/**
 * arbel_hca_fail() - give the card up, and start its recovery
 * @hca: the card
 * @why: ends the sentence "stopping the card: ..."; NULL to say nothing
 *
 * Context: any. From here on the card starts no DMA, and every command fails at once.
 */
void arbel_hca_fail(struct arbel_hca *hca, const char *why)
{
	struct arbel_health *health = &hca->health;
	unsigned long flags;
	bool first;

	spin_lock_irqsave(&health->lock, flags);
	first = !health->dead;
	if (first) {
		silence(hca->pdev);
		health->cause = why;
		/* Pairs with arbel_hca_dead(), whose callers go on to free the card's memory. */
		smp_store_release(&health->dead, true);
	}
	spin_unlock_irqrestore(&health->lock, flags);
	if (!first)
		return;

	if (why)
		pci_err(hca->pdev, "stopping the card: %s\n", why);
	wake_up_all(&hca->commands.wait);
	queue_work(system_long_wq, &health->report);
}

/* As arbel_hca_fail(), but sleeps until the DMA that was under way has ended too. */
void arbel_hca_stop(struct arbel_hca *hca, const char *why)
{
	arbel_hca_fail(hca, why);
	if (READ_ONCE(hca->health.quiet))
		return;
	if (pci_device_is_present(hca->pdev))
		pci_wait_for_pending_transaction(hca->pdev);
	WRITE_ONCE(hca->health.quiet, true);
}
