/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Part of path_rig.c: the card, and the accesses of the path at which it gets a turn. */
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
