// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Binds and unbinds cards, watches their devices come and go, and stands in for opensm. */
#include <glob.h>
#include <limits.h>
#include <net/if.h>
#include <sys/stat.h>

#include <infiniband/mad.h>

#include "card.h"

enum { LINK_INIT = 2, LINK_ARMED, LINK_ACTIVE };

static glob_t cards;
static bool managed;

const char *pci_name(int card)
{
	return basename(cards.gl_pathv[card]);
}

uint64_t card_stat(int card, const char *key)
{
	return model_stat(&(struct port){ .card = card }, key);
}

static unsigned long inode_of(int card, const char *folder)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), CARD_FILE("%s"), pci_name(card), folder);
	return stat(path, &status) ? 0 : status.st_ino;
}

unsigned long card_life(int card)
{
	return inode_of(card, "infiniband_verbs");
}

/* The core makes a device's nodes one by one, and announces it to its consumers in any order. */
static bool has_all_nodes(void)
{
	char pattern[PATH_MAX];
	glob_t nodes;
	size_t count;

	snprintf(pattern, sizeof(pattern),
		 CARD_FILE("{infiniband_mad/umad,infiniband_verbs/,net/}*"), pci_name(0));
	glob(pattern, GLOB_BRACE, NULL, &nodes);
	count = nodes.gl_pathc;
	globfree(&nodes);
	/* One for verbs, and two for each port. Only a lone card has two ports. */
	return count == (cards.gl_pathc == 1 ? 5 : 3);
}

void await_new_life(unsigned long life)
{
	await(card_life(0) && card_life(0) != life && has_all_nodes());
	find_devices();
}

int bind_card(int card)
{
	return try_write(DRIVER_FOLDER "/bind", pci_name(card));
}

void unbind_card(int card)
{
	assert_ok(try_write(DRIVER_FOLDER "/unbind", pci_name(card)));
}

static void raise_port(const struct port *port, int lid, unsigned int state)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS };
	uint8_t info[IB_SMP_DATA_SIZE] = {};
	struct ibmad_port *mad;

	await(port_attr(port).state >= IBV_PORT_INIT);
	if (port_attr(port).state >= state)
		return;
	mad = mad_rpc_open_port(port->ctx->device->name, port->num, classes, ARRAY_SIZE(classes));
	assert_non_null(mad);
	assert_non_null(smp_query_via(info, &(ib_portid_t){}, IB_ATTR_PORT_INFO, port->num,
				      PATIENCE_MS, mad));
	mad_set_field(info, 0, IB_PORT_LID_F, lid);
	mad_set_field(info, 0, IB_PORT_STATE_F, state);
	mad_set_field(info, 0, IB_PORT_PHYS_STATE_F, 0);
	assert_non_null(smp_set_via(info, &(ib_portid_t){}, IB_ATTR_PORT_INFO, port->num,
				    PATIENCE_MS, mad));
	mad_rpc_close_port(mad);
}

/* With no manager the card gets no command that a test did not cause, and returns sooner. */
static void raise_ports(void)
{
	for (int state = LINK_ARMED; state <= LINK_ACTIVE; state++) {
		raise_port(near_port(), 1, state);
		raise_port(far_port(), 2, state);
	}
}

bool has_manager(void)
{
	return managed;
}

void restart_manager(void)
{
	shell("while pid=$(pidof opensm); do kill -KILL $pid; sleep 0.1; done; "
	      "ip link set ib1 up && lab-connect");
}

void activate_ports(void)
{
	/* opensm does not outlive the device that it runs on. */
	if (managed)
		restart_manager();
	else
		in_child(raise_ports, 0);
}

void restart_card(void)
{
	unbind_card(0);
	assert_ok(bind_card(0));
	find_devices();
	activate_ports();
}

void unload_consumers(void)
{
	shell("rmmod ib_ipoib rdma_ucm rdma_cm ib_cm");
}

void load_consumers(void)
{
	shell("modprobe -a rdma_ucm ib_ipoib");
}

static bool is_active(const char *port)
{
	return !strcmp(read_text("%s/state", port), "4: ACTIVE");
}

void survey_cards(void)
{
	glob_t ports;

	assert_ok(glob(DRIVER_FOLDER "/0000:*", 0, NULL, &cards));
	assert_ok(glob("/sys/class/infiniband/*/ports/*", 0, NULL, &ports));
	managed = strtol(read_text("/sys/class/net/ib0/flags"), NULL, 16) & IFF_UP;
	find_devices();
	if (!is_active(ports.gl_pathv[0]) || !is_active(ports.gl_pathv[1]))
		activate_ports();
	globfree(&ports);
}

int eq_number(const char *role)
{
	return atoi(strstr(model("eqs 0"), role) + strlen(role) + 1);
}

int completion_eq(void)
{
	return eq_number("async") - 1;
}
