// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The WQEs that posting builds, in both the classic and the extended way, and what it refuses. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "testing/lib/verbs/extended.h"
#include "provider_rig.h"

#define WR_ATOMIC_WRITE 15	/* rdma-core 44 has no name for it */
#define RC_OPS (IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | UD_OPS | \
		IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | \
		IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)
#define UD_OPS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM)

static uint8_t payload[1024];

static struct ibv_qp *new_qp_of(enum ibv_qp_type type, uint32_t depth, uint32_t inline_bytes)
{
	return new_qp_with(new_cq(1023), depth, (struct ibv_qp_init_attr_ex){
		.qp_type = type,
		.cap.max_inline_data = inline_bytes,
		.send_ops_flags = type == IBV_QPT_RC ? RC_OPS : UD_OPS,
	});
}

static void set_payload(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	const struct ibv_sge *sge = wr->sg_list;
	struct ibv_data_buf list[8];

	if (!(wr->send_flags & IBV_SEND_INLINE)) {
		if (wr->num_sge == 1)
			ibv_wr_set_sge(qp, sge->lkey, sge->addr, sge->length);
		else
			ibv_wr_set_sge_list(qp, wr->num_sge, sge);
		return;
	}
	for (int i = 0; i < wr->num_sge; i++)
		list[i] = (struct ibv_data_buf){ (void *)(uintptr_t)sge[i].addr, sge[i].length };
	if (wr->num_sge == 1)
		ibv_wr_set_inline_data(qp, list->addr, list->length);
	else
		ibv_wr_set_inline_data_list(qp, wr->num_sge, list);
}

/* Posts @wr through ibv_wr_*. A datagram's address may come before or after its data. */
static int post_extended(struct ibv_qp *base, const struct ibv_send_wr *wr)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(base);

	ibv_wr_start(qp);
	for (; wr; wr = wr->next) {
		start_request(qp, wr);
		if (wr->wr_id % 2)
			set_payload(qp, wr);
		if (base->qp_type == IBV_QPT_UD)
			ibv_wr_set_ud_addr(qp, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
					   wr->wr.ud.remote_qkey);
		if (!(wr->wr_id % 2))
			set_payload(qp, wr);
	}
	return ibv_wr_complete(qp);
}

/* Posts @wr in both ways, which must give the same WQE, and completes both. */
static struct fake_wqe post_both_ways(struct ibv_qp *qp, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;
	struct fake_wqe wqe[2];

	for (int i = 0; i < 2; i++) {
		assert_int_equal(i ? post_extended(qp, wr) : ibv_post_send(qp, wr, &bad), 0);
		assert_int_equal(fake_check_doorbell(qp), 1);
		assert_true(fake_take_send(qp, &wqe[i]));
		complete(qp->send_cq, (struct fake_cqe){
			.qpn = qp->qp_num,
			.address = wqe[i].address,
			.send = true,
			.opcode = wqe[i].opcode,
		});
		expect_ids(qp->send_cq, wr->wr_id, wr->wr_id);
		wqe[i].address = 0;
	}
	assert_memory_equal(&wqe[0], &wqe[1], offsetof(struct fake_wqe, sge));
	assert_memory_equal(wqe[0].sge, wqe[1].sge, wqe->num_sge * sizeof(*wqe->sge));
	assert_memory_equal(wqe[0].inline_data, wqe[1].inline_data, wqe->inline_length);
	return wqe[0];
}

