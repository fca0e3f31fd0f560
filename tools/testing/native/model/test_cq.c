// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CQ contexts and entries, overrun, resizing, and the faults that forge entries. */
#include "fixture.h"
#include "memory/mem.h"
#include "queues/cq.h"
#include "queues/cqe.h"

static struct host_ring cq;
static u8 entry[32];

static bool complete(u32 tag)
{
	return cq_complete(host->card, cq.number, &(struct completion){ .byte_count = tag });
}

static void fill(u32 first, u32 count)
{
	for (u32 i = 0; i < count; i++)
		assert_true(complete(first + i));
}

static void expect_entries(struct host_ring *ring, u32 first, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		assert_true(host_poll_cq(host, ring, entry));
		assert_int_equal(get32(entry, 0x14), first + i);
	}
	assert_false(host_take(ring, entry));
}

static void expect_one_error(u8 syndrome, u8 status)
{
	assert_true(host_poll_eq(host, &host->async, entry));
	assert_int_equal(get32(entry, 0x00), 0x00040000);
	assert_int_equal(get32(entry, 0x04), cq.number);
	assert_int_equal(get32(entry, 0x0c), syndrome);
	assert_false(host_take(&host->async, entry));
	assert_int_equal(host_command(host, CMD_HW2SW_CQ, 0, cq.number), 0);
	assert_int_equal(host->outbox[0] >> 4, status);
}

static unsigned int resize(struct host_ring *new, unsigned int log_size)
{
	*new = cq;
	host_describe_ring(host, new, log_size);
	return host_command(host, CMD_RESIZE_CQ, 1, cq.number);
}

static void entries_have_the_documented_bytes(void **state)
{
	host_create_cq(host, &cq, 2);
	assert_true(cq_complete(host->card, cq.number, &(struct completion){
		.qpn = 0xabcdef, .checksum = 0x1234, .source_qpn = 0x010203, .sl = 9, .ip_ok = true,
		.grh = true, .path_bits = 5, .source_lid = 0x0708, .immediate = 0xdeadbeef,
		.has_immediate = true, .byte_count = 296, .wqe_addr = 0x1040, .wqe_units = 3,
		.opcode = 0x65
	}));
	assert_memory_equal(cq.entries,
			    "\x00\xab\xcd\xef\x12\x00\x00\x00\x34\x01\x02\x03\x91\x85\x07\x08"
			    "\xde\xad\xbe\xef\x00\x00\x01\x28\x00\x00\x10\x43\x65\x00\x00\x00", 32);

	assert_true(host_control(host, "set vendor_code 0x77"));
	assert_true(cq_complete(host->card, cq.number, &(struct completion){
		.qpn = 0x404, .wqe_addr = 0x80, .send = true, .syndrome = SYNDROME_RETRIES
	}));
	assert_memory_equal(cq.entries + 32,
			    "\x00\x00\x04\x04\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
			    "\x15\x77\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80\xff\x00\x00\x00", 32);
	assert_int_equal(host_command(host, CMD_DIAG_RPRT, 2, 0), 0);
	assert_int_equal(get32(host->outbox, 0x5c), 1);
}

static void the_context_reads_back(void **state)
{
	u8 expected[64];

	host->next_cqn |= 0xabc000;
	host_describe_cq(host, &cq, 3);
	memcpy(expected, host->inbox, sizeof(expected));
	assert_int_equal(host_command(host, CMD_SW2HW_CQ, 0, cq.number), 0);
	fill(0, 2);
	expect_entries(&cq, 0, 2);
	fill(2, 1);

	put32(expected, 0x28, 2);
	put32(expected, 0x2c, 3);
	put32(expected, 0x30, 0xabc080);
	assert_int_equal(host_command(host, CMD_QUERY_CQ, 0, cq.number), 0);
	assert_memory_equal(host->outbox, expected, sizeof(expected));
	assert_int_equal(host_command(host, CMD_QUERY_CQ, 0, 0x80), STATUS_BAD_RES_STATE);
	assert_true(took(RULE_ownership));
}

