// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The subnet-management agent: a port's attributes as a subnet manager reads and sets them. */
#include "core/card.h"
#include "fabric/port.h"

/*
 * As on a real Sinai before a driver adds to them: traps, path migration, SL mapping, LED, system
 * image GUID, vendor classes, capability notices and client reregistration.
 */
#define CAPABILITIES		0x02500a68
#define MELLANOX_OUI		0x0002c9
#define NODE_TYPE_CA		1
#define RESPONSE_TIME		16	/* 4.096 us << 16, a quarter of a second */
#define WIDTH_1X		1
#define WIDTH_4X		2
#define MKEY_HIDDEN		1	/* protection levels */
#define MKEY_GUARDS_READS	2

#define NODE_INFO_BASE_VERSION	FIELD(0x00, 31, 24)
#define NODE_INFO_CLASS_VERSION	FIELD(0x00, 23, 16)
#define NODE_INFO_TYPE		FIELD(0x00, 15, 8)
#define NODE_INFO_PORTS		FIELD(0x00, 7, 0)
#define NODE_INFO_SYSTEM_GUID	0x04
#define NODE_INFO_NODE_GUID	0x0c
#define NODE_INFO_PORT_GUID	0x14
#define NODE_INFO_PKEYS		FIELD(0x1c, 31, 16)
#define NODE_INFO_DEVICE	FIELD(0x1c, 15, 0)
#define NODE_INFO_REVISION	FIELD(0x20, 31, 0)
#define NODE_INFO_LOCAL_PORT	FIELD(0x24, 31, 24)
#define NODE_INFO_VENDOR	FIELD(0x24, 23, 0)

#define LED_INFO_ON		FIELD(0x00, 31, 31)

#define GUIDS_PER_BLOCK		8
#define PKEYS_PER_BLOCK		32

enum physical_state {
	PHYSICAL_SLEEP = 1,
	PHYSICAL_POLLING,
	PHYSICAL_DISABLED,
	PHYSICAL_LINK_UP = 5,
};

struct smp_request {
	struct port *port;
	u32 modifier;
	const u8 *in;		/* NULL for a Get */
	u8 *out;		/* zeroed */
	bool knows_mkey;
};

void sma_set_limits(struct port *port, u32 vls, u32 widths, u32 mtu, u32 gids)
{
	u8 *info = port->sma.info;
	u32 speeds = port->card->sw.link_speed ? SPEED_SDR | SPEED_DDR : SPEED_SDR;
	u32 vl_code = 32 - __builtin_clz(vls);	/* 1, 2 and 4 lanes are 1, 2 and 3 */

	put(info, PORT_INFO_VL_CAP, vl_code);
	put(info, PORT_INFO_VLS_ON, vl_code);
	put(info, PORT_INFO_WIDTHS, widths);
	put(info, PORT_INFO_WIDTHS_ON, widths);
	put(info, PORT_INFO_WIDTH, widths & WIDTH_4X ?: WIDTH_1X);
	put(info, PORT_INFO_MTU_CAP, mtu);
	put(info, PORT_INFO_NEIGHBOUR_MTU, mtu);
	put(info, PORT_INFO_GUID_CAP, MAX(gids, 1));
	put(info, PORT_INFO_SPEEDS, speeds);
	put(info, PORT_INFO_SPEEDS_ON, speeds);
}

void sma_reset(struct port *port)
{
	u8 *info = port->sma.info;

	timer_stop(&port->sma.trap_timer);
	memset(&port->sma, 0, sizeof(port->sma));
	sma_set_limits(port, MAX_VL_CODE, MAX_PORT_WIDTH, MAX_MTU_CODE, PORT_GIDS);
	put(info, PORT_INFO_CAPABILITIES, CAPABILITIES);
	put(info, PORT_INFO_SPEED, SPEED_SDR);
	put(info, PORT_INFO_DOWN_DEFAULT, PHYSICAL_POLLING);
	put(info, PORT_INFO_ARB_HIGH_CAP, VL_ARBITRATION_ENTRIES);
	put(info, PORT_INFO_ARB_LOW_CAP, VL_ARBITRATION_ENTRIES);
	put(info, PORT_INFO_RESPONSE_TIME, RESPONSE_TIME);
}

