// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cases for the rings of Tavor mode. Expected words are written out in full. */
#include "unit.h"

static void note_doorbell(struct arbel_uar *uar, u32 offset, u64 value);
#define arbel_ring_doorbell note_doorbell

#include <arbel/hw/tavor/av.h>
#include <arbel/hw/tavor/rate.h>
#include <arbel/path/tavor/poll.h>
#include <arbel/path/tavor/recv.h>
#include <arbel/path/tavor/send.h>

#define QPN	0xabcdef
#define CQN	0x123456
#define SLOTS	300
#define SEND_ERROR	0xff000000
#define RECV_ERROR	0xfe000000
#define SENT		0x0a800000

static const struct arbel_wqe_limits limits = { 65535, 59, 1008 };
static u64 memory[SLOTS * 64 / 8], wrid[2][SLOTS], entries[2][8 * 4];
static struct arbel_queues qp;
static struct arbel_cq_ring cq;
static struct arbel_uar page;
static struct ibv_sge sges[4];
static struct ibv_send_wr sends[8];
static struct ibv_recv_wr receives[SLOTS];
static struct ibv_wc wc[8];
static u32 rung[8][3], rings, checked, strays, next_id;

static void note_doorbell(struct arbel_uar *uar, u32 offset, u64 value)
{
	assert_true(uar == &page && rings - checked < ARRAY_SIZE(rung));
	memcpy(rung[rings++ % ARRAY_SIZE(rung)], (u32[]){ offset, value >> 32, value },
	       sizeof(*rung));
}

/* Checks the oldest doorbell that has not been checked. */
static void assert_rung(u32 offset, u32 high, u32 low)
{
	const u32 *doorbell = rung[checked % ARRAY_SIZE(rung)];

	assert_true(checked++ < rings);
	assert_int_equal(doorbell[0], offset);
	assert_int_equal(doorbell[1], high);
	assert_int_equal(doorbell[2], low);
}

#define assert_quiet()	assert_int_equal(rings, checked)

static u8 *at(u32 offset)
{
	return (u8 *)memory + offset;
}

static struct arbel_queues *find(struct arbel_cq_ring *ring, u32 qpn)
{
	return qpn == QPN ? &qp : NULL;
}

static int stray(struct arbel_cq_ring *ring, const struct arbel_cqe *cqe)
{
	strays++;
	return 0;
}

static const struct arbel_poll_ops ops = { .find = find, .stray = stray };

static struct arbel_cq_buf cq_buf(u32 which, u32 size)
{
	struct arbel_cq_buf buf;

	arbel_cq_buf_init(&buf, (struct arbel_mem){ (u8 *)entries[which] }, size);
	return buf;
}

/* A QP with strides of 64 bytes, on a CQ of four slots. */
static void open_qp(u32 receive_depth, u32 send_depth)
{
	const struct ibv_qp_cap cap = { .max_send_wr = send_depth, .max_recv_wr = receive_depth };
	struct arbel_wq_setup setup = {
		.mem = { at(0) }, .wrid = wrid[0], .uar = &page, .cq = &cq, .qpn = QPN,
	};
	const struct arbel_cq_buf buf = cq_buf(0, 4);
	struct arbel_qp_layout layout;

	memset(memory, 0, sizeof(memory));
	checked = rings;
	strays = 0;
	next_id = 0;
	for (u32 i = 0; i < ARRAY_SIZE(sges); i++)
		sges[i] = (struct ibv_sge){ 0x1122334455667700 + i, 0x10 + i, 0x20 + i };
	assert_int_equal(arbel_qp_layout(&layout, ARBEL_SERVICE_RC, &cap, &limits), 0);
	arbel_cq_init(&cq, &buf, CQN, &page, false);
	arbel_rq_init(&qp.rq, &layout.rq, &setup);
	setup.wrid = wrid[1];
	arbel_sq_init(&qp.sq, &layout.sq, &setup);
}

