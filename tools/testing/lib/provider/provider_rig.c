// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The fixture of the provider's tests. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "provider_rig.h"

#define SGES_OF(id) (1 + ((id) % 5 == 3))

struct rig rig;
unsigned int rig_flags;

/* Each run has a new process, which starts with one thread. */
static int rig_run(unsigned int flags, int (*run)(void))
{
	int status;
	pid_t child;

	printf("# %s on a %s card\n", flags & FAKE_STOCK_PROVIDER ? "libmthca" : "libarbel",
	       flags & FAKE_TAVOR ? "Tavor" : "mem-free");
	fflush(stdout);
	rig_flags = flags;
	child = fork();
	if (!child)
		exit(!!run());
	return child < 0 || waitpid(child, &status, 0) < 0 || status;
}

static int run_either(int argc, char **argv, int (*run)(void), const char *const names[2],
		      unsigned int first, unsigned int second)
{
	if (argc == 1)
		return rig_run(first, run) | rig_run(second, run);
	if (argc > 2 || (strcmp(argv[1], names[0]) && strcmp(argv[1], names[1])))
		errx(2, "usage: %s [%s|%s]", argv[0], names[0], names[1]);
	return rig_run(strcmp(argv[1], names[0]) ? second : first, run);
}

int rig_main(int argc, char **argv, int (*run)(void))
{
	return run_either(argc, argv, run, (const char *[]){ "memfree", "tavor" }, 0, FAKE_TAVOR);
}

int rig_tavor_main(int argc, char **argv, int (*run)(void))
{
	return run_either(argc, argv, run, (const char *[]){ "libmthca", "libarbel" },
			  FAKE_TAVOR | FAKE_STOCK_PROVIDER | FAKE_STOCK_KERNEL, FAKE_TAVOR);
}

static int open_with(unsigned int flags)
{
	rig = (struct rig){ .context = fake_open(rig_flags | flags) };
	rig.objects_at_start = fake_live_objects(rig.context);
	rig.pd = ibv_alloc_pd(rig.context);
	rig.channel = ibv_create_comp_channel(rig.context);
	return !rig.pd || !rig.channel;
}

int rig_open(void **state)
{
	return open_with(0);
}

int rig_open_on_stock_kernel(void **state)
{
	return open_with(FAKE_STOCK_KERNEL);
}

int rig_close(void **state)
{
	fake_on_resize(NULL, NULL);
	fake_fail_command(0, 0);
	for (size_t i = 0; i < ARRAY_SIZE(rig.qps); i++)
		assert_false(rig.qps[i] && ibv_destroy_qp(rig.qps[i]));
	assert_false(rig.srq && ibv_destroy_srq(rig.srq));
	for (size_t i = 0; i < ARRAY_SIZE(rig.cqs); i++)
		assert_false(rig.cqs[i] && ibv_destroy_cq(rig.cqs[i]));
	assert_int_equal(ibv_destroy_comp_channel(rig.channel), 0);
	assert_int_equal(ibv_dealloc_pd(rig.pd), 0);
	assert_int_equal(fake_live_objects(rig.context), rig.objects_at_start);
	return ibv_close_device(rig.context);
}

static void keep_cq(struct ibv_cq *cq)
{
	size_t i = 0;

	assert_non_null(cq);
	while (rig.cqs[i])
		assert_true(++i < ARRAY_SIZE(rig.cqs));
	rig.cqs[i] = cq;
}

struct ibv_cq *new_cq(int cqe)
{
	struct ibv_cq *cq = ibv_create_cq(rig.context, cqe, NULL, rig.channel, 0);

	keep_cq(cq);
	return cq;
}

struct ibv_cq_ex *new_cq_ex(int cqe, uint32_t flags)
{
	struct ibv_cq_ex *cq = ibv_create_cq_ex(rig.context, &(struct ibv_cq_init_attr_ex){
		.cqe = cqe,
		.wc_flags = IBV_WC_STANDARD_FLAGS,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = flags,
	});

	keep_cq(ibv_cq_ex_to_cq(cq));
	return cq;
}

struct ibv_srq *new_srq(uint32_t depth)
{
	rig.srq = ibv_create_srq(rig.pd, &(struct ibv_srq_init_attr){ .attr = { depth, 2, 0 } });
	assert_non_null(rig.srq);
	return rig.srq;
}

void move_qp(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	assert_int_equal(ibv_modify_qp(qp, &attr, IBV_QP_STATE), 0);
}

struct ibv_qp *new_qp_with(struct ibv_cq *cq, uint32_t depth, struct ibv_qp_init_attr_ex attr)
{
	size_t i = 0;

	attr.send_cq = attr.send_cq ?: cq;
	attr.recv_cq = cq;
	attr.cap.max_send_wr = depth;
	attr.cap.max_recv_wr = depth;
	attr.cap.max_send_sge = attr.cap.max_send_sge ?: 2;
	attr.cap.max_recv_sge = attr.cap.max_recv_sge ?: 2;
	attr.qp_type = attr.qp_type ?: IBV_QPT_RC;
	attr.pd = attr.pd ?: rig.pd;
	attr.comp_mask = IBV_QP_INIT_ATTR_PD |
			 (attr.send_ops_flags ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0);
	while (rig.qps[i])
		assert_true(++i < ARRAY_SIZE(rig.qps));
	rig.qps[i] = ibv_create_qp_ex(rig.context, &attr);
	assert_non_null(rig.qps[i]);
	move_qp(rig.qps[i], IBV_QPS_RTS);
	return rig.qps[i];
}

struct ibv_qp *new_qp(struct ibv_cq *cq, uint32_t depth)
{
	return new_qp_with(cq, depth, (struct ibv_qp_init_attr_ex){ .srq = rig.srq });
}

