/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Polling, classic and extended, arming, and removing a QP's CQEs. */
#ifndef ARBEL_DATAPATH_POLL_H
#define ARBEL_DATAPATH_POLL_H

#include "provider.h"

#include <arbel/path/poll.h>

#ifdef ARBEL_AVX2
#include "vector.h"
#endif

/* Each family defines this: as arbel_cq_may_owe(), where a doorbell tells the card of a poll. */
static __always_inline void may_owe(struct arbel_cq *cq, u32 count);

static __always_inline struct arbel_cq *cq_of(struct arbel_cq_ring *ring)
{
	return container_of(ring, struct arbel_cq, ring);
}

static __always_inline struct arbel_queues *find_qp(struct arbel_cq_ring *ring, u32 qpn)
{
	struct arbel_cq *cq = cq_of(ring);

	return arbel_load_acquire(&cq->qps[qpn & cq->qp_mask]);
}

static __always_inline bool lock_srq(struct arbel_srq_ring *ring, bool wait)
{
	struct arbel_lock *lock = &container_of(ring, struct arbel_srq, ring)->free_lock;

	if (!wait)
		return arbel_trylock(lock);
	arbel_lock(lock);
	return true;
}

static __always_inline void unlock_srq(struct arbel_srq_ring *ring)
{
	arbel_unlock(&container_of(ring, struct arbel_srq, ring)->free_lock);
}

/* After an overrun that is ignored, CQEs older than the newest polled are to be expected. */
static int stray(struct arbel_cq_ring *ring, const struct arbel_cqe *cqe)
{
	return ring->ignores_overrun ? 0 : -EIO;
}

static const struct arbel_poll_ops poll_ops = {
	.find = find_qp,
	.lock_srq = lock_srq,
	.unlock_srq = unlock_srq,
	.stray = stray,
	.receives_may_skip = true,
#ifdef ARBEL_AVX2
	.decode = vector_decode,
#endif
};

/* The CQE to poll next, which a poll first looks at before it takes the lock. */
struct look {
	u32 consumed;
	struct arbel_cqe *cqe;
	u64 footer;
};

static __always_inline struct look look_at(const struct arbel_cq_ring *ring,
					   const struct arbel_cq_buf *buf)
{
	u32 consumed = arbel_load_acquire(&ring->consumed);
	struct arbel_cqe *cqe = arbel_cq_entry(buf, consumed);

	return (struct look){ consumed, cqe, arbel_cqe_footer(cqe) };
}

/*
 * ThreadSanitizer is kept out of this look, which races with other pollers by design. It has to see
 * the one under the lock, which is what orders the card's writes before ours.
 */
static inline __attribute__((no_sanitize("thread"))) struct look look_unlocked(struct arbel_cq *cq)
{
	return look_at(&cq->ring, &cq->first_buf);
}

/*
 * Whether a poll is sure to find nothing, after a look at a CQE that the card owns. That may be one
 * that another poller has just handed back, with more behind it. But that poller then still holds
 * the lock, or has moved the counter. This takes no lock and stores nothing.
 */
static __always_inline bool is_idle(struct arbel_cq *cq, struct look look)
{
	u32 doubt;

	/* The CQE before the rest, against the order in which that poller stores them. */
	arbel_dma_acquire();
	doubt = arbel_lock_holders(&cq->lock);
	doubt |= arbel_load_relaxed(arbel_load_acquire(&cq->health)) ^ ARBEL_HEALTH_GOOD;
	doubt |= arbel_load_relaxed(&cq->ring.consumed) ^ look.consumed;
	return likely(!doubt);
}

static arbel_noinline bool has_failed(const struct arbel_cq *cq)
{
	const struct arbel_status_page *status = cq->status;
	u32 bit = cq->records[1].index;

	return arbel_load_acquire(&status->health) == ARBEL_HEALTH_GONE ||
	       (bit / 8 < sizeof(status->failed_cqs) &&
		arbel_load_acquire(&status->failed_cqs[bit / 8]) & 1 << bit % 8);
}

/* What the card wrote before the CQ failed, or before the device went, is returned first. */
static __always_inline int poll_or_fail(struct arbel_cq *cq, int done, int budget,
					struct ibv_wc *wc)
{
	bool failed = unlikely(arbel_load_relaxed(&cq->status->health) != ARBEL_HEALTH_GOOD) &&
		      has_failed(cq);
	int polled = arbel_cq_poll_on(&cq->ring, done, budget, wc, &poll_ops);

	return unlikely(polled < 0) || unlikely(!polled && failed) ? -arbel_refuse(EIO) : polled;
}

/*
 * The parts of poll_cq(), each of which ends by unlocking. Every call between them is a jump, so
 * that each saves only the registers that it needs.
 */
