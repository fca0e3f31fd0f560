// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The firmware commands that create, change, report and destroy a QP. */
#include <stdlib.h>

#include "core/cmd.h"
#include "memory/dbrec.h"
#include "memory/icm.h"
#include "queues/cq.h"
#include "transport/qp.h"
#include "transport/qp_context.h"
#include "transport/transport.h"
#include "transport/unproven_qp.h"

#define BOX_OPTIONS		0x00
#define BOX_CONTEXT		0x08
#define BOX_SIZE		(BOX_CONTEXT + QPC_SIZE)

#define MOD_DRAIN_EVENT		BIT(31)
#define OP_RESET_ANY_STATE	BIT(1)
#define OP_RESET_NO_OUTPUT	BIT(0)

/* The option mask, and above it the groups of fields that a transition always takes. */
enum {
	TAKE_ALT_PATH		= 1 << 0,
	TAKE_SERVE_READ		= 1 << 1,
	TAKE_SERVE_ATOMIC	= 1 << 2,
	TAKE_SERVE_WRITE	= 1 << 3,
	TAKE_PKEY_INDEX		= 1 << 4,
	TAKE_QKEY		= 1 << 5,
	TAKE_RNR_TIMER		= 1 << 6,
	TAKE_PATH		= 1 << 7,
	TAKE_INITIATOR_DEPTH	= 1 << 8,
	TAKE_RESPONDER_DEPTH	= 1 << 9,
	TAKE_MIGRATION		= 1 << 10,
	TAKE_PORT		= 1 << 11,
	TAKE_RETRIES		= 1 << 12,
	TAKE_ALT_RNR_RETRIES	= 1 << 13,
	TAKE_ACK_TIMEOUT	= 1 << 14,
	TAKE_RNR_RETRIES	= 1 << 15,
	TAKE_SCHED_QUEUE	= 1 << 16,
	TAKE_OPTIONS		= (1 << 17) - 1,
	TAKE_RECEIVER		= 1 << 17,
	TAKE_SENDER		= 1 << 18,

	TAKE_FOR_RTR = TAKE_RECEIVER | TAKE_PATH | TAKE_RNR_TIMER | TAKE_RESPONDER_DEPTH,
	TAKE_FOR_RTS = TAKE_SENDER | TAKE_INITIATOR_DEPTH | TAKE_RETRIES | TAKE_RNR_RETRIES |
		       TAKE_ACK_TIMEOUT,
};

/* After RST2INIT, which takes the whole context, only these fields can change. */
static const struct field {
	u32 group;
	u8 offset, high, low;
} fields[] = {
	{ TAKE_SERVE_READ, QPC_SERVE_READ },
	{ TAKE_SERVE_ATOMIC, QPC_SERVE_ATOMIC },
	{ TAKE_SERVE_WRITE, QPC_SERVE_WRITE },
	{ TAKE_PKEY_INDEX, QPC_PKEY_INDEX },
	{ TAKE_QKEY, QPC_QKEY },
	{ TAKE_RNR_TIMER, QPC_RNR_TIMER },
	{ TAKE_INITIATOR_DEPTH, QPC_LOG_INITIATOR_DEPTH },
	{ TAKE_INITIATOR_DEPTH, QPC_SEND_READ },
	{ TAKE_INITIATOR_DEPTH, QPC_SEND_ATOMIC },
	{ TAKE_RESPONDER_DEPTH, QPC_LOG_RESPONDER_DEPTH },
	{ TAKE_PORT, QPC_PORT },
	{ TAKE_RETRIES, QPC_RETRIES },
	{ TAKE_ALT_RNR_RETRIES, QPC_ALT_RNR_RETRIES },
	{ TAKE_ACK_TIMEOUT, QPC_ACK_TIMEOUT },
	{ TAKE_RNR_RETRIES, QPC_RNR_RETRIES },
	{ TAKE_SCHED_QUEUE, QPC_SCHED_QUEUE },
	{ TAKE_SCHED_QUEUE, QPC_TAVOR_SCHED_QUEUE },
	{ TAKE_RECEIVER, QPC_MTU },
	{ TAKE_RECEIVER, QPC_LOG_MAX_MESSAGE },
	{ TAKE_RECEIVER, QPC_REMOTE_QPN },
	{ TAKE_RECEIVER, QPC_RECV_PSN },
	{ TAKE_RECEIVER, QPC_RDB_BASE },
	{ TAKE_SENDER, QPC_SEND_PSN },
	{ TAKE_SENDER, QPC_SEND_WRITE },
	/* The primary path without what has an option of its own */
	{ TAKE_PATH, QPC_PATH + 0x04, 23, 0 },
	{ TAKE_PATH, QPC_PATH + 0x08, 21, 0 },
	{ TAKE_PATH, QPC_PATH + 0x0c, 31, 0 },
	{ TAKE_PATH, QPC_PATH + 0x10, 31, 0 },
	{ TAKE_PATH, QPC_PATH + 0x14, 31, 0 },
	{ TAKE_PATH, QPC_PATH + 0x18, 31, 0 },
	{ TAKE_PATH, QPC_PATH + 0x1c, 31, 0 },
};

