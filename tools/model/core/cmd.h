/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A firmware command as its handler sees it. A handler returns a status. */
#ifndef MODEL_CORE_CMD_H
#define MODEL_CORE_CMD_H

#include "util/base.h"

struct card;

enum cmd_opcode {
	CMD_SYS_EN		= 0x001,
	CMD_SYS_DIS		= 0x002,
	CMD_QUERY_DEV_LIM	= 0x003,
	CMD_QUERY_FW		= 0x004,
	CMD_QUERY_DDR		= 0x005,
	CMD_QUERY_ADAPTER	= 0x006,
	CMD_INIT_HCA		= 0x007,
	CMD_CLOSE_HCA		= 0x008,
	CMD_INIT_IB		= 0x009,
	CMD_CLOSE_IB		= 0x00a,
	CMD_QUERY_HCA		= 0x00b,
	CMD_SET_IB		= 0x00c,
	CMD_SW2HW_MPT		= 0x00d,
	CMD_QUERY_MPT		= 0x00e,
	CMD_HW2SW_MPT		= 0x00f,
	CMD_READ_MTT		= 0x010,
	CMD_WRITE_MTT		= 0x011,
	CMD_MAP_EQ		= 0x012,
	CMD_SW2HW_EQ		= 0x013,
	CMD_HW2SW_EQ		= 0x014,
	CMD_QUERY_EQ		= 0x015,
	CMD_SW2HW_CQ		= 0x016,
	CMD_HW2SW_CQ		= 0x017,
	CMD_QUERY_CQ		= 0x018,
	CMD_RST2INIT_QP		= 0x019,
	CMD_INIT2RTR_QP		= 0x01a,
	CMD_RTR2RTS_QP		= 0x01b,
	CMD_RTS2RTS_QP		= 0x01c,
	CMD_SQERR2RTS_QP	= 0x01d,
	CMD_2ERR_QP		= 0x01e,
	CMD_RTS2SQD_QP		= 0x01f,
	CMD_SQD2RTS_QP		= 0x020,
	CMD_2RST_QP		= 0x021,
	CMD_QUERY_QP		= 0x022,
	CMD_CONF_SPECIAL_QP	= 0x023,
	CMD_MAD_IFC		= 0x024,
	CMD_READ_MGM		= 0x025,
	CMD_WRITE_MGM		= 0x026,
	CMD_MGID_HASH		= 0x027,
	CMD_RESIZE_CQ		= 0x02c,
	CMD_INIT2INIT_QP	= 0x02d,
	CMD_SYNC_TPT		= 0x02f,
	CMD_DIAG_RPRT		= 0x030,
	CMD_NOP			= 0x031,
	CMD_SUSPEND_QP		= 0x032,
	CMD_UNSUSPEND_QP	= 0x033,
	CMD_SW2HW_SRQ		= 0x035,
	CMD_HW2SW_SRQ		= 0x036,
	CMD_QUERY_SRQ		= 0x037,
	CMD_SQD2SQD_QP		= 0x038,
	CMD_ARM_SRQ		= 0x040,
	CMD_RUN_FW		= 0xff6,
	CMD_DISABLE_LAM		= 0xff7,
	CMD_ENABLE_LAM		= 0xff8,
	CMD_UNMAP_ICM		= 0xff9,
	CMD_MAP_ICM		= 0xffa,
	CMD_UNMAP_ICM_AUX	= 0xffb,
	CMD_MAP_ICM_AUX		= 0xffc,
	CMD_SET_ICM_SIZE	= 0xffd,
	CMD_UNMAP_FA		= 0xffe,
	CMD_MAP_FA		= 0xfff,
};

enum cmd_status {
	STATUS_OK		= 0x00,
	STATUS_INTERNAL		= 0x01,
	STATUS_BAD_OP		= 0x02,
	STATUS_BAD_PARAM	= 0x03,
	STATUS_BAD_SYS_STATE	= 0x04,
	STATUS_BAD_RESOURCE	= 0x05,
	STATUS_BUSY		= 0x06,
	STATUS_DDR_FAULT	= 0x07,
	STATUS_OVER_LIMIT	= 0x08,
	STATUS_BAD_RES_STATE	= 0x09,
	STATUS_BAD_INDEX	= 0x0a,
	STATUS_BAD_QP_STATE	= 0x10,
	STATUS_BAD_SEGMENT	= 0x20,
	STATUS_HAS_WINDOWS	= 0x21,
	STATUS_NO_LAM		= 0x22,
	STATUS_MAD_DROPPED	= 0x30,
	STATUS_BAD_SIZE		= 0x40,
};

#define MAP_EQ_UNMAP	BIT(31)		/* in the input modifier */

struct cmd {
	u64 in;
	u64 out;	/* a mailbox's address; a handler overwrites it with an immediate result */
	const char *name;
	u32 mod;
	u16 opcode;
	u8 op;
	u16 token;
	bool event;
};

/* Mailboxes. On false a violation is already reported: return STATUS_BAD_PARAM. */
bool cmd_read(struct card *card, const struct cmd *cmd, void *box, size_t len);
/* Adds noise to @box. Returns the status to end with. */
u8 cmd_reply(struct card *card, const struct cmd *cmd, void *box, size_t len);
/* Reports an opcode modifier that the command does not have, and returns the status. */
u8 cmd_bad_modifier(struct card *card, const struct cmd *cmd);

#endif
