// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Extended CQs: polling by start, next and end, and the flags that they are created with. */
#include <unistd.h>

#include "extended.h"
#include "model.h"
#include "script.h"

static int start(struct ibv_cq_ex *cq)
{
	return ibv_start_poll(cq, &(struct ibv_poll_cq_attr){});
}

static int poll_extended(struct ibv_cq *classic, int most, struct ibv_wc *wc)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)classic;
	int got = 0, err = start(cq);

	while (!err) {
		wc[got++] = read_current(cq);
		err = got < most ? ibv_next_poll(cq) : ENOENT;
	}
	assert_int_equal(err, ENOENT);
	if (got)
		ibv_end_poll(cq);
	return got;
}

CASE(extended_polling_matches_classic, OUR_PROVIDER)
{
	assert_same_as_classic((struct method){ submit, poll_extended }, 0);
}

CASE(single_threaded_polling_matches_classic, OUR_PROVIDER)
{
	assert_same_as_classic((struct method){ submit, poll_extended },
			       IBV_CREATE_CQ_ATTR_SINGLE_THREADED);
}

static struct ibv_cq_ex *plain_cq_ex(int entries)
{
	return new_cq_ex(near_port(), (struct ibv_cq_init_attr_ex){
		.cqe = entries,
		.channel = new_channel(near_port()),
		.wc_flags = IBV_WC_STANDARD_FLAGS,
	});
}

CASE(failed_start_leaves_the_lock_free, OUR_PROVIDER)
{
	struct ibv_cq_ex *cq = plain_cq_ex(15);
	struct pair feeder = feeder_of(ibv_cq_ex_to_cq(cq), 16);
	struct poller *poller;

	assert_int_equal(start(cq), ENOENT);
	assert_int_equal(start(cq), ENOENT);
	deliver(feeder, 0, 3);
	assert_int_equal(ibv_start_poll(cq, &(struct ibv_poll_cq_attr){ .comp_mask = 1 }),
			 EOPNOTSUPP);
	poller = start_poller(feeder.rx);
	stop_poller(poller, 3);
}

CASE(failed_next_keeps_the_lock_and_skips_nothing, OUR_PROVIDER)
{
	struct ibv_cq_ex *cq = plain_cq_ex(15);
	struct pair feeder = feeder_of(ibv_cq_ex_to_cq(cq), 16);
	struct poller *poller;

	deliver(feeder, 100, 1);
	assert_ok(start(cq));
	assert_int_equal(cq->wr_id, 100);
	assert_int_equal(ibv_next_poll(cq), ENOENT);
	assert_int_equal(ibv_next_poll(cq), ENOENT);

	poller = start_poller(feeder.rx);
	deliver(feeder, 101, 1);
	deliver(feeder, 0, 4);
	usleep(QUIET_MS * 1000);
	assert_int_equal(poller->seen, 0);
	assert_ok(ibv_next_poll(cq));
	assert_int_equal(cq->wr_id, 101);
	ibv_end_poll(cq);
	stop_poller(poller, 4);
}

CASE(extended_polling_frees_the_ring_and_the_srq, OUR_PROVIDER)
{
	struct ibv_cq *cq = ibv_cq_ex_to_cq(plain_cq_ex(7));
	struct pair pair = in_loopback(SHAPE(), SHAPE(.cq = cq, .srq = new_srq(near_port(), 7, 1)));
	struct ibv_wc wc[8];

	for (int lap = 0; lap < 6; lap++) {
		assert_ok(ibv_req_notify_cq(cq, 0));
		assert_no_cq_event(cq);
		deliver(pair, 7 * lap, 7);
		expect_cq_event(cq);
		if (lap == 3)
			assert_ok(ibv_resize_cq(cq, 15));
		assert_int_equal(poll_extended(cq, lap + 1, wc), lap + 1);
		assert_int_equal(poll_extended(cq, 8, wc + lap + 1), 6 - lap);
		for (int i = 0; i < 7; i++)
			assert_completion(&wc[i], 7 * lap + i, IBV_WC_SUCCESS);
	}
	assert_no_async(cq->context);
}

static void cq_refused(struct ibv_cq_init_attr_ex init, int err)
{
	init.cqe = init.cqe ?: 15;
	assert_refused(ibv_create_cq_ex(near_port()->ctx, &init), err);
}

#define CQ_ATTR(...) ((struct ibv_cq_init_attr_ex){ __VA_ARGS__ })
#define CQ_FLAGS(bits) CQ_ATTR(.cqe = 7, .comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS, .flags = bits)

CASE(extended_cq_refuses_what_it_cannot_do, OUR_PROVIDER)
{
	cq_refused(CQ_ATTR(.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP), EOPNOTSUPP);
	cq_refused(CQ_ATTR(.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK), EOPNOTSUPP);
	cq_refused(CQ_ATTR(.wc_flags = IBV_WC_EX_WITH_CVLAN), EOPNOTSUPP);
	cq_refused(CQ_ATTR(.wc_flags = 1ULL << 40), EOPNOTSUPP);
	cq_refused(CQ_ATTR(.comp_mask = 1 << 20), EOPNOTSUPP);
	cq_refused(CQ_FLAGS(1 << 20), EOPNOTSUPP);
	cq_refused(CQ_ATTR(.cqe = 131072), EINVAL);
	cq_refused(CQ_ATTR(.cqe = UINT32_MAX), EINVAL);
	cq_refused(CQ_ATTR(.comp_vector = near_port()->ctx->num_comp_vectors), EINVAL);
}

CASE(cq_that_ignores_overrun_carries_on_and_cannot_be_armed, OUR_PAIR)
{
	struct port *port = near_port();
	struct ibv_wc wc[8];
	struct ibv_cq *cq;
	struct pair feeder;
	uint32_t cqn;

	model_note_cqs(port);
	cq = ibv_cq_ex_to_cq(new_cq_ex(port, CQ_FLAGS(IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN)));
	cqn = model_new_cqn(port);
	feeder = feeder_of(cq, 64);
	assert_int_equal(model_cq_field(port, cqn, "oi"), 1);
	assert_int_not_equal(ibv_req_notify_cq(cq, 0), 0);

	for (int lap = 0; lap < 4; lap++) {
		deliver(feeder, 6 * lap, 6);
		expect_run(cq, 6 * lap, 6, IBV_WC_SUCCESS);
	}
	assert_int_equal(model_cq_field(port, cqn, "consumer"), 0);

	/* Three laps of a ring of eight leave the last lap in it. */
	deliver(feeder, 100, 24);
	assert_no_async(port->ctx);
	assert_int_equal(ibv_poll_cq(cq, 8, wc), 8);
	for (int i = 0; i < 8; i++)
		assert_completion(&wc[i], 116 + i, IBV_WC_SUCCESS);
	assert_carries_data(feeder);
}

CASE(ignoring_overrun_is_refused_on_the_stock_driver, OUR_PROVIDER | STOCK_DRIVER)
{
	cq_refused(CQ_FLAGS(IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN), EOPNOTSUPP);
}
