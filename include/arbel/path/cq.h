/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The ring of a completion queue: ownership, the consumer counter, arming and resizing.
 *
 * The caller holds the CQ's lock for everything but arbel_cq_arm() and arbel_cq_event().
 */
#ifndef ARBEL_PATH_CQ_H
#define ARBEL_PATH_CQ_H

#include <arbel/hw/cqe.h>
#include <arbel/hw/doorbell.h>
#include <arbel/path/layout.h>

struct arbel_cq_buf {
	struct arbel_mem mem;
	u32 mask;
};

/* What differs between the entries of a run, beside their WQEs. */
enum arbel_run_type {
	ARBEL_RUN_NONE,
	ARBEL_RUN_SAME,			/* nothing */
	ARBEL_RUN_MESSAGES,		/* the length and immediate data */
	ARBEL_RUN_ANY,
	ARBEL_RUN_SHARED,		/* anything, and the requests are an SRQ's */
};

/*
 * A run is entries with one QP and opcode, for requests that follow each other. They need no
 * lookup and little decoding. It lasts from one poll to the next, until the CQ is cleaned.
 */
struct arbel_run {
	enum arbel_run_type type;
	u32 opcode;			/* the whole last word */
	u32 qpn;
	u64 sender;
	struct arbel_wq *wq;
	struct arbel_wc like;
};

struct arbel_cq_ring {
	struct arbel_cq_buf buf;
	u32 consumed;
	/* While set, the card may have gone on to write its later entries to next. */
	bool resizing;
	bool met_srq;			/* a hint: in the last entries polled */
	__be32 *counter;		/* where consumed is published */
	struct arbel_dbrec *arm;
	u32 cqn;
	u32 sequence;			/* of the next arm */
	struct arbel_run run;
	struct arbel_cq_buf next;
	__be32 unread;			/* the counter of a CQ that ignores overruns */
};

static __always_inline struct arbel_cqe *arbel_cq_entry(const struct arbel_cq_buf *buf, u32 counter)
{
	return arbel_mem_at(buf->mem, (counter & buf->mask) << ARBEL_CQE_SHIFT);
}

/* The entry to poll next. */
static __always_inline struct arbel_cqe *arbel_cq_next(const struct arbel_cq_ring *cq)
{
	return arbel_cq_entry(&cq->buf, cq->consumed);
}

/* How many entries, up to @most, lie one after another in memory from the next on. */
static __always_inline u32 arbel_cq_span(const struct arbel_cq_ring *cq, u32 most)
{
	u32 index = cq->consumed & cq->buf.mask;

	return arbel_mem_span(index << ARBEL_CQE_SHIFT, ARBEL_CQE_SHIFT,
			      arbel_min(most, cq->buf.mask + 1 - index));
}

/*
 * An entry's last two words: the WQE's address above the owner, send bit and opcode. They agree
 * with each other, but the rest may be read only after arbel_dma_acquire().
 */
static __always_inline u64 arbel_cqe_tail(const struct arbel_cqe *cqe)
{
	return arbel_dma_load64(arbel_word(cqe, ARBEL_CQE_WQE_ADDRESS));
}

static __always_inline bool arbel_tail_ready(u64 tail)
{
	return !arbel_extract(ARBEL_CQE_OWNER, tail);
}

