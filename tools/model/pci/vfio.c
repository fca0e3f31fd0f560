// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The vfio-user protocol, version 0.0, as QEMU's docs/interop/vfio-user.rst specifies it.
 *
 * Writes to a BAR are posted to the worker. Every other command runs there while we wait. The card
 * reaches only memory that the client shares as a file: it never asks for DMA by message.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <linux/vfio.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "firmware/firmware.h"
#include "pci/bar.h"
#include "pci/bus.h"
#include "pci/vfio.h"
#include "util/engine.h"
#include "util/server.h"

#define MAX_FDS		16
#define MAX_DATA	PCI_CONFIG_SIZE
#define MAX_FILES	64
#define MAX_MULTI	256		/* QEMU joins at most 200 writes */
#define PROMISED_MAPS	65535		/* QEMU refuses a larger promise, but maps more */
#define PAGE_BYTES	4096
#define MAIN_MEMORY	(64 << 20)	/* no ROM or video memory is this large */

#define HEADER_TYPE	0x0f
#define HEADER_REPLY	0x01
#define HEADER_NO_REPLY	0x10
#define HEADER_ERROR	0x20

#define DMA_MAP_READ	0x1
#define DMA_MAP_WRITE	0x2
#define DMA_MAP_MMAP	0x4
#define DMA_MAP_FILE_IO	0x8

enum command {
	COMMAND_VERSION = 1,
	COMMAND_DMA_MAP,
	COMMAND_DMA_UNMAP,
	COMMAND_DEVICE_INFO,
	COMMAND_REGION_INFO,
	COMMAND_REGION_IO_FDS,
	COMMAND_IRQ_INFO,
	COMMAND_SET_IRQS,
	COMMAND_REGION_READ,
	COMMAND_REGION_WRITE,
	COMMAND_RESET = 13,
	COMMAND_WRITE_MULTI = 15,
};

struct header {
	u16 id;
	u16 command;
	u32 size;
	u32 flags;
	u32 error;
};

struct access {
	u64 offset;
	u32 region;
	u32 count;
};

union payload {
	struct {
		u16 major, minor;
		char json[MAX_DATA];
	} version;
	struct map_request {
		u32 argsz, flags;
		u64 offset, address, size;
	} map;
	struct unmap_request {
		u32 argsz, flags;
		u64 address, size;
	} unmap;
	struct device_query {
		u32 argsz, flags, regions, irqs;
	} device;
	struct vfio_region_info region;
	struct io_fds_query {
		u32 argsz, flags, index, count;
	} io_fds;
	struct vfio_irq_info irq;
	struct {
		u32 argsz, flags, index, start, count;
		u8 data[CARD_MSIX_VECTORS];
	} irqs;
	struct {
		struct access at;
		u8 data[MAX_DATA];
	} io;
	struct {
		u64 count;
		struct {
			struct access at;
			u8 data[8];
		} writes[MAX_MULTI];
	} multi;
};

#define UP_TO(member)	offsetof(union payload, member)

/* Mapped once and whole, so that an IOMMU's many small windows cost no mmap() each. */
struct memory_file {
	struct stat status;
	bool writable;
	u8 *memory;
};

struct session {
	struct bus *bus;
	int fd;
	bool negotiated;
	u32 memory_bar_size;	/* as the client was told */
	u32 config_size;
	struct memory_file files[MAX_FILES];
	unsigned int file_count;

	/* The current command, which its handler turns into the reply */
	struct {
		struct header header;
		union payload body;
	} message;
	size_t len;
	size_t reply_len;
	int fds[MAX_FDS];
	unsigned int fd_count;
	int error;
};

static void offer(json_object *ours, json_object *theirs, const char *name, json_object *value)
{
	if (!json_object_object_get_ex(theirs, name, NULL) ||
	    json_object_object_add(ours, name, value))
		json_object_put(value);
}

