// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The rig. Its memory is as awkward as the path must bear: rings lie in small pages that are not
 * adjacent, as in the kernel, and an entry's body shows only after a barrier, as on a weak CPU.
 */
#include "path_rig.h"

#define PAGE		128
#define STRIDE		64
#define SRQS		2

static void *paged_at(struct arbel_mem mem, u32 offset)
{
	return mem.start + offset + offset / PAGE * PAGE;
}

static u32 paged_span(u32 offset, u32 shift, u32 count)
{
	u32 most = (PAGE - offset % PAGE) >> shift;

	return count < most ? count : most;
}

static u64 watched_load(const __be32 *words);
static void watched_store(__be32 *word, u32 value);
static void watched_doorbell(struct arbel_uar *uar, u32 offset, u64 value);
static void show_bodies(void);

static u64 (*const real_load)(const __be32 *words) = arbel_dma_load64;
static void (*const real_store)(__be32 *word, u32 value) = arbel_dma_store32;

#define arbel_mem_at		paged_at
#define arbel_mem_span		paged_span
#define arbel_dma_load64	watched_load
#define arbel_dma_store32	watched_store
#define arbel_ring_doorbell	watched_doorbell
#undef arbel_dma_acquire
#define arbel_dma_acquire	show_bodies

#include <arbel/path/poll.h>

struct qp {
	struct arbel_queues queues;
	u64 wrid[2][RIG_DEPTH];
	struct arbel_mem mem;
};

struct srq {
	struct arbel_srq_ring ring;
	struct arbel_srq_slot slots[RIG_DEPTH];
	struct ref_queue list;
	u32 card_next;			/* the address that the card will fetch next */
};

/* An entry whose last two words are in memory, and whose others are on their way. */
struct unseen {
	__be32 *place;
	__be32 body[ADDRESS];
	bool noticed;
};

static struct rig {
	unsigned int options;
	struct arbel_poll_ops ops;
	struct arbel_cq_ring cq, other_cq;
	struct arbel_uar uar;
	struct arbel_cq_buf ring, next;	/* next has memory only during a resize */
	struct qp *qps[REF_QPS];
	struct srq srqs[SRQS];
	struct arbel_srq_ring *locked;
	u32 start, depth, strays_seen;
	u32 rung;			/* doorbells */
	u64 ids;

	struct reference ref;
	struct ref_queue lists[REF_QPS][2];

	const struct arbel_cq_buf *card_ring;
	u32 produced, consumed;
	unsigned short noise[3];
	struct unseen unseen[REF_MAX];
	u32 unseen_count;
	bool in_path;
} rig;

struct ibv_wc rig_wc[REF_MAX];
u32 rig_strays, rig_lookups;
void (*rig_meanwhile)(void);

static __be32 *slot_of(const struct arbel_cq_buf *ring, u32 counter)
{
	return paged_at(ring->mem, counter % (ring->mask + 1) * 32);
}

static bool card_owns(const struct arbel_cq_buf *ring, u32 counter)
{
	return word_at(slot_of(ring, counter), KIND) & CARD_OWNS;
}

static u32 ready_in(const struct arbel_cq_buf *ring)
{
	u32 count = 0;

	for (u32 slot = 0; ring->mem.start && slot <= ring->mask; slot++)
		count += !card_owns(ring, slot);
	return count;
}

/* The entries that the card counts as waiting. Here it does not overrun a CQ that allows it. */
static u32 card_waiting(void)
{
	if (rig.options & RIG_IGNORE_OVERRUN)
		return ready_in(&rig.ring) + ready_in(&rig.next);
	return rig.produced - rig.consumed;
}

/* The card may write to a slot as soon as its consumer counter has passed it. */
static void card_advance(u32 count)
{
	assert_true(!(rig.options & RIG_IGNORE_OVERRUN) && count <= card_waiting());
	while (count--)
		assert_true(card_owns(rig.card_ring, rig.consumed++));
}

bool card_has_room(void)
{
	return card_waiting() < rig.card_ring->mask;
}

static struct srq *srq_of(u32 qp)
{
	return qp >= QP_SRQ && qp <= QP_OTHER_SRQ ? &rig.srqs[qp == QP_OTHER_SRQ] : NULL;
}

static struct ref_queue *list_of(u32 qp, enum side side)
{
	return side == RECV && srq_of(qp) ? &srq_of(qp)->list : &rig.lists[qp][side];
}

