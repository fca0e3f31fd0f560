// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* QP states: transitions, queries, draining, path migration and flushing. */
#include "core/rules.h"
#include "fabric/port.h"
#include "traffic.h"

#define OPTION_ALT_PATH		(1 << 0)
#define OPTION_MIGRATION	(1 << 10)
#define ANY			0xff

enum { ARMED = 0, REARM = 1, MIGRATED = 3 };

static void enter(unsigned int state)
{
	assert_int_equal(endpoint_modify(&a, CMD_2RST_QP, 0), 0);
	host_set_record(host, a.sq_record, 0);
	a.built = 0;
	a.rung = 0;
	assert_int_equal(endpoint_raise(&a, MIN(state, IN_RTS)), 0);
	if (state == IN_SQE)
		endpoint_post(&a, WORK(.opcode = SEND, .pieces = { { 0, 8, BAD_KEY } }));
	else if (state > IN_SQE)
		endpoint_modify(&a, state == IN_SQD ? CMD_RTS2SQD_QP : CMD_2ERR_QP, 0);
	assert_int_equal(state_of(&a), state);
}

static void test_every_command_in_every_state(void **state)
{
	static const struct {
		u16 opcode;
		u8 from, to;
	} commands[] = {
		{ CMD_RST2INIT_QP, 1 << IN_RESET, IN_INIT },
		{ CMD_INIT2INIT_QP, 1 << IN_INIT, IN_INIT },
		{ CMD_INIT2RTR_QP, 1 << IN_INIT, IN_RTR },
		{ CMD_RTR2RTS_QP, 1 << IN_RTR, IN_RTS },
		{ CMD_RTS2RTS_QP, 1 << IN_RTS, IN_RTS },
		{ CMD_RTS2SQD_QP, 1 << IN_RTS, IN_SQD },
		{ CMD_SQD2SQD_QP, 1 << IN_SQD, IN_SQD },
		{ CMD_SQD2RTS_QP, 1 << IN_SQD, IN_RTS },
		{ CMD_SQERR2RTS_QP, 1 << IN_SQE, IN_RTS },
		{ CMD_2ERR_QP, ANY & ~(1 << IN_RESET), IN_ERROR },
		{ CMD_2RST_QP, ANY, IN_RESET },
	};

	prepare(UC);
	for (unsigned int from = IN_RESET; from <= IN_ERROR; from++) {
		for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
			bool allowed = commands[i].from & 1 << from;

			enter(from);
			assert_int_equal(endpoint_modify(&a, commands[i].opcode, 0),
					 allowed ? 0 : 0x10);
			assert_int_equal(state_of(&a), allowed ? commands[i].to : from);
		}
	}
	assert_int_equal(host_command(host, CMD_HW2SW_CQ, 0, a.cq.number), 0);
}

static void test_options_change_only_their_fields(void **state)
{
	static const struct {
		u8 option, offset, high, low;
	} fields[] = {
		{ 1, 0x90, 15, 15 }, { 2, 0x90, 13, 13 }, { 3, CTX_SERVE_WRITE },
		{ 4, CTX_PKEY_INDEX }, { 5, CTX_QKEY }, { 6, CTX_RNR_TIMER }, { 7, CTX_DLID },
		{ 8, CTX_LOG_INITIATOR }, { 9, CTX_LOG_RESPONDER }, { 11, CTX_PORT },
		{ 12, CTX_RETRIES }, { 13, 0x44, 31, 29 }, { 14, CTX_TIMEOUT },
		{ 15, CTX_RNR_RETRIES }, { 16, 0x08, 3, 0 },
	};
	u8 before[sizeof(a.context)];

	connect_both(RC);
	memcpy(before, endpoint_query(&a), sizeof(before));
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		put(a.context, fields[i].offset, fields[i].high, fields[i].low,
		    get(before, fields[i].offset, fields[i].high, fields[i].low) ^ 3);
	put(a.context, CTX_PD, 0);
	put(a.context, CTX_SEND_CQN, 0);
	assert_int_equal(endpoint_modify(&a, CMD_RTS2RTS_QP, 0), 0);
	assert_memory_equal(endpoint_query(&a), before, sizeof(before));

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		assert_int_equal(endpoint_modify(&a, CMD_RTS2RTS_QP, 1 << fields[i].option), 0);
		endpoint_query(&a);
		for (size_t j = 0; j < ARRAY_SIZE(fields); j++) {
			u8 offset = fields[j].offset, high = fields[j].high, low = fields[j].low;

			assert_int_equal(get(host->outbox + 8, offset, high, low),
					 get(j <= i ? a.context : before, offset, high, low));
		}
	}
}

