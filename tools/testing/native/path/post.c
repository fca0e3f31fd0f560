// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cases for the geometry of rings and for posting. Expected words are written out in full. */
#include "unit.h"

static struct {
	u32 high, low, record;
} rung[4];
static u32 rings;
static struct arbel_dbrec record;
static void note_doorbell(struct arbel_uar *uar, u32 offset, u64 value);

static void (*const real_doorbell)(struct arbel_uar *uar, u32 offset, u64 value) =
	arbel_ring_doorbell;
#define arbel_ring_doorbell note_doorbell

#include <arbel/path/av.h>
#include <arbel/path/memfree/cq.h>
#include <arbel/path/memfree/recv.h>
#include <arbel/path/memfree/send.h>

#define QPN	0xabcdef
#define SLOTS	512

static const struct arbel_wqe_limits limits = { 16384, 30, 1008 };
static u64 memory[SLOTS * 64 / 8], wrid[SLOTS], doorbells[8];
static const struct arbel_wq_setup setup = {
	.mem = { (u8 *)memory }, .wrid = wrid, .dbrec = &record, .qpn = QPN,
};

static struct arbel_uar page;
static struct arbel_wq wq;
static struct arbel_sq_batch batch;
static struct ibv_sge sges[8];

static void note_doorbell(struct arbel_uar *uar, u32 offset, u64 value)
{
	assert_true(rings < ARRAY_SIZE(rung));
	rung[rings].record = word_at(&record, 0);
	real_doorbell(uar, offset, value);
	rung[rings].high = word_at(doorbells, 4);
	rung[rings++].low = word_at(doorbells, 5);
}

static void assert_rung(u32 index, u32 high, u32 units, u32 counter)
{
	assert_true(index < rings);
	assert_int_equal(rung[index].high, high);
	assert_int_equal(rung[index].low, (u32)QPN << 8 | units);
	assert_int_equal(rung[index].record, counter);
}

static u8 *at(u32 offset)
{
	return (u8 *)memory + offset;
}

static void start_over(void)
{
	memset(memory, 0, sizeof(memory));
	arbel_uar_init(&page, doorbells);
	rings = 0;
	for (u32 i = 0; i < ARRAY_SIZE(sges); i++)
		sges[i] = (struct ibv_sge){ 0x1122334455667700 + i, 0x10 + i, 0x20 + i };
}

/* A send queue at address 0, with a batch begun. */
static void open_sq(enum arbel_service service, u32 depth, u32 max_sge)
{
	const struct ibv_qp_cap cap = { .max_send_wr = depth, .max_send_sge = max_sge };
	struct arbel_qp_layout layout;

	start_over();
	assert_int_equal(arbel_qp_layout(&layout, service, &cap, &limits), 0);
	arbel_sq_init(&wq, &layout.sq, &setup);
	assert_words(&record, 0, (u32)QPN << 8 | 3 << 5);
	arbel_sq_begin(&batch, &wq);
}

static struct ibv_send_wr request(enum ibv_wr_opcode opcode, int count, unsigned int flags)
{
	return (struct ibv_send_wr){
		.wr_id = 100 + batch.next, .sg_list = sges, .num_sge = count, .opcode = opcode,
		.send_flags = flags, .imm_data = htobe32(0x01020304),
	};
}

static int build(struct ibv_send_wr wr)
{
	return arbel_sq_build(&batch, &wr, ARBEL_SERVICE_RC, NULL);
}

static void build_sends(u32 count)
{
	while (count--)
		assert_int_equal(build(request(IBV_WR_SEND, 1, 0)), 0);
}

static void a_cq_has_a_slot_to_spare(void **state)
{
	assert_int_equal(arbel_cq_entries(1), 2);
	assert_int_equal(arbel_cq_entries(7), 8);
	assert_int_equal(arbel_cq_entries(8), 16);
	assert_int_equal(arbel_cq_entries(ARBEL_CQ_MAX_CQE), 131072);
}