static void a_ring_holds_one_less_than_its_size(void **state)
{
	for (int full = 0; full < 2; full++) {
		assert_true(host_control(host, "set cq_compare %d", full));
		host_create_cq(host, &cq, 3);
		for (u32 lap = 0; lap < 3; lap++) {
			fill(lap, 7);
			expect_entries(&cq, lap, 7);
		}
		fill(0, 7);
		assert_false(complete(7));
		expect_entries(&cq, 0, 7);
		assert_false(complete(8));
		assert_false(host_take(&cq, entry));
		expect_one_error(1, 9);
	}
}

static void polled_entries_count_until_published(void **state)
{
	host_create_cq(host, &cq, 2);
	fill(0, 3);
	assert_true(host_take(&cq, entry));
	assert_false(complete(3));
	expect_one_error(1, 9);
}

static void switches_change_what_follows_an_overrun(void **state)
{
	assert_true(host_control(host, "set cq_error_qps continue"));
	assert_true(host_control(host, "set cq_error_events each"));
	host_create_cq(host, &cq, 1);
	fill(0, 3);
	assert_true(host_poll_eq(host, &host->async, entry));
	expect_one_error(1, 9);
}

static void a_lost_ring_is_an_access_error(void **state)
{
	u32 key;

	host_describe_cq(host, &cq, 2);
	memcpy(host->outbox, host->inbox, 64);
	memset(host->inbox, 0, 64);
	key = host_region(host, cq.entries, host_address(host, cq.entries), 128, HOST_PD,
			  MEM_LOCAL_WRITE);
	memcpy(host->inbox, host->outbox, 64);
	put32(host->inbox, 0x1c, key);
	assert_int_equal(host_command(host, CMD_SW2HW_CQ, 0, cq.number), 0);
	fill(0, 1);
	assert_int_equal(host_command(host, CMD_HW2SW_MPT, 1, host_mpt_index(host, key)), 0);
	assert_false(complete(1));
	expect_one_error(2, 0xa);
}

static void ignoring_overrun_overwrites_and_forbids_records(void **state)
{
	host_describe_cq(host, &cq, 2);
	put(host->inbox, 0, 17, 17, 1);
	assert_int_equal(host_command(host, CMD_SW2HW_CQ, 0, cq.number), 0);
	fill(0, 8);
	host_arm_cq(host, &cq, 2, 1, 0);
	assert_true(took(RULE_cq_ignores_overrun));
	expect_entries(&cq, 4, 4);
	assert_int_equal(host_command(host, CMD_HW2SW_CQ, 1, cq.number), 0);
	assert_true(took(RULE_cq_ignores_overrun));
}

static void ring_rules_are_named(void **state)
{
	host_create_cq(host, &cq, 2);
	fill(0, 3);
	host_set_record(host, cq.consumer_record, 3);
	fill(3, 2);
	assert_true(took(RULE_cq_owner));
	memset(cq.entries, 0x80, 4 * 32);
	host_set_record(host, cq.consumer_record, 9);
	fill(5, 2);
	assert_true(took(RULE_cq_counter));

	assert_true(cq_hold(host->card, cq.number));
	assert_int_equal(host_command(host, CMD_HW2SW_CQ, 1, cq.number), 0);
	assert_true(took(RULE_cq_in_use));
}