static void every_opcode_with_every_flag(void **state)
{
	static const uint8_t opcodes[] = {
		FAKE_WRITE, FAKE_WRITE_IMM, FAKE_SEND, FAKE_SEND_IMM, FAKE_READ, FAKE_COMPARE_SWAP,
		FAKE_FETCH_ADD,
	};
	struct ibv_sge sge = { 0x1122334455667788, 8, 0xaabbcc00 };
	struct ibv_qp *qp = new_qp_of(IBV_QPT_RC, 4, 0);

	for (unsigned int i = 0; i < ARRAY_SIZE(opcodes) * 8; i++) {
		struct ibv_send_wr wr = {
			.wr_id = i, .sg_list = &sge, .num_sge = 1, .opcode = i / 8,
			.send_flags = i % 8, .imm_data = htobe32(0x01020304),
			.wr.atomic = { 0x8877665544332210, 0x1111111122222222, 0x3333333344444444,
				       77 },
		};
		bool atomic = wr.opcode >= IBV_WR_ATOMIC_CMP_AND_SWP;
		struct fake_wqe wqe;

		if (!atomic)
			wr.wr.rdma.rkey = 77;
		wqe = post_both_ways(qp, &wr);
		assert_int_equal(wqe.opcode, opcodes[wr.opcode]);
		assert_int_equal(wqe.fence, !!(i & IBV_SEND_FENCE));
		assert_int_equal(wqe.signaled, !!(i & IBV_SEND_SIGNALED));
		assert_int_equal(wqe.solicited, !!(i & IBV_SEND_SOLICITED));
		assert_int_equal(wqe.num_sge, 1);
		assert_memory_equal(wqe.sge, &sge, sizeof(sge));
		if (wqe.opcode == FAKE_WRITE_IMM || wqe.opcode == FAKE_SEND_IMM)
			assert_int_equal(wqe.imm, 0x01020304);
		if (wqe.opcode != FAKE_SEND && wqe.opcode != FAKE_SEND_IMM) {
			assert_int_equal(wqe.remote_addr, 0x8877665544332210);
			assert_int_equal(wqe.rkey, 77);
		}
		if (wqe.opcode == FAKE_COMPARE_SWAP) {
			assert_int_equal(wqe.compare, 0x1111111122222222);
			assert_int_equal(wqe.swap_add, 0x3333333344444444);
		} else if (atomic) {
			assert_int_equal(wqe.swap_add, 0x1111111122222222);
		}
	}
}

static void inline_data_of_every_length_in_two_pieces(void **state)
{
	struct ibv_qp *qp = new_qp_of(IBV_QPT_RC, 2, 200);
	const uint32_t most = 256 - 32 - 4;

	for (size_t i = 0; i < sizeof(payload); i++)
		payload[i] = i * 7 + 1;
	for (uint32_t length = 0; length <= most; length++) {
		uint32_t cut = length % 3 ? length / 3 : length;
		struct ibv_sge sge[] = {
			{ (uintptr_t)payload + length, cut, 0 },
			{ (uintptr_t)payload + length + cut, length - cut, 0 },
		};
		struct fake_wqe wqe = post_both_ways(qp, &(struct ibv_send_wr){
			.sg_list = sge, .num_sge = 1 + (cut < length), .opcode = IBV_WR_RDMA_WRITE,
			.send_flags = IBV_SEND_INLINE,
		});

		assert_int_equal(wqe.inline_length, length);
		assert_memory_equal(wqe.inline_data, payload + length, length);
	}
}

