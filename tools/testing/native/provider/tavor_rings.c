// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Rings, doorbells and address handles in Tavor mode. libmthca runs them to prove the fake. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "provider_rig.h"

/* The doorbells since the last call. */
static unsigned long doorbells(void)
{
	static unsigned long before;
	unsigned long now = fake_doorbells(rig.context), rung = now - before;

	before = now;
	return rung;
}

static void fill_and_drain(struct ibv_qp *qp, bool send, unsigned int depth)
{
	struct fake_wqe wqe;

	/* Each lap starts one slot on, and posts in chains of another length. */
	for (unsigned int lap = 1; lap <= MIN(depth, 9) + 2; lap++) {
		for (unsigned int posted = 0; posted < depth; posted += lap)
			post_chain(qp, send, 1 + posted, MIN(lap, depth - posted));
		assert_int_not_equal(send ? try_write(qp, 0, 0) : try_recv(qp, 0), 0);
		run_chain(qp, send, 1, depth);
		expect_ids(qp->recv_cq, 1, depth);
		post_chain(qp, send, 3, 1);
		run_chain(qp, send, 3, 1);
		expect_ids(qp->recv_cq, 3, 3);
		assert_false(send ? fake_take_send(qp, &wqe) : fake_take_recv(qp, &wqe));
	}
}

static void queues_have_exactly_the_depth_asked_for(void **state)
{
	static const unsigned int depths[] = { 1, 2, 3, 4, 5, 7, 9, 100, 257 };
	struct ibv_cq *cq = new_cq(511);

	for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
		struct ibv_qp *qp = new_qp(cq, depths[i]);

		fill_and_drain(qp, true, depths[i]);
		fill_and_drain(qp, false, depths[i]);
		destroy_qp(qp);

		new_srq(depths[i]);
		qp = new_qp(cq, 1);
		fill_and_drain(qp, false, depths[i]);
		destroy_qp(qp);
		assert_int_equal(ibv_destroy_srq(rig.srq), 0);
		rig.srq = NULL;
	}
}

static void the_deepest_queues_fill_in_one_chain(void **state)
{
	struct ibv_qp *qp = new_qp(new_cq(FAKE_TAVOR_MAX_WR), FAKE_TAVOR_MAX_WR);

	for (int send = 0; send < 2; send++) {
		post_chain(qp, send, 1, FAKE_TAVOR_MAX_WR);
		run_chain(qp, send, 1, FAKE_TAVOR_MAX_WR);
		expect_ids(qp->recv_cq, 1, FAKE_TAVOR_MAX_WR);
	}
}

static void one_completion_frees_unsignalled_sends_across_the_end(void **state)
{
	struct ibv_cq *cq = new_cq(7);
	struct ibv_qp *qp = new_qp(cq, 7);

	for (int round = 0; round < 7 * 7; round++) {
		int distance = 1 + round % 7;
		struct fake_cqe cqe = {};

		for (int id = 1; id <= distance; id++) {
			post_write(qp, id, id == distance ? IBV_SEND_SIGNALED : 0);
			cqe = run_send(qp);
		}
		complete(cq, cqe);
		expect_ids(cq, distance, distance);
		post_chain(qp, true, 1, 7);
		run_chain(qp, true, 1, 7);
		expect_ids(cq, 1, 7);
		if (distance == 7) {
			post_write(qp, 1, 0);
			run_send(qp);
			post_chain(qp, true, 2, 1);
			run_chain(qp, true, 2, 1);
			expect_ids(cq, 2, 2);
		}
	}
}

static void receives_ring_256_at_a_time_and_sends_once(void **state)
{
	static const unsigned int lengths[] = { 1, 2, 255, 256, 257, 511, 512, 513, 600 };
	struct ibv_cq *cq = new_cq(1023);
	struct ibv_qp *own = new_qp(cq, 600), *shared;

	new_srq(600);
	shared = new_qp(cq, 1);
	for (size_t i = 0; i < 3 * ARRAY_SIZE(lengths); i++) {
		struct ibv_qp *qp = i % 3 == 2 ? shared : own;
		unsigned int length = lengths[i / 3];
		bool send = i % 3 == 0;

		doorbells();
		post_chain(qp, send, 1, length);
		assert_int_equal(doorbells(), send ? 1 : (length + 255) / 256);
		run_chain(qp, send, 1, length);
		expect_ids(cq, 1, length);
	}
}

