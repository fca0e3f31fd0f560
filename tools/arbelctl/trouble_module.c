// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Why ib_arbel does not hold a card. */
#include <unistd.h>

#include "trouble.h"

#define SECURE_BOOT	"firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define DKMS_KEY	"/var/lib/dkms/mok.pub"
#define UBUNTU_DKMS_KEY	"/var/lib/shim-signed/mok/MOK.der"
#define ENROL		"mokutil --import %s, reboot, and confirm the key"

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

/* Returns whether something keeps the module from loading. */
static bool check_loading(struct json_object *facts)
{
	const char *key = access(UBUNTU_DKMS_KEY, F_OK) ? DKMS_KEY : UBUNTU_DKMS_KEY;
	bool is_signed;

	if (is_kept_out()) {
		add_trouble(facts, "module_blacklisted",
			    "the kernel's command line keeps " OUR_DRIVER " out");
		add_remedy(facts, "boot without module_blacklist=" OUR_DRIVER);
	} else if (!ask_modinfo(&is_signed)) {
		add_trouble(facts, "module_missing",
			    OUR_DRIVER " is not installed for this kernel");
		add_remedy(facts,
			   "install this kernel's headers and arbel-dkms, or run make install again");
	} else if (!wants_signed_modules()) {
		return false;
	} else if (is_signed) {
		add_trouble(facts, "module_key",
			    "ib_arbel is not loaded; Secure Boot refuses it unless its key is enrolled");
		add_remedy(facts, ENROL, key);
	} else {
		add_trouble(facts, "module_unsigned",
			    "ib_arbel is unsigned, and under Secure Boot this kernel refuses it");
		add_remedy(facts, "install arbel-dkms, which signs it; then " ENROL, key);
		add_remedy(facts, "or turn Secure Boot off");
	}
	return true;
}

/*
 * Returns whether the module, which is loaded, has given up on the card. Our udev rule then gives
 * the card to ib_mthca, and only the log tells that from the owner's choice.
 */
static bool check_probe(struct json_object *facts, const struct card *card)
{
	char error[LINE];
	enum logged logged = last_logged(card, error);

	if (logged == LOGGED_ERROR) {
		add_trouble(facts, "probe_failed",
			    OUR_DRIVER " could not start the card, and logged: %s", error);
		add_remedy(facts, "do as that says (for more, " READ_THE_LOG ")", card->address);
	} else if (logged == LOGGED_NOTHING && !*card->driver) {
		add_trouble(facts, "probe_failed",
			    OUR_DRIVER " is loaded, but has not taken the card");
		add_remedy(facts, "as root, see why and what to try with " READ_THE_LOG,
			   card->address);
	} else {
		return false;
	}
	add_remedy(facts, "then run: " BIND, card->address);
	return true;
}

void check_module(struct json_object *facts, const struct card *card)
{
	bool loaded = sysfs_count("module/" OUR_DRIVER);
	char owner[WORD];

	if (card_is_declined(card)) {
		add_trouble(facts, "tavor_declined",
			    "take_tavor=0 keeps " OUR_DRIVER " off this card");
		add_remedy(facts,
			   "remove that option from /etc/modprobe.d or the kernel's command line");
		add_remedy(facts, THEN_REBOOT);
	} else if (card_is_reserved(card, OUR_DRIVER, owner)) {
		add_trouble(facts, "not_bound", "the card is reserved for %s", owner);
		add_remedy(facts, FREE_CARD "; " BIND, card->address, card->address);
	} else if (loaded ? !check_probe(facts, card) : !check_loading(facts)) {
		add_trouble(facts, "not_bound", "%s holds the card",
			    *card->driver ? card->driver : "no driver");
		add_remedy(facts, BIND, card->address);
	}
}
