// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Management datagrams on QP0 and QP1, and the events and traps that changes to a port cause. */
#include <endian.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <infiniband/mad.h>
#include <infiniband/umad.h>

#include "model.h"
#include "traffic.h"

#define MAD_TIMEOUT_MS 3000
#define TRAP_CAPABILITIES_CHANGED 144
#define TRAP_BAD_QKEY 258

static struct ibmad_port *open_mad(const struct port *port)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_PERFORMANCE_CLASS };
	struct ibmad_port *mad = mad_rpc_open_port(port->ctx->device->name, port->num, classes,
						   ARRAY_SIZE(classes));

	assert_non_null(mad);
	mad_rpc_set_timeout(mad, MAD_TIMEOUT_MS);
	return mad;
}

/* A directed route of no hops, which reaches the port itself. */
static ib_portid_t *self(void)
{
	static ib_portid_t id;

	memset(&id, 0, sizeof(id));
	return &id;
}

static void assert_node_info_names(struct ibmad_port *mad, ib_portid_t *id, const struct port *port)
{
	uint8_t data[IB_SMP_DATA_SIZE] = {};

	assert_non_null(smp_query_via(data, id, IB_ATTR_NODE_INFO, 0, 0, mad));
	assert_int_equal(mad_get_field64(data, 0, IB_NODE_PORT_GUID_F),
			 be64toh(port->gid.global.interface_id));
	assert_int_equal(mad_get_field(data, 0, IB_NODE_LOCAL_PORT_F), port->num);
}

static uint32_t counter_of(struct ibmad_port *mad, const struct port *port, enum MAD_FIELDS field)
{
	uint8_t data[IB_MAD_SIZE] = {};

	assert_non_null(pma_query_via(data, &(ib_portid_t){ .lid = port->lid }, port->num, 0,
				      IB_GSI_PORT_COUNTERS, mad));
	return mad_get_field(data, 0, field);
}

static void ask_across_the_cable(const struct port *from, const struct port *to)
{
	ib_portid_t one_hop = { .drpath = { .cnt = 1, .p = { 0, from->num } } };
	struct ibmad_port *mad = open_mad(from);

	for (int i = 0; i < 5; i++) {
		assert_node_info_names(mad, self(), from);
		assert_node_info_names(mad, &one_hop, to);
		assert_node_info_names(mad, &(ib_portid_t){ .lid = to->lid }, to);
		assert_int_equal(counter_of(mad, to, IB_PC_PORT_SELECT_F), to->num);
	}
	mad_rpc_close_port(mad);
}

/* A completion credited to the wrong special QP would lose the request or its answer. */
CASE(qp0_and_qp1_of_each_port_answer_for_that_port, ANY_PAIR)
{
	ask_across_the_cable(near_port(), far_port());
	ask_across_the_cable(far_port(), near_port());
}

static uint64_t sysfs_counter(const struct port *port, const char *name)
{
	return atoll(read_text("%s/ports/%d/counters/%s", port->ctx->device->ibdev_path, port->num,
			       name));
}

CASE(performance_counters_count_traffic_and_reset, ANY_PAIR)
{
	const int bytes = MIB, packets = bytes / 2048, all_counters = 0xffff;
	struct pair pair = across_cable(SHAPE(.bytes = bytes), SHAPE(.bytes = bytes));
	uint64_t sent = sysfs_counter(near_port(), "port_xmit_data"), received;
	struct ibmad_port *mad = open_mad(near_port());
	uint8_t data[IB_MAD_SIZE] = {};

	post(pair.tx, IBV_WR_RDMA_WRITE, 0, bytes);
	expect(pair.tx->cq, 0, IBV_WC_SUCCESS);
	assert_in_range(sysfs_counter(near_port(), "port_xmit_data") - sent, bytes / 4, bytes / 2);

	assert_non_null(performance_reset_via(data, &(ib_portid_t){ .lid = far_port()->lid },
					      far_port()->num, all_counters, 0,
					      IB_GSI_PORT_COUNTERS, mad));
	assert_in_range(counter_of(mad, far_port(), IB_PC_RCV_PKTS_F), 0, packets / 2);
	/* On ib_arbel this is a 64-bit sum, which that reset leaves alone. */
	received = sysfs_counter(far_port(), "port_rcv_packets");
	post(pair.tx, IBV_WR_RDMA_WRITE, 0, bytes);
	expect(pair.tx->cq, 0, IBV_WC_SUCCESS);
	assert_in_range(counter_of(mad, far_port(), IB_PC_RCV_PKTS_F), packets, 2 * packets);
	assert_in_range(sysfs_counter(far_port(), "port_rcv_packets") - received, packets,
			2 * packets);
}

