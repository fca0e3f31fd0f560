// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Lost packets, timeouts and receivers that are not ready. */
#include "core/card.h"
#include "fabric/cable.h"
#include "runtime/scheduler.h"
#include "traffic.h"
#include "util/engine.h"

#define SLICE		(ENDPOINT_DATA / ENDPOINT_WQES)
#define COUNTER		(ENDPOINT_DATA - 8)

static const u8 mix[] = { SEND, READ, WRITE, FETCH_ADD, READ, READ, WRITE_IMM, FETCH_ADD };

/* Runs @count requests, each on a slice of its own, and checks that each took effect once. */
static void run_mix(u32 count)
{
	u64 total = le64toh(*(u64 *)(b.data + COUNTER));
	u32 len[ENDPOINT_WQES], first = a.built;

	fill(a.data, count * SLICE);
	fill(b.data, count * SLICE);
	for (u32 i = 0; i < count; i++) {
		u8 opcode = mix[i % ARRAY_SIZE(mix)];

		len[i] = opcode == FETCH_ADD ? 8 : SLICE - i * 613 % SLICE;
		if (opcode == SEND || opcode == WRITE_IMM)
			endpoint_receive(&b, i * SLICE, SLICE);
		endpoint_build(&a, WORK(.opcode = opcode, .swap_add = 1,
					.remote = b.address + (opcode == FETCH_ADD ? COUNTER :
										     i * SLICE),
					.pieces = { { i * SLICE, len[i], 0 } }));
	}
	endpoint_ring(&a);
	wait_ms(2000);

	for (u32 i = 0; i < count; i++) {
		u8 opcode = mix[i % ARRAY_SIZE(mix)];

		assert_sent(&a, 0);
		assert_wqe(&a, endpoint_wqe(&a, first + i));
		if (opcode == FETCH_ADD)
			assert_int_equal(le64toh(*(u64 *)(a.data + i * SLICE)), total++);
		else
			assert_memory_equal(a.data + i * SLICE, b.data + i * SLICE, len[i]);
		if (opcode == SEND || opcode == WRITE_IMM) {
			assert_received(&b, 0);
			assert_int_equal(get(cqe, CQE_BYTES), len[i]);
		}
	}
	assert_int_equal(le64toh(*(u64 *)(b.data + COUNTER)), total);
	assert_no_cqe(&a);
	assert_no_cqe(&b);
}

static void test_each_packet_lost_in_turn(void **state)
{
	struct endpoint *ends[] = { &a, &b };

	connect_both(RC);
	for (int end = 0; end < 2; end++) {
		struct cable_end *cable = &port_of(ends[end])->cable;
		u64 spare = 0;

		do {
			cable->lost = 0;
			lose(ends[end], LOSS_NEXT, 1, spare++);
			run_mix(ARRAY_SIZE(mix));
		} while (cable->lost);
		assert_true(spare > 8);
		lose(ends[end], LOSS_OFF, 0, 0);
	}
}

static void test_random_loss_both_ways(void **state)
{
	connect_both(RC);
	lose(&a, LOSS_PERCENT, 5, 0);
	lose(&b, LOSS_PERCENT, 5, 0);
	port_of(&b)->cable.loss.random[0] = 1;
	for (int round = 0; round < 20; round++)
		run_mix(ENDPOINT_WQES - 1);
	assert_true(port_of(&a)->cable.lost > 100 && port_of(&b)->cable.lost > 100);
}

static void test_nak_recovers_without_a_timeout(void **state)
{
	connect_both(RC);
	lose(&a, LOSS_NEXT, 1, 100);
	endpoint_post(&a, WORK(.opcode = WRITE, .remote = b.address, BYTES(ENDPOINT_DATA)));
	assert_sent(&a, 0);
	assert_memory_equal(b.data, a.data, ENDPOINT_DATA);
	assert_int_equal(b.host->card->diag[DIAG_RQ_OUT_OF_SEQUENCE / 4], 1);
	assert_in_range(packets_from(&a), 258, 256 + 64);
}

static void test_read_resumes_where_it_broke_off(void **state)
{
	connect_both(RC);
	fill(b.data, ENDPOINT_DATA);
	lose(&b, LOSS_NEXT, 1, 200);
	endpoint_post(&a, WORK(.opcode = READ, .remote = b.address, BYTES(ENDPOINT_DATA)));
	assert_sent(&a, 0);
	assert_memory_equal(a.data, b.data, ENDPOINT_DATA);
	assert_int_equal(packets_from(&a), 2);
	assert_in_range(packets_from(&b), 258, 256 + 56);
}

static void test_gap_in_repeated_reads_costs_no_retry(void **state)
{
	prepare(RC);
	put(a.context, CTX_RETRIES, 1);
	raise_both();
	lose(&b, LOSS_NEXT, 3, 0);
	lose(&a, LOSS_NEXT, 1, 4);
	for (int i = 0; i < 3; i++)
		endpoint_post(&a, WORK(.opcode = READ, .remote = b.address, BYTES(8)));
	engine_advance(rig->engine, ENDPOINT_TIMEOUT);
	for (int i = 0; i < 3; i++)
		assert_sent(&a, 0);
}

