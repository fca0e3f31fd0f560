// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How many packets of four bulk QPs get onto the cable ahead of one small send. */
#include "fabric/cable.h"
#include "traffic.h"
#include "util/engine.h"

#define BULK_QPS	4
#define BULK_SL		1
#define STEP		16

static struct endpoint senders[BULK_QPS], receivers[BULK_QPS];

/* Runs between every two steps of the engine, and reads what went onto the cable. */
static struct {
	struct timer timer;
	unsigned int turns_to_wait;
	u32 read;
	int ahead;
	bool found;
} watch;

static void look(struct timer *timer)
{
	const struct lane *lane = &port_of(&a)->cable.wire;

	/* The worst case: the doorbell came just as the step before this call began. */
	if (watch.turns_to_wait) {
		if (!--watch.turns_to_wait)
			endpoint_ring(&a);
		else
			watch.read = lane->tail;
	}
	for (; watch.read != lane->tail && !watch.found; watch.read++) {
		watch.found = get32(lane->packets[watch.read % LANE_PACKETS].bytes, 12) == b.qpn;
		watch.ahead += !watch.found;
	}
	if (!watch.found)
		timer_start(rig->engine, timer, 0);
}

static void connect_bulk(void)
{
	for (u32 i = 0; i < BULK_QPS; i++) {
		endpoint_init(&senders[i], &rig->hosts[0], RC, HOST_FIRST_QPN + i);
		endpoint_init(&receivers[i], &rig->hosts[1], RC, HOST_FIRST_QPN + i);
		endpoint_pair(&senders[i], &receivers[i]);
		put(senders[i].context, CTX_SL, BULK_SL);
		assert_int_equal(endpoint_raise(&senders[i], IN_RTS), 0);
		assert_int_equal(endpoint_raise(&receivers[i], IN_RTR), 0);
	}
}

/* Rings for a 64-byte send after @steps steps of bulk traffic. */
static int packets_ahead(enum service service, u8 sl, unsigned int steps)
{
	u8 segment[48];

	prepare(service);
	put(a.context, CTX_SL, service == UD ? 0 : sl);
	raise_both();
	engine_run(rig->engine);
	endpoint_address(&a, &b, segment);
	put(segment, 0x0c, 31, 28, sl);
	endpoint_receive(&b, 0, 128);
	endpoint_build(&a, WORK(.opcode = SEND, .segment = service == UD ? segment : NULL,
				BYTES(64)));

	for (u32 i = 0; i < BULK_QPS; i++) {
		endpoint_build(&senders[i], WORK(.opcode = WRITE, .remote = receivers[i].address,
						 BYTES(ENDPOINT_DATA)));
		endpoint_ring(&senders[i]);
	}
	memset(&watch, 0, sizeof(watch));
	watch.timer.fn = look;
	watch.turns_to_wait = steps + 1;
	timer_start(rig->engine, &watch.timer, 0);
	engine_run(rig->engine);

	assert_true(watch.found);
	assert_received(&b, 0);
	for (u32 i = 0; i < BULK_QPS; i++)
		assert_sent(&senders[i], 0);
	return watch.ahead;
}

static void test_higher_class_waits_one_step(void **state)
{
	connect_bulk();
	for (unsigned int steps = 1; steps < 40; steps += 3) {
		assert_int_equal(packets_ahead(RC, BULK_SL + 1, steps), STEP);
		assert_int_equal(packets_ahead(UD, BULK_SL + 1, steps), STEP);
	}
}

static void test_same_class_waits_its_turn(void **state)
{
	connect_bulk();
	assert_in_range(packets_ahead(RC, BULK_SL, 9), BULK_QPS * STEP, (BULK_QPS + 1) * STEP);
}

static void test_lower_class_waits_for_all(void **state)
{
	connect_bulk();
	assert_int_equal(packets_ahead(RC, BULK_SL - 1, 1),
			 BULK_QPS * ENDPOINT_DATA / ENDPOINT_MTU);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		OPEN_TEST(test_higher_class_waits_one_step),
		OPEN_TEST(test_same_class_waits_its_turn),
		OPEN_TEST(test_lower_class_waits_for_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
