/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The ring of a completion queue, and which of its CQEs software owns. In every family its size is
 * a power of two. The caller holds the CQ's lock for all that takes a struct arbel_cq_ring.
 */
#ifndef ARBEL_PATH_CQ_H
#define ARBEL_PATH_CQ_H

#include <arbel/hw/cqe.h>
#include <arbel/path/layout.h>

struct arbel_cqe_kind;
struct arbel_dbrec;
struct arbel_wq;

/**
 * struct arbel_cq_buf - the memory of a CQ
 * @mem: the CQEs
 * @mask: the number of slots, less one
 */
struct arbel_cq_buf {
	struct arbel_mem mem;
	u32 mask;
};

/**
 * enum arbel_run_shape - the constants for which a run's loop is compiled
 * @ARBEL_RUN_BRIEF: sends with no byte count
 * @ARBEL_RUN_FULL: reads, and receives with no checksum
 * @ARBEL_RUN_DATAGRAM: receives that may have one
 * @ARBEL_RUN_SRQ: receives of an SRQ, which come in any order
 */
enum arbel_run_shape { ARBEL_RUN_BRIEF, ARBEL_RUN_FULL, ARBEL_RUN_DATAGRAM, ARBEL_RUN_SRQ };

/**
 * struct arbel_run - what a CQ expects next: more CQEs like one that it has looked up and checked
 * @footer: that of such a CQE for the first slot of @wq, with @ignored set
 * @ignored: the bits of a footer that mean nothing, and the address too if @wq has an SRQ
 * @step: what each further slot adds to that
 * @wq: the queue, which completes on this CQ; or NULL, and then the rest means nothing
 * @kind: what the opcode means
 * @qpn: the QP's number
 * @shape: what its loop has to do
 */
struct arbel_run {
	u64 footer, ignored, step;
	struct arbel_wq *wq;
	const struct arbel_cqe_kind *kind;
	u32 qpn;
	enum arbel_run_shape shape;
};

/**
 * struct arbel_cq_ring - a completion queue
 * @buf: the ring that is being polled
 * @consumed: counts the CQEs that have been handed back
 * @resizing: while set, the card may have gone on to write its later CQEs to @next
 * @ignores_overrun: the card is not told of @consumed
 * @reduces: the card keeps its counters modulo the size of the ring
 * @counter: where a family with doorbell records publishes @consumed
 * @uar: the doorbell page, in a family that has none
 * @run: see run.h
 * @arm: the arm record
 * @cqn: the CQ's number
 * @sequence: the number for the next arm, in a family that numbers them
 * @next: the new ring of a resize
 * @unread: what @counter points to, with @ignores_overrun
 * @owed: CQEs that have been handed back, and for which a doorbell has yet to ring
 * @may_owe: how many of those may remain when a call returns
 */
struct arbel_cq_ring {
	struct arbel_cq_buf buf;
	u32 consumed;
	bool resizing, ignores_overrun, reduces;
	union {
		__be32 *counter;
		struct arbel_uar *uar;
	};
	struct arbel_run run;
	struct arbel_dbrec *arm;
	u32 cqn, sequence;
	struct arbel_cq_buf next;
	__be32 unread;
	u32 owed, may_owe;
};

/* Whoever takes a queue away must end the run. */
static __always_inline void arbel_run_end(struct arbel_cq_ring *cq)
{
	cq->run.wq = NULL;
}

static __always_inline struct arbel_cqe *arbel_cq_entry(const struct arbel_cq_buf *buf, u32 counter)
{
	return arbel_mem_at(buf->mem, (counter & buf->mask) << ARBEL_CQE_SHIFT);
}

/* The CQE to poll next. */
static __always_inline struct arbel_cqe *arbel_cq_next(const struct arbel_cq_ring *cq)
{
	return arbel_cq_entry(&cq->buf, cq->consumed);
}

/* How many CQEs, up to @most, lie one after another in memory from the next on. */
static __always_inline u32 arbel_cq_span(const struct arbel_cq_ring *cq, u32 most)
{
	u32 index = cq->consumed & cq->buf.mask;

	return arbel_mem_span(index << ARBEL_CQE_SHIFT, ARBEL_CQE_SHIFT,
			      arbel_min(most, cq->buf.mask + 1 - index));
}

/*
 * A CQE's footer is its last two words: the WQE's address above the opcode, send bit and owner.
 * They agree with each other, but the rest may be read only after arbel_dma_acquire().
 */
static __always_inline u64 arbel_cqe_footer(const struct arbel_cqe *cqe)
{
	return arbel_dma_load64(arbel_word(cqe, ARBEL_CQE_WQE_ADDRESS));
}

static __always_inline bool arbel_footer_ready(u64 footer)
{
	return !arbel_extract(ARBEL_CQE_OWNER, footer);
}

/* Whether the card has written @cqe, which is aligned to eight bytes, and software owns it. */
static __always_inline bool arbel_cqe_ready(const struct arbel_cqe *cqe)
{
	return arbel_footer_ready(arbel_cqe_footer(cqe));
}

static __always_inline void arbel_cqe_hand_back(struct arbel_cqe *cqe)
{
	*arbel_word(cqe, ARBEL_CQE_OWNER) = cpu_to_be32(arbel_mask(ARBEL_CQE_OWNER));
}