static const struct transition {
	u16 opcode;
	enum qp_state from, to;
	u32 takes;
} transitions[] = {
	{ CMD_INIT2INIT_QP, QP_INIT, QP_INIT, 0 },
	{ CMD_INIT2RTR_QP, QP_INIT, QP_RTR, TAKE_FOR_RTR },
	{ CMD_RTR2RTS_QP, QP_RTR, QP_RTS, TAKE_FOR_RTS },
	{ CMD_RTS2RTS_QP, QP_RTS, QP_RTS, 0 },
	{ CMD_SQERR2RTS_QP, QP_SQ_ERROR, QP_RTS, 0 },
	{ CMD_SQD2SQD_QP, QP_SQ_DRAINED, QP_SQ_DRAINED, 0 },
	{ CMD_SQD2RTS_QP, QP_SQ_DRAINED, QP_RTS, 0 },
};

static void merge(u8 *context, const u8 *given, u32 takes)
{
	if (takes & TAKE_ALT_PATH) {
		u32 rnr_retries = get(context, QPC_ALT_RNR_RETRIES);

		memcpy(context + QPC_ALT_PATH, given + QPC_ALT_PATH, ADDRESS_SIZE);
		put(context, QPC_ALT_RNR_RETRIES, rnr_retries);
	}
	for (const struct field *f = fields; f < fields + ARRAY_SIZE(fields); f++)
		if (takes & f->group)
			put(context, f->offset, f->high, f->low,
			    get(given, f->offset, f->high, f->low));
}

/* The options whose fields are filled in, although the transition does not take them. */
static u32 unasked_options(const struct qp *qp, const u8 *given, u32 takes)
{
	u32 filled = 0;

	for (const struct field *f = fields; f < fields + ARRAY_SIZE(fields); f++)
		if (get(given, f->offset, f->high, f->low))
			filled |= f->group;
	/* mthca names a special QP's port in every transition. */
	return filled & TAKE_OPTIONS & ~takes & ~(qp->type == QP_MLX ? TAKE_PORT : 0);
}

static u8 refuse(struct card *card, u32 qpn, const char *why)
{
	violation(card, qp_context, "QP %#x: %s", qpn, why);
	return STATUS_BAD_PARAM;
}

static bool is_special(const struct card *card, u32 qpn)
{
	const u32 *special = card->transport->special_qpn;

	return qpn > 1 && ((qpn & ~1) == special[0] || (qpn & ~1) == special[1]);
}

/* All of DDR can be read, so nothing else would show buffers in the wrong place. */
static bool buffers_are_misplaced(const struct card *card, const u8 *c)
{
	u64 base = qp_rdb_base(card, c);
	u64 end = base + (icm_kinds[ICM_RDB].entry_size << get(c, QPC_LOG_RESPONDER_DEPTH));

	return in_tavor_mode(card) && get(c, QPC_TYPE) == QP_RC &&
	       (base < card->icm->table[ICM_RDB].base || end > icm_table_end(card, ICM_RDB));
}

/* What is wrong with the fields that can change, or NULL. */
static const char *check_changeable(const struct card *card, const u8 *c, u32 qpn, u32 takes)
{
	if (!path_exists(card, c + QPC_PATH))
		return "no such port or P_Key index";
	if (takes & TAKE_ALT_PATH && !path_exists(card, c + QPC_ALT_PATH))
		return "no such alternate port or P_Key index";
	if (get(c, QPC_TYPE) == QP_MLX && get(c, QPC_PORT) != qpn % 2 + 1)
		return "a special QP on the other port";
	if (takes & TAKE_RECEIVER && (!get(c, QPC_MTU) || get(c, QPC_MTU) > MAX_MTU_CODE))
		return "no such MTU";
	if (takes & TAKE_RECEIVER && buffers_are_misplaced(card, c))
		return "responder buffers outside their table";
	return NULL;
}

