// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Event queues that never empty, or that hold nonsense. */
#include "card.h"
#include "stream.h"

#define NO_SUCH_NUMBER 0xabcdef
#define STORM_EVENTS 5000

static void weather_storm(int eqn, uint32_t cqn)
{
	int vectors = near_port()->ctx->num_comp_vectors;
	uint64_t events = card_stat(0, "events");
	struct stream same = open_stream(near_port(), near_port(), 0);
	struct stream other = open_stream(near_port(), near_port(), vectors - 1);

	model("fault 0 storm %d %u", eqn, cqn);
	other.resize = true;
	for (int i = 0; i < 2; i++) {
		run_round(&same);
		run_round(&other);
	}
	await(card_stat(0, "events") > events + STORM_EVENTS);
	model("fault 0 clear");
	run_round(&same);
}

static void weather_storms(bool on_every_eq)
{
	unsigned long life = card_life(0);
	uint32_t cqn;

	model_note_cqs(near_port());
	new_cq(near_port(), 1);
	cqn = model_new_cqn(near_port());
	weather_storm(completion_eq(), cqn);
	if (on_every_eq) {
		weather_storm(eq_number("command"), NO_SUCH_NUMBER);
		weather_storm(eq_number("async"), NO_SUCH_NUMBER);

		/* Destroying a queue waits for its EQs, but not until they are empty. */
		model("fault 0 storm %d %u", completion_eq(), cqn);
		churn_once();
		model("fault 0 clear");
	}
	assert_int_equal(card_life(0), life);
}

SCENARIO(storm_on_one_vector_stops_nothing, 0)
{
	weather_storms(false);
}

SCENARIO(storm_on_any_eq_stops_nothing, LONG)
{
	weather_storms(true);
}

#define EQE_TYPE(type) ((type) << 16)

SCENARIO(nonsense_events_are_dropped_and_counted, 0)
{
	/* The first four words of each. */
	static const uint32_t entries[][4] = {
		{ EQE_TYPE(0x00), NO_SUCH_NUMBER },		/* completion */
		{ EQE_TYPE(0x01), NO_SUCH_NUMBER },		/* path migrated */
		{ EQE_TYPE(0x04), NO_SUCH_NUMBER, 0, 1 },	/* CQ error */
		{ EQE_TYPE(0x05), UINT32_MAX },			/* QP fatal */
		{ EQE_TYPE(0x06), 1 },				/* of reliable datagrams */
		{ EQE_TYPE(0x09) | 4, 0, 0, 0 << 28 },		/* port change */
		{ EQE_TYPE(0x09) | 1, 0, 0, 3 << 28 },
		{ EQE_TYPE(0x0a), 0xffff },			/* command */
		{ EQE_TYPE(0x13), 0 },				/* last WQE */
		{ EQE_TYPE(0x14), NO_SUCH_NUMBER },		/* SRQ limit */
		{ EQE_TYPE(0x3f) },
		{ UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX },
	};
	const int eqns[] = { eq_number("command"), eq_number("async"), completion_eq() };
	struct stream stream = open_stream(near_port(), far_port(), 0);
	unsigned long expected = counter("dropped_events");

	for (size_t i = 0; i < ARRAY_SIZE(eqns); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(entries); j++, expected++)
			model("fault 0 eqe %d %u %u %u %u", eqns[i], entries[j][0], entries[j][1],
			      entries[j][2], entries[j][3]);
		run_round(&stream);
	}
	await(counter("dropped_events") >= expected);
	assert_int_equal(counter("dropped_events"), expected);
	assert_false(readable_within(near_port()->ctx->async_fd, QUIET_MS));
}

#define FLAPS 100

/* Each event that the core is given costs it memory and a command. */
SCENARIO(port_events_in_a_burst_are_merged, 0)
{
	struct ibv_context *ctx = near_port()->ctx;
	struct ibv_async_event event = {};
	int eqn = eq_number("async"), events = 0, downs = 0;

	model("fault 0 hold-events");
	model("set 0 cmd_us 50000");
	for (int i = 0; i < 2 * FLAPS; i++)
		model("fault 0 eqe %d %u 0 0 %u", eqn, EQE_TYPE(0x09) | (i % 2 ? 4 : 1), 1 << 28);
	model("fault 0 release-events");
	while (readable_within(ctx->async_fd, event.event_type == IBV_EVENT_PORT_ACTIVE ?
					      QUIET_MS : PATIENCE_MS)) {
		assert_ok(ibv_get_async_event(ctx, &event));
		ibv_ack_async_event(&event);
		downs += event.event_type == IBV_EVENT_PORT_ERR;
		events++;
	}
	model("set 0 cmd_us default");
	assert_int_equal(event.event_type, IBV_EVENT_PORT_ACTIVE);
	assert_true(downs);
	assert_in_range(events, 2, FLAPS);
}

