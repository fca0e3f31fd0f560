// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion vectors whose CPU goes offline, or that are given too many CQs. */
#include <glob.h>

#include "card.h"
#include "stream.h"

static struct stream streams[2];

static int irq_of(int vector)
{
	char name[64];
	glob_t irqs;
	int irq = -1;

	snprintf(name, sizeof(name), "arbel-comp%d@pci:%s", vector, pci_name(0));
	assert_ok(glob("/proc/irq/*/arbel-comp*", 0, NULL, &irqs));
	for (size_t i = 0; i < irqs.gl_pathc; i++)
		if (!strcmp(basename(irqs.gl_pathv[i]), name))
			irq = atoi(irqs.gl_pathv[i] + strlen("/proc/irq/"));
	globfree(&irqs);
	assert_true(irq >= 0);
	return irq;
}

static void set_cpu1(bool online)
{
	write_text(online ? "1" : "0", "/sys/devices/system/cpu/cpu1/online");
}

static void move(int vector, const char *cpu)
{
	write_text(cpu, "/proc/irq/%d/smp_affinity_list", irq_of(vector));
}

static void raise_event(struct pair pair)
{
	assert_ok(ibv_req_notify_cq(pair.rx->cq, 0));
	deliver(pair, 0, 1);
	expect_cq_event(pair.rx->cq);
	expect(pair.rx->cq, 0, IBV_WC_SUCCESS);
}

/* An interrupt moves only when it next comes, or the time after if it was moving already. */
static void assert_served_by(int vector, const char *cpu)
{
	int irq = irq_of(vector);

	if (!streams[vector].pair.rx)
		streams[vector] = open_stream(near_port(), near_port(), vector);
	await((raise_event(streams[vector].pair),
	       !strcmp(read_text("/proc/irq/%d/effective_affinity_list", irq), cpu)));
}

SCENARIO(vector_returns_to_its_cpu, 0)
{
	set_cpu1(false);
	assert_served_by(1, "0");
	set_cpu1(true);
	assert_served_by(1, "1");
	assert_served_by(0, "0");
}

SCENARIO(vector_stays_where_an_administrator_puts_it, LONG)
{
	/* One is moved beforehand and one meanwhile, and neither interrupts until the end. */
	move(0, "1");
	set_cpu1(false);
	move(1, "0");
	set_cpu1(true);
	set_cpu1(false);
	set_cpu1(true);
	assert_served_by(0, "1");
	assert_served_by(1, "0");

	move(0, "0");
	move(1, "1");
	assert_served_by(0, "0");
	assert_served_by(1, "1");
}

/* Half of the ring that a vector gets on a card of 2^11 CQs. */
#define VECTOR_ROOM 1024

static void assert_next_cq_uses(const char *vector_counter)
{
	struct ibv_cq *cq = new_event_cq(near_port(), 4, 1);
	struct pair pair = feeder_of(cq, 1);
	unsigned long events = counter(vector_counter);

	raise_event(pair);
	assert_int_equal(counter(vector_counter), events + 1);
	discard(pair.rx);
	discard(pair.tx);
	destroy(cq);
}

static void fill_vector(void)
{
	model_note_cqs(near_port());
	own(KIND_CQ, ibv_create_cq(near_port()->ctx, 1, NULL, NULL, 1));
	/* IPoIB has some there too. */
	for (int i = model_cqs_on_eq_of(near_port(), model_new_cqn(near_port())); i < VECTOR_ROOM;
	     i++) {
		if (i == VECTOR_ROOM - 1)
			assert_next_cq_uses("comp_events_1");
		own(KIND_CQ, ibv_create_cq(near_port()->ctx, 1, NULL, NULL, 1));
	}
	assert_next_cq_uses("comp_events_0");
}

SCENARIO(full_vector_passes_cqs_to_vector_0, LONG)
{
	model("set 0 log_max_objects 11");
	restart_card();
	in_child(fill_vector, 0);
	model("set 0 log_max_objects default");
	restart_card();
}

/* Many rounds, so that some fall within one jiffy. */
SCENARIO(vector_counts_each_event_at_once, 0)
{
	struct pair pair = feeder_of(new_event_cq(near_port(), 4, 1), 1);

	for (int i = 0; i < 100; i++) {
		unsigned long events = counter("comp_events_1");

		raise_event(pair);
		assert_int_equal(counter("comp_events_1"), events + 1);
	}
}
