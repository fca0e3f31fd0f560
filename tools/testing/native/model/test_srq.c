// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues: their list, their limit and their lifetime. */
#include "fabric/cable.h"
#include "traffic.h"

#define SRQN	(0x300 | HOST_FIRST_SRQN)

static struct receives srq;

static void create_srq(void)
{
	receives_describe_srq(&srq, host, SRQN);
	assert_int_equal(host_command(host, CMD_SW2HW_SRQ, 0, SRQN), 0);
}

/* Here @b sends, and @a receives through the SRQ. */
static void attach(enum service service)
{
	prepare(service);
	endpoint_use_srq(&a, &srq);
	raise_both();
}

static u8 *post(u32 length)
{
	return receives_post(&srq, &a, PIECES({ 0, length, 0 }));
}

static void send_one(void)
{
	endpoint_post(&b, WORK(.opcode = SEND, BYTES(8)));
}

static void test_qps_follow_one_list(void **state)
{
	u8 *wqes[3];

	create_srq();
	attach(RC);
	for (int i = 0; i < 3; i++)
		wqes[i] = post(8);
	/* The first leads to the third, with the bit 0 and the private word that mthca leaves. */
	put32(wqes[0], 0x00, host_address(host, wqes[2]) | 1);
	put32(wqes[0], 0x0c, ~0U);
	send_one();
	assert_received(&a, 0);
	assert_wqe(&a, wqes[0]);

	attach(UC);
	send_one();
	assert_received(&a, 0);
	assert_wqe(&a, wqes[2]);
}

static void test_empty_srq_is_not_ready(void **state)
{
	create_srq();
	attach(RC);
	send_one();
	wait_ms(10);
	assert_no_cqe(&b);
	post(8);
	wait_ms(10);
	assert_sent(&b, 0);
}

static u32 limit_and_count(void)
{
	assert_int_equal(host_command(host, CMD_QUERY_SRQ, 0, SRQN), 0);
	return get32(host->outbox, 0x1c);
}

static void test_limit_fires_once(void **state)
{
	create_srq();
	attach(RC);
	for (int i = 0; i < 5; i++)
		post(8);
	assert_int_equal(host_command_with(host, CMD_ARM_SRQ, 0, SRQN, 3), 0);
	for (u32 left = 5; left--;) {
		send_one();
		assert_int_equal(next_event(host, SRQN), left == 2 ? 0x14 : -1);
		assert_int_equal(limit_and_count(), (left > 2 ? 3 << 16 : 0) | left);
	}
	assert_int_equal(host_command_with(host, CMD_ARM_SRQ, 0, SRQN, ENDPOINT_WQES + 1), 0x03);
}

static void test_error_flushes_only_the_held_wqe(void **state)
{
	u8 *held;

	create_srq();
	attach(RC);
	held = post(4096);
	post(4096);
	lose(&b, LOSS_ALL, 0, 1);
	endpoint_post(&b, WORK(.opcode = SEND, BYTES(4096)));
	for (int i = 0; i < 2; i++)
		assert_int_equal(endpoint_modify(&a, CMD_2ERR_QP, 0), 0);
	wait_ms(10);
	assert_received(&a, 0x05);
	assert_wqe(&a, held);
	assert_no_cqe(&a);
	assert_event(&a, 0x13);
	assert_no_event(&a);
	assert_int_equal(limit_and_count(), 1);
}

static void test_link_out_of_the_ring_is_fatal(void **state)
{
	create_srq();
	attach(RC);
	put32(post(8), 0, host_address(host, srq.ring + ENDPOINT_WQES * ENDPOINT_STRIDE));
	send_one();
	assert_true(took(RULE_recv_link));
	assert_int_equal(next_event(host, SRQN), 0x12);
	assert_event(&a, 0x05);
	assert_event(&a, 0x13);
}

static void test_one_wqe_stays_unposted(void **state)
{
	create_srq();
	attach(RC);
	for (int i = 0; i < ENDPOINT_WQES; i++)
		post(8);
	send_one();
	assert_true(took(RULE_queue_overrun));
}

static void test_lifetime(void **state)
{
	create_srq();
	assert_int_equal(host_command(host, CMD_SW2HW_SRQ, 0, SRQN), 0x09);
	assert_true(took(RULE_srq_state));
	attach(RC);
	assert_int_equal(host_command(host, CMD_HW2SW_SRQ, 0, SRQN), 0x06);
	assert_true(took(RULE_srq_state));
	assert_int_equal(endpoint_modify(&a, CMD_2RST_QP, 0), 0);
	assert_int_equal(host_command(host, CMD_HW2SW_SRQ, 0, SRQN), 0);
	assert_int_equal(endpoint_raise(&a, IN_INIT), 0x05);
	assert_true(took(RULE_srq_state));
}

static void test_what_only_mthca_may_do(void **state)
{
	receives_describe_srq(&srq, host, SRQN);
	put(host->inbox, 0x00, 27, 24, 15);
	assert_int_equal(host_command(host, CMD_SW2HW_SRQ, 0, SRQN), 0);
	assert_true(took(RULE_srq_size));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OPEN_TEST(test_qps_follow_one_list),
		OPEN_TEST(test_empty_srq_is_not_ready),
		OPEN_TEST(test_limit_fires_once),
		OPEN_TEST(test_error_flushes_only_the_held_wqe),
		OPEN_TEST(test_link_out_of_the_ring_is_fatal),
		OPEN_TEST(test_one_wqe_stays_unposted),
		OPEN_TEST(test_lifetime),
		OPEN_TEST(test_what_only_mthca_may_do),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
