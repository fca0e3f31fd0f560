// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The driver and the provider under each answer to what is not known of the card. */
#include "card.h"
#include "stream.h"

#define SETTINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static struct stream stream;

static void stream_with_events(void)
{
	for (int i = 0; i < 6; i++)
		run_round(&stream);
}

static void stream_with_resizes(void)
{
	stream.resize = true;
	stream_with_events();
	stream.resize = false;
}

/* A CQ holds what it reports. One entry more is one error, and the queues can be destroyed. */
static void overrun(void)
{
	struct ibv_cq *cq = new_cq(near_port(), 3);
	struct pair pair = feeder_of(cq, 8);
	struct ibv_async_event event;
	int errors = 0;

	deliver(pair, 0, cq->cqe);
	assert_no_async(cq->context);
	post_receives(pair.rx, cq->cqe, 3);
	for (int i = 0; i < 3; i++)
		post(pair.tx, IBV_WR_SEND, i, 8);
	while (readable_within(cq->context->async_fd, errors ? QUIET_MS : PATIENCE_MS)) {
		assert_ok(ibv_get_async_event(cq->context, &event));
		errors += event.event_type == IBV_EVENT_CQ_ERR;
		ibv_ack_async_event(&event);
	}
	assert_int_equal(errors, 1);
	expect_run(cq, 0, cq->cqe, IBV_WC_SUCCESS);
	discard(pair.rx);
	discard(pair.tx);
	destroy(cq);
}

static void flush(void)
{
	struct pair pair = in_loopback(SHAPE(.depth = 4), SHAPE(.depth = 4));

	post_receives(pair.rx, 0, 4);
	set_state(pair.rx, IBV_QPS_ERR);
	expect_run(pair.rx->cq, 0, 4, IBV_WC_WR_FLUSH_ERR);
	assert_empty(pair.rx->cq);
}

static void revoke_key(void)
{
	struct pair pair = in_loopback(SHAPE(), SHAPE());

	post(pair.tx, IBV_WR_RDMA_WRITE, 0, 8);
	expect(pair.tx->cq, 0, IBV_WC_SUCCESS);
	destroy(pair.rx->mr);
	post(pair.tx, IBV_WR_RDMA_WRITE, 1, 8);
	expect(pair.tx->cq, 1, IBV_WC_REM_ACCESS_ERR);
}

static void send_with_empty_piece(void)
{
	struct pair pair = in_loopback(SHAPE(.sges = 2), SHAPE());
	struct request send;

	post_receives(pair.rx, 0, 1);
	build(&send, pair.tx, IBV_WR_SEND, 0, 8);
	send.sge[send.wr.num_sge++] = piece_of(pair.tx->mr, 8, 0);
	submit(pair.tx, &send);
	assert_int_equal(expect(pair.rx->cq, 0, IBV_WC_SUCCESS).byte_len, 8);
}

/* Whatever firmware refuses leaves the old ring in use. */
static void refuse_small_cqs(void)
{
	struct ibv_cq *cq = new_cq(near_port(), 100);

	assert_refused(ibv_create_cq(cq->context, 1, NULL, NULL, 0), EINVAL);
	assert_int_equal(ibv_resize_cq(cq, 1), EINVAL);
	assert_carries_data(feeder_of(cq, 4));
}

static void refuse_tight_resize(void)
{
	struct ibv_cq *cq = new_cq(near_port(), 100);

	deliver(feeder_of(cq, 8), 0, 5);
	assert_int_equal(ibv_resize_cq(cq, 7), EINVAL);
	expect_run(cq, 0, 5, IBV_WC_SUCCESS);
}

/* Each setting is a switch's name and a value, and holds while @check runs. */
static void under_each(void (*check)(void), const char *const *settings)
{
	for (; *settings; settings++) {
		printf("%s\n", *settings);
		model("set 0 %s", *settings);
		check();
		model("set 0 %.*s default", (int)strcspn(*settings, " "), *settings);
	}
}

static void stream_on_a_new_cq(void)
{
	stream = open_stream(near_port(), near_port(), 0);
	stream_with_events();
}

SCENARIO(unknown_behaviours_of_queues, 0)
{
	under_each(stream_on_a_new_cq, SETTINGS("arm_first_sn one", "arm_sn next"));
	under_each(stream_with_events,
		   SETTINGS("arm_sn ignored", "arm_source record", "arm_source late",
			    "arm_pending all", "eq_rearm waits"));
	under_each(stream_with_resizes,
		   SETTINGS("cq_compare full", "cq_consumer fresh", "resize_before_us 3000",
			    "resize_after_us 3000", "cmd_us 1000"));
	under_each(overrun, SETTINGS("cq_compare full", "cq_consumer fresh",
				     "cq_error_qps continue", "cq_error_events each"));
	under_each(flush, SETTINGS("noise off", "vendor_code 255", "recv_error_quirk on",
				   "late_recv prompted", "late_recv ignored"));
	under_each(revoke_key, SETTINGS("tpt_cache on", "tpt_cache off"));
	under_each(send_with_empty_piece, SETTINGS("empty_segment 2gib"));
	under_each(refuse_small_cqs, SETTINGS("cq_min_log_size 3"));
	under_each(refuse_tight_resize, SETTINGS("resize_spare 4"));
}

