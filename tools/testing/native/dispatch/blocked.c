// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tests of many QPs that wait for room on one send CQ. They count calls of ibv_post_send(). */
#include <arbel-dispatch.h>

#include "testing/lib/dispatch/mock.h"
#include "testing/lib/stress.h"

#define QPS	1000
#define SENDS	3	/* for each QP, whose send queue holds one */

static struct fixture {
	struct mock_channel channel;
	struct mock_cq cq;
	struct mock_qp qp[QPS];
	struct arbel_dispatch *dispatch;
	struct arbel_dispatch_cq *cq_handle;
	struct arbel_dispatch_qp *handle[QPS];
	struct tally posted, completed;
} t;

static int inspect(const struct ibv_send_wr *wr)
{
	tally_add(&t.posted, 1);
	return 0;
}

static void refused(void *arg, const struct ibv_send_wr *wr, int error)
{
	REQUIRE(error == ECANCELED);
}

static void handler(void *arg, const struct ibv_wc *wc, int count)
{
	REQUIRE(count > 0);
	tally_add(&t.completed, count);
}

/* Leaves each QP with one send in its send queue, and the others waiting. */
static int setup(void **state)
{
	struct arbel_dispatch_attr attr = { .workers = 1, .flags = ARBEL_DISPATCH_NO_SPIN };
	struct arbel_dispatch_qp_attr qp_attr = { .depth = SENDS, .refused = refused };
	struct arbel_dispatch_cq_attr cq_attr = { .handler = handler };
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND };

	memset(&t, 0, sizeof(t));
	mock_channel_init(&t.channel);
	mock_cq_init(&t.cq, &t.channel);
	t.cq.omits_qp_num = *state;
	REQUIRE(!arbel_dispatch_create(&attr, &t.dispatch));
	REQUIRE(!arbel_dispatch_add_cq(t.dispatch, &t.cq.verbs, &cq_attr, &t.cq_handle));
	for (int i = 0; i < QPS; i++) {
		mock_qp_init(&t.qp[i], &t.cq, 1);
		t.qp[i].inspect = inspect;
		REQUIRE(!arbel_dispatch_add_qp(t.cq_handle, &t.qp[i].verbs, &qp_attr,
					       &t.handle[i]));
		for (int n = 0; n < SENDS; n++)
			REQUIRE(!arbel_dispatch_post_send(t.handle[i], &wr, NULL));
	}
	tally_await(&t.posted, QPS);
	return 0;
}

static int teardown(void **state)
{
	for (int i = 0; i < QPS; i++)
		REQUIRE(!arbel_dispatch_remove_qp(t.handle[i]));
	REQUIRE(!arbel_dispatch_remove_cq(t.cq_handle));
	mock_channel_destroy(&t.channel);
	return arbel_dispatch_destroy(t.dispatch);
}

static unsigned int posts(void)
{
	unsigned int sum = 0;

	for (int i = 0; i < QPS; i++)
		sum += t.qp[i].posts;
	return sum;
}

/* The dearest pattern: each batch is one completion, and they come in no useful order. */
static void a_completion_costs_two_posts_however_many_qps_wait(void **state)
{
	for (int i = 0; i < QPS; i++) {
		assert_true(mock_complete_send(&t.qp[i * 7 % QPS]));
		tally_await(&t.posted, QPS + i + 1);
	}
	/* Handing a send over may cost one more. */
	assert_in_range(posts(), 2 * QPS, (2 + SENDS) * QPS);
}

static void a_qp_that_was_reset_gets_its_turn(void **state)
{
	static struct mock_qp bystander;

	mock_qp_init(&bystander, &t.cq, QPS);
	bystander.in_flight = QPS;
	t.qp[QPS / 2].in_flight = 0;
	for (int i = 0; i < QPS; i++) {
		assert_true(mock_complete_send(&bystander));
		tally_await(&t.completed, i + 1);
	}
	tally_await(&t.posted, QPS + 1);
}

static void no_send_is_stranded_if_completions_name_no_qp(void **state)
{
	for (int i = 0; i < 3; i++) {
		assert_true(mock_complete_send(&t.qp[QPS / 2 - 100 * i]));
		tally_await(&t.posted, QPS + i + 1);
	}
}

#define TEST(name, omits_qp_num) \
	cmocka_unit_test_prestate_setup_teardown(name, setup, teardown, (void *)(omits_qp_num))

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_completion_costs_two_posts_however_many_qps_wait, false),
		TEST(a_qp_that_was_reset_gets_its_turn, false),
		TEST(no_send_is_stranded_if_completions_name_no_qp, true),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