CASE(node_description_is_the_hosts, ANY_PAIR)
{
	const char *path = far_port()->ctx->device->ibdev_path;
	char *old = strdup(read_text("%s/node_desc", path));
	char seen[IB_SMP_DATA_SIZE] = {};

	assert_non_null(strstr(old, "InfiniHost"));
	write_text("the far end", "%s/node_desc", path);
	smp_query_via(seen, &(ib_portid_t){ .lid = far_port()->lid }, IB_ATTR_NODE_DESC, 0, 0,
		      open_mad(near_port()));
	write_text(old, "%s/node_desc", path);
	assert_string_equal(seen, "the far end");
}

static void set_port_field(const struct port *port, enum MAD_FIELDS field, uint32_t value)
{
	struct ibmad_port *mad = open_mad(port);
	uint8_t data[IB_SMP_DATA_SIZE] = {};

	assert_non_null(smp_query_via(data, self(), IB_ATTR_PORT_INFO, port->num, 0, mad));
	/* In these three, zero asks for no change. */
	mad_set_field(data, 0, IB_PORT_STATE_F, 0);
	mad_set_field(data, 0, IB_PORT_PHYS_STATE_F, 0);
	mad_set_field(data, 0, IB_PORT_CLIENT_REREG_F, 0);
	mad_set_field(data, 0, field, value);
	assert_non_null(smp_set_via(data, self(), IB_ATTR_PORT_INFO, port->num, 0, mad));
	mad_rpc_close_port(mad);
}

static void change_lid(struct port *port, uint16_t lid)
{
	set_port_field(port, IB_PORT_LID_F, lid);
	expect_port_event(port, IBV_EVENT_LID_CHANGE);
	assert_int_equal(port_attr(port).lid, lid);
	port->lid = lid;
}

CASE(new_lid_raises_an_event_and_takes_traffic, AS_MANAGER)
{
	uint16_t old = far_port()->lid;

	change_lid(far_port(), 0x1234);
	assert_carries_data(across_cable(SHAPE(), SHAPE()));
	ask_across_the_cable(far_port(), near_port());
	change_lid(far_port(), old);
}

CASE(request_to_register_again_raises_an_event, AS_MANAGER)
{
	set_port_field(far_port(), IB_PORT_CLIENT_REREG_F, 1);
	expect_port_event(far_port(), IBV_EVENT_CLIENT_REREGISTER);
}

static void set_second_pkey(struct port *port, uint16_t pkey)
{
	__be16 table[IB_SMP_DATA_SIZE / sizeof(__be16)] = { 0xffff, htobe16(pkey) }, seen;

	assert_non_null(smp_set_via(table, self(), IB_ATTR_PKEY_TBL, 0, 0, open_mad(port)));
	expect_port_event(port, IBV_EVENT_PKEY_CHANGE);
	assert_ok(ibv_query_pkey(port->ctx, port->num, 1, &seen));
	assert_int_equal(be16toh(seen), pkey);
}

static void use_second_pkey(struct end *end)
{
	set_state(end, IBV_QPS_SQD);
	assert_ok(ibv_modify_qp(end->qp, &(struct ibv_qp_attr){ .pkey_index = 1 },
				IBV_QP_PKEY_INDEX));
	set_state(end, IBV_QPS_RTS);
}

CASE(new_pkey_raises_an_event_and_partitions_traffic, AS_MANAGER)
{
	struct pair pair = across_cable(SHAPE(.type = IBV_QPT_UD), SHAPE(.type = IBV_QPT_UD));
	uint32_t refused = port_attr(far_port()).bad_pkey_cntr;

	set_second_pkey(near_port(), 0x8123);
	set_second_pkey(far_port(), 0x8123);
	use_second_pkey(pair.tx);
	post_receives(pair.rx, 0, 1);
	post(pair.tx, IBV_WR_SEND, 0, 8);
	expect(pair.tx->cq, 0, IBV_WC_SUCCESS);
	for (double since = now(); port_attr(far_port()).bad_pkey_cntr == refused;)
		keep_waiting(since, "the count of bad P_Keys to rise");
	assert_empty(pair.rx->cq);

	use_second_pkey(pair.rx);
	post(pair.tx, IBV_WR_SEND, 0, 8);
	expect(pair.rx->cq, 0, IBV_WC_SUCCESS);
	set_second_pkey(near_port(), 0);
	set_second_pkey(far_port(), 0);
}