static struct ibv_send_wr *chain_sends(u32 count, unsigned int flags)
{
	for (u32 i = 0; i < count; i++)
		sends[i] = (struct ibv_send_wr){
			.wr_id = next_id++, .next = i + 1 < count ? &sends[i + 1] : NULL,
			.sg_list = sges, .num_sge = 1, .opcode = IBV_WR_SEND, .send_flags = flags,
		};
	return sends;
}

static void build(struct arbel_sq_batch *batch, const struct ibv_send_wr *wr)
{
	arbel_sq_begin(batch, &qp.sq);
	for (; wr; wr = wr->next)
		assert_int_equal(arbel_sq_build(batch, wr, ARBEL_SERVICE_RC, NULL), 0);
}

static void post_sends(u32 count, unsigned int flags)
{
	struct arbel_sq_batch batch;

	build(&batch, count ? chain_sends(count, flags) : NULL);
	arbel_sq_ring(&batch, &page);
}

static struct ibv_recv_wr *chain_receives(u32 count)
{
	for (u32 i = 0; i < count; i++)
		receives[i] = (struct ibv_recv_wr){
			next_id++, i + 1 < count ? &receives[i + 1] : NULL, sges, 1,
		};
	return receives;
}

/* Writes a CQE as the card would. @word4 is an error's syndrome and count. */
static void put_cqe(u32 ring, u32 slot, u32 qpn, u32 address, u32 last_word, u32 word4)
{
	const __be32 cqe[8] = {
		[0] = htobe32(qpn), [4] = htobe32(word4), [6] = htobe32(address | 2),
		[7] = htobe32(last_word),
	};

	memcpy(&entries[ring][4 * slot], cqe, sizeof(cqe));
}

/* Polls, and expects @count IDs from @first on. */
static void assert_polled(int budget, u32 first, int count)
{
	assert_int_equal(arbel_cq_poll(&cq, budget, wc, &ops), count);
	for (int i = 0; i < count; i++)
		assert_int_equal(wc[i].wr_id, first + i);
	assert_int_equal(strays, 0);
}

static void rings_have_the_depth_asked_for(void **state)
{
	struct ibv_qp_cap cap = { .max_send_wr = 65535, .max_recv_wr = 3, .max_send_sge = 3 };
	struct arbel_qp_layout layout;
	struct arbel_wq_layout srq;

	assert_int_equal(arbel_qp_layout(&layout, ARBEL_SERVICE_RC, &cap, &limits), 0);
	assert_int_equal(layout.rq.size, 3);
	assert_int_equal(layout.sq.base, 256);
	assert_int_equal(layout.bytes, 256 + 65535 * 128);
	cap.max_send_wr++;
	assert_int_equal(arbel_qp_layout(&layout, ARBEL_SERVICE_RC, &cap, &limits), -EINVAL);

	assert_int_equal(arbel_srq_layout(&srq, 5, 31, &limits), 0);
	assert_int_equal(srq.size, 6);
	assert_int_equal(srq.shift, 9);
	assert_int_equal(arbel_srq_layout(&srq, 5, 32, &limits), -EINVAL);
	assert_int_equal(arbel_srq_layout(&srq, 0, 1, &limits), -EINVAL);
}