static void bad_contexts_are_named(void **state)
{
	static const struct {
		u32 offset, value;
		enum rule rule;
		u8 status;
	} cases[] = {
		{ 0x00, 3 << 18, RULE_reserved_bits, STATUS_OK },
		{ 0x00, 0, RULE_cq_translated, STATUS_OK },
		{ 0x10, 0, RULE_cq_error_eq, STATUS_OK },
		{ 0x10, 2, RULE_cq_error_eq, STATUS_OK },
		{ 0x0c, 18 << 24 | HOST_UAR, RULE_cq_context, STATUS_OVER_LIMIT },
		{ 0x0c, 2 << 24, RULE_reserved_entry, STATUS_BAD_RESOURCE },
		{ 0x0c, 2 << 24 | 4, RULE_record_index, STATUS_BAD_INDEX },
		{ 0x0c, 3 << 24 | HOST_UAR, RULE_cq_owner, STATUS_OK },
		{ 0x14, 9, RULE_cq_context, STATUS_OK },
		{ 0x18, HOST_PD + 1, RULE_cq_context, STATUS_OK },
		{ 0x34, 512, RULE_icm_unbacked, STATUS_BAD_RESOURCE },
		{ 0x38, 1024, RULE_record_index, STATUS_BAD_INDEX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		host_describe_cq(host, &cq, 2);
		put32(host->inbox, cases[i].offset, cases[i].value);
		assert_int_equal(host_command(host, CMD_SW2HW_CQ, 0, cq.number), cases[i].status);
		assert_true(took(cases[i].rule));
	}
	host_describe_cq(host, &cq, 2);
	assert_int_equal(host_command(host, CMD_SW2HW_CQ, 0, 127), STATUS_BAD_RESOURCE);
	assert_true(took(RULE_reserved_entry));
}

static void a_resize_copies_nothing_and_keeps_the_arm(void **state)
{
	struct host_ring new;

	host_create_cq(host, &cq, 2);
	fill(0, 3);
	expect_entries(&cq, 0, 3);
	fill(3, 2);
	host_arm_cq(host, &cq, 1, 1, 3);
	assert_int_equal(resize(&new, 4), 0);
	assert_false(host_take(&new, entry));

	assert_true(cq_complete(host->card, cq.number,
				&(struct completion){ .byte_count = 5, .solicited = true }));
	assert_true(host_poll_eq(host, &host->completions, entry));
	fill(6, 12);
	assert_false(complete(18));
	expect_entries(&cq, 3, 2);
	new.consumer = 5;
	expect_entries(&new, 5, 13);
	expect_one_error(1, 9);
}

static void a_refused_resize_leaves_the_old_ring(void **state)
{
	struct host_ring new;

	host_create_cq(host, &cq, 4);
	fill(0, 3);
	assert_true(host_control(host, "set resize_spare 1"));
	assert_int_equal(resize(&new, 2), STATUS_BAD_SIZE);
	assert_true(host_control(host, "set resize_spare default"));
	fill(3, 1);
	assert_int_equal(resize(&new, 2), STATUS_BAD_SIZE);
	assert_int_equal(host_command(host, CMD_RESIZE_CQ, 0, cq.number), STATUS_BAD_OP);
	assert_true(took(RULE_cmd_unknown));
	fill(4, 1);
	expect_entries(&cq, 0, 5);
	fill(5, 3);
	assert_int_equal(resize(&new, 2), 0);
}

static void the_rings_can_change_after_any_entry(void **state)
{
	struct host_ring new;

	assert_true(host_control(host, "set resize_before_us 1000"));
	assert_true(host_control(host, "set resize_after_us 1000"));
	for (u32 before = 1; before < 7; before++) {
		assert_true(host_control(host, "set resize_before_cqes %u", before));
		host_create_cq(host, &cq, 3);
		assert_int_equal(resize(&new, 4), HOST_BUSY);
		fill(0, 7);
		expect_entries(&cq, 0, before);
		new.consumer = before;
		expect_entries(&new, before, 7 - before);
		assert_int_equal(host_status(host), HOST_BUSY);
		engine_advance(rig->engine, NSEC_PER_MSEC);
		assert_int_equal(host_status(host), 0);
	}
}

static void entries_can_be_forged(void **state)
{
	host_create_cq(host, &cq, 3);
	assert_true(host_control(host, "fault corrupt-cqe %u 2 qpn 0x999", cq.number));
	fill(0, 3);
	assert_true(host_control(host, "fault cqe %u 0x777", cq.number));
	for (u32 i = 0; i < 4; i++)
		assert_int_equal(get32(cq.entries, 32 * i), i == 1 ? 0x999 : i == 3 ? 0x777 : 0);
	assert_true(host_control(host, "fault cq-error %u access", cq.number));
	expect_one_error(2, 0xa);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OPEN_TEST(entries_have_the_documented_bytes),
		OPEN_TEST(the_context_reads_back),
		OPEN_TEST(a_ring_holds_one_less_than_its_size),
		OPEN_TEST(polled_entries_count_until_published),
		OPEN_TEST(switches_change_what_follows_an_overrun),
		OPEN_TEST(a_lost_ring_is_an_access_error),
		OPEN_TEST(ignoring_overrun_overwrites_and_forbids_records),
		OPEN_TEST(ring_rules_are_named),
		OPEN_TEST(bad_contexts_are_named),
		OPEN_TEST(a_resize_copies_nothing_and_keeps_the_arm),
		OPEN_TEST(a_refused_resize_leaves_the_old_ring),
		OPEN_TEST(the_rings_can_change_after_any_entry),
		OPEN_TEST(entries_can_be_forged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
