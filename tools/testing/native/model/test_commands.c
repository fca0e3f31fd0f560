// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The command interface, bring-up and teardown, command faults, and control commands. */
#include "core/card.h"
#include "firmware/lifecycle.h"
#include "fixture.h"
#include "pci/bar.h"
#include "queues/eq.h"
#include "transport/mgm.h"
#include "util/engine.h"

#define HCR		0x80680
#define ERROR_BUFFER	0x82a50
#define RESET		0xf0010

static u8 entry[32];

static unsigned int nop(void)
{
	return host_command(host, CMD_NOP, 0, 0);
}

static void post_nop(u16 token)
{
	host_post(host, &(struct cmd){ .opcode = CMD_NOP, .event = true, .token = token });
}

static void reset(void)
{
	host_write(host, CARD_BAR_REGS, RESET, 1);
}

static void firmware_describes_a_real_sinai(void **state)
{
	assert_int_equal(host_command(host, CMD_QUERY_FW, 0, 0), 0);
	assert_memory_equal(host->outbox, "\x05\x04\x00\x01\x00\x00\x00\x02", 8);
	assert_int_equal(get64(host->outbox, 0x40), 0xf0061748);
	assert_int_equal(host_command(host, CMD_ENABLE_LAM, 0, 0), STATUS_NO_LAM);
	host_boot(host);
	assert_int_equal(host_command(host, CMD_QUERY_DEV_LIM, 0, 0), 0);
	assert_int_equal(get32(host->outbox, 0x44), 0x00370347);
	assert_int_equal(get32(host->outbox, 0x34), 0x000f4341);

	assert_true(host_control(host, "set checksum on") && host_control(host, "set windows off"));
	assert_int_equal(host_command(host, CMD_QUERY_DEV_LIM, 0, 0), 0);
	assert_int_equal(get32(host->outbox, 0x44), 0x003603c7);
}

static void bad_commands_are_refused_by_name(void **state)
{
	static const struct {
		u16 opcode;
		u8 status;
		enum rule rule;
	} cases[] = {
		{ 0x123, STATUS_BAD_OP, RULE_cmd_unknown },
		{ 0x002, STATUS_BAD_OP, RULE_cmd_tavor },
		{ CMD_RUN_FW, STATUS_BAD_SYS_STATE, RULE_cmd_order },
		{ CMD_INIT_HCA, STATUS_BAD_SYS_STATE, RULE_cmd_order },
		{ CMD_SW2HW_CQ, STATUS_BAD_SYS_STATE, RULE_cmd_order },
		{ CMD_MAP_FA, STATUS_BAD_PARAM, RULE_mailbox },
		{ CMD_RUN_FW, STATUS_BAD_SYS_STATE, RULE_icm_mapping },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(host_command(host, cases[i].opcode, 0, 0), cases[i].status);
		assert_true(took(cases[i].rule));
	}
	assert_int_equal(host_map(host, CMD_MAP_FA, 0, host->outbox, 1), STATUS_BAD_PARAM);
	assert_true(took(RULE_icm_mapping));
	assert_int_equal(host_command_with(host, CMD_MAP_FA, 0, 1, 0x1000), STATUS_BAD_PARAM);
	assert_true(took(RULE_dma_fault));
	card_write(host->card, CARD_BAR_REGS, HCR, entry, 2);
	assert_true(took(RULE_bad_register));
}

static void bad_tables_are_refused(void **state)
{
	static const u32 cases[][2] = {
		{ 0x054, (HOST_ICM_CQS + 0x1000) | 8 },	/* not aligned */
		{ 0x054, HOST_ICM_MPTS | 8 },		/* on another table */
		{ 0x054, HOST_ICM_CQS | 6 },		/* smaller than its reserved part */
		{ 0x04c, HOST_ICM_RDBS | 11 },		/* over the limit */
		{ 0x0d4, 65 },				/* more hash entries than entries */
		{ 0x00c, 1 },				/* Sinai's key mode */
	};

	host_boot(host);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		host_describe_tables(host);
		put32(host->inbox, cases[i][0], cases[i][1]);
		assert_int_equal(host_command(host, CMD_INIT_HCA, 0, 0), STATUS_BAD_PARAM);
		assert_true(took(RULE_hca_tables));
	}
	assert_int_equal(host_command_with(host, CMD_UNMAP_ICM, 0, 1, HOST_ICM_CQS + 0x1000), 0);
	host_describe_tables(host);
	assert_int_equal(host_command(host, CMD_INIT_HCA, 0, 0), STATUS_BAD_PARAM);
	assert_true(took(RULE_icm_unbacked));
}

