// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The packet headers of QP0 and QP1, which software builds. */
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_pack.h>

#include "verbs/ah.h"
#include "verbs/pd.h"
#include "verbs/qp.h"

/* LRH, GRH, BTH, DETH and immediate data need 72 bytes. No header may cross a page. */
#define ARBEL_HEADER_STRIDE	128
#define ARBEL_QKEY_USE_OWN	BIT(31)
#define ARBEL_MANAGEMENT_VL	15

/* Even after a failure, the caller ends with arbel_special_free(). */
int arbel_special_alloc(struct arbel_qp *qp)
{
	struct arbel_special *special = &qp->kernel.special;
	u32 slots = max(qp->layout.sq.size, 1U);

	if (qp->service != ARBEL_SERVICE_MLX)
		return 0;

	WRITE_ONCE(to_arbel_pd(qp->ib.pd)->for_mads, true);
	special->status_if_dead = kzalloc(slots, GFP_KERNEL);
	if (!special->status_if_dead)
		return -ENOMEM;
	return arbel_buf_alloc(qp->hca, &special->headers, slots * ARBEL_HEADER_STRIDE);
}

void arbel_special_free(struct arbel_qp *qp)
{
	arbel_buf_free(qp->hca, &qp->kernel.special.headers);
	kfree(qp->kernel.special.status_if_dead);
}

void arbel_special_modify(struct arbel_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	spin_lock_irq(&qp->kernel.send.lock);
	if (mask & IB_QP_QKEY)
		qp->kernel.special.qkey = attr->qkey;
	if (mask & IB_QP_SQ_PSN)
		qp->kernel.special.psn = attr->sq_psn;
	if (mask & IB_QP_PKEY_INDEX)
		qp->kernel.special.pkey_index = attr->pkey_index;
	spin_unlock_irq(&qp->kernel.send.lock);
}

static void fill_route(struct ib_ud_header *header, struct ib_ah *ah)
{
	struct arbel_av *av = &to_arbel_ah(ah)->av;
	struct ib_unpacked_lrh *lrh = &header->lrh;
	struct ib_unpacked_grh *grh = &header->grh;

	lrh->service_level = arbel_get(av, ARBEL_AV_SL);
	lrh->destination_lid = cpu_to_be16(arbel_get(av, ARBEL_AV_DLID));
	/* The card adds the port's base LID to the path bits, unless the route is directed. */
	if (lrh->destination_lid == IB_LID_PERMISSIVE)
		lrh->source_lid = IB_LID_PERMISSIVE;
	else
		lrh->source_lid = cpu_to_be16(arbel_get(av, ARBEL_AV_PATH_BITS));

	if (!header->grh_present)
		return;
	grh->traffic_class = arbel_get(av, ARBEL_AV_TCLASS);
	grh->flow_label = cpu_to_be32(arbel_get(av, ARBEL_AV_FLOW_LABEL));
	grh->hop_limit = arbel_get(av, ARBEL_AV_HOP_LIMIT);
	grh->source_gid = ah->sgid_attr->gid;
	memcpy(&grh->destination_gid, arbel_av_dgid(av), sizeof(grh->destination_gid));
}

/* Returns the header's length, or a negative errno. */
static int pack_header(struct arbel_qp *qp, const struct ib_ud_wr *wr, u32 payload, void *to)
{
	bool immediate = wr->wr.opcode == IB_WR_SEND_WITH_IMM;
	bool smi = qp->ib.qp_type == IB_QPT_SMI;
	struct arbel_special *special = &qp->kernel.special;
	struct ib_ud_header header;
	u16 pkey;
	int err;

	err = ib_get_cached_pkey(qp->ib.device, qp->port,
				 smi ? special->pkey_index : wr->pkey_index, &pkey);
	if (err)
		return err;
	err = ib_ud_header_init(payload, true, false, false,
				arbel_get(&to_arbel_ah(wr->ah)->av, ARBEL_AV_GRH), 0, false,
				immediate, &header);
	if (err)
		return err;

	fill_route(&header, wr->ah);
	header.lrh.virtual_lane = smi ? ARBEL_MANAGEMENT_VL : 0;
	header.bth.solicited_event = !!(wr->wr.send_flags & IB_SEND_SOLICITED);
	header.bth.pkey = cpu_to_be16(pkey);
	header.bth.destination_qpn = cpu_to_be32(wr->remote_qpn & IB_QPN_MASK);
	header.bth.psn = cpu_to_be32(special->psn & ARBEL_PSN_MASK);
	header.deth.qkey = cpu_to_be32(wr->remote_qkey & ARBEL_QKEY_USE_OWN ? special->qkey :
									       wr->remote_qkey);
	header.deth.source_qpn = cpu_to_be32(qp->ib.qp_num);
	header.immediate_data = wr->wr.ex.imm_data;
	return ib_ud_header_pack(&header, to);
}

/*
 * Builds the packet header for the send in @slot, under the send queue's lock. Returns its length
 * and sets *@dma, or returns a negative errno.
 */
int arbel_special_header(struct arbel_qp *qp, const struct ib_ud_wr *wr, u32 slot, dma_addr_t *dma)
{
	struct arbel_special *special = &qp->kernel.special;
	size_t offset = slot * ARBEL_HEADER_STRIDE;
	u64 payload = 0;

	if (wr->wr.opcode != IB_WR_SEND && wr->wr.opcode != IB_WR_SEND_WITH_IMM)
		return -EINVAL;
	if ((u32)wr->wr.num_sge > qp->layout.sq.max_sge)
		return -EINVAL;
	for (int i = 0; i < wr->wr.num_sge; i++)
		payload += wr->wr.sg_list[i].length;
	/* Nothing may follow the payload but the ICRC, so there is no room for padding. */
	if (payload > ib_mtu_enum_to_int(ARBEL_DATAGRAM_MTU) || payload % 4)
		return -EINVAL;

	special->status_if_dead[slot] = to_arbel_ah(wr->ah)->status_if_dead;
	*dma = arbel_buf_dma(&special->headers, offset);
	return pack_header(qp, wr, payload, arbel_buf_cpu(&special->headers, offset));
}
