// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, resizing and destroying CQs, the kernel's and users' alike. */
#include <arbel/path/memfree/cq.h>
#include <rdma/arbel-abi.h>

#include "context.h"
#include "cq.h"
#include "describe.h"
#include "device.h"
#include "events.h"
#include "mr.h"
#include "record.h"

u32 arbel_max_cqe(const struct arbel_hca *hca)
{
	return min_t(u32, hca->caps.max_cqe, ARBEL_CQ_MAX_CQE);
}

/* Claims the user's region @lkey, or allocates a ring and describes it in @buf. */
static int get_memory(struct arbel_cq *cq, struct arbel_cq_memory *memory, u32 entries, u32 lkey,
		      struct arbel_cq_buf *buf)
{
	size_t bytes = entries * sizeof(struct arbel_cqe);
	int err;

	if (cq->ctx) {
		memory->user = arbel_claim_ring(cq->ctx, lkey, cq->pdn, bytes, true);
		return PTR_ERR_OR_ZERO(memory->user);
	}
	err = arbel_ring_alloc(cq->hca, &memory->kernel, bytes, cq->pdn, true);
	if (!err)
		arbel_cq_buf_init(buf, arbel_ring_mem(&memory->kernel), entries);
	return err;
}

static void put_memory(struct arbel_cq *cq, struct arbel_cq_memory *memory)
{
	if (cq->ctx)
		arbel_unclaim_ring(memory->user);
	else
		arbel_ring_free(cq->hca, &memory->kernel);
}

static u32 key_of(const struct arbel_cq_memory *memory)
{
	return memory->user ? memory->user->region.key : memory->kernel.region.key;
}

/* The fields that SW2HW_CQ and RESIZE_CQ share. */
static void describe_memory(struct arbel_cqc *cqc, const struct arbel_cq_memory *memory,
			    u32 entries)
{
	arbel_set64(cqc, ARBEL_CQC_START_ADDRESS, 0);
	arbel_set(cqc, ARBEL_CQC_LOG_SIZE, ilog2(entries));
	arbel_set(cqc, ARBEL_CQC_L_KEY, key_of(memory));
}

static int hand_to_card(struct arbel_cq *cq, u32 entries)
{
	struct arbel_hca *hca = cq->hca;
	struct arbel_cqc cqc = {};

	arbel_cqc_init(hca, &cqc, cq->cqn, cq->eq->eqn);
	describe_memory(&cqc, &cq->memory, entries);
	arbel_set(&cqc, ARBEL_CQC_OI, cq->ignore_overrun);
	arbel_set(&cqc, ARBEL_CQC_USR_PAGE, cq->ctx ? cq->ctx->uar : hca->uar_index);
	arbel_set(&cqc, ARBEL_CQC_PD, cq->pdn);
	arbel_set(&cqc, ARBEL_CQC_CI_DB_RECORD, cq->consumer_record.index);
	arbel_set(&cqc, ARBEL_CQC_STATE_DB_RECORD, cq->arm_record.index);
	return arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_SW2HW_CQ, .in_mod = cq->cqn,
						   ARBEL_IN(&cqc) });
}

static struct arbel_eq_cqs *table_of(struct arbel_cq *cq)
{
	return &to_arbel_dev(cq->ib.device)->objects.cqs[cq->eq->eqn];
}

/*
 * Every CQ of an EQ may fire at once. Only vector 0 has room for all of the card's, so it takes
 * those that would fill more than half of another vector's ring.
 */
static void join_vector(struct arbel_cq *cq, u32 vector)
{
	cq->vector = vector;
	cq->eq = arbel_comp_eq(cq->hca, vector);
	if (vector && !atomic_add_unless(&table_of(cq)->count, 1, (cq->eq->mask + 1) / 2)) {
		cq->vector = 0;
		cq->eq = arbel_comp_eq(cq->hca, 0);
	}
}

static void leave_vector(struct arbel_cq *cq)
{
	if (cq->vector)
		atomic_dec(&table_of(cq)->count);
}

