// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fast registration: turning it on, and flushing the card's cache for many keys at a time. */
#include <linux/module.h>

#include "device.h"

/* Larger batches would save little more, and leave a queue of depth 32 idle. */
#define MAX_BATCH	16U

/*
 * An invalidation waits for others at most this many times as long as a flush takes. Where they
 * come more slowly than that, flushes cost little enough without batching.
 */
#define PATIENCE	32
#define MAX_PATIENCE_NS	(100 * NSEC_PER_MSEC)

static bool fast_reg;
module_param(fast_reg, bool, 0444);
MODULE_PARM_DESC(fast_reg, "Emulate fast registration, for NFS, NVMe-oF, iSER, SRP and RDS");

void arbel_fastreg_flush_now(struct arbel_dev *dev)
{
	/* Consumers are about to be told that their keys are dead. */
	if (arbel_cmd(dev->hca, &(struct arbel_cmd){ .op = ARBEL_CMD_SYNC_TPT }))
		arbel_hca_stop(dev->hca, "its firmware would not drop invalidated keys");
	atomic64_inc(&dev->fastreg.stats.key_flushes);
}

u64 arbel_fastreg_ask_flush(struct arbel_fastreg *fr)
{
	lockdep_assert_held(&fr->lock);

	WRITE_ONCE(fr->pending, fr->pending + 1);
	if (fr->pending == 1)
		queue_work(fr->wq, &fr->work);
	else if (fr->pending == fr->batch)
		wake_up(&fr->wait);
	return fr->begun + 1;
}

static void flush_batch(struct work_struct *work)
{
	struct arbel_dev *dev = container_of(work, struct arbel_dev, fastreg.work);
	struct arbel_fastreg *fr = &dev->fastreg;
	u64 start;
	u32 served;

	wait_event_hrtimeout(fr->wait, READ_ONCE(fr->pending) >= fr->batch,
			     min_t(u64, PATIENCE * fr->flush_ns, MAX_PATIENCE_NS));

	spin_lock_irq(&fr->lock);
	served = fr->pending;
	fr->pending = 0;
	fr->begun++;
	spin_unlock_irq(&fr->lock);

	start = ktime_get_ns();
	arbel_fastreg_flush_now(dev);
	fr->flush_ns = (7 * fr->flush_ns + ktime_get_ns() - start) / 8;

	spin_lock_irq(&fr->lock);
	fr->done = fr->begun;
	/* Wait only for as many as have just been in flight together: a lone I/O never waits. */
	fr->batch = min(served + fr->pending, MAX_BATCH);
	arbel_fast_mr_install_deferred(fr);
	spin_unlock_irq(&fr->lock);

	arbel_fastreg_release(fr);
}

int arbel_fastreg_init(struct arbel_dev *dev)
{
	struct arbel_fastreg *fr = &dev->fastreg;

	if (!fast_reg || dev->hca->slot->trial.as_stock)
		return 0;

	INIT_WORK(&fr->work, flush_batch);
	init_waitqueue_head(&fr->wait);
	xa_init(&fr->regions);
	spin_lock_init(&fr->lock);
	INIT_LIST_HEAD(&fr->deferred);
	INIT_LIST_HEAD(&fr->gated);
	fr->batch = 1;

	/* Writing dirty pages back may wait for a flush. */
	fr->wq = alloc_ordered_workqueue("arbel-keys", WQ_MEM_RECLAIM | WQ_HIGHPRI);
	if (!fr->wq)
		return -ENOMEM;

	ib_set_device_ops(&dev->ib, &arbel_fastreg_ops);
	return 0;
}

void arbel_fastreg_cleanup(struct arbel_dev *dev)
{
	if (arbel_fastreg_on(&dev->fastreg))
		destroy_workqueue(dev->fastreg.wq);
}
