// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Queues used by several threads at once, and handed from one thread to the next. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "provider_rig.h"

#define THREADS		4
#define EACH		3000

static struct ibv_cq *cq;
static struct ibv_qp *qp;
static atomic_uint next_id, polled, wrong, finished;
static atomic_uchar seen[THREADS * EACH];
static pthread_mutex_t card = PTHREAD_MUTEX_INITIALIZER;

static void run_card(void)
{
	struct fake_wqe wqe;

	pthread_mutex_lock(&card);
	while (fake_take_send(qp, &wqe))
		complete(cq, (struct fake_cqe){
			.qpn = qp->qp_num, .address = wqe.address, .send = true,
			.opcode = FAKE_READ, .byte_count = wqe.sge[0].addr,
		});
	while (fake_take_recv(qp, &wqe))
		complete(cq, (struct fake_cqe){
			.qpn = qp->qp_num, .address = wqe.address,
			.opcode = FAKE_GOT_SEND, .byte_count = wqe.sge[0].addr,
		});
	pthread_mutex_unlock(&card);
}

static void drain(void)
{
	struct ibv_wc wc[5];
	int count;

	run_card();
	while ((count = ibv_poll_cq(cq, ARRAY_SIZE(wc), wc)) > 0)
		for (int i = 0; i < count; i++) {
			if (wc[i].qp_num != qp->qp_num)
				continue;
			wrong += wc[i].status || wc[i].byte_len != wc[i].wr_id;
			wrong += seen[wc[i].wr_id]++;
			polled++;
		}
	wrong += count < 0;
}

static void *work(void *unused)
{
	for (int i = 1; i <= EACH; i++) {
		unsigned int id = next_id++;

		while (id % 2 ? try_recv(qp, id) : try_write(qp, id, IBV_SEND_SIGNALED)) {
			drain();
			sched_yield();
		}
		drain();
		if (i % 500 == 0)
			usleep(2000);
	}
	finished++;
	return NULL;
}

static void run_workers(void (*meanwhile)(unsigned int turn))
{
	pthread_t threads[THREADS];

	atomic_init(&next_id, 0);
	atomic_init(&polled, 0);
	atomic_init(&finished, 0);
	memset(seen, 0, sizeof(seen));
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, work, NULL), 0);
	for (unsigned int turn = 0; meanwhile && finished < THREADS; turn++) {
		meanwhile(turn);
		usleep(100);
	}
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_join(threads[i], NULL), 0);
	assert_int_equal(wrong, 0);
	assert_int_equal(polled, THREADS * EACH);
	expect_empty(cq);
}

static void threads_share_a_qp_and_a_cq(void **state)
{
	cq = new_cq(63);
	qp = new_qp(cq, 16);
	run_workers(NULL);
}

static void threads_share_an_srq(void **state)
{
	cq = new_cq(63);
	new_srq(15);
	qp = new_qp(cq, 16);
	run_workers(NULL);
}

static void resize_and_replace_a_qp(unsigned int turn)
{
	struct ibv_qp *other = new_qp(cq, 1);

	receive(other, 1);
	assert_int_equal(ibv_resize_cq(cq, turn % 2 ? 63 : 255), 0);
	destroy_qp(other);
}

static void resizing_and_cleaning_under_traffic(void **state)
{
	cq = new_cq(63);
	qp = new_qp(cq, 16);
	run_workers(resize_and_replace_a_qp);
}

static atomic_bool got_in;

static void *poll_once(void *unused)
{
	struct ibv_wc wc;

	wrong += ibv_poll_cq(cq, 1, &wc) != 0;
	got_in = true;
	return NULL;
}

static void an_open_poll_keeps_other_threads_out(void **state)
{
	struct ibv_cq_ex *cq_ex = new_cq_ex(7, 0);
	pthread_t thread;

	cq = ibv_cq_ex_to_cq(cq_ex);
	qp = new_qp(cq, 4);
	/* However long this thread has had the CQ to itself. */
	for (int polls = 0; polls <= 10000; polls += 10000) {
		for (int i = 0; i < polls; i++)
			poll_once(NULL);
		got_in = false;
		receive(qp, 1);
		assert_int_equal(ibv_start_poll(cq_ex, &(struct ibv_poll_cq_attr){}), 0);
		assert_int_equal(ibv_next_poll(cq_ex), ENOENT);
		assert_int_equal(pthread_create(&thread, NULL, poll_once, NULL), 0);
		usleep(20000);
		assert_false(got_in);
		ibv_end_poll(cq_ex);
		assert_int_equal(pthread_join(thread, NULL), 0);
	}
	assert_int_equal(wrong, 0);
}

