/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Posting to the kernel's queues. Each family compiles this once, after its own recv.h and
 * send.h from include/arbel/path.
 */
#ifndef ARBEL_VERBS_DATAPATH_POST_H
#define ARBEL_VERBS_DATAPATH_POST_H

#include "verbs/ah.h"
#include "verbs/datapath/forfeit.h"
#include "verbs/srq.h"

/* The family defines this: what a datagram's WQE holds of its AH. */
static __always_inline const struct arbel_av *datagram_address(struct ib_ah *ah);

/* On QP0 and QP1, the WQE gathers a whole packet but for its checksums. */
static int build_special(struct arbel_qp *qp, struct arbel_sq_batch *batch,
			 const struct ib_ud_wr *wr)
{
	u32 opcode = wr->wr.opcode == IB_WR_SEND ? ARBEL_OP_SEND : ARBEL_OP_SEND_IMM;
	void *wqe = arbel_sq_slot(batch), *segment;
	dma_addr_t header;
	int length;

	if (!wqe)
		return -ENOMEM;
	length = arbel_special_header(qp, wr, arbel_sq_index(batch), &header);
	if (length < 0)
		return length;

	segment = arbel_put_mlx_ctrl(wqe, &to_arbel_ah(wr->ah)->av,
				     wr->wr.send_flags & IB_SEND_SIGNALED,
				     qp->ib.qp_type == IB_QPT_SMI);
	segment = arbel_put_data(segment, header, length, qp->ib.pd->local_dma_lkey);
	segment = arbel_put_payload(segment, &qp->kernel.queues.sq, &wr->wr, opcode);
	if (!segment)
		return -EINVAL;
	arbel_sq_add(batch, wqe, arbel_put_icrc(segment), opcode, wr->wr.send_flags & IB_SEND_FENCE,
		     wr->wr.wr_id);
	qp->kernel.special.psn++;
	return 0;
}

/* @service is a constant, so each kind of QP gets a loop of its own. */
static __always_inline int post_send(struct arbel_qp *qp, const struct ib_send_wr *wr,
				     const struct ib_send_wr **bad, enum arbel_service service)
{
	struct arbel_sq_batch batch;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->kernel.send.lock, flags);
	if (service == ARBEL_SERVICE_RC && wr && wr->next)
		wr = arbel_sq_hold_run(&qp->kernel.queues.sq, wr, service);
	arbel_sq_begin(&batch, &qp->kernel.queues.sq);
	for (; wr; wr = wr->next) {
		if (service == ARBEL_SERVICE_MLX)
			err = build_special(qp, &batch, ud_wr(wr));
		else if (service == ARBEL_SERVICE_UD)
			err = arbel_sq_build(&batch, wr, service, datagram_address(ud_wr(wr)->ah));
		else
			err = arbel_sq_build(&batch, wr, service, NULL);
		if (unlikely(err)) {
			*bad = wr;
			break;
		}
	}
	if (unlikely(qp->kernel.send.taken_over)) {
		arbel_forfeit_batch(qp, &batch, flags);
		return err;
	}
	arbel_sq_ring(&batch, &qp->hca->uar);
	spin_unlock_irqrestore(&qp->kernel.send.lock, flags);
	return err;
}

/* Each is a function of its own, so that none pays for the registers and stack of another. */
static noinline int post_rc(struct arbel_qp *qp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad)
{
	return post_send(qp, wr, bad, ARBEL_SERVICE_RC);
}

static noinline int post_single_rc(struct arbel_qp *qp, const struct ib_send_wr *wr,
				   const struct ib_send_wr **bad)
{
	unsigned long flags;
	bool posted;

	spin_lock_irqsave(&qp->kernel.send.lock, flags);
	posted = likely(!qp->kernel.send.taken_over) &&
		 likely(arbel_sq_post_single(&qp->kernel.queues.sq, &qp->hca->uar, wr,
					     ARBEL_SERVICE_RC));
	spin_unlock_irqrestore(&qp->kernel.send.lock, flags);
	return posted ? 0 : post_rc(qp, wr, bad);
}

static noinline int post_ud(struct arbel_qp *qp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad)
{
	return post_send(qp, wr, bad, ARBEL_SERVICE_UD);
}

/* What IPoIB posts: one send of any number of SGEs, neither inline nor fenced. */
static __always_inline bool is_one_send(const struct ib_send_wr *wr)
{
	return likely(wr) && !wr->next && wr->opcode == IB_WR_SEND &&
	       likely(!(wr->send_flags & (IB_SEND_INLINE | IB_SEND_FENCE)));
}

/* False posts nothing: the WR needs a batch. */
static __always_inline bool ring_one_send(struct arbel_qp *qp, const struct ib_send_wr *wr,
					  enum arbel_service service)
{
	struct arbel_wq *sq = &qp->kernel.queues.sq;
	void *wqe, *seg;
	u32 address;
	u64 link;

	if (unlikely(qp->kernel.send.taken_over) || unlikely(arbel_wq_full(sq, sq->head)))
		return false;
	address = arbel_wq_address(sq, sq->head);
	wqe = arbel_mem_at(sq->mem, address);
	sq->wrid[arbel_wq_index(sq, sq->head)] = wr->wr_id;
	seg = arbel_put_ctrl(wqe, arbel_send_flags(service, wr->send_flags), wr->ex.imm_data);
	if (service == ARBEL_SERVICE_UD)
		seg = arbel_put_datagram(seg, datagram_address(ud_wr(wr)->ah),
					 ud_wr(wr)->remote_qpn, ud_wr(wr)->remote_qkey);
	seg = arbel_put_sges(seg, wr->sg_list, wr->num_sge, sq->max_sge);
	if (unlikely(!seg))
		return false;
	link = arbel_next_segment(address, ARBEL_OP_SEND, false, seg - wqe);
	arbel_wqe_end_chain(wqe);
	arbel_wqe_set_next(arbel_sq_before(sq, sq->head), link);
	arbel_sq_doorbell(sq, &qp->hca->uar, 1, link);
	return true;
}

