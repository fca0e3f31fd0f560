// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The firmware commands for shared receive queues. */
#include <stdlib.h>

#include "core/cmd.h"
#include "core/reserved.h"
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

/* The context in Tavor mode */
#define TAVOR_SRQC_SIZE		0x20
#define TAVOR_SRQC_BASE_HIGH	0x00
#define TAVOR_SRQC_UNITS	FIELD(0x04, 5, 0)
#define TAVOR_SRQC_PD		FIELD(0x08, 23, 0)
#define TAVOR_SRQC_STATE	FIELD(0x08, 31, 28)
#define TAVOR_SRQC_LKEY		0x0c
#define TAVOR_SRQC_UAR		FIELD(0x10, 23, 0)
#define TAVOR_SRQC_AVAILABLE	FIELD(0x14, 15, 0)
#define TAVOR_SRQC_LIMIT	FIELD(0x14, 31, 16)

struct srq *srq_find(struct card *card, u32 srqn)
{
	struct srq *srq = map_get(&card->srqs, icm_index(card, ICM_SRQ, srqn));

	if (srq && srq->srqn == srqn)
		return srq;
	violation(card, srq_state, "there is no SRQ %#x", srqn);
	return NULL;
}

static u8 decode_memfree(struct card *card, const u8 *box, struct srq *srq)
{
	const struct wq ring = {
		.base = get64(box, SRQC_BASE) & WQE_ADDRESS_MASK,
		.size = BIT(get(box, SRQC_LOG_SIZE)),
		.stride = WQE_UNIT << get(box, SRQC_LOG_STRIDE),
		.lkey = get32(box, SRQC_LKEY),
		.pd = get(box, SRQC_PD),
		.uar = get(box, SRQC_UAR),
		.record = get32(box, SRQC_RECORD),
	};

	rq_init(card, &srq->queue, &ring, srq->srqn);
	srq->limit = get(box, SRQC_LIMIT);
	if (get(box, SRQC_EQ) != SRQ_EQ_BYTE)
		violation(card, srq_eq, "SRQ %#x has %#x", srq->srqn, get(box, SRQC_EQ));
	if (ring.size > BIT(LOG_MAX_SRQ_WQES))
		violation(card, srq_size, "SRQ %#x: a ring of %u", srq->srqn, ring.size);
	return unproven_srq(card, get(box, SRQC_EQ));
}

static void encode_memfree(const struct srq *srq, u16 available, u8 *box)
{
	const struct wq *ring = &srq->queue.ring;

	put(box, SRQC_NUMBER, srq->srqn);
	put(box, SRQC_LOG_SIZE, __builtin_ctz(ring->size));
	put(box, SRQC_STATE, srq->queue.broken);
	put32(box, SRQC_LKEY, ring->lkey);
	put32(box, SRQC_RECORD, ring->record);
	put(box, SRQC_UAR, ring->uar);
	put(box, SRQC_LOG_STRIDE, __builtin_ctz(ring->stride / WQE_UNIT));
	put64(box, SRQC_BASE, ring->base);
	put(box, SRQC_PD, ring->pd);
	put(box, SRQC_AVAILABLE, available);
	put(box, SRQC_LIMIT, srq->limit);
	put(box, SRQC_TAKEN, srq->queue.taken);
}

