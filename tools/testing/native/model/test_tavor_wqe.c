// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tavor mode: linked WQEs, address vectors, and error entries that stand for many WQEs. */
#include "queues/eq.h"
#include "traffic.h"

#define CQE_DOORBELLS	FIELD(0x10, 15, 0)
#define LOCAL_LENGTH	0x01
#define LOCAL_QP_OP	0x02
#define LOCAL_PROT	0x04
#define FLUSHED		0x05

static void build_writes(unsigned int count, int failing)
{
	for (int i = 0; i < (int)count; i++)
		endpoint_build(&a, WORK(.opcode = WRITE, .remote = b.address,
					.pieces = { { 0, 8, i == failing ? BAD_KEY : 0 } }));
}

static void assert_error(struct endpoint *ep, bool send, int syndrome, const u8 *wqe, u32 count)
{
	assert_int_equal(next_cqe(ep, send), syndrome);
	assert_wqe(ep, wqe);
	assert_int_equal(get(cqe, CQE_DOORBELLS), count);
}

/* Doorbells for WQEs 0 to 2, 3 and 4, and 5, of which 1 fails. */
static void fail_the_second_of_six(void)
{
	connect_both(RC);
	build_writes(3, 1);
	endpoint_ring(&a);
	build_writes(2, -1);
	endpoint_ring(&a);
	build_writes(1, -1);
	endpoint_ring(&a);
	engine_run(rig->engine);
	assert_sent(&a, 0);
}

static void test_one_error_entry_covers_every_send_that_was_rung(void **state)
{
	fail_the_second_of_six();
	assert_error(&a, true, LOCAL_PROT, endpoint_wqe(&a, 1), 2);
	assert_int_equal(get(cqe, CQE_WQE_SIZE), 3);
	assert_no_cqe(&a);

	build_writes(4, -1);
	endpoint_ring(&a);
	assert_error(&a, true, FLUSHED, endpoint_wqe(&a, 6), 0);
	assert_no_cqe(&a);
}

static void test_or_each_doorbell_has_its_own(void **state)
{
	assert_true(host_control(host, "set error_entries doorbell"));
	fail_the_second_of_six();
	assert_error(&a, true, LOCAL_PROT, endpoint_wqe(&a, 1), 0);
	assert_error(&a, true, FLUSHED, endpoint_wqe(&a, 3), 0);
	assert_error(&a, true, FLUSHED, endpoint_wqe(&a, 5), 0);
	assert_no_cqe(&a);
}

static void test_the_count_of_an_error_entry_can_be_forged(void **state)
{
	assert_true(host_control(host, "fault corrupt-cqe any 2 count 0xfffe"));
	fail_the_second_of_six();
	assert_error(&a, true, LOCAL_PROT, endpoint_wqe(&a, 1), 0xfffe);
}

static u8 *post_receives(unsigned int count)
{
	u8 *first = receives_build(&a.rq, &a, PIECES({ 0, 8, 0 }));

	while (--count)
		receives_build(&a.rq, &a, PIECES({ 0, 8, 0 }, { 8, 8, 0 }));
	receives_ring(&a.rq);
	return first;
}

