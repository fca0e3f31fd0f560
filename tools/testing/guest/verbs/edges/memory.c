// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Edge arguments to the verbs of MRs and memory windows. */
#include <sys/mman.h>

#include "edge.h"

#define PAGE (4 * KIB)

#define REGISTER(start, bytes, iova, access, ...) \
	CREATE(KIND_MR, ibv_reg_mr_iova2(near_port()->pd, start, bytes, iova, access), __VA_ARGS__)

static void register_range(void *start, size_t bytes, const char *what)
{
	REGISTER(start, bytes, (uintptr_t)start, IBV_ACCESS_LOCAL_WRITE, "reg_mr %s", what);
}

CASE(mr_ranges, ANY_PAIR)
{
	uint8_t *memory = new_memory(3 * PAGE);

	assert_ok(mprotect(memory + 2 * PAGE, PAGE, PROT_READ));
	register_range(memory, 0, "length=0 on a page boundary");
	register_range(memory + 1, 0, "length=0 within a page");
	register_range(memory, 1, "length=1");
	register_range(memory, 2 * PAGE, "length=max");
	register_range(memory, 2 * PAGE + 1, "length=max+1");
	register_range(memory, -1, "length=-1");
	register_range(NULL, 0, "addr=0 length=0");
	register_range(NULL, 1, "addr=0 length=1");
	register_range((void *)-1, 1, "addr=-1 length=1");
	REGISTER(memory + 2 * PAGE, PAGE, 0, 0, "reg_mr read-only memory");
	REGISTER(memory + 2 * PAGE, PAGE, 0, IBV_ACCESS_MW_BIND, "reg_mr read-only memory to bind");
	REGISTER(memory, PAGE, 0, 0, "reg_mr iova=0");
	REGISTER(memory, PAGE, 1, 0, "reg_mr iova=1");
	REGISTER(memory, PAGE, -PAGE, 0, "reg_mr iova=max");
	REGISTER(memory, PAGE + 1, -PAGE, 0, "reg_mr iova=max+1");
}

CASE(mr_flags, ANY_PAIR)
{
	uint8_t *memory = new_memory(PAGE);

	for (int bit = 0; bit < 32; bit++) {
		REGISTER(memory, PAGE, (uintptr_t)memory, 1U << bit, "reg_mr access=bit%d", bit);
		REGISTER(memory, PAGE, (uintptr_t)memory, 1U << bit | IBV_ACCESS_LOCAL_WRITE,
			 "reg_mr access=bit%d with local write", bit);
	}
	REGISTER(memory + 1, 1, (uintptr_t)memory + 1, IBV_ACCESS_ZERO_BASED,
		 "reg_mr zero-based within a page");
	REGISTER(memory, 1, PAGE, IBV_ACCESS_ZERO_BASED, "reg_mr zero-based with another iova");
}

CASE(reregistration, ANY_PAIR)
{
	const int move = IBV_REREG_MR_CHANGE_TRANSLATION, access = IBV_REREG_MR_CHANGE_ACCESS;
	struct ibv_mr *mr = new_region(near_port()->pd, PAGE, 0);

	CALL(ibv_rereg_mr(mr, 0, NULL, NULL, 0, 0), "rereg_mr flags=0");
	CALL(ibv_rereg_mr(mr, UNKNOWN_FLAG, NULL, NULL, 0, 0), "rereg_mr flags=unknown");
	CALL(ibv_rereg_mr(mr, move, NULL, mr->addr, 0, 0), "rereg_mr length=0");
	CALL(ibv_rereg_mr(mr, move, NULL, mr->addr, 1, 0), "rereg_mr length=1");
	CALL(ibv_rereg_mr(mr, access, NULL, NULL, 0, 0), "rereg_mr access=0");
	CALL(ibv_rereg_mr(mr, access, NULL, NULL, 0, UNKNOWN_FLAG), "rereg_mr access=unknown");
}

CASE(windows, ANY_PAIR)
{
	for_each_edge(IBV_MW_TYPE_2)
		CREATE(KIND_MW, ibv_alloc_mw(near_port()->pd, e->value), "alloc_mw type=%s",
		       e->name);
}