static __be32 *card_wqe(u32 qp, enum side side, u32 address)
{
	bool shared = side == RECV && srq_of(qp);
	u32 slots = list_of(qp, side)->slots, base = side == SEND && !srq_of(qp) ? slots : 0;

	assert_true(address / STRIDE - base < slots);
	return paged_at(shared ? srq_of(qp)->ring.mem : rig.qps[qp]->mem, address);
}

/* The card learns of a WQE, which must be that of the next request. */
static const void *card_fetch(u32 qp, enum side side, u32 address, bool doorbell)
{
	struct ref_queue *list = list_of(qp, side);
	const void *wqe = card_wqe(qp, side, address);

	assert_int_equal(word_at(wqe, 7), ++rig.ids);
	for (u32 other = 0; other < list->count; other++)
		assert_true(list->requests[other].address != address);
	list->requests[list->count++] = (struct ref_request){
		.id = rig.ids, .address = address, .doorbell = doorbell,
	};
	return wqe;
}

/* In Tavor mode an error entry covers the rest of its batch, and here up to three more. */
static void cover(struct ref_queue *list, u32 place, struct entry *entry)
{
	u32 most = entry->word[IMMEDIATE] % 4, doorbells = 0;

	while (++place < list->count && doorbells + list->requests[place].doorbell <= most) {
		doorbells += list->requests[place].doorbell;
		list->requests[place].done = true;
	}
	entry->word[IMMEDIATE] = (entry->word[IMMEDIATE] & ~0xffff) | doorbells;
}

void card_break_link(u32 qp, enum side side, u32 place, u32 flip)
{
	struct ref_queue *list = list_of(qp, side);
	__be32 *link;

	if (!rig_tavor || list->shared || place + 1 >= list->count || list->requests[place].broken)
		return;
	list->requests[place].broken = true;
	link = card_wqe(qp, side, list->requests[place].address);
	/* A receive's next address is written once, and the card would miss it on the next lap. */
	if (side == SEND && flip & ~0x3f)
		link[0] ^= htobe32(flip);
	else
		link[1] &= htobe32(~0x3f);
}

bool card_take(u32 qp, struct entry *entry, u32 skip)
{
	struct ref_queue *list = rig.ref.qps[qp].queue[entry_is_send(entry)];
	u32 place = 0;

	if (!list || !card_has_room())
		return false;
	for (; place < list->count; place++)
		if (!list->requests[place].done && !skip--)
			break;
	if (place == list->count)
		return false;
	for (u32 i = list->shared ? place : 0; i <= place; i++)
		list->requests[i].done = true;
	if (rig_tavor && !list->shared && entry_is_error(entry))
		cover(list, place, entry);
	entry->word[QPN] = RIG_QPN(qp);
	entry->word[ADDRESS] = list->requests[place].address;
	return true;
}

/* Real cards put the WQE's size in the address, and leave noise in bits that are not defined. */
static struct entry with_noise(struct entry entry)
{
	static const u32 unused[] = {
		[QPN] = 0xff000000, [CHECKSUM] = 0x00ffffff, [ROUTE] = 0x0e000000, [ADDRESS] = 0x3f,
		[KIND] = 0x007fff7f,
	};

	for (u32 i = 0; i < ARRAY_SIZE(unused); i++)
		entry.word[i] ^= jrand48(rig.noise) & unused[i];
	return entry;
}

void card_write(const struct entry *clean)
{
	struct unseen *unseen = &rig.unseen[rig.unseen_count++];
	const struct entry noisy = with_noise(*clean), *entry = &noisy;

	assert_true(card_has_room());
	assert_true(card_owns(rig.card_ring, rig.produced));
	*unseen = (struct unseen){ .place = slot_of(rig.card_ring, rig.produced++) };
	for (int i = 0; i < ADDRESS; i++)
		unseen->body[i] = htobe32(entry->word[i]);
	memset(unseen->place, 0xdb, sizeof(unseen->body));
	unseen->place[ADDRESS] = htobe32(entry->word[ADDRESS]);
	unseen->place[KIND] = htobe32(entry->word[KIND] & ~CARD_OWNS);
	rig.ref.entries[rig.ref.waiting++] = *entry;
}

