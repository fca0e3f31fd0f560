// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cases for polling, arming, cleaning and resizing. The rig checks each step in full. */
#include "path_rig.h"

#define SEND_DONE	SENT(0x0a)
#define NOP_DONE	SENT(0x00)
#define MESSAGE		RECEIVED(0x04)
#define DATAGRAM	RECEIVED(0x64)

/* As the kernel and the provider choose. */
#define KERNEL		RIG_DROP_NOPS
#define PROVIDER	(RIG_STRAYS_FAIL | RIG_RECEIVES_MAY_SKIP | RIG_SHORT_CUTS)

/* Posts a request, and makes the entry that completes it. */
static struct entry prepare(u32 qp, u32 kind)
{
	struct entry entry = { .word[KIND] = kind };

	rig_post(qp, entry_is_send(&entry), 1);
	assert_true(card_take(qp, &entry, 0));
	return entry;
}

static void complete(u32 qp, u32 kind, u32 count)
{
	while (count--) {
		const struct entry entry = prepare(qp, kind);

		card_write(&entry);
	}
}

/* Polls, and finds the IDs that are the digits of @ids. */
static void expect(const char *ids)
{
	assert_int_equal(rig_poll(REF_MAX), strlen(ids));
	for (u32 i = 0; ids[i]; i++)
		assert_int_equal(rig_wc[i].wr_id, ids[i] - '0');
}

static int close_rig(void **state)
{
	rig_close();
	return 0;
}

static void a_datagram_is_decoded(void **state)
{
	struct entry entry;

	rig_open(4, 0, KERNEL);
	entry = prepare(QP_A, RECEIVED(0x65));
	entry.word[CHECKSUM] = 0xff000000;
	entry.word[SOURCE] = 0xff654321;
	entry.word[ROUTE] = 0x91d5beef;
	entry.word[IMMEDIATE] = 0x01020304;
	entry.word[BYTES] = 296;
	card_write(&entry);
	expect("1");
	assert_int_equal(rig_wc->opcode, IBV_WC_RECV);
	assert_int_equal(rig_wc->wc_flags,
			 IBV_WC_GRH | IBV_WC_WITH_IMM | (rig_tavor ? 0 : IBV_WC_IP_CSUM_OK));
	assert_int_equal(rig_wc->qp_num, RIG_QPN(QP_A));
	assert_int_equal(rig_wc->src_qp, 0x654321);
	assert_int_equal(rig_wc->sl, 9);
	assert_int_equal(rig_wc->dlid_path_bits, 0x55);
	assert_int_equal(rig_wc->slid, 0xbeef);
	assert_int_equal(rig_wc->byte_len, 296);
	assert_memory_equal(&rig_wc->imm_data, "\1\2\3\4", 4);
}

static void a_checksum_is_good_only_if_all_says_so(void **state)
{
	rig_open(4, 0, KERNEL);
	for (u32 fault = 0; fault <= 4; fault++) {
		struct entry entry = prepare(QP_A, fault == 1 ? MESSAGE : DATAGRAM);

		entry.word[CHECKSUM] = fault == 2 ? 0xfe000000 : 0xff000000;
		entry.word[SOURCE] = fault == 3 ? 0x7f000000 : 0xff000000;
		entry.word[ROUTE] = fault == 4 ? 0 : 1 << 24;
		card_write(&entry);
		assert_int_equal(rig_poll(1), 1);
		assert_int_equal(rig_wc->wc_flags, fault || rig_tavor ? 0 : IBV_WC_IP_CSUM_OK);
	}
}

static void every_opcode_and_syndrome_is_mapped(void **state)
{
	rig_open(8, 0, 0);
	for (u32 code = 0; code < 512; code++) {
		for (u32 i = 0; i < 3; i++) {
			u32 kind = i ? code << 23 : RECV_ERROR | code << 24;
			struct entry entry = prepare(QP_A, kind);

			entry.word[IMMEDIATE] = code / 2 << 24 | 0x5a0000 | i;
			entry.word[BYTES] = 1000 + i;
			card_write(&entry);
		}
		assert_int_equal(rig_poll(3), 3);
		assert_true(rig_wc->status != IBV_WC_SUCCESS);
		assert_int_equal(rig_wc->vendor_err, 0x5a);
	}
}

