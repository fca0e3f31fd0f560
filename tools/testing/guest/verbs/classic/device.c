// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a card says of itself, its limits, its keys, its SRQs, and life with fork(). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model.h"
#include "traffic.h"

CASE(device_offers_at_least_what_stock_does, ANY_PAIR)
{
	const unsigned int flags = IBV_DEVICE_BAD_PKEY_CNTR | IBV_DEVICE_BAD_QKEY_CNTR |
				   IBV_DEVICE_AUTO_PATH_MIG | IBV_DEVICE_CHANGE_PHY_PORT |
				   IBV_DEVICE_UD_AV_PORT_ENFORCE | IBV_DEVICE_PORT_ACTIVE_EVENT |
				   IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN;
	struct ibv_device_attr attr = device_attr(near_port());

	assert_int_equal(attr.device_cap_flags & flags, flags);
	assert_false(attr.device_cap_flags & IBV_DEVICE_MEM_MGT_EXTENSIONS);
	assert_int_equal(attr.vendor_id, 0x2c9);
	assert_int_equal(attr.vendor_part_id, pci_device_id());
	assert_int_equal(attr.phys_port_cnt, on_sinai() ? 1 : 2);
	assert_int_equal(attr.node_guid, ibv_get_device_guid(near_port()->ctx->device));
	assert_int_equal(attr.atomic_cap, IBV_ATOMIC_HCA);
	assert_int_equal(attr.max_pkeys, 64);
	assert_true(attr.page_size_cap & 4 * KIB);
	/* Stock reports four more, but those are QP0 and QP1 of two ports. */
	assert_in_range(attr.max_qp, 64508, INT32_MAX);
	assert_in_range(attr.max_qp_wr, 16384, INT32_MAX);
	assert_in_range(attr.max_sge, 27, INT32_MAX);
	assert_in_range(attr.max_cq, 65408, INT32_MAX);
	assert_in_range(attr.max_mr, 131056, INT32_MAX);
	assert_in_range(attr.max_pd, 32764, INT32_MAX);
	assert_in_range(attr.max_srq, 960, INT32_MAX);
	assert_in_range(attr.max_srq_wr, 16383, INT32_MAX);
	assert_in_range(attr.max_qp_rd_atom, 4, INT32_MAX);
	assert_in_range(attr.max_qp_init_rd_atom, 128, INT32_MAX);
	assert_in_range(attr.max_mcast_grp, 8192, INT32_MAX);
	assert_in_range(attr.max_mcast_qp_attach, 56, INT32_MAX);
}

CASE(ports_are_active_with_their_tables, ANY_PAIR)
{
	struct port *ports[] = { near_port(), far_port() };
	struct ibv_port_attr attr;
	__be16 pkey;

	for (size_t i = 0; i < ARRAY_SIZE(ports); i++) {
		attr = port_attr(ports[i]);
		assert_int_equal(attr.state, IBV_PORT_ACTIVE);
		assert_int_equal(attr.link_layer, IBV_LINK_LAYER_INFINIBAND);
		assert_int_equal(attr.active_mtu, IBV_MTU_2048);
		assert_int_equal(attr.max_msg_sz, 0x80000000);
		assert_int_equal(attr.gid_tbl_len, 32);
		assert_int_equal(attr.pkey_tbl_len, 64);
		assert_int_equal(attr.sm_lid, near_port()->lid);
		assert_memory_equal(ports[i]->gid.raw, "\xfe\x80\0\0\0\0\0", 8);
		assert_ok(ibv_query_pkey(ports[i]->ctx, ports[i]->num, 0, &pkey));
		assert_int_equal(pkey, 0xffff);
	}
	assert_int_not_equal(near_port()->lid, far_port()->lid);
	assert_int_equal(ibv_query_port(near_port()->ctx, 3, &attr), EINVAL);
}

CASE(sysfs_has_the_stock_names_and_attributes, ANY_PAIR)
{
	static const struct {
		unsigned int id;
		const char *type, *firmware;
	} chips[] = {
		{ ARBEL_PCI_ID, "MT25208", "5.3.0" },
		{ SINAI_PCI_ID, "MT25204", "1.2.0" },
		{ COMPAT_PCI_ID, "MT25208 (MT23108 compat mode)", "4.8.200" },
		{ TAVOR_PCI_ID, "MT23108", "3.5.0" },
	}, *chip = chips;
	const char *path = near_port()->ctx->device->ibdev_path;

	while (chip->id != pci_device_id())
		assert_true(++chip < chips + ARRAY_SIZE(chips));
	assert_memory_equal(basename(path), "mthca", 5);
	assert_string_equal(read_text("%s/hca_type", path), chip->type);
	assert_string_equal(read_text("%s/fw_ver", path), device_attr(near_port()).fw_ver);
	assert_string_equal(read_text("%s/fw_ver", path), chip->firmware);
	assert_int_equal(strtol(read_text("%s/hw_rev", path), NULL, 16),
			 device_attr(near_port()).hw_ver);
	assert_memory_equal(read_text("%s/board_id", path), "MODEL", 5);
	assert_string_equal(read_text("%s/node_type", path), "1: CA");
	assert_non_null(strstr(read_text("%s/ports/1/rate", path), "(4X"));
	assert_string_equal(read_text("%s/abi_version", near_port()->ctx->device->dev_path), "1");
}