static void *poll_a_backlog(void *unused)
{
	struct ibv_wc wc;

	/* However the two threads interleave, neither has taken its half yet. */
	for (int i = 0; i < EACH; i++)
		wrong += ibv_poll_cq(cq, 1, &wc) != 1;
	return NULL;
}

/* A poll first looks with no lock, and may then see a CQE that another has just handed back. */
static void a_cq_with_a_backlog_never_seems_empty(void **state)
{
	pthread_t thread;

	cq = new_cq(2 * EACH);
	qp = new_qp(cq, 2 * EACH);
	for (int round = 0; round < 10; round++) {
		for (int id = 0; id < 2 * EACH; id++)
			receive(qp, id);
		assert_int_equal(pthread_create(&thread, NULL, poll_a_backlog, NULL), 0);
		poll_a_backlog(NULL);
		assert_int_equal(pthread_join(thread, NULL), 0);
		assert_int_equal(wrong, 0);
		expect_empty(cq);
	}
}

static void write_in_session(struct ibv_qp_ex *ex, uint64_t id)
{
	ex->wr_id = id;
	ibv_wr_rdma_write(ex, 1, id);
}

static void *post_in_session(void *ex)
{
	ibv_wr_start(ex);
	got_in = true;
	write_in_session(ex, 2);
	ibv_wr_set_sge(ex, 1, 2, 8);
	wrong += ibv_wr_complete(ex);
	return NULL;
}

/* This runs first, so that its first session opens while the process has one thread. */
static void a_second_start_waits_for_an_open_session(void **state)
{
	struct ibv_qp_ex *ex;
	pthread_t thread;

	qp = new_qp_with(new_cq(7), 4, (struct ibv_qp_init_attr_ex){
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE,
	});
	ex = ibv_qp_to_qp_ex(qp);
	for (int round = 0; round < 2; round++) {
		got_in = false;
		ibv_wr_start(ex);
		write_in_session(ex, 1);
		assert_int_equal(pthread_create(&thread, NULL, post_in_session, ex), 0);
		usleep(20000);
		assert_false(got_in);
		ibv_wr_set_sge(ex, 1, 1, 8);
		assert_int_equal(ibv_wr_complete(ex), 0);
		assert_int_equal(pthread_join(thread, NULL), 0);
		for (uint64_t id = 1; id <= 2; id++) {
			struct fake_wqe wqe = take_send(qp);

			assert_int_equal(wqe.remote_addr, id);
			assert_int_equal(wqe.sge[0].addr, id);
		}
	}
	assert_int_equal(wrong, 0);
}

static void *destroy_the_qp(void *unused)
{
	wrong += ibv_destroy_qp(qp);
	return NULL;
}

/* The fake kernel reuses a number at once. The open poll holds the destroyer up after that. */
static void a_new_qp_waits_for_no_destroyer(void **state)
{
	struct ibv_pd *spare = ibv_alloc_pd(rig.context);
	struct ibv_cq_ex *cq_ex = new_cq_ex(7, 0);
	struct ibv_cq *other_cq = new_cq(7);
	unsigned int objects;
	struct ibv_qp *next;
	pthread_t thread;
	uint32_t qpn;

	cq = ibv_cq_ex_to_cq(cq_ex);
	qp = new_qp(cq, 4);
	qpn = qp->qp_num;
	rig.qps[0] = NULL;
	receive(qp, 1);
	receive(qp, 2);
	assert_int_equal(ibv_start_poll(cq_ex, &(struct ibv_poll_cq_attr){}), 0);
	objects = fake_live_objects(rig.context);
	assert_int_equal(pthread_create(&thread, NULL, destroy_the_qp, NULL), 0);
	while (fake_live_objects(rig.context) == objects)
		usleep(1000);

	/* Its ring's region takes the number that is free, so free a lower one for that. */
	assert_int_equal(ibv_dealloc_pd(spare), 0);
	next = new_qp(other_cq, 4);
	assert_int_not_equal((uint16_t)next->qp_num, (uint16_t)qpn);
	ibv_end_poll(cq_ex);
	assert_int_equal(pthread_join(thread, NULL), 0);
	expect_empty(cq);
	receive(next, 3);
	expect_ids(other_cq, 3, 3);
	assert_int_equal(wrong, 0);
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_second_start_waits_for_an_open_session),
		RIG_TEST(threads_share_a_qp_and_a_cq),
		RIG_TEST(threads_share_an_srq),
		RIG_TEST(resizing_and_cleaning_under_traffic),
		RIG_TEST(an_open_poll_keeps_other_threads_out),
		RIG_TEST(a_cq_with_a_backlog_never_seems_empty),
		RIG_TEST(a_new_qp_waits_for_no_destroyer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(int argc, char **argv)
{
	return rig_main(argc, argv, run);
}
