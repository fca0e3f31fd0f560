// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Type 1 memory windows. We make an empty MPT entry; the provider binds it with a WQE. */
#include "verbs/device.h"
#include "verbs/mr.h"

struct arbel_mw {
	struct ib_mw ib;
	struct arbel_mkey mkey;
	struct list_head link;		/* in the PD's windows */
};

static struct arbel_mw *to_arbel_mw(struct ib_mw *ib)
{
	return container_of(ib, struct arbel_mw, ib);
}

static void revoke(struct arbel_mw *mw)
{
	struct arbel_hca *hca = to_arbel_dev(mw->ib.device)->hca;

	if (arbel_mkey_disable(hca, &mw->mkey)) {
		arbel_mkey_leak_key(hca, mw->mkey.key);
		arbel_number_leak(hca, ARBEL_PD, to_arbel_pd(mw->ib.pd)->pdn);
	}
	list_del_init(&mw->link);
}

void arbel_revoke_windows(struct arbel_pd *pd)
{
	struct arbel_mw *mw, *next;

	lockdep_assert_held_write(&pd->window_lock);
	list_for_each_entry_safe(mw, next, &pd->windows, link)
		revoke(mw);
}

static int arbel_alloc_mw(struct ib_mw *ib, struct ib_udata *udata)
{
	struct arbel_hca *hca = to_arbel_dev(ib->device)->hca;
	struct arbel_pd *pd = to_arbel_pd(ib->pd);
	struct arbel_mkey_attr attr = { .pdn = pd->pdn };
	struct arbel_mw *mw = to_arbel_mw(ib);
	int err;

	if (ib->type != IB_MW_TYPE_1)
		return -EOPNOTSUPP;

	err = arbel_mkey_alloc(hca, &mw->mkey, 0);
	if (err)
		return err;

	/* The window can be bound as soon as the card has it. */
	down_write(&pd->window_lock);
	err = arbel_mkey_enable(hca, &mw->mkey, &attr);
	if (!err)
		list_add(&mw->link, &pd->windows);
	up_write(&pd->window_lock);
	if (err) {
		arbel_mkey_free(hca, &mw->mkey);
		return err;
	}
	ib->rkey = mw->mkey.key;
	return 0;
}

static int arbel_dealloc_mw(struct ib_mw *ib)
{
	struct arbel_pd *pd = to_arbel_pd(ib->pd);
	struct arbel_mw *mw = to_arbel_mw(ib);

	down_write(&pd->window_lock);
	if (!list_empty(&mw->link))
		revoke(mw);
	up_write(&pd->window_lock);
	arbel_mkey_free(to_arbel_dev(ib->device)->hca, &mw->mkey);
	return 0;
}

const struct ib_device_ops arbel_mw_ops = {
	.alloc_mw = arbel_alloc_mw,
	.dealloc_mw = arbel_dealloc_mw,

	INIT_RDMA_OBJ_SIZE(ib_mw, arbel_mw, ib),
};
