// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each rule about doorbells and WQEs is named when it is broken. */
#include "core/card.h"
#include "pci/bar.h"
#include "traffic.h"
#include "util/engine.h"

static const struct work nop = { .opcode = NOP };

static void ring_and_run(void)
{
	endpoint_ring(&a);
	engine_run(rig->engine);
}

static void is_fatal(enum rule rule)
{
	assert_true(took(rule));
	assert_event(&a, 0x05);
	assert_int_equal(state_of(&a), IN_ERROR);
}

static void test_doorbell_counts(void **state)
{
	connect_both(RC);
	endpoint_post(&a, &nop);
	ring_and_run();
	is_fatal(RULE_send_doorbell);

	connect_both(RC);
	a.rung = ++a.built;
	endpoint_post(&a, &nop);
	is_fatal(RULE_send_doorbell);

	connect_both(RC);
	for (int i = 0; i <= ENDPOINT_WQES; i++)
		endpoint_build(&a, &nop);
	ring_and_run();
	is_fatal(RULE_queue_overrun);
	assert_int_equal(host->card->diag[DIAG_BAD_DOORBELL / 4], 3);
}

static void test_doorbell_of_another_uar_is_ignored(void **state)
{
	u8 words[8];

	connect_both(RC);
	endpoint_build(&a, &nop);
	put32(words, 0, 1 << 24 | a.doorbell[0]);
	put32(words, 4, a.doorbell[1]);
	card_write(host->card, CARD_BAR_UAR, (HOST_UAR + 1) * HOST_PAGE + 0x10, words, 8);
	engine_run(rig->engine);
	assert_true(took(RULE_send_doorbell));
	assert_no_cqe(&a);
	ring_and_run();
	assert_sent(&a, 0);
}

static void test_doorbell_in_reset(void **state)
{
	prepare(RC);
	endpoint_post(&a, &nop);
	assert_true(took(RULE_doorbell_in_reset));
}

static void test_doorbell_before_its_record(void **state)
{
	connect_both(RC);
	endpoint_build(&a, &nop);
	host_doorbell(host, 0x10, 1 << 24 | a.doorbell[0], a.doorbell[1]);
	assert_true(took(RULE_send_record));
}

static void test_links(void **state)
{
	/* The address, and the bit that is always set. A doorbell must also agree on the rest. */
	static const u8 flips[][2] = { { 3, 0x80 }, { 7, 0x80 }, { 3, 1 }, { 7, 0x40 }, { 7, 2 } };

	connect_both(RC);
	for (size_t i = 0; i < ARRAY_SIZE(flips); i++) {
		endpoint_build(&a, &nop);
		endpoint_wqe(&a, a.built - 2)[flips[i][0]] ^= flips[i][1];
		ring_and_run();
		assert_true(took(RULE_doorbell_link));
	}
	for (size_t i = 0; i < 2; i++) {
		u8 *first = endpoint_build(&a, &nop);

		endpoint_build(&a, &nop);
		first[flips[i][0]] ^= flips[i][1];
		ring_and_run();
		assert_true(took(RULE_wqe_link));
	}
}

static void test_control_bit(void **state)
{
	connect_both(RC);
	endpoint_build(&a, &nop)[0x0b] &= ~1;
	ring_and_run();
	assert_true(took(RULE_wqe_control));
}

static void is_refused(enum rule rule)
{
	assert_true(took(rule));
	assert_sent(&a, 0x02);
}

static void test_opcodes(void **state)
{
	connect_both(RC);
	endpoint_post(&a, WORK(.opcode = 0x1f));
	is_refused(RULE_wqe_opcode);
	connect_both(UC);
	endpoint_post(&a, WORK(.opcode = READ, BYTES(8)));
	is_refused(RULE_wqe_opcode);
}

static void test_sizes(void **state)
{
	static const u8 units[] = { 0, 2, ENDPOINT_STRIDE / 16 + 1 };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		u8 *first;

		connect_both(RC);
		first = endpoint_build(&a, WORK(.opcode = NOP, .quiet = true));
		endpoint_build(&a, WORK(.opcode = FETCH_ADD, BYTES(8)));
		put(first, 0x04, 5, 0, units[i]);
		ring_and_run();
		is_refused(RULE_wqe_size);
	}
	connect_both(RC);
	endpoint_build(&a, WORK(.opcode = SEND, .is_inline = true, BYTES(12)))[0x13] = 13;
	ring_and_run();
	is_refused(RULE_wqe_size);
}

static void test_inline_where_the_card_writes(void **state)
{
	connect_both(RC);
	endpoint_post(&a, WORK(.opcode = READ, .is_inline = true, BYTES(8)));
	is_refused(RULE_wqe_inline);

	connect_both(RC);
	endpoint_receive(&a, 0, 8)[0x10] |= 0x80;
	endpoint_post(&b, WORK(.opcode = SEND, BYTES(8)));
	is_fatal(RULE_wqe_inline);
}

static void post_empty_pointer(void)
{
	u8 *wqe;

	connect_both(RC);
	wqe = endpoint_build(&a, WORK(.opcode = WRITE, .remote = b.address,
				      .pieces = { { 0, 1, 0 }, { 0, 8, 0 } }));
	put32(wqe, 0x20, 0);
	ring_and_run();
	assert_true(took(RULE_empty_segment));
}

static void test_pointer_of_length_0(void **state)
{
	post_empty_pointer();
	assert_sent(&a, 0);
	assert_true(host_control(host, "set empty_segment 2gib"));
	post_empty_pointer();
	assert_sent(&a, 0x01);
}

static void test_wqe_changed_before_a_retry(void **state)
{
	connect_both(RC);
	endpoint_post(&a, WORK(.opcode = SEND, BYTES(8)));
	put32(endpoint_wqe(&a, 0), 0x10, 4);
	wait_ms(10);
	is_refused(RULE_wqe_changed);
}

static void test_receive_ring(void **state)
{
	connect_both(RC);
	endpoint_receive(&a, 0, 8)[3] ^= 0x80;
	endpoint_post(&b, WORK(.opcode = SEND, BYTES(8)));
	assert_true(took(RULE_recv_link));

	host_set_record(host, a.rq.record, 1 + ENDPOINT_WQES + 1);
	endpoint_post(&b, WORK(.opcode = SEND, BYTES(8)));
	is_fatal(RULE_queue_overrun);
	wait_ms(1000);
	assert_false(took(RULE_queue_overrun));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OPEN_TEST(test_doorbell_counts),
		OPEN_TEST(test_doorbell_of_another_uar_is_ignored),
		OPEN_TEST(test_doorbell_in_reset),
		OPEN_TEST(test_doorbell_before_its_record),
		OPEN_TEST(test_links),
		OPEN_TEST(test_control_bit),
		OPEN_TEST(test_opcodes),
		OPEN_TEST(test_sizes),
		OPEN_TEST(test_inline_where_the_card_writes),
		OPEN_TEST(test_pointer_of_length_0),
		OPEN_TEST(test_wqe_changed_before_a_retry),
		OPEN_TEST(test_receive_ring),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