/* Only a card that has gone wrong fills every slot. */
static void a_ring_with_no_free_slot_is_counted_once(void **state)
{
	const struct arbel_cq_buf full = { .mem = setup.mem, .mask = 7 };
	struct arbel_cq_ring cq;
	struct arbel_cq_buf next;

	start_over();
	arbel_cq_init(&cq, &full, 1, &record, &record, false);
	assert_int_equal(arbel_cq_count(&cq, &(u32){ 0 }), 8);
	arbel_cq_buf_init(&next, (struct arbel_mem){ at(1024) }, 2);
	arbel_cq_resize_begin(&cq, &next);
	assert_true(arbel_cq_resize_end(&cq, true));
	assert_int_equal(arbel_cq_count(&cq, &(u32){ 0 }), 2);
}

static void qps_are_laid_out(void **state)
{
	static const struct {
		enum arbel_service service;
		struct ibv_qp_cap cap;
		/* The slots, stride and entries of each ring, and then the send ring's rest. */
		u32 want[9];
	} cases[] = {
		{ ARBEL_SERVICE_RC, { 1, 1, 1, 1, 0 }, { 1, 6, 3, 1, 6, 2, 28, 64, 128 } },
		{ ARBEL_SERVICE_UC, { 5, 3, 3, 4, 0 }, { 4, 7, 7, 8, 7, 6, 92, 512, 1536 } },
		{ ARBEL_SERVICE_RC, { 2, 1, 0, 0, 93 }, { 1, 6, 3, 2, 8, 14, 220, 256, 768 } },
		{ ARBEL_SERVICE_RC, { 1, 0, 0, 0, 972 }, { 0, 6, 3, 1, 10, 30, 972, 0, 1024 } },
		{ ARBEL_SERVICE_UD, { 0, 2, 1, 30, 0 }, { 2, 9, 30, 0, 7, 4, 60, 1024, 1024 } },
		{ ARBEL_SERVICE_MLX, { 1, 0, 28, 0, 0 }, { 0, 6, 3, 1, 9, 28, 460, 0, 512 } },
	};

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++) {
		struct arbel_qp_layout qp;

		assert_int_equal(arbel_qp_layout(&qp, cases[i].service, &cases[i].cap, &limits), 0);
		const u32 got[] = { qp.rq.size, qp.rq.shift, qp.rq.max_sge, qp.sq.size, qp.sq.shift,
				    qp.sq.max_sge, qp.sq.max_inline, qp.sq.base, qp.bytes };

		assert_memory_equal(got, cases[i].want, sizeof(got));
	}
}

static void sizes_past_the_limits_are_refused(void **state)
{
	static const struct ibv_qp_cap caps[] = {
		{ .max_send_wr = 16385 }, { .max_recv_wr = 16385 }, { .max_send_sge = 31 },
		{ .max_recv_sge = 31 }, { .max_inline_data = 973 }, { .max_inline_data = -4 },
	};
	struct arbel_wq_layout srq;
	struct arbel_qp_layout qp;

	for (u32 i = 0; i < ARRAY_SIZE(caps); i++)
		assert_int_equal(arbel_qp_layout(&qp, ARBEL_SERVICE_RC, &caps[i], &limits),
				 -EINVAL);
	assert_int_equal(arbel_qp_layout(&qp, ARBEL_SERVICE_MLX,
					 &(struct ibv_qp_cap){ .max_send_sge = 29 }, &limits),
			 -EINVAL);
	assert_int_equal(arbel_srq_layout(&srq, 0, 1, &limits), -EINVAL);
	assert_int_equal(arbel_srq_layout(&srq, 16385, 1, &limits), -EINVAL);
	assert_int_equal(arbel_srq_layout(&srq, 1, 31, &limits), -EINVAL);
}

static void a_send_is_described_by_the_wqe_before(void **state)
{
	open_sq(ARBEL_SERVICE_RC, 4, 2);
	assert_int_equal(build(request(IBV_WR_SEND_WITH_IMM, 2, IBV_SEND_SIGNALED | IBV_SEND_FENCE |
				       IBV_SEND_SOLICITED | IBV_SEND_IP_CSUM)), 0);
	assert_int_equal(build(request(IBV_WR_SEND, 0, 0)), 0);
	assert_words(&record, 0);
	arbel_sq_ring(&batch, &page);
	assert_words(at(192), 0x0b, 0xc3);
	assert_words(at(0), 0x4a, 0x81, 0x0b, 0x01020304, 0x10, 0x20, 0x11223344, 0x55667700,
		     0x11, 0x21, 0x11223344, 0x55667701);
	assert_words(at(64 + 8), 0x01);
	assert_int_equal(rings, 1);
	assert_rung(0, 0x0200002b, 3, 2);
	assert_int_equal(wrid[1], 101);
}