static void test_query_follows_traffic(void **state)
{
	const u32 psn = (ENDPOINT_PSN + 20) & 0xffffff;
	const u8 *context;

	connect_both(RC);
	endpoint_receive(&b, 0, 20 * ENDPOINT_MTU);
	endpoint_post(&a, WORK(.opcode = SEND, BYTES(20 * ENDPOINT_MTU)));
	context = endpoint_query(&a);
	assert_int_equal(get32(context, 0x10), a.qpn);
	assert_int_equal(get(context, CTX_SEND_PSN), psn);
	assert_int_equal(get32(context, 0x88), psn - 1);
	assert_int_equal(get32(context, 0xb4), 1);

	assert_int_equal(endpoint_modify(&b, CMD_2RST_QP, 0), 0);
	assert_int_equal(get(b.host->outbox + 8, CTX_RECV_PSN), psn);
	assert_int_equal(get32(b.host->outbox + 8, 0xb4), 1 << 16);
}

static void test_bad_contexts_leave_nothing(void **state)
{
	static const struct {
		u8 offset, high, low;
		u32 value;
		enum rule rule;
	} cases[] = {
		{ CTX_TYPE, 2, RULE_qp_context },
		{ CTX_TYPE, MLX, RULE_qp_context },
		{ CTX_PORT, 0, RULE_qp_context },
		{ CTX_PORT, 3, RULE_qp_context },
		{ CTX_PKEY_INDEX, 64, RULE_qp_context },
		{ CTX_MTU, 5, RULE_qp_context },
		{ 0x08, 14, 11, 15, RULE_qp_context },
		{ 0xac, 24, 24, 1, RULE_qp_context },
		{ CTX_LOG_SQ_STRIDE, 1, RULE_queue_geometry },
		{ 0xa0, 31, 6, 0x3ffffff, RULE_queue_geometry },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		prepare(RC);
		put(a.context, cases[i].offset, cases[i].high, cases[i].low, cases[i].value);
		assert_int_equal(endpoint_raise(&a, IN_RTS), 0x03);
		assert_true(took(cases[i].rule));
		assert_int_equal(endpoint_modify(&a, CMD_2RST_QP, 0), 0);
		assert_int_equal(host_command(host, CMD_HW2SW_CQ, 0, a.cq.number), 0);
	}
}

static void test_whole_number_names_the_qp(void **state)
{
	connect_both(RC);
	assert_int_equal(host_command(host, CMD_2RST_QP, 3, a.qpn ^ 0x10000), 0x05);
	assert_true(took(RULE_qp_number));
	endpoint_receive(&b, 0, 8);
	b.qpn ^= 0x10000;
	forge(&a, &b, (struct headers){ .opcode = OP_SEND_ONLY, .psn = ENDPOINT_PSN });
	assert_no_cqe(&b);
}

static void test_work_waits_for_its_state(void **state)
{
	prepare(RC);
	assert_int_equal(endpoint_raise(&a, IN_RTR), 0);
	assert_int_equal(endpoint_raise(&b, IN_INIT), 0);
	endpoint_receive(&b, 0, 4096);
	endpoint_post(&a, WORK(.opcode = SEND, BYTES(4096)));
	assert_int_equal(packets_from(&a), 0);
	assert_int_equal(endpoint_modify(&a, CMD_RTR2RTS_QP, 0), 0);
	wait_ms(1);
	assert_no_cqe(&b);

	assert_int_equal(endpoint_modify(&b, CMD_INIT2RTR_QP, 0), 0);
	wait_ms(10);
	assert_received(&b, 0);
	assert_event(&b, 0x02);
	assert_no_event(&b);
}

