// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opens the ports, checks who drives them, and keeps the list of objects that a case owns. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "fixture.h"

static struct ibv_device **devices;
static int device_count;

static struct owned {
	struct owned *older;
	enum kind kind;
	void *object;
} *newest;

double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static FILE *open_formatted(const char *mode, const char *format, va_list args)
{
	char path[PATH_MAX];
	FILE *file;

	vsnprintf(path, sizeof(path), format, args);
	file = fopen(path, mode);
	if (!file)
		die("%s: %m", path);
	return file;
}

const char *read_text(const char *format, ...)
{
	static char line[256];
	va_list args;
	FILE *file;

	va_start(args, format);
	file = open_formatted("r", format, args);
	va_end(args);
	assert_non_null(fgets(line, sizeof(line), file));
	fclose(file);
	line[strcspn(line, "\n")] = 0;
	return line;
}

void write_text(const char *text, const char *format, ...)
{
	va_list args;
	FILE *file;

	va_start(args, format);
	file = open_formatted("w", format, args);
	va_end(args);
	fputs(text, file);
	assert_ok(fclose(file));
}

static void await_tick(void)
{
	struct timespec before, after;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &before);
	do {
		usleep(500);
		clock_gettime(CLOCK_MONOTONIC_COARSE, &after);
	} while (after.tv_nsec == before.tv_nsec);
}

unsigned long counter(const char *name)
{
	const char *device = near_port()->ctx->device->ibdev_path;

	/*
	 * The core answers from its cache until jiffies have passed the lifespan, even one of 0.
	 * The coarse clock moves just after them, so its first step may belong to the last read.
	 */
	write_text("0", "%s/ports/1/hw_counters/lifespan", device);
	await_tick();
	await_tick();
	return atol(read_text("%s/ports/1/hw_counters/%s", device, name));
}

const char *lab_setting(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		die("%s is not set: this program runs in a lab guest", name);
	return value;
}

bool on_our_driver(void)
{
	return !strcmp(lab_setting("ARBEL_LAB_DRIVER"), "arbel");
}

bool on_our_provider(void)
{
	return !strcmp(lab_setting("ARBEL_LAB_PROVIDER"), "arbel");
}

unsigned int pci_device_id(void)
{
	return strtol(read_text("%s/device/device", devices[0]->ibdev_path), NULL, 16);
}

bool on_sinai(void)
{
	return pci_device_id() == SINAI_PCI_ID;
}

bool in_tavor_mode(void)
{
	return pci_device_id() == COMPAT_PCI_ID || pci_device_id() == TAVOR_PCI_ID;
}

/* The lab lists the model's card numbers in the order of their PCI addresses. */
static int by_pci_address(const void *a, const void *b)
{
	struct ibv_device *const *first = a, *const *second = b;
	char one[PATH_MAX], other[PATH_MAX];

	assert_non_null(realpath((*first)->ibdev_path, one));
	assert_non_null(realpath((*second)->ibdev_path, other));
	return strcmp(one, other);
}

void find_devices(void)
{
	devices = ibv_get_device_list(&device_count);
	if (!device_count)
		die("no RDMA device");
	qsort(devices, device_count, sizeof(*devices), by_pci_address);
}

int card_count(void)
{
	return device_count;
}

int card_number(int device)
{
	char *next = (char *)lab_setting("ARBEL_MODEL_CARDS");
	int card = strtol(next, &next, 10);

	while (device--)
		card = strtol(next + 1, &next, 10);
	return card;
}

static void assert_expected_pair(struct ibv_context *ctx)
{
	const char *provider = on_our_provider() ? "/libarbel-rdmav" : "/libmthca-rdmav";
	char link[PATH_MAX], module[PATH_MAX];
	Dl_info code;

	snprintf(link, sizeof(link), "%s/device/driver/module", ctx->device->ibdev_path);
	assert_non_null(realpath(link, module));
	assert_string_equal(basename(module), on_our_driver() ? "ib_arbel" : "ib_mthca");

	assert_true(dladdr(ctx->ops.post_send, &code));
	if (!strstr(code.dli_fname, provider))
		die("the provider is %s, not %s", code.dli_fname, provider + 1);
}

struct ibv_port_attr port_attr(const struct port *port)
{
	struct ibv_port_attr attr;