/* Waits for one trap, and represses each that comes, as a manager would. */
static void expect_trap(int fd, int agent, uint32_t number)
{
	void *umad = umad_alloc(1, umad_size() + IB_MAD_SIZE);
	uint8_t *mad = umad_get_mad(umad), *notice = mad + IB_SMP_DATA_OFFS;

	do {
		int length = IB_MAD_SIZE;

		assert_int_equal(umad_recv(fd, umad, &length, PATIENCE_MS), agent);
		assert_int_equal(mad_get_field(notice, 0, IB_NOTICE_ISSUER_LID_F), far_port()->lid);
		mad_set_field(mad, 0, IB_MAD_METHOD_F, IB_MAD_METHOD_TRAP_REPRESS);
		assert_ok(umad_send(fd, agent, umad, IB_MAD_SIZE, 0, 0));
	} while (mad_get_field(notice, 0, IB_NOTICE_TRAP_NUMBER_F) != number);
}

/* The real manager holds the near port's traps, so the far port is made its own manager. */
CASE(traps_reach_the_subnet_manager, AS_MANAGER)
{
	struct pair pair = across_cable(SHAPE(.type = IBV_QPT_UD), SHAPE(.type = IBV_QPT_UD));
	long methods[16 / sizeof(long)] = { 1 << IB_MAD_METHOD_TRAP };
	struct port *port = far_port();
	int fd = umad_open_port(port->ctx->device->name, port->num);
	int agent = umad_register(fd, IB_SMI_CLASS, 1, 0, methods), issm;
	struct request req;
	char path[256];

	assert_in_range(agent, 0, UMAD_CA_MAX_AGENTS);
	set_port_field(port, IB_PORT_SMLID_F, port->lid);

	assert_ok(umad_get_issm_path(port->ctx->device->name, port->num, path, sizeof(path)));
	issm = open(path, O_RDWR);
	assert_true(port_attr(port).port_cap_flags & IBV_PORT_SM);
	expect_trap(fd, agent, TRAP_CAPABILITIES_CHANGED);
	close(issm);
	assert_false(port_attr(port).port_cap_flags & IBV_PORT_SM);
	expect_trap(fd, agent, TRAP_CAPABILITIES_CHANGED);

	post_receives(pair.rx, 0, 1);
	build(&req, pair.tx, IBV_WR_SEND, 0, 8);
	req.wr.wr.ud.remote_qkey++;
	submit(pair.tx, &req);
	expect_trap(fd, agent, TRAP_BAD_QKEY);
	set_port_field(port, IB_PORT_SMLID_F, near_port()->lid);
}

static void replug_cable(void)
{
	struct port *ports[] = { near_port(), far_port() };

	model("link %d.1 down", near_port()->card);
	for (size_t i = 0; i < ARRAY_SIZE(ports); i++) {
		expect_port_event(ports[i], IBV_EVENT_PORT_ERR);
		assert_int_equal(port_attr(ports[i]).state, IBV_PORT_DOWN);
	}
	model("link %d.1 up", near_port()->card);
	for (double since = now(); port_attr(near_port()).state == IBV_PORT_DOWN;)
		keep_waiting(since, "the link");
	signal_manager(SIGHUP);
	for (size_t i = 0; i < ARRAY_SIZE(ports); i++) {
		expect_port_event(ports[i], IBV_EVENT_PORT_ACTIVE);
		assert_int_equal(port_attr(ports[i]).state, IBV_PORT_ACTIVE);
	}
}

CASE(cable_pulled_and_replaced_raises_port_events, ANY_PAIR)
{
	struct pair pair = across_cable(SHAPE(), SHAPE());

	replug_cable();
	assert_carries_data(pair);
}

/* Needs a DDR link. The page's first word is its health, and two halfwords for each port follow. */
CASE(status_page_follows_the_rate_of_the_link, OUR_DRIVER | BY_NAME)
{
	enum { SDR = 1, SDR_OR_DDR = 3, GIDS = 2, RATE = 3 };
	struct port *port = near_port();
	uint16_t *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, port->ctx->cmd_fd,
			      getpagesize());

	assert_true(page != MAP_FAILED);
	assert_int_equal(page[GIDS], port_attr(port).gid_tbl_len);
	assert_int_equal(page[RATE], 8);
	set_port_field(port, IB_PORT_LINK_SPEED_ENABLED_F, SDR);
	replug_cable();
	assert_int_equal(page[RATE], 4);
	set_port_field(port, IB_PORT_LINK_SPEED_ENABLED_F, SDR_OR_DDR);
	replug_cable();
	assert_int_equal(page[RATE], 8);
	assert_ok(munmap(page, getpagesize()));
}
