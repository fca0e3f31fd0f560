// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Datagrams: UD QPs, the special QPs with their raw sends, and multicast. */
#include "transport/mgm.h"
#include "transport/qp.h"

#define VECTOR_LAST_GID_WORD	0x1c
#define UD_QPN			FIELD(0x30, 23, 0)
#define UD_QKEY			0x34
#define QKEY_CONTROLLED		BIT(31)
#define QKEY_GSI		0x80010000

#define MLX_SL			FIELD(0x08, 11, 8)
#define MLX_KEEP_SLID		FIELD(0x08, 16, 16)
#define MLX_VL15		FIELD(0x08, 17, 17)
#define MLX_DLID		FIELD(0x0c, 31, 16)

static bool is_multicast(u16 lid)
{
	return lid >= PORT_LID_MULTICAST && lid != PORT_LID_PERMISSIVE;
}

static bool address_is_usable(struct qp *qp, const u8 *address)
{
	u32 port = get(address, ADDRESS_PORT), gid_index = get(address, ADDRESS_GID_INDEX);

	if (get(address, ADDRESS_PD) != qp->pd ||
	    (qp->card->hca.check_ud_port && port != qp->attr.port->number))
		return false;
	if (!get(address, ADDRESS_GLOBAL) && get32(address, VECTOR_LAST_GID_WORD) != 2)
		violation(qp->card, address_vector, "QP %#x: no GRH, and the GID ends in %#x",
			  qp->qpn, get32(address, VECTOR_LAST_GID_WORD));
	if (get(address, ADDRESS_GLOBAL) && gid_index / port_gid_count(qp->card) + 1 != port)
		violation(qp->card, address_vector, "QP %#x: GID index %u on port %u", qp->qpn,
			  gid_index, port);
	return true;
}

static u8 build_ud(struct qp *qp, const struct send_wqe *wqe, struct packet *packet)
{
	u32 flags = get(wqe->raw, WQE_FLAGS), qkey = get32(wqe->raw, UD_QKEY);
	u8 grh[PACKET_GRH_SIZE], *payload;
	struct headers h;

	if (wqe->data.length > qp->attr.mtu)
		return SYNDROME_LOCAL_LENGTH;
	if (!address_is_usable(qp, wqe->vector))
		return SYNDROME_LOCAL_QP_OP;

	qp_address(qp, wqe->vector, &h, grh);
	h.opcode = PACKET_UD | (wqe->traits & PKT_IMM ? OP_SEND_ONLY_IMM : OP_SEND_ONLY);
	h.solicited = flags & WQE_SOLICITED;
	h.dest_qpn = get(wqe->raw, UD_QPN);
	h.psn = qp->req.next++;
	h.qkey = qkey & QKEY_CONTROLLED ? qp->attr.qkey : qkey;
	h.source_qpn = qp->qpn;
	h.immediate = get32(wqe->raw, WQE_IMMEDIATE);
	h.payload_length = wqe->data.length;
	payload = packet_build(packet, &h);
	if (!sg_gather(qp->card, qp->pd, &wqe->data, 0, payload, h.payload_length))
		return SYNDROME_LOCAL_PROT;

	if (!(flags & (WQE_IP_CHECKSUM | WQE_TCP_UDP_CHECKSUM)))
		return SYNDROME_NONE;
	if (qp->card->hca.checksum)
		checksum_insert(payload, h.payload_length, flags & WQE_IP_CHECKSUM,
				flags & WQE_TCP_UDP_CHECKSUM);
	else
		violation(qp->card, checksum_off, "QP %#x", qp->qpn);
	return SYNDROME_NONE;
}

/* Software has made the whole packet, with four bytes of any value in place of the ICRC. */
static u8 build_raw(struct qp *qp, const struct send_wqe *wqe, struct packet *packet)
{
	const struct port *port = qp->attr.port;
	const u8 *raw = wqe->raw;
	struct headers h;

	if (wqe->data.length > PACKET_MAX)
		return SYNDROME_LOCAL_LENGTH;
	packet->kind = PACKET_WIRE;
	packet->length = wqe->data.length;
	if (!sg_gather(qp->card, qp->pd, &wqe->data, 0, packet->bytes, packet->length))
		return SYNDROME_LOCAL_PROT;
	if (!packet_parse(packet, &h) || h.dlid != get(raw, MLX_DLID)) {
		violation(qp->card, raw_packet, "QP %#x: %u bytes for LID %#x, with LRH %016llx",
			  qp->qpn, packet->length, get(raw, MLX_DLID), get64(packet->bytes, 0));
		return SYNDROME_LOCAL_QP_OP;
	}
	packet_route(packet,
		     get(raw, MLX_VL15) ? PACKET_VL_MANAGEMENT : port->sl_to_vl[get(raw, MLX_SL)],
		     get(raw, MLX_KEEP_SLID) ? h.slid : source_lid(port, h.slid));
	return SYNDROME_NONE;
}

