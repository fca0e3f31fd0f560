// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A card that writes any entries at any time, against the code that the kernel and the provider
 * share. Each CQE must have just the effect that the reference gives it.
 */
#include "steps.h"

#include <arbel/hw/eq.h>

#include "input.h"

static struct input in;

static u32 take_choice(u32 bytes)
{
	return take(&in, bytes);
}

static bool more(void)
{
	return in.left;
}

/* All that is shared of an EQE is its fields. The driver indexes by them, so none may run over. */
static void read_event(const u8 *data, size_t size)
{
	struct arbel_eqe eqe = {};

	memcpy(&eqe, data, size < sizeof(eqe) ? size : sizeof(eqe));
	assert_int_equal(arbel_get(&eqe, ARBEL_EQE_TYPE), word_at(&eqe, 0) >> 16 & 0xff);
	assert_int_equal(arbel_get(&eqe, ARBEL_EQE_CQN), word_at(&eqe, 1) & 0xffffff);
	assert_int_equal(arbel_get(&eqe, ARBEL_EQE_QPN), word_at(&eqe, 1) & 0xffffff);
	assert_int_equal(arbel_get(&eqe, ARBEL_EQE_SRQN), word_at(&eqe, 1) & 0xffffff);
	assert_int_equal(arbel_get(&eqe, ARBEL_EQE_CMD_TOKEN), word_at(&eqe, 1) & 0xffff);
	assert_int_equal(arbel_get(&eqe, ARBEL_EQE_PORT), word_at(&eqe, 3) >> 28 & 3);
	assert_int_equal(arbel_get64(&eqe, ARBEL_EQE_CMD_OUT_PARAM),
			 (u64)word_at(&eqe, 4) << 32 | word_at(&eqe, 5));
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	return setenv("CMOCKA_TEST_ABORT", "1", 1);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	in = (struct input){ data, size };
	read_event(data, size);
	run_steps(&(struct chooser){ take_choice, more, .forge = true });
	return 0;
}
