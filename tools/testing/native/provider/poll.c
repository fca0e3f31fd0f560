// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What polling makes of each entry, in both the classic and the extended way. */
#include <endian.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/mman.h>

#include "testing/lib/verbs/extended.h"
#include "provider_rig.h"

static void counters_wrap_at_16_bits(void **state)
{
	struct ibv_cq *cq = new_cq(255);
	struct ibv_qp *own = new_qp(cq, 64), *shared;

	new_srq(63);
	shared = new_qp(cq, 64);
	for (uint64_t id = 1; id < 66000 * 3; id += 150) {
		for (int i = 0; i < 50; i++)
			receive(own, id + i);
		for (int i = 50; i < 100; i++)
			receive(shared, id + i);
		for (int i = 100; i < 150; i++) {
			post_write(own, id + i, IBV_SEND_SIGNALED);
			complete(cq, run_send(own));
		}
		expect_ids(cq, id, id + 149);
	}
}

static void one_completion_frees_the_unsignalled_sends_before_it(void **state)
{
	struct ibv_cq *cq = new_cq(7);
	struct ibv_qp *qp = new_qp(cq, 8);

	/* The last distance is a whole ring. */
	for (int distance = 1; distance <= 8; distance++) {
		struct fake_cqe cqe = {};

		for (int i = 1; i <= 8; i++)
			post_write(qp, i, i == distance || i == 8 ? IBV_SEND_SIGNALED : 0);
		assert_int_equal(try_write(qp, 0, 0), ENOMEM);
		for (int i = 1; i <= distance; i++)
			cqe = run_send(qp);
		complete(cq, cqe);
		expect_ids(cq, distance, distance);
		for (int i = 1; i <= distance; i++)
			post_write(qp, 100 + i, i == distance ? IBV_SEND_SIGNALED : 0);
		assert_int_equal(try_write(qp, 0, 0), ENOMEM);
		for (int i = 1; i <= 8; i++)
			cqe = run_send(qp);
		complete(cq, cqe);
		expect_ids(cq, 100 + distance, 100 + distance);
	}
}

static void send_opcodes(void **state)
{
	static const struct {
		uint8_t opcode;
		enum ibv_wc_opcode polled;
		unsigned int flags;
		uint32_t length;
	} cases[] = {
		{ FAKE_WRITE, IBV_WC_RDMA_WRITE, 0, 0 },
		{ FAKE_WRITE_IMM, IBV_WC_RDMA_WRITE, IBV_WC_WITH_IMM, 0 },
		{ FAKE_SEND, IBV_WC_SEND, 0, 0 },
		{ FAKE_SEND_IMM, IBV_WC_SEND, IBV_WC_WITH_IMM, 0 },
		{ FAKE_READ, IBV_WC_RDMA_READ, 0, 777 },
		{ FAKE_COMPARE_SWAP, IBV_WC_COMP_SWAP, 0, 8 },
		{ FAKE_FETCH_ADD, IBV_WC_FETCH_ADD, 0, 8 },
		{ FAKE_BIND, IBV_WC_BIND_MW, 0, 0 },
		{ 0x07, IBV_WC_SEND, 0, 0 },
	};
	struct ibv_cq *cq = new_cq(7);
	struct ibv_qp *qp = new_qp(cq, 8);
	struct ibv_wc wc[3];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (int n = 0; n < 3; n++) {
			struct fake_cqe cqe;

			post_write(qp, n, IBV_SEND_SIGNALED);
			cqe = run_send(qp);
			cqe.opcode = cases[i].opcode;
			/* What a send's entry does not define may hold anything. */
			cqe.byte_count = 777;
			cqe.grh = true;
			cqe.ip_ok = true;
			cqe.checksum = 0xffff;
			complete(cq, cqe);
		}
		assert_int_equal(ibv_poll_cq(cq, 3, wc), 3);
		for (int n = 0; n < 3; n++) {
			assert_int_equal(wc[n].opcode, cases[i].polled);
			assert_int_equal(wc[n].wc_flags, cases[i].flags);
			assert_int_equal(wc[n].qp_num, qp->qp_num);
			if (cases[i].length)
				assert_int_equal(wc[n].byte_len, cases[i].length);
		}
	}
}

