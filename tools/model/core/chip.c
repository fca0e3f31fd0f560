// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The chips that the model can be. */
#include <strings.h>

#include "core/chip.h"

static const struct chip chips[] = {
	{
		.name = "arbel",
		.device_id = 0x6282,
		.revision = 0xa0,
		.ports = 2,
		.firmware = { 5, 3, 0 },
		.old_firmware = { 5, 1, 400 },
		.board_id = "MODEL_25218",
	}, {
		.name = "sinai",
		.device_id = 0x6274,
		.revision = 0xa0,
		.ports = 1,
		.firmware = { 1, 2, 0 },
		.old_firmware = { 1, 0, 800 },
		.board_id = "MODEL_25204",
		.sinai = true,
	},
};

const struct chip *chip_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++)
		if (!strcasecmp(name, chips[i].name))
			return &chips[i];
	return NULL;
}
