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
	bool vector;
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

/* A poll that is working through entries which lie one after another in memory. */
struct arbel_poll {
	struct arbel_cq_ring *cq;
	struct arbel_cqe *cqe;
	struct arbel_wc *wc, *end;
	struct arbel_srq_ring *locked;
	/* Of the entry completed last. */
	struct arbel_wq *wq;
	u64 tail;
	u32 count;			/* the requests that it retired, or 0 from an SRQ */
};

static __always_inline void arbel_poll_advance(struct arbel_poll *poll)
{
	arbel_cqe_hand_back(poll->cqe++);
	poll->wc++;
}

static __always_inline bool arbel_poll_srq(struct arbel_poll *poll, struct arbel_srq_ring *srq,
					   u64 tail)
{
	u32 slot;

	if (unlikely(!arbel_srq_find(srq, arbel_tail_address(tail), &slot)))
		return false;
	poll->wc->wr_id = srq->slots[slot].wr_id;
	arbel_srq_retire(srq, slot);
	return true;
}

/* Completes the next entry if it is a usual success. No branch depends on its opcode. */
static __always_inline bool arbel_poll_one(struct arbel_poll *poll,
					   const struct arbel_poll_ops *ops)
{
	u64 tail = arbel_cqe_tail(poll->cqe);
	const struct arbel_cqe_kind *kind = arbel_tail_kind(tail);
	bool send = arbel_extract(ARBEL_CQE_SEND, tail);
	struct arbel_queues *queues;
	struct arbel_wq *wq;
	u32 qpn, slot;

	if (!arbel_tail_ready(tail) || unlikely(!kind->usual))
		return false;
	/* The owner bit before the body, or we could see what was there a lap ago. */
	arbel_dma_acquire();
	qpn = arbel_get(poll->cqe, ARBEL_CQE_QPN);
	queues = ops->find(poll->cq, qpn);
	if (unlikely(!queues))
		return false;
	wq = &queues->wq[send];
	if (unlikely(!arbel_queue_is(wq, poll->cq, qpn)))
		return false;

	if (likely(arbel_request_find(wq, send, arbel_tail_address(tail), &slot, &poll->count,
				      ops))) {
		poll->wc->wr_id = wq->wrid[slot];
		arbel_wq_retire(wq, poll->count);
	} else {
		if (unlikely(send || !queues->srq))
			return false;
		if (poll->locked != queues->srq) {
			if (poll->locked)
				ops->unlock_srq(poll->locked);
			poll->locked = queues->srq;
			ops->lock_srq(poll->locked);
		}
		if (!arbel_poll_srq(poll, poll->locked, tail))
			return false;
		poll->count = 0;
	}
	arbel_decode(poll->wc, poll->cqe, kind, wq, ops->vector);
	poll->wq = wq;
	poll->tail = tail;
	arbel_poll_advance(poll);
	return true;
}

/* How the entries of a run may differ from its first, beside their WQEs. */
enum arbel_run { ARBEL_RUN_SAME, ARBEL_RUN_MESSAGES, ARBEL_RUN_SENDERS };

/*
 * Goes on while entries have the QP and opcode of the last, and complete the very next requests.
 * What is known of the first need not be looked up, checked or decoded again.
 */
static __always_inline void arbel_poll_run(struct arbel_poll *poll, enum arbel_run run,
					   const struct arbel_poll_ops *ops)
{
	const struct arbel_cqe_kind *kind = arbel_tail_kind(poll->tail);
	const struct arbel_cqe *first = poll->cqe - 1;
	const __be32 qpn = *arbel_word(first, ARBEL_CQE_QPN);
	const u64 sender = arbel_cqe_sender(first);
	const struct arbel_wc like = poll->wc[-1];
	struct arbel_wq *wq = poll->wq;
	u64 tail = poll->tail, step = arbel_pair(1U << wq->shift, 0);
	const u64 *start = &wq->wrid[wq->tail & wq->mask], *wrid = start;
	/* Past the end of the work queue's ring, no address can match one that is outstanding. */
	u32 most = arbel_min(arbel_min(arbel_wq_outstanding(wq), -wq->tail & wq->mask),
			     poll->end - poll->wc);

	for (const u64 *end = start + most; wrid < end; wrid++) {
		tail += step;
		if (arbel_cqe_tail(poll->cqe) != tail)
			break;
		/* As in arbel_poll_one(). */
		arbel_dma_acquire();
		if (*arbel_word(poll->cqe, ARBEL_CQE_QPN) != qpn ||
		    (run == ARBEL_RUN_MESSAGES && arbel_cqe_sender(poll->cqe) != sender))
			break;
		if (run == ARBEL_RUN_SENDERS) {
			arbel_decode(poll->wc, poll->cqe, kind, wq, ops->vector);
		} else {
			*poll->wc = like;
			if (run == ARBEL_RUN_MESSAGES)
				arbel_decode_message(poll->wc, poll->cqe);
		}
		poll->wc->wr_id = *wrid;
		arbel_poll_advance(poll);
	}
	arbel_wq_retire(wq, wrid - start);
}

