// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Proofs for CBMC of poll, clean and resize. test_path_proofs.py gives the sizes of the two rings,
 * the entries' LAST_WORD, and the number of POLLS and their BUDGET.
 *
 * They hold for every starting value of the CQ's counter, any number of entries and requests, a
 * card that moves to the new ring at any entry, and entries that name any address or a wrong QP.
 * The work queues' counters are about to wrap, or with ANY_TAIL have every value too. The card
 * stands still during a call, and there is no SRQ: sequences.c has both.
 */
#include <assert.h>

#include <arbel/env.h>

/* CBMC does not know this hint. */
#define __builtin_expect_with_probability(value, ...) (value)

/* There is one thread. */
#define __atomic_signal_fence(...)	((void)0)
#undef arbel_load_relaxed
#undef arbel_load_acquire
#undef arbel_store_relaxed
#undef arbel_store_release
#define arbel_load_relaxed(p)		(*(p))
#define arbel_load_acquire(p)		(*(p))
#define arbel_store_relaxed(p, value)	(*(p) = (value))
#define arbel_store_release(p, value)	(*(p) = (value))

/* Byte order is left to the unit tests. */
#undef cpu_to_be32
#undef be32_to_cpu
#define cpu_to_be32(value)		(value)
#define be32_to_cpu(value)		(value)
#define arbel_dma_store32(word, value)	(*(word) = (value))
#define arbel_dma_load64		load_pair

static u64 load_pair(const u32 *words)
{
	return (u64)words[0] << 32 | words[1];
}

/* Rings lie in pages, as in the kernel, but of one entry: the solver is slow at offsets. */
#define arbel_mem_at(mem, offset)	((void *)((struct arbel_cqe **)(mem).start)[(offset) >> 5])
#define arbel_mem_span(...)		1

#include <arbel/path/layout.h>
/* CBMC would treat a union as bytes. Of the two names for a QP's queues, only wq[] is used here. */
#define union struct
#include <arbel/path/wq.h>
#undef union
#include <arbel/path/decode.h>

/* Decoding is left to the unit tests too. Of a completion, only the ID is kept. */
struct bare_wc {
	u64 wr_id;
};

#undef arbel_wc
#define arbel_wc			bare_wc
#define arbel_decode(...)		((void)0)
#define arbel_decode_any(...)		((void)0)
#define arbel_decode_checksum(...)	((void)0)
#define arbel_decode_send(...)		((void)0)
#define __builtin_prefetch(...)		((void)0)

/* All CQEs have one opcode, because a queue chosen by opcode is more than the solver can bear. */
static struct arbel_cqe_kind the_kind;
static bool all_sends;

static void look_up_kind(void)
{
	the_kind = arbel_cqe_kinds[LAST_WORD >> ARBEL_KIND_SHIFT & (ARBEL_CQE_KINDS - 1)];
	all_sends = arbel_footer_is_send(LAST_WORD);
}

#define arbel_footer_kind(...)		(&the_kind)
#define arbel_footer_is_send(...)		all_sends
#include <arbel/path/complete.h>
#define arbel_cqe_guess(cq, cqe, ...)	arbel_cqe_guess(cq, cqe, all_sends, ops)
#include <arbel/path/memfree/poll.h>

#define DEPTH		2
#define STRIDE		64
#define QPN		0x40
#define MOST_WAITING	((RING - 1) | (NEXT_RING - 1))

static struct arbel_cqe *ring[RING], *next_ring[NEXT_RING];
static struct arbel_cq_ring cq;
static struct arbel_dbrec ci, arm;
static struct arbel_queues qp;
static u64 wrid[2][DEPTH];
static u32 strays, completed;

/* The entries that wait, oldest first, and the counter of the first. */
static struct arbel_cqe waiting[MOST_WAITING];
static u32 count, start, first_counter;

/* To CBMC, a variable that is not set has every value. */
static u32 any_u32(void)
{
	u32 value;

	return value;
}

