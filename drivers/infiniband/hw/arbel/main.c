// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The PCI driver: when a card starts, stops and starts again. */
#include <linux/delay.h>
#include <linux/dma-mapping.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "hca.h"
#include "uar.h"
#include "verbs.h"

/* The card does not answer for a while after a reset; these waits are mthca's. */
#define RESET_QUIET_MS		1000
#define RESET_TIMEOUT_US	(10 * USEC_PER_SEC)

#define RECOVERY_ATTEMPTS	3

static bool tune_pci;
module_param(tune_pci, bool, 0644);
MODULE_PARM_DESC(tune_pci, "Raise the PCIe read request size to 4096 bytes (default 0)");

struct arbel_card {
	struct arbel_slot slot;
	struct pci_saved_state *config;
	struct mutex lock;	/* what follows; outermost, held while consumers come and go */
	struct arbel_dev *dev;
	/* Held around a reset, and with @lock to change @hca. Its holders wait for no consumer. */
	struct mutex reset_lock;
	struct arbel_hca *hca;
};

static void restore_config(struct arbel_card *card)
{
	pci_load_saved_state(card->slot.pdev, card->config);
	pci_restore_state(card->slot.pdev);
}

/* A reset also clears configuration space. The copy that we restore has bus mastering off. */
static int reset_card(struct arbel_card *card)
{
	struct pci_dev *pdev = card->slot.pdev;
	bool locked, present;
	int err;

	lockdep_assert_held(&card->reset_lock);
	if (pci_channel_offline(pdev) || !pci_device_is_present(pdev))
		return -ENODEV;

	/* The PCI core holds this lock itself around a reset that user space asks for. */
	locked = pci_cfg_access_trylock(pdev);
	restore_config(card);
	arbel_write(card->slot.bar0 + ARBEL_RESET_OFFSET, 1);
	msleep(RESET_QUIET_MS);
	err = read_poll_timeout(pci_device_is_present, present, present, 100 * USEC_PER_MSEC,
				RESET_TIMEOUT_US, false, pdev);
	if (err) {
		pci_err(pdev, "the card did not come back from its reset\n");
	} else {
		restore_config(card);
		card->slot.needs_reset = false;
	}
	if (locked)
		pci_cfg_access_unlock(pdev);
	return err;
}

static void stop_card(struct arbel_card *card)
{
	lockdep_assert_held(&card->lock);
	if (!card->hca)
		return;
	if (pci_channel_offline(card->slot.pdev) || !pci_device_is_present(card->slot.pdev))
		arbel_hca_stop(card->hca, "it no longer answers on the bus");
	if (card->dev)
		arbel_verbs_remove(card->dev);
	card->dev = NULL;
	arbel_hca_close(card->hca);
	pci_clear_master(card->slot.pdev);

	mutex_lock(&card->reset_lock);
	arbel_hca_free(card->hca);
	card->hca = NULL;
	mutex_unlock(&card->reset_lock);
}

/* Resets the card for a new life, unless arbel_shutdown() may have run. */
static int begin_life(struct arbel_card *card)
{
	struct pci_dev *pdev = card->slot.pdev;
	int err;

	mutex_lock(&card->reset_lock);
	err = system_state > SYSTEM_RUNNING ? -ENODEV : reset_card(card);
	if (!err) {
		card->hca = arbel_hca_alloc(&card->slot);
		err = card->hca ? 0 : -ENOMEM;
	}
	if (!err) {
		if (tune_pci && pcie_set_readrq(pdev, SZ_4K))
			pci_warn(pdev, "cannot raise the read request size\n");
		pci_set_master(pdev);
	}
	mutex_unlock(&card->reset_lock);
	return err;
}

/* Returns -EAGAIN if it has turned something off that may have caused the failure. */
static int try_start(struct arbel_card *card)
{
	const char *stage = "register the verbs device";
	struct arbel_slot *slot = &card->slot;
	int err = begin_life(card);

	if (err)
		return err;
	err = arbel_hca_start(card->hca, &stage);
	if (!err) {
		struct arbel_dev *dev = arbel_verbs_add(card->hca);

		if (!IS_ERR(dev)) {
			card->dev = dev;
			return 0;
		}
		err = PTR_ERR(dev);
	}

	stop_card(card);
	if (arbel_trial_fall_back(&slot->trial, slot->pdev, stage, err) || err == -EAGAIN)
		return -EAGAIN;
	pci_err(slot->pdev, "cannot %s: %pe\n", stage, ERR_PTR(err));
	return err;
}

