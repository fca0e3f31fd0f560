// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The usual troubles: how each is recognised, and its remedy. */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <unistd.h>

#include "status.h"

#define LOW_MEMLOCK	(256 << 20)
#define PROVIDER_CONFIG	"/etc/libibverbs.d/arbel.driver"
#define SECURE_BOOT	"firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define DKMS_KEY	"/var/lib/dkms/mok.pub"
#define UBUNTU_DKMS_KEY	"/var/lib/shim-signed/mok/MOK.der"

#define REBUILD		"build Arbel again (make deb, make rpm or make), and install it"

static __printf(4, 5) void add(struct json_object *facts, const char *id, const char *remedy,
			       const char *format, ...)
{
	struct json_object *trouble = append_object(json_object_object_get(facts, "troubles"));
	va_list arguments;
	char text[1024];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	set_text(trouble, "id", id);
	set_text(trouble, "trouble", text);
	set_text(trouble, "remedy", remedy);
}

static void check_firmware(struct json_object *facts, const struct chip *chip)
{
	const char *version = get_text(facts, "firmware");
	char remedy[2 * WORD];

	snprintf(remedy, sizeof(remedy),
		 "burn this board's firmware %s with an mstflint from before 2016, and power the machine off and on",
		 chip->last_firmware);
	if (chip->mode == RECOVERY)
		add(facts, "flash_recovery", remedy, "the card has found no firmware to run");
	else if (*version && strverscmp(version, chip->last_firmware) < 0)
		add(facts, "old_firmware", remedy, "firmware %s is old, and has known faults",
		    version);
}

static bool wants_signed_modules(void)
{
	unsigned char variable[5] = {};		/* four bytes of attributes, then the value */
	char text[WORD];
	glob_t found;
	FILE *file;

	file = sysfs_glob(&found, SECURE_BOOT) ? fopen(found.gl_pathv[0], "re") : NULL;
	globfree(&found);
	if (file) {
		if (fread(variable, sizeof(variable), 1, file) != 1)
			variable[4] = 0;
		fclose(file);
	}
	return variable[4] || *sysfs_read(text, "module/module/parameters/sig_enforce") == 'Y';
}

/* Returns whether the module is installed for this kernel. */
static bool ask_modinfo(bool *is_signed)
{
	FILE *output = popen(WITH_SBIN "modinfo -F signer " OUR_DRIVER " 2>&1", "r");
	int c;

	*is_signed = false;
	while (output && (c = fgetc(output)) != EOF)
		*is_signed |= c != '\n';
	return output && !pclose(output);
}

/* Whether module_blacklist= on the kernel's command line names our module. */
static bool is_kept_out(void)
{
	FILE *file = fopen("/proc/cmdline", "re");
	bool named = false;
	char word[1024];

	while (file && fscanf(file, "%1023s", word) == 1) {
		char *list = word, *name = strsep(&list, "=");

		if (strcmp(name, "module_blacklist") && strcmp(name, "module-blacklist"))
			continue;
		/* The last such word counts. */
		for (named = false; (name = strsep(&list, ","));)
			named |= !strcmp(name, OUR_DRIVER);
	}
	if (file)
		fclose(file);
	return named;
}