bool datagram_send(struct qp *qp, const struct send_wqe *wqe)
{
	bool raw = qp->type == QP_MLX, loops_back;
	u16 dlid = raw ? get(wqe->raw, MLX_DLID) : get(wqe->vector, ADDRESS_DLID);
	struct packet *packet = qp_reserve(qp, dlid, raw), copy;
	struct port *port = qp->attr.port;

	if (!packet)
		return false;
	qp->sq.fault = raw ? build_raw(qp, wqe, packet) : build_ud(qp, wqe, packet);
	if (qp->sq.fault)
		return true;

	/* No switch sends a multicast back to its source, so the port serves its own members. */
	loops_back = is_multicast(dlid) && port->state == PORT_ACTIVE;
	if (loops_back)
		copy = *packet;
	port_tx_commit(port, packet);
	sq_complete(qp, SYNDROME_NONE);
	if (loops_back)
		port->ops->receive(port, &copy);
	return true;
}

/* QP1 belongs to every partition of its port. Returns the P_Key's index, or -1. */
static int find_pkey(const struct port *port, u16 pkey)
{
	int found = -1;

	for (unsigned int i = 0; i < port_pkey_count(port->card); i++)
		if (pkeys_match(port->pkeys[i], pkey) && (found < 0 || port->pkeys[i] == pkey))
			found = i;
	return found;
}

static bool keys_admit(struct qp *qp, const struct headers *h, struct completion *completion)
{
	struct port *port = qp->attr.port;
	struct port_bad_key bad;
	int index;

	if (h->dest_qpn == 0)
		return true;
	if (h->dest_qpn == 1) {
		index = find_pkey(port, h->pkey);
		if (index < 0) {
			bad = bad_key(h, h->pkey);
			port_bad_pkey(port, &bad);
			return false;
		}
		completion->opcode = PACKET_UD | OP_SEND_ONLY_IMM;
		completion->immediate = index << 16;
	} else if (!qp_accepts_pkey(qp, h)) {
		return false;
	}

	if (h->qkey == (h->dest_qpn == 1 ? QKEY_GSI : qp->attr.qkey))
		return true;
	bad = bad_key(h, h->qkey);
	port_bad_qkey(port, &bad);
	return false;
}

static void deliver(struct port *port, u32 qpn, enum qp_type type, const struct headers *h)
{
	struct qp *qp = qp_find(port->card, qpn);
	struct completion completion;

	if (!qp || qp->type != type || qp->attr.port != port || !qp_receives(qp))
		return;
	completion = rq_describe(qp, h, PACKET_GRH_SIZE + h->payload_length);
	if (!keys_admit(qp, h, &completion))
		return;
	if (!qp_take_recv(qp)) {
		diag_count(port->card, DIAG_RQ_UD_DROPPED);
		return;
	}

	completion.syndrome = rq_scatter(qp, PACKET_GRH_SIZE, h->payload, h->payload_length);
	/* InfiniBand wants no error for this. The QP keeps the WQE for the next datagram. */
	if (completion.syndrome == SYNDROME_LOCAL_LENGTH && port->card->sw.long_datagram) {
		diag_count(port->card, DIAG_RQ_UD_DROPPED);
		return;
	}
	if (!completion.syndrome && h->grh)
		completion.syndrome = rq_scatter(qp, 0, h->grh, PACKET_GRH_SIZE);
	if (port->card->hca.checksum && type == QP_UD)
		checksum_verify(h->payload, h->payload_length, &completion);
	rq_complete(qp, &completion);
	if (completion.syndrome)
		qp_fail(qp);
	qp_settle(qp);
}

static void deliver_multicast(struct port *port, const struct headers *h)
{
	u32 qpns[MGM_MAX_QPS];
	unsigned int count;

	if (!h->grh || h->dest_qpn != PACKET_QPN_MULTICAST) {
		diag_count(port->card, DIAG_RQ_BAD_MULTICAST);
		return;
	}
	count = mgm_members(port->card, h->grh + GRH_DGID, qpns);
	for (unsigned int i = 0; i < count; i++)
		deliver(port, qpns[i], QP_UD, h);
}

void datagram_receive(struct port *port, const struct headers *h)
{
	const u32 *special = port->card->transport->special_qpn;

	if (is_multicast(h->dlid))
		deliver_multicast(port, h);
	else if (!port_is_addressed(port, h))
		return;
	else if (h->dest_qpn > 1)
		deliver(port, h->dest_qpn, QP_UD, h);
	else if (special[h->dest_qpn])
		deliver(port, special[h->dest_qpn] + port->number - 1, QP_MLX, h);
}

void datagram_receive_trap(struct port *port, const u8 *mad)
{
	struct headers h = {
		.dlid = port->lid,
		.opcode = PACKET_UD | OP_SEND_ONLY,
		.payload = mad,
		.payload_length = MAD_BYTES,
	};

	if (!port->card->dead)
		datagram_receive(port, &h);
}