/* The same for an SRQ, whose WQEs come in any order. */
static __always_inline void arbel_poll_srq_run(struct arbel_poll *poll,
					       const struct arbel_poll_ops *ops)
{
	const __be32 qpn = *arbel_word(poll->cqe - 1, ARBEL_CQE_QPN);
	const struct arbel_cqe_kind *kind = arbel_tail_kind(poll->tail);

	while (poll->wc < poll->end) {
		u64 tail = arbel_cqe_tail(poll->cqe);

		if ((u32)tail != (u32)poll->tail)
			break;
		/* As in arbel_poll_one(). */
		arbel_dma_acquire();
		if (*arbel_word(poll->cqe, ARBEL_CQE_QPN) != qpn ||
		    !arbel_poll_srq(poll, poll->locked, tail))
			break;
		arbel_decode(poll->wc, poll->cqe, kind, poll->wq, ops->vector);
		arbel_poll_advance(poll);
	}
}

/* Whether the next entry has the QP and opcode of the last. */
static __always_inline bool arbel_poll_repeats(const struct arbel_poll *poll)
{
	bool same_opcode = (u32)arbel_cqe_tail(poll->cqe) == (u32)poll->tail;

	/* As in arbel_poll_one(). */
	arbel_dma_acquire();
	return same_opcode &&
	       *arbel_word(poll->cqe, ARBEL_CQE_QPN) == *arbel_word(poll->cqe - 1, ARBEL_CQE_QPN);
}

/*
 * Traffic tends to come either in runs or mixed. So look for runs until one fails to follow, and
 * take the rest one by one: asking at each entry would cost more in mispredicted branches.
 */
static __always_inline void arbel_poll_span(struct arbel_poll *poll,
					    const struct arbel_poll_ops *ops)
{
	for (;;) {
		if (!arbel_poll_one(poll, ops) || poll->wc == poll->end)
			return;
		if (poll->count > 1 || !arbel_poll_repeats(poll))
			break;
		if (!poll->count)
			arbel_poll_srq_run(poll, ops);
		else if (!arbel_tail_kind(poll->tail)->length_mask)
			arbel_poll_run(poll, ARBEL_RUN_SAME, ops);
		else if (!arbel_tail_is_datagram(poll->tail) &&
			 !arbel_get(poll->cqe - 1, ARBEL_CQE_IP_OK))
			arbel_poll_run(poll, ARBEL_RUN_MESSAGES, ops);
		else
			arbel_poll_run(poll, ARBEL_RUN_SENDERS, ops);
		if (poll->wc == poll->end)
			return;
	}
	while (arbel_poll_one(poll, ops) && poll->wc < poll->end)
		;
}

/* Fills up to @budget completions and returns how many, or an error from @ops->stray. */
static __always_inline int arbel_cq_poll(struct arbel_cq_ring *cq, int budget, struct arbel_wc *wc,
					 const struct arbel_poll_ops *ops)
{
	struct arbel_poll poll = { .cq = cq, .wc = wc };
	int done = 0;

	while (done < budget) {
		struct arbel_cqe *first = arbel_cq_entry(&cq->buf, cq->consumed);

		poll.cqe = first;
		if (__builtin_constant_p(budget) && budget == 1) {
			poll.end = wc + 1;
			arbel_poll_one(&poll, ops);
		} else {
			poll.end = poll.wc + arbel_min(budget - done,
						       arbel_cq_span(&cq->buf, cq->consumed));
			arbel_poll_span(&poll, ops);
		}
		if (poll.locked)
			ops->unlock_srq(poll.locked);
		poll.locked = NULL;
		if (poll.cqe != first) {
			done += poll.cqe - first;
			arbel_cq_publish(cq, cq->consumed + (poll.cqe - first));
		}
		if (poll.wc == poll.end)
			continue;
		if (unlikely(arbel_cqe_ready(poll.cqe) || cq->resizing))
			return arbel_poll_any(cq, done, budget, wc, ops);
		break;
	}
	return done;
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
