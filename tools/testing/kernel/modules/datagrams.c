// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Datagrams from the kernel, whose address vectors a card may have to fetch. */
#include <linux/slab.h>

#include "kernel_rig.h"

#define QKEY	0x11223344

static int start_qp(struct ib_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = RIG_PORT, .qkey = QKEY };
	int err = ib_modify_qp(qp, &attr,
			       IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_QKEY);

	attr.qp_state = IB_QPS_RTR;
	err = err ?: ib_modify_qp(qp, &attr, IB_QP_STATE);
	attr.qp_state = IB_QPS_RTS;
	return err ?: ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
}

/* Sends an empty datagram to @qp itself, which must arrive with the AH's service level. */
static void send_through(struct rig *rig, struct ib_qp *qp, struct ib_ah *ah, u8 sl)
{
	struct ib_sge room = { rig->dma + RIG_MESSAGE, RIG_MESSAGE, rig->pd->local_dma_lkey };
	struct ib_recv_wr recv = { .sg_list = &room, .num_sge = 1 };
	struct ib_ud_wr send = {
		.wr = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED },
		.ah = ah, .remote_qpn = qp->qp_num, .remote_qkey = QKEY,
	};
	struct rdma_ah_attr attr = {};
	struct ib_wc wc;

	expect_equal(rig, ib_post_recv(qp, &recv, NULL) ?: ib_post_send(qp, &send.wr, NULL), 0);
	for (int i = 0; i < 2 && await(rig, ib_poll_cq(qp->send_cq, 1, &wc) == 1); i++)
		if (expect_equal(rig, wc.status, IB_WC_SUCCESS) && wc.opcode == IB_WC_RECV)
			expect_equal(rig, wc.sl, sl);
	expect_equal(rig, rdma_query_ah(ah, &attr), 0);
	expect_equal(rig, attr.sl, sl);
}

static void use_handles(struct rig *rig, struct ib_qp *qp, struct ib_ah **ahs)
{
	struct rdma_ah_attr to = {
		.type = RDMA_AH_ATTR_TYPE_IB, .port_num = RIG_PORT, .ib.dlid = rig->lid,
	};
	u32 made;

	for (made = 0; made < rig->arg && !rig->failed; made++) {
		to.sl = made % 7;
		ahs[made] = rdma_create_ah(rig->pd, &to, made % 2 ? RDMA_CREATE_AH_SLEEPABLE : 0);
		if (!expect_equal(rig, PTR_ERR_OR_ZERO(ahs[made]), 0))
			break;
		cond_resched();
	}
	for (u32 i = 0; i < 4 && !rig->failed; i++) {
		send_through(rig, qp, ahs[i], i % 7);
		send_through(rig, qp, ahs[made - 1 - i], (made - 1 - i) % 7);
	}
	ib_destroy_qp(qp);
	while (made--)
		rdma_destroy_ah(ahs[made], RDMA_DESTROY_AH_SLEEPABLE);
}

/* Makes NUMBER handles, at least four, and sends through the first four and the last. */
static void address_handles(struct rig *rig)
{
	struct ib_qp_init_attr init = { .qp_type = IB_QPT_UD, .cap = { 3, 3, 1, 1 } };
	struct ib_ah **ahs = kvcalloc(rig->arg, sizeof(*ahs), GFP_KERNEL);
	struct rig_cq *cq = rig_manual_cq(rig, 8);
	struct ib_qp *qp;

	if (expect(rig, ahs && rig->arg >= 4) && !rig->failed) {
		init.send_cq = cq->ib;
		init.recv_cq = cq->ib;
		qp = ib_create_qp(rig->pd, &init);
		if (expect_equal(rig, PTR_ERR_OR_ZERO(qp), 0)) {
			expect_equal(rig, start_qp(qp), 0);
			use_handles(rig, qp, ahs);
		}
	}
	kvfree(ahs);
}

const struct rig_case datagram_cases[] = {
	{ "address_handles", address_handles },
	{}
};
