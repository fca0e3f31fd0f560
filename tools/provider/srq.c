// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, changing and destroying shared receive queues. */
#include "provider.h"

static void free_srq(struct arbel_context *context, struct arbel_srq *srq)
{
	arbel_record_free(&context->records, &srq->record);
	arbel_ring_free(&srq->memory);
	free(srq->ring.slots);
	free(srq);
}

static int alloc_queue(struct arbel_srq *srq, struct ibv_pd *pd,
		       const struct arbel_wq_layout *layout)
{
	struct arbel_records *records = &to_context(pd->context)->records;
	struct arbel_srq_slot *slots;
	int err;

	err = arbel_record_alloc(records, ARBEL_DBREC_SRQ, &srq->record) ?:
	      arbel_ring_alloc(&srq->memory, layout->size << layout->shift, pd, 0, to_pd(pd));
	if (err)
		return err;
	slots = calloc(layout->size, sizeof(*slots));
	if (!slots)
		return ENOMEM;
	arbel_srq_init(&srq->ring, layout, srq->memory.mem, slots, srq->record.rec);
	return 0;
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
			.db_page = arbel_record_page(&srq->record),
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
		arbel_dbrec_init(srq->record.rec, ARBEL_DBREC_SRQ, resp.driver.srqn);
	return err;
}

static struct ibv_srq *create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct arbel_wq_layout layout;
	struct arbel_srq *srq;
	int err;

	if (arbel_srq_layout(&layout, attr->attr.max_wr, attr->attr.max_sge, &arbel_format_limits))
		return arbel_fail(EINVAL);
	srq = arbel_alloc_aligned(sizeof(*srq));
	if (!srq)
		return NULL;
	err = alloc_queue(srq, pd, &layout) ?: tell_kernel(srq, pd, attr);
	if (err) {
		free_srq(to_context(pd->context), srq);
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
	int err = to_srq(srq)->users ? arbel_refuse(EBUSY) : ibv_cmd_destroy_srq(srq);

	if (!err)
		free_srq(to_context(srq->context), to_srq(srq));
	return err;
}

const struct verbs_context_ops arbel_srq_ops = {
	.create_srq = create_srq,
	.create_srq_ex = create_srq_ex,
	.destroy_srq = destroy_srq,
	.modify_srq = modify_srq,
	.query_srq = query_srq,
};