static void datagram_addresses(void **state)
{
	static const struct {
		struct ibv_ah_attr attr;
		uint32_t av[8];
		uint32_t in_tavor;	/* the rate's code there */
	} cases[] = {
		{ { .dlid = 0x1234, .sl = 5, .src_path_bits = 3, .port_num = 1 },
		  { 1, 0x00031234, 0x3000, 0x50000000, 0, 0, 0, 2 }, 0 },
		{ { .grh = { .dgid.raw = { 0xfe, 0x80, [15] = 9 }, 0xabcde, 3, 64, 0x12 },
		    .dlid = 1, .is_global = 1, .port_num = 2 },
		  { 2, 0x00800001, 0x00233040, 0x012abcde, 0xfe800000, 0, 0, 9 }, 0 },
		/* The port runs at 20 Gb/s. */
		{ { .static_rate = IBV_RATE_40_GBPS, .port_num = 1 },
		  { 1, 0, 0x3000, [7] = 2 }, 0 },
		{ { .static_rate = IBV_RATE_10_GBPS, .port_num = 1 },
		  { 1, 0, 0x3300, [7] = 2 }, 2 },
		{ { .static_rate = IBV_RATE_5_GBPS, .port_num = 1 },
		  { 1, 0, 0x3100, [7] = 2 }, 3 },
		{ { .static_rate = IBV_RATE_2_5_GBPS, .port_num = 1 },
		  { 1, 0, 0x3200, [7] = 2 }, 1 },
	};
	struct ibv_qp *qp = new_qp_of(IBV_QPT_UD, 4, 0);
	struct ibv_sge sge = { 1, 2, 3 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ibv_ah_attr attr = cases[i].attr;
		struct ibv_ah *ah = ibv_create_ah(rig.pd, &attr);
		struct fake_wqe wqe = post_both_ways(qp, &(struct ibv_send_wr){
			.wr_id = i, .sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_SEND,
			.send_flags = i ? 0 : IBV_SEND_IP_CSUM,
			.wr.ud = { ah, 0xabcdef, 0x80010000 },
		});
		uint32_t av[8];

		memcpy(av, cases[i].av, sizeof(av));
		av[0] = av[0] << 24 | rig.pd->handle;
		if (rig_is_tavor())
			av[2] = (av[2] & ~0x700) | cases[i].in_tavor << 8;
		assert_memory_equal(wqe.av, av, sizeof(av));
		assert_int_equal(wqe.dest_qpn, 0xabcdef);
		assert_int_equal(wqe.qkey, 0x80010000);
		assert_int_equal(wqe.checksum, !i && !rig_is_tavor());
		assert_int_equal(ibv_destroy_ah(ah), 0);
	}
}

static uint32_t rate_code_of(struct ibv_qp *qp, enum ibv_rate rate)
{
	struct ibv_ah *ah = ibv_create_ah(rig.pd, &(struct ibv_ah_attr){
		.static_rate = rate, .port_num = 2,
	});
	struct fake_wqe wqe = post_both_ways(qp, &(struct ibv_send_wr){
		.opcode = IBV_WR_SEND, .wr.ud.ah = ah,
	});

	assert_int_equal(ibv_destroy_ah(ah), 0);
	return wqe.av[2] >> 8 & 7;
}

static void an_address_follows_the_port_without_a_query(void **state)
{
	struct ibv_ah *first = ibv_create_ah(rig.pd, &(struct ibv_ah_attr){ .port_num = 1 });
	struct ibv_qp *qp = new_qp_of(IBV_QPT_UD, 4, 0);
	/* In Tavor mode, that AH has registered a page for those that follow. */
	unsigned long commands = fake_commands();

	assert_int_not_equal(rate_code_of(qp, IBV_RATE_10_GBPS), 0);
	fake_retrain(rig.context, FAKE_PORT_RATE / 2);
	assert_int_equal(rate_code_of(qp, IBV_RATE_10_GBPS), 0);
	assert_int_equal(fake_commands(), commands);
	assert_int_equal(ibv_destroy_ah(first), 0);
}

static void ib_mthca_is_asked_for_the_rate_of_a_port(void **state)
{
	struct ibv_qp *qp = new_qp_of(IBV_QPT_UD, 4, 0);

	assert_int_not_equal(rate_code_of(qp, IBV_RATE_10_GBPS), 0);
	assert_int_equal(rate_code_of(qp, IBV_RATE_20_GBPS), 0);
}

static void empty_sges_are_left_out(void **state)
{
	struct ibv_sge sge[] = { { 1, 0, 1 }, { 2, 2, 2 }, { 3, 0, 3 } };
	struct ibv_recv_wr recv = { .sg_list = sge, .num_sge = 3 }, *bad;
	struct ibv_qp *qp = new_qp_of(IBV_QPT_RC, 1, 0);
	struct fake_wqe wqe;

	for (int count = 0; count <= 2; count++) {
		wqe = post_both_ways(qp, &(struct ibv_send_wr){
			.sg_list = sge, .num_sge = count, .opcode = IBV_WR_SEND,
		});
		assert_int_equal(wqe.num_sge, count / 2);
	}
	assert_int_equal(wqe.sge[0].addr, 2);

	/* The one slot is used by a long list and then by a short one. */
	sge[0].length = 1;
	for (int count = 2; count >= 0; count--) {
		assert_int_equal(ibv_post_recv(qp, &recv, &bad), 0);
		assert_true(fake_take_recv(qp, &wqe));
		assert_int_equal(wqe.num_sge, count);
		complete(qp->recv_cq, (struct fake_cqe){ .qpn = qp->qp_num });
		expect_ids(qp->recv_cq, 0, 0);
		sge[2 - count].length = 0;
	}
}

