// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The card counts data and packets in 32 bits, and stops when a counter is full. So we read those
 * counters often, clear them in time, and keep sums. Managers then get both PortCounters and
 * PortCountersExtended from the sums, and clearing either changes nothing else.
 */
#include <rdma/ib_pma.h>

#include "verbs/device.h"

/* A 4X DDR link counts 2^30 words in 2.1 s, so a read may come 4 s late and lose nothing. */
#define POLL_PERIOD	(2 * HZ)
#define CLEAR_FROM	BIT(30)

/* The bit of CounterSelect for sum @i, in PortCounters and in PortCountersExtended. */
#define NARROW_SELECT(i)	cpu_to_be16(be16_to_cpu(IB_PMA_SEL_PORT_XMIT_DATA) << (i))
#define WIDE_SELECT(i)		cpu_to_be16(be16_to_cpu(IB_PMA_SELX_PORT_XMIT_DATA) << (i))
#define ALL_NARROW		(NARROW_SELECT(0) | NARROW_SELECT(1) | NARROW_SELECT(2) | \
				 NARROW_SELECT(3))

#define ANSWERED		(IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY)

static void *attribute_of(const struct ib_mad *mad)
{
	return ((struct ib_pma_mad *)mad)->data;
}

static __be32 *narrow_field(const struct ib_mad *mad, int i)
{
	return attribute_of(mad) + offsetof(struct ib_pma_portcounters, port_xmit_data) +
	       i * sizeof(__be32);
}

static __be64 *wide_field(const struct ib_mad *mad, int i)
{
	return attribute_of(mad) + offsetof(struct ib_pma_portcounters_ext, port_xmit_data) +
	       i * sizeof(__be64);
}

static bool is_answer(int result, const struct ib_mad *reply)
{
	return result == ANSWERED && !reply->mad_hdr.status;
}

/* Gets PortCounters into @mad, as the core does for sysfs. With @clear, it is a Set of those. */
static bool ask_card(struct arbel_dev *dev, u32 port, __be16 clear, struct ib_mad *mad)
{
	struct ib_pma_portcounters *counters = attribute_of(mad);

	*mad = (struct ib_mad){ .mad_hdr = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_PERF_MGMT,
		.class_version = 1,
		.method = clear ? IB_MGMT_METHOD_SET : IB_MGMT_METHOD_GET,
		.attr_id = IB_PMA_PORT_COUNTERS,
	} };
	counters->port_select = port;
	counters->counter_select = clear;
	return is_answer(arbel_mad_ifc(dev->hca, &(struct arbel_arrival){ mad, .port = port }, mad),
			 mad);
}

/*
 * Adds what the card has counted since we last looked, and returns the counters that are due to be
 * cleared. Only a lower value is taken for a clear, in case the firmware has ignored ours.
 */
static __be16 add_up(struct arbel_dev *dev, u32 port, const struct ib_mad *reply)
{
	__be16 due = 0;

	lockdep_assert_held(&dev->pma.lock);
	for (int i = 0; i < ARBEL_PORT_SUMS; i++) {
		struct arbel_port_sum *sum = &dev->lasting->sums[port - 1][i];
		u32 now = be32_to_cpup(narrow_field(reply, i));
		u32 gain = now >= sum->seen ? now - sum->seen : now;

		sum->seen = now;
		sum->wide += gain;
		sum->narrow += min(gain, U32_MAX - sum->narrow);
		if (now >= CLEAR_FROM)
			due |= NARROW_SELECT(i);
	}
	return due;
}

/* What the port moves between the read and the clear goes uncounted. */
static bool update(struct arbel_dev *dev, u32 port)
{
	struct ib_mad mad;
	__be16 due;

	if (!ask_card(dev, port, 0, &mad))
		return false;
	due = add_up(dev, port, &mad);
	if (!due)
		return true;
	if (!ask_card(dev, port, due, &mad))
		dev_warn_once(&dev->hca->pdev->dev,
			      "the firmware would not clear a port's counters, so they may stop\n");
	/* At once, while a counter that was cleared is sure to be the lower. */
	if (ask_card(dev, port, 0, &mad))
		add_up(dev, port, &mad);
	return true;
}

static void update_active_ports(struct arbel_dev *dev)
{
	u32 port;

	mutex_lock(&dev->pma.lock);
	rdma_for_each_port(&dev->ib, port)
		if (READ_ONCE(dev->link_active[port - 1]))
			update(dev, port);
	mutex_unlock(&dev->pma.lock);
}

static void poll(struct work_struct *work)
{
	struct arbel_dev *dev = container_of(work, struct arbel_dev, pma.poll.work);

	update_active_ports(dev);
	arbel_pma_start(dev);
}

static int begin_reply(const struct arbel_arrival *in, struct ib_mad *out, u16 status)
{
	*out = (struct ib_mad){ in->mad->mad_hdr };
	out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	out->mad_hdr.status = cpu_to_be16(status);
	return ANSWERED;
}

/* Both attributes start with PortSelect, where 0 is the port that was asked. Returns 0 if bad. */
static u32 selected_port(struct arbel_dev *dev, const struct arbel_arrival *in)
{
	const struct ib_pma_portcounters *asked = attribute_of(in->mad);
	u32 port = asked->port_select ?: in->port;

	return rdma_is_port_valid(&dev->ib, port) ? port : 0;
}

