// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RC and UC on a sound cable: every operation moves the right bytes and says so. */
#include "fabric/port.h"
#include "traffic.h"
#include "util/engine.h"

static const u32 lengths[] = { 0, 1, 3, 1023, 1024, 1025, 2048, 5001, ENDPOINT_DATA - 1 };

static void send_every_length(enum service service, u8 wire_service)
{
	connect_both(service);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		u8 *wqe = endpoint_receive(&b, 0, ENDPOINT_DATA);
		u64 before = packets_from(&a);
		u32 len = lengths[i];

		memset(b.data, 0, len + 1);
		endpoint_post(&a, WORK(.opcode = SEND_IMM, .immediate = 0xfeed00 + i, BYTES(len)));
		assert_int_equal(packets_from(&a) - before, MAX(howmany(len, ENDPOINT_MTU), 1));
		assert_sent(&a, 0);
		assert_int_equal(get(cqe, CQE_OPCODE), SEND_IMM);
		assert_wqe(&a, endpoint_wqe(&a, i));

		assert_received(&b, 0);
		assert_wqe(&b, wqe);
		assert_int_equal(get(cqe, CQE_OPCODE), wire_service | (len > ENDPOINT_MTU ? 3 : 5));
		assert_int_equal(get(cqe, CQE_BYTES), len);
		assert_int_equal(get(cqe, CQE_IMMEDIATE), 0xfeed00 + i);
		assert_int_equal(get(cqe, CQE_SLID), 1);
		assert_memory_equal(b.data, a.data, len);
		assert_int_equal(b.data[len], 0);
	}
}

static void test_rc_sends(void **state)
{
	send_every_length(RC, 0x00);
}

static void test_uc_sends(void **state)
{
	send_every_length(UC, 0x20);
	assert_int_equal(packets_from(&b), 0);
}

static void test_write_and_read_back(void **state)
{
	connect_both(RC);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		u32 len = lengths[i];

		endpoint_post(&a, WORK(.opcode = WRITE, .remote = b.address + 1, BYTES(len)));
		assert_sent(&a, 0);
		assert_memory_equal(b.data + 1, a.data, len);

		memset(a.data, 0, len);
		endpoint_post(&a, WORK(.opcode = READ, .remote = b.address + 1, BYTES(len)));
		assert_sent(&a, 0);
		assert_int_equal(get(cqe, CQE_BYTES), len);
		assert_memory_equal(a.data, b.data + 1, len);
	}
	assert_no_cqe(&b);
}

static void test_write_with_immediate_takes_a_receive(void **state)
{
	for (enum service service = RC; service <= UC; service++) {
		connect_both(service);
		endpoint_receive(&b, 0, 0);
		endpoint_post(&a, WORK(.opcode = WRITE_IMM, .remote = b.address, .immediate = 77,
				       BYTES(3000)));
		assert_sent(&a, 0);
		assert_received(&b, 0);
		assert_int_equal(get(cqe, CQE_OPCODE) & 0x1f, 9);
		assert_int_equal(get(cqe, CQE_BYTES), 3000);
		assert_int_equal(get(cqe, CQE_IMMEDIATE), 77);
		assert_memory_equal(b.data, a.data, 3000);
	}
}

static void test_gather_and_scatter(void **state)
{
	connect_both(RC);
	receives_post(&b.rq, &b, PIECES({ 9000, 10, 0 }, { 100, 5000, 0 }));
	endpoint_post(&a, WORK(.opcode = SEND,
			       .pieces = { { 500, 7, 0 }, { 4090, 1500, 0 }, { 1, 600, 0 } }));
	assert_received(&b, 0);
	assert_int_equal(get(cqe, CQE_BYTES), 2107);
	assert_memory_equal(b.data + 9000, a.data + 500, 7);
	assert_memory_equal(b.data + 9007, a.data + 4090, 3);
	assert_memory_equal(b.data + 100, a.data + 4093, 1497);
	assert_memory_equal(b.data + 1597, a.data + 1, 600);
}

