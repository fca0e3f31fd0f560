// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Resetting a card. */
#include <linux/delay.h>
#include <linux/iopoll.h>

#include "hca/hca.h"

/* The card does not answer for a while after a reset; these waits are mthca's. */
#define RESET_QUIET_MS		1000
#define RESET_TIMEOUT_US	(10 * USEC_PER_SEC)

void arbel_restore_config(struct arbel_card *card)
{
	pci_load_saved_state(card->pdev, card->config);
	pci_restore_state(card->pdev);
}

/*
 * The PCI core writes only the registers that read back changed, and under a hypervisor no BAR
 * does. But in Tavor mode the DDR takes its address from its BAR, so write them all, as mthca does.
 */
static void restore_bars(struct pci_dev *pdev)
{
	for (int at = PCI_BASE_ADDRESS_0; at <= PCI_BASE_ADDRESS_5; at += sizeof(u32))
		pci_write_config_dword(pdev, at, pdev->saved_config_space[at / sizeof(u32)]);
}

static int await_answer(struct pci_dev *pdev)
{
	bool present;

	return read_poll_timeout(pci_device_is_present, present, present, 100 * USEC_PER_MSEC,
				 RESET_TIMEOUT_US, false, pdev);
}

/* Resets the chip and waits for @first, the part of it that is nearest to the host. */
int arbel_reset_chip(struct arbel_card *card, struct pci_dev *first)
{
	arbel_write(card->bar0 + ARBEL_RESET_OFFSET, 1);
	msleep(RESET_QUIET_MS);
	return await_answer(first);
}

/* A reset also clears configuration space. The copy that we restore has bus mastering off. */
int arbel_reset_card(struct arbel_card *card)
{
	struct pci_dev *pdev = card->pdev;
	bool locked;
	int err;

	lockdep_assert_held(&card->reset_lock);
	if (!arbel_card_answers(pdev))
		return -ENODEV;

	/* The PCI core holds this lock itself around a reset that user space asks for. */
	locked = pci_cfg_access_trylock(pdev);
	arbel_restore_config(card);
	/* At shutdown, the handler of a shared line is still in place. */
	WRITE_ONCE(card->resetting, true);
	synchronize_irq(pdev->irq);
	if (card->chip->reset)
		err = card->chip->reset(card) ?: await_answer(pdev);
	else
		err = arbel_reset_chip(card, pdev);
	if (err) {
		pci_err(pdev, "the card did not come back from its reset\n");
	} else {
		restore_bars(pdev);
		arbel_restore_config(card);
		card->needs_reset = false;
		WRITE_ONCE(card->resetting, false);
	}
	if (locked)
		pci_cfg_access_unlock(pdev);
	return err;
}