static void only_the_link_into_a_batch_has_dbd(void **state)
{
	open_qp(1, 5);
	post_sends(0, 0);
	assert_quiet();
	post_sends(2, IBV_SEND_FENCE);
	assert_rung(0x10, 0x6a, 0xabcdef02);
	assert_words(at(0x140), 0x4a, 0xc2);
	assert_words(at(0x40), 0x8a, 0x42, 1, 0, 0x10, 0x20, 0x11223344, 0x55667700);
	assert_words(at(0x80), 0, 0);

	assert_true(arbel_sq_post_single(&qp.sq, &page, chain_sends(1, 0), ARBEL_SERVICE_RC));
	assert_rung(0x10, 0xca, 0xabcdef02);
	assert_words(at(0x80), 0xca, 0x82);

	/* A run stops at the end of the ring, and a batch goes on round it. */
	arbel_wq_retire(&qp.sq, 2, 2, false);
	assert_true(arbel_sq_hold_run(&qp.sq, chain_sends(3, 0), ARBEL_SERVICE_RC) == &sends[2]);
	assert_words(at(0xc0), 0, 0);
	post_sends(1, 0);
	assert_rung(0x10, 0x10a, 0xabcdef02);
	assert_words(at(0xc0), 0x10a, 0x82);
	assert_words(at(0x100), 0x14a, 2);
	assert_words(at(0x140), 0x4a, 2);
	assert_words(at(0x40), 0, 0);
	assert_quiet();
}

static void a_batch_that_fills_the_ring_ends_the_chain(void **state)
{
	for (u32 depth = 1; depth <= 3; depth++) {
		open_qp(0, depth);
		post_sends(depth, 0);
		assert_rung(0x10, 0x0a, 0xabcdef02);
		assert_words(at(64 * (depth - 1)), 0, 0);
	}
}

static void the_card_cannot_reach_a_batch_that_is_not_rung(void **state)
{
	struct arbel_sq_batch batch;

	open_qp(0, 5);
	post_sends(1, 0);
	assert_rung(0x10, 0x0a, 0xabcdef02);
	build(&batch, chain_sends(2, 0));
	assert_words(at(0), 0, 0);
	arbel_sq_hold(&batch);
	arbel_sq_forfeit(&qp.sq);
	assert_words(at(0), 0, 0);
	assert_int_equal(arbel_wq_flush(&qp.sq, 8, wc), 3);
	assert_quiet();

	arbel_wq_reset(&qp.sq);
	post_sends(1, 0);
	assert_rung(0x10, 0x0a, 0xabcdef02);
}

static void a_datagram_refers_to_its_vector(void **state)
{
	struct arbel_av reference;

	open_qp(0, 1);
	arbel_av_refer(&reference, 0x01020304, 0x1122334455667720);
	arbel_put_datagram(at(0), &reference, 0x654321, 0x0b0c0d0e);
	assert_words(at(0), 0, 0x01020304, 0x11223344, 0x55667720, 0, 0, 0, 0, 0x654321,
		     0x0b0c0d0e);
	assert_int_equal(arbel_send_flags(ARBEL_SERVICE_UD, IBV_SEND_IP_CSUM), 0);
}

static const struct arbel_av *av_of(const struct ibv_send_wr *wr)
{
	return (void *)wr->wr.ud.ah;
}

/* Three datagrams, of which the last has no address. */
static struct ibv_send_wr *chain_datagrams(struct arbel_av *reference)
{
	const struct arbel_wq_layout layout = { .size = 4, .shift = 7, .max_sge = 4 };

	open_qp(0, 0);
	arbel_sq_init(&qp.sq, &layout,
		      &(struct arbel_wq_setup){ .mem = { at(0) }, .wrid = wrid[1], .qpn = QPN });
	arbel_av_refer(reference, 7, 0x820);
	chain_sends(3, IBV_SEND_SIGNALED | IBV_SEND_IP_CSUM);
	for (u32 i = 0; i < 2; i++)
		sends[i].wr.ud = (typeof(sends->wr.ud)){ (void *)reference, 0x30 + i, 0x40 + i };
	return sends;
}

