// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tavor mode: bring-up, the DDR, and the doorbells and registers of CQs and EQs. */
#include "fixture.h"
#include "pci/bar.h"
#include "queues/cqe.h"

#define MIB		BIT(20)
#define ECR		0x80704
#define CLEAR_ECR	0x8070c
#define INTAPIN		14

enum { CQ_ADVANCE = 1, CQ_NEXT, CQ_SOLICITED, CQ_SET, CQ_SEVERAL };
enum { EQ_ADVANCE = 1, EQ_ARM, EQ_DISARM, EQ_SET, EQ_STAY };

static struct host_ring cq;
static u8 entry[32];

static void set_switch(const char *setting)
{
	assert_true(host_control(host, "set %s", setting));
}

static u64 cq_figure(const char *key)
{
	char command[16];

	snprintf(command, sizeof(command), "cq %u", cq.number);
	return host_figure(host, command, key);
}

static void complete(unsigned int count)
{
	while (count--)
		assert_true(cq_complete(host->card, cq.number, &(struct completion){}));
}

static void test_firmware_describes_the_ddr(void **state)
{
	assert_int_equal(host_command(host, CMD_QUERY_DDR, 0, 0), STATUS_BAD_SYS_STATE);
	assert_true(took(RULE_cmd_order));
	assert_int_equal(host_command(host, CMD_MAP_FA, 0, 1), STATUS_BAD_OP);
	assert_true(took(RULE_cmd_memfree));

	set_switch("noise on");
	set_switch("ddr_syndrome 5");
	assert_int_equal(host_command(host, CMD_SYS_EN, 0, 0), 7);
	assert_int_equal(host->result & 0x3ff, 5 << 6);
	set_switch("ddr_syndrome 0");
	set_switch("ddr hidden");
	set_switch("ddr_mib 256");
	host_boot(host);
	assert_int_equal(host->ddr, 0xfce0000000);
	assert_int_equal(get64(host->outbox, 0x08), 0xfcefffffff);
	assert_true(get(host->outbox, 0x10, 4, 4));
	assert_int_equal(host_command(host, CMD_QUERY_FW, 0, 0), 0);
	assert_int_equal(get64(host->outbox, 0x20), 0xfcf0000000 - 6 * MIB);
	assert_int_equal(get64(host->outbox, 0x28), 0xfcefffffff);
	host_write(host, CARD_BAR_MEMORY, 0, 0);
	assert_true(took(RULE_bad_register));
}

static void test_hidden_ddr_may_start_at_address_0(void **state)
{
	set_switch("ddr hidden");
	set_switch("ddr_hidden_at zero");
	host_boot(host);
	assert_int_equal(host->ddr, 0);
	assert_int_equal(get64(host->outbox, 0x08), 128 * MIB - 1);
	host_describe_tables(host);
	assert_int_equal(host_command(host, CMD_INIT_HCA, 0, 0), 0);
}

static void test_firmware_offers_the_static_rates_that_are_set(void **state)
{
	assert_int_equal(host_command(host, CMD_QUERY_DEV_LIM, 0, 0), 0);
	assert_int_equal(get(host->outbox, 0x3c, 31, 16), 0xf);
	set_switch("static_rates 3");
	assert_int_equal(host_command(host, CMD_QUERY_DEV_LIM, 0, 0), 0);
	assert_int_equal(get(host->outbox, 0x3c, 31, 16), 3);
}

static void test_tables_lie_in_the_ddr_below_firmware_and_apart(void **state)
{
	const u64 offsets[] = { -MIB, 122 * MIB, 128 * MIB, HOST_ICM_QPS, HOST_ICM_CQS + 64 };

	host_boot(host);
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		host_describe_tables(host);
		put64(host->inbox, 0x50, host->ddr + offsets[i] + 8);
		assert_int_equal(host_command(host, CMD_INIT_HCA, 0, 0), STATUS_BAD_PARAM);
		assert_true(took(RULE_hca_tables));
	}
	host_describe_tables(host);
	put64(host->inbox, 0x50, host->ddr + 122 * MIB - 256 * 64 + 8);
	assert_int_equal(host_command(host, CMD_INIT_HCA, 0, 0), 0);
}

