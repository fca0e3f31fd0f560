// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fast registration: turning it on, and the verbs that it takes over. */
#include <linux/module.h>

#include "fastreg/fastreg.h"
#include "fastreg/internal.h"

static bool fast_reg;
module_param(fast_reg, bool, 0444);
MODULE_PARM_DESC(fast_reg, "Emulate fast registration, for NFS, NVMe-oF, iSER, SRP and RDS");

static void sync_work(struct work_struct *work)
{
	struct arbel_fastreg *fr = container_of(work, struct arbel_fastreg, work);

	arbel_fastreg_sync_batch(fr);
	arbel_fast_mr_install_deferred(fr);
	spin_unlock_irq(&fr->lock);
	arbel_fastreg_release(fr);
}

static int query_device(struct ib_device *ib, struct ib_device_attr *attr, struct ib_udata *udata)
{
	int err = arbel_query_device(ib, attr, udata);

	attr->device_cap_flags |= IB_DEVICE_MEM_MGT_EXTENSIONS;
	attr->max_fast_reg_page_list_len = ARBEL_FASTREG_MAX_PAGES;
	return err;
}

static const struct ib_device_ops ops = {
	.alloc_mr = arbel_fastreg_alloc_mr,
	.create_qp = arbel_fastreg_create_qp,
	.dereg_mr = arbel_fastreg_dereg_mr,
	.destroy_qp = arbel_fastreg_destroy_qp,
	.map_mr_sg = arbel_fastreg_map_mr_sg,
	.modify_qp = arbel_fastreg_modify_qp,
	.post_send = arbel_fastreg_post_send,
	.query_device = query_device,
};

static const struct arbel_counter counters[] = {
	ARBEL_COUNTER(arbel_fastreg, fast_registrations),
	ARBEL_COUNTER(arbel_fastreg, invalidations),
	ARBEL_COUNTER(arbel_fastreg, key_flushes),
	{}
};

int arbel_fastreg_create(struct arbel_hca *hca, struct arbel_extension **result)
{
	struct arbel_fastreg *fr;

	if (!fast_reg || hca->card->trial.as_stock)
		return 0;
	/* Consumers change a key's low byte, which would then name another MPT entry. */
	if (!hca->caps.low_key_tags) {
		pci_warn(hca->pdev, "fast_reg has no effect here: it needs mem-free firmware\n");
		return 0;
	}
	fr = kzalloc(sizeof(*fr), GFP_KERNEL);
	if (!fr)
		return -ENOMEM;
	/* Writing dirty pages back may wait for a sync. */
	fr->wq = alloc_ordered_workqueue("arbel-keys", WQ_MEM_RECLAIM | WQ_HIGHPRI);
	if (!fr->wq) {
		kfree(fr);
		return -ENOMEM;
	}

	fr->extension = (struct arbel_extension){ &ops, counters };
	fr->hca = hca;
	fr->batch = 1;
	INIT_WORK(&fr->work, sync_work);
	init_waitqueue_head(&fr->wait);
	xa_init(&fr->mrs);
	spin_lock_init(&fr->lock);
	INIT_LIST_HEAD(&fr->deferred);
	INIT_LIST_HEAD(&fr->gated);
	*result = &fr->extension;
	return 0;
}

void arbel_fastreg_destroy(struct arbel_extension *extension)
{
	struct arbel_fastreg *fr = container_of(extension, struct arbel_fastreg, extension);

	destroy_workqueue(fr->wq);
	kfree(fr);
}
