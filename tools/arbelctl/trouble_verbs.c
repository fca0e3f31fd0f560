// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Why a program would not get the card, our provider, or enough locked memory. */
#include <dlfcn.h>
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "trouble.h"

#define LOW_MEMLOCK	(256 << 20)
#define PROVIDER_CONFIG	"/etc/libibverbs.d/arbel.driver"

/* Why the provider takes no card although it has loaded, or NULL. */
static const char *ask_provider(void *library)
{
	const char *(*mismatch)(void);

	mismatch = dlsym(library, "arbel_provider_mismatch");
	return mismatch ? mismatch() : NULL;
}

/* libibverbs loads "PREFIX-rdmavN.so", where N is the number of its private interface. */
static bool check_provider_files(struct json_object *facts, const char *prefix)
{
	char pattern[1024], symbol[WORD];
	const char *mismatch;
	void *library = NULL;
	glob_t found;
	bool any;

	snprintf(pattern, sizeof(pattern), "%s-rdmav*.so", prefix);
	any = !glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && !library; i++) {
		const char *file = found.gl_pathv[i];

		snprintf(symbol, sizeof(symbol), "verbs_register_driver_%d",
			 atoi(strrchr(file, 'v') + 1));
		/* libibverbs has loaded it by now, if it could. */
		if (dlsym(RTLD_DEFAULT, symbol))
			library = dlopen(file, RTLD_NOW | RTLD_NOLOAD);
	}
	mismatch = library ? ask_provider(library) : NULL;
	if (mismatch)
		add_trouble(facts, "provider_mismatch",
			    "the provider " OUR_PROVIDER " declines the card: %s", mismatch);
	else if (any && !library)
		add_trouble(facts, "provider_mismatch",
			    "the provider %s does not match the installed libibverbs",
			    found.gl_pathv[0]);
	if (mismatch || (any && !library))
		add_remedy(facts, "build Arbel again (make deb, make rpm or make), and install it");
	globfree(&found);
	return any;
}

/* Looks where libibverbs does, and returns whether our provider is there. */
static bool find_provider(struct json_object *facts)
{
	char *list = strdupa(secure_getenv("RDMAV_DRIVERS") ?: "");
	char line[WORD], *name;

	while ((name = strsep(&list, ":;")))
		if (!strcmp(basename(name), OUR_PROVIDER) && check_provider_files(facts, name))
			return true;
	name = strchr(read_line(line, PROVIDER_CONFIG), '/');
	return name && check_provider_files(facts, name);
}

/* Returns whether the card has a file in /dev that this user may open. */
static bool check_device_file(struct json_object *facts, const struct card *card)
{
	char path[LINE] = "";
	glob_t found;

	if (sysfs_glob(&found, CARD_DIR "/infiniband_verbs/*", card->address))
		snprintf(path, sizeof(path), "/dev/infiniband/%s", basename(found.gl_pathv[0]));
	globfree(&found);

	if (!*path) {
		add_trouble(facts, "no_uverbs",
			    "ib_uverbs is not loaded, so no program can use the card");
		add_remedy(facts, "modprobe ib_uverbs");
	} else if (access(path, F_OK)) {
		add_trouble(facts, "cannot_open", "there is no %s", path);
		add_remedy(facts, "give a container that device; on a host, run: udevadm trigger");
	} else if (access(path, R_OK | W_OK)) {
		add_trouble(facts, "cannot_open", "this user may not open %s", path);
		add_remedy(facts, "install rdma-core, whose udev rules open it to all");
		add_remedy(facts, "or, until the card is next reset: chmod a+rw %s", path);
	} else {
		return true;
	}
	return false;
}

void check_provider(struct json_object *facts, const struct card *card, int open_error)
{
	if (text_is(facts, "provider", OUR_PROVIDER) || !check_device_file(facts, card))
		return;
	if (open_error && open_error != ENODEV) {
		add_trouble(facts, "cannot_open", "the device does not open: %s",
			    strerror(open_error));
		add_remedy(facts, "check ulimit -l, and any cgroup's limits on the device");
	} else if (!find_provider(facts) && card_driver_is(card, OUR_DRIVER)) {
		add_trouble(facts, "provider_missing",
			    "the provider " OUR_PROVIDER " is not installed");
		add_remedy(facts, "install arbel-provider, or run make install");
	}
}

void check_memlock(struct json_object *facts)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur >= LOW_MEMLOCK)
		return;
	add_trouble(facts, "low_memlock",
		    "the memlock limit lets an ordinary user register only %llu KiB",
		    (unsigned long long)limit.rlim_cur >> 10);
	add_remedy(facts, RAISE_MEMLOCK);
}
