// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Configuration space, with the capability chain that lspci shows on a real Sinai, or on a real
 * Tavor. The AER capability is the model's addition, so that a guest can inject PCI errors.
 */
#include <linux/pci_regs.h>

#include "core/caps.h"
#include "core/chip.h"
#include "pci/config.h"

#define CLASS_INFINIBAND	0x0c0600
#define POWER_D3HOT		3

enum part { HEADER, PM, VPD, MSI, MSIX, EXPRESS, PCI_X, AER };

/* Where each part starts, in the order of the chain. */
static const struct place {
	enum part part;
	u16 offset;
} express_chain[] = {
	{ PM, 0x40 }, { VPD, 0x48 }, { MSI, 0x90 }, { MSIX, 0x84 }, { EXPRESS, 0x60 },
	{ AER, 0x100 }, {}
}, pci_x_chain[] = {
	{ MSIX, 0x40 }, { VPD, 0x50 }, { MSI, 0x60 }, { PCI_X, 0x70 }, {}
};

#define AER_UNCORRECTABLE	0x001ff010
#define AER_FATAL_BY_DEFAULT	0x00062010
#define AER_CORRECTABLE		0x000011c1

static const struct {
	enum part part;
	u16 offset;
	u8 size;
	u32 value;
	u32 writable;
} registers[] = {
	{ HEADER, PCI_VENDOR_ID, 2, VENDOR_MELLANOX, 0 },
	{ HEADER, PCI_COMMAND, 2, 0,
	  PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY | PCI_COMMAND_SERR |
	  PCI_COMMAND_INTX_DISABLE },
	{ HEADER, PCI_STATUS, 2, PCI_STATUS_CAP_LIST, 0 },
	{ HEADER, PCI_CLASS_PROG, 3, CLASS_INFINIBAND, 0 },
	{ HEADER, PCI_CACHE_LINE_SIZE, 1, 0, 0xff },
	{ HEADER, PCI_BASE_ADDRESS_0, 4, PCI_BASE_ADDRESS_MEM_TYPE_64, -CARD_REGS_SIZE },
	{ HEADER, PCI_BASE_ADDRESS_1, 4, 0, ~0U },
	{ HEADER, PCI_BASE_ADDRESS_2, 4,
	  PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH, -CARD_UAR_SIZE },
	{ HEADER, PCI_BASE_ADDRESS_3, 4, 0, ~0U },
	{ HEADER, PCI_SUBSYSTEM_VENDOR_ID, 2, VENDOR_MELLANOX, 0 },
	{ HEADER, PCI_INTERRUPT_LINE, 1, 0, 0xff },
	{ HEADER, PCI_INTERRUPT_PIN, 1, 1, 0 },

	{ PM, 0, 1, PCI_CAP_ID_PM, 0 },
	{ PM, PCI_PM_PMC, 2, 2, 0 },
	{ PM, PCI_PM_CTRL, 2, 0, PCI_PM_CTRL_STATE_MASK },

	{ VPD, 0, 1, PCI_CAP_ID_VPD, 0 },
	{ VPD, PCI_VPD_ADDR, 2, 0, 0xffff },

	{ MSI, 0, 1, PCI_CAP_ID_MSI, 0 },
	{ MSI, PCI_MSI_FLAGS, 2, PCI_MSI_FLAGS_64BIT | 5 << 1,	/* 32 messages */
	  PCI_MSI_FLAGS_ENABLE | PCI_MSI_FLAGS_QSIZE },
	{ MSI, PCI_MSI_ADDRESS_LO, 4, 0, ~3U },
	{ MSI, PCI_MSI_ADDRESS_HI, 4, 0, ~0U },
	{ MSI, PCI_MSI_DATA_64, 2, 0, 0xffff },

	{ MSIX, 0, 1, PCI_CAP_ID_MSIX, 0 },
	{ MSIX, PCI_MSIX_FLAGS, 2, CARD_MSIX_VECTORS - 1,
	  PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL },
	{ MSIX, PCI_MSIX_TABLE, 4, CARD_MSIX_TABLE | CARD_BAR_REGS, 0 },
	{ MSIX, PCI_MSIX_PBA, 4, CARD_MSIX_PBA | CARD_BAR_REGS, 0 },

	{ EXPRESS, 0, 1, PCI_CAP_ID_EXP, 0 },
	{ EXPRESS, PCI_EXP_FLAGS, 2, PCI_EXP_TYPE_ENDPOINT << 4 | 1, 0 },
	{ EXPRESS, PCI_EXP_DEVCAP, 4, PCI_EXP_DEVCAP_EXT_TAG, 0 },
	{ EXPRESS, PCI_EXP_DEVCTL, 2, PCI_EXP_DEVCTL_READRQ_512B, 0x71ff },
	{ EXPRESS, PCI_EXP_LNKCAP, 4, 8 << 4 | PCI_EXP_LNKCAP_SLS_2_5GB, 0 },
	{ EXPRESS, PCI_EXP_LNKCTL, 2, 0, 0xcb },
	{ EXPRESS, PCI_EXP_LNKSTA, 2, PCI_EXP_LNKSTA_NLW_X8 | PCI_EXP_LNKSTA_CLS_2_5GB, 0 },

	{ PCI_X, 0, 1, PCI_CAP_ID_PCIX, 0 },
	{ PCI_X, PCI_X_CMD, 2, PCI_X_CMD_SPLIT_2,
	  PCI_X_CMD_DPERR_E | PCI_X_CMD_ERO | PCI_X_CMD_MAX_READ | PCI_X_CMD_MAX_SPLIT },
	{ PCI_X, PCI_X_STATUS, 4,
	  PCI_X_STATUS_64BIT | PCI_X_STATUS_133MHZ | PCI_X_STATUS_MAX_READ | 1 << 23, 0 },

	{ AER, 0, 4, 1 << 16 | PCI_EXT_CAP_ID_ERR, 0 },
	{ AER, PCI_ERR_UNCOR_MASK, 4, 0, AER_UNCORRECTABLE },
	{ AER, PCI_ERR_UNCOR_SEVER, 4, AER_FATAL_BY_DEFAULT, AER_UNCORRECTABLE },
	{ AER, PCI_ERR_COR_MASK, 4, 0, AER_CORRECTABLE },
};