static int version(struct session *s, union payload *p)
{
	size_t json_len = s->len - UP_TO(version.json);
	json_object *proposal = NULL, *theirs, *ours;

	if (s->negotiated || json_len > sizeof(p->version.json))
		return EINVAL;
	if (p->version.major)
		return ENOTSUP;
	if (json_len) {
		if (!p->version.json[json_len - 1])
			proposal = json_tokener_parse(p->version.json);
		if (!proposal)
			return EINVAL;
	}
	ours = json_object_new_object();
	if (!ours) {
		json_object_put(proposal);
		return ENOMEM;
	}
	theirs = json_object_object_get(proposal, "capabilities");
	offer(ours, theirs, "max_msg_fds", json_object_new_int(MAX_FDS));
	offer(ours, theirs, "max_data_xfer_size", json_object_new_int(MAX_DATA));
	offer(ours, theirs, "max_dma_maps", json_object_new_int(PROMISED_MAPS));
	offer(ours, theirs, "pgsizes", json_object_new_int(PAGE_BYTES));
	offer(ours, theirs, "write_multiple", json_object_new_boolean(true));

	p->version.minor = 0;
	s->reply_len = UP_TO(version.json) + 1 +
		       snprintf(p->version.json, sizeof(p->version.json), "{\"capabilities\":%s}",
				json_object_to_json_string(ours));
	json_object_put(ours);
	json_object_put(proposal);
	s->negotiated = true;
	return 0;
}

/* NULL with errno set on failure. */
static struct memory_file *map_file(struct session *s, int fd)
{
	struct memory_file file = { .writable = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR };

	if (fstat(fd, &file.status))
		return NULL;
	for (struct memory_file *known = s->files; known < s->files + s->file_count; known++)
		if (known->status.st_dev == file.status.st_dev &&
		    known->status.st_ino == file.status.st_ino &&
		    known->status.st_size == file.status.st_size &&
		    known->writable == file.writable)
			return known;
	if (s->file_count == MAX_FILES) {
		errno = ENOSPC;
		return NULL;
	}
	file.memory = mmap(NULL, file.status.st_size, PROT_READ | (file.writable ? PROT_WRITE : 0),
			   MAP_SHARED, fd, 0);
	if (file.memory == MAP_FAILED)
		return NULL;
	s->files[s->file_count] = file;
	return &s->files[s->file_count++];
}

static int map(struct session *s, union payload *p)
{
	struct dma_window window = {
		.first = p->map.address,
		.last = p->map.address + p->map.size - 1,
	};
	struct memory_file *file;

	if (!p->map.size || s->fd_count > 1 || p->map.flags >= 2 * DMA_MAP_FILE_IO)
		return EINVAL;
	if (!s->fd_count) {
		if (p->map.flags & (DMA_MAP_MMAP | DMA_MAP_FILE_IO))
			return EINVAL;
		/* QEMU announces ROMs and video memory this way. The card cannot reach them. */
		if (p->map.size >= MAIN_MEMORY)
			warnx("guest memory is out of reach: use memory-backend-memfd,share=on");
		return dma_add(&s->bus->dma, &window);
	}
	if (p->map.flags & DMA_MAP_FILE_IO)
		return ENOTSUP;

	file = map_file(s, s->fds[0]);
	if (!file)
		return errno;
	if (p->map.offset > (u64)file->status.st_size ||
	    p->map.size > file->status.st_size - p->map.offset)
		return EINVAL;
	window.memory = file->memory + p->map.offset;
	window.readable = p->map.flags & DMA_MAP_READ;
	window.writable = p->map.flags & DMA_MAP_WRITE;
	return window.writable && !file->writable ? EACCES : dma_add(&s->bus->dma, &window);
}

static int unmap(struct session *s, union payload *p)
{
	s->reply_len = sizeof(p->unmap);
	if (p->unmap.flags || !p->unmap.size)
		return EINVAL;
	return dma_remove(&s->bus->dma, p->unmap.address, p->unmap.address + p->unmap.size - 1);
}

/* Each query starts with the room that the client has for its reply, and gets its size there. */
static int reply_to_query(struct session *s, u32 *argsz, size_t size)
{
	if (*argsz < size)
		return EINVAL;
	*argsz = size;
	s->reply_len = size;
	return 0;
}

static int device_info(struct session *s, union payload *p)
{
	p->device.flags = VFIO_DEVICE_FLAGS_PCI | VFIO_DEVICE_FLAGS_RESET;
	p->device.regions = VFIO_PCI_NUM_REGIONS;
	p->device.irqs = VFIO_PCI_NUM_IRQS;
	return reply_to_query(s, &p->device.argsz, sizeof(p->device));
}

