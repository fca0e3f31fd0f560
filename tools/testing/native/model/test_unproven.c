// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What mthca never does: the rules against it, and what only_proven makes of it in each manner. */
#include "firmware/lifecycle.h"
#include "memory/icm.h"
#include "memory/mem.h"
#include "queues/cq.h"
#include "queues/cqe.h"
#include "traffic.h"

#define LARGE_PAGE	(8 * HOST_PAGE)
#define COMMAND_EVENT	BIT(0x0a)
#define ERROR_BUFFER	0x82a50
#define NO_RULE		RULE_COUNT

static struct host_ring ring;

static void mishandle(const char *manner)
{
	assert_true(host_control(host, "set only_proven %s", manner));
}

/* The rig's own bring-up departs from mthca's, so the switch is set only for the step on trial. */
static void reopen(void)
{
	mishandle("off");
	card_reset(host->card);
	memset(host->memory, 0, host->used);
	host->used = 2 * HOST_PAGE;
	host_open(host);
}

static unsigned int send_diag(void)
{
	return host_command(host, CMD_DIAG_RPRT, 2, 0);
}

static unsigned int query_eq(void)
{
	return host_command(host, CMD_QUERY_EQ, 0, 1);
}

static unsigned int query_hca(void)
{
	return host_command(host, CMD_QUERY_HCA, 0, 0);
}

static unsigned int sync_tpt(void)
{
	return host_command(host, CMD_SYNC_TPT, 0, 0);
}

static unsigned int close_in_panic(void)
{
	return host_command(host, CMD_CLOSE_HCA, 1, 0);
}

static unsigned int create_eq(u32 eqn, u32 flags, u8 intr)
{
	host_describe_eq(host, &ring, eqn, 2, intr);
	put32(host->inbox, 0, flags);
	return host_command(host, CMD_SW2HW_EQ, 0, eqn);
}

static unsigned int use_fourth_vector(void)
{
	return create_eq(3, 0x40900, 0x83);
}

static unsigned int create_fourth_eq(void)
{
	assert_int_equal(create_eq(3, 0x40900, 0x82), 0);
	return create_eq(4, 0x40900, 0x82);
}

static unsigned int create_fired_eq(void)
{
	return create_eq(3, 0x40a00, 0x82);
}

static unsigned int move_command_event(void)
{
	assert_int_equal(host_command_with(host, CMD_MAP_EQ, 0, 1, COMMAND_EVENT), 0);
	assert_int_equal(host_command_with(host, CMD_MAP_EQ, 0, BIT(31) | 1, COMMAND_EVENT), 0);
	return host_command_with(host, CMD_MAP_EQ, 0, 2, COMMAND_EVENT);
}

static unsigned int map_overflow_event(void)
{
	return host_command_with(host, CMD_MAP_EQ, 0, 1, BIT(0x0f));
}

static u8 *memory;
static u32 key;

/* A region at address 0, with one bit or field of its entry changed. */
static unsigned int create_region(size_t offset, unsigned int high, unsigned int low, u32 value)
{
	memory = host_alloc(host, 2 * LARGE_PAGE);
	key = host_describe_region(host, memory, 0, 2 * LARGE_PAGE, HOST_PD, MEM_LOCAL_WRITE);
	put(host->inbox, offset, high, low, value);
	return host_command(host, CMD_SW2HW_MPT, 0, host_mpt_index(host, key));
}

static unsigned int use_large_pages(void)
{
	return create_region(0x04, 4, 0, 3);
}

static unsigned int use_io_cycles(void)
{
	return create_region(0x00, 17, 17, 0);
}

static unsigned int allow_binding(void)
{
	return create_region(0x00, 15, 15, 1);
}

static unsigned int create_cq(size_t offset, u32 word)
{
	host_describe_cq(host, &ring, 2);
	put32(host->inbox, offset, word);
	return host_command(host, CMD_SW2HW_CQ, 0, ring.number);
}

static unsigned int create_untranslated_cq(void)
{
	return create_cq(0x00, 0);
}

static unsigned int omit_error_eq(void)
{
	return create_cq(0x10, 0);
}

static unsigned int ignore_overrun(void)
{
	return create_cq(0x00, 3 << 17);
}

static unsigned int omit_srq_eq(void)
{
	struct receives srq;

	receives_describe_srq(&srq, host, HOST_FIRST_SRQN);
	put(host->inbox, 0x18, 31, 24, 0);
	return host_command(host, CMD_SW2HW_SRQ, 0, HOST_FIRST_SRQN);
}

