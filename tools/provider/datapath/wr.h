/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Posting through ibv_wr_*(). A WR joins the batch at once, and its setters then add to it.
 * The first error spoils the session, and ibv_wr_complete() then posts nothing.
 */
#ifndef ARBEL_DATAPATH_WR_H
#define ARBEL_DATAPATH_WR_H

#include "provider.h"

#include <arbel/path/send.h>

static struct arbel_qp *from_ex(struct ibv_qp_ex *ex)
{
	return to_qp(&ex->qp_base);
}

static __attribute__((cold)) void spoil(struct arbel_session *session, int err)
{
	session->err = session->err ?: err;
	session->data = NULL;
}

/* The WR becomes an empty message, which a setter may then extend. */
static __always_inline void add_request(struct ibv_qp_ex *ex, struct arbel_sq_batch *batch,
					enum ibv_wr_opcode opcode, void *wqe, void *data)
{
	struct arbel_session *session = &from_ex(ex)->session;

	session->data = data;
	session->before = batch->last;
	session->link = arbel_sq_add(batch, wqe, data, arbel_opcode_of(opcode),
				     ex->wr_flags & IBV_SEND_FENCE, ex->wr_id);
	session->batch.last = batch->last;
	session->batch.next = batch->next;
}

/* Returns the WR's WQE, or NULL. *@batch becomes a copy that can live in registers. */
static __always_inline struct arbel_wqe *open_request(struct ibv_qp_ex *ex,
						      struct arbel_sq_batch *batch,
						      enum ibv_wr_opcode opcode, __be32 imm)
{
	struct arbel_qp *qp = from_ex(ex);
	struct arbel_session *session = &qp->session;
	/* Only a send can be a datagram. */
	enum arbel_service service = arbel_service_has(ARBEL_SERVICE_UD, opcode) ? qp->service :
										   ARBEL_SERVICE_RC;
	void *wqe;

	if (unlikely(!arbel_service_has(qp->service, opcode))) {
		spoil(session, EINVAL);
		return NULL;
	}
	*batch = session->batch;
	batch->sq = &qp->queues.sq;
	wqe = arbel_sq_slot(batch);
	if (unlikely(!wqe)) {
		spoil(session, ENOMEM);
		return NULL;
	}
	arbel_put_ctrl(wqe, arbel_send_flags(service, ex->wr_flags), imm);
	return wqe;
}

static __always_inline void open_send(struct ibv_qp_ex *ex, enum ibv_wr_opcode opcode, __be32 imm)
{
	struct arbel_sq_batch batch;
	struct arbel_wqe *wqe = open_request(ex, &batch, opcode, imm);
	struct arbel_qp *qp = from_ex(ex);
	bool datagram = qp->service == ARBEL_SERVICE_UD;

	if (unlikely(!wqe))
		return;
	if (datagram) {
		if (unlikely(qp->session.needs_address))
			spoil(&qp->session, EINVAL);
		qp->session.needs_address = true;
	}
	add_request(ex, &batch, opcode, wqe, (struct arbel_datagram *)(wqe + 1) + datagram);
}

static __always_inline void open_rdma(struct ibv_qp_ex *ex, enum ibv_wr_opcode opcode, u32 rkey,
				      u64 address, __be32 imm)
{
	struct arbel_sq_batch batch;
	struct arbel_wqe *wqe = open_request(ex, &batch, opcode, imm);

	if (likely(wqe))
		add_request(ex, &batch, opcode, wqe, arbel_put_remote(wqe + 1, address, rkey));
}

static __always_inline void open_atomic(struct ibv_qp_ex *ex, enum ibv_wr_opcode opcode, u32 rkey,
					u64 address, u64 swap_add, u64 compare)
{
	struct arbel_sq_batch batch;
	struct arbel_wqe *wqe = open_request(ex, &batch, opcode, 0);

	if (likely(wqe))
		add_request(ex, &batch, opcode, wqe,
			    arbel_put_atomic(arbel_put_remote(wqe + 1, address, rkey), swap_add,
					     compare));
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
	struct arbel_wqe *wqe = qp->session.batch.last;

	if (unlikely(!qp->session.data || !ah || qp->service != ARBEL_SERVICE_UD)) {
		spoil(&qp->session, EINVAL);
		return;
	}
	arbel_put_datagram(wqe + 1, to_av(ah), qpn, qkey);
	qp->session.needs_address = false;
}

