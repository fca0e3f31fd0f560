// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Processes that destroy their queues at bad moments, wreck their own memory, fork or die. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "card.h"
#include "stream.h"

static void leave_events_waiting(void)
{
	struct ibv_comp_channel *channel = new_channel(near_port());
	struct ibv_cq *cq = own(KIND_CQ, ibv_create_cq(near_port()->ctx, 3, NULL, channel, 0));
	struct ibv_srq *srq = new_srq(near_port(), 8, 1);
	struct pair pair = in_loopback(SHAPE(.depth = 8), SHAPE(.cq = cq, .srq = srq));

	model("fault 0 hold-events");
	/* A completion, the SRQ's limit, the CQ's overrun and the QP's end. */
	post_receives(pair.rx, 0, 5);
	assert_ok(ibv_modify_srq(srq, &(struct ibv_srq_attr){ .srq_limit = 5 }, IBV_SRQ_LIMIT));
	assert_ok(ibv_req_notify_cq(cq, 0));
	for (int i = 0; i < 4; i++)
		post(pair.tx, IBV_WR_SEND, i, 8);
	await(query(pair.rx).qp_state == IBV_QPS_ERR);
	discard(pair.rx);
	discard(pair.tx);
	destroy(srq);
	destroy(cq);

	cq = own(KIND_CQ, ibv_create_cq(near_port()->ctx, 3, NULL, channel, 0));
	new_end(near_port(), SHAPE(.cq = cq, .srq = new_srq(near_port(), 8, 1)));
	model("fault 0 release-events");
	assert_no_cq_event(cq);
	assert_no_async(near_port()->ctx);
}

SCENARIO(events_of_destroyed_queues_reach_nobody, 0)
{
	for (int i = 0; i < 3; i++)
		leave_events_waiting();
}

static pthread_barrier_t together;

static void *destroy_together(void *qp)
{
	pthread_barrier_wait(&together);
	assert_ok(ibv_destroy_qp(qp));
	return NULL;
}

static struct ibv_qp *qp_on(struct ibv_cq *send, struct ibv_cq *recv)
{
	struct ibv_qp_init_attr init = {
		.send_cq = send,
		.recv_cq = recv,
		.cap = { 1, 1, 1, 1 },
		.qp_type = IBV_QPT_RC,
	};
	struct ibv_qp *qp = ibv_create_qp(near_port()->pd, &init);

	assert_non_null(qp);
	return qp;
}

SCENARIO(qps_with_crossed_cqs_are_destroyed_at_once, 0)
{
	struct ibv_cq *one = new_cq(near_port(), 8), *other = new_cq(near_port(), 8);

	pthread_barrier_init(&together, NULL, 2);
	for (int i = 0; i < 20; i++) {
		pthread_t thread;

		assert_ok(pthread_create(&thread, NULL, destroy_together, qp_on(one, other)));
		destroy_together(qp_on(other, one));
		assert_ok(pthread_join(thread, NULL));
	}
}

enum wreck { UNMAP, ZEROS, ONES, NOISE, WRECKS };

/* The provider's rings, records and table of QPs are all that is marked as wiped on fork. */
static void wreck_queue_memory(enum wreck how)
{
	FILE *maps = fopen("/proc/self/smaps", "r");
	struct { uint8_t *start, *end; } found[64];
	void *start, *end;
	size_t count = 0;
	char line[512];

	while (fgets(line, sizeof(line), maps)) {
		if (sscanf(line, "%p-%p", &start, &end) == 2) {
			found[count].start = start;
			found[count].end = end;
		}
		count += !strncmp(line, "VmFlags:", 8) && strstr(line, " wf ");
		assert_true(count < ARRAY_SIZE(found));
	}
	assert_true(count);
	while (count--) {
		size_t bytes = found[count].end - found[count].start;

		if (how == UNMAP)
			assert_ok(munmap(found[count].start, bytes));
		else if (how == NOISE)
			fill_seeded(found[count].start, bytes, count);
		else
			memset(found[count].start, how == ONES ? 0xff : 0, bytes);
	}
}