static int poll_ex(struct ibv_cq_ex *cq, int most, struct ibv_wc *wc)
{
	int polled = 0;

	assert_int_equal(ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}), 0);
	do {
		wc[polled++] = read_current(cq);
	} while (polled < most && !ibv_next_poll(cq));
	ibv_end_poll(cq);
	return polled;
}

/* Changes one thing at a time, so that neighbours differ in every possible single way. */
static void vary(struct fake_cqe *cqe, unsigned int *seed)
{
	static const uint8_t opcodes[] = { 0x02, 0x03, 0x04, 0x05, 0x09, 0x0b, 0x29, 0x64, 0x65 };
	unsigned int value = rand_r(seed);

	switch (rand_r(seed) % 16) {
	case 0:
		cqe->opcode = opcodes[value % ARRAY_SIZE(opcodes)];
		break;
	case 1:
		cqe->src_qp = value & 0xffffff;
		break;
	case 2:
		cqe->slid = value;
		break;
	case 3:
		cqe->sl = value & 0xf;
		break;
	case 4:
		cqe->path_bits = value & 0x7f;
		break;
	case 5:
		cqe->grh = !cqe->grh;
		break;
	case 6:
		cqe->ip_ok = !cqe->ip_ok;
		break;
	case 7:
		cqe->checksum = value & 4 ? 0xffff : value & 8 ? 0xfeff : 0xfffe;
		break;
	}
	cqe->imm = rand_r(seed);
	cqe->byte_count = rand_r(seed);
}

static void check_receive(const struct ibv_wc *wc, const struct fake_cqe *cqe)
{
	unsigned int wire = cqe->opcode & 0x1f;
	bool write = wire == 0x09 || wire == 0x0b, imm = write || wire == 0x03 || wire == 0x05;
	/* In Tavor mode these bits are noise. */
	bool checked = cqe->opcode >= FAKE_GOT_DATAGRAM && cqe->ip_ok && cqe->checksum == 0xffff &&
		       !rig_is_tavor();

	assert_int_equal(wc->status, IBV_WC_SUCCESS);
	assert_int_equal(wc->opcode, write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV);
	assert_int_equal(wc->wc_flags,
			 (imm ? IBV_WC_WITH_IMM : 0) | (cqe->grh ? IBV_WC_GRH : 0) |
			 (checked ? IBV_WC_IP_CSUM_OK : 0));
	assert_true(!imm || be32toh(wc->imm_data) == cqe->imm);
	assert_int_equal(wc->byte_len, cqe->byte_count);
	assert_int_equal(wc->qp_num, cqe->qpn);
	assert_int_equal(wc->src_qp, cqe->src_qp);
	assert_int_equal(wc->slid, cqe->slid);
	assert_int_equal(wc->sl, cqe->sl);
	assert_int_equal(wc->dlid_path_bits, cqe->path_bits);
}