static void teardown_returns_every_page(void **state)
{
	assert_int_equal(host_command(host, CMD_QUERY_HCA, 0, 0), 0);
	assert_int_equal(get64(host->outbox, 0x0f0), HOST_ICM_MPTS);
	assert_int_equal(host_command(host, CMD_CLOSE_HCA, 0, 0), 0);
	assert_int_equal(host_figure(host, "stats", "left_at_close"), 1);
	assert_int_equal(host_command_with(host, CMD_UNMAP_ICM, 0, 256, 0), 0);
	assert_int_equal(host_figure(host, "stats", "icm_pages"), 1);
	assert_int_equal(host_command(host, CMD_UNMAP_ICM_AUX, 0, 0), 0);
	assert_int_equal(host_command(host, CMD_UNMAP_FA, 0, 0), 0);
	assert_int_equal(host_figure(host, "stats", "firmware_pages"), 0);
	host_open(host);
}

static void pages_in_use_stay_mapped(void **state)
{
	u64 records = HOST_ICM_RECORDS;
	struct host_ring cq;

	host_create_cq(host, &cq, 2);
	assert_int_equal(host_map(host, CMD_MAP_ICM, records, host->records, 0), 0);
	assert_true(took(RULE_icm_remap));
	assert_int_equal(host_command_with(host, CMD_UNMAP_ICM, 0, 2, records), 0);
	assert_true(took(RULE_icm_in_use) && took(RULE_icm_not_mapped));
	assert_int_equal(host_command_with(host, CMD_UNMAP_ICM, 0, 1, HOST_ICM_CQS + 0x2000), 0);
	assert_true(took(RULE_icm_in_use));
	assert_int_equal(host_command_with(host, CMD_UNMAP_ICM, 0, 1, HOST_ICM_QPS), 0);
	assert_true(took(RULE_icm_in_use));

	assert_true(host_control(host, "fault command MAP_ICM 1 fail"));
	assert_int_equal(host_map(host, CMD_MAP_ICM, records, host->records, 0), STATUS_INTERNAL);
	assert_int_equal(host_command_with(host, CMD_UNMAP_ICM, 0, 1, records), 0);
	assert_false(took(RULE_icm_not_mapped));
}

static void memory_freed_too_early_is_seen(void **state)
{
	struct host_ring cq;

	host_create_cq(host, &cq, 2);
	memset(host->icm + HOST_ICM_CQS + 0x2000, 0xaa, HOST_PAGE);
	assert_int_equal(host_command(host, CMD_HW2SW_CQ, 1, cq.number), 0);
	assert_true(took(RULE_memory_reused));
	host_create_cq(host, &cq, 2);
	assert_true(took(RULE_icm_dirty));

	memset(host->firmware, 0xaa, HOST_PAGE);
	host->unmapped = host->records;
	reset();
	assert_true(took(RULE_memory_reused) && took(RULE_dma_fault));
}

static void memory_is_free_once_mastering_is_off(void **state)
{
	card_master_off(host->card);
	host->master = false;
	memset(host->firmware, 0xaa, HOST_PAGE);
	event_port(host->card, 1, false);
	assert_false(host_take(&host->async, entry));
	host->master = true;
	reset();
	assert_int_equal(card_violations(host->card), 0);
}

static void event_commands_are_limited_and_matched_by_token(void **state)
{
	u32 seen = 0;

	assert_true(host_control(host, "set cmd_us 10"));
	for (u16 token = 0; token < 16; token++)
		post_nop(token);
	assert_false(took(RULE_cmd_flight));
	post_nop(16);
	assert_true(took(RULE_cmd_flight));
	engine_advance(rig->engine, 10 * NSEC_PER_USEC);
	while (host_poll_eq(host, &host->async, entry))
		seen |= (entry[1] == 0x0a) << get32(entry, 4);
	assert_int_equal(seen, 0xffff);

	post_nop(1);
	post_nop(1);
	assert_true(took(RULE_cmd_flight));
}

static void commands_also_come_by_doorbell(void **state)
{
	const u32 words[] = { 0, 0, 0, 0, 0, 0x1234 << 16, 3 << 22 | CMD_NOP, 0 };

	assert_int_equal(host_command(host, CMD_QUERY_FW, 0, 0), 0);
	for (unsigned int i = 0; i < 8; i++)
		host_write(host, CARD_BAR_UAR,
			   get32(host->outbox, 0x64) % CARD_UAR_SIZE + host->outbox[0x51 + 2 * i],
			   words[i]);
	assert_true(host_poll_eq(host, &host->async, entry));
	assert_int_equal(get32(entry, 4), 0x1234);
}

