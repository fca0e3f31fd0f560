// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* UD, multicast, checksum offload and the special QPs. */
#include "traffic.h"
#include "transport/qp.h"

#define GRH	40

static const u8 group[16] = { 0xff, 0x12, 0x40, 0x1b, [15] = 1 };
static u8 segment[48];

static void connect_ud(void)
{
	connect_both(UD);
	endpoint_address(&a, &b, segment);
	endpoint_receive(&b, 0, 2048);
}

static void send_datagram(u32 length)
{
	endpoint_post(&a, WORK(.opcode = SEND, .segment = segment, BYTES(length)));
}

static void test_without_a_grh(void **state)
{
	static const u8 untouched[GRH];

	connect_ud();
	put(segment, 0x0c, 31, 28, 5);
	endpoint_post(&a, WORK(.opcode = SEND_IMM, .immediate = 9, .segment = segment,
			       BYTES(1001)));
	assert_sent(&a, 0);
	assert_received(&b, 0);
	assert_int_equal(get(cqe, CQE_OPCODE), 0x65);
	assert_int_equal(get(cqe, CQE_BYTES), GRH + 1001);
	assert_int_equal(get(cqe, CQE_IMMEDIATE), 9);
	assert_int_equal(get(cqe, CQE_SOURCE_QPN), a.qpn);
	assert_int_equal(get32(cqe, 0x0c), 5 << 28 | 1);
	assert_memory_equal(b.data, untouched, GRH);
	assert_memory_equal(b.data + GRH, a.data, 1001);
}

static void test_too_long_can_be_dropped(void **state)
{
	u8 *wqe;

	assert_true(host_control(&rig->hosts[1], "set long_datagram dropped"));
	connect_both(UD);
	endpoint_address(&a, &b, segment);
	wqe = endpoint_receive(&b, 0, GRH + 100);
	send_datagram(101);
	assert_no_cqe(&b);
	assert_int_equal(state_of(&b), IN_RTS);
	send_datagram(100);
	assert_received(&b, 0);
	assert_wqe(&b, wqe);
	assert_memory_equal(b.data + GRH, a.data, 100);
}

static void test_with_a_grh(void **state)
{
	u8 grh[GRH] = { 0x6a, 0xb1, 0x23, 0x45, 0, 12 + 8 + 100 + 4, 0x1b, 64 };

	connect_ud();
	put(segment, 0x04, 23, 23, 1);
	put32(segment, 0x08, 64);
	put32(segment, 0x0c, 0xab12345);
	port_gid(port_of(&b), 0, segment + 0x10);
	send_datagram(100);
	assert_received(&b, 0);
	assert_true(get(cqe, CQE_GRH));
	port_gid(port_of(&a), 0, grh + 8);
	port_gid(port_of(&b), 0, grh + 24);
	assert_memory_equal(b.data, grh, GRH);
}

static void test_keys(void **state)
{
	connect_ud();
	put32(segment, 0x24, ENDPOINT_QKEY + 1);
	send_datagram(8);
	assert_no_cqe(&b);

	put32(segment, 0x24, 1U << 31);
	port_of(&a)->pkeys[0] = 0x8001;
	send_datagram(8);
	assert_no_cqe(&b);
	port_of(&a)->pkeys[0] = 0x0001;
	port_of(&b)->pkeys[0] = 0x0001;
	send_datagram(8);
	assert_no_cqe(&b);
	port_of(&b)->pkeys[0] = 0x8001;
	send_datagram(8);
	assert_received(&b, 0);
}

static void test_receive_missing_or_short(void **state)
{
	connect_ud();
	send_datagram(8);
	send_datagram(8);
	assert_received(&b, 0);
	assert_int_equal(b.host->card->diag[DIAG_RQ_UD_DROPPED / 4], 1);
	endpoint_receive(&b, 0, GRH + 7);
	send_datagram(8);
	assert_received(&b, 0x01);
	assert_int_equal(state_of(&b), IN_ERROR);
}

static void test_send_errors(void **state)
{
	connect_ud();
	send_datagram(ENDPOINT_MTU + 1);
	assert_sent(&a, 0x01);
	assert_int_equal(state_of(&a), IN_SQE);

	connect_ud();
	put(segment, 0x00, 25, 24, 2);
	send_datagram(8);
	assert_sent(&a, 0x02);

	connect_ud();
	put(segment, 0x00, 23, 0, HOST_PD + 1);
	send_datagram(8);
	assert_sent(&a, 0x02);
	assert_int_equal(packets_from(&a), 0);
}

static void test_address_rules(void **state)
{
	connect_ud();
	put32(segment, 0x1c, 0);
	send_datagram(8);
	assert_true(took(RULE_address_vector));
	put(segment, 0x04, 23, 23, 1);
	put(segment, 0x08, 21, 16, PORT_GIDS);
	send_datagram(8);
	assert_true(took(RULE_address_vector));
}

static void join(struct host *at, u32 first_qpn, u32 second_qpn)
{
	u32 index;

	memcpy(at->inbox, group, sizeof(group));
	assert_int_equal(host_command(at, CMD_MGID_HASH, 0, 0), 0);
	index = at->result;
	memcpy(at->inbox + 0x10, group, sizeof(group));
	put32(at->inbox, 0x20, 1U << 31 | first_qpn);
	put32(at->inbox, 0x24, second_qpn ? 1U << 31 | second_qpn : 0);
	assert_int_equal(host_command(at, CMD_WRITE_MGM, 0, index), 0);
}