static void test_inline_data_is_in_the_wqe(void **state)
{
	u8 wanted[108];

	connect_both(RC);
	memcpy(wanted, a.data, sizeof(wanted));
	endpoint_receive(&b, 0, 200);
	endpoint_build(&a, WORK(.opcode = SEND, .is_inline = true, BYTES(sizeof(wanted))));
	memset(a.data, 0, sizeof(wanted));
	endpoint_ring(&a);
	engine_run(rig->engine);
	assert_received(&b, 0);
	assert_int_equal(get(cqe, CQE_BYTES), sizeof(wanted));
	assert_memory_equal(b.data, wanted, sizeof(wanted));
}

static void test_atomics(void **state)
{
	static const struct {
		u8 opcode;
		u64 swap_add, compare, found, left;
	} steps[] = {
		{ FETCH_ADD, 0x1ffffffff, 0, 0, 0x1ffffffff },
		{ FETCH_ADD, 1, 0, 0x1ffffffff, 0x200000000 },
		{ COMPARE_SWAP, 5, 6, 0x200000000, 0x200000000 },
		{ COMPARE_SWAP, 5, 0x200000000, 0x200000000, 5 },
	};

	connect_both(RC);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		endpoint_post(&a, WORK(.opcode = steps[i].opcode, .remote = b.address, BYTES(8),
				       .swap_add = steps[i].swap_add, .compare = steps[i].compare));
		assert_sent(&a, 0);
		assert_int_equal(get(cqe, CQE_BYTES), 8);
		assert_int_equal(le64toh(*(u64 *)a.data), steps[i].found);
		assert_int_equal(le64toh(*(u64 *)b.data), steps[i].left);
	}
}

/* Reads a buffer and writes it elsewhere. Returns whether the write carried what was read. */
static bool forward(bool fence)
{
	connect_both(RC);
	fill(b.data, 4096);
	endpoint_build(&a, WORK(.opcode = READ, .remote = b.address, BYTES(4096)));
	endpoint_post(&a, WORK(.opcode = WRITE, .remote = b.address + 8192, .fence = fence,
			       BYTES(4096)));
	assert_sent(&a, 0);
	assert_sent(&a, 0);
	return !memcmp(b.data, b.data + 8192, 4096);
}

static void test_fence_waits_for_reads(void **state)
{
	assert_true(forward(true));
	assert_false(forward(false));
}

static void test_reads_keep_to_their_depth(void **state)
{
	connect_both(RC);
	fill(b.data, ENDPOINT_DATA);
	for (u32 i = 0; i < ENDPOINT_WQES; i++)
		endpoint_build(&a, WORK(.opcode = READ, .remote = b.address + i * 4096,
					.pieces = { { i * 4096, 4096, 0 } }));
	endpoint_ring(&a);
	engine_run(rig->engine);
	for (u32 i = 0; i < ENDPOINT_WQES; i++)
		assert_sent(&a, 0);
	assert_memory_equal(a.data, b.data, ENDPOINT_DATA);
}

static void test_signalling(void **state)
{
	for (int all = 0; all < 2; all++) {
		prepare(RC);
		put(a.context, CTX_SIGNAL_ALL, all);
		raise_both();
		endpoint_build(&a, WORK(.opcode = WRITE, .remote = b.address, BYTES(8),
					.quiet = true));
		endpoint_post(&a, WORK(.opcode = NOP));
		if (all)
			assert_sent(&a, 0);
		assert_sent(&a, 0);
		assert_int_equal(get(cqe, CQE_OPCODE), NOP);
		assert_wqe(&a, endpoint_wqe(&a, 1));
		assert_no_cqe(&a);
	}
}

static void test_solicited_bit_reaches_the_cq(void **state)
{
	connect_both(RC);
	host_arm_cq(b.host, &b.cq, 1, 1, 0);
	for (unsigned int solicited = 0; solicited < 2; solicited++) {
		endpoint_receive(&b, 0, 4096);
		endpoint_post(&a, WORK(.opcode = SEND, .flags = solicited << 1, BYTES(4096)));
		assert_int_equal(b.host->interrupts[1], solicited);
	}
}