static void datagrams_have_fast_routes(void **state)
{
	struct arbel_av reference;

	assert_true(arbel_sq_hold_datagrams(&qp.sq, chain_datagrams(&reference), av_of) ==
		    &sends[2]);
	assert_true(arbel_sq_hold_datagrams(&qp.sq, &sends[2], av_of) == &sends[2]);
	arbel_sq_ring_held(&qp.sq, &page);
	assert_rung(0x10, 0x0a, 0xabcdef05);
	assert_words(at(0), 0x8a, 5, 9, 0, 0, 7, 0, 0x820, 0, 0, 0, 0, 0x30, 0x40, 0, 0, 0x10);
	assert_words(at(128), 0, 0, 9, 0, 0, 7, 0, 0x820, 0, 0, 0, 0, 0x31, 0x41, 0, 0, 0x10);

	assert_false(arbel_sq_post_datagram(&qp.sq, &page, &sends[2], av_of));
	assert_true(arbel_sq_post_datagram(&qp.sq, &page, &sends[1], av_of));
	assert_rung(0x10, 0x10a, 0xabcdef05);
	assert_memory_equal(at(256 + 8), at(128 + 8), 72);
	sends[1].opcode = IBV_WR_RDMA_WRITE;
	assert_false(arbel_sq_post_datagram(&qp.sq, &page, &sends[1], av_of));
	assert_true(arbel_sq_hold_datagrams(&qp.sq, &sends[1], av_of) == &sends[1]);
	sends[1].opcode = IBV_WR_SEND;
	assert_true(arbel_sq_post_datagram(&qp.sq, &page, &sends[1], av_of));
	assert_false(arbel_sq_post_datagram(&qp.sq, &page, &sends[1], av_of));
}

static void rates_are_absolute(void **state)
{
	static const u8 codes[] = { 0, 1, 3, 3, 2, 2, 2, 2, 0 }, rates[] = { 8, 1, 4, 2, 0 };

	for (u32 want = 0; want < ARRAY_SIZE(codes); want++)
		assert_int_equal(arbel_rate_code(want, 8, 0xf), codes[want]);
	assert_int_equal(arbel_rate_code(4, 8, 0x3), 1);
	for (u32 code = 0; code < ARRAY_SIZE(rates); code++)
		assert_int_equal(arbel_rate_of(code, 8), rates[code]);
}

static void a_receive_has_its_size_in_the_link_before_it(void **state)
{
	const struct ibv_recv_wr *bad = NULL;

	open_qp(3, 0);
	arbel_rq_signal(&qp.rq);
	chain_receives(3);
	receives[0].num_sge = 3;
	receives[1].num_sge = 0;
	receives[2].num_sge = 4;
	assert_int_equal(arbel_rq_post(&qp.rq, receives, &bad), -EINVAL);
	assert_true(bad == &receives[2]);
	assert_rung(0x18, 0x04, 0xabcdef02);
	assert_words(at(0x80), 0x01, 0x84, 8, 0);
	assert_words(at(0), 0x41, 0x81, 8, 0, 0x10, 0x20, 0x11223344, 0x55667700, 0x11);
	assert_words(at(0x40), 0x81, 0x80, 8, 0, 0, 0);

	sges[0].length = 0;
	assert_false(arbel_rq_post_single(&qp.rq, chain_receives(1)));
	sges[0].length = 0x10;
	assert_true(arbel_rq_post_single(&qp.rq, receives));
	assert_rung(0x18, 0x82, 0xabcdef01);
	assert_words(at(0x40), 0x81, 0x82);
	assert_words(at(0x80), 0x01, 0x80, 8, 0, 0x10, 0x20, 0x11223344, 0x55667700, 0, 0);
	assert_false(arbel_rq_post_single(&qp.rq, receives));
	assert_int_equal(arbel_rq_post(&qp.rq, receives, &bad), -ENOMEM);

	arbel_wq_retire(&qp.rq, 0, 0, false);
	qp.rq.uar = NULL;
	assert_int_equal(arbel_rq_post(&qp.rq, receives, &bad), 0);
	assert_int_equal(arbel_wq_outstanding(&qp.rq), 3);
	assert_quiet();
}

