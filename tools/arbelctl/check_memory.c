// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The self-test's checks of regions, windows and their keys. */
#include <sys/mman.h>

#include "loopback.h"

#define HUGE_PAGE	(2UL << 20)
#define SPAN		1001	/* what a narrow region or window covers */

static struct ibv_mr *narrow_region(struct rig *rig, void *start, int rights)
{
	return made(ibv_reg_mr(rig->pd, start, SPAN, IBV_ACCESS_LOCAL_WRITE | rights),
		    "register memory");
}

static void write_with(struct rig *rig, uint32_t key, uint32_t length, bool allowed)
{
	struct ibv_sge sge;
	struct ibv_send_wr wr = rig_request(rig, IBV_WR_RDMA_WRITE, &sge, length);

	wr.wr.rdma.rkey = key;
	rig_run(rig, &wr, allowed ? IBV_WC_SUCCESS : IBV_WC_REM_ACCESS_ERR);
	rig_compare(rig, 0, allowed ? length : 0);
	if (!allowed) {
		rig_disconnect(rig);
		rig_connect(rig, IBV_QPT_RC);
	}
}

static void remote_bounds(struct rig *rig)
{
	uint32_t key = narrow_region(rig, rig->target, IBV_ACCESS_REMOTE_WRITE)->rkey;

	rig_connect(rig, IBV_QPT_RC);
	write_with(rig, key, SPAN, true);
	write_with(rig, key, SPAN + 1, false);
	write_with(rig, narrow_region(rig, rig->target, IBV_ACCESS_REMOTE_READ)->rkey, 1, false);
}

static void local_bounds(struct rig *rig)
{
	struct ibv_sge sge;
	struct ibv_send_wr wr = rig_request(rig, IBV_WR_SEND, &sge, SPAN + 1);
	struct ibv_wc wc;

	sge.lkey = narrow_region(rig, rig->source, 0)->lkey;
	rig_connect(rig, IBV_QPT_RC);
	rig_post_receives(rig, 1);
	rig_run(rig, &wr, IBV_WC_LOC_PROT_ERR);
	if (rig_poll(rig->recv_cq, &wc, false) && wc.status == IBV_WC_SUCCESS)
		conclude(FAIL, "the send arrived all the same");
	rig_compare(rig, 0, 0);
}

/* Each key is used first, so that the card has it in its cache. */
static void revocation(struct rig *rig)
{
	struct ibv_mr *mr = narrow_region(rig, rig->target, IBV_ACCESS_REMOTE_WRITE);
	uint32_t key = mr->rkey;

	rig_connect(rig, IBV_QPT_RC);
	write_with(rig, key, SPAN, true);
	did(ibv_dereg_mr(mr), "deregister memory");
	write_with(rig, key, SPAN, false);

	mr = narrow_region(rig, rig->target, IBV_ACCESS_REMOTE_WRITE);
	write_with(rig, mr->rkey, SPAN, true);
	if (ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, IBV_ACCESS_LOCAL_WRITE))
		made(NULL, "change a region's rights");
	write_with(rig, mr->rkey, SPAN, false);
}

static void bind_window(struct rig *rig, struct ibv_mw *mw, struct ibv_mr *mr, uint64_t length)
{
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { mr, (uintptr_t)rig->target, length, IBV_ACCESS_REMOTE_WRITE },
	};

	did(ibv_bind_mw(rig->sender, mw, &bind), "bind a window");
	rig_expect(rig->send_cq, IBV_WC_SUCCESS);
}

static void window_keys(struct rig *rig)
{
	struct ibv_mr *mr;
	struct ibv_mw *mw;
	uint32_t old_key;

	if (!(rig->limits.device_cap_flags & IBV_DEVICE_MEM_WINDOW))
		conclude(SKIP, "this firmware has no memory windows");
	mr = narrow_region(rig, rig->target, IBV_ACCESS_MW_BIND);
	mw = made(ibv_alloc_mw(rig->pd, IBV_MW_TYPE_1), "allocate a window");
	rig_connect(rig, IBV_QPT_RC);
	bind_window(rig, mw, mr, SPAN - 1);
	write_with(rig, mw->rkey, SPAN - 1, true);
	write_with(rig, mw->rkey, SPAN, false);

	old_key = mw->rkey;
	bind_window(rig, mw, mr, SPAN);
	write_with(rig, mw->rkey, SPAN, true);
	write_with(rig, old_key, 1, false);
}

/* The write straddles the border between two huge pages. */
static void large_pages(struct rig *rig)
{
	uint8_t *memory = made(aligned_alloc(HUGE_PAGE, 2 * HUGE_PAGE), "allocate memory");
	struct ibv_mr *mr;

	rig_require_proof(rig, "large_pages");
	madvise(memory, 2 * HUGE_PAGE, MADV_HUGEPAGE);
	memset(memory, 0, 2 * HUGE_PAGE);
	rig->target = memory + HUGE_PAGE - RIG_BYTES / 2;
	mr = made(ibv_reg_mr(rig->pd, rig->target, RIG_BYTES, RIG_RIGHTS), "register memory");
	if (rig_mr_field(rig, "page_shift") <= 12)
		conclude(SKIP, "the kernel gave no transparent huge page");
	rig_connect(rig, IBV_QPT_RC);
	write_with(rig, mr->rkey, RIG_BYTES, true);
}

const struct check memory_checks[] = {
	{ "remote-bounds", "a key's bounds and rights are exact", remote_bounds },
	{ "local-bounds", "a send from outside its region fails, and sends nothing", local_bounds },
	{ "revocation", "a released or changed region is gone from the cache", revocation },
	{ "windows", "a window has its own bounds, and a bind ends its old key", window_keys },
	{ "large-pages", "a region may have pages above 4 KiB", large_pages },
	{}
};