static void every_field_of_a_receive_both_ways(void **state)
{
	struct ibv_cq_ex *cq_ex = new_cq_ex(63, 0);
	struct ibv_cq *cq = ibv_cq_ex_to_cq(cq_ex);
	struct fake_cqe cqe = { .opcode = FAKE_GOT_SEND }, sent[24];
	struct ibv_qp *qps[3], *qp;
	unsigned int seed = 1;
	struct ibv_wc wc[32];

	qps[0] = new_qp(cq, 32);
	qps[1] = new_qp(cq, 64);
	new_srq(31);
	qps[2] = new_qp(cq, 1);
	qp = qps[0];
	for (int round = 0; round < 600; round++) {
		int count = 1 + rand_r(&seed) % ARRAY_SIZE(sent);

		for (int i = 0; i < count; i++) {
			if (rand_r(&seed) % 12 == 0)
				qp = qps[rand_r(&seed) % 3];
			post_recv(qp, round * 100 + i);
			vary(&cqe, &seed);
			cqe.qpn = qp->qp_num;
			cqe.address = run_recv(qp).address;
			sent[i] = cqe;
			complete(cq, cqe);
		}
		assert_int_equal(round % 3 ? ibv_poll_cq(cq, 32, wc) : poll_ex(cq_ex, 32, wc),
				 count);
		for (int i = 0; i < count; i++) {
			assert_int_equal(wc[i].wr_id, round * 100 + i);
			check_receive(&wc[i], &sent[i]);
		}
	}
}

static void every_syndrome(void **state)
{
	static const enum ibv_wc_status statuses[] = {
		[0x01] = IBV_WC_LOC_LEN_ERR, IBV_WC_LOC_QP_OP_ERR, IBV_WC_LOC_EEC_OP_ERR,
		IBV_WC_LOC_PROT_ERR, IBV_WC_WR_FLUSH_ERR, IBV_WC_MW_BIND_ERR,
		[0x10] = IBV_WC_BAD_RESP_ERR, IBV_WC_LOC_ACCESS_ERR, IBV_WC_REM_INV_REQ_ERR,
		IBV_WC_REM_ACCESS_ERR, IBV_WC_REM_OP_ERR, IBV_WC_RETRY_EXC_ERR,
		IBV_WC_RNR_RETRY_EXC_ERR,
		[0x20] = IBV_WC_LOC_RDD_VIOL_ERR, IBV_WC_REM_INV_RD_REQ_ERR, IBV_WC_REM_ABORT_ERR,
		IBV_WC_INV_EECN_ERR, IBV_WC_INV_EEC_STATE_ERR,
		[0xff] = 0,
	};
	struct ibv_cq *cq = new_cq(7);
	struct ibv_qp *qp = new_qp(cq, 8);
	struct ibv_wc wc[4];

	for (unsigned int syndrome = 1; syndrome <= 0xff; syndrome++) {
		for (unsigned int i = 0; i < 4; i++) {
			struct fake_cqe cqe;

			assert_int_equal(i < 2 ? try_write(qp, i, 0) : try_recv(qp, i), 0);
			cqe = i < 2 ? run_send(qp) : run_recv(qp);
			cqe.syndrome = i % 2 ? SYNDROME_FLUSHED : syndrome;
			cqe.vendor_code = 0x80 + i;
			complete(cq, cqe);
		}
		assert_int_equal(ibv_poll_cq(cq, 4, wc), 4);
		for (unsigned int i = 0; i < 4; i++) {
			assert_int_equal(wc[i].wr_id, i);
			assert_int_equal(wc[i].status, i % 2 ? IBV_WC_WR_FLUSH_ERR :
					 statuses[syndrome] ?: IBV_WC_GENERAL_ERR);
			assert_int_equal(wc[i].vendor_err, 0x80 + i);
			assert_int_equal(wc[i].qp_num, qp->qp_num);
		}
	}
}

/* Old firmware gives the last slot of a failed receive as the address before the first. */
static void error_just_below_the_ring_is_the_last_slot(void **state)
{
	struct ibv_cq *cq = new_cq(7);
	struct ibv_qp *qp = new_qp(cq, 4);
	struct fake_cqe cqe;

	for (int id = 1; id <= 3; id++)
		receive(qp, id);
	expect_ids(cq, 1, 3);
	post_recv(qp, 4);
	cqe = run_recv(qp);
	cqe.address = -64;
	cqe.syndrome = SYNDROME_FLUSHED;
	complete(cq, cqe);
	assert_int_equal(poll_one(cq).wr_id, 4);
}

