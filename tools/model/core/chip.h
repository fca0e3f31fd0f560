/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The chips that the model can be. */
#ifndef MODEL_CORE_CHIP_H
#define MODEL_CORE_CHIP_H

#include "util/base.h"

#define CARD_MAX_PORTS		2

struct chip {
	const char *name;
	u16 device_id;
	u8 revision;
	u8 ports;
	u16 firmware[3];
	u16 old_firmware[3];
	const char *board_id;
	bool sinai;
};

/* "arbel" or "sinai", in either case; otherwise NULL. */
const struct chip *chip_find(const char *name);

#endif
