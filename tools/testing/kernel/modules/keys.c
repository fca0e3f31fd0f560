// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Cases on fast registration: what a key grants, and that it grants nothing once revoked. The
 * owner's QP registers and invalidates. Each remote access comes from a new QP, since a refused
 * one is fatal to it.
 */
#include <linux/random.h>

#include "kernel_rig.h"

#define PAGES		8
#define BYTES		(PAGES * SZ_4K)
#define DEPTH		32
#define READ_WRITE	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE)

/* The mapping: from OFFSET in one page, through a second, to TAIL bytes of a third. */
#define OFFSET		1001
#define TAIL		77
#define LENGTH		(2 * SZ_4K - OFFSET + TAIL)
#define IOVA		(0x123400000000ULL + OFFSET)

struct keys {
	struct rig *rig;
	struct rig_cq *cq, *peer_cq;
	struct loop *owner;
	struct ib_mr *mr;
	u8 *memory;		/* BYTES to register, then BYTES of the peer's */
	dma_addr_t dma;
	u8 *expected;		/* what the first BYTES must hold */
	u32 page[3];		/* that are mapped */
	struct ib_reg_wr reg;
	struct ib_send_wr inv;
	struct ib_rdma_wr access;
	struct ib_sge sge;
};

static void post(struct keys *k, struct loop *loop, const struct ib_send_wr *wr)
{
	if (!k->rig->failed)
		expect_equal(k->rig, ib_post_send(loop->ib, wr, NULL), 0);
}

static struct ib_wc next_wc(struct rig_cq *cq)
{
	struct ib_wc wc = { .status = IB_WC_GENERAL_ERR };
	int count = 0;

	await(cq->rig, count || (count = ib_poll_cq(cq->ib, 1, &wc)));
	return wc;
}

static void expect_wc(struct keys *k, const struct ib_send_wr *wr, enum ib_wc_status status)
{
	struct ib_wc wc = next_wc(k->cq);

	expect_equal(k->rig, wc.status, status);
	expect_equal(k->rig, wc.wr_id, wr->wr_id);
	if (!status && wr->opcode == IB_WR_REG_MR)
		expect_equal(k->rig, wc.opcode, IB_WC_REG_MR);
	if (!status && wr->opcode == IB_WR_LOCAL_INV)
		expect_equal(k->rig, wc.opcode, IB_WC_LOCAL_INV);
}

static void run(struct keys *k, const struct ib_send_wr *wr, enum ib_wc_status status)
{
	post(k, k->owner, wr);
	expect_wc(k, wr, status);
}

/* Maps three pages that are not in order, and prepares to register them under the next key. */
static struct ib_send_wr *map(struct keys *k, u32 first_page, int access)
{
	static const u32 starts[] = { OFFSET, 0, 0 }, ends[] = { SZ_4K, SZ_4K, TAIL };
	struct scatterlist sg[ARRAY_SIZE(k->page)];

	sg_init_table(sg, ARRAY_SIZE(sg));
	for (int i = 0; i < ARRAY_SIZE(sg); i++) {
		k->page[i] = (first_page + 5 * i) % PAGES;
		sg_dma_address(&sg[i]) = k->dma + k->page[i] * SZ_4K + starts[i];
		sg_dma_len(&sg[i]) = ends[i] - starts[i];
	}
	expect_equal(k->rig, ib_map_mr_sg(k->mr, sg, ARRAY_SIZE(sg), NULL, SZ_4K), ARRAY_SIZE(sg));
	expect_equal(k->rig, k->mr->length, LENGTH);

	k->mr->iova = IOVA;
	ib_update_fast_reg_key(k->mr, ib_inc_rkey(k->mr->rkey));
	k->reg = (struct ib_reg_wr){
		.wr = { .wr_id = 1, .opcode = IB_WR_REG_MR, .send_flags = IB_SEND_SIGNALED },
		.mr = k->mr, .key = k->mr->rkey, .access = access,
	};
	return &k->reg.wr;
}

