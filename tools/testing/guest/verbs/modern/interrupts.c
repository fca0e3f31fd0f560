// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion vectors and moderation. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model.h"
#include "traffic.h"

#define MOST_CPUS 8
#define EVENTS 60
#define STREAM 400
#define MODERATION_COUNT 64
#define MODERATION_US 60000

static void fire_once(struct pair feeder, uint64_t id)
{
	assert_ok(ibv_req_notify_cq(feeder.rx->cq, 0));
	deliver(feeder, id, 1);
	expect_cq_event(feeder.rx->cq);
	expect(feeder.rx->cq, id, IBV_WC_SUCCESS);
}

/* Adds @sign times the card's MSI-X interrupts so far to each CPU's total. */
static void tally(long totals[MOST_CPUS], int sign)
{
	char pattern[PATH_MAX];
	glob_t irqs;

	snprintf(pattern, sizeof(pattern), "%s/device/msi_irqs/*",
		 near_port()->ctx->device->ibdev_path);
	assert_ok(glob(pattern, 0, NULL, &irqs));
	for (size_t i = 0; i < irqs.gl_pathc; i++) {
		char *next = (char *)read_text("/sys/kernel/irq/%s/per_cpu_count",
					       basename(irqs.gl_pathv[i]));

		for (int cpu = 0; *next && cpu < MOST_CPUS; cpu++, next += *next == ',')
			totals[cpu] += sign * strtol(next, &next, 10);
	}
	globfree(&irqs);
}

CASE(each_vector_interrupts_a_cpu_of_its_own, OUR_DRIVER | BY_NAME)
{
	int cpus = sysconf(_SC_NPROCESSORS_ONLN);
	bool taken[MOST_CPUS] = {};

	assert_int_equal(near_port()->ctx->num_comp_vectors, cpus);
	for (int vector = 0; vector < cpus; vector++) {
		struct pair feeder = feeder_of(new_event_cq(near_port(), 15, vector), 16);
		long totals[MOST_CPUS] = {};
		int busiest = 0;

		tally(totals, -1);
		for (int i = 0; i < 5 * EVENTS; i++)
			fire_once(feeder, i);
		tally(totals, 1);
		for (int cpu = 0; cpu < MOST_CPUS; cpu++)
			busiest = totals[cpu] > totals[busiest] ? cpu : busiest;
		printf("vector %d: %ld interrupts on CPU %d\n", vector, totals[busiest], busiest);
		assert_in_range(totals[busiest], 4 * EVENTS, LONG_MAX);
		assert_false(taken[busiest]);
		taken[busiest] = true;
	}
}

CASE(every_vector_delivers_and_no_other_is_taken, ANY_PAIR)
{
	struct ibv_context *ctx = near_port()->ctx;

	for (int vector = 0; vector < ctx->num_comp_vectors; vector++) {
		struct pair feeder = feeder_of(new_event_cq(near_port(), 15, vector), 16);

		for (int i = 0; i < EVENTS; i++)
			fire_once(feeder, i);
	}
	assert_refused(ibv_create_cq(ctx, 15, NULL, NULL, ctx->num_comp_vectors), EINVAL);
	assert_refused(ibv_create_cq(ctx, 15, NULL, NULL, -1), EINVAL);
}

static int moderate(struct ibv_cq *cq, uint16_t count, uint16_t period_us)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { count, period_us } };

	return ibv_modify_cq(cq, &attr);
}

static struct ibv_moderate_cq moderation_limits(void)
{
	struct ibv_device_attr_ex attr;

	assert_ok(ibv_query_device_ex(near_port()->ctx, NULL, &attr));
	return (struct ibv_moderate_cq){ attr.cq_mod_caps.max_cq_count,
					 attr.cq_mod_caps.max_cq_period };
}

static uint64_t consume_on_event(struct ibv_cq *cq, uint64_t seen)
{
	struct ibv_wc wc;

	expect_cq_event(cq);
	assert_ok(ibv_req_notify_cq(cq, 0));
	while (ibv_poll_cq(cq, 1, &wc) == 1)
		assert_completion(&wc, seen++, IBV_WC_SUCCESS);
	return seen;
}