static void remote_operations_name_their_target(void **state)
{
	static const struct {
		enum ibv_wr_opcode verb;
		u32 opcode, units, operands[4];
	} cases[] = {
		{ IBV_WR_RDMA_WRITE, 0x08, 3, { 0x10, 0x20, 0x11223344, 0x55667700 } },
		{ IBV_WR_RDMA_WRITE_WITH_IMM, 0x09, 3, { 0x10, 0x20, 0x11223344, 0x55667700 } },
		{ IBV_WR_RDMA_READ, 0x10, 3, { 0x10, 0x20, 0x11223344, 0x55667700 } },
		{ IBV_WR_ATOMIC_CMP_AND_SWP, 0x11, 4, { 5, 6, 3, 4 } },
		{ IBV_WR_ATOMIC_FETCH_AND_ADD, 0x12, 4, { 3, 4, 0, 0 } },
	};

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ibv_send_wr wr = request(cases[i].verb, 1, 0);

		if (cases[i].units == 4)
			wr.wr.atomic = (typeof(wr.wr.atomic)){ 0x100000002, 0x300000004,
							       0x500000006, 7 };
		else
			wr.wr.rdma = (typeof(wr.wr.rdma)){ 0x100000002, 7 };
		open_sq(ARBEL_SERVICE_RC, 2, 1);
		assert_int_equal(build(wr), 0);
		arbel_sq_ring(&batch, &page);
		assert_words(at(16), 1, 2, 7, 0);
		compare_words(at(32), cases[i].operands, 4);
		assert_rung(0, 1 << 24 | cases[i].opcode, cases[i].units, 1);
	}
}

static void a_datagram_carries_its_address(void **state)
{
	struct ibv_send_wr wr = request(IBV_WR_SEND, 1, IBV_SEND_IP_CSUM);
	struct arbel_av av;

	for (u32 i = 0; i < 8; i++)
		av.word[i] = htobe32(0xa0 + i);
	wr.wr.ud.remote_qpn = 0xff123456;
	wr.wr.ud.remote_qkey = 0x80010000;
	open_sq(ARBEL_SERVICE_UD, 2, 1);
	assert_int_equal(arbel_sq_build(&batch, &wr, ARBEL_SERVICE_UD, &av), 0);
	arbel_sq_ring(&batch, &page);
	assert_words(at(8), 0x31, 0x01020304, 0xa0, 0xa1, 0xa2, 0xa3, 0xa4, 0xa5, 0xa6, 0xa7,
		     0x123456, 0x80010000, 0, 0, 0x10, 0x20, 0x11223344, 0x55667700);
	assert_rung(0, 0x0100000a, 5, 1);
}

static void each_service_has_its_opcodes(void **state)
{
	static const u8 allowed[] = {
		[ARBEL_SERVICE_RC] = 0x7f, [ARBEL_SERVICE_UC] = 0x0f, [ARBEL_SERVICE_UD] = 0x0c,
	};
	const struct arbel_av av = {};

	for (u32 service = 0; service < ARRAY_SIZE(allowed); service++) {
		if (allowed[service])
			assert_int_equal(arbel_service_opcodes(service), allowed[service]);
		for (u32 opcode = 0; allowed[service] && opcode < 36; opcode++) {
			struct ibv_send_wr wr = request(opcode, 1, 0);
			bool good = (u64)allowed[service] >> opcode & 1;

			open_sq(service, 1, 1);
			assert_int_equal(arbel_sq_build(&batch, &wr, service, &av),
					 good ? 0 : -EINVAL);
			assert_int_equal(batch.next, good);
			if (good)
				assert_int_equal(arbel_opcode_fetches(arbel_opcode_of(opcode)),
						 opcode >= IBV_WR_RDMA_READ);
		}
	}
}