static void test_the_host_may_touch_neither_contexts_nor_firmware(void **state)
{
	host_write(host, CARD_BAR_MEMORY, HOST_ICM_CQS + 8, 0);
	assert_true(took(RULE_ddr_access));
	host_write(host, CARD_BAR_MEMORY, 122 * MIB, 0);
	assert_true(took(RULE_ddr_access));

	host_write(host, CARD_BAR_MEMORY, 2 * MIB, 0x11223344);
	assert_int_equal(host_read(host, CARD_BAR_MEMORY, 2 * MIB), 0x11223344);
	assert_true(mem_read(host->card, host->key, HOST_PD, MEM_LOCAL_READ, host->ddr + 2 * MIB,
			     entry, 4));
	assert_int_equal(get32(entry, 0), 0x11223344);
	set_switch("ddr_reads off");
	assert_int_equal(host_read(host, CARD_BAR_MEMORY, 2 * MIB), UINT32_MAX);
}

static void test_both_ways_of_writing_translations_reach_one_table(void **state)
{
	u8 *pages = host_alloc(host, 2 * HOST_PAGE), byte;
	u32 key = host_describe_region(host, pages, 0, 1, HOST_PD, HOST_ALL_RIGHTS);
	u64 mtt = get64(host->inbox, 0x2c);

	pages[0] = 1;
	pages[HOST_PAGE] = 2;
	set_switch("tpt_cache off");
	assert_int_equal(host_command(host, CMD_SW2HW_MPT, 0, key & 0xff), 0);
	assert_true(mem_read(host->card, key, HOST_PD, MEM_LOCAL_READ, 0, &byte, 1) && byte == 1);
	put64(host->inbox, 0, mtt);
	put64(host->inbox, 16, host_address(host, pages + HOST_PAGE) | 1);
	assert_int_equal(host_command(host, CMD_WRITE_MTT, 0, 1), 0);
	assert_true(mem_read(host->card, key, HOST_PD, MEM_LOCAL_READ, 0, &byte, 1) && byte == 2);
	assert_int_equal(host_figure(host, "stats", "regions"), 2);

	/* The first sixteen segments are firmware's. */
	key = host_describe_region(host, pages, 0, 1, HOST_PD, HOST_ALL_RIGHTS);
	put64(host->inbox, 0x2c, host->ddr + HOST_ICM_MTTS + 15 * 64);
	assert_int_equal(host_command(host, CMD_SW2HW_MPT, 0, key & 0xff), STATUS_BAD_SEGMENT);
	assert_true(took(RULE_mpt_entry));
}

static void test_increments_free_entries_and_none_may_be_too_large(void **state)
{
	host_create_cq(host, &cq, 2);
	for (int lap = 0; lap < 3; lap++) {
		complete(3);
		while (host_take(&cq, entry))
			;
		host_ring_cq(host, &cq, CQ_ADVANCE, 2);
	}
	assert_int_equal(host_command(host, CMD_QUERY_CQ, 0, cq.number), 0);
	assert_int_equal(get64(host->outbox, 0x28), 1ULL << 32 | 1);

	/* What a driver rings if it counts from 1, or has freed nothing. */
	complete(1);
	host_ring_cq(host, &cq, CQ_ADVANCE, 1);
	assert_true(took(RULE_cq_counter));
	host_create_cq(host, &cq, 2);
	host_ring_cq(host, &cq, CQ_ADVANCE, UINT32_MAX);
	assert_true(took(RULE_cq_counter));
	host_ring_cq(host, &cq, 0x12, 0);
	assert_true(took(RULE_cq_doorbell));
}

