// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues. */
#include "hca/interrupts.h"
#include "hca/numbers.h"
#include "verbs/pd.h"
#include "verbs/qp.h"
#include "verbs/srq.h"
#include "verbs/ucontext.h"

/* Frees all that create_srq() has, once it has a number. */
static void release(struct arbel_srq *srq, enum arbel_end end)
{
	xa_erase(&to_arbel_dev(srq->ib.device)->objects.srqs,
		 arbel_number_index(srq->hca, ARBEL_SRQ, srq->srqn));
	arbel_sync_events(srq->hca);
	kvfree(srq->kernel.slots);
	arbel_number_free(srq->hca, ARBEL_SRQ, srq->srqn);
	srq->hca->family->queues->cleanup_srq(srq, end);
	srq->owner->ops->put_mem(srq->owner, &srq->mem);
}

static void report_size(const struct arbel_srq *srq, struct ib_srq_attr *attr)
{
	attr->max_wr = srq->layout.size - 1;
	attr->max_sge = srq->max_sge;
}

static int create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct arbel_owner *owner = arbel_owner_of(ibsrq->device, udata);
	struct arbel_hca *hca = owner->hca;
	struct arbel_wqe_limits limits = arbel_wqe_limits(hca, hca->caps.max_srq_wr);
	const struct arbel_queue_ops *family = hca->family->queues;
	struct arbel_srq *srq = to_arbel_srq(ibsrq);
	struct mthca_create_srq request = {};
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;
	limits.max_sge = hca->caps.max_srq_sge;
	err = family->srq_layout(&srq->layout, init->attr.max_wr, init->attr.max_sge, &limits);
	if (!err && udata)
		err = ib_copy_validate_udata_in(udata, request, db_page);
	if (err)
		return err;

	srq->hca = hca;
	srq->owner = owner;
	srq->mem.key = request.lkey;
	mutex_init(&srq->mutex);
	/* libmthca posts no more SGEs than it asked for, whatever the slots would hold. */
	srq->max_sge = udata ? init->attr.max_sge : srq->layout.max_sge;

	err = owner->ops->get_mem(owner, &srq->mem, to_arbel_pd(ibsrq->pd)->pdn,
				  (size_t)srq->layout.size << srq->layout.shift, false);
	if (err)
		return err;
	err = family->init_srq ? family->init_srq(srq, &request) : 0;
	if (err)
		goto err_put_mem;
	err = arbel_number_alloc(hca, ARBEL_SRQ, &srq->srqn);
	if (err)
		goto err_cleanup;

	err = owner->ops->start_srq(srq, udata) ?:
	      xa_insert(&to_arbel_dev(ibsrq->device)->objects.srqs,
			arbel_number_index(hca, ARBEL_SRQ, srq->srqn), srq, GFP_KERNEL) ?:
	      family->enable_srq(srq);
	srq->in_card = !err;
	if (err)
		release(srq, ARBEL_NEVER_USED);
	else
		report_size(srq, &init->attr);
	return err;

err_cleanup:
	family->cleanup_srq(srq, ARBEL_NEVER_USED);
err_put_mem:
	owner->ops->put_mem(owner, &srq->mem);
	return err;
}

static int destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct arbel_srq *srq = to_arbel_srq(ibsrq);
	struct arbel_hca *hca = srq->hca;
	/* The card writes the context back, at the length that its family has. */
	struct arbel_cmd cmd = { .op = ARBEL_CMD_HW2SW_SRQ, .in_mod = srq->srqn,
				 .out_size = ARBEL_MAILBOX_SIZE };
	bool leak;

	mutex_lock(&srq->mutex);
	srq->in_card = false;
	mutex_unlock(&srq->mutex);
	leak = arbel_number_leaks(hca, ARBEL_SRQ, srq->srqn) || arbel_cmd_release(hca, &cmd);
	if (leak) {
		arbel_number_leak(hca, ARBEL_SRQ, srq->srqn);
		arbel_number_leak(hca, ARBEL_PD, to_arbel_pd(ibsrq->pd)->pdn);
		arbel_mkey_leak_key(hca, srq->mem.key);
	}
	release(srq, leak ? ARBEL_LEAKED : ARBEL_DESTROYED);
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

int arbel_srq_read(struct arbel_srq *srq, struct arbel_srq_mailbox *srqc)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_QUERY_SRQ, .in_mod = srq->srqn, ARBEL_OUT(srqc) };
	int err;

	mutex_lock(&srq->mutex);
	err = srq->in_card ? arbel_cmd(srq->hca, &cmd) : -ENODATA;
	mutex_unlock(&srq->mutex);
	return err;
}

static int query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct arbel_srq *srq = to_arbel_srq(ibsrq);
	struct arbel_srq_mailbox srqc = {};
	int err = arbel_srq_read(srq, &srqc);

	report_size(srq, attr);
	attr->srq_limit = arbel_bits_get(&srqc, srq->hca->family->queues->srq_limit);
	return err;
}

const struct ib_device_ops arbel_srq_ops = {
	.create_srq = create_srq,
	.destroy_srq = destroy_srq,
	.modify_srq = modify_srq,
	.query_srq = query_srq,
};
