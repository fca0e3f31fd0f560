// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Two connected QPs under any WQEs, doorbells, transitions and incoming packets, on a lossy cable.
 * Whatever they are given, the model must survive and its send counters must stay in order.
 */
#include <stdlib.h>

#include "core/cmd.h"
#include "endpoint.h"
#include "input.h"
#include "transport/qp.h"

#define MAX_STEPS	100
#define MAX_PIECE	0x1000

struct side {
	struct endpoint ep;
	struct receives srq;
	struct receives *receives;
	u32 key;		/* to the endpoint's data alone, which keeps every message short */
	u32 window;
};

static void scribble(struct input *in, u8 *memory, size_t size)
{
	for (u32 count = take(in, 1); count > 0xc0; count -= 0x10) {
		size_t offset = take(in, 1) % size;

		memory[offset] ^= take(in, 1);
	}
}

static void take_pieces(struct input *in, const struct side *side, struct piece *pieces)
{
	for (u32 i = take(in, 1) % 3 + 1; i--;) {
		u32 length = take(in, 2);

		pieces[i] = (struct piece){ length, length & 0x8000 ? 8 : length % MAX_PIECE,
					    side->key };
	}
}

static void build_send(struct input *in, struct side *side, const struct side *peer)
{
	static const u8 opcodes[] = {
		SEND, SEND_IMM, WRITE, WRITE_IMM, READ, FETCH_ADD, COMPARE_SWAP, NOP, BIND
	};
	struct endpoint *ep = &side->ep;
	u8 choice = take(in, 1), segment[48] = {};
	struct work work = {
		.opcode = opcodes[choice % ARRAY_SIZE(opcodes)],
		.fence = choice >= 0xe0,
		.rkey = peer->key,
		.immediate = endpoint_lid(&peer->ep) << 16,
	};

	work.flags = take(in, 1);
	work.remote = peer->ep.address + take(in, 1) * 4;
	take_pieces(in, side, work.pieces);
	work.is_inline = work.flags >= 0xc0 && work.pieces[0].length <= 60;
	if (work.opcode == BIND) {
		put32(segment, 0x08, side->window);
		put32(segment, 0x0c, side->key);
		put64(segment, 0x10, ep->address);
		work.segment = segment;
	} else if (ep->service == UD) {
		endpoint_address(ep, &peer->ep, segment);
		work.segment = segment;
	}
	scribble(in, endpoint_build(ep, &work), ENDPOINT_STRIDE);
}

/* Well formed and near the expected PSN, until it is scribbled on. */
static void take_packet(struct input *in, struct side *to, const struct side *from,
			struct packet *packet)
{
	const struct qp *qp = qp_find(to->ep.host->card, to->ep.qpn);
	u8 grh[PACKET_GRH_SIZE] = {}, choice = take(in, 1);
	struct headers h = {
		.slid = endpoint_lid(&from->ep),
		.dlid = choice >= 0xf0 ? PORT_LID_MULTICAST : endpoint_lid(&to->ep),
		.grh = choice & 1 ? grh : NULL,
		.ack_request = choice & 2,
		.migrated = choice & 4,
		.pkey = 0xffff,
		.dest_qpn = to->ep.service == MLX ? 1 : to->ep.qpn,
		.qkey = to->ep.service == MLX ? 0x80010000 : ENDPOINT_QKEY,
		.rkey = to->key,
		.va = to->ep.address,
	};
	u8 *payload;

	port_gid(card_port(to->ep.host->card, 1), 0, grh + GRH_DGID);
	h.opcode = take(in, 1);
	h.syndrome = take(in, 1);
	h.payload_length = choice & 8 ? ENDPOINT_MTU : take(in, 1);
	h.dma_length = choice & 16 ? h.payload_length : take(in, 2);
	if (qp)
		h.psn = packet_traits(h.opcode) & PKT_RESPONSE ? qp->req.unacked : qp->resp.psn;
	h.psn += (int8_t)take(in, 1) / 16;
	payload = packet_build(packet, &h);
	/* The start of an IPoIB frame that is as long as the packet */
	put32(payload, 0, choice & 32 ? 0x86dd0000 : 0x08000000);
	put32(payload, 4, (choice & 32 ? 0x6000 : 0x4500) << 16 | (u16)(h.payload_length - 4));
	scribble(in, packet->bytes, packet->length);
}

static void modify(struct input *in, struct endpoint *ep)
{
	static const u16 opcodes[] = {
		CMD_RST2INIT_QP, CMD_INIT2INIT_QP, CMD_INIT2RTR_QP, CMD_RTR2RTS_QP, CMD_RTS2RTS_QP,
		CMD_RTS2SQD_QP, CMD_SQD2SQD_QP, CMD_SQD2RTS_QP, CMD_SQERR2RTS_QP, CMD_2ERR_QP,
		CMD_2RST_QP, CMD_QUERY_QP, CMD_SUSPEND_QP, CMD_UNSUSPEND_QP,
	};
	u16 opcode = opcodes[take(in, 1) % ARRAY_SIZE(opcodes)];
	u32 options = take(in, 2);

	scribble(in, ep->context, sizeof(ep->context));
	/* endpoint_lid() needs a port that exists. */
	put(ep->context, CTX_PORT, 1);
	endpoint_modify(ep, opcode, options);
}

