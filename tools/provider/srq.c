// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, changing and destroying shared receive queues. */
#include "provider.h"

static void free_srq(struct arbel_context *context, struct arbel_srq *srq)
{
	context->family->records->put(context, ARBEL_QUEUE_SRQ, &srq->record);
	arbel_ring_free(&srq->memory);
	free(srq->ring.slots);
	free(srq);
}

static int tell_kernel(struct arbel_srq *srq, struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct {
		struct ibv_create_srq core;
		struct mthca_create_srq driver;
	} cmd = {
		.driver = {
			.lkey = srq->memory.mr->lkey,
			.db_index = srq->record.index,
			.db_page = (uintptr_t)srq->record.page,
		},
	};
	struct {
		struct ib_uverbs_create_srq_resp core;
		struct mthca_create_srq_resp driver;
	} resp = {};
	int err;

	err = ibv_cmd_create_srq(pd, &srq->verbs.srq, attr, &cmd.core, sizeof(cmd), &resp.core,
				 sizeof(resp));
	if (!err)
		to_context(pd->context)->family->start_srq(srq, resp.driver.srqn);
	return err;
}

static struct ibv_srq *create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct arbel_context *context = to_context(pd->context);
	const struct arbel_family *family = context->family;
	struct arbel_wq_layout layout;
	struct arbel_srq *srq;
	int err;

	if (family->srq_layout(&layout, attr->attr.max_wr, attr->attr.max_sge, &family->limits))
		return arbel_fail(EINVAL);
	srq = arbel_alloc_aligned(sizeof(*srq));
	if (!srq)
		return NULL;
	srq->ring.slots = calloc(layout.size, sizeof(*srq->ring.slots));
	err = !srq->ring.slots ? ENOMEM :
	      arbel_need_mappings(context) ?:
	      family->records->get(context, ARBEL_QUEUE_SRQ, &srq->record) ?:
	      arbel_ring_alloc(&srq->memory, layout.size << layout.shift, pd, 0, to_pd(pd));
	if (!err) {
		family->init_srq(&srq->ring, &layout, srq->memory.mem, srq->ring.slots);
		err = tell_kernel(srq, pd, attr);
	}
	if (err) {
		free_srq(context, srq);
		return arbel_fail(err);
	}
	srq->ring.max_sge = arbel_min(layout.max_sge, attr->attr.max_sge);
	arbel_lock_init(&srq->post_lock, arbel_td_of(to_pd(pd)));
	arbel_lock_init(&srq->free_lock, arbel_td_of(to_pd(pd)));
	return &srq->verbs.srq;
}

/* libibverbs turns each ibv_create_srq_ex() for a basic SRQ into ibv_create_srq(). */
static struct ibv_srq *create_srq_ex(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr)
{
	if (!check_comp_mask(attr->comp_mask, IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD) ||
	    (attr->comp_mask & IBV_SRQ_INIT_ATTR_TYPE && attr->srq_type != IBV_SRQT_BASIC))
		return arbel_fail(EOPNOTSUPP);
	if (!(attr->comp_mask & IBV_SRQ_INIT_ATTR_PD))
		return arbel_fail(EINVAL);
	return ibv_create_srq(attr->pd, (struct ibv_srq_init_attr *)attr);
}

static int modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask)
{
	struct ibv_modify_srq cmd = {};

	return ibv_cmd_modify_srq(srq, attr, mask, &cmd, sizeof(cmd));
}

static int query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr)
{
	struct ibv_query_srq cmd = {};

	return ibv_cmd_query_srq(srq, attr, &cmd, sizeof(cmd));
}

static int destroy_srq(struct ibv_srq *srq)
{
	struct arbel_context *context = to_context(srq->context);
	u32 leaks = arbel_leaks(context);
	int err = to_srq(srq)->users ? arbel_refuse(EBUSY) : ibv_cmd_destroy_srq(srq);

	if (err)
		return err;
	arbel_keep_if_leaked(context, leaks, &to_srq(srq)->record);
	free_srq(context, to_srq(srq));
	return 0;
}

const struct verbs_context_ops arbel_srq_ops = {
	.create_srq = create_srq,
	.create_srq_ex = create_srq_ex,
	.destroy_srq = destroy_srq,
	.modify_srq = modify_srq,
	.query_srq = query_srq,
};
