// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, resizing and destroying completion queues. */
#include "provider.h"

static bool size_is_valid(u32 cqe)
{
	return cqe >= 1 && cqe <= ARBEL_CQ_MAX_CQE;
}

static u32 entries_for(const struct arbel_cq *cq, u32 cqe)
{
	return arbel_cq_entries(arbel_min(cqe + cq->wanted_spare, ARBEL_CQ_MAX_CQE));
}

/* Shares the ring between the program, which gets at least @cqe entries, and spare slots. */
static void promise(struct arbel_cq *cq, u32 cqe)
{
	cq->spare = arbel_min(cq->ring.buf.mask - cqe, cq->wanted_spare);
	cq->verbs.cq.cqe = cq->ring.buf.mask - cq->spare;
}

static int alloc_entries(struct arbel_context *context, u32 entries, struct arbel_pd *source,
			 struct arbel_ring *memory, struct arbel_cq_buf *buf)
{
	int err = arbel_ring_alloc(memory, entries * sizeof(struct arbel_cqe), context->cq_pd,
				   IBV_ACCESS_LOCAL_WRITE, source);

	if (!err)
		arbel_cq_buf_init(buf, memory->mem, entries);
	return err;
}

static void free_cq(struct arbel_context *context, struct arbel_cq *cq)
{
	context->family->records->put(context, ARBEL_QUEUE_CQ, cq->records);
	arbel_ring_free(&cq->first_memory);
	arbel_ring_free(&cq->memory);
	free(cq);
}

static int tell_kernel(struct arbel_context *context, struct arbel_cq *cq,
		       const struct ibv_cq_init_attr_ex *attr, u32 *cqn)
{
	struct {
		struct ibv_create_cq_ex core;
		struct mthca_create_cq driver;
	} cmd = {
		.driver = {
			.lkey = cq->memory.mr->lkey,
			.pdn = to_pd(context->cq_pd)->pdn,
			.arm_db_page = (uintptr_t)cq->records[1].page,
			.set_db_page = (uintptr_t)cq->records[0].page,
			.arm_db_index = cq->records[1].index,
			.set_db_index = cq->records[0].index,
		},
	};
	struct {
		struct ib_uverbs_ex_create_cq_resp core;
		struct mthca_create_cq_resp driver;
	} resp = {};
	int err = arbel_cmd_create_cq(&context->verbs.context, attr, &cq->verbs, &cmd.core,
				      sizeof(cmd), &resp.core, sizeof(resp));

	*cqn = resp.driver.cqn;
	return err;
}

/* A look at the first ring says nothing once the card may have left it. */
static void trust_first_ring(struct arbel_cq *cq, bool trust)
{
	static const u32 gone = ARBEL_HEALTH_GONE;
	static const char never;

	arbel_store_relaxed(&cq->alone, trust ? cq->lock.one_thread : &never);
	arbel_store_release(&cq->health, trust ? &cq->status->health : &gone);
}

static struct ibv_cq_ex *create(struct ibv_context *ibv, struct ibv_cq_init_attr_ex *attr,
				u32 wanted_spare)
{
	u32 flags = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;
	struct arbel_context *context = to_context(ibv);
	struct arbel_pd *parent = NULL;
	struct arbel_cq *cq;
	u32 cqn;
	int err;

	if (!check_comp_mask(attr->comp_mask,
			     IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD) ||
	    !check_comp_mask(flags, IBV_CREATE_CQ_ATTR_SINGLE_THREADED |
			     IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN) ||
	    !check_comp_mask(attr->wc_flags, IBV_WC_STANDARD_FLAGS))
		return arbel_fail(EOPNOTSUPP);
	if (!size_is_valid(attr->cqe))
		return arbel_fail(EINVAL);
	if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD) {
		if (!attr->parent_domain || !to_pd(attr->parent_domain)->parent.pd)
			return arbel_fail(EINVAL);
		parent = to_pd(attr->parent_domain);
	}

	err = arbel_need_mappings(context);
	if (err)
		return arbel_fail(err);
	cq = arbel_alloc_aligned(sizeof(*cq));
	if (!cq)
		return NULL;
	cq->wanted_spare = flags & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN ? 0 : wanted_spare;
	err = context->family->records->get(context, ARBEL_QUEUE_CQ, cq->records) ?:
	      alloc_entries(context, entries_for(cq, attr->cqe), parent, &cq->memory,
			    &cq->first_buf) ?:
	      tell_kernel(context, cq, &(struct ibv_cq_init_attr_ex){
			.cqe = cq->first_buf.mask,
			.channel = attr->channel,
			.comp_vector = attr->comp_vector,
			.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
			.flags = flags,
	      }, &cqn);
	if (err) {
		free_cq(context, cq);
		return arbel_fail(err);
	}

	context->family->init_cq(cq, cqn, flags & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN);
	promise(cq, attr->cqe);
	cq->td = arbel_td_of(parent);
	arbel_lock_init(&cq->lock, flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED || cq->td);
	cq->qps = context->qps.queues;
	cq->qp_mask = context->qps.mask;
	cq->status = context->status;
	trust_first_ring(cq, true);
	pthread_mutex_init(&cq->resize_mutex, NULL);
	arbel_cq_set_readers(&cq->verbs.cq_ex);
	return &cq->verbs.cq_ex;
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	return create(context, attr, to_context(context)->family->spare_cqes);
}