static void test_retries_run_out_on_time(void **state)
{
	prepare(RC);
	put(a.context, CTX_RETRIES, 3);
	raise_both();
	lose(&a, LOSS_ALL, 0, 0);
	endpoint_post(&a, WORK(.opcode = WRITE, .remote = b.address, BYTES(8)));
	engine_advance(rig->engine, 4 * ENDPOINT_TIMEOUT - 1);
	assert_no_cqe(&a);
	engine_advance(rig->engine, 1);
	assert_sent(&a, 0x15);
	assert_int_equal(packets_from(&a), 4);
	assert_int_equal(state_of(&a), IN_ERROR);
}

static void test_pulled_cable_ends_in_a_timeout(void **state)
{
	connect_both(RC);
	cable_pull(port_of(&a), true);
	endpoint_post(&a, WORK(.opcode = READ, .remote = b.address, BYTES(8)));
	wait_ms(100);
	assert_sent(&a, 0x15);
}

static void test_timeout_0_waits_for_ever(void **state)
{
	prepare(RC);
	put(a.context, CTX_TIMEOUT, 0);
	raise_both();
	lose(&a, LOSS_ALL, 0, 0);
	endpoint_post(&a, WORK(.opcode = WRITE, .remote = b.address, BYTES(8)));
	wait_ms(100000);
	assert_no_cqe(&a);
	assert_int_equal(packets_from(&a), 1);
}

static enum rt_step hog(struct rt_job *job)
{
	return RT_STEP_MORE;
}

/* A job above the responder's keeps it from running, as an overloaded host would. */
static void test_slow_peer_causes_no_timeout(void **state)
{
	struct rt_sched *sched = engine_scheduler(rig->engine);
	static struct rt_job job;

	prepare(RC);
	put(a.context, CTX_RETRIES, 0);
	put(a.context, CTX_SL, 2);
	raise_both();
	rt_job_init(&job, hog, 1);
	rt_sched_kick(sched, &job);
	endpoint_post(&a, WORK(.opcode = READ, .remote = b.address, BYTES(8)));
	engine_advance(rig->engine, 3 * ENDPOINT_TIMEOUT);
	assert_no_cqe(&a);

	rt_sched_cancel(sched, &job);
	engine_run(rig->engine);
	assert_sent(&a, 0);
	assert_int_equal(packets_from(&a), 1);
}

static void test_rnr_waits_for_the_receive(void **state)
{
	connect_both(RC);
	endpoint_post(&a, WORK(.opcode = SEND, BYTES(5000)));
	wait_ms(1000);
	assert_no_cqe(&a);
	endpoint_receive(&b, 0, 5000);
	wait_ms(2);
	assert_sent(&a, 0);
	assert_received(&b, 0);
	assert_memory_equal(b.data, a.data, 5000);
}

static void test_rnr_retries_run_out_on_time(void **state)
{
	static const u32 microseconds[][2] = { { 0, 655360 }, { 13, 960 }, { 14, 1280 },
					       { 31, 491520 } };

	for (size_t i = 0; i < ARRAY_SIZE(microseconds); i++) {
		prepare(RC);
		put(a.context, CTX_RNR_RETRIES, 2);
		put(b.context, CTX_RNR_TIMER, microseconds[i][0]);
		raise_both();
		endpoint_post(&a, WORK(.opcode = WRITE_IMM, .remote = b.address, BYTES(5000)));
		engine_advance(rig->engine, 2 * microseconds[i][1] * NSEC_PER_USEC - 1);
		assert_no_cqe(&a);
		engine_advance(rig->engine, 1);
		assert_sent(&a, 0x16);
		assert_int_equal(state_of(&b), IN_RTS);
	}
}

static void test_uc_drops_a_broken_message(void **state)
{
	u8 *wqe;

	connect_both(UC);
	wqe = endpoint_receive(&b, 0, 4096);
	endpoint_receive(&b, 4096, 4096);
	lose(&a, LOSS_NEXT, 1, 1);
	endpoint_post(&a, WORK(.opcode = SEND, BYTES(4096)));
	assert_sent(&a, 0);
	assert_no_cqe(&b);

	endpoint_post(&a, WORK(.opcode = SEND, .pieces = { { 8192, 3000, 0 } }));
	assert_received(&b, 0);
	assert_wqe(&b, wqe);
	assert_int_equal(get(cqe, CQE_BYTES), 3000);
	assert_memory_equal(b.data, a.data + 8192, 3000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OPEN_TEST(test_each_packet_lost_in_turn),
		OPEN_TEST(test_random_loss_both_ways),
		OPEN_TEST(test_nak_recovers_without_a_timeout),
		OPEN_TEST(test_read_resumes_where_it_broke_off),
		OPEN_TEST(test_gap_in_repeated_reads_costs_no_retry),
		OPEN_TEST(test_retries_run_out_on_time),
		OPEN_TEST(test_pulled_cable_ends_in_a_timeout),
		OPEN_TEST(test_timeout_0_waits_for_ever),
		OPEN_TEST(test_slow_peer_causes_no_timeout),
		OPEN_TEST(test_rnr_waits_for_the_receive),
		OPEN_TEST(test_rnr_retries_run_out_on_time),
		OPEN_TEST(test_uc_drops_a_broken_message),
		TAVOR_TEST(test_each_packet_lost_in_turn, open_rig),
		TAVOR_TEST(test_random_loss_both_ways, open_rig),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
