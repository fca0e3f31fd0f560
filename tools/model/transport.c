// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Between QPs and ports: addressing packets, waiting for room, and finding a packet's QP. */
#include <stdlib.h>

#include "transport.h"

#define PKEY_FULL_MEMBER	0x8000

bool transport_create(struct card *card)
{
	card->transport = calloc(1, sizeof(*card->transport));
	if (!card->transport)
		return false;
	for (int i = 0; i < CARD_MAX_PORTS; i++)
		TAILQ_INIT(&card->transport->blocked[i]);
	return true;
}

void transport_reset(struct card *card)
{
	map_clear(&card->qps, qp_free);
	map_clear(&card->srqs, free);
	if (card->transport)
		memset(card->transport->special_qpn, 0, sizeof(card->transport->special_qpn));
}

void transport_destroy(struct card *card)
{
	free(card->transport);
}

void qp_unblock(struct qp *qp)
{
	if (qp->blocked_on)
		TAILQ_REMOVE(&qp->card->transport->blocked[qp->blocked_on->number - 1], qp,
			     blocked_link);
	qp->blocked_on = NULL;
}

/* Without room, the QP's job runs again when the port has some. */
struct packet *qp_reserve(struct qp *qp, u16 dlid, bool control)
{
	struct port *port = qp->attr.port;
	struct packet *packet = port_tx_reserve(port, dlid, control);

	if (!packet && qp->blocked_on != port) {
		qp_unblock(qp);
		qp->blocked_on = port;
		TAILQ_INSERT_TAIL(&qp->card->transport->blocked[port->number - 1], qp,
				  blocked_link);
	}
	return packet;
}

void transport_port_writable(struct port *port)
{
	struct qp *qp;

	while ((qp = TAILQ_FIRST(&port->card->transport->blocked[port->number - 1]))) {
		qp_unblock(qp);
		qp_kick(qp);
	}
}

void qp_address(const struct qp *qp, const u8 *address, struct headers *h, u8 *grh)
{
	const struct port *port = qp->attr.port;

	*h = (struct headers) {
		.dlid = get(address, ADDRESS_DLID),
		.slid = source_lid(port, get(address, ADDRESS_PATH_BITS)),
		.sl = get(address, ADDRESS_SL),
		.vl = port->sl_to_vl[get(address, ADDRESS_SL)],
		.migrated = qp->migration == PATH_MIGRATED,
		.pkey = port->pkeys[qp->attr.pkey_index],
		.dest_qpn = qp->attr.remote_qpn,
	};
	if (!get(address, ADDRESS_GLOBAL))
		return;
	packet_make_grh(grh, get(address, ADDRESS_CLASS_FLOW), get(address, ADDRESS_HOP_LIMIT));
	port_gid(port, get(address, ADDRESS_GID_INDEX) % PORT_GIDS, grh + GRH_SGID);
	memcpy(grh + GRH_DGID, address + ADDRESS_DGID, 16);
	h->grh = grh;
}

/* Without room it is not sent, and the requester's timer tries again. */
static void send_marker(struct port *port, enum packet_kind kind, struct headers *h)
{
	struct packet *packet = port_tx_reserve(port, h->dlid, true);

	if (!packet)
		return;
	h->opcode = PACKET_UD | OP_SEND_ONLY;
	packet_build(packet, h);
	packet->kind = kind;
	port_tx_commit(port, packet);
}

void qp_send_probe(struct qp *qp)
{
	u8 grh[PACKET_GRH_SIZE];
	struct headers h;

	qp_address(qp, qp->attr.path, &h, grh);
	h.source_qpn = qp->qpn;
	h.psn = qp->req.epoch;
	send_marker(qp->attr.port, PACKET_PROBE, &h);
}

/* All that was sent before the probe has been handled. Echoes it unless a response is yet to go. */
static void receive_probe(struct port *port, const struct headers *h)
{
	struct qp *qp = port->card->dead ? NULL : qp_find(port->card, h->dest_qpn);
	struct headers echo = { .dlid = h->slid, .dest_qpn = h->source_qpn, .psn = h->psn };

	if (!qp || qp->suspended || qp->attr.remote_qpn != h->source_qpn || !responder_busy(qp))
		send_marker(port, PACKET_ECHO, &echo);
}

bool pkeys_match(u16 a, u16 b)
{
	u16 partition = a & ~PKEY_FULL_MEMBER;

	return partition && partition == (b & ~PKEY_FULL_MEMBER) && (a | b) & PKEY_FULL_MEMBER;
}

struct port_bad_key bad_key(const struct headers *h, u32 key)
{
	return (struct port_bad_key) {
		.key = key,
		.source_qpn = h->source_qpn,
		.dest_qpn = h->dest_qpn,
		.slid = h->slid,
		.dlid = h->dlid,
		.sl = h->sl,
	};
}

bool qp_accepts_pkey(struct qp *qp, const struct headers *h)
{
	struct port_bad_key bad;

	if (pkeys_match(qp->attr.port->pkeys[qp->attr.pkey_index], h->pkey))
		return true;
	bad = bad_key(h, h->pkey);
	port_bad_pkey(qp->attr.port, &bad);
	return false;
}

static bool came_by(const u8 *path, const struct port *port, const struct headers *h)
{
	return get(path, ADDRESS_PORT) == port->number && get(path, ADDRESS_DLID) == h->slid;
}

/* Follows the peer's migration state. False if the packet is not from the QP's peer. */
static bool follow_path(struct qp *qp, const struct port *port, const struct headers *h)
{
	if (qp->migration == PATH_ARMED && h->migrated &&
	    !(came_by(qp->attr.alt_path, port, h) && qp_migrate(qp))) {
		event_queue(qp->card, EVENT_MIGRATION_FAILED, qp->qpn);
		return false;
	}
	if (!came_by(qp->attr.path, port, h))
		return false;
	if (qp->migration == PATH_REARM && !h->migrated && qp->state != QP_RTR)
		qp->migration = PATH_ARMED;
	return true;
}

static void receive_connected(struct port *port, struct qp *qp, const struct headers *h)
{
	u8 service = qp->type == QP_RC ? PACKET_RC : PACKET_UC;

	if (!qp_is_connected(qp) || (h->opcode & PACKET_SERVICE) != service ||
	    !port_is_addressed(port, h) || !follow_path(qp, port, h) || !qp_accepts_pkey(qp, h))
		return;
	if (h->traits & PKT_RESPONSE)
		requester_receive(qp, h);
	else
		responder_receive(qp, h);
}

void transport_receive(struct port *port, const struct packet *packet)
{
	struct card *card = port->card;
	struct headers h;
	struct qp *qp;

	if (!packet_parse(packet, &h))
		return;
	if (packet->kind == PACKET_PROBE) {
		receive_probe(port, &h);
		return;
	}
	if (card->dead || card->state != CARD_OPEN)
		return;
	if (packet->kind == PACKET_WIRE) {
		/* QP0 and VL15 go only with each other. */
		if (h.vl == PACKET_VL_MANAGEMENT ? h.dest_qpn : !h.dest_qpn)
			return;
		if (h.traits & PKT_DETH) {
			datagram_receive(port, &h);
			return;
		}
	}

	qp = qp_find(card, h.dest_qpn);
	if (!qp || !qp_receives(qp))
		return;
	if (packet->kind == PACKET_ECHO)
		requester_echo(qp, h.psn);
	else
		receive_connected(port, qp, &h);
	qp_settle(qp);
}
