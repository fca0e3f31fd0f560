// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Type 1 memory windows. We make an empty MPT entry; the provider binds it with a WQE. */
#include "device.h"
#include "mr.h"
#include "pd.h"

struct arbel_mw {
	struct ib_mw ib;
	struct arbel_region region;
};

static struct arbel_mw *to_arbel_mw(struct ib_mw *ib)
{
	return container_of(ib, struct arbel_mw, ib);
}

static void count_window(struct arbel_pd *pd, int change)
{
	down_write(&pd->window_lock);
	pd->windows += change;
	up_write(&pd->window_lock);
}

static int arbel_alloc_mw(struct ib_mw *ib, struct ib_udata *udata)
{
	struct arbel_hca *hca = to_arbel_dev(ib->device)->hca;
	struct arbel_pd *pd = to_arbel_pd(ib->pd);
	struct arbel_region_attr attr = { .pdn = pd->pdn };
	struct arbel_mw *mw = to_arbel_mw(ib);
	int err;

	if (ib->type != IB_MW_TYPE_1)
		return -EOPNOTSUPP;

	err = arbel_region_alloc(hca, &mw->region, 0);
	if (err)
		return err;

	/* Counted first: the window can be bound as soon as the card has it. */
	count_window(pd, 1);
	err = arbel_region_enable(hca, &mw->region, &attr);
	if (err) {
		count_window(pd, -1);
		arbel_region_free(hca, &mw->region);
		return err;
	}
	ib->rkey = mw->region.key;
	return 0;
}

static int arbel_dealloc_mw(struct ib_mw *ib)
{
	struct arbel_hca *hca = to_arbel_dev(ib->device)->hca;
	struct arbel_mw *mw = to_arbel_mw(ib);

	if (arbel_region_disable(hca, &mw->region))
		arbel_hca_stop(hca, "a window is said to have windows");
	count_window(to_arbel_pd(ib->pd), -1);
	arbel_region_free(hca, &mw->region);
	return 0;
}

const struct ib_device_ops arbel_mw_ops = {
	.alloc_mw = arbel_alloc_mw,
	.dealloc_mw = arbel_dealloc_mw,

	INIT_RDMA_OBJ_SIZE(ib_mw, arbel_mw, ib),
};
