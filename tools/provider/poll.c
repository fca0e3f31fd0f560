// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Polling, classic and extended, and removing a QP's completions. */
#include "provider.h"

#include <arbel/path/poll.h>

#ifdef ARBEL_AVX2
#include "vector.h"
#endif

static __always_inline struct arbel_queues *find_qp(struct arbel_cq_ring *ring, u32 qpn)
{
	struct arbel_cq *cq = container_of(ring, struct arbel_cq, ring);

	return arbel_load_acquire(&cq->qps[qpn & cq->qp_mask]);
}

static __always_inline void lock_srq(struct arbel_srq_ring *ring)
{
	arbel_lock(&container_of(ring, struct arbel_srq, ring)->free_lock);
}

static __always_inline void unlock_srq(struct arbel_srq_ring *ring)
{
	arbel_unlock(&container_of(ring, struct arbel_srq, ring)->free_lock);
}

/* After an overrun that is ignored, entries older than the newest polled are to be expected. */
static int stray(struct arbel_cq_ring *ring, const struct arbel_cqe *cqe)
{
	return arbel_cq_ignores_overrun(ring) ? 0 : -EIO;
}

static const struct arbel_poll_ops poll_ops = {
	.find = find_qp,
	.lock_srq = lock_srq,
	.unlock_srq = unlock_srq,
	.stray = stray,
	.receives_may_skip = true,
#ifdef ARBEL_AVX2
	.decode = vector_decode,
	.decode_next = vector_decode_next,
#endif
};

/* What the card wrote before the device went is returned first. */
static __always_inline int poll_or_fail(struct arbel_cq *cq, int budget, struct ibv_wc *wc)
{
	bool present = arbel_load_acquire(cq->present);
	int polled = arbel_cq_poll(&cq->ring, budget, wc, &poll_ops);

	return unlikely(polled < 0) || unlikely(!polled && !present) ? -arbel_refuse(EIO) : polled;
}

static arbel_noinline int poll_and_unlock(struct arbel_cq *cq, int budget, struct ibv_wc *wc)
{
	int polled = poll_or_fail(cq, budget, wc);

	arbel_unlock(&cq->lock);
	return polled;
}

static arbel_noinline int poll_one_shared(struct arbel_cq *cq, int budget, struct ibv_wc *wc)
{
	if (unlikely(!arbel_cq_poll_one_shared(&cq->ring, wc, &poll_ops)))
		return poll_and_unlock(cq, 1, wc);
	arbel_unlock(&cq->lock);
	return 1;
}

static __always_inline int poll_holding(struct arbel_cq *cq, int budget, struct ibv_wc *wc)
{
	if (budget != 1)
		return poll_and_unlock(cq, budget, wc);
	if (cq->ring.met_srq)
		return poll_one_shared(cq, 1, wc);
	if (unlikely(!arbel_cq_poll_one(&cq->ring, wc, &poll_ops)))
		return poll_and_unlock(cq, 1, wc);
	arbel_unlock(&cq->lock);
	return 1;
}

static int poll_cq(struct ibv_cq *ibv, int budget, struct ibv_wc *wc)
{
	arbel_lock(&to_cq(ibv)->lock);
	return poll_holding(to_cq(ibv), budget, wc);
}

void ARBEL_VARIANT(arbel_set_poll_verbs)(struct verbs_context *context)
{
	static const struct verbs_context_ops ops = { .poll_cq = poll_cq };

#ifdef ARBEL_AVX2
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, vector_setup);
#endif
	verbs_set_ops(context, &ops);
}

void ARBEL_VARIANT(arbel_cq_forget)(struct arbel_cq *cq, struct arbel_qp *qp)
{
	arbel_lock(&cq->lock);
	arbel_cq_clean(&cq->ring, qp->verbs.qp.qp_num, qp->queues.srq, &poll_ops);
	arbel_unlock(&cq->lock);
}

static struct arbel_cq *from_ex(struct ibv_cq_ex *cq)
{
	return to_cq(ibv_cq_ex_to_cq(cq));
}

static __always_inline int show_current(struct arbel_cq *cq)
{
	cq->verbs.cq_ex.wr_id = cq->current.wr_id;
	cq->verbs.cq_ex.status = cq->current.status;
	return 0;
}

static arbel_noinline int next_of_any_kind(struct arbel_cq *cq)
{
	int polled = arbel_cq_poll_one_shared(&cq->ring, &cq->current, &poll_ops) ? 1 :
		     poll_or_fail(cq, 1, &cq->current);

	if (polled <= 0)
		return polled ? -polled : ENOENT;
	return show_current(cq);
}

/* Each entry is given back at once, so a poll may stay open for longer than the ring is. */
static int next_poll(struct ibv_cq_ex *ex)
{
	struct arbel_cq *cq = from_ex(ex);

	if (cq->ring.met_srq || !arbel_cq_poll_one(&cq->ring, &cq->current, &poll_ops))
		return next_of_any_kind(cq);
	return show_current(cq);
}

static int start_poll(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attr)
{
	struct arbel_cq *cq = from_ex(ex);
	int err;

	if (unlikely(attr->comp_mask))
		return arbel_refuse(EOPNOTSUPP);
	arbel_lock(&cq->lock);
	err = next_poll(ex);
	if (err)
		arbel_unlock(&cq->lock);
	return err;
}

static void end_poll(struct ibv_cq_ex *ex)
{
	arbel_unlock(&from_ex(ex)->lock);
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *ex)
{
	return from_ex(ex)->current.opcode;
}

static u32 read_vendor_err(struct ibv_cq_ex *ex)
{
	return from_ex(ex)->current.vendor_err;
}

static u32 read_byte_len(struct ibv_cq_ex *ex)
{
	return from_ex(ex)->current.byte_len;
}

static __be32 read_imm_data(struct ibv_cq_ex *ex)
{
	return from_ex(ex)->current.imm_data;
}

static u32 read_qp_num(struct ibv_cq_ex *ex)
{
	return from_ex(ex)->current.qp_num;
}

static u32 read_src_qp(struct ibv_cq_ex *ex)
{
	return from_ex(ex)->current.src_qp;
}

static unsigned int read_wc_flags(struct ibv_cq_ex *ex)
{
	return from_ex(ex)->current.wc_flags;
}

static u32 read_slid(struct ibv_cq_ex *ex)
{
	return from_ex(ex)->current.slid;
}

static u8 read_sl(struct ibv_cq_ex *ex)
{
	return from_ex(ex)->current.sl;
}

static u8 read_dlid_path_bits(struct ibv_cq_ex *ex)
{
	return from_ex(ex)->current.dlid_path_bits;
}

void ARBEL_VARIANT(arbel_cq_set_poll_ops)(struct arbel_cq *cq)
{
	struct ibv_cq_ex *ex = &cq->verbs.cq_ex;

	ex->start_poll = start_poll;
	ex->next_poll = next_poll;
	ex->end_poll = end_poll;
	ex->read_opcode = read_opcode;
	ex->read_vendor_err = read_vendor_err;
	ex->read_byte_len = read_byte_len;
	ex->read_imm_data = read_imm_data;
	ex->read_qp_num = read_qp_num;
	ex->read_src_qp = read_src_qp;
	ex->read_wc_flags = read_wc_flags;
	ex->read_slid = read_slid;
	ex->read_sl = read_sl;
	ex->read_dlid_path_bits = read_dlid_path_bits;
}
