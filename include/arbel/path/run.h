/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * For speed alone: a run of CQEs with one QP and one usual opcode, for that queue's oldest WRs in
 * their order. The CQ remembers the run from poll to poll, so two comparisons stand for the lookup
 * and all the checks of each CQE. Which WR is the oldest it asks the queue, so others may retire
 * WRs meanwhile. The rows "one QP" of the benchmark pay for this file.
 *
 * The caller holds the CQ's lock, and moves the consumer counter.
 */
#ifndef ARBEL_PATH_RUN_H
#define ARBEL_PATH_RUN_H

#include <arbel/path/complete.h>

/* Fills in a usual completion, but for its ID. It is @brief if its kind has no byte count. */
static __always_inline void arbel_decode_usual(struct arbel_wc *wc, const struct arbel_cqe *cqe,
					       u64 footer, const struct arbel_cqe_kind *kind,
					       const struct arbel_wq *wq, bool brief,
					       const struct arbel_poll_ops *ops)
{
	if (ops->decode)
		ops->decode(wc, cqe, kind, wq, brief);
	else if (brief)
		arbel_decode_send(wc, cqe, kind, wq);
	else
		arbel_decode(wc, cqe, kind, wq);
	if (arbel_has_checksums() && !brief && unlikely(arbel_footer_is_datagram(footer)))
		arbel_decode_checksum(wc, cqe);
}

static __always_inline enum arbel_run_shape arbel_run_shape_of(const struct arbel_run *run)
{
	if (run->wq->srq)
		return ARBEL_RUN_SRQ;
	if (!run->kind->length_mask)
		return ARBEL_RUN_BRIEF;
	if (arbel_has_checksums() && arbel_footer_is_datagram(run->footer))
		return ARBEL_RUN_DATAGRAM;
	return ARBEL_RUN_FULL;
}

/* Begins a run of CQEs like the usual one with @footer, which has been found to name @wq. */
static __always_inline void arbel_run_begin(struct arbel_run *run, struct arbel_wq *wq, u64 footer)
{
	run->wq = wq;
	run->kind = arbel_footer_kind(footer);
	run->qpn = wq->qpn;
	run->step = arbel_pair(1U << wq->shift, 0);
	run->ignored = arbel_footer_filled(arbel_pair(wq->srq ? ~0U : 0, 0));
	run->footer = arbel_pair(wq->base, footer) | run->ignored;
	run->shape = arbel_run_shape_of(run);
}

/* Whether @cqe has the run's QP, and its @footer is as @expected. Its body may then be read. */
static __always_inline bool arbel_run_has(const struct arbel_run *run, const struct arbel_cqe *cqe,
					  u64 footer, u64 expected)
{
	if (unlikely((footer | run->ignored) != expected))
		return false;
	/* The owner bit before the body, or we could see what was there a lap ago. */
	arbel_dma_acquire();
	return likely(arbel_get(cqe, ARBEL_CQE_QPN) == run->qpn);
}

/* Whether there is a run, and @cqe with @footer has its QP and opcode, at whatever address. */
static __always_inline bool arbel_run_matches(const struct arbel_run *run,
					      const struct arbel_cqe *cqe, u64 footer)
{
	return likely(run->wq) &&
	       arbel_run_has(run, cqe, (u32)footer, (u32)run->footer | run->ignored);
}

/* The same, and whether that run is one for arbel_run_take(). */
static __always_inline bool arbel_run_expects(const struct arbel_run *run,
					      const struct arbel_cqe *cqe, u64 footer)
{
	return likely(run->shape != ARBEL_RUN_SRQ) && arbel_run_matches(run, cqe, footer);
}

/* The footer that is expected for @slot. */
static __always_inline u64 arbel_run_footer(const struct arbel_run *run, u32 slot)
{
	return run->footer + slot * run->step;
}

