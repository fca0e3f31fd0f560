// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Requests that fail: the syndrome at each end, the events, and the flushes that follow. */
#include "fabric/cable.h"
#include "memory/mem.h"
#include "traffic.h"

#define NONE	(-1)

/* Posts @work between two good writes, and checks what becomes of all three. */
static void fails_with(const struct work *work, u8 syndrome)
{
	const struct work good = { .opcode = WRITE, .remote = b.address + 65536, BYTES(3000) };

	endpoint_build(&a, &good);
	endpoint_build(&a, work);
	endpoint_post(&a, &good);
	assert_sent(&a, 0);
	assert_sent(&a, syndrome);
	assert_wqe(&a, endpoint_wqe(&a, a.built - 2));
	assert_sent(&a, 0x05);
	assert_wqe(&a, endpoint_wqe(&a, a.built - 1));
	assert_no_cqe(&a);
	assert_int_equal(state_of(&a), a.service == RC ? IN_ERROR : IN_SQE);
	assert_no_event(&a);
}

static void responder_fails_with(int syndrome, int event)
{
	assert_received(&b, syndrome);
	assert_event(&b, event);
	assert_no_event(&b);
	assert_int_equal(state_of(&b), IN_ERROR);
}

static void test_local_length(void **state)
{
	prepare(RC);
	put(a.context, CTX_LOG_MAX_MESSAGE, 12);
	raise_both();
	fails_with(WORK(.opcode = SEND, .quiet = true, BYTES(4097)), 0x01);
	connect_both(RC);
	fails_with(WORK(.opcode = FETCH_ADD, .remote = b.address, BYTES(4)), 0x01);
	assert_int_equal(state_of(&b), IN_RTS);
}

static void test_local_qp_operation(void **state)
{
	prepare(RC);
	put(a.context, CTX_SEND_READ, 0);
	raise_both();
	fails_with(WORK(.opcode = READ, .remote = b.address, BYTES(8)), 0x02);
}

static void test_local_protection(void **state)
{
	u32 key;

	connect_both(RC);
	fails_with(WORK(.opcode = WRITE, .remote = b.address,
			.pieces = { { 0, 2000, 0 }, { 0, 8, BAD_KEY } }), 0x04);
	connect_both(RC);
	key = host_region(host, a.data, a.address, 4096, HOST_PD, MEM_LOCAL_READ);
	fails_with(WORK(.opcode = READ, .remote = b.address, .pieces = { { 0, 8, key } }), 0x04);
}

static void test_bind_error(void **state)
{
	u8 bind[32] = {};

	connect_both(RC);
	put32(bind, 0x08, host_window(host, HOST_PD) + 1);
	put32(bind, 0x0c, host_region(host, a.data, 0, 4096, HOST_PD, MEM_LOCAL_READ));
	put64(bind, 0x18, 100);
	fails_with(WORK(.opcode = BIND, .segment = bind), 0x06);
}

static void test_bad_response(void **state)
{
	static const struct {
		u8 request;
		struct headers response;
	} cases[] = {
		{ SEND, { .opcode = OP_READ_ONLY, .payload_length = 8 } },
		{ READ, { .opcode = OP_READ_ONLY, .payload_length = 4 } },
		{ READ, { .opcode = OP_READ_FIRST, .payload_length = 8 } },
		{ READ, { .opcode = OP_ATOMIC_ACK } },
		{ SEND, { .opcode = OP_ACK, .syndrome = 0x7f } },
	};

	lose(&(struct endpoint){ .host = host }, LOSS_ALL, 0, 0);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct headers response = cases[i].response;

		connect_both(RC);
		endpoint_post(&a, WORK(.opcode = cases[i].request, BYTES(8)));
		response.psn = ENDPOINT_PSN + 1;
		forge(&b, &a, response);
		assert_no_cqe(&a);
		response.psn = ENDPOINT_PSN;
		forge(&b, &a, response);
		assert_sent(&a, 0x10);
	}
}

static void test_receive_too_short(void **state)
{
	connect_both(RC);
	endpoint_receive(&b, 0, 2999);
	endpoint_receive(&b, 0, 3000);
	fails_with(WORK(.opcode = SEND, BYTES(3000)), 0x12);
	responder_fails_with(0x01, NONE);
	assert_received(&b, 0x05);
	assert_int_equal(b.data[2999], 0);
}

static void test_receive_with_a_bad_key(void **state)
{
	connect_both(RC);
	receives_post(&b.rq, &b, PIECES({ 0, 100, BAD_KEY }));
	fails_with(WORK(.opcode = SEND, BYTES(100)), 0x14);
	responder_fails_with(0x04, NONE);
}

static void test_remote_access(void **state)
{
	static const u8 opcodes[] = { WRITE, READ, FETCH_ADD, COMPARE_SWAP };
	static const u8 zeros[4096];
	u32 rkey;

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		connect_both(RC);
		fails_with(WORK(.opcode = opcodes[i], .remote = b.address, .rkey = BAD_KEY,
				BYTES(8)), 0x13);
		responder_fails_with(NONE, 0x11);
	}
	connect_both(RC);
	rkey = host_region(b.host, b.data, 0, 4096, HOST_PD, HOST_ALL_RIGHTS);
	fails_with(WORK(.opcode = WRITE, .rkey = rkey, BYTES(4097)), 0x13);
	assert_memory_equal(b.data, zeros, sizeof(zeros));
}