static void stray_entry_is_reported_once_and_costs_no_good_one(void **state)
{
	struct ibv_cq *cq = new_cq(15), *other_cq = new_cq(15);
	struct ibv_qp *own = new_qp(cq, 8), *elsewhere = new_qp(other_cq, 8);
	struct ibv_qp *shared = new_qp_with(cq, 8, (struct ibv_qp_init_attr_ex){
		.srq = new_srq(7),
	});
	const struct fake_cqe strays[] = {
		{ .qpn = 0x4321 },
		{ .qpn = own->qp_num ^ 0x10000 },
		{ .qpn = elsewhere->qp_num },
		{ .qpn = own->qp_num, .address = 8 * 64 },
		{ .qpn = own->qp_num, .address = 0x7fffffc0 },
		{ .qpn = own->qp_num, .address = 0, .send = true },
		{ .qpn = own->qp_num, .address = 8 * 64, .send = true },
		{ .qpn = shared->qp_num, .address = 3 * 64 },
		{ .qpn = shared->qp_num, .address = 8 * 64 },
	};
	struct ibv_wc wc[8];

	post_recv(elsewhere, 9);
	for (size_t i = 0; i < ARRAY_SIZE(strays); i++) {
		receive(own, 1);
		receive(own, 2);
		complete(cq, strays[i]);
		receive(own, 3);
		assert_int_equal(ibv_poll_cq(cq, 8, wc), 2);
		assert_int_equal(wc[1].wr_id, 2);
		assert_int_equal(ibv_poll_cq(cq, 8, wc), -EIO);
		expect_ids(cq, 3, 3);
	}
}

static void the_top_byte_of_the_qp_word_does_not_count(void **state)
{
	struct ibv_cq *cq = new_cq(15);
	struct ibv_qp *qp = new_qp(cq, 8);
	struct ibv_wc wc[6];

	for (uint32_t id = 0; id < 8; id++) {
		struct fake_cqe cqe;

		post_recv(qp, id);
		cqe = run_recv(qp);
		cqe.qpn |= 1U << (24 + id);
		complete(cq, cqe);
	}
	wc[0] = poll_one(cq);
	assert_int_equal(ibv_poll_cq(cq, 5, wc + 1), 5);
	for (uint32_t id = 0; id < 6; id++) {
		assert_int_equal(wc[id].wr_id, id);
		assert_int_equal(wc[id].qp_num, qp->qp_num);
	}
	destroy_qp(qp);
	expect_empty(cq);
}

static void srq_entries_complete_in_any_order(void **state)
{
	struct ibv_cq *cqs[] = { new_cq(15), new_cq(15) };
	struct ibv_qp *qps[2];
	unsigned int seed = 1;

	new_srq(7);
	qps[0] = new_qp(cqs[0], 1);
	qps[1] = new_qp(cqs[1], 1);
	for (uint64_t id = 1; id < 700; id += 7) {
		struct fake_cqe taken[7];

		for (int i = 0; i < 7; i++)
			post_recv(qps[0], id + i);
		assert_int_equal(try_recv(qps[0], 0), ENOMEM);
		for (int i = 0; i < 7; i++)
			taken[i] = run_recv(qps[i % 2]);
		for (int left = 7; left; left--) {
			struct fake_cqe *cqe = &taken[rand_r(&seed) % left];
			struct ibv_cq *cq = cqs[cqe->qpn == qps[1]->qp_num];

			complete(cq, *cqe);
			expect_ids(cq, cqe->byte_count, cqe->byte_count);
			*cqe = taken[left - 1];
		}
	}
}

