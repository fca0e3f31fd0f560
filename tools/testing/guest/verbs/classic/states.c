// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every QP transition, and what a query reports after it. */
#include "model.h"
#include "traffic.h"

static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };

static void modify(struct end *end, struct ibv_qp_attr attr, int mask)
{
	assert_ok(ibv_modify_qp(end->qp, &attr, mask));
}

static void assert_state(const struct end *end, enum ibv_qp_state state)
{
	assert_int_equal(query(end).qp_state, state);
}

static void assert_same_path(const struct ibv_ah_attr *got, const struct ibv_ah_attr *want)
{
	assert_int_equal(got->dlid, want->dlid);
	assert_int_equal(got->sl, want->sl);
	assert_int_equal(got->port_num, want->port_num);
	assert_int_equal(got->is_global, want->is_global);
	if (!want->is_global)
		return;
	assert_memory_equal(&got->grh.dgid, &want->grh.dgid, sizeof(want->grh.dgid));
	assert_int_equal(got->grh.flow_label, want->grh.flow_label);
	assert_int_equal(got->grh.hop_limit, want->grh.hop_limit);
	assert_int_equal(got->grh.traffic_class, want->grh.traffic_class);
	assert_int_equal(got->grh.sgid_index, want->grh.sgid_index);
}

static void assert_query_matches(const struct end *end)
{
	struct ibv_qp_attr got = query(end), want;

	describe_step(end, IBV_QPS_RTS, &want);
	assert_int_equal(got.qp_state, IBV_QPS_RTS);
	assert_int_equal(got.port_num, want.port_num);
	assert_int_equal(got.pkey_index, want.pkey_index);
	assert_int_equal(got.sq_psn, want.sq_psn);
	assert_memory_equal(&got.cap, &end->cap, sizeof(got.cap));
	if (end->shape.type == IBV_QPT_UD) {
		assert_int_equal(got.qkey, want.qkey);
		return;
	}
	assert_int_equal(got.rq_psn, want.rq_psn);
	assert_int_equal(got.path_mtu, want.path_mtu);
	assert_int_equal(got.dest_qp_num, want.dest_qp_num);
	assert_int_equal(got.qp_access_flags & REMOTE_RIGHTS, want.qp_access_flags);
	assert_int_equal(got.path_mig_state, IBV_MIG_MIGRATED);
	assert_same_path(&got.ah_attr, &want.ah_attr);
	if (end->shape.type == IBV_QPT_UC)
		return;
	assert_int_equal(got.max_rd_atomic, want.max_rd_atomic);
	assert_int_equal(got.max_dest_rd_atomic, want.max_dest_rd_atomic);
	assert_int_equal(got.min_rnr_timer, want.min_rnr_timer);
	assert_int_equal(got.timeout, want.timeout);
	assert_int_equal(got.retry_cnt, want.retry_cnt);
	assert_int_equal(got.rnr_retry, want.rnr_retry);
}

CASE(query_returns_what_was_set, ANY_PAIR)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct pair pair = across_cable(SHAPE(.type = types[i], .sl = 3, .impatient = true),
						SHAPE(.type = types[i], .global = true, .sges = 5,
						      .mtu = IBV_MTU_256, .inline_bytes = 100));

		assert_query_matches(pair.tx);
		assert_query_matches(pair.rx);
	}
}

CASE(query_follows_the_packet_sequence_numbers, ANY_PAIR)
{
	struct pair pair = across_cable(SHAPE(), SHAPE());

	deliver(pair, 0, 20);
	assert_int_equal(query(pair.tx).sq_psn, (FIRST_PSN + 20) & 0xffffff);
	assert_int_equal(query(pair.rx).rq_psn, (FIRST_PSN + 20) & 0xffffff);
}

static void climb_to(struct end *end, enum ibv_qp_state goal)
{
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= goal; state++) {
		if (state == IBV_QPS_SQD)
			set_state(end, state);
		else
			take_step(end, state);
		assert_state(end, state);
	}
}

CASE(every_state_leads_to_error_and_to_reset, ANY_PAIR)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct end *tx = new_end(near_port(), SHAPE(.type = types[i]));
		struct end *rx = new_end(far_port(), SHAPE(.type = types[i]));

		tx->peer = address_of(rx);
		assert_state(tx, IBV_QPS_RESET);
		set_state(tx, IBV_QPS_RESET);
		for (enum ibv_qp_state from = IBV_QPS_INIT; from <= IBV_QPS_SQD; from++) {
			climb_to(tx, from);
			post_receives(tx, 1, 1);
			set_state(tx, IBV_QPS_RESET);
			assert_state(tx, IBV_QPS_RESET);

			climb_to(tx, from);
			post_receives(tx, 2, 1);
			set_state(tx, IBV_QPS_ERR);
			expect(tx->cq, 2, IBV_WC_WR_FLUSH_ERR);
			set_state(tx, IBV_QPS_ERR);
			assert_state(tx, IBV_QPS_ERR);
			set_state(tx, IBV_QPS_RESET);
		}
		assert_carries_data(join(tx, rx));
	}
}