/* The core asks the firmware about the port before it passes an event on. */
SCENARIO(port_events_keep_their_order, 0)
{
	static const enum ibv_event_type types[] = { IBV_EVENT_PORT_ERR, IBV_EVENT_PORT_ACTIVE };
	struct ibv_context *ctx = near_port()->ctx;
	struct ibv_async_event event;

	model("fault 0 hold-events");
	model("fault 0 command MAD_IFC 1 slow 300");
	for (int i = 0; i < 2; i++)
		model("fault 0 eqe %d %u 0 0 %u", eq_number("async"), EQE_TYPE(0x09) | (i ? 4 : 1),
		      1 << 28);
	model("fault 0 release-events");
	for (int i = 0; i < 2; i++) {
		assert_true(readable_within(ctx->async_fd, PATIENCE_MS));
		assert_ok(ibv_get_async_event(ctx, &event));
		ibv_ack_async_event(&event);
		assert_int_equal(event.event_type, types[i]);
	}
}

SCENARIO(events_ignore_the_byte_above_a_number, 0)
{
	struct ibv_cq *cq;
	struct end *end;
	uint32_t cqn;

	model_note_cqs(near_port());
	cq = new_event_cq(near_port(), 1, 0);
	cqn = model_new_cqn(near_port());
	end = new_end(near_port(), SHAPE(.cq = cq));

	model("fault 0 eqe %d %u %u", completion_eq(), EQE_TYPE(0x00), 0xa5000000 | cqn);
	expect_cq_event(cq);
	model("fault 0 eqe %d %u %u", eq_number("async"), EQE_TYPE(0x02),
	      0xa5000000 | end->qp->qp_num);
	expect_async(cq->context, IBV_EVENT_COMM_EST, end->qp);
}

#define RANDOM_EVENTS 3000
#define FIRST_SRQ 64

/* Any type that does not declare the card dead, with a number that is often a live queue's. */
static void send_random_event(int eqn, const uint32_t *live, size_t count)
{
	uint32_t type, number = lrand48() % 2 ? live[lrand48() % count] : mrand48();

	do {
		type = lrand48() % (lrand48() % 4 ? 0x15 : 0x100);
	} while (type == 0x08 || type == 0x0f);
	model("fault 0 eqe %d %u %u %u %u %u %u", eqn,
	      (uint32_t)(mrand48() & ~EQE_TYPE(0xff)) | EQE_TYPE(type), number, (uint32_t)mrand48(),
	      (uint32_t)mrand48(), (uint32_t)mrand48(), (uint32_t)mrand48());
}

/* The queues that are named may be told anything. Others carry on, and all can be destroyed. */
SCENARIO(random_events_harm_nothing, BY_NAME)
{
	const int eqns[] = { eq_number("command"), eq_number("async"), completion_eq() };
	struct stream stream = open_stream(near_port(), far_port(), 0);
	unsigned long life = card_life(0), seed = number_setting("FAULTS_SEED");

	printf("FAULTS_SEED=%lu\n", seed);
	srand48(seed);
	for (int sent = 0; sent < RANDOM_EVENTS;) {
		struct ibv_srq *srq = new_srq(near_port(), 4, 1);
		struct ibv_cq *cq;
		struct end *end;
		uint32_t live[3];

		model_note_cqs(near_port());
		cq = new_cq(near_port(), 8);
		live[0] = model_new_cqn(near_port());
		end = new_end(near_port(), SHAPE(.cq = cq, .srq = srq));
		live[1] = end->qp->qp_num;
		do {
			/* Nothing tells an SRQ's number, but only SRQs have these. */
			live[2] = FIRST_SRQ + lrand48() % FIRST_SRQ;
			send_random_event(eqns[lrand48() % 3], live, ARRAY_SIZE(live));
		} while (++sent % 100);
		discard(end);
		destroy(srq);
		destroy(cq);
		run_round(&stream);
	}
	assert_int_equal(card_life(0), life);
}

SCENARIO(lost_interrupt_only_delays_its_event, 0)
{
	struct stream stream = open_stream(near_port(), near_port(), 0);
	unsigned long rescues = counter("eq_rescues");

	model("set 0 dead_vectors %u", UINT32_MAX);
	assert_ok(ibv_req_notify_cq(stream.pair.rx->cq, 0));
	deliver(stream.pair, 0, 1);
	expect_cq_event(stream.pair.rx->cq);
	query(stream.pair.rx);
	model("set 0 dead_vectors 0");
	/* One for the CQ's EQ, and one for the commands'. */
	await(counter("eq_rescues") >= rescues + 2);
}
