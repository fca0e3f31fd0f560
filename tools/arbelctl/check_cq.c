// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The self-test's checks of completion queues and their events. */
#include <errno.h>
#include <unistd.h>

#include "loopback.h"

#define SMALL_CQ	15

/* The receiver's CQ, made last so that rig_cq_field() finds it. */
static void connect_with(struct rig *rig, int entries, int vector)
{
	rig->send_cq = rig->send_cq ?: rig_cq(rig, RIG_DEPTH, 0);
	rig->recv_cq = rig_cq(rig, entries, vector);
	rig_connect(rig, IBV_QPT_RC);
}

static void arm_cq(struct rig *rig, bool solicited)
{
	did(ibv_req_notify_cq(rig->recv_cq, solicited), "arm a CQ");
}

static void expect_event(struct rig *rig, const char *cause)
{
	if (!rig_cq_event(rig, true))
		conclude(FAIL, "no event came for %s", cause);
}

static void expect_no_event(struct rig *rig, const char *cause)
{
	if (rig_cq_event(rig, false))
		conclude(FAIL, "an event came for %s", cause);
}

/* Nine rounds take the two-bit sequence number of a mem-free card round twice. */
static void arming(struct rig *rig)
{
	connect_with(rig, SMALL_CQ, 0);
	for (int round = 0; round < 9; round++) {
		arm_cq(rig, false);
		if (round % 2)
			arm_cq(rig, false);
		rig_send(rig, 2, 0);
		expect_event(rig, "an entry in an armed CQ");
		rig_take_receives(rig, 2, IBV_WC_SUCCESS);
	}
	rig_send(rig, 1, 0);
	expect_no_event(rig, "a CQ that had fired already");
}

static void arming_late(struct rig *rig)
{
	connect_with(rig, SMALL_CQ, 0);
	rig_send(rig, 1, 0);
	expect_no_event(rig, "a CQ that was never armed");
	arm_cq(rig, false);
	expect_event(rig, "an entry that was waiting when the CQ was armed");
}

static void arming_again(struct rig *rig)
{
	connect_with(rig, SMALL_CQ, 0);
	arm_cq(rig, false);
	rig_send(rig, 1, 0);
	expect_event(rig, "an entry in an armed CQ");
	arm_cq(rig, false);
	conclude(NOTE, rig_cq_event(rig, false) ? "yes" : "no");
}

static void arming_solicited(struct rig *rig)
{
	connect_with(rig, SMALL_CQ, 0);
	arm_cq(rig, true);
	rig_send(rig, 1, 0);
	expect_no_event(rig, "an unsolicited entry");
	rig_send(rig, 1, IBV_SEND_SOLICITED);
	expect_event(rig, "a solicited entry");
	rig_take_receives(rig, 2, IBV_WC_SUCCESS);

	arm_cq(rig, true);
	arm_cq(rig, false);
	rig_send(rig, 1, 0);
	expect_event(rig, "an entry after the arm was widened");
	rig_take_receives(rig, 1, IBV_WC_SUCCESS);

	arm_cq(rig, true);
	rig_post_receives(rig, 1);
	rig_fail_qp(rig->receiver);
	expect_event(rig, "an error");
}

/* A vector's line of /proc/interrupts, or NULL under INTx. */
static char *interrupt_counts(const struct rig *rig, int vector)
{
	FILE *file = made(fopen("/proc/interrupts", "re"), "read /proc/interrupts");
	char name[2 * WORD], *line = NULL;
	bool found = false;
	size_t size;

	snprintf(name, sizeof(name), "arbel-comp%d@pci:%s", vector, rig->card->address);
	while (!found && getline(&line, &size, file) > 0)
		found = strstr(line, name);
	fclose(file);
	return found ? line : NULL;
}

/* The event alone proves nothing: the driver also looks for those whose interrupt was lost. */
static bool interrupt_comes(const struct rig *rig, int vector, const char *before)
{
	for (int tenths = 30; before && !strcmp(before, interrupt_counts(rig, vector) ?: before);) {
		if (!tenths--)
			return false;
		usleep(100000);
	}
	return true;
}

static void vectors(struct rig *rig)
{
	for (int vector = 0; vector < rig->context->num_comp_vectors; vector++) {
		const char *before = interrupt_counts(rig, vector);

		connect_with(rig, SMALL_CQ, vector);
		arm_cq(rig, false);
		rig_send(rig, 1, 0);
		if (!rig_cq_event(rig, true) || !interrupt_comes(rig, vector, before))
			conclude(FAIL, "no interrupt came on vector %d", vector);
		rig_disconnect(rig);
	}
}

static void capacity(struct rig *rig)
{
	for (int entries = 1; entries <= SMALL_CQ; entries = 2 * entries + 1) {
		connect_with(rig, entries, 0);
		for (int lap = 0; lap < 3; lap++) {
			rig_send(rig, rig->recv_cq->cqe, 0);
			rig_take_receives(rig, rig->recv_cq->cqe, IBV_WC_SUCCESS);
		}
		rig_disconnect(rig);
	}
}