static void test_a_fired_cq_takes_no_arm_until_it_is_disarmed(void **state)
{
	host_create_cq(host, &cq, 4);
	host_ring_cq(host, &cq, CQ_NEXT, -1);
	assert_int_equal(cq_figure("st"), 1);
	complete(1);
	host_ring_cq(host, &cq, CQ_NEXT, -1);
	host_ring_eq(host, &host->completions, EQ_DISARM, cq.number);
	assert_int_equal(cq_figure("st"), 0);
	complete(1);
	assert_int_equal(cq_figure("events"), 1);

	set_switch("arm_fired remembered");
	host_ring_cq(host, &cq, CQ_NEXT, -1);
	assert_int_equal(cq_figure("st"), 0xa);
	host_ring_cq(host, &cq, CQ_SOLICITED, -1);
	host_ring_eq(host, &host->completions, EQ_DISARM, cq.number);
	assert_int_equal(cq_figure("st"), 4);
	host_ring_eq(host, &host->completions, EQ_DISARM, cq.number);
	assert_int_equal(cq_figure("st"), 4);
	set_switch("disarm_armed disarms");
	host_ring_eq(host, &host->completions, EQ_DISARM, cq.number);
	assert_int_equal(cq_figure("st"), 0);
	host_ring_eq(host, &host->completions, EQ_DISARM, 0xffffff);
}

static void test_a_missing_disarm_breaks_a_rule(void **state)
{
	host_create_cq(host, &cq, 4);
	host_ring_cq(host, &cq, CQ_NEXT, -1);
	complete(1);
	assert_true(host_poll_eq(host, &host->completions, entry));
	host_ring_cq(host, &cq, CQ_NEXT, -1);
	assert_true(took(RULE_cq_disarm));
}

static void test_arming_for_several_entries(void **state)
{
	for (int from_producer = 0; from_producer < 2; from_producer++) {
		set_switch(from_producer ? "arm_n_from producer" : "arm_n_from consumer");
		host_create_cq(host, &cq, 4);
		complete(1);
		host_ring_cq(host, &cq, CQ_SEVERAL, 3);
		complete(1 + from_producer);
		assert_int_equal(cq_figure("events"), 0);
		complete(1);
		assert_int_equal(cq_figure("events"), 1);
	}
}

/* Seven entries have passed through a ring of four, and two more are unpolled. */
static void resize_after_a_lap(u8 op, struct host_ring *larger)
{
	host_create_cq(host, &cq, 2);
	for (int i = 0; i < 7; i++) {
		complete(1);
		assert_true(host_poll_cq(host, &cq, entry));
	}
	complete(2);
	host_describe_ring(host, larger, 4);
	assert_int_equal(host_command(host, CMD_RESIZE_CQ, op, cq.number), 0);
}

static void test_a_resize_carries_over_the_reduced_index(void **state)
{
	struct host_ring larger;

	resize_after_a_lap(1, &larger);
	assert_int_equal(cq_figure("consumer"), 15);
	complete(1);
	assert_false(larger.entries[1 * 32 + 31] & 0x80);

	resize_after_a_lap(0, &larger);
	assert_int_equal(host->result >> 32, 2);
	assert_int_equal(cq_figure("consumer"), 0);
}

static void test_the_ecr_names_the_eqs_that_interrupted(void **state)
{
	struct host_ring eq;

	host_write(host, CARD_BAR_REGS, CLEAR_ECR, ~0);
	host_create_eq(host, &eq, 5, 3, INTAPIN);
	assert_true(host_control(host, "fault eqe 5 0"));
	assert_true(host->intx);
	assert_int_equal(host_read(host, CARD_BAR_REGS, ECR), BIT(5));
	host_write(host, CARD_BAR_REGS, CLEAR_ECR, BIT(5));
	assert_int_equal(host_read(host, CARD_BAR_REGS, ECR), 0);
	assert_true(host_poll_eq(host, &eq, entry));
	host_arm_eq(host, &eq);

	set_switch("intx_overtakes on");
	assert_true(host_control(host, "fault eqe 5 0"));
	assert_int_equal(host_read(host, CARD_BAR_REGS, ECR), BIT(5));
	assert_false(host_poll_eq(host, &eq, entry));
	host_write(host, CARD_BAR_REGS, CLEAR_ECR, BIT(5));
	host_arm_eq(host, &eq);
	assert_int_equal(host_read(host, CARD_BAR_REGS, ECR), BIT(5));
	assert_true(host_poll_eq(host, &eq, entry));
}

