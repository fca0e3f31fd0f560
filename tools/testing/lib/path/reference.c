// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The reference CQ. Its numbers are read off the PRM layouts, and not shared with the driver. */
#include <endian.h>
#include <string.h>

#include "reference.h"

bool entry_is_error(const struct entry *entry)
{
	return entry->word[KIND] >= RECV_ERROR;
}

static uint32_t entry_qpn(const struct entry *entry)
{
	return entry->word[QPN] & 0xffffff;
}

bool entry_is_send(const struct entry *entry)
{
	return entry->word[KIND] >> (entry_is_error(entry) ? 24 : 23) & 1;
}

static enum ibv_wc_status status_of(uint32_t syndrome)
{
	/* Verbs number their errors in the card's order, from 1 and without its gaps. */
	if (syndrome >= 0x01 && syndrome <= 0x06)
		return IBV_WC_LOC_LEN_ERR + syndrome - 0x01;
	if (syndrome >= 0x10 && syndrome <= 0x16)
		return IBV_WC_BAD_RESP_ERR + syndrome - 0x10;
	if (syndrome >= 0x20 && syndrome <= 0x24)
		return IBV_WC_LOC_RDD_VIOL_ERR + syndrome - 0x20;
	return IBV_WC_GENERAL_ERR;
}

static enum ibv_wc_opcode send_opcode(uint32_t operation)
{
	switch (operation) {
	case 0x08:
	case 0x09:
		return IBV_WC_RDMA_WRITE;
	case 0x10:
		return IBV_WC_RDMA_READ;
	case 0x11:
		return IBV_WC_COMP_SWAP;
	case 0x12:
		return IBV_WC_FETCH_ADD;
	case 0x18:
		return IBV_WC_BIND_MW;
	default:
		return IBV_WC_SEND;
	}
}

static void decode(const struct entry *entry, struct ibv_wc *wc)
{
	const uint32_t *word = entry->word, operation = word[KIND] >> 24 & 0x1f;
	const bool write_imm = operation == 0x09 || operation == 0x0b;

	*wc = (struct ibv_wc){ .qp_num = entry_qpn(entry), .byte_len = word[BYTES] };
	if (entry_is_error(entry)) {
		wc->status = status_of(word[IMMEDIATE] >> 24);
		wc->vendor_err = word[IMMEDIATE] >> 16 & 0xff;
		return;
	}
	if (entry_is_send(entry)) {
		wc->opcode = send_opcode(operation);
		wc->wc_flags = operation == 0x09 || operation == 0x0b ? IBV_WC_WITH_IMM : 0;
		if (operation == 0x11 || operation == 0x12)
			wc->byte_len = 8;
		return;
	}
	wc->opcode = write_imm ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV;
	if (write_imm || operation == 0x03 || operation == 0x05)
		wc->wc_flags |= IBV_WC_WITH_IMM;
	if (word[ROUTE] & 1 << 23)
		wc->wc_flags |= IBV_WC_GRH;
	if (word[ROUTE] & 1 << 24 && word[KIND] >> 29 == 3 &&
	    (word[CHECKSUM] & word[SOURCE]) >> 24 == 0xff)
		wc->wc_flags |= IBV_WC_IP_CSUM_OK;
	wc->imm_data = htobe32(word[IMMEDIATE]);
	wc->src_qp = word[SOURCE] & 0xffffff;
	wc->slid = word[ROUTE] & 0xffff;
	wc->dlid_path_bits = word[ROUTE] >> 16 & 0x7f;
	wc->sl = word[ROUTE] >> 28;
}

void ref_trim(struct ibv_wc *wc)
{
	struct ibv_wc was = *wc;

	memset(wc, 0, sizeof(*wc));
	wc->wr_id = was.wr_id;
	wc->status = was.status;
	wc->vendor_err = was.vendor_err;
	wc->qp_num = was.qp_num;
	if (was.status)
		return;
	wc->opcode = was.opcode;
	wc->wc_flags = was.wc_flags;
	if (was.opcode != IBV_WC_SEND && was.opcode != IBV_WC_RDMA_WRITE &&
	    was.opcode != IBV_WC_BIND_MW)
		wc->byte_len = was.byte_len;
	if (!(was.opcode & IBV_WC_RECV)) {
		wc->wc_flags &= ~IBV_WC_IP_CSUM_OK;
		return;
	}
	if (was.wc_flags & IBV_WC_WITH_IMM)
		wc->imm_data = was.imm_data;
	wc->src_qp = was.src_qp;
	wc->slid = was.slid;
	wc->dlid_path_bits = was.dlid_path_bits;
	wc->sl = was.sl;
}