/* The rig gives the whole context in each transition. */
static unsigned int fill_unasked_fields(void)
{
	endpoint_init(&a, host, RC, HOST_FIRST_QPN + 4);
	return endpoint_raise(&a, IN_RTR);
}

/* Opens the card again, with one 64-bit word of INIT_HCA changed, and ICM of @size bytes. */
static unsigned int init_with(size_t offset, u64 value, u64 size)
{
	assert_int_equal(host_command(host, CMD_CLOSE_HCA, 0, 0), 0);
	host->card->icm->size = size;
	/* One piece, mapped again and again, is enough of an auxiliary area. */
	while (host->card->icm->aux.count < size / HOST_PAGE / 512 + 3)
		assert_int_equal(host_map(host, CMD_MAP_ICM_AUX, 0, host->firmware, 2), 0);
	host_describe_tables(host);
	put(host->inbox, 0x84, 3, 0, 5);
	put64(host->inbox, offset, value);
	return host_command(host, CMD_INIT_HCA, 0, 0);
}

static unsigned int use_many_eqs(void)
{
	return init_with(0x80, HOST_ICM_EQS | 6, HOST_ICM_BYTES);
}

static unsigned int put_rdb_high(void)
{
	return init_with(0x90, BIT(32), BIT(32) + HOST_PAGE);
}

static unsigned int leave_mgm_unbacked(void)
{
	return init_with(0xc0, 0x200000, 0x204000);
}

static const struct {
	const char *name;
	unsigned int (*show)(void);
	enum rule rule;
} departures[] = {
	{ "mishandled.diag", send_diag, NO_RULE },
	{ "mishandled.query_eq", query_eq, NO_RULE },
	{ "mishandled.query", query_hca, NO_RULE },
	{ "mishandled.command", sync_tpt, NO_RULE },
	{ "mishandled.modifier", close_in_panic, NO_RULE },
	{ "mishandled.large_tables", use_many_eqs, NO_RULE },
	{ "mishandled.high_rdb", put_rdb_high, RULE_rdb_address },
	{ "mishandled.unbacked_mgm", leave_mgm_unbacked, RULE_mgm_unbacked },
	{ "mishandled.extra_eq", use_fourth_vector, NO_RULE },
	{ "mishandled.extra_eq", create_fourth_eq, NO_RULE },
	{ "mishandled.eq_flags", create_fired_eq, NO_RULE },
	{ "mishandled.moved_event", move_command_event, NO_RULE },
	{ "mishandled.event_type", map_overflow_event, NO_RULE },
	{ "mishandled.large_pages", use_large_pages, NO_RULE },
	{ "mishandled.io_cycles", use_io_cycles, RULE_mpt_memory_cycles },
	{ "mishandled.mpt_flags", allow_binding, NO_RULE },
	{ "mishandled.untranslated_cq", create_untranslated_cq, RULE_cq_translated },
	{ "mishandled.cq_error_eq", omit_error_eq, RULE_cq_error_eq },
	{ "mishandled.cq_flags", ignore_overrun, NO_RULE },
	{ "mishandled.srq_eq", omit_srq_eq, RULE_srq_eq },
	{ "mishandled.qp_fields", fill_unasked_fields, NO_RULE },
};

static unsigned int show(size_t i, const char *manner)
{
	unsigned int status;

	reopen();
	memset(host->card->mishandled, 0, sizeof(host->card->mishandled));
	mishandle(manner);
	status = departures[i].show();
	if (departures[i].rule != NO_RULE)
		assert_true(took(departures[i].rule));
	assert_int_equal(host_figure(host, "stats", "mishandled"), !!strcmp(manner, "off"));
	if (strcmp(manner, "off"))
		assert_int_equal(host_figure(host, "stats", departures[i].name), 1);
	return status;
}

static void each_departure_meets_each_manner(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(departures); i++) {
		bool fatal = departures[i].show == leave_mgm_unbacked;

		assert_int_equal(show(i, "off"), 0);
		assert_in_range(show(i, "refuse"), STATUS_BAD_OP, STATUS_BAD_PARAM);
		assert_int_equal(show(i, "hang"), HOST_BUSY);
		assert_int_equal(host_read(host, CARD_BAR_REGS, ERROR_BUFFER), 0);
		assert_int_equal(show(i, "silent"), fatal ? HOST_BUSY : 0);
		assert_int_equal(host_read(host, CARD_BAR_REGS, ERROR_BUFFER), fatal);
	}
}

