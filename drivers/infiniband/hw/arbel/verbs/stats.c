// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The counters of "rdma stat": the driver's, then each completion vector's, then the firmware's.
 * All count for the whole card. Each port shows them, because that tool reads only ports.
 */
#include <arbel/hw/diag.h>
#include <linux/module.h>

#include "hca/interrupts.h"
#include "verbs/device.h"

/* No driver is known to have sent DIAG_RPRT to these cards. */
static bool firmware_stats;
module_param(firmware_stats, bool, 0644);
MODULE_PARM_DESC(firmware_stats, "Ask the firmware for its error counters (default 0)");

static const struct arbel_counter hca_counters[] = {
	ARBEL_COUNTER(arbel_stats, commands),
	ARBEL_COUNTER(arbel_stats, command_failures),
	ARBEL_COUNTER(arbel_stats, dropped_events),
	ARBEL_COUNTER(arbel_stats, eq_rescues),
	ARBEL_COUNTER(arbel_stats, translations),
	{}
};

static const struct arbel_counter queue_counters[] = {
	ARBEL_COUNTER(arbel_queue_stats, cq_overruns),
	ARBEL_COUNTER(arbel_queue_stats, cq_access_errors),
	ARBEL_COUNTER(arbel_queue_stats, qp_errors),
	ARBEL_COUNTER(arbel_queue_stats, srq_errors),
	ARBEL_COUNTER(arbel_queue_stats, error_completions),
	ARBEL_COUNTER(arbel_queue_stats, stray_completions),
	ARBEL_COUNTER(arbel_queue_stats, moderated_events),
	{}
};

/* Named as in mlx4, whose users' scripts and documents then apply. */
static const struct {
	const char *name;
	struct arbel_bits bits;
} firmware_counters[] = {
	{ "rq_num_lle",		ARBEL_BITS(ARBEL_DIAG_RQ_NUM_LLE) },
	{ "sq_num_lle",		ARBEL_BITS(ARBEL_DIAG_SQ_NUM_LLE) },
	{ "rq_num_lqpoe",	ARBEL_BITS(ARBEL_DIAG_RQ_NUM_LQPOE) },
	{ "sq_num_lqpoe",	ARBEL_BITS(ARBEL_DIAG_SQ_NUM_LQPOE) },
	{ "rq_num_lpe",		ARBEL_BITS(ARBEL_DIAG_RQ_NUM_LPE) },
	{ "sq_num_lpe",		ARBEL_BITS(ARBEL_DIAG_SQ_NUM_LPE) },
	{ "rq_num_wrfe",	ARBEL_BITS(ARBEL_DIAG_RQ_NUM_WRFE) },
	{ "sq_num_wrfe",	ARBEL_BITS(ARBEL_DIAG_SQ_NUM_WRFE) },
	{ "sq_num_mwbe",	ARBEL_BITS(ARBEL_DIAG_SQ_NUM_MWBE) },
	{ "sq_num_bre",		ARBEL_BITS(ARBEL_DIAG_SQ_NUM_BRE) },
	{ "rq_num_lae",		ARBEL_BITS(ARBEL_DIAG_RQ_NUM_LAE) },
	{ "sq_num_rire",	ARBEL_BITS(ARBEL_DIAG_SQ_NUM_RIRE) },
	{ "rq_num_rire",	ARBEL_BITS(ARBEL_DIAG_RQ_NUM_RIRE) },
	{ "sq_num_rae",		ARBEL_BITS(ARBEL_DIAG_SQ_NUM_RAE) },
	{ "rq_num_rae",		ARBEL_BITS(ARBEL_DIAG_RQ_NUM_RAE) },
	{ "sq_num_roe",		ARBEL_BITS(ARBEL_DIAG_SQ_NUM_ROE) },
	{ "sq_num_tree",	ARBEL_BITS(ARBEL_DIAG_SQ_NUM_TREE) },
	{ "sq_num_rree",	ARBEL_BITS(ARBEL_DIAG_SQ_NUM_RREE) },
	{ "rq_num_oos",		ARBEL_BITS(ARBEL_DIAG_RQ_NUM_OOS) },
	{ "sq_num_oos",		ARBEL_BITS(ARBEL_DIAG_SQ_NUM_OOS) },
	{ "rq_num_udsdprd",	ARBEL_BITS(ARBEL_DIAG_RQ_NUM_UDSDPRD) },
	{ "rq_num_ucsdprd",	ARBEL_BITS(ARBEL_DIAG_RQ_NUM_UCSDPRD) },
	{ "num_cqovf",		ARBEL_BITS(ARBEL_DIAG_NUM_CQOVF) },
	{ "num_eqovf",		ARBEL_BITS(ARBEL_DIAG_NUM_EQOVF) },
	{ "num_baddb",		ARBEL_BITS(ARBEL_DIAG_NUM_BADDB) },
};

