// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A card that dies, or stops answering commands, is reset and comes back by itself. */
#include "card.h"
#include "removal.h"
#include "stream.h"

#define CMD_TIMEOUT "/sys/module/ib_arbel/parameters/cmd_timeout"
#define SHORT_TIMEOUT "3"
#define CALLERS 12	/* more than the driver has commands in flight */
#define ASYNC_EQ_ENTRIES 65536

static struct worker *neighbour;

static void fail_beside_a_busy_card(void)
{
	if (card_count() > 1) {
		neighbour = hire(keep_streaming, WITHIN_FAR_PORT | RESIZING);
		await_progress(neighbour, 0);
	}
	cause_catastrophe();
}

static void check_the_busy_card(void)
{
	if (!neighbour)
		return;
	await(card_life(0));
	await_progress(neighbour, 1);
	dismiss(neighbour);
}

SCENARIO(catastrophic_error_leads_to_recovery, 0)
{
	lose_device(fail_beside_a_busy_card, check_the_busy_card);
}

SCENARIO(catastrophic_error_with_an_event_leads_to_recovery, LONG)
{
	model("set 0 fatal_event on");
	lose_device(cause_catastrophe, NULL);
}

static void fail_again_during_recovery(void)
{
	model("fault 0 command INIT_HCA 1 fail");
	model("fault 0 command %s 2 fail", in_tavor_mode() ? "SYS_EN" : "RUN_FW");
	cause_catastrophe();
}

SCENARIO(catastrophic_error_outlasts_two_failed_recoveries, LONG)
{
	lose_device(fail_again_during_recovery, NULL);
}

static atomic_int timed_out;
static bool answer_late;

static void *call_firmware(void *srq)
{
	struct ibv_srq_attr attr;
	int err;

	do {
		err = ibv_query_srq(srq, &attr);
	} while (!err);
	if (err != ETIMEDOUT)
		assert_int_equal(err, EIO);
	else if (!timed_out++ && answer_late)
		model("fault 0 clear");
	return NULL;
}

/* Callers who find every slot taken are refused without a wait of their own. */
static void crowd_firmware(void)
{
	struct ibv_srq *srq = new_srq(near_port(), 4, 1);
	uint64_t posted = card_stat(0, "cmd.QUERY_SRQ");
	pthread_t callers[CALLERS];
	char timeout[16];

	strcpy(timeout, read_text(CMD_TIMEOUT));
	write_text(SHORT_TIMEOUT, CMD_TIMEOUT);
	model("fault 0 %s", (const char *)self->argument);
	for (int i = 0; i < CALLERS; i++)
		assert_ok(pthread_create(&callers[i], NULL, call_firmware, srq));
	for (int i = 0; i < CALLERS; i++)
		assert_ok(pthread_join(callers[i], NULL));
	write_text(timeout, CMD_TIMEOUT);

	assert_in_range(timed_out, !has_manager(), CALLERS - 1);
	assert_in_range(card_stat(0, "cmd.QUERY_SRQ") - posted, 0, CALLERS - 1);
}

static void hang_commands(void)
{
	in_child(crowd_firmware, (uintptr_t)"command QUERY_SRQ every hang");
}

static void end_commands_late(void)
{
	answer_late = true;
	hang_commands();
}

static void stick_go_bit(void)
{
	in_child(crowd_firmware, (uintptr_t)"go-stuck");
}

SCENARIO(command_that_never_ends_leads_to_recovery, LONG)
{
	lose_device(hang_commands, NULL);
}

SCENARIO(command_that_ends_too_late_leads_to_recovery, 0)
{
	lose_device(end_commands_late, NULL);
}

SCENARIO(command_register_that_sticks_leads_to_recovery, LONG)
{
	lose_device(stick_go_bit, NULL);
}

SCENARIO(command_that_is_merely_slow_succeeds, 0)
{
	struct end *end = new_end(near_port(), SHAPE());

	take_step(end, IBV_QPS_INIT);
	model("fault 0 command QUERY_QP 1 late 200");
	assert_int_equal(query(end).qp_state, IBV_QPS_INIT);
}

static void overflow_eq(void)
{
	model("fault 0 eq-overflow %d", completion_eq());
}

/* An EQ cannot overflow without having been full. */
static void flood_and_overflow_eq(void)
{
	uint64_t events = card_stat(0, "events");
	int eqn = eq_number("async");

	model("fault 0 storm %d 0", eqn);
	await(card_stat(0, "events") > events + ASYNC_EQ_ENTRIES);
	model("fault 0 eq-overflow %d", eqn);
}

SCENARIO(overflow_of_an_eq_leads_to_recovery, 0)
{
	lose_device(overflow_eq, NULL);
}

SCENARIO(overflow_that_kills_the_card_leads_to_recovery, LONG)
{
	model("set 0 eq_overflow fatal");
	lose_device(overflow_eq, NULL);
}

SCENARIO(overflow_in_silence_leads_to_recovery, LONG)
{
	model("set 0 eq_overflow silent");
	lose_device(flood_and_overflow_eq, NULL);
}