/* An identifier string, a read-only section with only its checksum, and the end tag. */
static const u8 vpd[] = "\x82\x0b\0arbel-model\x90\x04\0RV\x01\xf2\x78";

static void store(u8 *bytes, size_t offset, size_t size, u32 value)
{
	value = htole32(value);
	memcpy(bytes + offset, &value, size);
}

static u32 load(const struct pci_config *config, size_t offset, size_t size)
{
	u32 value = 0;

	memcpy(&value, config->bytes + offset, size);
	return le32toh(value);
}

static const struct place *chain_of(const struct pci_config *config)
{
	return config->chip->pci_x ? pci_x_chain : express_chain;
}

/* Where a capability starts, or 0 if the chip lacks it. */
static size_t find(const struct pci_config *config, enum part part)
{
	const struct place *place = chain_of(config);

	while (place->offset && place->part != part)
		place++;
	return place->offset;
}

size_t pci_config_size(const struct chip *chip)
{
	return chip->pci_x ? PCI_CFG_SPACE_SIZE : PCI_CONFIG_SIZE;
}

void pci_offer_msix(struct pci_config *config, bool offered)
{
	u8 *link = &config->bytes[PCI_CAPABILITY_LIST];

	for (const struct place *place = chain_of(config); place->offset; place++) {
		if (place->part == AER || (place->part == MSIX && !offered))
			continue;
		*link = place->offset;
		link = &config->bytes[place->offset + PCI_CAP_LIST_NEXT];
	}
}

