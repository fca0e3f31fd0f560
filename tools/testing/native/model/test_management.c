// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The model's links and management agents, through MAD_IFC on a card whose ports are cabled to each
 * other. Byte offsets are taken from the InfiniBand specification, not from the model's headers.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>

#include "core/card.h"
#include "core/cmd.h"
#include "fabric/port.h"
#include "fabric/port_cmd.h"
#include "pci/bus.h"

#define MAILBOX		0x10000
#define SMP		0x01
#define PERF		0x04
#define GET		1
#define SET		2
#define REPRESS		7
#define NODE_INFO	0x11
#define COUNTERS	0x12
#define GUID_INFO	0x14
#define PORT_INFO	0x15
#define PKEY_TABLE	0x16
#define DROPPED		-1
#define BAD_VALUE	0x1c
#define MKEY		0x1122334455667788ULL

static struct engine *engine;
static struct bus *bus;
static struct port *ports[3];
static u8 mad[256], *const data = mad + 64;

static void open_port(unsigned int number)
{
	struct cmd cmd = { .in = MAILBOX, .mod = number };

	memset(mad, 0, sizeof(mad));
	memcpy(mad, "\0\0\x43\x40\0\0\0\x20\0\0\0\x40", 12);
	assert_int_equal(port_cmd_init(bus->card, &cmd), 0);
}

static int setup(void **state)
{
	engine = engine_create();
	bus = bus_create(engine, 0, chip_find("arbel"));
	bus_config_write(bus, 4, "\x06", 1);
	dma_add(&bus->dma, &(struct dma_window){ MAILBOX, MAILBOX + 255, mad, true, true });
	ports[1] = card_port(bus->card, 1);
	ports[2] = card_port(bus->card, 2);
	cable_connect(ports[1], ports[2]);
	open_port(1);
	open_port(2);
	return 0;
}

static int teardown(void **state)
{
	u64 violations = card_violations(bus->card);

	bus_destroy(bus);
	engine_destroy(engine);
	return violations;
}

/* Sends whatever is in data[], and returns the MAD's status. */
static int request(u8 port, u8 class, u8 method, u8 attribute, u32 modifier, u64 mkey)
{
	struct cmd cmd = { .in = MAILBOX, .out = MAILBOX, .mod = 9 << 16 | port };

	put32(mad, 0, 0x01000100 | class << 16 | method);
	put32(mad, 4, 0);
	put32(mad, 16, attribute << 16);
	put32(mad, 20, modifier);
	put64(mad, 24, mkey);
	return mad_cmd_ifc(bus->card, &cmd) ? DROPPED : mad[5];
}

static int state_of(u8 port)
{
	assert_int_equal(request(port, SMP, GET, PORT_INFO, 0, 0), 0);
	return data[32] & 0xf;
}

static int set_state(u8 port, u8 state, u8 physical)
{
	state_of(port);
	put32(data, 16, port << 16 | 9);	/* its LID and the manager's */
	data[32] = state;
	data[33] = physical << 4;
	return request(port, SMP, SET, PORT_INFO, 0, 0);
}

static void activate(void)
{
	for (u8 port = 1; port <= 2; port++) {
		assert_int_equal(set_state(port, 3, 0), 0);
		assert_int_equal(set_state(port, 4, 0), 0);
	}
}

static int speed_of(u8 port)
{
	state_of(port);
	return data[35] >> 4;
}

static void a_link_trains_at_the_speed_that_both_ends_allow(void **state)
{
	assert_int_equal(speed_of(1), 1);
	bus->card->sw.link_speed = 1;
	open_port(1);
	cable_retrain(ports[1]);
	assert_int_equal(speed_of(1), 1);
	open_port(2);
	cable_retrain(ports[1]);
	assert_int_equal(speed_of(1), 2);
	assert_int_equal(speed_of(2), 2);

	data[32] = 0;
	data[33] = 2 << 4;	/* train again, */
	data[35] = 1;		/* with only SDR enabled */
	assert_int_equal(request(2, SMP, SET, PORT_INFO, 0, 0), 0);
	assert_int_equal(speed_of(1), 1);
}

static void protect(u8 level, u8 lease)
{
	activate();
	state_of(1);
	put64(data, 0, MKEY);
	data[27] = lease;
	data[32] = 0;
	data[33] = 0;
	data[34] = level << 6;
	assert_int_equal(request(1, SMP, SET, PORT_INFO, 0, 0), 0);
}

static bool send_to(u16 dlid, u8 vl)
{
	struct packet *packet = port_tx_reserve(ports[1], dlid, false);

	if (!packet)
		return false;
	packet_build(packet, &(struct headers){ .dlid = dlid, .vl = vl, .opcode = 0x64 });
	port_tx_commit(ports[1], packet);
	return true;
}