static u32 region_size(const struct session *s, u32 region)
{
	switch (region) {
	case CARD_BAR_REGS:
		return CARD_REGS_SIZE;
	case CARD_BAR_UAR:
		return CARD_UAR_SIZE;
	case CARD_BAR_MEMORY:
		return s->memory_bar_size;
	case VFIO_PCI_CONFIG_REGION_INDEX:
		return s->config_size;
	default:
		return 0;
	}
}

static int region_info(struct session *s, union payload *p)
{
	struct vfio_region_info *info = &p->region;

	if (info->index >= VFIO_PCI_NUM_REGIONS)
		return EINVAL;
	s->memory_bar_size = card_memory_bar_size(s->bus->card);
	info->size = region_size(s, info->index);
	info->flags = info->size ? VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE : 0;
	info->cap_offset = 0;
	info->offset = 0;
	return reply_to_query(s, &info->argsz, sizeof(*info));
}

/* A doorbell carries data, which an ioeventfd would lose. */
static int region_io_fds(struct session *s, union payload *p)
{
	if (p->io_fds.index >= VFIO_PCI_NUM_REGIONS || p->io_fds.flags || p->io_fds.count)
		return EINVAL;
	return reply_to_query(s, &p->io_fds.argsz, sizeof(p->io_fds));
}

static const struct irq_type {
	u32 first;
	u32 count;
	u32 flags;
} irq_types[VFIO_PCI_NUM_IRQS] = {
	[VFIO_PCI_INTX_IRQ_INDEX] = {
		BUS_IRQ_INTX, 1,
		VFIO_IRQ_INFO_EVENTFD | VFIO_IRQ_INFO_MASKABLE | VFIO_IRQ_INFO_AUTOMASKED
	},
	[VFIO_PCI_MSI_IRQ_INDEX] = { 0, CARD_MSIX_VECTORS, VFIO_IRQ_INFO_EVENTFD },
	[VFIO_PCI_MSIX_IRQ_INDEX] = { 0, CARD_MSIX_VECTORS, VFIO_IRQ_INFO_EVENTFD },
	[VFIO_PCI_ERR_IRQ_INDEX] = { BUS_IRQ_ERROR, 1, VFIO_IRQ_INFO_EVENTFD },
};

static int irq_info(struct session *s, union payload *p)
{
	if (p->irq.index >= VFIO_PCI_NUM_IRQS)
		return EINVAL;
	p->irq.count = irq_types[p->irq.index].count;
	p->irq.flags = irq_types[p->irq.index].flags;
	return reply_to_query(s, &p->irq.argsz, sizeof(p->irq));
}

/* Without eventfds, takes away those that the range had. */
static int set_irq_fds(struct session *s, u32 first, u32 count)
{
	if (s->fd_count && s->fd_count != count)
		return EINVAL;
	for (u32 i = 0; i < count; i++)
		bus_set_irq_fd(s->bus, first + i, s->fd_count ? s->fds[i] : -1);
	s->fd_count = 0;
	return 0;
}

static int set_irqs(struct session *s, union payload *p)
{
	u32 data = p->irqs.flags & VFIO_IRQ_SET_DATA_TYPE_MASK, action = p->irqs.flags & ~data;
	u32 start = p->irqs.start, count = p->irqs.count;
	bool trigger = action == VFIO_IRQ_SET_ACTION_TRIGGER;
	const struct irq_type *type;

	if (p->irqs.index >= VFIO_PCI_NUM_IRQS || __builtin_popcount(data) != 1 ||
	    __builtin_popcount(action) != 1 || action & ~VFIO_IRQ_SET_ACTION_TYPE_MASK)
		return EINVAL;
	type = &irq_types[p->irqs.index];
	if (start > type->count || count > type->count - start ||
	    (data != VFIO_IRQ_SET_DATA_EVENTFD && s->fd_count) ||
	    (data == VFIO_IRQ_SET_DATA_BOOL && s->len < UP_TO(irqs.data) + count))
		return EINVAL;

	if (data == VFIO_IRQ_SET_DATA_NONE && !start && !count)
		return set_irq_fds(s, type->first, type->count);
	if (data == VFIO_IRQ_SET_DATA_EVENTFD)
		return trigger ? set_irq_fds(s, type->first + start, count) : ENOTSUP;
	if (!trigger && !(type->flags & VFIO_IRQ_INFO_MASKABLE))
		return EINVAL;
	for (u32 i = 0; i < count; i++) {
		if (data == VFIO_IRQ_SET_DATA_BOOL && !p->irqs.data[i])
			continue;
		if (trigger)
			bus_trigger_irq(s->bus, type->first + start + i);
		else
			bus_mask_intx(s->bus, action == VFIO_IRQ_SET_ACTION_MASK);
	}
	return 0;
}