/* Sinai fails a write with no segment, which libmthca posts only for a list of no SGEs. */
static void an_empty_write_gets_an_empty_inline_segment(void **state)
{
	struct ibv_sge sge[] = { { (uintptr_t)payload, 0, 1 }, { (uintptr_t)payload, 0, 2 } };
	struct ibv_qp *qp = new_qp_of(IBV_QPT_RC, 1, 0);

	for (int i = 0; i < 12; i++) {
		struct fake_wqe wqe = post_both_ways(qp, &(struct ibv_send_wr){
			.sg_list = sge, .num_sge = i % 3, .send_flags = i / 3 % 2 * IBV_SEND_INLINE,
			.opcode = i / 6 ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE,
		});

		assert_int_equal(wqe.has_inline, i % 3 > 0);
		assert_int_equal(wqe.inline_length + wqe.num_sge, 0);
	}
}

/* In Tavor mode a doorbell has no count, and so no limit. */
static void long_chains_ring_255_at_a_time(void **state)
{
	static const unsigned int lengths[] = { 254, 255, 256, 510, 511, 600 };
	struct ibv_qp *qp = new_qp_of(IBV_QPT_RC, 600, 0);
	struct ibv_send_wr *wr = calloc(600, sizeof(*wr)), *bad;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(lengths); i++) {
		unsigned int length = lengths[i / 2];

		for (unsigned int n = 0; n < length; n++)
			wr[n] = (struct ibv_send_wr){
				.wr_id = n + 1, .next = n + 1 < length ? &wr[n + 1] : NULL,
				.opcode = n % 4, .send_flags = n % 7 & IBV_SEND_FENCE,
			};
		assert_int_equal(i % 2 ? post_extended(qp, wr) : ibv_post_send(qp, wr, &bad), 0);
		assert_int_equal(fake_check_doorbell(qp),
				 rig_is_tavor() ? length : (length - 1) % 255 + 1);
		for (unsigned int n = 0; n < length; n++)
			complete(qp->send_cq, run_send(qp));
		expect_ids(qp->send_cq, 1, length);
	}
	free(wr);
}

static void bad_send_in_mid_chain(void **state)
{
	struct ibv_sge three[] = { { 1, 1, 1 }, { 2, 2, 2 }, { 3, 3, 3 } };
	struct ibv_sge huge[] = { { (uintptr_t)payload, 8, 0 }, { 0, UINT32_MAX - 3, 0 } };
	struct ibv_sge too_long = { (uintptr_t)payload, 29, 0 };
	struct ibv_send_wr wrongs[] = {
		{ .sg_list = three, .num_sge = 3 },
		{ .sg_list = three, .num_sge = -1 },
		{ .sg_list = huge, .num_sge = 2 },
		{ .sg_list = huge + 1, .num_sge = 1 },
		{ .sg_list = huge, .num_sge = 2, .send_flags = IBV_SEND_INLINE },
		{ .sg_list = &too_long, .num_sge = 1, .send_flags = IBV_SEND_INLINE },
		{ .sg_list = huge, .num_sge = 1, .opcode = IBV_WR_RDMA_READ,
		  .send_flags = IBV_SEND_INLINE },
		{ .sg_list = three, .num_sge = 2, .opcode = IBV_WR_ATOMIC_FETCH_AND_ADD },
		{ .opcode = 99 },
		{ .opcode = IBV_WR_LOCAL_INV },
		{ .opcode = IBV_WR_SEND_WITH_INV },
		{ .opcode = WR_ATOMIC_WRITE },
	};
	struct ibv_send_wr after = { .wr_id = 9 }, first = { .wr_id = 1 }, *bad;
	struct ibv_qp *qp = new_qp_of(IBV_QPT_RC, 4, 0);
	struct fake_wqe wqe;

	for (size_t i = 0; i < ARRAY_SIZE(wrongs); i++) {
		bool absent = wrongs[i].opcode == IBV_WR_LOCAL_INV ||
			      wrongs[i].opcode == IBV_WR_SEND_WITH_INV ||
			      wrongs[i].opcode == WR_ATOMIC_WRITE;

		first.next = &wrongs[i];
		wrongs[i].next = &after;
		/* An extended batch is all or nothing. */
		assert_true(post_extended(qp, &first) > 0);
		assert_false(fake_take_send(qp, &wqe));

		assert_int_equal(ibv_post_send(qp, &first, &bad), absent ? EOPNOTSUPP : EINVAL);
		assert_ptr_equal(bad, &wrongs[i]);
		assert_int_equal(fake_check_doorbell(qp), 1);
		post_write(qp, 2, 0);
		complete(qp->send_cq, run_send(qp));
		complete(qp->send_cq, run_send(qp));
		assert_false(fake_take_send(qp, &wqe));
		expect_ids(qp->send_cq, 1, 2);
	}
}

