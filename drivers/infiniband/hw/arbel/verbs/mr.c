// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions, among them those that hold users' rings. */
#include "verbs/mr.h"
#include "verbs/ucontext.h"

static struct arbel_hca *hca_of(struct arbel_mr *mr)
{
	return to_arbel_dev(mr->ib.device)->hca;
}

u32 arbel_mr_flags(struct arbel_hca *hca, int access)
{
	bool bind = access & IB_ACCESS_MW_BIND && hca->caps.flags & ARBEL_CAP_WINDOWS;

	return arbel_mask(ARBEL_MPT_REGION) | arbel_mask(ARBEL_MPT_LOCAL_READ) |
	       arbel_prep(ARBEL_MPT_LOCAL_WRITE, !!(access & IB_ACCESS_LOCAL_WRITE)) |
	       arbel_prep(ARBEL_MPT_REMOTE_READ, !!(access & IB_ACCESS_REMOTE_READ)) |
	       arbel_prep(ARBEL_MPT_REMOTE_WRITE, !!(access & IB_ACCESS_REMOTE_WRITE)) |
	       arbel_prep(ARBEL_MPT_ATOMIC, !!(access & IB_ACCESS_REMOTE_ATOMIC)) |
	       arbel_prep(ARBEL_MPT_BIND, bind);
}

/*
 * Until the core has given a user the handle, it may still undo the registration, and then it takes
 * no refusal. So no ring or window may hold on to the MR, though its key can be guessed.
 * The uobject has only its creator's reference until then.
 */
static bool is_handed_out(struct arbel_mr *mr)
{
	struct ib_uobject *uobject = READ_ONCE(mr->ib.uobject);

	return uobject && kref_read(&uobject->ref) > 1;
}

static int withdraw_ring(struct arbel_mr *mr)
{
	struct arbel_ucontext *ctx = mr->ring_of;
	int err = -EBUSY;

	if (!ctx)
		return 0;

	xa_lock(&ctx->rings);
	if (!mr->claims) {
		__xa_erase(&ctx->rings, arbel_key_index(hca_of(mr), mr->mkey.key));
		mr->ring_of = NULL;
		err = 0;
	}
	xa_unlock(&ctx->rings);
	return err;
}

int arbel_claim_ring(struct arbel_owner *owner, struct arbel_queue_mem *mem, u32 pdn, size_t bytes,
		     bool writable)
{
	struct arbel_mr *mr;
	int err = 0;

	xa_lock(&owner->ctx->rings);
	mr = xa_load(&owner->ctx->rings, arbel_key_index(owner->hca, mem->key));
	if (mr && is_handed_out(mr) && mr->mkey.key == mem->key && mr->attr.pdn == pdn &&
	    mr->attr.length >= bytes &&
	    (!writable || arbel_extract(ARBEL_MPT_LOCAL_WRITE, mr->attr.flags)))
		mr->claims++;
	else
		err = -EINVAL;
	xa_unlock(&owner->ctx->rings);
	mem->user = mr;
	return err;
}

void arbel_unclaim_ring(struct arbel_owner *owner, struct arbel_queue_mem *mem)
{
	xa_lock(&owner->ctx->rings);
	mem->user->claims--;
	xa_unlock(&owner->ctx->rings);
}

int arbel_mr_init(struct arbel_mr *mr, struct ib_pd *pd, u32 pages, int access)
{
	int err;

	mr->ib.device = pd->device;
	mr->access = access;
	mr->attr.pdn = to_arbel_pd(pd)->pdn;
	mr->attr.flags = arbel_mr_flags(hca_of(mr), access);

	err = arbel_mkey_alloc(hca_of(mr), &mr->mkey, pages);
	mr->ib.lkey = mr->mkey.key;
	mr->ib.rkey = mr->mkey.key;
	return err;
}

static struct arbel_mr *new_mr(struct ib_pd *pd, int access)
{
	struct arbel_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	int err;

	if (!mr)
		return ERR_PTR(-ENOMEM);

	err = arbel_mr_init(mr, pd, 0, access);
	if (err) {
		kfree(mr);
		return ERR_PTR(err);
	}
	return mr;
}

static void free_mr(struct arbel_mr *mr)
{
	arbel_mkey_free(hca_of(mr), &mr->mkey);
	ib_umem_release(mr->umem);
	kfree(mr);
}

static void release_leaked(struct arbel_hca *hca, void *data)
{
	struct arbel_mr *mr = *(struct arbel_mr **)data;
	struct ib_device *ib = mr->ib.device;

	free_mr(mr);
	put_device(&ib->dev);
}

/* The key may still work, so its pages stay pinned and its PD finds no new owner. */
static void leak_mr(struct arbel_mr *mr)
{
	get_device(&mr->ib.device->dev);
	arbel_number_leak(hca_of(mr), ARBEL_PD, mr->attr.pdn);
	arbel_leak(hca_of(mr), ARBEL_NOWHERE, release_leaked, &mr, sizeof(mr));
}