static void check_driver(struct json_object *facts, const struct card *card)
{
	bool loaded = sysfs_count("module/" OUR_DRIVER), is_signed = false;
	char remedy[2 * WORD];

	if (card_driver_is(card, OUR_DRIVER)) {
		if (!*card->device)
			add(facts, "card_stopped",
			    has_stock_driver() ? "see dmesg; then run arbelctl unbind and bind" :
			    "see dmesg; then run rmmod " OUR_DRIVER " and modprobe " OUR_DRIVER,
			    "the driver has stopped the card, or is resetting it");
	} else if (card_is_declined(card)) {
		add(facts, "tavor_declined",
		    "remove that option from /etc/modprobe.d or the kernel's command line, and reboot",
		    "take_tavor=0 keeps " OUR_DRIVER " off this card");
	} else if (!loaded && is_kept_out()) {
		add(facts, "module_blacklisted", "boot without module_blacklist=" OUR_DRIVER,
		    "the kernel's command line keeps " OUR_DRIVER " out");
	} else if (!loaded && !ask_modinfo(&is_signed)) {
		add(facts, "module_missing",
		    "install this kernel's headers and arbel-dkms, or run make install again",
		    OUR_DRIVER " is not installed for this kernel");
	} else if (!loaded && wants_signed_modules()) {
		snprintf(remedy, sizeof(remedy),
			 "%smokutil --import %s, reboot, and confirm the key%s",
			 is_signed ? "" : "install arbel-dkms, which signs it; then ",
			 access(UBUNTU_DKMS_KEY, F_OK) ? DKMS_KEY : UBUNTU_DKMS_KEY,
			 is_signed ? "" : "; or turn Secure Boot off");
		if (is_signed)
			add(facts, "module_key", remedy,
			    "ib_arbel is not loaded; Secure Boot refuses it unless its key is enrolled");
		else
			add(facts, "module_unsigned", remedy,
			    "ib_arbel is unsigned, and under Secure Boot this kernel refuses it");
	} else {
		snprintf(remedy, sizeof(remedy), "arbelctl bind %s", card->address);
		add(facts, "not_bound", remedy, "%s holds the card",
		    *card->driver ? card->driver : "no driver");
	}
}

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
		add(facts, "provider_mismatch", REBUILD,
		    "the provider " OUR_PROVIDER " declines the card: %s", mismatch);
	else if (any && !library)
		add(facts, "provider_mismatch", REBUILD,
		    "the provider %s does not match the installed libibverbs", found.gl_pathv[0]);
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

static void check_provider(struct json_object *facts, const struct card *card, int open_error)
{
	if (!sysfs_count(CARD_DIR "/infiniband_verbs/*", card->address))
		add(facts, "no_uverbs", "modprobe ib_uverbs",
		    "ib_uverbs is not loaded, so no program can use the card");
	else if (open_error && open_error != ENODEV)
		add(facts, "cannot_open", "check the modes in /dev/infiniband, and ulimit -l",
		    "the device does not open: %s", strerror(open_error));
	else if (strcmp(get_text(facts, "provider"), OUR_PROVIDER) &&
		 !find_provider(facts) && card_driver_is(card, OUR_DRIVER))
		add(facts, "provider_missing", "install arbel-provider, or run make install",
		    "the provider " OUR_PROVIDER " is not installed");
}

static void check_ports(struct json_object *facts, const struct card *card)
{
	bool umad = sysfs_count(CARD_DIR "/infiniband_mad/*", card->address), linked = false;
	struct json_object *port;

	for (size_t i = 0; (port = get_item(facts, "ports", i)); i++) {
		linked |= !!strcmp(get_text(port, "state"), "down");
		if (!strcmp(get_text(port, "state"), "init"))
			add(facts, "no_subnet_manager",
			    umad ? "start opensm on one machine of this fabric" :
				   "start opensm on one machine of this fabric; here, modprobe ib_umad first",
			    "port %zu has a link, but no subnet manager has set it up", i + 1);
	}
	if (!linked)
		add(facts, "no_link", "check the cable, and the driver at its other end",
		    "no port has a link");
}

static void check_memlock(struct json_object *facts)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_MEMLOCK, &limit) && limit.rlim_cur < LOW_MEMLOCK)
		add(facts, "low_memlock",
		    "put the lines \"* - memlock unlimited\" and \"root - memlock unlimited\" in /etc/security/limits.d/rdma.conf and log in again; give a service LimitMEMLOCK=infinity",
		    "the memlock limit lets an ordinary user register only %llu KiB",
		    (unsigned long long)limit.rlim_cur >> 10);
}

void add_troubles(struct json_object *facts, const struct card *card, int open_error)
{
	add_array(facts, "troubles");
	check_firmware(facts, card->chip);
	if (card->chip->mode != RECOVERY)
		check_driver(facts, card);
	if (!*card->device)
		return;
	check_provider(facts, card, open_error);
	check_ports(facts, card);
	check_memlock(facts);
}
