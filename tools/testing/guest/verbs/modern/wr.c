// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posting through the ibv_wr_*() calls, extended SRQs, and thread and parent domains. */
#include "extended.h"
#include "script.h"

static void add_data(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	const struct ibv_sge *sge = wr->sg_list;
	struct ibv_data_buf pieces[MAX_SGES];

	if (!(wr->send_flags & IBV_SEND_INLINE)) {
		if (wr->num_sge == 1)
			return ibv_wr_set_sge(qp, sge->lkey, sge->addr, sge->length);
		return ibv_wr_set_sge_list(qp, wr->num_sge, sge);
	}
	for (int i = 0; i < wr->num_sge; i++)
		pieces[i] = (struct ibv_data_buf){ (void *)(uintptr_t)sge[i].addr, sge[i].length };
	if (wr->num_sge == 1)
		return ibv_wr_set_inline_data(qp, pieces->addr, pieces->length);
	ibv_wr_set_inline_data_list(qp, wr->num_sge, pieces);
}

static void add_address(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	if (qp->qp_base.qp_type == IBV_QPT_UD)
		ibv_wr_set_ud_addr(qp, wr->wr.ud.ah, wr->wr.ud.remote_qpn, wr->wr.ud.remote_qkey);
}

/* Starts a batch with the chain in it. */
static struct ibv_qp_ex *stage(struct end *end, const struct request *chain)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(end->qp);

	assert_non_null(qp);
	ibv_wr_start(qp);
	for (const struct ibv_send_wr *wr = &chain->wr; wr; wr = wr->next) {
		start_request(qp, wr);
		/* A datagram's two setters may come in either order. */
		(wr->wr_id % 3 ? add_address : add_data)(qp, wr);
		(wr->wr_id % 3 ? add_data : add_address)(qp, wr);
	}
	return qp;
}

static void submit_extended(struct end *end, struct request *chain)
{
	assert_ok(ibv_wr_complete(stage(end, chain)));
}

CASE(extended_posting_matches_classic, OUR_PROVIDER)
{
	assert_same_as_classic((struct method){ submit_extended, ibv_poll_cq }, 0);
}

static struct pair extended_pair(int depth)
{
	return across_cable(SHAPE(.depth = depth, .send_ops = RC_SEND_OPS, .inline_bytes = 28),
			    SHAPE(.depth = depth));
}

static struct request *messages(struct pair pair, uint64_t first, int count)
{
	return build_chain(pair.tx, IBV_WR_SEND_WITH_IMM, first, count, 8);
}

static void carries_a_batch(struct pair pair, int count,
			    void (*how)(struct end *end, struct request *chain))
{
	post_receives(pair.rx, 0, count);
	how(pair.tx, messages(pair, 0, count));
	expect_run(pair.tx->cq, 0, count, IBV_WC_SUCCESS);
	for (int i = 0; i < count; i++)
		assert_int_equal(expect(pair.rx->cq, i, IBV_WC_SUCCESS).imm_data, immediate_for(i));
}

CASE(batches_longer_than_one_doorbell_mix_with_classic_posts, OUR_PROVIDER)
{
	static const int lengths[] = { 1, 255, 256, 600, 1024 };
	struct pair pair = extended_pair(1024);

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		carries_a_batch(pair, lengths[i], submit_extended);
		carries_a_batch(pair, 3, submit);
	}
}

CASE(aborted_batch_never_runs, OUR_PROVIDER)
{
	static const int lengths[] = { 1, 300, 512 };
	struct pair pair = extended_pair(512);

	fill_seeded(pair.tx->buf, 100, 1);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		ibv_wr_abort(stage(pair.tx, build_chain(pair.tx, IBV_WR_RDMA_WRITE, 900, lengths[i],
							100)));
		assert_stays_empty(pair.tx->cq);
		carries_a_batch(pair, i ? 512 : 2, i % 2 ? submit : submit_extended);
		assert_zeroed(pair.rx->buf + 8, 92);
	}
	ibv_wr_start(ibv_qp_to_qp_ex(pair.tx->qp));
	assert_ok(ibv_wr_complete(ibv_qp_to_qp_ex(pair.tx->qp)));
	carries_a_batch(pair, 2, submit_extended);
}

static void batch_refused(struct pair pair, struct request *chain, int err)
{
	assert_int_equal(ibv_wr_complete(stage(pair.tx, chain)), err);
	carries_a_batch(pair, 8, submit_extended);
	assert_empty(pair.tx->cq);
}

