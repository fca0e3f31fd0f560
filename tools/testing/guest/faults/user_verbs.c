// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A process's verbs, for the sweeps. */
#include <unistd.h>

#include "card.h"
#include "inject.h"
#include "verbs.h"

#define BIG (256 * PAGE)

static const union ibv_gid group = { .raw = { 0xff, 0x12, 0xab, 0xcd } };

static struct port port;
static struct ibv_device *device;
static struct ibv_mr *mr;
static struct ibv_mw *mw;
static struct ibv_cq *cq;
static struct ibv_srq *srq;
static struct end end = { .port = &port, .shape = { .type = IBV_QPT_UD } };
static uint8_t *memory;

static int made(const void *object)
{
	return object ? 0 : errno ?: -1;
}

static int open_device(void)
{
	port.ctx = ibv_open_device(device);
	return made(port.ctx);
}

/* munmap() needs memory for the kernel's tree of mappings, so only the last close() is starved. */
static int close_device(void)
{
	int last, err;

	if (!starve(false))
		return ibv_close_device(port.ctx);
	last = dup(port.ctx->cmd_fd);
	err = ibv_close_device(port.ctx);
	starve(true);
	return close(last) ?: err;
}

static int query_port(void)
{
	return ibv_query_port(port.ctx, 1, &(struct ibv_port_attr){});
}

static int alloc_pd(void)
{
	port.pd = ibv_alloc_pd(port.ctx);
	return made(port.pd);
}

static int dealloc_pd(void)
{
	return ibv_dealloc_pd(port.pd);
}

static int reg_mr(void)
{
	mr = ibv_reg_mr(port.pd, memory, BIG, ALL_RIGHTS);
	return made(mr);
}

static int dereg_mr(void)
{
	return ibv_dereg_mr(mr);
}

/* Never onto the pages that it has, which DMA debugging would take for a fault. */
static int rereg_mr(void)
{
	static int turn;

	return ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
			    memory + BIG + ++turn % 256 * PAGE, PAGE, 0) ? errno : 0;
}

static int alloc_mw(void)
{
	mw = ibv_alloc_mw(port.pd, IBV_MW_TYPE_1);
	return made(mw);
}

static int dealloc_mw(void)
{
	return ibv_dealloc_mw(mw);
}

static int create_cq(void)
{
	cq = ibv_create_cq(port.ctx, 8, NULL, NULL, 0);
	return made(cq);
}

static int destroy_cq(void)
{
	return ibv_destroy_cq(cq);
}

static int resize_cq(void)
{
	return ibv_resize_cq(cq, cq->cqe < 100 ? 300 : 8);
}

static int create_srq(void)
{
	srq = ibv_create_srq(port.pd, &(struct ibv_srq_init_attr){ .attr = { 8, 1 } });
	return made(srq);
}

static int destroy_srq(void)
{
	return ibv_destroy_srq(srq);
}

static int arm_and_query_srq(void)
{
	struct ibv_srq_attr attr = { .srq_limit = 2 };

	return ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT) ?: ibv_query_srq(srq, &attr);
}

static int create_qp(void)
{
	end.qp = ibv_create_qp(port.pd, &(struct ibv_qp_init_attr){
		.send_cq = cq, .recv_cq = cq, .cap = { 4, 4, 1, 1 }, .qp_type = IBV_QPT_UD,
	});
	return made(end.qp);
}

static int destroy_qp(void)
{
	return ibv_destroy_qp(end.qp);
}

static int start_and_query_qp(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RESET };
	int err = ibv_modify_qp(end.qp, &attr, IBV_QP_STATE);

	for (enum ibv_qp_state state = IBV_QPS_INIT; !err && state <= IBV_QPS_RTS; state++)
		err = ibv_modify_qp(end.qp, &attr, describe_step(&end, state, &attr));
	return err ?: ibv_query_qp(end.qp, &attr, IBV_QP_STATE, &(struct ibv_qp_init_attr){});
}

static int attach(void)
{
	return ibv_attach_mcast(end.qp, &group, 0xc001);
}

static int detach(void)
{
	return ibv_detach_mcast(end.qp, &group, 0xc001);
}

static const struct verb verbs[] = {
	VERB(open_device, close_device),
	VERB(query_port),
	VERB(alloc_pd, dealloc_pd),
	VERB(reg_mr, dereg_mr),
	VERB(rereg_mr, .frees = true),
	VERB(alloc_mw, dealloc_mw),
	VERB(create_cq, destroy_cq),
	VERB(resize_cq, .frees = true),
	VERB(create_srq, destroy_srq),
	VERB(arm_and_query_srq),
	VERB(create_qp, destroy_qp),
	VERB(start_and_query_qp),
	VERB(attach, detach, .shrugs = true),
};

struct verb_list user_verbs(void)
{
	device = near_port()->ctx->device;
	port.num = 1;
	memory = new_memory(2 * BIG);
	memset(memory, 1, 2 * BIG);
	return (struct verb_list){ verbs, ARRAY_SIZE(verbs) };
}
