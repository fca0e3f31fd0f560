/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The card's structures, as the trace prints them. Names and places are those of the PRM layouts,
 * unless a comment gives another source.
 */
#ifndef MODEL_TRACE_LAYOUTS_H
#define MODEL_TRACE_LAYOUTS_H

#include "trace/fields.h"

/* firmware_layouts.c */
extern const struct field query_fw_layout[], query_dev_lim_layout[], query_adapter_layout[],
	enable_lam_layout[], mapping_layout[], init_hca_layout[], init_ib_layout[], set_ib_layout[],
	mad_ifc_layout[], diag_layout[], query_ddr_layout[];

/* context_layouts.c */
extern const struct field eq_context_layout[], cq_context_layout[], resize_cq_layout[],
	srq_context_layout[], qp_transition_layout[], mpt_layout[], mtt_layout[], mgm_layout[],
	mgm_member_layout[], mgid_layout[], route_layout[];
extern const struct choice service_types[];

/* The variants of two structures, which have little in common but their layout. */
const char *qp_transition_variant(const u8 *box);
const char *mpt_variant(const u8 *entry);

/* commands.c and queues.c */
extern const struct choice command_statuses[], send_opcodes[], arm_commands[];

#endif