CASE(one_bad_request_refuses_its_whole_batch, OUR_PROVIDER)
{
	struct pair pair = extended_pair(8);
	struct request *chain;

	batch_refused(pair, messages(pair, 900, 9), ENOMEM);

	chain = messages(pair, 900, 5);
	chain[2].wr.num_sge = pair.tx->cap.max_send_sge + 1;
	for (int i = 1; i < chain[2].wr.num_sge; i++)
		chain[2].sge[i] = chain[2].sge[0];
	batch_refused(pair, chain, EINVAL);

	chain = messages(pair, 900, 5);
	chain[2].wr.send_flags |= IBV_SEND_INLINE;
	chain[2].sge[0].length = pair.tx->cap.max_inline_data + 1;
	batch_refused(pair, chain, EINVAL);
}

static void qp_refused(struct ibv_qp_init_attr_ex init, int err)
{
	init.send_cq = new_cq(near_port(), 1);
	init.recv_cq = init.send_cq;
	init.cap = (struct ibv_qp_cap){ 1, 1, 1, 1 };
	init.qp_type = init.qp_type ?: IBV_QPT_RC;
	init.comp_mask |= IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	init.pd = near_port()->pd;
	assert_refused(ibv_create_qp_ex(near_port()->ctx, &init), err);
}

#define QP_ATTR(...) ((struct ibv_qp_init_attr_ex){ __VA_ARGS__ })

CASE(extended_qp_refuses_what_it_cannot_do, OUR_PROVIDER)
{
	qp_refused(QP_ATTR(.send_ops_flags = IBV_QP_EX_WITH_LOCAL_INV), EOPNOTSUPP);
	qp_refused(QP_ATTR(.send_ops_flags = IBV_QP_EX_WITH_SEND_WITH_INV), EOPNOTSUPP);
	qp_refused(QP_ATTR(.send_ops_flags = IBV_QP_EX_WITH_TSO), EOPNOTSUPP);
	qp_refused(QP_ATTR(.send_ops_flags = 1ULL << 40), EOPNOTSUPP);
	qp_refused(QP_ATTR(.qp_type = IBV_QPT_UD, .send_ops_flags = UC_SEND_OPS), EOPNOTSUPP);
	qp_refused(QP_ATTR(.qp_type = IBV_QPT_UC, .send_ops_flags = RC_SEND_OPS), EOPNOTSUPP);
	qp_refused(QP_ATTR(.qp_type = IBV_QPT_RAW_PACKET), EOPNOTSUPP);
	qp_refused(QP_ATTR(.comp_mask = 1 << 20), EOPNOTSUPP);
	qp_refused(QP_ATTR(.comp_mask = IBV_QP_INIT_ATTR_CREATE_FLAGS,
			   .create_flags = IBV_QP_CREATE_SCATTER_FCS), EOPNOTSUPP);
}

static struct ibv_srq_init_attr_ex basic_srq(struct ibv_pd *pd)
{
	return (struct ibv_srq_init_attr_ex){
		.srq_context = pd,
		.attr = { .max_wr = 20, .max_sge = 2 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD,
		.srq_type = IBV_SRQT_BASIC,
		.pd = pd,
	};
}

CASE(extended_srq_carries_data_and_is_basic_only, OUR_PROVIDER)
{
	struct port *port = far_port();
	struct ibv_srq_init_attr_ex init = basic_srq(port->pd);
	struct ibv_srq *srq = own(KIND_SRQ, ibv_create_srq_ex(port->ctx, &init));

	assert_ptr_equal(srq->srq_context, port->pd);
	assert_in_range(init.attr.max_wr, 20, 63);
	carries_a_batch(across_cable(SHAPE(), SHAPE(.srq = srq)), init.attr.max_wr, submit);

	init = basic_srq(port->pd);
	init.srq_type = IBV_SRQT_XRC;
	assert_refused(ibv_create_srq_ex(port->ctx, &init), EOPNOTSUPP);
	init = basic_srq(port->pd);
	init.comp_mask |= 1 << 20;
	assert_refused(ibv_create_srq_ex(port->ctx, &init), EOPNOTSUPP);
	init = basic_srq(port->pd);
	init.attr.max_wr = device_attr(port).max_srq_wr + 1;
	assert_refused(ibv_create_srq_ex(port->ctx, &init), EINVAL);
}

static struct ibv_td *new_thread_domain(struct port *port)
{
	return own(KIND_TD, ibv_alloc_td(port->ctx, &(struct ibv_td_init_attr){}));
}

static struct ibv_pd *new_parent_domain(struct port *port, struct ibv_td *td)
{
	struct ibv_parent_domain_init_attr init = { .pd = port->pd, .td = td };

