// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The anonymous memory that a context and its queues add to a process, on each provider. */
#include <err.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake.h"
#include "resident.h"

#define MAX_QPS 8000

static const struct churn {
	const char *name;
	int made, keep_every;
	bool all_at_once;	/* none is destroyed until all have been made */
	long goal_kib;		/* or 0 for twice stock's */
} churns[] = {
	{ "resident, a context and one CQ", .goal_kib = 48 },
	{ "resident, 1 QP in 32 stays", 6400, 32 },
	{ "resident, 8 of 8000 QPs stay", MAX_QPS, 1000, true },
};

static struct ibv_qp *qps[MAX_QPS];

static long anonymous_kib(void)
{
	FILE *file = fopen("/proc/self/smaps_rollup", "r");
	char line[128];
	long kib = -1;

	while (file && fgets(line, sizeof(line), file) && sscanf(line, "Anonymous: %ld", &kib) != 1)
		;
	if (kib < 0)
		errx(1, "cannot read /proc/self/smaps_rollup");
	fclose(file);
	return kib;
}

static void drop_qp(int i)
{
	if (qps[i] && ibv_destroy_qp(qps[i]))
		errx(1, "cannot destroy a QP");
	qps[i] = NULL;
}

static long growth(const struct churn *churn, unsigned int flags)
{
	long before = (malloc_trim(0), anonymous_kib()), after;
	struct ibv_context *context = fake_open(flags);
	struct ibv_cq *cq = ibv_create_cq(context, 16, NULL, NULL, 0);
	struct ibv_pd *pd = ibv_alloc_pd(context);

	for (int i = 0; i < churn->made; i++) {
		qps[i] = ibv_create_qp(pd, &(struct ibv_qp_init_attr){
			.send_cq = cq, .recv_cq = cq, .cap = { 16, 16, 1, 1 },
			.qp_type = IBV_QPT_RC,
		});
		if (!qps[i])
			err(1, "cannot create a QP");
		if (!churn->all_at_once && i % churn->keep_every)
			drop_qp(i);
	}
	for (int i = 0; i < churn->made; i++)
		if (i % churn->keep_every)
			drop_qp(i);
	/* What malloc() could give back is no provider's doing. */
	malloc_trim(0);
	after = anonymous_kib();
	for (int i = 0; i < churn->made; i++)
		drop_qp(i);
	if (!cq || !pd || ibv_destroy_cq(cq) || ibv_dealloc_pd(pd) || ibv_close_device(context))
		errx(1, "cannot create or destroy a CQ and a PD");
	return after - before;
}

static void compare(const struct churn *churn)
{
	long stock, ours, goal;

	/* The first run loads the libraries, and touches the fake's own tables. */
	growth(churn, FAKE_STOCK_PROVIDER);
	stock = growth(churn, FAKE_STOCK_PROVIDER);
	ours = growth(churn, 0);
	goal = churn->goal_kib ?: 2 * stock;
	printf("%-50s  stock %6ld  ours %6ld KiB    goal %ld KiB  %s\n", churn->name, stock, ours,
	       goal, ours <= goal ? "met" : "missed");
}

int measure_resident(const char *only)
{
	int rows = 0, status;

	for (const struct churn *c = churns; c < churns + sizeof(churns) / sizeof(*c); c++) {
		if (!strcasestr(c->name, only))
			continue;
		fflush(stdout);
		if (!fork()) {
			compare(c);
			exit(0);
		}
		if (wait(&status) < 0 || status)
			errx(1, "\"%s\" failed", c->name);
		rows++;
	}
	return rows;
}