static void inline_data_of_every_length_is_copied(void **state)
{
	u8 data[93];

	for (u32 i = 0; i < sizeof(data); i++)
		data[i] = i + 1;
	for (u32 length = 0; length <= sizeof(data); length++) {
		open_sq(ARBEL_SERVICE_RC, 2, 3);
		sges[0] = (struct ibv_sge){ (uintptr_t)data, length / 8, 0 };
		sges[1] = (struct ibv_sge){ (uintptr_t)data + length / 8, length - length / 8, 0 };
		assert_int_equal(build(request(IBV_WR_SEND, 2, IBV_SEND_INLINE)),
				 length > 92 ? -EINVAL : 0);
		arbel_sq_ring(&batch, &page);
		if (length > 92)
			break;
		assert_rung(0, 0x0100000a, 1 + (length + 19) / 16, 1);
		assert_words(at(16), 0x80000000 | length);
		assert_memory_equal(at(20), data, length);
		assert_int_equal(*at(20 + length), 0);
	}
	assert_int_equal(rings, 0);
}

static void an_empty_buffer_is_left_out(void **state)
{
	open_sq(ARBEL_SERVICE_RC, 2, 2);
	sges[0].length = 0;
	assert_int_equal(build(request(IBV_WR_SEND, 2, 0)), 0);
	assert_words(at(64), 0x0a, 0x82);
	assert_words(at(16), 0x11, 0x21);
	assert_int_equal(build(request(IBV_WR_SEND, 1, 0)), 0);
	assert_words(at(0), 0x4a, 0x81);
}

static void an_empty_write_has_a_segment_where_stock_has_one(void **state)
{
	for (u32 i = 0; i < 3 * 2 * 3; i++) {
		static const enum ibv_wr_opcode verbs[] = {
			IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ,
		};
		u32 count = i % 3, flags = i / 3 % 2 * IBV_SEND_INLINE;
		bool read = verbs[i / 6] == IBV_WR_RDMA_READ, segment = count && !read;

		open_sq(ARBEL_SERVICE_RC, 2, 2);
		sges[0].length = 0;
		sges[1].length = 0;
		assert_int_equal(build(request(verbs[i / 6], count, read ? 0 : flags)), 0);
		assert_words(at(64 + 4), 0x82 + segment);
		assert_words(at(32), segment ? 0x80000000 : 0);
	}
}

static void a_bad_send_posts_nothing(void **state)
{
	open_sq(ARBEL_SERVICE_RC, 2, 2);
	assert_int_equal(build(request(IBV_WR_SEND, 3, 0)), -EINVAL);
	assert_int_equal(build(request(IBV_WR_SEND, -1, 0)), -EINVAL);
	assert_int_equal(build(request(IBV_WR_SEND, 3, IBV_SEND_INLINE)), -EINVAL);
	assert_int_equal(build(request(IBV_WR_RDMA_READ, 1, IBV_SEND_INLINE)), -EINVAL);
	assert_int_equal(build(request(IBV_WR_ATOMIC_CMP_AND_SWP, 1, IBV_SEND_INLINE)), -EINVAL);
	assert_int_equal(build(request(IBV_WR_ATOMIC_FETCH_AND_ADD, 2, 0)), -EINVAL);
	sges[0].length = 0x80000000;
	assert_int_equal(build(request(IBV_WR_SEND, 1, 0)), -EINVAL);
	assert_int_equal(build(request(IBV_WR_SEND, 2, 0)), -EINVAL);
	arbel_sq_ring(&batch, &page);
	assert_int_equal(rings, 0);
	assert_words(&record, 0);
	assert_words(at(64), 0, 0);
}

static void a_full_send_queue_takes_no_more(void **state)
{
	for (u32 depth = 0; depth <= 2; depth++) {
		open_sq(ARBEL_SERVICE_RC, depth, 1);
		build_sends(depth);
		assert_int_equal(build(request(IBV_WR_SEND, 1, 0)), -ENOMEM);
		assert_true(!arbel_sq_slot(&batch));
	}
}

static void a_doorbell_covers_255_at_most(void **state)
{
	open_sq(ARBEL_SERVICE_RC, SLOTS, 1);
	wq.head = -256;
	wq.tail = -256;
	arbel_sq_begin(&batch, &wq);
	build_sends(255);
	assert_int_equal(build(request(IBV_WR_RDMA_WRITE, 1, IBV_SEND_FENCE)), 0);
	build_sends(255);
	arbel_sq_ring(&batch, &page);
	assert_int_equal(rings, 3);
	assert_rung(0, 0xffff000a, 2, 0xffff);
	assert_rung(1, 0xffffff28, 3, 0x00fe);
	assert_rung(2, 0x0100fe0a, 2, 0x00ff);
}