static u32 up_to(u32 most)
{
	u32 value = any_u32();

	__CPROVER_assume(value <= most);
	return value;
}

static u32 word(const struct arbel_cqe *cqe, u32 index)
{
	return cqe->word[index];
}

static bool ready(const struct arbel_cqe *cqe)
{
	return !(word(cqe, 7) & 0x80);
}

static struct arbel_queues *find(struct arbel_cq_ring *from, u32 qpn)
{
	return qpn & 1 ? NULL : &qp;
}

static int stray(struct arbel_cq_ring *from, const struct arbel_cqe *cqe)
{
	strays++;
	return 0;
}

static bool lock_no_srq(struct arbel_srq_ring *srq, bool wait)
{
	assert(false);
	return true;
}

static void unlock_no_srq(struct arbel_srq_ring *srq)
{
	assert(false);
}

static const struct arbel_poll_ops ops = {
	.find = find, .lock_srq = lock_no_srq, .unlock_srq = unlock_no_srq, .stray = stray,
};

/* Fills a ring, in which the waiting entries from @first up to @end are ready and others stale. */
static void fill(struct arbel_cqe **pages, u32 size, u32 first, u32 end)
{
	for (u32 slot = 0; slot < size; slot++) {
		u32 index = first + ((slot - start - first) & (size - 1));
		struct arbel_cqe *cqe = __CPROVER_allocate(sizeof(*cqe), true);

		pages[slot] = cqe;
		/* The QP, or one that is not found, or one that only the low bits name. */
		cqe->word[0] = QPN | (any_u32() & 0x101);
		/* A mark by which to know it. */
		cqe->word[5] = 2 * slot + (pages == ring);
		cqe->word[7] = index < end ? LAST_WORD : LAST_WORD | 0x80;
#if POLLS
		cqe->word[6] = any_u32();
#endif
		for (u32 i = 0; i < MOST_WAITING; i++)
			if (i == index && i < end)
				waiting[i] = *cqe;
	}
}

/* With @resizing, the card may have gone over to the new ring at any entry. Returns if it has. */
static bool open_cq(bool resizing)
{
	const struct arbel_cq_buf buf = { { (u8 *)ring }, RING - 1 };
	const struct arbel_cq_buf next = { { (u8 *)next_ring }, NEXT_RING - 1 };
	bool switched = resizing && up_to(1);
	u32 in_old = up_to(RING - 1);

	look_up_kind();
	first_counter = any_u32();
	start = first_counter;
	count = switched ? up_to(NEXT_RING - 1) : in_old;
	__CPROVER_assume(in_old <= count);
	fill(ring, RING, 0, in_old);
	arbel_cq_init(&cq, &buf, 1, &ci, &arm, false);
	cq.consumed = start;
	ci.word[0] = start;
	if (resizing) {
		fill(next_ring, NEXT_RING, in_old, count);
		arbel_cq_resize_begin(&cq, &next);
	}
	return switched;
}

static void drop(u32 index)
{
	for (u32 i = 0; i + 1 < MOST_WAITING; i++)
		if (i >= index)
			waiting[i] = waiting[i + 1];
	count--;
	start++;
}

/* The ring holds just the waiting entries, unchanged, and the card knows where they begin. */
static void check_ring(struct arbel_cqe **pages, u32 size)
{
	assert(cq.buf.mem.start == (u8 *)pages && cq.buf.mask == size - 1 && !cq.resizing);
	assert(cq.consumed == start && ci.word[0] == start);
	for (u32 slot = 0; slot < size; slot++) {
		const struct arbel_cqe *cqe = pages[slot];
		u32 index = (slot - start) & (size - 1);

		assert(ready(cqe) == (index < count));
		for (u32 i = 0; i < 8; i++)
			assert(index >= count || cqe->word[i] == waiting[index].word[i]);
	}
}

