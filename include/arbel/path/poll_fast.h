/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * For speed alone: ways to poll CQEs that run.h leaves. Each takes only usual successes, which
 * stand for one WR in every family, and stops at anything else. The caller holds the CQ's lock, and
 * moves the consumer counter. It gives a loop the next CQE and the @most that may be taken, all of
 * which lie side by side. The loop hands its CQEs back and says how many.
 *
 * Each names the row of the benchmark that pays for it.
 */
#ifndef ARBEL_PATH_POLL_FAST_H
#define ARBEL_PATH_POLL_FAST_H

#include <arbel/path/run.h>

/* The queue that a CQE seems to name, if the CQE is ready and usual. Its body may then be read. */
static __always_inline struct arbel_wq *arbel_fast_guess(struct arbel_cq_ring *cq,
							 const struct arbel_cqe *cqe, u64 footer,
							 const struct arbel_poll_ops *ops)
{
	const struct arbel_cqe_kind *kind = arbel_footer_kind(footer);

	if (unlikely(!arbel_footer_ready(footer)) || unlikely(!kind->usual))
		return NULL;
	/* The owner bit before the body, or we could see what was there a lap ago. */
	arbel_dma_acquire();
	return arbel_cqe_guess(cq, cqe, kind->send, ops);
}

/* Each of these two takes the ID of the WR at @address, and retires it. */
static __always_inline bool arbel_fast_free(struct arbel_wc *wc, struct arbel_srq_ring *copy,
					    u32 address)
{
	u32 slot;

	if (unlikely(!arbel_srq_find(copy, address, &slot)))
		return false;
	wc->wr_id = copy->slots[slot].wr_id;
	arbel_srq_append(copy, slot);
	return true;
}

static __always_inline bool arbel_fast_retire(struct arbel_wc *wc, struct arbel_wq *wq, u32 address,
					      const struct arbel_poll_ops *ops)
{
	u32 slot, older;

	if (unlikely(!arbel_find_wr(wq, address, &slot, &older, ops)))
		return false;
	wc->wr_id = wq->wrid[slot];
	arbel_wq_retire(wq, slot, older, arbel_has_masks());
	return true;
}

/* Gives posters what was freed in the @copy of an SRQ, and unlocks it. */
static __always_inline void arbel_fast_leave(struct arbel_srq_ring *locked,
					     const struct arbel_srq_ring *copy,
					     const struct arbel_poll_ops *ops)
{
	arbel_srq_close(locked, copy);
	ops->unlock_srq(locked);
}

/* A lone CQE begins a run only this often: in mixed traffic, one costs mispredicted branches. */
#define ARBEL_RUN_PERIOD 32

/* The first half of arbel_poll_single(). Decodes a usual CQE and returns its queue, or NULL. */
static __always_inline struct arbel_wq *arbel_single_decode(struct arbel_cq_ring *cq,
							    const struct arbel_cqe *cqe, u64 footer,
							    struct arbel_wc *wc,
							    const struct arbel_poll_ops *ops)
{
	struct arbel_wq *wq = arbel_fast_guess(cq, cqe, footer, ops);

	if (unlikely(!wq) || unlikely(!arbel_cqe_names(cq, cqe, wq)))
		return NULL;
	arbel_run_end(cq);
	arbel_decode_usual(wc, cqe, footer, arbel_footer_kind(footer), wq, false, ops);
	return wq;
}

/* The second half, for a queue that has an SRQ. */
static __always_inline bool arbel_single_free(struct arbel_srq_ring *srq, u64 footer,
					      struct arbel_wc *wc, const struct arbel_poll_ops *ops)
{
	bool found;
	u32 slot;

	if (unlikely(!ops->lock_srq(srq, false)))
		return false;
	found = arbel_srq_find(srq, arbel_footer_address(footer), &slot);
	if (likely(found)) {
		wc->wr_id = srq->slots[slot].wr_id;
		arbel_srq_retire(srq, slot);
	}
	ops->unlock_srq(srq);
	return found;
}

/* The second half, for one that has none. */
static __always_inline bool arbel_single_retire(struct arbel_cq_ring *cq, struct arbel_wq *wq,
						u64 footer, struct arbel_wc *wc,
						const struct arbel_poll_ops *ops)
{
	if (unlikely(!arbel_fast_retire(wc, wq, arbel_footer_address(footer), ops)))
		return false;
	if (unlikely(cq->consumed % ARBEL_RUN_PERIOD == 0))
		arbel_run_begin(&cq->run, wq, footer);
	return true;
}

/*
 * One CQE, with no loop to set up and no call. The caller hands it back. It pays in "find one,
 * 1024 QPs", and at batch 1.
 */
static __always_inline bool arbel_poll_single(struct arbel_cq_ring *cq, const struct arbel_cqe *cqe,
					      u64 footer, struct arbel_wc *wc,
					      const struct arbel_poll_ops *ops)
{
	struct arbel_wq *wq = arbel_single_decode(cq, cqe, footer, wc, ops);

	if (unlikely(!wq))
		return false;
	if (wq->srq)
		return arbel_single_free(wq->srq, footer, wc, ops);
	return arbel_single_retire(cq, wq, footer, wc, ops);
}

#define ARBEL_LOOK_AHEAD 16

/*
 * CQEs with QPs and opcodes in any mix. A first pass decodes them, and fetches their queues into
 * the cache without waiting for any. The second holds an SRQ's lock for as long as it meets no
 * other. It pays in the rows "1024 QPs".
 */
