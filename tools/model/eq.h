/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Event queues and interrupts. */
#ifndef MODEL_EQ_H
#define MODEL_EQ_H

#include "card.h"

enum event_type {
	EVENT_COMPLETION	= 0x00,
	EVENT_PATH_MIGRATED	= 0x01,
	EVENT_ESTABLISHED	= 0x02,
	EVENT_SQ_DRAINED	= 0x03,
	EVENT_CQ_ERROR		= 0x04,
	EVENT_QP_FATAL		= 0x05,
	EVENT_MIGRATION_FAILED	= 0x07,
	EVENT_DEVICE_FATAL	= 0x08,
	EVENT_PORT_CHANGE	= 0x09,
	EVENT_COMMAND		= 0x0a,
	EVENT_EQ_OVERFLOW	= 0x0f,
	EVENT_QP_INVALID_REQUEST = 0x10,
	EVENT_QP_ACCESS		= 0x11,
	EVENT_SRQ_FATAL		= 0x12,
	EVENT_LAST_WQE		= 0x13,
	EVENT_SRQ_LIMIT		= 0x14,
};

/* An event about a QP or SRQ, to the EQ that MAP_EQ chose for its type. */
void event_queue(struct card *card, enum event_type type, u32 number);
/* A port became active, or went down. */
void event_port(struct card *card, unsigned int port, bool active);

#define MAX_EQS		64
#define EVENT_TYPES	64

struct events {
	struct eq *eqs[MAX_EQS];
	struct eq *route[EVENT_TYPES];
	bool intx;
	bool held;		/* only the commands' EQ may interrupt */
	u64 total, intx_total;
	u64 by_vector[CARD_MSIX_VECTORS];
};

#endif
