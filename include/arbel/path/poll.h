/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Taking entries off a completion queue: polling, and cleaning up after a QP.
 *
 * The caller holds the CQ's lock. Nothing in an entry is trusted: it counts only if it names a
 * request that is outstanding on a queue of this CQ.
 */
#ifndef ARBEL_PATH_POLL_H
#define ARBEL_PATH_POLL_H

#include <arbel/path/decode.h>
#include <arbel/path/srq.h>

/* What the kernel and the provider do differently. Pass a constant, so that it all is inlined. */
struct arbel_poll_ops {
	/* Returns NULL if there is no such QP. It may ignore the high bits of @qpn. */
	struct arbel_queues *(*find)(struct arbel_cq_ring *cq, u32 qpn);
	/* Exclude others who free slots of @srq. Only one is held at a time. */
	void (*lock_srq)(struct arbel_srq_ring *srq);
	void (*unlock_srq)(struct arbel_srq_ring *srq);
	/*
	 * Sees an entry that names no outstanding request. Returns 0 to skip it, or a negative
	 * errno. Completions ahead of it are returned first, and the next poll then asks again.
	 */
	int (*stray)(struct arbel_cq_ring *cq, const struct arbel_cqe *cqe);
	/*
	 * Optional. Sees each completion of an error, a NOP or an unknown opcode before its slot is
	 * retired, and may change it. Returns false to drop it.
	 */
	bool (*unusual)(struct arbel_cq_ring *cq, struct arbel_wc *wc, struct arbel_wq *wq,
			u32 slot, const struct arbel_cqe *cqe);
	/* Whether a receive may retire earlier ones, whose entries were lost. */
	bool receives_may_skip;
};

static __always_inline bool arbel_queue_is(const struct arbel_wq *wq,
					   const struct arbel_cq_ring *cq, u32 qpn)
{
	return wq->qpn == qpn && wq->cq == cq;
}

static __always_inline bool arbel_request_find(const struct arbel_wq *wq, bool send, u32 address,
					       u32 *slot, u32 *count,
					       const struct arbel_poll_ops *ops)
{
	return arbel_wq_find(wq, address, slot, count) &&
	       (ops->receives_may_skip || send || *count == 1);
}

/*
 * Sinai 1.0.800 and Arbel 5.1.400 may give a failed receive in the last slot an address just below
 * the ring. Receive rings start at 0.
 */
static inline u32 arbel_recv_address(u64 tail, u32 mask, u32 shift)
{
	u32 address = arbel_tail_address(tail);

	return arbel_tail_is_error(tail) && address >= -(1U << shift) ? mask << shift : address;
}

enum arbel_outcome { ARBEL_STRAY, ARBEL_DROPPED, ARBEL_COMPLETED };

/* Completes an entry of any kind, without regard for speed. */
static inline enum arbel_outcome arbel_complete_any(struct arbel_cq_ring *cq,
						    const struct arbel_cqe *cqe,
						    struct arbel_wc *wc,
						    const struct arbel_poll_ops *ops)
{
	u32 qpn = arbel_get(cqe, ARBEL_CQE_QPN), slot, count = 1;
	struct arbel_queues *queues = ops->find(cq, qpn);
	enum arbel_outcome outcome = ARBEL_STRAY;
	u64 tail = arbel_cqe_tail(cqe);
	bool send = arbel_tail_is_send(tail), found;
	struct arbel_srq_ring *srq;
	struct arbel_wq *wq;

	if (!queues || !arbel_queue_is(&queues->wq[send], cq, qpn))
		return ARBEL_STRAY;
	wq = &queues->wq[send];
	srq = send ? NULL : queues->srq;
	if (srq) {
		ops->lock_srq(srq);
		found = arbel_srq_find(srq, arbel_recv_address(tail, srq->mask, srq->shift), &slot);
	} else {
		found = arbel_request_find(wq, send, send ? arbel_tail_address(tail) :
					   arbel_recv_address(tail, wq->mask, wq->shift),
					   &slot, &count, ops);
	}
	if (found) {
		arbel_decode_any(wc, cqe, tail, wq);
		wc->wr_id = srq ? srq->slots[slot].wr_id : wq->wrid[slot];
		outcome = ARBEL_COMPLETED;
		if (ops->unusual && !arbel_tail_kind(tail)->usual &&
		    !ops->unusual(cq, wc, wq, slot, cqe))
			outcome = ARBEL_DROPPED;
		if (srq)
			arbel_srq_retire(srq, slot);
		else
			arbel_wq_retire(wq, count);
	}
	if (srq)
		ops->unlock_srq(srq);
	return outcome;
}

