// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds QP contexts, WQEs and doorbells for the tests of the transport. */
#include "endpoint.h"
#include "fabric/port.h"
#include "memory/dbrec.h"
#include "util/engine.h"

#define LOG_WQES	6
#define LOG_STRIDE	3	/* in units of 16 bytes */
#define LOG_CQES	9
#define SENTINEL	0x100

static u8 *slot(u8 *ring, u32 counter)
{
	return ring + counter % ENDPOINT_WQES * ENDPOINT_STRIDE;
}

static void receives_init(struct receives *queue, struct host *host, enum dbrec_type type,
			  u32 number)
{
	*queue = (struct receives) {
		.host = host,
		.number = number,
		.shared = type == DBREC_SRQ,
		.record = host_record(host, type, number),
		.ring = host_alloc(host, ENDPOINT_WQES * ENDPOINT_STRIDE),
	};
	for (u32 i = 0; i < ENDPOINT_WQES; i++)
		put32(slot(queue->ring, i), 0,
		      host_address(host, slot(queue->ring, i + 1)) | host->tavor);
}

void receives_describe_srq(struct receives *srq, struct host *host, u32 srqn)
{
	receives_init(srq, host, DBREC_SRQ, srqn);
	if (host->tavor) {
		put32(host->inbox, 0x00, host_address(host, srq->ring) >> 32);
		put32(host->inbox, 0x04, ENDPOINT_STRIDE / 16);
		put32(host->inbox, 0x08, HOST_PD);
		put32(host->inbox, 0x0c, host->key);
		put32(host->inbox, 0x10, HOST_UAR);
		return;
	}
	put32(host->inbox, 0x00, LOG_WQES << 24 | srqn);
	put32(host->inbox, 0x04, host->key);
	put32(host->inbox, 0x08, srq->record);
	put32(host->inbox, 0x0c, LOG_STRIDE << 29 | HOST_UAR);
	put64(host->inbox, 0x10, host_address(host, srq->ring));
	put32(host->inbox, 0x18, 1 << 24 | HOST_PD);
}

void endpoint_init(struct endpoint *ep, struct host *host, enum service service, u32 qpn)
{
	const u32 all_rights = 7 << 13, four_reads = 2 << 21;
	u8 *c = ep->context;

	*ep = (struct endpoint) {
		.host = host,
		.qpn = qpn,
		.service = service,
		.data = host_alloc(host, ENDPOINT_DATA),
		.sq = host_alloc(host, ENDPOINT_WQES * ENDPOINT_STRIDE),
		.vectors = host_alloc(host, ENDPOINT_WQES * 32),
		.sq_record = host_record(host, DBREC_SEND, qpn),
	};
	ep->address = host_address(host, ep->data);
	host_create_cq(host, &ep->cq, LOG_CQES);
	receives_init(&ep->rq, host, DBREC_RECV, qpn);

	put32(c, 0x00, service << 16 | 3 << 11);
	put(c, CTX_MTU, 3);
	put(c, CTX_LOG_MAX_MESSAGE, 31);
	put32(c, 0x0c, HOST_UAR);
	put(c, CTX_PORT, 1);
	put(c, CTX_RNR_RETRIES, 7);
	put(c, CTX_TIMEOUT, 10);
	put(c, CTX_PD, HOST_PD);
	put32(c, 0x68, ep->address >> 32);
	put32(c, 0x6c, host->key);
	put32(c, 0x70, all_rights | four_reads);
	put(c, CTX_RETRIES, 7);
	put(c, CTX_SEND_PSN, ENDPOINT_PSN);
	put(c, CTX_SEND_CQN, ep->cq.number);
	put32(c, 0x90, all_rights | four_reads | 1 << 3);
	put(c, CTX_RECV_PSN, ENDPOINT_PSN);
	put(c, CTX_RNR_TIMER, 14);
	put32(c, 0x98, host->ddr + HOST_ICM_RDBS + qpn % 2048 * 4 * 32);
	put32(c, 0x9c, ep->cq.number);
	put(c, CTX_QKEY, ENDPOINT_QKEY);
	if (host->tavor)
		return;
	put(c, 0x08, 23, 0, (LOG_WQES << 3 | LOG_STRIDE) * 0x10100);
	put32(c, 0x80, host_address(host, ep->sq));
	put32(c, 0x84, ep->sq_record);
	put32(c, 0xa0, host_address(host, ep->rq.ring));
	put32(c, 0xa4, ep->rq.record);
}

void endpoint_use_srq(struct endpoint *ep, const struct receives *srq)
{
	put(ep->context, CTX_RIC, 1);
	put32(ep->context, 0xac, 1 << 24 | srq->number);
}

u16 endpoint_lid(const struct endpoint *ep)
{
	return card_port(ep->host->card, get(ep->context, CTX_PORT))->lid;
}

void endpoint_pair(struct endpoint *a, struct endpoint *b)
{
	put(a->context, CTX_REMOTE_QPN, b->qpn);
	put(a->context, CTX_DLID, endpoint_lid(b));
	put(b->context, CTX_REMOTE_QPN, a->qpn);
	put(b->context, CTX_DLID, endpoint_lid(a));
}

unsigned int endpoint_modify(struct endpoint *ep, u16 opcode, u32 options)
{
	put32(ep->host->inbox, 0, options);
	memcpy(ep->host->inbox + 8, ep->context, sizeof(ep->context));
	return host_command(ep->host, opcode, opcode == CMD_2RST_QP ? 2 : 0, ep->qpn);
}

unsigned int endpoint_raise(struct endpoint *ep, unsigned int state)
{
	static const u16 steps[] = { CMD_RST2INIT_QP, CMD_INIT2RTR_QP, CMD_RTR2RTS_QP };
	unsigned int status = 0;

	for (unsigned int i = 0; i < state && !status; i++)
		status = endpoint_modify(ep, steps[i], 0);
	return status;
}