/* Whether the card has written @cqe, which is aligned to eight bytes, and software owns it. */
static __always_inline bool arbel_cqe_ready(const struct arbel_cqe *cqe)
{
	return arbel_tail_ready(arbel_cqe_tail(cqe));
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

static inline void arbel_cq_init(struct arbel_cq_ring *cq, const struct arbel_cq_buf *buf, u32 cqn,
				 struct arbel_dbrec *ci, struct arbel_dbrec *arm,
				 bool ignore_overrun)
{
	*cq = (struct arbel_cq_ring){
		.buf = *buf,
		.counter = ignore_overrun ? &cq->unread : arbel_word(ci, ARBEL_DBREC_CQ_COUNTER),
		.arm = arm,
		.cqn = cqn,
		/* The PRM layouts start at 0, but real cards have only been seen with mthca's 1. */
		.sequence = 1,
	};
	arbel_dbrec_init(ci, ARBEL_DBREC_CQ_CI, cqn);
	arbel_dbrec_init(arm, ARBEL_DBREC_CQ_ARM, cqn);
}

static inline bool arbel_cq_ignores_overrun(const struct arbel_cq_ring *cq)
{
	return cq->counter == &cq->unread;
}

/* Lets the card reuse every slot before @consumed. They have all been handed back. */
static __always_inline void arbel_cq_publish(struct arbel_cq_ring *cq, u32 consumed)
{
	arbel_store_relaxed(&cq->consumed, consumed);
	/* Our reads and owner bits before the counter, or they could meet the card's next lap. */
	arbel_dma_retire();
	arbel_dma_store32(cq->counter, consumed);
}

/*
 * Asks for one event. Entries that are already waiting fire it at once, so a counter that a
 * poller has just moved on from can cause an early event, but never lose one.
 */
static __always_inline void arbel_cq_arm(struct arbel_cq_ring *cq, struct arbel_uar *uar,
					 bool solicited)
{
	u32 sequence = arbel_load_relaxed(&cq->sequence);
	u32 counter = arbel_load_relaxed(&cq->consumed);
	u32 label = arbel_dbrec_label(ARBEL_DBREC_CQ_ARM, cq->cqn) |
		    arbel_prep(ARBEL_DBREC_ARM_SEQUENCE, sequence);
	u32 command = ARBEL_ARM_NEXT, request;

	/* The card may act on the record, so it must not narrow a request that is still open. */
	if (solicited && (u32)arbel_dma_load64(cq->arm->word) !=
			 (label | arbel_prep(ARBEL_DBREC_ARM_COMMAND, ARBEL_ARM_NEXT)))
		command = ARBEL_ARM_SOLICITED;
	label |= arbel_prep(ARBEL_DBREC_ARM_COMMAND, command);
	request = cq->cqn | arbel_prep(ARBEL_CQ_DB_SEQUENCE, sequence) |
		  arbel_prep(ARBEL_CQ_DB_COMMAND, command);

	arbel_dma_store64(cq->arm->word, arbel_pair(counter, label));
	arbel_ring_doorbell(uar, ARBEL_UAR_CQ_DOORBELL, arbel_pair(request, counter));
}

/*
 * Call for each completion event. The sequence moves with events, not with arms, which is how the
 * card tells a new request from one that it has served. It sends no second event before an arm
 * with the new number, so calls never overlap.
 */
static inline void arbel_cq_event(struct arbel_cq_ring *cq)
{
	arbel_store_relaxed(&cq->sequence, arbel_load_relaxed(&cq->sequence) + 1);
}

/* How many entries are ready in @buf from @first on. They may then be read. */
static inline u32 arbel_cq_buf_count(const struct arbel_cq_buf *buf, u32 first)
{
	u32 count = 0;

	while (count <= buf->mask && arbel_cqe_ready(arbel_cq_entry(buf, first + count)))
		count++;
	/* Owner bits before bodies, or we could see what the card left there a lap ago. */
	arbel_dma_acquire();
	return count;
}

/* The entries that are waiting. The first *@in_old are in buf, and the rest in next. */
static inline u32 arbel_cq_survey(const struct arbel_cq_ring *cq, u32 *in_old)
{
	*in_old = arbel_cq_buf_count(&cq->buf, cq->consumed);
	return *in_old + (cq->resizing ? arbel_cq_buf_count(&cq->next, cq->consumed + *in_old) : 0);
}

static inline u32 arbel_cq_count(const struct arbel_cq_ring *cq)
{
	u32 in_old;

	return arbel_cq_survey(cq, &in_old);
}

/* Whether the entry to poll next is in the new ring, which leaves nothing more for the old. */
static inline bool arbel_cq_moved_on(const struct arbel_cq_ring *cq)
{
	return cq->resizing && arbel_cqe_ready(arbel_cq_entry(&cq->next, cq->consumed));
}

static __always_inline bool arbel_cq_pending(const struct arbel_cq_ring *cq)
{
	return arbel_cqe_ready(arbel_cq_next(cq)) || arbel_cq_moved_on(cq);
}

static inline void arbel_cq_switch(struct arbel_cq_ring *cq)
{
	cq->buf = cq->next;
	cq->resizing = false;
}

/*
 * At some moment during RESIZE_CQ the card starts writing to @next. It copies nothing and leaves
 * no mark. Drop the lock while the command runs: polling and cleaning work across both rings.
 */
static inline void arbel_cq_resize_begin(struct arbel_cq_ring *cq, const struct arbel_cq_buf *next)
{
	cq->next = *next;
	cq->resizing = true;
}

/* Returns true if the CQ now lives in the new ring, and false if it stays in the old. */
static inline bool arbel_cq_resize_end(struct arbel_cq_ring *cq, bool command_succeeded)
{
	u32 count;

	if (!cq->resizing)
		return true;
	if (!command_succeeded) {
		cq->resizing = false;
		return false;
	}
	count = arbel_min(arbel_cq_buf_count(&cq->buf, cq->consumed), cq->next.mask + 1);
	for (u32 counter = cq->consumed; count; count--, counter++)
		*arbel_cq_entry(&cq->next, counter) = *arbel_cq_entry(&cq->buf, counter);
	arbel_cq_switch(cq);
	return true;
}

#endif
