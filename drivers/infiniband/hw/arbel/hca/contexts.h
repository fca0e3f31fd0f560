/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The fields of CQ and QP contexts that do not depend on what a consumer asks for. */
#ifndef ARBEL_HCA_CONTEXTS_H
#define ARBEL_HCA_CONTEXTS_H

#include <arbel/hw/cqc.h>
#include <arbel/hw/qpc.h>

#include "hca/cmd.h"

/* Datagram QPs always have this MTU, coded as in PortInfo. */
#define ARBEL_DATAGRAM_MTU	4
#define ARBEL_LOG_DATAGRAM_MTU	11

/* What is settled when a QP is made. Its ring is at I/O address 0 of the MR @key. */
struct arbel_qpc_queues {
	u32 qpn;
	enum arbel_service service;
	u32 pdn, uar, key;
	u32 send_cqn, recv_cqn;
};

struct arbel_cmd arbel_reset_qp_cmd(u32 qpn);
void arbel_cqc_init(const struct arbel_hca *hca, struct arbel_cqc *cqc, u32 cqn, u32 eqn);
void arbel_qpc_init(const struct arbel_hca *hca, struct arbel_qpc *qpc,
		    const struct arbel_qpc_queues *queues, enum arbel_qp_state state);

#endif
