// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Starting a card, stopping it, and starting it again when it has failed. */
#include <linux/module.h>
#include <linux/sizes.h>

#include "fastreg/fastreg.h"
#include "service/binding.h"

#define RECOVERY_ATTEMPTS	3

#define USUAL_REMEDY \
	"power the machine off and on, try stock_behaviour=1, and then the board's last firmware"

static bool tune_pci;
module_param(tune_pci, bool, 0644);
MODULE_PARM_DESC(tune_pci, "Raise the size of the card's read requests to the most (default 0)");

static void check_presence(struct arbel_card *card)
{
	if (!arbel_card_answers(card->pdev))
		arbel_hca_stop(card->hca, ARBEL_OFF_THE_BUS);
}

static void close_card(struct arbel_binding *bound)
{
	check_presence(&bound->card);
	if (bound->dev)
		arbel_verbs_remove(bound->dev, bound->suspending);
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

static void record_reset(struct arbel_binding *bound, const char *request)
{
	struct arbel_hca *hca = bound->card.hca;
	struct arbel_reset reset = { .failure = arbel_hca_dead(hca), .cause = request };

	if (reset.failure) {
		reset.cause = hca->health.cause ?: "the driver gave it up";
		mutex_lock(&bound->card.reset_lock);
		if (!bound->card.resetting && arbel_card_answers(hca->pdev))
			arbel_read_error_buf(hca, reset.error_buf);
		mutex_unlock(&bound->card.reset_lock);
	}
	arbel_history_add(&bound->history, &reset);
	if (IS_ENABLED(CONFIG_NET_DEVLINK) && reset.failure)
		arbel_devlink_failed(bound, &reset);
}

static void stop_card(struct arbel_binding *bound, const char *request)
{
	lockdep_assert_held(&bound->lock);
	if (!bound->card.hca)
		return;
	WRITE_ONCE(bound->state, ARBEL_STOPPING);
	check_presence(&bound->card);
	record_reset(bound, request);
	arbel_notice_leaving(bound);
	close_card(bound);
	WRITE_ONCE(bound->state, ARBEL_DOWN);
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

/* @remedy is the one that the failed step knows of, or NULL. */
static int explain(struct arbel_card *card, const char *stage, int err, const char *remedy)
{
	if (!remedy && err == -ENOMEM)
		remedy = "free some memory, or set table_ram_gib=1 for smaller tables";
	if (system_state <= SYSTEM_RUNNING)
		pci_err(card->pdev, "cannot %s: %pe; %s\n", stage, ERR_PTR(err),
			remedy ?: USUAL_REMEDY);
	return err;
}

/* Returns -EAGAIN if it has turned something off that may have caused the failure. */
static int try_start(struct arbel_binding *bound)
{
	const char *stage = "register the verbs device", *remedy;
	struct arbel_card *card = &bound->card;
	int err = renew_hca(bound);

	if (err)
		return explain(card, "reset the card", err, err == -ENOMEM ? NULL : ARBEL_RESEAT);
	err = arbel_hca_start(card->hca, &stage);
	if (IS_ENABLED(CONFIG_INFINIBAND_ARBEL_FAST_REG) && !err)
		err = arbel_fastreg_create(card->hca, &bound->fastreg);
	err = err ?: arbel_verbs_add(card->hca, bound->fastreg, &bound->lasting, &bound->dev);
	if (!err)
		return 0;

	remedy = card->hca->remedy;
	close_card(bound);
	if (arbel_trial_fall_back(&card->trial, card->pdev, stage, err) || err == -EAGAIN)
		return -EAGAIN;
	return explain(card, stage, err, remedy);
}

static void introduce(struct arbel_dev *dev)
{
	const char *board = dev->hca->caps.board_id;
	char firmware[IB_FW_VERSION_NAME_MAX];
	struct arbel_hca *hca = dev->hca;

	ib_get_device_fw_str(&dev->ib, firmware);
	pci_info(hca->pdev, "%s is an %s, board %*pE, firmware %s, on %s with %u completion vector%s\n",
		 dev->ib.name, hca->card->chip->name, (int)strlen(board), board, firmware,
		 hca->pdev->msix_enabled ? "MSI-X" : "INTx", hca->num_comp_vectors,
		 hca->num_comp_vectors == 1 ? "" : "s");
}

static int start_card(struct arbel_binding *bound, int attempts)
{
	int err = -EIO;

	lockdep_assert_held(&bound->lock);
	if (bound->card.hca)
		return 0;
	WRITE_ONCE(bound->state, ARBEL_STARTING);
	while (attempts-- && err && err != -ENODEV) {
		arbel_trial_begin(&bound->card.trial);
		err = -EAGAIN;
		/* An option can fail with large tables and without, and firmware_stats once. */
		for (int i = 0; i < 2 * ARBEL_NUM_OPTIONS + 1 && err == -EAGAIN; i++)
			err = try_start(bound);
	}
	WRITE_ONCE(bound->state, err ? ARBEL_DOWN : ARBEL_RUNNING);
	if (err)
		return err;

	introduce(bound->dev);
	if (IS_ENABLED(CONFIG_NET_DEVLINK))
		arbel_devlink_started(bound);
	arbel_notice_ready(bound);
	return 0;
}

static void recover(struct work_struct *work)
{
	struct arbel_binding *bound = container_of(work, struct arbel_binding, card.recovery);
	struct pci_dev *pdev = bound->card.pdev;
	int err;

	mutex_lock(&bound->lock);
	if (bound->card.hca && arbel_hca_dead(bound->card.hca) && system_state <= SYSTEM_RUNNING) {
		stop_card(bound, NULL);
		err = start_card(bound, RECOVERY_ATTEMPTS);
		if (err)
			pci_err(pdev, "recovery failed: %pe; to try again, run: arbelctl bind %s\n",
				ERR_PTR(err), pci_name(pdev));
		else
			pci_info(pdev, "recovered\n");
	}
	mutex_unlock(&bound->lock);
}

int arbel_service_start(struct arbel_binding *bound)
{
	int err;

	mutex_lock(&bound->lock);
	err = start_card(bound, 1);
	mutex_unlock(&bound->lock);
	return err;
}

void arbel_service_stop(struct arbel_binding *bound, const char *request)
{
	mutex_lock(&bound->lock);
	stop_card(bound, request);
	mutex_unlock(&bound->lock);
}

void arbel_service_suspend(struct arbel_binding *bound)
{
	mutex_lock(&bound->lock);
	bound->suspending = true;
	stop_card(bound, "a suspend");
	bound->suspending = false;
	mutex_unlock(&bound->lock);
}

/* Stops the card by force. It stays down until it is started. */
void arbel_service_fail(struct arbel_binding *bound, const char *why)
{
	mutex_lock(&bound->lock);
	if (bound->card.hca)
		arbel_hca_stop(bound->card.hca, why);
	stop_card(bound, NULL);
	mutex_unlock(&bound->lock);
}

void arbel_service_init(struct arbel_binding *bound)
{
	INIT_WORK(&bound->card.recovery, recover);
	mutex_init(&bound->lock);
	mutex_init(&bound->card.reset_lock);
	mutex_init(&bound->history.lock);
}