static void the_nth_command_fails(void **state)
{
	assert_true(host_control(host, "fault command any 2 fail"));
	assert_true(host_control(host, "fault command query_fw every fail 0x06"));
	assert_int_equal(nop(), 0);
	assert_int_equal(nop(), STATUS_INTERNAL);
	assert_int_equal(nop(), 0);
	assert_int_equal(host_command(host, CMD_QUERY_FW, 0, 0), STATUS_BUSY);
	assert_int_equal(host_command(host, CMD_QUERY_FW, 0, 0), STATUS_BUSY);
	assert_int_equal(host_figure(host, "stats", "commands_faulted"), 3);
	assert_true(host_control(host, "fault clear"));
	assert_int_equal(host_command(host, CMD_QUERY_FW, 0, 0), 0);
}

static void teardown_commands_refuse_or_misreport(void **state)
{
	struct host_ring cq;

	assert_true(host_control(host, "fault command teardown every fail 6"));
	host_create_cq(host, &cq, 2);
	assert_int_equal(host_command_with(host, CMD_MAP_EQ, 0, 1, 2), 0);
	assert_int_equal(host_command_with(host, CMD_MAP_EQ, 0, BIT(31) | 1, 2), STATUS_BUSY);
	assert_int_equal(host_command(host, CMD_HW2SW_CQ, 0, cq.number), STATUS_BUSY);
	assert_int_equal(host_figure(host, "stats", "cqs"), 1);

	assert_true(host_control(host, "fault clear"));
	assert_true(host_control(host, "fault command teardown 1 misreport"));
	assert_int_equal(host_command(host, CMD_HW2SW_CQ, 0, cq.number), STATUS_INTERNAL);
	assert_int_equal(host_figure(host, "stats", "cqs"), 0);
}

static void a_board_with_memory_takes_both_opcodes(void **state)
{
	static const u16 opcodes[] = { 0xff7, 0x002 };

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		assert_true(host_control(host, "set local_memory %s", i ? "hidden" : "on"));
		assert_int_equal(host_command(host, CMD_ENABLE_LAM, 0, 0), 0);
		assert_int_equal(get64(host->outbox, 0) + (128 << 20) - 1, get64(host->outbox, 8));
		assert_int_equal(get32(host->outbox, 0x10), i << 4);
		host_boot(host);
		assert_int_equal(host_command(host, opcodes[i], 0, 0), STATUS_BAD_SYS_STATE);
		assert_true(took(RULE_cmd_order));
		assert_int_equal(host_command(host, CMD_UNMAP_FA, 0, 0), 0);
		assert_int_equal(host_command(host, opcodes[i], 0, 0), 0);
		assert_int_equal(host_figure(host, "stats", "lam_enabled"), 0);
	}
}

static void commands_hang_or_end_late(void **state)
{
	assert_true(host_control(host, "fault command any 1 late 50"));
	assert_int_equal(host_command(host, CMD_QUERY_FW, 0, 0), HOST_BUSY);
	engine_advance(rig->engine, 49 * NSEC_PER_MSEC);
	assert_int_equal(get32(host->outbox, 0), 0);
	engine_advance(rig->engine, NSEC_PER_MSEC);
	assert_int_equal(host_status(host), 0);
	assert_int_not_equal(get32(host->outbox, 0), 0);

	assert_true(host_control(host, "fault command any 1 hang"));
	assert_int_equal(nop(), HOST_BUSY);
	engine_advance(rig->engine, 100 * NSEC_PER_SEC);
	assert_int_equal(nop(), HOST_BUSY);
	assert_true(took(RULE_hcr_busy));
	assert_true(host_control(host, "fault clear"));
	assert_int_equal(host_status(host), 0);

	assert_true(host_control(host, "fault go-stuck"));
	assert_int_equal(host_status(host), HOST_BUSY);
	reset();
	assert_int_equal(nop(), 0);
}

static void only_a_reset_revives_a_dead_card(void **state)
{
	assert_true(host_control(host, "set fatal_event on"));
	assert_true(host_control(host, "fault catastrophic 5"));
	assert_true(host_take(&host->async, entry) && entry[1] == 0x08);
	assert_int_equal(host_read(host, CARD_BAR_REGS, ERROR_BUFFER) >> 24, 5);
	assert_int_equal(nop(), HOST_BUSY);
	reset();
	assert_int_equal(host_read(host, CARD_BAR_REGS, ERROR_BUFFER), 0);
	host_open(host);

	assert_true(host_control(host, "fault remove"));
	reset();
	assert_int_equal(host_read(host, CARD_BAR_REGS, HCR + 0x18), 0xffffffff);
	assert_true(host_control(host, "fault clear"));
	host_open(host);
}

