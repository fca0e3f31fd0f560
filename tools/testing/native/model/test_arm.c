// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The arm state machine of a CQ, under each of its switches. */
#include "core/caps.h"
#include "fixture.h"
#include "pci/bar.h"
#include "queues/cqe.h"
#include "util/engine.h"

enum { SOLICITED = 1, NEXT = 2, COUNT = 3 };

static struct host_ring cq;

static int open_cq(void **state)
{
	open_rig(state);
	host_create_cq(host, &cq, 4);
	return 0;
}

static void complete(struct completion completion)
{
	assert_true(cq_complete(host->card, cq.number, &completion));
}

static void plain(void)
{
	complete((struct completion){});
}

static void solicited(void)
{
	complete((struct completion){ .solicited = true });
}

static void arm(u32 command, u32 sn)
{
	host_arm_cq(host, &cq, command, sn, cq.consumer);
}

static void drain(void)
{
	u8 entry[32];

	while (host_poll_cq(host, &cq, entry))
		;
}

/* Completion events of the CQ since the last call. */
static unsigned int events(void)
{
	unsigned int count = 0;
	u8 entry[32];

	while (host_poll_eq(host, &host->completions, entry))
		count += get32(entry, 0) == 0 && get32(entry, 4) == cq.number;
	return count;
}

static u32 context_word(u32 offset)
{
	assert_int_equal(host_command(host, CMD_QUERY_CQ, 0, cq.number), 0);
	return get32(host->outbox, offset);
}

/* So that an arm which the card accepts shows at once, with no new entry. */
static void let_announced_entries_fire(void)
{
	assert_true(host_control(host, "set arm_pending all"));
}

static void one_event_per_arm(void **state)
{
	plain();
	assert_int_equal(events(), 0);
	assert_int_equal(context_word(0), 0x40000);
	drain();
	for (u32 sn = 1; sn < 10; sn++) {
		arm(NEXT, sn);
		assert_int_equal(events(), 0);
		assert_int_equal(context_word(0), 0x40900);
		plain();
		plain();
		assert_int_equal(events(), 1);
		assert_int_equal(context_word(0), 0x40a00);
		assert_int_equal(context_word(0x20), 2 * sn);
		drain();
	}
}

static void pending_entries_fire_at_once(void **state)
{
	plain();
	arm(NEXT, 1);
	assert_int_equal(events(), 1);
	let_announced_entries_fire();
	arm(NEXT, 2);
	assert_int_equal(events(), 1);

	assert_true(host_control(host, "set arm_pending new"));
	arm(NEXT, 3);
	assert_int_equal(events(), 0);
	plain();
	assert_int_equal(events(), 1);
	plain();
	arm(NEXT, 4);
	assert_int_equal(events(), 1);

	assert_true(host_control(host, "set arm_pending none"));
	plain();
	arm(NEXT, 5);
	assert_int_equal(events(), 0);
}

static void solicited_means_marked_receives_and_errors(void **state)
{
	let_announced_entries_fire();
	plain();
	arm(SOLICITED, 1);
	assert_int_equal(context_word(0), 0x40600);
	complete((struct completion){ .send = true, .solicited = true });
	assert_int_equal(events(), 0);
	solicited();
	assert_int_equal(events(), 1);
	assert_int_equal(context_word(0x24), 3);

	plain();
	arm(SOLICITED, 2);
	assert_int_equal(events(), 1);
	drain();
	plain();
	arm(SOLICITED, 3);
	assert_int_equal(events(), 0);
	complete((struct completion){ .send = true, .syndrome = SYNDROME_FLUSHED });
	assert_int_equal(events(), 1);
}

static void an_arm_widens_and_never_narrows(void **state)
{
	arm(SOLICITED, 1);
	arm(NEXT, 1);
	arm(SOLICITED, 1);
	plain();
	assert_int_equal(events(), 1);
}

static void a_served_number_is_ignored(void **state)
{
	let_announced_entries_fire();
	plain();
	arm(NEXT, 0);
	assert_int_equal(events(), 1);
	arm(NEXT, 0);
	assert_int_equal(events(), 0);
	arm(NEXT, 2);
	assert_int_equal(events(), 1);

	assert_true(host_control(host, "set arm_sn next"));
	arm(NEXT, 0);
	assert_int_equal(events(), 0);
	arm(NEXT, 3);
	assert_int_equal(events(), 1);

	assert_true(host_control(host, "set arm_sn ignored"));
	arm(NEXT, 3);
	assert_int_equal(events(), 1);
}

static void the_first_number_may_have_to_be_one(void **state)
{
	assert_true(host_control(host, "set arm_first_sn one"));
	plain();
	arm(NEXT, 0);
	assert_int_equal(events(), 0);
	arm(NEXT, 1);
	assert_int_equal(events(), 1);
}