static u32 counter(u8 port, size_t offset)
{
	engine_run(engine);
	data[1] = port;
	assert_int_equal(request(port, PERF, GET, COUNTERS, 0, 0), 0);
	return get32(data, offset);
}

static void node_info_names_the_card(void **state)
{
	assert_int_equal(request(2, SMP, GET, NODE_INFO, 0, 0), 0);
	assert_int_equal(mad[3], 0x81);
	assert_memory_equal(data, "\1\1\1\2", 4);
	assert_int_equal(get64(data, 20), get64(data, 12) + 2);
	assert_memory_equal(data + 28, "\0\x40\x62\x82", 4);
	assert_memory_equal(data + 36, "\2\0\2\xc9", 4);
}

static void bad_requests_get_their_status(void **state)
{
	assert_int_equal(request(1, SMP, SET, NODE_INFO, 0, 0), 0x0c);
	assert_int_equal(request(1, SMP, GET, 0x20, 0, 0), 0x0c);
	assert_int_equal(request(1, SMP, 3, NODE_INFO, 0, 0), 0x08);
	assert_int_equal(request(1, SMP, GET, PORT_INFO, 3, 0), BAD_VALUE);
	assert_int_equal(request(1, SMP, SET, PKEY_TABLE, 2, 0), BAD_VALUE);
	assert_int_equal(request(1, SMP, SET, GUID_INFO, 4, 0), BAD_VALUE);
	assert_int_equal(request(1, 0x07, GET, 1, 0, 0), DROPPED);
}

static void states_go_in_order(void **state)
{
	assert_int_equal(state_of(1), 2);
	assert_int_equal(set_state(1, 4, 0), BAD_VALUE);
	assert_int_equal(ports[1]->lid, 0);
	activate();
	assert_int_equal(set_state(1, 3, 0), BAD_VALUE);
	assert_int_equal(set_state(1, 1, 0), 0);
	assert_int_equal(state_of(2), 2);
}

static void link_needs_both_ends_and_the_cable(void **state)
{
	activate();
	cable_pull(ports[2], true);
	assert_int_equal(state_of(1), 1);
	cable_pull(ports[1], false);
	assert_int_equal(state_of(2), 2);
	assert_int_equal(set_state(2, 0, 3), 0);
	assert_int_equal(state_of(1), 1);
	assert_int_equal(set_state(2, 0, 2), 0);
	assert_int_equal(state_of(1), 2);
	assert_int_equal(port_cmd_close(bus->card, &(struct cmd){ .mod = 2 }), 0);
	assert_int_equal(state_of(1), 1);
	assert_int_equal(counter(1, 4) & 0xff, 3);
}

static void first_guid_is_fixed(void **state)
{
	u8 gid[16] = { 0xfe, 0x80 };

	memset(data, 0, 64);
	memset(data, 0x5a, 16);
	assert_int_equal(request(1, SMP, SET, GUID_INFO, 0, 0), 0);
	assert_memory_equal(data, "\0\2\xc9", 3);
	assert_int_equal(port_find_gid(ports[1], gid), -1);
	memset(gid + 8, 0x5a, 8);
	assert_int_equal(port_find_gid(ports[1], gid), 1);
}

static void short_tables_end_sooner(void **state)
{
	struct cmd init = { .in = MAILBOX, .mod = 1 };

	assert_int_equal(request(1, SMP, GET, GUID_INFO, 1, 0), 0);
	assert_int_equal(request(1, SMP, GET, PKEY_TABLE, 1, 0), 0);
	bus->card->sw.log_gids = 0;
	bus->card->sw.log_pkeys = 1;
	memset(mad, 0, sizeof(mad));
	memcpy(mad, "\0\0\x43\x40\0\0\0\x01\0\0\0\x02", 12);
	assert_int_equal(port_cmd_init(bus->card, &init), 0);

	assert_int_equal(request(1, SMP, GET, NODE_INFO, 0, 0), 0);
	assert_int_equal(data[28] << 8 | data[29], 2);
	assert_int_equal(request(1, SMP, GET, GUID_INFO, 0, 0), 0);
	assert_int_equal(request(1, SMP, GET, GUID_INFO, 1, 0), BAD_VALUE);
	assert_int_equal(request(1, SMP, GET, PKEY_TABLE, 0, 0), 0);
	assert_int_equal(request(1, SMP, GET, PKEY_TABLE, 1, 0), BAD_VALUE);
}