/* Completes one CQE, if it is the one expected. The caller hands it back. */
static __always_inline bool arbel_run_take_one(struct arbel_run *run, const struct arbel_cqe *cqe,
					       u64 footer, struct arbel_wc *wc,
					       const struct arbel_poll_ops *ops)
{
	struct arbel_wq *wq = run->wq;
	u32 slot;
	u64 wr_id;

	if (unlikely(!wq))
		return false;
	slot = arbel_wq_oldest_as(wq, arbel_has_masks());
	if (!arbel_run_has(run, cqe, footer, arbel_run_footer(run, slot)) ||
	    unlikely(arbel_load_acquire(&wq->head) == wq->tail))
		return false;
	wr_id = wq->wrid[slot];
	arbel_wq_retire(wq, slot, 0, arbel_has_masks());
	wc->wr_id = wr_id;
	arbel_decode_usual(wc, cqe, run->footer, run->kind, wq, false, ops);
	return true;
}

/* The loop of arbel_run_take_as(). The first CQE has been checked, and is for @slot. */
static __always_inline u32 arbel_run_loop(const struct arbel_run *run, struct arbel_cqe *cqe,
					  u32 slot, u64 footer, u32 most, struct arbel_wc *wc,
					  enum arbel_run_shape shape,
					  const struct arbel_poll_ops *ops)
{
	const u32 transport = shape == ARBEL_RUN_DATAGRAM ? ARBEL_WIRE_DATAGRAM : 0;
	/* Copies stay in registers, where any store to *@wc might be thought to change the rest. */
	const struct arbel_wq name = { .qpn = run->qpn, .owner = run->wq->owner };
	const struct arbel_run copy = *run;
	struct arbel_cqe_kind kind = *run->kind;
	/* Counting up to zero saves a comparison. */
	const u64 *end = run->wq->wrid + slot + most;
	long place = -(long)most;

	kind.length_mask = shape == ARBEL_RUN_BRIEF ? 0 : ~0U;
	do {
		wc->wr_id = end[place];
		arbel_decode_usual(wc++, cqe, arbel_prep(ARBEL_CQE_OPCODE, transport), &kind, &name,
				   shape == ARBEL_RUN_BRIEF, ops);
		arbel_cqe_hand_back(cqe++);
		footer += copy.step;
	} while (likely(++place) && arbel_run_has(&copy, cqe, arbel_cqe_footer(cqe), footer));
	return most + place;
}

/* As arbel_run_take(), for a run whose @shape is a constant. */
static __always_inline u32 arbel_run_take_as(struct arbel_run *run, struct arbel_cqe *cqe, u32 most,
					     struct arbel_wc *wc, enum arbel_run_shape shape,
					     const struct arbel_poll_ops *ops)
{
	const struct arbel_wq *wq = run->wq;
	const u32 head = arbel_load_acquire(&wq->head);
	const u32 slot = arbel_wq_oldest_as(wq, arbel_has_masks());
	const u64 footer = arbel_run_footer(run, slot);
	u32 count;

	most = arbel_min(most, arbel_min(wq->size - slot, head - wq->tail));
	if (unlikely(!most) || !arbel_run_has(run, cqe, arbel_cqe_footer(cqe), footer))
		return 0;
	count = arbel_run_loop(run, cqe, slot, footer, most, wc, shape, ops);
	arbel_wq_retire(run->wq, slot + count - 1, count - 1, arbel_has_masks());
	return count;
}

/* Takes up to @most CQEs that lie side by side, hands them back, and says how many. */
static __always_inline u32 arbel_run_take(struct arbel_run *run, struct arbel_cqe *cqe, u32 most,
					  struct arbel_wc *wc, const struct arbel_poll_ops *ops)
{
	if (run->shape == ARBEL_RUN_BRIEF)
		return arbel_run_take_as(run, cqe, most, wc, ARBEL_RUN_BRIEF, ops);
	if (arbel_has_checksums() && run->shape == ARBEL_RUN_DATAGRAM)
		return arbel_run_take_as(run, cqe, most, wc, ARBEL_RUN_DATAGRAM, ops);
	return arbel_run_take_as(run, cqe, most, wc, ARBEL_RUN_FULL, ops);
}

#endif