static void test_drain_ends_what_has_begun(void **state)
{
	connect_both(RC);
	endpoint_post(&a, WORK(.opcode = SEND, BYTES(8)));
	assert_int_equal(host_command(host, CMD_RTS2SQD_QP, 0, 1U << 31 | a.qpn), 0);
	endpoint_post(&a, WORK(.opcode = WRITE, .remote = b.address, BYTES(8)));
	wait_ms(10);
	assert_int_equal(state_of(&a), IN_DRAINING);
	assert_int_equal(endpoint_modify(&a, CMD_SQD2RTS_QP, 0), 0x10);
	assert_no_event(&a);

	endpoint_receive(&b, 0, 8);
	wait_ms(10);
	assert_sent(&a, 0);
	assert_no_cqe(&a);
	assert_event(&a, 0x03);
	assert_int_equal(endpoint_modify(&a, CMD_SQD2RTS_QP, 0), 0);
	engine_run(rig->engine);
	assert_sent(&a, 0);

	assert_int_equal(endpoint_modify(&a, CMD_RTS2SQD_QP, 0), 0);
	assert_no_event(&a);
}

static void test_suspend(void **state)
{
	connect_both(RC);
	assert_int_equal(host_command(host, CMD_SUSPEND_QP, 0, a.qpn), 0);
	endpoint_post(&a, WORK(.opcode = NOP));
	assert_no_cqe(&a);
	assert_int_equal(host_command(host, CMD_UNSUSPEND_QP, 0, a.qpn), 0);
	engine_run(rig->engine);
	assert_sent(&a, 0);
}

static void write_succeeds(void)
{
	endpoint_post(&a, WORK(.opcode = WRITE, .remote = b.address, BYTES(5000)));
	wait_ms(100);
	assert_sent(&a, 0);
}

/* Cables the second ports, with LIDs 11 and 12, and arms both QPs for them. */
static void arm_second_path(u16 lid_that_b_expects)
{
	struct endpoint *ends[] = { &a, &b };

	connect_both(RC);
	cable_connect(card_port(a.host->card, 2), card_port(b.host->card, 2));
	for (int i = 0; i < 2; i++) {
		put32(ends[i]->host->inbox, 0, 0x4340);
		put32(ends[i]->host->inbox, 4, PORT_GIDS);
		put32(ends[i]->host->inbox, 8, PORT_PKEYS);
		assert_int_equal(host_command(ends[i]->host, CMD_INIT_IB, 0, 2), 0);
	}
	wait_ms(1000);
	for (int i = 0; i < 2; i++) {
		struct endpoint *ep = ends[i];

		host_activate(ep->host, 2, 11 + i);
		while (host_poll_eq(ep->host, &ep->host->async, cqe))
			;
		memcpy(ep->context + 0x40, ep->context + 0x20, 0x20);
		put(ep->context, 0x40, 25, 24, 2);
		put(ep->context, 0x44, 15, 0, i ? lid_that_b_expects : 12);
		put(ep->context, CTX_MIGRATION, REARM);
		assert_int_equal(endpoint_modify(ep, CMD_RTS2RTS_QP,
						 OPTION_ALT_PATH | OPTION_MIGRATION), 0);
	}
	write_succeeds();
	assert_int_equal(get(endpoint_query(&a), CTX_MIGRATION), ARMED);
	assert_int_equal(get(endpoint_query(&b), CTX_MIGRATION), ARMED);
}

static void both_have_migrated(void)
{
	assert_event(&a, 0x01);
	assert_event(&b, 0x01);
	assert_no_event(&b);
	assert_int_equal(get(endpoint_query(&a), CTX_PORT), 2);
	assert_int_equal(get(endpoint_query(&b), CTX_DLID), 11);
	assert_int_equal(get(endpoint_query(&b), CTX_MIGRATION), MIGRATED);
}