/* The sends keep finding no receive, so the card is at work on these queues throughout. */
static void wreck_own_queues(void)
{
	struct ibv_cq *cq = new_event_cq(near_port(), 64, 0);
	struct pair plain = in_loopback(SHAPE(.cq = cq), SHAPE(.cq = cq));
	struct pair shared = in_loopback(SHAPE(), SHAPE(.srq = new_srq(near_port(), 8, 1)));

	assert_ok(ibv_req_notify_cq(cq, 0));
	for (int i = 0; i < 8; i++) {
		post(plain.tx, IBV_WR_SEND, i, 64);
		post(shared.tx, IBV_WR_SEND, i, 64);
	}
	wreck_queue_memory(self->argument);
	usleep(QUIET_MS * 1000);
	query(plain.tx);
	set_state(plain.tx, IBV_QPS_ERR);
	set_state(plain.rx, IBV_QPS_ERR);
	usleep(QUIET_MS * 1000);
	_exit(0);
}

SCENARIO(wrecked_rings_and_records_harm_no_other_process, 0)
{
	struct worker *bystander = hire(keep_streaming, ACROSS_CABLE);
	unsigned long life = card_life(0);

	await_progress(bystander, 1);
	model("expect 0 all");
	for (enum wreck how = 0; how < WRECKS; how++) {
		in_child(wreck_own_queues, how);
		await_progress(bystander, 1);
	}
	model("expect 0 none");
	dismiss(bystander);
	assert_int_equal(card_life(0), life);
}

/* Each child waits out a round, so that the parent is the first to store to a shared page. */
SCENARIO(wrecking_by_a_forked_child_leaves_its_parent_running, 0)
{
	struct stream stream = open_stream(near_port(), far_port(), 0);

	stream.resize = true;
	for (enum wreck how = 0; how < WRECKS; how++) {
		int status;
		pid_t child;

		run_round(&stream);
		child = fork();
		if (!child) {
			raise(SIGSTOP);
			wreck_queue_memory(how);
			memset(stream.pair.rx->buf, 0, stream.pair.rx->shape.bytes);
			_exit(0);
		}
		assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
		run_round(&stream);
		kill(child, SIGCONT);
		do {
			run_round(&stream);
		} while (!waitpid(child, &status, WNOHANG));
		assert_ok(status);
	}
}

static void be_busy(void)
{
	struct stream stream;

	self->progress++;
	post(in_loopback(SHAPE(), SHAPE()).tx, IBV_WR_SEND, 0, 64);
	stream = open_stream(near_port(), far_port(), 0);
	for (stream.resize = true; ; self->progress++) {
		run_round(&stream);
		churn_once();
	}
}

/* Returns false if the driver read a port's counters meanwhile, which takes DMA of its own. */
static bool confirm_no_dma(void)
{
	uint64_t reads = card_stat(0, "counter_reads"), before = card_stat(0, "dma"), after;

	usleep(QUIET_MS * 1000);
	after = card_stat(0, "dma");
	if (card_stat(0, "counter_reads") != reads)
		return false;
	assert_int_equal(after, before);
	return true;
}

static void kill_at_random(int times)
{
	struct ledger before = take_ledger();
	struct worker *child = hire(be_busy, 0);
	double span = now();

	/* How long this machine takes to do everything once. */
	await_progress(child, 0);
	await_progress(child, 1);
	span = now() - span;
	slay(child);

	for (int i = 0; i < times; i++) {
		child = hire(be_busy, 0);
		usleep((i + drand48()) / times * span * 1e6);
		slay(child);
		await_ledger(&before);
		await(confirm_no_dma());
	}
}

SCENARIO(killed_process_gives_all_back, 0)
{
	kill_at_random(6);
}

SCENARIO(killed_process_gives_all_back_100_times, LONG)
{
	kill_at_random(100);
}