/* Unsignalled, because the receiver may fail with its CQ, and take the sender along. */
static void overfill(struct rig *rig)
{
	struct ibv_sge sge;
	struct ibv_send_wr wr = rig_request(rig, IBV_WR_SEND, &sge, 1);

	rig_send(rig, rig->recv_cq->cqe, 0);
	rig_post_receives(rig, 1);
	wr.send_flags = 0;
	rig_post(rig, &wr);
}

static void overrun(struct rig *rig)
{
	connect_with(rig, SMALL_CQ, 0);
	overfill(rig);
	if (!rig_async_event(rig, IBV_EVENT_CQ_ERR, true))
		conclude(FAIL, "no error event came");
}

static void ignore_overrun(struct rig *rig)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = SMALL_CQ,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN,
	};
	struct ibv_cq_ex *cq = ibv_create_cq_ex(rig->context, &attr);

	if (!cq && errno == EOPNOTSUPP)
		conclude(SKIP, "the driver does not use this (it behaves as stock does)");
	rig->recv_cq = ibv_cq_ex_to_cq(made(cq, "create a CQ"));
	rig_connect(rig, IBV_QPT_RC);
	for (int lap = 0; lap < 3; lap++) {
		rig_send(rig, SMALL_CQ, 0);
		rig_take_receives(rig, SMALL_CQ, IBV_WC_SUCCESS);
	}
	if (rig_async_event(rig, IBV_EVENT_CQ_ERR, false))
		conclude(FAIL, "the CQ failed although it was polled in time");
}

static void resize(struct rig *rig)
{
	connect_with(rig, SMALL_CQ, 0);
	rig_send(rig, 11, 0);
	rig_take_receives(rig, 11, IBV_WC_SUCCESS);
	arm_cq(rig, true);
	rig_send(rig, 10, 0);
	did(ibv_resize_cq(rig->recv_cq, 4 * SMALL_CQ), "grow a CQ");
	rig_send(rig, 30, 0);
	rig_take_receives(rig, 35, IBV_WC_SUCCESS);
	did(ibv_resize_cq(rig->recv_cq, SMALL_CQ), "shrink a CQ");
	rig_send(rig, 1, IBV_SEND_SOLICITED);
	expect_event(rig, "a CQ that was armed before it was resized");
	rig_take_receives(rig, 6, IBV_WC_SUCCESS);
}

static void resize_too_small(struct rig *rig)
{
	connect_with(rig, 4 * SMALL_CQ, 0);
	rig_send(rig, SMALL_CQ + 2, 0);
	if (!ibv_resize_cq(rig->recv_cq, SMALL_CQ))
		conclude(FAIL, "%d entries were given a ring for %d", SMALL_CQ + 2, SMALL_CQ);
	rig_send(rig, 1, 0);
	rig_take_receives(rig, SMALL_CQ + 3, IBV_WC_SUCCESS);
}

static void query(struct rig *rig)
{
	uint32_t produced;

	rig_require_proof(rig, "query_cq");
	connect_with(rig, SMALL_CQ, 0);
	rig_send(rig, 5, 0);
	rig_take_receives(rig, 5, IBV_WC_SUCCESS);
	produced = rig_cq_field(rig, "producer_counter");
	if (produced != 5)
		conclude(FAIL, "after 5 entries its producer counter is %u", produced);
	if (1 << rig_cq_field(rig, "log_cq_size") != rig->recv_cq->cqe + 1)
		conclude(FAIL, "it reports another size");
}

static void diagnostics(struct rig *rig)
{
	char asked[WORD];

	if (*sysfs_read(asked, "module/" OUR_DRIVER "/parameters/firmware_stats") == 'N')
		conclude(NOTE, "not asked; load " OUR_DRIVER " with firmware_stats=1");
	conclude(NOTE, sysfs_count(DEVICE_DIR "/ports/1/hw_counters/num_cqovf",
				   rig->card->device) ? "yes" : "no");
}

const struct check cq_checks[] = {
	{ "cq-capacity", "a ring of N holds N - 1 entries, from the smallest up", capacity },
	{ "cq-overrun", "one entry more raises an error event", overrun },
	{ "cq-ignore", "a CQ that ignores overrun needs no consumer counter", ignore_overrun },
	{ "cq-resize", "a resize keeps the entries and the arm", resize },
	{ "cq-resize-full", "a resize that would lose entries is refused", resize_too_small },
	{ "cq-query", "QUERY_CQ gives the live context", query },
	{ "arm", "an arm fires once, under every sequence number", arming },
	{ "arm-pending", "an arm fires at once for an entry that is waiting", arming_late },
	{ "arm-solicited", "a solicited arm fires for solicited entries and errors",
	  arming_solicited },
	{ "vectors", "every completion vector interrupts", vectors },
	{ "arm-again", "does an announced but unpolled entry fire again?", arming_again },
	{ "diagnostics", "does the firmware know DIAG_RPRT?", diagnostics },
	{}
};
