// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Decodes a QP's context, and moves it to its alternate path. */
#include "memory/icm.h"
#include "queues/eq.h"
#include "transport/qp.h"
#include "transport/qp_context.h"

static unsigned int rights(bool write, bool read, bool atomic)
{
	return (write ? PKT_WRITE : 0) | (read ? PKT_READ : 0) | (atomic ? PKT_ATOMIC : 0);
}

u32 qp_rdb_base(const struct card *card, const u8 *context)
{
	return (get(context, QPC_RDB_BASE) << 5) - card->icm->origin;
}

void qp_decode(struct qp *qp)
{
	const u8 *c = qp->context;

	qp->attr = (struct qp_attr) {
		.port = qp->card->ports[get(c, QPC_PORT) - 1],
		.path = c + QPC_PATH,
		.alt_path = c + QPC_ALT_PATH,
		.max_message = BIT(get(c, QPC_LOG_MAX_MESSAGE)),
		.rdb_base = qp_rdb_base(qp->card, c),
		.mtu = 128 << get(c, QPC_MTU),
		.remote_qpn = get(c, QPC_REMOTE_QPN),
		.qkey = get(c, QPC_QKEY),
		.initiator_depth = BIT(get(c, QPC_LOG_INITIATOR_DEPTH)),
		.responder_depth = BIT(get(c, QPC_LOG_RESPONDER_DEPTH)),
		.may_request = rights(get(c, QPC_SEND_WRITE), get(c, QPC_SEND_READ),
				      get(c, QPC_SEND_ATOMIC)),
		.may_serve = rights(get(c, QPC_SERVE_WRITE), get(c, QPC_SERVE_READ),
				    get(c, QPC_SERVE_ATOMIC)),
		.pkey_index = get(c, QPC_PKEY_INDEX),
		.ack_timeout = get(c, QPC_ACK_TIMEOUT),
		.retries = get(c, QPC_RETRIES),
		.rnr_retries = get(c, QPC_RNR_RETRIES),
		.rnr_timer = get(c, QPC_RNR_TIMER),
		.signal_all = get(c, QPC_SIGNAL_SENDS),
	};
	if (qp_is_connected(qp))
		qp->job.priority = get(qp->attr.path, ADDRESS_SL);
}

bool path_exists(const struct card *card, const u8 *path)
{
	u32 port = get(path, ADDRESS_PORT);

	return port && port <= card->chip->ports && get(path, 0, 6, 0) < port_pkey_count(card);
}

bool qp_migrate(struct qp *qp)
{
	if (!path_exists(qp->card, qp->attr.alt_path))
		return false;
	memcpy(qp->context + QPC_PATH, qp->attr.alt_path, ADDRESS_SIZE);
	qp->migration = PATH_MIGRATED;
	qp_decode(qp);
	qp->req.retries = qp->attr.retries;
	event_queue(qp->card, EVENT_PATH_MIGRATED, qp->qpn);
	return true;
}