static const char *check_new(const struct card *card, const u8 *c, u32 qpn)
{
	u32 type = get(c, QPC_TYPE);

	if (type != QP_RC && type != QP_UC && type != QP_UD && type != QP_MLX)
		return "no such service type";
	if (is_special(card, qpn) ? type != QP_MLX : type == QP_MLX)
		return "the special QPs, and no others, have type MLX";
	if (in_tavor_mode(card) &&
	    (get(c, QPC_RING_SIZES) || get64(c, QPC_SQ_BASE) || get64(c, QPC_RQ_BASE)))
		return "Tavor mode has no rings or records";
	if (get(c, QPC_LOG_SQ_SIZE) > LOG_MAX_QP_WQES || get(c, QPC_LOG_RQ_SIZE) > LOG_MAX_QP_WQES)
		return "a queue is too deep";
	if (get(c, QPC_HAS_SRQ) && !get(c, QPC_NO_CREDITS))
		return "an SRQ needs ric";
	if (!get(c, QPC_SIGNAL_RECEIVES))
		return "receives have no bit with which to ask for a completion, so rsc is needed";
	return check_changeable(card, c, qpn, 0);
}

static struct wq decode_wq(const struct card *card, const u8 *c, u32 base, u32 log_size,
			   u32 log_stride, u32 record)
{
	return (struct wq) {
		.base = (u64)get32(c, QPC_BASE_HIGH) << 32 | (base & WQE_ADDRESS_MASK),
		.size = BIT(log_size),
		.stride = in_tavor_mode(card) ? MAX_WQE_BYTES : WQE_UNIT << log_stride,
		.lkey = get32(c, QPC_LKEY),
		.pd = get(c, QPC_PD),
		.uar = get(c, QPC_UAR),
		.record = record,
	};
}

static struct qp *qp_alloc(struct card *card, u32 qpn, const u8 *c)
{
	struct qp *qp = calloc(1, sizeof(*qp));
	struct wq ring;

	if (!qp)
		return NULL;
	memcpy(qp->context, c, QPC_SIZE);
	qp->card = card;
	qp->qpn = qpn;
	qp->pd = get(c, QPC_PD);
	qp->type = get(c, QPC_TYPE);
	qp->state = QP_INIT;
	qp->migration = PATH_MIGRATED;
	qp->sq.cqn = get(c, QPC_SEND_CQN);
	qp->sq.ring = decode_wq(card, c, get32(c, QPC_SQ_BASE), get(c, QPC_LOG_SQ_SIZE),
				get(c, QPC_LOG_SQ_STRIDE), get32(c, QPC_SQ_RECORD));
	qp->recv_cqn = get(c, QPC_RECV_CQN);
	ring = decode_wq(card, c, get32(c, QPC_RQ_BASE), get(c, QPC_LOG_RQ_SIZE),
			 get(c, QPC_LOG_RQ_STRIDE), get32(c, QPC_RQ_RECORD));
	rq_init(card, &qp->rq, &ring, qpn);
	qp_start(qp);
	qp_decode(qp);

	qp->sq.slots = calloc(qp->sq.ring.size, sizeof(*qp->sq.slots));
	if (qp->type == QP_RC)
		qp->resp.responses = calloc(MAX_RESPONSES, sizeof(*qp->resp.responses));
	if (qp->sq.slots && (qp->type != QP_RC || qp->resp.responses))
		return qp;
	qp_free(qp);
	return NULL;
}

/* What a QP holds, in the order of taking. */
enum holding {
	HOLDS_CONTEXT,
	HOLDS_SEND_CQ,
	HOLDS_RECV_CQ,
	HOLDS_SEND_RING,
	HOLDS_RECEIVES,
	HOLDS_ALL
};

static u8 attach_to_srq(struct qp *qp)
{
	struct srq *srq = srq_find(qp->card, get(qp->context, QPC_SRQN));
	const struct switches *sw = &qp->card->sw;

	if (!srq)
		return STATUS_BAD_RESOURCE;
	if (in_tavor_mode(qp->card) && ((sw->srq_pd && srq->queue.ring.pd != qp->pd) ||
					(sw->srq_types && qp->type != QP_RC)))
		return STATUS_BAD_PARAM;
	qp->srq = srq;
	srq->users++;
	return STATUS_OK;
}