static __always_inline enum arbel_wqe_opcode opcode_of(const struct arbel_session *session)
{
	return arbel_extract(ARBEL_WQE_NEXT_OPCODE, session->link >> 32);
}

static __always_inline void data_ends_at(struct arbel_session *session, u8 *data, void *end)
{
	if (likely(end))
		arbel_wqe_set_next(session->before, session->link +
				   (size_t)((u8 *)end - data) / ARBEL_WQE_UNIT);
	else
		spoil(session, EINVAL);
}

/* Every WR has room for one SGE. */
static void wr_set_sge(struct ibv_qp_ex *ex, u32 lkey, u64 address, u32 length)
{
	struct arbel_session *session = &from_ex(ex)->session;
	const struct ibv_sge sge = { address, length, lkey };
	void *data = session->data;

	data_ends_at(session, data, likely(data) ?
		     arbel_put_gather(data, &sge, 1, 1, opcode_of(session)) : NULL);
}

static void wr_set_sge_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_sge *list)
{
	struct arbel_qp *qp = from_ex(ex);
	struct arbel_session *session = &qp->session;
	u32 max_sge = arbel_sq_max_sge(&qp->queues.sq, opcode_of(session));
	void *data = session->data;

	data_ends_at(session, data, likely(data) ?
		     arbel_put_gather(data, list, count, max_sge, opcode_of(session)) : NULL);
}

static __always_inline void wr_set_inline_data_list(struct ibv_qp_ex *ex, size_t count,
						    const struct ibv_data_buf *list)
{
	struct arbel_qp *qp = from_ex(ex);
	struct arbel_session *session = &qp->session;
	bool fits = session->data && !arbel_opcode_fetches(opcode_of(session));
	u32 used = 0;

	for (size_t i = 0; fits && i < count; i++)
		fits = arbel_inline_append(session->data, &used, qp->queues.sq.max_inline,
					   list[i].addr, list[i].length);
	data_ends_at(session, session->data,
		     fits ? arbel_inline_end(session->data, count, used) : NULL);
}

static void wr_set_inline_data(struct ibv_qp_ex *ex, void *data, size_t length)
{
	wr_set_inline_data_list(ex, 1, &(struct ibv_data_buf){ data, length });
}

static __always_inline void open_session(struct arbel_qp *qp)
{
	qp->session.data = NULL;
	qp->session.needs_address = false;
	qp->session.err = 0;
	arbel_sq_begin(&qp->session.batch, &qp->queues.sq);
	if (unlikely(!qp->sends_allowed))
		qp->session.err = EINVAL;
}

static arbel_noinline void wr_start_contended(struct arbel_qp *qp)
{
	arbel_lock(&qp->sq_lock);
	open_session(qp);
}

static void wr_start(struct ibv_qp_ex *ex)
{
	struct arbel_qp *qp = from_ex(ex);

	if (likely(arbel_trylock(&qp->sq_lock)))
		open_session(qp);
	else
		wr_start_contended(qp);
}

static int wr_complete(struct ibv_qp_ex *ex)
{
	struct arbel_qp *qp = from_ex(ex);
	int err = qp->session.err;

	if (unlikely(err) || unlikely(qp->session.needs_address)) {
		arbel_unlock(&qp->sq_lock);
		return arbel_refuse(err ?: EINVAL);
	}
	/* Nothing is held between calls. */
	arbel_sq_ring_for(&qp->queues.sq, qp->uar, qp->session.batch.next - qp->queues.sq.head);
	arbel_unlock(&qp->sq_lock);
	return 0;
}

static void wr_abort(struct ibv_qp_ex *ex)
{
	arbel_unlock(&from_ex(ex)->sq_lock);
}

static void init_wr(struct ibv_qp_ex *ex)
{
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

#endif
