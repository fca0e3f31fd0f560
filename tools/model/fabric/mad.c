// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* MAD_IFC: hands a management datagram to the agent of its class. */
#include "core/cmd.h"
#include "core/dma.h"
#include "fabric/mad.h"
#include "fabric/port.h"
#include "fabric/port_cmd.h"

#define MAD_IFC_SKIP_MKEY	BIT(0)
#define MAD_IFC_RECEIVED	BIT(2)

bool mad_cmd_is_counter_read(struct card *card, const struct cmd *cmd)
{
	u8 header[MAD_DATA];

	return cmd->opcode == CMD_MAD_IFC && !(cmd->op & MAD_IFC_RECEIVED) &&
	       dma_copy(card, dma_try, cmd->in, header, sizeof(header), false) &&
	       get(header, MAD_CLASS) == CLASS_PERFORMANCE &&
	       get(header, MAD_ATTRIBUTE) == ATTRIBUTE_COUNTERS;
}

static enum mad_status answer(struct port *port, u8 *mad, bool subnet, bool trusted)
{
	u32 method = get(mad, MAD_METHOD);

	if (get(mad, MAD_BASE_VERSION) != 1 || get(mad, MAD_CLASS_VERSION) != 1)
		return MAD_BAD_VERSION;
	if (method != METHOD_GET && method != METHOD_SET)
		return MAD_BAD_METHOD;
	if (subnet)
		return sma_process(port, mad, trusted);
	if (get(mad, MAD_CLASS) == CLASS_PERFORMANCE)
		return pma_process(port, mad);
	/* The attributes of the vendor classes are not public. */
	return MAD_BAD_ATTRIBUTE;
}

/* The completion data that may follow the MAD is not needed: the modifier has the source LID. */
u8 mad_cmd_ifc(struct card *card, struct cmd *cmd)
{
	struct port *port = port_of_command(card, bits(cmd->mod, 7, 0));
	bool trusted = cmd->op & MAD_IFC_SKIP_MKEY, subnet;
	u8 mad[MAD_BYTES];
	u32 class;

	if (!port || !cmd_read(card, cmd, mad, sizeof(mad)))
		return STATUS_BAD_PARAM;
	class = get(mad, MAD_CLASS);
	subnet = class == CLASS_SUBNET || class == CLASS_SUBNET_DIRECTED;
	if (!subnet && class != CLASS_PERFORMANCE && class != CLASS_VENDOR1 &&
	    class != CLASS_VENDOR2)
		return STATUS_MAD_DROPPED;
	if (subnet && !trusted && !sma_check_mkey(port, mad, bits(cmd->mod, 31, 16)))
		return STATUS_MAD_DROPPED;

	if (subnet && get(mad, MAD_METHOD) == METHOD_TRAP_REPRESS) {
		trap_repress(port, mad);
	} else {
		put(mad, MAD_STATUS, answer(port, mad, subnet, trusted));
		put(mad, MAD_METHOD, METHOD_GET_RESPONSE);
	}
	return cmd_reply(card, cmd, mad, sizeof(mad));
}