static void a_send_retires_the_unsignalled_before_it(void **state)
{
	struct entry entry = { .word[KIND] = SEND_DONE };

	rig_open(4, -3, KERNEL);
	assert_int_equal(rig_post(QP_A, SEND, RIG_DEPTH + 1), RIG_DEPTH);
	assert_true(card_take(QP_A, &entry, RIG_DEPTH - 1));
	card_write(&entry);
	expect("8");
	assert_int_equal(rig_post(QP_A, SEND, RIG_DEPTH), RIG_DEPTH);
}

static void a_poll_keeps_to_its_budget(void **state)
{
	rig_open(8, -2, KERNEL);
	complete(QP_A, MESSAGE, 7);
	assert_int_equal(rig_poll(-1), 0);
	assert_int_equal(rig_poll(0), 0);
	assert_int_equal(rig_poll(3), 3);
	expect("4567");
	expect("");
}

static void the_short_cut_keeps_to_the_budget_and_sees_a_resize(void **state)
{
	rig_open(8, 0, PROVIDER);
	complete(QP_A, MESSAGE, 1);
	assert_int_equal(rig_poll(0), 0);
	expect("1");
	complete(QP_A, MESSAGE, 1);
	rig_resize_begin(4);
	card_switch();
	complete(QP_A, MESSAGE, 1);
	expect("23");
}

static void a_failed_receive_below_the_ring_is_the_last(void **state)
{
	rig_open(4, RIG_DEPTH - 1, KERNEL);
	for (u32 qp = QP_A; qp <= QP_SRQ; qp += QP_SRQ) {
		struct entry entry;

		for (u32 slot = 0; qp == QP_SRQ && slot < RIG_DEPTH - 1; slot++) {
			complete(qp, MESSAGE, 1);
			rig_poll(1);
		}
		entry = prepare(qp, RECV_ERROR);
		entry.word[ADDRESS] = -64;
		card_write(&entry);
		assert_int_equal(rig_poll(2), 1);
	}
}

static void a_stray_is_reported_after_what_came_before(void **state)
{
	rig_open(8, 0, PROVIDER);
	complete(QP_A, MESSAGE, 1);
	card_write(&(struct entry){ .word[KIND] = MESSAGE, .word[QPN] = RIG_QPN(QP_A) });
	complete(QP_A, MESSAGE, 1);
	expect("1");
	assert_int_equal(rig_poll(4), -EIO);
	expect("2");
}

/* A mem-free card would owe an entry for each of the others. */
static void an_error_covers_its_batch_and_its_count_in_tavor_mode(void **state)
{
	struct entry entry = { .word[KIND] = SEND_ERROR, .word[IMMEDIATE] = 0x13000001 };

	rig_open(4, -4, KERNEL | RIG_SHALLOWER(1));
	for (u32 count = 3; count; count--)
		rig_post(QP_A, SEND, count);
	rig_abort(QP_A, 1);
	assert_true(card_take(QP_A, &entry, 1));
	card_write(&entry);
	complete(QP_B, MESSAGE, 1);
	assert_int_equal(rig_poll(1), 1);
	assert_int_equal(rig_wc->status, IBV_WC_REM_ACCESS_ERR);
	expect(rig_tavor ? "3457" : "7");
}

static void write_stray(void)
{
	if (card_has_room())
		card_write(&(struct entry){ .word[KIND] = MESSAGE });
}

static void endless_strays_do_not_hold_a_poll(void **state)
{
	rig_open(4, 0, KERNEL);
	rig_meanwhile = write_stray;
	assert_int_equal(rig_poll(1), 0);
	/* In Tavor mode the card gets no room until the poll ends. */
	assert_int_equal(rig_strays, rig_tavor ? 3 : 4);
}

