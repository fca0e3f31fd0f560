// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Between a QP and its port: addressing packets, waiting for room, and P_Keys. */
#include "core/card.h"
#include "fabric/packet.h"
#include "fabric/port.h"
#include "transport/qp.h"

#define PKEY_FULL_MEMBER	0x8000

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

void qp_wake_blocked(struct port *port)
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
	port_gid(port, get(address, ADDRESS_GID_INDEX), grh + GRH_SGID);
	memcpy(grh + GRH_DGID, address + ADDRESS_DGID, 16);
	h->grh = grh;
}

/* Without room it is not sent, and the requester's timer tries again. */
void send_marker(struct port *port, enum packet_kind kind, struct headers *h)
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
