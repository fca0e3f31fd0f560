// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The card's structures, against bytes worked out from the bit positions. */
#include <arbel/hw/memfree/context.h>
#include <arbel/hw/memfree/fw.h>
#include <arbel/path/memfree/layout.h>
#include <kunit/test.h>

static const u8 cq_context[64] = {
	0x90, 0x02, 0x06, 0x00,  0x01, 0x23, 0x45, 0x67,
	0x89, 0xab, 0xcd, 0xe0,  0x11, 0xab, 0xcd, 0xef,
	0x00, 0x00, 0x00, 0x00,  0x00, 0x00, 0x00, 0x1f,
	0x00, 0x76, 0x54, 0x32,  0xde, 0xad, 0xbe, 0xef,
	0x10, 0x20, 0x30, 0x40,  0x11, 0x21, 0x31, 0x41,
	0xff, 0xff, 0xff, 0xfe,  0x80, 0x00, 0x00, 0x01,
	0x00, 0xc0, 0xff, 0xee,  0x00, 0x00, 0x7f, 0xff,
	0x00, 0x00, 0x02, 0x01,  0x00, 0x00, 0x00, 0x00,
};

static void every_field_of_the_cq_context(struct kunit *test)
{
	struct arbel_cqc cqc = {};

	arbel_set(&cqc, ARBEL_CQC_ST, ARBEL_CQ_STATE_ARMED_SOLICITED);
	arbel_set(&cqc, ARBEL_CQC_OI, 1);
	arbel_set(&cqc, ARBEL_CQC_STATUS, ARBEL_CQ_STATUS_OVERFLOW);
	arbel_set64(&cqc, ARBEL_CQC_START_ADDRESS, 0x0123456789abcde0);
	arbel_set(&cqc, ARBEL_CQC_USR_PAGE, 0xabcdef);
	arbel_set(&cqc, ARBEL_CQC_LOG_SIZE, 17);
	arbel_set(&cqc, ARBEL_CQC_C_EQN, 31);
	arbel_set(&cqc, ARBEL_CQC_PD, 0x765432);
	arbel_set(&cqc, ARBEL_CQC_L_KEY, 0xdeadbeef);
	arbel_set(&cqc, ARBEL_CQC_LAST_NOTIFIED_INDEX, 0x10203040);
	arbel_set(&cqc, ARBEL_CQC_SOLICIT_PRODUCER_INDEX, 0x11213141);
	arbel_set(&cqc, ARBEL_CQC_CONSUMER_COUNTER, 0xfffffffe);
	arbel_set(&cqc, ARBEL_CQC_PRODUCER_COUNTER, 0x80000001);
	arbel_set(&cqc, ARBEL_CQC_CQN, 0xc0ffee);
	arbel_set(&cqc, ARBEL_CQC_CI_DB_RECORD, 32767);
	arbel_set(&cqc, ARBEL_CQC_STATE_DB_RECORD, 513);
	KUNIT_ASSERT_EQ(test, sizeof(cqc), sizeof(cq_context));
	KUNIT_EXPECT_MEMEQ(test, &cqc, cq_context, sizeof(cqc));
}

static const struct width_case {
	const char *name;
	struct arbel_bits bits;
	u32 largest;
} width_cases[] = {
	{ "st", ARBEL_BITS(ARBEL_CQC_ST), 0xf },
	{ "oi", ARBEL_BITS(ARBEL_CQC_OI), 0x1 },
	{ "status", ARBEL_BITS(ARBEL_CQC_STATUS), 0xf },
	{ "usr_page", ARBEL_BITS(ARBEL_CQC_USR_PAGE), 0xffffff },
	{ "log_cq_size", ARBEL_BITS(ARBEL_CQC_LOG_SIZE), 0x1f },
	{ "c_eqn", ARBEL_BITS(ARBEL_CQC_C_EQN), 0xff },
	{ "pd", ARBEL_BITS(ARBEL_CQC_PD), 0xffffff },
	{ "cqn", ARBEL_BITS(ARBEL_CQC_CQN), 0xffffff },
	{ "producer_counter", ARBEL_BITS(ARBEL_CQC_PRODUCER_COUNTER), 0xffffffff },
};

KUNIT_ARRAY_PARAM_DESC(width, width_cases, name);

static void reading_ignores_reserved_bits(struct kunit *test)
{
	const struct width_case *field = test->param_value;
	struct arbel_cqc cqc;

	memset(&cqc, 0xff, sizeof(cqc));
	KUNIT_EXPECT_EQ(test, arbel_bits_get(&cqc, field->bits), field->largest);
}

static void a_value_too_wide_spares_its_neighbours(struct kunit *test)
{
	struct arbel_cqc cqc = {};

	arbel_set(&cqc, ARBEL_CQC_LOG_SIZE, 5);
	arbel_set(&cqc, ARBEL_CQC_USR_PAGE, 0xff000001);
	KUNIT_EXPECT_MEMEQ(test, (u8 *)&cqc + 0x0c, "\x05\x00\x00\x01", 4);
}

