// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fast registration: making the card drop its cache for many keys at a time. */
#include "fastreg/internal.h"

/* Larger batches would save little more, and leave a queue of depth 32 idle. */
#define MAX_BATCH	16U

/*
 * An invalidation waits for others at most this many times as long as a sync takes. Where they
 * come more slowly than that, syncs cost little enough without batching.
 */
#define PATIENCE	32
#define MAX_PATIENCE_NS	(100 * NSEC_PER_MSEC)

void arbel_fastreg_sync_now(struct arbel_fastreg *fr)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_SYNC_TPT };

	/* Consumers are about to be told that their keys are dead. */
	if (arbel_cmd(fr->hca, &cmd))
		arbel_hca_stop(fr->hca, "its firmware would not drop invalidated keys");
	atomic64_inc(&fr->key_flushes);
}

u64 arbel_fastreg_ask_sync(struct arbel_fastreg *fr)
{
	lockdep_assert_held(&fr->lock);

	WRITE_ONCE(fr->pending, fr->pending + 1);
	if (fr->pending == 1)
		queue_work(fr->wq, &fr->work);
	else if (fr->pending == fr->batch)
		wake_up(&fr->wait);
	return fr->begun + 1;
}

/* Waits for a batch and syncs it. Returns with the lock held, and the sync noted as done. */
void arbel_fastreg_sync_batch(struct arbel_fastreg *fr) __acquires(&fr->lock)
{
	u64 start;
	u32 served;

	wait_event_hrtimeout(fr->wait, READ_ONCE(fr->pending) >= fr->batch,
			     min_t(u64, PATIENCE * fr->sync_ns, MAX_PATIENCE_NS));

	spin_lock_irq(&fr->lock);
	served = fr->pending;
	fr->pending = 0;
	fr->begun++;
	spin_unlock_irq(&fr->lock);

	start = ktime_get_ns();
	arbel_fastreg_sync_now(fr);
	fr->sync_ns = (7 * fr->sync_ns + ktime_get_ns() - start) / 8;

	spin_lock_irq(&fr->lock);
	fr->done = fr->begun;
	/* Wait only for as many as have just been in flight together: a single I/O never waits. */
	fr->batch = min(served + fr->pending, MAX_BATCH);
}
