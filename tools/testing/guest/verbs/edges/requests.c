// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Edge arguments to the verbs that post WRs. None is executed, since the send queues are in SQD. */
#include "edge.h"

#define DEPTH 128

static struct end *paused_end(enum ibv_qp_type type, struct ibv_srq *srq)
{
	struct end *end = new_end(near_port(), SHAPE(.type = type, .depth = DEPTH, .srq = srq,
						     .sges = 2, .inline_bytes = 28));

	connect_end(end, address_of(end));
	set_state(end, IBV_QPS_SQD);
	return end;
}

static int try_send(struct end *end, struct request *req)
{
	struct ibv_send_wr *bad = NULL;
	int err = ibv_post_send(end->qp, &req->wr, &bad);

	assert_ptr_equal(bad, err ? &req->wr : NULL);
	return err;
}

/* Posts a WR for 8 bytes, after @change to it. */
#define SEND(op, change, ...)							\
	do {									\
		struct request req;						\
										\
		build(&req, end, op, 0, 8);					\
		for (int i = 1; i < MAX_SGES; i++)				\
			req.sge[i] = req.sge[0];				\
		change;								\
		CALL(try_send(end, &req), __VA_ARGS__);				\
	} while (0)

static void post_sends(enum ibv_qp_type type, const char *name)
{
	struct end *end = paused_end(type, NULL);

	for (int opcode = 0; opcode <= IBV_WR_TSO; opcode++)
		SEND(IBV_WR_SEND, req.wr.opcode = opcode, "post_send %s opcode=%d", name, opcode);
	SEND(IBV_WR_SEND, req.wr.opcode = 99, "post_send %s opcode=unknown", name);
	for (int bit = 0; bit < 6; bit++)
		SEND(IBV_WR_SEND, req.wr.send_flags = 1 << bit, "post_send %s send_flags=bit%d",
		     name, bit);
	for_each_edge(end->cap.max_send_sge)
		SEND(IBV_WR_SEND, req.wr.num_sge = e->value, "post_send %s num_sge=%s", name,
		     e->name);
	for_each_edge(INT32_MAX)
		SEND(IBV_WR_SEND, req.sge[0].length = e->value, "post_send %s length=%s", name,
		     e->name);
	/* libmthca crashes on an inline length of -1. */
	for_each_edge(end->cap.max_inline_data)
		if (e->value >= 0)
			SEND(IBV_WR_SEND,
			     (req.wr.send_flags = IBV_SEND_INLINE, req.sge[0].length = e->value),
			     "post_send %s inline length=%s", name, e->name);
}

CASE(sends, ANY_PAIR)
{
	struct end *end = paused_end(IBV_QPT_RC, NULL);

	post_sends(IBV_QPT_RC, "RC");
	post_sends(IBV_QPT_UC, "UC");
	post_sends(IBV_QPT_UD, "UD");
	SEND(IBV_WR_RDMA_READ, req.wr.send_flags = IBV_SEND_INLINE, "post_send inline read");
	SEND(IBV_WR_ATOMIC_FETCH_AND_ADD, req.wr.send_flags = IBV_SEND_INLINE,
	     "post_send inline atomic");
	SEND(IBV_WR_ATOMIC_FETCH_AND_ADD, req.wr.num_sge = 0, "post_send atomic num_sge=0");
	SEND(IBV_WR_ATOMIC_FETCH_AND_ADD, req.wr.num_sge = 2, "post_send atomic num_sge=2");
}

static void post_receive(struct end *end, int sges, uint32_t bytes, const char *verb,
			 const char *argument, const char *value)
{
	struct ibv_sge sge[MAX_SGES];
	struct ibv_recv_wr wr = { .sg_list = sge, .num_sge = sges }, *bad;

	for (int i = 0; i < MAX_SGES; i++)
		sge[i] = piece_of(end->mr, 0, bytes);
	CALL(try_receive(end, &wr, &bad), "%s %s=%s", verb, argument, value);
}

static void post_receives_on(struct end *end, int max_sge, const char *verb)
{
	for_each_edge(max_sge)
		post_receive(end, e->value, 8, verb, "num_sge", e->name);
	for_each_edge(INT32_MAX)
		post_receive(end, 1, e->value, verb, "length", e->name);
}

CASE(receives, ANY_PAIR)
{
	struct end *end = paused_end(IBV_QPT_RC, NULL);

	post_receives_on(end, end->cap.max_recv_sge, "post_recv");
	post_receives_on(paused_end(IBV_QPT_RC, new_srq(near_port(), DEPTH, 3)), 3,
			 "post_srq_recv");
}

CASE(full_queues, ANY_PAIR)
{
	struct end *shared = paused_end(IBV_QPT_RC, new_srq(near_port(), DEPTH - 1, 1));
	struct end *end = paused_end(IBV_QPT_RC, NULL);

	submit(end, build_chain(end, IBV_WR_SEND, 0, DEPTH, 8));
	SEND(IBV_WR_SEND, (void)0, "post_send queue=full");
	post_receives(end, 0, DEPTH);
	post_receive(end, 1, 8, "post_recv", "queue", "full");
	post_receives(shared, 0, DEPTH - 1);
	post_receive(shared, 1, 8, "post_srq_recv", "queue", "full");
}

CASE(queues_that_are_not_ready, ANY_PAIR)
{
	struct end *end = new_end(near_port(), SHAPE());

	post_receive(end, 1, 8, "post_recv", "state", "RESET");
	take_step(end, IBV_QPS_INIT);
	post_receive(end, 1, 8, "post_recv", "state", "INIT");
	SEND(IBV_WR_SEND, (void)0, "post_send state=INIT");
}
