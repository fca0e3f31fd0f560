// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* One turn of the soak: traffic, resizes and churn for $FAULTS_SECONDS, and then a dead card. */
#include "card.h"
#include "removal.h"
#include "stream.h"

static struct worker *steady, *resizing, *churning;

static void work_and_then_fail(void)
{
	steady = hire(keep_streaming, ACROSS_CABLE);
	resizing = hire(keep_streaming, ACROSS_CABLE | SLOWLY | RESIZING);
	churning = hire(keep_churning, SLOWLY);
	sleep(number_setting("FAULTS_SECONDS"));

	/* A worker that has met a wrong completion is dead by now, and these calls say so. */
	await_progress(steady, 1);
	await_progress(resizing, 1);
	await_progress(churning, 1);
	cause_catastrophe();
}

static void count(void)
{
	unsigned long completions = slay(steady) + slay(resizing);

	printf("completions=%lu churns=%lu\n", completions, slay(churning));
}

SCENARIO(soak_turn, BY_NAME)
{
	uint64_t resizes = card_stat(0, "cmd.RESIZE_CQ"), commands = card_stat(0, "commands");

	lose_device(work_and_then_fail, count);
	printf("resizes=%lu commands=%lu\n", card_stat(0, "cmd.RESIZE_CQ") - resizes,
	       card_stat(0, "commands") - commands);
}