/* An event may be in its handler, or wait in an EQ until the number has a new owner. */
static void unpublish(struct arbel_cq *cq)
{
	struct arbel_hca *hca = cq->hca;

	xa_erase(&table_of(cq)->all, arbel_context_index(hca, ARBEL_CQ, cq->cqn));
	spin_lock_irq(&cq->eq->lock);
	table_of(cq)->recent[cq->cqn % ARBEL_RECENT_CQS] = NULL;
	spin_unlock_irq(&cq->eq->lock);
	arbel_sync_completions(hca, cq->vector);
	arbel_sync_events(hca);
	arbel_notifier_mute(&cq->ib);
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     ARBEL_CREATE_CQ_ARG *arg)
{
	struct ib_udata *udata = arbel_create_cq_udata(arg);
	struct arbel_dev *dev = to_arbel_dev(ibcq->device);
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	struct mthca_create_cq request = {};
	struct arbel_hca *hca = dev->hca;
	struct arbel_cq_buf buf;
	u32 entries;
	int err;

	if (attr->flags & ~IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN ||
	    (attr->flags && hca->slot->trial.as_stock))
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > arbel_max_cqe(hca) ||
	    attr->comp_vector >= hca->num_comp_vectors)
		return -EINVAL;
	if (udata) {
		err = ib_copy_validate_udata_in(udata, request, set_db_index);
		if (err)
			return err;
	}

	entries = arbel_cq_entries(attr->cqe);
	ibcq->cqe = entries - 1;
	cq->hca = hca;
	cq->ctx = arbel_ucontext_of(udata);
	cq->tgid = task_tgid_nr(current);
	cq->pdn = udata ? request.pdn : hca->pdn;
	cq->ignore_overrun = attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	cq->qp_index_mask = arbel_table_size(hca, ARBEL_QP) - 1;
	mutex_init(&cq->mutex);
	spin_lock_init(&cq->lock);
	xa_init_flags(&cq->qps, XA_FLAGS_LOCK_IRQ);
	arbel_notifier_init(cq);

	err = get_memory(cq, &cq->memory, entries, request.lkey, &buf);
	if (err)
		return err;
	err = arbel_get_record(hca, cq->ctx, &cq->consumer_record, ARBEL_DBREC_CQ_CI,
			       request.set_db_index, request.set_db_page);
	if (err)
		goto err_put_memory;
	err = arbel_get_record(hca, cq->ctx, &cq->arm_record, ARBEL_DBREC_CQ_ARM,
			       request.arm_db_index, request.arm_db_page);
	if (err)
		goto err_drop_consumer_record;
	err = arbel_context_alloc(hca, ARBEL_CQ, &cq->cqn);
	if (err)
		goto err_drop_arm_record;

	if (udata)
		err = ib_respond_udata(udata, (struct mthca_create_cq_resp){ .cqn = cq->cqn });
	else
		arbel_cq_init(&cq->ring, &buf, cq->cqn, cq->consumer_record.rec,
			      cq->arm_record.rec, cq->ignore_overrun);
	if (err)
		goto err_free_number;
	join_vector(cq, attr->comp_vector);
	err = xa_insert(&table_of(cq)->all, arbel_context_index(hca, ARBEL_CQ, cq->cqn), cq,
			GFP_KERNEL);
	if (err)
		goto err_leave_vector;
	err = hand_to_card(cq, entries);
	if (err)
		goto err_unpublish;
	cq->in_card = true;
	return 0;

err_unpublish:
	unpublish(cq);
err_leave_vector:
	leave_vector(cq);
err_free_number:
	arbel_context_free(hca, ARBEL_CQ, cq->cqn);
err_drop_arm_record:
	arbel_drop_record(hca, cq->ctx, &cq->arm_record);
err_drop_consumer_record:
	arbel_drop_record(hca, cq->ctx, &cq->consumer_record);