static void mkey_guards_by_level(void **state)
{
	protect(1, 0);
	assert_int_equal(request(1, SMP, GET, PORT_INFO, 0, 1), 0);
	assert_int_equal(get64(data, 0), 0);
	assert_int_equal(request(2, SMP, GET, PORT_INFO, 1, 0), 0);
	assert_int_equal(get64(data, 0), 0);
	assert_int_equal(request(1, SMP, SET, PKEY_TABLE, 0, 1), DROPPED);
	assert_int_equal(request(1, SMP, GET, PORT_INFO, 0, MKEY), 0);
	assert_int_equal(get64(data, 0), MKEY);
	assert_int_equal(data[45], 1);
}

static void mkey_lease_runs_out(void **state)
{
	protect(2, 5);
	assert_int_equal(request(1, SMP, GET, NODE_INFO, 0, 1), DROPPED);
	engine_advance(engine, 4 * NSEC_PER_SEC);
	assert_int_equal(request(1, SMP, GET, NODE_INFO, 0, MKEY), 0);
	engine_advance(engine, 4 * NSEC_PER_SEC);
	assert_int_equal(request(1, SMP, GET, NODE_INFO, 0, 1), DROPPED);
	engine_advance(engine, 6 * NSEC_PER_SEC);
	assert_int_equal(request(1, SMP, GET, PORT_INFO, 0, 1), 0);
	assert_int_equal(get64(data, 0), MKEY);
}

static void trap_repeats_until_repressed(void **state)
{
	struct pending_trap *trap = &ports[1]->sma.traps[TRAP_BAD_PKEY];
	int left;

	activate();
	port_bad_pkey(ports[1], &(struct port_bad_key){ 0x8001, 0x405, 0x406, 2, 1, 3 });
	engine_run(engine);
	assert_memory_equal(trap->mad + 64,
			    "\x82\0\0\1\1\1\0\1\0\0\0\0\0\2\0\1\0\0\x80\1\x30\0\4\5", 24);
	left = trap->sends_left;
	engine_advance(engine, 3 * NSEC_PER_SEC / 2);
	assert_int_equal(trap->sends_left, left - 1);
	memcpy(mad, trap->mad, sizeof(mad));
	assert_int_equal(request(1, SMP, REPRESS, 2, 0, 0), 0);
	assert_int_equal(trap->sends_left, 0);
	state_of(1);
	assert_int_equal(data[47], 1);
}

static void only_management_crosses_before_active(void **state)
{
	send_to(0xffff, 15);
	send_to(0xc000, 0);
	assert_int_equal(counter(2, 36), 1);
	assert_int_equal(counter(1, 12) & 0xffff, 1);
}

static void counters_count_saturate_and_clear(void **state)
{
	activate();
	send_to(2, 0);
	send_to(1, 0);		/* loops back, and never reaches the link */
	send_to(7, 0);
	assert_int_equal(counter(1, 32), 2);
	assert_int_equal(counter(2, 28), 2 * (8 + 12 + 8 + 4) / 4);
	assert_int_equal(counter(2, 8) >> 16, 1);
	ports[1]->counters[COUNTER_XMIT_WORDS] = BIT(33);
	assert_int_equal(counter(1, 24), UINT32_MAX);
	put32(data, 0, 1 << 16 | BIT(12));
	assert_int_equal(request(1, PERF, SET, COUNTERS, 0, 0), 0);
	assert_int_equal(counter(1, 24), 0);
	assert_int_equal(counter(1, 32), 2);
}

static void loss_spares_management(void **state)
{
	activate();
	ports[1]->cable.loss = (struct loss){ .mode = LOSS_EVERY, .amount = 3, .spare = 4 };
	for (int i = 0; i < 10; i++) {
		send_to(2, 0);
		send_to(2, 15);
	}
	assert_int_equal(counter(2, 36), 18);
}

static void full_lane_keeps_room_for_control(void **state)
{
	unsigned int sent = 0;

	activate();
	while (send_to(2, 0))
		sent++;
	assert_non_null(port_tx_reserve(ports[1], 2, true));
	assert_int_equal(counter(2, 36), sent);
	assert_true(send_to(2, 0));
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(node_info_names_the_card),
		CASE(bad_requests_get_their_status),
		CASE(states_go_in_order),
		CASE(link_needs_both_ends_and_the_cable),
		CASE(a_link_trains_at_the_speed_that_both_ends_allow),
		CASE(first_guid_is_fixed),
		CASE(short_tables_end_sooner),
		CASE(mkey_guards_by_level),
		CASE(mkey_lease_runs_out),
		CASE(trap_repeats_until_repressed),
		CASE(only_management_crosses_before_active),
		CASE(counters_count_saturate_and_clear),
		CASE(loss_spares_management),
		CASE(full_lane_keeps_room_for_control),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
