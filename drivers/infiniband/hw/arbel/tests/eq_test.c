// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Draining an event queue, with the test playing the card. */
#define NOTRACE
#include "../eq.c"
#include "fake.h"

#define ENTRIES	128
#define EQN	5

struct rig {
	struct arbel_eq eq;
	void *page;
	__be32 consumer_reg, arm_reg[2];
	u32 produced, handled;
	bool in_order;
};

/* Each event names the low 24 bits of its own counter. */
static void completion(void *data, u32 eqn, u32 cqn)
{
	struct rig *rig = data;

	rig->in_order &= cqn == (rig->handled++ & 0xffffff);
}

static const struct arbel_handlers handlers = { .completion = completion };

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
	hca->eq_wq = system_long_wq;
	hca->fw.eq_arm = (__force void __iomem *)rig->arm_reg;
	hca->fw.eq_consumers = (__force void __iomem *)&rig->consumer_reg - EQN * 8;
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
	arbel_eq_msix(0, &rig->eq);
	local_irq_enable();
	while (flush_work(&rig->eq.work))
		;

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
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(events_cross_the_counter_in_order, fake_counter_gen_params),
	KUNIT_CASE_PARAM(a_backlog_crosses_it_too, fake_counter_gen_params),
	{}
};

static struct kunit_suite suite = {
	.name = "arbel-events",
	.init = fake_card_init,
	.test_cases = cases,
};

kunit_test_suite(suite);