const u8 *endpoint_query(struct endpoint *ep)
{
	return host_command(ep->host, CMD_QUERY_QP, 0, ep->qpn) ? NULL : ep->host->outbox + 8;
}

void endpoint_address(const struct endpoint *ep, const struct endpoint *to, u8 segment[48])
{
	memset(segment, 0, 48);
	put32(segment, 0x00, get(ep->context, CTX_PORT) << 24 | HOST_PD);
	put32(segment, 0x04, endpoint_lid(to));
	put32(segment, 0x1c, 2);
	put32(segment, 0x20, to->qpn);
	put32(segment, 0x24, ENDPOINT_QKEY);
}

static u8 *put_pieces(u8 *at, const struct endpoint *ep, const struct piece *pieces)
{
	for (int i = 0; i < 3 && pieces[i].length; i++, at += 16) {
		put32(at, 0, pieces[i].length);
		put32(at, 4, pieces[i].key ?: ep->host->key);
		put64(at, 8, ep->address + pieces[i].offset);
	}
	return at;
}

static u8 *put_headers(u8 *at, const struct endpoint *ep, const struct work *work)
{
	size_t given = work->opcode == BIND ? 32 : 48;

	if (work->segment && work->opcode != BIND && ep->host->tavor) {
		u8 *vector = ep->vectors + ep->built % ENDPOINT_WQES * 32;

		memcpy(vector, work->segment, 32);
		put32(at, 0x04, ep->host->key);
		put64(at, 0x08, host_address(ep->host, vector));
		return mempcpy(at + 32, work->segment + 32, 16);
	}
	if (work->segment)
		return mempcpy(at, work->segment, given);
	if (work->opcode == NOP || work->opcode == SEND || work->opcode == SEND_IMM)
		return at;
	put64(at, 0, work->remote);
	put32(at, 8, work->rkey ?: ep->host->key);
	if (work->opcode != COMPARE_SWAP && work->opcode != FETCH_ADD)
		return at + 16;
	put64(at, 16, work->swap_add);
	put64(at, 24, work->compare);
	return at + 32;
}

u8 *endpoint_wqe(const struct endpoint *ep, u32 counter)
{
	return slot(ep->sq, counter);
}

u8 *endpoint_build(struct endpoint *ep, const struct work *work)
{
	u8 *wqe = endpoint_wqe(ep, ep->built), *before = endpoint_wqe(ep, ep->built - 1);
	u8 *at = put_headers(wqe + 16, ep, work);
	const struct piece *first = work->pieces;
	u32 units;

	put32(wqe, 0x08, (work->quiet ? 0 : 8) | work->flags | (ep->service != MLX));
	put32(wqe, 0x0c, work->immediate);
	if (work->is_inline) {
		put32(at, 0, 1U << 31 | first->length);
		at = mempcpy(at + 4, ep->data + first->offset, first->length);
	} else {
		at = put_pieces(at, ep, work->pieces);
	}

	units = howmany(at - wqe, 16);
	if (ep->host->tavor)
		put64(wqe, 0, 0);
	put32(before, 0, host_address(ep->host, wqe) | work->opcode);
	put32(before, 4,
	      (!ep->host->tavor || ep->built == ep->rung) << 7 | work->fence << 6 | units);
	if (ep->built++ == ep->rung) {
		ep->doorbell[0] = work->fence << 5 | work->opcode;
		ep->doorbell[1] = ep->qpn << 8 | units;
	}
	return wqe;
}

void endpoint_ring(struct endpoint *ep)
{
	u32 batch = (ep->built - ep->rung) << 24 | (u16)ep->rung << 8;

	if (ep->host->tavor)
		batch = host_address(ep->host, endpoint_wqe(ep, ep->rung));
	host_set_record(ep->host, ep->sq_record, (u16)ep->built);
	host_doorbell(ep->host, 0x10, batch | ep->doorbell[0], ep->doorbell[1]);
	ep->rung = ep->built;
}

void endpoint_post(struct endpoint *ep, const struct work *work)
{
	endpoint_build(ep, work);
	endpoint_ring(ep);
	engine_run(ep->host->engine);
}

u8 *receives_build(struct receives *queue, const struct endpoint *ep, const struct piece *pieces)
{
	u8 *before = slot(queue->ring, queue->posted - 1), *wqe = slot(queue->ring, queue->posted);
	u8 *end = put_pieces(wqe + 16, ep, pieces);
	u32 units = queue->shared ? 0 : (end - wqe) / 16;

	if (queue->posted++ == queue->rung)
		queue->doorbell = host_address(queue->host, wqe) | units;
	if (!queue->host->tavor) {
		put64(end, 0, SENTINEL);
		return wqe;
	}
	if (queue->shared)
		put64(end, 0, 1);
	put32(wqe, 4, 0x80);
	put32(before, 4, 0x80 | units);
	return wqe;
}

void receives_ring(struct receives *queue)
{
	if (queue->host->tavor)
		host_doorbell(queue->host, 0x18, queue->doorbell,
			      queue->number << 8 | (u8)(queue->posted - queue->rung));
	else
		host_set_record(queue->host, queue->record, (u16)queue->posted);
	queue->rung = queue->posted;
}

u8 *receives_post(struct receives *queue, const struct endpoint *ep, const struct piece *pieces)
{
	u8 *wqe = receives_build(queue, ep, pieces);

	receives_ring(queue);
	return wqe;
}

u8 *endpoint_receive(struct endpoint *ep, u32 offset, u32 length)
{
	return receives_post(&ep->rq, ep, PIECES({ offset, length, 0 }));
}
