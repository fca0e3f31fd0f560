// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a card that does only what is proven makes of SRQs, QPs and WQEs. */
#include "core/card.h"
#include "core/cmd.h"
#include "queues/cqe.h"
#include "queues/eq.h"
#include "transport/unproven_qp.h"
#include "transport/wqe.h"

#define STOCK_WQE_FLAGS		(WQE_ALWAYS_1 | WQE_SOLICITED | WQE_SIGNALLED | WQE_IP_CHECKSUM | \
				 WQE_TCP_UDP_CHECKSUM)

u8 unproven_srq(struct card *card, u8 eq_byte)
{
	u8 status = STATUS_OK;

	if (mishandles(card, eq_byte != SRQ_EQ_BYTE, DEPARTURE_srq_eq, &status))
		card->events->lost_types |= BIT(EVENT_SRQ_LIMIT);
	return status;
}

u8 unproven_qp_fields(struct card *card, u32 unasked, u32 *options)
{
	u8 status = STATUS_OK;

	if (mishandles(card, unasked, DEPARTURE_qp_fields, &status))
		*options |= unasked;
	return status;
}

u8 unproven_wqe(struct card *card, u8 opcode, u8 *flags)
{
	u8 status = STATUS_OK;

	if (mishandles(card, opcode == WQE_NOP || opcode == WQE_BIND || *flags & ~STOCK_WQE_FLAGS,
		       DEPARTURE_wqe, &status))
		*flags &= ~(WQE_SIGNALLED | WQE_EVENT);
	return status ? SYNDROME_LOCAL_QP_OP : SYNDROME_NONE;
}