static void extended_polling_at_the_edges(void **state)
{
	struct ibv_cq_ex *cq_ex = new_cq_ex(3, 0);
	struct ibv_cq *cq = ibv_cq_ex_to_cq(cq_ex);
	struct ibv_qp *qp = new_qp(cq, 4);
	struct ibv_poll_cq_attr attr = {};

	assert_int_equal(ibv_start_poll(cq_ex, &attr), ENOENT);
	receive(qp, 1);
	assert_int_equal(ibv_start_poll(cq_ex, &(struct ibv_poll_cq_attr){ 1 }), EOPNOTSUPP);
	assert_int_equal(ibv_start_poll(cq_ex, &attr), 0);
	/* A session longer than the ring must not overrun it. */
	for (uint64_t id = 1; id < 20; id++) {
		assert_int_equal(cq_ex->wr_id, id);
		assert_int_equal(ibv_next_poll(cq_ex), ENOENT);
		receive(qp, id + 1);
		assert_int_equal(ibv_next_poll(cq_ex), 0);
	}
	receive(qp, 21);
	ibv_end_poll(cq_ex);
	expect_ids(cq, 21, 21);

	complete(cq, (struct fake_cqe){ .qpn = 0x4321 });
	assert_int_equal(ibv_start_poll(cq_ex, &attr), EIO);
	expect_empty(cq);
}

static void protect(const void *start, size_t bytes, int rights)
{
	uintptr_t page = (uintptr_t)start & -getpagesize();

	assert_int_equal(mprotect((void *)page, (uintptr_t)start + bytes - page, rights), 0);
}

/* The CQ, the SRQ and the consumer record are made read-only, so that a store would be fatal. */
static void an_empty_poll_stores_nothing(void **state)
{
	struct ibv_cq_ex *cq_ex = new_cq_ex(63, 0);
	struct ibv_cq *cq = ibv_cq_ex_to_cq(cq_ex);
	struct ibv_srq *srq = new_srq(31);
	struct ibv_qp *qp = new_qp(cq, 1);
	const void *objects[] = { cq, srq, fake_cq_record(cq) };
	const size_t bytes[] = { 384, 320, 8 };
	struct ibv_wc wc[16];
	int found, err;

	for (int id = 1; id <= 20; id++)
		receive(qp, id);
	expect_ids(cq, 1, 20);
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		protect(objects[i], bytes[i], PROT_READ);
	found = ibv_poll_cq(cq, 1, wc) | ibv_poll_cq(cq, 16, wc);
	err = ibv_start_poll(cq_ex, &(struct ibv_poll_cq_attr){});
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		protect(objects[i], bytes[i], PROT_READ | PROT_WRITE);
	assert_int_equal(found, 0);
	assert_int_equal(err, ENOENT);
}

static void no_entries_asked_for(void **state)
{
	struct ibv_cq *cq = new_cq(3);

	receive(new_qp(cq, 4), 1);
	assert_int_equal(ibv_poll_cq(cq, 0, NULL), 0);
	assert_int_equal(ibv_poll_cq(cq, -1, NULL), 0);
	expect_ids(cq, 1, 1);
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(one_completion_frees_the_unsignalled_sends_before_it),
		RIG_TEST(send_opcodes),
		RIG_TEST_ON_STOCK_KERNEL(every_field_of_a_receive_both_ways),
		RIG_TEST(every_syndrome),
		RIG_TEST(stray_entry_is_reported_once_and_costs_no_good_one),
		RIG_TEST(the_top_byte_of_the_qp_word_does_not_count),
		RIG_TEST(srq_entries_complete_in_any_order),
		RIG_TEST(extended_polling_at_the_edges),
		RIG_TEST(an_empty_poll_stores_nothing),
		RIG_TEST(no_entries_asked_for),
	};
	const struct CMUnitTest memfree_tests[] = {
		RIG_TEST_ON_STOCK_KERNEL(counters_wrap_at_16_bits),
		RIG_TEST(error_just_below_the_ring_is_the_last_slot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) +
	       (rig_is_tavor() ? 0 : cmocka_run_group_tests(memfree_tests, NULL, NULL));
}

int main(int argc, char **argv)
{
	return rig_main(argc, argv, run);
}
