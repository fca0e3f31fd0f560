// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What only Tavor mode has: memory on the card, which may be scarce or faulty, and no records. */
#include <sys/mman.h>

#include "card.h"
#include "raw.h"
#include "stream.h"

/* Counts the QPs that the device offers as its progress. */
static void use_card(void)
{
	struct stream stream = open_stream(far_port(), near_port(), 0);

	assert_true(run_round(&stream));
	self->progress = device_attr(near_port()).max_qp;
}

static void leave_to_the_driver(int mib)
{
	int size = atoi(strchr(model("get 0 ddr_mib"), '=') + 1);

	model("set 0 ddr_firmware_mib %d", size - mib);
}

/* The probe must fail with one more line in the log that holds @text. */
static void assert_probe_says(const char *text, int err)
{
	int lines = count_log_lines(text);

	unbind_card(0);
	assert_int_equal(bind_card(0), err);
	assert_int_equal(count_log_lines(text), lines + 1);
}

static void return_to_service(const char *switch_name)
{
	model("set 0 %s default", switch_name);
	assert_ok(bind_card(0));
	find_devices();
	activate_ports();
	assert_int_equal(in_child(use_card, 0), 65536 - 1028);
}

SCENARIO(scarce_ddr_gets_smaller_tables_or_a_line_with_both_sizes, TAVOR_MODE)
{
	const char *cut = "has 10240 KiB of memory for tables of 107618 KiB, so they are cut to";
	int lines = count_log_lines(cut);

	leave_to_the_driver(10);
	restart_card();
	assert_int_equal(count_log_lines(cut), lines + 1);
	assert_int_equal(in_child(use_card, 0), 4096 - 1028);

	leave_to_the_driver(2);
	assert_probe_says("has 2048 KiB of memory for its tables, which need 4", ENOSPC);
	return_to_service("ddr_firmware_mib");
}

SCENARIO(faulty_ddr_is_named, TAVOR_MODE)
{
	model("set 0 ddr_syndrome 9");
	assert_probe_says("syndrome 0x9", EIO);
	return_to_service("ddr_syndrome");
}

/* With no doorbell record, the kernel reads a counter at an address that the process names. */
SCENARIO(moderation_refuses_a_bad_counter, TAVOR_MODE)
{
	void *read_only = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct raw raw = raw_open();
	const struct {
		uint64_t address;
		int err;
	} cases[] = {
		{ 0, EOPNOTSUPP },
		{ (uintptr_t)raw.pages + PAGE - 2, EINVAL },
		{ (uintptr_t)read_only, EFAULT },
		{ PAGE, EFAULT },
		{ 0xffff888000000000, EFAULT },
		{ (uintptr_t)raw.pages + PAGE - 4, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct order order = raw_order(&raw, RAW_CQ);
		long pins = pinned_pages();
		uint32_t cq;

		order.page[0] = cases[i].address;
		assert_ok(raw_create(&raw, order, &cq));
		assert_ok(raw_moderate(&raw, cq, 0, 100));
		assert_int_equal(pinned_pages(), pins);
		for (int again = 0; again < 2; again++)
			assert_int_equal(raw_moderate(&raw, cq, 4, 100), cases[i].err);
		assert_int_equal(pinned_pages(), pins + !cases[i].err);
		assert_ok(raw_destroy(&raw, RAW_CQ, cq));
	}
	raw_close(&raw);
}

/* DMA debugging would report the overlap if the page were mapped for the card. */
SCENARIO(moderated_cqs_may_keep_their_counters_in_one_page, TAVOR_MODE)
{
	struct raw raw = raw_open();
	uint32_t cq[2];

	for (size_t i = 0; i < ARRAY_SIZE(cq); i++) {
		struct order order = raw_order(&raw, RAW_CQ);

		order.page[0] = (uintptr_t)raw.pages + PAGE - 4 * (i + 1);
		assert_ok(raw_create(&raw, order, &cq[i]));
		assert_ok(raw_moderate(&raw, cq[i], 4, 100));
	}
	raw_close(&raw);
}
