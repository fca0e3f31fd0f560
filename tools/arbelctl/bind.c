// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* arbelctl bind and unbind: moves cards between the two drivers, and starts one that is down. */
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "arbelctl.h"
#include "resources.h"

#define MAX_USERS_SHOWN	8
#define FIRST_ORDINARY_QP 2

struct users {
	char names[MAX_USERS_SHOWN][2 * WORD];
	size_t count;
	bool more, process, interface;
};

static __printf(2, 3) void add_user(struct users *users, const char *format, ...)
{
	char name[sizeof(*users->names)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	for (size_t i = 0; i < users->count; i++)
		if (!strcmp(users->names[i], name))
			return;
	if (users->count < MAX_USERS_SHOWN)
		strcpy(users->names[users->count++], name);
	else
		users->more = true;
}

static bool is_among(dev_t number, const glob_t *nodes)
{
	char wanted[WORD], text[WORD];

	snprintf(wanted, sizeof(wanted), "%u:%u", major(number), minor(number));
	for (size_t i = 0; i < nodes->gl_pathc; i++)
		if (!strcmp(read_line(text, nodes->gl_pathv[i]), wanted))
			return true;
	return false;
}

/* By their open files, because a subnet manager has no resource of its own. */
static void find_processes(const struct card *card, struct users *users)
{
	glob_t nodes, files;

	sysfs_glob(&nodes, CARD_DIR "/infiniband_*/*/dev", card->address);
	glob("/proc/[0-9]*/fd/*", 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		unsigned int pid = atoi(files.gl_pathv[i] + strlen("/proc/"));
		struct statx file;
		char name[WORD];

		/* Without asking its server: the file may be on a mount that hangs. */
		if (statx(AT_FDCWD, files.gl_pathv[i], AT_STATX_DONT_SYNC, STATX_TYPE, &file) ||
		    !S_ISCHR(file.stx_mode) ||
		    !is_among(makedev(file.stx_rdev_major, file.stx_rdev_minor), &nodes))
			continue;
		add_user(users, "%s (process %u)", process_name(name, pid), pid);
		users->process = true;
	}
	globfree(&files);
	globfree(&nodes);
}

static void find_networks(const struct card *card, struct users *users)
{
	struct interface *interfaces;
	size_t count = find_interfaces(card, &interfaces);

	for (size_t i = 0; i < count; i++) {
		if (interfaces[i].up) {
			add_user(users, "%s (up)", interfaces[i].name);
			users->interface = true;
		}
	}
	free(interfaces);
}

/* Mounts, targets, and IPoIB in another namespace. An interface that is down has a QP in reset. */
static void visit_qp(const struct resource *qp, void *data)
{
	const char *module = resource_text(qp, RDMA_NLDEV_ATTR_RES_KERN_NAME);
	struct users *users = data;

	if (module && resource_number(qp, RDMA_NLDEV_ATTR_RES_LQPN) >= FIRST_ORDINARY_QP &&
	    resource_number(qp, RDMA_NLDEV_ATTR_RES_STATE) != IBV_QPS_RESET &&
	    !(users->interface && !strcmp(module, "ib_ipoib")))
		add_user(users, "%s (kernel)", module);
}

static bool may_release(const struct card *card, bool force)
{
	struct users users = {};
	const char *error = NULL;

	if (!card_driver_is(card, OUR_DRIVER) && !card_driver_is(card, STOCK_DRIVER))
		add_user(&users, "the driver %s", card->driver);
	if (card->elsewhere)
		add_user(&users, "another network namespace");
	if (card_state_is(card, "stopping"))
		add_user(&users, "whatever holds up its removal (dmesg names it)");
	find_processes(card, &users);
	find_networks(card, &users);
	if (card_is_ready(card))
		error = list_resources(card->device, RESOURCE_QP, visit_qp, &users);
	if (error)
		add_user(&users, "whoever has its QPs, which cannot be listed (%s)", error);
	if (!users.count)
		return true;

	fprintf(stderr, "arbelctl: %s is in use by ", card->address);
	for (size_t i = 0; i < users.count; i++)
		fprintf(stderr, "%s%s", i ? ", " : "", users.names[i]);
	fprintf(stderr, "%s; %s\n", users.more ? " and others" : "",
		!force ? "stop that first, or use --force" :
		users.process && card_driver_is(card, STOCK_DRIVER) ?
			STOCK_DRIVER " may wait for those processes to exit" : "switching anyway");
	return force;
}

static bool load_module(const char *driver)
{
	char command[WORD];

	snprintf(command, sizeof(command), WITH_SBIN "modprobe %s", driver);
	if (sysfs_count("bus/pci/drivers/%s", driver) || !system(command))
		return true;
	warnx("%s does not load; see: arbelctl status", driver);
	return false;
}

static void repeat_logged_error(const struct card *card)
{
	char error[LINE];

	if (last_logged(card, error) == LOGGED_ERROR)
		warnx(OUR_DRIVER " logged: %s", error);
}

/* If the new driver refuses the card, the old one gets it again, or else ib_mthca does. */
static bool hand_over(struct card *card, const char *driver)
{
	struct card before = *card;
	const char *fallback = *before.driver ? before.driver : STOCK_DRIVER;
	int error;

	error = *card->driver ?
		sysfs_write(card->address, CARD_DIR "/driver/unbind", card->address) : 0;
	if (error) {
		warnx("%s does not let go of %s: %s", card->driver, card->address, strerror(error));
		return false;
	}
	error = sysfs_write(card->address, "bus/pci/drivers/%s/bind", driver);
	if (error && strcmp(fallback, driver) && (*before.driver || has_stock_driver()) &&
	    load_module(fallback))
		sysfs_write(card->address, "bus/pci/drivers/%s/bind", fallback);
	card_refresh(card);
	if (error)
		warnx("%s did not take %s (%s; dmesg says more); it now has %s", driver,
		      card->address, strerror(error), *card->driver ? card->driver : "no driver");
	if (error && !strcmp(driver, OUR_DRIVER))
		repeat_logged_error(card);
	return !error;
}

/* Unlike a new probe, this keeps the card's name and its record of resets. */
static bool revive(const struct card *card)
{
	int error = sysfs_write("running", CARD_DIR "/state", card->address);

	if (error) {
		warnx("%s does not start (%s); see: arbelctl status", card->address,
		      strerror(error));
		repeat_logged_error(card);
	} else {
		printf("%s was down, and now runs again\n", card->address);
	}
	return !error;
}

static bool move(struct card *card, const char *driver, bool force)
{
	bool held = card_driver_is(card, driver);
	char owner[WORD];

	if (held && !card_state_is(card, "down")) {
		printf("%s already has %s%s\n", card->address, driver,
		       card->elsewhere ? ", and is in another network namespace" :
		       card_is_restarting(card) ? ", which is restarting it" : "");
		return true;
	}
	if (geteuid()) {
		warnx("only root can %s", held ? "start a card" : "switch a card's driver");
		return false;
	}
	if (held)
		return revive(card);
	if (card_is_reserved(card, driver, owner)) {
		warnx("%s is reserved for %s; free it: " FREE_CARD, card->address, owner,
		      card->address);
		return false;
	}
	if ((*card->driver && !may_release(card, force)) || !load_module(driver))
		return false;
	if (!strcmp(driver, OUR_DRIVER) && card_is_declined(card)) {
		warnx("take_tavor=0 leaves %s to %s; to allow this: echo 1 >/sys/%s",
		      card->address, STOCK_DRIVER, TAKE_TAVOR);
		return false;
	}

	/* A driver takes the cards that have none as it loads. */
	card_refresh(card);
	if (!card_driver_is(card, driver) && !hand_over(card, driver))
		return false;
	printf("%s now has %s\n", card->address, driver);
	return true;
}

/* A card that is passed through to a guest is nobody's idea of "all". */
static bool is_among_all(const struct card *card)
{
	return card->chip->mode != RECOVERY && !card_is_declined(card) &&
	       (!*card->driver || !strncmp(card->driver, "ib_", 3));
}

static int move_all(const struct request *request, const char *driver)
{
	int status = EXIT_SUCCESS;

	/* The caller may be logged in through the card, which must not be left with no driver. */
	signal(SIGHUP, SIG_IGN);
	signal(SIGINT, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);

	for (struct card *card = request->cards; card < request->cards + request->count; card++) {
		card_refresh(card);
		if (!request->all)
			card_require_firmware(card);
		if (request->all && !is_among_all(card))
			continue;
		if (!move(card, driver, request->force))
			status = EXIT_FAILURE;
	}
	return status;
}

int run_bind(const struct request *request)
{
	bool any = !request->all;

	for (size_t i = 0; i < request->count; i++)
		any |= is_among_all(&request->cards[i]);
	if (!any)
		errx(EXIT_FAILURE, "no card here is one that " OUR_DRIVER
		     " can take; see: arbelctl status");
	return move_all(request, OUR_DRIVER);
}

int run_unbind(const struct request *request)
{
	if (request->count && !has_stock_driver())
		errx(EXIT_FAILURE, "this kernel has no " STOCK_DRIVER " to give a card to");
	return move_all(request, STOCK_DRIVER);
}
