// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checksum offload for IP, TCP and UDP in IPoIB datagrams. */
#include <net/ethernet.h>
#include <netinet/in.h>

#include "transport/qp.h"

#define IPOIB_HEADER		4
#define IPOIB_TYPE		FIELD(0, 31, 16)

#define IP_VERSION		FIELD(0, 31, 28)
#define IP4_MIN_HEADER		20
#define IP4_WORDS		FIELD(0, 27, 24)
#define IP4_LENGTH		FIELD(0, 15, 0)
#define IP4_FRAGMENT		FIELD(4, 13, 0)
#define IP4_PROTOCOL		FIELD(8, 23, 16)
#define IP4_CHECKSUM		10
#define IP4_ADDRESSES		12
#define IP6_HEADER		40
#define IP6_LENGTH		FIELD(4, 31, 16)
#define IP6_PROTOCOL		FIELD(4, 15, 8)
#define IP6_ADDRESSES		8

#define TCP_CHECKSUM		16
#define UDP_CHECKSUM		6

/* Offsets into a frame. */
struct ip_frame {
	size_t ip4_header;	/* its length, or 0 for IPv6 */
	size_t segment;
	size_t segment_len;
	size_t checksum;	/* of TCP or UDP, or 0 for anything else and for a fragment */
	u32 pseudo_sum;
	bool udp;
};

static u16 ones_sum(u32 sum, const u8 *data, size_t len)
{
	for (size_t i = 0; i < len; i++)
		sum += i % 2 ? data[i] : data[i] << 8;
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return sum;
}

static bool dissect(const u8 *frame, size_t len, struct ip_frame *f)
{
	const u8 *ip = frame + IPOIB_HEADER;
	size_t header, total, field;
	u32 protocol;

	if (len < IPOIB_HEADER + IP4_MIN_HEADER)
		return false;
	*f = (struct ip_frame) {};
	if (get(frame, IPOIB_TYPE) == ETHERTYPE_IP && get(ip, IP_VERSION) == 4) {
		header = get(ip, IP4_WORDS) * 4;
		total = get(ip, IP4_LENGTH);
		protocol = get(ip, IP4_FRAGMENT) ? IPPROTO_FRAGMENT : get(ip, IP4_PROTOCOL);
		f->ip4_header = header;
	} else if (get(frame, IPOIB_TYPE) == ETHERTYPE_IPV6 && get(ip, IP_VERSION) == 6) {
		header = IP6_HEADER;
		total = header + get(ip, IP6_LENGTH);
		protocol = get(ip, IP6_PROTOCOL);
	} else {
		return false;
	}
	if (header < IP4_MIN_HEADER || total < header || total > len - IPOIB_HEADER)
		return false;

	f->segment = IPOIB_HEADER + header;
	f->segment_len = total - header;
	f->udp = protocol == IPPROTO_UDP;
	field = f->udp ? UDP_CHECKSUM : TCP_CHECKSUM;
	if ((f->udp || protocol == IPPROTO_TCP) && field + 2 <= f->segment_len)
		f->checksum = f->segment + field;
	f->pseudo_sum = protocol + f->segment_len +
			(f->ip4_header ? ones_sum(0, ip + IP4_ADDRESSES, 8) :
					 ones_sum(0, ip + IP6_ADDRESSES, 32));
	return true;
}

static void put16(u8 *to, u16 value)
{
	to[0] = value >> 8;
	to[1] = value;
}

void checksum_insert(u8 *frame, size_t len, bool ip, bool tcp_udp)
{
	u8 *header = frame + IPOIB_HEADER;
	struct ip_frame f;
	u16 sum;

	if (!dissect(frame, len, &f))
		return;
	if (ip && f.ip4_header) {
		put16(header + IP4_CHECKSUM, 0);
		put16(header + IP4_CHECKSUM, ~ones_sum(0, header, f.ip4_header));
	}
	if (tcp_udp && f.checksum) {
		put16(frame + f.checksum, 0);
		sum = ~ones_sum(f.pseudo_sum, frame + f.segment, f.segment_len);
		/* In UDP, 0 means that there is no checksum. */
		put16(frame + f.checksum, f.udp && !sum ? 0xffff : sum);
	}
}

void checksum_verify(const u8 *frame, size_t len, struct completion *completion)
{
	struct ip_frame f;

	if (!dissect(frame, len, &f))
		return;
	completion->ip_ok = !f.ip4_header ||
			    ones_sum(0, frame + IPOIB_HEADER, f.ip4_header) == 0xffff;
	if (f.checksum)
		completion->checksum = ones_sum(f.pseudo_sum, frame + f.segment, f.segment_len);
}
