// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues. */
#include <arbel/hw/memfree/srq.h>
#include <arbel/path/memfree/recv.h>
#include <rdma/arbel-abi.h>

#include "context.h"
#include "device.h"
#include "events.h"
#include "mr.h"
#include "pd.h"
#include "record.h"
#include "srq.h"

void arbel_srq_limits(const struct arbel_hca *hca, struct arbel_wqe_limits *limits)
{
	arbel_qp_limits(hca, limits);
	limits->max_wr = hca->caps.max_srq_wr;
}

static int get_memory(struct arbel_srq *srq, u32 lkey)
{
	size_t bytes = (size_t)srq->layout.size << srq->layout.shift;
	u32 pdn = to_arbel_pd(srq->ib.pd)->pdn;
	int err;

	if (srq->ctx) {
		srq->user_ring = arbel_claim_ring(srq->ctx, lkey, pdn, bytes, false);
		return PTR_ERR_OR_ZERO(srq->user_ring);
	}
	srq->slots = kvcalloc(srq->layout.size, sizeof(*srq->slots), GFP_KERNEL);
	if (!srq->slots)
		return -ENOMEM;
	err = arbel_ring_alloc(srq->hca, &srq->ring, bytes, pdn, false);
	if (err)
		kvfree(srq->slots);
	return err;
}

static void put_memory(struct arbel_srq *srq)
{
	if (srq->ctx)
		arbel_unclaim_ring(srq->user_ring);
	else
		arbel_ring_free(srq->hca, &srq->ring);
	kvfree(srq->slots);
}

static u32 key_of(const struct arbel_srq *srq)
{
	return srq->ctx ? srq->user_ring->region.key : srq->ring.region.key;
}

static int hand_to_card(struct arbel_srq *srq)
{
	struct arbel_srqc srqc = {};

	arbel_set(&srqc, ARBEL_SRQC_SRQN, srq->srqn);
	arbel_set(&srqc, ARBEL_SRQC_LOG_SIZE, ilog2(srq->layout.size));
	arbel_set(&srqc, ARBEL_SRQC_LOG_STRIDE, srq->layout.shift - ARBEL_LOG_STRIDE_BASE);
	arbel_set(&srqc, ARBEL_SRQC_L_KEY, key_of(srq));
	arbel_set(&srqc, ARBEL_SRQC_DB_RECORD, srq->record.index);
	arbel_set(&srqc, ARBEL_SRQC_USR_PAGE, srq->ctx ? srq->ctx->uar : srq->hca->uar_index);
	arbel_set(&srqc, ARBEL_SRQC_EQ, 1);
	arbel_set(&srqc, ARBEL_SRQC_PD, to_arbel_pd(srq->ib.pd)->pdn);
	return arbel_cmd(srq->hca, &(struct arbel_cmd){ .op = ARBEL_CMD_SW2HW_SRQ,
							.in_mod = srq->srqn, ARBEL_IN(&srqc) });
}

static void unpublish(struct arbel_srq *srq)
{
	xa_erase(&to_arbel_dev(srq->ib.device)->objects.srqs,
		 arbel_context_index(srq->hca, ARBEL_SRQ, srq->srqn));
	arbel_sync_events(srq->hca);
}

static void report_size(const struct arbel_srq *srq, struct ib_srq_attr *attr)
{
	attr->max_wr = srq->layout.size - 1;
	attr->max_sge = srq->max_sge;
}

