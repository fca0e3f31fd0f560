/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A listening Unix socket, with a thread for each client that it serves at once. */
#ifndef MODEL_UTIL_SERVER_H
#define MODEL_UTIL_SERVER_H

#include <stdbool.h>
#include <stddef.h>

struct server;

/* Clients past @clients wait for their turn. NULL with errno set on failure. */
struct server *server_start(const char *path, unsigned int clients,
			    void (*serve)(int fd, void *ctx), void *ctx);
/* Hangs up on the clients, waits for @serve to return, and removes the socket. */
void server_stop(struct server *server);
bool server_send(int fd, const void *data, size_t len);

#endif
