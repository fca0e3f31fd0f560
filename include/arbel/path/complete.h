/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Completing the WR that a CQE names. Nothing in a CQE is trusted: it counts only if it names a WR
 * that is outstanding on a queue of this CQ.
 */
#ifndef ARBEL_PATH_COMPLETE_H
#define ARBEL_PATH_COMPLETE_H

#include <arbel/path/decode.h>
#include <arbel/path/slots.h>
#include <arbel/path/srq.h>

/*
 * Each family defines this, as slots.h explains. If an error entry that names @slot stands for the
 * next WR too, it makes the entry name that one, and returns true. @slot is not yet retired, and
 * @older WRs are outstanding before it.
 */
static inline bool arbel_error_goes_on(struct arbel_cqe *cqe, const struct arbel_wq *wq, u32 slot,
				       u32 older);

/**
 * struct arbel_poll_ops - what the kernel and the provider do differently when they poll
 * @find: returns a QP's queues, or NULL. It may ignore the high bits of the QP's number
 * @lock_srq: excludes others who free the SRQ's WQEs. Only one SRQ is locked at a time. Unless it
 *	is asked to wait, it may give up and return false
 * @unlock_srq: undoes that
 * @stray: sees a CQE that names no outstanding WR. It returns 0 to skip it, or a negative errno.
 *	Completions ahead of it are then returned first, and the next poll asks again
 * @unusual: optional. Sees each completion of an error, a NOP or an unknown opcode before its slot
 *	is retired, and may change it. It returns false to drop it
 * @receives_may_skip: whether a receive may retire earlier ones, whose CQEs were lost
 * @decode: optional. Does what arbel_decode() does. If it is told that the kind is brief, which
 *	is a constant and means no byte count, then arbel_decode_send() is enough
 *
 * All are called with the CQ's lock held, and none may poll or clean. Pass a constant, so that they
 * are inlined.
 */
struct arbel_poll_ops {
	struct arbel_queues *(*find)(struct arbel_cq_ring *cq, u32 qpn);
	bool (*lock_srq)(struct arbel_srq_ring *srq, bool wait);
	void (*unlock_srq)(struct arbel_srq_ring *srq);
	int (*stray)(struct arbel_cq_ring *cq, const struct arbel_cqe *cqe);
	bool (*unusual)(struct arbel_cq_ring *cq, struct arbel_wc *wc, struct arbel_wq *wq,
			u32 slot, const struct arbel_cqe *cqe);
	bool receives_may_skip;
	void (*decode)(struct arbel_wc *wc, const struct arbel_cqe *cqe,
		       const struct arbel_cqe_kind *kind, const struct arbel_wq *wq, bool brief);
};

/* The queue that a CQE seems to name, or NULL. It is not read, and no branch depends on @send. */
static __always_inline struct arbel_wq *arbel_cqe_guess(struct arbel_cq_ring *cq,
							const struct arbel_cqe *cqe, bool send,
							const struct arbel_poll_ops *ops)
{
	struct arbel_queues *queues = ops->find(cq, arbel_get(cqe, ARBEL_CQE_QPN));

	return likely(queues) ? queues->wq + send : NULL;
}

/* Checks that guess: all of the QP's number, and that the queue completes on @cq. */
static __always_inline bool arbel_cqe_names(const struct arbel_cq_ring *cq,
					    const struct arbel_cqe *cqe, const struct arbel_wq *wq)
{
	return likely(wq->qpn == arbel_get(cqe, ARBEL_CQE_QPN)) && likely(wq->cq == cq);
}

/* As arbel_wq_find(), but refuses a receive that is out of order, unless @ops allow it. */
static __always_inline bool arbel_find_wr(const struct arbel_wq *wq, u32 address, u32 *slot,
					  u32 *older, const struct arbel_poll_ops *ops)
{
	return arbel_wq_find(wq, address, slot, older, arbel_has_masks()) &&
	       (ops->receives_may_skip || !*older || wq->send);
}

/**
 * enum arbel_outcome - what came of a CQE
 * @ARBEL_STRAY: it names no outstanding WR
 * @ARBEL_DROPPED: its WR is retired, and &arbel_poll_ops.unusual has dropped the completion
 * @ARBEL_COMPLETED: its WR is retired, and the completion is filled in
 */
enum arbel_outcome { ARBEL_STRAY, ARBEL_DROPPED, ARBEL_COMPLETED };

/**
 * arbel_complete() - complete the one WR that a CQE of any kind names, without regard for speed
 * @cq: the CQ
 * @cqe: a CQE whose body may be read
 * @wc: gets the completion
 * @goes_on: is set if the CQE now stands for further WRs, and so is not used up
 * @ops: the caller's hooks
 *
 * Context: the CQ's lock is held.
 * Return: what came of it.
 */
static inline enum arbel_outcome arbel_complete(struct arbel_cq_ring *cq, struct arbel_cqe *cqe,
						struct arbel_wc *wc, bool *goes_on,
						const struct arbel_poll_ops *ops)
{
	u64 footer = arbel_cqe_footer(cqe);
	struct arbel_wq *wq = arbel_cqe_guess(cq, cqe, arbel_footer_is_send(footer), ops);
	enum arbel_outcome outcome = ARBEL_STRAY;
	struct arbel_srq_ring *srq;
	u32 slot, older = 0;
	bool found;

	if (!wq || !arbel_cqe_names(cq, cqe, wq))
		return ARBEL_STRAY;
	srq = wq->srq;
	if (srq) {
		ops->lock_srq(srq, true);
		found = arbel_srq_find(srq, arbel_recv_address(footer, srq->size, srq->shift),
				       &slot);
	} else {
		found = arbel_find_wr(wq, wq->send ? arbel_footer_address(footer) :
				      arbel_recv_address(footer, wq->size, wq->shift),
				      &slot, &older, ops);
	}
	if (found) {
		arbel_decode_any(wc, cqe, footer, wq);
		if (arbel_has_checksums() && arbel_footer_is_datagram(footer))
			arbel_decode_checksum(wc, cqe);
		wc->wr_id = srq ? srq->slots[slot].wr_id : wq->wrid[slot];
		outcome = ARBEL_COMPLETED;
		if (ops->unusual && !arbel_footer_kind(footer)->usual &&
		    !ops->unusual(cq, wc, wq, slot, cqe))
			outcome = ARBEL_DROPPED;
		if (srq) {
			arbel_srq_retire(srq, slot);
		} else {
			*goes_on = arbel_footer_is_error(footer) &&
				   arbel_error_goes_on(cqe, wq, slot, older);
			arbel_wq_retire(wq, slot, older, arbel_has_masks());
		}
	}
	if (srq)
		ops->unlock_srq(srq);
	return outcome;
}

#endif