static struct ib_send_wr *invalidation(struct keys *k, u32 key)
{
	k->inv = (struct ib_send_wr){
		.wr_id = 2, .opcode = IB_WR_LOCAL_INV, .send_flags = IB_SEND_SIGNALED,
		.ex.invalidate_rkey = key,
	};
	return &k->inv;
}

static struct ib_send_wr *access_request(struct keys *k, enum ib_wr_opcode opcode, u32 key,
					 int start, u32 length)
{
	get_random_bytes(k->memory + BYTES, length);
	k->sge = (struct ib_sge){ k->dma + BYTES, length, k->rig->pd->local_dma_lkey };
	k->access = (struct ib_rdma_wr){
		.wr = { .wr_id = 3, .opcode = opcode, .send_flags = IB_SEND_SIGNALED,
			.sg_list = &k->sge, .num_sge = 1 },
		.remote_addr = IOVA + start, .rkey = key,
	};
	return &k->access.wr;
}

/* Checks every byte on both sides, after the latest access request has ended. */
static void check_memory(struct keys *k, bool granted)
{
	u32 start = k->access.remote_addr - IOVA + OFFSET;
	const u8 *peer = k->memory + BYTES;

	for (u32 i = 0; granted && i < k->sge.length && !k->rig->failed; i++) {
		u8 *byte = &k->expected[k->page[(start + i) / SZ_4K] * SZ_4K + (start + i) % SZ_4K];

		if (k->access.wr.opcode == IB_WR_RDMA_WRITE)
			*byte = peer[i];
		else
			expect_equal(k->rig, peer[i], *byte);
	}
	expect(k->rig, !memcmp(k->memory, k->expected, BYTES));
}

static void try(struct keys *k, enum ib_wr_opcode opcode, u32 key, int start, u32 length,
		bool granted)
{
	struct loop *peer = rig_loop(k->rig, k->peer_cq, k->peer_cq, NULL, 1, 0);
	enum ib_wc_status status;

	post(k, peer, access_request(k, opcode, key, start, length));
	status = next_wc(k->peer_cq).status;
	/* A QP that is its own responder may be flushed before it hears its own refusal. */
	rig_expect(k->rig, granted ? !status :
		   status == IB_WC_REM_ACCESS_ERR || status == IB_WC_WR_FLUSH_ERR,
		   "a %s of %u bytes at %d that should %s gave: %s",
		   opcode == IB_WR_RDMA_READ ? "read" : "write", length, start,
		   granted ? "succeed" : "be refused", ib_wc_status_msg(status));
	check_memory(k, granted);
	loop_destroy(peer);
}

static void try_both(struct keys *k, u32 key, int start, u32 length, bool granted)
{
	try(k, IB_WR_RDMA_WRITE, key, start, length, granted);
	try(k, IB_WR_RDMA_READ, key, start, length, granted);
}

static void expect_live(struct keys *k, u32 key)
{
	try_both(k, key, 0, LENGTH, true);
}

static void expect_dead(struct keys *k, u32 key)
{
	try_both(k, key, 0, 1, false);
}

/* Registers, and uses the key so that the card has it cached. */
static u32 grant(struct keys *k)
{
	run(k, map(k, 2, READ_WRITE), IB_WC_SUCCESS);
	expect_live(k, k->mr->rkey);
	return k->mr->rkey;
}

static void new_owner(struct keys *k)
{
	if (k->owner)
		loop_destroy(k->owner);
	k->owner = rig_loop(k->rig, k->cq, k->cq, NULL, DEPTH, 0);
}

static void bounds(struct keys *k)
{
	u32 key = grant(k);

	try_both(k, key, 0, 1, true);
	try_both(k, key, LENGTH - 1, 1, true);
	try_both(k, key, -1, 1, false);
	try_both(k, key, LENGTH, 1, false);
	try_both(k, key, LENGTH - 1, 2, false);
	try_both(k, ib_inc_rkey(key), 0, 1, false);
}

