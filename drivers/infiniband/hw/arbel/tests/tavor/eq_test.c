// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The EQ doorbell and the event cause register, with the test playing the card. */
#define NOTRACE
#include "tavor/interrupt.c"
#include "tests/fake.h"

#define ENTRIES	128
#define CQN	0xabcdef

struct rig {
	struct arbel_eq eq[2];
	struct arbel_hca *hca;
	u8 *bar0, uar[0x30] __aligned(8);
	u8 at_handler[8];	/* the doorbell, when the completion handler last ran */
	u32 handled;
};

static void completion(void *data, u32 eqn, u32 cqn)
{
	struct rig *rig = data;

	memcpy(rig->at_handler, rig->uar + 0x28, 8);
	rig->handled |= BIT(eqn);
}

static const struct arbel_handlers handlers = { .completion = completion };

/* EQs 2 and 3, which each hold one completion event. */
static struct rig *make_rig(struct kunit *test)
{
	struct rig *rig = fake_zeroed(test, sizeof(*rig));
	struct fake_card *card = test->priv;

	rig->hca = &card->hca;
	rig->bar0 = fake_zeroed(test, ARBEL_BAR0_SIZE);
	card->card.bar0 = (__force void __iomem *)rig->bar0;
	card->family.eq = &arbel_tavor_eq_ops;
	card->hca.handlers = &handlers;
	card->hca.handlers_data = rig;
	card->hca.eq = rig->eq;
	card->hca.num_eqs = 2;
	card->hca.caps.inta_pin = 34;
	arbel_uar_init(&card->hca.uar, (__force void __iomem *)rig->uar);

	for (u32 i = 0; i < 2; i++) {
		struct arbel_eq *eq = &rig->eq[i];

		eq->ring.buf.pages = fake_ring_page(test).pages;
		KUNIT_ASSERT_EQ(test, arbel_eq_create(rig->hca, eq, 2 + i, ENTRIES, 34), 0);
		((__be32 *)eq->ring.buf.pages[0])[1] = cpu_to_be32(CQN);
		((__be32 *)eq->ring.buf.pages[0])[7] = 0;
	}
	return rig;
}

static irqreturn_t raise_line(struct rig *rig, u32 causes)
{
	irqreturn_t result;

	*(__be32 *)(rig->bar0 + 0x80704) = cpu_to_be32(causes);
	local_irq_disable();
	result = arbel_tavor_intx(0, rig->hca);
	local_irq_enable();
	return result;
}

static void the_context_names_the_kernels_uar_and_pd(struct kunit *test)
{
	static const u8 bytes[32] = {
		[2] = 0x01, [13] = 0x12, 0x34, 0x56, [17] = 0x65, 0x43, 0x21,
	};
	struct rig *rig = make_rig(test);
	struct arbel_eqc eqc = {};

	rig->hca->uar_index = 0x123456;
	rig->hca->pdn = 0x654321;
	fill_eqc(rig->eq, &eqc);
	KUNIT_EXPECT_MEMEQ(test, &eqc, bytes, sizeof(bytes));
}

static void the_consumer_index_is_reduced(struct kunit *test)
{
	struct rig *rig = make_rig(test);

	rig->eq[1].consumer = 0x80000085;
	set_consumer(&rig->eq[1]);
	KUNIT_EXPECT_MEMEQ(test, rig->uar + 0x28, "\4\0\0\3\0\0\0\5", 8);
}

static void only_the_eqs_that_interrupted_are_served(struct kunit *test)
{
	struct rig *rig = make_rig(test);

	KUNIT_EXPECT_EQ(test, raise_line(rig, BIT(3)), IRQ_HANDLED);
	KUNIT_EXPECT_EQ(test, rig->handled, BIT(3));
	KUNIT_EXPECT_MEMEQ(test, rig->bar0 + 0xf00d8, "\0\0\0\4\0\0\0\0", 8);
	KUNIT_EXPECT_MEMEQ(test, rig->bar0 + 0x80708, "\0\0\0\0\0\0\0\x08", 8);
	/* The CQ is disarmed before its handler can arm it, and the EQ is armed last. */
	KUNIT_EXPECT_MEMEQ(test, rig->at_handler, "\3\0\0\3\0\xab\xcd\xef", 8);
	KUNIT_EXPECT_MEMEQ(test, rig->uar + 0x28, "\2\0\0\3\0\0\0\0", 8);
}

static void an_eq_whose_eqe_is_late_is_armed_again(struct kunit *test)
{
	struct rig *rig = make_rig(test);

	arbel_eqe_hand_back(arbel_eqe_at(&rig->eq[0], 0));
	KUNIT_EXPECT_EQ(test, raise_line(rig, BIT(2)), IRQ_HANDLED);
	KUNIT_EXPECT_MEMEQ(test, rig->uar + 0x28, "\2\0\0\2\0\0\0\0", 8);
}

static u32 most_uncounted, counted;

static void note_consumer(const struct arbel_eq *eq)
{
	most_uncounted = max(most_uncounted, eq->consumer - counted);
	counted = eq->consumer;
}

/* Each CQ that is disarmed may fire again at once, so the EQ must not seem fuller than it is. */
static void a_backlog_is_counted_as_it_is_drained(struct kunit *test)
{
	struct arbel_eq_ops ops = arbel_tavor_eq_ops;
	struct rig *rig = make_rig(test);
	struct fake_card *card = test->priv;
	struct arbel_eq *eq = rig->eq;

	ops.set_consumer = note_consumer;
	card->family.eq = &ops;
	most_uncounted = 0;
	counted = 0;
	for (u32 i = 0; i < ENTRIES - 1; i++)
		((__be32 *)eq->ring.buf.pages[0])[8 * i + 7] = 0;
	eq->backlog = true;
	arbel_eq_sync(eq);
	KUNIT_EXPECT_EQ(test, counted, ENTRIES - 1);
	KUNIT_EXPECT_EQ(test, most_uncounted, 64);
}

static void another_devices_interrupt_is_disowned(struct kunit *test)
{
	struct rig *rig = make_rig(test);

	KUNIT_EXPECT_EQ(test, raise_line(rig, 0), IRQ_NONE);
	/* What a card that has left the bus gives. */
	KUNIT_EXPECT_EQ(test, raise_line(rig, U32_MAX), IRQ_NONE);
	/* A card that is being reset is not even asked. */
	rig->hca->card->resetting = true;
	KUNIT_EXPECT_EQ(test, raise_line(rig, BIT(2)), IRQ_NONE);
	KUNIT_EXPECT_EQ(test, rig->handled, 0);
	KUNIT_EXPECT_NULL(test, memchr_inv(rig->uar, 0, sizeof(rig->uar)));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_context_names_the_kernels_uar_and_pd),
	KUNIT_CASE(the_consumer_index_is_reduced),
	KUNIT_CASE(only_the_eqs_that_interrupted_are_served),
	KUNIT_CASE(an_eq_whose_eqe_is_late_is_armed_again),
	KUNIT_CASE(a_backlog_is_counted_as_it_is_drained),
	KUNIT_CASE(another_devices_interrupt_is_disowned),
	{}
};

static struct kunit_suite suite = {
	.name = "arbel-tavor-events",
	.init = fake_card_init,
	.test_cases = cases,
};

kunit_test_suite(suite);
