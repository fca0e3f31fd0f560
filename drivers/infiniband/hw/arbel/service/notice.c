// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What udev hears of a card. opensm does not notice that its device has gone: it retries its read
 * for ever, and logs each try. So our udev rules end it beforehand, and start it again afterwards.
 */
#include <linux/suspend.h>

#include "service/binding.h"

static void announce(struct pci_dev *pdev, char *news)
{
	kobject_uevent_env(&pdev->dev.kobj, KOBJ_CHANGE, (char *[]){ news, NULL });
}

/* The rule that acts on this also sets sm_timeout, so a host without it waits for nothing. */
void arbel_notice_leaving(struct arbel_binding *bound)
{
	unsigned long with_sm;

	lockdep_assert_held(&bound->lock);
	with_sm = READ_ONCE(bound->dev->ports.with_sm);
	announce(bound->card.pdev, "ARBEL_DEVICE=leaving");
	arbel_ports_await_no_sm(bound->dev, with_sm, READ_ONCE(bound->sm_timeout) * HZ);
}

void arbel_notice_ready(struct arbel_binding *bound)
{
	announce(bound->card.pdev, "ARBEL_DEVICE=ready");
}

/* The PCI core tries no other driver, so a rule gives the card to ib_mthca. */
void arbel_notice_failed_probe(struct pci_dev *pdev)
{
	announce(pdev, "ARBEL_PROBE=failed");
}

/*
 * When the card itself is suspended, udev is frozen. And a suspend may end before it gets there.
 * Waiting here for a recovery that a consumer holds up would block every other driver's notifier.
 */
static int hear_of_sleep(struct notifier_block *block, unsigned long event, void *unused)
{
	struct arbel_binding *bound = container_of(block, struct arbel_binding, sleep);

	if (event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE) {
		if (!mutex_trylock(&bound->lock)) {
			pci_warn(bound->card.pdev, "cannot suspend while the card is being reset\n");
			return notifier_from_errno(-EBUSY);
		}
		if (bound->dev)
			arbel_notice_leaving(bound);
		mutex_unlock(&bound->lock);
	} else if (event == PM_POST_SUSPEND || event == PM_POST_HIBERNATION) {
		if (READ_ONCE(bound->state) == ARBEL_RUNNING)
			arbel_notice_ready(bound);
	}
	return NOTIFY_DONE;
}

int arbel_notice_init(struct arbel_binding *bound)
{
	bound->sleep.notifier_call = hear_of_sleep;
	return register_pm_notifier(&bound->sleep);
}

void arbel_notice_cleanup(struct arbel_binding *bound)
{
	unregister_pm_notifier(&bound->sleep);
}