static void a_poll_or_a_clean_rings_once_if_it_frees_entries(void **state)
{
	struct ibv_cq *cq = new_cq(63);
	struct ibv_qp *qp = new_qp(cq, 40), *other = new_qp(cq, 40), *idle = new_qp(cq, 1);
	struct ibv_wc wc[64];

	for (int budget = 1; budget <= 40; budget++) {
		for (int id = 1; id <= 30; id++)
			receive(id % 9 ? qp : other, id);
		doorbells();
		for (int left = 30; left > 0; left -= budget) {
			assert_int_equal(ibv_poll_cq(cq, budget, wc), MIN(left, budget));
			assert_int_equal(doorbells(), 1);
		}
		expect_empty(cq);
		assert_int_equal(doorbells(), 0);
	}
	for (int id = 1; id <= 3; id++) {
		receive(qp, id);
		receive(other, 99);
	}
	doorbells();
	destroy_qp(idle);
	assert_int_equal(doorbells(), 0);
	destroy_qp(other);
	assert_int_equal(doorbells(), 1);
	expect_ids(cq, 1, 3);
}

static void arming_is_one_doorbell_with_no_sequence(void **state)
{
	struct ibv_cq *cq = new_cq(7), *raised;
	void *context;

	for (int i = 0; i < 8; i++) {
		doorbells();
		assert_int_equal(ibv_req_notify_cq(cq, i % 2), 0);
		assert_int_equal(doorbells(), 1);
		fake_check_arm(cq);
		assert_int_equal(fake_cq_state(cq).arm_command, i % 2 ? 3 : 2);
		fake_raise_event(cq);
		assert_int_equal(ibv_get_cq_event(rig.channel, &raised, &context), 0);
		ibv_ack_cq_events(raised, 1);
	}
}

static void resize_at(int from, int to, int start, int waiting)
{
	struct ibv_cq *cq = ibv_create_cq(rig.context, from, NULL, NULL, 0);
	struct ibv_qp *qp = new_qp(cq, 16);

	for (int polled = 0; polled < start; polled += from) {
		int count = MIN(from, start - polled);

		post_chain(qp, false, 1, count);
		run_chain(qp, false, 1, count);
		expect_ids(cq, 1, count);
	}
	post_chain(qp, false, 1, to);
	run_chain(qp, false, 1, waiting);
	assert_int_equal(ibv_resize_cq(cq, to), 0);
	run_chain(qp, false, waiting + 1, to - waiting);
	expect_ids(cq, 1, to);
	destroy_qp(qp);
	assert_int_equal(ibv_destroy_cq(cq), 0);
}

/* The card carries over its place in the old ring, and not the count of entries ever written. */
static void resize_at_every_reduced_index(void **state)
{
	for (int from = 1; from <= 15; from = 2 * from + 1)
		for (int to = 1; to <= 15; to = 2 * to + 1)
			for (int start = 0; from != to && start <= MAX(from, to) + 2; start++)
				for (int waiting = 0; waiting <= MIN(from, to); waiting++)
					resize_at(from, to, start, waiting);
}

static struct ibv_ah *new_ah(struct ibv_pd *pd, uint16_t dlid)
{
	return ibv_create_ah(pd, &(struct ibv_ah_attr){ .dlid = dlid, .port_num = 1 });
}

