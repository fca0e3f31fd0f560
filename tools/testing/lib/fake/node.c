// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shows libibverbs a sysfs tree and uverbs nodes, by standing in for a few calls of libc. */
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "private.h"

#define REAL(name) ((typeof(name) *)dlsym(RTLD_NEXT, #name))

#define NODE_PREFIX "/dev/infiniband/uverbs"

static struct fake_file *files[MAX_FDS];
static char sysfs[PATH_MAX];
static pid_t sysfs_owner;

static bool is_node(const char *path)
{
	return !strncmp(path, NODE_PREFIX, strlen(NODE_PREFIX));
}

struct fake_file *fake_file(int fd)
{
	return fd >= 0 && fd < MAX_FDS ? files[fd] : NULL;
}

static const struct fake_family *family_of(unsigned int flags)
{
	return flags & FAKE_TAVOR ? &fake_tavor : &fake_memfree;
}

/* After the status page's first word, each port has the length of its GID table and its rate. */
static void describe_ports(struct fake_file *file, uint16_t rate)
{
	const uint16_t ports[] = { FAKE_GIDS, rate, FAKE_GIDS, rate };

	memcpy(file->status + 1, ports, sizeof(ports));
}

void fake_retrain(struct ibv_context *context, uint16_t rate)
{
	describe_ports(fake_file(context->cmd_fd), rate);
}

static unsigned int flags_of_next_open;

int open(const char *path, int flags, ...)
{
	const int pages = flags_of_next_open & FAKE_STOCK_KERNEL ? 1 : 2;
	mode_t mode = 0;
	va_list args;
	int fd;

	if (flags & (O_CREAT | O_TMPFILE)) {
		va_start(args, flags);
		mode = va_arg(args, mode_t);
		va_end(args);
	}
	if (!is_node(path))
		return REAL(open)(path, flags, mode);

	/* The file is the pages to map. It has no ioctls, so libibverbs uses write(). */
	fd = memfd_create("uverbs", MFD_CLOEXEC);
	fake_require(fd >= 0 && fd < MAX_FDS && !ftruncate(fd, pages * getpagesize()),
		     "too many files");
	files[fd] = calloc(1, sizeof(*files[fd]));
	fake_require(files[fd], "out of memory");
	files[fd]->flags = flags_of_next_open;
	files[fd]->family = family_of(flags_of_next_open);
	files[fd]->uar = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	fake_require(files[fd]->uar != MAP_FAILED, "out of memory");
	if (pages > 1) {
		files[fd]->status = files[fd]->uar + getpagesize() / sizeof(uint32_t);
		*files[fd]->status = 1;
		describe_ports(files[fd], FAKE_PORT_RATE);
	}
	return fd;
}

int close(int fd)
{
	if (fake_file(fd)) {
		if (files[fd]->watched)
			fake_watch(files[fd], NULL);
		munmap(files[fd]->uar, 2 * getpagesize());
		free(files[fd]);
		files[fd] = NULL;
	}
	return REAL(close)(fd);
}

int stat(const char *path, struct stat *st)
{
	return REAL(stat)(is_node(path) ? "/dev/null" : path, st);
}

ssize_t write(int fd, const void *data, size_t length)
{
	int err;

	if (!fake_file(fd))
		return REAL(write)(fd, data, length);
	err = fake_command(files[fd], data);
	if (!err)
		return length;
	errno = err;
	return -1;
}

int fstat(int fd, struct stat *st)
{
	return fake_file(fd) ? stat(NODE_PREFIX, st) : REAL(fstat)(fd, st);
}

/* Without netlink, libibverbs looks for devices in SYSFS_PATH alone. */
void *nl_socket_alloc(void);
void *nl_socket_alloc(void)
{
	return NULL;
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *ftw)
{
	return remove(path);
}

