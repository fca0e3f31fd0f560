// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory windows, changing a region in place, and regions of huge pages. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "model.h"
#include "traffic.h"

#define HUGE_PAGE (2 * MIB)
#define HUGE_PAGE_POOL "/proc/sys/vm/nr_hugepages"

/* Makes one remote access over a connection of its own, which a refusal will break. */
static void access_at(uint64_t iova, struct ibv_pd *pd, enum ibv_wr_opcode opcode, void *memory,
		      uint32_t bytes, uint32_t rkey, enum ibv_wc_status status)
{
	struct pair pair = across_cable(SHAPE(), SHAPE(.pd = pd));
	bool reading = opcode == IBV_WR_RDMA_READ;
	uint8_t before[4 * KIB];
	static uint32_t seed;

	fill_seeded(reading ? memory : pair.tx->buf, bytes, ++seed);
	memcpy(before, reading ? pair.tx->buf : memory, bytes);
	pair.tx->peer.buffer = iova;
	pair.tx->peer.rkey = rkey;
	post(pair.tx, opcode, 1, bytes);
	expect(pair.tx->cq, 1, status);
	if (status)
		assert_memory_equal(reading ? pair.tx->buf : memory, before, bytes);
	else
		assert_seeded(reading ? pair.tx->buf : memory, bytes, seed);
}

static void access_ends_with(struct ibv_pd *pd, enum ibv_wr_opcode opcode, void *memory,
			     uint32_t bytes, uint32_t rkey, enum ibv_wc_status status)
{
	access_at((uintptr_t)memory, pd, opcode, memory, bytes, rkey, status);
}

static void assert_writable(void *memory, uint32_t bytes, uint32_t rkey)
{
	access_ends_with(NULL, IBV_WR_RDMA_WRITE, memory, bytes, rkey, IBV_WC_SUCCESS);
}

static void assert_unwritable(void *memory, uint32_t bytes, uint32_t rkey)
{
	access_ends_with(NULL, IBV_WR_RDMA_WRITE, memory, bytes, rkey, IBV_WC_REM_ACCESS_ERR);
}

