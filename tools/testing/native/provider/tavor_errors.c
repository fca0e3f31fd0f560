// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Error entries that stand for many WQEs. libmthca runs the honest ones too, to prove the fake. */
#include <pthread.h>
#include <sched.h>

#include "provider_rig.h"

#define SYNDROME_PROTECTION	0x04
#define ALL			UINT16_MAX

/* Writes one entry, as fake_fail() describes. */
static unsigned int fail_with(struct ibv_qp *qp, bool send, unsigned int doorbells,
			      uint8_t syndrome)
{
	struct fake_cqe cqe;
	unsigned int count = fake_fail(qp, send, doorbells, &cqe);

	cqe.syndrome = syndrome;
	complete(qp->recv_cq, cqe);
	return count;
}

/* The next completions are those of the IDs @first to @last, and all but @culprit were flushed. */
static void expect_errors(struct ibv_qp *qp, int budget, uint64_t culprit, uint64_t first,
			  uint64_t last)
{
	struct ibv_wc wc[16];

	while (first <= last) {
		int wanted = last - first + 1 < (uint64_t)budget ? (int)(last - first + 1) : budget;

		assert_int_equal(ibv_poll_cq(qp->recv_cq, wanted, wc), wanted);
		for (int i = 0; i < wanted; i++, first++) {
			assert_int_equal(wc[i].wr_id, first);
			assert_int_equal(wc[i].qp_num, qp->qp_num);
			assert_int_equal(wc[i].status, first == culprit ? IBV_WC_LOC_PROT_ERR :
						       IBV_WC_WR_FLUSH_ERR);
		}
	}
}

static void one_entry_covers_three_doorbells(void **state)
{
	struct ibv_cq *cq = new_cq(3);
	struct ibv_qp *qp = new_qp(cq, 8);
	struct fake_cqe cqe;

	post_chain(qp, true, 1, 3);
	post_chain(qp, true, 4, 2);
	post_chain(qp, true, 6, 1);
	run_chain(qp, true, 1, 1);
	expect_ids(cq, 1, 1);
	assert_int_equal(fake_fail(qp, true, ALL, &cqe), 5);
	assert_int_equal(cqe.doorbells, 2);
	cqe.syndrome = SYNDROME_PROTECTION;
	complete(cq, cqe);

	/* The entry stays with software until its last WQE. */
	expect_errors(qp, 1, 2, 2, 5);
	assert_int_equal(fake_cq_state(cq).consumed, 1);
	expect_errors(qp, 1, 2, 6, 6);
	expect_empty(cq);
}

/* Bit n of @cuts ends a chain after its WQE n. */
static void post_cut(struct ibv_qp *qp, bool send, unsigned int count, unsigned int cuts)
{
	for (unsigned int first = 0, i = 0; i < count; i++)
		if (cuts >> i & 1 || i == count - 1) {
			post_chain(qp, send, 1 + first, i + 1 - first);
			first = i + 1;
		}
}

/* The ring is full in one run and has a slot to spare in the other, which moves its start on. */
static void every_way_to_cut_fail_and_cover_six_wqes(void **state)
{
	struct ibv_cq *cq = new_cq(7);
	struct ibv_qp *qps[] = { new_qp(cq, 6), new_qp(cq, 7) };

	for (unsigned int i = 0; i < 2 * 2 * 32 * 6 * 3; i++) {
		unsigned int cuts = i / 4 % 32, good = i / 128 % 6, covers = i / 768, done = good;
		struct ibv_qp *qp = qps[i % 2];
		bool send = i / 2 % 2;

		post_cut(qp, send, 6, cuts);
		run_chain(qp, send, 1, good);
		expect_ids(cq, 1, good);
		while (done < 6)
			done += fail_with(qp, send, covers == 2 ? ALL : covers,
					  done == good ? SYNDROME_PROTECTION : SYNDROME_FLUSHED);
		expect_errors(qp, 1 + i % 7, good + 1, good + 1, 6);
		expect_empty(cq);
	}
}

static void unsignalled_sends_before_the_culprit_get_no_completion(void **state)
{
	struct ibv_cq *cq = new_cq(7);
	struct ibv_qp *qp = new_qp(cq, 5);

	for (int round = 0; round < 10; round++) {
		for (int id = 1; id <= 5 - round % 2; id++)
			post_write(qp, id, 0);
		run_send(qp);
		run_send(qp);
		fail_with(qp, true, ALL, SYNDROME_PROTECTION);
		expect_errors(qp, 16, 3, 3, 5 - round % 2);
		expect_empty(cq);
	}
}