	assert_ok(ibv_query_port(port->ctx, port->num, &attr));
	return attr;
}

struct ibv_device_attr device_attr(const struct port *port)
{
	struct ibv_device_attr attr;

	assert_ok(ibv_query_device(port->ctx, &attr));
	return attr;
}

static struct port *open_port(struct port *port, int device, int num)
{
	if (port->ctx)
		return port;

	assert_in_range(device, 0, device_count - 1);
	port->ctx = own(KIND_CONTEXT, ibv_open_device(devices[device]));
	assert_expected_pair(port->ctx);
	port->pd = own(KIND_PD, ibv_alloc_pd(port->ctx));
	port->num = num;
	port->card = card_number(device);
	port->lid = port_attr(port).lid;
	assert_ok(ibv_query_gid(port->ctx, num, 0, &port->gid));
	return port;
}

struct port *near_port(void)
{
	static struct port near;

	return open_port(&near, 0, 1);
}

struct port *far_port(void)
{
	static struct port far;

	if (far.ctx)
		return &far;
	return card_count() > 1 ? open_port(&far, 1, 1) : open_port(&far, 0, 2);
}

void *own(enum kind kind, void *object)
{
	struct owned *entry;

	if (!object)
		die("cannot create an object of kind %d: %m", kind);
	entry = malloc(sizeof(*entry));
	*entry = (struct owned){ newest, kind, object };
	newest = entry;
	return object;
}

static int destroy_as(enum kind kind, void *object)
{
	switch (kind) {
	case KIND_CONTEXT:
		return ibv_close_device(object);
	case KIND_PD:
		return ibv_dealloc_pd(object);
	case KIND_TD:
		return ibv_dealloc_td(object);
	case KIND_MR:
		return ibv_dereg_mr(object);
	case KIND_MW:
		return ibv_dealloc_mw(object);
	case KIND_CHANNEL:
		return ibv_destroy_comp_channel(object);
	case KIND_CQ:
		return ibv_destroy_cq(object);
	case KIND_SRQ:
		return ibv_destroy_srq(object);
	case KIND_QP:
		return ibv_destroy_qp(object);
	case KIND_AH:
		return ibv_destroy_ah(object);
	}
	return EINVAL;
}

void destroy(void *object)
{
	struct owned **link = &newest, *entry;
	int err;

	while (*link && (*link)->object != object)
		link = &(*link)->older;
	entry = *link;
	assert_non_null(entry);
	*link = entry->older;
	err = destroy_as(entry->kind, object);
	if (err)
		die("cannot free an object of kind %d: %s", entry->kind, strerror(err));
	free(entry);
}

static long pinned_kib(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long kib = -1;

	while (fgets(line, sizeof(line), status))
		if (sscanf(line, "VmPin: %ld", &kib) == 1)
			break;
	fclose(status);
	return kib;
}

void destroy_everything(void)
{
	while (newest)
		destroy(newest->object);
	assert_int_equal(pinned_kib(), 0);
}

void *new_memory(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	assert_ptr_not_equal(memory, MAP_FAILED);
	return memory;
}

struct ibv_mr *new_region(struct ibv_pd *pd, size_t bytes, int rights)
{
	return own(KIND_MR, ibv_reg_mr(pd, new_memory(bytes), bytes, rights));
}

struct ibv_comp_channel *new_channel(struct port *port)
{
	return own(KIND_CHANNEL, ibv_create_comp_channel(port->ctx));
}

struct ibv_cq *new_cq(struct port *port, int entries)
{
	return own(KIND_CQ, ibv_create_cq(port->ctx, entries, NULL, NULL, 0));
}

struct ibv_cq *new_event_cq(struct port *port, int entries, int vector)
{
	return own(KIND_CQ, ibv_create_cq(port->ctx, entries, port, new_channel(port), vector));
}

struct ibv_cq_ex *new_cq_ex(struct port *port, struct ibv_cq_init_attr_ex init)
{
	return own(KIND_CQ, ibv_create_cq_ex(port->ctx, &init));
}

struct ibv_srq *new_srq(struct port *port, int depth, int sges)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = depth, .max_sge = sges } };

	return own(KIND_SRQ, ibv_create_srq(port->pd, &init));
}