	return own(KIND_PD, ibv_alloc_parent_domain(port->ctx, &init));
}

static struct shape within(struct port *port, struct ibv_td *td, enum ibv_qp_type type)
{
	struct ibv_pd *domain = new_parent_domain(port, td);
	struct ibv_srq_init_attr_ex srq = basic_srq(domain);
	struct ibv_cq_ex *cq = new_cq_ex(port, (struct ibv_cq_init_attr_ex){
		.cqe = 127,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_PD,
		.parent_domain = domain,
	});

	return SHAPE(.type = type, .pd = domain, .cq = ibv_cq_ex_to_cq(cq), .send_ops = UD_SEND_OPS,
		     .srq = own(KIND_SRQ, ibv_create_srq_ex(port->ctx, &srq)));
}

static void *stream_batches(void *arg)
{
	for (int i = 0; i < 30; i++)
		carries_a_batch(*(struct pair *)arg, 20, i % 2 ? submit : submit_extended);
	return NULL;
}

CASE(two_threads_move_data_each_in_its_own_domain, OUR_PROVIDER)
{
	struct port *port = near_port();
	struct pair pairs[2];
	pthread_t other;

	for (int i = 0; i < 2; i++) {
		enum ibv_qp_type type = i ? IBV_QPT_UD : IBV_QPT_RC;
		struct ibv_td *td = new_thread_domain(port);

		pairs[i] = in_loopback(within(port, td, type), within(port, td, type));
		assert_carries_data(pairs[i]);
	}
	assert_ok(pthread_create(&other, NULL, stream_batches, &pairs[1]));
	stream_batches(&pairs[0]);
	assert_ok(pthread_join(other, NULL));
}

CASE(parent_domain_shares_regions_with_its_pd, OUR_PROVIDER)
{
	struct pair pair = in_loopback(within(near_port(), NULL, IBV_QPT_RC), SHAPE());
	struct ibv_mr *mr = pair.tx->mr;

	pair.tx->mr = pair.rx->mr;
	pair.tx->buf = pair.rx->buf;
	pair.rx->mr = mr;
	pair.rx->buf = mr->addr;
	assert_carries_data(pair);
}

CASE(domains_in_use_stay_and_bad_ones_are_refused, OUR_PROVIDER)
{
	struct port *port = near_port();
	struct ibv_td *td = new_thread_domain(port);
	struct shape shape = within(port, td, IBV_QPT_RC);
	struct pair pair = in_loopback(shape, SHAPE());
	struct ibv_parent_domain_init_attr init = { .td = td };

	assert_int_equal(ibv_dealloc_td(td), EBUSY);
	assert_int_equal(ibv_dealloc_pd(shape.pd), EBUSY);
	assert_int_equal(ibv_dealloc_pd(port->pd), EBUSY);
	assert_refused(ibv_alloc_td(port->ctx, &(struct ibv_td_init_attr){ 1 }), EOPNOTSUPP);
	assert_refused(ibv_alloc_parent_domain(port->ctx, &init), EINVAL);
	init.pd = port->pd;
	init.comp_mask = 1 << 20;
	assert_refused(ibv_alloc_parent_domain(port->ctx, &init), EOPNOTSUPP);
	assert_carries_data(pair);
}

CASE(wr_write_of_an_empty_sge_or_empty_inline_data_succeeds, OUR_PROVIDER)
{
	struct end *end = in_loopback(SHAPE(.send_ops = IBV_QP_EX_WITH_RDMA_WRITE), SHAPE()).tx;
	struct request req;

	for (int id = 0; id < 2; id++) {
		build(&req, end, IBV_WR_RDMA_WRITE, id, 0);
		req.wr.num_sge = 1;
		req.wr.send_flags |= id ? IBV_SEND_INLINE : 0;
		assert_ok(ibv_wr_complete(stage(end, &req)));
		expect(end->cq, id, IBV_WC_SUCCESS);
	}
}
