// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A process's context: its doorbell page and its doorbell records. */
#include <rdma/arbel-abi.h>

#include "context.h"
#include "device.h"
#include "uar.h"
#include "ucontext.h"

/* The user ABI fixes the size of a page of records, whatever the host's page size. */
#define RECORD_PAGE_SIZE	SZ_4K
#define RECORDS_PER_PAGE	(RECORD_PAGE_SIZE / sizeof(struct arbel_dbrec))

struct arbel_user_page {
	struct ib_umem *umem;
	u64 claims;
};

static struct arbel_hca *hca_of(struct arbel_ucontext *ctx)
{
	return to_arbel_dev(ctx->ib.device)->hca;
}

static struct arbel_user_page *pin_page(struct arbel_ucontext *ctx, u32 number, u64 address)
{
	struct arbel_user_page *page;
	int err;

	page = kzalloc(sizeof(*page), GFP_KERNEL);
	if (!page)
		return ERR_PTR(-ENOMEM);

	/* Pinned for writing, or the user's next store could move to a copy that the card lacks. */
	page->umem = ib_umem_get_va(ctx->ib.device, address, RECORD_PAGE_SIZE,
				    IB_ACCESS_LOCAL_WRITE);
	if (IS_ERR(page->umem)) {
		err = PTR_ERR(page->umem);
		goto err_free;
	}
	err = xa_insert(&ctx->record_pages, number, page, GFP_KERNEL);
	if (err)
		goto err_unpin;
	err = arbel_uar_map_records(hca_of(ctx), ctx->uar, number,
				    sg_dma_address(page->umem->sgt_append.sgt.sgl) +
				    ib_umem_offset(page->umem));
	if (err)
		goto err_erase;
	return page;

err_erase:
	xa_erase(&ctx->record_pages, number);
err_unpin:
	ib_umem_release(page->umem);
err_free:
	kfree(page);
	return ERR_PTR(err);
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
	struct arbel_user_page *page = xa_erase(&ctx->record_pages, number);

	/* A page that leaks outlives the verbs device, which its unpinning needs. */
	get_device(&ctx->ib.device->dev);
	if (READ_ONCE(ctx->leaks))
		arbel_leak(hca_of(ctx), ARBEL_NOWHERE, release_umem, &page->umem,
			   sizeof(page->umem));
	else
		arbel_uar_unmap_records(hca_of(ctx), ctx->uar, number, release_umem, &page->umem,
					sizeof(page->umem));
	kfree(page);
}

int arbel_claim_record(struct arbel_ucontext *ctx, u32 index, u64 address)
{
	u32 number = index / RECORDS_PER_PAGE;
	struct arbel_user_page *page;

	if (number >= ARBEL_RECORD_PAGES || !IS_ALIGNED(address, RECORD_PAGE_SIZE) ||
	    address != (unsigned long)address)
		return -EINVAL;

	mutex_lock(&ctx->record_lock);
	page = xa_load(&ctx->record_pages, number);
	if (!page)
		page = pin_page(ctx, number, address);
	else if (page->umem->address != address)
		page = ERR_PTR(-EINVAL);
	if (!IS_ERR(page))
		page->claims++;
	mutex_unlock(&ctx->record_lock);
	return PTR_ERR_OR_ZERO(page);
}

void arbel_unclaim_record(struct arbel_ucontext *ctx, u32 index)
{
	u32 number = index / RECORDS_PER_PAGE;
	struct arbel_user_page *page;

	mutex_lock(&ctx->record_lock);
	page = xa_load(&ctx->record_pages, number);
	if (!--page->claims)
		unpin_page(ctx, number);
	mutex_unlock(&ctx->record_lock);
}

void arbel_record_read(struct arbel_ucontext *ctx, u32 index, struct arbel_dbrec *record)
{
	struct arbel_user_page *page = xa_load(&ctx->record_pages, index / RECORDS_PER_PAGE);

	/* Cannot fail: the record lies within the page. */
	ib_umem_copy_from(record, page->umem, index % RECORDS_PER_PAGE * sizeof(*record),
			  sizeof(*record));
}

static int arbel_alloc_ucontext(struct ib_ucontext *ib, struct ib_udata *udata)
{
	struct arbel_ucontext *ctx = to_arbel_ucontext(ib);
	struct arbel_hca *hca = hca_of(ctx);
	struct arbel_alloc_ucontext_resp resp = {
		.qp_tab_size = arbel_table_size(hca, ARBEL_QP),
		.uarc_size = ARBEL_RECORD_PAGES * RECORD_PAGE_SIZE,
		.features = ARBEL_FEATURE_BASE | ARBEL_FEATURE_STATUS_PAGE,
		.rate_support = hca->caps.rate_support,
	};
	int err;

	if (arbel_hca_dead(hca))
		return -EIO;
	err = ib_respond_udata(udata, resp);
	if (err)
		return err;

	mutex_init(&ctx->record_lock);
	xa_init(&ctx->record_pages);
	xa_init(&ctx->rings);
	ctx->status = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (!ctx->status)
		return -ENOMEM;
	ctx->status->present = 1;
	err = arbel_context_alloc(hca, ARBEL_UAR, &ctx->uar);
	if (err)
		free_page((unsigned long)ctx->status);
	return err;
}

/* The core has destroyed the context's objects, and no mapping of its pages is left. */
static void arbel_dealloc_ucontext(struct ib_ucontext *ib)
{
	struct arbel_ucontext *ctx = to_arbel_ucontext(ib);
	struct arbel_user_page *page;
	unsigned long number;

	xa_for_each(&ctx->record_pages, number, page)
		unpin_page(ctx, number);
	if (ctx->leaks)
		arbel_context_leak(hca_of(ctx), ARBEL_UAR, ctx->uar);
	arbel_context_free(hca_of(ctx), ARBEL_UAR, ctx->uar);
	free_page((unsigned long)ctx->status);
}

static int arbel_mmap(struct ib_ucontext *ib, struct vm_area_struct *vma)
{
	struct arbel_ucontext *ctx = to_arbel_ucontext(ib);

	/*
	 * When the device goes, the core replaces both pages with one of zeros, which is how the
	 * status changes. Doorbells then land in that page too, but none at its start.
	 */
	if (vma->vm_pgoff == ARBEL_MMAP_STATUS)
		return rdma_user_mmap_io(ib, vma, PHYS_PFN(virt_to_phys(ctx->status)), PAGE_SIZE,
					 vma->vm_page_prot, NULL);
	if (vma->vm_pgoff != ARBEL_MMAP_UAR)
		return -EINVAL;
	/* Uncached, not write-combined: providers rely on doorbells leaving at once, in order. */
	return rdma_user_mmap_io(ib, vma, PHYS_PFN(arbel_uar_address(hca_of(ctx), ctx->uar)),
				 PAGE_SIZE, pgprot_noncached(vma->vm_page_prot), NULL);
}

/*
 * Having this operation lets the core remove the device without waiting for processes. The core
 * itself revokes what rdma_user_mmap_io() mapped, which is all that we map.
 */
static void arbel_disassociate_ucontext(struct ib_ucontext *ib)
{
}

const struct ib_device_ops arbel_ucontext_ops = {
	.alloc_ucontext = arbel_alloc_ucontext,
	.dealloc_ucontext = arbel_dealloc_ucontext,
	.disassociate_ucontext = arbel_disassociate_ucontext,
	.mmap = arbel_mmap,

	INIT_RDMA_OBJ_SIZE(ib_ucontext, arbel_ucontext, ib),
};