/* An entry for a request, and then what is done to one of its words. */
static const struct shape {
	u32 qp, kind, word, add;
} shapes[] = {
	{ QP_A, MESSAGE, BYTES, 1 },
	{ QP_A, MESSAGE, ROUTE, 1 },
	{ QP_A, DATAGRAM, SOURCE, 1 },
	{ QP_A, SEND_DONE, BYTES, 1 },
	{ QP_A, SENT(0x10), BYTES, 1 },
	{ QP_A, NOP_DONE, BYTES, 1 },
	{ QP_A, SEND_ERROR, IMMEDIATE, 5 << 24 },
	{ QP_A, RECV_ERROR, IMMEDIATE, 5 << 24 },
	{ QP_B, MESSAGE, BYTES, 1 },
	{ QP_SRQ, MESSAGE, BYTES, 1 },
	{ QP_SRQ, DATAGRAM, BYTES, 1 },
	{ QP_SRQ, SEND_DONE, BYTES, 1 },
	{ QP_SRQ, RECV_ERROR, IMMEDIATE, 1 << 24 },
	{ QP_SAME_SRQ, MESSAGE, BYTES, 1 },
	{ QP_OTHER_SRQ, MESSAGE, BYTES, 1 },
	/* No such QP, another CQ's, and one that only the low bits name. */
	{ QP_A, MESSAGE, QPN, 7 },
	{ QP_A, MESSAGE, QPN, QP_FOREIGN },
	{ QP_A, MESSAGE, QPN, 1 << 20 },
	/* The request after, and places outside the ring. */
	{ QP_A, MESSAGE, ADDRESS, 64 },
	{ QP_A, SEND_DONE, ADDRESS, 64 },
	{ QP_SRQ, MESSAGE, ADDRESS, 64 },
	{ QP_A, MESSAGE, ADDRESS, RIG_DEPTH * 64 },
	{ QP_A, SEND_DONE, ADDRESS, -RIG_DEPTH * 64 },
	{ QP_SRQ, MESSAGE, ADDRESS, RIG_DEPTH * 64 },
};

static void write_shape(const struct shape *shape)
{
	struct entry entry = prepare(shape->qp, shape->kind);

	entry.word[shape->word] += shape->add;
	card_write(&entry);
}

/* Which loop takes a CQE depends on its neighbours, and on where polls begin and end. */
static void any_entry_may_follow_any(void **state)
{
	static const struct {
		u32 start, options, first, budget;
	} ways[] = {
		{ 0, KERNEL, 2, 8 }, { -2, PROVIDER, 3, 2 }, { -1, PROVIDER, 2, 1 },
		{ 0, KERNEL, 1, 8 },
	};

	for (u32 way = 0; way < ARRAY_SIZE(ways); way++) {
		for (u32 pair = 0; pair < ARRAY_SIZE(shapes) * ARRAY_SIZE(shapes); pair++) {
			const struct shape *first = &shapes[pair / ARRAY_SIZE(shapes)];
			const struct shape *second = &shapes[pair % ARRAY_SIZE(shapes)];

			rig_open(8, ways[way].start, ways[way].options);
			rig_post(QP_FOREIGN, RECV, 1);
			for (u32 i = 0; i < ways[way].first + 2; i++)
				write_shape(i < ways[way].first ? first : second);
			while (rig_poll(ways[way].budget))
				;
			rig_close();
		}
	}
}

static void a_run_goes_on_in_the_next_poll(void **state)
{
	static const u32 kinds[] = { MESSAGE, DATAGRAM, SEND_DONE };

	rig_open(4, -5, PROVIDER);
	for (u32 round = 0; round < 6 * ARRAY_SIZE(kinds); round++) {
		complete(QP_A, kinds[round / 6], 3);
		assert_int_equal(rig_poll(2 + round % 3) + rig_poll(1), 3);
	}
}

/* The fast loop must start on CQEs as real cards write them. Four lie in one page of the rig. */
static void a_run_needs_one_lookup(void **state)
{
	static const u32 kinds[] = { MESSAGE, DATAGRAM, SEND_DONE };

	rig_open(8, 0, PROVIDER);
	for (u32 i = 0; i < ARRAY_SIZE(kinds); i++) {
		complete(QP_A, kinds[i], 4);
		assert_int_equal(rig_poll(4), 4);
		assert_int_equal(rig_lookups, 1);
	}
}

/* From poll to poll, and over the end of the queue's ring. */
static void a_run_is_remembered(void **state)
{
	rig_open(8, 0, PROVIDER);
	complete(QP_A, MESSAGE, 1);
	expect("1");
	for (u32 round = 0; round < 4 * RIG_DEPTH; round++) {
		complete(QP_A, MESSAGE, 1 + round % 3);
		assert_int_equal(rig_poll(-1), 0);
		assert_int_equal(rig_poll(4), 1 + round % 3);
		assert_int_equal(rig_lookups, 0);
	}
}