/* Each completion frees a slot, which is filled at once. In a ring of one, a WQE follows itself. */
static void posting_during_the_walk(void **state)
{
	struct ibv_cq *cq = new_cq(15);

	for (unsigned int i = 0; i < 2 * 5; i++) {
		unsigned int depth = 1 + i / 2;
		struct ibv_qp *qp = new_qp(cq, depth);
		bool send = i % 2;

		post_chain(qp, send, 1, depth);
		fail_with(qp, send, ALL, SYNDROME_PROTECTION);
		for (uint64_t id = 1; id <= 3 * depth; id++) {
			expect_errors(qp, 1, 1, id, id);
			post_chain(qp, send, id + depth, 1);
			if (id % depth == 0)
				assert_int_equal(fail_with(qp, send, ALL, SYNDROME_FLUSHED), depth);
		}
		destroy_qp(qp);
		expect_empty(cq);
	}
}

static void a_half_used_entry_survives_a_clean_and_a_resize(void **state)
{
	struct ibv_cq *cq = new_cq(3);
	struct ibv_qp *stays = new_qp(cq, 1);

	for (int round = 0; round < 16; round++) {
		struct ibv_qp *qp = new_qp(cq, 9), *goes = new_qp(cq, 1);
		bool send = round / 2 % 2;

		post_cut(qp, send, 9, 0x2c);
		fail_with(qp, send, ALL, SYNDROME_PROTECTION);
		receive(goes, 99);
		receive(stays, 1);
		expect_errors(qp, 2, 1, 1, 2);
		destroy_qp(goes);
		expect_errors(qp, 2, 1, 3, 4);
		assert_int_equal(ibv_resize_cq(cq, round % 2 ? 3 : 15), 0);
		expect_errors(qp, 2, 1, 5, round % 3 ? 7 : 9);
		if (round % 3 == 1)
			move_qp(qp, IBV_QPS_RESET);
		else
			destroy_qp(qp);
		expect_ids(cq, 1, 1);
		if (round % 3 == 1)
			destroy_qp(qp);
	}
}

static void an_srqs_receives_are_not_walked_but_its_qps_sends_are(void **state)
{
	struct ibv_cq *cq = new_cq(7);
	struct fake_cqe cqe;
	struct ibv_qp *qp;

	new_srq(5);
	qp = new_qp(cq, 3);
	post_chain(qp, false, 1, 5);
	cqe = run_recv(qp);
	cqe.syndrome = SYNDROME_PROTECTION;
	cqe.doorbells = 3;
	complete(cq, cqe);
	post_chain(qp, true, 2, 3);
	fail_with(qp, true, ALL, SYNDROME_FLUSHED);
	expect_errors(qp, 16, 1, 1, 4);
	run_chain(qp, false, 2, 4);
	expect_ids(cq, 2, 5);
}

static void a_count_beyond_what_was_posted_ends_with_the_queue(void **state)
{
	struct ibv_cq *cq = new_cq(7);
	struct ibv_qp *other = new_qp(cq, 1);

	for (unsigned int i = 0; i < 2 * 4 * 4; i++) {
		unsigned int depth = 1 + i / 2 % 4, count = 1 + i / 8 % depth;
		struct ibv_qp *qp = new_qp(cq, depth);
		struct fake_cqe cqe;

		post_cut(qp, i % 2, count, ~0U);
		fake_fail(qp, i % 2, ALL, &cqe);
		cqe.syndrome = SYNDROME_PROTECTION;
		cqe.doorbells = ALL;
		complete(cq, cqe);
		receive(other, 7);
		expect_errors(qp, 16, 1, 1, count);
		expect_ids(cq, 7, 7);
		destroy_qp(qp);
	}
}

/* How far the walk gets is open. It names posted WRs only, each once, and then the CQ goes on. */
static void a_link_that_leads_nowhere_ends_the_walk(void **state)
{
	static const int32_t leaps[] = { 0, -64, -128, 128, 4 * 64, 5 * 64, 1 << 20, INT32_MIN };
	static const uint32_t sizes[] = { 0, 0x80, 0x02, 0x82, 0x3f, ~0U };
	struct ibv_cq *cq = new_cq(7);
	struct ibv_qp *other = new_qp(cq, 1);

	for (unsigned int i = 0; i < 2 * 4 * ARRAY_SIZE(leaps) * ARRAY_SIZE(sizes); i++) {
		struct ibv_qp *qp = new_qp(cq, 5);
		uint64_t last = 0;
		struct fake_cqe cqe;
		struct ibv_wc wc;
		uint32_t forged;

		post_cut(qp, i % 2, 4, 2);
		fake_fail(qp, i % 2, ALL, &cqe);
		forged = cqe.address + i / 2 % 4 * 64;
		fake_forge_link(qp, forged, forged + leaps[i / 8 % ARRAY_SIZE(leaps)],
				sizes[i / 8 / ARRAY_SIZE(leaps)]);
		cqe.syndrome = SYNDROME_PROTECTION;
		cqe.doorbells = ALL;
		complete(cq, cqe);
		receive(other, 7);
		for (wc = poll_one(cq); wc.qp_num == qp->qp_num; wc = poll_one(cq)) {
			assert_in_range(wc.wr_id, last + 1, 4);
			assert_int_not_equal(wc.status, IBV_WC_SUCCESS);
			last = wc.wr_id;
		}
		assert_true(last > i / 2 % 4);
		assert_int_equal(wc.wr_id, 7);
		expect_empty(cq);
		destroy_qp(qp);
	}
}

