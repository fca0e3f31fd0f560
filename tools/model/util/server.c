// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Accepts clients on a Unix socket. The model handles no signal, so no call is interrupted. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "runtime/mutex.h"
#include "util/server.h"

struct seat {
	struct server *server;
	pthread_t thread;
	int fd;
};

struct server {
	struct sockaddr_un address;
	int fd;
	void (*serve)(int fd, void *ctx);
	void *ctx;
	struct rt_mutex lock;	/* guards stopping and the seats' fds */
	bool stopping;
	unsigned int count;
	struct seat seats[];
};

bool server_send(int fd, const void *data, size_t len)
{
	for (const char *at = data; len;) {
		ssize_t sent = send(fd, at, len, MSG_NOSIGNAL);

		if (sent < 0)
			return false;
		at += sent;
		len -= sent;
	}
	return true;
}

/* False once the server is stopping. */
static bool set_client(struct seat *seat, int fd)
{
	bool running;

	rt_mutex_lock(&seat->server->lock);
	running = !seat->server->stopping;
	seat->fd = running ? fd : -1;
	rt_mutex_unlock(&seat->server->lock);
	return running;
}

static void *run_seat(void *arg)
{
	struct seat *seat = arg;
	struct server *server = seat->server;

	while (set_client(seat, -1)) {
		int fd = accept4(server->fd, NULL, NULL, SOCK_CLOEXEC);

		if (fd < 0) {
			if (errno != EINVAL)	/* out of files or memory, rather than stopping */
				sleep(1);
			continue;
		}
		if (set_client(seat, fd))
			server->serve(fd, server->ctx);
		set_client(seat, -1);
		close(fd);
	}
	return NULL;
}

/* A socket that nobody listens on was left by a model that was killed. Anything else stays. */
static void remove_stale(const struct sockaddr_un *address)
{
	struct stat status;
	int fd;

	if (lstat(address->sun_path, &status) || !S_ISSOCK(status.st_mode))
		return;
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	if (connect(fd, (const struct sockaddr *)address, sizeof(*address)) &&
	    errno == ECONNREFUSED)
		unlink(address->sun_path);
	close(fd);
}

/* Whoever connects controls the cards of running guests, so only our own user may. */
static int bind_socket(struct sockaddr_un *address, const char *path)
{
	int fd;

	if (strlen(path) >= sizeof(address->sun_path)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	address->sun_family = AF_UNIX;
	memcpy(address->sun_path, path, strlen(path) + 1);
	remove_stale(address);
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 &&
	    (fchmod(fd, 0600) || bind(fd, (struct sockaddr *)address, sizeof(*address)))) {
		close(fd);
		return -1;
	}
	return fd;
}

struct server *server_start(const char *path, unsigned int clients,
			    void (*serve)(int fd, void *ctx), void *ctx)
{
	struct server *server = calloc(1, sizeof(*server) + clients * sizeof(struct seat));
	int error;

	if (!server)
		return NULL;
	server->fd = bind_socket(&server->address, path);
	if (server->fd < 0) {
		free(server);
		return NULL;
	}
	server->serve = serve;
	server->ctx = ctx;
	rt_mutex_init(&server->lock);

	error = listen(server->fd, SOMAXCONN) ? errno : 0;
	while (!error && server->count < clients) {
		struct seat *seat = &server->seats[server->count];

		seat->server = server;
		seat->fd = -1;
		error = pthread_create(&seat->thread, NULL, run_seat, seat);
		server->count += !error;
	}
	if (!error)
		return server;
	server_stop(server);
	errno = error;
	return NULL;
}

void server_stop(struct server *server)
{
	rt_mutex_lock(&server->lock);
	server->stopping = true;
	for (unsigned int i = 0; i < server->count; i++)
		if (server->seats[i].fd >= 0)
			shutdown(server->seats[i].fd, SHUT_RDWR);
	rt_mutex_unlock(&server->lock);

	shutdown(server->fd, SHUT_RDWR);
	for (unsigned int i = 0; i < server->count; i++)
		pthread_join(server->seats[i].thread, NULL);
	unlink(server->address.sun_path);
	close(server->fd);
	free(server);
}
