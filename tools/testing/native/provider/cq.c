// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of a CQ: its size, arming, cleaning and resizing. */
#include "provider_rig.h"

static void a_cq_holds_what_it_says(void **state)
{
	static const int sizes[][2] = { { 1, 1 }, { 2, 3 }, { 127, 127 }, { 128, 255 } };
	static const int refused[] = { -1, 0, 131072, INT32_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct ibv_cq *cq = new_cq(sizes[i][0]);
		struct ibv_qp *qp = new_qp(cq, 256);

		assert_int_equal(cq->cqe, sizes[i][1]);
		for (int lap = 0; lap < 3; lap++) {
			for (int id = 1; id <= cq->cqe; id++)
				receive(qp, id);
			expect_ids(cq, 1, cq->cqe);
		}
	}
	assert_int_equal(new_cq(131071)->cqe, 131071);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		errno = 0;
		assert_null(ibv_create_cq(rig.context, refused[i], NULL, NULL, 0));
		assert_int_equal(errno, EINVAL);
		assert_int_equal(ibv_resize_cq(rig.cqs[0], refused[i]), EINVAL);
	}
}

static void arm_sequence_moves_with_events_not_arms(void **state)
{
	struct ibv_cq *cq = new_cq(7), *raised;
	struct ibv_qp *qp = new_qp(cq, 4);
	void *context;

	for (uint32_t events = 0; events < 6; events++) {
		for (int solicited = 1; solicited >= 0; solicited--) {
			assert_int_equal(ibv_req_notify_cq(cq, solicited), 0);
			fake_check_arm(cq);
			assert_int_equal(fake_cq_state(cq).arm_command, solicited ? 1 : 2);
			assert_int_equal(fake_cq_state(cq).arm_sequence, (events + 1) % 4);
			assert_int_equal(fake_cq_state(cq).arm_counter, events);
		}
		/* A solicited arm does not take back a full one. */
		assert_int_equal(ibv_req_notify_cq(cq, 1), 0);
		assert_int_equal(fake_cq_state(cq).arm_command, 2);
		receive(qp, 1);
		fake_raise_event(cq);
		assert_int_equal(ibv_get_cq_event(rig.channel, &raised, &context), 0);
		ibv_ack_cq_events(raised, 1);
		expect_ids(cq, 1, 1);
	}
}

static void destroying_a_qp_removes_only_its_entries(void **state)
{
	struct ibv_cq *cq = new_cq(7);
	struct ibv_qp *stays = new_qp(cq, 8);

	for (unsigned int doomed = 0; doomed < 1 << 7; doomed++) {
		struct ibv_qp *goes = new_qp(cq, 8);
		uint64_t kept = 0;

		for (int i = 0; i < 7; i++)
			if (doomed & 1 << i)
				receive(goes, 99);
			else
				receive(stays, ++kept);
		destroy_qp(goes);
		goes = new_qp(cq, 8);
		post_recv(goes, 98);
		expect_ids(cq, 1, kept);
		destroy_qp(goes);
	}
}

static void reset_cleans_both_cqs_and_starts_again(void **state)
{
	struct ibv_cq *recv_cq = new_cq(7), *send_cq = new_cq(7);
	struct ibv_qp *qp = new_qp_with(recv_cq, 4, (struct ibv_qp_init_attr_ex){
		.send_cq = send_cq,
	});

	for (int round = 0; round < 3; round++) {
		for (int id = 1; id <= 4; id++) {
			receive(qp, id);
			post_write(qp, id, IBV_SEND_SIGNALED);
			complete(send_cq, run_send(qp));
		}
		assert_int_equal(poll_one(recv_cq).wr_id, 1);
		assert_int_equal(poll_one(send_cq).wr_id, 1);
		post_recv(qp, 5);
		post_write(qp, 5, 0);
		move_qp(qp, IBV_QPS_RESET);
		expect_empty(recv_cq);
		expect_empty(send_cq);
		move_qp(qp, IBV_QPS_RTS);
	}
}

static void srq_keeps_its_depth_when_qps_go(void **state)
{
	struct ibv_cq *cq = new_cq(15);

	new_srq(7);
	for (int round = 0; round < 50; round++) {
		struct ibv_qp *qp = new_qp(cq, 4);

		for (int id = 1; id <= 7; id++)
			receive(qp, id);
		assert_int_equal(try_recv(qp, 8), ENOMEM);
		post_write(qp, 9, IBV_SEND_SIGNALED);
		complete(cq, run_send(qp));
		destroy_qp(qp);
	}
	expect_empty(cq);
}

/* What happens inside the resize command, before and after the card switches rings. */
struct meanwhile {
	struct ibv_qp *stays, *goes;
	unsigned int steps[2];
	uint64_t sent, polled;
};

enum { STEP_COMPLETE = 1, STEP_POLL = 2, STEP_DRAIN = 4, STEP_DESTROY = 8, STEP_CHOICES = 16 };

static void act_during_resize(struct ibv_cq *cq, bool switched, void *arg)
{
	struct meanwhile *m = arg;
	unsigned int steps = m->steps[switched];

	/* In Tavor mode the CQ is locked meanwhile. */
	if (rig_is_tavor())
		steps &= STEP_COMPLETE;
	if (steps & STEP_COMPLETE) {
		if (m->goes)
			receive(m->goes, 99);
		receive(m->stays, ++m->sent);
	}
	if (steps & STEP_DESTROY && m->goes) {
		destroy_qp(m->goes);
		m->goes = NULL;
	}
	for (int polls = steps & STEP_DRAIN ? 99 : !!(steps & STEP_POLL);
	     polls && m->polled < m->sent; polls--) {
		struct ibv_wc wc = poll_one(cq);

		if (wc.wr_id != 99)
			assert_int_equal(wc.wr_id, ++m->polled);
	}
}