static struct ref_queue *queue_of(struct reference *ref, const struct entry *entry)
{
	for (struct ref_qp *qp = ref->qps; qp < ref->qps + REF_QPS; qp++)
		if (qp->qpn == entry_qpn(entry))
			return qp->queue[entry_is_send(entry)];
	return NULL;
}

/* The place in @queue of the request that @entry completes, or -1. */
static int place_of(const struct reference *ref, const struct ref_queue *queue,
		    const struct entry *entry)
{
	bool send = entry_is_send(entry);
	uint32_t address = entry->word[ADDRESS];

	if (!queue)
		return -1;
	/* Some firmware places a failed receive in the last slot just below the ring. */
	if (!send && entry_is_error(entry) && address > UINT32_MAX - queue->stride)
		address = (queue->slots - 1) * queue->stride;
	for (uint32_t i = 0; i < queue->count; i++)
		if (address - queue->requests[i].address < queue->stride)
			return !i || send || queue->shared || ref->receives_may_skip ? (int)i : -1;
	return -1;
}

/* A request takes those before it along, except from an SRQ. */
static void retire(struct ref_queue *queue, int place)
{
	int first = queue->shared ? place : 0;

	memmove(&queue->requests[first], &queue->requests[place + 1],
		(queue->count - place - 1) * sizeof(queue->requests[0]));
	queue->count -= place + 1 - first;
}

bool ref_next_is_stray(struct reference *ref)
{
	return place_of(ref, queue_of(ref, ref->entries), ref->entries) < 0;
}

/* In Tavor mode an error entry goes on to the next request, while its count of doorbells lasts. */
static bool goes_on(const struct ref_queue *queue, uint32_t place, struct entry *entry)
{
	const struct ref_request *next = &queue->requests[place + 1];

	if (!entry_is_error(entry) || queue->shared || place + 1 == queue->count ||
	    queue->requests[place].broken || (next->doorbell && !(uint16_t)entry->word[IMMEDIATE]))
		return false;
	entry->word[ADDRESS] = next->address;
	entry->word[IMMEDIATE] = (entry->word[IMMEDIATE] & 0xffffff) - next->doorbell;
	entry->word[IMMEDIATE] |= 0x05 << 24;
	return true;
}

bool ref_take(struct reference *ref, struct ibv_wc *wc)
{
	const struct entry entry = ref->entries[0];
	struct ref_queue *queue = queue_of(ref, &entry);
	int place = place_of(ref, queue, &entry);

	if (place < 0 || !ref->tavor || !goes_on(queue, place, ref->entries))
		memmove(ref->entries, ref->entries + 1, --ref->waiting * sizeof(entry));
	if (place < 0)
		return false;
	decode(&entry, wc);
	if (ref->tavor)
		wc->wc_flags &= ~IBV_WC_IP_CSUM_OK;
	wc->wr_id = queue->requests[place].id;
	retire(queue, place);
	return true;
}

void ref_clean(struct reference *ref, struct ref_qp *qp)
{
	uint32_t kept = 0;

	for (struct entry *entry = ref->entries; entry < ref->entries + ref->waiting; entry++) {
		struct ref_queue *queue = queue_of(ref, entry);
		int place = place_of(ref, queue, entry);

		if (entry_qpn(entry) != qp->qpn)
			ref->entries[kept++] = *entry;
		else if (place >= 0 && queue->shared)
			retire(queue, place);
	}
	ref->waiting = kept;
	for (int send = 0; send < 2; send++)
		if (qp->queue[send] && !qp->queue[send]->shared)
			qp->queue[send]->count = 0;
}
