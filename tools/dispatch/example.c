// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An echo over any RDMA device: "-s ADDRESS" on one host, then "-c ADDRESS" on the other. */
#include <arbel-dispatch.h>
#include <err.h>
#include <errno.h>
#include <rdma/rdma_verbs.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>

#define MESSAGES	256
#define MUST(call)	must(call, #call)

static uint32_t slot[2 * MESSAGES], received;	/* the inbox, then the client's outbox */
static struct arbel_dispatch_qp *qp;
static struct ibv_mr *mr;
static bool server;
static sem_t progress;

static void must(int err, const char *what)
{
	if (err)	/* ours return an errno; librdmacm's return -1 and set it */
		errx(1, "%s: %s", what, strerror(err < 0 ? errno : err));
}

static void send_slot(unsigned int i)
{
	struct ibv_sge sge = { (uintptr_t)&slot[i], sizeof(*slot), mr->lkey };
	struct ibv_send_wr wr = { .sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_SEND };

	MUST(arbel_dispatch_post_send(qp, &wr, NULL));
}

static void completed(void *arg, const struct ibv_wc *wc, int count)
{
	must(count < 0 ? -count : 0, "CQ");
	for (; count--; wc++) {
		if (wc->status != IBV_WC_SUCCESS)
			errx(1, "completion: %s", ibv_wc_status_str(wc->status));
		if (wc->opcode == IBV_WC_RECV && be32toh(slot[wc->wr_id]) != ++received)
			errx(1, "message %u is wrong", received);
		if (wc->opcode == IBV_WC_RECV && server)
			send_slot(wc->wr_id);
		sem_post(&progress);
	}
}

static void refused(void *arg, const struct ibv_send_wr *wr, int error)
{
	must(error, "send");
}

int main(int argc, char **argv)
{
	/* librdmacm sizes each CQ as its queue, and a CQ needs room for the whole burst. */
	struct ibv_qp_init_attr init = { .cap = { MESSAGES, MESSAGES, 1, 1, 0 }, .sq_sig_all = 1 };
	struct arbel_dispatch_cq_attr urgent = { .handler = completed, .priority = 1 };
	struct arbel_dispatch_cq_attr bulk = { .handler = completed };
	struct arbel_dispatch_qp_attr sends = { .refused = refused, .depth = 2 * MESSAGES };
	struct rdma_addrinfo hints = { .ai_port_space = RDMA_PS_TCP }, *address;
	struct arbel_dispatch_cq *recv_cq, *send_cq;
	struct arbel_dispatch *dispatch;
	struct rdma_cm_event *hangup;
	struct rdma_cm_id *id;

	if (argc != 3 || (strcmp(argv[1], "-s") && strcmp(argv[1], "-c")))
		errx(2, "usage: %s -s|-c SERVER_ADDRESS", argv[0]);
	server = !strcmp(argv[1], "-s");
	hints.ai_flags = server ? RAI_PASSIVE : 0;
	if (rdma_getaddrinfo(argv[2], "7471", &hints, &address))
		errx(1, "cannot resolve %s", argv[2]);
	MUST(rdma_create_ep(&id, address, NULL, &init));
	if (server)
		MUST(rdma_listen(id, 1) ?: rdma_get_request(id, &id));
	mr = rdma_reg_msgs(id, slot, sizeof(slot));
	MUST(mr ? sem_init(&progress, 0, 0) : -1);
	for (uintptr_t i = 0; i < MESSAGES; i++)
		MUST(rdma_post_recv(id, (void *)i, &slot[i], sizeof(*slot), mr));
	MUST(server ? rdma_accept(id, NULL) : rdma_connect(id, NULL));

	MUST(arbel_dispatch_create(NULL, &dispatch));
	MUST(arbel_dispatch_add_cq(dispatch, id->send_cq, &bulk, &send_cq));
	MUST(arbel_dispatch_add_qp(send_cq, id->qp, &sends, &qp));
	MUST(arbel_dispatch_add_cq(dispatch, id->recv_cq, &urgent, &recv_cq));
	for (unsigned int i = 0; !server && i < MESSAGES; i++) {
		slot[MESSAGES + i] = htobe32(i + 1);
		send_slot(MESSAGES + i);
	}
	for (int i = 0; i < 2 * MESSAGES; i++)
		MUST(sem_wait(&progress));
	MUST(arbel_dispatch_remove_cq(recv_cq));
	MUST(arbel_dispatch_remove_qp(qp));
	MUST(arbel_dispatch_remove_cq(send_cq));
	MUST(arbel_dispatch_destroy(dispatch));
	MUST(server ? rdma_disconnect(id) : rdma_get_cm_event(id->channel, &hangup));
	printf("%u messages echoed in order\n", received);
	return 0;
}