static const u8 command_event[32] = {
	0x00, 0x0a, 0x00, 0x00,  0x00, 0x00, 0x12, 0x34,
	0x00, 0x00, 0x00, 0x00,  0x00, 0x00, 0x00, 0x22,
	0x00, 0x00, 0x00, 0x01,  0x00, 0x00, 0x01, 0x36,
	0x00, 0x00, 0x00, 0x00,  0x00, 0x00, 0x00, 0x7f,
};

static void a_command_event_is_read(struct kunit *test)
{
	struct arbel_eqe eqe;

	memcpy(&eqe, command_event, sizeof(eqe));
	KUNIT_EXPECT_EQ(test, arbel_get(&eqe, ARBEL_EQE_TYPE), ARBEL_EVENT_COMMAND);
	KUNIT_EXPECT_EQ(test, arbel_get(&eqe, ARBEL_EQE_CMD_TOKEN), 0x1234);
	KUNIT_EXPECT_EQ(test, arbel_get(&eqe, ARBEL_EQE_CMD_STATUS), 0x22);
	KUNIT_EXPECT_EQ(test, arbel_get64(&eqe, ARBEL_EQE_CMD_OUT_PARAM), 0x100000136);
	KUNIT_EXPECT_EQ(test, arbel_get(&eqe, ARBEL_EQE_OWNER), 0);
}

static void a_mapping_keeps_its_size_under_its_address(struct kunit *test)
{
	struct arbel_map map = {};

	arbel_set64(&map, ARBEL_MAP_ICM_ADDRESS, 0x120040000);
	arbel_set64(&map, ARBEL_MAP_BUS_ADDRESS, 0xfedcba9880000);
	arbel_set(&map, ARBEL_MAP_LOG_PAGES, 6);
	KUNIT_EXPECT_MEMEQ(test, &map,
			   "\x00\x00\x00\x01\x20\x04\x00\x00\x00\x0f\xed\xcb\xa9\x88\x00\x06", 16);
}

static void keys_and_translations(struct kunit *test)
{
	__be64 entry = arbel_mtt_entry(0x123456000);

	KUNIT_EXPECT_EQ(test, arbel_key_to_hw(0x12345678), 0x78123456);
	KUNIT_EXPECT_EQ(test, arbel_key_from_hw(1), 0x100);
	KUNIT_EXPECT_MEMEQ(test, &entry, "\x00\x00\x00\x01\x23\x45\x60\x01", 8);
}

/* The user ABI does not exchange these, so libmthca must come to the same. */
static const struct geometry_case {
	const char *name;
	enum arbel_service service;
	struct ib_qp_cap cap;
	u32 rq_shift, sq_shift, sq_base, bytes;
} geometry_cases[] = {
	{ "smallest", ARBEL_SERVICE_RC, { 1, 1, 1, 1 }, 6, 6, 64, 128 },
	{ "three gathers", ARBEL_SERVICE_RC, { 3, 1, 3, 3 }, 6, 7, 128, 640 },
	{ "datagram", ARBEL_SERVICE_UD, { 100, 500, 1, 4 }, 7, 7, 65536, 81920 },
	{ "inline", ARBEL_SERVICE_UC, { 2, 0, 1, 0, 221 }, 6, 9, 0, 1024 },
};

KUNIT_ARRAY_PARAM_DESC(geometry, geometry_cases, name);

static void queue_geometry(struct kunit *test)
{
	static const struct arbel_wqe_limits limits = { 16384, 27, 496 };
	const struct geometry_case *want = test->param_value;
	struct arbel_qp_layout qp = {};

	KUNIT_ASSERT_EQ(test, arbel_qp_layout(&qp, want->service, &want->cap, &limits), 0);
	KUNIT_EXPECT_EQ(test, qp.rq.shift, want->rq_shift);
	KUNIT_EXPECT_EQ(test, qp.sq.shift, want->sq_shift);
	KUNIT_EXPECT_EQ(test, qp.sq.base, want->sq_base);
	KUNIT_EXPECT_EQ(test, qp.bytes, want->bytes);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_field_of_the_cq_context),
	KUNIT_CASE_PARAM(reading_ignores_reserved_bits, width_gen_params),
	KUNIT_CASE(a_value_too_wide_spares_its_neighbours),
	KUNIT_CASE(a_command_event_is_read),
	KUNIT_CASE(a_mapping_keeps_its_size_under_its_address),
	KUNIT_CASE(keys_and_translations),
	KUNIT_CASE_PARAM(queue_geometry, geometry_gen_params),
	{}
};

static struct kunit_suite suite = { .name = "arbel-layouts", .test_cases = cases };
kunit_test_suite(suite);
