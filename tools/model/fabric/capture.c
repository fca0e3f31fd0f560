// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A pcap file of whole InfiniBand packets, from the LRH through the VCRC. Each is wrapped in an ERF
 * record, because Wireshark does not read pcap's own link type for InfiniBand.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "fabric/capture.h"
#include "fabric/packet.h"
#include "util/base.h"

#define PCAP_MAGIC_NANOSECONDS	0xa1b23c4d
#define LINKTYPE_ERF		197
#define ERF_INFINIBAND		21
#define ERF_VARYING_LENGTH	0x04
#define ERF_HEADER_BYTES	16

struct capture {
	FILE *file;
	u64 room;
	int error;
	bool cut;
};

/* Flushed each time, so that the file can be read while the model runs. */
static void append(struct capture *capture, const void *data, size_t len)
{
	if (len > capture->room) {
		capture->cut = true;
		return;
	}
	capture->room -= len;
	if (!capture->error && (fwrite(data, len, 1, capture->file) != 1 || fflush(capture->file)))
		capture->error = errno;
}

struct capture *capture_open(const char *path, u64 limit)
{
	const struct {
		u32 magic;
		u16 version[2];
		u32 unused[2];
		u32 longest;
		u32 link_type;
	} header = { PCAP_MAGIC_NANOSECONDS, { 2, 4 }, {}, UINT16_MAX, LINKTYPE_ERF };
	struct capture *capture = calloc(1, sizeof(*capture));

	if (!capture)
		return NULL;
	capture->room = limit;
	capture->file = fopen(path, "we");
	if (!capture->file) {
		free(capture);
		return NULL;
	}
	append(capture, &header, sizeof(header));
	if (capture->error) {
		errno = capture_close(capture);
		return NULL;
	}
	return capture;
}

void capture_packet(struct capture *capture, const struct packet *packet)
{
	struct record {
		u32 seconds;
		u32 nanoseconds;
		u32 saved_length;
		u32 length;
		u64 erf_time;		/* seconds in 32.32 fixed point */
		u8 erf_type;
		u8 erf_flags;
		u16 erf_length;
		u16 erf_losses;
		u16 erf_wire_length;
		u8 wire[PACKET_MAX + PACKET_VCRC_SIZE];
	} record = { .erf_type = ERF_INFINIBAND, .erf_flags = ERF_VARYING_LENGTH };
	struct timespec now;
	size_t len;

	/* A shorter packet might still fit, but the gap before it would look like a loss. */
	if (capture->cut)
		return;
	len = packet_seal(packet, record.wire);
	clock_gettime(CLOCK_REALTIME, &now);
	record.seconds = now.tv_sec;
	record.nanoseconds = now.tv_nsec;
	record.length = ERF_HEADER_BYTES + len;
	record.saved_length = record.length;
	record.erf_time = htole64((u64)now.tv_sec << 32 | ((u64)now.tv_nsec << 32) / NSEC_PER_SEC);
	record.erf_length = htobe16(record.length);
	record.erf_wire_length = htobe16(len);
	append(capture, &record, offsetof(struct record, wire) + len);
}

bool capture_is_cut(const struct capture *capture)
{
	return capture->cut;
}

int capture_close(struct capture *capture)
{
	int error = capture->error;

	if (fclose(capture->file) && !error)
		error = errno;
	free(capture);
	return error;
}
