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

static __always_inline struct arbel_queues *find_qp(struct arbel_cq_ring *ring, u32 qpn)
{
	struct arbel_cq *cq = container_of(ring, struct arbel_cq, ring);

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

/*
 * Whether a poll is sure to find nothing. This takes no lock and stores nothing. A CQE that the
 * card owns may be one that another poller has just handed back, with more behind it. But that
 * poller then still holds the lock, or has moved the counter.
 *
 * ThreadSanitizer is kept out, because the read of the CQE races with that poller by design.
 */
static inline __attribute__((no_sanitize("thread"))) bool is_idle(struct arbel_cq *cq)
{
	u32 consumed = arbel_load_acquire(&cq->ring.consumed);

	if (arbel_cqe_ready(arbel_cq_entry(&cq->first_buf, consumed)))
		return false;
	/* The CQE before the rest, against the order in which that poller stores them. */
	arbel_dma_acquire();
	return likely(!arbel_is_locked(&cq->lock)) && likely(!arbel_load_acquire(&cq->resized)) &&
	       likely(arbel_load_relaxed(&cq->ring.consumed) == consumed) &&
	       likely(arbel_load_relaxed(&cq->status->health) == ARBEL_HEALTH_GOOD);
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
static __always_inline int poll_or_fail(struct arbel_cq *cq, int budget, struct ibv_wc *wc)
{
	bool failed = unlikely(arbel_load_relaxed(&cq->status->health) != ARBEL_HEALTH_GOOD) &&
		      has_failed(cq);
	int polled = arbel_cq_poll(&cq->ring, budget, wc, &poll_ops);

	return unlikely(polled < 0) || unlikely(!polled && failed) ? -arbel_refuse(EIO) : polled;
}

static arbel_noinline int poll_and_unlock(struct arbel_cq *cq, int budget, struct ibv_wc *wc)
{
	int polled = poll_or_fail(cq, budget, wc);

	arbel_unlock(&cq->lock);
	return polled;
}

static arbel_noinline int poll_contended(struct arbel_cq *cq, int budget, struct ibv_wc *wc)
{
	arbel_cq_lock(cq);
	return poll_and_unlock(cq, budget, wc);
}

/* Every call from here is a jump, so that each route saves only the registers that it needs. */
static int poll_cq(struct ibv_cq *ibv, int budget, struct ibv_wc *wc)
{
	struct arbel_cq *cq = to_cq(ibv);

	if (is_idle(cq))
		return 0;
	if (unlikely(!arbel_trylock(&cq->lock)))
		return poll_contended(cq, budget, wc);
	/* As in arbel_cq_lock(). */
	arbel_dma_release();
	if (!arbel_cq_poll_one(&cq->ring, budget, wc, &poll_ops))
		return poll_and_unlock(cq, budget, wc);
	arbel_unlock(&cq->lock);
	return 1;
}

static __always_inline int show_current(struct arbel_cq *cq)
{
	cq->verbs.cq_ex.wr_id = cq->current.wr_id;
	cq->verbs.cq_ex.status = cq->current.status;
	return 0;
}

static arbel_noinline int next_of_any_kind(struct arbel_cq *cq)
{
	int polled = poll_or_fail(cq, 1, &cq->current);

	if (polled <= 0)
		return polled ? -polled : ENOENT;
	return show_current(cq);
}

/* Only spare slots are ever kept from the card, so a poll may stay open for any number of CQEs. */
static int next_poll(struct ibv_cq_ex *ex)
{
	struct arbel_cq *cq = to_cq_ex(ex);

	if (!arbel_cq_poll_one(&cq->ring, 1, &cq->current, &poll_ops))
		return next_of_any_kind(cq);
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
	int err;

	if (unlikely(attr->comp_mask))
		return arbel_refuse(EOPNOTSUPP);
	if (is_idle(cq))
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
#ifdef ARBEL_AVX2
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, vector_setup);
#endif
	cq->verbs.cq_ex.start_poll = start_poll;
	cq->verbs.cq_ex.next_poll = next_poll;
	cq->verbs.cq_ex.end_poll = end_poll;
}

static void clean_cq(struct arbel_cq *cq, struct arbel_qp *qp)
{
	arbel_cq_clean(&cq->ring, qp->verbs.qp.qp_num, qp->queues.rq.srq, &poll_ops);
}

#endif