static void send_to(struct ibv_qp *qp, struct ibv_ah *ah, uint16_t dlid)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND, .wr.ud = { ah, 5, 6 } }, *bad;
	struct fake_wqe wqe;

	assert_non_null(ah);
	assert_int_equal(ibv_post_send(qp, &wr, &bad), 0);
	wqe = take_send(qp);
	assert_int_equal(wqe.av[1], dlid);
	assert_int_equal(wqe.av[7], 2);
	complete(qp->send_cq, (struct fake_cqe){
		.qpn = qp->qp_num, .address = wqe.address, .send = true, .opcode = FAKE_SEND,
	});
	expect_ids(qp->send_cq, 0, 0);
}

/* The fake checks that each vector lies in a region of the QP's own PD. */
static void vectors_stay_where_the_card_can_read_them(void **state)
{
	struct ibv_pd *pds[] = { rig.pd, ibv_alloc_pd(rig.context) };
	struct ibv_ah *ahs[600] = {};
	struct ibv_cq *cq = new_cq(7);
	unsigned int seed = 1, objects;
	struct ibv_qp *qps[2];

	for (int i = 0; i < 2; i++)
		qps[i] = new_qp_with(cq, 3, (struct ibv_qp_init_attr_ex){
			.qp_type = IBV_QPT_UD, .pd = pds[i],
		});
	objects = fake_live_objects(rig.context);
	for (int round = 0; round < 4; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(ahs); i++)
			ahs[i] = ahs[i] ?: new_ah(pds[i % 2], i + 1);
		/* 300 vectors of 32 bytes need no more than three pages in each PD. */
		assert_in_range(fake_live_objects(rig.context) - objects, 2, 6);
		for (size_t i = 0; i < ARRAY_SIZE(ahs); i++)
			send_to(qps[i % 2], ahs[i], i + 1);
		for (size_t i = 0; i < ARRAY_SIZE(ahs); i++)
			if (round == 3 || (round == 1 ? i < 300 : rand_r(&seed) % 2)) {
				assert_int_equal(ibv_destroy_ah(ahs[i]), 0);
				ahs[i] = NULL;
			}
	}
	destroy_qp(qps[1]);
	assert_int_equal(ibv_dealloc_pd(pds[1]), 0);
}

static void a_handle_that_cannot_be_made_leaves_nothing_behind(void **state)
{
	struct ibv_qp *qp = new_qp_with(new_cq(7), 1, (struct ibv_qp_init_attr_ex){
		.qp_type = IBV_QPT_UD,
	});
	struct ibv_ah *ah = NULL;

	for (unsigned int command = 0; !ah; command++) {
		assert_true(command < 4);
		errno = 0;
		fake_fail_command(command, ENOSPC);
		ah = new_ah(rig.pd, 9);
		assert_true(ah ? command : errno == ENOSPC);
	}
	fake_fail_command(0, 0);
	send_to(qp, ah, 9);
	/* The refusal must not take the vector from the card. */
	assert_int_equal(ibv_dealloc_pd(rig.pd), EBUSY);
	send_to(qp, ah, 9);
	assert_int_equal(ibv_destroy_ah(ah), 0);
}

static void a_parent_domains_handle_serves_its_pd(void **state)
{
	struct ibv_parent_domain_init_attr attr = { .pd = rig.pd };
	struct ibv_pd *parent = ibv_alloc_parent_domain(rig.context, &attr);
	struct ibv_qp *qp = new_qp_with(new_cq(7), 1, (struct ibv_qp_init_attr_ex){
		.qp_type = IBV_QPT_UD,
	});
	struct ibv_ah *first = new_ah(parent, 1), *second = new_ah(rig.pd, 2);

	send_to(qp, first, 1);
	assert_false(ibv_destroy_ah(first) || ibv_dealloc_pd(parent));
	send_to(qp, second, 2);
	assert_int_equal(ibv_destroy_ah(second), 0);
}