static void step(struct input *in, u8 kind, struct side *side, struct side *peer)
{
	struct endpoint *ep = &side->ep;
	struct port *port = card_port(ep->host->card, 1);
	struct work raw = { .opcode = SEND, .pieces[0].key = side->key };
	struct piece pieces[3] = {};
	struct packet packet = {};

	switch (kind % 16) {
	case 0 ... 3:
		build_send(in, side, peer);
		scribble(in, (u8 *)ep->doorbell, sizeof(ep->doorbell));
		endpoint_ring(ep);
		break;
	case 4 ... 5:
		build_send(in, side, peer);
		break;
	case 6 ... 7:
		take_pieces(in, side, pieces);
		scribble(in, receives_build(side->receives, ep, pieces), ENDPOINT_STRIDE);
		scribble(in, (u8 *)&side->receives->doorbell, sizeof(side->receives->doorbell));
		if (kind % 2)
			receives_ring(side->receives);
		break;
	case 8 ... 10:
		take_packet(in, side, peer, &packet);
		transport_receive(port, &packet);
		break;
	case 11:
		/* What a special QP gathers must be a packet. */
		take_packet(in, peer, side, &packet);
		memcpy(ep->data, packet.bytes, packet.length);
		raw.immediate = (u32)packet_dlid(&packet) << 16;
		raw.pieces[0].length = packet.length;
		endpoint_post(ep, &raw);
		break;
	case 12:
		modify(in, ep);
		break;
	case 13:
		port->cable.loss.mode = LOSS_EVERY;
		port->cable.loss.amount = take(in, 1) % 8 + 1;
		scribble(in, ep->host->records, 64);
		break;
	case 14:
		engine_advance(ep->host->engine, ENDPOINT_TIMEOUT);
		break;
	default:
		rt_sched_step(engine_scheduler(ep->host->engine));
	}
}

static void check(const struct endpoint *ep)
{
	const struct qp *qp = qp_find(ep->host->card, ep->qpn);
	const struct send_queue *sq = qp ? &qp->sq : NULL;

	if (sq && (sq->done > sq->cursor || sq->cursor > sq->started || sq->started > sq->posted ||
		   sq->posted - sq->done > sq->ring.size || qp->req.reads > sq->ring.size))
		abort();
}

static void set_up(struct side *side, struct host *host, u8 choice)
{
	static const enum service services[] = { RC, RC, RC, RC, UC, UD, UD, MLX };
	enum service service = services[choice % 8];
	struct endpoint *ep = &side->ep;

	card_set_log(host->card, NULL);
	host->card->hca.checksum = choice & 8;
	host->card->sw.error_entries = choice % 3;
	if (service == MLX)
		host_command(host, CMD_CONF_SPECIAL_QP, 1, HOST_FIRST_QPN);
	endpoint_init(ep, host, service, HOST_FIRST_QPN);
	side->key = host_region(host, ep->data, ep->address, ENDPOINT_DATA, HOST_PD,
				HOST_ALL_RIGHTS);
	side->window = host_window(host, HOST_PD) + (host->tavor ? BIT(24) : 1);
	side->receives = &ep->rq;
	if (choice & 16) {
		receives_describe_srq(&side->srq, host, HOST_FIRST_SRQN);
		host_command(host, CMD_SW2HW_SRQ, 0, HOST_FIRST_SRQN);
		endpoint_use_srq(ep, &side->srq);
		side->receives = &side->srq;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input in = { data, size };
	u8 choice = take(&in, 1);
	struct rig *rig = rig_open(choice & 64 ? "compat" : choice & 32 ? "sinai" : "arbel");
	struct side sides[2];

	for (int i = 0; i < 2; i++)
		set_up(&sides[i], &rig->hosts[i], choice);
	endpoint_pair(&sides[0].ep, &sides[1].ep);
	for (int i = 0; i < 2; i++) {
		memcpy(sides[i].ep.context + 0x40, sides[i].ep.context + 0x20, 0x20);
		endpoint_raise(&sides[i].ep, IN_RTS);
	}
	for (unsigned int i = 0; i < MAX_STEPS && in.left; i++) {
		u8 kind = take(&in, 1);

		step(&in, kind, &sides[kind / 16 % 2], &sides[!(kind / 16 % 2)]);
		if (kind >= 0x80)
			engine_run(rig->engine);
		check(&sides[0].ep);
		check(&sides[1].ep);
	}
	rig_destroy(rig);
	return 0;
}