static u8 take(struct qp *qp, enum holding what)
{
	struct card *card = qp->card;

	switch (what) {
	case HOLDS_CONTEXT:
		return icm_claim(card, ICM_QP, qp->qpn);
	case HOLDS_SEND_CQ:
		return cq_hold(card, qp->sq.cqn) ? STATUS_OK : STATUS_BAD_RESOURCE;
	case HOLDS_RECV_CQ:
		return cq_hold(card, qp->recv_cqn) ? STATUS_OK : STATUS_BAD_RESOURCE;
	case HOLDS_SEND_RING:
		return wq_claim(card, &qp->sq.ring);
	default:
		if (get(qp->context, QPC_HAS_SRQ))
			return attach_to_srq(qp);
		return wq_claim(card, &qp->rq.ring);
	}
}

/* Gives back all that comes before @held, and frees the QP. */
static void destroy(struct qp *qp, enum holding held)
{
	struct card *card = qp->card;

	if (qp->srq)
		qp->srq->users--;
	else if (held > HOLDS_RECEIVES)
		dbrec_release(card, qp->rq.ring.uar, qp->rq.ring.record);
	if (held > HOLDS_SEND_RING)
		dbrec_release(card, qp->sq.ring.uar, qp->sq.ring.record);
	if (held > HOLDS_RECV_CQ)
		cq_release(card, qp->recv_cqn);
	if (held > HOLDS_SEND_CQ)
		cq_release(card, qp->sq.cqn);
	if (held > HOLDS_CONTEXT)
		icm_release(card, ICM_QP, qp->qpn);
	map_set(&card->qps, icm_index(card, ICM_QP, qp->qpn), NULL);
	qp_free(qp);
}

static u8 create(struct card *card, const struct cmd *cmd, u32 qpn)
{
	const char *wrong;
	u8 box[BOX_SIZE];
	struct qp *qp;

	if (!cmd_read(card, cmd, box, sizeof(box)))
		return STATUS_BAD_PARAM;
	wrong = check_new(card, box + BOX_CONTEXT, qpn);
	if (wrong)
		return refuse(card, qpn, wrong);
	qp = qp_alloc(card, qpn, box + BOX_CONTEXT);
	if (!qp)
		return STATUS_INTERNAL;

	for (enum holding held = 0; held < HOLDS_ALL; held++) {
		u8 status = take(qp, held);

		if (status) {
			destroy(qp, held);
			return status;
		}
	}
	if (map_set(&card->qps, icm_index(card, ICM_QP, qpn), qp))
		return STATUS_OK;
	destroy(qp, HOLDS_ALL);
	return STATUS_INTERNAL;
}

static void set_migration(struct qp *qp, enum migration wanted)
{
	if (wanted == PATH_MIGRATED && qp->migration != PATH_MIGRATED)
		qp_migrate(qp);
	qp->migration = wanted;
}

static u8 change(struct qp *qp, const struct cmd *cmd, const struct transition *transition)
{
	u8 box[BOX_SIZE], context[QPC_SIZE], status;
	const u8 *given = box + BOX_CONTEXT;
	struct card *card = qp->card;
	const char *wrong;
	u32 takes;

	if (!cmd_read(card, cmd, box, sizeof(box)))
		return STATUS_BAD_PARAM;
	takes = get32(box, BOX_OPTIONS);
	if (takes & ~TAKE_OPTIONS)
		return refuse(card, qp->qpn, "unknown bits in the option mask");
	if (takes & TAKE_MIGRATION && get(given, QPC_MIGRATION) == PATH_REARM + 1)
		return refuse(card, qp->qpn, "no such migration state");
	takes |= transition->takes;
	status = unproven_qp_fields(card, unasked_options(qp, given, takes), &takes);
	if (status)
		return status;
	memcpy(context, qp->context, sizeof(context));
	merge(context, given, takes);
	wrong = check_changeable(card, context, qp->qpn, takes);
	if (wrong)
		return refuse(card, qp->qpn, wrong);

	memcpy(qp->context, context, sizeof(context));
	qp_decode(qp);
	if (takes & TAKE_MIGRATION && qp_is_connected(qp))
		set_migration(qp, get(given, QPC_MIGRATION));
	if (takes & TAKE_RECEIVER)
		qp->resp.psn = get(context, QPC_RECV_PSN);
	if (takes & TAKE_SENDER)
		requester_start(qp, get(context, QPC_SEND_PSN));
	if (takes & TAKE_RETRIES)
		qp->req.retries = qp->attr.retries;
	if (takes & TAKE_RNR_RETRIES)
		qp->req.rnr_retries = qp->attr.rnr_retries;
	qp->state = transition->to;
	qp_kick(qp);
	return STATUS_OK;
}