err_put_memory:
	put_memory(cq, &cq->memory);
	return err;
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	struct arbel_hca *hca = cq->hca;
	struct arbel_cmd cmd = { .op = ARBEL_CMD_HW2SW_CQ, .in_mod = cq->cqn,
				 .out_size = sizeof(struct arbel_cqc) };
	bool leak;

	/* Where the core cannot do this first, it has stopped its poller already. */
	arbel_notifier_mute(ibcq);

	mutex_lock(&cq->mutex);
	cq->in_card = false;
	leak = arbel_context_leaks(hca, ARBEL_CQ, cq->cqn) || arbel_cmd_release(hca, &cmd);
	mutex_unlock(&cq->mutex);

	unpublish(cq);
	leave_vector(cq);
	/* The ring itself can go, once its key is dead and stays so. */
	if (leak) {
		arbel_context_leak(hca, ARBEL_CQ, cq->cqn);
		arbel_region_leak_key(hca, key_of(&cq->memory));
	}
	arbel_context_free(hca, ARBEL_CQ, cq->cqn);
	arbel_put_record(hca, cq->ctx, &cq->arm_record, leak);
	arbel_put_record(hca, cq->ctx, &cq->consumer_record, leak);
	put_memory(cq, &cq->memory);
	return 0;
}

/* The CQ's lock is free while the card works, so pollers never wait for a sleeper. */
static int change_rings(struct arbel_cq *cq, u32 entries, u32 lkey)
{
	struct arbel_cqc cqc = {};
	struct arbel_cmd cmd = { .op = ARBEL_CMD_RESIZE_CQ, .op_mod = 1, .in_mod = cq->cqn,
				 ARBEL_IN(&cqc) };
	struct arbel_cq_memory other = {};
	struct arbel_cq_buf buf;
	int err;

	err = get_memory(cq, &other, entries, lkey, &buf);
	if (err)
		return err;
	if (!cq->ctx) {
		spin_lock_irq(&cq->lock);
		arbel_cq_resize_begin(&cq->ring, &buf);
		spin_unlock_irq(&cq->lock);
	}

	describe_memory(&cqc, &other, entries);
	err = arbel_cmd(cq->hca, &cmd);

	spin_lock_irq(&cq->lock);
	if (cq->ctx ? !err : arbel_cq_resize_end(&cq->ring, !err)) {
		swap(cq->memory, other);
		cq->ib.cqe = entries - 1;
	}
	spin_unlock_irq(&cq->lock);

	put_memory(cq, &other);
	return cmd.status == ARBEL_STATUS_CQ_TOO_FULL ? -EINVAL : err;
}

static int resize_cq(struct ib_cq *ibcq, arbel_resize_cq_entries_t cqe, struct ib_udata *udata)
{
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	struct mthca_resize_cq request = {};
	u32 entries;
	int err = 0;

	if (cqe < 1 || cqe > arbel_max_cqe(cq->hca))
		return -EINVAL;
	/* The card does not know how far such a CQ has been polled. */
	if (cq->ignore_overrun)
		return -EOPNOTSUPP;
	/* libmthca leaves the reserved word uninitialised. */
	if (cq->ctx) {
		err = ib_copy_validate_udata_in(udata, request, reserved);
		if (err)
			return err;
	}

	entries = arbel_cq_entries(cqe);
	mutex_lock(&cq->mutex);
	if (entries != ibcq->cqe + 1)
		err = change_rings(cq, entries, request.lkey);
	mutex_unlock(&cq->mutex);
	return err;
}

int arbel_cq_query(struct arbel_cq *cq, struct arbel_cqc *cqc)
{
	lockdep_assert_held(&cq->mutex);
	if (!cq->in_card || !arbel_proved(&cq->hca->slot->trial, ARBEL_QUERY_CQ))
		return -ENODATA;
	return arbel_cmd(cq->hca, &(struct arbel_cmd){ .op = ARBEL_CMD_QUERY_CQ, .in_mod = cq->cqn,
						       ARBEL_OUT(cqc) });
}

void arbel_cq_read_record(struct arbel_cq *cq, const struct arbel_record *record,
			  struct arbel_dbrec *copy)
{
	if (cq->ctx)
		arbel_record_read(cq->ctx, record->index, copy);
	else
		*copy = data_race(*record->rec);	/* only shown */
}

const struct ib_device_ops arbel_cq_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.modify_cq = arbel_modify_cq,
	.poll_cq = arbel_poll_cq,
	.req_notify_cq = arbel_req_notify_cq,
	ARBEL_PRE_DESTROY_CQ_OP(arbel_notifier_mute),
	ARBEL_RESIZE_CQ_OP(resize_cq),

	INIT_RDMA_OBJ_SIZE(ib_cq, arbel_cq, ib),
};