static void test_a_message_may_set_no_bit_in_the_ecr(void **state)
{
	for (int sets = 0; sets < 2; sets++) {
		set_switch(sets ? "ecr_with_msix on" : "ecr_with_msix off");
		host_write(host, CARD_BAR_REGS, CLEAR_ECR, ~0);
		assert_true(host_control(host, "fault eqe %u 0", host->async.number));
		assert_int_equal(host->interrupts[0], 1 + sets);
		assert_int_equal(host_read(host, CARD_BAR_REGS, ECR), sets << host->async.number);
		assert_true(host_poll_eq(host, &host->async, entry));
		host_arm_eq(host, &host->async);
	}
}

static void test_an_eq_takes_only_its_own_doorbells(void **state)
{
	host_ring_eq(host, &host->async, EQ_SET, host->async.size);
	assert_true(took(RULE_eq_doorbell));
	host_ring_eq(host, &host->async, EQ_ADVANCE, 0);
	assert_true(took(RULE_eq_counter));
	put64(entry, 0, (u64)(EQ_ARM << 24 | host->async.number) << 32);
	card_write(host->card, CARD_BAR_UAR, 3 * HOST_PAGE + 0x28, entry, 8);
	assert_true(took(RULE_eq_doorbell));
	host_write(host, CARD_BAR_REGS, 0x6174c, 2);
	assert_true(took(RULE_bad_register));
}

static void test_only_what_stock_rings_is_proven(void **state)
{
	host_create_cq(host, &cq, 4);
	set_switch("only_proven on");
	complete(1);
	host_ring_cq(host, &cq, CQ_SEVERAL, 1);
	host_ring_cq(host, &cq, CQ_NEXT, 15);
	host_ring_cq(host, &cq, CQ_SET, 1);
	host_ring_eq(host, &host->completions, EQ_STAY, 0);
	host_read(host, CARD_BAR_MEMORY, 2 * MIB);
	assert_int_equal(host_command(host, CMD_WRITE_MTT, 0, 1), STATUS_BAD_OP);
	assert_int_equal(cq_figure("events") + cq_figure("consumer"), 0);
	assert_int_equal(host_figure(host, "stats", "mishandled"), 6);

	host_ring_cq(host, &cq, CQ_NEXT, -1);
	assert_int_equal(cq_figure("events"), 1);
	set_switch("ddr hidden");
	put64(host->inbox, 0, host->ddr + HOST_ICM_MTTS + 16 * 64);
	assert_int_equal(host_command(host, CMD_WRITE_MTT, 0, 1), 0);
	assert_int_equal(host_figure(host, "stats", "mishandled"), 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TAVOR_TEST(test_firmware_describes_the_ddr, cold_rig),
		TAVOR_TEST(test_hidden_ddr_may_start_at_address_0, cold_rig),
		TAVOR_TEST(test_firmware_offers_the_static_rates_that_are_set, open_rig),
		TAVOR_TEST(test_tables_lie_in_the_ddr_below_firmware_and_apart, cold_rig),
		TAVOR_TEST(test_the_host_may_touch_neither_contexts_nor_firmware, open_rig),
		TAVOR_TEST(test_both_ways_of_writing_translations_reach_one_table, open_rig),
		TAVOR_TEST(test_increments_free_entries_and_none_may_be_too_large, open_rig),
		TAVOR_TEST(test_a_fired_cq_takes_no_arm_until_it_is_disarmed, open_rig),
		TAVOR_TEST(test_a_missing_disarm_breaks_a_rule, open_rig),
		TAVOR_TEST(test_arming_for_several_entries, open_rig),
		TAVOR_TEST(test_a_resize_carries_over_the_reduced_index, open_rig),
		TAVOR_TEST(test_the_ecr_names_the_eqs_that_interrupted, open_rig),
		TAVOR_TEST(test_a_message_may_set_no_bit_in_the_ecr, open_rig),
		TAVOR_TEST(test_an_eq_takes_only_its_own_doorbells, open_rig),
		TAVOR_TEST(test_only_what_stock_rings_is_proven, open_rig),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