static bool access_is_valid(const struct session *s, const struct access *at, size_t most)
{
	u32 size = region_size(s, at->region);

	return at->count <= most && at->offset < size && at->count <= size - at->offset;
}

static int region_read(struct session *s, union payload *p)
{
	const struct access *at = &p->io.at;

	if (!access_is_valid(s, at, MAX_DATA))
		return EINVAL;
	if (at->region == VFIO_PCI_CONFIG_REGION_INDEX)
		bus_config_read(s->bus, at->offset, p->io.data, at->count);
	else
		card_read(s->bus->card, at->region, at->offset, p->io.data, at->count);
	s->reply_len = sizeof(*at) + at->count;
	return 0;
}

struct write_call {
	struct bus *bus;
	const struct access *at;
	const u8 *data;
};

static void write_on_worker(void *arg)
{
	const struct write_call *call = arg;
	const struct access *at = call->at;

	if (at->region == VFIO_PCI_CONFIG_REGION_INDEX)
		bus_config_write(call->bus, at->offset, call->data, at->count);
	else
		card_write(call->bus->card, at->region, at->offset, call->data, at->count);
}

static void write_region(struct bus *bus, const struct access *at, const u8 *data)
{
	if (at->region != VFIO_PCI_CONFIG_REGION_INDEX && at->count <= sizeof(u64))
		card_post_write(bus->card, at->region, at->offset, data, at->count);
	else
		engine_call(bus->engine, write_on_worker, &(struct write_call){ bus, at, data });
}

static int region_write(struct session *s, union payload *p)
{
	if (!access_is_valid(s, &p->io.at, MIN(s->len - UP_TO(io.data), MAX_DATA)))
		return EINVAL;
	write_region(s->bus, &p->io.at, p->io.data);
	s->reply_len = sizeof(p->io.at);
	return 0;
}

static int write_multi(struct session *s, union payload *p)
{
	if (p->multi.count > (s->len - UP_TO(multi.writes)) / sizeof(p->multi.writes[0]))
		return EINVAL;
	for (u64 i = 0; i < p->multi.count; i++)
		if (!access_is_valid(s, &p->multi.writes[i].at, sizeof(p->multi.writes[i].data)))
			return EINVAL;
	for (u64 i = 0; i < p->multi.count; i++)
		write_region(s->bus, &p->multi.writes[i].at, p->multi.writes[i].data);
	s->reply_len = sizeof(p->multi.count);
	return 0;
}

static int reset(struct session *s, union payload *p)
{
	bus_reset(s->bus);
	return 0;
}

static const struct handler {
	int (*run)(struct session *s, union payload *p);
	size_t least;		/* bytes of payload */
	bool on_worker;
} handlers[] = {
	[COMMAND_VERSION]	= { version, UP_TO(version.json), false },
	[COMMAND_DMA_MAP]	= { map, sizeof(struct map_request), true },
	[COMMAND_DMA_UNMAP]	= { unmap, sizeof(struct unmap_request), true },
	[COMMAND_DEVICE_INFO]	= { device_info, sizeof(struct device_query), false },
	[COMMAND_REGION_INFO]	= { region_info, sizeof(struct vfio_region_info), true },
	[COMMAND_REGION_IO_FDS]	= { region_io_fds, sizeof(struct io_fds_query), false },
	[COMMAND_IRQ_INFO]	= { irq_info, sizeof(struct vfio_irq_info), false },
	[COMMAND_SET_IRQS]	= { set_irqs, UP_TO(irqs.data), true },
	[COMMAND_REGION_READ]	= { region_read, UP_TO(io.data), true },
	[COMMAND_REGION_WRITE]	= { region_write, UP_TO(io.data), false },
	[COMMAND_RESET]		= { reset, 0, true },
	[COMMAND_WRITE_MULTI]	= { write_multi, UP_TO(multi.writes), false },
};

