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
	/* Optional. Does what arbel_decode() does, given the index of the entry's kind. */
	void (*decode)(struct arbel_wc *wc, const struct arbel_cqe *cqe, size_t kind);
};

static __always_inline bool arbel_queue_is(const struct arbel_wq *wq,
					   const struct arbel_cq_ring *cq, u32 qpn)
{
	return wq->qpn == qpn && wq->cq == cq;
}

static __always_inline bool arbel_request_find(const struct arbel_wq *wq, bool send, u32 address,
					       struct arbel_request *request,
					       const struct arbel_poll_ops *ops)
{
	return arbel_wq_find(wq, address, request) &&
	       (ops->receives_may_skip || request->number == wq->tail || send);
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
	u32 qpn = arbel_get(cqe, ARBEL_CQE_QPN);
	struct arbel_queues *queues = ops->find(cq, qpn);
	enum arbel_outcome outcome = ARBEL_STRAY;
	u64 tail = arbel_cqe_tail(cqe);
	bool send = arbel_tail_is_send(tail), found;
	struct arbel_request request = {};
	struct arbel_srq_ring *srq;
	struct arbel_wq *wq;

	if (!queues || !arbel_queue_is(&queues->wq[send], cq, qpn))
		return ARBEL_STRAY;
	wq = &queues->wq[send];
	srq = send ? NULL : queues->srq;
	if (srq) {
		ops->lock_srq(srq);
		found = arbel_srq_find(srq, arbel_recv_address(tail, srq->mask, srq->shift),
				       &request.slot);
	} else {
		found = arbel_request_find(wq, send, send ? arbel_tail_address(tail) :
					   arbel_recv_address(tail, wq->mask, wq->shift),
					   &request, ops);
	}
	if (found) {
		arbel_decode_any(wc, cqe, tail, wq);
		wc->wr_id = srq ? srq->slots[request.slot].wr_id : wq->wrid[request.slot];
		outcome = ARBEL_COMPLETED;
		if (ops->unusual && !arbel_tail_kind(tail)->usual &&
		    !ops->unusual(cq, wc, wq, request.slot, cqe))
			outcome = ARBEL_DROPPED;
		if (srq)
			arbel_srq_retire(srq, request.slot);
		else
			arbel_wq_retire(wq, request.number);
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
		cqe = arbel_cq_next(cq);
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

/*
 * The rest of polling is for speed alone. It takes usual successes, and leaves whatever else it
 * meets to arbel_poll_any(). Each loop is a function of its own, so that it keeps its registers.
 */

static __always_inline void arbel_poll_decode(struct arbel_wc *wc, const struct arbel_cqe *cqe,
					      u64 tail, const struct arbel_wq *wq,
					      const struct arbel_poll_ops *ops)
{
	if (ops->decode)
		ops->decode(wc, cqe, arbel_tail_kind_index(tail));
	else
		arbel_decode(wc, cqe, arbel_tail_kind(tail), wq);
}

/* Fills in the rest of @wc and hands the entry back. */
static __always_inline void arbel_poll_finish(struct arbel_wc *wc, struct arbel_cqe *cqe, u64 tail,
					      const struct arbel_wq *wq,
					      const struct arbel_poll_ops *ops)
{
	arbel_poll_decode(wc, cqe, tail, wq, ops);
	arbel_decode_checksum(wc, cqe);
	arbel_cqe_hand_back(cqe);
}

/* The queue of a ready entry, if it is a usual one. No branch depends on its opcode. */
static __always_inline struct arbel_wq *arbel_poll_queue(struct arbel_cq_ring *cq,
							 const struct arbel_cqe *cqe, u64 tail,
							 const struct arbel_poll_ops *ops)
{
	const struct arbel_cqe_kind *kind = arbel_tail_kind(tail);
	struct arbel_queues *queues;
	struct arbel_wq *wq;
	u32 qpn;

	/* The owner bit before the body, or we could see what was there a lap ago. */
	arbel_dma_acquire();
	qpn = arbel_get(cqe, ARBEL_CQE_QPN);
	queues = ops->find(cq, qpn);
	if (unlikely(!queues) || unlikely(!kind->usual))
		return NULL;
	wq = (struct arbel_wq *)((u8 *)queues + kind->queue);
	return likely(arbel_queue_is(wq, cq, qpn)) ? wq : NULL;
}

/* Takes the ID of the request that @tail names, and retires it. */
static __always_inline bool arbel_poll_request(struct arbel_wc *wc, struct arbel_wq *wq, u64 tail,
					       const struct arbel_poll_ops *ops)
{
	struct arbel_request request;

	if (unlikely(!arbel_request_find(wq, arbel_extract(ARBEL_CQE_SEND, tail),
					 arbel_tail_address(tail), &request, ops)))
		return false;
	wc->wr_id = wq->wrid[request.slot];
	arbel_wq_retire(wq, request.number);
	return true;
}

static __always_inline bool arbel_poll_srq_request(struct arbel_wc *wc, struct arbel_srq_ring *srq,
						   u64 tail)
{
	u32 slot;

	if (unlikely(!arbel_srq_find(srq, arbel_tail_address(tail), &slot)))
		return false;
	wc->wr_id = srq->slots[slot].wr_id;
	arbel_srq_retire(srq, slot);
	return true;
}

/* Completes @cqe, if it is ready and usual, and not from an SRQ. */
static __always_inline bool arbel_poll_entry(struct arbel_cq_ring *cq, struct arbel_cqe *cqe,
					     struct arbel_wc *wc, const struct arbel_poll_ops *ops)
{
	u64 tail = arbel_cqe_tail(cqe);
	struct arbel_wq *wq;

	if (unlikely(!arbel_tail_ready(tail)))
		return false;
	wq = arbel_poll_queue(cq, cqe, tail, ops);
	if (unlikely(!wq) || unlikely(!arbel_poll_request(wc, wq, tail, ops)))
		return false;
	arbel_poll_finish(wc, cqe, tail, wq, ops);
	return true;
}

/* A short cut for one completion. If it returns false, nothing has changed: use arbel_cq_poll(). */
static __always_inline bool arbel_cq_poll_one(struct arbel_cq_ring *cq, struct arbel_wc *wc,
					      const struct arbel_poll_ops *ops)
{
	if (!arbel_poll_entry(cq, arbel_cq_next(cq), wc, ops))
		return false;
	arbel_cq_publish(cq, cq->consumed + 1);
	return true;
}

/* Takes entries with QPs and opcodes in any mix. Returns how many. */
static arbel_noinline __maybe_unused u32 arbel_poll_mixed(struct arbel_cq_ring *cq, u32 budget,
							  struct arbel_wc *wc,
							  const struct arbel_poll_ops *ops)
{
	struct arbel_cqe *cqe = arbel_cq_next(cq), *first = cqe;
	const struct arbel_cqe *end = cqe + arbel_cq_span(cq, budget);

	while (arbel_poll_entry(cq, cqe, wc++, ops) && ++cqe < end)
		;
	arbel_cq_publish(cq, cq->consumed + (cqe - first));
	return cqe - first;
}

/* Whether @cqe is ready, and has the QP in @qpn and the opcode in @tail. Gives its own tail. */
static __always_inline bool arbel_poll_alike(const struct arbel_cqe *cqe, __be32 qpn, u64 *tail)
{
	u32 opcode = *tail;

	*tail = arbel_cqe_tail(cqe);
	/* As in arbel_poll_queue(). */
	arbel_dma_acquire();
	return (u32)*tail == opcode && *arbel_word(cqe, ARBEL_CQE_QPN) == qpn;
}

/* As arbel_poll_mixed(), for SRQs too. It holds an SRQ's lock for as long as it meets no other. */
static arbel_noinline __maybe_unused u32 arbel_poll_shared(struct arbel_cq_ring *cq, u32 budget,
							   struct arbel_wc *wc,
							   const struct arbel_poll_ops *ops)
{
	struct arbel_cqe *cqe = arbel_cq_next(cq), *first = cqe;
	const struct arbel_cqe *end = cqe + arbel_cq_span(cq, budget);
	struct arbel_srq_ring *locked = NULL;

	do {
		u64 tail = arbel_cqe_tail(cqe);
		struct arbel_srq_ring *srq;
		struct arbel_wq *wq;

		wq = likely(arbel_tail_ready(tail)) ? arbel_poll_queue(cq, cqe, tail, ops) : NULL;
		if (unlikely(!wq))
			break;
		srq = arbel_extract(ARBEL_CQE_SEND, tail) ? NULL : arbel_rq_srq(wq);
		if (!srq) {
			if (!arbel_poll_request(wc, wq, tail, ops))
				break;
			arbel_poll_finish(wc++, cqe++, tail, wq, ops);
			continue;
		}
		if (unlikely(srq != locked)) {
			if (locked)
				ops->unlock_srq(locked);
			ops->lock_srq(srq);
			locked = srq;
		}
		do {
			if (unlikely(!arbel_poll_srq_request(wc, srq, tail)))
				goto out;
			arbel_poll_finish(wc++, cqe++, tail, wq, ops);
		} while (cqe < end && arbel_poll_alike(cqe, cpu_to_be32(wq->qpn), &tail));
	} while (cqe < end);
out:
	if (locked)
		ops->unlock_srq(locked);
	cq->met_srq = locked;
	arbel_cq_publish(cq, cq->consumed + (cqe - first));
	return cqe - first;
}

/* What has to be decoded afresh in each entry of a run. */
enum arbel_run { ARBEL_RUN_NOTHING, ARBEL_RUN_MESSAGE, ARBEL_RUN_DATAGRAM };

static __always_inline u32 arbel_poll_run_of(enum arbel_run run, struct arbel_wc *wc,
					     struct arbel_cqe *cqe, u32 most, u64 tail,
					     const struct arbel_wq *wq,
					     const struct arbel_poll_ops *ops)
{
	const struct arbel_wq owner = { .owner = wq->owner, .qpn = wq->qpn };
	const u64 *start = &wq->wrid[wq->tail & wq->mask], *wrid = start, *end = start + most;
	const __be32 qpn = *arbel_word(cqe, ARBEL_CQE_QPN);
	const u64 step = arbel_pair(1U << wq->shift, 0);
	u64 expected = tail;
	struct arbel_wc like;

	if (run == ARBEL_RUN_NOTHING)
		arbel_poll_decode(&like, cqe, tail, wq, ops);
	_Pragma("GCC unroll 2")
	do {
		if (unlikely(arbel_cqe_tail(cqe) != expected))
			break;
		/* As in arbel_poll_queue(). */
		arbel_dma_acquire();
		if (unlikely(*arbel_word(cqe, ARBEL_CQE_QPN) != qpn))
			break;
		wc->wr_id = *wrid;
		if (run == ARBEL_RUN_NOTHING)
			arbel_decode_like(wc, &like);
		else
			arbel_poll_decode(wc, cqe, tail, &owner, ops);
		if (run == ARBEL_RUN_DATAGRAM)
			arbel_decode_checksum(wc, cqe);
		arbel_cqe_hand_back(cqe);
		expected += step;
		cqe++;
		wc++;
	} while (++wrid != end);
	return wrid - start;
}

/*
 * Takes a run: entries with one QP and opcode, for requests that follow each other from the oldest
 * outstanding. They need one lookup in all. Returns how many, or 0 if no run begins here.
 */
static arbel_noinline __maybe_unused u32 arbel_poll_run(struct arbel_cq_ring *cq, u32 budget,
							struct arbel_wc *wc,
							const struct arbel_poll_ops *ops)
{
	struct arbel_cqe *cqe = arbel_cq_next(cq);
	u64 tail = arbel_cqe_tail(cqe), second = tail;
	u32 count = arbel_cq_span(cq, budget);
	struct arbel_wq *wq;

	/* As in arbel_poll_queue(). */
	arbel_dma_acquire();
	if (count < 2 || !arbel_tail_ready(tail) ||
	    !arbel_poll_alike(cqe + 1, *arbel_word(cqe, ARBEL_CQE_QPN), &second))
		return 0;
	wq = arbel_poll_queue(cq, cqe, tail, ops);
	if (unlikely(!wq) || arbel_tail_address(tail) != arbel_wq_address(wq, wq->tail))
		return 0;
	count = arbel_min(count, arbel_wq_span(wq));
	if (unlikely(!count))
		return 0;

	if (!arbel_tail_kind(tail)->length_mask)
		count = arbel_poll_run_of(ARBEL_RUN_NOTHING, wc, cqe, count, tail, wq, ops);
	else if (!arbel_tail_is_datagram(tail))
		count = arbel_poll_run_of(ARBEL_RUN_MESSAGE, wc, cqe, count, tail, wq, ops);
	else
		count = arbel_poll_run_of(ARBEL_RUN_DATAGRAM, wc, cqe, count, tail, wq, ops);
	arbel_wq_retire(wq, wq->tail + count - 1);
	arbel_cq_publish(cq, cq->consumed + count);
	return count;
}

/*
 * Fills up to @budget completions and returns how many, or an error from @ops->stray.
 *
 * Traffic tends to come either in runs or mixed. So look for runs until one fails to follow, and
 * take the rest one by one: asking at each entry would cost more in mispredicted branches.
 */
static __always_inline int arbel_cq_poll(struct arbel_cq_ring *cq, int budget, struct arbel_wc *wc,
					 const struct arbel_poll_ops *ops)
{
	int done = 0;

	while (done < budget) {
		u32 taken = 0;

		if (!arbel_cqe_ready(arbel_cq_next(cq)) && likely(!cq->resizing))
			break;
		if (!cq->met_srq)
			taken = arbel_poll_run(cq, budget - done, wc + done, ops) ?:
				arbel_poll_mixed(cq, budget - done, wc + done, ops);
		if (!taken)
			taken = arbel_poll_shared(cq, budget - done, wc + done, ops);
		if (unlikely(!taken))
			return arbel_poll_any(cq, done, budget, wc, ops);
		done += taken;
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
