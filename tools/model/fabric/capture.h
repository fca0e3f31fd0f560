/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Writing packets to a pcap file. */
#ifndef MODEL_FABRIC_CAPTURE_H
#define MODEL_FABRIC_CAPTURE_H

#include "util/base.h"

struct capture;
struct packet;

/* The file ends with the last whole packet within @limit bytes. NULL with errno set on failure. */
struct capture *capture_open(const char *path, u64 limit);
void capture_packet(struct capture *capture, const struct packet *packet);
/* Whether a packet has been left out because of the limit. */
bool capture_is_cut(const struct capture *capture);
/* Returns 0, or the errno of the first write that failed. */
int capture_close(struct capture *capture);

#endif
