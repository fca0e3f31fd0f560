// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The PCI driver: when a card starts, stops and starts again. */
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "fastreg/fastreg.h"
#include "memfree/memfree.h"
#include "tavor/tavor.h"
#include "verbs/device.h"

#define RECOVERY_ATTEMPTS	3

static bool tune_pci;
module_param(tune_pci, bool, 0644);
MODULE_PARM_DESC(tune_pci, "Raise the size of the card's read requests to the most (default 0)");

static bool take_tavor = true;
module_param(take_tavor, bool, 0644);
MODULE_PARM_DESC(take_tavor, "Drive cards in Tavor mode; 0 leaves them to ib_mthca (default 1)");

/* A card that the driver has bound, with what the layers above the HCA have of it. */
struct arbel_binding {
	struct arbel_card card;
	/* For starting and stopping. It is outermost, and held while consumers come and go. */
	struct mutex lock;
	struct arbel_extension *fastreg;
	struct arbel_dev *dev;
};

static void stop_card(struct arbel_binding *bound)
{
	lockdep_assert_held(&bound->lock);
	if (!bound->card.hca)
		return;
	if (pci_channel_offline(bound->card.pdev) || !pci_device_is_present(bound->card.pdev))
		arbel_hca_stop(bound->card.hca, "it no longer answers on the bus");
	if (bound->dev)
		arbel_verbs_remove(bound->dev);
	if (IS_ENABLED(CONFIG_INFINIBAND_ARBEL_FAST_REG) && bound->fastreg)
		arbel_fastreg_destroy(bound->fastreg);
	bound->dev = NULL;
	bound->fastreg = NULL;
	arbel_hca_close(bound->card.hca);
	pci_clear_master(bound->card.pdev);

	mutex_lock(&bound->card.reset_lock);
	arbel_hca_free(bound->card.hca);
	bound->card.hca = NULL;
	mutex_unlock(&bound->card.reset_lock);
}

static int raise_read_size(struct pci_dev *pdev)
{
	if (pci_find_capability(pdev, PCI_CAP_ID_PCIX))
		return pcix_set_mmrbc(pdev, pcix_get_max_mmrbc(pdev));
	return pcie_set_readrq(pdev, SZ_4K);
}

/* Resets the card for a new HCA, unless arbel_shutdown() may have run. */
static int renew_hca(struct arbel_binding *bound)
{
	struct pci_dev *pdev = bound->card.pdev;
	int err;

	mutex_lock(&bound->card.reset_lock);
	err = system_state > SYSTEM_RUNNING ? -ENODEV : arbel_reset_card(&bound->card);
	if (!err) {
		bound->card.hca = arbel_hca_alloc(&bound->card);
		err = bound->card.hca ? 0 : -ENOMEM;
	}
	if (!err) {
		if (tune_pci && raise_read_size(pdev))
			pci_warn(pdev, "cannot raise the read request size\n");
		pci_set_master(pdev);
	}
	mutex_unlock(&bound->card.reset_lock);
	return err;
}

/* Returns -EAGAIN if it has turned something off that may have caused the failure. */
static int try_start(struct arbel_binding *bound)
{
	const char *stage = "register the verbs device";
	struct arbel_card *card = &bound->card;
	int err = renew_hca(bound);

	if (err)
		return err;
	err = arbel_hca_start(card->hca, &stage);
	if (IS_ENABLED(CONFIG_INFINIBAND_ARBEL_FAST_REG) && !err)
		err = arbel_fastreg_create(card->hca, &bound->fastreg);
	err = err ?: arbel_verbs_add(card->hca, bound->fastreg, &bound->dev);
	if (!err)
		return 0;

	stop_card(bound);
	if (arbel_trial_fall_back(&card->trial, card->pdev, stage, err) || err == -EAGAIN)
		return -EAGAIN;
	pci_err(card->pdev, "cannot %s: %pe\n", stage, ERR_PTR(err));
	return err;
}

static int start_card(struct arbel_binding *bound)
{
	int err = -EAGAIN;

	lockdep_assert_held(&bound->lock);
	if (bound->card.hca)
		return 0;
	arbel_trial_begin(&bound->card.trial);
	/* Each option can fail with large tables and without. The firmware's counters fail once. */
	for (int i = 0; i < 2 * ARBEL_NUM_OPTIONS + 1 && err == -EAGAIN; i++)
		err = try_start(bound);
	return err;
}

