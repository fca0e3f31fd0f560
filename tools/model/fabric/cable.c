// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The link layer: training, credits, loss, and delivery at the far end. */
#include <stdlib.h>

#include "core/card.h"
#include "fabric/capture.h"
#include "fabric/port.h"

static bool can_train(const struct port *port)
{
	return port && port->open && !port->disabled && !port->cable.pulled;
}

static void take_down(struct port *port)
{
	if (port->state == PORT_DOWN)
		return;
	port->counters[COUNTER_LINK_DOWNED]++;
	port_set_state(port, PORT_DOWN);
}

static void take_link_down(struct port *port)
{
	take_down(port);
	if (port->cable.peer)
		take_down(port->cable.peer);
}

/* As a link trains: the fastest speed that both ends have enabled. */
static void agree_speed(struct port *a, struct port *b)
{
	u32 common = get(a->sma.info, PORT_INFO_SPEEDS_ON) & get(b->sma.info, PORT_INFO_SPEEDS_ON);
	u32 speed = common & SPEED_DDR ?: SPEED_SDR;

	put(a->sma.info, PORT_INFO_SPEED, speed);
	put(b->sma.info, PORT_INFO_SPEED, speed);
}

void cable_update(struct port *port)
{
	if (!can_train(port) || !can_train(port->cable.peer)) {
		take_link_down(port);
	} else if (port->state == PORT_DOWN) {
		agree_speed(port, port->cable.peer);
		port_set_state(port, PORT_INIT);
		port_set_state(port->cable.peer, PORT_INIT);
	}
}

void cable_retrain(struct port *port)
{
	take_link_down(port);
	cable_update(port);
}

void cable_connect(struct port *a, struct port *b)
{
	a->cable.peer = b;
	b->cable.peer = a;
	cable_update(a);
}

void cable_pull(struct port *port, bool pulled)
{
	port->cable.pulled = pulled;
	if (port->cable.peer)
		port->cable.peer->cable.pulled = pulled;
	cable_update(port);
}

/* Subnet management flows as soon as the link is up; data only from @data_from on. */
static bool state_admits(const struct port *port, const struct packet *packet,
			 enum port_state data_from)
{
	return port->state >= (packet_vl(packet) == PACKET_VL_MANAGEMENT ? PORT_INIT : data_from);
}

static bool is_lost(struct loss *loss)
{
	if (loss->spare) {
		loss->spare--;
		return false;
	}
	loss->seen++;
	switch (loss->mode) {
	case LOSS_ALL:
		return true;
	case LOSS_NEXT:
		return loss->seen <= loss->amount;
	case LOSS_EVERY:
		return loss->seen % loss->amount == 0;
	case LOSS_PERCENT:
		return erand48(loss->random) * 100 < loss->amount;
	default:
		return false;
	}
}

/* Says whether a packet will get to the other side. */
static bool transmit(struct port *port, const struct packet *packet, bool loopback)
{
	struct cable_end *cable = &port->cable;

	if (loopback ? !port->open : !state_admits(port, packet, PORT_ACTIVE)) {
		port->counters[COUNTER_XMIT_DISCARDS]++;
		return false;
	}
	if (!loopback) {
		port->counters[COUNTER_XMIT_PACKETS]++;
		port->counters[COUNTER_XMIT_WORDS] += packet->length / 4;
		port->words_ever_sent += packet->length / 4;
	}
	if (cable->capture)
		capture_packet(cable->capture, packet);
	if (packet_vl(packet) == PACKET_VL_MANAGEMENT || !is_lost(&cable->loss))
		return true;
	cable->lost++;
	return false;
}

struct packet *port_tx_reserve(struct port *port, u16 dlid, bool control)
{
	struct cable_end *cable = &port->cable;
	struct lane *lane = port_owns_lid(port, dlid) ? &cable->loopback : &cable->wire;

	if (lane->tail - lane->head >= LANE_PACKETS - (control ? 0 : LANE_RESERVED)) {
		cable->refused = true;
		return NULL;
	}
	return &lane->packets[lane->tail % LANE_PACKETS];
}

void port_tx_commit(struct port *port, struct packet *packet)
{
	struct cable_end *cable = &port->cable;
	bool loopback = packet == &cable->loopback.packets[cable->loopback.tail % LANE_PACKETS];
	struct lane *lane = loopback ? &cable->loopback : &cable->wire;

	if (packet->kind == PACKET_WIRE && !transmit(port, packet, loopback))
		return;
	lane->tail++;
	if (!cable->delivery.pending)
		timer_start(port->card->engine, &cable->delivery, 0);
}

static bool is_addressed_to(const struct port *port, const struct packet *packet)
{
	u16 dlid = packet_dlid(packet);

	if (packet_vl(packet) == PACKET_VL_MANAGEMENT)
		return dlid == PORT_LID_PERMISSIVE || port_owns_lid(port, dlid);
	return port_owns_lid(port, dlid) ||
	       (dlid >= PORT_LID_MULTICAST && dlid != PORT_LID_PERMISSIVE);
}

static bool accept_from_wire(struct port *port, const struct packet *packet)
{
	if (!state_admits(port, packet, PORT_ARMED))
		return false;
	port->counters[COUNTER_RCV_PACKETS]++;
	port->counters[COUNTER_RCV_WORDS] += packet->length / 4;
	if (is_addressed_to(port, packet))
		return true;
	port->counters[COUNTER_RCV_ERRORS]++;
	return false;
}

/* What the receiver sends in answer waits for the next round, so that this ends. */
static void drain(struct lane *lane, struct port *to, bool loopback)
{
	for (u32 end = lane->tail; lane->head != end; lane->head++) {
		const struct packet *packet = &lane->packets[lane->head % LANE_PACKETS];

		if (packet->kind != PACKET_WIRE ||
		    (!to->card->dead && (loopback ? to->open : accept_from_wire(to, packet))))
			to->ops->receive(to, packet);
	}
}

static void deliver(struct timer *timer)
{
	struct port *port = container_of(timer, struct port, cable.delivery);
	struct cable_end *cable = &port->cable;

	drain(&cable->loopback, port, true);
	/* With no cable only probes get this far, and they come back. */
	drain(&cable->wire, cable->peer ?: port, false);
	if (cable->refused) {
		cable->refused = false;
		port->ops->writable(port);
	}
}

void cable_init(struct port *port)
{
	port->cable.delivery.fn = deliver;
}

void cable_destroy(struct port *port)
{
	timer_stop(&port->cable.delivery);
	take_link_down(port);
	if (port->cable.peer)
		port->cable.peer->cable.peer = NULL;
}