static void refuses(struct end *end, struct ibv_qp_attr attr, int mask)
{
	enum ibv_qp_state before = query(end).qp_state;

	assert_int_equal(ibv_modify_qp(end->qp, &attr, mask), EINVAL);
	assert_state(end, before);
}

CASE(bad_transitions_change_nothing, ANY_PAIR)
{
	struct end *tx = new_end(near_port(), SHAPE()), *rx = new_end(far_port(), SHAPE());
	struct ibv_device_attr limits = device_attr(near_port());
	struct ibv_qp_attr good, bad;
	int mask;

	tx->peer = address_of(rx);
	mask = describe_step(tx, IBV_QPS_RTS, &good);
	refuses(tx, good, mask);

	mask = describe_step(tx, IBV_QPS_INIT, &good);
	refuses(tx, good, mask & ~IBV_QP_PORT);
	refuses(tx, good, mask | IBV_QP_QKEY);
	bad = good;
	bad.port_num = limits.phys_port_cnt + 1;
	refuses(tx, bad, mask);
	bad = good;
	bad.pkey_index = limits.max_pkeys;
	refuses(tx, bad, mask);
	take_step(tx, IBV_QPS_INIT);

	mask = describe_step(tx, IBV_QPS_RTR, &good);
	bad = good;
	bad.path_mtu = IBV_MTU_4096;
	refuses(tx, bad, mask);
	bad = good;
	bad.max_dest_rd_atomic = limits.max_qp_rd_atom + 1;
	refuses(tx, bad, mask);
	take_step(tx, IBV_QPS_RTR);

	mask = describe_step(tx, IBV_QPS_RTS, &bad);
	bad.max_rd_atomic = limits.max_qp_init_rd_atom + 1;
	refuses(tx, bad, mask);
	take_step(tx, IBV_QPS_RTS);

	connect_end(rx, address_of(tx));
	assert_carries_data((struct pair){ tx, rx });
}

CASE(attributes_change_within_a_state, ANY_PAIR)
{
	struct end *ud = new_end(near_port(), SHAPE(.type = IBV_QPT_UD));
	struct pair pair = across_cable(SHAPE(), SHAPE());
	struct ibv_qp_attr change = {
		.qkey = 77,
		.min_rnr_timer = 5,
		.qp_access_flags = IBV_ACCESS_REMOTE_READ,
	};
	struct ibv_wc wc;

	take_step(ud, IBV_QPS_INIT);
	modify(ud, change, IBV_QP_QKEY);
	assert_int_equal(query(ud).qkey, 77);
	assert_state(ud, IBV_QPS_INIT);

	modify(pair.rx, change, IBV_QP_MIN_RNR_TIMER | IBV_QP_ACCESS_FLAGS);
	assert_int_equal(query(pair.rx).min_rnr_timer, 5);
	assert_int_equal(query(pair.rx).qp_access_flags & REMOTE_RIGHTS, IBV_ACCESS_REMOTE_READ);
	post(pair.tx, IBV_WR_RDMA_READ, 1, 8);
	expect(pair.tx->cq, 1, IBV_WC_SUCCESS);
	fill_seeded(pair.tx->buf, 8, 1);
	post(pair.tx, IBV_WR_RDMA_WRITE, 2, 8);
	/* InfiniBand lets a responder call a disabled operation either of these. */
	wc = next_completion(pair.tx->cq);
	assert_in_range(wc.status, IBV_WC_REM_INV_REQ_ERR, IBV_WC_REM_ACCESS_ERR);
	assert_zeroed(pair.rx->buf, 8);
}

CASE(first_packet_in_rtr_establishes_communication, ANY_PAIR)
{
	struct end *tx = new_end(near_port(), SHAPE()), *rx = new_end(far_port(), SHAPE());

	connect_end(tx, address_of(rx));
	rx->peer = address_of(tx);
	climb_to(rx, IBV_QPS_RTR);
	assert_carries_data((struct pair){ tx, rx });
	expect_async(far_port()->ctx, IBV_EVENT_COMM_EST, rx->qp);
	assert_carries_data((struct pair){ tx, rx });
	assert_no_async(far_port()->ctx);
}