static void test_counters_pass_65536(void **state)
{
	connect_both(RC);
	while (a.built < 66000) {
		for (int i = 0; i < 50; i++) {
			endpoint_receive(&b, 0, 8);
			endpoint_build(&a, WORK(.opcode = SEND_IMM, .immediate = a.built,
						.quiet = i < 49));
		}
		endpoint_ring(&a);
		engine_run(rig->engine);
		assert_sent(&a, 0);
		for (u32 i = a.built - 50; i < a.built; i++) {
			assert_received(&b, 0);
			assert_int_equal(get(cqe, CQE_IMMEDIATE), i);
		}
	}
}

static void test_own_lid_loops_back(void **state)
{
	endpoint_init(&a, host, RC, HOST_FIRST_QPN);
	endpoint_init(&b, host, RC, HOST_FIRST_QPN + 1);
	endpoint_pair(&a, &b);
	raise_both();
	fill(b.data, ENDPOINT_DATA);
	endpoint_post(&a, WORK(.opcode = READ, .remote = b.address, BYTES(ENDPOINT_DATA)));
	assert_sent(&a, 0);
	assert_memory_equal(a.data, b.data, ENDPOINT_DATA);
	assert_int_equal(packets_from(&a), 0);
}

static void test_global_route(void **state)
{
	prepare(UC);
	put(a.context, 0x24, 23, 23, 1);
	port_gid(port_of(&b), 0, a.context + 0x30);
	raise_both();
	endpoint_receive(&b, 0, 100);
	endpoint_receive(&b, 0, 100);
	endpoint_post(&a, WORK(.opcode = SEND, BYTES(100)));
	assert_received(&b, 0);
	assert_memory_equal(b.data, a.data, 100);

	a.context[0x3f] ^= 0x80;
	assert_int_equal(endpoint_modify(&a, CMD_RTS2RTS_QP, 1 << 7), 0);
	endpoint_post(&a, WORK(.opcode = SEND, BYTES(100)));
	assert_no_cqe(&b);
}

static void test_bound_window_opens_its_range(void **state)
{
	u32 region, rkey;
	u8 bind[32] = {};

	connect_both(RC);
	region = host_region(b.host, b.data, 0, 8192, HOST_PD, HOST_ALL_RIGHTS);
	rkey = host_window(b.host, HOST_PD) + (b.host->tavor ? BIT(24) : 1);
	put32(bind, 0x00, 1 << 30);
	put32(bind, 0x08, rkey);
	put32(bind, 0x0c, region);
	put64(bind, 0x10, 4000);
	put64(bind, 0x18, 200);
	endpoint_post(&b, WORK(.opcode = BIND, .segment = bind));
	assert_sent(&b, 0);
	assert_int_equal(get(cqe, CQE_OPCODE), BIND);

	endpoint_post(&a, WORK(.opcode = WRITE, .remote = 4000, .rkey = rkey, BYTES(200)));
	assert_sent(&a, 0);
	assert_memory_equal(b.data + 4000, a.data, 200);
	endpoint_post(&a, WORK(.opcode = READ, .remote = 4000, .rkey = rkey, BYTES(200)));
	assert_sent(&a, 0x13);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OPEN_TEST(test_rc_sends),
		OPEN_TEST(test_uc_sends),
		OPEN_TEST(test_write_and_read_back),
		OPEN_TEST(test_write_with_immediate_takes_a_receive),
		OPEN_TEST(test_gather_and_scatter),
		OPEN_TEST(test_inline_data_is_in_the_wqe),
		OPEN_TEST(test_atomics),
		OPEN_TEST(test_fence_waits_for_reads),
		OPEN_TEST(test_reads_keep_to_their_depth),
		OPEN_TEST(test_signalling),
		OPEN_TEST(test_solicited_bit_reaches_the_cq),
		OPEN_TEST(test_counters_pass_65536),
		OPEN_TEST(test_own_lid_loops_back),
		OPEN_TEST(test_global_route),
		OPEN_TEST(test_bound_window_opens_its_range),
		TAVOR_TEST(test_rc_sends, open_rig),
		TAVOR_TEST(test_uc_sends, open_rig),
		TAVOR_TEST(test_write_and_read_back, open_rig),
		TAVOR_TEST(test_gather_and_scatter, open_rig),
		TAVOR_TEST(test_atomics, open_rig),
		TAVOR_TEST(test_fence_waits_for_reads, open_rig),
		TAVOR_TEST(test_bound_window_opens_its_range, open_rig),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
