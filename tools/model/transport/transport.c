// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The transport's state in a card, and the operations that it hands to the ports. */
#include <stdlib.h>

#include "transport/qp.h"
#include "transport/transport.h"

const struct port_ops transport_port_ops = {
	.receive = transport_receive,
	.writable = qp_wake_blocked,
	.trap = datagram_receive_trap,
};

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
	map_clear(&card->srqs, srq_free);
	if (card->transport)
		memset(card->transport->special_qpn, 0, sizeof(card->transport->special_qpn));
}

void transport_destroy(struct card *card)
{
	free(card->transport);
}
