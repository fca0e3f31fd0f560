// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posting through ibv_wr_*(). A request stays open for its setters until the next begins. The first
 * error spoils the session, and ibv_wr_complete() then posts nothing.
 */
#include "provider.h"

static struct arbel_qp *from_ex(struct ibv_qp_ex *ex)
{
	return to_qp(&ex->qp_base);
}

static __attribute__((cold)) void spoil(struct arbel_session *session, int err)
{
	session->err = session->err ?: err;
	session->wqe = NULL;
}

static __always_inline void close_request(struct arbel_session *session)
{
	if (!session->wqe)
		return;
	if (unlikely(session->needs_address))
		spoil(session, EINVAL);
	else
		arbel_sq_add(&session->batch, session->wqe, session->end, session->opcode,
			     session->fence, session->wr_id);
}

static __always_inline void data_goes_at(struct arbel_session *session, void *seg)
{
	session->data = seg;
	session->end = seg;
}

/* Returns where the request's next segment goes, or NULL. */
static __always_inline void *open_request(struct ibv_qp_ex *ex, enum ibv_wr_opcode opcode,
					  __be32 imm)
{
	struct arbel_qp *qp = from_ex(ex);
	struct arbel_session *session = &qp->session;
	unsigned int flags = ex->wr_flags;
	void *wqe;

	close_request(session);
	if (unlikely(session->err || !arbel_service_has(qp->service, opcode))) {
		spoil(session, EINVAL);
		return NULL;
	}
	wqe = arbel_sq_slot(&session->batch);
	if (unlikely(!wqe)) {
		spoil(session, ENOMEM);
		return NULL;
	}
	session->wqe = wqe;
	session->wr_id = ex->wr_id;
	session->opcode = arbel_opcode_of(opcode);
	session->fence = flags & IBV_SEND_FENCE;
	return arbel_put_ctrl(wqe, arbel_service_flags(qp->service, flags), imm);
}

static __always_inline void open_send(struct ibv_qp_ex *ex, enum ibv_wr_opcode opcode, __be32 imm)
{
	struct arbel_qp *qp = from_ex(ex);
	struct arbel_datagram *seg = open_request(ex, opcode, imm);

	if (unlikely(!seg))
		return;
	qp->session.needs_address = qp->service == ARBEL_SERVICE_UD;
	data_goes_at(&qp->session, seg + qp->session.needs_address);
}

static __always_inline void open_rdma(struct ibv_qp_ex *ex, enum ibv_wr_opcode opcode, u32 rkey,
				      u64 address, __be32 imm)
{
	void *seg = open_request(ex, opcode, imm);

	if (likely(seg))
		data_goes_at(&from_ex(ex)->session, arbel_put_remote(seg, address, rkey));
}

static __always_inline void open_atomic(struct ibv_qp_ex *ex, enum ibv_wr_opcode opcode, u32 rkey,
					u64 address, u64 swap_add, u64 compare)
{
	void *seg = open_request(ex, opcode, 0);

	if (unlikely(!seg))
		return;
	seg = arbel_put_remote(seg, address, rkey);
	data_goes_at(&from_ex(ex)->session, arbel_put_atomic(seg, swap_add, compare));
}

static void wr_send(struct ibv_qp_ex *ex)
{
	open_send(ex, IBV_WR_SEND, 0);
}

static void wr_send_imm(struct ibv_qp_ex *ex, __be32 imm)
{
	open_send(ex, IBV_WR_SEND_WITH_IMM, imm);
}

static void wr_rdma_write(struct ibv_qp_ex *ex, u32 rkey, u64 address)
{
	open_rdma(ex, IBV_WR_RDMA_WRITE, rkey, address, 0);
}

static void wr_rdma_write_imm(struct ibv_qp_ex *ex, u32 rkey, u64 address, __be32 imm)
{
	open_rdma(ex, IBV_WR_RDMA_WRITE_WITH_IMM, rkey, address, imm);
}

static void wr_rdma_read(struct ibv_qp_ex *ex, u32 rkey, u64 address)
{
	open_rdma(ex, IBV_WR_RDMA_READ, rkey, address, 0);
}

static void wr_atomic_cmp_swp(struct ibv_qp_ex *ex, u32 rkey, u64 address, u64 compare, u64 swap)
{
	open_atomic(ex, IBV_WR_ATOMIC_CMP_AND_SWP, rkey, address, swap, compare);
}

static void wr_atomic_fetch_add(struct ibv_qp_ex *ex, u32 rkey, u64 address, u64 add)
{
	open_atomic(ex, IBV_WR_ATOMIC_FETCH_AND_ADD, rkey, address, add, 0);
}

/* A program that calls for what it could not ask for gets an error, not a NULL pointer. */
static void wr_invalidate(struct ibv_qp_ex *ex, u32 rkey)
{
	spoil(&from_ex(ex)->session, EOPNOTSUPP);
}

