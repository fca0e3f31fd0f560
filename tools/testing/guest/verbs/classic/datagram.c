// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a datagram tells its receiver, which datagrams are dropped, and multicast. */
#include <endian.h>
#include "traffic.h"

#define MULTICAST_QPN 0xffffff
#define MULTICAST_LID 0xc0f0
#define UD SHAPE(.type = IBV_QPT_UD)

static struct pair global_pair(void)
{
	return across_cable(SHAPE(.type = IBV_QPT_UD, .global = true, .sl = 5), UD);
}

CASE(grh_arrives_and_yields_a_way_back, ANY_PAIR)
{
	struct pair pair = global_pair();
	struct ibv_wc wc = assert_carries_data(pair);
	struct ibv_grh *grh = (struct ibv_grh *)pair.rx->buf;

	assert_true(wc.wc_flags & IBV_WC_GRH);
	assert_int_equal(wc.sl, 5);
	assert_int_equal(wc.dlid_path_bits, 0);
	assert_int_equal(be32toh(grh->version_tclass_flow), 0x65aabcde);
	assert_int_equal(grh->next_hdr, 0x1b);
	assert_int_equal(grh->hop_limit, 9);
	assert_memory_equal(&grh->sgid, &near_port()->gid, sizeof(grh->sgid));
	assert_memory_equal(&grh->dgid, &far_port()->gid, sizeof(grh->dgid));

	pair.rx->ah = ibv_create_ah_from_wc(far_port()->pd, &wc, grh, far_port()->num);
	own(KIND_AH, pair.rx->ah);
	assert_true(assert_carries_data((struct pair){ pair.rx, pair.tx }).wc_flags & IBV_WC_GRH);
	grh = (struct ibv_grh *)pair.tx->buf;
	assert_memory_equal(&grh->sgid, &far_port()->gid, sizeof(grh->sgid));
}

static void send_with_qkey(struct end *end, uint64_t id, uint32_t qkey)
{
	struct request req;

	build(&req, end, IBV_WR_SEND_WITH_IMM, id, 8);
	req.wr.wr.ud.remote_qkey = qkey;
	submit(end, &req);
	expect(end->cq, id, IBV_WC_SUCCESS);
}

CASE(wrong_qkey_is_dropped_and_counted, ANY_PAIR)
{
	const uint32_t own_qkey = 0x80000000;
	struct pair pair = across_cable(UD, UD);
	uint32_t before = port_attr(far_port()).qkey_viol_cntr;

	post_receives(pair.rx, 0, 1);
	send_with_qkey(pair.tx, 1, TEST_QKEY + 1);
	send_with_qkey(pair.tx, 2, own_qkey);
	assert_int_equal(expect(pair.rx->cq, 0, IBV_WC_SUCCESS).imm_data, immediate_for(2));
	assert_int_equal(port_attr(far_port()).qkey_viol_cntr, before + 1);
}

CASE(datagram_with_no_receive_is_dropped, ANY_PAIR)
{
	struct pair pair = across_cable(UD, UD);

	send_with_qkey(pair.tx, 1, TEST_QKEY);
	/* The cable keeps its order, so once this has arrived the first is gone. */
	assert_carries_data(across_cable(UD, UD));
	assert_carries_data(pair);
	assert_empty(pair.rx->cq);
}

CASE(datagram_above_the_mtu_is_a_length_error, ANY_PAIR)
{
	struct end *end = across_cable(UD, UD).tx;

	post(end, IBV_WR_SEND, 1, 2049);
	expect(end->cq, 1, IBV_WC_LOC_LEN_ERR);
}

static union ibv_gid group_gid(int group)
{
	return (union ibv_gid){ .raw = { 0xff, 0x12, 0xa0, 0x1b, [14] = group >> 8, group } };
}

static struct end *new_member(struct port *port)
{
	struct end *end = new_end(port, SHAPE(.type = IBV_QPT_UD, .global = true, .depth = 4));

