// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The PCI driver: which cards it takes, and what the PCI core may ask of it. */
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "memfree/memfree.h"
#include "service/binding.h"
#include "tavor/tavor.h"

#define FIND_ADDRESS_SPACE \
	"boot with pci=realloc, turn on Above 4G Decoding in the BIOS, or try another slot"

static bool take_tavor = true;
module_param(take_tavor, bool, 0644);
MODULE_PARM_DESC(take_tavor, "Drive cards in Tavor mode; 0 leaves them to ib_mthca (default 1)");

static void release_card(struct arbel_binding *bound)
{
	arbel_service_stop(bound, "an unbind");
	cancel_work_sync(&bound->card.recovery);
	/* The next driver may turn bus mastering on before it resets the card; mthca does. */
	mutex_lock(&bound->card.reset_lock);
	if (bound->card.needs_reset)
		arbel_reset_card(&bound->card);
	mutex_unlock(&bound->card.reset_lock);
	if (IS_ENABLED(CONFIG_NET_DEVLINK) && bound->devlink)
		arbel_devlink_remove(bound);
	kfree(bound->card.config);
}

static void arbel_remove(struct pci_dev *pdev)
{
	struct arbel_binding *bound = pci_get_drvdata(pdev);

	arbel_notice_cleanup(bound);
	release_card(bound);
}

static bool has_address(struct pci_dev *pdev, int bar)
{
	return pci_resource_flags(pdev, bar) & IORESOURCE_MEM && pdev->resource[bar].parent;
}

static int claim_bars(struct arbel_card *card)
{
	struct pci_dev *pdev = card->pdev;
	struct device *dev = &pdev->dev;
	int err;

	if (!arbel_card_answers(pdev))
		return dev_err_probe(dev, -EIO, "the card reads as all ones; " ARBEL_RESEAT "\n");
	if (!has_address(pdev, 0) || !has_address(pdev, ARBEL_UAR_BAR))
		return dev_err_probe(dev, -EIO,
				     "BAR0 or BAR2 has no address; " FIND_ADDRESS_SPACE "\n");
	if (pci_resource_len(pdev, 0) != ARBEL_BAR0_SIZE)
		return dev_err_probe(dev, -EIO,
				     "BAR0 is not 1 MiB; burn the board's last firmware\n");

	err = pcim_enable_device(pdev);
	if (err)
		return dev_err_probe(dev, err, "cannot enable the card; " FIND_ADDRESS_SPACE "\n");
	for (int bar = 0; bar <= ARBEL_UAR_BAR; bar += ARBEL_UAR_BAR)
		if (!devm_request_mem_region(dev, pci_resource_start(pdev, bar),
					     pci_resource_len(pdev, bar), KBUILD_MODNAME))
			return dev_err_probe(dev, -EBUSY,
					     "BAR%d is taken; /proc/iomem says by what\n", bar);
	card->bar0 = devm_ioremap(dev, pci_resource_start(pdev, 0), ARBEL_BAR0_SIZE);
	return card->bar0 ? 0 : -ENOMEM;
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
	arbel_service_init(bound);
	pci_set_drvdata(pdev, bound);

	err = claim_bars(&bound->card);
	if (err)
		return err;
	err = dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (err)
		return dev_err_probe(&pdev->dev, err, "this slot has no DMA; try another\n");
	dma_set_max_seg_size(&pdev->dev, SZ_1G);

	/* Firmware that booted from the card may have left it mastering the bus. */
	pci_clear_master(pdev);
	err = pci_save_state(pdev);
	if (err)
		return err;
	bound->card.config = pci_store_saved_state(pdev);
	if (!bound->card.config)
		return -ENOMEM;

	if (IS_ENABLED(CONFIG_NET_DEVLINK))
		err = arbel_devlink_add(bound);
	err = err ?: arbel_service_start(bound) ?: arbel_notice_init(bound);
	if (err)
		release_card(bound);
	return err;
}

static int arbel_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	int err = take_card(pdev, id);

	if (err == -ENOMEM)
		pci_err(pdev, "the host has too little memory; free some, and bind the card again\n");
	if (err)
		arbel_notice_failed_probe(pdev);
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

/* The card keeps no state through a suspend, so its device goes and comes back. */
static int arbel_suspend(struct device *dev)
{
	arbel_service_suspend(dev_get_drvdata(dev));
	return 0;
}

static int arbel_resume(struct device *dev)
{
	return arbel_service_start(dev_get_drvdata(dev));
}

static DEFINE_SIMPLE_DEV_PM_OPS(arbel_pm_ops, arbel_suspend, arbel_resume);

static pci_ers_result_t arbel_error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	arbel_service_fail(pci_get_drvdata(pdev), "an error on the PCI bus");
	return state == pci_channel_io_perm_failure ? PCI_ERS_RESULT_DISCONNECT :
						      PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t arbel_slot_reset(struct pci_dev *pdev)
{
	struct arbel_binding *bound = pci_get_drvdata(pdev);

	arbel_restore_config(&bound->card);
	return pci_device_is_present(pdev) ? PCI_ERS_RESULT_RECOVERED : PCI_ERS_RESULT_DISCONNECT;
}

static void arbel_reset_prepare(struct pci_dev *pdev)
{
	arbel_service_stop(pci_get_drvdata(pdev), "a PCI reset");
}

static void arbel_restart(struct pci_dev *pdev)
{
	arbel_service_start(pci_get_drvdata(pdev));
}

static const struct pci_error_handlers arbel_error_handlers = {
	.error_detected = arbel_error_detected,
	.slot_reset = arbel_slot_reset,
	.resume = arbel_restart,
	.reset_prepare = arbel_reset_prepare,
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
	.dev_groups = arbel_card_groups,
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
