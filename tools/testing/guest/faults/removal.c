// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The device goes away under its users, and comes back. */
#include <signal.h>
#include <sys/klog.h>
#include <sys/wait.h>

#include "card.h"
#include "removal.h"
#include "stream.h"

enum { KLOG_READ_ALL = 3, KLOG_CLEAR = 5 };

/* When the device was taken away. */
static double start;

static void *wait_for_completions(void *channel)
{
	struct ibv_cq *cq;
	void *context;

	assert_int_equal(ibv_get_cq_event(channel, &cq, &context), -1);
	assert_int_equal(errno, EIO);
	return NULL;
}

static void *only_poll(void *cq)
{
	struct ibv_wc wc;
	int got;

	while (!(got = ibv_poll_cq(ibv_cq_ex_to_cq(cq), 1, &wc)))
		usleep(20000);
	assert_int_equal(got, -EIO);
	assert_int_equal(ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}), EIO);
	return NULL;
}

static void await_fatal_event(struct ibv_context *ctx)
{
	struct ibv_async_event event;

	do {
		assert_ok(ibv_get_async_event(ctx, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type != IBV_EVENT_DEVICE_FATAL);
}

static void witness(void)
{
	struct ibv_cq *cq = new_event_cq(near_port(), 8, 0);
	struct ibv_cq_ex *idle = new_cq_ex(near_port(), (struct ibv_cq_init_attr_ex){ .cqe = 1 });
	struct ibv_srq *srq = new_srq(near_port(), 4, 1);
	struct pair pair = feeder_of(cq, 4);
	struct ibv_port_attr attr;
	pthread_t waiter, poller;
	struct ibv_wc wc;

	new_end(near_port(), SHAPE(.cq = cq, .srq = srq));
	own(KIND_MW, ibv_alloc_mw(near_port()->pd, IBV_MW_TYPE_1));
	assert_ok(ibv_req_notify_cq(cq, 0));
	/* It finds no receive, and so keeps the card reading this process's memory. */
	post(pair.tx, IBV_WR_SEND, 0, 64);
	assert_ok(pthread_create(&waiter, NULL, wait_for_completions, cq->channel));
	assert_ok(pthread_create(&poller, NULL, only_poll, idle));
	self->progress++;

	await_fatal_event(near_port()->ctx);
	assert_ok(pthread_join(waiter, NULL));
	assert_ok(pthread_join(poller, NULL));
	assert_refused(ibv_alloc_pd(near_port()->ctx), EIO);
	assert_refused(ibv_create_cq(near_port()->ctx, 1, NULL, NULL, 0), EIO);
	assert_refused(ibv_reg_mr(near_port()->pd, pair.tx->buf, 8, 0), EIO);
	assert_int_equal(ibv_resize_cq(cq, 100), EIO);
	assert_int_equal(ibv_query_port(near_port()->ctx, 1, &attr), EIO);

	/* If either doorbell reached the new device, the model would report a broken rule. */
	post(pair.tx, IBV_WR_SEND, 1, 64);
	assert_ok(ibv_req_notify_cq(cq, 0));
	assert_int_equal(ibv_poll_cq(cq, 1, &wc), -EIO);

	/* The kernel no longer knows that QPs use these. */
	assert_int_equal(ibv_destroy_cq(cq), EBUSY);
	assert_int_equal(ibv_destroy_srq(srq), EBUSY);
	assert_int_equal(ibv_dealloc_pd(near_port()->pd), EBUSY);
}

static void stream_once(void)
{
	struct stream stream = open_stream(near_port(), far_port(), 0);

	run_round(&stream);
}

/* IPoIB says so when it gives up waiting for its requests. */
static void assert_kernel_requests_were_flushed(void)
{
	static char log[256 * KIB];

	assert_true(klogctl(KLOG_READ_ALL, log, sizeof(log) - 1) >= 0);
	assert_null(strstr(log, "not completed"));
	assert_null(strstr(log, "timing out"));
}

static struct worker *hire_and_await(void (*run)(void), unsigned long argument)
{
	struct worker *worker = hire(run, argument);

	await_progress(worker, 0);
	return worker;
}

void lose_device(void (*take_away)(void), void (*bring_back)(void))
{
	struct worker *broadcaster = has_manager() ? hire(keep_broadcasting, 0) : NULL;
	struct worker *stopped, *blocked, *traffic;
	unsigned long life = card_life(0);
	struct ledger before;
	double gone;

	if (broadcaster)
		await_broadcasts();
	before = take_ledger();
	stopped = hire_and_await(witness, 0);
	kill(stopped->pid, SIGSTOP);
	assert_int_equal(waitpid(stopped->pid, NULL, WUNTRACED), stopped->pid);
	blocked = hire_and_await(witness, 0);
	traffic = hire_and_await(keep_streaming, ACROSS_CABLE);
	klogctl(KLOG_CLEAR, NULL, 0);

	/* The core destroys a process's queues before it revokes the doorbell page. */
	for (int i = 0; i < card_count(); i++) {
		model("expect %d doorbell_in_reset", i);
		model("expect %d cq_doorbell", i);
	}
	start = now();
	take_away();
	await(card_life(0) != life);
	gone = now();
	dismiss(blocked);
	if (bring_back)
		bring_back();
	await_new_life(life);
	printf("gone after %.1f s, back after %.1f s\n", gone - start, now() - start);
	slay(traffic);
	for (int i = 0; i < card_count(); i++)
		model("expect %d none", i);
	assert_kernel_requests_were_flushed();

	activate_ports();
	in_child(stream_once, 0);
	if (broadcaster) {
		await_broadcasts();
		dismiss(broadcaster);
	}
	await_ledger(&before);
	kill(stopped->pid, SIGCONT);
	dismiss(stopped);
}

void cause_catastrophe(void)
{
	start = now();
	model("fault 0 catastrophic");
}
