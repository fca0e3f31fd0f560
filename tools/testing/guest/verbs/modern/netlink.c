// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What "rdma resource" shows to an ordinary user must not depend on a key. Each case changes an
 * object's key and as little else as it can, and compares what is shown before and after.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fixture.h"

struct view {
	char of_root[4 * KIB], of_nobody[4 * KIB];
};

/* This process's objects of one kind, less the fields that the regular expression @omit names. */
static void capture(char *text, size_t size, int uid, const char *kind, const char *omit)
{
	char command[512];
	FILE *output;

	snprintf(command, sizeof(command),
		 "setpriv --reuid=%d rdma -dd resource show %s pid %d | sed -E 's/ (%s) \\w+//g'",
		 uid, kind, getpid(), omit);
	output = popen(command, "r");
	text[fread(text, 1, size - 1, output)] = 0;
	assert_ok(pclose(output));
	assert_non_null(strstr(text, " drv_"));
}

static struct view view(const char *kind, const char *omit)
{
	struct view view;

	capture(view.of_root, sizeof(view.of_root), 0, kind, omit);
	capture(view.of_nobody, sizeof(view.of_nobody), 65534, kind, omit);
	return view;
}

static void assert_only_root_sees_a_change(struct view before, struct view after)
{
	assert_string_not_equal(before.of_root, after.of_root);
	assert_string_equal(before.of_nobody, after.of_nobody);
}

CASE(netlink_hides_the_key_of_an_mr, OUR_DRIVER)
{
	struct ibv_mr *mr = new_region(near_port()->pd, 4 * KIB, ALL_RIGHTS);
	struct view before = view("mr", "mrn");

	destroy(mr);
	new_region(near_port()->pd, 4 * KIB, ALL_RIGHTS);
	assert_only_root_sees_a_change(before, view("mr", "mrn"));
}

CASE(netlink_hides_the_key_of_a_cqs_ring, OUR_DRIVER)
{
	struct ibv_cq *cq = new_cq(near_port(), 7);
	struct view before = view("cq", "pid");

	assert_ok(ibv_resize_cq(cq, 15));
	assert_ok(ibv_resize_cq(cq, 7));
	assert_only_root_sees_a_change(before, view("cq", "pid"));
}

CASE(netlink_hides_the_key_of_a_qps_ring, OUR_DRIVER)
{
	const char *numbers = "lqpn|drv_local_qpn|drv_..._db_record_index";
	struct shape shape = { .cq = new_cq(near_port(), 7) };
	struct view views[2];

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		struct end *end = new_end(near_port(), shape);

		take_step(end, IBV_QPS_INIT);
		views[i] = view("qp", numbers);
		destroy(end->qp);
	}
	assert_string_equal(views[0].of_nobody, views[1].of_nobody);
}