static struct ibv_mr *bindable_region(void)
{
	return new_region(far_port()->pd, 16 * KIB, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
}

static struct ibv_mw *new_window(void)
{
	return own(KIND_MW, ibv_alloc_mw(far_port()->pd, IBV_MW_TYPE_1));
}

static struct end *new_binder(void)
{
	return across_cable(SHAPE(), SHAPE()).rx;
}

static int try_bind(struct end *binder, struct ibv_mw *mw, struct ibv_mr *mr, size_t offset,
		    size_t bytes, int rights)
{
	struct ibv_mw_bind bind = {
		.wr_id = 1,
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { mr, (uintptr_t)mr->addr + offset, bytes, rights },
	};

	return ibv_bind_mw(binder->qp, mw, &bind);
}

static uint32_t bind_window(struct end *binder, struct ibv_mw *mw, struct ibv_mr *mr, size_t offset,
			    size_t bytes, int rights)
{
	assert_ok(try_bind(binder, mw, mr, offset, bytes, rights));
	assert_int_equal(expect(binder->cq, 1, IBV_WC_SUCCESS).opcode, IBV_WC_BIND_MW);
	return mw->rkey;
}

CASE(window_grants_exactly_its_range_and_rights, OUR_PAIR)
{
	struct ibv_mr *mr = bindable_region();
	struct ibv_mw *mw = new_window();
	uint8_t *start = (uint8_t *)mr->addr + 4000;
	uint32_t rkey;

	assert_true(device_attr(far_port()).device_cap_flags & IBV_DEVICE_MEM_WINDOW);
	assert_unwritable(start, 1, mw->rkey);
	rkey = bind_window(new_binder(), mw, mr, 4000, 300, IBV_ACCESS_REMOTE_WRITE);
	assert_writable(start, 300, rkey);
	assert_unwritable(start - 1, 8, rkey);
	assert_unwritable(start + 293, 8, rkey);
	assert_unwritable(start, 8, mr->rkey);
	access_ends_with(NULL, IBV_WR_RDMA_READ, start, 8, rkey, IBV_WC_REM_ACCESS_ERR);
}

CASE(rebinding_unbinding_and_freeing_each_revoke_the_key, OUR_PAIR)
{
	struct ibv_mr *mr = bindable_region();
	struct ibv_mw *mw = new_window();
	struct end *binder = new_binder();
	uint32_t old, rkey = bind_window(binder, mw, mr, 0, 100, REMOTE_RIGHTS);

	/* Enough binds to take the key's changing part all the way round. */
	for (int i = 0; i < 300; i++) {
		old = rkey;
		rkey = bind_window(binder, mw, mr, 0, 100, REMOTE_RIGHTS);
		assert_int_not_equal(rkey, old);
	}
	assert_writable(mr->addr, 100, rkey);
	assert_unwritable(mr->addr, 100, old);

	bind_window(binder, mw, mr, 0, 0, 0);
	assert_unwritable(mr->addr, 100, rkey);

	rkey = bind_window(binder, mw, mr, 0, 100, REMOTE_RIGHTS);
	assert_writable(mr->addr, 100, rkey);
	destroy(mw);
	assert_unwritable(mr->addr, 100, rkey);
}

CASE(region_with_a_bound_window_stays, OUR_PAIR)
{
	struct ibv_mr *mr = bindable_region();
	uint32_t rkey = bind_window(new_binder(), new_window(), mr, 0, 100, REMOTE_RIGHTS);

	assert_int_equal(ibv_dereg_mr(mr), EBUSY);
	assert_writable(mr->addr, 100, rkey);
}

/* The provider may refuse it, or leave that to the card. */
static void bind_fails(struct ibv_mr *mr, size_t offset, size_t bytes)
{
	struct ibv_mw *mw = new_window();
	struct end *binder = new_binder();
	int err = try_bind(binder, mw, mr, offset, bytes, IBV_ACCESS_REMOTE_WRITE);

	if (err)
		assert_int_equal(err, EINVAL);
	else
		expect(binder->cq, 1, IBV_WC_MW_BIND_ERR);
	assert_unwritable((uint8_t *)mr->addr + offset, 1, mw->rkey);
}

CASE(bad_binds_grant_nothing, OUR_PAIR)
{
	bind_fails(new_region(far_port()->pd, 4 * KIB, ALL_RIGHTS), 0, 100);
	bind_fails(new_region(far_port()->pd, 4 * KIB, IBV_ACCESS_MW_BIND), 0, 100);
	bind_fails(bindable_region(), 16 * KIB - 99, 100);
	assert_refused(ibv_alloc_mw(far_port()->pd, IBV_MW_TYPE_2), EOPNOTSUPP);
}

CASE(windows_are_refused_where_firmware_has_none, BY_NAME)
{
	assert_false(device_attr(far_port()).device_cap_flags & IBV_DEVICE_MEM_WINDOW);
	assert_refused(ibv_alloc_mw(far_port()->pd, IBV_MW_TYPE_1), EOPNOTSUPP);
}

CASE(reregistering_changes_rights_memory_and_pd, OUR_PAIR)
{
	struct ibv_pd *other = own(KIND_PD, ibv_alloc_pd(far_port()->ctx));
	struct ibv_mr *mr = new_region(far_port()->pd, 4 * KIB, ALL_RIGHTS);
	uint8_t *first = mr->addr, *second = (uint8_t *)new_memory(64 * KIB) + 5;

	assert_writable(first, 100, mr->rkey);
	assert_ok(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			       IBV_ACCESS_REMOTE_READ));
	assert_unwritable(first, 100, mr->rkey);
	access_ends_with(NULL, IBV_WR_RDMA_READ, first, 100, mr->rkey, IBV_WC_SUCCESS);

	assert_ok(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS | IBV_REREG_MR_CHANGE_TRANSLATION,
			       NULL, second, 60000, ALL_RIGHTS));
	assert_writable(second + 57000, 3000, mr->rkey);
	assert_unwritable(second + 57001, 3000, mr->rkey);
	assert_unwritable(first, 100, mr->rkey);

	assert_ok(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_PD, other, NULL, 0, 0));
	assert_unwritable(second, 100, mr->rkey);
	access_ends_with(other, IBV_WR_RDMA_WRITE, second, 100, mr->rkey, IBV_WC_SUCCESS);
}