void pci_reset(struct pci_config *config)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		size_t start = find(config, registers[i].part), at = start + registers[i].offset;

		if (!start && registers[i].part != HEADER)
			continue;
		store(config->bytes, at, registers[i].size, registers[i].value);
		store(config->writable, at, registers[i].size, registers[i].writable);
	}
	store(config->bytes, PCI_DEVICE_ID, 2, config->chip->device_id);
	store(config->bytes, PCI_SUBSYSTEM_ID, 2, config->chip->device_id);
	store(config->bytes, PCI_REVISION_ID, 1, config->chip->revision);
	config->bytes[PCI_LATENCY_TIMER] = 0;
	config->writable[PCI_LATENCY_TIMER] = config->chip->pci_x ? 0xff : 0;
	memset(config->bytes + PCI_BASE_ADDRESS_4 + 1, 0, 7);
}

void pci_init(struct pci_config *config, const struct chip *chip)
{
	*config = (struct pci_config){ .chip = chip };
	pci_reset(config);
	pci_offer_msix(config, true);
}

/* Reads end at once. Writes are acknowledged and change nothing. */
static void access_vpd(struct pci_config *config)
{
	size_t start = find(config, VPD);
	u32 request = load(config, start + PCI_VPD_ADDR, 2);
	u32 address = request & PCI_VPD_ADDR_MASK;

	for (u32 i = 0; i < 4; i++)
		config->bytes[start + PCI_VPD_DATA + i] =
			address + i < sizeof(vpd) ? vpd[address + i] : 0;
	store(config->bytes, start + PCI_VPD_ADDR, 2, request ^ PCI_VPD_ADDR_F);
}

void pci_write(struct pci_config *config, size_t offset, const u8 *data, size_t len)
{
	for (size_t at = offset; at < offset + len; at++) {
		config->bytes[at] &= ~config->writable[at];
		config->bytes[at] |= *data++ & config->writable[at];
		if (at == find(config, VPD) + PCI_VPD_ADDR + 1)
			access_vpd(config);
	}
}

void pci_offer_memory(struct pci_config *config, u32 size)
{
	config->bytes[PCI_BASE_ADDRESS_4] =
		size ? PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH : 0;
	store(config->writable, PCI_BASE_ADDRESS_4, 4, -size);
	store(config->writable, PCI_BASE_ADDRESS_5, 4, size ? ~0U : 0);
}

u64 pci_bar_address(const struct pci_config *config, unsigned int bar)
{
	size_t offset = PCI_BASE_ADDRESS_0 + 4 * bar;

	return (u64)load(config, offset + 4, 4) << 32 |
	       (load(config, offset, 4) & PCI_BASE_ADDRESS_MEM_MASK);
}

bool pci_is_asleep(const struct pci_config *config)
{
	size_t pm = find(config, PM);

	return pm && (config->bytes[pm + PCI_PM_CTRL] & PCI_PM_CTRL_STATE_MASK) == POWER_D3HOT;
}

bool pci_is_master(const struct pci_config *config)
{
	return config->bytes[PCI_COMMAND] & PCI_COMMAND_MASTER && !pci_is_asleep(config);
}

bool pci_messages_enabled(const struct pci_config *config)
{
	return load(config, find(config, MSIX) + PCI_MSIX_FLAGS, 2) & PCI_MSIX_FLAGS_ENABLE ||
	       load(config, find(config, MSI) + PCI_MSI_FLAGS, 2) & PCI_MSI_FLAGS_ENABLE;
}

bool pci_intx_enabled(const struct pci_config *config)
{
	return !(load(config, PCI_COMMAND, 2) & PCI_COMMAND_INTX_DISABLE) &&
	       !pci_messages_enabled(config);
}

void pci_show_intx(struct pci_config *config, bool level)
{
	store(config->bytes, PCI_STATUS, 2,
	      PCI_STATUS_CAP_LIST | (level ? PCI_STATUS_INTERRUPT : 0));
}
