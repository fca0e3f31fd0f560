// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The structures of Tavor mode, against bytes worked out from the bit positions. */
#include <arbel/hw/tavor/av.h>
#include <arbel/hw/tavor/context.h>
#include <arbel/hw/tavor/fw.h>
#include <arbel/path/tavor/layout.h>
#include <kunit/test.h>

static void every_field_of_the_srq_context(struct kunit *test)
{
	static const u8 bytes[32] = {
		0x00, 0x00, 0x00, 0x00,  0x00, 0x00, 0x00, 0x20,
		0x00, 0x76, 0x54, 0x32,  0xde, 0xad, 0xbe, 0xef,
		0x00, 0xab, 0xcd, 0xef,  0xfe, 0xdc, 0x00, 0x00,
	};
	struct arbel_srqc srqc = {};

	arbel_set(&srqc, ARBEL_SRQC_UNITS, 32);
	arbel_set(&srqc, ARBEL_SRQC_PD, 0x765432);
	arbel_set(&srqc, ARBEL_SRQC_L_KEY, 0xdeadbeef);
	arbel_set(&srqc, ARBEL_SRQC_USR_PAGE, 0xabcdef);
	arbel_set(&srqc, ARBEL_SRQC_LWM, 0xfedc);
	KUNIT_ASSERT_EQ(test, sizeof(srqc), sizeof(bytes));
	KUNIT_EXPECT_MEMEQ(test, &srqc, bytes, sizeof(bytes));
}

static void the_schedule_queue_is_in_the_second_word(struct kunit *test)
{
	struct arbel_qpc qpc = {};

	arbel_set(&qpc, ARBEL_QPC_SCHED_QUEUE, 0x12);
	KUNIT_EXPECT_MEMEQ(test, &qpc, "\0\0\0\0\0\0\0\2\0\0\0\0", 12);
}

static void a_datagram_points_to_its_vector(struct kunit *test)
{
	static const u8 bytes[32] = {
		0x00, 0x00, 0x00, 0x00,  0x80, 0x00, 0x01, 0x00,
		0x00, 0x00, 0x00, 0xfc,  0xe6, 0x80, 0x00, 0x20,
	};
	struct arbel_av reference;

	memset(&reference, 0xff, sizeof(reference));
	arbel_av_refer(&reference, 0x80000100, 0xfce6800020);
	KUNIT_EXPECT_MEMEQ(test, &reference, bytes, sizeof(bytes));
}

/* The addresses are those that a real card on firmware 4.6.2 has reported. */
static void the_firmware_describes_its_memory(struct kunit *test)
{
	struct arbel_adapter adapter = {};
	struct arbel_ddr ddr = {};
	struct arbel_fw fw = {};

	memcpy(&ddr, "\0\0\0\xfc\xe0\0\0\0", 8);
	KUNIT_EXPECT_EQ(test, arbel_get64(&ddr, ARBEL_DDR_START), 0xfce0000000);
	memcpy((u8 *)&fw + 0x20, "\0\0\0\xfc\xef\xa0\0\0", 8);
	KUNIT_EXPECT_EQ(test, arbel_get64(&fw, ARBEL_FW_BASE), 0xfcefa00000);
	((u8 *)&adapter)[0x0b] = 0xa1;
	KUNIT_EXPECT_EQ(test, arbel_get(&adapter, ARBEL_ADAPTER_REVISION), 0xa1);
	KUNIT_EXPECT_EQ(test, arbel_extract(ARBEL_DDR_FAULT_SYNDROME, 0x6af), 0xa);
	KUNIT_EXPECT_EQ(test, arbel_extract(ARBEL_DDR_FAULT_SOCKET, 0x6af), 2);
}

/* libmthca has allocated its rings by the time that it hears the kernel's sizes. */
static void rings_have_the_depths_asked_for(struct kunit *test)
{
	const struct ib_qp_cap cap = { .max_send_wr = 100, .max_recv_wr = 3, .max_send_sge = 3,
				       .max_recv_sge = 1 };
	const struct arbel_wqe_limits limits = { 65535, 59, 1008 };
	struct arbel_wq_layout srq;
	struct arbel_qp_layout qp;

	KUNIT_ASSERT_EQ(test, arbel_qp_layout(&qp, ARBEL_SERVICE_RC, &cap, &limits), 0);
	KUNIT_EXPECT_EQ(test, qp.rq.size, 3);
	KUNIT_EXPECT_EQ(test, qp.sq.size, 100);
	KUNIT_EXPECT_EQ(test, qp.sq.base, 256);
	KUNIT_EXPECT_EQ(test, qp.bytes, 256 + 100 * 128);

	KUNIT_ASSERT_EQ(test, arbel_srq_layout(&srq, 100, 31, &limits), 0);
	KUNIT_EXPECT_EQ(test, srq.size, 101);
	KUNIT_EXPECT_EQ(test, srq.shift, 9);
	KUNIT_EXPECT_EQ(test, arbel_srq_layout(&srq, 100, 32, &limits), -EINVAL);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_field_of_the_srq_context),
	KUNIT_CASE(the_schedule_queue_is_in_the_second_word),
	KUNIT_CASE(a_datagram_points_to_its_vector),
	KUNIT_CASE(the_firmware_describes_its_memory),
	KUNIT_CASE(rings_have_the_depths_asked_for),
	{}
};

static struct kunit_suite suite = {
	.name = "arbel-tavor-layouts",
	.test_cases = cases,
};

kunit_test_suite(suite);