static void resize_with_anything_happening_meanwhile(void **state)
{
	struct ibv_cq *cq = new_cq(7);
	struct meanwhile m = { .stays = new_qp(cq, 8) };

	fake_on_resize(act_during_resize, &m);
	for (int i = 0; i < STEP_CHOICES * STEP_CHOICES * 2; i++) {
		int cqe = i % 2 ? 7 : 31;

		m.steps[0] = i / 2 % STEP_CHOICES;
		m.steps[1] = i / 2 / STEP_CHOICES;
		m.goes = new_qp(cq, 8);
		m.polled = 0;
		m.sent = 0;
		receive(m.goes, 99);
		for (int n = 0; n < i % 3; n++)
			receive(m.stays, ++m.sent);

		assert_int_equal(ibv_resize_cq(cq, cqe), 0);
		assert_int_equal(cq->cqe, cqe);
		if (m.goes)
			destroy_qp(m.goes);
		receive(m.stays, ++m.sent);
		expect_ids(cq, m.polled + 1, m.sent);
	}
}

static void failed_resize_leaves_the_ring_whole(void **state)
{
	struct ibv_cq *cq = new_cq(15);
	struct ibv_qp *qp = new_qp(cq, 16);

	for (int id = 1; id <= 8; id++)
		receive(qp, id);
	assert_int_equal(ibv_resize_cq(cq, 7), EINVAL);
	for (int command = 0; command < 2; command++) {
		fake_fail_command(command, ENOSPC);
		assert_int_equal(ibv_resize_cq(cq, 31), ENOSPC);
	}
	assert_int_equal(ibv_resize_cq(cq, 8), 0);
	assert_int_equal(cq->cqe, 15);
	receive(qp, 9);
	expect_ids(cq, 1, 9);
}

static void ignoring_overruns_forbids_arming_and_the_counter(void **state)
{
	struct ibv_cq *cq = ibv_cq_ex_to_cq(new_cq_ex(3, IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN));
	struct ibv_qp *qp = new_qp(cq, 8);
	struct ibv_wc wc[8];

	assert_int_equal(ibv_req_notify_cq(cq, 0), EINVAL);
	assert_int_equal(ibv_resize_cq(cq, 7), EOPNOTSUPP);
	for (uint64_t id = 1; id <= 8; id++) {
		receive(qp, id);
		assert_int_equal(poll_one(cq).wr_id, id);
	}
	/* The fifth entry takes the place of the first, and retires the three between. */
	for (uint64_t id = 1; id <= 5; id++)
		receive(qp, id);
	assert_int_equal(ibv_poll_cq(cq, 8, wc), 1);
	assert_int_equal(wc[0].wr_id, 5);
	assert_int_equal(fake_cq_state(cq).consumed, 0);
}

static void moderation_reaches_the_kernel(void **state)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { 16, 50 } };
	struct ibv_cq *cq = new_cq(7);

	assert_int_equal(ibv_modify_cq(cq, &attr), 0);
	attr = (struct ibv_modify_cq_attr){ 1 << 5, { 1, 1 } };
	assert_int_equal(ibv_modify_cq(cq, &attr), EOPNOTSUPP);
	assert_int_equal(fake_cq_state(cq).moderation_count, 16);
	assert_int_equal(fake_cq_state(cq).moderation_period, 50);
}

static void what_a_cq_cannot_do_is_not_supported(void **state)
{
	struct ibv_cq_init_attr_ex asks[] = {
		{ .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP },
		{ .wc_flags = IBV_WC_EX_WITH_CVLAN },
		{ .comp_mask = 1 << 9 },
		{ .comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS, .flags = 1 << 9 },
		{ .comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		  .flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN },
	};
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { 16, 50 } };

	for (size_t i = 0; i < ARRAY_SIZE(asks); i++) {
		asks[i].cqe = 7;
		errno = 0;
		assert_null(ibv_create_cq_ex(rig.context, &asks[i]));
		assert_int_equal(errno, EOPNOTSUPP);
	}
	assert_int_equal(ibv_modify_cq(new_cq(7), &attr), EOPNOTSUPP);
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_cq_holds_what_it_says),
		RIG_TEST(destroying_a_qp_removes_only_its_entries),
		RIG_TEST(reset_cleans_both_cqs_and_starts_again),
		RIG_TEST(srq_keeps_its_depth_when_qps_go),
		RIG_TEST_ON_STOCK_KERNEL(resize_with_anything_happening_meanwhile),
		RIG_TEST(failed_resize_leaves_the_ring_whole),
		RIG_TEST(ignoring_overruns_forbids_arming_and_the_counter),
		RIG_TEST(moderation_reaches_the_kernel),
		RIG_TEST_ON_STOCK_KERNEL(what_a_cq_cannot_do_is_not_supported),
	};
	const struct CMUnitTest memfree_tests[] = {
		RIG_TEST(arm_sequence_moves_with_events_not_arms),
	};

	return cmocka_run_group_tests(tests, NULL, NULL) +
	       (rig_is_tavor() ? 0 : cmocka_run_group_tests(memfree_tests, NULL, NULL));
}

int main(int argc, char **argv)
{
	return rig_main(argc, argv, run);
}