static void remove_sysfs(void)
{
	if (getpid() == sysfs_owner)
		nftw(sysfs, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Writes an attribute, making its folders. @format gives "path=value". */
static void __attribute__((format(printf, 1, 2))) put_attribute(const char *format, ...)
{
	char path[2 * PATH_MAX];
	int root = sprintf(path, "%s/", sysfs);
	va_list args;
	char *value;
	FILE *file;

	va_start(args, format);
	vsnprintf(path + root, sizeof(path) - root, format, args);
	va_end(args);
	value = strchr(path + root, '=');
	*value++ = '\0';

	for (char *slash = path + root; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	file = fopen(path, "w");
	if (!file || fprintf(file, "%s\n", value) < 0 || fclose(file))
		err(1, "%s", path);
}

static void make_sysfs(void)
{
	snprintf(sysfs, sizeof(sysfs), "%s/fake-sysfs-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	if (!mkdtemp(sysfs))
		err(1, "%s", sysfs);
	sysfs_owner = getpid();
	atexit(remove_sysfs);
	put_attribute("class/infiniband_verbs/abi_version=6");
	setenv("SYSFS_PATH", sysfs, 1);
	setenv("RDMAV_DRIVERS", FAKE_PROVIDER, 1);
}

/* Where the provider has mapped the first page of the node. */
static void *uar_of(int fd)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long start, offset, inode;
	char line[PATH_MAX];
	void *uar = NULL;
	struct stat node;

	if (!maps || REAL(fstat)(fd, &node))
		err(1, "fake card: cannot look for the UAR");
	while (fgets(line, sizeof(line), maps))
		if (sscanf(line, "%lx-%*x %*s %lx %*s %lu", &start, &offset, &inode) == 3 &&
		    strstr(line, "memfd:uverbs") && inode == node.st_ino && !offset &&
		    (void *)start != files[fd]->uar)
			uar = (void *)start;
	fclose(maps);
	fake_require(uar, "the provider has not mapped its UAR");
	return uar;
}

static struct ibv_context *plug_in(unsigned int flags, uint16_t vendor, uint16_t device)
{
	static unsigned int cards;
	struct ibv_context *context = NULL;
	unsigned int card = cards++;
	struct ibv_device **list;
	char name[32];

	if (!card)
		make_sysfs();
	snprintf(name, sizeof(name), "mthca%u", card);
	put_attribute("class/infiniband/%s/node_type=1: CA", name);
	put_attribute("class/infiniband/%s/device/modalias=pci:v%08Xd%08Xsv0", name,
		      vendor, device);
	put_attribute("class/infiniband_verbs/uverbs%u/ibdev=%s", card, name);
	put_attribute("class/infiniband_verbs/uverbs%u/abi_version=1", card);
	put_attribute("class/infiniband_verbs/uverbs%u/dev=0:0", card);

	/* A card goes to a provider when it is first listed. Ours is asked first. */
	list = ibv_get_device_list(NULL);
	flags_of_next_open = flags;
	for (int i = 0; list && list[i]; i++)
		if (!strcmp(ibv_get_device_name(list[i]), name))
			context = ibv_open_device(list[i]);
	fake_require(context, "no provider opens %s; is ibverbs-providers installed?", name);
	ibv_free_device_list(list);
	if (flags & FAKE_TAVOR && !(flags & FAKE_UNWATCHED))
		fake_watch(files[context->cmd_fd], uar_of(context->cmd_fd));
	return context;
}

static const char *provider_of(struct ibv_context *context)
{
	Dl_info info;

	fake_require(dladdr(context->ops.poll_cq, &info), "poll_cq is in no library");
	return basename(info.dli_fname);
}

struct ibv_context *fake_open(unsigned int flags)
{
	const char *wanted = flags & FAKE_STOCK_PROVIDER ? "libmthca" : "libarbel";
	struct ibv_context *context;

	setenv("ARBEL_PROVIDER", flags & FAKE_STOCK_PROVIDER ? "off" : "on", 1);
	context = plug_in(flags, 0x15b3, family_of(flags)->device);
	unsetenv("ARBEL_PROVIDER");
	fake_require(strstr(provider_of(context), wanted), "%s took the card, not %s",
		     provider_of(context), wanted);
	return context;
}

const char *fake_provider_for(uint16_t vendor, uint16_t device)
{
	unsigned int mode = device == 0x5a44 || device == 0x6278 ? FAKE_TAVOR : 0;
	struct ibv_context *context = plug_in(FAKE_STOCK_KERNEL | mode, vendor, device);
	const char *provider = provider_of(context);

	ibv_close_device(context);
	return provider;
}

void fake_set_parameter(const char *name, const char *value)
{
	put_attribute("module/ib_arbel/parameters/%s=%s", name, value);
}

void fake_unplug(struct ibv_context *context)
{
	struct fake_file *file = fake_file(context->cmd_fd);

	fake_enter();
	file->unplugged = true;
	if (file->status)
		__atomic_store_n(file->status, 0, __ATOMIC_RELEASE);
	fake_leave();
}

unsigned int fake_live_objects(struct ibv_context *context)
{
	unsigned int live;

	fake_enter();
	live = fake_file(context->cmd_fd)->live;
	fake_leave();
	return live;
}
