// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Traps to the subnet manager. Firmware hands each to the driver to forward, and repeats it a few
 * times until it is repressed.
 */
#include "core/card.h"
#include "fabric/mad.h"
#include "fabric/port.h"
#include "util/engine.h"

#define TRAP_SENDS		4
#define TRAP_INTERVAL		NSEC_PER_SEC

#define ATTRIBUTE_NOTICE	0x02
#define NOTICE_GENERIC		FIELD(0x00, 31, 31)
#define NOTICE_TYPE		FIELD(0x00, 30, 24)
#define NOTICE_PRODUCER		FIELD(0x00, 23, 0)
#define NOTICE_NUMBER		FIELD(0x04, 31, 16)
#define NOTICE_ISSUER		FIELD(0x04, 15, 0)
#define PRODUCER_CA		1
#define TYPE_SECURITY		2
#define TYPE_INFORMATION	4

/* The details, which start at byte 10 of the notice */
#define CHANGE_LID		FIELD(0x0c, 31, 16)
#define CHANGE_VALUE		0x10
#define MKEY_LID		FIELD(0x0c, 31, 16)
#define MKEY_DR_SLID		FIELD(0x0c, 15, 0)
#define MKEY_METHOD		FIELD(0x10, 31, 24)
#define MKEY_ATTRIBUTE		FIELD(0x10, 15, 0)
#define MKEY_MODIFIER		0x14
#define MKEY_KEY		0x18
#define MKEY_DIRECTED		FIELD(0x20, 23, 23)
#define MKEY_TRUNCATED		FIELD(0x20, 22, 22)
#define MKEY_HOPS		FIELD(0x20, 21, 16)
#define MKEY_PATH		0x22
#define MKEY_PATH_BYTES		30
#define KEY_SLID		FIELD(0x0c, 31, 16)
#define KEY_DLID		FIELD(0x0c, 15, 0)
#define KEY_KEY			0x10
#define KEY_SL			FIELD(0x14, 31, 28)
#define KEY_SOURCE_QPN		FIELD(0x14, 23, 0)
#define KEY_DEST_QPN		FIELD(0x18, 23, 0)

static const struct {
	u16 number;
	u8 type;
} kinds[TRAP_COUNT] = {
	[TRAP_CAPABILITIES]	= { 144, TYPE_INFORMATION },
	[TRAP_SYSTEM_GUID]	= { 145, TYPE_INFORMATION },
	[TRAP_BAD_MKEY]		= { 256, TYPE_SECURITY },
	[TRAP_BAD_PKEY]		= { 257, TYPE_SECURITY },
	[TRAP_BAD_QKEY]		= { 258, TYPE_SECURITY },
};

static void send_due(struct timer *timer)
{
	struct port *port = container_of(timer, struct port, sma.trap_timer);
	u64 now = engine_now(port->card->engine), next = UINT64_MAX;

	for (size_t i = 0; i < TRAP_COUNT; i++) {
		struct pending_trap *trap = &port->sma.traps[i];

		if (port->state == PORT_DOWN || port->card->dead)
			trap->sends_left = 0;
		if (trap->sends_left && trap->due <= now) {
			trap->sends_left--;
			trap->due = now + TRAP_INTERVAL;
			port->ops->trap(port, trap->mad);
		}
		if (trap->sends_left)
			next = MIN(next, trap->due);
	}
	if (next != UINT64_MAX)
		timer_start(port->card->engine, timer, next - now);
}

/* Replaces a trap of the same kind that still waits, and so bounds the rate of each kind. */
static void raise_trap(struct port *port, enum trap kind, u8 notice[SMP_DATA_BYTES])
{
	struct sma *sma = &port->sma;
	u8 *mad = sma->traps[kind].mad;

	if (!get(sma->info, PORT_INFO_SM_LID))
		return;
	put(notice, NOTICE_GENERIC, 1);
	put(notice, NOTICE_TYPE, kinds[kind].type);
	put(notice, NOTICE_PRODUCER, PRODUCER_CA);
	put(notice, NOTICE_NUMBER, kinds[kind].number);
	put(notice, NOTICE_ISSUER, port->lid);

	put(mad, MAD_BASE_VERSION, 1);
	put(mad, MAD_CLASS, CLASS_SUBNET);
	put(mad, MAD_CLASS_VERSION, 1);
	put(mad, MAD_METHOD, METHOD_TRAP);
	put64(mad, MAD_TRANSACTION, ++sma->last_transaction);
	put(mad, MAD_ATTRIBUTE, ATTRIBUTE_NOTICE);
	put64(mad, SMP_MKEY, get64(sma->info, PORT_INFO_MKEY));
	memcpy(mad + MAD_DATA, notice, SMP_DATA_BYTES);

	sma->traps[kind].sends_left = TRAP_SENDS;
	sma->trap_timer.fn = send_due;
	timer_start(port->card->engine, &sma->trap_timer, 0);
}