static void rights(struct keys *k)
{
	static const int cases[] = {
		IB_ACCESS_REMOTE_READ, IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE, 0,
		READ_WRITE,
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		run(k, map(k, i, cases[i]), IB_WC_SUCCESS);
		try(k, IB_WR_RDMA_READ, k->mr->rkey, 0, LENGTH, cases[i] & IB_ACCESS_REMOTE_READ);
		try(k, IB_WR_RDMA_WRITE, k->mr->rkey, 0, LENGTH, cases[i] & IB_ACCESS_REMOTE_WRITE);
		run(k, invalidation(k, k->mr->rkey), IB_WC_SUCCESS);
	}
}

static void revoked_by_invalidation(struct keys *k)
{
	u32 key;

	expect_dead(k, k->mr->rkey);
	key = grant(k);
	run(k, invalidation(k, key), IB_WC_SUCCESS);
	expect_dead(k, key);
	run(k, invalidation(k, key), IB_WC_SUCCESS);

	/* The same key again, for other pages. */
	ib_update_fast_reg_key(k->mr, key - 1);
	run(k, map(k, 3, READ_WRITE), IB_WC_SUCCESS);
	expect_live(k, key);
}

static void revoked_by_deregistration(struct keys *k)
{
	u32 key = grant(k);

	expect_equal(k->rig, ib_dereg_mr(k->mr), 0);
	k->mr = NULL;
	expect_dead(k, key);
}

static void revoked_before_next(struct keys *k)
{
	u32 key = grant(k);

	invalidation(k, key)->next = access_request(k, IB_WR_RDMA_WRITE, key, 0, 1);
	run(k, &k->inv, IB_WC_SUCCESS);
	expect(k->rig, next_wc(k->cq).status != IB_WC_SUCCESS);
	check_memory(k, false);
}

/* As iSER does: invalidate, register and use in one chain. The key's byte wraps on the way. */
static void revoked_in_a_chain(struct keys *k)
{
	u32 old = grant(k);

	for (int i = 0; i < 260 && !k->rig->failed; i++) {
		old = k->mr->rkey;
		invalidation(k, old)->next = map(k, i, READ_WRITE);
		k->reg.wr.next = access_request(k, IB_WR_RDMA_WRITE, k->mr->rkey, SZ_2K, SZ_4K);
		k->inv.send_flags = 0;
		k->reg.wr.send_flags = 0;
		post(k, k->owner, &k->inv);
		expect_wc(k, &k->access.wr, IB_WC_SUCCESS);
		check_memory(k, true);
	}
	expect_dead(k, old);
}

/* A bad request fails, flushes what follows, and neither of the two grants anything. */
static void refused(struct keys *k, struct ib_send_wr *wr)
{
	struct ib_reg_wr after = k->reg;

	after.wr.wr_id = 4;
	after.key = ib_inc_rkey(k->mr->rkey);
	post(k, k->owner, wr);
	k->mr->iova = IOVA;
	k->mr->length = LENGTH;
	post(k, k->owner, &after.wr);
	expect_wc(k, wr, IB_WC_MW_BIND_ERR);
	expect_wc(k, &after.wr, IB_WC_WR_FLUSH_ERR);
	expect_dead(k, after.key);
	k->owner = loop_reset(k->owner);
}

static void bad_requests(struct keys *k)
{
	u32 key;

	map(k, 0, READ_WRITE);
	k->mr->length++;
	refused(k, &k->reg.wr);
	expect_dead(k, k->reg.key);

	map(k, 0, READ_WRITE);
	k->mr->iova--;
	refused(k, &k->reg.wr);
	expect_dead(k, k->reg.key);

	map(k, 0, READ_WRITE);
	k->reg.key ^= 0x100;
	refused(k, &k->reg.wr);

	map(k, 0, READ_WRITE);
	refused(k, invalidation(k, k->rig->pd->local_dma_lkey));

	key = grant(k);
	refused(k, invalidation(k, ib_inc_rkey(key)));
	refused(k, map(k, 2, READ_WRITE));
	expect_dead(k, k->reg.key);
	expect_live(k, key);
}

