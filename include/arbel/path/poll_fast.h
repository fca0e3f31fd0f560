/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Three ways to poll that are there for speed alone. Each takes only usual successes, which stand
 * for one WR in every family, and stops at anything else. It hands its CQEs back and says how many,
 * and the caller then moves the consumer counter. The caller holds the CQ's lock, and gives the
 * next CQE and the @most that may be taken, all of which lie side by side.
 *
 * Each names the row of the benchmark that pays for it.
 */
#ifndef ARBEL_PATH_POLL_FAST_H
#define ARBEL_PATH_POLL_FAST_H

#include <arbel/path/complete.h>

/* The queue that a CQE seems to name, if the CQE is ready and usual. Its body may then be read. */
static __always_inline struct arbel_wq *arbel_fast_guess(struct arbel_cq_ring *cq,
							 const struct arbel_cqe *cqe, u64 footer,
							 const struct arbel_poll_ops *ops)
{
	if (unlikely(!arbel_footer_ready(footer)) || unlikely(!arbel_footer_kind(footer)->usual))
		return NULL;
	/* The owner bit before the body, or we could see what was there a lap ago. */
	arbel_dma_acquire();
	return arbel_cqe_guess(cq, cqe, arbel_extract(ARBEL_CQE_SEND, footer), ops);
}

/* Takes the ID of the WR that @footer names, and retires it. An SRQ is locked. */
static __always_inline bool arbel_fast_retire(struct arbel_wc *wc, struct arbel_wq *wq,
					      struct arbel_srq_ring *srq, u64 footer,
					      const struct arbel_poll_ops *ops)
{
	u32 address = arbel_footer_address(footer), slot, older;

	if (srq) {
		if (unlikely(!arbel_srq_find(srq, address, &slot)))
			return false;
		wc->wr_id = srq->slots[slot].wr_id;
		arbel_srq_retire(srq, slot);
	} else {
		if (unlikely(!arbel_find_wr(wq, address, &slot, &older, ops)))
			return false;
		wc->wr_id = wq->wrid[slot];
		arbel_wq_retire(wq, slot, older);
	}
	return true;
}

/* Fills in the rest of a completion, and hands its CQE back. @only_sends saves some stores. */
static __always_inline void arbel_fast_finish(struct arbel_wc *wc, struct arbel_cqe *cqe,
					      u64 footer, const struct arbel_wq *wq,
					      bool only_sends, const struct arbel_poll_ops *ops)
{
	if (ops->decode)
		ops->decode(wc, cqe, arbel_footer_kind_index(footer));
	else if (only_sends)
		arbel_decode_send(wc, cqe, arbel_footer_kind(footer), wq);
	else
		arbel_decode(wc, cqe, arbel_footer_kind(footer), wq);
	if (arbel_has_checksums())
		arbel_decode_checksum(wc, cqe, footer);
	arbel_cqe_hand_back(cqe);
}

/* One CQE, with no loop to set up and no call. It pays in the rows "find one", and at batch 1. */
static __always_inline bool arbel_poll_single(struct arbel_cq_ring *cq, struct arbel_cqe *cqe,
					      struct arbel_wc *wc, const struct arbel_poll_ops *ops)
{
	u64 footer = arbel_cqe_footer(cqe);
	struct arbel_wq *wq = arbel_fast_guess(cq, cqe, footer, ops);
	struct arbel_srq_ring *srq;
	bool found;

	if (unlikely(!wq) || unlikely(!arbel_cqe_names(cq, cqe, wq)))
		return false;
	srq = wq->srq;
	if (unlikely(srq) && unlikely(!ops->lock_srq(srq, false)))
		return false;
	found = arbel_fast_retire(wc, wq, srq, footer, ops);
	if (unlikely(srq))
		ops->unlock_srq(srq);
	if (likely(found))
		arbel_fast_finish(wc, cqe, footer, wq, false, ops);
	return found;
}

#define ARBEL_LOOK_AHEAD 16

/*
 * CQEs with QPs and opcodes in any mix. A first pass fetches their queues into the cache, without
 * waiting for any. The second holds an SRQ's lock for as long as it meets no other. It pays in
 * "poll, 1024 QPs, mixed" and "poll SRQ".
 */
