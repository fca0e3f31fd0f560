/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Firmware's management agents. Layouts are those of the InfiniBand specification, volume 1. */
#ifndef MODEL_FABRIC_MAD_H
#define MODEL_FABRIC_MAD_H

#include "util/engine.h"

struct port;

#define MAD_BYTES		256
#define MAD_BASE_VERSION	FIELD(0x00, 31, 24)
#define MAD_CLASS		FIELD(0x00, 23, 16)
#define MAD_CLASS_VERSION	FIELD(0x00, 15, 8)
#define MAD_METHOD		FIELD(0x00, 7, 0)
#define MAD_STATUS		FIELD(0x04, 30, 16)	/* below a directed route's direction bit */
#define MAD_TRANSACTION		0x08
#define MAD_ATTRIBUTE		FIELD(0x10, 31, 16)
#define ATTRIBUTE_COUNTERS	0x12	/* of the performance class */
#define MAD_MODIFIER		0x14
#define MAD_DATA		0x40		/* in both classes that firmware serves */
#define SMP_MKEY		0x18
#define SMP_HOP_COUNT		FIELD(0x04, 7, 0)
#define SMP_DR_SLID		FIELD(0x20, 31, 16)
#define SMP_RETURN_PATH		0xc0
#define SMP_DATA_BYTES		64

enum mad_class {
	CLASS_SUBNET = 0x01,
	CLASS_PERFORMANCE = 0x04,
	CLASS_VENDOR1 = 0x09,
	CLASS_VENDOR2 = 0x0a,
	CLASS_SUBNET_DIRECTED = 0x81,
};

enum mad_method {
	METHOD_GET = 0x01,
	METHOD_SET = 0x02,
	METHOD_TRAP = 0x05,
	METHOD_TRAP_REPRESS = 0x07,
	METHOD_GET_RESPONSE = 0x81,
};

enum mad_status {
	MAD_OK = 0x00,
	MAD_BAD_VERSION = 0x04,
	MAD_BAD_METHOD = 0x08,
	MAD_BAD_ATTRIBUTE = 0x0c,
	MAD_BAD_VALUE = 0x1c,
};

#define PORT_INFO_MKEY		0x00
#define PORT_INFO_GID_PREFIX	0x08
#define PORT_INFO_LID		FIELD(0x10, 31, 16)
#define PORT_INFO_SM_LID	FIELD(0x10, 15, 0)
#define PORT_INFO_CAPABILITIES	FIELD(0x14, 31, 0)
#define PORT_INFO_MKEY_LEASE	FIELD(0x18, 15, 0)
#define PORT_INFO_LOCAL_PORT	FIELD(0x1c, 31, 24)
#define PORT_INFO_WIDTHS_ON	FIELD(0x1c, 23, 16)
#define PORT_INFO_WIDTHS	FIELD(0x1c, 15, 8)
#define PORT_INFO_WIDTH		FIELD(0x1c, 7, 0)
#define PORT_INFO_SPEEDS	FIELD(0x20, 31, 28)
#define PORT_INFO_STATE		FIELD(0x20, 27, 24)
#define PORT_INFO_PHYSICAL	FIELD(0x20, 23, 20)
#define PORT_INFO_DOWN_DEFAULT	FIELD(0x20, 19, 16)
#define PORT_INFO_MKEY_PROTECT	FIELD(0x20, 15, 14)
#define PORT_INFO_LMC		FIELD(0x20, 10, 8)
#define PORT_INFO_SPEED		FIELD(0x20, 7, 4)
#define PORT_INFO_SPEEDS_ON	FIELD(0x20, 3, 0)
#define PORT_INFO_NEIGHBOUR_MTU	FIELD(0x24, 31, 28)
#define PORT_INFO_SM_SL		FIELD(0x24, 27, 24)
#define PORT_INFO_VL_CAP	FIELD(0x24, 23, 20)
#define PORT_INFO_VL_HIGH_LIMIT	FIELD(0x24, 15, 8)
#define PORT_INFO_ARB_HIGH_CAP	FIELD(0x24, 7, 0)
#define PORT_INFO_ARB_LOW_CAP	FIELD(0x28, 31, 24)
#define PORT_INFO_MTU_CAP	FIELD(0x28, 19, 16)
#define PORT_INFO_VLS_ON	FIELD(0x28, 7, 4)
#define PORT_INFO_BAD_MKEYS	FIELD(0x2c, 31, 16)
#define PORT_INFO_BAD_PKEYS	FIELD(0x2c, 15, 0)
#define PORT_INFO_BAD_QKEYS	FIELD(0x30, 31, 16)
#define PORT_INFO_GUID_CAP	FIELD(0x30, 15, 8)
#define PORT_INFO_REREGISTER	FIELD(0x30, 7, 7)
#define PORT_INFO_TIMEOUT	FIELD(0x30, 4, 0)
#define PORT_INFO_RESPONSE_TIME	FIELD(0x34, 28, 24)
#define PORT_INFO_ERROR_LIMITS	FIELD(0x34, 23, 16)

#define SPEED_SDR		1
#define SPEED_DDR		2
#define VL_ARBITRATION_ENTRIES	8

enum trap {
	TRAP_CAPABILITIES,
	TRAP_SYSTEM_GUID,
	TRAP_BAD_MKEY,
	TRAP_BAD_PKEY,
	TRAP_BAD_QKEY,
	TRAP_COUNT
};

/* What only the subnet-management agent keeps of a port. */
struct sma {
	u8 info[SMP_DATA_BYTES];	/* PortInfo, less the fields that struct port has */
	u8 arbitration[2][2 * VL_ARBITRATION_ENTRIES];
	bool led;
	u64 lease_ends;			/* when the M_Key stops protecting, or 0 */
	u64 last_transaction;
	struct timer trap_timer;
	struct pending_trap {
		u8 mad[MAD_BYTES];
		u8 sends_left;
		u64 due;
	} traps[TRAP_COUNT];
};

enum port_counter {
	COUNTER_LINK_DOWNED,
	COUNTER_RCV_ERRORS,
	COUNTER_XMIT_DISCARDS,
	COUNTER_XMIT_WORDS,
	COUNTER_RCV_WORDS,
	COUNTER_XMIT_PACKETS,
	COUNTER_RCV_PACKETS,
	COUNTER_COUNT
};

void sma_reset(struct port *port);
void sma_set_limits(struct port *port, u32 vls, u32 widths, u32 mtu, u32 gids);
/* False if the request must be dropped for its M_Key. */
bool sma_check_mkey(struct port *port, const u8 *mad, u16 slid);
/* Both answer a Get or a Set in place. Only a @trusted reader sees a protected M_Key. */
enum mad_status sma_process(struct port *port, u8 *mad, bool trusted);
enum mad_status pma_process(struct port *port, u8 *mad);

void trap_capabilities(struct port *port);
void trap_system_guid(struct port *port);
void trap_bad_mkey(struct port *port, const u8 *mad, u16 slid);
void trap_repress(struct port *port, const u8 *mad);

#endif
