/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the transport's cases share: a QP at each end of the cable, and checks on both. */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include <stdlib.h>

#include "endpoint.h"
#include "fixture.h"
#include "transport/qp.h"

#define CQE_QPN		FIELD(0x00, 31, 0)
#define CQE_SOURCE_QPN	FIELD(0x08, 23, 0)
#define CQE_SL		FIELD(0x0c, 31, 28)
#define CQE_GRH		FIELD(0x0c, 23, 23)
#define CQE_SLID	FIELD(0x0c, 15, 0)
#define CQE_IMMEDIATE	FIELD(0x10, 31, 0)
#define CQE_BYTES	FIELD(0x14, 31, 0)
#define CQE_WQE		FIELD(0x18, 31, 6)
#define CQE_WQE_SIZE	FIELD(0x18, 5, 0)
#define CQE_OPCODE	FIELD(0x1c, 31, 24)

#define BAD_KEY		0x7700ff00
#define WORK(...)	(&(struct work){ __VA_ARGS__ })
#define BYTES(n)	.pieces = { { .length = (n) } }

/* @a is on the first host, whose violations took() sees. */
static struct endpoint a, b;
static u8 cqe[32];

static inline void fill(u8 *data, size_t len)
{
	for (size_t i = 0; i < len; i += sizeof(u32))
		put32(data, i, random());
}

static inline void prepare(enum service service)
{
	static u32 serial;
	u32 qpn = HOST_FIRST_QPN + 4 + serial++ % 256 * 2;

	endpoint_init(&a, &rig->hosts[0], service, 0xa0000 | qpn);
	endpoint_init(&b, &rig->hosts[1], service, 0xb0000 | (qpn + 1));
	endpoint_pair(&a, &b);
	fill(a.data, ENDPOINT_DATA);
}

static inline void raise_both(void)
{
	assert_int_equal(endpoint_raise(&a, IN_RTS), 0);
	assert_int_equal(endpoint_raise(&b, IN_RTS), 0);
}

static inline void connect_both(enum service service)
{
	prepare(service);
	raise_both();
}

static inline unsigned int state_of(struct endpoint *ep)
{
	return get(endpoint_query(ep), CTX_STATE);
}

static inline struct port *port_of(const struct endpoint *ep)
{
	return card_port(ep->host->card, 1);
}

static inline u64 packets_from(const struct endpoint *ep)
{
	return port_of(ep)->counters[COUNTER_XMIT_PACKETS];
}

/* Of the packets that leave @ep's port, @spare pass before the loss begins. */
static inline void lose(const struct endpoint *ep, int mode, u64 amount, u64 spare)
{
	port_of(ep)->cable.loss = (struct loss) { .mode = mode, .amount = amount, .spare = spare };
}

static inline void wait_ms(u64 ms)
{
	engine_advance(rig->engine, ms * NSEC_PER_MSEC);
}

/* Hands @to a packet as if @from had sent it. @h lacks only the addresses. */
static inline void forge(const struct endpoint *from, const struct endpoint *to, struct headers h)
{
	struct packet packet = {};

	h.slid = endpoint_lid(from);
	h.dlid = endpoint_lid(to);
	h.dest_qpn = to->qpn;
	h.pkey = h.pkey ?: 0xffff;
	h.migrated = true;
	packet_build(&packet, &h);
	transport_receive(port_of(to), &packet);
	engine_run(rig->engine);
}

/* Takes a CQE into @cqe. Returns its syndrome, or -1 for none or one of the other kind. */
static inline int next_cqe(struct endpoint *ep, bool send)
{
	u32 opcode;

	if (!host_poll_cq(ep->host, &ep->cq, cqe))
		return -1;
	assert_int_equal(get(cqe, CQE_QPN), ep->qpn);
	opcode = get(cqe, CQE_OPCODE);
	if (opcode >= 0xfe)
		return send == (opcode == 0xff) ? cqe[0x10] : -1;
	return send == get(cqe, 0x1c, 23, 23) ? 0 : -1;
}

/* The type of the host's next event, or -1. It must be about queue @number. */
static inline int next_event(struct host *at, u32 number)
{
	u8 eqe[32];

	if (!host_poll_eq(at, &at->async, eqe))
		return -1;
	assert_int_equal(get(eqe, 0x04, 23, 0), number);
	return eqe[1];
}

static inline bool has_cqe(struct endpoint *ep)
{
	return host_poll_cq(ep->host, &ep->cq, cqe);
}

static inline int next_qp_event(struct endpoint *ep)
{
	return next_event(ep->host, ep->qpn);
}

#define assert_sent(ep, syndrome)	assert_int_equal(next_cqe(ep, true), syndrome)
#define assert_received(ep, syndrome)	assert_int_equal(next_cqe(ep, false), syndrome)
#define assert_no_cqe(ep)		assert_false(has_cqe(ep))
#define assert_event(ep, type)		assert_int_equal(next_qp_event(ep), type)
#define assert_no_event(ep)		assert_event(ep, -1)
#define assert_wqe(ep, wqe)		assert_int_equal(get(cqe, CQE_WQE) << 6, \
							 (u32)host_address((ep)->host, wqe))

#endif
