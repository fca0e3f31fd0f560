// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Runs processes of random calls while the card misbehaves. $FAULTS_SEED fixes each thread's
 * choices and the faults, though not how the threads interleave.
 */
#include "card.h"
#include "random.h"
#include "stream.h"

#define PROCESSES 2
#define CALLS_PER_FAULT 40

static struct worker *callers[PROCESSES];

static void let_them_call(int calls)
{
	for (int i = 0; i < PROCESSES; i++)
		await_progress(callers[i], calls);
}

/* None of these may stop the card, or harm a process that is only moving data. */
static void misbehave_mildly(void)
{
	static const char *const refusable[] = {
		"SW2HW_CQ", "SW2HW_SRQ", "SW2HW_MPT", "RESIZE_CQ", "RST2INIT_QP",
		"INIT2RTR_QP", "RTR2RTS_QP", "QUERY_QP", "MAP_ICM", "MGID_HASH",
	};
	static const char *const others[] = {
		"fault 0 command any 3 late 20", "fault 0 command any 3 slow 20",
		"fault 0 hold-events", "loss 0.1 next 2", "fault 0 event 5 1234567",
		"set 0 resize_before_us 2000", "set 0 resize_after_us 2000", "set 0 arm_sn next",
	};

	model("fault 0 command %s %ld fail %ld", refusable[lrand48() % ARRAY_SIZE(refusable)],
	      1 + lrand48() % 2, 1 + lrand48() % 10);
	model("%s", others[lrand48() % ARRAY_SIZE(others)]);
	model("fault 0 storm %d 7654321 %ld", completion_eq(), lrand48() % 300);
	let_them_call(CALLS_PER_FAULT);
	model("fault 0 clear");
}

static void refuse_a_teardown(void)
{
	static const char *const commands[] = { "HW2SW_MPT", "HW2SW_CQ", "2RST_QP" };

	model("fault 0 command %s 1 fail", commands[lrand48() % ARRAY_SIZE(commands)]);
}

static void misbehave_badly(void)
{
	static const char *const faults[] = { "catastrophic", "catastrophic 5", "event 8" };

	model("fault 0 clear");
	model("fault 0 %s", faults[lrand48() % ARRAY_SIZE(faults)]);
}

static void run_round_of_calls(unsigned long seed, int faults)
{
	struct worker *bystander = hire(keep_streaming, ACROSS_CABLE | SLOWLY);
	unsigned long life = card_life(0), calls = 0;

	printf("FAULTS_SEED=%lu\n", seed);
	srand48(seed);
	for (int i = 0; i < PROCESSES; i++)
		callers[i] = hire(keep_calling, seed * PROCESSES + i);
	await_progress(bystander, 0);
	let_them_call(1);
	while (faults--)
		misbehave_mildly();
	dismiss(bystander);
	assert_int_equal(card_life(0), life);

	/* One process ends on a live card, and the others go on calling while it is reset. */
	refuse_a_teardown();
	calls += dismiss(callers[0]);
	misbehave_badly();
	await(card_life(0) != life);
	for (int i = 1; i < PROCESSES; i++) {
		await_progress(callers[i], CALLS_PER_FAULT);
		calls += dismiss(callers[i]);
	}
	await_new_life(life);
	activate_ports();
	printf("%lu calls\n", calls);
}

SCENARIO(random_calls, BY_NAME)
{
	run_round_of_calls(number_setting("FAULTS_SEED"), number_setting("FAULTS_COUNT"));
}
