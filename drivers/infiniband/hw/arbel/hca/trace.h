/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Tracepoints: commands, events, arming and error completions. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM arbel

#if !defined(ARBEL_HCA_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define ARBEL_HCA_TRACE_H

#include <arbel/hw/cqe.h>
#include <linux/tracepoint.h>

#include "hca/hca.h"
#include "hca/names.h"

#define ARBEL_TRACE_NAME_LEN	16

TRACE_EVENT(arbel_cmd,
	    TP_PROTO(const struct arbel_hca *hca, const struct arbel_cmd *cmd, int err),
	    TP_ARGS(hca, cmd, err),
	    TP_STRUCT__entry(__array(char, card, ARBEL_TRACE_NAME_LEN)
			     __field(u16, op)
			     __field(u8, op_mod)
			     __field(u8, status)
			     __field(u32, in_mod)
			     __field(int, err)
			     __array(char, op_name, ARBEL_NAME_LEN)
			     __array(char, status_name, ARBEL_NAME_LEN)),
	    TP_fast_assign(strscpy(__entry->card, pci_name(hca->pdev), ARBEL_TRACE_NAME_LEN);
			   __entry->op = cmd->op;
			   __entry->op_mod = cmd->op_mod;
			   __entry->status = cmd->status;
			   __entry->in_mod = cmd->in_mod;
			   __entry->err = err;
			   arbel_name(__entry->op_name, arbel_command_names, cmd->op);
			   arbel_name(__entry->status_name, arbel_status_names, cmd->status);),
	    TP_printk("%s op=%s op_mod=%u in_mod=0x%x status=%s err=%d", __entry->card,
		      __entry->op_name, __entry->op_mod, __entry->in_mod, __entry->status_name,
		      __entry->err)
);

TRACE_EVENT(arbel_event,
	    TP_PROTO(const struct arbel_eq *eq, const struct arbel_eqe *eqe),
	    TP_ARGS(eq, eqe),
	    TP_STRUCT__entry(__array(char, card, ARBEL_TRACE_NAME_LEN)
			     __field(u8, eqn)
			     __field(u8, type)
			     __field(u8, subtype)
			     __field(u32, number)
			     __array(char, type_name, ARBEL_NAME_LEN)),
	    TP_fast_assign(strscpy(__entry->card, pci_name(eq->hca->pdev), ARBEL_TRACE_NAME_LEN);
			   __entry->eqn = eq->eqn;
			   __entry->type = arbel_get(eqe, ARBEL_EQE_TYPE);
			   /* In other events these bits are noise. */
			   __entry->subtype = __entry->type == ARBEL_EVENT_PORT_CHANGE ?
					      arbel_get(eqe, ARBEL_EQE_SUBTYPE) : 0;
			   __entry->number = arbel_get(eqe, ARBEL_EQE_CQN);
			   arbel_name(__entry->type_name, arbel_event_names, __entry->type);),
	    TP_printk("%s eqn=%u type=%s subtype=%u number=0x%06x", __entry->card, __entry->eqn,
		      __entry->type_name, __entry->subtype, __entry->number)
);

TRACE_EVENT(arbel_cq_arm,
	    TP_PROTO(const struct arbel_hca *hca, u32 cqn, bool solicited, u32 counter),
	    TP_ARGS(hca, cqn, solicited, counter),
	    TP_STRUCT__entry(__array(char, card, ARBEL_TRACE_NAME_LEN)
			     __field(u32, cqn)
			     __field(u32, counter)
			     __field(bool, solicited)),
	    TP_fast_assign(strscpy(__entry->card, pci_name(hca->pdev), ARBEL_TRACE_NAME_LEN);
			   __entry->cqn = cqn;
			   __entry->counter = counter;
			   __entry->solicited = solicited;),
	    TP_printk("%s cqn=0x%06x solicited=%d counter=%u", __entry->card, __entry->cqn,
		      __entry->solicited, __entry->counter)
);

TRACE_EVENT(arbel_cqe_error,
	    TP_PROTO(const struct arbel_hca *hca, u32 cqn, const struct arbel_cqe *cqe),
	    TP_ARGS(hca, cqn, cqe),
	    TP_STRUCT__entry(__array(char, card, ARBEL_TRACE_NAME_LEN)
			     __field(u32, cqn)
			     __field(u32, qpn)
			     __field(u8, syndrome)
			     __field(u8, vendor_code)
			     __array(char, name, ARBEL_NAME_LEN)),
	    TP_fast_assign(strscpy(__entry->card, pci_name(hca->pdev), ARBEL_TRACE_NAME_LEN);
			   __entry->cqn = cqn;
			   __entry->qpn = arbel_get(cqe, ARBEL_CQE_QPN);
			   __entry->syndrome = arbel_get(cqe, ARBEL_CQE_SYNDROME);
			   __entry->vendor_code = arbel_get(cqe, ARBEL_CQE_VENDOR_CODE);
			   arbel_name(__entry->name, arbel_syndrome_names, __entry->syndrome);),
	    TP_printk("%s cqn=0x%06x qpn=0x%06x syndrome=%s vendor_code=0x%02x", __entry->card,
		      __entry->cqn, __entry->qpn, __entry->name, __entry->vendor_code)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH hca
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
