// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds the IPoIB interfaces of a card. */
#include <net/if.h>
#include <net/if_arp.h>

#include "arbelctl.h"

static unsigned long attribute(const char *interface, const char *name)
{
	char text[WORD];

	return strtoul(sysfs_read(text, "class/net/%s/%s", interface, name), NULL, 0);
}

/* A child interface is not below the card in sysfs, but its link is one that is. 0 for no port. */
static unsigned int port_of(const char *interface, const glob_t *parents)
{
	if (attribute(interface, "type") != ARPHRD_INFINIBAND)
		return 0;
	for (size_t i = 0; i < parents->gl_pathc; i++) {
		const char *parent = basename(parents->gl_pathv[i]);

		if (attribute(parent, "ifindex") == attribute(interface, "iflink"))
			return attribute(parent, "dev_port") + 1;
	}
	return 0;
}

size_t find_interfaces(const struct card *card, struct interface **interfaces)
{
	glob_t parents, all;
	size_t count = 0;

	sysfs_glob(&parents, CARD_DIR "/net/*", card->address);
	*interfaces = resize_array(NULL, sysfs_glob(&all, "class/net/*"), sizeof(**interfaces));
	for (size_t i = 0; i < all.gl_pathc; i++) {
		const char *name = basename(all.gl_pathv[i]);
		struct interface interface = { .port = port_of(name, &parents) };

		if (!interface.port)
			continue;
		snprintf(interface.name, sizeof(interface.name), "%s", name);
		interface.up = attribute(name, "flags") & IFF_UP;
		interface.carrier = attribute(name, "carrier");
		(*interfaces)[count++] = interface;
	}
	globfree(&all);
	globfree(&parents);
	return count;
}