static void each_transport_has_its_own_opcodes(void **state)
{
	struct ibv_qp *uc = new_qp_of(IBV_QPT_UC, 8, 0), *ud = new_qp_of(IBV_QPT_UD, 8, 0);
	struct ibv_ah *ah = ibv_create_ah(rig.pd, &(struct ibv_ah_attr){ .port_num = 1 });
	struct ibv_send_wr wr = { .wr.ud.ah = ah }, *bad;

	for (wr.opcode = 0; wr.opcode <= IBV_WR_ATOMIC_FETCH_AND_ADD; wr.opcode++) {
		bool send = wr.opcode == IBV_WR_SEND || wr.opcode == IBV_WR_SEND_WITH_IMM;

		assert_int_equal(ibv_post_send(uc, &wr, &bad),
				 wr.opcode < IBV_WR_RDMA_READ ? 0 : EINVAL);
		assert_int_equal(ibv_post_send(ud, &wr, &bad), send ? 0 : EINVAL);
	}
	wr = (struct ibv_send_wr){ .opcode = IBV_WR_SEND };
	assert_int_equal(ibv_post_send(ud, &wr, &bad), EINVAL);
	assert_int_equal(post_extended(ud, &wr), EINVAL);
	assert_int_equal(ibv_destroy_ah(ah), 0);
}

static void bad_receive_in_mid_chain(void **state)
{
	struct ibv_cq *cq = new_cq(15);
	struct ibv_qp *qps[2] = { new_qp(cq, 4) };
	struct ibv_sge sge[4] = { { 1, 1, 1 } };
	struct ibv_recv_wr wrong = { .sg_list = sge, .num_sge = 4 }, *bad;
	struct ibv_recv_wr first = { 1, &wrong, sge, 1 };

	new_srq(3);
	qps[1] = new_qp(cq, 4);
	assert_int_equal(ibv_post_recv(qps[1], &first, &bad), EINVAL);
	for (int shared = 0; shared < 2; shared++) {
		uint64_t depth = shared ? 3 : 4;

		assert_int_equal(shared ? ibv_post_srq_recv(rig.srq, &first, &bad) :
				 ibv_post_recv(qps[0], &first, &bad), EINVAL);
		assert_ptr_equal(bad, &wrong);
		complete(cq, run_recv(qps[shared]));
		for (uint64_t id = 2; id <= depth; id++)
			receive(qps[shared], id);
		assert_int_equal(try_recv(qps[shared], 0), ENOMEM);
		expect_ids(cq, 1, depth);
	}
}