static __always_inline int unlock_with(struct arbel_cq_ring *ring, int polled)
{
	arbel_unlock(&cq_of(ring)->lock);
	return polled;
}

static arbel_noinline int poll_rest(struct arbel_cq_ring *ring, int budget, struct ibv_wc *wc,
				    int done)
{
	return unlock_with(ring, poll_or_fail(cq_of(ring), done, budget, wc));
}

static arbel_noinline int poll_contended(struct arbel_cq_ring *ring, int budget, struct ibv_wc *wc)
{
	arbel_cq_lock(cq_of(ring));
	return poll_rest(ring, budget, wc, 0);
}

static __always_inline int took(struct arbel_cq_ring *ring, int budget, struct ibv_wc *wc, int done)
{
	if (unlikely(!arbel_cq_took(ring, done, budget)))
		return poll_rest(ring, budget, wc, done);
	return unlock_with(ring, done);
}

static __always_inline int poll_run(struct arbel_cq_ring *ring, int budget, struct ibv_wc *wc,
				    struct arbel_cqe *cqe, enum arbel_run_shape shape)
{
	int done = arbel_run_take_as(&ring->run, cqe, arbel_cq_span(ring, budget), wc, shape,
				     &poll_ops);

	return took(ring, budget, wc, done);
}

static int poll_brief(struct arbel_cq_ring *ring, int budget, struct ibv_wc *wc,
		      struct arbel_cqe *cqe)
{
	return poll_run(ring, budget, wc, cqe, ARBEL_RUN_BRIEF);
}

static int poll_full(struct arbel_cq_ring *ring, int budget, struct ibv_wc *wc,
		     struct arbel_cqe *cqe)
{
	return poll_run(ring, budget, wc, cqe, ARBEL_RUN_FULL);
}

static int poll_datagrams(struct arbel_cq_ring *ring, int budget, struct ibv_wc *wc,
			  struct arbel_cqe *cqe)
{
	return poll_run(ring, budget, wc, cqe, ARBEL_RUN_DATAGRAM);
}

static int poll_srq(struct arbel_cq_ring *ring, int budget, struct ibv_wc *wc,
		    struct arbel_cqe *cqe)
{
	int done;

	if (unlikely(!lock_srq(ring->run.wq->srq, false)))
		return poll_rest(ring, budget, wc, 0);
	done = arbel_run_free(&ring->run, cqe, arbel_cq_span(ring, budget), wc, &poll_ops);
	return took(ring, budget, wc, done);
}

static int (*const run_pollers[])(struct arbel_cq_ring *ring, int budget, struct ibv_wc *wc,
				  struct arbel_cqe *cqe) = {
	[ARBEL_RUN_BRIEF] = poll_brief,
	[ARBEL_RUN_FULL] = poll_full,
	[ARBEL_RUN_DATAGRAM] = poll_datagrams,
	[ARBEL_RUN_SRQ] = poll_srq,
};

static __always_inline int took_one(struct arbel_cq_ring *ring, struct arbel_cqe *cqe)
{
	arbel_cq_took_one(ring, cqe);
	return unlock_with(ring, 1);
}

static arbel_noinline int poll_single_of_srq(struct arbel_cq_ring *ring, int budget,
					     struct ibv_wc *wc, struct arbel_cqe *cqe, u64 footer,
					     struct arbel_srq_ring *srq)
{
	if (unlikely(!arbel_single_free(srq, footer, wc, &poll_ops)))
		return poll_rest(ring, budget, wc, 0);
	return took_one(ring, cqe);
}

static arbel_noinline int poll_single(struct arbel_cq_ring *ring, int budget, struct ibv_wc *wc,
				      struct arbel_cqe *cqe)
{
	u64 footer = arbel_cqe_footer(cqe);
	struct arbel_wq *wq = arbel_single_decode(ring, cqe, footer, wc, &poll_ops);

	if (likely(wq) && wq->srq)
		return poll_single_of_srq(ring, budget, wc, cqe, footer, wq->srq);
	if (unlikely(!wq) || unlikely(!arbel_single_retire(ring, wq, footer, wc, &poll_ops)))
		return poll_rest(ring, budget, wc, 0);
	return took_one(ring, cqe);
}

/* Goes on from a look that stands, with no resize under way. */
static __always_inline int poll_from(struct arbel_cq_ring *ring, int budget, struct ibv_wc *wc,
				     struct look next, bool locked)
{
	const u32 after = next.consumed + 1;