/* The error counters are the card's own, and a Set still clears those. */
static int serve_narrow(struct arbel_dev *dev, const struct arbel_arrival *in, struct ib_mad *out)
{
	const struct ib_pma_portcounters *asked = attribute_of(in->mad);
	struct ib_pma_portcounters *counters = attribute_of(out);
	bool set = in->mad->mad_hdr.method == IB_MGMT_METHOD_SET;
	struct arbel_arrival passed = *in;
	u32 port = selected_port(dev, in);
	int result;

	if (!port)
		return begin_reply(in, out, IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE);
	*out = *in->mad;
	passed.mad = out;
	if (set)
		counters->counter_select &= ~ALL_NARROW;
	if (!counters->counter_select)
		out->mad_hdr.method = IB_MGMT_METHOD_GET;
	result = arbel_mad_ifc(dev->hca, &passed, out);
	if (!is_answer(result, out))
		return result;

	/* Only our own reads go into the sums, since only those are sure to be of this port. */
	if (!update(dev, port))
		return IB_MAD_RESULT_FAILURE;
	counters->counter_select = asked->counter_select;
	for (int i = 0; i < ARBEL_PORT_SUMS; i++) {
		struct arbel_port_sum *sum = &dev->lasting->sums[port - 1][i];

		if (set && asked->counter_select & NARROW_SELECT(i))
			sum->narrow = 0;
		*narrow_field(out, i) = cpu_to_be32(sum->narrow);
	}
	return result;
}

static int serve_wide(struct arbel_dev *dev, const struct arbel_arrival *in, struct ib_mad *out)
{
	const struct ib_pma_portcounters_ext *asked = attribute_of(in->mad);
	struct ib_pma_portcounters_ext *counters = attribute_of(out);
	bool set = in->mad->mad_hdr.method == IB_MGMT_METHOD_SET;
	u32 port = selected_port(dev, in);

	if (!port || in->mad->mad_hdr.attr_mod)
		return begin_reply(in, out, IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE);
	if (!update(dev, port))
		return IB_MAD_RESULT_FAILURE;

	begin_reply(in, out, 0);
	counters->port_select = asked->port_select;
	counters->counter_select = asked->counter_select;
	for (int i = 0; i < ARBEL_PORT_SUMS; i++) {
		struct arbel_port_sum *sum = &dev->lasting->sums[port - 1][i];

		if (set && asked->counter_select & WIDE_SELECT(i))
			sum->wide = 0;
		*wide_field(out, i) = cpu_to_be64(sum->wide);
	}
	return ANSWERED;
}

/*
 * We have no sums of unicast and multicast packets, or of all ports. The core asks this once to
 * choose the counters of sysfs, before the port is open, when the firmware may decline.
 */
static int serve_class_info(struct arbel_dev *dev, const struct arbel_arrival *in,
			    struct ib_mad *out)
{
	struct ib_class_port_info *info = attribute_of(out);
	int result = arbel_mad_ifc(dev->hca, in, out);

	if (!is_answer(result, out)) {
		if (in->wc)
			return result;
		result = begin_reply(in, out, 0);
	}
	info->capability_mask &= ~(IB_PMA_CLASS_CAP_EXT_WIDTH | IB_PMA_CLASS_CAP_ALLPORTSELECT);
	info->capability_mask |= IB_PMA_CLASS_CAP_EXT_WIDTH_NOIETF;
	return result;
}

static bool keeps_sums(const struct arbel_dev *dev)
{
	return !dev->hca->card->trial.as_stock;
}

int arbel_pma_serve(struct arbel_dev *dev, const struct arbel_arrival *in, struct ib_mad *out)
{
	__be16 attribute = keeps_sums(dev) ? in->mad->mad_hdr.attr_id : 0;
	int result;

	mutex_lock(&dev->pma.lock);
	if (attribute == IB_PMA_CLASS_PORT_INFO)
		result = serve_class_info(dev, in, out);
	else if (attribute == IB_PMA_PORT_COUNTERS)
		result = serve_narrow(dev, in, out);
	else if (attribute == IB_PMA_PORT_COUNTERS_EXT)
		result = serve_wide(dev, in, out);
	else
		result = arbel_mad_ifc(dev->hca, in, out);
	mutex_unlock(&dev->pma.lock);
	return result;
}

/* The reset has cleared the card's counters. Only the wide sums go on. */
void arbel_pma_init(struct arbel_dev *dev)
{
	mutex_init(&dev->pma.lock);
	INIT_DELAYED_WORK(&dev->pma.poll, poll);
	for (int port = 0; port < ARBEL_MAX_PORTS; port++) {
		for (int i = 0; i < ARBEL_PORT_SUMS; i++) {
			dev->lasting->sums[port][i].narrow = 0;
			dev->lasting->sums[port][i].seen = 0;
		}
	}
}

void arbel_pma_start(struct arbel_dev *dev)
{
	if (keeps_sums(dev))
		queue_delayed_work(system_long_wq, &dev->pma.poll, POLL_PERIOD);
}

void arbel_pma_stop(struct arbel_dev *dev)
{
	cancel_delayed_work_sync(&dev->pma.poll);
	if (keeps_sums(dev))
		update_active_ports(dev);
}
