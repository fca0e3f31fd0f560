// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The firmware commands for shared receive queues. */
#include <stdlib.h>

#include "core/cmd.h"
#include "memory/dbrec.h"
#include "memory/icm.h"
#include "transport/qp.h"
#include "transport/transport.h"
#include "transport/unproven_qp.h"

#define SRQC_SIZE		0x30
#define SRQC_NUMBER		FIELD(0x00, 23, 0)
#define SRQC_LOG_SIZE		FIELD(0x00, 27, 24)
#define SRQC_STATE		FIELD(0x00, 31, 28)
#define SRQC_LKEY		0x04
#define SRQC_RECORD		0x08
#define SRQC_UAR		FIELD(0x0c, 23, 0)
#define SRQC_LOG_STRIDE		FIELD(0x0c, 31, 29)
#define SRQC_BASE		0x10
#define SRQC_PD			FIELD(0x18, 23, 0)
#define SRQC_EQ			FIELD(0x18, 31, 24)
#define SRQC_AVAILABLE		FIELD(0x1c, 15, 0)
#define SRQC_LIMIT		FIELD(0x1c, 31, 16)
#define SRQC_TAKEN		FIELD(0x20, 15, 0)

struct srq *srq_find(struct card *card, u32 srqn)
{
	struct srq *srq = map_get(&card->srqs, icm_index(card, ICM_SRQ, srqn));

	if (srq && srq->srqn == srqn)
		return srq;
	violation(card, srq_state, "there is no SRQ %#x", srqn);
	return NULL;
}

static struct wq decode_wq(const u8 *box)
{
	return (struct wq) {
		.base = get64(box, SRQC_BASE) & WQE_ADDRESS_MASK,
		.size = BIT(get(box, SRQC_LOG_SIZE)),
		.stride = WQE_UNIT << get(box, SRQC_LOG_STRIDE),
		.lkey = get32(box, SRQC_LKEY),
		.pd = get(box, SRQC_PD),
		.uar = get(box, SRQC_UAR),
		.record = get32(box, SRQC_RECORD),
	};
}

u8 srq_cmd_sw2hw(struct card *card, struct cmd *cmd)
{
	u32 srqn = bits(cmd->mod, 23, 0), index = icm_index(card, ICM_SRQ, srqn);
	u8 box[SRQC_SIZE], status;
	struct wq ring;
	struct srq *srq;

	if (!cmd_read(card, cmd, box, sizeof(box)))
		return STATUS_BAD_PARAM;
	if (map_get(&card->srqs, index)) {
		violation(card, srq_state, "the context of SRQ %#x is in use", srqn);
		return STATUS_BAD_RES_STATE;
	}
	ring = decode_wq(box);
	if (get(box, SRQC_EQ) != SRQ_EQ_BYTE)
		violation(card, srq_eq, "SRQ %#x has %#x", srqn, get(box, SRQC_EQ));
	if (ring.size > BIT(LOG_MAX_SRQ_WQES))
		violation(card, srq_size, "SRQ %#x: a ring of %u", srqn, ring.size);

	status = unproven_srq(card, get(box, SRQC_EQ)) ?: icm_claim(card, ICM_SRQ, srqn);
	if (status)
		return status;
	status = wq_claim(card, &ring);
	if (status)
		goto err_release_context;
	srq = calloc(1, sizeof(*srq));
	if (!srq || !map_set(&card->srqs, index, srq)) {
		status = STATUS_INTERNAL;
		goto err_free;
	}
	srq->srqn = srqn;
	srq->limit = get(box, SRQC_LIMIT);
	srq->queue.ring = ring;
	srq->queue.next = ring.base;
	return STATUS_OK;

err_free:
	free(srq);
	dbrec_release(card, ring.uar, ring.record);
err_release_context:
	icm_release(card, ICM_SRQ, srqn);
	return status;
}

static u8 reply_context(struct card *card, const struct cmd *cmd, const struct srq *srq)
{
	const struct wq *ring = &srq->queue.ring;
	int available = srq_available(card, srq);
	u8 box[SRQC_SIZE] = {};

	put(box, SRQC_NUMBER, srq->srqn);
	put(box, SRQC_LOG_SIZE, __builtin_ctz(ring->size));
	put(box, SRQC_STATE, srq->queue.broken);
	put32(box, SRQC_LKEY, ring->lkey);
	put32(box, SRQC_RECORD, ring->record);
	put(box, SRQC_UAR, ring->uar);
	put(box, SRQC_LOG_STRIDE, __builtin_ctz(ring->stride / WQE_UNIT));
	put64(box, SRQC_BASE, ring->base);
	put(box, SRQC_PD, ring->pd);
	put(box, SRQC_AVAILABLE, MAX(available, 0));
	put(box, SRQC_LIMIT, srq->limit);
	put(box, SRQC_TAKEN, srq->queue.taken);
	return cmd_reply(card, cmd, box, sizeof(box));
}

u8 srq_cmd_hw2sw(struct card *card, struct cmd *cmd)
{
	struct srq *srq = srq_find(card, bits(cmd->mod, 23, 0));
	u8 status = STATUS_OK;

	if (!srq)
		return STATUS_BAD_RES_STATE;
	if (srq->users) {
		violation(card, srq_state, "SRQ %#x still serves %u QPs", srq->srqn, srq->users);
		return STATUS_BUSY;
	}
	if (!cmd->op)
		status = reply_context(card, cmd, srq);
	if (status)
		return status;

	dbrec_release(card, srq->queue.ring.uar, srq->queue.ring.record);
	icm_release(card, ICM_SRQ, srq->srqn);
	map_set(&card->srqs, icm_index(card, ICM_SRQ, srq->srqn), NULL);
	free(srq);
	return STATUS_OK;
}

u8 srq_cmd_query(struct card *card, struct cmd *cmd)
{
	struct srq *srq = srq_find(card, bits(cmd->mod, 23, 0));

	return srq ? reply_context(card, cmd, srq) : STATUS_BAD_RES_STATE;
}

u8 srq_cmd_arm(struct card *card, struct cmd *cmd)
{
	struct srq *srq = srq_find(card, bits(cmd->mod, 23, 0));

	if (!srq)
		return STATUS_BAD_RES_STATE;
	if (cmd->in > srq->queue.ring.size)
		return STATUS_BAD_PARAM;
	srq->limit = cmd->in;
	return STATUS_OK;
}