static void test_a_receive_error_entry_counts_the_further_wqes(void **state)
{
	static const struct {
		const char *covers;
		u32 count, entries;
	} cases[] = { { "queue", 4, 1 }, { "doorbell", 2, 2 }, { "receive", 0, 5 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		u8 *first;

		assert_true(host_control(host, "set error_entries %s", cases[i].covers));
		connect_both(RC);
		first = post_receives(3);
		post_receives(2);
		endpoint_post(&b, WORK(.opcode = SEND, BYTES(9)));
		assert_error(&a, false, LOCAL_LENGTH, first, cases[i].count);
		for (u32 entry = 1; entry < cases[i].entries; entry++)
			assert_received(&a, FLUSHED);
		assert_no_cqe(&a);

		first = post_receives(1);
		assert_error(&a, false, FLUSHED, first, 0);
	}
}

static void test_no_link_with_dbd_is_crossed_before_its_doorbell(void **state)
{
	connect_both(RC);
	build_writes(40, -1);
	endpoint_ring(&a);
	build_writes(2, -1);
	engine_run(rig->engine);
	for (int i = 0; i < 40; i++) {
		assert_sent(&a, 0);
		assert_wqe(&a, endpoint_wqe(&a, i));
	}
	assert_no_cqe(&a);
}

static void test_a_doorbell_agrees_with_the_link_of_an_unfinished_wqe(void **state)
{
	static const u64 flips[] = { 1ULL << 32, 0x40ULL << 32, 0x01, 0x40, 0x80 };

	for (size_t i = 0; i < ARRAY_SIZE(flips); i++) {
		connect_both(RC);
		build_writes(1, -1);
		endpoint_ring(&a);
		build_writes(1, -1);
		put64(a.sq, 0, get64(a.sq, 0) ^ flips[i]);
		endpoint_ring(&a);
		assert_true(took(RULE_doorbell_link));
	}
}

static void test_a_chain_that_loops_fails_its_qp(void **state)
{
	connect_both(RC);
	build_writes(2, -1);
	put64(endpoint_wqe(&a, 1), 0, host_address(host, a.sq) << 32 | (u64)WRITE << 32 | 3);
	endpoint_ring(&a);
	assert_true(took(RULE_queue_overrun));
	assert_event(&a, EVENT_QP_FATAL);
}

static void test_a_receive_has_the_size_that_its_link_gives(void **state)
{
	connect_both(RC);
	/* A pointer from an earlier lap follows the first WQE's only one. */
	put32(a.rq.ring, 32, 100);
	post_receives(2);
	fill(b.data, 16);
	endpoint_post(&b, WORK(.opcode = SEND, BYTES(8)));
	endpoint_post(&b, WORK(.opcode = SEND, BYTES(16)));
	assert_received(&a, 0);
	assert_int_equal(get(cqe, CQE_WQE_SIZE), 2);
	assert_received(&a, 0);
	assert_int_equal(get(cqe, CQE_WQE_SIZE), 3);
	assert_memory_equal(a.data, b.data, 16);
}

static void test_the_rules_of_a_receive_chain(void **state)
{
	static const struct {
		u64 clear;	/* of the first WQE's link */
		u32 doorbell;	/* to flip in the second doorbell */
		enum rule rule;
	} cases[] = {
		{ ~0ULL << 32, 0, RULE_recv_first_word },
		{ 1ULL << 32, 0, RULE_recv_first_word },
		{ 0x80, 0, RULE_recv_link },
		{ 0x3f, 0, RULE_recv_link },
		{ 0, 0x01, RULE_doorbell_link },
		{ 0, 0x400, RULE_recv_doorbell },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		connect_both(RC);
		receives_build(&a.rq, &a, PIECES({ 0, 8, 0 }));
		receives_build(&a.rq, &a, PIECES({ 0, 8, 0 }));
		put64(a.rq.ring, 0, get64(a.rq.ring, 0) & ~cases[i].clear);
		receives_ring(&a.rq);
		if (cases[i].doorbell) {
			receives_build(&a.rq, &a, PIECES({ 0, 8, 0 }));
			a.rq.doorbell ^= cases[i].doorbell;
			receives_ring(&a.rq);
		}
		assert_true(took(cases[i].rule));
	}
}

static struct receives srq;

static void connect_through_an_srq(void)
{
	prepare(RC);
	receives_describe_srq(&srq, host, HOST_FIRST_SRQN);
	assert_int_equal(host_command(host, CMD_SW2HW_SRQ, 0, srq.number), 0);
	endpoint_use_srq(&a, &srq);
	raise_both();
}

static void test_an_srq_gives_each_receive_an_entry(void **state)
{
	connect_through_an_srq();
	for (int i = 0; i < 3; i++)
		receives_build(&srq, &a, PIECES({ 0, 8, 0 }));
	receives_ring(&srq);
	put32(srq.ring, 32 + 4, 0x100);

	endpoint_post(&b, WORK(.opcode = SEND, BYTES(8)));
	assert_received(&a, 0);
	endpoint_post(&b, WORK(.opcode = SEND, BYTES(9)));
	assert_error(&a, false, LOCAL_LENGTH, srq.ring + ENDPOINT_STRIDE, 0);
	assert_no_cqe(&a);
	assert_int_equal(host_command(host, CMD_QUERY_SRQ, 0, srq.number), 0);
	assert_int_equal(get32(host->outbox, 0x14), 1);
}

/* A pointer from an earlier lap follows the sentinel, and takes the second half of the message. */
static int receive_past_sentinel(u32 key)
{
	u8 *wqe = receives_build(&srq, &a, PIECES({ 0, 8, 0 }, { 8, 8, 0 }, { 16, 8, 0 }));

	put64(wqe, 32, key);
	receives_ring(&srq);
	endpoint_post(&b, WORK(.opcode = SEND, BYTES(16)));
	return next_cqe(&a, false);
}

static void test_key_1_may_be_the_only_end_of_an_srqs_list(void **state)
{
	connect_through_an_srq();
	assert_true(host_control(host, "set srq_sentinel one"));
	assert_int_equal(receive_past_sentinel(0x100), 0);
	assert_true(took(RULE_empty_segment));
	assert_int_equal(receive_past_sentinel(1), LOCAL_LENGTH);
}

static unsigned int attach(enum service service, u32 pd)
{
	prepare(service);
	put(a.context, CTX_PD, pd);
	put32(a.context, 0x6c, host_region(host, a.sq, host_address(host, a.sq), HOST_PAGE, pd,
					   MEM_LOCAL_READ));
	endpoint_use_srq(&a, &srq);
	return endpoint_raise(&a, IN_INIT);
}

static void test_firmware_may_attach_only_some_qps_to_an_srq(void **state)
{
	connect_through_an_srq();
	assert_int_equal(attach(UD, HOST_PD + 1), 0);
	assert_true(host_control(host, "set srq_pd same"));
	assert_int_equal(attach(RC, HOST_PD + 1), STATUS_BAD_PARAM);
	assert_int_equal(attach(UD, HOST_PD), 0);
	assert_true(host_control(host, "set srq_types rc"));
	assert_int_equal(attach(UD, HOST_PD), STATUS_BAD_PARAM);
	assert_int_equal(attach(RC, HOST_PD), 0);
}

static unsigned int create_srq(u32 number, u32 wqe_bytes)
{
	receives_describe_srq(&srq, host, HOST_FIRST_SRQN + number);
	put32(host->inbox, 0x04, wqe_bytes / 16);
	return host_command(host, CMD_SW2HW_SRQ, 0, srq.number);
}

static void test_firmware_may_refuse_an_srq_with_wqes_of_512_bytes(void **state)
{
	assert_int_equal(create_srq(0, 512), 0);
	assert_true(host_control(host, "set srq_512 off"));
	assert_int_equal(create_srq(1, 512), STATUS_BAD_PARAM);
	assert_int_equal(create_srq(2, 256), 0);
}

static void test_a_vector_is_read_through_its_key_and_has_the_qps_pd(void **state)
{
	u8 segment[48], *wqe;

	connect_both(UD);
	endpoint_receive(&b, 0, 100);
	endpoint_address(&a, &b, segment);
	endpoint_post(&a, WORK(.opcode = SEND, .segment = segment, BYTES(8)));
	assert_sent(&a, 0);
	assert_received(&b, 0);

	put(segment, 0x00, 23, 0, HOST_PD + 1);
	endpoint_post(&a, WORK(.opcode = SEND, .segment = segment, BYTES(8)));
	assert_sent(&a, LOCAL_QP_OP);
	assert_true(took(RULE_vector_pointer));

	connect_both(UD);
	endpoint_address(&a, &b, segment);
	wqe = endpoint_build(&a, WORK(.opcode = SEND, .segment = segment, BYTES(8)));
	put32(wqe, 0x14, BAD_KEY);
	endpoint_ring(&a);
	engine_run(rig->engine);
	assert_sent(&a, LOCAL_PROT);
}

static void test_a_context_has_no_rings_and_its_buffers_in_their_table(void **state)
{
	prepare(RC);
	put32(a.context, 0x80, 0x40);
	assert_int_equal(endpoint_raise(&a, IN_INIT), STATUS_BAD_PARAM);
	assert_true(took(RULE_qp_context));

	prepare(RC);
	put32(a.context, 0x98, HOST_ICM_RDBS);
	assert_int_equal(endpoint_raise(&a, IN_RTR), STATUS_BAD_PARAM);
	assert_true(took(RULE_qp_context));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TAVOR_TEST(test_one_error_entry_covers_every_send_that_was_rung, open_rig),
		TAVOR_TEST(test_or_each_doorbell_has_its_own, open_rig),
		TAVOR_TEST(test_the_count_of_an_error_entry_can_be_forged, open_rig),
		TAVOR_TEST(test_a_receive_error_entry_counts_the_further_wqes, open_rig),
		TAVOR_TEST(test_no_link_with_dbd_is_crossed_before_its_doorbell, open_rig),
		TAVOR_TEST(test_a_doorbell_agrees_with_the_link_of_an_unfinished_wqe, open_rig),
		TAVOR_TEST(test_a_chain_that_loops_fails_its_qp, open_rig),
		TAVOR_TEST(test_a_receive_has_the_size_that_its_link_gives, open_rig),
		TAVOR_TEST(test_the_rules_of_a_receive_chain, open_rig),
		TAVOR_TEST(test_an_srq_gives_each_receive_an_entry, open_rig),
		TAVOR_TEST(test_key_1_may_be_the_only_end_of_an_srqs_list, open_rig),
		TAVOR_TEST(test_firmware_may_attach_only_some_qps_to_an_srq, open_rig),
		TAVOR_TEST(test_firmware_may_refuse_an_srq_with_wqes_of_512_bytes, open_rig),
		TAVOR_TEST(test_a_vector_is_read_through_its_key_and_has_the_qps_pd, open_rig),
		TAVOR_TEST(test_a_context_has_no_rings_and_its_buffers_in_their_table, open_rig),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