static int create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct arbel_dev *dev = to_arbel_dev(ibsrq->device);
	struct arbel_srq *srq = to_arbel_srq(ibsrq);
	struct mthca_create_srq request = {};
	struct arbel_hca *hca = dev->hca;
	struct arbel_wqe_limits limits;
	int err;

	if (init->srq_type != IB_SRQT_BASIC || !(hca->caps.flags & ARBEL_CAP_SRQ))
		return -EOPNOTSUPP;
	arbel_srq_limits(hca, &limits);
	err = arbel_srq_layout(&srq->layout, init->attr.max_wr, init->attr.max_sge, &limits);
	if (!err && udata)
		err = ib_copy_validate_udata_in(udata, request, db_page);
	if (err)
		return err;

	srq->hca = hca;
	srq->ctx = arbel_ucontext_of(udata);
	/* libmthca posts no more entries than it asked for, whatever the slots would hold. */
	srq->max_sge = udata ? init->attr.max_sge : srq->layout.max_sge;
	spin_lock_init(&srq->lock);

	err = get_memory(srq, request.lkey);
	if (err)
		return err;
	err = arbel_get_record(hca, srq->ctx, &srq->record, ARBEL_DBREC_SRQ, request.db_index,
			       request.db_page);
	if (err)
		goto err_put_memory;
	err = arbel_context_alloc(hca, ARBEL_SRQ, &srq->srqn);
	if (err)
		goto err_drop_record;

	if (udata) {
		err = ib_respond_udata(udata, (struct mthca_create_srq_resp){ .srqn = srq->srqn });
		if (err)
			goto err_free_number;
	} else {
		arbel_dbrec_init(srq->record.rec, ARBEL_DBREC_SRQ, srq->srqn);
		arbel_srq_init(&srq->queue, &srq->layout, arbel_ring_mem(&srq->ring), srq->slots,
			       srq->record.rec);
	}
	err = xa_insert(&dev->objects.srqs, arbel_context_index(hca, ARBEL_SRQ, srq->srqn), srq,
			GFP_KERNEL);
	if (err)
		goto err_free_number;
	err = hand_to_card(srq);
	if (err)
		goto err_unpublish;
	report_size(srq, &init->attr);
	return 0;

err_unpublish:
	unpublish(srq);
err_free_number:
	arbel_context_free(hca, ARBEL_SRQ, srq->srqn);
err_drop_record:
	arbel_drop_record(hca, srq->ctx, &srq->record);
err_put_memory:
	put_memory(srq);
	return err;
}

static int destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct arbel_srq *srq = to_arbel_srq(ibsrq);
	struct arbel_hca *hca = srq->hca;
	struct arbel_cmd cmd = { .op = ARBEL_CMD_HW2SW_SRQ, .in_mod = srq->srqn,
				 .out_size = sizeof(struct arbel_srqc) };
	bool leak = arbel_context_leaks(hca, ARBEL_SRQ, srq->srqn) || arbel_cmd_release(hca, &cmd);

	unpublish(srq);
	if (leak) {
		arbel_context_leak(hca, ARBEL_SRQ, srq->srqn);
		arbel_context_leak(hca, ARBEL_PD, to_arbel_pd(ibsrq->pd)->pdn);
		arbel_region_leak_key(hca, key_of(srq));
	}
	arbel_context_free(hca, ARBEL_SRQ, srq->srqn);
	arbel_put_record(hca, srq->ctx, &srq->record, leak);
	put_memory(srq);
	return 0;
}

static int modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		      struct ib_udata *udata)
{
	struct arbel_srq *srq = to_arbel_srq(ibsrq);

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EOPNOTSUPP;
	/* No command resizes an SRQ. */
	if (mask & IB_SRQ_MAX_WR)
		return -EINVAL;
	if (!mask)
		return 0;
	if (attr->srq_limit >= srq->layout.size)
		return -EINVAL;
	return arbel_cmd(srq->hca, &(struct arbel_cmd){ .op = ARBEL_CMD_ARM_SRQ,
							.in_mod = srq->srqn,
							.in_imm = attr->srq_limit });
}

static int query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct arbel_srq *srq = to_arbel_srq(ibsrq);
	struct arbel_srqc srqc;
	struct arbel_cmd cmd = { .op = ARBEL_CMD_QUERY_SRQ, .in_mod = srq->srqn,
				 ARBEL_OUT(&srqc) };
	int err;

	err = arbel_cmd(srq->hca, &cmd);
	if (err)
		return err;
	attr->srq_limit = arbel_get(&srqc, ARBEL_SRQC_LWM);
	report_size(srq, attr);
	return 0;
}

static int post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad)
{
	struct arbel_srq *srq = to_arbel_srq(ibsrq);
	unsigned long flags;
	int err;

	spin_lock_irqsave(&srq->lock, flags);
	err = arbel_srq_post(&srq->queue, wr, bad);
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}

const struct ib_device_ops arbel_srq_ops = {
	.create_srq = create_srq,
	.destroy_srq = destroy_srq,
	.modify_srq = modify_srq,
	.post_srq_recv = post_srq_recv,
	.query_srq = query_srq,

	INIT_RDMA_OBJ_SIZE(ib_srq, arbel_srq, ib),
};