	connect_end(end, address_of(end));
	return end;
}

static void set_membership(struct end *end, int group, bool member)
{
	union ibv_gid gid = group_gid(group);

	assert_ok((member ? ibv_attach_mcast : ibv_detach_mcast)(end->qp, &gid, MULTICAST_LID));
}

static void multicast(struct end *end, int group)
{
	struct address address = { .gid = group_gid(group), .lid = MULTICAST_LID };
	struct ibv_ah_attr path = path_to(end, &address);

	end->ah = own(KIND_AH, ibv_create_ah(end->port->pd, &path));
	end->peer.qpn = MULTICAST_QPN;
	fill_seeded(end->buf, 500, group);
	post(end, IBV_WR_SEND, group, 500);
	expect(end->cq, group, IBV_WC_SUCCESS);
}

static void expect_multicast(struct end *member, int group)
{
	union ibv_gid gid = group_gid(group);

	assert_true(expect(member->cq, 0, IBV_WC_SUCCESS).wc_flags & IBV_WC_GRH);
	assert_memory_equal(&((struct ibv_grh *)member->buf)->dgid, &gid, sizeof(gid));
	assert_seeded(member->buf + GRH_BYTES, 500, group);
	post_receives(member, 0, 1);
}

CASE(multicast_reaches_each_member_once_until_it_leaves, ANY_PAIR)
{
	struct end *sender = new_member(near_port());
	struct end *members[] = { new_member(far_port()), new_member(far_port()),
				  new_member(far_port()), new_member(near_port()) };
	const int count = ARRAY_SIZE(members);
	union ibv_gid gid = group_gid(1);

	for (int i = 0; i < count; i++) {
		/* The spare receive would catch a second copy. */
		for (int copy = 0; copy < 2; copy++)
			post_receives(members[i], 0, 1);
		set_membership(members[i], 1, true);
	}
	set_membership(members[1], 1, true);
	assert_int_equal(ibv_destroy_qp(members[0]->qp), EBUSY);

	for (int gone = 0; gone < count; gone++) {
		multicast(sender, 2);
		multicast(sender, 1);
		for (int i = gone; i < count; i++)
			expect_multicast(members[i], 1);
		assert_stays_empty(members[0]->cq);
		for (int i = 1; i < count; i++)
			assert_empty(members[i]->cq);
		set_membership(members[gone], 1, false);
	}
	assert_int_equal(ibv_detach_mcast(members[0]->qp, &gid, MULTICAST_LID), EINVAL);
}

CASE(multicast_group_joined_under_two_lids_is_left_twice, OUR_DRIVER)
{
	struct end *sender = new_member(near_port()), *member = new_member(far_port());
	union ibv_gid gid = group_gid(1);

	set_membership(member, 1, true);
	assert_int_equal(ibv_attach_mcast(member->qp, &gid, MULTICAST_LID + 1), 0);
	assert_int_equal(ibv_detach_mcast(member->qp, &gid, MULTICAST_LID + 1), 0);
	post_receives(member, 0, 1);
	multicast(sender, 1);
	expect_multicast(member, 1);
	set_membership(member, 1, false);
}

/* With 4,096 buckets, some of so many groups share one and are chained. */
CASE(many_multicast_groups_stay_apart, LONG)
{
	struct end *sender = new_member(near_port()), *member = new_member(far_port());
	const int groups = 600;

	post_receives(member, 0, 1);
	for (int group = 0; group < groups; group++)
		set_membership(member, 107 * group, true);
	for (int group = 0; group < groups; group += 2)
		set_membership(member, 107 * group, false);
	for (int group = 0; group < groups; group++) {
		multicast(sender, 107 * group);
		if (group % 2) {
			expect_multicast(member, 107 * group);
			set_membership(member, 107 * group, false);
		}
	}
	assert_stays_empty(member->cq);
}
