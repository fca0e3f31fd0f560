// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Fuzzes the model's two sockets. Bit 0 of the first byte picks the control socket, which gets the
 * rest, with high bytes spelt out as words. Otherwise the rest is cut into vfio-user messages, each
 * led by three bytes: its command, the length of its payload, and how to send it.
 */
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control/control.h"
#include "core/chip.h"
#include "core/rules.h"
#include "fabric/port.h"
#include "pci/bus.h"
#include "pci/vfio.h"

#define MAX_BYTES	4096
#define MAX_MESSAGES	24	/* so that the socket holds them all, and their replies */
#define MAX_WORDS	64
#define MEMORY_BYTES	0x10000

enum {
	SEND_FD_COUNT	= 0x03,
	SEND_EVENTFDS	= 0x04,
	SEND_RAW	= 0x08,
	SEND_NO_REPLY	= 0x10,
	SEND_NO_HEADER	= 0xe0,	/* all three bits */
};

static void send_message(int sock, u8 command, const void *payload, size_t len, u8 how, int fd)
{
	struct {
		u16 id, command;
		u32 size, flags, error;
	} header = { 0, command, sizeof(header) + len, how & SEND_NO_REPLY, 0 };
	struct iovec iov[] = {
		{ &header, (how & SEND_NO_HEADER) == SEND_NO_HEADER ? 0 : sizeof(header) },
		{ (void *)payload, len },
	};
	int fds[SEND_FD_COUNT] = { fd, fd, fd };
	size_t fd_bytes = (how & SEND_FD_COUNT) * sizeof(int);
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(fds))];
	} control = {};
	struct msghdr msg = {
		.msg_iov = iov,
		.msg_iovlen = ARRAY_SIZE(iov),
		.msg_control = &control,
		.msg_controllen = CMSG_SPACE(fd_bytes),
	};
	struct cmsghdr *cmsg = CMSG_FIRSTHDR(&msg);

	cmsg->cmsg_len = CMSG_LEN(fd_bytes);
	cmsg->cmsg_level = SOL_SOCKET;
	cmsg->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(cmsg), fds, fd_bytes);
	if (sendmsg(sock, &msg, 0) < 0)
		abort();
}

/* Most fields are small numbers or powers of two, so a byte can stand for a word. */
static u32 widen(u8 byte)
{
	if (byte < 0x80)
		return byte < 0x40 ? byte : 0;
	return BIT(byte % 32) - (byte >= 0xe0);
}

static void send_messages(int sock, const u8 *data, const u8 *end, bool greet)
{
	int memory = memfd_create("guest", 0), event = eventfd(0, EFD_NONBLOCK);

	if (ftruncate(memory, MEMORY_BYTES))
		abort();
	if (greet)
		send_message(sock, 1, "\0\0\0", 4, 0, -1);
	for (int count = 0; count < MAX_MESSAGES && end - data >= 3; count++) {
		size_t len = MIN(data[1] % MAX_WORDS, end - data - 3);
		int fd = data[2] & SEND_EVENTFDS ? event : memory;
		u32 words[MAX_WORDS];

		for (size_t i = 0; i < len; i++)
			words[i] = widen(data[3 + i]);
		if (data[2] & SEND_RAW)
			send_message(sock, data[0], data + 3, len, data[2], fd);
		else
			send_message(sock, data[0] % 16, words, 4 * len, data[2], fd);
		data += 3 + len;
	}
	close(memory);
	close(event);
}

static void send_lines(int sock, const u8 *data, const u8 *end)
{
	static const char *const words[] = {
		"\nviolations", "\nport 0.1", "\nlink 0.2", "\nloss 0.1", "\nstats 0", "\nget 0",
		"\nset 0", "\nexpect 0", "\ncq 0", "\neq 0", "\nfault 0", "\nfault 0 command any",
		"up", "down", "all", "next", "every", "percent", "after", "msix", "default", "fail",
		"late", "event", "storm", "remove", "clear", "catastrophic", "0", "1", "0x10",
		"18446744073709551615",
	};
	FILE *lines = fdopen(dup(sock), "w");

	for (; data < end; data++) {
		if (*data < 0x80)
			fputc(*data, lines);
		else
			fprintf(lines, "%s ", words[*data % ARRAY_SIZE(words)]);
	}
	fclose(lines);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct model model = { .cards = 1 };
	int pair[2];

	if (!size || size > MAX_BYTES)
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair))
		abort();
	model.engine = engine_create();
	model.slots[0] = bus_create(model.engine, 0, chip_find("arbel"));
	card_set_log(model.slots[0]->card, NULL);
	cable_connect(card_port(model.slots[0]->card, 1), card_port(model.slots[0]->card, 2));

	/* The sockets do not block, so a session ends when the input does. */
	if (data[0] & 1) {
		send_lines(pair[0], data + 1, data + size);
		control_serve(pair[1], &model);
	} else {
		send_messages(pair[0], data + 1, data + size, !(data[0] & 2));
		vfio_serve(pair[1], model.slots[0]);
	}

	engine_run(model.engine);
	bus_destroy(model.slots[0]);
	engine_destroy(model.engine);
	close(pair[0]);
	close(pair[1]);
	return 0;
}