static void a_run_on_an_srq_is_remembered(void **state)
{
	rig_open(8, 0, PROVIDER);
	for (u32 round = 0; round < 2 * RIG_DEPTH; round++) {
		complete(QP_SRQ, MESSAGE, 2);
		assert_int_equal(rig_poll(4), 2);
		assert_int_equal(rig_lookups, !round);
	}
}

/* Each of these is just what the run expects, but for one thing. */
static void a_run_takes_no_stray(void **state)
{
	enum { NOT_POSTED, TAKEN_TWICE, OTHER_QP, FAULTS };

	for (u32 way = 0; way < 2 * FAULTS; way++) {
		u32 fault = way / 2, budget = 1 + way % 2;
		struct entry entry;

		rig_open(8, 0, PROVIDER);
		complete(QP_A, MESSAGE, 2);
		expect("12");
		entry = prepare(QP_A, fault == TAKEN_TWICE ? RECV_ERROR : MESSAGE);
		card_write(&entry);
		expect("3");
		entry.word[KIND] = MESSAGE;
		entry.word[ADDRESS] += fault == TAKEN_TWICE ? 0 : 64;
		entry.word[QPN] += fault == OTHER_QP ? 1 << 20 : 0;
		rig_post(QP_A, RECV, fault != NOT_POSTED);
		card_write(&entry);
		card_write(&entry);
		assert_int_equal(rig_poll(budget), -EIO);
		rig_close();
	}
}

/* The second CQE has the address that would follow the last slot's, and a WR is outstanding. */
static void a_run_stops_at_the_end_of_its_queue(void **state)
{
	struct entry entry;

	rig_open(8, 0, PROVIDER);
	for (u32 slot = 0; slot < RIG_DEPTH - 1; slot++) {
		complete(QP_A, MESSAGE, 1);
		assert_int_equal(rig_poll(1), 1);
	}
	/* This puts the two in one page of the CQ. */
	complete(QP_B, MESSAGE, 1);
	assert_int_equal(rig_poll(1), 1);
	entry = prepare(QP_A, MESSAGE);
	card_write(&entry);
	rig_post(QP_A, RECV, 1);
	entry.word[ADDRESS] += 64;
	card_write(&entry);
	assert_int_equal(rig_poll(4), 1);
	assert_int_equal(rig_poll(4), -EIO);
}

static void the_arm_sequence_moves_with_events(void **state)
{
	rig_open(4, -2, KERNEL);
	for (u32 round = 0; round < 6; round++) {
		rig_arm(true);
		rig_arm(false);
		rig_arm(true);
		complete(QP_A, MESSAGE, 1);
		rig_event();
		assert_int_equal(rig_poll(1), 1);
	}
}

static void ignoring_overruns_leaves_the_record_alone(void **state)
{
	rig_open(4, 0, PROVIDER | RIG_IGNORE_OVERRUN);
	complete(QP_A, MESSAGE, 3);
	expect("123");
}

static void cleaning_keeps_the_others_in_order(void **state)
{
	rig_open(8, -3, KERNEL);
	for (u32 i = 0; i < 7; i++)
		complete(i % 3 == 1 ? QP_A : QP_B, i % 2 ? MESSAGE : SEND_DONE, 1);
	rig_reset(QP_A, false);
	complete(QP_A, MESSAGE, 1);
	expect("134678");
}

static void cleaning_gives_receives_back_to_the_srq(void **state)
{
	struct entry entry;

	rig_open(16, -9, KERNEL);
	complete(QP_SRQ, MESSAGE, 2);
	complete(QP_SAME_SRQ, MESSAGE, 1);
	complete(QP_SRQ, SEND_DONE, 1);
	complete(QP_SRQ, RECV_ERROR, 1);
	entry = prepare(QP_SRQ, MESSAGE);
	card_write(&entry);
	card_write(&entry);
	rig_reset(QP_SRQ, true);
	assert_int_equal(rig_post(QP_SRQ, RECV, RIG_DEPTH), RIG_DEPTH - 2);
	expect("3");
}

static void a_run_does_not_outlive_its_qp(void **state)
{
	rig_open(8, 0, KERNEL);
	complete(QP_A, MESSAGE, 4);
	assert_int_equal(rig_poll(2), 2);
	rig_reset(QP_A, true);
	complete(QP_A, MESSAGE, 3);
	/* The new queue has the old one's number, and may have its memory. */
	assert_int_equal(rig_poll(1), 1);
	assert_int_equal(rig_lookups, 1);
	expect("67");
}