static void wr_bind_mw(struct ibv_qp_ex *ex, struct ibv_mw *mw, u32 rkey,
		       const struct ibv_mw_bind_info *info)
{
	spoil(&from_ex(ex)->session, EOPNOTSUPP);
}

static void wr_set_ud_addr(struct ibv_qp_ex *ex, struct ibv_ah *ah, u32 qpn, u32 qkey)
{
	struct arbel_qp *qp = from_ex(ex);
	struct arbel_wqe *wqe = qp->session.wqe;

	if (unlikely(!wqe || !ah || qp->service != ARBEL_SERVICE_UD)) {
		spoil(&qp->session, EINVAL);
		return;
	}
	arbel_put_datagram(wqe + 1, to_av(ah), qpn, qkey);
	qp->session.needs_address = false;
}

static __always_inline void data_ends_at(struct arbel_session *session, void *end)
{
	if (likely(end))
		session->end = end;
	else
		spoil(session, EINVAL);
}

/* Every request has room for one pointer. */
static void wr_set_sge(struct ibv_qp_ex *ex, u32 lkey, u64 address, u32 length)
{
	struct arbel_session *session = &from_ex(ex)->session;

	data_ends_at(session, likely(session->wqe) ?
		     arbel_put_data(session->data, address, length, lkey) : NULL);
}

static void wr_set_sge_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_sge *list)
{
	struct arbel_qp *qp = from_ex(ex);
	struct arbel_session *session = &qp->session;
	u32 max_sge = arbel_sq_max_sge(&qp->queues.sq, session->opcode);

	data_ends_at(session, likely(session->wqe) ?
		     arbel_put_list(session->data, list, count, max_sge) : NULL);
}

static __always_inline void wr_set_inline_data_list(struct ibv_qp_ex *ex, size_t count,
						    const struct ibv_data_buf *list)
{
	struct arbel_qp *qp = from_ex(ex);
	struct arbel_session *session = &qp->session;
	bool fits = session->wqe && !arbel_opcode_fetches(session->opcode);
	u32 used = 0;

	for (; fits && count; count--, list++)
		fits = arbel_inline_append(session->data, &used, qp->queues.sq.max_inline,
					   list->addr, list->length);
	data_ends_at(session, fits ? arbel_inline_end(session->data, used) : NULL);
}

static void wr_set_inline_data(struct ibv_qp_ex *ex, void *data, size_t length)
{
	wr_set_inline_data_list(ex, 1, &(struct ibv_data_buf){ data, length });
}

static void wr_start(struct ibv_qp_ex *ex)
{
	struct arbel_qp *qp = from_ex(ex);
	struct rt_mutex *held = arbel_lock(&qp->sq_lock);

	qp->session.held = held;
	qp->session.wqe = NULL;
	qp->session.err = qp->sends_allowed ? 0 : EINVAL;
	arbel_sq_begin(&qp->session.batch, &qp->queues.sq);
}

static int wr_complete(struct ibv_qp_ex *ex)
{
	struct arbel_qp *qp = from_ex(ex);
	int err;

	close_request(&qp->session);
	err = qp->session.err;
	if (likely(!err))
		arbel_sq_ring(&qp->session.batch, qp->uar);
	rt_mutex_unlock(qp->session.held);
	return err;
}

static void wr_abort(struct ibv_qp_ex *ex)
{
	rt_mutex_unlock(from_ex(ex)->session.held);
}

void ARBEL_VARIANT(arbel_qp_set_wr_ops)(struct arbel_qp *qp)
{
	struct ibv_qp_ex *ex = &qp->verbs.qp_ex;

	qp->verbs.comp_mask |= VERBS_QP_EX;
	ex->wr_start = wr_start;
	ex->wr_complete = wr_complete;
	ex->wr_abort = wr_abort;
	ex->wr_send = wr_send;
	ex->wr_send_imm = wr_send_imm;
	ex->wr_rdma_write = wr_rdma_write;
	ex->wr_rdma_write_imm = wr_rdma_write_imm;
	ex->wr_rdma_read = wr_rdma_read;
	ex->wr_atomic_cmp_swp = wr_atomic_cmp_swp;
	ex->wr_atomic_fetch_add = wr_atomic_fetch_add;
	ex->wr_local_inv = wr_invalidate;
	ex->wr_send_inv = wr_invalidate;
	ex->wr_bind_mw = wr_bind_mw;
	ex->wr_set_ud_addr = wr_set_ud_addr;
	ex->wr_set_sge = wr_set_sge;
	ex->wr_set_sge_list = wr_set_sge_list;
	ex->wr_set_inline_data = wr_set_inline_data;
	ex->wr_set_inline_data_list = wr_set_inline_data_list;
}