static void migrate_a(void)
{
	put(a.context, CTX_MIGRATION, MIGRATED);
	assert_int_equal(endpoint_modify(&a, CMD_RTS2RTS_QP, OPTION_MIGRATION), 0);
}

static void test_migration_on_a_dead_path(void **state)
{
	arm_second_path(11);
	lose(&a, LOSS_ALL, 0, 0);
	write_succeeds();
	both_have_migrated();
}

static void test_migration_by_command(void **state)
{
	arm_second_path(11);
	migrate_a();
	write_succeeds();
	both_have_migrated();
}

static void test_migration_to_the_wrong_path(void **state)
{
	arm_second_path(13);
	migrate_a();
	endpoint_post(&a, WORK(.opcode = WRITE, .remote = b.address, BYTES(8)));
	assert_event(&b, 0x07);
	assert_int_equal(get(endpoint_query(&b), CTX_PORT), 1);
	assert_no_cqe(&a);
}

static void test_error_flushes_all_and_reset_nothing(void **state)
{
	connect_both(RC);
	for (int i = 0; i < 3; i++) {
		endpoint_post(&a, WORK(.opcode = SEND, .quiet = true, BYTES(8)));
		endpoint_post(&b, WORK(.opcode = SEND, .quiet = true, BYTES(8)));
	}
	endpoint_receive(&a, 0, 8);
	assert_int_equal(endpoint_modify(&b, CMD_2RST_QP, 0), 0);
	assert_int_equal(endpoint_modify(&a, CMD_2ERR_QP, 0), 0);
	wait_ms(100);
	for (int i = 0; i < 3; i++) {
		assert_sent(&a, 0x05);
		assert_wqe(&a, endpoint_wqe(&a, i));
	}
	assert_received(&a, 0x05);
	assert_no_cqe(&a);
	assert_no_cqe(&b);
	assert_no_event(&a);
}

static void test_receive_posted_in_error(void **state)
{
	static const struct {
		const char *mode;
		int in_time, when_prompted;
	} cases[] = { { "watched", 0x05, -1 }, { "prompted", -1, 0x05 }, { "ignored", -1, -1 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_true(host_control(host, "set late_recv %s", cases[i].mode));
		connect_both(RC);
		assert_int_equal(endpoint_modify(&a, CMD_2ERR_QP, 0), 0);
		wait_ms(5000);
		endpoint_receive(&a, 0, 8);
		wait_ms(128);
		assert_received(&a, cases[i].in_time);
		assert_int_equal(endpoint_modify(&a, CMD_2ERR_QP, 0), 0);
		assert_received(&a, cases[i].when_prompted);
	}
}

static void test_quirk_misplaces_the_last_slot(void **state)
{
	assert_true(host_control(host, "set recv_error_quirk on"));
	connect_both(RC);
	for (int i = 0; i < ENDPOINT_WQES; i++)
		endpoint_receive(&a, 0, 8);
	assert_int_equal(endpoint_modify(&a, CMD_2ERR_QP, 0), 0);
	for (int i = 0; i < ENDPOINT_WQES; i++) {
		assert_received(&a, 0x05);
		assert_wqe(&a, a.rq.ring + (i < ENDPOINT_WQES - 1 ? i : -1) * ENDPOINT_STRIDE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OPEN_TEST(test_every_command_in_every_state),
		OPEN_TEST(test_options_change_only_their_fields),
		OPEN_TEST(test_query_follows_traffic),
		OPEN_TEST(test_bad_contexts_leave_nothing),
		OPEN_TEST(test_whole_number_names_the_qp),
		OPEN_TEST(test_work_waits_for_its_state),
		OPEN_TEST(test_drain_ends_what_has_begun),
		OPEN_TEST(test_suspend),
		OPEN_TEST(test_migration_on_a_dead_path),
		OPEN_TEST(test_migration_by_command),
		OPEN_TEST(test_migration_to_the_wrong_path),
		OPEN_TEST(test_error_flushes_all_and_reset_nothing),
		OPEN_TEST(test_receive_posted_in_error),
		OPEN_TEST(test_quirk_misplaces_the_last_slot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
