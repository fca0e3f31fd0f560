// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A CQ behaves the same as its counters cross 2^16, 2^24, 2^31 and 2^32.
 *
 * Two billion completions would take days under emulation. So the card and the provider are both
 * told that they have happened: the model has a command for it, and the provider's counter is
 * found by watching which word of its CQ follows the completions polled.
 */
#include <malloc.h>
#include <stdio.h>

#include "model.h"
#include "traffic.h"

#define ENTRIES 63
/* The counters start this far below the boundary. */
#define RUN_UP 5

struct aged_cq {
	struct ibv_cq *cq;
	struct pair kept, other;
};

static void pass_through(struct pair pair, int count)
{
	deliver(pair, 0, count);
	expect_run(pair.rx->cq, 0, count, IBV_WC_SUCCESS);
}

static struct aged_cq cq_just_below(uint32_t boundary)
{
	const uint32_t first = 23, polled = ENTRIES + 1 - RUN_UP;
	uint32_t jump = boundary - RUN_UP - polled, cqn, *words;
	struct port *port = near_port();
	bool follows[KIB] = {};
	struct aged_cq aged;
	int count, found = 0;

	model_note_cqs(port);
	aged.cq = new_event_cq(port, ENTRIES, 0);
	cqn = model_new_cqn(port);
	aged.kept = feeder_of(aged.cq, 64);
	aged.other = feeder_of(aged.cq, 64);

	words = (uint32_t *)aged.cq;
	count = malloc_usable_size(aged.cq) / sizeof(*words);
	assert_in_range(count, 1, ARRAY_SIZE(follows));
	pass_through(aged.kept, first);
	for (int i = 0; i < count; i++)
		follows[i] = words[i] == first;
	pass_through(aged.kept, polled - first);

	/* Polling this entry will publish the new count before the card next looks for it. */
	deliver(aged.kept, 0, 1);
	for (int i = 0; i < count; i++)
		if (follows[i] && words[i] == polled) {
			words[i] += jump;
			found++;
		}
	assert_true(found);

	model("fault %d advance-cq %u %u", port->card, cqn, jump);
	expect(aged.cq, 0, IBV_WC_SUCCESS);
	assert_cq_counter(port, cqn, "producer", boundary - RUN_UP + 1);
	assert_cq_counter(port, cqn, "consumer", boundary - RUN_UP + 1);
	return aged;
}

static void poll_and_arm_across(uint32_t boundary)
{
	struct aged_cq aged = cq_just_below(boundary);

	for (int i = 0; i < 2 * RUN_UP; i++) {
		assert_ok(ibv_req_notify_cq(aged.cq, 0));
		assert_false(readable_within(aged.cq->channel->fd, 2));
		deliver(aged.kept, i, 1);
		expect_cq_event(aged.cq);
		expect(aged.cq, i, IBV_WC_SUCCESS);
	}
	pass_through(aged.kept, ENTRIES);
}

static void clean_across(uint32_t boundary)
{
	struct aged_cq aged = cq_just_below(boundary);

	for (int i = 0; i < 2 * RUN_UP; i++) {
		deliver(aged.other, 1000 + i, 1);
		deliver(aged.kept, i, 1);
	}
	destroy(aged.other.rx->qp);
	expect_run(aged.cq, 0, 2 * RUN_UP, IBV_WC_SUCCESS);
	assert_empty(aged.cq);
	pass_through(aged.kept, ENTRIES);
}

static void resize_across(uint32_t boundary)
{
	struct aged_cq aged = cq_just_below(boundary);

	deliver(aged.kept, 0, 20);
	assert_ok(ibv_resize_cq(aged.cq, 255));
	deliver(aged.kept, 20, 5);
	assert_ok(ibv_resize_cq(aged.cq, 31));
	deliver(aged.kept, 25, 6);
	expect_run(aged.cq, 0, 31, IBV_WC_SUCCESS);
	assert_empty(aged.cq);
}

static void at_each_boundary(void (*check)(uint32_t boundary))
{
	static const int bits[] = { 16, 24, 32, 31 };

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		printf("crossing 2^%d\n", bits[i]);
		check(1ULL << bits[i]);
	}
}

CASE(polling_and_arming_cross_counter_boundaries, ANY_PAIR)
{
	at_each_boundary(poll_and_arm_across);
}

CASE(cleaning_crosses_counter_boundaries, OUR_PROVIDER)
{
	at_each_boundary(clean_across);
}

CASE(resizing_crosses_counter_boundaries, ANY_PAIR)
{
	at_each_boundary(resize_across);
}
