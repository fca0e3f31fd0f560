// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns a stream of choices into posts, completions, polls, arms, resets and resizes. */
#include "steps.h"

static const struct chooser *choices;
static u32 races_left;

static u32 below(u32 limit)
{
	return choices->take(1) % limit;
}

static u32 ring_size(void)
{
	return 2 << below(5);
}

/* Often just short of where the 16-bit or the 32-bit counters wrap, or change sign. */
static u32 first_counter(void)
{
	static const u32 edges[] = { 0, 0x10000, 0x80000000 };
	u32 pick = below(ARRAY_SIZE(edges) + 1);

	return pick < ARRAY_SIZE(edges) ? edges[pick] - below(32) : choices->take(4);
}

static u32 honest_kind(enum side side)
{
	static const u32 kinds[][12] = {
		[RECV] = { RECEIVED(0x02), RECEIVED(0x03), RECEIVED(0x04), RECEIVED(0x05),
			   RECEIVED(0x09), RECEIVED(0x0b), RECEIVED(0x24), RECEIVED(0x2b),
			   RECEIVED(0x64), RECEIVED(0x65), RECV_ERROR, RECV_ERROR | SENT(0) },
		[SEND] = { SENT(0x00), SENT(0x08), SENT(0x09), SENT(0x0a), SENT(0x0a), SENT(0x0b),
			   SENT(0x10), SENT(0x11), SENT(0x12), SENT(0x18), SEND_ERROR,
			   SEND_ERROR | SENT(0) },
	};

	return kinds[side][below(ARRAY_SIZE(kinds[0]))];
}

/* Changes a word that says nothing of which request is meant. */
static void vary(struct entry *entry)
{
	u32 word = CHECKSUM + below(BYTES - CHECKSUM + 1);

	entry->word[word] = below(2) ? choices->take(4) : ~0U;
}

static void forge(struct entry *entry)
{
	static const u8 words[] = { QPN, ADDRESS, ADDRESS, KIND, IMMEDIATE };
	u32 *word = &entry->word[words[below(ARRAY_SIZE(words))]];

	switch (below(4)) {
	case 0:
		*word ^= 1U << below(32);
		break;
	case 1:
		*word += (int8_t)choices->take(1);
		break;
	case 2:
		*word = -below(128);
		break;
	default:
		*word = choices->take(4);
	}
}

/* A burst of like entries for one queue, so that the loops for runs have their share. */
static void complete(u32 most, bool may_forge)
{
	u32 qp = below(QP_FOREIGN), side = below(2), count = 1 + below(most);
	struct entry entry = { .word[KIND] = honest_kind(side), .word[IMMEDIATE] = below(4) };
	bool in_order = side == RECV && qp < QP_SRQ;

	while (count--) {
		struct entry written;

		for (u32 changes = below(4); changes > 1; changes--)
			vary(&entry);
		if (!card_take(qp, &entry, in_order || below(4) ? 0 : below(4)))
			return;
		written = entry;
		if (may_forge && !below(4))
			forge(&written);
		card_write(&written);
	}
}

static void invent(void)
{
	struct entry entry = {};

	entry.word[QPN] = RIG_QPN(below(8));
	entry.word[ADDRESS] = below(2 * RIG_DEPTH + 1) * 64;
	entry.word[KIND] = honest_kind(below(2));
	if (below(2))
		forge(&entry);
	if (card_has_room())
		card_write(&entry);
}

/* The card's turn in the middle of a poll, a clean or the end of a resize. */
static void race(void)
{
	if (!races_left || below(4))
		return;
	races_left--;
	if (below(4))
		complete(2, false);
	else
		card_switch();
}

static void resize(void)
{
	if (!rig_resizing())
		rig_resize_begin(ring_size());
	else if (below(3))
		card_switch();
	else
		rig_resize_end();
}

static void break_link(u32 qp, u32 number)
{
	card_break_link(qp, number % 2, number / 2, below(2) ? choices->take(4) : 1U << below(32));
}

static int step(void)
{
	u32 action = below(34), qp = below(REF_QPS), number = below(2 * RIG_DEPTH);

	races_left = below(2) * 4;
	if (action < 9)
		rig_post(qp, number % 2, number / 2 + 1);
	else if (action < 19)
		complete(RIG_DEPTH, choices->forge);
	else if (action < 25)
		return rig_poll(number % 4 ? number : 1);
	else if (action < 28)
		resize();
	else if (action < 29)
		rig_reset(qp, number % 2);
	else if (action < 30)
		rig_arm(number % 2);
	else if (action < 31)
		rig_event();
	else if (action < 32)
		rig_abort(qp, number / 2 + 1);
	else if (choices->forge && action < 33)
		invent();
	else if (choices->forge)
		break_link(qp, number);
	return 0;
}

u32 run_steps(const struct chooser *chooser)
{
	u32 polled = 0, entries, start;
	int result;

	choices = chooser;
	entries = ring_size();
	start = first_counter();
	rig_open(entries, start, below(RIG_ALL_OPTIONS + 1));
	rig_meanwhile = race;
	while (chooser->more()) {
		result = step();
		polled += result > 0 ? result : 0;
	}

	rig_meanwhile = NULL;
	while ((result = rig_poll(REF_MAX)))
		polled += result > 0 ? result : 0;
	if (!chooser->forge) {
		assert_int_equal(rig_strays, 0);
		assert_true(rig_settled());
	}
	rig_close();
	return polled;
}