static bool has_mkey(const struct port *port, const u8 *mad)
{
	u64 mkey = get64(port->sma.info, PORT_INFO_MKEY);

	return !mkey || mkey == get64(mad, SMP_MKEY);
}

/* A wrong key starts the lease. If the manager does not show up in time, reads open up again. */
bool sma_check_mkey(struct port *port, const u8 *mad, u16 slid)
{
	u64 now = engine_now(port->card->engine);
	struct sma *sma = &port->sma;
	u32 lease = get(sma->info, PORT_INFO_MKEY_LEASE);

	if (sma->lease_ends && now >= sma->lease_ends) {
		put(sma->info, PORT_INFO_MKEY_PROTECT, 0);
		sma->lease_ends = 0;
	}
	if (has_mkey(port, mad)) {
		sma->lease_ends = 0;
		return true;
	}
	if (get(mad, MAD_METHOD) == METHOD_GET &&
	    get(sma->info, PORT_INFO_MKEY_PROTECT) < MKEY_GUARDS_READS)
		return true;
	if (lease && !sma->lease_ends)
		sma->lease_ends = now + lease * NSEC_PER_SEC;
	trap_bad_mkey(port, mad, slid);
	return false;
}

static enum mad_status node_description(const struct smp_request *req)
{
	if (req->in)
		return MAD_BAD_ATTRIBUTE;
	snprintf((char *)req->out, SMP_DATA_BYTES, "MT%u InfiniHost III (arbel-model)",
		 req->port->card->chip->device_id);
	return MAD_OK;
}

static enum mad_status node_info(const struct smp_request *req)
{
	const struct port *port = req->port;
	const struct chip *chip = port->card->chip;
	u8 *out = req->out;

	if (req->in)
		return MAD_BAD_ATTRIBUTE;
	put(out, NODE_INFO_BASE_VERSION, 1);
	put(out, NODE_INFO_CLASS_VERSION, 1);
	put(out, NODE_INFO_TYPE, NODE_TYPE_CA);
	put(out, NODE_INFO_PORTS, chip->ports);
	put64(out, NODE_INFO_SYSTEM_GUID, port->system_guid);
	put64(out, NODE_INFO_NODE_GUID, port->node_guid);
	memcpy(out + NODE_INFO_PORT_GUID, port->guids[0], 8);
	put(out, NODE_INFO_PKEYS, port_pkey_count(port->card));
	put(out, NODE_INFO_DEVICE, chip->device_id);
	put(out, NODE_INFO_REVISION, chip->revision);
	put(out, NODE_INFO_LOCAL_PORT, port->number);
	put(out, NODE_INFO_VENDOR, MELLANOX_OUI);
	return MAD_OK;
}

static enum mad_status guid_info(const struct smp_request *req)
{
	struct port *port = req->port;

	if (req->modifier >= howmany(port_gid_count(port->card), GUIDS_PER_BLOCK))
		return MAD_BAD_VALUE;
	for (size_t i = 0; i < GUIDS_PER_BLOCK; i++) {
		size_t index = req->modifier * GUIDS_PER_BLOCK + i;

		if (req->in && index)		/* the first is the port's own */
			memcpy(port->guids[index], req->in + 8 * i, 8);
		memcpy(req->out + 8 * i, port->guids[index], 8);
	}
	return MAD_OK;
}