/* Without a QP, the context is that of one in reset. */
static u8 reply_context(struct card *card, const struct cmd *cmd, const struct qp *qp)
{
	u8 box[BOX_SIZE] = {}, *c = box + BOX_CONTEXT;

	if (qp) {
		memcpy(c, qp->context, QPC_SIZE);
		put(c, QPC_STATE, qp->state);
		put(c, QPC_MIGRATION, qp->migration);
		put(c, QPC_QPN, qp->qpn);
		put(c, QPC_RETRIES_LEFT, qp->req.retries);
		put(c, QPC_RNR_RETRIES_LEFT, qp->req.rnr_retries);
		put(c, QPC_SEND_PSN, qp->req.next);
		put(c, QPC_ACKED_PSN, qp->req.unacked - 1);
		put(c, QPC_SSN, qp->sq.started);
		put(c, QPC_RECV_PSN, qp->resp.psn);
		put(c, QPC_MSN, qp->resp.msn);
	}
	if (qp && !in_tavor_mode(card)) {
		put(c, QPC_SQ_COUNTER, qp->sq.started);
		put(c, QPC_RQ_COUNTER, qp->rq.taken);
	}
	return cmd_reply(card, cmd, box, sizeof(box));
}

/* Finds the command's QP, which is NULL while in reset. False if another holds its context. */
static bool find(struct card *card, const struct cmd *cmd, struct qp **qp)
{
	u32 qpn = bits(cmd->mod, 23, 0);

	*qp = map_get(&card->qps, icm_index(card, ICM_QP, qpn));
	if (!*qp || (*qp)->qpn == qpn)
		return true;
	violation(card, qp_number, "the context of QP %#x belongs to QP %#x", qpn, (*qp)->qpn);
	return false;
}

static u8 reset(struct card *card, const struct cmd *cmd, struct qp *qp)
{
	u8 status = STATUS_OK;

	if (!(cmd->op & OP_RESET_ANY_STATE) && (!qp || qp->state != QP_ERROR))
		return STATUS_BAD_QP_STATE;
	if (!(cmd->op & OP_RESET_NO_OUTPUT))
		status = reply_context(card, cmd, qp);
	if (qp && !status)
		destroy(qp, HOLDS_ALL);
	return status;
}

/* A wrong state breaks no rule: the card changes states too, and software may not know yet. */
u8 qp_cmd_modify(struct card *card, struct cmd *cmd)
{
	struct qp *qp;

	if (!find(card, cmd, &qp))
		return STATUS_BAD_RESOURCE;
	if (cmd->opcode == CMD_2RST_QP)
		return reset(card, cmd, qp);
	if (!qp)
		return cmd->opcode == CMD_RST2INIT_QP ? create(card, cmd, bits(cmd->mod, 23, 0)) :
							STATUS_BAD_QP_STATE;

	if (cmd->opcode == CMD_2ERR_QP) {
		if (qp->state == QP_ERROR)
			qp_flush(qp);
		qp_fail(qp);
		return STATUS_OK;
	}
	if (cmd->opcode == CMD_RTS2SQD_QP && qp->state == QP_RTS) {
		qp->state = QP_DRAINING;
		qp->drain_event = cmd->mod & MOD_DRAIN_EVENT;
		qp_settle(qp);
		return STATUS_OK;
	}
	for (size_t i = 0; i < ARRAY_SIZE(transitions); i++)
		if (transitions[i].opcode == cmd->opcode && transitions[i].from == qp->state)
			return change(qp, cmd, &transitions[i]);
	return STATUS_BAD_QP_STATE;
}

u8 qp_cmd_query(struct card *card, struct cmd *cmd)
{
	struct qp *qp;

	return find(card, cmd, &qp) ? reply_context(card, cmd, qp) : STATUS_BAD_RESOURCE;
}

u8 qp_cmd_suspend(struct card *card, struct cmd *cmd)
{
	struct qp *qp;

	if (!find(card, cmd, &qp))
		return STATUS_BAD_RESOURCE;
	if (!qp)
		return STATUS_BAD_QP_STATE;
	qp->suspended = cmd->opcode == CMD_SUSPEND_QP;
	qp_kick(qp);
	return STATUS_OK;
}

u8 qp_cmd_conf_special(struct card *card, struct cmd *cmd)
{
	u32 qpn = bits(cmd->mod, 23, 0);

	if (cmd->op >= ARRAY_SIZE(card->transport->special_qpn))
		return STATUS_BAD_OP;
	if (qpn % 2)
		return refuse(card, qpn, "a pair of special QPs starts at an even number");
	card->transport->special_qpn[cmd->op] = qpn;
	return STATUS_OK;
}