/* The consumer polls only when an event tells it to, so a lost event leaves it waiting. */
static uint64_t interrupts_for_stream(struct pair feeder, int wait_ms)
{
	uint64_t before = model_stat(near_port(), "interrupts"), seen = 0;
	struct ibv_cq *cq = feeder.rx->cq;

	assert_ok(ibv_req_notify_cq(cq, 0));
	for (int i = 0; i < STREAM; i++) {
		deliver(feeder, i, 1);
		if (readable_within(cq->channel->fd, wait_ms))
			seen = consume_on_event(cq, seen);
	}
	while (seen < STREAM)
		seen = consume_on_event(cq, seen);
	return model_stat(near_port(), "interrupts") - before;
}

static struct pair event_feeder(void)
{
	return feeder_of(new_event_cq(near_port(), STREAM, 0), STREAM);
}

CASE(moderation_cuts_interrupts_eightfold, OUR_PAIR | AS_MANAGER)
{
	struct pair plain = event_feeder(), moderated = event_feeder();
	uint64_t many, few;
	double periods;

	assert_in_range(moderation_limits().cq_count, MODERATION_COUNT, UINT16_MAX);
	assert_in_range(moderation_limits().cq_period, MODERATION_US, UINT16_MAX);
	assert_ok(moderate(moderated.rx->cq, MODERATION_COUNT, MODERATION_US));
	many = interrupts_for_stream(plain, PATIENCE_MS);
	periods = -now();
	few = interrupts_for_stream(moderated, 0);
	periods = (periods + now()) * 1e6 / MODERATION_US;
	printf("%d completions: %lu interrupts, or %lu when moderated, in %.1f periods\n", STREAM,
	       many, few, periods);

	/* An emulator too busy to keep the stream steady is owed an event in each period. */
	if (periods < STREAM / 16)
		assert_in_range(8 * few, 1, many);
	assert_in_range(few, 1, 2 * (periods + STREAM / MODERATION_COUNT) + 8);
}

CASE(moderation_loses_no_lone_event_and_can_be_undone, OUR_PAIR)
{
	struct pair feeder = event_feeder();
	struct ibv_cq *cq = feeder.rx->cq;

	assert_ok(moderate(cq, MODERATION_COUNT, 2000));
	for (int i = 0; i < 20; i++)
		fire_once(feeder, i);

	/* An event that is being held back survives a change, and does not outlive its CQ. */
	assert_ok(moderate(cq, MODERATION_COUNT, MODERATION_US));
	fire_once(feeder, 0);
	assert_ok(ibv_req_notify_cq(cq, 0));
	deliver(feeder, 1, 1);
	assert_ok(moderate(cq, 0, 0));
	expect_cq_event(cq);
	expect(cq, 1, IBV_WC_SUCCESS);
	assert_no_cq_event(cq);

	assert_ok(moderate(cq, MODERATION_COUNT, MODERATION_US));
	fire_once(feeder, 0);
	assert_ok(ibv_req_notify_cq(cq, 0));
	deliver(feeder, 1, 1);
	destroy(feeder.rx->qp);
	destroy(cq);
	usleep(2 * MODERATION_US);
}

/* The entries are in place before the arm, on each side of the ring's end in turn. */
CASE(moderation_holds_no_event_whose_count_is_reached, OUR_PAIR)
{
	struct ibv_cq *cq = new_event_cq(near_port(), 15, 0);
	struct pair feeder = feeder_of(cq, 8);

	assert_ok(moderate(cq, 8, MODERATION_US));
	for (int turn = 0; turn < 6; turn++) {
		unsigned long held = counter("moderated_events");
		int entries = 7 + turn % 2;

		deliver(feeder, 0, entries);
		assert_ok(ibv_req_notify_cq(cq, 0));
		expect_cq_event(cq);
		expect_run(cq, 0, entries, IBV_WC_SUCCESS);
		assert_int_equal(counter("moderated_events") - held, entries < 8);
	}
}

CASE(unknown_cq_attribute_is_refused, OUR_PAIR)
{
	struct pair feeder = event_feeder();
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE | 1 << 8, { 64, 1000 } };

	assert_int_equal(ibv_modify_cq(feeder.rx->cq, &attr), EOPNOTSUPP);
	fire_once(feeder, 0);
}

CASE(moderation_is_refused_on_the_stock_driver, STOCK_DRIVER)
{
	struct pair feeder = event_feeder();

	assert_int_equal(moderation_limits().cq_period, 0);
	assert_int_equal(moderate(feeder.rx->cq, MODERATION_COUNT, MODERATION_US), EOPNOTSUPP);
	fire_once(feeder, 0);
}
