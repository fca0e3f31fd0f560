/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a card that does only what is proven makes of SRQs, QPs and WQEs. */
#ifndef MODEL_TRANSPORT_UNPROVEN_QP_H
#define MODEL_TRANSPORT_UNPROVEN_QP_H

#include "util/base.h"

struct card;

u8 unproven_srq(struct card *card, u8 eq_byte);
/* @unasked: the option bits that are clear although their fields are not. May add to *@options. */
u8 unproven_qp_fields(struct card *card, u32 unasked, u32 *options);
/* Returns a syndrome. May change the WQE's *@flags. */
u8 unproven_wqe(struct card *card, u8 opcode, u8 *flags);

#endif
