// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Cases that note what the data path costs, as the median of many runs with interrupts off. The
 * unit is the cycle counter's tick, which under QEMU's "-icount shift=0" is one instruction.
 */
#include <linux/irq.h>
#include <linux/pci.h>
#include <linux/sort.h>
#include <linux/timex.h>

#include "kernel_rig.h"

#define RUNS		31
#define MAX_BATCH	64
/* Jiffies stand still with interrupts off, so a wait for an event counts its own tries. */
#define TRY_US		10
#define MAX_TRIES	1000000

struct samples {
	u32 count;
	u32 ticks[RUNS];
};

/* Runs @call, and adds its cost to @samples. */
#define measure(samples, call) ({				\
	cycles_t __start, __idle;				\
	int __result;						\
								\
	local_irq_disable();					\
	__idle = get_cycles();					\
	__start = get_cycles();					\
	__result = (call);					\
	record(samples, get_cycles() - 2 * __start + __idle);	\
	local_irq_enable();					\
	__result;						\
})

static noinline void record(struct samples *samples, u32 ticks)
{
	samples->ticks[samples->count++] = ticks;
}

static int compare(const void *a, const void *b)
{
	return *(const u32 *)a - *(const u32 *)b;
}

static void note_median(struct rig *rig, const char *name, struct samples *samples)
{
	sort(samples->ticks, samples->count, sizeof(u32), compare, NULL);
	rig_note(rig, "%s=%u ", name, samples->ticks[samples->count / 2]);
}

static void poll_batch(struct rig_cq *cq, int batch, struct ib_wc *wc, struct samples *samples)
{
	if (cq->rig->failed ||
	    !expect_equal(cq->rig, measure(samples, ib_poll_cq(cq->ib, batch, wc)), batch))
		return;
	for (int i = 0; i < batch; i++)
		wc[i].wr_cqe->done(cq->ib, &wc[i]);
}

/* Posting and polling NUMBER requests in one call. */
static void cost_batch(struct rig *rig)
{
	static struct ib_recv_wr receives[MAX_BATCH];
	static struct ib_wc wc[MAX_BATCH];
	struct samples post_send = {}, post_recv = {}, poll_send = {}, poll_recv = {};
	struct rig_cq *sends = rig_manual_cq(rig, 255), *recvs = rig_manual_cq(rig, 255);
	struct loop *loop = rig_loop(rig, sends, recvs, NULL, 2 * MAX_BATCH, 0);
	u32 batch = rig->arg;

	expect(rig, batch && batch <= MAX_BATCH);
	for (int run = 0; run < RUNS && !rig->failed; run++) {
		loop_prepare_recv(loop, receives, batch);
		expect_equal(rig, measure(&post_recv, ib_post_recv(loop->ib, receives, NULL)), 0);
		loop_prepare(loop, batch, 1, 0);
		expect(rig, !measure(&post_send, ib_post_send(loop->ib, &loop->chain->wr, NULL)));
		loop->send.posted += batch;

		/* One message more tells, without a poll, that the batch has arrived. */
		loop_recv(loop, 1);
		loop_send(loop, 1, 1, IB_SEND_SOLICITED);
		rig_arm(recvs, IB_CQ_SOLICITED);
		await(rig, atomic_read(&recvs->events) > run);
		msleep(20);

		poll_batch(sends, batch, wc, &poll_send);
		poll_batch(recvs, batch, wc, &poll_recv);
		await(rig, rig_poll(sends, 1));
		await(rig, rig_poll(recvs, 1));
	}
	expect_equal(rig, loop->recv->good, RUNS * (batch + 1));
	note_median(rig, "post_send", &post_send);
	note_median(rig, "post_recv", &post_recv);
	note_median(rig, "poll_send", &poll_send);
	note_median(rig, "poll_recv", &poll_recv);
}

static void let_interrupts_in(struct irqaction *action)
{
	local_irq_enable();
	cpu_relax();
	local_irq_disable();
}

static void call_handler(struct irqaction *action)
{
	action->handler(action->irq, action->dev_id);
}

/* Notes the cost of the call of @serve that delivers a completion event. Needs one CPU. */
static __always_inline void cost_event(struct rig *rig, const char *name,
				       void (*serve)(struct irqaction *action),
				       struct irqaction *action)
{
	struct rig_cq *sends = rig_manual_cq(rig, 8), *cq = rig_manual_cq(rig, 8);
	struct loop *loop = rig_loop(rig, sends, cq, NULL, 4, 0);
	struct samples event = {}, arm = {}, none = {};
	static struct ib_wc wc[4];

