// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The chips that the model can be. */
#include <strings.h>

#include "core/caps.h"
#include "core/chip.h"

static const struct family memfree = {
	.id = MEMFREE,
	.key_rotation = 8,
	.log_max_commands = 4,
	.log_max_wqes = LOG_MAX_QP_WQES,
	.max_sges = 30,
	.max_wqe_bytes = 496,
	.mtt_address_mask = BIT(38) - 8,
};

static const struct family tavor = {
	.id = TAVOR,
	.log_max_commands = LOG_MAX_COMMANDS,
	.log_max_wqes = 16,
	.max_sges = 62,
	.max_wqe_bytes = MAX_WQE_BYTES,
	.mtt_address_mask = -64ULL,
};

static const struct chip chips[] = {
	{
		.name = "arbel",
		.family = &memfree,
		.device_id = 0x6282,
		.revision = 0xa0,
		.ports = 2,
		.firmware = { 5, 3, 0 },
		.old_firmware = { 5, 1, 400 },
		.board_id = "MODEL_25218",
	}, {
		.name = "sinai",
		.family = &memfree,
		.device_id = 0x6274,
		.revision = 0xa0,
		.ports = 1,
		.firmware = { 1, 2, 0 },
		.old_firmware = { 1, 0, 800 },
		.board_id = "MODEL_25204",
		.sinai = true,
	}, {
		.name = "compat",
		.family = &tavor,
		.device_id = 0x6278,
		.revision = 0xa0,
		.ports = 2,
		.firmware = { 4, 8, 200 },
		.old_firmware = { 4, 6, 2 },
		.board_id = "MODEL_25208",
	}, {
		.name = "tavor",
		.family = &tavor,
		.device_id = 0x5a44,
		.revision = 0xa1,
		.ports = 2,
		.firmware = { 3, 5, 0 },
		.old_firmware = { 3, 3, 2 },
		.board_id = "MODEL_23108",
		.pci_x = true,
	},
};

const struct chip *chip_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++)
		if (!strcasecmp(name, chips[i].name))
			return &chips[i];
	return NULL;
}
