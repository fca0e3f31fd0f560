// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tests of sends handed to the dispatcher, against the mock device. */
#include <arbel-dispatch.h>

#include "testing/lib/dispatch/mock.h"
#include "testing/lib/stress.h"

#define SENDS		3000
#define HOLD		UINT64_MAX	/* a completion that holds the worker at the gate */
#define THEN_REMOVE	(HOLD - 1)	/* one whose handler sends and then removes the QP */

static struct fixture {
	struct mock_channel channel;
	struct mock_cq cq;
	struct mock_qp qp;
	struct arbel_dispatch *dispatch;
	struct arbel_dispatch_cq *cq_handle;
	struct arbel_dispatch_qp *handle;
	struct tally posted, completed, refused, gate;
	/* A wr_id is a sender's number above a count. Each is posted or refused, in order. */
	uint32_t next[CROWD_MAX];
	int error;
	char bytes[MOCK_MAX_INLINE + 1];
} t;

static struct crowd crowd;

static int send_one(uint64_t wr_id, enum ibv_wr_opcode opcode, unsigned int flags)
{
	struct ibv_sge sge[] = { { wr_id, 1, 2 }, { ~wr_id, 3, 4 } };
	struct ibv_send_wr wr = {
		.wr_id = wr_id, .sg_list = sge, .num_sge = 2, .opcode = opcode, .send_flags = flags,
	};

	return arbel_dispatch_post_send(t.handle, &wr, NULL);
}

static void check_off(const struct ibv_send_wr *wr)
{
	REQUIRE((uint32_t)wr->wr_id == t.next[wr->wr_id >> 32]++);
	if (!(wr->send_flags & IBV_SEND_INLINE))
		REQUIRE(wr->num_sge == 2 && wr->sg_list[0].addr == wr->wr_id &&
			wr->sg_list[1].addr == ~wr->wr_id && wr->sg_list[1].lkey == 4);
	else if (wr->num_sge)
		memcpy(t.bytes, (void *)(uintptr_t)wr->sg_list->addr, wr->sg_list->length);
}

static int inspect(const struct ibv_send_wr *wr)
{
	if (wr->opcode == IBV_WR_RDMA_READ)
		return EOPNOTSUPP;
	/* As libmthca refuses an opcode. */
	if (wr->opcode == IBV_WR_BIND_MW)
		return -1;
	check_off(wr);
	tally_add(&t.posted, 1);
	return 0;
}

static void refused(void *arg, const struct ibv_send_wr *wr, int error)
{
	REQUIRE(arg == &t && !wr->next);
	REQUIRE(arbel_dispatch_remove_qp(t.handle) == EDEADLK);
	if (error == ECANCELED)
		REQUIRE(send_one(0, IBV_WR_SEND, 0) == EPIPE);
	check_off(wr);
	t.error = error;
	tally_add(&t.refused, 1);
}

static void detach(void)
{
	REQUIRE(!arbel_dispatch_remove_qp(t.handle));
	t.handle = NULL;
}

static void handler(void *arg, const struct ibv_wc *wc, int count)
{
	if (wc->wr_id == HOLD) {
		tally_add(&t.gate, 1);
		tally_await(&t.gate, 2);
		count--;
	} else if (wc->wr_id == THEN_REMOVE) {
		REQUIRE(!send_one(0, IBV_WR_SEND, 0));
		detach();
	}
	tally_add(&t.completed, count);
}

static void hold_worker(void)
{
	mock_complete(&t.cq, HOLD);
	tally_await(&t.gate, 1);
}

static void attach(unsigned int send_queue, uint32_t depth)
{
	struct arbel_dispatch_qp_attr attr = { .depth = depth, .refused = refused, .arg = &t };

	mock_qp_init(&t.qp, &t.cq, send_queue);
	t.qp.inspect = inspect;
	assert_int_equal(arbel_dispatch_add_qp(t.cq_handle, &t.qp.verbs, &attr, &t.handle), 0);
}

