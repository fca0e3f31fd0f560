/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The chips that the model can be. */
#ifndef MODEL_CORE_CHIP_H
#define MODEL_CORE_CHIP_H

#include "util/base.h"

#define CARD_MAX_PORTS		2

enum family_id { MEMFREE, TAVOR, FAMILIES };

/* The figures in which the mem-free cards and those in Tavor mode differ. */
struct family {
	enum family_id id;
	u8 key_rotation;	/* bits by which a verbs key is left of its table's */
	u8 log_max_commands;
	u8 log_max_wqes;
	u8 max_sges;
	u16 max_wqe_bytes;
	u64 mtt_address_mask;	/* of an MPT entry */
};

struct chip {
	const char *name;
	const struct family *family;
	u16 device_id;
	u8 revision;
	u8 ports;
	u16 firmware[3];
	u16 old_firmware[3];
	const char *board_id;
	bool sinai;
	bool pci_x;
};

#define CHIP_NAMES	"arbel|sinai|compat|tavor"

/* One of CHIP_NAMES, in either case; otherwise NULL. */
const struct chip *chip_find(const char *name);

#endif