void card_switch(void)
{
	u32 waiting = card_waiting();

	if (!rig_resizing() || rig.card_ring == &rig.next || waiting > rig.next.mask)
		return;
	/* In Tavor mode the card knows its counters only as places in the old ring. */
	if (rig_tavor)
		rig.produced &= rig.ring.mask;
	rig.consumed = rig.produced - waiting;
	rig.card_ring = &rig.next;
}

static void let_card_run(void)
{
	if (rig.in_path && rig_meanwhile)
		rig_meanwhile();
}

static u64 watched_load(const __be32 *words)
{
	let_card_run();
	for (u32 i = 0; i < rig.unseen_count; i++)
		rig.unseen[i].noticed |= words == rig.unseen[i].place + ADDRESS;
	return real_load(words);
}

static void show_bodies(void)
{
	for (u32 i = rig.unseen_count; i--;) {
		struct unseen *unseen = &rig.unseen[i];

		if (unseen->noticed) {
			memcpy(unseen->place, unseen->body, sizeof(unseen->body));
			*unseen = rig.unseen[--rig.unseen_count];
		}
	}
}

static int post(u32 qp, enum side side, struct ibv_sge *sges, u32 count);

/* From memfree/ or tavor/, as the build chooses. */
#include "family.h"

static const struct arbel_wqe_limits limits = { RIG_DEPTH, 1, STRIDE };

static void watched_store(__be32 *word, u32 value)
{
	card_sees_store(word, value);
	real_store(word, value);
	let_card_run();
}

static void watched_doorbell(struct arbel_uar *uar, u32 offset, u64 value)
{
	assert_true(uar == &rig.uar);
	rig.rung++;
	card_sees_doorbell(offset, value);
	let_card_run();
}

static struct arbel_queues *find(struct arbel_cq_ring *cq, u32 qpn)
{
	rig_lookups++;
	return qpn % 8 < REF_QPS ? &rig.qps[qpn % 8]->queues : NULL;
}

static bool lock_srq(struct arbel_srq_ring *srq, bool wait)
{
	assert_true(srq && !rig.locked);
	/* Now and then another thread has it. */
	if (!wait && jrand48(rig.noise) % 4 == 0)
		return false;
	rig.locked = srq;
	return true;
}

static void unlock_srq(struct arbel_srq_ring *srq)
{
	assert_true(srq && rig.locked == srq);
	rig.locked = NULL;
}

static int stray(struct arbel_cq_ring *cq, const struct arbel_cqe *cqe)
{
	rig.strays_seen++;
	return rig.options & RIG_STRAYS_FAIL ? -EIO : 0;
}

static bool is_nop(u32 kind)
{
	return kind >> 23 == SENT(0) >> 23;
}

static bool unusual(struct arbel_cq_ring *cq, struct ibv_wc *wc, struct arbel_wq *wq, u32 slot,
		    const struct arbel_cqe *cqe)
{
	/* The slot is not yet retired. An SRQ's is not the queue's to tell. */
	if (wq->size) {
		assert_int_equal(wq->wrid[slot], wc->wr_id);
		assert_true((slot + wq->size - arbel_wq_oldest(wq)) % wq->size <
			    arbel_wq_outstanding(wq));
	}
	return !is_nop(word_at(cqe, KIND));
}

static void decode(struct ibv_wc *wc, const struct arbel_cqe *cqe,
		   const struct arbel_cqe_kind *kind, const struct arbel_wq *wq, bool brief)
{
	if (brief)
		arbel_decode_send(wc, cqe, kind, wq);
	else
		arbel_decode(wc, cqe, kind, wq);
}

static struct arbel_mem zeroed(u32 bytes)
{
	return (struct arbel_mem){ calloc(2, bytes) };
}

static void create_srq(struct srq *srq)
{
	u32 slots = rig.depth > 1 ? rig.depth : 2;
	struct arbel_wq_layout layout = {};

	assert_int_equal(arbel_srq_layout(&layout, slots - 1, 1, &limits), 0);
	open_srq(srq, &layout, zeroed(slots * STRIDE));
	srq->list = (struct ref_queue){ .slots = slots, .stride = STRIDE, .shared = true };
}