void trap_repress(struct port *port, const u8 *mad)
{
	for (size_t i = 0; i < TRAP_COUNT; i++)
		if (get64(port->sma.traps[i].mad, MAD_TRANSACTION) == get64(mad, MAD_TRANSACTION))
			port->sma.traps[i].sends_left = 0;
}

void trap_capabilities(struct port *port)
{
	u8 notice[SMP_DATA_BYTES] = {};

	put(notice, CHANGE_LID, port->lid);
	put32(notice, CHANGE_VALUE, get(port->sma.info, PORT_INFO_CAPABILITIES));
	raise_trap(port, TRAP_CAPABILITIES, notice);
}

void trap_system_guid(struct port *port)
{
	u8 notice[SMP_DATA_BYTES] = {};

	put(notice, CHANGE_LID, port->lid);
	put64(notice, CHANGE_VALUE, port->system_guid);
	raise_trap(port, TRAP_SYSTEM_GUID, notice);
}

static void count_bad_key(struct port *port, size_t offset, unsigned int high, unsigned int low)
{
	u8 *info = port->sma.info;

	put(info, offset, high, low, MIN(get(info, offset, high, low) + 1, UINT16_MAX));
}

void trap_bad_mkey(struct port *port, const u8 *mad, u16 slid)
{
	u8 notice[SMP_DATA_BYTES] = {};

	count_bad_key(port, PORT_INFO_BAD_MKEYS);
	put(notice, MKEY_LID, slid);
	put(notice, MKEY_METHOD, get(mad, MAD_METHOD));
	put(notice, MKEY_ATTRIBUTE, get(mad, MAD_ATTRIBUTE));
	put32(notice, MKEY_MODIFIER, get32(mad, MAD_MODIFIER));
	put64(notice, MKEY_KEY, get64(mad, SMP_MKEY));
	if (get(mad, MAD_CLASS) == CLASS_SUBNET_DIRECTED) {
		u32 hops = MIN(get(mad, SMP_HOP_COUNT), MKEY_PATH_BYTES);

		put(notice, MKEY_DR_SLID, get(mad, SMP_DR_SLID));
		put(notice, MKEY_DIRECTED, 1);
		put(notice, MKEY_TRUNCATED, hops < get(mad, SMP_HOP_COUNT));
		put(notice, MKEY_HOPS, hops);
		memcpy(notice + MKEY_PATH, mad + SMP_RETURN_PATH, MKEY_PATH_BYTES);
	}
	raise_trap(port, TRAP_BAD_MKEY, notice);
}

static void trap_bad_key(struct port *port, enum trap kind, const struct port_bad_key *bad)
{
	u8 notice[SMP_DATA_BYTES] = {};

	put(notice, KEY_SLID, bad->slid);
	put(notice, KEY_DLID, bad->dlid);
	put32(notice, KEY_KEY, bad->key);
	put(notice, KEY_SL, bad->sl);
	put(notice, KEY_SOURCE_QPN, bad->source_qpn);
	put(notice, KEY_DEST_QPN, bad->dest_qpn);
	raise_trap(port, kind, notice);
}

void port_bad_pkey(struct port *port, const struct port_bad_key *bad)
{
	count_bad_key(port, PORT_INFO_BAD_PKEYS);
	trap_bad_key(port, TRAP_BAD_PKEY, bad);
}

void port_bad_qkey(struct port *port, const struct port_bad_key *bad)
{
	count_bad_key(port, PORT_INFO_BAD_QKEYS);
	trap_bad_key(port, TRAP_BAD_QKEY, bad);
}
