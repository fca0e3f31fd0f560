/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Polling a CQ. The general loop comes first and can do everything. The rest tries the fast loops
 * before it. The caller holds the CQ's lock.
 */
#ifndef ARBEL_PATH_POLL_H
#define ARBEL_PATH_POLL_H

#include <arbel/path/clean.h>
#include <arbel/path/poll_fast.h>

/* Each family defines these, as slots.h explains. */

/* Notes that every CQE before number @consumed has been handed back. */
static __always_inline void arbel_cq_publish(struct arbel_cq_ring *cq, u32 consumed);
/* Ends a call. By the time it returns, the card has been told of all that was noted. */
static __always_inline void arbel_cq_settle(struct arbel_cq_ring *cq);

/* The general loop. It goes on from @done completions, whatever the CQEs are, and over a resize. */
static arbel_noinline __maybe_unused int arbel_poll_any(struct arbel_cq_ring *cq, int done,
							int budget, struct arbel_wc *wc,
							const struct arbel_poll_ops *ops)
{
	/* A card that writes strays as fast as we skip them must not keep us here. */
	u32 skips_left = cq->buf.mask + 1;
	int err = 0;

	while (done < budget && !err && skips_left) {
		struct arbel_cqe *cqe;
		bool goes_on = false;

		if (arbel_cq_moved_on(cq))
			arbel_cq_switch(cq, 0);
		cqe = arbel_cq_next(cq);
		if (!arbel_cqe_ready(cqe))
			break;
		/* The owner bit before the body, or we could see what was there a lap ago. */
		arbel_dma_acquire();

		switch (arbel_complete(cq, cqe, wc + done, &goes_on, ops)) {
		case ARBEL_COMPLETED:
			done++;
			break;
		case ARBEL_STRAY:
			err = ops->stray(cq, cqe);
			if (err && done)
				return done;
			skips_left--;
			break;
		default:
			break;
		}
		if (goes_on)
			continue;
		arbel_cqe_hand_back(cqe);
		arbel_cq_publish(cq, cq->consumed + 1);
	}
	return err ?: done;
}

/* Goes on from @done completions, with the fast loops for as long as they take anything. */
static __always_inline int arbel_poll_loops(struct arbel_cq_ring *cq, int done, int budget,
					    struct arbel_wc *wc, const struct arbel_poll_ops *ops)
{
	while (done < budget) {
		struct arbel_cqe *cqe = arbel_cq_next(cq);
		u64 footer = arbel_cqe_footer(cqe);
		u32 taken = 0;

		if (arbel_footer_ready(footer))
			taken = arbel_poll_fast(cq, cqe, footer, arbel_cq_span(cq, budget - done),
						wc + done, ops);
		else if (likely(!cq->resizing))
			break;
		if (unlikely(!taken))
			return arbel_poll_any(cq, done, budget, wc, ops);
		arbel_cq_publish(cq, cq->consumed + taken);
		done += taken;
	}
	return done;
}

/* As arbel_cq_poll(), for a call that has @done completions in @wc already. */
static __always_inline int arbel_cq_poll_on(struct arbel_cq_ring *cq, int done, int budget,
					    struct arbel_wc *wc, const struct arbel_poll_ops *ops)
{
	done = arbel_poll_loops(cq, done, budget, wc, ops);
	arbel_cq_settle(cq);
	return done;
}

/**
 * arbel_cq_poll() - take completions off a CQ
 * @cq: the CQ
 * @budget: the room in @wc
 * @wc: gets the completions
 * @ops: the caller's hooks
 *
 * Context: the CQ's lock is held.
 * Return: the number of completions, or an error from &arbel_poll_ops.stray.
 */
static __always_inline int arbel_cq_poll(struct arbel_cq_ring *cq, int budget, struct arbel_wc *wc,
					 const struct arbel_poll_ops *ops)
{
	return arbel_cq_poll_on(cq, 0, budget, wc, ops);
}

/* Follows a short cut that has taken @done CQEs. True ends the poll; false leaves it to go on. */
static __always_inline bool arbel_cq_took(struct arbel_cq_ring *cq, int done, int budget)
{
	arbel_cq_publish(cq, cq->consumed + done);
	if (unlikely(done != budget) && !arbel_cq_ends_after(cq, 0))
		return false;
	arbel_cq_settle(cq);
	return true;
}

/**
 * arbel_cq_poll_run() - a short cut for a poll whose next CQE is one that arbel_run_expects()
 * @cq: the CQ
 * @cqe: that CQE
 * @budget: the room in @wc
 * @wc: gets the completions
 * @done: gets their number
 * @ops: the caller's hooks
 *
 * Context: the CQ's lock is held.
 * Return: true if that was the whole poll. Otherwise the caller goes on to arbel_cq_poll_on().
 */
static __always_inline bool arbel_cq_poll_run(struct arbel_cq_ring *cq, struct arbel_cqe *cqe,
					      int budget, struct arbel_wc *wc, int *done,
					      const struct arbel_poll_ops *ops)
{
	*done = arbel_run_take(&cq->run, cqe, arbel_cq_span(cq, budget > 0 ? budget : 0), wc, ops);
	return arbel_cq_took(cq, *done, budget);
}

/* Whether a poll wants one completion, or can find only one. */
static __always_inline bool arbel_cq_takes_one(const struct arbel_cq_ring *cq, int budget)
{
	return budget == 1 || (arbel_cq_ends_after(cq, 1) && likely(budget > 1));
}

/* Ends a poll that has completed just @cqe, which comes before number @after. */
static __always_inline void arbel_cq_took_one_before(struct arbel_cq_ring *cq,
						     struct arbel_cqe *cqe, u32 after)
{
	arbel_cqe_hand_back(cqe);
	arbel_cq_publish(cq, after);
	arbel_cq_settle(cq);
}

static __always_inline void arbel_cq_took_one(struct arbel_cq_ring *cq, struct arbel_cqe *cqe)
{
	arbel_cq_took_one_before(cq, cqe, cq->consumed + 1);
}

/**
 * arbel_cq_poll_one() - a short cut for a poll that wants one completion, or finds only one
 * @cq: the CQ
 * @budget: the room in @wc
 * @wc: gets the completion
 * @ops: the caller's hooks
 *
 * Context: the CQ's lock is held.
 * Return: true if arbel_cq_poll() would have given just this completion. Otherwise nothing has been
 * taken, and the caller goes on to that function.
 */
static __always_inline bool arbel_cq_poll_one(struct arbel_cq_ring *cq, int budget,
					      struct arbel_wc *wc, const struct arbel_poll_ops *ops)
{
	struct arbel_cqe *cqe = arbel_cq_next(cq);
	u64 footer = arbel_cqe_footer(cqe);

	if (!arbel_footer_ready(footer) || !arbel_cq_takes_one(cq, budget) ||
	    !(arbel_run_take_one(&cq->run, cqe, footer, wc, ops) ||
	      arbel_poll_single(cq, cqe, footer, wc, ops)))
		return false;
	arbel_cq_took_one(cq, cqe);
	return true;
}

/* Does arbel_cq_remove(), and tells the card of the room. */
static inline void arbel_cq_clean(struct arbel_cq_ring *cq, u32 qpn, struct arbel_srq_ring *srq,
				  const struct arbel_poll_ops *ops)
{
	u32 removed = arbel_cq_remove(cq, qpn, srq, ops);

	arbel_cq_publish(cq, cq->consumed + removed);
	arbel_cq_settle(cq);
}

#endif