static void run_handler(void *arg)
{
	struct session *s = arg;

	s->error = handlers[s->message.header.command].run(s, &s->message.body);
}

static void dispatch(struct session *s)
{
	u16 command = s->message.header.command;

	s->reply_len = 0;
	if (command >= ARRAY_SIZE(handlers) || !handlers[command].run)
		s->error = ENOTSUP;
	else if (s->len < handlers[command].least ||
		 (!s->negotiated && command != COMMAND_VERSION))
		s->error = EINVAL;
	else if (handlers[command].on_worker)
		engine_call(s->bus->engine, run_handler, s);
	else
		run_handler(s);
}

/* Files past MAX_FDS in one message are cut off by the kernel, and end the session. */
static bool receive_bytes(struct session *s, void *to, size_t len)
{
	for (struct iovec iov = { to, len }; iov.iov_len;) {
		union {
			struct cmsghdr header;
			char bytes[CMSG_SPACE(sizeof(s->fds))];
		} control;
		struct msghdr msg = {
			.msg_iov = &iov,
			.msg_iovlen = 1,
			.msg_control = &control,
			.msg_controllen = CMSG_LEN((MAX_FDS - s->fd_count) * sizeof(int)),
		};
		ssize_t got = recvmsg(s->fd, &msg, MSG_CMSG_CLOEXEC);
		struct cmsghdr *cmsg;

		if (got <= 0)
			return false;
		cmsg = CMSG_FIRSTHDR(&msg);
		if (cmsg && cmsg->cmsg_level == SOL_SOCKET && cmsg->cmsg_type == SCM_RIGHTS) {
			size_t bytes = cmsg->cmsg_len - CMSG_LEN(0);

			memcpy(s->fds + s->fd_count, CMSG_DATA(cmsg), bytes);
			s->fd_count += bytes / sizeof(int);
		}
		if (msg.msg_flags & MSG_CTRUNC)
			return false;
		iov.iov_base = (char *)iov.iov_base + got;
		iov.iov_len -= got;
	}
	return true;
}

static bool receive(struct session *s)
{
	struct header *header = &s->message.header;

	if (!receive_bytes(s, header, sizeof(*header)))
		return false;
	if (header->flags & HEADER_TYPE || header->size < sizeof(*header) ||
	    header->size > sizeof(s->message)) {
		warnx("hanging up on a client that does not speak vfio-user");
		return false;
	}
	s->len = header->size - sizeof(*header);
	return receive_bytes(s, &s->message.body, s->len);
}

static bool reply(struct session *s)
{
	struct header *header = &s->message.header;

	if (header->flags & HEADER_NO_REPLY)
		return true;
	header->flags = HEADER_REPLY | (s->error ? HEADER_ERROR : 0);
	header->error = s->error;
	header->size = sizeof(*header) + (s->error ? 0 : s->reply_len);
	return server_send(s->fd, &s->message, header->size);
}

static void close_fds(struct session *s)
{
	while (s->fd_count)
		close(s->fds[--s->fd_count]);
}

/*
 * The specification would keep the device's state for a client that comes back. But a card's state
 * lies in the memory that has just gone, and its peer must see the link drop.
 */
static void unplug(void *bus)
{
	bus_reset(bus);
	bus_detach(bus);
}

void vfio_serve(int fd, void *ctx)
{
	struct session s = { .bus = ctx, .fd = fd };

	s.config_size = pci_config_size(s.bus->config.chip);
	while (receive(&s)) {
		dispatch(&s);
		close_fds(&s);
		if (!reply(&s) || !s.negotiated)
			break;
	}
	close_fds(&s);
	engine_call(s.bus->engine, unplug, s.bus);
	for (unsigned int i = 0; i < s.file_count; i++)
		munmap(s.files[i].memory, s.files[i].status.st_size);
}