static int setup(void **state)
{
	struct arbel_dispatch_attr attr = { .workers = 1, .flags = ARBEL_DISPATCH_NO_SPIN };
	struct arbel_dispatch_cq_attr cq_attr = { .handler = handler };

	memset(&t, 0, sizeof(t));
	mock_channel_init(&t.channel);
	mock_cq_init(&t.cq, &t.channel);
	REQUIRE(!arbel_dispatch_create(&attr, &t.dispatch));
	return arbel_dispatch_add_cq(t.dispatch, &t.cq.verbs, &cq_attr, &t.cq_handle);
}

static int teardown(void **state)
{
	if (t.handle)
		detach();
	REQUIRE(!arbel_dispatch_remove_cq(t.cq_handle));
	mock_channel_destroy(&t.channel);
	return arbel_dispatch_destroy(t.dispatch);
}

static void bad_arguments_and_states_are_refused(void **state)
{
	const struct arbel_dispatch_qp_attr bad[] = {
		{},
		{ .refused = refused, .flags = 1 },
		{ .refused = refused, .depth = ARBEL_DISPATCH_MAX_DEPTH + 1 },
	};
	struct arbel_dispatch_qp_attr good = { .refused = refused };
	struct ibv_sge sge[MOCK_MAX_SGE + 1] = {};
	struct ibv_send_wr wr = { .num_sge = 1 }, *bad_wr = NULL;
	struct arbel_dispatch_qp *none;

	attach(1, 0);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(arbel_dispatch_add_qp(t.cq_handle, &t.qp.verbs, &bad[i], &none),
				 EINVAL);
	assert_int_equal(arbel_dispatch_add_qp(t.cq_handle, &(struct ibv_qp){}, &good, &none),
			 EINVAL);
	assert_int_equal(arbel_dispatch_remove_cq(t.cq_handle), EBUSY);
	assert_int_equal(arbel_dispatch_remove_qp(NULL), EINVAL);
	assert_int_equal(arbel_dispatch_post_send(NULL, &wr, NULL), EINVAL);
	assert_int_equal(arbel_dispatch_post_send(t.handle, NULL, NULL), EINVAL);
	assert_int_equal(arbel_dispatch_post_send(t.handle, &wr, &bad_wr), EINVAL);
	assert_ptr_equal(bad_wr, &wr);
	wr = (struct ibv_send_wr){ .sg_list = sge, .num_sge = MOCK_MAX_SGE + 1 };
	assert_int_equal(arbel_dispatch_post_send(t.handle, &wr, NULL), EINVAL);
	wr.num_sge = -1;
	assert_int_equal(arbel_dispatch_post_send(t.handle, &wr, NULL), EINVAL);
	sge[0] = (struct ibv_sge){ .addr = (uintptr_t)t.bytes, .length = MOCK_MAX_INLINE };
	sge[1] = (struct ibv_sge){ .addr = (uintptr_t)t.bytes, .length = 1 };
	wr = (struct ibv_send_wr){ .sg_list = sge, .num_sge = 2, .send_flags = IBV_SEND_INLINE };
	assert_int_equal(arbel_dispatch_post_send(t.handle, &wr, NULL), EINVAL);
	detach();
	assert_int_equal(t.posted.value + t.refused.value, 0);
}

static void waiting_sends_share_a_doorbell(void **state)
{
	attach(64, 0);
	hold_worker();
	for (int i = 0; i < 32; i++)
		assert_int_equal(send_one(i, IBV_WR_SEND, IBV_SEND_SIGNALED), 0);
	tally_add(&t.gate, 1);
	tally_await(&t.completed, 32);
	assert_int_equal(t.qp.doorbells, 1);
}

static void a_full_queue_takes_the_start_of_a_list(void **state)
{
	struct ibv_send_wr wr[6] = {}, *bad_wr;

	attach(64, 3);
	for (int i = 0; i < 6; i++)
		wr[i] = (struct ibv_send_wr){
			.wr_id = i, .next = i < 5 ? &wr[i + 1] : NULL,
			.send_flags = IBV_SEND_INLINE | IBV_SEND_SIGNALED,
		};
	hold_worker();
	assert_int_equal(arbel_dispatch_post_send(t.handle, wr, &bad_wr), EAGAIN);
	assert_ptr_equal(bad_wr, &wr[4]);
	tally_add(&t.gate, 1);
	tally_await(&t.completed, 4);
	assert_int_equal(arbel_dispatch_post_send(t.handle, bad_wr, &bad_wr), 0);
	tally_await(&t.completed, 6);
}

