// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A process's context: its doorbell page, and the page on which it learns of failures. */
#include "hca/numbers.h"
#include "verbs/ucontext.h"

static int arbel_alloc_ucontext(struct ib_ucontext *ib, struct ib_udata *udata)
{
	struct arbel_hca *hca = to_arbel_dev(ib->device)->hca;
	struct arbel_ucontext *ctx = to_arbel_ucontext(ib);
	struct arbel_alloc_ucontext_resp resp = {
		.qp_tab_size = arbel_table_size(hca, ARBEL_QP),
		.features = ARBEL_FEATURE_BASE | ARBEL_FEATURE_STATUS_PAGE,
		.rate_support = hca->caps.rate_support,
	};
	int err;

	if (arbel_hca_dead(hca))
		return -EIO;
	ctx->owner = (struct arbel_owner){ .ops = &arbel_user_ops, .hca = hca, .ctx = ctx };
	xa_init(&ctx->rings);
	if (hca->family->queues->init_ucontext)
		hca->family->queues->init_ucontext(ctx, &resp);
	err = arbel_status_create(ctx);
	if (err)
		return err;
	err = ib_respond_udata(udata, resp) ?: arbel_number_alloc(hca, ARBEL_UAR, &ctx->owner.uar);
	if (err)
		arbel_status_destroy(ctx);
	return err;
}

/* The core has destroyed the context's objects, and no mapping of its UAR is left. */
static void arbel_dealloc_ucontext(struct ib_ucontext *ib)
{
	struct arbel_ucontext *ctx = to_arbel_ucontext(ib);
	struct arbel_hca *hca = ctx->owner.hca;

	if (hca->family->queues->cleanup_ucontext)
		hca->family->queues->cleanup_ucontext(ctx);
	if (atomic_read(&ctx->leaks))
		arbel_number_leak(hca, ARBEL_UAR, ctx->owner.uar);
	arbel_number_free(hca, ARBEL_UAR, ctx->owner.uar);
	arbel_status_destroy(ctx);
}

static int arbel_mmap(struct ib_ucontext *ib, struct vm_area_struct *vma)
{
	struct arbel_ucontext *ctx = to_arbel_ucontext(ib);

	if (vma->vm_pgoff == ARBEL_MMAP_UAR) {
		phys_addr_t uar = arbel_uar_address(ctx->owner.hca, ctx->owner.uar);

		/* Uncached, not write-combined: doorbells must leave at once, and in order. */
		return rdma_user_mmap_io(ib, vma, PHYS_PFN(uar), PAGE_SIZE,
					 pgprot_noncached(vma->vm_page_prot), NULL);
	}
	if (vma->vm_pgoff != ARBEL_MMAP_STATUS || vma_pages(vma) != 1 || vma->vm_flags & VM_WRITE)
		return -EINVAL;
	/* Not through the core, which would map it by its number and hold no reference to it. */
	vm_flags_clear(vma, VM_MAYWRITE);
	WRITE_ONCE(ctx->status_mapped, true);
	return vm_insert_page(vma, vma->vm_start, virt_to_page(ctx->status));
}

/*
 * Having this operation lets the core remove the device without waiting for processes. The core
 * itself revokes what rdma_user_mmap_io() mapped.
 */
static void arbel_disassociate_ucontext(struct ib_ucontext *ib)
{
}

const struct ib_device_ops arbel_ucontext_ops = {
	.alloc_ucontext = arbel_alloc_ucontext,
	.dealloc_ucontext = arbel_dealloc_ucontext,
	.disassociate_ucontext = arbel_disassociate_ucontext,
	.mmap = arbel_mmap,
};
