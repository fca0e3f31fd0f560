/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a card's firmware reports only in Tavor mode: mostly, of the DDR on its board. */
#ifndef ARBEL_HW_TAVOR_FW_H
#define ARBEL_HW_TAVOR_FW_H

#include <arbel/hw/fw.h>

/* The immediate output of a SYS_EN that fails with ARBEL_STATUS_DDR_FAULT. */
struct arbel_ddr_fault {
	__be32 word[2];
};

#define ARBEL_DDR_FAULT_SOCKET		ARBEL_FIELD(struct arbel_ddr_fault, 0x04, 5, 4)
#define ARBEL_DDR_FAULT_SYNDROME	ARBEL_FIELD(struct arbel_ddr_fault, 0x04, 9, 6)

/* The first address of the firmware's own area, which is at the top of the DDR. */
#define ARBEL_FW_BASE			ARBEL_FIELD64(struct arbel_fw, 0x20)

/* QUERY_DDR */
struct arbel_ddr {
	__be32 word[64];
};

#define ARBEL_DDR_START			ARBEL_FIELD64(struct arbel_ddr, 0x00)

#define ARBEL_ADAPTER_REVISION		ARBEL_FIELD(struct arbel_adapter, 0x08, 31, 0)

/* WRITE_MTT. Its input modifier counts the entries, and mthca keeps that even. */
struct arbel_write_mtt {
	__be64 address;
	__be64 reserved;
	__be64 entry[];
};

#endif