/* The slot that the run expected is now that of the third WR, and no longer of the oldest. */
static void a_run_follows_a_reset(void **state)
{
	struct entry entry = { .word[KIND] = SEND_DONE };

	rig_open(8, 0, PROVIDER);
	complete(QP_A, SEND_DONE, 2);
	expect("12");
	rig_reset(QP_A, false);
	rig_post(QP_A, SEND, 3);
	assert_true(card_take(QP_A, &entry, 2));
	card_write(&entry);
	expect("5");
}

/* The general loop takes the first CQE of the new ring, which is the one that the run expected. */
static void a_run_follows_the_general_loop(void **state)
{
	struct entry entry;

	rig_open(8, 0, PROVIDER);
	complete(QP_A, MESSAGE, 2);
	expect("12");
	rig_resize_begin(4);
	card_switch();
	entry = prepare(QP_A, MESSAGE);
	card_write(&entry);
	expect("3");
	rig_post(QP_A, RECV, 1);
	card_write(&entry);
	assert_int_equal(rig_poll(1), -EIO);
}

static void a_resize_carries_waiting_entries_over(void **state)
{
	rig_open(4, -2, KERNEL);
	complete(QP_A, MESSAGE, 3);
	rig_resize_begin(8);
	card_switch();
	complete(QP_A, MESSAGE, 2);
	assert_true(rig_resize_end());
	complete(QP_A, MESSAGE, 2);
	expect("1234567");
}

static void a_refused_resize_changes_nothing(void **state)
{
	rig_open(8, 6, KERNEL);
	complete(QP_A, MESSAGE, 4);
	rig_resize_begin(4);
	card_switch();
	assert_true(!rig_resize_end());
	expect("1234");
}

static void polling_follows_a_resize(void **state)
{
	rig_open(8, -1, KERNEL);
	complete(QP_A, MESSAGE, 1);
	rig_resize_begin(4);
	expect("1");
	complete(QP_A, MESSAGE, 1);
	card_switch();
	complete(QP_A, MESSAGE, 2);
	assert_int_equal(rig_poll(1), 1);
	expect("34");
	assert_true(rig_resize_end());
}

static void cleaning_spans_both_rings(void **state)
{
	rig_open(4, -2, KERNEL);
	complete(QP_B, MESSAGE, 2);
	complete(QP_A, MESSAGE, 1);
	rig_resize_begin(8);
	card_switch();
	complete(QP_A, MESSAGE, 1);
	complete(QP_B, MESSAGE, 1);
	rig_reset(QP_A, true);
	assert_true(rig_resize_end());
	expect("125");
}

#define CASE(name)	cmocka_unit_test_teardown(name, close_rig)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_datagram_is_decoded),
		CASE(a_checksum_is_good_only_if_all_says_so),
		CASE(every_opcode_and_syndrome_is_mapped),
		CASE(a_send_retires_the_unsignalled_before_it),
		CASE(a_poll_keeps_to_its_budget),
		CASE(the_short_cut_keeps_to_the_budget_and_sees_a_resize),
		CASE(a_failed_receive_below_the_ring_is_the_last),
		CASE(a_stray_is_reported_after_what_came_before),
		CASE(an_error_covers_its_batch_and_its_count_in_tavor_mode),
		CASE(endless_strays_do_not_hold_a_poll),
		cmocka_unit_test(any_entry_may_follow_any),
		CASE(a_run_goes_on_in_the_next_poll),
		CASE(a_run_needs_one_lookup),
		CASE(a_run_is_remembered),
		CASE(a_run_on_an_srq_is_remembered),
		cmocka_unit_test(a_run_takes_no_stray),
		CASE(a_run_stops_at_the_end_of_its_queue),
		CASE(the_arm_sequence_moves_with_events),
		CASE(ignoring_overruns_leaves_the_record_alone),
		CASE(cleaning_keeps_the_others_in_order),
		CASE(cleaning_gives_receives_back_to_the_srq),
		CASE(a_run_does_not_outlive_its_qp),
		CASE(a_run_follows_a_reset),
		CASE(a_run_follows_the_general_loop),
		CASE(a_resize_carries_waiting_entries_over),
		CASE(a_refused_resize_changes_nothing),
		CASE(polling_follows_a_resize),
		CASE(cleaning_spans_both_rings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
