// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, resizing and destroying CQs, the kernel's and users' alike. */
#include "hca/contexts.h"
#include "hca/interrupts.h"
#include "hca/numbers.h"
#include "verbs/cq.h"
#include "verbs/ucontext.h"

/* Gets a ring of @entries, and fills in the fields that SW2HW_CQ and RESIZE_CQ share. */
static int get_mem(struct arbel_cq *cq, struct arbel_queue_mem *mem, u32 entries,
		   struct arbel_cqc *cqc)
{
	int err = cq->owner->ops->get_mem(cq->owner, mem, cq->pdn,
					  entries * sizeof(struct arbel_cqe), true);

	arbel_set(cqc, ARBEL_CQC_LOG_SIZE, ilog2(entries));
	arbel_set(cqc, ARBEL_CQC_L_KEY, mem->key);
	return err;
}

static int hand_to_card(struct arbel_cq *cq, struct arbel_cqc *cqc)
{
	arbel_cqc_init(cq->hca, cqc, cq->cqn, cq->eq->eqn);
	arbel_set(cqc, ARBEL_CQC_OI, cq->ignore_overrun);
	arbel_set(cqc, ARBEL_CQC_USR_PAGE, cq->owner->uar);
	arbel_set(cqc, ARBEL_CQC_PD, cq->pdn);
	return arbel_cmd(cq->hca, &(struct arbel_cmd){ .op = ARBEL_CMD_SW2HW_CQ, .in_mod = cq->cqn,
						       ARBEL_IN(cqc) });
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

/* An event may be in its handler, or wait in an EQ until the number has a new owner. */
static void unpublish(struct arbel_cq *cq)
{
	struct arbel_hca *hca = cq->hca;

	xa_erase(&table_of(cq)->all, arbel_number_index(hca, ARBEL_CQ, cq->cqn));
	spin_lock_irq(&cq->eq->lock);
	*arbel_recent_cq(&to_arbel_dev(cq->ib.device)->objects, cq->eq->eqn, cq->cqn) = NULL;
	spin_unlock_irq(&cq->eq->lock);
	arbel_eq_sync(cq->eq);
	arbel_sync_events(hca);
	arbel_notifier_mute(&cq->ib);
	if (cq->vector)
		atomic_dec(&table_of(cq)->count);
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     ARBEL_CREATE_CQ_ARG *arg)
{
	struct arbel_hca *hca = to_arbel_dev(ibcq->device)->hca;
	struct ib_udata *udata = arbel_create_cq_udata(arg);
	struct mthca_create_cq request = { .pdn = hca->pdn };
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	struct arbel_cqc cqc = {};
	int err;

	if (attr->flags & ~IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN ||
	    (attr->flags && hca->card->trial.as_stock))
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > hca->caps.max_cqe ||
	    attr->comp_vector >= hca->num_comp_vectors)
		return -EINVAL;
	if (udata) {
		err = ib_copy_validate_udata_in(udata, request, set_db_index);
		if (err)
			return err;
	}

	ibcq->cqe = arbel_cq_entries(attr->cqe) - 1;
	cq->hca = hca;
	cq->owner = arbel_owner_of(ibcq->device, udata);
	cq->tgid = task_tgid_nr(current);
	cq->pdn = request.pdn;
	cq->mem.key = request.lkey;
	cq->ignore_overrun = attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	mutex_init(&cq->mutex);
	spin_lock_init(&cq->lock);
	arbel_notifier_init(cq);

	err = get_mem(cq, &cq->mem, ibcq->cqe + 1, &cqc);
	if (err)
		return err;
	err = hca->family->queues->init_cq(cq, &request, &cqc);
	if (err)
		goto err_put_mem;
	err = arbel_number_alloc(hca, ARBEL_CQ, &cq->cqn);
	if (err)
		goto err_cleanup;
	join_vector(cq, attr->comp_vector);
	err = cq->owner->ops->start_cq(cq, udata) ?:
	      xa_insert(&table_of(cq)->all, arbel_number_index(hca, ARBEL_CQ, cq->cqn), cq,
			GFP_KERNEL) ?:
	      hand_to_card(cq, &cqc);
	if (err)
		goto err_unpublish;
	cq->in_card = true;
	return 0;

err_unpublish:
	unpublish(cq);
	arbel_number_free(hca, ARBEL_CQ, cq->cqn);
err_cleanup:
	hca->family->queues->cleanup_cq(cq, ARBEL_NEVER_USED);
err_put_mem:
	cq->owner->ops->put_mem(cq->owner, &cq->mem);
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
	leak = arbel_number_leaks(hca, ARBEL_CQ, cq->cqn) || arbel_cmd_release(hca, &cmd);
	mutex_unlock(&cq->mutex);

	unpublish(cq);
	/* The ring itself can go, once its key is dead and stays so. */
	if (leak) {
		arbel_number_leak(hca, ARBEL_CQ, cq->cqn);
		arbel_mkey_leak_key(hca, cq->mem.key);
	}
	arbel_number_free(hca, ARBEL_CQ, cq->cqn);
	hca->family->queues->cleanup_cq(cq, leak ? ARBEL_LEAKED : ARBEL_DESTROYED);
	cq->owner->ops->put_mem(cq->owner, &cq->mem);
	return 0;
}

static int change_rings(struct arbel_cq *cq, u32 entries, u32 lkey)
{
	struct arbel_cqc cqc = {};
	struct arbel_cmd cmd = { .op = ARBEL_CMD_RESIZE_CQ, .op_mod = 1, .in_mod = cq->cqn,
				 ARBEL_IN(&cqc) };
	struct arbel_queue_mem other = { .key = lkey };
	int err;

	err = get_mem(cq, &other, entries, &cqc);
	if (err)
		return err;
	err = cq->owner->ops->resize_cq(cq, &cmd, &other, entries);
	cq->owner->ops->put_mem(cq->owner, &other);
	return err;
}

static int resize_cq(struct ib_cq *ibcq, arbel_resize_cq_entries_t cqe, struct ib_udata *udata)
{
	struct arbel_cq *cq = to_arbel_cq(ibcq);
	struct mthca_resize_cq request = {};
	u32 entries;
	int err = 0;

	if (cqe < 1 || cqe > cq->hca->caps.max_cqe)
		return -EINVAL;
	/* The card does not know how far such a CQ has been polled. */
	if (cq->ignore_overrun)
		return -EOPNOTSUPP;
	/* libmthca leaves the reserved word uninitialised. */
	if (udata) {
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

const struct ib_device_ops arbel_cq_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.modify_cq = arbel_modify_cq,
	ARBEL_PRE_DESTROY_CQ_OP(arbel_notifier_mute),
	ARBEL_RESIZE_CQ_OP(resize_cq),
};