CASE(largest_queues_work_and_larger_are_refused, ANY_PAIR)
{
	struct ibv_device_attr limits = device_attr(near_port());
	struct pair pair = in_loopback(SHAPE(.depth = limits.max_qp_wr),
				       SHAPE(.sges = limits.max_sge));
	const struct ibv_qp_cap too_large[] = {
		{ limits.max_qp_wr + 1, 1, 1, 1 },
		{ 1, limits.max_qp_wr + 1, 1, 1 },
		{ 1, 1, 64, 1 },
		{ 1, 1, 1, 64 },
		{ 1, 1, 1, 1, 1000 },
	};

	assert_carries_data(pair);
	for (size_t i = 0; i < ARRAY_SIZE(too_large); i++) {
		struct ibv_qp_init_attr init = {
			.send_cq = pair.tx->cq,
			.recv_cq = pair.tx->cq,
			.cap = too_large[i],
			.qp_type = IBV_QPT_RC,
		};

		assert_null(ibv_create_qp(near_port()->pd, &init));
		assert_int_equal(errno, EINVAL);
	}
}

/* The provider and the driver each work out the strides, and must agree for every shape. */
CASE(inline_data_fills_what_each_qp_shape_reports, ANY_PAIR)
{
	static const uint32_t asked[] = { 0, 28, 29, 60, 61, 92, 93, 188, 189, 220, 221, 400 };
	struct request req;

	for (size_t i = 0; i < ARRAY_SIZE(asked); i++) {
		enum ibv_qp_type type = i / 2 % 2 ? IBV_QPT_RC : IBV_QPT_UD;
		struct pair pair = in_loopback(SHAPE(.type = type, .inline_bytes = asked[i],
						     .depth = i + 1), SHAPE(.type = type));
		uint32_t bytes = pair.tx->cap.max_inline_data;

		assert_in_range(bytes, asked[i], KIB);
		for (int id = 0; id < 3; id++) {
			fill_seeded(pair.tx->buf, bytes, id);
			post_receives(pair.rx, id, 1);
			build(&req, pair.tx, IBV_WR_SEND, id, bytes);
			req.wr.send_flags |= IBV_SEND_INLINE;
			submit(pair.tx, &req);
			memset(pair.tx->buf, 0, bytes);
			expect(pair.tx->cq, id, IBV_WC_SUCCESS);
			expect(pair.rx->cq, id, IBV_WC_SUCCESS);
			assert_seeded(pair.rx->buf + (type == IBV_QPT_UD ? GRH_BYTES : 0), bytes,
				      id);
		}
	}
}

static uint32_t srq_limit(struct ibv_srq *srq)
{
	struct ibv_srq_attr attr;

	assert_ok(ibv_query_srq(srq, &attr));
	assert_int_equal(attr.max_wr, 15);
	return attr.srq_limit;
}

CASE(srq_limit_fires_once_when_crossed, ANY_PAIR)
{
	struct ibv_srq *srq = new_srq(far_port(), 15, 1);
	struct pair pair = across_cable(SHAPE(), SHAPE(.srq = srq));
	struct ibv_srq_attr attr = { .srq_limit = 4 };

	for (int round = 0; round < 2; round++) {
		post_receives(pair.rx, 0, 10);
		assert_ok(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT));
		for (int left = 9; left >= 0; left--) {
			post(pair.tx, IBV_WR_SEND, left, 8);
			expect(pair.tx->cq, left, IBV_WC_SUCCESS);
			if (left == 3)
				expect_async(srq->context, IBV_EVENT_SRQ_LIMIT_REACHED, srq);
			assert_int_equal(srq_limit(srq), left > 3 ? 4 : 0);
		}
		assert_no_async(srq->context);
		expect_run(pair.rx->cq, 0, 10, IBV_WC_SUCCESS);
	}

	/* In Tavor mode ib_mthca counts the spare WQE too. */
	attr = (struct ibv_srq_attr){ .max_wr = 100, .srq_limit = in_tavor_mode() ? 17 : 16 };
	assert_int_equal(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), EINVAL);
	assert_int_not_equal(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR), 0);
	assert_int_equal(srq_limit(srq), 0);
}