static int start_card(struct arbel_card *card)
{
	int err = -EAGAIN;

	lockdep_assert_held(&card->lock);
	if (card->hca)
		return 0;
	arbel_trial_begin(&card->slot.trial);
	/* Each option can fail once, and so can the firmware's counters. */
	for (int i = 0; i < ARBEL_NUM_OPTIONS + 2 && err == -EAGAIN; i++)
		err = try_start(card);
	return err;
}

static void recover(struct work_struct *work)
{
	struct arbel_card *card = container_of(work, struct arbel_card, slot.recovery);
	int err = -EIO;

	mutex_lock(&card->lock);
	if (card->hca && arbel_hca_dead(card->hca) && system_state <= SYSTEM_RUNNING) {
		stop_card(card);
		for (int i = 0; i < RECOVERY_ATTEMPTS && err && err != -ENODEV; i++)
			err = start_card(card);
		if (err)
			pci_err(card->slot.pdev, "recovery failed: %pe\n", ERR_PTR(err));
		else
			pci_info(card->slot.pdev, "recovered\n");
	}
	mutex_unlock(&card->lock);
}

static int lock_and_start(struct arbel_card *card)
{
	int err;

	mutex_lock(&card->lock);
	err = start_card(card);
	mutex_unlock(&card->lock);
	return err;
}

static void lock_and_stop(struct arbel_card *card)
{
	mutex_lock(&card->lock);
	stop_card(card);
	mutex_unlock(&card->lock);
}

static void release_card(struct arbel_card *card)
{
	lock_and_stop(card);
	cancel_work_sync(&card->slot.recovery);
	/* The next driver may turn bus mastering on before it resets the card; mthca does. */
	mutex_lock(&card->reset_lock);
	if (card->slot.needs_reset)
		reset_card(card);
	mutex_unlock(&card->reset_lock);
	kfree(card->config);
}

static int claim_bars(struct arbel_slot *slot)
{
	struct pci_dev *pdev = slot->pdev;
	int err;

	if (pci_resource_len(pdev, 0) != ARBEL_BAR0_SIZE ||
	    !(pci_resource_flags(pdev, 0) & pci_resource_flags(pdev, ARBEL_UAR_BAR) &
	      IORESOURCE_MEM))
		return dev_err_probe(&pdev->dev, -ENODEV, "BAR0 or BAR2 is missing or misshapen\n");

	err = pcim_enable_device(pdev);
	if (err)
		return dev_err_probe(&pdev->dev, err, "cannot enable the device\n");
	if (!devm_request_mem_region(&pdev->dev, pci_resource_start(pdev, ARBEL_UAR_BAR),
				     pci_resource_len(pdev, ARBEL_UAR_BAR), KBUILD_MODNAME))
		return dev_err_probe(&pdev->dev, -EBUSY, "BAR2 is taken\n");
	slot->bar0 = devm_ioremap_resource(&pdev->dev, &pdev->resource[0]);
	return PTR_ERR_OR_ZERO(slot->bar0);
}

static int take_card(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct arbel_card *card = devm_kzalloc(&pdev->dev, sizeof(*card), GFP_KERNEL);
	int err;

	if (!card)
		return -ENOMEM;
	card->slot.pdev = pdev;
	card->slot.sinai = id->device != PCI_DEVICE_ID_MELLANOX_ARBEL;
	INIT_WORK(&card->slot.recovery, recover);
	mutex_init(&card->lock);
	mutex_init(&card->reset_lock);
	pci_set_drvdata(pdev, card);

	err = claim_bars(&card->slot) ?: dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (err)
		return err;
	dma_set_max_seg_size(&pdev->dev, SZ_1G);

	/* Firmware that booted from the card may have left it mastering the bus. */
	pci_clear_master(pdev);
	err = pci_save_state(pdev);
	if (err)
		return err;
	card->config = pci_store_saved_state(pdev);
	if (!card->config)
		return -ENOMEM;

	err = lock_and_start(card);
	if (err)
		release_card(card);
	return err;
}

static int arbel_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	int err = take_card(pdev, id);

	/* The PCI core offers the card to no other driver, so our udev rule gives it to ib_mthca. */
	if (err)
		kobject_uevent_env(&pdev->dev.kobj, KOBJ_CHANGE,
				   (char *[]){ "ARBEL_PROBE=failed", NULL });
	return err;
}

static void arbel_remove(struct pci_dev *pdev)
{
	release_card(pci_get_drvdata(pdev));
}