static void bad_mappings(struct keys *k)
{
	u32 most = k->rig->dev->attrs.max_fast_reg_page_list_len;
	struct scatterlist sg[2];
	unsigned int offset = 0;

	expect_equal(k->rig, PTR_ERR(ib_alloc_mr(k->rig->pd, IB_MR_TYPE_MEM_REG, most + 1)),
		     -EINVAL);
	expect_equal(k->rig, PTR_ERR(ib_alloc_mr(k->rig->pd, IB_MR_TYPE_SG_GAPS, 1)), -EOPNOTSUPP);

	/* Mapping stops at a gap, and where the region is full. */
	sg_init_table(sg, ARRAY_SIZE(sg));
	sg_dma_address(&sg[0]) = k->dma;
	sg_dma_len(&sg[0]) = 100;
	sg_dma_address(&sg[1]) = k->dma + SZ_4K;
	sg_dma_len(&sg[1]) = 100;
	expect_equal(k->rig, ib_map_mr_sg(k->mr, sg, 2, NULL, SZ_4K), 1);
	expect_equal(k->rig, k->mr->length, 100);
	sg_dma_len(&sg[0]) = BYTES;
	expect_equal(k->rig, ib_map_mr_sg(k->mr, sg, 1, &offset, SZ_4K), 0);
	expect(k->rig, k->mr->length <= ARRAY_SIZE(k->page) * SZ_4K);
	expect_equal(k->rig, ib_map_mr_sg(k->mr, sg, 1, NULL, SZ_2K), -EINVAL);
}

/* Fills the queue with registrations and invalidations in turn. */
static u32 fill_queue(struct keys *k)
{
	u32 count;

	for (count = 0; count < k->owner->cap.max_send_wr; count++) {
		struct ib_send_wr *wr = count % 2 ? invalidation(k, k->mr->rkey) :
						    map(k, count, READ_WRITE);

		wr->wr_id = count;
		post(k, k->owner, wr);
	}
	return count;
}

static void queue_order(struct keys *k)
{
	u32 count;

	rig_arm(k->cq, IB_CQ_NEXT_COMP);
	count = fill_queue(k);
	expect_equal(k->rig, ib_post_send(k->owner->ib, map(k, 0, READ_WRITE), NULL), -ENOMEM);
	await(k->rig, atomic_read(&k->cq->events));
	for (u32 i = 0; i < count; i++) {
		struct ib_wc wc = next_wc(k->cq);

		expect_equal(k->rig, wc.status, IB_WC_SUCCESS);
		expect_equal(k->rig, wc.wr_id, i);
		expect_equal(k->rig, wc.opcode, i % 2 ? IB_WC_LOCAL_INV : IB_WC_REG_MR);
	}
	expect_dead(k, k->mr->rkey);
}

static void queue_in_error(struct keys *k)
{
	u32 key = grant(k);

	loop_move(k->owner, IB_QPS_ERR);
	/* It takes effect, so unless it is signalled nothing is heard of it. */
	invalidation(k, key)->send_flags = 0;
	k->inv.wr_id = 5;
	post(k, k->owner, &k->inv);
	run(k, invalidation(k, key), IB_WC_WR_FLUSH_ERR);
	run(k, map(k, 0, READ_WRITE), IB_WC_WR_FLUSH_ERR);
	expect_dead(k, k->reg.key);
}

static void queue_ends_with_work_held(struct keys *k)
{
	for (int i = 0; i < 20 && !k->rig->failed; i++) {
		fill_queue(k);
		if (i % 2)
			k->owner = loop_reset(k->owner);
		else
			new_owner(k);
	}
	grant(k);
}

