// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * "arbelctl top" gets the driver's summaries of CQs as root, and their contexts as any other user.
 * Both must show the same.
 */
#include <stdio.h>
#include <unistd.h>

#include "model.h"
#include "traffic.h"

#define NOBODY 65534

static void assert_user_sees(int uid, const char *expected)
{
	char command[256], shown[256];
	FILE *output;

	snprintf(command, sizeof(command),
		 "setpriv --reuid=%d arbelctl top -1 -i 0.01 | awk '$3 == %d {print $(NF-2), $NF}'",
		 uid, getpid());
	output = popen(command, "r");
	shown[fread(shown, 1, sizeof(shown) - 1, output)] = 0;
	assert_ok(pclose(output));
	assert_string_equal(shown, expected);
}

/* @expected has a line for each CQ of this process, in the order of their creation. */
static void assert_top_shows(const char *expected, int queries)
{
	uint64_t before = model_stat(near_port(), "cmd.QUERY_CQ");

	assert_user_sees(0, expected);
	assert_int_equal(model_stat(near_port(), "cmd.QUERY_CQ") - before, queries);
	assert_user_sees(NOBODY, expected);
}

CASE(top_follows_a_cq_without_asking_the_card, OUR_DRIVER | MEMFREE | LONG)
{
	struct ibv_cq *cq = new_event_cq(near_port(), 15, 0);
	struct pair pair = feeder_of(cq, 16);

	deliver(pair, 0, 6);
	assert_top_shows("6/15 disarmed\n0/63 disarmed\n", 0);
	expect_run(cq, 0, 6, IBV_WC_SUCCESS);
	assert_ok(ibv_req_notify_cq(cq, 1));
	assert_top_shows("0/15 armed_solicited\n0/63 disarmed\n", 0);

	/* These fill the ring, across its end. */
	assert_ok(ibv_req_notify_cq(cq, 0));
	deliver(pair, 6, 15);
	expect_cq_event(cq);
	assert_top_shows("15/15 fired\n0/63 disarmed\n", 0);
	expect_run(cq, 6, 15, IBV_WC_SUCCESS);
	assert_ok(ibv_req_notify_cq(cq, 0));
	assert_top_shows("0/15 armed\n0/63 disarmed\n", 0);
}

CASE(top_shows_cqs_that_fail_or_ignore_overrun, OUR_PAIR | MEMFREE | LONG)
{
	struct ibv_cq *cq;

	model_note_cqs(near_port());
	cq = new_cq(near_port(), 7);
	model("fault 0 cq-error %u overrun", model_new_cqn(near_port()));
	expect_async(cq->context, IBV_EVENT_CQ_ERR, cq);
	new_cq_ex(near_port(), (struct ibv_cq_init_attr_ex){
		.cqe = 3, .comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN });
	/* The second costs a query in each of two samples. */
	assert_top_shows("0/7 failed\n-/3 disarmed\n", 2);
}