static void create_qp(u32 number)
{
	struct srq *srq = srq_of(number);
	struct ibv_qp_cap cap = { rig.depth, srq ? 0 : rig.depth, 1, 1, 0 };
	struct qp *qp = calloc(1, sizeof(*qp));
	struct arbel_qp_layout layout = {};

	assert_int_equal(arbel_qp_layout(&layout, ARBEL_SERVICE_RC, &cap, &limits), 0);
	qp->mem = zeroed(layout.bytes);
	rig.qps[number] = qp;
	rig.ref.qps[number].qpn = RIG_QPN(number);
	for (enum side side = RECV; side <= SEND; side++) {
		struct arbel_wq_setup setup = {
			.mem = qp->mem, .wrid = qp->wrid[side],
			.cq = number == QP_FOREIGN ? &rig.other_cq : &rig.cq,
			.qpn = RIG_QPN(number),
		};
		struct ref_queue *list = &rig.lists[number][side];
		struct arbel_wq *wq = &qp->queues.wq[side];

		open_wq(number, side, side == SEND ? &layout.sq : &layout.rq, &setup);
		wq->head = rig.start;
		wq->tail = rig.start;
		wq->tail_slot = wq->size ? rig.start % wq->size : 0;
		wq->srq = srq && side == RECV ? &srq->ring : NULL;
		*list = (struct ref_queue){ .slots = rig.depth, .stride = STRIDE };
		if (number != QP_FOREIGN)
			rig.ref.qps[number].queue[side] = srq && side == RECV ? &srq->list : list;
	}
}

static void destroy_qp(u32 number)
{
	free(rig.qps[number]->mem.start);
	free(rig.qps[number]);
}

/* What holds between any two calls. */
static void check(void)
{
	struct unseen unseen[REF_MAX];
	u32 count = rig.unseen_count;

	assert_true(!rig.locked);
	assert_int_equal(card_waiting(), rig.ref.waiting);
	assert_int_equal(ready_in(&rig.ring) + ready_in(&rig.next), rig.ref.waiting);
	for (u32 qp = 0; qp < REF_QPS; qp++)
		for (enum side side = RECV; side <= SEND; side++) {
			assert_int_equal(arbel_wq_outstanding(&rig.qps[qp]->queues.wq[side]),
					 rig.lists[qp][side].count);
			check_queue(qp, side, false);
		}

	/* Counting must not do a later poll's barrier for it. */
	memcpy(unseen, rig.unseen, count * sizeof(unseen[0]));
	rig.unseen_count = 0;
	assert_int_equal(arbel_cq_count(&rig.cq, &(u32){ 0 }), rig.ref.waiting);
	assert_int_equal(arbel_cq_pending(&rig.cq), rig.ref.waiting > 0);
	memcpy(rig.unseen, unseen, count * sizeof(unseen[0]));
	rig.unseen_count = count;
}

void rig_open(u32 entries, u32 start, unsigned int options)
{
	memset(&rig, 0, sizeof(rig));
	rig.options = options;
	rig.ops = (struct arbel_poll_ops){
		.find = find, .lock_srq = lock_srq, .unlock_srq = unlock_srq, .stray = stray,
		.unusual = options & RIG_DROP_NOPS ? unusual : NULL,
		.decode = options & RIG_SHORT_CUTS ? decode : NULL,
		.receives_may_skip = options & RIG_RECEIVES_MAY_SKIP,
	};
	rig.ref.receives_may_skip = options & RIG_RECEIVES_MAY_SKIP;
	rig.ref.tavor = rig_tavor;
	rig.depth = RIG_DEPTH - (rig_tavor ? options / RIG_SHALLOWER(1) : 0);
	rig.start = start;
	rig.produced = start;
	rig.consumed = start;
	rig.card_ring = &rig.ring;
	rig_strays = 0;
	rig_meanwhile = NULL;

	arbel_cq_buf_init(&rig.ring, zeroed(entries * 32), entries);
	open_cq();
	assert_int_equal(rig.cq.ignores_overrun, !!(options & RIG_IGNORE_OVERRUN));
	rig.cq.consumed = start;
	for (u32 srq = 0; srq < SRQS; srq++)
		create_srq(&rig.srqs[srq]);
	for (u32 qp = 0; qp < REF_QPS; qp++)
		create_qp(qp);
}

void rig_close(void)
{
	check();
	for (u32 qp = 0; qp < REF_QPS; qp++)
		destroy_qp(qp);
	for (u32 srq = 0; srq < SRQS; srq++)
		free(rig.srqs[srq].ring.mem.start);
	free(rig.ring.mem.start);
	free(rig.next.mem.start);
}

