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
	/* Without vector registers, a copy of a run would only go to the stack. */
	bool no_vectors;
	/* Optional. Does what arbel_decode() does, given arbel_tail_kind_offset(). */
	void (*decode)(struct arbel_wc *wc, const struct arbel_cqe *cqe, size_t kind);
	/* Optional. Does what arbel_decode_like() and then arbel_decode_message() do. */
	void (*decode_next)(struct arbel_wc *wc, const struct arbel_wc *like,
			    const struct arbel_cqe *cqe);
};

static __always_inline bool arbel_queue_is(const struct arbel_wq *wq,
					   const struct arbel_cq_ring *cq, u32 qpn)
{
	return wq->qpn == qpn && wq->cq == cq;
}

static __always_inline bool arbel_request_find(const struct arbel_wq *wq, u32 address,
					       struct arbel_request *request,
					       const struct arbel_poll_ops *ops)
{
	return arbel_wq_find(wq, address, request) &&
	       (ops->receives_may_skip || request->number == wq->tail || wq->send);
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
	srq = arbel_wq_srq(wq);
	if (srq) {
		ops->lock_srq(srq);
		found = arbel_srq_find(srq, arbel_recv_address(tail, srq->mask, srq->shift),
				       &request.slot);
	} else {
		found = arbel_request_find(wq, send ? arbel_tail_address(tail) :
					   arbel_recv_address(tail, wq->mask, wq->shift),
					   &request, ops);
	}
	if (found) {
		arbel_decode_any(wc, cqe, tail, wq);
		wc->wr_id = srq ? srq->slots[request.slot].wr_id : wq->wrid[request.slot];
		outcome = ARBEL_COMPLETED;
		if (ops->unusual && !arbel_tail_kind(tail)->queue &&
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
		default:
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

/* Decodes all but the ID. It has no use for the QP itself: arbel_poll_name() adds that. */
static __always_inline void arbel_poll_decode(struct arbel_wc *wc, const struct arbel_cqe *cqe,
					      u64 tail, const struct arbel_poll_ops *ops)
{
	if (ops->decode)
		ops->decode(wc, cqe, arbel_tail_kind_offset(tail));
	else
		arbel_decode(wc, cqe, arbel_tail_kind(tail), &(struct arbel_wq){});
	arbel_decode_checksum(wc, cqe);
}

static __always_inline void arbel_poll_name(struct arbel_wc *wc, const struct arbel_wq *wq,
					    const struct arbel_poll_ops *ops)
{
	if (!ops->decode)
		arbel_wc_set_qp(wc, wq->owner, wq->qpn);
}

static __always_inline void arbel_poll_finish(struct arbel_wc *wc, struct arbel_cqe *cqe,
					      const struct arbel_wq *wq,
					      const struct arbel_poll_ops *ops)
{
	arbel_poll_name(wc, wq, ops);
	arbel_cqe_hand_back(cqe);
}

/* The queue that a ready and usual entry seems to name. No branch depends on its opcode. */
static __always_inline struct arbel_wq *arbel_poll_guess(struct arbel_cq_ring *cq,
							 const struct arbel_cqe *cqe, u64 tail,
							 const struct arbel_poll_ops *ops)
{
	size_t offset = arbel_tail_kind(tail)->queue;
	u8 *queues;

	if (unlikely(!arbel_tail_ready(tail)) || unlikely(!offset))
		return NULL;
	/* The owner bit before the body, or we could see what was there a lap ago. */
	arbel_dma_acquire();
	queues = (u8 *)ops->find(cq, arbel_get(cqe, ARBEL_CQE_QPN));
	return likely(queues) ? (struct arbel_wq *)(queues + offset) : NULL;
}

/* The same, checked. */
static __always_inline struct arbel_wq *arbel_poll_queue(struct arbel_cq_ring *cq,
							 const struct arbel_cqe *cqe, u64 tail,
							 const struct arbel_poll_ops *ops)
{
	struct arbel_wq *wq = arbel_poll_guess(cq, cqe, tail, ops);

	if (unlikely(!wq) || unlikely(!arbel_queue_is(wq, cq, arbel_get(cqe, ARBEL_CQE_QPN))))
		return NULL;
	return wq;
}

/* Takes the ID of the request whose WQE is at @address, and retires it. */
static __always_inline bool arbel_poll_request(struct arbel_wc *wc, struct arbel_wq *wq,
					       u32 address, const struct arbel_poll_ops *ops)
{
	struct arbel_request request;

	if (unlikely(!arbel_request_find(wq, address, &request, ops)))
		return false;
	wc->wr_id = wq->wrid[request.slot];
	arbel_wq_retire(wq, request.number);
	return true;
}

static __always_inline bool arbel_poll_srq_request(struct arbel_wc *wc, struct arbel_srq_ring *srq,
						   u32 address)
{
	u32 slot;

	if (unlikely(!arbel_srq_find(srq, address, &slot)))
		return false;
	wc->wr_id = srq->slots[slot].wr_id;
	arbel_srq_retire(srq, slot);
	return true;
}

static __always_inline bool arbel_poll_single(struct arbel_cq_ring *cq, struct arbel_wc *wc,
					      bool shared, const struct arbel_poll_ops *ops)
{
	struct arbel_cqe *cqe = arbel_cq_next(cq);
	u64 tail = arbel_cqe_tail(cqe);
	struct arbel_wq *wq = arbel_poll_queue(cq, cqe, tail, ops);
	struct arbel_srq_ring *srq;
	bool found;

	if (unlikely(!wq))
		return false;
	arbel_poll_decode(wc, cqe, tail, ops);
	srq = shared ? arbel_wq_srq(wq) : NULL;
	if (srq) {
		ops->lock_srq(srq);
		found = arbel_poll_srq_request(wc, srq, arbel_tail_address(tail));
		ops->unlock_srq(srq);
	} else {
		found = arbel_poll_request(wc, wq, arbel_tail_address(tail), ops);
	}
	if (unlikely(!found))
		return false;
	arbel_poll_finish(wc, cqe, wq, ops);
	arbel_cq_publish(cq, cq->consumed + 1);
	return true;
}

/* A short cut for one completion. If it returns false, the CQ is as it was: use arbel_cq_poll(). */
static __always_inline bool arbel_cq_poll_one(struct arbel_cq_ring *cq, struct arbel_wc *wc,
					      const struct arbel_poll_ops *ops)
{
	return arbel_poll_single(cq, wc, false, ops);
}

/* The same, a little slower, and for an entry from an SRQ too. */
static __always_inline bool arbel_cq_poll_one_shared(struct arbel_cq_ring *cq, struct arbel_wc *wc,
						     const struct arbel_poll_ops *ops)
{
	return arbel_poll_single(cq, wc, true, ops);
}

/*
 * The first pass over entries with QPs and opcodes in any mix. It decodes them, and fetches their
 * queues into the cache without waiting for any. Each completion's ID holds its queue meanwhile.
 * Returns the end of the entries.
 */
static __always_inline struct arbel_cqe *arbel_poll_ahead(struct arbel_cq_ring *cq, u32 budget,
							  struct arbel_wc *wc,
							  const struct arbel_poll_ops *ops)
{
	struct arbel_cqe *cqe = arbel_cq_next(cq);
	const struct arbel_cqe *end = cqe + arbel_cq_span(cq, budget);

	do {
		u64 tail = arbel_cqe_tail(cqe);
		struct arbel_wq *wq = arbel_poll_guess(cq, cqe, tail, ops);

		if (unlikely(!wq))
			break;
		__builtin_prefetch(wq, 1);
		wc->wr_id = (uintptr_t)wq;
		arbel_poll_decode(wc++, cqe, tail, ops);
	} while (++cqe < end);
	return cqe;
}

/* The second pass. It holds an SRQ's lock for as long as it meets no other. Returns how many. */
static __always_inline u32 arbel_poll_mix(struct arbel_cq_ring *cq, u32 budget, struct arbel_wc *wc,
					  bool shared, const struct arbel_poll_ops *ops)
{
	const struct arbel_cqe *end = arbel_poll_ahead(cq, budget, wc, ops);
	struct arbel_cqe *first = arbel_cq_next(cq), *cqe;
	struct arbel_srq_ring *locked = NULL;

	for (cqe = first; cqe < end; cqe++, wc++) {
		struct arbel_wq *wq = (struct arbel_wq *)(uintptr_t)wc->wr_id;
		struct arbel_srq_ring *srq;
		u32 address;

		if (unlikely(!arbel_queue_is(wq, cq, arbel_get(cqe, ARBEL_CQE_QPN))))
			break;
		srq = shared ? arbel_wq_srq(wq) : NULL;
		if (srq && unlikely(srq != locked)) {
			if (locked)
				ops->unlock_srq(locked);
			ops->lock_srq(srq);
			locked = srq;
		}
		address = arbel_get(cqe, ARBEL_CQE_WQE_ADDRESS);
		if (unlikely(srq ? !arbel_poll_srq_request(wc, srq, address) :
				   !arbel_poll_request(wc, wq, address, ops)))
			break;
		arbel_poll_finish(wc, cqe, wq, ops);
	}
	if (locked)
		ops->unlock_srq(locked);
	if (shared && cqe != first)
		cq->met_srq = locked;
	arbel_cq_publish(cq, cq->consumed + (cqe - first));
	return cqe - first;
}

static arbel_noinline __maybe_unused u32 arbel_poll_mixed(struct arbel_cq_ring *cq, u32 budget,
							  struct arbel_wc *wc,
							  const struct arbel_poll_ops *ops)
{
	return arbel_poll_mix(cq, budget, wc, false, ops);
}

static arbel_noinline __maybe_unused u32 arbel_poll_shared(struct arbel_cq_ring *cq, u32 budget,
							   struct arbel_wc *wc,
							   const struct arbel_poll_ops *ops)
{
	return arbel_poll_mix(cq, budget, wc, true, ops);
}

/* The two words that say who sent a message, to compare and not to read. */
static __always_inline u64 arbel_cqe_sender(const struct arbel_cqe *cqe)
{
	return arbel_pair_get(arbel_word(cqe, ARBEL_CQE_SOURCE_QPN)) &
	       arbel_pair(arbel_mask(ARBEL_CQE_SOURCE_QPN),
			  arbel_mask(ARBEL_CQE_SL) | arbel_mask(ARBEL_CQE_GRH) |
			  arbel_mask(ARBEL_CQE_PATH_BITS) | arbel_mask(ARBEL_CQE_SLID));
}

/* Starts a run at @cqe, which is ready, if the entry after it is alike. */
static __always_inline bool arbel_run_begin(struct arbel_cq_ring *cq, const struct arbel_cqe *cqe,
					    u64 tail, const struct arbel_poll_ops *ops)
{
	const struct arbel_cqe *second = arbel_cq_entry(&cq->buf, cq->consumed + 1);
	u64 second_tail = arbel_tail_defined(arbel_cqe_tail(second));
	struct arbel_run *run = &cq->run;

	run->type = ARBEL_RUN_NONE;
	tail = arbel_tail_defined(tail);
	if (!arbel_tail_ready(second_tail))
		return false;
	/* As in arbel_poll_guess(). */
	arbel_dma_acquire();
	/* The QP first: where QPs are mixed, the opcode is the harder to predict. */
	if (arbel_get(second, ARBEL_CQE_QPN) != arbel_get(cqe, ARBEL_CQE_QPN) ||
	    (u32)second_tail != (u32)tail)
		return false;
	run->wq = arbel_poll_queue(cq, cqe, tail, ops);
	if (unlikely(!run->wq))
		return false;
	run->opcode = tail;
	run->qpn = run->wq->qpn;
	if (arbel_wq_srq(run->wq)) {
		run->type = ARBEL_RUN_SHARED;
		cq->met_srq = true;
		return true;
	}
	if (arbel_tail_address(tail) != arbel_wq_address(run->wq, run->wq->tail))
		return false;

	run->sender = arbel_cqe_sender(cqe);
	arbel_poll_decode(&run->like, cqe, tail, ops);
	arbel_poll_name(&run->like, run->wq, ops);
	if (!arbel_tail_kind(tail)->length_mask)
		run->type = ARBEL_RUN_SAME;
	else if (arbel_extract(ARBEL_CQE_SEND, tail) || arbel_tail_is_datagram(tail))
		run->type = ARBEL_RUN_ANY;
	else
		run->type = ARBEL_RUN_MESSAGES;
	return true;
}

/* Takes @cqe into the run if its tail is @expected. */
static __always_inline bool arbel_run_step(enum arbel_run_type type, const struct arbel_run *run,
					   u64 expected, struct arbel_wc *wc, struct arbel_cqe *cqe,
					   const u64 *wrid, const struct arbel_poll_ops *ops)
{
	if (unlikely(arbel_tail_defined(arbel_cqe_tail(cqe)) != expected))
		return false;
	/* As in arbel_poll_guess(). */
	arbel_dma_acquire();
	if (unlikely(arbel_get(cqe, ARBEL_CQE_QPN) != run->qpn) ||
	    (type == ARBEL_RUN_MESSAGES && unlikely(arbel_cqe_sender(cqe) != run->sender)))
		return false;
	wc->wr_id = *wrid;
	if (type == ARBEL_RUN_ANY) {
		arbel_poll_decode(wc, cqe, run->opcode, ops);
		arbel_poll_finish(wc, cqe, run->wq, ops);
		return true;
	}
	if (type == ARBEL_RUN_MESSAGES && ops->decode_next) {
		ops->decode_next(wc, &run->like, cqe);
	} else {
		arbel_decode_like(wc, &run->like);
		if (type == ARBEL_RUN_MESSAGES)
			arbel_decode_message(wc, cqe);
	}
	arbel_cqe_hand_back(cqe);
	return true;
}

static __always_inline u32 arbel_run_take(enum arbel_run_type type, struct arbel_cq_ring *cq,
					  u32 budget, struct arbel_wc *wc,
					  const struct arbel_poll_ops *ops)
{
	const struct arbel_run copy = cq->run, *run = ops->no_vectors ? &cq->run : &copy;
	struct arbel_wq *wq = run->wq;
	const u64 *wrid = &wq->wrid[wq->tail & wq->mask];
	const size_t most = arbel_wq_span(wq, arbel_cq_span(cq, budget));
	u64 expected = arbel_pair(arbel_wq_address(wq, wq->tail), run->opcode);
	const u64 step = 1ULL << 32 << wq->shift;
	struct arbel_cqe *cqe = arbel_cq_next(cq);
	size_t count;

	for (count = 0; count != most; count++, expected += step, wc++, cqe++)
		if (!arbel_run_step(type, run, expected, wc, cqe, wrid + count, ops))
			break;
	arbel_wq_retire(wq, wq->tail + count - 1);
	arbel_cq_publish(cq, cq->consumed + count);
	return count;
}

static arbel_noinline __maybe_unused u32 arbel_run_same(struct arbel_cq_ring *cq, u32 budget,
							struct arbel_wc *wc,
							const struct arbel_poll_ops *ops)
{
	return arbel_run_take(ARBEL_RUN_SAME, cq, budget, wc, ops);
}

static arbel_noinline __maybe_unused u32 arbel_run_messages(struct arbel_cq_ring *cq, u32 budget,
							    struct arbel_wc *wc,
							    const struct arbel_poll_ops *ops)
{
	return arbel_run_take(ARBEL_RUN_MESSAGES, cq, budget, wc, ops);
}

static arbel_noinline __maybe_unused u32 arbel_run_any(struct arbel_cq_ring *cq, u32 budget,
						       struct arbel_wc *wc,
						       const struct arbel_poll_ops *ops)
{
	return arbel_run_take(ARBEL_RUN_ANY, cq, budget, wc, ops);
}

/* An SRQ's requests complete in any order, so each is still looked for. */
static arbel_noinline __maybe_unused u32 arbel_run_shared(struct arbel_cq_ring *cq, u32 budget,
							  struct arbel_wc *wc,
							  const struct arbel_poll_ops *ops)
{
	struct arbel_srq_ring *srq = arbel_wq_srq(cq->run.wq);
	const u32 opcode = cq->run.opcode;
	struct arbel_cqe *cqe;
	u32 count, most;

	ops->lock_srq(srq);
	cqe = arbel_cq_next(cq);
	most = arbel_cq_span(cq, budget);
	for (count = 0; count != most; count++, wc++, cqe++) {
		u64 tail = arbel_cqe_tail(cqe);

		if (unlikely((u32)arbel_tail_defined(tail) != opcode))
			break;
		/* As in arbel_poll_guess(). */
		arbel_dma_acquire();
		if (unlikely(arbel_get(cqe, ARBEL_CQE_QPN) != cq->run.qpn) ||
		    !arbel_poll_srq_request(wc, srq, arbel_tail_address(tail)))
			break;
		arbel_poll_decode(wc, cqe, opcode, ops);
		arbel_poll_finish(wc, cqe, cq->run.wq, ops);
	}
	ops->unlock_srq(srq);
	arbel_cq_publish(cq, cq->consumed + count);
	return count;
}

/* Takes entries for as long as they go on with the CQ's run, if it has one. Returns how many. */
static __always_inline u32 arbel_poll_run(struct arbel_cq_ring *cq, u32 budget, struct arbel_wc *wc,
					  const struct arbel_poll_ops *ops)
{
	if (cq->run.type == ARBEL_RUN_MESSAGES)
		return arbel_run_messages(cq, budget, wc, ops);
	if (cq->run.type == ARBEL_RUN_SAME)
		return arbel_run_same(cq, budget, wc, ops);
	if (cq->run.type == ARBEL_RUN_NONE)
		return 0;
	if (cq->run.type == ARBEL_RUN_ANY)
		return arbel_run_any(cq, budget, wc, ops);
	return arbel_run_shared(cq, budget, wc, ops);
}

/*
 * Traffic tends to come either in runs or mixed. So look for runs until one fails to follow, and
 * take the rest one by one: asking at each entry would cost more in mispredicted branches.
 */
static arbel_noinline __maybe_unused int arbel_poll_rest(struct arbel_cq_ring *cq, int done,
							 int budget, struct arbel_wc *wc,
							 const struct arbel_poll_ops *ops)
{
	while (done < budget) {
		struct arbel_cqe *cqe = arbel_cq_next(cq);
		u64 tail = arbel_cqe_tail(cqe);
		u32 taken = 0;

		if (!arbel_tail_ready(tail))
			return unlikely(cq->resizing) ? arbel_poll_any(cq, done, budget, wc, ops) :
							done;
		if (arbel_run_begin(cq, cqe, tail, ops))
			taken = arbel_poll_run(cq, budget - done, wc + done, ops);
		if (!taken && !cq->met_srq)
			taken = arbel_poll_mixed(cq, budget - done, wc + done, ops);
		if (!taken)
			taken = arbel_poll_shared(cq, budget - done, wc + done, ops);
		if (unlikely(!taken))
			return arbel_poll_any(cq, done, budget, wc, ops);
		done += taken;
	}
	return done;
}

/* Fills up to @budget completions and returns how many, or an error from @ops->stray. */
static __always_inline int arbel_cq_poll(struct arbel_cq_ring *cq, int budget, struct arbel_wc *wc,
					 const struct arbel_poll_ops *ops)
{
	int done;

	if (unlikely(budget <= 0))
		return 0;
	done = arbel_poll_run(cq, budget, wc, ops);
	return done == budget ? done : arbel_poll_rest(cq, done, budget, wc, ops);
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

	cq->run.type = ARBEL_RUN_NONE;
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