static void abort_and_overflow_post_nothing(void **state)
{
	struct ibv_qp *qp = new_qp_of(IBV_QPT_RC, 2, 0);
	struct ibv_send_wr wr[3] = { { .wr_id = 1, &wr[1] }, { .wr_id = 2, &wr[2] } };
	struct ibv_qp_ex *ex = ibv_qp_to_qp_ex(qp);
	struct fake_wqe wqe;

	assert_int_equal(post_extended(qp, wr), ENOMEM);
	ibv_wr_start(ex);
	start_request(ex, wr);
	set_payload(ex, wr);
	ibv_wr_abort(ex);
	ibv_wr_start(ex);
	set_payload(ex, wr);
	assert_int_equal(ibv_wr_complete(ex), EINVAL);
	assert_int_equal(post_extended(qp, NULL), 0);
	assert_false(fake_take_send(qp, &wqe));

	/* A request without a setter is an empty message. */
	ibv_wr_start(ex);
	start_request(ex, &wr[0]);
	start_request(ex, &wr[1]);
	assert_int_equal(ibv_wr_complete(ex), 0);
	complete(qp->send_cq, run_send(qp));
	complete(qp->send_cq, run_send(qp));
	expect_ids(qp->send_cq, 1, 2);
}

static void sends_wait_for_rts(void **state)
{
	struct ibv_qp *extended = new_qp_of(IBV_QPT_RC, 8, 0), *classic = new_qp(new_cq(7), 8);
	struct ibv_send_wr wr = {};

	for (enum ibv_qp_state s = IBV_QPS_RESET; s <= IBV_QPS_ERR; s++) {
		move_qp(extended, s);
		move_qp(classic, s);
		assert_int_equal(try_write(classic, 1, 0), s < IBV_QPS_RTS ? EINVAL : 0);
		assert_int_equal(post_extended(extended, &wr), s < IBV_QPS_RTS ? EINVAL : 0);
		assert_int_equal(try_recv(extended, 1), s == IBV_QPS_RESET ? EINVAL : 0);
		/* libmthca allows this even in RESET. */
		assert_int_equal(try_recv(classic, 1), 0);
	}
}

/* Chains take a loop of their own while their requests are alike, and leave it where one is not. */
static void random_chains_give_the_wqes_of_single_requests(void **state)
{
	struct ibv_qp *chained = new_qp_of(IBV_QPT_RC, 32, 0);
	struct ibv_qp *single = new_qp_of(IBV_QPT_RC, 1, 0);
	struct ibv_send_wr wr[32], *bad;
	struct ibv_sge sge[32][2];
	unsigned int seed = 1;

	for (int round = 0; round < 500; round++) {
		int count = 1 + rand_r(&seed) % 32;

		for (int i = 0; i < count; i++) {
			unsigned int odd = rand_r(&seed) % 32, value = rand_r(&seed);

			sge[i][0] = (struct ibv_sge){ value, odd == 0 ? 0 : 8, value + 1 };
			sge[i][1] = (struct ibv_sge){ value + 2, 8, value + 3 };
			wr[i] = (struct ibv_send_wr){
				.wr_id = i + 1, .next = i + 1 < count ? &wr[i + 1] : NULL,
				.sg_list = sge[i], .num_sge = odd == 1 ? 2 : 1,
				.opcode = (round + (odd == 2)) % 5, .imm_data = value + 4,
				.send_flags = value & (odd == 3 ? 7 : 6),
				.wr.rdma = { value + 5, value + 6 },
			};
		}
		assert_int_equal(ibv_post_send(chained, wr, &bad), 0);
		assert_int_equal(fake_check_doorbell(chained), count);
		for (int i = 0; i < count; i++) {
			struct fake_wqe wqe = take_send(chained), want;

			complete(chained->send_cq, (struct fake_cqe){
				.qpn = chained->qp_num, .address = wqe.address, .send = true,
			});
			wr[i].next = NULL;
			want = post_both_ways(single, &wr[i]);
			wqe.address = 0;
			assert_memory_equal(&wqe, &want, offsetof(struct fake_wqe, sge) +
					    wqe.num_sge * sizeof(*wqe.sge));
		}
		expect_ids(chained->send_cq, 1, count);
	}
}

