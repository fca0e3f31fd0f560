/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * For speed alone: a run of CQEs with one QP and one usual opcode, for that queue's oldest WRs in
 * their order. The CQ remembers the run from poll to poll, so two comparisons stand for the lookup
 * and all the checks of each CQE. The rows "one QP" of the benchmark pay for this file.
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

/* Expects the oldest WR, with the opcode in @footer. A run keeps tail_slot within the ring. */
static __always_inline void arbel_run_seek(struct arbel_run *run, u32 footer)
{
	struct arbel_wq *wq = run->wq;

	wq->tail_slot = arbel_wq_oldest(wq);
	run->footer = arbel_footer_filled(arbel_pair(arbel_wq_slot_address(wq, wq->tail_slot),
						     footer));
}

/* Begins a run of CQEs like the usual one with @footer, which has been found to name @wq. */
static __always_inline void arbel_run_begin(struct arbel_run *run, struct arbel_wq *wq, u64 footer)
{
	run->step = arbel_pair(1U << wq->shift, 0);
	run->wq = wq;
	run->kind = arbel_footer_kind(footer);
	run->qpn = wq->qpn;
	arbel_run_seek(run, footer);
}

/* Whether @cqe, whose footer is @footer, is the one expected. Its body may then be read. */
static __always_inline bool arbel_run_expects(const struct arbel_run *run,
					      const struct arbel_cqe *cqe, u64 footer)
{
	if (unlikely(arbel_footer_filled(footer) != run->footer))
		return false;
	/* The owner bit before the body, or we could see what was there a lap ago. */
	arbel_dma_acquire();
	return likely(arbel_get(cqe, ARBEL_CQE_QPN) == run->qpn);
}

/* Retires @count WRs from @slot on. @next is the footer that follows, unless the ring ends. */
static __always_inline void arbel_run_advance(struct arbel_run *run, struct arbel_wq *wq, u32 slot,
					      u32 count, u64 next)
{
	arbel_wq_retire(wq, slot + count - 1, count - 1);
	run->footer = next;
	if (unlikely(slot + count == wq->size))
		arbel_run_seek(run, next);
}

/* Completes one CQE, if it is the one expected. The caller hands it back. */
static __always_inline bool arbel_run_take_one(struct arbel_run *run, const struct arbel_cqe *cqe,
					       u64 footer, struct arbel_wc *wc,
					       const struct arbel_poll_ops *ops)
{
	struct arbel_wq *wq;
	u32 slot;

	if (!arbel_run_expects(run, cqe, footer))
		return false;
	footer = arbel_footer_filled(footer);
	wq = run->wq;
	slot = wq->tail_slot;
	if (unlikely(arbel_load_acquire(&wq->head) == wq->tail))
		return false;
	wc->wr_id = wq->wrid[slot];
	arbel_decode_usual(wc, cqe, footer, run->kind, wq, false, ops);
	arbel_run_advance(run, wq, slot, 1, footer + run->step);
	return true;
}

static __always_inline u32 arbel_run_take_of(struct arbel_run *run, struct arbel_cqe *cqe, u32 most,
					     struct arbel_wc *wc, bool brief,
					     const struct arbel_poll_ops *ops)
{
	const struct arbel_wq *wq = run->wq;
	const u64 *wrid = wq->wrid + wq->tail_slot;
	/* Copies stay in registers, where any store to *@wc might be thought to change the rest. */
	const struct arbel_wq name = { .qpn = run->qpn, .owner = wq->owner };
	struct arbel_cqe_kind kind = *run->kind;
	struct arbel_run copy = *run;
	const u32 opcode = copy.footer;
	size_t count = 0;

	kind.length_mask = brief ? 0 : ~0U;
	do {
		wc->wr_id = wrid[count];
		arbel_decode_usual(wc++, cqe, opcode, &kind, &name, brief, ops);
		arbel_cqe_hand_back(cqe++);
		copy.footer += copy.step;
	} while (likely(++count != most) && arbel_run_expects(&copy, cqe, arbel_cqe_footer(cqe)));
	arbel_run_advance(run, run->wq, run->wq->tail_slot, count, copy.footer);
	return count;
}

/*
 * Takes up to @most CQEs that lie side by side, hands them back, and says how many. The first is
 * one that arbel_run_expects().
 */
static __always_inline u32 arbel_run_take(struct arbel_run *run, struct arbel_cqe *cqe, u32 most,
					  struct arbel_wc *wc, const struct arbel_poll_ops *ops)
{
	const struct arbel_wq *wq = run->wq;

	most = arbel_min(most, arbel_min(wq->size - wq->tail_slot,
					 arbel_load_acquire(&wq->head) - wq->tail));
	if (unlikely(!most))
		return 0;
	if (!run->kind->length_mask)
		return arbel_run_take_of(run, cqe, most, wc, true, ops);
	return arbel_run_take_of(run, cqe, most, wc, false, ops);
}

#endif