static void extended_polling_walks_too(void **state)
{
	struct ibv_cq_ex *cq = new_cq_ex(3, 0);
	struct ibv_qp *qp = new_qp(ibv_cq_ex_to_cq(cq), 7);

	for (int round = 0; round < 2 * 7; round++) {
		uint64_t id = 1, stop = 1 + round / 2;

		post_cut(qp, round % 2, 7, 0x12);
		fail_with(qp, round % 2, ALL, SYNDROME_PROTECTION);
		assert_int_equal(ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}), 0);
		do {
			assert_int_equal(cq->wr_id, id);
			assert_int_equal(cq->status,
					 id == 1 ? IBV_WC_LOC_PROT_ERR : IBV_WC_WR_FLUSH_ERR);
		} while (id++ < stop && !ibv_next_poll(cq));
		ibv_end_poll(cq);
		expect_errors(qp, 3, 1, stop + 1, 7);
		expect_empty(qp->recv_cq);
	}
}

/* A batch that was given up leaves no link behind for the walk to follow. */
static void an_aborted_batch_is_not_flushed(void **state)
{
	struct ibv_qp *qp = new_qp_with(new_cq(7), 5, (struct ibv_qp_init_attr_ex){
		.send_ops_flags = IBV_QP_EX_WITH_SEND,
	});
	struct ibv_qp_ex *ex = ibv_qp_to_qp_ex(qp);

	for (int round = 0; round < 5; round++) {
		post_chain(qp, true, 1, 2);
		ibv_wr_start(ex);
		for (int i = 0; i < 3; i++)
			ibv_wr_send(ex);
		ibv_wr_abort(ex);
		if (round % 2)
			post_chain(qp, true, 3, 1);
		assert_int_equal(fail_with(qp, true, ALL, SYNDROME_PROTECTION), 2 + round % 2);
		expect_errors(qp, 16, 1, 1, 2 + round % 2);
		expect_empty(qp->recv_cq);
	}
}

#define RACED 6000

static void *refill(void *qp)
{
	for (uint64_t id = 1; id <= RACED; id++)
		while (try_write(qp, id, 0))
			sched_yield();
	return NULL;
}

/* A slot that is released before its link has been read loses the flushes behind it. */
static void another_thread_refills_the_ring_during_the_walk(void **state)
{
	struct ibv_qp *qp = new_qp(new_cq(7), 3);
	unsigned long polls = 0;
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, refill, qp), 0);
	for (uint64_t id = 1; id <= RACED; id += 3) {
		while (fake_doorbells(rig.context) - polls < id + 2)
			sched_yield();
		assert_int_equal(fail_with(qp, true, ALL, SYNDROME_FLUSHED), 3);
		expect_errors(qp, 1 + id % 2 * 2, 0, id, id + 2);
		polls++;
	}
	assert_int_equal(pthread_join(thread, NULL), 0);
	expect_empty(qp->recv_cq);
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(one_entry_covers_three_doorbells),
		RIG_TEST(every_way_to_cut_fail_and_cover_six_wqes),
		RIG_TEST(unsignalled_sends_before_the_culprit_get_no_completion),
		RIG_TEST(posting_during_the_walk),
		RIG_TEST(a_half_used_entry_survives_a_clean_and_a_resize),
		RIG_TEST(an_srqs_receives_are_not_walked_but_its_qps_sends_are),
	};
	const struct CMUnitTest our_tests[] = {
		RIG_TEST(a_count_beyond_what_was_posted_ends_with_the_queue),
		RIG_TEST(a_link_that_leads_nowhere_ends_the_walk),
		RIG_TEST(extended_polling_walks_too),
		RIG_TEST(an_aborted_batch_is_not_flushed),
		RIG_TEST(another_thread_refills_the_ring_during_the_walk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) +
	       (rig_is_stock() ? 0 : cmocka_run_group_tests(our_tests, NULL, NULL));
}

int main(int argc, char **argv)
{
	return rig_tavor_main(argc, argv, run);
}
