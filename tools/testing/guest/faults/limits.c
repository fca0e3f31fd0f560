// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Takes all there is of a resource, twice. The refusal is clean, and the two counts agree. */
#include <sys/resource.h>

#include "card.h"
#include "raw.h"

#define MOST 20000
#define NOBODY 65534
#define LOG_SMALL_TABLES 11

/* @take returns an errno. */
static int exhaust(const char *what, int (*take)(int n), void (*give)(int n))
{
	int counts[2];

	for (int round = 0; round < 2; round++) {
		int count = 0, err;

		while (!(err = take(count)))
			assert_true(++count < MOST);
		if (err != ENOMEM)
			die("%s: '%s' after %d", what, strerror(err), count);
		counts[round] = count;
		while (count--)
			give(count);
	}
	printf("%s: %d\n", what, counts[0]);
	assert_int_equal(counts[1], counts[0]);
	return counts[0];
}

static struct raw raw, contexts[MOST];
static enum queue_kind kind;
static uint32_t handles[MOST];
static void *objects[MOST];
static struct ibv_cq *cq;
static uint8_t *memory;

static int take_context(int n)
{
	return raw_open_context(&contexts[n]);
}

static void give_context(int n)
{
	raw_close(&contexts[n]);
}

SCENARIO(running_out_of_uars, LONG)
{
	assert_ok(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ MOST, MOST }));
	assert_in_range(exhaust("contexts", take_context, give_context), 2040, 2048);
}

static int take_queue(int n)
{
	return raw_create(&raw, raw_order(&raw, kind), &handles[n]);
}

static void give_queue(int n)
{
	assert_ok(raw_destroy(&raw, kind, handles[n]));
}

static int keep(int n, void *object)
{
	objects[n] = object;
	return object ? 0 : errno;
}

static int take_region(int n)
{
	return keep(n, ibv_reg_mr(near_port()->pd, memory + n * PAGE, PAGE, ALL_RIGHTS));
}

static void give_region(int n)
{
	assert_ok(ibv_dereg_mr(objects[n]));
}

static int take_cq(int n)
{
	return keep(n, ibv_create_cq(near_port()->ctx, 1, NULL, NULL, 0));
}

static void give_cq(int n)
{
	assert_ok(ibv_destroy_cq(objects[n]));
}

/* The kernel's own consumers hold a few of each. */
static void assert_nearly(int count, int limit)
{
	assert_in_range(count, limit - 32, limit);
}

static void exhaust_tables(void)
{
	struct ibv_device_attr limits = device_attr(near_port());
	const int most[] = {
		[RAW_CQ] = limits.max_cq, [RAW_QP] = limits.max_qp, [RAW_SRQ] = limits.max_srq,
	};

	raw = raw_open();
	raw_prepare_qps(&raw);
	for (kind = 0; kind < QUEUE_KINDS; kind++)
		assert_nearly(exhaust("queues", take_queue, give_queue), most[kind]);
	raw_close(&raw);
	memory = new_memory(MOST * PAGE);
	assert_nearly(exhaust("regions", take_region, give_region), limits.max_mr);
}

SCENARIO(running_out_of_queues_and_regions, LONG)
{
	model("set 0 log_max_objects %d", LOG_SMALL_TABLES);
	restart_card();
	in_child(exhaust_tables, 0);
	model("set 0 log_max_objects default");
	restart_card();
}

/* A CQ takes one record from each end of the context, and a page stays empty between the two. */
SCENARIO(running_out_of_records, LONG | MEMFREE)
{
	raw = raw_open();
	raw_close(&raw);
	assert_int_equal(exhaust("CQs in one context", take_cq, give_cq),
			 (raw.records / RECORDS_PER_PAGE - 1) / 2 * RECORDS_PER_PAGE);
}

static struct ibv_qp *datagram_qp(void)
{
	return new_end(near_port(), SHAPE(.type = IBV_QPT_UD, .depth = 1, .cq = cq))->qp;
}

static union ibv_gid group_gid(int n)
{
	return (union ibv_gid){ .raw = { 0xff, 0x12, 0xab, [14] = n >> 8, n } };
}

static int set_membership(struct ibv_qp *qp, int group, bool member)
{
	union ibv_gid gid = group_gid(group);

	return (member ? ibv_attach_mcast : ibv_detach_mcast)(qp, &gid, 0xc001);
}

static int take_membership(int n)
{
	objects[n] = objects[n] ?: datagram_qp();
	return set_membership(objects[n], 0, true);
}

static void give_membership(int n)
{
	assert_ok(set_membership(objects[n], 0, false));
}

SCENARIO(running_out_of_places_in_a_group, 0)
{
	cq = new_cq(near_port(), 1);
	assert_int_equal(exhaust("members", take_membership, give_membership),
			 device_attr(near_port()).max_mcast_qp_attach);
}

/* The core keeps a QP's groups in a list, so spread them. */
#define GROUP_QPS 64

static int take_group(int n)
{
	return set_membership(objects[n % GROUP_QPS], n, true);
}

static void give_group(int n)
{
	assert_ok(set_membership(objects[n % GROUP_QPS], n, false));
}

SCENARIO(running_out_of_groups, LONG)
{
	cq = new_cq(near_port(), 1);
	for (int i = 0; i < GROUP_QPS; i++)
		objects[i] = datagram_qp();
	assert_in_range(exhaust("groups", take_group, give_group), 4096, 8192);
}

SCENARIO(running_out_of_lockable_memory, 0)
{
	const int pages = 16;

	memory = new_memory(MOST * PAGE);
	near_port();
	assert_ok(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ pages * PAGE, pages * PAGE }));
	assert_ok(seteuid(NOBODY));
	assert_int_equal(exhaust("regions", take_region, give_region), pages);
	/* Two pages hold the records, where there are any. */
	assert_int_equal(exhaust("CQs", take_cq, give_cq), pages - (in_tavor_mode() ? 0 : 2));
	assert_ok(seteuid(0));
}
