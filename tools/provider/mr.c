// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions and windows. */
#include "provider.h"

static struct ibv_mr *reg_mr(struct ibv_pd *pd, void *address, size_t length, u64 iova, int access)
{
	/* ib_mthca complains in the kernel's log if the driver's part is missing. */
	struct {
		struct ibv_reg_mr core;
		struct mthca_reg_mr driver;
	} cmd = {};
	struct ib_uverbs_reg_mr_resp resp;
	struct verbs_mr *mr;
	int err;

	/* ib_mthca ignores this flag, but takes the I/O address that it stands for. */
	if (access & IBV_ACCESS_ZERO_BASED) {
		if (iova && iova != (uintptr_t)address)
			return arbel_fail(EINVAL);
		iova = 0;
	}
	mr = calloc(1, sizeof(*mr));
	if (!mr)
		return NULL;
	err = ibv_cmd_reg_mr(pd, address, length, iova, access, mr, &cmd.core, sizeof(cmd), &resp,
			     sizeof(resp));
	if (err) {
		free(mr);
		return arbel_fail(err);
	}
	return &mr->ibv_mr;
}

static int rereg_mr(struct verbs_mr *mr, int flags, struct ibv_pd *pd, void *address,
		    size_t length, int access)
{
	struct ib_uverbs_rereg_mr_resp resp;
	struct ibv_rereg_mr cmd = {};

	return ibv_cmd_rereg_mr(mr, flags, address, length, (uintptr_t)address, access, pd, &cmd,
				sizeof(cmd), &resp, sizeof(resp));
}

static int dereg_mr(struct verbs_mr *mr)
{
	int err = ibv_cmd_dereg_mr(mr);

	if (!err)
		free(mr);
	return err;
}

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct ib_uverbs_alloc_mw_resp resp;
	struct ibv_alloc_mw cmd = {};
	struct ibv_mw *mw;
	int err;

	if (type != IBV_MW_TYPE_1)
		return arbel_fail(type == IBV_MW_TYPE_2 ? EOPNOTSUPP : EINVAL);
	mw = calloc(1, sizeof(*mw));
	if (!mw)
		return NULL;
	err = ibv_cmd_alloc_mw(pd, type, mw, &cmd, sizeof(cmd), &resp, sizeof(resp));
	if (err) {
		free(mw);
		return arbel_fail(err);
	}
	return mw;
}

static int dealloc_mw(struct ibv_mw *mw)
{
	int err = ibv_cmd_dealloc_mw(mw);

	if (!err)
		free(mw);
	return err;
}

const struct verbs_context_ops arbel_mr_ops = {
	.alloc_mw = alloc_mw,
	.dealloc_mw = dealloc_mw,
	.dereg_mr = dereg_mr,
	.reg_mr = reg_mr,
	.rereg_mr = rereg_mr,
};