static inline void arbel_cq_buf_init(struct arbel_cq_buf *buf, struct arbel_mem mem, u32 entries)
{
	buf->mem = mem;
	buf->mask = entries - 1;
	for (u32 i = 0; i < entries; i++)
		arbel_cqe_hand_back(arbel_cq_entry(buf, i));
}

/* How many CQEs are ready in @buf from @first on. They may then be read. */
static inline u32 arbel_cq_buf_count(const struct arbel_cq_buf *buf, u32 first)
{
	u32 count = 0;

	while (count <= buf->mask && arbel_cqe_ready(arbel_cq_entry(buf, first + count)))
		count++;
	/* Owner bits before bodies, or we could see what the card left there a lap ago. */
	arbel_dma_acquire();
	return count;
}

/* The counter with which the card goes on in the new ring, after @in_old more CQEs in the old. */
static inline u32 arbel_cq_carried(const struct arbel_cq_ring *cq, u32 in_old)
{
	return (cq->consumed + in_old) & (cq->reduces ? cq->buf.mask : ~0U);
}

/* Whether the card has moved to the new ring after just @in_old more CQEs in the old. */
static inline bool arbel_cq_moved_after(const struct arbel_cq_ring *cq, u32 in_old)
{
	if (!cq->resizing ||
	    !arbel_cqe_ready(arbel_cq_entry(&cq->next, arbel_cq_carried(cq, in_old))))
		return false;
	/* That may be a later CQE than the first. The old ring is complete now, so look again. */
	arbel_dma_acquire();
	return !arbel_cqe_ready(arbel_cq_entry(&cq->buf, cq->consumed + in_old));
}

/* The CQEs that are waiting. The first *@in_old are in buf, and the rest in next. */
static inline u32 arbel_cq_count(const struct arbel_cq_ring *cq, u32 *in_old)
{
	*in_old = arbel_cq_buf_count(&cq->buf, cq->consumed);
	if (!arbel_cq_moved_after(cq, *in_old))
		return *in_old;
	return *in_old + arbel_cq_buf_count(&cq->next, arbel_cq_carried(cq, *in_old));
}

/* Whether the CQE to poll next is in the new ring, which leaves nothing more for the old. */
static inline bool arbel_cq_moved_on(const struct arbel_cq_ring *cq)
{
	return arbel_cq_moved_after(cq, 0);
}

static __always_inline bool arbel_cq_pending(const struct arbel_cq_ring *cq)
{
	return arbel_cqe_ready(arbel_cq_next(cq)) || arbel_cq_moved_on(cq);
}

/* A cheaper test, which may fail during a resize: that no more than @count CQEs are waiting. */
static __always_inline bool arbel_cq_ends_after(const struct arbel_cq_ring *cq, u32 count)
{
	return likely(!arbel_cqe_ready(arbel_cq_entry(&cq->buf, cq->consumed + count))) &&
	       likely(!cq->resizing);
}

/**
 * arbel_cq_event() - note a completion event
 * @cq: the CQ
 *
 * The sequence moves with events, not with arms, which is how the card tells a new request from
 * one that it has served.
 *
 * Context: needs no lock. No second event comes before an arm with the new number.
 */
static inline void arbel_cq_event(struct arbel_cq_ring *cq)
{
	arbel_store_relaxed(&cq->sequence, arbel_load_relaxed(&cq->sequence) + 1);
}

/**
 * arbel_cq_resize_begin() - prepare for RESIZE_CQ
 * @cq: the CQ
 * @next: the new ring
 *
 * At some moment during the command the card starts writing to @next, at arbel_cq_carried(). It
 * copies nothing and leaves no mark.
 *
 * Context: the CQ's lock is held. Drop it while the command runs: polling and cleaning work across
 * both rings.
 */
static inline void arbel_cq_resize_begin(struct arbel_cq_ring *cq, const struct arbel_cq_buf *next)
{
	cq->next = *next;
	cq->resizing = true;
}

/* Goes over to the new ring, in which the @in_old CQEs of the old lie before the card's first. */
static inline void arbel_cq_switch(struct arbel_cq_ring *cq, u32 in_old)
{
	arbel_store_relaxed(&cq->consumed, arbel_cq_carried(cq, in_old) - in_old);
	cq->buf = cq->next;
	cq->resizing = false;
}

/**
 * arbel_cq_resize_end() - move what is left of the old ring
 * @cq: the CQ
 * @command_succeeded: the outcome of RESIZE_CQ
 *
 * Context: the CQ's lock is held.
 * Return: true if the CQ now lives in the new ring, and false if it stays in the old.
 */
static inline bool arbel_cq_resize_end(struct arbel_cq_ring *cq, bool command_succeeded)
{
	u32 count, first;

	if (!cq->resizing)
		return true;
	if (!command_succeeded) {
		cq->resizing = false;
		return false;
	}
	count = arbel_min(arbel_cq_buf_count(&cq->buf, cq->consumed), cq->next.mask + 1);
	first = arbel_cq_carried(cq, count) - count;
	for (u32 i = 0; i < count; i++)
		*arbel_cq_entry(&cq->next, first + i) = *arbel_cq_entry(&cq->buf, cq->consumed + i);
	arbel_cq_switch(cq, count);
	return true;
}

#endif