static void send_with_invalidate(struct keys *k)
{
	struct ib_recv_wr recv = { .sg_list = &k->owner->recv_sge, .num_sge = 1 };
	struct ib_send_wr send = {
		.opcode = IB_WR_SEND_WITH_INV, .sg_list = &k->owner->send_sge, .num_sge = 1,
		.ex.invalidate_rkey = grant(k),
	};
	struct ib_wc wc;

	expect_equal(k->rig, ib_post_recv(k->owner->ib, &recv, NULL), 0);
	post(k, k->owner, &send);
	wc = next_wc(k->cq);
	expect_equal(k->rig, wc.status, IB_WC_SUCCESS);
	expect_equal(k->rig, wc.byte_len, RIG_MESSAGE);
	expect_equal(k->rig, wc.wc_flags & (IB_WC_WITH_INVALIDATE | IB_WC_WITH_IMM), 0);
	expect_live(k, send.ex.invalidate_rkey);
}

/* What the card lacks, for a consumer that is not known to cope with a stand-in. */
static void no_stand_ins(struct keys *k)
{
	static const enum ib_wr_opcode opcodes[] = {
		IB_WR_SEND_WITH_INV, IB_WR_MASKED_ATOMIC_CMP_AND_SWP,
		IB_WR_MASKED_ATOMIC_FETCH_AND_ADD,
	};

	for (int i = 0; i < ARRAY_SIZE(opcodes) && !k->rig->failed; i++) {
		struct ib_atomic_wr wr = { .wr.opcode = opcodes[i] };

		expect_equal(k->rig, ib_post_send(k->owner->ib, &wr.wr, NULL), -EINVAL);
	}
	grant(k);
}

static void masked_atomics(struct keys *k)
{
	static const struct {
		bool add;
		u64 compare_add, compare_add_mask, swap_mask;
		u64 after;		/* from 5, with 9 to swap in; 0 if the request must fail */
	} tries[] = {
		{ false, 5, U64_MAX, U64_MAX, 9 },
		{ false, 4, U64_MAX, U64_MAX, 5 },
		{ false, 5, U32_MAX, U64_MAX },
		{ false, 5, U64_MAX, U32_MAX },
		{ true, 3, BIT_ULL(31) },
		{ true, 3, 0, 0, 8 },
		{ true, 3, BIT_ULL(63), 0, 8 },
	};
	const u32 start = ALIGN(OFFSET, sizeof(u64));
	u64 *target = (u64 *)(k->memory + start), *fetched = (u64 *)(k->memory + BYTES);
	struct ib_sge sge = { k->dma + BYTES, sizeof(u64), k->rig->pd->local_dma_lkey };

	run(k, map(k, 0, READ_WRITE | IB_ACCESS_REMOTE_ATOMIC), IB_WC_SUCCESS);
	for (int i = 0; i < ARRAY_SIZE(tries); i++) {
		struct ib_atomic_wr wr = {
			.wr = { .wr_id = i, .sg_list = &sge, .num_sge = 1,
				.opcode = tries[i].add ? IB_WR_MASKED_ATOMIC_FETCH_AND_ADD :
							 IB_WR_MASKED_ATOMIC_CMP_AND_SWP,
				.send_flags = tries[i].after ? IB_SEND_SIGNALED : 0 },
			.remote_addr = IOVA - OFFSET + start, .rkey = k->mr->rkey,
			.compare_add = tries[i].compare_add, .swap = 9,
			.compare_add_mask = tries[i].compare_add_mask,
			.swap_mask = tries[i].swap_mask,
		};

		*target = 5;
		*fetched = 0;
		run(k, &wr.wr, tries[i].after ? IB_WC_SUCCESS : IB_WC_LOC_QP_OP_ERR);
		expect_equal(k->rig, *target, tries[i].after ?: 5);
		expect_equal(k->rig, *fetched, tries[i].after ? 5 : 0);
		if (!tries[i].after)
			k->owner = loop_reset(k->owner);
	}
}