static void inline_bytes_are_copied_at_once(void **state)
{
	char text[] = "gathered, and then overwritten";
	struct ibv_sge sge[] = { { (uintptr_t)text + 19, 4, 0 }, { (uintptr_t)text, 8, 0 } };
	struct ibv_send_wr wr = { .sg_list = sge, .num_sge = 2, .send_flags = IBV_SEND_INLINE };

	attach(1, 0);
	hold_worker();
	assert_int_equal(arbel_dispatch_post_send(t.handle, &wr, NULL), 0);
	memset(text, 'x', sizeof(text));
	tally_add(&t.gate, 1);
	tally_await(&t.posted, 1);
	assert_string_equal(t.bytes, "overgathered");
}

static void a_bad_send_is_given_back_and_the_rest_go_on(void **state)
{
	attach(64, 0);
	hold_worker();
	for (int i = 0; i < 5; i++)
		send_one(i, i == 2 ? IBV_WR_RDMA_READ : IBV_WR_SEND, IBV_SEND_SIGNALED);
	tally_add(&t.gate, 1);
	tally_await(&t.completed, 4);
	assert_int_equal(t.error, EOPNOTSUPP);
	send_one(5, IBV_WR_BIND_MW, 0);
	tally_await(&t.refused, 2);
	assert_int_equal(t.error, EINVAL);
}

static void a_full_send_queue_is_fed_whatever_its_errno(void **state)
{
	static const int errors[] = { ENOMEM, ENOSPC, -ENOMEM, -1 };

	for (unsigned int i = 0; i < ARRAY_SIZE(errors); i++) {
		attach(2, 0);
		t.qp.full_error = errors[i];
		for (int n = 0; n < 100; n++)
			assert_int_equal(send_one(100 * i + n, IBV_WR_SEND, IBV_SEND_SIGNALED), 0);
		tally_await(&t.completed, 100 * (i + 1));
		detach();
	}
	assert_int_equal(t.refused.value, 0);
}

static void removal_gives_back_what_never_fitted(void **state)
{
	attach(4, 0);
	for (int i = 0; i < 10; i++)
		assert_int_equal(send_one(i, IBV_WR_SEND, 0), 0);
	tally_await(&t.posted, 4);
	assert_true(process_rests());
	detach();
	assert_int_equal(t.refused.value, 6);
	assert_int_equal(t.error, ECANCELED);
}

static void a_handler_sends_and_removes_the_qp(void **state)
{
	attach(4, 0);
	mock_complete(&t.cq, THEN_REMOVE);
	tally_await(&t.completed, 1);
	assert_int_equal(t.posted.value, 1);
}

static void flood(unsigned int number)
{
	for (uint64_t i = 0; i < SENDS; i++) {
		int err;

		while ((err = send_one((uint64_t)number << 32 | i, IBV_WR_SEND,
				       IBV_SEND_SIGNALED)) == EAGAIN)
			usleep(1);
		REQUIRE(!err);
	}
}

static void many_threads_send_in_order_without_loss(void **state)
{
	attach(24, 64);
	crowd_start(&crowd, flood);
	crowd_join(&crowd);
	tally_await(&t.completed, crowd_size() * SENDS);
	assert_int_equal(t.posted.value, crowd_size() * SENDS);
}

/* Unsignalled, so that only the hand-over can wake the worker. */
static void no_wake_up_is_lost_between_sends(void **state)
{
	attach(SENDS, 1);
	for (int i = 0; i < SENDS; i++) {
		while (send_one(i, IBV_WR_SEND, 0) == EAGAIN)
			usleep(1);
		tally_await(&t.posted, i + 1);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(bad_arguments_and_states_are_refused),
		TEST(waiting_sends_share_a_doorbell),
		TEST(a_full_queue_takes_the_start_of_a_list),
		TEST(inline_bytes_are_copied_at_once),
		TEST(a_bad_send_is_given_back_and_the_rest_go_on),
		TEST(a_full_send_queue_is_fed_whatever_its_errno),
		TEST(removal_gives_back_what_never_fitted),
		TEST(a_handler_sends_and_removes_the_qp),
		TEST(many_threads_send_in_order_without_loss),
		TEST(no_wake_up_is_lost_between_sends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