static int enable(struct arbel_mr *mr)
{
	int err = arbel_mkey_enable(hca_of(mr), &mr->mkey, &mr->attr);

	mr->enabled = !err;
	return err;
}

static int enable_ring(struct arbel_mr *mr, struct arbel_ucontext *ctx)
{
	u32 index = arbel_key_index(hca_of(mr), mr->mkey.key);
	int err;

	err = xa_reserve(&ctx->rings, index, GFP_KERNEL) ?: enable(mr);
	if (err) {
		xa_release(&ctx->rings, index);
		return err;
	}
	mr->ring_of = ctx;
	xa_store(&ctx->rings, index, mr, GFP_KERNEL);	/* reserved above, so it cannot fail */
	return 0;
}

static int take_from_card(struct arbel_mr *mr, struct arbel_pd *pd)
{
	int err = arbel_mkey_disable(hca_of(mr), &mr->mkey);

	lockdep_assert_held(&pd->window_lock);
	/* If we believed the card here, the caller would wait for ever. */
	if (err == -EBUSY && list_empty(&pd->windows))
		err = -EIO;
	mr->enabled = err;
	return err;
}

/* -EBUSY while windows are bound to an MR that its user knows of; -EIO if the card refuses. */
static int disable(struct arbel_mr *mr, struct arbel_pd *pd)
{
	int err;

	if (!mr->enabled)
		return 0;

	down_read(&pd->window_lock);
	err = take_from_card(mr, pd);
	up_read(&pd->window_lock);
	if (err != -EBUSY || is_handed_out(mr))
		return err;

	down_write(&pd->window_lock);
	arbel_revoke_windows(pd);
	err = take_from_card(mr, pd);
	up_write(&pd->window_lock);
	return err;
}

static struct ib_mr *arbel_get_dma_mr(struct ib_pd *pd, int access)
{
	struct arbel_mr *mr = new_mr(pd, access);
	int err;

	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->attr.flags |= arbel_mask(ARBEL_MPT_PHYSICAL);
	mr->attr.length = U64_MAX;
	err = enable(mr);
	if (err) {
		free_mr(mr);
		return ERR_PTR(err);
	}
	return &mr->ib;
}

/* By itself, the loop keeps its variables in registers. */
static noinline int write_translations(struct arbel_hca *hca, const struct arbel_mtt *mtt,
				       struct ib_umem *umem, unsigned long page_size)
{
	u32 room = min_t(u32, mtt->count, ARBEL_MTT_BATCH), done = 0, count = 0;
	dma_addr_t *pages = kmalloc_array(room, sizeof(*pages), GFP_KERNEL);
	struct ib_block_iter block;
	int err = 0;

	if (!pages)
		return -ENOMEM;
	rdma_umem_for_each_dma_block(umem, &block, page_size) {
		pages[count++] = rdma_block_iter_dma_address(&block);
		if (likely(count < room))
			continue;
		err = arbel_mtt_write(hca, mtt, done, pages, count);
		if (err)
			break;
		done += count;
		count = 0;
		room = min(room, mtt->count - done);
	}
	kfree(pages);
	return err;
}

/*
 * Pins the memory at @start that @attr describes, and translates it into MTT entries, with the
 * largest page size that it allows.
 */
static struct ib_umem *pin(struct arbel_mr *mr, u64 start, int access,
			   struct arbel_mkey_attr *attr, struct arbel_mtt *mtt)
{
	struct arbel_hca *hca = hca_of(mr);
	unsigned long page_size = PAGE_SIZE;
	struct ib_umem *umem;
	int err = -EINVAL;

	/* The card takes the offset within a page from the I/O address. */
	if (start != (unsigned long)start || attr->length != (size_t)attr->length ||
	    (attr->length && attr->iova + attr->length - 1 < attr->iova) ||
	    offset_in_page(start ^ attr->iova))
		return ERR_PTR(-EINVAL);

	umem = ib_umem_get_va(mr->ib.device, start, attr->length, access);
	if (IS_ERR(umem))
		return umem;

	/* An empty MR has the one page that its address lies within, as under mthca. */
	if (attr->length)
		page_size = ib_umem_find_best_pgsz(umem, hca->caps.page_sizes, attr->iova);
	if (page_size)
		err = arbel_mtt_alloc(hca, mtt, ib_umem_num_dma_blocks(umem, page_size));
	if (!err && mtt->count)
		err = write_translations(hca, mtt, umem, page_size);
	if (err) {
		arbel_mtt_free(hca, mtt);
		ib_umem_release(umem);
		return ERR_PTR(err);
	}
	attr->page_shift = ilog2(page_size);
	return umem;
}