static void held_sends_wait_for_their_release(void **state)
{
	open_sq(ARBEL_SERVICE_RC, 8, 1);
	build_sends(3);
	arbel_sq_hold(&batch);
	arbel_sq_release(&wq, &page, -1);
	assert_int_equal(rings, 0);
	arbel_sq_release(&wq, &page, 1);
	assert_rung(0, 0x0100000a, 2, 1);
	arbel_sq_release(&wq, &page, 100);
	assert_rung(1, 0x0200010a, 2, 3);

	for (u32 i = 0; i < 2; i++) {
		arbel_sq_begin(&batch, &wq);
		build_sends(1);
		arbel_sq_hold(&batch);
	}
	arbel_sq_ring(&batch, &page);
	assert_rung(2, 0x0200030a, 2, 5);
}

/* Posts @chain from counter @first, with the fast paths or without. Returns their share. */
static u32 post_chain(const struct ibv_send_wr *chain, enum arbel_service service, u32 first,
		      u32 busy, bool with_runs)
{
	const struct ibv_send_wr *wr = chain;
	u32 in_run;

	memset(memory, 0, 1024);
	memset(wrid, 0, 8 * sizeof(wrid[0]));
	rings = 0;
	wq.head = first;
	wq.tail = first - busy;
	if (with_runs && arbel_wr_is_single(wr) && arbel_sq_post_single(&wq, &page, wr, service))
		return 1;
	if (with_runs)
		wr = arbel_sq_hold_run(&wq, wr, service);
	in_run = wq.held;
	arbel_sq_begin(&batch, &wq);
	while (wr && !arbel_sq_build(&batch, wr, service, NULL))
		wr = wr->next;
	arbel_sq_hold(&batch);
	arbel_sq_ring_held(&wq, &page);
	assert_int_equal(wq.held, 0);
	return in_run;
}

static void compare_with_run(const struct ibv_send_wr *chain, enum arbel_service service, u32 first,
			     u32 busy, u32 in_run)
{
	u64 ring[8 * 64 / 8], ids[8], doorbell;
	u32 head;

	post_chain(chain, service, first, busy, false);
	memcpy(ring, memory, sizeof(ring));
	memcpy(ids, wrid, sizeof(ids));
	doorbell = doorbells[2];
	head = wq.head;

	doorbells[2] = rings ? 0 : doorbell;
	assert_int_equal(post_chain(chain, service, first, busy, true), in_run);
	assert_memory_equal(memory, ring, sizeof(ring));
	assert_memory_equal(wrid, ids, sizeof(ids));
	assert_int_equal(doorbells[2], doorbell);
	assert_int_equal(wq.head, head);
}

/* Cuts @wr off from its chain. */
static void compare_alone(struct ibv_send_wr wr, enum arbel_service service, u32 busy, bool fast)
{
	wr.next = NULL;
	compare_with_run(&wr, service, 0xffff, busy, fast);
}