static u8 decode_tavor(struct card *card, const u8 *box, struct srq *srq)
{
	const struct wq ring = {
		.base = (u64)get32(box, TAVOR_SRQC_BASE_HIGH) << 32,
		.size = 1,
		.stride = WQE_UNIT * get(box, TAVOR_SRQC_UNITS),
		.lkey = get32(box, TAVOR_SRQC_LKEY),
		.pd = get(box, TAVOR_SRQC_PD),
		.uar = get(box, TAVOR_SRQC_UAR),
	};

	check_reserved_bits(card, "an SRQ context", box, tavor_srqc_defined_bits,
			    ARRAY_SIZE(tavor_srqc_defined_bits));
	rq_init(card, &srq->queue, &ring, srq->srqn);
	srq->limit = get(box, TAVOR_SRQC_LIMIT);
	if (!ring.stride || srq->srqn >= icm_kinds[ICM_QP].reserved) {
		violation(card, queue_geometry, "SRQ %#x has WQEs of %u bytes", srq->srqn,
			  ring.stride);
		return STATUS_BAD_PARAM;
	}
	return ring.stride >= WQE_MAX_STRIDE && !card->sw.srq_512 ? STATUS_BAD_PARAM : STATUS_OK;
}

static void encode_tavor(const struct srq *srq, u16 available, u8 *box)
{
	const struct wq *ring = &srq->queue.ring;

	put32(box, TAVOR_SRQC_BASE_HIGH, ring->base >> 32);
	put(box, TAVOR_SRQC_UNITS, ring->stride / WQE_UNIT);
	put(box, TAVOR_SRQC_PD, ring->pd);
	put(box, TAVOR_SRQC_STATE, srq->queue.broken);
	put32(box, TAVOR_SRQC_LKEY, ring->lkey);
	put(box, TAVOR_SRQC_UAR, ring->uar);
	put(box, TAVOR_SRQC_AVAILABLE, available);
	put(box, TAVOR_SRQC_LIMIT, srq->limit);
}

static const struct format {
	size_t bytes;
	u8 (*decode)(struct card *card, const u8 *box, struct srq *srq);
	void (*encode)(const struct srq *srq, u16 available, u8 *box);
} formats[FAMILIES] = {
	[MEMFREE] = { SRQC_SIZE, decode_memfree, encode_memfree },
	[TAVOR] = { TAVOR_SRQC_SIZE, decode_tavor, encode_tavor },
};

void srq_free(void *item)
{
	struct srq *srq = item;

	free(srq->queue.slots);
	free(srq);
}

u8 srq_cmd_sw2hw(struct card *card, struct cmd *cmd)
{
	const struct format *format = &formats[family_of(card)->id];
	struct srq new = { .srqn = bits(cmd->mod, 23, 0), .queue.shared = true }, *srq;
	u32 index = icm_index(card, ICM_SRQ, new.srqn);
	u8 box[SRQC_SIZE], status;

	if (!cmd_read(card, cmd, box, format->bytes))
		return STATUS_BAD_PARAM;
	if (map_get(&card->srqs, index)) {
		violation(card, srq_state, "the context of SRQ %#x is in use", new.srqn);
		return STATUS_BAD_RES_STATE;
	}
	status = format->decode(card, box, &new) ?: icm_claim(card, ICM_SRQ, new.srqn);
	if (status)
		return status;
	status = wq_claim(card, &new.queue.ring);
	if (status)
		goto err_release_context;
	srq = malloc(sizeof(*srq));
	if (!srq || !map_set(&card->srqs, index, srq)) {
		status = STATUS_INTERNAL;
		goto err_free;
	}
	*srq = new;
	return STATUS_OK;

err_free:
	free(srq);
	dbrec_release(card, new.queue.ring.uar, new.queue.ring.record);
err_release_context:
	icm_release(card, ICM_SRQ, new.srqn);
	return status;
}

static u8 reply_context(struct card *card, const struct cmd *cmd, const struct srq *srq)
{
	const struct format *format = &formats[family_of(card)->id];
	int available = rq_available(card, &srq->queue);
	u8 box[SRQC_SIZE] = {};

	format->encode(srq, MAX(available, 0), box);
	return cmd_reply(card, cmd, box, format->bytes);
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
	srq_free(srq);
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
	if (cmd->in > (in_tavor_mode(card) ? UINT16_MAX : srq->queue.ring.size))
		return STATUS_BAD_PARAM;
	srq->limit = cmd->in;
	return STATUS_OK;
}