/* Goes on from @done completions, whatever the entries are. It follows a resize. */
static arbel_noinline __maybe_unused int arbel_poll_any(struct arbel_cq_ring *cq, int done,
							int budget, struct arbel_wc *wc,
							const struct arbel_poll_ops *ops)
{
	/* A card that writes strays as fast as we skip them must not keep us here. */
	u32 skips_left = cq->buf.mask + 1;
	int err = 0;

	while (done < budget && !err && skips_left) {
		struct arbel_cqe *cqe;

		if (arbel_cq_moved_on(cq))
			arbel_cq_switch(cq);
		cqe = arbel_cq_entry(&cq->buf, cq->consumed);
		if (!arbel_cqe_ready(cqe))
			break;
		/* The owner bit before the body, or we could see what was there a lap ago. */
		arbel_dma_acquire();

		switch (arbel_complete_any(cq, cqe, wc + done, ops)) {
		case ARBEL_COMPLETED:
			done++;
			break;
		case ARBEL_STRAY:
			err = ops->stray(cq, cqe);
			if (err && done)
				return done;
			skips_left--;
			break;
		case ARBEL_DROPPED:
			break;
		}
		arbel_cqe_hand_back(cqe);
		arbel_cq_publish(cq, cq->consumed + 1);
	}
	return err ?: done;
}

/* Fills up to @budget completions and returns how many, or an error from @ops->stray. */
static __always_inline int arbel_cq_poll(struct arbel_cq_ring *cq, int budget, struct arbel_wc *wc,
					 const struct arbel_poll_ops *ops)
{
	return arbel_poll_any(cq, 0, budget, wc, ops);
}

static inline struct arbel_cqe *arbel_cq_waiting(const struct arbel_cq_ring *cq, u32 index,
						 u32 in_old)
{
	return arbel_cq_entry(index < in_old ? &cq->buf : &cq->next, cq->consumed + index);
}

/*
 * Removes the entries of a QP that is in reset, so that none is credited to the next user of its
 * number, and gives its receives back to @srq. The others slide toward the producer, in order. The
 * card may go on adding entries for other QPs meanwhile.
 */
static inline void arbel_cq_clean(struct arbel_cq_ring *cq, u32 qpn, struct arbel_srq_ring *srq,
				  const struct arbel_poll_ops *ops)
{
	u32 in_old, index = arbel_cq_survey(cq, &in_old), removed = 0, slot;

	if (srq)
		ops->lock_srq(srq);
	while (index--) {
		const struct arbel_cqe *cqe = arbel_cq_waiting(cq, index, in_old);
		u64 tail = arbel_cqe_tail(cqe);

		if (arbel_get(cqe, ARBEL_CQE_QPN) != qpn) {
			if (removed)
				*arbel_cq_waiting(cq, index + removed, in_old) = *cqe;
			continue;
		}
		removed++;
		if (srq && !arbel_tail_is_send(tail) &&
		    arbel_srq_find(srq, arbel_recv_address(tail, srq->mask, srq->shift), &slot))
			arbel_srq_retire(srq, slot);
	}
	if (srq)
		ops->unlock_srq(srq);

	for (index = 0; index < removed; index++)
		arbel_cqe_hand_back(arbel_cq_waiting(cq, index, in_old));
	arbel_cq_publish(cq, cq->consumed + removed);
}

#endif