static void a_doorbell_counts_256_receives(void **state)
{
	const struct ibv_recv_wr *bad;

	open_qp(SLOTS, 0);
	chain_receives(SLOTS)[256].num_sge = 2;
	assert_int_equal(arbel_rq_post(&qp.rq, receives, &bad), 0);
	assert_rung(0x18, 0x0002, 0xabcdef00);
	assert_rung(0x18, 0x4003, 0xabcdef2c);
	assert_words(at(64 * (SLOTS - 1)), 0x01, 0x80);
	assert_quiet();
}

static void receives_wait_for_a_doorbell_page(void **state)
{
	const struct ibv_recv_wr *bad;

	open_qp(SLOTS, 0);
	qp.rq.uar = NULL;
	chain_receives(SLOTS)[0].num_sge = 3;
	receives[256].num_sge = 2;
	assert_int_equal(arbel_rq_post(&qp.rq, receives, &bad), 0);
	assert_quiet();
	arbel_rq_open(&qp.rq, &page);
	assert_rung(0x18, 0x0004, 0xabcdef00);
	assert_rung(0x18, 0x4003, 0xabcdef2c);
	assert_quiet();
}

static void an_srq_rings_along_its_list(void **state)
{
	static struct arbel_srq_slot slots[SLOTS];
	struct arbel_wq_layout layout;
	const struct ibv_recv_wr *bad;
	struct arbel_srq_ring srq;

	open_qp(0, 0);
	assert_int_equal(arbel_srq_layout(&layout, SLOTS - 1, 1, &limits), 0);
	arbel_srq_init(&srq, &layout, (struct arbel_mem){ at(0) }, slots);
	arbel_srq_start(&srq, 0x3ff, &page);
	assert_int_equal(arbel_srq_post(&srq, chain_receives(SLOTS), &bad), -ENOMEM);
	assert_rung(0x18, 0x0000, 0x3ff00);
	assert_rung(0x18, 0x4000, 0x3ff2b);
	assert_words(at(0), 0x41, 0x80, 0, 0, 0x10, 0x20, 0x11223344, 0x55667700, 0, 1);
	assert_words(at(64 * 298), 64 * 299 + 1, 0);

	arbel_srq_retire(&srq, 7);
	arbel_srq_retire(&srq, 2);
	assert_int_equal(arbel_srq_post(&srq, chain_receives(2), &bad), 0);
	assert_rung(0x18, 64 * 299, 0x3ff02);
	assert_words(at(64 * 298), 64 * 299 + 1, 0x80);
	assert_words(at(64 * 299), 64 * 7 + 1, 0x80);
	assert_words(at(64 * 7), 64 * 2 + 1, 0);
	assert_int_equal(arbel_srq_post(&srq, receives, &bad), -ENOMEM);
	assert_quiet();
}

static void an_srq_takes_single_receives(void **state)
{
	const struct arbel_wq_layout layout = { .size = 3, .shift = 6, .max_sge = 3 };
	struct arbel_srq_slot slots[3] = {};
	const struct ibv_recv_wr *bad;
	struct arbel_srq_ring srq;

	open_qp(0, 0);
	arbel_srq_init(&srq, &layout, (struct arbel_mem){ at(0) }, slots);
	arbel_srq_start(&srq, 0, &page);
	assert_false(arbel_recv_is_single(NULL) || arbel_recv_is_single(chain_receives(2)));
	chain_receives(1)->num_sge = 2;
	assert_false(arbel_recv_is_single(receives));
	assert_true(arbel_recv_is_single(chain_receives(1)));
	sges[0].length = 0;
	assert_false(arbel_srq_post_single(&srq, receives));
	sges[0].length = 0x10;
	srq.max_sge = 0;
	assert_false(arbel_srq_post_single(&srq, receives));
	srq.max_sge = 3;
	for (u32 i = 0; i < 2; i++) {
		assert_true(arbel_srq_post_single(&srq, receives));
		assert_rung(0x18, 64 * i, 1);
	}
	assert_false(arbel_srq_post_single(&srq, receives));
	assert_words(at(0), 0x41, 0x80, 0, 0, 0x10, 0x20, 0x11223344, 0x55667700, 0, 1);
	assert_words(at(64), 0x81, 0);
	assert_words(at(128 + 16), 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0);

	/* This batch ends in the WQE that came before it. */
	arbel_srq_retire(&srq, 1);
	arbel_srq_retire(&srq, 0);
	assert_int_equal(arbel_srq_post(&srq, chain_receives(2), &bad), 0);
	assert_rung(0x18, 128, 2);
	assert_words(at(128), 0x41, 0x80);
	assert_words(at(64), 0x01, 0);
	assert_quiet();
}