static void a_chain_stops_at_a_full_queue(void **state)
{
	struct ibv_qp *qp = new_qp_of(IBV_QPT_RC, 4, 0);
	struct ibv_sge sge = { 1, 1, 1 };
	struct ibv_send_wr wr[6], *bad;

	for (int i = 0; i < 6; i++)
		wr[i] = (struct ibv_send_wr){
			.wr_id = i, .next = i < 5 ? &wr[i + 1] : NULL,
			.sg_list = &sge, .num_sge = 1,
		};
	for (int start = 0; start < 4; start++) {
		post_write(qp, 0, 0);
		assert_int_equal(ibv_post_send(qp, wr + 1, &bad), ENOMEM);
		assert_ptr_equal(bad, &wr[4]);
		assert_int_equal(ibv_post_send(qp, bad, &bad), ENOMEM);
		assert_ptr_equal(bad, &wr[4]);
		for (int i = 0; i < 4; i++)
			complete(qp->send_cq, run_send(qp));
		expect_ids(qp->send_cq, 0, 3);

		assert_int_equal(ibv_post_send(qp, &(struct ibv_send_wr){
			.wr_id = 7, .opcode = IBV_WR_DRIVER1,
		}, &bad), 0);
		complete(qp->send_cq, run_send(qp));
		expect_ids(qp->send_cq, 7, 7);
	}
}

static void binding_a_window(void **state)
{
	struct ibv_mr *mr = ibv_reg_mr(rig.pd, payload, sizeof(payload), IBV_ACCESS_MW_BIND);
	struct ibv_mw *mw = ibv_alloc_mw(rig.pd, IBV_MW_TYPE_1);
	struct ibv_qp *qp = new_qp(new_cq(7), 2);
	struct ibv_mw_bind bind = {
		.wr_id = 5,
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { mr, 0x100000008, 24,
			       IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC },
	};
	uint32_t key = mw->rkey, step = rig_is_tavor() ? 1 << 24 : 1;
	struct fake_wqe wqe;

	assert_int_equal(ibv_bind_mw(qp, mw, &bind), 0);
	wqe = take_send(qp);
	assert_int_equal(mw->rkey, key + step);
	assert_true(wqe.opcode == FAKE_BIND && wqe.signaled);
	assert_int_equal(wqe.rkey, mw->rkey);
	assert_int_equal(wqe.bind_rights, 0xa0000000);
	assert_int_equal(wqe.bind_lkey, mr->lkey);
	assert_int_equal(wqe.remote_addr, 0x100000008);
	assert_int_equal(wqe.bind_length, 24);

	bind.bind_info.mw_access_flags = IBV_ACCESS_ZERO_BASED;
	assert_int_equal(ibv_bind_mw(qp, mw, &bind), EOPNOTSUPP);
	bind.bind_info = (struct ibv_mw_bind_info){};
	assert_int_equal(ibv_bind_mw(qp, mw, &bind), 0);
	assert_int_equal(take_send(qp).bind_length, 0);
	assert_int_equal(ibv_bind_mw(qp, mw, &bind), ENOMEM);
	assert_int_equal(mw->rkey, key + 2 * step);
	assert_false(ibv_dealloc_mw(mw) || ibv_dereg_mr(mr));
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST_ON_STOCK_KERNEL(every_opcode_with_every_flag),
		RIG_TEST(inline_data_of_every_length_in_two_pieces),
		RIG_TEST(datagram_addresses),
		RIG_TEST(an_address_follows_the_port_without_a_query),
		RIG_TEST_ON_STOCK_KERNEL(ib_mthca_is_asked_for_the_rate_of_a_port),
		RIG_TEST(empty_sges_are_left_out),
		RIG_TEST(an_empty_write_gets_an_empty_inline_segment),
		RIG_TEST(long_chains_ring_255_at_a_time),
		RIG_TEST(bad_send_in_mid_chain),
		RIG_TEST(each_transport_has_its_own_opcodes),
		RIG_TEST(bad_receive_in_mid_chain),
		RIG_TEST(abort_and_overflow_post_nothing),
		RIG_TEST(sends_wait_for_rts),
		RIG_TEST(random_chains_give_the_wqes_of_single_requests),
		RIG_TEST(a_chain_stops_at_a_full_queue),
		RIG_TEST(binding_a_window),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(int argc, char **argv)
{
	return rig_main(argc, argv, run);
}
