// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * In a guest: creates COUNT objects of one kind, destroys them, and prints the nanoseconds of CPU
 * time that it took in all. A QP is moved to INIT, as the card hears nothing of it before.
 */
#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "arbelctl/bring_up.h"

#define CQ_ENTRIES	255
#define QP_DEPTH	32
#define REGION_BYTES	16384

static struct ibv_pd *pd;
static struct ibv_cq *shared_cq;

static void *create_cq(void)
{
	return ibv_create_cq(pd->context, CQ_ENTRIES, NULL, NULL, 0);
}

static int destroy_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

static void *create_qp(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	struct ibv_qp *qp = ibv_create_qp(pd, &(struct ibv_qp_init_attr){
		.send_cq = shared_cq, .recv_cq = shared_cq, .qp_type = IBV_QPT_RC,
		.cap = { QP_DEPTH, QP_DEPTH, 1, 1, 0 } });

	if (!qp)
		return NULL;
	errno = ibv_modify_qp(qp, &attr, bring_up_mask(IBV_QPT_RC, IBV_QPS_INIT));
	return errno ? NULL : qp;
}

static int destroy_qp(void *qp)
{
	return ibv_destroy_qp(qp);
}

static void *create_region(void)
{
	static char memory[REGION_BYTES] __attribute__((aligned(4096)));

	return ibv_reg_mr(pd, memory, sizeof(memory), IBV_ACCESS_LOCAL_WRITE);
}

static int destroy_region(void *mr)
{
	return ibv_dereg_mr(mr);
}

static const struct kind {
	const char *name;
	void *(*create)(void);
	int (*destroy)(void *object);
} kinds[] = {
	{ "cq", create_cq, destroy_cq },
	{ "qp", create_qp, destroy_qp },
	{ "region", create_region, destroy_region },
	{}
};

static long long cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = devices && *devices ? ibv_open_device(*devices) : NULL;
	const struct kind *kind = kinds;
	size_t count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
	void **objects = calloc(count + 1, sizeof(*objects));
	long long start;

	while (argc == 3 && kind->name && strcmp(kind->name, argv[1]))
		kind++;
	if (argc != 3 || !kind->name)
		errx(2, "usage: %s cq|qp|region COUNT", argv[0]);
	pd = context ? ibv_alloc_pd(context) : NULL;
	shared_cq = pd ? create_cq() : NULL;
	if (!shared_cq || !objects)
		err(1, "cannot set up the first RDMA device");

	start = cpu_time();
	for (size_t i = 0; i < count; i++) {
		objects[i] = kind->create();
		if (!objects[i])
			err(1, "cannot create %s %zu", kind->name, i);
	}
	for (size_t i = 0; i < count; i++) {
		errno = kind->destroy(objects[i]);
		if (errno)
			err(1, "cannot destroy %s %zu", kind->name, i);
	}
	printf("%lld\n", cpu_time() - start);
	return 0;
}