CASE(send_queue_drains_holds_and_resumes, ANY_PAIR)
{
	struct pair pair = across_cable(SHAPE(), SHAPE());
	struct request *chain = build_chain(pair.tx, IBV_WR_RDMA_WRITE, 0, 2, 8);
	struct ibv_context *ctx = near_port()->ctx;

	/* The write's completion shows that the send behind it, which finds no receive, is next. */
	chain[1].wr.opcode = IBV_WR_SEND;
	submit(pair.tx, chain);
	expect(pair.tx->cq, 0, IBV_WC_SUCCESS);
	assert_stays_empty(pair.tx->cq);
	modify(pair.tx, (struct ibv_qp_attr){ .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 },
	       IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY);
	assert_true(query(pair.tx).sq_draining);
	assert_no_async(ctx);

	post_receives(pair.rx, 1, 2);
	expect_async(ctx, IBV_EVENT_SQ_DRAINED, pair.tx->qp);
	expect(pair.tx->cq, 1, IBV_WC_SUCCESS);
	assert_false(query(pair.tx).sq_draining);
	assert_state(pair.tx, IBV_QPS_SQD);

	post(pair.tx, IBV_WR_SEND, 2, 8);
	assert_stays_empty(pair.tx->cq);
	modify(pair.tx, (struct ibv_qp_attr){ .timeout = 19, .retry_cnt = 3 },
	       IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT);
	assert_int_equal(query(pair.tx).timeout, 19);
	assert_int_equal(query(pair.tx).retry_cnt, 3);

	set_state(pair.tx, IBV_QPS_RTS);
	expect(pair.tx->cq, 2, IBV_WC_SUCCESS);
	expect_run(pair.rx->cq, 1, 2, IBV_WC_SUCCESS);
}

CASE(send_error_on_ud_and_uc_spares_the_receive_queue, ANY_PAIR)
{
	for (size_t i = 1; i < ARRAY_SIZE(types); i++) {
		struct pair pair = across_cable(SHAPE(.type = types[i]), SHAPE(.type = types[i]));
		struct request *chain = build_chain(pair.tx, IBV_WR_SEND, 0, 3, 8);

		chain[0].sge[0].lkey ^= 0x01000000;
		submit(pair.tx, chain);
		expect(pair.tx->cq, 0, IBV_WC_LOC_PROT_ERR);
		expect_run(pair.tx->cq, 1, 2, IBV_WC_WR_FLUSH_ERR);
		assert_state(pair.tx, IBV_QPS_SQE);
		assert_carries_data((struct pair){ pair.rx, pair.tx });
		set_state(pair.tx, IBV_QPS_RTS);
		assert_carries_data(pair);
	}
}

/* Both QPs are on one card, so the alternate path is a loop inside its other port. */
static void load_alternate_path(struct end *end, const struct port *via)
{
	struct ibv_qp_attr attr = {
		.alt_ah_attr = { .dlid = via->lid, .sl = 2, .port_num = via->num },
		.alt_port_num = via->num,
		.alt_timeout = 20,
		.path_mig_state = IBV_MIG_REARM,
	}, got;

	modify(end, attr, IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE);
	got = query(end);
	assert_same_path(&got.alt_ah_attr, &attr.alt_ah_attr);
	assert_int_equal(got.alt_port_num, via->num);
	assert_int_equal(got.alt_timeout, 20);
}

static void arm_migration(struct pair pair, const struct port *via)
{
	load_alternate_path(pair.tx, via);
	load_alternate_path(pair.rx, via);
	assert_carries_data(pair);
	assert_carries_data((struct pair){ pair.rx, pair.tx });
	assert_int_equal(query(pair.tx).path_mig_state, IBV_MIG_ARMED);
	assert_int_equal(query(pair.rx).path_mig_state, IBV_MIG_ARMED);
}

static void assert_migrated(const struct end *end, const struct port *via)
{
	struct ibv_qp_attr got = query(end);

	assert_int_equal(got.path_mig_state, IBV_MIG_MIGRATED);
	assert_int_equal(got.port_num, via->num);
	assert_int_equal(got.ah_attr.dlid, via->lid);
	assert_int_equal(got.ah_attr.sl, 2);
}

CASE(path_migrates_on_request, ANY_PAIR)
{
	struct port *via = on_sinai() ? near_port() : far_port();
	struct pair pair = join(new_end(near_port(), SHAPE()), new_end(via, SHAPE()));

	arm_migration(pair, via);
	modify(pair.tx, (struct ibv_qp_attr){ .path_mig_state = IBV_MIG_MIGRATED },
	       IBV_QP_PATH_MIG_STATE);
	assert_carries_data(pair);
	assert_migrated(pair.tx, via);
	assert_migrated(pair.rx, via);
	if (!on_sinai())
		expect_async(via->ctx, IBV_EVENT_PATH_MIG, pair.rx->qp);
}

CASE(path_migrates_when_the_cable_goes_silent, TWO_PORTS)
{
	struct pair pair = across_cable(SHAPE(.impatient = true), SHAPE());

	arm_migration(pair, far_port());
	model("loss %d.1 all", near_port()->card);
	assert_carries_data(pair);
	expect_async(near_port()->ctx, IBV_EVENT_PATH_MIG, pair.tx->qp);
	expect_async(far_port()->ctx, IBV_EVENT_PATH_MIG, pair.rx->qp);
	assert_migrated(pair.tx, far_port());
	assert_migrated(pair.rx, far_port());
}
