// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The wire format, against bytes worked out from the InfiniBand specification. */
#include "fabric/packet.h"
#include "fixture.h"
#include "util/base.h"

static const struct headers write_only = {
	.vl = 2, .sl = 3, .dlid = 2, .slid = 1,
	.opcode = 0x0a, .solicited = true, .migrated = true, .pkey = 0xffff, .dest_qpn = 0x123456,
	.ack_request = true, .psn = 0xabcdef,
	.va = 0x0102030405060708, .rkey = 0xaabbccdd, .dma_length = 3, .payload_length = 3,
};

static void test_bytes_and_icrc(void **state)
{
	/* The ICRC is zlib's crc32() of these bytes with the VL and the BTH's byte 4 all ones. */
	static const char wanted[] = "\x20\x32\x00\x02\x00\x0b\x00\x01"
				     "\x0a\xd0\xff\xff\x00\x12\x34\x56\x80\xab\xcd\xef"
				     "\x01\x02\x03\x04\x05\x06\x07\x08\xaa\xbb\xcc\xdd\0\0\0\x03"
				     "\x78\x79\x7a\0\xec\x73\x8e\x4c";
	u8 wire[PACKET_MAX + PACKET_VCRC_SIZE];
	struct packet packet;

	memset(&packet, 0x55, sizeof(packet));
	memcpy(packet_build(&packet, &write_only), "xyz", 3);
	assert_int_equal(packet_seal(&packet, wire), 46);
	assert_memory_equal(wire, wanted, 44);
}

static void test_header_sizes(void **state)
{
	static const u8 sizes[][2] = {
		{ 0x00, 0 }, { 0x03, 4 }, { 0x06, 16 }, { 0x0b, 20 }, { 0x0c, 16 }, { 0x0d, 4 },
		{ 0x0e, 0 }, { 0x11, 4 }, { 0x12, 12 }, { 0x13, 28 }, { 0x29, 4 }, { 0x65, 12 },
	};
	struct packet packet = {};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		packet_build(&packet, &(struct headers){ .opcode = sizes[i][0] });
		assert_int_equal(packet.length, 8 + 12 + sizes[i][1] + 4);
	}
}

static void test_malformed_packets(void **state)
{
	struct packet packet = {};
	struct headers h;

	packet_build(&packet, &write_only);
	assert_true(packet_parse(&packet, &h));
	assert_int_equal(h.payload_length, 3);
	packet.length -= 4;
	assert_false(packet_parse(&packet, &h));	/* not what the LRH says */
	packet.bytes[5]--;
	assert_false(packet_parse(&packet, &h));	/* padding, and no payload */

	packet_build(&packet, &write_only);
	packet.bytes[1] &= ~3;
	assert_false(packet_parse(&packet, &h));	/* a raw packet */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_bytes_and_icrc),
		cmocka_unit_test(test_header_sizes),
		cmocka_unit_test(test_malformed_packets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
