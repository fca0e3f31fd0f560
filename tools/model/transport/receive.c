// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds an arriving packet's QP, and hands it to the requester or the responder. */
#include "queues/eq.h"
#include "transport/qp.h"

/* All that was sent before the probe has been handled. Echoes it unless a response is yet to go. */
static void receive_probe(struct port *port, const struct headers *h)
{
	struct qp *qp = port->card->dead ? NULL : qp_find(port->card, h->dest_qpn);
	struct headers echo = { .dlid = h->slid, .dest_qpn = h->source_qpn, .psn = h->psn };

	if (!qp || qp->suspended || qp->attr.remote_qpn != h->source_qpn || !responder_busy(qp))
		send_marker(port, PACKET_ECHO, &echo);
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