static void a_run_is_built_as_its_requests_would_be(void **state)
{
	struct ibv_send_wr chain[4];

	open_sq(ARBEL_SERVICE_RC, 8, 2);
	for (u32 i = 0; i < 4; i++)
		sges[i].addr = (uintptr_t)chain + i;
	sges[7].length = 0;
	for (u32 opcode = 0; opcode <= IBV_WR_LOCAL_INV; opcode++) {
		u32 all = opcode <= IBV_WR_RDMA_READ ? 4 : 0;

		for (u32 i = 0; i < 4; i++) {
			chain[i] = request(opcode, 1, i * IBV_SEND_SIGNALED | IBV_SEND_IP_CSUM);
			chain[i].wr_id = i + 1;
			chain[i].next = i < 3 ? &chain[i + 1] : NULL;
			chain[i].sg_list = &sges[i];
			chain[i].wr.rdma = (typeof(chain[i].wr.rdma)){ 0x100000002 + i, 7 + i };
		}
		compare_with_run(chain, ARBEL_SERVICE_RC, 1, 0, all);
		compare_with_run(chain, ARBEL_SERVICE_UC, 1, 0, opcode < IBV_WR_RDMA_READ ? 4 : 0);
		/* It stops at the end of the ring, and at the end of the room. */
		compare_with_run(chain, ARBEL_SERVICE_RC, -2, 0, all / 2);
		compare_with_run(chain, ARBEL_SERVICE_RC, 0, 6, all / 2);
		compare_with_run(chain, ARBEL_SERVICE_RC, 0, 8, 0);
		compare_alone(chain[3], ARBEL_SERVICE_RC, 7, all);
		compare_alone(chain[1], ARBEL_SERVICE_UC, 0, opcode < IBV_WR_RDMA_READ);
		compare_alone(chain[0], ARBEL_SERVICE_RC, 8, false);

		for (u32 change = 0; all && change < 10; change++) {
			struct ibv_send_wr *odd = &chain[change % 2 * 2], was = *odd;

			if (change / 2 == 0)
				odd->opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
			else if (change / 2 == 1)
				odd->num_sge = 2;
			else if (change / 2 == 2)
				odd->sg_list = &sges[7];
			else if (change / 2 == 3)
				odd->send_flags |= IBV_SEND_FENCE;
			else
				odd->send_flags |= IBV_SEND_INLINE;
			compare_with_run(chain, ARBEL_SERVICE_RC, 0, 0, change % 2 * 2);
			compare_alone(*odd, ARBEL_SERVICE_RC, 0, false);
			*odd = was;
		}
	}
	assert_true(!arbel_wr_is_single(NULL));
}

static void a_dead_card_has_its_requests_flushed(void **state)
{
	struct ibv_wc wc[4];

	open_sq(ARBEL_SERVICE_RC, 4, 1);
	build_sends(1);
	arbel_sq_ring(&batch, &page);
	build_sends(2);
	arbel_sq_hold(&batch);
	arbel_sq_forfeit(&wq);
	assert_int_equal(arbel_wq_flush(&wq, 1, wc), 1);
	assert_int_equal(arbel_wq_flush(&wq, 3, wc + 1), 2);
	for (u32 i = 0; i < 3; i++) {
		assert_int_equal(wc[i].wr_id, 100 + i);
		assert_int_equal(wc[i].status, IBV_WC_WR_FLUSH_ERR);
		assert_int_equal(wc[i].qp_num, QPN);
	}
	assert_int_equal(rings, 1);
}

static void wqes_are_built_by_hand(void **state)
{
	struct arbel_av av = { .word[1] = htobe32(0xffff), .word[3] = htobe32(0x50000000) };
	void *wqe, *seg;

	open_sq(ARBEL_SERVICE_MLX, 2, 1);
	wqe = arbel_sq_slot(&batch);
	memset(at(16), 0xee, 48);
	seg = arbel_put_icrc(arbel_put_mlx_ctrl(wqe, &av, true, true));
	assert_int_equal(arbel_sq_add(&batch, wqe, seg, ARBEL_OP_SEND, false, 7), 0x0a00000082);
	assert_words(at(8), 0x30508, 0xffff0000, 0x80000004, 0);
	assert_words(at(64), 0x0a, 0x82);
	av.word[1] = htobe32(0x1234);
	arbel_put_mlx_ctrl(wqe, &av, false, false);
	assert_words(at(8), 0x500, 0x12340000);

	seg = arbel_put_bind(at(16), IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC, 1, 2,
			     0x300000004, 0x500000006);
	assert_true(seg == at(48));
	assert_words(at(16), 0xa0000000, 0, 1, 2, 3, 4, 5, 6);
	arbel_put_bind(at(16), IBV_ACCESS_REMOTE_WRITE, 0, 0, 0, 0);
	assert_words(at(16), 0x40000000);
}

