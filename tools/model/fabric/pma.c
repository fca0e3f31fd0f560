// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The performance-management agent: a port's counters, which stop at their largest value. */
#include "core/card.h"
#include "fabric/mad.h"
#include "fabric/port.h"

#define ATTRIBUTE_CLASS_INFO	0x01

#define CLASS_INFO_BASE_VERSION	FIELD(0x00, 31, 24)
#define CLASS_INFO_VERSION	FIELD(0x00, 23, 16)
#define CLASS_INFO_RESPONSE_TIME FIELD(0x04, 4, 0)
#define RESPONSE_TIME		18	/* 4.096 us << 18, a second */

enum { SET_CLEARS, SET_BLANK, SET_IGNORED };

#define COUNTERS_PORT		FIELD(0x00, 23, 16)
#define COUNTERS_SELECT		FIELD(0x00, 15, 0)

/* The other counters are of faults that the model's cables do not have. */
static const struct {
	u8 offset, high, low;
	u8 select_bit;
} fields[COUNTER_COUNT] = {
	[COUNTER_LINK_DOWNED]	= { 0x04, 7, 0, 2 },
	[COUNTER_RCV_ERRORS]	= { 0x08, 31, 16, 3 },
	[COUNTER_XMIT_DISCARDS]	= { 0x0c, 15, 0, 6 },
	[COUNTER_XMIT_WORDS]	= { 0x18, 31, 0, 12 },
	[COUNTER_RCV_WORDS]	= { 0x1c, 31, 0, 13 },
	[COUNTER_XMIT_PACKETS]	= { 0x20, 31, 0, 14 },
	[COUNTER_RCV_PACKETS]	= { 0x24, 31, 0, 15 },
};

static enum mad_status port_counters(struct card *card, u8 *data, u32 number, u32 select, bool set)
{
	struct port *port = card_port(card, number);

	put(data, COUNTERS_PORT, number);
	put(data, COUNTERS_SELECT, select);
	if (!port)
		return MAD_BAD_VALUE;
	for (size_t i = 0; i < COUNTER_COUNT; i++) {
		u64 largest = BIT(fields[i].high - fields[i].low + 1) - 1;

		if (set && select & BIT(fields[i].select_bit) &&
		    card->sw.counter_set != SET_IGNORED)
			port->counters[i] = 0;
		if (!set || card->sw.counter_set != SET_BLANK)
			put(data, fields[i].offset, fields[i].high, fields[i].low,
			    MIN(port->counters[i], largest));
	}
	return MAD_OK;
}

enum mad_status pma_process(struct port *port, u8 *mad)
{
	bool set = get(mad, MAD_METHOD) == METHOD_SET;
	u32 attribute = get(mad, MAD_ATTRIBUTE);
	u8 *data = mad + MAD_DATA;
	u32 number = get(data, COUNTERS_PORT), select = get(data, COUNTERS_SELECT);

	memset(data, 0, MAD_BYTES - MAD_DATA);
	if (attribute == ATTRIBUTE_COUNTERS)
		return port_counters(port->card, data, number, select, set);
	if (attribute != ATTRIBUTE_CLASS_INFO || set)
		return MAD_BAD_ATTRIBUTE;
	put(data, CLASS_INFO_BASE_VERSION, 1);
	put(data, CLASS_INFO_VERSION, 1);
	put(data, CLASS_INFO_RESPONSE_TIME, RESPONSE_TIME);
	return MAD_OK;
}
