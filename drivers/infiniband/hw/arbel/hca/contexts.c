// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The fields of CQ and QP contexts that do not depend on what a consumer asks for. */
#include "hca/contexts.h"
#include "hca/numbers.h"

/* These two are what mthca has always used. */
#define ACK_REQ_FREQ	10
#define FLIGHT_LIMIT	9

/* The opcode modifier of 2RST: from any state, with no output. */
#define RESET_QUIETLY	3

/* mthca passes a mailbox even with the modifier that asks for no output. */
struct arbel_cmd arbel_reset_qp_cmd(u32 qpn)
{
	return (struct arbel_cmd){ .op = ARBEL_CMD_2RST, .op_mod = RESET_QUIETLY, .in_mod = qpn,
				   .out_size = sizeof(struct arbel_qp_mailbox) };
}

/* @cqc is zeroed. The status, the arm state and the four counters start at 0. */
void arbel_cqc_init(const struct arbel_hca *hca, struct arbel_cqc *cqc, u32 cqn, u32 eqn)
{
	arbel_set(cqc, ARBEL_CQC_TR, 1);
	arbel_set(cqc, ARBEL_CQC_E_EQN, hca->eq[ARBEL_EQ_ASYNC].eqn);
	arbel_set(cqc, ARBEL_CQC_C_EQN, eqn);
	arbel_set(cqc, ARBEL_CQC_CQN, cqn);
}

/* @qpc is zeroed. mthca gives these fields at every transition. */
void arbel_qpc_init(const struct arbel_hca *hca, struct arbel_qpc *qpc,
		    const struct arbel_qpc_queues *queues, enum arbel_qp_state state)
{
	const struct arbel_table *rdb = &hca->tables[ARBEL_TABLE_RDB];

	arbel_set(qpc, ARBEL_QPC_STATE, state);
	arbel_set(qpc, ARBEL_QPC_PM_STATE, ARBEL_PM_MIGRATED);
	arbel_set(qpc, ARBEL_QPC_DE, 1);
	arbel_set(qpc, ARBEL_QPC_ST, queues->service);
	arbel_set(qpc, ARBEL_QPC_LOCAL_QPN, queues->qpn);
	arbel_set(qpc, ARBEL_QPC_PD, queues->pdn);
	arbel_set(qpc, ARBEL_QPC_USR_PAGE, queues->uar);
	arbel_set(qpc, ARBEL_QPC_WQE_LKEY, queues->key);
	if (queues->service == ARBEL_SERVICE_UD || queues->service == ARBEL_SERVICE_MLX) {
		arbel_set(qpc, ARBEL_QPC_MTU, ARBEL_DATAGRAM_MTU);
		arbel_set(qpc, ARBEL_QPC_MSG_MAX, ARBEL_LOG_DATAGRAM_MTU);
	}

	arbel_set(qpc, ARBEL_QPC_CQN_SND, queues->send_cqn);
	arbel_set(qpc, ARBEL_QPC_ACK_REQ_FREQ, ACK_REQ_FREQ);
	arbel_set(qpc, ARBEL_QPC_FLIGHT_LIM, FLIGHT_LIMIT);
	arbel_set(qpc, ARBEL_QPC_SWE, 1);

	arbel_set(qpc, ARBEL_QPC_CQN_RCV, queues->recv_cqn);
	arbel_set(qpc, ARBEL_QPC_RSC, 1);
	/* The low 32 bits of an address. The table is aligned, so the others are its base's. */
	arbel_set(qpc, ARBEL_QPC_RA_BUFF_ADDRESS,
		  rdb->base + arbel_number_index(hca, ARBEL_QP, queues->qpn) * rdb->entry_size);
}