static void end_resize(bool switched)
{
	assert(arbel_cq_resize_end(&cq, switched) == switched);
	if (switched)
		check_ring(next_ring, NEXT_RING);
	else
		check_ring(ring, RING);
}

static void clean(void)
{
	arbel_cq_clean(&cq, QPN, NULL, &ops);
	for (u32 i = MOST_WAITING; i--;)
		if (i < count && word(&waiting[i], 0) == QPN)
			drop(i);
}

static void open_qp(void)
{
	for (u32 send = 0; send < 2; send++) {
		u32 tail = ANY_TAIL ? any_u32() : UINT32_MAX;

		qp.wq[send] = (struct arbel_wq){
			.wrid = wrid[send], .cq = &cq, .qpn = QPN, .base = send * DEPTH * STRIDE,
			.shift = 6, .send = send, .size = DEPTH,
			.slot_mask = DEPTH - 1, .tail = tail, .head = tail + up_to(DEPTH),
		};
		for (u32 slot = 0; slot < DEPTH; slot++)
			wrid[send][slot] = send * DEPTH + slot;
	}
	/* An earlier poll may have left a run. */
	if (the_kind.usual && up_to(1))
		arbel_run_begin(&cq.run, &qp.wq[all_sends], LAST_WORD);
}

/* Retires from @tails the request that @cqe completes, and gives its ID; or -1 for a stray. */
static int complete(const struct arbel_cqe *cqe, u32 *tails)
{
	bool error = word(cqe, 7) >> 24 >= 0xfe, send = word(cqe, 7) >> (error ? 24 : 23) & 1;
	u32 id = word(cqe, 6) >> 6;

	if (error && !send && id == UINT32_MAX / STRIDE)
		id = DEPTH - 1;
	for (u32 ahead = 0; ahead < DEPTH; ahead++) {
		if (word(cqe, 0) == QPN && (send || !ahead) &&
		    ahead < qp.wq[send].head - tails[send] &&
		    id == send * DEPTH + ((tails[send] + ahead) & (DEPTH - 1))) {
			tails[send] += ahead + 1;
			return id;
		}
	}
	return -1;
}

static void poll(void)
{
	u32 tails[] = { qp.wq[0].tail, qp.wq[1].tail }, strays_due = strays;
	struct bare_wc wc[BUDGET];
	int polled = 1, done = 0;

	if (up_to(1) || !arbel_cq_poll_one(&cq, BUDGET, wc, &ops))
		polled = arbel_cq_poll(&cq, BUDGET, wc, &ops);
	for (u32 i = 0; i < MOST_WAITING; i++) {
		int id;

		if (!count || done == BUDGET)
			break;
		id = complete(waiting, tails);
		if (id < 0) {
			strays_due++;
		} else {
			assert(wc[done].wr_id == id);
			done++;
		}
		drop(0);
	}
	completed += done;
	assert(polled == done && strays == strays_due);
	assert(qp.wq[0].tail == tails[0] && qp.wq[1].tail == tails[1]);
}

/* This alone must fail. It shows that the assumptions leave room for work done across the wrap. */
static void witness(bool example)
{
	assert(!example);
}

void prove_poll(void)
{
	open_cq(false);
	open_qp();
	for (u32 i = 0; i < POLLS; i++)
		poll();
	check_ring(ring, RING);
	witness(!start && completed);
}

void prove_clean(void)
{
	open_cq(false);
	clean();
	check_ring(ring, RING);
	witness(!start && count && start != first_counter);
}

void prove_clean_in_resize(void)
{
	bool switched = open_cq(true);

	clean();
	end_resize(switched);
	witness(!start && count && start != first_counter && switched);
}

void prove_resize(void)
{
	bool switched = open_cq(true);

	assert(arbel_cq_count(&cq, &(u32){ 0 }) == count && arbel_cq_pending(&cq) == (count > 0));
	end_resize(switched);
	witness(start == UINT32_MAX && count > 1 && switched);
}