static struct ibv_cq *create_cq(struct ibv_context *context, int cqe,
				struct ibv_comp_channel *channel, int comp_vector)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = cqe,
		.channel = channel,
		.comp_vector = comp_vector,
	};

	return ibv_cq_ex_to_cq(create(context, &attr, 0));
}

static int destroy_cq(struct ibv_cq *cq)
{
	struct arbel_context *context = to_context(cq->context);
	u32 leaks = arbel_leaks(context);
	int err = to_cq(cq)->users ? arbel_refuse(EBUSY) : ibv_cmd_destroy_cq(cq);

	if (err)
		return err;
	arbel_keep_if_leaked(context, leaks, to_cq(cq)->records);
	free_cq(context, to_cq(cq));
	return 0;
}

static int modify_cq(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr)
{
	struct ibv_modify_cq cmd = {};

	if (!check_comp_mask(attr->attr_mask, IBV_CQ_ATTR_MODERATE))
		return arbel_refuse(EOPNOTSUPP);
	return ibv_cmd_modify_cq(cq, attr, &cmd, sizeof(cmd));
}

/* Pollers go on while the command sleeps, if the family allows it. */
static int move_to_new_ring(struct arbel_cq *cq, u32 entries)
{
	struct arbel_context *context = to_context(cq->verbs.cq.context);
	struct {
		struct ibv_resize_cq core;
		struct mthca_resize_cq driver;
	} cmd = {};
	struct ib_uverbs_resize_cq_resp resp;
	struct arbel_ring memory;
	struct arbel_cq_buf buf;
	bool moved;
	int err;

	err = alloc_entries(context, entries, cq->memory.source, &memory, &buf);
	if (err)
		return err;
	cmd.driver.lkey = memory.mr->lkey;

	arbel_cq_lock(cq);
	trust_first_ring(cq, false);
	cq->spare = 0;
	arbel_cq_resize_begin(&cq->ring, &buf);
	if (!context->family->resizes_locked)
		arbel_unlock(&cq->lock);

	err = ibv_cmd_resize_cq(&cq->verbs.cq, buf.mask, &cmd.core, sizeof(cmd), &resp,
				sizeof(resp));

	if (!context->family->resizes_locked)
		arbel_cq_lock(cq);
	moved = arbel_cq_resize_end(&cq->ring, !err);
	trust_first_ring(cq, !moved && !cq->first_memory.mem.start);
	arbel_unlock(&cq->lock);

	if (!moved) {
		arbel_ring_free(&memory);
		return err;
	}
	if (cq->first_memory.mem.start) {
		arbel_ring_free(&cq->memory);
	} else {
		cq->first_memory = cq->memory;
		arbel_ring_retire(&cq->first_memory);
	}
	cq->memory = memory;
	return err;
}

static int resize_cq(struct ibv_cq *ibv, int cqe)
{
	struct arbel_cq *cq = to_cq(ibv);
	u32 promised;
	int err = 0;

	if (!size_is_valid(cqe))
		return arbel_refuse(EINVAL);
	/* The card does not know how far such a CQ has been polled. */
	if (cq->ring.ignores_overrun)
		return arbel_refuse(EOPNOTSUPP);
	pthread_mutex_lock(&cq->resize_mutex);
	promised = ibv->cqe;
	if (entries_for(cq, cqe) != promised + cq->spare + 1)
		err = move_to_new_ring(cq, entries_for(cq, cqe));
	arbel_cq_lock(cq);
	/* A command that reports a failure may have moved the CQ all the same. */
	promise(cq, err ? arbel_min(promised, cq->ring.buf.mask) : (u32)cqe);
	arbel_unlock(&cq->lock);
	pthread_mutex_unlock(&cq->resize_mutex);
	return err ? arbel_refuse(err) : 0;
}

const struct verbs_context_ops arbel_cq_ops = {
	.create_cq = create_cq,
	.create_cq_ex = create_cq_ex,
	.destroy_cq = destroy_cq,
	.modify_cq = modify_cq,
	.resize_cq = resize_cq,
};
