// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What polling makes of entries that no healthy card writes. */
#include "model.h"
#include "traffic.h"

struct victim {
	struct pair feeder;
	struct ibv_cq *cq;
	uint32_t cqn;
};

static struct victim new_victim(struct ibv_srq *srq)
{
	struct victim victim;

	model_note_cqs(near_port());
	victim.cq = new_cq(near_port(), 15);
	victim.cqn = model_new_cqn(near_port());
	victim.feeder = in_loopback(SHAPE(), SHAPE(.cq = victim.cq, .srq = srq));
	return victim;
}

/* Adds a receive's entry, given as its eight words. Opcode 4 is a send and 0xfe an error. */
static void forge(const struct victim *victim, uint32_t qpn, uint32_t wqe, uint32_t syndrome)
{
	model("fault %d cqe %u %u 0 0 0 %u 8 %u %u", near_port()->card, victim->cqn, qpn,
	      syndrome << 24, wqe, (syndrome ? 0xfeU : 4) << 24);
}

/* The bad entry may be dropped or reported, once. It may not pass for a success. */
static void survives(struct victim victim, uint32_t qpn, uint32_t wqe)
{
	struct ibv_wc wc[8];
	int got;

	deliver(victim.feeder, 0, 2);
	forge(&victim, qpn, wqe, 0);
	got = ibv_poll_cq(victim.cq, ARRAY_SIZE(wc), wc);
	assert_in_range(got, 2, 3);
	assert_completion(&wc[0], 0, IBV_WC_SUCCESS);
	assert_completion(&wc[1], 1, IBV_WC_SUCCESS);
	if (got == 3 || ibv_poll_cq(victim.cq, 1, &wc[2]) == 1)
		assert_int_not_equal(wc[2].status, IBV_WC_SUCCESS);

	assert_empty(victim.cq);
	assert_cq_counter(near_port(), victim.cqn, "consumer", 3);
	deliver(victim.feeder, 2, 15);
	expect_run(victim.cq, 2, 15, IBV_WC_SUCCESS);
}

CASE(good_entries_survive_one_for_an_unknown_qp, OUR_PROVIDER)
{
	survives(new_victim(NULL), 0xabcdef, 0);
}

CASE(good_entries_survive_one_for_a_qp_with_other_high_bits, OUR_PROVIDER)
{
	struct victim victim = new_victim(NULL);

	survives(victim, victim.feeder.rx->qp->qp_num ^ 0x800000, 0);
}

CASE(good_entries_survive_one_outside_the_queue, OUR_PROVIDER)
{
	struct victim victim = new_victim(NULL);

	survives(victim, victim.feeder.rx->qp->qp_num, 0x7fffffc0);
}

CASE(good_entries_survive_one_outside_the_srq, OUR_PROVIDER)
{
	struct victim victim = new_victim(new_srq(near_port(), 31, 1));

	survives(victim, victim.feeder.rx->qp->qp_num, 0x7fffffc0);
}

CASE(every_syndrome_has_its_status_and_unknown_ones_are_general, ANY_PAIR)
{
	static const struct {
		int syndrome;
		enum ibv_wc_status status;
	} table[] = {
		{ 0x01, IBV_WC_LOC_LEN_ERR },
		{ 0x02, IBV_WC_LOC_QP_OP_ERR },
		{ 0x03, IBV_WC_LOC_EEC_OP_ERR },
		{ 0x04, IBV_WC_LOC_PROT_ERR },
		{ 0x05, IBV_WC_WR_FLUSH_ERR },
		{ 0x06, IBV_WC_MW_BIND_ERR },
		{ 0x10, IBV_WC_BAD_RESP_ERR },
		{ 0x11, IBV_WC_LOC_ACCESS_ERR },
		{ 0x12, IBV_WC_REM_INV_REQ_ERR },
		{ 0x13, IBV_WC_REM_ACCESS_ERR },
		{ 0x14, IBV_WC_REM_OP_ERR },
		{ 0x15, IBV_WC_RETRY_EXC_ERR },
		{ 0x16, IBV_WC_RNR_RETRY_EXC_ERR },
		{ 0x20, IBV_WC_LOC_RDD_VIOL_ERR },
		{ 0x21, IBV_WC_REM_INV_RD_REQ_ERR },
		{ 0x22, IBV_WC_REM_ABORT_ERR },
		{ 0x23, IBV_WC_INV_EECN_ERR },
		{ 0x24, IBV_WC_INV_EEC_STATE_ERR },
		{ 0x07, IBV_WC_GENERAL_ERR },
		{ 0x25, IBV_WC_GENERAL_ERR },
		{ 0xff, IBV_WC_GENERAL_ERR },
	};
	/* A receive queue starts at address 0, and these requests take 64 bytes each. */
	const int stride = 64, good = 2;
	struct victim victim = new_victim(NULL);
	uint32_t qpn = victim.feeder.rx->qp->qp_num;

	deliver(victim.feeder, 0, good);
	post_receives(victim.feeder.rx, good, ARRAY_SIZE(table));
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		forge(&victim, qpn, (good + i) * stride, table[i].syndrome);
		if (!i)
			expect_run(victim.cq, 0, good, IBV_WC_SUCCESS);
		assert_int_equal(expect(victim.cq, good + i, table[i].status).qp_num, qpn);
	}
	assert_cq_counter(near_port(), victim.cqn, "consumer", good + ARRAY_SIZE(table));
}

CASE(old_firmwares_error_below_the_ring_means_its_last_slot, ANY_PAIR)
{
	struct pair pair = in_loopback(SHAPE(), SHAPE(.depth = 8));

	model("set %d recv_error_quirk on", near_port()->card);
	post_receives(pair.rx, 0, 8);
	set_state(pair.rx, IBV_QPS_ERR);
	expect_run(pair.rx->cq, 0, 8, IBV_WC_WR_FLUSH_ERR);
}
