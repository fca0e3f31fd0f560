/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * QPs, SRQs and the InfiniBand transport, as the rest of the card sees them.
 *
 * Everything here runs on the card's worker.
 */
#ifndef MODEL_QP_H
#define MODEL_QP_H

#include <stdbool.h>
#include <stdint.h>

struct card;
struct packet;
struct port;
struct transport;

/* The card keeps the pointer in card->transport. Reset drops every QP and SRQ without a word. */
struct transport *transport_create(struct card *card);
void transport_reset(struct transport *transport);
void transport_destroy(struct transport *transport);

unsigned int transport_live_qps(const struct transport *transport);
unsigned int transport_live_srqs(const struct transport *transport);

/* A send doorbell, as two host-order words, rung on UAR page @uar. */
void transport_doorbell(struct card *card, uint32_t uar, uint32_t word0, uint32_t word1);

/* A packet has arrived. Never called from within a send, and probes come in any card state. */
void transport_receive(struct port *port, const struct packet *packet);
/* The port has room again after it refused a packet. */
void transport_port_writable(struct port *port);
/* Firmware hands a 256-byte trap to the driver, as a MAD on QP0 with source LID 0. */
void transport_deliver_trap(struct port *port, const uint8_t *mad);

#endif