void destroy_qp(struct ibv_qp *qp)
{
	for (size_t i = 0; i < ARRAY_SIZE(rig.qps); i++)
		if (rig.qps[i] == qp)
			rig.qps[i] = NULL;
	assert_int_equal(ibv_destroy_qp(qp), 0);
}

int try_recv(struct ibv_qp *qp, uint64_t id)
{
	struct ibv_sge sge = { .addr = id, .length = 64, .lkey = 0x1200 };
	struct ibv_recv_wr wr = { .wr_id = id, .sg_list = &sge, .num_sge = 1 }, *bad;

	return qp->srq ? ibv_post_srq_recv(qp->srq, &wr, &bad) : ibv_post_recv(qp, &wr, &bad);
}

int try_write(struct ibv_qp *qp, uint64_t id, unsigned int flags)
{
	struct ibv_sge sge = { .addr = id, .length = 64, .lkey = 0x1200 };
	struct ibv_send_wr *bad, wr = {
		.wr_id = id,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = flags,
	};

	return ibv_post_send(qp, &wr, &bad);
}

void post_recv(struct ibv_qp *qp, uint64_t id)
{
	assert_int_equal(try_recv(qp, id), 0);
}

void post_write(struct ibv_qp *qp, uint64_t id, unsigned int flags)
{
	assert_int_equal(try_write(qp, id, flags), 0);
}

void post_chain(struct ibv_qp *qp, bool send, uint64_t first, unsigned int count)
{
	struct ibv_send_wr *sends = calloc(count, sizeof(*sends)), *bad_send;
	struct ibv_recv_wr *recvs = calloc(count, sizeof(*recvs)), *bad_recv;
	struct ibv_sge (*sges)[2] = calloc(count, sizeof(*sges));
	int err;

	/* The sizes of the WQEs vary, since in Tavor mode only links and doorbells tell them. */
	for (unsigned int i = 0; i < count; i++) {
		uint64_t id = first + i;
		bool last = i == count - 1;

		sges[i][0] = (struct ibv_sge){ id, 64, 0x1200 };
		sges[i][1] = sges[i][0];
		recvs[i] = (struct ibv_recv_wr){
			id, last ? NULL : &recvs[i + 1], sges[i], SGES_OF(id)
		};
		sends[i] = (struct ibv_send_wr){
			.wr_id = id, .next = last ? NULL : &sends[i + 1], .sg_list = sges[i],
			.num_sge = SGES_OF(id), .send_flags = IBV_SEND_SIGNALED,
		};
	}
	if (send)
		err = ibv_post_send(qp, sends, &bad_send);
	else if (qp->srq)
		err = ibv_post_srq_recv(qp->srq, recvs, &bad_recv);
	else
		err = ibv_post_recv(qp, recvs, &bad_recv);
	free(sends);
	free(recvs);
	free(sges);
	assert_int_equal(err, 0);
}

void run_chain(struct ibv_qp *qp, bool send, uint64_t first, unsigned int count)
{
	for (uint64_t id = first; id < first + count; id++) {
		struct fake_wqe wqe;

		assert_true(send ? fake_take_send(qp, &wqe) : fake_take_recv(qp, &wqe));
		assert_int_equal(wqe.num_sge, SGES_OF(id));
		assert_int_equal(wqe.sge[wqe.num_sge - 1].addr, id);
		complete(send ? qp->send_cq : qp->recv_cq, (struct fake_cqe){
			.qpn = qp->qp_num, .address = wqe.address, .send = send,
			.opcode = send ? FAKE_WRITE : FAKE_GOT_SEND, .byte_count = id,
		});
	}
}

struct fake_wqe take_send(struct ibv_qp *qp)
{
	struct fake_wqe wqe;

	assert_true(fake_take_send(qp, &wqe));
	return wqe;
}

struct fake_cqe run_send(struct ibv_qp *qp)
{
	struct fake_wqe wqe = take_send(qp);

	return (struct fake_cqe){
		.qpn = qp->qp_num,
		.address = wqe.address,
		.send = true,
		.opcode = wqe.opcode,
	};
}

struct fake_cqe run_recv(struct ibv_qp *qp)
{
	struct fake_wqe wqe;

	assert_true(fake_take_recv(qp, &wqe));
	return (struct fake_cqe){
		.qpn = qp->qp_num,
		.address = wqe.address,
		.opcode = FAKE_GOT_SEND,
		.byte_count = wqe.sge[0].addr,
	};
}

void complete(struct ibv_cq *cq, struct fake_cqe cqe)
{
	fake_complete(cq, &cqe);
}

void receive(struct ibv_qp *qp, uint64_t id)
{
	post_recv(qp, id);
	complete(qp->recv_cq, run_recv(qp));
}

struct ibv_wc poll_one(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	assert_int_equal(ibv_poll_cq(cq, 1, &wc), 1);
	return wc;
}

void expect_ids(struct ibv_cq *cq, uint64_t first, uint64_t last)
{
	struct ibv_wc wc[13];

	while (first <= last) {
		int polled = ibv_poll_cq(cq, ARRAY_SIZE(wc), wc);

		assert_in_range(polled, 1, last - first + 1);
		for (int i = 0; i < polled; i++) {
			assert_int_equal(wc[i].status, IBV_WC_SUCCESS);
			assert_int_equal(wc[i].wr_id, first++);
			if (wc[i].opcode == IBV_WC_RECV)
				assert_int_equal(wc[i].byte_len, wc[i].wr_id);
		}
	}
	expect_empty(cq);
}

void expect_empty(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	assert_int_equal(ibv_poll_cq(cq, 1, &wc), 0);
	assert_int_equal(fake_cq_state(cq).consumed, fake_cq_state(cq).produced);
}
