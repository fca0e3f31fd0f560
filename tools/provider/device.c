// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which cards the provider takes, and when it leaves them to libmthca. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#include "provider.h"

#define TAKE_TAVOR "module/ib_arbel/parameters/take_tavor"

/*
 * ib_arbel reports its driver ID, and libibverbs then asks providers that list it first. ib_mthca
 * hides its ID, so there the PCI IDs and the order of loading decide.
 */
static const struct verbs_match_ent cards[] = {
	VERBS_DRIVER_ID(RDMA_DRIVER_MTHCA),
	VERBS_PCI_MATCH(0x15b3, 0x5a44, TAKE_TAVOR),
	VERBS_PCI_MATCH(0x15b3, 0x6278, TAKE_TAVOR),
	VERBS_PCI_MATCH(0x15b3, 0x6282, NULL),
	VERBS_PCI_MATCH(0x15b3, 0x6274, NULL),
	VERBS_PCI_MATCH(0x15b3, 0x5e8c, NULL),
	VERBS_PCI_MATCH(0x1867, 0x5a44, TAKE_TAVOR),
	VERBS_PCI_MATCH(0x1867, 0x6278, TAKE_TAVOR),
	VERBS_PCI_MATCH(0x1867, 0x6282, NULL),
	VERBS_PCI_MATCH(0x1867, 0x6274, NULL),
	VERBS_PCI_MATCH(0x1867, 0x5e8c, NULL),
	{}
};

/* What ARBEL_PROVIDER may say. */
static const char *const ours[] = { "", "on", "1", "yes", "true", "arbel", "libarbel", NULL };
static const char *const stock[] = {
	"off", "0", "no", "false", "mthca", "libmthca", "stock", NULL
};

static bool is_one_of(const char *word, const char *const *words)
{
	while (*words && strcasecmp(word, *words))
		words++;
	return *words;
}

static bool is_wanted(void)
{
	static atomic_bool warned;
	const char *choice = secure_getenv("ARBEL_PROVIDER") ?: "";

	if (is_one_of(choice, stock))
		return false;
	if (!is_one_of(choice, ours) && !atomic_exchange(&warned, true))
		fprintf(stderr, "libarbel: ignoring ARBEL_PROVIDER=\"%s\": %s\n", choice,
			"use \"on\", or \"off\" for libmthca");
	return true;
}

/*
 * The structures that libibverbs shares with providers change from release to release, and their
 * ABI number does not always change with them. Only the file's name tells the release:
 * libibverbs.so.1.MINOR.RELEASE.PATCH.
 */
const char *arbel_provider_mismatch(void)
{
	static char reason[PATH_MAX + 64];
	char path[PATH_MAX];
	Dl_info library;
	int release;

	if (!dladdr(verbs_set_ops, &library) || !realpath(library.dli_fname, path))
		return "it cannot find the file of libibverbs, to learn its release";
	if (sscanf(basename(path), "libibverbs.so.1.%*d.%d", &release) == 1 &&
	    release == RDMA_CORE_RELEASE)
		return NULL;
	snprintf(reason, sizeof(reason), "it was built for rdma-core %d, but %s is loaded",
		 RDMA_CORE_RELEASE, path);
	return reason;
}

static bool fits_libibverbs(void)
{
	static atomic_bool warned;
	const char *reason = arbel_provider_mismatch();

	if (reason && !atomic_exchange(&warned, true))
		fprintf(stderr, "libarbel: leaving the card to libmthca until rebuilt: %s\n",
			reason);
	return !reason;
}

/* An owner who keeps a card with ib_mthca by a parameter of ib_arbel keeps libmthca too. */
static bool is_declined(const struct verbs_match_ent *card)
{
	char value[8];

	return card->driver_data &&
	       ibv_read_sysfs_file(ibv_get_sysfs_path(), card->driver_data, value,
				   sizeof(value)) > 0 && value[0] == 'N';
}

static bool match_device(struct verbs_sysfs_dev *device)
{
	return device->match && is_wanted() && !is_declined(device->match) && fits_libibverbs();
}

static struct verbs_device *alloc_device(struct verbs_sysfs_dev *sysfs)
{
	return calloc(1, sizeof(struct verbs_device));
}

static void uninit_device(struct verbs_device *device)
{
	free(device);
}

static const struct verbs_device_ops arbel_device_ops = {
	.name = "arbel",
	.match_min_abi_version = ARBEL_UVERBS_ABI_VERSION,
	.match_max_abi_version = ARBEL_UVERBS_ABI_VERSION,
	.match_table = cards,
	.match_device = match_device,
	.alloc_device = alloc_device,
	.uninit_device = uninit_device,
	.alloc_context = arbel_alloc_context,
};

PROVIDER_DRIVER(arbel, arbel_device_ops);