static __always_inline int post_one_send(struct arbel_qp *qp, const struct ib_send_wr *wr,
					 const struct ib_send_wr **bad, enum arbel_service service)
{
	unsigned long flags;
	bool posted;

	spin_lock_irqsave(&qp->kernel.send.lock, flags);
	posted = ring_one_send(qp, wr, service);
	spin_unlock_irqrestore(&qp->kernel.send.lock, flags);
	if (likely(posted))
		return 0;
	return service == ARBEL_SERVICE_UD ? post_ud(qp, wr, bad) : post_rc(qp, wr, bad);
}

static noinline int post_one_rc(struct arbel_qp *qp, const struct ib_send_wr *wr,
				const struct ib_send_wr **bad)
{
	return post_one_send(qp, wr, bad, ARBEL_SERVICE_RC);
}

static noinline int post_one_ud(struct arbel_qp *qp, const struct ib_send_wr *wr,
				const struct ib_send_wr **bad)
{
	return post_one_send(qp, wr, bad, ARBEL_SERVICE_UD);
}

static noinline int post_other(struct arbel_qp *qp, const struct ib_send_wr *wr,
			       const struct ib_send_wr **bad)
{
	if (qp->service == ARBEL_SERVICE_UC)
		return post_send(qp, wr, bad, ARBEL_SERVICE_UC);
	return post_send(qp, wr, bad, ARBEL_SERVICE_MLX);
}

static int arbel_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			   const struct ib_send_wr **bad)
{
	struct arbel_qp *qp = to_arbel_qp(ibqp);

	if (qp->service == ARBEL_SERVICE_UD)
		return is_one_send(wr) ? post_one_ud(qp, wr, bad) : post_ud(qp, wr, bad);
	if (qp->service != ARBEL_SERVICE_RC)
		return post_other(qp, wr, bad);
	if (arbel_wr_is_single(wr))
		return post_single_rc(qp, wr, bad);
	return is_one_send(wr) ? post_one_rc(qp, wr, bad) : post_rc(qp, wr, bad);
}

static noinline int post_receives(struct arbel_qp *qp, const struct ib_recv_wr *wr,
				  const struct ib_recv_wr **bad)
{
	unsigned long flags;
	bool taken_over;
	int err;

	spin_lock_irqsave(&qp->kernel.recv.lock, flags);
	err = arbel_rq_post(&qp->kernel.queues.rq, wr, bad);
	taken_over = qp->kernel.recv.taken_over;
	spin_unlock_irqrestore(&qp->kernel.recv.lock, flags);

	if (unlikely(taken_over))
		arbel_flush_posted(qp, &qp->kernel.recv);
	else if (unlikely(READ_ONCE(qp->kernel.suspect)))
		arbel_flush_suspect(qp);
	/* A QP with an SRQ has a receive queue of no slots, which is wrong rather than full. */
	return unlikely(err) && qp->ib.srq ? -EINVAL : err;
}

/* What most consumers post: one WR with one SGE. False posts nothing. */
static __always_inline bool post_one_receive(struct arbel_qp *qp, const struct ib_recv_wr *wr)
{
	unsigned long flags;
	bool posted;

	spin_lock_irqsave(&qp->kernel.recv.lock, flags);
	/* Whoever raises the suspicion after this look also starts the work that acts on it. */
	posted = likely(!qp->kernel.recv.taken_over) && likely(!data_race(qp->kernel.suspect)) &&
		 likely(arbel_rq_post_single(&qp->kernel.queues.rq, wr));
	spin_unlock_irqrestore(&qp->kernel.recv.lock, flags);
	return posted;
}

static int arbel_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			   const struct ib_recv_wr **bad)
{
	struct arbel_qp *qp = to_arbel_qp(ibqp);

	if (likely(wr && !wr->next && wr->num_sge == 1) && likely(post_one_receive(qp, wr)))
		return 0;
	return post_receives(qp, wr, bad);
}

static noinline int post_to_srq(struct arbel_kernel_srq *srq, const struct ib_recv_wr *wr,
				const struct ib_recv_wr **bad)
{
	unsigned long flags;
	int err;

	spin_lock_irqsave(&srq->lock, flags);
	err = arbel_srq_post(&srq->ring, wr, bad);
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}

/* What IPoIB posts in connected mode: one WR of any number of SGEs. False posts nothing. */
static __always_inline bool post_one_to_srq(struct arbel_srq_ring *ring,
					    const struct ib_recv_wr *wr)
{
	u32 address = arbel_srq_address_at(ring, ring->first);
	struct arbel_wqe *wqe = arbel_mem_at(ring->mem, address);

	if (unlikely(ring->first == ring->end) ||
	    unlikely(!arbel_recv_build(wqe, wr, ring->max_sge)))
		return false;
	arbel_srq_add(&ring->slots[address >> ring->shift], wr->wr_id);
	arbel_srq_publish(ring, 1, address, wqe, arbel_srq_after(ring, ring->first));
	return true;
}

static int arbel_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			       const struct ib_recv_wr **bad)
{
	struct arbel_kernel_srq *srq = &to_arbel_srq(ibsrq)->kernel;
	bool posted = false;
	unsigned long flags;

	if (likely(wr && !wr->next)) {
		spin_lock_irqsave(&srq->lock, flags);
		posted = post_one_to_srq(&srq->ring, wr);
		spin_unlock_irqrestore(&srq->lock, flags);
	}
	return likely(posted) ? 0 : post_to_srq(srq, wr, bad);
}

#endif