static void test_multicast_reaches_every_member(void **state)
{
	struct endpoint c, *members[] = { &a, &b, &c };

	connect_ud();
	endpoint_init(&c, b.host, UD, HOST_FIRST_QPN);
	assert_int_equal(endpoint_raise(&c, IN_RTR), 0);
	endpoint_receive(&a, 4096, 2048);
	endpoint_receive(&c, 0, 2048);
	join(a.host, a.qpn, 0);
	join(b.host, b.qpn, c.qpn);

	put32(segment, 0x04, 1 << 23 | 0xc001);
	put32(segment, 0x20, 0xffffff);
	memcpy(segment + 0x10, group, sizeof(group));
	segment[0x1f]++;
	send_datagram(100);
	assert_sent(&a, 0);
	assert_no_cqe(&b);

	segment[0x1f]--;
	send_datagram(100);
	assert_sent(&a, 0);
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		assert_received(members[i], 0);
		assert_memory_equal(members[i]->data + (i ? 0 : 4096) + GRH, a.data, 100);
		assert_no_cqe(members[i]);
	}
}

/* Returns the CQE's checksum, with "IP is right" above it. */
static u32 send_frame(u8 flags, size_t len)
{
	endpoint_post(&a, WORK(.opcode = SEND, .flags = flags, .segment = segment, BYTES(len)));
	assert_received(&b, 0);
	endpoint_receive(&b, 0, 2048);
	return get(cqe, 0x0c, 24, 24) << 16 | cqe[0x04] << 8 | cqe[0x08];
}

static void test_checksum_offload(void **state)
{
	static const u8 udp[37] = "\x08\x00\x00\x00"
				  "\x45\x00\x00\x21\x00\x00\x40\x00\x40\x11\xb6\xc8"
				  "\xc0\x00\x02\x01\xc0\x00\x02\x02"
				  "\x12\x34\x00\x35\x00\x0d\x25\x95hello";

	connect_ud();
	send_frame(0x30, 8);
	assert_true(took(RULE_checksum_off));

	a.host->card->hca.checksum = true;
	b.host->card->hca.checksum = true;
	memcpy(a.data, udp, sizeof(udp));
	a.data[14] ^= 1;
	a.data[31] ^= 1;
	assert_true(send_frame(0x00, sizeof(udp)) < 0xffff);
	assert_in_range(send_frame(0x10, sizeof(udp)), 0x10000, 0x1fffe);
	assert_int_equal(send_frame(0x30, sizeof(udp)), 0x1ffff);
	assert_memory_equal(b.data + GRH, udp, sizeof(udp));
	assert_int_equal(send_frame(0x30, sizeof(udp) - 1), 0);
}

static void connect_special(u32 number)
{
	u32 qpn = HOST_FIRST_QPN + 2 * number;

	for (int i = 0; i < 2; i++) {
		assert_int_equal(host_command(&rig->hosts[i], CMD_CONF_SPECIAL_QP, number, qpn), 0);
		endpoint_init(i ? &b : &a, &rig->hosts[i], MLX, qpn);
	}
	raise_both();
	endpoint_receive(&b, 0, 512);
}

/* A MAD to QP @number at LID 2, followed by @tail bytes. */
static void send_mad(u32 number, bool vl15, u16 pkey, u32 tail)
{
	u8 *wqe = endpoint_build(&a, WORK(.opcode = SEND, .immediate = 2 << 16,
					  .pieces = { { 0, 28, 0 }, { 1024, 256 + tail, 0 } }));

	put64(a.data, 0, 0x0002000200480000);
	put64(a.data, 8, (u64)(0x64000000 | pkey) << 32 | number);
	put64(a.data, 20, 0x80010000ULL << 32 | number);
	fill(a.data + 1024, 260);
	put(wqe, 0x08, 17, 17, vl15);
	endpoint_ring(&a);
	engine_run(rig->engine);
}

static void test_qp0_travels_on_vl15(void **state)
{
	connect_special(0);
	send_mad(0, false, 0, 4);
	assert_no_cqe(&b);
	send_mad(0, true, 0, 4);
	assert_received(&b, 0);
	assert_int_equal(get(cqe, CQE_SLID), 1);
	assert_int_equal(get(cqe, CQE_BYTES), GRH + 256);
	assert_memory_equal(b.data + GRH, a.data + 1024, 256);

	endpoint_receive(&b, 0, 512);
	datagram_receive_trap(port_of(&b), a.data);
	assert_received(&b, 0);
	assert_int_equal(get(cqe, CQE_SLID), 0);
	assert_memory_equal(b.data + GRH, a.data, 256);
}

static void test_qp1_names_the_partition(void **state)
{
	connect_special(1);
	send_mad(1, false, 0x8005, 4);
	assert_no_cqe(&b);
	port_of(&b)->pkeys[9] = 0x0005;
	send_mad(1, false, 0x8005, 4);
	assert_received(&b, 0);
	assert_int_equal(get(cqe, CQE_OPCODE), 0x65);
	assert_int_equal(get(cqe, CQE_IMMEDIATE), 9 << 16);
}

static void test_raw_packet_needs_room_for_the_icrc(void **state)
{
	connect_special(1);
	send_mad(1, false, 0xffff, 0);
	assert_true(took(RULE_raw_packet));
	assert_sent(&a, 0x02);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OPEN_TEST(test_without_a_grh),
		OPEN_TEST(test_too_long_can_be_dropped),
		OPEN_TEST(test_with_a_grh),
		OPEN_TEST(test_keys),
		OPEN_TEST(test_receive_missing_or_short),
		OPEN_TEST(test_send_errors),
		OPEN_TEST(test_address_rules),
		OPEN_TEST(test_multicast_reaches_every_member),
		OPEN_TEST(test_checksum_offload),
		OPEN_TEST(test_qp0_travels_on_vl15),
		OPEN_TEST(test_qp1_names_the_partition),
		OPEN_TEST(test_raw_packet_needs_room_for_the_icrc),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
