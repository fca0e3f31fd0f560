// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Draining an event queue, with the test playing the card. */
#define NOTRACE
#include "hca/eq.c"
#include "memfree/interrupt.c"
#include "fake.h"

#define ENTRIES	128
#define EQN	5

struct rig {
	struct arbel_eq eq;
	void *page;
	__be32 consumer_reg, arm_reg[2];
	u32 produced, handled, deferred;
	bool in_order, in_task;
};

/* Each event names the low 24 bits of its own counter. */
static void completion(void *data, u32 eqn, u32 cqn)
{
	struct rig *rig = data;

	rig->in_order &= cqn == (rig->handled++ & 0xffffff);
}

static void defer(void *data, u32 eqn, u32 cqn)
{
	struct rig *rig = data;

	rig->deferred++;
	rig->in_task |= in_task();
	completion(data, eqn, cqn);
}

static u32 resume(void *data, u32 eqn, u32 budget)
{
	return 0;
}

static const struct arbel_handlers handlers = {
	.completion = completion,
	.defer = defer,
	.resume = resume,
};

static void produce(struct rig *rig, u32 count)
{
	for (; count; count--, rig->produced++) {
		__be32 *word = rig->page + rig->produced % ENTRIES * 32;

		word[1] = cpu_to_be32(rig->produced & 0xffffff);
		word[7] = 0;
	}
}

static struct rig *make_rig(struct kunit *test, u32 start)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);
	struct arbel_hca *hca = &((struct fake_card *)test->priv)->hca;

	KUNIT_ASSERT_NOT_NULL(test, rig);
	rig->page = kunit_kzalloc(test, ENTRIES * 32, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, rig->page);
	hca->handlers = &handlers;
	hca->handlers_data = rig;
	hca->eq = &rig->eq;
	hca->pdev = kunit_kzalloc(test, sizeof(*hca->pdev), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, hca->pdev);
	to_memfree(hca)->eq_arm = (__force void __iomem *)rig->arm_reg;
	to_memfree(hca)->eq_consumers = (__force void __iomem *)&rig->consumer_reg - EQN * 8;
	rig->eq.ring.buf.pages = &rig->page;
	KUNIT_ASSERT_EQ(test, arbel_eq_create(hca, &rig->eq, EQN, ENTRIES, 0), 0);
	rig->eq.consumer = start;
	rig->produced = start;
	rig->handled = start;
	rig->in_order = true;
	return rig;
}

static void interrupt_and_expect_all(struct kunit *test, struct rig *rig)
{
	rig->arm_reg[1] = 0;
	local_irq_disable();
	arbel_memfree_msix(0, &rig->eq);
	local_irq_enable();
	while (hrtimer_active(&rig->eq.timer))
		schedule_timeout_uninterruptible(1);

	KUNIT_EXPECT_TRUE(test, rig->in_order);
	KUNIT_EXPECT_EQ(test, rig->handled, rig->produced);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(rig->consumer_reg), rig->produced);
	KUNIT_EXPECT_MEMEQ(test, rig->arm_reg, "\0\0\0\0\0\0\0\x20", 8);
	for (u32 i = 0; i < ENTRIES; i++)
		KUNIT_ASSERT_EQ(test, ((u8 *)rig->page)[i * 32 + 31], 0x80);
}

static void events_cross_the_counter_in_order(struct kunit *test)
{
	struct rig *rig = make_rig(test, *(const u32 *)test->param_value);

	produce(rig, 7);
	interrupt_and_expect_all(test, rig);
	produce(rig, 1);
	interrupt_and_expect_all(test, rig);
}

static void a_backlog_crosses_it_too(struct kunit *test)
{
	struct rig *rig = make_rig(test, *(const u32 *)test->param_value - 80);

	produce(rig, 100);
	interrupt_and_expect_all(test, rig);
	KUNIT_EXPECT_EQ(test, rig->deferred, 100 - 64);
	/* A real-time process could keep a task off the CPU. */
	KUNIT_EXPECT_FALSE(test, rig->in_task);
}

static void a_late_interrupt_is_no_rescue(struct kunit *test)
{
	struct rig *rig = make_rig(test, 0);

	produce(rig, 3);
	for (int i = 0; i < LOST_AFTER_LOOKS; i++)
		KUNIT_EXPECT_TRUE(test, arbel_eq_rescue(&rig->eq));
	KUNIT_EXPECT_EQ(test, rig->handled, 3);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(rig->arm_reg[1]), 0);

	interrupt_and_expect_all(test, rig);
	KUNIT_EXPECT_FALSE(test, arbel_eq_rescue(&rig->eq));
	KUNIT_EXPECT_EQ(test, atomic64_read(&rig->eq.hca->stats.eq_rescues), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(events_cross_the_counter_in_order, fake_counter_gen_params),
	KUNIT_CASE_PARAM(a_backlog_crosses_it_too, fake_counter_gen_params),
	KUNIT_CASE(a_late_interrupt_is_no_rescue),
	{}
};

static struct kunit_suite suite = {
	.name = "arbel-events",
	.init = fake_card_init,
	.test_cases = cases,
};

kunit_test_suite(suite);