static void recover(struct work_struct *work)
{
	struct arbel_binding *bound = container_of(work, struct arbel_binding, card.recovery);
	int err = -EIO;

	mutex_lock(&bound->lock);
	if (bound->card.hca && arbel_hca_dead(bound->card.hca) && system_state <= SYSTEM_RUNNING) {
		stop_card(bound);
		for (int i = 0; i < RECOVERY_ATTEMPTS && err && err != -ENODEV; i++)
			err = start_card(bound);
		if (err)
			pci_err(bound->card.pdev, "recovery failed: %pe\n", ERR_PTR(err));
		else
			pci_info(bound->card.pdev, "recovered\n");
	}
	mutex_unlock(&bound->lock);
}

static int lock_and_start(struct arbel_binding *bound)
{
	int err;

	mutex_lock(&bound->lock);
	err = start_card(bound);
	mutex_unlock(&bound->lock);
	return err;
}

static void lock_and_stop(struct pci_dev *pdev)
{
	struct arbel_binding *bound = pci_get_drvdata(pdev);

	mutex_lock(&bound->lock);
	stop_card(bound);
	mutex_unlock(&bound->lock);
}

static void arbel_remove(struct pci_dev *pdev)
{
	struct arbel_binding *bound = pci_get_drvdata(pdev);

	lock_and_stop(pdev);
	cancel_work_sync(&bound->card.recovery);
	/* The next driver may turn bus mastering on before it resets the card; mthca does. */
	mutex_lock(&bound->card.reset_lock);
	if (bound->card.needs_reset)
		arbel_reset_card(&bound->card);
	mutex_unlock(&bound->card.reset_lock);
	kfree(bound->card.config);
}

static int claim_bars(struct arbel_card *card)
{
	struct pci_dev *pdev = card->pdev;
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
	card->bar0 = devm_ioremap_resource(&pdev->dev, &pdev->resource[0]);
	return PTR_ERR_OR_ZERO(card->bar0);
}

static int take_card(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct arbel_binding *bound = devm_kzalloc(&pdev->dev, sizeof(*bound), GFP_KERNEL);
	int err;

	if (!bound)
		return -ENOMEM;
	/* driver_override can offer any device. */
	if (!id->driver_data)
		return -ENODEV;
	bound->card.pdev = pdev;
	bound->card.chip = (const struct arbel_chip *)id->driver_data;
	if (!take_tavor && bound->card.chip->family == arbel_mt23108.family) {
		pci_info(pdev, "take_tavor=0 leaves this card to ib_mthca\n");
		return -ENODEV;
	}
	INIT_WORK(&bound->card.recovery, recover);
	mutex_init(&bound->lock);
	mutex_init(&bound->card.reset_lock);
	pci_set_drvdata(pdev, bound);

	err = claim_bars(&bound->card) ?: dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (err)
		return err;
	dma_set_max_seg_size(&pdev->dev, SZ_1G);

	/* Firmware that booted from the card may have left it mastering the bus. */
	pci_clear_master(pdev);
	err = pci_save_state(pdev);
	if (err)
		return err;
	bound->card.config = pci_store_saved_state(pdev);
	if (!bound->card.config)
		return -ENOMEM;

	err = lock_and_start(bound);
	if (err)
		arbel_remove(pdev);
	return err;
}

static int arbel_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	int err = take_card(pdev, id);

	/* The PCI core tries no other driver, so our udev rule gives the card to ib_mthca. */
	if (err)
		kobject_uevent_env(&pdev->dev.kobj, KOBJ_CHANGE,
				   (char *[]){ "ARBEL_PROBE=failed", NULL });
	return err;
}

/*
 * Consumers may still be busy, and waiting for them, or for a recovery that does, could hang the
 * reboot. So the firmware is not closed but reset: after a kexec, the next driver may turn bus
 * mastering on before it resets the card, as mthca does.
 */