/* The fake fails if the card would find the ring full. */
static void an_extended_poll_keeps_only_spare_slots_from_the_card(void **state)
{
	struct ibv_cq_ex *ex = new_cq_ex(63, 0);
	struct ibv_cq *cq = ibv_cq_ex_to_cq(ex);
	struct ibv_qp *qp = new_qp(cq, 1);
	uint64_t posted = 0, polled = 0;

	for (int size = 63; size <= 255; size += 96) {
		unsigned long rung = 0;

		assert_int_equal(ibv_resize_cq(cq, size), 0);
		assert_true(cq->cqe >= size);
		destroy_qp(qp);
		qp = new_qp(cq, cq->cqe);
		while (posted - polled < (unsigned int)cq->cqe)
			receive(qp, ++posted);
		doorbells();
		assert_int_equal(ibv_start_poll(ex, &(struct ibv_poll_cq_attr){}), 0);
		for (int i = 0; i < 130; i++) {
			assert_int_equal(ex->wr_id, ++polled);
			rung += doorbells();
			receive(qp, ++posted);
			doorbells();
			assert_int_equal(ibv_next_poll(ex), 0);
		}
		assert_int_equal(rung + doorbells(), 2);
		ibv_end_poll(ex);
		assert_int_equal(doorbells(), 1);
		expect_ids(cq, polled + 2, posted);
		polled = posted;
	}
}

static void receives_posted_in_reset_are_rung_for_after_it(void **state)
{
	struct ibv_qp *qp = new_qp(new_cq(511), 300);

	for (unsigned int count = 100; count <= 300; count += 100) {
		move_qp(qp, IBV_QPS_RESET);
		doorbells();
		post_chain(qp, false, 1, count);
		assert_int_equal(doorbells(), 0);
		move_qp(qp, IBV_QPS_INIT);
		move_qp(qp, IBV_QPS_RTR);
		assert_int_equal(doorbells(), (count + 255) / 256);
		run_chain(qp, false, 1, count);
		expect_ids(qp->recv_cq, 1, count);
	}
}

static void *poll_once(void *cq)
{
	struct ibv_wc wc;

	return (void *)(intptr_t)ibv_poll_cq(cq, 1, &wc);
}

static void count_resize_doorbells(struct ibv_cq *cq, bool switched, void *arg)
{
	pthread_t *poller = arg;

	if (!switched) {
		doorbells();
		assert_int_equal(pthread_create(poller, NULL, poll_once, cq), 0);
		usleep(20000);
	}
	assert_int_equal(doorbells(), 0);
}

static void no_increment_reaches_the_card_during_a_resize(void **state)
{
	struct ibv_cq *cq = new_cq(7);
	pthread_t poller;
	void *polled;

	receive(new_qp(cq, 1), 1);
	fake_on_resize(count_resize_doorbells, &poller);
	assert_int_equal(ibv_resize_cq(cq, 15), 0);
	assert_int_equal(pthread_join(poller, &polled), 0);
	assert_int_equal((intptr_t)polled, 1);
	assert_int_equal(doorbells(), 1);
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(queues_have_exactly_the_depth_asked_for),
		RIG_TEST_ON_STOCK_KERNEL(the_deepest_queues_fill_in_one_chain),
		RIG_TEST(one_completion_frees_unsignalled_sends_across_the_end),
		RIG_TEST(receives_ring_256_at_a_time_and_sends_once),
		RIG_TEST(a_poll_or_a_clean_rings_once_if_it_frees_entries),
		RIG_TEST(arming_is_one_doorbell_with_no_sequence),
		RIG_TEST_ON_STOCK_KERNEL(resize_at_every_reduced_index),
		RIG_TEST(vectors_stay_where_the_card_can_read_them),
	};
	const struct CMUnitTest our_tests[] = {
		RIG_TEST(a_handle_that_cannot_be_made_leaves_nothing_behind),
		RIG_TEST(a_parent_domains_handle_serves_its_pd),
		RIG_TEST(an_extended_poll_keeps_only_spare_slots_from_the_card),
		RIG_TEST(receives_posted_in_reset_are_rung_for_after_it),
		RIG_TEST(no_increment_reaches_the_card_during_a_resize),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) +
	       (rig_is_stock() ? 0 : cmocka_run_group_tests(our_tests, NULL, NULL));
}

int main(int argc, char **argv)
{
	return rig_tavor_main(argc, argv, run);
}