	expect_equal(rig, num_online_cpus(), 1);
	for (int run = 0; run < RUNS && !rig->failed; run++) {
		cycles_t start, ticks = 0;

		expect_equal(rig, measure(&none, ib_poll_cq(cq->ib, ARRAY_SIZE(wc), wc)), 0);
		expect_equal(rig, measure(&arm, ib_req_notify_cq(cq->ib, IB_CQ_NEXT_COMP)), 0);
		loop_recv(loop, 1);
		local_irq_disable();
		loop_send(loop, 1, 1, 0);
		for (int tries = 0; tries < MAX_TRIES && atomic_read(&cq->events) == run; tries++) {
			udelay(TRY_US);
			start = get_cycles();
			serve(action);
			ticks = get_cycles() - start;
		}
		local_irq_enable();
		record(&event, ticks);
		expect_equal(rig, atomic_read(&cq->events), run + 1);
		await(rig, rig_poll(sends, 1));
		await(rig, rig_poll(cq, 1));
	}
	note_median(rig, name, &event);
	note_median(rig, "arm", &arm);
	note_median(rig, "poll_none", &none);
}

/* One interrupt with one completion event, from the CPU's entry to its return. */
static void cost_interrupt(struct rig *rig)
{
	cost_event(rig, "interrupt", let_interrupts_in, NULL);
}

/* The driver's part of that. Under both drivers, the first MSI-X vector takes completions. */
static void cost_handler(struct rig *rig)
{
	struct pci_dev *pdev = to_pci_dev(rig->dev->dev.parent);

	if (expect(rig, pdev->msix_enabled))
		cost_event(rig, "handler", call_handler,
			   irq_data_to_desc(irq_get_irq_data(pci_irq_vector(pdev, 0)))->action);
}

/* The least that a driver could do for an event, on ordinary memory, with no lock or check. */
static struct {
	__be32 eqe[8], consumer, arm;
	u32 count;
	struct ib_cq *cqs[1];
} least;

static irqreturn_t least_handler(int irq, void *data)
{
	while (!READ_ONCE(least.eqe[7])) {
		struct ib_cq *cq = least.cqs[be32_to_cpu(READ_ONCE(least.eqe[1]))];

		cq->comp_handler(cq, cq->cq_context);
		WRITE_ONCE(least.eqe[7], cpu_to_be32(0x80));
		least.count++;
	}
	WRITE_ONCE(least.consumer, cpu_to_be32(least.count));
	WRITE_ONCE(least.arm, cpu_to_be32(1));
	return IRQ_HANDLED;
}

/* That, called as cost_handler() calls the driver's, and the consumer's handler alone. */
static void cost_floor(struct rig *rig)
{
	static struct irqaction least_action = { .handler = least_handler };
	struct irqaction *action = &least_action;
	struct rig_cq *cq = rig_manual_cq(rig, 8);
	struct samples floor = {}, consumer = {};

	OPTIMIZER_HIDE_VAR(action);
	least.cqs[0] = cq->ib;
	for (int run = 0; run < RUNS && !rig->failed; run++) {
		least.eqe[7] = 0;
		measure(&floor, (call_handler(action), 0));
		measure(&consumer, (cq->ib->comp_handler(cq->ib, cq->ib->cq_context), 0));
	}
	expect_equal(rig, atomic_read(&cq->events), 2 * RUNS);
	note_median(rig, "floor", &floor);
	note_median(rig, "consumer", &consumer);
}

/* The CPU time of destroying a QP that has NUMBER entries in its CQ, among as many of another's. */
static void cost_clean(struct rig *rig)
{
	struct rig_cq *sends = rig_cq(rig, 8), *cq = rig_manual_cq(rig, 2 * rig->arg + 1);
	struct samples destroy = {};

	for (int run = 0; run < 3 && !rig->failed; run++) {
		struct loop *goes = rig_loop(rig, sends, cq, NULL, rig->arg, 0);
		struct loop *stays = rig_loop(rig, sends, cq, NULL, rig->arg, 0);
		u64 start;

		loop_deliver(stays, rig->arg, 0);
		loop_deliver(goes, rig->arg, 0);
		/* Sleeping brings the task's clock up to date. */
		usleep_range(100, 200);
		start = current->se.sum_exec_runtime;
		loop_destroy(goes);
		usleep_range(100, 200);
		record(&destroy, current->se.sum_exec_runtime - start);
		expect_equal(rig, rig_poll(cq, INT_MAX), rig->arg);
	}
	note_median(rig, "destroy", &destroy);
}

const struct rig_case cost_cases[] = {
	{ "cost_batch", cost_batch },
	{ "cost_interrupt", cost_interrupt },
	{ "cost_handler", cost_handler },
	{ "cost_floor", cost_floor },
	{ "cost_clean", cost_clean },
	{}
};
