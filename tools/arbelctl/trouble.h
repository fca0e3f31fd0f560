/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The usual troubles. A check adds those that it recognises to a card's facts, with remedies. */
#ifndef ARBELCTL_TROUBLE_H
#define ARBELCTL_TROUBLE_H

#include "arbelctl.h"
#include "json.h"

/* Each takes the card's PCI address. */
#define READ_THE_LOG	"dmesg | grep '" OUR_DRIVER " %s'"
#define BIND		"arbelctl bind %s"

/* For a change to a module's options. */
#define THEN_REBOOT	"run update-initramfs -u or dracut --force, and reboot"

#define RAISE_MEMLOCK \
	"put the lines \"* - memlock unlimited\" and \"root - memlock unlimited\" in " \
	"/etc/security/limits.d/rdma.conf and log in again; give a service LimitMEMLOCK=infinity"

/* trouble.c. A remedy is a further step for the last trouble. The manual lists every @id. */
__printf(3, 4) void add_trouble(struct json_object *facts, const char *id, const char *format, ...);
__printf(2, 3) void add_remedy(struct json_object *facts, const char *format, ...);
void show_troubles(struct json_object *facts);

/* trouble_card.c. check_bus() returns whether a driver could reach the card. */
void check_firmware(struct json_object *facts, const struct card *card);
bool check_bus(struct json_object *facts, const struct card *card);
void check_state(struct json_object *facts, const struct card *card);
void check_resets(struct json_object *facts, const struct card *card);

/* trouble_module.c, trouble_options.c, trouble_ports.c */
void check_module(struct json_object *facts, const struct card *card);
void check_stock_options(struct json_object *facts);
void check_ports(struct json_object *facts, const struct card *card);

/* trouble_verbs.c */
void check_provider(struct json_object *facts, const struct card *card, int open_error);
void check_memlock(struct json_object *facts);

/* Whether a port's cap_mask says that a subnet manager runs on it. */
static inline bool says_is_sm(const char *cap_mask)
{
	return strtoul(cap_mask, NULL, 16) & IBV_PORT_SM;
}

#endif