/*
 * Consumers may still be busy, and waiting for them, or for a recovery that does, could hang the
 * reboot. So the firmware is not closed but reset: after a kexec, the next driver may turn bus
 * mastering on before it resets the card, as mthca does.
 */
static void arbel_shutdown(struct pci_dev *pdev)
{
	struct arbel_card *card = pci_get_drvdata(pdev);

	mutex_lock(&card->reset_lock);
	if (card->hca)
		arbel_hca_stop(card->hca, NULL);
	if (card->hca || card->slot.needs_reset)
		reset_card(card);
	mutex_unlock(&card->reset_lock);
}

static ssize_t proofs_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct arbel_card *card = dev_get_drvdata(dev);

	return arbel_trial_show(&card->slot.trial, buf);
}
static DEVICE_ATTR_RO(proofs);

static struct attribute *arbel_attrs[] = { &dev_attr_proofs.attr, NULL };
ATTRIBUTE_GROUPS(arbel);

/* The card keeps no state through a suspend, so its device goes and comes back. */
static int arbel_suspend(struct device *dev)
{
	lock_and_stop(dev_get_drvdata(dev));
	return 0;
}

static int arbel_resume(struct device *dev)
{
	return lock_and_start(dev_get_drvdata(dev));
}

static DEFINE_SIMPLE_DEV_PM_OPS(arbel_pm_ops, arbel_suspend, arbel_resume);

static pci_ers_result_t arbel_error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	struct arbel_card *card = pci_get_drvdata(pdev);

	mutex_lock(&card->lock);
	if (card->hca)
		arbel_hca_stop(card->hca, "an error on the PCI bus");
	stop_card(card);
	mutex_unlock(&card->lock);
	return state == pci_channel_io_perm_failure ? PCI_ERS_RESULT_DISCONNECT :
						      PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t arbel_slot_reset(struct pci_dev *pdev)
{
	restore_config(pci_get_drvdata(pdev));
	return pci_device_is_present(pdev) ? PCI_ERS_RESULT_RECOVERED : PCI_ERS_RESULT_DISCONNECT;
}

static void arbel_reset_prepare(struct pci_dev *pdev)
{
	lock_and_stop(pci_get_drvdata(pdev));
}

static void arbel_restart(struct pci_dev *pdev)
{
	lock_and_start(pci_get_drvdata(pdev));
}

static const struct pci_error_handlers arbel_error_handlers = {
	.error_detected = arbel_error_detected,
	.slot_reset = arbel_slot_reset,
	.resume = arbel_restart,
	.reset_prepare = arbel_reset_prepare,
	.reset_done = arbel_restart,
};

/* The mem-free cards only. Tavor, and an Arbel on Tavor's firmware, stay with ib_mthca. */
static const struct pci_device_id arbel_ids[] = {
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_ARBEL) },
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_SINAI) },
	{ PCI_VDEVICE(MELLANOX, PCI_DEVICE_ID_MELLANOX_SINAI_OLD) },
	{ PCI_VDEVICE(TOPSPIN, PCI_DEVICE_ID_MELLANOX_ARBEL) },
	{ PCI_VDEVICE(TOPSPIN, PCI_DEVICE_ID_MELLANOX_SINAI) },
	{ PCI_VDEVICE(TOPSPIN, PCI_DEVICE_ID_MELLANOX_SINAI_OLD) },
	{}
};
MODULE_DEVICE_TABLE(pci, arbel_ids);

static struct pci_driver arbel_driver = {
	.name = KBUILD_MODNAME,
	.id_table = arbel_ids,
	.probe = arbel_probe,
	.remove = arbel_remove,
	.shutdown = arbel_shutdown,
	.dev_groups = arbel_groups,
	.driver.pm = pm_sleep_ptr(&arbel_pm_ops),
	.err_handler = &arbel_error_handlers,
};

static int __init arbel_init(void)
{
	int err = arbel_verbs_init();

	if (err)
		return err;
	err = pci_register_driver(&arbel_driver);
	if (err)
		arbel_verbs_exit();
	return err;
}
module_init(arbel_init);

static void __exit arbel_exit(void)
{
	pci_unregister_driver(&arbel_driver);
	arbel_verbs_exit();
}
module_exit(arbel_exit);

MODULE_DESCRIPTION("Mellanox InfiniHost III (Arbel, Sinai) InfiniBand driver");
MODULE_LICENSE("Dual BSD/GPL");
