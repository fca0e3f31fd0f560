// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Fast registration: the MRs. Their MPT entries are edited in the way that mthca's FMRs were. The
 * status says software while an entry is invalid or being written, and hardware once it is whole.
 */
#include "fastreg/internal.h"
#include "memfree/icm.h"
#include "verbs/mr.h"

struct arbel_fast_mr {
	struct arbel_mr mr;		/* first, since verbs/mr.c frees it */
	struct arbel_mpt *entry;

	/* What the consumer last mapped. */
	dma_addr_t *pages;
	u32 num_pages;
	u32 page_size, offset;
	u64 length;

	/* As of the WRs posted so far. */
	bool valid;
	u64 sync;			/* after this one, the card has none of the old keys */
	struct list_head deferred;
};

static struct arbel_fast_mr *to_fast_mr(struct ib_mr *ib)
{
	static_assert(!offsetof(struct arbel_fast_mr, mr));
	return container_of(ib, struct arbel_fast_mr, mr.ib);
}

/* The status shares its word with the rights, so one store changes both. */
static void set_status(struct arbel_fast_mr *fmr, u32 status)
{
	WRITE_ONCE(*arbel_word(fmr->entry, ARBEL_MPT_STATUS),
		   cpu_to_be32(fmr->mr.attr.flags | arbel_mask(ARBEL_MPT_M_IO) |
			       arbel_prep(ARBEL_MPT_STATUS, status)));
}

static void hide(struct arbel_fast_mr *fmr)
{
	set_status(fmr, ARBEL_MPT_STATUS_SW);
	/* The status before the SYNC_TPT, or the card could cache the valid entry again. */
	dma_wmb();
}

static void install(struct arbel_fast_mr *fmr)
{
	struct arbel_hca *hca = to_arbel_dev(fmr->mr.ib.device)->hca;
	struct arbel_mr *mr = &fmr->mr;
	struct arbel_mpt mpt;

	/* The table is in host memory, so this neither sleeps nor fails. */
	arbel_mtt_write(hca, &mr->mkey.mtt, 0, fmr->pages, fmr->num_pages);

	/* Firmware keeps state of its own in the words after these. */
	arbel_mkey_describe(hca, &mr->mkey, &mr->attr, &mpt);
	memcpy(&fmr->entry->word[1], &mpt.word[1],
	       (arbel_word(&mpt, ARBEL_MPT_LKEY) - &mpt.word[1]) * sizeof(__be32));
	arbel_set(fmr->entry, ARBEL_MPT_LKEY, arbel_key_to_hw(mr->mkey.key));

	/* Translations and bounds before the status, or the card could mix two mappings. */
	dma_wmb();
	set_status(fmr, ARBEL_MPT_STATUS_HW);
}

void arbel_fast_mr_install_deferred(struct arbel_fastreg *fr)
{
	struct arbel_fast_mr *fmr, *next;

	list_for_each_entry_safe(fmr, next, &fr->deferred, deferred) {
		if (fmr->sync <= fr->done) {
			list_del_init(&fmr->deferred);
			install(fmr);
		}
	}
}

/* A consumer owns the low byte of a key. */
static bool is_key_of(struct arbel_fast_mr *fmr, u32 key)
{
	return (key ^ fmr->mr.mkey.key) <= U8_MAX;
}

/* Consumers may move a mapped MR or shorten it, but not out of the bytes that they mapped. */
static bool within_mapping(struct arbel_fast_mr *fmr)
{
	const struct ib_mr *ib = &fmr->mr.ib;

	return fmr->num_pages && ib->page_size == fmr->page_size && ib->length <= fmr->length &&
	       (ib->iova & (fmr->page_size - 1)) == fmr->offset &&
	       (!ib->length || ib->length - 1 <= ~ib->iova);
}

bool arbel_fast_mr_register(struct ib_pd *pd, const struct ib_reg_wr *wr, u64 *sync)
{
	struct arbel_fastreg *fr = arbel_fastreg_of(pd->device);
	struct arbel_fast_mr *fmr;
	struct arbel_mr *mr;

	if (wr->mr->pd != pd || !to_arbel_mr(wr->mr)->fast)
		return false;
	fmr = to_fast_mr(wr->mr);
	if (fmr->valid || !is_key_of(fmr, wr->key) || !within_mapping(fmr))
		return false;

	mr = &fmr->mr;
	mr->mkey.key = wr->key;
	mr->attr.flags = arbel_mr_flags(fr->hca, wr->access & ~IB_ACCESS_MW_BIND);
	mr->attr.iova = mr->ib.iova;
	mr->attr.length = mr->ib.length;
	mr->attr.page_shift = ilog2(fmr->page_size);
	fmr->valid = true;

	/* An old key that is still cached would reach the new pages. */
	if (fmr->sync > fr->done)
		list_add_tail(&fmr->deferred, &fr->deferred);
	else
		install(fmr);

	atomic64_inc(&fr->fast_registrations);
	*sync = fmr->sync;
	return true;
}