static void a_poll_rings_once_and_never_for_nothing(void **state)
{
	open_qp(0, 7);
	post_sends(7, 0);
	checked = rings;
	assert_polled(8, 0, 0);
	arbel_cq_clean(&cq, QPN, NULL, &ops);
	assert_quiet();
	for (u32 i = 0; i < 2; i++) {
		put_cqe(0, i, QPN, 64 * i, SENT, 0);
		assert_true(arbel_cq_poll_one(&cq, 1, wc, &ops));
		assert_rung(0x20, 0x01123456, 0);
	}
	for (u32 i = 2; i < 5; i++)
		put_cqe(0, i % 4, QPN, 64 * i, SENT, 0);
	assert_polled(8, 2, 3);
	assert_rung(0x20, 0x01123456, 2);

	arbel_cq_may_owe(&cq, 1);
	put_cqe(0, 1, QPN, 64 * 5, SENT, 0);
	assert_polled(8, 5, 1);
	assert_quiet();
	arbel_cq_may_owe(&cq, 0);
	assert_rung(0x20, 0x01123456, 0);

	arbel_cq_init(&cq, &(struct arbel_cq_buf){ cq.buf.mem, 3 }, CQN, &page, true);
	put_cqe(0, 0, QPN, 64 * 6, SENT, 0);
	assert_polled(8, 6, 1);
	arbel_cq_may_owe(&cq, 0);
	assert_quiet();
}

static void arming_has_two_commands(void **state)
{
	open_qp(0, 0);
	arbel_cq_arm(&cq, &page, false);
	arbel_cq_arm(&cq, &page, true);
	assert_rung(0x20, 0x02123456, 0xffffffff);
	assert_rung(0x20, 0x03123456, 0xffffffff);
}

/* Doorbells post WQEs 0 to 2, 3 and 4, and 5. The second fails. */
static void fail_a_send(u32 doorbells)
{
	open_qp(0, 7);
	post_sends(3, 0);
	post_sends(2, 0);
	post_sends(1, 0);
	checked = rings;
	put_cqe(0, 0, QPN, 64, SEND_ERROR, 0x13000000 | doorbells);
}

static void an_error_entry_stands_for_its_doorbells(void **state)
{
	static const int completions[] = { 2, 4, 5, 5 };

	for (u32 doorbells = 0; doorbells < ARRAY_SIZE(completions); doorbells++) {
		fail_a_send(doorbells);
		assert_polled(1, 1, 1);
		assert_int_equal(wc[0].status, IBV_WC_REM_ACCESS_ERR);
		assert_quiet();
		assert_polled(8, 2, completions[doorbells] - 1);
		assert_int_equal(wc[0].status, IBV_WC_WR_FLUSH_ERR);
		assert_rung(0x20, 0x01123456, 0);
	}
}

static void a_link_that_leads_nowhere_ends_the_walk(void **state)
{
	static const u32 addresses[] = { 0, 2 * 64, 4 * 64, 0xffffffc0 };

	for (u32 i = 0; i < ARRAY_SIZE(addresses); i++) {
		fail_a_send(0xffff);
		arbel_wqe_link((void *)at(2 * 64), addresses[i]);
		assert_polled(8, 1, 2);
	}
	fail_a_send(0xffff);
	arbel_wqe_set_next(at(5 * 64), arbel_pair(6 * 64, 2));
	assert_polled(8, 1, 5);
}