static arbel_noinline __maybe_unused u32 arbel_poll_mixed(struct arbel_cq_ring *cq,
							  struct arbel_cqe *first, u32 most,
							  struct arbel_wc *wc,
							  const struct arbel_poll_ops *ops)
{
	struct {
		struct arbel_wq *wq;
		u64 footer;
	} ahead[ARBEL_LOOK_AHEAD], *next;
	const struct arbel_cqe *end = first + arbel_min(most, ARBEL_LOOK_AHEAD);
	struct arbel_srq_ring *locked = NULL;
	struct arbel_cqe *cqe;

	for (cqe = first, next = ahead; cqe != end; cqe++, next++) {
		next->footer = arbel_cqe_footer(cqe);
		next->wq = arbel_fast_guess(cq, cqe, next->footer, ops);
		if (unlikely(!next->wq))
			break;
		__builtin_prefetch(next->wq, 1);
	}
	for (end = cqe, cqe = first, next = ahead; cqe != end; cqe++, next++, wc++) {
		struct arbel_wq *wq = next->wq;
		struct arbel_srq_ring *srq = wq->srq;

		if (unlikely(!arbel_cqe_names(cq, cqe, wq)))
			break;
		if (srq && unlikely(srq != locked)) {
			if (locked)
				ops->unlock_srq(locked);
			ops->lock_srq(srq, true);
			locked = srq;
		}
		if (unlikely(!arbel_fast_retire(wc, wq, srq, next->footer, ops)))
			break;
		arbel_fast_finish(wc, cqe, next->footer, wq, false, ops);
	}
	if (locked)
		ops->unlock_srq(locked);
	return cqe - first;
}

/* Whether the CQE after @cqe, which is ready with @footer, has the same QP and opcode. */
static __always_inline bool arbel_starts_run(const struct arbel_cqe *cqe, u64 footer)
{
	u32 opcodes_differ = arbel_footer_defined(footer ^ arbel_cqe_footer(cqe + 1));

	/* The owner bits before the bodies, as always. */
	arbel_dma_acquire();
	/* One branch for both, since where QPs are mixed the opcodes cannot be predicted. */
	return !(opcodes_differ |
		 (arbel_get(cqe, ARBEL_CQE_QPN) ^ arbel_get(cqe + 1, ARBEL_CQE_QPN)));
}

/*
 * A run: CQEs with one QP and opcode, for the oldest WRs in their order. They share one lookup and
 * are retired together. It pays in "poll sends, one QP" and "poll receives, one QP".
 */
static __always_inline u32 arbel_poll_run(struct arbel_cq_ring *cq, struct arbel_cqe *cqe,
					  u64 footer, u32 most, struct arbel_wc *wc,
					  const struct arbel_poll_ops *ops)
{
	struct arbel_wq *wq = arbel_fast_guess(cq, cqe, footer, ops);
	const u64 *first, *wrid, *end;
	u64 expected, step;
	u32 slot, qpn;

	if (unlikely(!wq) || unlikely(!arbel_cqe_names(cq, cqe, wq)) || wq->srq)
		return 0;
	slot = arbel_wq_oldest(wq);
	first = wq->wrid + slot;
	end = first + arbel_min(most, arbel_min(arbel_wq_outstanding(wq), wq->size - slot));
	expected = arbel_pair(arbel_wq_slot_address(wq, slot), arbel_footer_defined(footer));
	step = 1ULL << 32 << wq->shift;
	qpn = wq->qpn;

	for (wrid = first; wrid != end; wrid++, cqe++, wc++, expected += step) {
		if (unlikely(arbel_footer_defined(arbel_cqe_footer(cqe)) != expected))
			break;
		/* The owner bit before the body, as always. */
		arbel_dma_acquire();
		if (unlikely(arbel_get(cqe, ARBEL_CQE_QPN) != qpn))
			break;
		wc->wr_id = *wrid;
		arbel_fast_finish(wc, cqe, footer, wq, arbel_extract(ARBEL_CQE_SEND, footer), ops);
	}
	if (likely(wrid != first))
		arbel_wq_retire(wq, slot + (wrid - first) - 1, wrid - first - 1);
	return wrid - first;
}

#endif
