// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Event queues, interrupts, and their faults. */
#include "core/caps.h"
#include "fixture.h"
#include "queues/eq.h"

#define CLEAR_INTERRUPT	0xf00d8
#define EQ_CONSUMER	0x72000

static struct host_ring eq;
static u8 entry[32];

static void forge(const struct host_ring *ring)
{
	assert_true(host_control(host, "fault eqe %u 0x00140000 5", ring->number));
}

static void every_eq_reaches_its_own_vector(void **state)
{
	for (u32 eqn = 3; eqn < 64; eqn++) {
		memset(host->interrupts, 0, sizeof(host->interrupts));
		host_create_eq(host, &eq, eqn, 2, 0x80 + eqn % 32);
		forge(&eq);
		forge(&eq);
		assert_int_equal(host->interrupts[eqn % 32], 1);
		assert_true(host_poll_eq(host, &eq, entry));
		host_arm_eq(host, &eq);
		assert_int_equal(host->interrupts[eqn % 32], 2);
		assert_true(host_poll_eq(host, &eq, entry));
		host_arm_eq(host, &eq);
		assert_int_equal(host->interrupts[eqn % 32], 2);
	}
	assert_int_equal(host_figure(host, "stats", "vector.31"), 4);
}

static void states_decide_the_interrupts(void **state)
{
	for (u32 always = 0; always < 2; always++) {
		host_describe_eq(host, &eq, 3, 2, 0x85);
		put32(host->inbox, 0, always ? 0xb00 : 0xa00);
		assert_int_equal(host_command(host, CMD_SW2HW_EQ, 0, 3), 0);
		forge(&eq);
		forge(&eq);
		assert_int_equal(host->interrupts[5], 2 * always);
		assert_int_equal(host_command(host, CMD_HW2SW_EQ, 0, 3), 0);
		assert_int_equal(get32(host->outbox, 0x2c), 2);
	}
}

static void intx_stays_up_until_its_bit_is_cleared(void **state)
{
	assert_true(host_control(host, "set intapin 35"));
	assert_int_equal(host_command(host, CMD_QUERY_ADAPTER, 0, 0), 0);
	host_create_eq(host, &eq, 3, 2, host->outbox[0x10]);
	forge(&eq);
	host_write(host, CARD_BAR_REGS, CLEAR_INTERRUPT + 4, 1 << 3);
	assert_true(host->intx);
	host_write(host, CARD_BAR_REGS, CLEAR_INTERRUPT, 1 << 3);
	assert_false(host->intx);
}

static void a_dead_vector_loses_only_its_message(void **state)
{
	assert_true(host_control(host, "set dead_vectors 2"));
	forge(&host->async);
	forge(&host->completions);
	assert_int_equal(host->interrupts[0], 1);
	assert_int_equal(host->interrupts[1], 0);
	assert_true(host_take(&host->completions, entry));
}

static void events_follow_their_mapping(void **state)
{
	host_create_eq(host, &eq, 3, 2, 0x82);
	assert_int_equal(host_command_with(host, CMD_MAP_EQ, 0, 3, BIT(9)), 0);
	event_port(host->card, 2, true);
	assert_true(host_poll_eq(host, &eq, entry));
	assert_memory_equal(entry, "\0\x09\0\x04\0\0\0\0\0\0\0\0\x20\0\0\0", 16);

	assert_int_equal(host_command_with(host, CMD_MAP_EQ, 0, BIT(31) | 3, BIT(9)), 0);
	event_port(host->card, 2, false);
	assert_false(host_take(&eq, entry) || host_take(&host->async, entry));
	assert_int_equal(host_command(host, CMD_HW2SW_EQ, 0, 1), 0);
	assert_true(took(RULE_eq_mapped));
}

static void an_overflow_is_told_in_the_spare_slot(void **state)
{
	host_create_eq(host, &eq, 3, 2, 0x82);
	for (int i = 0; i < 5; i++)
		forge(&eq);
	assert_true(took(RULE_eq_overflow));
	for (int i = 0; i < 4; i++) {
		assert_true(host_poll_eq(host, &eq, entry));
		assert_int_equal(entry[1], i < 3 ? 0x14 : 0x0f);
	}
	forge(&eq);
	assert_false(host_take(&eq, entry));
	assert_int_equal(host_command(host, CMD_QUERY_EQ, 0, 3), 0);
	assert_int_equal(host->outbox[0] >> 4, 9);
}

static void an_overflow_may_be_silent_or_fatal(void **state)
{
	assert_true(host_control(host, "set eq_overflow silent"));
	assert_true(host_control(host, "fault eq-overflow 2"));
	assert_false(host_take(&host->completions, entry) || host_take(&host->async, entry));
	assert_true(host_control(host, "set eq_overflow fatal"));
	assert_true(host_control(host, "fault eq-overflow 1"));
	assert_int_not_equal(host_read(host, CARD_BAR_REGS, 0x82a50), 0);
}

static void counters_wrap_and_are_checked(void **state)
{
	assert_true(host_control(host, "fault advance-eq 2 0xffffffff"));
	host->completions.consumer = 0xffffffff;
	for (int i = 0; i < 300; i++) {
		forge(&host->completions);
		assert_true(host_poll_eq(host, &host->completions, entry));
	}
	host_write(host, CARD_BAR_REGS, EQ_CONSUMER + 16, 300);
	assert_true(took(RULE_eq_counter));
}

static void held_events_wait_in_their_ring(void **state)
{
	assert_true(host_control(host, "fault hold-events"));
	forge(&host->completions);
	forge(&host->async);
	assert_int_equal(host->interrupts[0], 1);	/* it also takes the commands' events */
	assert_int_equal(host->interrupts[1], 0);
	assert_true(host_control(host, "fault release-events"));
	assert_int_equal(host->interrupts[1], 1);
}

static void a_storm_outlasts_its_reader(void **state)
{
	int count = 0;

	assert_true(host_control(host, "fault storm 2 130"));
	while (count < 1000 && host_poll_eq(host, &host->completions, entry))
		count += get32(entry, 4) == 130;
	assert_int_equal(count, 1000);
	assert_true(host_control(host, "fault clear"));
	while (host_poll_eq(host, &host->completions, entry))
		assert_true(++count < 1128);
}

static void eq_zero_is_only_for_ipxe(void **state)
{
	host_create_eq(host, &eq, 0, 2, 0x82);
	assert_true(took(RULE_reserved_eq));
	assert_int_equal(host_command(host, CMD_HW2SW_EQ, 1, 0), 0);
	assert_true(host_control(host, "exceptions ipxe"));
	host_create_eq(host, &eq, 0, 2, 0x82);
	host_describe_eq(host, &eq, 3, 1, 0x82);
	assert_int_equal(host_command(host, CMD_SW2HW_EQ, 0, 3), STATUS_BAD_PARAM);
	assert_true(took(RULE_eq_context));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OPEN_TEST(every_eq_reaches_its_own_vector),
		OPEN_TEST(states_decide_the_interrupts),
		OPEN_TEST(intx_stays_up_until_its_bit_is_cleared),
		OPEN_TEST(a_dead_vector_loses_only_its_message),
		OPEN_TEST(events_follow_their_mapping),
		OPEN_TEST(an_overflow_is_told_in_the_spare_slot),
		OPEN_TEST(an_overflow_may_be_silent_or_fatal),
		OPEN_TEST(counters_wrap_and_are_checked),
		OPEN_TEST(held_events_wait_in_their_ring),
		OPEN_TEST(a_storm_outlasts_its_reader),
		OPEN_TEST(eq_zero_is_only_for_ipxe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