	if (__builtin_expect(budget != 1, true)) {
		if (unlikely(budget < 1))
			return poll_rest(ring, budget, wc, 0);
		if (__builtin_expect(arbel_cqe_ready(arbel_cq_entry(&ring->buf, after)), false))
			return likely(ring->run.wq) ?
			       run_pollers[ring->run.shape](ring, budget, wc, next.cqe) :
			       poll_rest(ring, budget, wc, 0);
	}
	if (unlikely(!arbel_run_take_one(&ring->run, next.cqe, next.footer, wc, &poll_ops)))
		return poll_single(ring, budget, wc, next.cqe);
	arbel_cq_took_one_before(ring, next.cqe, after);
	return locked ? unlock_with(ring, 1) : 1;
}

static arbel_noinline int poll_shared(struct arbel_cq_ring *ring, int budget, struct ibv_wc *wc)
{
	if (unlikely(!arbel_trylock(&cq_of(ring)->lock)))
		return poll_contended(ring, budget, wc);
	/* As in arbel_cq_lock(). */
	arbel_dma_release();
	if (unlikely(ring->resizing))
		return poll_rest(ring, budget, wc, 0);
	return poll_from(ring, budget, wc, look_at(ring, &ring->buf), true);
}

static int poll_cq(struct ibv_cq *ibv, int budget, struct ibv_wc *wc)
{
	struct arbel_cq_ring *ring = arbel_near(&to_cq(ibv)->ring);
	struct arbel_cq *cq = cq_of(ring);
	struct look next = look_unlocked(cq);

	if (__builtin_expect(!arbel_footer_ready(next.footer), false))
		return is_idle(cq, next) ? 0 : poll_contended(ring, budget, wc);
	/* Where no other thread can come, the look stands, and the lock need not be marked. */
	if (__builtin_expect(!*arbel_load_relaxed(&cq->alone), false))
		return poll_shared(ring, budget, wc);
	return poll_from(ring, budget, wc, next, false);
}

static __always_inline int show_current(struct arbel_cq *cq)
{
	cq->verbs.cq_ex.wr_id = cq->current.wr_id;
	cq->verbs.cq_ex.status = cq->current.status;
	return 0;
}

static arbel_noinline int next_of_any_kind(struct arbel_cq *cq)
{
	int polled = poll_or_fail(cq, 0, 1, &cq->current);

	if (polled <= 0)
		return polled ? -polled : ENOENT;
	return show_current(cq);
}

static arbel_noinline int next_unexpected(struct arbel_cq *cq)
{
	if (!arbel_cq_poll_one(&cq->ring, 1, &cq->current, &poll_ops))
		return next_of_any_kind(cq);
	return show_current(cq);
}

/* Only spare slots are ever kept from the card, so a poll may stay open for any number of CQEs. */
static int next_poll(struct ibv_cq_ex *ex)
{
	struct arbel_cq_ring *ring = arbel_near(&to_cq_ex(ex)->ring);
	struct arbel_cqe *cqe = arbel_cq_next(ring);
	struct arbel_cq *cq = cq_of(ring);

	if (!arbel_run_take_one(&ring->run, cqe, arbel_cqe_footer(cqe), &cq->current, &poll_ops))
		return next_unexpected(cq);
	arbel_cq_took_one(ring, cqe);
	return show_current(cq);
}

static void end_poll(struct ibv_cq_ex *ex)
{
	may_owe(to_cq_ex(ex), 0);
	arbel_unlock(&to_cq_ex(ex)->lock);
}

static int start_poll(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attr)
{
	struct arbel_cq *cq = to_cq_ex(ex);
	struct look next = look_unlocked(cq);
	int err;

	if (unlikely(attr->comp_mask))
		return arbel_refuse(EOPNOTSUPP);
	if (!arbel_footer_ready(next.footer) && is_idle(cq, next))
		return ENOENT;
	arbel_cq_lock(cq);
	may_owe(cq, cq->spare);
	err = next_poll(ex);
	if (err)
		end_poll(ex);
	return err;
}

static int req_notify_cq(struct ibv_cq *ibv, int solicited_only)
{
	struct arbel_cq *cq = to_cq(ibv);

	if (unlikely(cq->ring.ignores_overrun))
		return arbel_refuse(EINVAL);
	arbel_cq_arm(&cq->ring, &to_context(ibv->context)->uar, solicited_only);
	return 0;
}

static void cq_event(struct ibv_cq *cq)
{
	arbel_cq_event(&to_cq(cq)->ring);
}

static const struct verbs_context_ops poll_verbs = {
	.cq_event = cq_event,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
};

static void init_polling(struct arbel_cq *cq)
{
	cq->verbs.cq_ex.start_poll = start_poll;
	cq->verbs.cq_ex.next_poll = next_poll;
	cq->verbs.cq_ex.end_poll = end_poll;
}

static void clean_cq(struct arbel_cq *cq, struct arbel_qp *qp)
{
	arbel_cq_clean(&cq->ring, qp->verbs.qp.qp_num, qp->queues.rq.srq, &poll_ops);
}

#endif
