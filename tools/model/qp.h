/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The InfiniBand transport, as the ports see it.
 *
 * Everything here runs on the card's worker.
 */
#ifndef MODEL_QP_H
#define MODEL_QP_H

#include <stdint.h>

struct packet;
struct port;

/* A packet has arrived. Probes come in any card state. */
void transport_receive(struct port *port, const struct packet *packet);
/* The port has room again after it refused a packet. */
void transport_port_writable(struct port *port);
/* Firmware hands a 256-byte trap to the driver, as a MAD on QP0 with source LID 0. */
void transport_deliver_trap(struct port *port, const uint8_t *mad);

#endif