/* The first libmthca sent no request. Its one attribute now means nothing. */
static int check_request(struct ib_udata *udata)
{
	struct mthca_reg_mr request;
	int err;

	if (!udata->inlen)
		return 0;
	err = ib_copy_validate_udata_in(udata, request, reserved);
	if (err)
		return err;
	if (request.reserved)
		return -EINVAL;
	return request.mr_attrs & ~MTHCA_MR_DMASYNC ? -EOPNOTSUPP : 0;
}

static struct ib_mr *arbel_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				       int access, ARBEL_REG_MR_PARAMS(udata))
{
	struct arbel_mr *mr;
	struct ib_umem *umem;
	int err;

	/* Some kernels let their own consumers call this, with no user data. */
	err = udata ? check_request(udata) : 0;
	if (err)
		return ERR_PTR(err);

	mr = new_mr(pd, access);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->attr.iova = access & IB_ZERO_BASED ? 0 : iova;
	mr->attr.length = length;
	umem = pin(mr, start, access, &mr->attr, &mr->mkey.mtt);
	if (IS_ERR(umem)) {
		err = PTR_ERR(umem);
		goto err_free;
	}
	mr->umem = umem;

	/* The user ABI passes a ring as the key of an MR at I/O address 0. */
	if (udata && !mr->attr.iova)
		err = enable_ring(mr, arbel_owner_of(pd->device, udata)->ctx);
	else
		err = enable(mr);
	if (err)
		goto err_free;
	return &mr->ib;

err_free:
	free_mr(mr);
	return ERR_PTR(err);
}

/* Gives the card @attr and @mtt in place of the MR's, which they hold afterwards. */
static int replace(struct arbel_mr *mr, struct arbel_mkey_attr *attr, struct arbel_mtt *mtt)
{
	swap(mr->attr, *attr);
	if (mtt)
		swap(mr->mkey.mtt, *mtt);
	return enable(mr);
}

/* The key stays the same. On failure the MR is as it was, unless the card refuses that too. */
static struct ib_mr *arbel_rereg_user_mr(struct ib_mr *ib, int what, u64 start, u64 length,
					 u64 iova, int access, struct ib_pd *pd,
					 struct ib_udata *udata)
{
	struct arbel_mr *mr = to_arbel_mr(ib);
	struct arbel_mkey_attr attr = mr->attr;
	struct ib_umem *umem = NULL;
	struct arbel_mtt mtt = {};
	int err;

	if (what & IB_MR_REREG_PD)
		attr.pdn = to_arbel_pd(pd)->pdn;
	if (!(what & IB_MR_REREG_ACCESS))
		access = mr->access;
	if (what & IB_MR_REREG_TRANS) {
		attr.length = length;
	} else {
		start = mr->umem->address;
		iova = mr->access & IB_ZERO_BASED ? start : attr.iova;
	}
	attr.flags = arbel_mr_flags(hca_of(mr), access);
	attr.iova = access & IB_ZERO_BASED ? 0 : iova;

	/*
	 * Pages pinned for reading may be shared with others, so they must be pinned anew for
	 * writing. And the page size that an MR can use depends on its I/O address.
	 */
	if (what & IB_MR_REREG_TRANS || (ib_access_writable(access) && !mr->umem->writable) ||
	    attr.iova != mr->attr.iova) {
		umem = pin(mr, start, access, &attr, &mtt);
		if (IS_ERR(umem))
			return ERR_CAST(umem);
	}

	err = withdraw_ring(mr) ?: disable(mr, to_arbel_pd(ib->pd));
	if (!err) {
		err = replace(mr, &attr, umem ? &mtt : NULL);
		if (err)
			replace(mr, &attr, umem ? &mtt : NULL);
		else if (umem)
			swap(mr->umem, umem);
	}
	if (!err)
		mr->access = access;

	if (umem) {
		arbel_mtt_free(hca_of(mr), &mtt);
		ib_umem_release(umem);
	}
	return err ? ERR_PTR(err) : NULL;
}

/* Refuses only while a window or a queue of the same context lives in the MR. */
int arbel_dereg_mr(struct ib_mr *ib, struct ib_udata *udata)
{
	struct arbel_mr *mr = to_arbel_mr(ib);
	int err = withdraw_ring(mr) ?: disable(mr, to_arbel_pd(ib->pd));

	if (err == -EBUSY)
		return err;
	if (err)
		leak_mr(mr);
	else
		free_mr(mr);
	return 0;
}

const struct ib_device_ops arbel_mr_ops = {
	.dereg_mr = arbel_dereg_mr,
	.get_dma_mr = arbel_get_dma_mr,
	.reg_user_mr = arbel_reg_user_mr,
	.rereg_user_mr = arbel_rereg_user_mr,
};
