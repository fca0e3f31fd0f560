// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The doorbell records of verbs queues: one of the kernel's, or one that a process names. */
#include <linux/nospec.h>

#include "memfree/icm.h"
#include "memfree/queues.h"

static int pin_page(struct arbel_ucontext *ctx, u32 number, u64 address)
{
	struct ib_umem *umem;
	int err;

	/* Pinned for writing, or the user's next store could move to a copy that the card lacks. */
	umem = ib_umem_get_va(ctx->ib.device, address, ARBEL_DBREC_PAGE_SIZE,
			      IB_ACCESS_LOCAL_WRITE);
	if (IS_ERR(umem))
		return PTR_ERR(umem);
	err = arbel_uar_map_records(ctx->owner.hca, ctx->owner.uar, number,
				    sg_dma_address(umem->sgt_append.sgt.sgl) +
				    ib_umem_offset(umem));
	if (err)
		ib_umem_release(umem);
	else
		to_memfree_ucontext(ctx)->pages[number].umem = umem;
	return err;
}

static void release_umem(struct arbel_hca *hca, void *data)
{
	struct ib_umem *umem = *(struct ib_umem **)data;
	struct ib_device *ib = umem->ibdev;

	ib_umem_release(umem);
	put_device(&ib->dev);
}

static void unpin_page(struct arbel_ucontext *ctx, u32 number)
{
	struct ib_umem *umem = to_memfree_ucontext(ctx)->pages[number].umem;

	/* A page that leaks outlives the verbs device, which its unpinning needs. */
	get_device(&ctx->ib.device->dev);
	if (atomic_read(&ctx->leaks))
		arbel_leak(ctx->owner.hca, ARBEL_NOWHERE, release_umem, &umem, sizeof(umem));
	else
		arbel_uar_unmap_records(ctx->owner.hca, ctx->owner.uar, number, release_umem, &umem,
					sizeof(umem));
}

/*
 * Lets the card read record @index, which the process keeps in the 4 KiB at @address. The page
 * stays pinned until the context closes, unless every queue that claimed it failed to be created.
 */
static int claim(struct arbel_ucontext *ctx, u32 index, u64 address)
{
	struct arbel_memfree_ucontext *own = to_memfree_ucontext(ctx);
	u32 number = index / ARBEL_DBRECS_PER_PAGE;
	int err = 0;

	if (number >= ARBEL_RECORD_PAGES || !IS_ALIGNED(address, ARBEL_DBREC_PAGE_SIZE) ||
	    address != (unsigned long)address)
		return -EINVAL;
	number = array_index_nospec(number, ARBEL_RECORD_PAGES);

	mutex_lock(&own->lock);
	if (!own->pages[number].claims)
		err = pin_page(ctx, number, address);
	else if (own->pages[number].umem->address != address)
		err = -EINVAL;
	if (!err)
		own->pages[number].claims++;
	mutex_unlock(&own->lock);
	return err;
}

static void unclaim(struct arbel_ucontext *ctx, u32 index)
{
	u32 number = index / ARBEL_DBRECS_PER_PAGE;

	mutex_lock(&to_memfree_ucontext(ctx)->lock);
	if (!--to_memfree_ucontext(ctx)->pages[number].claims)
		unpin_page(ctx, number);
	mutex_unlock(&to_memfree_ucontext(ctx)->lock);
}

int arbel_get_record(struct arbel_owner *owner, struct arbel_record *record,
		     enum arbel_dbrec_type type, u32 user_index, u64 user_page)
{
	if (!owner->ctx)
		return arbel_record_alloc(owner->hca, record, type);
	record->index = user_index;
	return claim(owner->ctx, user_index, user_page);
}

static void release_record(struct arbel_hca *hca, void *record)
{
	arbel_record_free(hca, record);
}

void arbel_put_record(struct arbel_owner *owner, struct arbel_record *record, enum arbel_end end)
{
	if (!owner->ctx && end == ARBEL_LEAKED)
		arbel_leak(owner->hca, ARBEL_NOWHERE, release_record, record, sizeof(*record));
	else if (!owner->ctx)
		arbel_record_free(owner->hca, record);
	else if (end == ARBEL_NEVER_USED)
		unclaim(owner->ctx, record->index);
	arbel_queue_ended(owner, end);
}

/* Any context. The result may be a process's, and is not to be trusted. */
struct arbel_dbrec arbel_read_record(struct arbel_owner *owner, const struct arbel_record *record)
{
	struct arbel_user_page *page;
	struct arbel_dbrec copy;

	if (!owner->ctx)
		return data_race(*record->rec);	/* only shown */
	page = &to_memfree_ucontext(owner->ctx)->pages[record->index / ARBEL_DBRECS_PER_PAGE];
	/* Cannot fail: the record lies within the page. */
	ib_umem_copy_from(&copy, page->umem, record->index % ARBEL_DBRECS_PER_PAGE * sizeof(copy),
			  sizeof(copy));
	return copy;
}

void arbel_init_user_records(struct arbel_ucontext *ctx, struct arbel_alloc_ucontext_resp *resp)
{
	mutex_init(&to_memfree_ucontext(ctx)->lock);
	resp->uarc_size = ARBEL_RECORD_PAGES * ARBEL_DBREC_PAGE_SIZE;
}

void arbel_cleanup_user_records(struct arbel_ucontext *ctx)
{
	for (u32 number = 0; number < ARBEL_RECORD_PAGES; number++)
		if (to_memfree_ucontext(ctx)->pages[number].claims)
			unpin_page(ctx, number);
}