/* The first of several doorbells fails, and the card may cover them with one CQE or with many. */
static void fail_many_sends(void)
{
	struct pair pair = in_loopback(SHAPE(.depth = 9), SHAPE());
	struct request bad;

	post_receives(pair.tx, 100, 9);
	build(&bad, pair.tx, IBV_WR_RDMA_WRITE, 0, 8);
	bad.sge[0].lkey = 0;
	submit(pair.tx, &bad);
	submit(pair.tx, build_chain(pair.tx, IBV_WR_RDMA_WRITE, 1, 3, 8));
	submit(pair.tx, build_chain(pair.tx, IBV_WR_RDMA_WRITE, 4, 5, 8));
	for (uint64_t send = 0, recv = 100; send < 9 || recv < 109;) {
		struct ibv_wc wc = next_completion(pair.tx->cq);

		assert_int_equal(wc.wr_id, wc.wr_id < 100 ? send++ : recv++);
		assert_int_equal(wc.status, wc.wr_id ? IBV_WC_WR_FLUSH_ERR : IBV_WC_LOC_PROT_ERR);
	}
	assert_empty(pair.tx->cq);
}

/* A receive with fewer entries than the SRQ allows ends where it should. */
static void overfill_a_short_receive(void)
{
	struct ibv_srq *srq = new_srq(near_port(), 4, 3);
	struct pair pair = in_loopback(SHAPE(), SHAPE(.srq = srq));
	struct ibv_sge piece = piece_of(pair.rx->mr, 0, 8);
	struct ibv_recv_wr wr = { .wr_id = 1, .sg_list = &piece, .num_sge = 1 }, *bad;

	assert_carries_data(pair);
	assert_ok(ibv_post_srq_recv(srq, &wr, &bad));
	post(pair.tx, IBV_WR_SEND, 1, 9);
	expect(pair.rx->cq, 1, IBV_WC_LOC_LEN_ERR);
}

SCENARIO(unknown_behaviours_of_tavor_mode, TAVOR_MODE)
{
	under_each(overfill_a_short_receive,
		   SETTINGS("srq_sentinel one", "srq_pd same", "srq_types rc", "srq_512 off"));
	under_each(stream_on_a_new_cq,
		   SETTINGS("arm_fired remembered", "disarm_armed disarms", "ecr_with_msix off",
			    "intx_overtakes on", "ddr_reads off"));
	under_each(fail_many_sends, SETTINGS("error_entries queue", "error_entries doorbell",
					     "error_entries receive"));
}

/* Counts the completion vectors as its progress. */
static void use_every_vector(void)
{
	for (; (int)self->progress < near_port()->ctx->num_comp_vectors; self->progress++) {
		stream = open_stream(far_port(), near_port(), self->progress);
		stream_with_resizes();
	}
	churn_once();
}

static void restart_and_use(void)
{
	restart_card();
	in_child(use_every_vector, 0);
}

SCENARIO(unknown_firmware, LONG)
{
	under_each(restart_and_use,
		   SETTINGS("old_firmware on", "diag off", "cmd_doorbells off", "windows off",
			    "checksum on", "log_max_eqs 2", "eq_rearm waits"));
	restart_card();
}

/* The first of these matters only while the DDR is hidden. */
SCENARIO(unknown_firmware_of_tavor_mode, LONG | TAVOR_MODE)
{
	under_each(restart_and_use, SETTINGS("ddr_hidden_at zero", "static_rates 0"));
	restart_card();
}

static void assert_falls_back(uint32_t dead_vectors, int vectors, bool intx)
{
	uint64_t assertions;

	model("set 0 dead_vectors %u", dead_vectors);
	restart_card();
	assertions = card_stat(0, "intx");
	assert_int_equal(in_child(use_every_vector, 0), vectors);
	assert_int_equal(card_stat(0, "intx") > assertions, intx);
}

/* Vectors 0 to 2 serve completions, asynchronous events and commands. Further CPUs' follow. */
SCENARIO(dead_vectors_lead_to_three_and_then_to_intx, BY_NAME)
{
	/* The other half of the register that lowers the line. */
	model("set 0 intapin 40");
	assert_falls_back(1 << 3, 1, false);
	assert_falls_back(1 << 2, 1, true);
	assert_falls_back(1 << 0, 1, true);
	assert_falls_back(UINT32_MAX, 1, true);
	assert_falls_back(0, sysconf(_SC_NPROCESSORS_ONLN), false);
}

#define DEEP 16

static void read_deeply(void)
{
	struct end *end = new_end(near_port(), SHAPE());
	struct ibv_qp_attr attr;

	assert_int_equal(device_attr(near_port()).max_qp_rd_atom, DEEP);
	end->peer = address_of(end);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		int mask = describe_step(end, state, &attr);

		attr.max_rd_atomic = DEEP;
		attr.max_dest_rd_atomic = DEEP;
		assert_ok(ibv_modify_qp(end->qp, &attr, mask));
	}
	submit(end, build_chain(end, IBV_WR_RDMA_READ, 0, 2 * DEEP, PAGE));
	expect_run(end->cq, 0, 2 * DEEP, IBV_WC_SUCCESS);
}

SCENARIO(parameters_take_effect_at_the_next_start, BY_NAME)
{
	assert_int_equal(try_write(PARAMETER("rdb_per_qp"), "129"), EINVAL);
	write_text("9", PARAMETER("rdb_per_qp"));
	write_text("0", PARAMETER("msi_x"));
	write_text("1", PARAMETER("tune_pci"));
	assert_falls_back(0, 1, true);
	in_child(read_deeply, 0);
	shell("lspci -vv -s %s | grep -q 'MaxReadReq 4096'", pci_name(0));

	write_text("4", PARAMETER("rdb_per_qp"));
	write_text("1", PARAMETER("msi_x"));
	write_text("0", PARAMETER("tune_pci"));
	restart_card();
}