/* True if the card may have cached the entry. */
static bool withdraw(struct arbel_fast_mr *fmr)
{
	bool installed = fmr->valid && list_empty(&fmr->deferred);

	if (installed)
		hide(fmr);
	list_del_init(&fmr->deferred);
	fmr->valid = false;
	return installed;
}

/* As in hardware that has the operation, an MR that is invalid already is no error. */
bool arbel_fast_mr_invalidate(struct ib_pd *pd, u32 key, u64 *sync)
{
	struct arbel_fastreg *fr = arbel_fastreg_of(pd->device);
	struct arbel_fast_mr *fmr = xa_load(&fr->mrs, arbel_key_index(fr->hca, key));

	if (!fmr || fmr->mr.attr.pdn != to_arbel_pd(pd)->pdn || !is_key_of(fmr, key) ||
	    (fmr->valid && key != fmr->mr.mkey.key))
		return false;

	if (withdraw(fmr))
		fmr->sync = arbel_fastreg_ask_sync(fr);

	atomic64_inc(&fr->invalidations);
	*sync = fmr->sync;
	return true;
}

/* Leaves the MPT entry software's and uncached, which is how mthca freed an FMR. */
int arbel_fastreg_dereg_mr(struct ib_mr *ib, struct ib_udata *udata)
{
	if (to_arbel_mr(ib)->fast) {
		struct arbel_fastreg *fr = arbel_fastreg_of(ib->device);
		struct arbel_fast_mr *fmr = to_fast_mr(ib);
		bool cached;

		xa_erase(&fr->mrs, arbel_key_index(fr->hca, fmr->mr.mkey.key));
		spin_lock_irq(&fr->lock);
		cached = withdraw(fmr) || fmr->sync > fr->done;
		spin_unlock_irq(&fr->lock);

		if (cached)
			arbel_fastreg_sync_now(fr);
		kfree(fmr->pages);
	}
	return arbel_dereg_mr(ib, udata);
}

/* Shows the card the entry once, so that firmware sets up its part of it, and takes it back. */
static int introduce(struct arbel_fast_mr *fmr)
{
	struct arbel_fastreg *fr = arbel_fastreg_of(fmr->mr.ib.device);
	struct arbel_mr *mr = &fmr->mr;
	int err;

	mr->attr.page_shift = ilog2(fr->hca->caps.min_page_size);
	err = arbel_mkey_enable(fr->hca, &mr->mkey, &mr->attr);
	if (err)
		return err;

	fmr->entry = arbel_icm_entry(fr->hca, ARBEL_TABLE_MPT,
				     arbel_key_index(fr->hca, mr->mkey.key));
	hide(fmr);
	arbel_fastreg_sync_now(fr);
	return 0;
}

struct ib_mr *arbel_fastreg_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct arbel_fastreg *fr = arbel_fastreg_of(pd->device);
	struct arbel_fast_mr *fmr;
	int err = -ENOMEM;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_pages || max_pages > ARBEL_FASTREG_MAX_PAGES)
		return ERR_PTR(-EINVAL);

	fmr = kzalloc(sizeof(*fmr), GFP_KERNEL);
	if (!fmr)
		return ERR_PTR(-ENOMEM);
	fmr->mr.fast = true;
	INIT_LIST_HEAD(&fmr->deferred);

	fmr->pages = kcalloc(max_pages, sizeof(*fmr->pages), GFP_KERNEL);
	if (!fmr->pages)
		goto err_free;
	err = arbel_mr_init(&fmr->mr, pd, max_pages, 0);
	if (err)
		goto err_free;
	err = introduce(fmr) ?: xa_insert(&fr->mrs,
					  arbel_key_index(fr->hca, fmr->mr.mkey.key), fmr,
					  GFP_KERNEL);
	if (err)
		goto err_free_mkey;
	return &fmr->mr.ib;

err_free_mkey:
	arbel_mkey_free(fr->hca, &fmr->mr.mkey);
err_free:
	kfree(fmr->pages);
	kfree(fmr);
	return ERR_PTR(err);
}

static int add_page(struct ib_mr *ib, u64 address)
{
	struct arbel_fast_mr *fmr = to_fast_mr(ib);

	if (fmr->num_pages == fmr->mr.mkey.mtt.count)
		return -ENOMEM;
	fmr->pages[fmr->num_pages++] = address;
	return 0;
}

/* Only notes the pages. The MR may still be valid, with its invalidation yet to be posted. */
int arbel_fastreg_map_mr_sg(struct ib_mr *ib, struct scatterlist *sg, int count,
			    unsigned int *offset)
{
	struct arbel_fast_mr *fmr;
	int mapped;

	if (!to_arbel_mr(ib)->fast)
		return -EINVAL;
	fmr = to_fast_mr(ib);
	fmr->num_pages = 0;
	if (!is_power_of_2(ib->page_size) ||
	    !(ib->page_size & to_arbel_dev(ib->device)->hca->caps.page_sizes))
		return -EINVAL;

	mapped = ib_sg_to_pages(ib, sg, count, offset, add_page);
	fmr->page_size = ib->page_size;
	fmr->offset = ib->iova & (ib->page_size - 1);
	fmr->length = ib->length;
	return mapped;
}