/* Posts a chain whose lists have @counts entries, to @srq or else to the receive queue. */
static int post_receives(struct arbel_srq_ring *srq, const int *counts, u32 length, int *bad_index)
{
	const struct ibv_recv_wr *bad = NULL;
	struct ibv_recv_wr wrs[4];
	int err;

	for (u32 i = 0; i < length; i++)
		wrs[i] = (struct ibv_recv_wr){ i, i + 1 < length ? &wrs[i + 1] : NULL, sges,
					       counts[i] };
	err = srq ? arbel_srq_post(srq, wrs, &bad) : arbel_rq_post(&wq, wrs, &bad);
	*bad_index = bad ? bad - wrs : -1;
	return err;
}

static void check_receives(struct arbel_srq_ring *srq)
{
	int bad;

	assert_words(at(48), 0, 0x100, 0, 0);
	assert_int_equal(post_receives(srq, (int[]){ 3, 4 }, 2, &bad), -EINVAL);
	assert_int_equal(bad, 1);
	assert_words(&record, 1);
	assert_words(at(48), 0x12, 0x22, 0x11223344, 0x55667702);

	/* A request that is refused half written leaves nothing in the next one's list. */
	sges[2].length = -1;
	assert_int_equal(post_receives(srq, (int[]){ 3 }, 1, &bad), -EINVAL);
	assert_int_equal(post_receives(srq, (int[]){ 1 }, 1, &bad), 0);
	assert_int_equal(bad, -1);
	assert_words(at(64 + 16), 0x10, 0x20, 0x11223344, 0x55667700, 0, 0x100);

	/* An SRQ has room for one more, whose empty buffer is left out. */
	sges[0].length = 0;
	assert_int_equal(post_receives(srq, (int[]){ 1, 1, 1 }, 3, &bad), -ENOMEM);
	if (srq)
		assert_words(at(128 + 16), 0, 0x100);
	assert_int_equal(bad, !!srq);
	assert_words(&record, 2 + !!srq);
	assert_int_equal(rings, 0);
}

static void receives_are_posted(void **state)
{
	struct arbel_qp_layout layout;

	start_over();
	assert_int_equal(arbel_qp_layout(&layout, ARBEL_SERVICE_RC,
					 &(struct ibv_qp_cap){ 0, 2, 0, 3, 0 }, &limits), 0);
	arbel_rq_init(&wq, &layout.rq, &setup);
	assert_words(&record, 0, (u32)QPN << 8 | 4 << 5);
	assert_words(at(0), 64, 4, 0, 0);
	assert_words(at(64), 0, 4, 0, 0);
	check_receives(NULL);
	assert_true(!arbel_recv_build(arbel_wq_wqe(&wq, 0), &(struct ibv_recv_wr){
		.sg_list = &(struct ibv_sge){ .length = 1 }, .num_sge = 1,
	}, 0));
}

static void shared_receives_are_posted(void **state)
{
	struct arbel_srq_slot slots[4] = {};
	struct arbel_wq_layout layout;
	struct arbel_srq_ring srq;

	start_over();
	assert_int_equal(arbel_srq_layout(&layout, 2, 3, &limits), 0);
	assert_int_equal(layout.size, 4);
	arbel_srq_init(&srq, &layout, setup.mem, slots);
	arbel_srq_start(&srq, 0x123456, &record);
	assert_words(&record, 0, 0x123456 << 8 | 5 << 5);
	assert_words(at(128), 192 | 1, 0, 0, 0);
	check_receives(&srq);
}

/* What is common to the families must serve one whose rings have exactly the depth asked for. */
static void rings_may_have_any_size(void **state)
{
	struct arbel_srq_slot slots[3] = {};
	struct arbel_qp_layout layout;
	struct arbel_srq_ring srq;
	u32 slot = 0, older = 0;

	start_over();
	assert_int_equal(arbel_qp_measure(&layout, ARBEL_SERVICE_RC,
					  &(struct ibv_qp_cap){ 5, 3, 1, 1, 0 }, &limits), 0);
	arbel_qp_place(&layout);
	assert_int_equal(layout.bytes, 8 * 64);
	arbel_wq_init(&wq, &layout.sq, &setup, true);
	for (u32 round = 0, oldest = 0; round < 25; oldest = (oldest + 1 + round++ % 4) % 5) {
		wq.head = wq.tail + 4;
		assert_int_equal(arbel_wq_oldest(&wq), oldest);
		assert_true(!arbel_wq_find(&wq, (3 + (oldest + 4) % 5) * 64, &slot, &older, false));
		assert_true(arbel_wq_find(&wq, (3 + (oldest + round % 4) % 5) * 64, &slot, &older,
					  false));
		assert_int_equal(older, round % 4);
		arbel_wq_retire(&wq, slot, older, false);
		assert_int_equal(arbel_wq_outstanding(&wq), 3 - older);
	}

	arbel_srq_init_list(&srq, &layout.rq, setup.mem, slots);
	assert_words(at(128), 1);
	assert_true(!arbel_srq_find(&srq, 192, &slot));
	arbel_srq_retire(&srq, 1);
	assert_words(at(128), 64 | 1);
	assert_int_equal(srq.end, 0);
	assert_int_equal(slots[0].order, 1);
}

