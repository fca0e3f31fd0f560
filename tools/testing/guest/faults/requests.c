// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Requests that no provider would send: malformed ones, and ones that name another's objects. */
#include <endian.h>
#include <sys/mman.h>

#include "card.h"
#include "raw.h"
#include "stream.h"

#define CQ_DOORBELL 0x20

/* The call fails with @err once @change is made to the good order, which @change calls "order". */
#define assert_spoils(context, kind, change, err)				\
	do {									\
		struct raw *_raw = (context);					\
		struct order order = raw_order(_raw, kind);			\
		change;								\
		assert_order_fails(_raw, order, err, #change);			\
	} while (0)

static void assert_order_fails(struct raw *raw, struct order order, int err, const char *change)
{
	uint32_t handle;
	int got = raw_create(raw, order, &handle);

	if (got != err)
		die("kind %d with %s: '%s', not '%s'", order.kind, change, strerror(got),
		    strerror(err));
}

static void cycle(struct raw *raw, enum queue_kind kind)
{
	uint32_t handle;

	assert_ok(raw_create(raw, raw_order(raw, kind), &handle));
	assert_ok(raw_destroy(raw, kind, handle));
}

static void *read_only_page(void)
{
	return mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void spoil_record(struct raw *raw, enum queue_kind kind, int i)
{
	assert_spoils(raw, kind, order.index[i] = raw->records, EINVAL);
	assert_spoils(raw, kind, order.index[i] = raw->records + 1, EINVAL);
	assert_spoils(raw, kind, order.index[i] = INT32_MIN, EINVAL);
	assert_spoils(raw, kind, order.index[i] = UINT32_MAX, EINVAL);
	assert_spoils(raw, kind, order.page[i] += 8, EINVAL);
	assert_spoils(raw, kind, order.page[i] = PAGE, EFAULT);
	assert_spoils(raw, kind, order.page[i] = 0xffff888000000000, EFAULT);
	assert_spoils(raw, kind, order.page[i] = (uintptr_t)read_only_page(), EFAULT);
	/* That page of the context is pinned already, at another address. */
	assert_spoils(raw, kind, order.index[i] = RECORDS_PER_PAGE + 2, EINVAL);
}

SCENARIO(malformed_create_calls_pin_nothing, 0)
{
	struct raw raw = raw_open();
	uint32_t too_short = raw_ring(&raw, 128, 0, IBV_ACCESS_LOCAL_WRITE).key;
	uint32_t unaligned = raw_ring(&raw, RING_BYTES, 4, IBV_ACCESS_LOCAL_WRITE).key;
	uint32_t elsewhere = raw_ring(&raw, RING_BYTES, MIB, IBV_ACCESS_LOCAL_WRITE).key;
	uint32_t read_only = raw_ring(&raw, RING_BYTES, 0, 0).key;
	struct ledger before;

	raw_prepare_qps(&raw);
	before = take_ledger();
	for (enum queue_kind kind = 0; kind < QUEUE_KINDS; kind++) {
		for (int i = 0; raw.records && i < (kind == RAW_SRQ ? 1 : 2); i++)
			spoil_record(&raw, kind, i);
		assert_spoils(&raw, kind, order.key = too_short, EINVAL);
		assert_spoils(&raw, kind, order.key = unaligned, EINVAL);
		assert_spoils(&raw, kind, order.key = elsewhere, EINVAL);
		assert_spoils(&raw, kind, order.key ^= KEY_TAG, EINVAL);
		assert_spoils(&raw, kind, order.depth = 4096, EINVAL);
		assert_spoils(&raw, kind, order.depth = UINT32_MAX, EINVAL);
		assert_spoils(&raw, kind, order.extra_bytes = -4, EINVAL);
		assert_spoils(&raw, kind, order.extra_bytes = -16, EINVAL);
		assert_spoils(&raw, kind, order.extra_bytes = 8, EOPNOTSUPP);
	}
	assert_spoils(&raw, RAW_CQ, order.key = read_only, EINVAL);
	assert_spoils(&raw, RAW_QP, order.reserved = 1, EINVAL);
	assert_int_equal(raw_resize(&raw, raw.cq, 31, too_short), EINVAL);
	assert_int_equal(raw_resize(&raw, raw.cq, 31, read_only), EINVAL);
	assert_int_equal(raw_deregister(&raw, raw.ring), EBUSY);
	await_ledger(&before);

	for (enum queue_kind kind = 0; kind < QUEUE_KINDS; kind++)
		cycle(&raw, kind);
	raw_close(&raw);
}

/* What the owner shows the other process, as a guess could. */
static struct {
	uint32_t pdn, key, cqn, buffer_key;
	uint8_t *buffer;
} *shown;

static void be_the_owner(void)
{
	struct raw raw = raw_open();
	struct ibv_mr *mr = new_region(near_port()->pd, PAGE, ALL_RIGHTS);
	struct ibv_cq *cq;

	model_note_cqs(near_port());
	cq = new_event_cq(near_port(), 8, 0);
	shown->cqn = model_new_cqn(near_port());
	deliver(feeder_of(cq, 4), 0, 1);
	fill_seeded(mr->addr, PAGE, 1);
	shown->pdn = raw.pd.pdn;
	shown->key = raw.ring.key;
	shown->buffer = mr->addr;
	shown->buffer_key = mr->rkey;

	self->progress++;
	await(self->stop);
	assert_seeded(mr->addr, PAGE, 1);
	assert_no_cq_event(cq);
	expect(cq, 0, IBV_WC_SUCCESS);
	assert_ok(raw_deregister(&raw, raw.ring));
	raw_close(&raw);
}

static void name_foreign_rings(struct raw *raw)
{
	uint32_t kernel_pd = in_tavor_mode() ? 0 : 4;

	for (enum queue_kind kind = 0; kind < QUEUE_KINDS; kind++) {
		assert_spoils(raw, kind, order.key = shown->key, EINVAL);
		assert_spoils(raw, kind, (order.key = shown->key, order.pdn = shown->pdn), EINVAL);
		/* The kernel's own regions have the lowest keys, and its PDs the lowest numbers. */
		for (uint32_t key = KEY_STEP; key < 24 * KEY_STEP; key += KEY_STEP)
			assert_spoils(raw, kind, (order.key = key, order.pdn = kernel_pd), EINVAL);
	}
	assert_spoils(raw, RAW_CQ, order.pdn = shown->pdn, EINVAL);
	assert_spoils(raw, RAW_CQ, order.pdn = raw_alloc_pd(raw).pdn, EINVAL);
	assert_int_equal(raw_resize(raw, raw->cq, 31, shown->key), EINVAL);
}

static void *map_device(const struct raw *raw, size_t bytes, off_t offset)
{
	void *page = mmap(NULL, bytes, PROT_WRITE, MAP_SHARED, raw->fd, offset);

	return page == MAP_FAILED ? NULL : page;
}

static long wrong_doorbells(void)
{
	const char *count = strstr(model("violations"), "0.cq_doorbell=");

	return count ? atol(strchr(count, '=') + 1) : 0;
}

static void ring_foreign_doorbell(const struct raw *raw)
{
	uint64_t arm = (uint64_t)(2 << 24 | shown->cqn) << 32 |
		       (in_tavor_mode() ? UINT32_MAX : 1ULL << 60);
	long before = wrong_doorbells();
	uint8_t *uar;

	assert_refused(map_device(raw, PAGE, 2 * PAGE), EINVAL);
	assert_refused(map_device(raw, 2 * PAGE, PAGE), EINVAL);
	assert_refused(map_device(raw, PAGE, (off_t)1 << 44), EINVAL);
	assert_refused(map_device(raw, 2 * PAGE, 0), EINVAL);
	uar = map_device(raw, PAGE, 0);
	assert_non_null(uar);
	assert_ptr_equal(mremap(uar, PAGE, 2 * PAGE, MREMAP_MAYMOVE), MAP_FAILED);

	model("expect 0 cq_doorbell");
	atomic_store_explicit((_Atomic uint64_t *)(uar + CQ_DOORBELL), htobe64(arm),
			      memory_order_relaxed);
	await(wrong_doorbells() > before);
	assert_int_equal(model_cq_field(near_port(), shown->cqn, "events"), 0);
	model("expect 0 none");
	munmap(uar, PAGE);
}

static void use_foreign_key(void)
{
	struct pair pair = in_loopback(SHAPE(), SHAPE());
	struct request req;

	pair.tx->peer.buffer = (uintptr_t)shown->buffer;
	pair.tx->peer.rkey = shown->buffer_key;
	post(pair.tx, IBV_WR_RDMA_WRITE, 1, 64);
	expect(pair.tx->cq, 1, IBV_WC_REM_ACCESS_ERR);

	pair = in_loopback(SHAPE(), SHAPE());
	build(&req, pair.tx, IBV_WR_RDMA_READ, 2, 64);
	req.sge[0] = (struct ibv_sge){ (uintptr_t)shown->buffer, 64, shown->buffer_key };
	submit(pair.tx, &req);
	expect(pair.tx->cq, 2, IBV_WC_LOC_PROT_ERR);
}

SCENARIO(another_process_objects_are_out_of_reach, 0)
{
	struct worker *owner;
	struct raw raw;

	shown = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	owner = hire(be_the_owner, 0);
	await_progress(owner, 0);

	raw = raw_open();
	raw_prepare_qps(&raw);
	name_foreign_rings(&raw);
	ring_foreign_doorbell(&raw);
	use_foreign_key();
	raw_close(&raw);
	dismiss(owner);
}

static void stay_flat(int cycles)
{
	struct raw raw = raw_open();
	void *unwritable = read_only_page();

	for (enum queue_kind kind = 0; kind < QUEUE_KINDS; kind++) {
		struct ledger before;

		if (kind == RAW_QP)
			raw_prepare_qps(&raw);
		/* Pages of records stay pinned until the context closes. */
		cycle(&raw, kind);
		before = take_ledger();
		for (int i = 0; i < cycles; i++) {
			cycle(&raw, kind);
			assert_spoils(&raw, kind, order.reply = unwritable, EFAULT);
		}
		await_ledger(&before);
	}
	raw_close(&raw);
}

SCENARIO(lone_queues_stay_flat_over_100_cycles, 0)
{
	stay_flat(100);
}

SCENARIO(lone_queues_stay_flat_over_10000_cycles, LONG)
{
	stay_flat(10000);
}
