// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * In a guest: pings ADDRESS so many times, or streams so many MiB to it over TCP, and has counter.c
 * count the traffic alone. The address belongs to another network namespace of the same guest.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/ip_icmp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counter.h"

#define PING_BYTES	64
#define WRITE_BYTES	(128 << 10)

static struct sockaddr_in far = { .sin_family = AF_INET };
static char buffer[WRITE_BYTES];

static void ping(size_t count)
{
	int fd = socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP);
	struct timeval patience = { .tv_sec = 30 };
	char request[PING_BYTES] = { ICMP_ECHO };

	if (connect(fd, (struct sockaddr *)&far, sizeof(far)) ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)))
		err(1, "cannot open a socket for pings");
	counter_start();
	while (count--)
		if (write(fd, request, PING_BYTES) != PING_BYTES ||
		    read(fd, buffer, sizeof(buffer)) != PING_BYTES)
			err(1, "no echo");
	counter_stop();
}

static void receive(int fd, size_t bytes)
{
	while (bytes) {
		ssize_t got = read(fd, buffer, sizeof(buffer));

		if (got <= 0)
			errx(1, "the stream ended %zu bytes early", bytes);
		bytes -= got;
	}
	counter_stop();
}

static void stream(const char *namespace, size_t bytes)
{
	int sender = socket(AF_INET, SOCK_STREAM, 0), listener, status;
	struct sockaddr *address = (struct sockaddr *)&far;
	socklen_t length = sizeof(far);
	pid_t receiver;

	if (setns(open(namespace, O_RDONLY), CLONE_NEWNET))
		err(1, "%s", namespace);
	listener = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, address, length) || listen(listener, 1) ||
	    getsockname(listener, address, &length) || connect(sender, address, length))
		err(1, "cannot connect");
	receiver = fork();
	if (receiver < 0)
		err(1, "fork");
	if (!receiver) {
		close(sender);
		receive(accept(listener, NULL, NULL), bytes);
		return;
	}

	close(listener);
	counter_start();
	for (size_t sent = 0; sent < bytes; sent += WRITE_BYTES)
		if (write(sender, buffer, WRITE_BYTES) != WRITE_BYTES)
			err(1, "cannot send");
	if (waitpid(receiver, &status, 0) < 0 || status)
		errx(1, "the receiver failed");
}

int main(int argc, char **argv)
{
	size_t count = argc == 5 && inet_aton(argv[2], &far.sin_addr) ? atoi(argv[4]) : 0;

	if (count && !strcmp(argv[3], "ping"))
		ping(count);
	else if (count && !strcmp(argv[3], "stream"))
		stream(argv[1], count << 20);
	else
		errx(2, "usage: %s NAMESPACE ADDRESS ping|stream COUNT", argv[0]);
	return 0;
}
