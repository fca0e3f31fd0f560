// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * In a guest: takes each STEP for COUNT objects, and prints its name with the nanoseconds of CPU
 * time and of real time that it took in all. A step is a verb, or "!" and a shell command.
 */
#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "arbelctl/bring_up.h"

#define CQ_ENTRIES	255
#define QUEUE_DEPTH	32
#define REGION_BYTES	16384
#define LARGE_BYTES	(1UL << 30)

/* What a step makes, or else works on. */
enum kind { CONTEXT, PD, MR, CQ, QP, SRQ, AH, NOTHING, KINDS };

static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_cq *shared_cq;
static struct ibv_ah_attr own_port = { .port_num = 1 };
static void *large;

static void *open_device(void)
{
	return ibv_open_device(context->device);
}

static int close_device(void *object)
{
	return ibv_close_device(object);
}

static int query_device(void *object)
{
	return ibv_query_device(object, &(struct ibv_device_attr){});
}

static int query_port(void *object)
{
	return ibv_query_port(object, 1, &(struct ibv_port_attr){});
}

static void *alloc_pd(void)
{
	return ibv_alloc_pd(context);
}

static int dealloc_pd(void *object)
{
	return ibv_dealloc_pd(object);
}

static void *reg_mr(void)
{
	static char memory[REGION_BYTES] __attribute__((aligned(4096)));

	return ibv_reg_mr(pd, memory, sizeof(memory), IBV_ACCESS_LOCAL_WRITE);
}

static void *reg_large(void)
{
	return ibv_reg_mr(pd, large, LARGE_BYTES, IBV_ACCESS_LOCAL_WRITE);
}

static int dereg_mr(void *mr)
{
	return ibv_dereg_mr(mr);
}

static void *create_cq(void)
{
	return ibv_create_cq(context, CQ_ENTRIES, NULL, NULL, 0);
}

static int resize_cq(void *cq)
{
	return ibv_resize_cq(cq, 2 * CQ_ENTRIES);
}

static int req_notify_cq(void *cq)
{
	return ibv_req_notify_cq(cq, 0);
}

static int destroy_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

static struct ibv_qp *qp_on(struct ibv_pd *domain, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr init = {
		.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC,
		.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1, 0 },
	};

	return ibv_create_qp(domain, &init);
}

static void *create_qp(void)
{
	return qp_on(pd, shared_cq);
}

/* Each QP is connected to itself. */
static int move(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = {
		.qp_state = state, .port_num = 1, .path_mtu = IBV_MTU_1024, .ah_attr = own_port,
		.dest_qp_num = qp->qp_num, .max_rd_atomic = 1, .max_dest_rd_atomic = 1,
	};

	return ibv_modify_qp(qp, &attr, bring_up_mask(IBV_QPT_RC, state));
}

static int to_init(void *qp)
{
	return move(qp, IBV_QPS_INIT);
}

static int to_rtr(void *qp)
{
	return move(qp, IBV_QPS_RTR);
}

static int to_rts(void *qp)
{
	return move(qp, IBV_QPS_RTS);
}

static int query_qp(void *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	return ibv_query_qp(qp, &attr, IBV_QP_STATE, &init);
}

static int post_recv(void *qp)
{
	struct ibv_recv_wr wr = {}, *bad;

	return ibv_post_recv(qp, &wr, &bad);
}

/* Unsignalled, so the receive gives its only completion. */
static int post_send(void *qp)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND }, *bad;

	return ibv_post_send(qp, &wr, &bad);
}

static int poll_cq(void *qp)
{
	struct ibv_wc wc;
	int found;

	do
		found = ibv_poll_cq(shared_cq, 1, &wc);
	while (!found);
	return found < 0 || wc.status ? EIO : 0;
}

/* All that a program does to sleep until a message comes. */
static int get_cq_event(void *qp)
{
	struct ibv_cq *cq;
	void *unused;
	int error = req_notify_cq(shared_cq) ?: post_recv(qp) ?: post_send(qp) ?:
		    ibv_get_cq_event(shared_cq->channel, &cq, &unused);

	if (error)
		return error;
	ibv_ack_cq_events(cq, 1);
	return poll_cq(qp);
}

static int destroy_qp(void *qp)
{
	return ibv_destroy_qp(qp);
}

static void *create_srq(void)
{
	return ibv_create_srq(pd, &(struct ibv_srq_init_attr){ .attr = { QUEUE_DEPTH, 1, 0 } });
}

static int post_srq_recv(void *srq)
{
	struct ibv_recv_wr wr = {}, *bad;

	return ibv_post_srq_recv(srq, &wr, &bad);
}

static int modify_srq(void *srq)
{
	return ibv_modify_srq(srq, &(struct ibv_srq_attr){ .srq_limit = 1 }, IBV_SRQ_LIMIT);
}

static int query_srq(void *srq)
{
	return ibv_query_srq(srq, &(struct ibv_srq_attr){});
}

static int destroy_srq(void *srq)
{
	return ibv_destroy_srq(srq);
}

static void *create_ah(void)
{
	return ibv_create_ah(pd, &own_port);
}

static int destroy_ah(void *ah)
{
	return ibv_destroy_ah(ah);
}

/* These work on a context of their own, so they show what a provider leaves until it is needed. */
static int first_queues(void *unused)
{
	struct ibv_context *own = open_device();
	struct ibv_pd *domain = own ? ibv_alloc_pd(own) : NULL;
	struct ibv_cq *cq = domain ? ibv_create_cq(own, CQ_ENTRIES, NULL, NULL, 0) : NULL;
	struct ibv_qp *qp = cq ? qp_on(domain, cq) : NULL;

	if (!qp)
		return errno;
	return destroy_qp(qp) ?: destroy_cq(cq) ?: dealloc_pd(domain) ?: close_device(own);
}