/*
 * Before Linux 6.2, untouched memory that is pinned for reading is the shared page of zeroes. This
 * cannot run under DMA debugging, which reports any page that two regions map at the same time.
 */
CASE(region_made_writable_is_pinned_for_writing, OUR_PAIR | BY_NAME)
{
	struct ibv_mr *mr = new_region(far_port()->pd, 8 * KIB, 0);

	assert_ok(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ALL_RIGHTS));
	assert_writable(mr->addr, 100, mr->rkey);
	assert_zeroed((uint8_t *)mr->addr + 4 * KIB, 4 * KIB);
}

CASE(region_made_read_only_can_move_to_read_only_memory, OUR_PAIR)
{
	struct ibv_mr *mr = new_region(far_port()->pd, 4 * KIB, ALL_RIGHTS);
	uint8_t *constant = new_memory(4 * KIB);
	struct pair pair = across_cable(SHAPE(), SHAPE());

	fill_seeded(constant, 100, 7);
	assert_ok(mprotect(constant, 4 * KIB, PROT_READ));
	assert_ok(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			       IBV_ACCESS_REMOTE_READ));
	assert_ok(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, constant, 100, 0));
	pair.tx->peer.buffer = (uintptr_t)constant;
	pair.tx->peer.rkey = mr->rkey;
	post(pair.tx, IBV_WR_RDMA_READ, 1, 100);
	expect(pair.tx->cq, 1, IBV_WC_SUCCESS);
	assert_seeded(pair.tx->buf, 100, 7);

	assert_int_not_equal(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
					  ALL_RIGHTS), 0);
	assert_int_equal(errno, EFAULT);
}

CASE(empty_region_is_granted_and_opens_nothing, ANY_PAIR)
{
	uint8_t *memory = (uint8_t *)new_memory(4 * KIB) + 8;
	struct ibv_mr *mr = own(KIND_MR, ibv_reg_mr(far_port()->pd, memory, 0, ALL_RIGHTS));

	assert_unwritable(memory, 1, mr->rkey);
}

static void assert_zero_based(struct ibv_mr *mr)
{
	uint8_t *memory = (uint8_t *)mr->addr + 4000;

	access_at(4000, NULL, IBV_WR_RDMA_WRITE, memory, 200, mr->rkey, IBV_WC_SUCCESS);
	assert_unwritable(memory, 200, mr->rkey);
}

static struct ibv_mr *zero_based_region(void)
{
	uint8_t *memory = new_memory(8 * KIB);
	int access = ALL_RIGHTS | IBV_ACCESS_ZERO_BASED;

	assert_refused(ibv_reg_mr(far_port()->pd, memory + 1, 100, access), EINVAL);
	return own(KIND_MR, ibv_reg_mr(far_port()->pd, memory, 8 * KIB, access));
}

CASE(zero_based_region_is_addressed_by_offset, OUR_PROVIDER)
{
	assert_zero_based(zero_based_region());
}

CASE(zero_based_region_is_addressed_by_offset_under_any_provider, OUR_DRIVER)
{
	assert_zero_based(zero_based_region());
}

/* A new I/O address has the same pages pinned anew, so this too cannot run under DMA debugging. */
CASE(reregistering_keeps_drops_and_adds_the_zero_base, OUR_PAIR | BY_NAME)
{
	struct ibv_mr *mr = zero_based_region();

	assert_ok(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, new_memory(8 * KIB),
			       8 * KIB, 0));
	assert_zero_based(mr);
	assert_ok(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ALL_RIGHTS));
	assert_writable(mr->addr, 100, mr->rkey);
	assert_ok(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			       ALL_RIGHTS | IBV_ACCESS_ZERO_BASED));
	assert_zero_based(mr);
}

static void rereg_refused(struct ibv_mr *mr, int flags, void *memory, int rights, int err)
{
	errno = 0;
	assert_int_not_equal(ibv_rereg_mr(mr, flags, NULL, memory, memory ? KIB : 0, rights), 0);
	assert_int_equal(errno, err);
	assert_writable(mr->addr, 100, mr->rkey);
}