static void arbel_shutdown(struct pci_dev *pdev)
{
	struct arbel_binding *bound = pci_get_drvdata(pdev);

	mutex_lock(&bound->card.reset_lock);
	if (bound->card.hca)
		arbel_hca_stop(bound->card.hca, NULL);
	if (bound->card.hca || bound->card.needs_reset)
		arbel_reset_card(&bound->card);
	mutex_unlock(&bound->card.reset_lock);
}

static ssize_t proofs_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct arbel_binding *bound = dev_get_drvdata(dev);

	return arbel_trial_show(&bound->card.trial, buf);
}
static DEVICE_ATTR_RO(proofs);

static struct attribute *arbel_attrs[] = { &dev_attr_proofs.attr, NULL };
ATTRIBUTE_GROUPS(arbel);

/* The card keeps no state through a suspend, so its device goes and comes back. */
static int arbel_suspend(struct device *dev)
{
	lock_and_stop(to_pci_dev(dev));
	return 0;
}

static int arbel_resume(struct device *dev)
{
	return lock_and_start(dev_get_drvdata(dev));
}

static DEFINE_SIMPLE_DEV_PM_OPS(arbel_pm_ops, arbel_suspend, arbel_resume);

static pci_ers_result_t arbel_error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	struct arbel_binding *bound = pci_get_drvdata(pdev);

	mutex_lock(&bound->lock);
	if (bound->card.hca)
		arbel_hca_stop(bound->card.hca, "an error on the PCI bus");
	stop_card(bound);
	mutex_unlock(&bound->lock);
	return state == pci_channel_io_perm_failure ? PCI_ERS_RESULT_DISCONNECT :
						      PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t arbel_slot_reset(struct pci_dev *pdev)
{
	struct arbel_binding *bound = pci_get_drvdata(pdev);

	arbel_restore_config(&bound->card);
	return pci_device_is_present(pdev) ? PCI_ERS_RESULT_RECOVERED : PCI_ERS_RESULT_DISCONNECT;
}

static void arbel_restart(struct pci_dev *pdev)
{
	lock_and_start(pci_get_drvdata(pdev));
}

static const struct pci_error_handlers arbel_error_handlers = {
	.error_detected = arbel_error_detected,
	.slot_reset = arbel_slot_reset,
	.resume = arbel_restart,
	.reset_prepare = lock_and_stop,
	.reset_done = arbel_restart,
};

#define ARBEL_ID(vendor, device, chip) \
	{ PCI_VDEVICE(vendor, PCI_DEVICE_ID_MELLANOX_##device), (kernel_ulong_t)&(chip) }

/* The device ID alone tells the family: an Arbel has one for each kind of firmware. */
static const struct pci_device_id arbel_ids[] = {
	ARBEL_ID(MELLANOX, TAVOR, arbel_mt23108),
	ARBEL_ID(MELLANOX, ARBEL_COMPAT, arbel_mt25208_compat),
	ARBEL_ID(MELLANOX, ARBEL, arbel_mt25208),
	ARBEL_ID(MELLANOX, SINAI, arbel_mt25204),
	ARBEL_ID(MELLANOX, SINAI_OLD, arbel_mt25204),
	ARBEL_ID(TOPSPIN, TAVOR, arbel_mt23108),
	ARBEL_ID(TOPSPIN, ARBEL_COMPAT, arbel_mt25208_compat),
	ARBEL_ID(TOPSPIN, ARBEL, arbel_mt25208),
	ARBEL_ID(TOPSPIN, SINAI, arbel_mt25204),
	ARBEL_ID(TOPSPIN, SINAI_OLD, arbel_mt25204),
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
	int err = ib_register_client(&arbel_trap_client);

	if (err)
		return err;
	err = pci_register_driver(&arbel_driver);
	if (err)
		ib_unregister_client(&arbel_trap_client);
	return err;
}
module_init(arbel_init);

static void __exit arbel_exit(void)
{
	pci_unregister_driver(&arbel_driver);
	ib_unregister_client(&arbel_trap_client);
}
module_exit(arbel_exit);

MODULE_DESCRIPTION("Mellanox InfiniHost (Tavor, Arbel, Sinai) InfiniBand driver");
MODULE_LICENSE("Dual BSD/GPL");