/* In several fields, 0 asks for no change, and all ones for all that the port supports. */
static bool port_info_is_valid(const struct port *port, const u8 *in)
{
	u32 widths = get(in, PORT_INFO_WIDTHS_ON), speeds = get(in, PORT_INFO_SPEEDS_ON);
	u32 state = get(in, PORT_INFO_STATE), physical = get(in, PORT_INFO_PHYSICAL);
	const u8 *info = port->sma.info;

	if (state > PORT_DOWN &&
	    (state == PORT_INIT || state > PORT_ACTIVE || state != port->state + 1 || physical))
		return false;
	return get(in, PORT_INFO_LID) < PORT_LID_MULTICAST &&
	       get(in, PORT_INFO_SM_LID) < PORT_LID_MULTICAST &&
	       physical <= PHYSICAL_DISABLED &&
	       get(in, PORT_INFO_DOWN_DEFAULT) <= PHYSICAL_POLLING &&
	       (widths == 0xff || !(widths & ~get(info, PORT_INFO_WIDTHS))) &&
	       (speeds == 0xf || !(speeds & ~get(info, PORT_INFO_SPEEDS))) &&
	       get(in, PORT_INFO_NEIGHBOUR_MTU) <= get(info, PORT_INFO_MTU_CAP) &&
	       get(in, PORT_INFO_VLS_ON) <= get(info, PORT_INFO_VL_CAP);
}