static int first_ah(struct ibv_ah_attr attr)
{
	struct ibv_context *own = open_device();
	struct ibv_pd *domain = own ? ibv_alloc_pd(own) : NULL;
	struct ibv_ah *ah = domain ? ibv_create_ah(domain, &attr) : NULL;

	return ah ? destroy_ah(ah) ?: dealloc_pd(domain) ?: close_device(own) : errno;
}

static int first_ah_on_port_2(void *unused)
{
	return first_ah((struct ibv_ah_attr){ .port_num = 2 });
}

static int first_ah_with_grh(void *unused)
{
	return first_ah((struct ibv_ah_attr){ .port_num = 1, .is_global = 1 });
}

static int first_ah_with_rate(void *unused)
{
	return first_ah((struct ibv_ah_attr){ .port_num = 1, .static_rate = IBV_RATE_2_5_GBPS });
}

#define MAKES(kind, verb)	{ #verb, kind, .make = verb }
#define USES(kind, verb)	{ #verb, kind, .use = verb }
#define ENDS(kind, verb)	{ #verb, kind, .use = verb, .ends = true }

static const struct step {
	const char *name;
	enum kind kind;
	void *(*make)(void);
	int (*use)(void *object);
	bool ends;
	int pages;		/* how to map the large region first */
} steps[] = {
	MAKES(CONTEXT, open_device), USES(CONTEXT, query_device), USES(CONTEXT, query_port),
	ENDS(CONTEXT, close_device),
	MAKES(PD, alloc_pd), ENDS(PD, dealloc_pd),
	MAKES(MR, reg_mr), ENDS(MR, dereg_mr),
	{ "reg_small_pages", MR, reg_large, .pages = MAP_PRIVATE },
	{ "reg_huge_pages", MR, reg_large, .pages = MAP_PRIVATE | MAP_HUGETLB },
	MAKES(CQ, create_cq), USES(CQ, resize_cq), USES(CQ, req_notify_cq), ENDS(CQ, destroy_cq),
	MAKES(QP, create_qp), USES(QP, to_init), USES(QP, to_rtr), USES(QP, to_rts),
	USES(QP, query_qp), USES(QP, post_recv), USES(QP, post_send), USES(QP, poll_cq),
	USES(QP, get_cq_event), ENDS(QP, destroy_qp),
	MAKES(SRQ, create_srq), USES(SRQ, post_srq_recv), USES(SRQ, modify_srq),
	USES(SRQ, query_srq), ENDS(SRQ, destroy_srq),
	MAKES(AH, create_ah), ENDS(AH, destroy_ah),
	USES(NOTHING, first_queues), USES(NOTHING, first_ah_on_port_2),
	USES(NOTHING, first_ah_with_grh), USES(NOTHING, first_ah_with_rate),
	{}
};

/* The pages are faulted in beforehand, as that costs the same under any driver. */
static void map_large(int flags)
{
	large = mmap(NULL, LARGE_BYTES, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
	if (large == MAP_FAILED || madvise(large, LARGE_BYTES, MADV_NOHUGEPAGE) ||
	    madvise(large, LARGE_BYTES, MADV_POPULATE_WRITE))
		err(1, "cannot get 1 GiB of memory");
}

static const struct step *prepare(const char *name)
{
	const struct step *step = steps;

	while (step->name && strcmp(step->name, name))
		step++;
	if (!step->name)
		errx(2, "there is no step %s", name);
	if (step->pages)
		map_large(step->pages);
	return step;
}

static void take(const struct step *step, void **object)
{
	if (!step->make && !*object && step->kind != NOTHING)
		errx(2, "no earlier step has made an object for %s", step->name);
	if (step->make)
		*object = step->make();
	else
		errno = step->use(*object);
	if (step->make ? !*object : errno)
		err(1, "%s", step->name);
	if (step->ends)
		*object = NULL;
}

static long long read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void set_up(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_comp_channel *channel;
	struct ibv_port_attr port;

	context = devices && *devices ? ibv_open_device(*devices) : NULL;
	pd = context ? alloc_pd() : NULL;
	channel = pd ? ibv_create_comp_channel(context) : NULL;
	shared_cq = channel ? ibv_create_cq(context, CQ_ENTRIES, NULL, channel, 0) : NULL;
	if (!shared_cq || ibv_query_port(context, 1, &port))
		err(1, "cannot set up the first RDMA device");
	own_port.dlid = port.lid;
}

int main(int argc, char **argv)
{
	size_t count = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
	void *(*objects)[KINDS] = calloc(count + 1, sizeof(*objects));

	if (argc <= 2 || !objects)
		errx(2, "usage: %s COUNT STEP...", argv[0]);
	set_up();
	for (char **arg = argv + 2; *arg; arg++) {
		const struct step *step = **arg == '!' ? NULL : prepare(*arg);
		long long real = read_clock(CLOCK_MONOTONIC);
		long long cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);

		for (size_t i = 0; step && i < count; i++)
			take(step, &objects[i][step->kind]);
		if (!step && system(*arg + 1))
			errx(1, "%s failed", *arg + 1);
		cpu = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu;
		printf("%s %lld %lld\n", step ? step->name : "command", cpu,
		       read_clock(CLOCK_MONOTONIC) - real);
	}
	return 0;
}