static void with_keys(struct rig *rig, void (*body)(struct keys *))
{
	struct keys k = { .rig = rig };

	k.cq = rig_manual_cq(rig, 4 * DEPTH);
	k.peer_cq = rig_manual_cq(rig, 4);
	new_owner(&k);
	k.memory = dma_alloc_coherent(rig->dev->dma_device, 2 * BYTES, &k.dma, GFP_KERNEL);
	k.expected = kzalloc(BYTES, GFP_KERNEL);
	k.mr = ib_alloc_mr(rig->pd, IB_MR_TYPE_MEM_REG, ARRAY_SIZE(k.page));

	if (expect(rig, k.memory && k.expected && !IS_ERR(k.mr)))
		body(&k);

	loop_destroy(k.owner);
	if (!IS_ERR_OR_NULL(k.mr))
		expect_equal(rig, ib_dereg_mr(k.mr), 0);
	kfree(k.expected);
	if (k.memory)
		dma_free_coherent(rig->dev->dma_device, 2 * BYTES, k.memory, k.dma);
}

/* For a device that does not offer fast registration. */
static void keys_absent(struct rig *rig)
{
	static const enum ib_wr_opcode opcodes[] = {
		IB_WR_REG_MR, IB_WR_LOCAL_INV, IB_WR_SEND_WITH_INV,
	};
	struct rig_cq *cq = rig_manual_cq(rig, 4);
	struct loop *loop = rig_loop(rig, cq, cq, NULL, 1, 0);

	expect(rig, !(rig->dev->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS));
	expect_equal(rig, rig->dev->attrs.max_fast_reg_page_list_len, 0);
	expect_equal(rig, PTR_ERR(ib_alloc_mr(rig->pd, IB_MR_TYPE_MEM_REG, 1)), -EOPNOTSUPP);
	for (int i = 0; i < ARRAY_SIZE(opcodes) && !rig->failed; i++) {
		struct ib_reg_wr wr = { .wr.opcode = opcodes[i] };

		expect_equal(rig, ib_post_send(loop->ib, &wr.wr, NULL), -EINVAL);
	}
}

#define WITH_KEYS(body) static void keys_##body(struct rig *rig) { with_keys(rig, body); }

WITH_KEYS(bounds)
WITH_KEYS(rights)
WITH_KEYS(revoked_by_invalidation)
WITH_KEYS(revoked_by_deregistration)
WITH_KEYS(revoked_before_next)
WITH_KEYS(revoked_in_a_chain)
WITH_KEYS(bad_requests)
WITH_KEYS(bad_mappings)
WITH_KEYS(queue_order)
WITH_KEYS(queue_in_error)
WITH_KEYS(queue_ends_with_work_held)
WITH_KEYS(send_with_invalidate)
WITH_KEYS(no_stand_ins)
WITH_KEYS(masked_atomics)

const struct rig_case key_cases[] = {
	{ "keys_absent", keys_absent },
	{ "keys_bounds", keys_bounds },
	{ "keys_rights", keys_rights },
	{ "keys_revoked_by_invalidation", keys_revoked_by_invalidation },
	{ "keys_revoked_by_deregistration", keys_revoked_by_deregistration },
	{ "keys_revoked_before_next", keys_revoked_before_next },
	{ "keys_revoked_in_a_chain", keys_revoked_in_a_chain },
	{ "keys_bad_requests", keys_bad_requests },
	{ "keys_bad_mappings", keys_bad_mappings },
	{ "keys_queue_order", keys_queue_order },
	{ "keys_queue_in_error", keys_queue_in_error },
	{ "keys_queue_ends_with_work_held", keys_queue_ends_with_work_held },
	{ "keys_send_with_invalidate", keys_send_with_invalidate },
	{ "keys_no_stand_ins", keys_no_stand_ins },
	{ "keys_masked_atomics", keys_masked_atomics },
	{}
};