static arbel_noinline __maybe_unused u32 arbel_poll_mixed(struct arbel_cq_ring *cq,
							  struct arbel_cqe *first, u32 most,
							  struct arbel_wc *wcs,
							  const struct arbel_poll_ops *ops)
{
	const struct arbel_cqe *end = first + arbel_min(most, ARBEL_LOOK_AHEAD);
	struct arbel_wq *ahead[ARBEL_LOOK_AHEAD], **next;
	struct arbel_srq_ring *locked = NULL, copy = {};
	struct arbel_cqe *cqe;
	struct arbel_wc *wc;

	arbel_run_end(cq);
	for (cqe = first, wc = wcs, next = ahead; cqe != end; cqe++, wc++) {
		u64 footer = arbel_cqe_footer(cqe);
		struct arbel_wq *wq = arbel_fast_guess(cq, cqe, footer, ops);

		if (unlikely(!wq))
			break;
		__builtin_prefetch(wq, 1);
		*next++ = wq;
		arbel_decode_usual(wc, cqe, footer, arbel_footer_kind(footer), wq, false, ops);
	}
	for (end = cqe, cqe = first, wc = wcs, next = ahead; cqe != end; cqe++, wc++) {
		struct arbel_wq *wq = *next++;
		u32 address = arbel_get(cqe, ARBEL_CQE_WQE_ADDRESS);
		struct arbel_srq_ring *srq = wq->srq;

		if (unlikely(!arbel_cqe_names(cq, cqe, wq)))
			break;
		if (srq && unlikely(srq != locked)) {
			if (locked)
				arbel_fast_leave(locked, &copy, ops);
			ops->lock_srq(srq, true);
			copy = arbel_srq_open(srq);
			locked = srq;
		}
		if (unlikely(srq ? !arbel_fast_free(wc, &copy, address) :
				   !arbel_fast_retire(wc, wq, address, ops)))
			break;
		arbel_cqe_hand_back(cqe);
	}
	if (locked)
		arbel_fast_leave(locked, &copy, ops);
	return cqe - first;
}

/*
 * A run whose queue has an SRQ, and so for WRs in any order. The caller takes the SRQ's lock, and
 * this drops it. It pays in "poll SRQ, one QP".
 */
static __always_inline u32 arbel_run_free(const struct arbel_run *run, struct arbel_cqe *first,
					  u32 most, struct arbel_wc *wc,
					  const struct arbel_poll_ops *ops)
{
	const struct arbel_wq name = { .qpn = run->qpn, .owner = run->wq->owner };
	struct arbel_srq_ring *srq = run->wq->srq, copy = arbel_srq_open(srq);
	const struct arbel_cqe_kind kind = *run->kind;
	const u64 expected = run->footer;
	struct arbel_cqe *cqe = first;

	do {
		u64 footer = arbel_cqe_footer(cqe);

		if (!arbel_run_has(run, cqe, footer, expected) ||
		    unlikely(!arbel_fast_free(wc, &copy, arbel_footer_address(footer))))
			break;
		arbel_decode_usual(wc++, cqe, expected, &kind, &name, false, ops);
		arbel_cqe_hand_back(cqe++);
	} while (likely(cqe != first + most));
	arbel_fast_leave(srq, &copy, ops);
	return cqe - first;
}

static arbel_noinline __maybe_unused u32 arbel_poll_srq(const struct arbel_run *run,
							struct arbel_cqe *first, u32 most,
							struct arbel_wc *wc,
							const struct arbel_poll_ops *ops)
{
	ops->lock_srq(run->wq->srq, true);
	return arbel_run_free(run, first, most, wc, ops);
}

/* The queue of a usual @cqe, if the CQE after it has the same QP and opcode. Otherwise NULL. */
static __always_inline struct arbel_wq *arbel_fast_twins(struct arbel_cq_ring *cq,
							 const struct arbel_cqe *cqe, u64 footer,
							 const struct arbel_poll_ops *ops)
{
	u64 second = arbel_cqe_footer(cqe + 1);
	u32 differ = arbel_footer_filled(footer) ^ arbel_footer_filled(second);
	struct arbel_wq *wq;

	if (!arbel_footer_ready(second))
		return NULL;
	/* The owner bits before the bodies, as always. */
	arbel_dma_acquire();
	/* One branch for both, since where QPs are mixed the opcodes cannot be predicted. */
	if (differ | (arbel_get(cqe, ARBEL_CQE_QPN) ^ arbel_get(cqe + 1, ARBEL_CQE_QPN)))
		return NULL;
	wq = arbel_fast_guess(cq, cqe, footer, ops);
	return likely(wq) && arbel_cqe_names(cq, cqe, wq) ? wq : NULL;
}

/*
 * Chooses a loop for CQEs of which the first is ready, with @footer. Traffic tends to come either
 * in runs or mixed, so what does not start as a run is all taken as mixed: asking at each CQE would
 * cost more in mispredicted branches.
 */
static __always_inline u32 arbel_poll_fast(struct arbel_cq_ring *cq, struct arbel_cqe *cqe,
					   u64 footer, u32 most, struct arbel_wc *wc,
					   const struct arbel_poll_ops *ops)
{
	if (!arbel_run_matches(&cq->run, cqe, footer)) {
		struct arbel_wq *wq = most > 1 ? arbel_fast_twins(cq, cqe, footer, ops) : NULL;

		if (!wq)
			return arbel_poll_mixed(cq, cqe, most, wc, ops);
		arbel_run_begin(&cq->run, wq, footer);
	}
	if (cq->run.shape == ARBEL_RUN_SRQ)
		return arbel_poll_srq(&cq->run, cqe, most, wc, ops);
	return arbel_run_take(&cq->run, cqe, most, wc, ops) ?:
	       arbel_poll_mixed(cq, cqe, most, wc, ops);
}

#endif
