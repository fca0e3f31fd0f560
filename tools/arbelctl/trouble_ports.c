// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Ports that have no link, or that no subnet manager has set up. */
#include "trouble.h"

/* Each instance needs a log of its own. This takes the port's GUID twice. */
#define OPENSM "opensm --daemon --guid %s --log_file /var/log/opensm.%s.log"

/* Names a port of this host, on a card of any kind, on which a subnet manager runs. */
static bool find_manager(char where[LINE])
{
	char text[WORD], device[WORD];
	bool found = false;
	unsigned int port;
	glob_t masks;

	sysfs_glob(&masks, DEVICE_DIR "/ports/*/cap_mask", "*");
	for (size_t i = 0; i < masks.gl_pathc && !found; i++)
		found = says_is_sm(read_line(text, masks.gl_pathv[i])) &&
			sscanf(strstr(masks.gl_pathv[i], "class/infiniband/"),
			       "class/infiniband/%127[^/]/ports/%u", device, &port) == 2;
	globfree(&masks);
	if (found)
		snprintf(where, LINE, "%s port %u", device, port);
	return found;
}

/* The process ID of an opensm, or 0. */
static int find_opensm(void)
{
	FILE *output = popen(WITH_SBIN "pidof opensm 2>/dev/null", "r");
	int pid;

	if (!output || fscanf(output, "%d", &pid) != 1)
		pid = 0;
	if (output)
		pclose(output);
	return pid;
}

/* Says what is wrong, and returns what leads up to the command. */
static const char *explain_waiting(struct json_object *facts, struct json_object *port)
{
	const char *number = get_text(port, "port");
	char where[LINE];
	int pid;

	if (get_number(port, "is_sm")) {
		add_trouble(facts, "no_subnet_manager",
			    "the subnet manager that runs on port %s has not set it up", number);
		add_remedy(facts, "give it a minute, and then read its log in /var/log");
		return "restart its service, or end it and run";
	}
	if (find_manager(where)) {
		add_trouble(facts, "no_subnet_manager",
			    "port %s has a link, but the subnet manager on %s has not reached it",
			    number, where);
		return "each back-to-back cable is a subnet of its own, and needs one more manager";
	}
	pid = find_opensm();
	if (pid) {
		add_trouble(facts, "no_subnet_manager",
			    "port %s has a link, but opensm (process %d) is on no port, as after a reset",
			    number, pid);
		add_remedy(facts, "unless it has only just started, end it with kill -9 %d", pid);
		return "then restart its service, or run";
	}
	add_trouble(facts, "no_subnet_manager",
		    "port %s has a link, but no subnet manager has set it up", number);
	return "start one on any host of this port's subnet, which here would be";
}

void check_ports(struct json_object *facts, const struct card *card)
{
	bool umad = sysfs_count(CARD_DIR "/infiniband_mad/*", card->address), linked = false;
	struct json_object *port;

	for (size_t i = 0; (port = get_item(facts, "ports", i)); i++) {
		const char *guid = get_text(port, "guid");

		linked |= !text_is(port, "state", "down");
		if (text_is(port, "state", "init") || text_is(port, "state", "armed"))
			add_remedy(facts, "%s: %s" OPENSM, explain_waiting(facts, port),
				   umad ? "" : "modprobe ib_umad && ", guid, guid);
	}
	if (!linked) {
		add_trouble(facts, "no_link", "no port has a link");
		add_remedy(facts,
			   "check the cable, and that its other end has power and, if it is a card, a driver");
	}
}