static void addresses_are_packed(void **state)
{
	struct ibv_ah_attr attr = {
		.grh = { .dgid.raw = { 0xfe, 0x80, [15] = 9 }, 0xabcde, 3, 64, 0x12 },
		.dlid = 0x1234, .sl = 15, .src_path_bits = 3,
	};
	struct arbel_av av = {};

	assert_int_equal(arbel_av_pack(&av, &attr, 2, 3, 1), 0);
	arbel_av_finish_datagram(&av, 7);
	assert_words(&av, 0x02000007, 0x00031234, 0x3100, 0xf0000000, 0, 0, 0, 2);
	attr.is_global = 1;
	assert_int_equal(arbel_av_pack(&av, &attr, 2, 3, 1), -EINVAL);
	assert_int_equal(arbel_av_pack(&av, &attr, 2, 32, 1), 0);
	arbel_av_finish_datagram(&av, 7);
	assert_words(&av, 0x02000007, 0x00831234, 0x00233140, 0xf12abcde, 0xfe800000, 0, 0, 9);
	attr.sl = 16;
	assert_int_equal(arbel_av_pack(&av, &attr, 2, 32, 1), -EINVAL);
}

static void a_single_receive_is_posted_or_left_alone(void **state)
{
	const struct arbel_wq_layout layout = { .size = 1, .shift = 6, .max_sge = 3 };
	const struct ibv_recv_wr wr = { .wr_id = 7, .sg_list = sges, .num_sge = 1 };

	start_over();
	arbel_rq_init(&wq, &layout, &setup);
	sges[0].length = 0;
	assert_false(arbel_rq_post_single(&wq, &wr));
	assert_words(&record, 0);
	sges[0].length = 0x10;
	assert_true(arbel_rq_post_single(&wq, &wr));
	assert_false(arbel_rq_post_single(&wq, &wr));
	assert_words(at(16), 0x10, 0x20, 0x11223344, 0x55667700, 0, 0x100);
	assert_words(&record, 1);
	assert_int_equal(wrid[0], 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cq_has_a_slot_to_spare),
		cmocka_unit_test(a_ring_with_no_free_slot_is_counted_once),
		cmocka_unit_test(qps_are_laid_out),
		cmocka_unit_test(sizes_past_the_limits_are_refused),
		cmocka_unit_test(a_send_is_described_by_the_wqe_before),
		cmocka_unit_test(remote_operations_name_their_target),
		cmocka_unit_test(a_datagram_carries_its_address),
		cmocka_unit_test(each_service_has_its_opcodes),
		cmocka_unit_test(inline_data_of_every_length_is_copied),
		cmocka_unit_test(an_empty_buffer_is_left_out),
		cmocka_unit_test(an_empty_write_has_a_segment_where_stock_has_one),
		cmocka_unit_test(a_bad_send_posts_nothing),
		cmocka_unit_test(a_full_send_queue_takes_no_more),
		cmocka_unit_test(a_doorbell_covers_255_at_most),
		cmocka_unit_test(held_sends_wait_for_their_release),
		cmocka_unit_test(a_run_is_built_as_its_requests_would_be),
		cmocka_unit_test(a_dead_card_has_its_requests_flushed),
		cmocka_unit_test(wqes_are_built_by_hand),
		cmocka_unit_test(receives_are_posted),
		cmocka_unit_test(shared_receives_are_posted),
		cmocka_unit_test(rings_may_have_any_size),
		cmocka_unit_test(addresses_are_packed),
		cmocka_unit_test(a_single_receive_is_posted_or_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