static struct ibv_send_wr *chain_sends(struct ibv_send_wr *wrs, struct ibv_sge *sges, u32 count)
{
	for (u32 i = 0; i < count; i++)
		wrs[i] = (struct ibv_send_wr){
			.wr_id = sges[i].addr, .next = i + 1 < count ? &wrs[i + 1] : NULL,
			.sg_list = &sges[i], .num_sge = 1, .opcode = IBV_WR_SEND,
			.send_flags = sges[i].addr % 7 ? 0 : IBV_SEND_FENCE,
		};
	return count ? wrs : NULL;
}

static int build_sends(struct arbel_sq_batch *batch, struct arbel_wq *sq,
		       const struct ibv_send_wr *wr)
{
	int err = 0;

	for (arbel_sq_begin(batch, sq); wr && !err; wr = wr->next)
		err = arbel_sq_build(batch, wr, ARBEL_SERVICE_RC, NULL);
	return err;
}

static int post_sends(struct arbel_wq *sq, struct ibv_sge *sges, u32 count)
{
	struct ibv_send_wr wrs[REF_MAX];
	const struct ibv_send_wr *wr = chain_sends(wrs, sges, count);
	struct arbel_sq_batch batch;
	int err;

	if (wr && rig.options & RIG_SHORT_CUTS) {
		if (arbel_wr_is_single(wr) &&
		    arbel_sq_post_single(sq, &rig.uar, wr, ARBEL_SERVICE_RC))
			return 0;
		wr = arbel_sq_hold_run(sq, wr, ARBEL_SERVICE_RC);
	}
	err = build_sends(&batch, sq, wr);
	arbel_sq_ring(&batch, &rig.uar);
	return err;
}

static int post_receives(struct arbel_wq *rq, struct ibv_sge *sges, u32 count)
{
	struct ibv_recv_wr wrs[REF_MAX];
	const struct ibv_recv_wr *bad;

	for (u32 i = 0; i < count; i++)
		wrs[i] = (struct ibv_recv_wr){ sges[i].addr, i + 1 < count ? &wrs[i + 1] : NULL,
					       &sges[i], 1 };
	if (rq->srq)
		return arbel_srq_post(rq->srq, count ? wrs : NULL, &bad);
	if (count == 1 && rig.options & RIG_SHORT_CUTS && arbel_rq_post_single(rq, wrs))
		return 0;
	return arbel_rq_post(rq, count ? wrs : NULL, &bad);
}

static int post(u32 qp, enum side side, struct ibv_sge *sges, u32 count)
{
	return (side == SEND ? post_sends : post_receives)(&rig.qps[qp]->queues.wq[side], sges,
							   count);
}

static void name_requests(struct ibv_sge *sges, u32 count)
{
	for (u32 i = 0; i < count; i++)
		sges[i] = (struct ibv_sge){ .addr = rig.ids + 1 + i, .length = 1 };
}

u32 rig_post(u32 qp, enum side side, u32 count)
{
	struct ref_queue *list = list_of(qp, side);
	u32 room = list->slots - list->shared - list->count, fit = count < room ? count : room;
	struct ibv_sge sges[REF_MAX];
	u64 ids = rig.ids;

	name_requests(sges, count);
	assert_int_equal(post_and_fetch(qp, side, sges, count), fit < count ? -ENOMEM : 0);
	assert_int_equal(rig.ids - ids, fit);
	check();
	return fit;
}

void rig_abort(u32 qp, u32 count)
{
	struct ibv_send_wr wrs[REF_MAX];
	struct ibv_sge sges[REF_MAX];
	struct arbel_sq_batch batch;

	name_requests(sges, count);
	rig.rung = 0;
	build_sends(&batch, &rig.qps[qp]->queues.sq, chain_sends(wrs, sges, count));
	assert_int_equal(rig.rung, 0);
	check();
}

static int poll_by_short_cuts(int budget, struct ibv_wc *wc)
{
	struct arbel_cqe *cqe = arbel_cq_next(&rig.cq);
	int done = 0;

	if (arbel_cq_poll_one(&rig.cq, budget, wc, &rig.ops))
		return 1;
	if (arbel_run_expects(&rig.cq.run, cqe, arbel_cqe_footer(cqe)) &&
	    arbel_cq_poll_run(&rig.cq, cqe, budget, wc, &done, &rig.ops))
		return done;
	return arbel_cq_poll_on(&rig.cq, done, budget, wc, &rig.ops);
}