/* One pass over the counters, which fills in their names, their values, or only counts them. */
struct arbel_walk {
	struct rdma_stat_desc *descs;
	u64 *values;
	int count;
};

static void visit(struct arbel_walk *walk, const char *name, u64 value)
{
	if (walk->descs)
		walk->descs[walk->count].name = name;
	if (walk->values)
		walk->values[walk->count] = value;
	walk->count++;
}

static void visit_table(struct arbel_walk *walk, const struct arbel_counter *table, void *base)
{
	for (; table->name; table++)
		visit(walk, table->name, atomic64_read(base + table->offset));
}

static u64 events_of(struct arbel_eq *eq)
{
	u64 events;

	spin_lock_irq(&eq->lock);
	events = eq->events;
	spin_unlock_irq(&eq->lock);
	return events;
}

static void visit_driver(struct arbel_dev *dev, struct arbel_walk *walk)
{
	struct arbel_hca *hca = dev->hca;
	u32 vector;

	visit_table(walk, hca_counters, &hca->stats);
	visit_table(walk, queue_counters, &dev->objects.stats);
	if (dev->extension)
		visit_table(walk, dev->extension->counters, dev->extension);
	visit(walk, "async_events", events_of(&hca->eq[ARBEL_EQ_ASYNC]));
	for (vector = 0; vector < hca->num_comp_vectors; vector++)
		visit(walk, dev->counters.vector_names[vector],
		      events_of(arbel_comp_eq(hca, vector)));
}

static void visit_firmware(const struct arbel_diag *report, struct arbel_walk *walk)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(firmware_counters); i++)
		visit(walk, firmware_counters[i].name,
		      arbel_bits_get(report, firmware_counters[i].bits));
}

static int read_report(struct arbel_hca *hca, struct arbel_diag *report)
{
	struct arbel_cmd cmd = {
		.op = ARBEL_CMD_DIAG_RPRT, .op_mod = ARBEL_DIAG_TRANSPORT, ARBEL_OUT(report),
	};
	bool was_alive = !arbel_hca_dead(hca);
	int err = arbel_cmd(hca, &cmd);

	/* Or the card would fail in the same way after its reset. */
	if (err && was_alive && arbel_hca_dead(hca)) {
		WRITE_ONCE(firmware_stats, false);
		pci_err(hca->pdev,
			"the card failed when asked for its counters; firmware_stats is now off\n");
	}
	return err;
}

/* Returns -EAGAIN if the card failed when asked for the firmware's counters. */
int arbel_counters_init(struct arbel_dev *dev)
{
	struct arbel_counters *counters = &dev->counters;
	struct arbel_walk walk = {};
	struct arbel_diag report;
	u32 vector;

	for (vector = 0; vector < dev->hca->num_comp_vectors; vector++)
		snprintf(counters->vector_names[vector], sizeof(counters->vector_names[vector]),
			 "comp_events_%u", vector);

	/* Shipped firmware may not know the command. Its counters are then left out. */
	if (READ_ONCE(firmware_stats) && !dev->hca->card->trial.as_stock) {
		counters->from_firmware = !read_report(dev->hca, &report);
		if (!READ_ONCE(firmware_stats) && arbel_hca_dead(dev->hca))
			return -EAGAIN;
	}

	visit_driver(dev, &walk);
	walk.descs = kcalloc(walk.count + ARRAY_SIZE(firmware_counters), sizeof(*walk.descs),
			     GFP_KERNEL);
	if (!walk.descs)
		return -ENOMEM;

	walk.count = 0;
	visit_driver(dev, &walk);
	if (counters->from_firmware)
		visit_firmware(&report, &walk);

	counters->descs = walk.descs;
	counters->count = walk.count;
	return 0;
}

static struct rdma_hw_stats *arbel_alloc_port_stats(struct ib_device *ib, u32 port)
{
	struct arbel_counters *counters = &to_arbel_dev(ib)->counters;

	/*
	 * Before it adds the device, the core asks for a set in which to total the counters of QPs.
	 * The card has none. Without that set the core refuses "rdma stat qp set ... auto".
	 */
	if (!device_is_registered(&ib->dev))
		return NULL;
	return rdma_alloc_hw_stats_struct(counters->descs, counters->count,
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static int arbel_get_stats(struct ib_device *ib, struct rdma_hw_stats *stats, u32 port, int index)
{
	struct arbel_walk walk = { .values = stats->value };
	struct arbel_dev *dev = to_arbel_dev(ib);
	struct arbel_diag report;

	visit_driver(dev, &walk);
	/* A failing card is when the driver's counters matter most. Its own keep their values. */
	if (dev->counters.from_firmware && !read_report(dev->hca, &report))
		visit_firmware(&report, &walk);
	return stats->num_counters;
}

const struct ib_device_ops arbel_stats_ops = {
	.alloc_hw_port_stats = arbel_alloc_port_stats,
	.get_hw_stats = arbel_get_stats,
};