CASE(failed_reregistration_changes_nothing, OUR_PAIR)
{
	struct ibv_mr *mr = new_region(far_port()->pd, 4 * KIB, ALL_RIGHTS);
	void *forbidden = new_memory(4 * KIB);

	assert_ok(mprotect(forbidden, 4 * KIB, PROT_NONE));
	rereg_refused(mr, IBV_REREG_MR_CHANGE_TRANSLATION, forbidden, 0, EFAULT);
	rereg_refused(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, IBV_ACCESS_REMOTE_WRITE, EINVAL);
}

CASE(windows_and_reregistration_are_refused_on_the_stock_driver, STOCK_DRIVER)
{
	assert_refused(ibv_alloc_mw(far_port()->pd, IBV_MW_TYPE_1), EOPNOTSUPP);
	rereg_refused(new_region(far_port()->pd, 4 * KIB, ALL_RIGHTS), IBV_REREG_MR_CHANGE_ACCESS,
		      NULL, IBV_ACCESS_REMOTE_READ, EOPNOTSUPP);
}

static void register_huge_pages(int pages, size_t margin)
{
	size_t bytes = (size_t)pages * HUGE_PAGE, small_pages = bytes / (4 * KIB);
	uint64_t entries = model_stat(far_port(), "mtts");
	struct ibv_mr *mr;
	uint8_t *memory;
	char count[16];

	snprintf(count, sizeof(count), "%d", pages);
	write_text(count, HUGE_PAGE_POOL);
	memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
	/* The pages leave the pool once they are unmapped. */
	write_text("0", HUGE_PAGE_POOL);
	assert_ptr_not_equal(memory, MAP_FAILED);

	mr = own(KIND_MR, ibv_reg_mr(far_port()->pd, memory + margin, bytes - 2 * margin,
				     ALL_RIGHTS));
	entries = model_stat(far_port(), "mtts") - entries;
	printf("%d huge pages take %lu translation entries\n", pages, entries);
	if (on_our_driver())
		assert_in_range(entries, 1, small_pages / 256);
	else
		assert_int_equal(entries, small_pages);

	assert_writable(memory + margin, 3000, mr->rkey);
	assert_writable(memory + bytes / 2 - 1500, 3000, mr->rkey);
	assert_writable(memory + bytes - margin - 3000, 3000, mr->rkey);
	if (margin)
		assert_unwritable(memory + margin - 1, 8, mr->rkey);
}

CASE(region_within_huge_pages_takes_few_translations, ANY_PAIR)
{
	register_huge_pages(4, 1001);
}

CASE(gibibyte_of_huge_pages_takes_256_times_fewer_translations, LONG)
{
	register_huge_pages(512, 0);
}

/* One file, mapped over and over, so that the guest need not have the memory. */
static uint8_t *repeated_memory(size_t bytes, size_t piece)
{
	uint8_t *memory = mmap(NULL, bytes + piece, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = memfd_create("piece", 0);

	assert_ok(ftruncate(fd, piece));
	for (size_t at = 0; at < bytes; at += piece)
		assert_ptr_equal(mmap(memory + at, piece, PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_FIXED, fd, 0), memory + at);
	return memory;
}

/*
 * For a guest of 16 GiB, the largest for which stock's table would seem to do. A region a little
 * above a power of two is the worst case, since its run of MTT entries is rounded up to the next.
 */
CASE(twice_the_hosts_memory_registers_in_small_pages, OUR_DRIVER | BY_NAME)
{
	size_t total = get_phys_pages() * 2, large = (8UL * KIB + 64) * MIB / (4 * KIB);
	uint8_t *memory = repeated_memory(large * 4 * KIB, 64 * MIB - 4 * KIB);
	unsigned long written = counter("translations");

	assert_true(total > 3 * large);
	for (size_t left = total, pages; left; left -= pages) {
		struct ibv_mr *mr;

		pages = left < large ? left : large;
		mr = own(KIND_MR, ibv_reg_mr(far_port()->pd, memory, pages * 4 * KIB, ALL_RIGHTS));
		assert_writable(memory + mr->length - 3000, 3000, mr->rkey);
	}
	assert_true(counter("translations") - written >= total);
}