static int poll_path(int budget)
{
	/* Of just the size asked for, so that a sanitizer sees a write past it. */
	size_t bytes = (budget > 0 ? budget : 0) * sizeof(rig_wc[0]);
	struct ibv_wc *wc = memset(malloc(bytes + !bytes), 0xee, bytes);
	int result;

	rig.in_path = true;
	if (rig.options & RIG_SHORT_CUTS)
		result = poll_by_short_cuts(budget, wc);
	else
		result = arbel_cq_poll(&rig.cq, budget, wc, &rig.ops);
	rig.in_path = false;
	memcpy(rig_wc, wc, bytes);
	free(wc);
	return result;
}

int rig_poll(int budget)
{
	u32 due = rig.ref.waiting, strays = 0, left, taken;
	bool strays_fail = rig.options & RIG_STRAYS_FAIL;
	int result, done = 0;

	rig.rung = 0;
	rig.strays_seen = 0;
	rig_lookups = 0;
	result = poll_path(budget);
	left = ready_in(&rig.ring) + ready_in(&rig.next);
	assert_true(left <= rig.ref.waiting && rig.rung <= rig_tavor);
	taken = rig.ref.waiting - left;
	/* An error entry may give completions and still stay. */
	while (rig.ref.waiting > left || done < result) {
		bool dropped = rig.options & RIG_DROP_NOPS && is_nop(rig.ref.entries[0].word[KIND]);
		struct ibv_wc want;

		assert_true(rig.ref.waiting && done < budget && !(strays && strays_fail));
		if (!ref_take(&rig.ref, &want)) {
			assert_true(!(done && strays_fail));
			strays++;
		} else if (!dropped) {
			ref_trim(&want);
			ref_trim(&rig_wc[done]);
			assert_int_equal(rig_wc[done].wr_id, want.wr_id);
			assert_memory_equal(&rig_wc[done], &want, sizeof(want));
			done++;
		}
	}
	assert_int_equal(result, strays && strays_fail ? -EIO : done);
	if (!strays_fail)
		assert_int_equal(rig.strays_seen, strays);
	/* It stops short only for a stray: to report it, or after a ring's worth. */
	if (done < budget && taken < due)
		assert_true(strays_fail ? strays || (done && ref_next_is_stray(&rig.ref)) :
					  strays > rig.ring.mask);
	rig_strays += strays;
	check();
	return result;
}

void rig_reset(u32 qp, bool destroy)
{
	struct arbel_queues *queues = &rig.qps[qp]->queues;
	const struct ref_qp was = rig.ref.qps[qp];

	/* The card has let go of the QP, and works on for the others. */
	memset(rig.ref.qps[qp].queue, 0, sizeof(was.queue));
	rig.in_path = true;
	arbel_cq_clean(&rig.cq, was.qpn, queues->rq.srq, &rig.ops);
	rig.in_path = false;
	rig.ref.qps[qp] = was;
	ref_clean(&rig.ref, &rig.ref.qps[qp]);

	if (destroy) {
		destroy_qp(qp);
		create_qp(qp);
	}
	for (enum side side = RECV; !destroy && side <= SEND; side++) {
		arbel_wq_reset(&queues->wq[side]);
		rig.lists[qp][side].count = 0;
		check_queue(qp, side, true);
	}
	check();
}

bool rig_resizing(void)
{
	return rig.next.mem.start;
}

void rig_resize_begin(u32 entries)
{
	arbel_cq_buf_init(&rig.next, zeroed(entries * 32), entries);
	arbel_cq_resize_begin(&rig.cq, &rig.next);
	check();
}

bool rig_resize_end(void)
{
	bool moved = rig.card_ring == &rig.next;

	/* A card that has refused must not get a turn in which to switch. */
	rig.in_path = moved;
	assert_int_equal(arbel_cq_resize_end(&rig.cq, moved), moved);
	rig.in_path = false;
	free(moved ? rig.ring.mem.start : rig.next.mem.start);
	if (moved)
		rig.ring = rig.next;
	rig.next.mem.start = NULL;
	rig.card_ring = &rig.ring;
	check();
	return moved;
}

bool rig_settled(void)
{
	for (u32 qp = 0; qp < QP_FOREIGN; qp++) {
		for (enum side side = RECV; side <= SEND; side++) {
			const struct ref_queue *list = rig.ref.qps[qp].queue[side];

			for (u32 i = 0; i < list->count; i++)
				if (list->requests[i].done)
					return false;
		}
	}
	return !rig.ref.waiting;
}