/* The card sees a key rotated right by 8 bits, and Sinai wants its bit 23 to repeat its bit 3. */
CASE(keys_follow_sinais_rule_and_carry_data, SINAI)
{
	struct pair pair = across_cable(SHAPE(), SHAPE());
	int seen[2] = {};

	for (int i = 0; i < 24; i++) {
		struct ibv_mr *mr = new_region(far_port()->pd, 4 * KIB, ALL_RIGHTS);

		assert_int_equal(mr->rkey >> 31, mr->rkey >> 11 & 1);
		seen[mr->rkey >> 31]++;
		pair.tx->peer.buffer = (uintptr_t)mr->addr;
		pair.tx->peer.rkey = mr->rkey;
		fill_seeded(pair.tx->buf, 100, i);
		post(pair.tx, IBV_WR_RDMA_WRITE, i, 100);
		expect(pair.tx->cq, i, IBV_WC_SUCCESS);
		assert_seeded(mr->addr, 100, i);
	}
	assert_true(seen[0] && seen[1]);
}

CASE(two_cards_are_separate_devices, SINAI)
{
	struct pair pair = across_cable(SHAPE(), SHAPE());
	uint64_t far_cqs = model_stat(far_port(), "cqs");

	assert_string_not_equal(near_port()->ctx->device->name, far_port()->ctx->device->name);
	assert_int_not_equal(device_attr(near_port()).node_guid, device_attr(far_port()).node_guid);
	assert_carries_data(in_loopback(SHAPE(), SHAPE()));
	assert_int_equal(model_stat(far_port(), "cqs"), far_cqs);
	assert_carries_data(pair);
	assert_carries_data((struct pair){ pair.rx, pair.tx });
}

CASE(region_answers_at_an_address_of_its_owners_choice, ANY_PAIR)
{
	const uint64_t iova = 0x123400000000 + 100;
	struct pair pair = across_cable(SHAPE(.bytes = 9000), SHAPE());
	uint8_t *memory = new_memory(16 * KIB);
	struct ibv_mr *mr = ibv_reg_mr_iova(far_port()->pd, memory + 100, 9000, iova, ALL_RIGHTS);

	own(KIND_MR, mr);
	pair.tx->peer.buffer = iova;
	pair.tx->peer.rkey = mr->rkey;
	fill_seeded(pair.tx->buf, 9000, 1);
	post(pair.tx, IBV_WR_RDMA_WRITE, 1, 9000);
	expect(pair.tx->cq, 1, IBV_WC_SUCCESS);
	assert_zeroed(memory, 100);
	assert_seeded(memory + 100, 9000, 1);
	assert_zeroed(memory + 9100, 16 * KIB - 9100);
}

/* The parent writes to its rings, records and buffers while the child shares its memory. */
CASE(parent_keeps_its_queues_across_fork, ANY_PAIR)
{
	struct ibv_cq *cq = new_event_cq(far_port(), 63, 0);
	struct pair pair = across_cable(SHAPE(), SHAPE(.cq = cq, .srq = new_srq(far_port(), 7, 1)));
	int hold[2], status;
	pid_t child;

	assert_carries_data(pair);
	assert_ok(pipe(hold));
	child = fork();
	close(hold[!child]);
	if (!child)
		_exit(read(hold[0], &status, 1));

	for (int i = 0; i < 70; i++) {
		assert_ok(ibv_req_notify_cq(cq, 0));
		assert_carries_data(pair);
		expect_cq_event(cq);
	}
	close(hold[1]);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_ok(status);
	assert_carries_data(pair);
}

CASE(rc_data_survives_packet_loss, ANY_PAIR)
{
	const int bytes = 64 * KIB;
	struct pair pair = across_cable(SHAPE(.bytes = bytes), SHAPE(.bytes = bytes));
	struct ibv_qp_attr quick = { .timeout = 14 };

	set_state(pair.tx, IBV_QPS_SQD);
	assert_ok(ibv_modify_qp(pair.tx->qp, &quick, IBV_QP_TIMEOUT));
	set_state(pair.tx, IBV_QPS_RTS);
	model("loss %d.1 percent 5", near_port()->card);
	for (int i = 0; i < 4; i++) {
		fill_seeded(pair.tx->buf, bytes, i);
		post(pair.tx, IBV_WR_RDMA_WRITE, i, bytes);
		expect(pair.tx->cq, i, IBV_WC_SUCCESS);
		assert_seeded(pair.rx->buf, bytes, i);
		memset(pair.tx->buf, 0, bytes);
		post(pair.tx, IBV_WR_RDMA_READ, i, bytes);
		expect(pair.tx->cq, i, IBV_WC_SUCCESS);
		assert_seeded(pair.tx->buf, bytes, i);
	}
}
