// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The command that passes a MAD to the agents in firmware. */
#include <arbel/hw/port.h>

#include "hca/hca.h"
#include "verbs/mad_ifc.h"

static void describe_arrival(struct arbel_mad_ifc *box, const struct arbel_arrival *in)
{
	const struct ib_wc *wc = in->wc;

	arbel_set(box, ARBEL_MAD_IFC_MY_QPN, wc->qp->qp_num);
	arbel_set(box, ARBEL_MAD_IFC_SENDER_QPN, wc->src_qp);
	arbel_set(box, ARBEL_MAD_IFC_SENDER_SL, wc->sl);
	arbel_set(box, ARBEL_MAD_IFC_SENDER_LID, ib_lid_cpu16(wc->slid));
	arbel_set(box, ARBEL_MAD_IFC_PATH_BITS, wc->dlid_path_bits);
	arbel_set(box, ARBEL_MAD_IFC_PKEY_INDEX, wc->pkey_index);
	if (in->grh && wc->wc_flags & IB_WC_GRH) {
		arbel_set(box, ARBEL_MAD_IFC_HAS_GRH, 1);
		memcpy(&box->word[ARBEL_MAD_IFC_GRH_WORD], in->grh, sizeof(*in->grh));
	}
}

int arbel_mad_ifc(struct arbel_hca *hca, const struct arbel_arrival *in, struct ib_mad *out)
{
	struct arbel_mad_ifc box = {};
	struct arbel_cmd cmd = {
		.op = ARBEL_CMD_MAD_IFC, .in_mod = in->port, ARBEL_IN(&box), ARBEL_OUT(out),
	};

	memcpy(&box, in->mad, sizeof(*in->mad));
	/* A failed check raises a trap that names the sender, so it needs one. */
	if (!in->wc || in->flags & IB_MAD_IGNORE_MKEY)
		cmd.op_mod |= ARBEL_MAD_IFC_NO_MKEY_CHECK;
	if (!in->wc || in->flags & IB_MAD_IGNORE_BKEY)
		cmd.op_mod |= ARBEL_MAD_IFC_NO_BKEY_CHECK;
	if (in->wc) {
		describe_arrival(&box, in);
		cmd.op_mod |= ARBEL_MAD_IFC_RECEIVED;
		cmd.in_mod |= (u32)ib_lid_cpu16(in->wc->slid) << ARBEL_MAD_IFC_LID_SHIFT;
	}

	if (!arbel_cmd(hca, &cmd))
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	/* What firmware declines may be for an agent in software. */
	if (cmd.status == ARBEL_STATUS_MAD_DROPPED)
		return IB_MAD_RESULT_SUCCESS;
	return IB_MAD_RESULT_FAILURE;
}
