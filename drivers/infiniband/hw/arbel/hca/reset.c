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

/* A reset also clears configuration space. The copy that we restore has bus mastering off. */
int arbel_reset_card(struct arbel_card *card)
{
	struct pci_dev *pdev = card->pdev;
	bool locked, present;
	int err;

	lockdep_assert_held(&card->reset_lock);
	if (pci_channel_offline(pdev) || !pci_device_is_present(pdev))
		return -ENODEV;

	/* The PCI core holds this lock itself around a reset that user space asks for. */
	locked = pci_cfg_access_trylock(pdev);
	arbel_restore_config(card);
	arbel_write(card->bar0 + ARBEL_RESET_OFFSET, 1);
	msleep(RESET_QUIET_MS);
	err = read_poll_timeout(pci_device_is_present, present, present, 100 * USEC_PER_MSEC,
				RESET_TIMEOUT_US, false, pdev);
	if (err) {
		pci_err(pdev, "the card did not come back from its reset\n");
	} else {
		arbel_restore_config(card);
		card->needs_reset = false;
	}
	if (locked)
		pci_cfg_access_unlock(pdev);
	return err;
}