static void receives_are_walked_by_their_number(void **state)
{
	const struct ibv_recv_wr *bad;

	open_qp(3, 0);
	assert_int_equal(arbel_rq_post(&qp.rq, chain_receives(2), &bad), 0);
	assert_int_equal(arbel_rq_post(&qp.rq, chain_receives(1), &bad), 0);
	put_cqe(0, 0, QPN, 0, RECV_ERROR, 0x05000001);
	assert_polled(8, 0, 2);
	assert_int_equal(arbel_rq_post(&qp.rq, chain_receives(2), &bad), 0);
	put_cqe(0, 1, QPN, 128, RECV_ERROR, 0x05000002);
	assert_polled(8, 2, 3);
}

/* The ring of four grows with two CQEs across its end, and the card goes on at 1, not at 5. */
static void grow(u32 first_qpn, u32 second_qpn)
{
	const struct arbel_cq_buf next = cq_buf(1, 8);

	open_qp(0, 7);
	post_sends(7, 0);
	checked = rings;
	cq.consumed = 3;
	put_cqe(0, 3, first_qpn, 0, SENT, 0);
	put_cqe(0, 0, second_qpn, 64, SENT, 0);
	arbel_cq_resize_begin(&cq, &next);
	for (u32 i = 1; i <= 3; i++)
		put_cqe(1, i, QPN, 64 * (i + 1), SENT, 0);
}

static void a_resize_carries_over_a_reduced_index(void **state)
{
	grow(QPN, QPN);
	assert_true(arbel_cq_resize_end(&cq, true));
	assert_polled(8, 0, 5);
	assert_rung(0x20, 0x01123456, 4);

	/* Slot 3 of the new ring is ready too, but is not the next to poll. */
	grow(QPN, QPN);
	assert_false(arbel_cq_moved_on(&cq));
	assert_polled(8, 0, 5);
	assert_rung(0x20, 0x01123456, 4);
	assert_true(arbel_cq_resize_end(&cq, true));
}

static void cleaning_spans_both_rings(void **state)
{
	grow(QPN + 1, QPN + 1);
	put_cqe(1, 2, QPN + 1, 0, SENT, 0);
	arbel_cq_clean(&cq, QPN + 1, NULL, &ops);
	assert_rung(0x20, 0x01123456, 2);
	assert_true(arbel_cq_resize_end(&cq, true));
	assert_polled(1, 2, 1);
	assert_polled(8, 4, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rings_have_the_depth_asked_for),
		cmocka_unit_test(only_the_link_into_a_batch_has_dbd),
		cmocka_unit_test(a_batch_that_fills_the_ring_ends_the_chain),
		cmocka_unit_test(the_card_cannot_reach_a_batch_that_is_not_rung),
		cmocka_unit_test(a_datagram_refers_to_its_vector),
		cmocka_unit_test(datagrams_have_fast_routes),
		cmocka_unit_test(rates_are_absolute),
		cmocka_unit_test(a_receive_has_its_size_in_the_link_before_it),
		cmocka_unit_test(a_doorbell_counts_256_receives),
		cmocka_unit_test(receives_wait_for_a_doorbell_page),
		cmocka_unit_test(an_srq_rings_along_its_list),
		cmocka_unit_test(an_srq_takes_single_receives),
		cmocka_unit_test(a_poll_rings_once_and_never_for_nothing),
		cmocka_unit_test(arming_has_two_commands),
		cmocka_unit_test(an_error_entry_stands_for_its_doorbells),
		cmocka_unit_test(a_link_that_leads_nowhere_ends_the_walk),
		cmocka_unit_test(receives_are_walked_by_their_number),
		cmocka_unit_test(a_resize_carries_over_a_reduced_index),
		cmocka_unit_test(cleaning_spans_both_rings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