static bool poke(u64 address)
{
	return mem_write(host->card, key, HOST_PD, MEM_LOCAL_WRITE, address, "x", 1);
}

static void large_pages_are_taken_for_small_ones(void **state)
{
	u8 *mtts = host->icm + HOST_ICM_MTTS + 8 * host->next_mtt;

	mishandle("on");
	assert_int_equal(use_large_pages(), 0);
	memset(mtts + 8, 0, 8 * 15);
	put64(mtts, 8, host_address(host, memory + LARGE_PAGE) | 1);
	assert_true(poke(HOST_PAGE + 5));
	assert_int_equal(memory[HOST_PAGE + 5], 0);
	assert_int_equal(memory[LARGE_PAGE + 5], 'x');
	assert_false(poke(2 * HOST_PAGE));

	assert_int_equal(create_region(0x04, 4, 0, 2), 0);
	assert_true(poke(HOST_PAGE + 5));
	assert_int_equal(memory[HOST_PAGE + 5], 'x');
}

static void regions_go_wrong_in_silence(void **state)
{
	mishandle("silent");
	assert_int_equal(use_io_cycles(), 0);
	assert_true(took(RULE_mpt_memory_cycles));
	assert_true(poke(0));
	assert_int_equal(memory[0], 0);

	assert_int_equal(create_region(0x04, 4, 0, 0), 0);
	put64(host->icm + HOST_ICM_MPTS + 64 * host_mpt_index(host, key), 0x18, HOST_PAGE);
	assert_false(poke(0));
	assert_int_equal(host_figure(host, "stats", "mishandled.host_edit"), 1);

	assert_int_equal(host_command(host, CMD_QUERY_DEV_LIM, 0, 0), 0);
	assert_int_equal(get(host->outbox, 0x44, 16, 16), 0);
}

static bool complete(const struct host_ring *cq)
{
	return cq_complete(host->card, cq->number, &(struct completion){});
}

static void events_are_lost_or_go_elsewhere(void **state)
{
	struct host_ring extra;

	mishandle("on");
	assert_int_equal(use_fourth_vector(), 0);
	extra = ring;
	assert_int_equal(create_cq(0x14, extra.number), 0);
	for (u32 sn = 1; sn <= 2; sn++) {
		host_arm_cq(host, &ring, 2, sn, sn - 1);
		engine_run(rig->engine);
		assert_true(complete(&ring));
		assert_false(host_take(&extra, cqe));
		assert_int_equal(next_event(host, ring.number), sn == 1 ? 0 : -1);
		mishandle("silent");
	}

	assert_int_equal(move_command_event(), 0);
	host_post(host, &(struct cmd){ .opcode = CMD_NOP, .mod = 0x1f, .event = true });
	engine_run(rig->engine);
	assert_false(host_take(&host->completions, cqe));
	assert_int_equal(next_event(host, 0), 0x0a);
}

static void queues_go_wrong_in_silence(void **state)
{
	connect_both(RC);
	mishandle("silent");
	endpoint_post(&a, WORK(.opcode = NOP));
	assert_no_cqe(&a);
	mishandle("refuse");
	endpoint_post(&a, WORK(.opcode = NOP));
	assert_sent(&a, SYNDROME_LOCAL_QP_OP);

	mishandle("silent");
	assert_int_equal(create_untranslated_cq(), 0);
	assert_true(took(RULE_cq_translated));
	assert_true(complete(&ring));
	assert_false(host_take(&ring, cqe));

	assert_int_equal(ignore_overrun(), 0);
	host_arm_cq(host, &ring, 3, 1, 0);
	engine_run(rig->engine);
	for (int i = 0; i < 4; i++)
		assert_int_equal(complete(&ring), i < 3);
	assert_false(host_take(&host->completions, cqe));

	card_master_off(host->card);
	assert_int_equal(host_read(host, CARD_BAR_REGS, ERROR_BUFFER) >> 24, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		COLD_TEST(each_departure_meets_each_manner),
		OPEN_TEST(large_pages_are_taken_for_small_ones),
		OPEN_TEST(regions_go_wrong_in_silence),
		OPEN_TEST(events_are_lost_or_go_elsewhere),
		OPEN_TEST(queues_go_wrong_in_silence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