static void test_local_access(void **state)
{
	connect_both(RC);
	endpoint_receive(&b, 0, 0);
	fails_with(WORK(.opcode = WRITE_IMM, .rkey = BAD_KEY, BYTES(8)), 0x13);
	responder_fails_with(0x11, NONE);
}

static void test_misaligned_atomic(void **state)
{
	connect_both(RC);
	fails_with(WORK(.opcode = FETCH_ADD, .remote = b.address + 4, BYTES(8)), 0x12);
	responder_fails_with(NONE, 0x10);
}

static void test_operation_not_enabled(void **state)
{
	prepare(RC);
	put(b.context, CTX_SERVE_WRITE, 0);
	raise_both();
	endpoint_post(&a, WORK(.opcode = WRITE, .remote = b.address, BYTES(8)));
	assert_sent(&a, 0x12);
	responder_fails_with(NONE, 0x10);
}

static void test_one_read_too_many(void **state)
{
	prepare(RC);
	put(b.context, CTX_LOG_RESPONDER, 1);
	raise_both();
	for (int i = 0; i < 3; i++)
		endpoint_build(&a, WORK(.opcode = READ, .remote = b.address, BYTES(50000)));
	endpoint_ring(&a);
	engine_run(rig->engine);
	assert_sent(&a, 0);
	assert_sent(&a, 0);
	assert_sent(&a, 0x12);
	responder_fails_with(NONE, 0x10);
}

static void test_malformed_requests(void **state)
{
	static const struct headers requests[] = {
		{ .opcode = OP_SEND_MIDDLE, .payload_length = ENDPOINT_MTU },
		{ .opcode = OP_SEND_FIRST, .payload_length = ENDPOINT_MTU - 4 },
		{ .opcode = OP_SEND_ONLY, .payload_length = ENDPOINT_MTU + 4 },
		{ .opcode = OP_WRITE_ONLY, .payload_length = 8, .dma_length = 4 },
		{ .opcode = 0x1f },
	};

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		struct headers request = requests[i];

		connect_both(RC);
		endpoint_receive(&b, 0, 4096);
		request.psn = ENDPOINT_PSN;
		forge(&a, &b, request);
		responder_fails_with(0x05, 0x10);
	}
}

static void test_uc_send_error_leaves_receives(void **state)
{
	connect_both(UC);
	endpoint_receive(&a, 0, 8);
	fails_with(WORK(.opcode = SEND, .pieces = { { 0, 8, BAD_KEY } }), 0x04);
	endpoint_post(&a, WORK(.opcode = NOP));
	assert_sent(&a, 0x05);
	endpoint_post(&b, WORK(.opcode = SEND, BYTES(8)));
	assert_received(&a, 0);

	assert_int_equal(endpoint_modify(&a, CMD_SQERR2RTS_QP, 0), 0);
	endpoint_post(&a, WORK(.opcode = WRITE, .remote = b.address, BYTES(8)));
	assert_sent(&a, 0);
	assert_memory_equal(b.data, a.data, 8);
}

static void test_uc_responder_errors(void **state)
{
	connect_both(UC);
	endpoint_post(&a, WORK(.opcode = WRITE, .rkey = BAD_KEY, BYTES(8)));
	assert_int_equal(state_of(&b), IN_RTS);
	endpoint_receive(&b, 0, 4);
	endpoint_post(&a, WORK(.opcode = SEND, BYTES(8)));
	responder_fails_with(0x01, NONE);
}

static void test_sinai_fails_an_empty_write(void **state)
{
	connect_both(RC);
	fails_with(WORK(.opcode = WRITE), 0x02);
	endpoint_post(&a, WORK(.opcode = WRITE));
	assert_sent(&a, 0x05);
}

static void test_failed_cq_is_fatal(void **state)
{
	u8 eqe[32];

	connect_both(RC);
	for (u32 i = 0; i < a.cq.size; i++)
		endpoint_post(&a, WORK(.opcode = NOP));
	assert_true(host_poll_eq(host, &host->async, eqe));
	assert_int_equal(eqe[1], 0x04);
	assert_event(&a, 0x05);
	assert_no_event(&a);
	assert_int_equal(state_of(&a), IN_ERROR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OPEN_TEST(test_local_length),
		OPEN_TEST(test_local_qp_operation),
		OPEN_TEST(test_local_protection),
		OPEN_TEST(test_bind_error),
		OPEN_TEST(test_bad_response),
		OPEN_TEST(test_receive_too_short),
		OPEN_TEST(test_receive_with_a_bad_key),
		OPEN_TEST(test_remote_access),
		OPEN_TEST(test_local_access),
		OPEN_TEST(test_misaligned_atomic),
		OPEN_TEST(test_operation_not_enabled),
		OPEN_TEST(test_one_read_too_many),
		OPEN_TEST(test_malformed_requests),
		OPEN_TEST(test_uc_send_error_leaves_receives),
		OPEN_TEST(test_uc_responder_errors),
		cmocka_unit_test_prestate_setup_teardown(test_sinai_fails_an_empty_write, open_rig,
							 end_rig, "sinai"),
		OPEN_TEST(test_failed_cq_is_fatal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
