// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Protection domains. To the card a PD is only a number that other objects must agree on. */
#include "hca/numbers.h"
#include "verbs/device.h"
#include "verbs/pd.h"

static int arbel_dealloc_pd(struct ib_pd *ib, struct ib_udata *udata)
{
	arbel_number_free(to_arbel_dev(ib->device)->hca, ARBEL_PD, to_arbel_pd(ib)->pdn);
	return 0;
}

static int arbel_alloc_pd(struct ib_pd *ib, struct ib_udata *udata)
{
	struct arbel_pd *pd = to_arbel_pd(ib);
	struct mthca_alloc_pd_resp resp = {};
	int err;

	init_rwsem(&pd->window_lock);
	INIT_LIST_HEAD(&pd->windows);
	err = arbel_number_alloc(to_arbel_dev(ib->device)->hca, ARBEL_PD, &pd->pdn);
	if (err || !udata)
		return err;

	resp.pdn = pd->pdn;
	err = ib_respond_udata(udata, resp);
	if (err)
		arbel_dealloc_pd(ib, udata);
	return err;
}

const struct ib_device_ops arbel_pd_ops = {
	.alloc_pd = arbel_alloc_pd,
	.dealloc_pd = arbel_dealloc_pd,

	INIT_RDMA_OBJ_SIZE(ib_pd, arbel_pd, ib),
};