static void arm_n_counts_entries(void **state)
{
	host_arm_cq(host, &cq, COUNT, 1, 2);
	plain();
	solicited();
	assert_int_equal(events(), 0);
	plain();
	assert_int_equal(events(), 1);

	host_arm_cq(host, &cq, COUNT, 2, 2);
	assert_int_equal(events(), 1);
	assert_true(host_control(host, "set arm_n_passed waits"));
	host_arm_cq(host, &cq, COUNT, 3, 2);
	assert_int_equal(events(), 0);

	assert_true(host_control(host, "set arm_n before"));
	host_arm_cq(host, &cq, COUNT, 3, 4);
	plain();
	assert_int_equal(events(), 1);
}

static void the_record_may_stand_in_for_the_doorbell(void **state)
{
	let_announced_entries_fire();
	assert_true(host_control(host, "set arm_source late"));
	arm(NEXT, 1);
	plain();
	assert_int_equal(events(), 0);
	engine_advance(rig->engine, NSEC_PER_MSEC);
	assert_int_equal(events(), 1);

	/* The record still bears the number that has been served. */
	assert_true(host_control(host, "set arm_source record"));
	host_doorbell(host, 0x20, 2 << 28 | NEXT << 24 | cq.number, 0);
	assert_int_equal(events(), 0);
	arm(NEXT, 2);
	assert_int_equal(events(), 1);
}

static void arming_works_across_every_wrap(void **state)
{
	static const u32 edges[] = { 1 << 16, 1 << 24, 1u << 31, 0 };
	u32 sn = 1;

	let_announced_entries_fire();
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		assert_true(host_control(host, "fault advance-cq %u %u", cq.number,
					 edges[i] - 1 - cq.consumer));
		cq.consumer = edges[i] - 1;
		host_set_record(host, cq.consumer_record, cq.consumer);
		plain();
		arm(SOLICITED, sn);
		assert_int_equal(events(), 0);
		solicited();
		assert_int_equal(events(), 1);
		arm(SOLICITED, ++sn);
		assert_int_equal(events(), 1);
		drain();
		assert_int_equal(context_word(0x2c), edges[i] + 1);
		sn++;
	}
}

static void a_doorbell_may_come_in_halves(void **state)
{
	u32 doorbell = HOST_UAR * HOST_PAGE + 0x20;

	put32(host->records, 8 * cq.arm_record + 4, cq.number << 8 | 2 << 5 | 1 << 3 | NEXT);
	plain();
	host_write(host, CARD_BAR_UAR, doorbell + 4, 0);
	assert_true(took(RULE_torn_doorbell));
	host_write(host, CARD_BAR_UAR, doorbell, 1 << 28 | NEXT << 24 | cq.number);
	assert_int_equal(events(), 0);
	host_write(host, CARD_BAR_UAR, doorbell + 4, 0);
	assert_int_equal(events(), 1);
}

static void bad_doorbells_are_named_and_counted(void **state)
{
	u8 words[8] = {};

	host_doorbell(host, 0x20, NEXT << 24 | cq.number, 0);
	assert_true(took(RULE_cq_doorbell));	/* rung before the record was written */
	host_arm_cq(host, &cq, NEXT, 1, 5);
	assert_true(took(RULE_cq_counter));

	host_doorbell(host, 0x20, NEXT << 24 | (cq.number + 0x1000), 0);
	assert_true(took(RULE_cq_doorbell));
	host_doorbell(host, 0x20, 5 << 24 | cq.number, 0);
	assert_true(took(RULE_cq_doorbell));
	put32(words, 0, NEXT << 24 | cq.number);
	card_write(host->card, CARD_BAR_UAR, 3 * HOST_PAGE + 0x20, words, sizeof(words));
	assert_true(took(RULE_cq_doorbell));
	assert_int_equal(host_command(host, CMD_DIAG_RPRT, 2, 0), 0);
	assert_int_equal(get32(host->outbox, 0x1a8), 3);
}

#define CQ_TEST(name) cmocka_unit_test_setup_teardown(name, open_cq, end_rig)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CQ_TEST(one_event_per_arm),
		CQ_TEST(pending_entries_fire_at_once),
		CQ_TEST(solicited_means_marked_receives_and_errors),
		CQ_TEST(an_arm_widens_and_never_narrows),
		CQ_TEST(a_served_number_is_ignored),
		CQ_TEST(the_first_number_may_have_to_be_one),
		CQ_TEST(arm_n_counts_entries),
		CQ_TEST(the_record_may_stand_in_for_the_doorbell),
		CQ_TEST(arming_works_across_every_wrap),
		CQ_TEST(a_doorbell_may_come_in_halves),
		CQ_TEST(bad_doorbells_are_named_and_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
