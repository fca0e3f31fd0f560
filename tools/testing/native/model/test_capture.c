// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The capture: that it stops at its limit, after a whole packet and with no gap. */
#include <sys/mman.h>
#include <unistd.h>

#include "fabric/capture.h"
#include "fabric/packet.h"
#include "fixture.h"

#define FILE_HEADER	24
/* pcap's header, ERF's, the packet and its VCRC */
#define RECORD(bytes)	(16 + 16 + (bytes) + 2)

/* Offers packets of 100, 1000 and 100 bytes. */
static void expect(u64 limit, off_t size, bool cut)
{
	static const struct packet small = { .length = 100 }, large = { .length = 1000 };
	int file = memfd_create("capture", 0);
	struct capture *capture;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	capture = capture_open(path, limit);
	assert_non_null(capture);
	capture_packet(capture, &small);
	capture_packet(capture, &large);
	capture_packet(capture, &small);
	assert_int_equal(capture_is_cut(capture), cut);
	assert_int_equal(capture_close(capture), 0);
	assert_int_equal(lseek(file, 0, SEEK_END), size);
	close(file);
}

static void test_a_capture_that_just_fits_is_whole(void **state)
{
	const u64 all = FILE_HEADER + 2 * RECORD(100) + RECORD(1000);

	expect(all, all, false);
	expect(all - 1, all - RECORD(100), true);
}

static void test_nothing_follows_the_first_packet_left_out(void **state)
{
	expect(1000, FILE_HEADER + RECORD(100), true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_capture_that_just_fits_is_whole),
		cmocka_unit_test(test_nothing_follows_the_first_packet_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
