/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Writing packets to a pcap file. */
#ifndef MODEL_FABRIC_CAPTURE_H
#define MODEL_FABRIC_CAPTURE_H

struct capture;
struct packet;

/* NULL with errno set on failure. */
struct capture *capture_open(const char *path);
void capture_packet(struct capture *capture, const struct packet *packet);
/* Returns 0, or the errno of the first write that failed. */
int capture_close(struct capture *capture);

#endif