static void multicast_chains_are_followed(void **state)
{
	const u8 gids[2][16] = { { 0xff, 1 }, { 0xff, 2 } };
	u32 qpns[MGM_MAX_QPS];

	assert_true(host_control(host, "set mgm_hash collide"));
	memcpy(host->inbox, gids[1], 16);
	assert_int_equal(host_command(host, CMD_MGID_HASH, 0, 0), 0);
	assert_int_equal(host->result, 0);
	for (u32 i = 0; i < 2; i++) {
		put32(host->inbox, 0, i ? 0 : 40 << 6);
		memcpy(host->inbox + 0x10, gids[i], 16);
		put32(host->inbox, 0x20, BIT(31) | (0x500 + i));
		assert_int_equal(host_command(host, CMD_WRITE_MGM, 0, 40 * i), 0);
	}
	assert_int_equal(mgm_members(host->card, gids[1], qpns), 1);
	assert_int_equal(qpns[0], 0x501);

	put32(host->inbox, 0, 40 << 6);
	assert_int_equal(host_command(host, CMD_WRITE_MGM, 0, 40), 0);
	assert_int_equal(mgm_members(host->card, gids[1], qpns), 0);
	assert_true(took(RULE_mgm_entry));
	assert_int_equal(host_command(host, CMD_READ_MGM, 0, 64), STATUS_BAD_INDEX);
	assert_true(took(RULE_mgm_entry));
}

static void declared_violations_do_not_count(void **state)
{
	assert_true(host_control(host, "expect CMD_UNKNOWN"));
	assert_true(host_control(host, "exceptions stock"));
	host_command(host, 0x123, 0, 0);
	assert_int_equal(host_command_with(host, CMD_UNMAP_ICM, 0, 1, HOST_ICM_UARS), 0);
	assert_int_equal(card_violations(host->card), 0);
	assert_true(host_control(host, "expect none"));
	host_command(host, 0x123, 0, 0);
	assert_int_equal(card_violations(host->card), 1);
	host->card->broken[RULE_cmd_unknown] = 1;
	assert_true(took(RULE_cmd_unknown));
}

static void bad_control_commands_name_their_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "set nonsense 1", "no switch 'nonsense'" },
		{ "set arm_sn sideways", "differs|next|ignored" },
		{ "set intapin 64", "from 0 to 63" },
		{ "set intapin -1", "from 0 to 63" },
		{ "set intapin", "SWITCH VALUE" },
		{ "expect nothing", "no rule 'nothing'" },
		{ "cq 5", "no CQ 5" },
		{ "fault", "go-stuck" },
		{ "fault command FLY 1 fail", "no command 'FLY'" },
		{ "fault command any 0 fail", "counts from 1" },
		{ "fault command any 1 late", "milliseconds" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_false(host_control(host, "%s", cases[i][0]));
		assert_non_null(strstr(host->reply, cases[i][1]));
	}
	assert_true(host_control(host, "SET Arm_SN Next") && host_control(host, "get arm_sn"));
	assert_string_equal(host->reply, " arm_sn=next");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		COLD_SINAI_TEST(firmware_describes_a_real_sinai),
		COLD_TEST(bad_commands_are_refused_by_name),
		COLD_TEST(bad_tables_are_refused),
		OPEN_TEST(teardown_returns_every_page),
		OPEN_TEST(pages_in_use_stay_mapped),
		OPEN_TEST(memory_freed_too_early_is_seen),
		OPEN_TEST(memory_is_free_once_mastering_is_off),
		OPEN_TEST(event_commands_are_limited_and_matched_by_token),
		OPEN_TEST(commands_also_come_by_doorbell),
		COLD_TEST(the_nth_command_fails),
		OPEN_TEST(teardown_commands_refuse_or_misreport),
		COLD_TEST(a_board_with_memory_takes_both_opcodes),
		COLD_TEST(commands_hang_or_end_late),
		OPEN_TEST(only_a_reset_revives_a_dead_card),
		OPEN_TEST(multicast_chains_are_followed),
		OPEN_TEST(declared_violations_do_not_count),
		COLD_TEST(bad_control_commands_name_their_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