static void copy_port_info(u8 *info, const u8 *in)
{
	static const struct {
		u8 offset, high, low;
		bool zero_keeps;
	} fields[] = {
		{ PORT_INFO_SM_LID, false },
		{ PORT_INFO_SM_SL, false },
		{ PORT_INFO_MKEY_LEASE, false },
		{ PORT_INFO_MKEY_PROTECT, false },
		{ PORT_INFO_VL_HIGH_LIMIT, false },
		{ PORT_INFO_BAD_MKEYS, false },
		{ PORT_INFO_BAD_PKEYS, false },
		{ PORT_INFO_BAD_QKEYS, false },
		{ PORT_INFO_TIMEOUT, false },
		{ PORT_INFO_ERROR_LIMITS, false },
		{ PORT_INFO_WIDTHS_ON, true },
		{ PORT_INFO_SPEEDS_ON, true },
		{ PORT_INFO_DOWN_DEFAULT, true },
		{ PORT_INFO_NEIGHBOUR_MTU, true },
		{ PORT_INFO_VLS_ON, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		u32 value = get(in, fields[i].offset, fields[i].high, fields[i].low);

		if (value || !fields[i].zero_keeps)
			put(info, fields[i].offset, fields[i].high, fields[i].low, value);
	}
	put(info, PORT_INFO_WIDTHS_ON,
	    get(info, PORT_INFO_WIDTHS_ON) & get(info, PORT_INFO_WIDTHS));
	put(info, PORT_INFO_SPEEDS_ON,
	    get(info, PORT_INFO_SPEEDS_ON) & get(info, PORT_INFO_SPEEDS));
	put64(info, PORT_INFO_MKEY, get64(in, PORT_INFO_MKEY));
}

static enum mad_status set_port_info(struct port *port, const u8 *in)
{
	u32 state = get(in, PORT_INFO_STATE), physical = get(in, PORT_INFO_PHYSICAL);

	if (!port_info_is_valid(port, in))
		return MAD_BAD_VALUE;
	copy_port_info(port->sma.info, in);
	memcpy(port->gid_prefix, in + PORT_INFO_GID_PREFIX, 8);
	port->lid = get(in, PORT_INFO_LID);
	port->lmc = get(in, PORT_INFO_LMC);

	if (physical)
		port->disabled = physical == PHYSICAL_DISABLED;
	if (physical || state == PORT_DOWN)
		cable_retrain(port);
	else if (state)
		port_set_state(port, state);
	return MAD_OK;
}

static enum physical_state physical_state(const struct port *port)
{
	if (port->state != PORT_DOWN)
		return PHYSICAL_LINK_UP;
	return port->open && !port->disabled ? PHYSICAL_POLLING : PHYSICAL_DISABLED;
}

static enum mad_status port_info(const struct smp_request *req)
{
	u32 number = bits(req->modifier, 7, 0);
	struct port *port = number ? card_port(req->port->card, number) : req->port;
	enum mad_status status = MAD_OK;
	u8 *out = req->out;

	if (!port)
		return MAD_BAD_VALUE;
	/* A manager owns only the port through which it came, and whose M_Key it has shown. */
	if (req->in)
		status = port == req->port ? set_port_info(port, req->in) : MAD_BAD_VALUE;

	memcpy(out, port->sma.info, SMP_DATA_BYTES);
	if (get(out, PORT_INFO_MKEY_PROTECT) >= MKEY_HIDDEN &&
	    (!req->knows_mkey || port != req->port))
		put64(out, PORT_INFO_MKEY, 0);
	memcpy(out + PORT_INFO_GID_PREFIX, port->gid_prefix, 8);
	put(out, PORT_INFO_LID, port->lid);
	put(out, PORT_INFO_LMC, port->lmc);
	put(out, PORT_INFO_LOCAL_PORT, req->port->number);
	put(out, PORT_INFO_STATE, port->state);
	put(out, PORT_INFO_PHYSICAL, physical_state(port));
	put(out, PORT_INFO_REREGISTER, req->in && get(req->in, PORT_INFO_REREGISTER));
	return status;
}

static enum mad_status pkey_table(const struct smp_request *req)
{
	u32 block = bits(req->modifier, 15, 0);

	if (block >= howmany(port_pkey_count(req->port->card), PKEYS_PER_BLOCK))
		return MAD_BAD_VALUE;
	for (size_t i = 0; i < PKEYS_PER_BLOCK; i++) {
		u16 *pkey = &req->port->pkeys[block * PKEYS_PER_BLOCK + i];

		if (req->in)
			*pkey = req->in[2 * i] << 8 | req->in[2 * i + 1];
		req->out[2 * i] = *pkey >> 8;
		req->out[2 * i + 1] = *pkey;
	}
	return MAD_OK;
}

static enum mad_status sl_to_vl_table(const struct smp_request *req)
{
	u8 *table = req->port->sl_to_vl;

	for (size_t sl = 0; sl < ARRAY_SIZE(req->port->sl_to_vl); sl++) {
		unsigned int shift = sl % 2 ? 0 : 4;

		if (req->in)
			table[sl] = bits(req->in[sl / 2], shift + 3, shift);
		req->out[sl / 2] |= table[sl] << shift;
	}
	return MAD_OK;
}

/* Kept for the manager to read back. The cables have one lane, so it decides nothing. */
static enum mad_status vl_arbitration_table(const struct smp_request *req)
{
	u32 block = bits(req->modifier, 31, 16);
	u8 *table;

	if (block != 1 && block != 3)	/* the first halves of the low and the high table */
		return MAD_BAD_VALUE;
	table = req->port->sma.arbitration[block / 2];
	if (req->in)
		memcpy(table, req->in, 2 * VL_ARBITRATION_ENTRIES);
	memcpy(req->out, table, 2 * VL_ARBITRATION_ENTRIES);
	return MAD_OK;
}

static enum mad_status led_info(const struct smp_request *req)
{
	if (req->in)
		req->port->sma.led = get(req->in, LED_INFO_ON);
	put(req->out, LED_INFO_ON, req->port->sma.led);
	return MAD_OK;
}

static enum mad_status (*const attributes[])(const struct smp_request *req) = {
	[0x10] = node_description,
	[0x11] = node_info,
	[0x14] = guid_info,
	[0x15] = port_info,
	[0x16] = pkey_table,
	[0x17] = sl_to_vl_table,
	[0x18] = vl_arbitration_table,
	[0x31] = led_info,
};

enum mad_status sma_process(struct port *port, u8 *mad, bool trusted)
{
	u32 attribute = get(mad, MAD_ATTRIBUTE);
	u8 in[SMP_DATA_BYTES];
	const struct smp_request req = {
		.port = port,
		.modifier = get32(mad, MAD_MODIFIER),
		.in = get(mad, MAD_METHOD) == METHOD_SET ? in : NULL,
		.out = mad + MAD_DATA,
		.knows_mkey = trusted || has_mkey(port, mad),
	};

	if (attribute >= ARRAY_SIZE(attributes) || !attributes[attribute])
		return MAD_BAD_ATTRIBUTE;
	memcpy(in, req.out, sizeof(in));
	memset(req.out, 0, sizeof(in));
	return attributes[attribute](&req);
}
