// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Configuration space, with the capability chain that lspci shows on a real Sinai. The AER
 * capability is the model's addition, so that a guest can inject PCI errors.
 */
#include <linux/pci_regs.h>

#include "core/caps.h"
#include "core/chip.h"
#include "pci/config.h"

#define VENDOR_MELLANOX		0x15b3
#define CLASS_INFINIBAND	0x0c0600
#define POWER_D3HOT		3

#define CAP_PM			0x40
#define CAP_VPD			0x48
#define CAP_EXPRESS		0x60
#define CAP_MSIX		0x84
#define CAP_MSI			0x90
#define CAP_AER			0x100

#define AER_UNCORRECTABLE	0x001ff010
#define AER_FATAL_BY_DEFAULT	0x00062010
#define AER_CORRECTABLE		0x000011c1

static const struct {
	u16 offset;
	u8 size;
	u32 value;
	u32 writable;
} registers[] = {
	{ PCI_VENDOR_ID, 2, VENDOR_MELLANOX, 0 },
	{ PCI_COMMAND, 2, 0, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY |
			     PCI_COMMAND_SERR | PCI_COMMAND_INTX_DISABLE },
	{ PCI_STATUS, 2, PCI_STATUS_CAP_LIST, 0 },
	{ PCI_CLASS_PROG, 3, CLASS_INFINIBAND, 0 },
	{ PCI_CACHE_LINE_SIZE, 1, 0, 0xff },
	{ PCI_BASE_ADDRESS_0, 4, PCI_BASE_ADDRESS_MEM_TYPE_64, -CARD_REGS_SIZE },
	{ PCI_BASE_ADDRESS_1, 4, 0, ~0U },
	{ PCI_BASE_ADDRESS_2, 4, PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH,
	  -CARD_UAR_SIZE },
	{ PCI_BASE_ADDRESS_3, 4, 0, ~0U },
	{ PCI_SUBSYSTEM_VENDOR_ID, 2, VENDOR_MELLANOX, 0 },
	{ PCI_CAPABILITY_LIST, 1, CAP_PM, 0 },
	{ PCI_INTERRUPT_LINE, 1, 0, 0xff },
	{ PCI_INTERRUPT_PIN, 1, 1, 0 },

	{ CAP_PM, 2, CAP_VPD << 8 | PCI_CAP_ID_PM, 0 },
	{ CAP_PM + PCI_PM_PMC, 2, 2, 0 },
	{ CAP_PM + PCI_PM_CTRL, 2, 0, PCI_PM_CTRL_STATE_MASK },

	{ CAP_VPD, 2, CAP_MSI << 8 | PCI_CAP_ID_VPD, 0 },
	{ CAP_VPD + PCI_VPD_ADDR, 2, 0, 0xffff },

	{ CAP_MSI, 2, CAP_MSIX << 8 | PCI_CAP_ID_MSI, 0 },
	{ CAP_MSI + PCI_MSI_FLAGS, 2, PCI_MSI_FLAGS_64BIT | 5 << 1,	/* 32 messages */
	  PCI_MSI_FLAGS_ENABLE | PCI_MSI_FLAGS_QSIZE },
	{ CAP_MSI + PCI_MSI_ADDRESS_LO, 4, 0, ~3U },
	{ CAP_MSI + PCI_MSI_ADDRESS_HI, 4, 0, ~0U },
	{ CAP_MSI + PCI_MSI_DATA_64, 2, 0, 0xffff },

	{ CAP_MSIX, 2, CAP_EXPRESS << 8 | PCI_CAP_ID_MSIX, 0 },
	{ CAP_MSIX + PCI_MSIX_FLAGS, 2, CARD_MSIX_VECTORS - 1,
	  PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL },
	{ CAP_MSIX + PCI_MSIX_TABLE, 4, CARD_MSIX_TABLE | CARD_BAR_REGS, 0 },
	{ CAP_MSIX + PCI_MSIX_PBA, 4, CARD_MSIX_PBA | CARD_BAR_REGS, 0 },

	{ CAP_EXPRESS, 2, PCI_CAP_ID_EXP, 0 },
	{ CAP_EXPRESS + PCI_EXP_FLAGS, 2, PCI_EXP_TYPE_ENDPOINT << 4 | 1, 0 },
	{ CAP_EXPRESS + PCI_EXP_DEVCAP, 4, PCI_EXP_DEVCAP_EXT_TAG, 0 },
	{ CAP_EXPRESS + PCI_EXP_DEVCTL, 2, PCI_EXP_DEVCTL_READRQ_512B, 0x71ff },
	{ CAP_EXPRESS + PCI_EXP_LNKCAP, 4, 8 << 4 | PCI_EXP_LNKCAP_SLS_2_5GB, 0 },
	{ CAP_EXPRESS + PCI_EXP_LNKCTL, 2, 0, 0xcb },
	{ CAP_EXPRESS + PCI_EXP_LNKSTA, 2, PCI_EXP_LNKSTA_NLW_X8 | PCI_EXP_LNKSTA_CLS_2_5GB, 0 },

	{ CAP_AER, 4, 1 << 16 | PCI_EXT_CAP_ID_ERR, 0 },
	{ CAP_AER + PCI_ERR_UNCOR_MASK, 4, 0, AER_UNCORRECTABLE },
	{ CAP_AER + PCI_ERR_UNCOR_SEVER, 4, AER_FATAL_BY_DEFAULT, AER_UNCORRECTABLE },
	{ CAP_AER + PCI_ERR_COR_MASK, 4, 0, AER_CORRECTABLE },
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

void pci_reset(struct pci_config *config)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		store(config->bytes, registers[i].offset, registers[i].size, registers[i].value);
	store(config->bytes, PCI_DEVICE_ID, 2, config->chip->device_id);
	store(config->bytes, PCI_SUBSYSTEM_ID, 2, config->chip->device_id);
	store(config->bytes, PCI_REVISION_ID, 1, config->chip->revision);
}

void pci_init(struct pci_config *config, const struct chip *chip)
{
	*config = (struct pci_config){ .chip = chip };
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		store(config->writable, registers[i].offset, registers[i].size,
		      registers[i].writable);
	pci_reset(config);
}

/* Reads end at once. Writes are acknowledged and change nothing. */
static void access_vpd(struct pci_config *config)
{
	u32 request = load(config, CAP_VPD + PCI_VPD_ADDR, 2);
	u32 address = request & PCI_VPD_ADDR_MASK;

	for (u32 i = 0; i < 4; i++)
		config->bytes[CAP_VPD + PCI_VPD_DATA + i] =
			address + i < sizeof(vpd) ? vpd[address + i] : 0;
	store(config->bytes, CAP_VPD + PCI_VPD_ADDR, 2, request ^ PCI_VPD_ADDR_F);
}

void pci_write(struct pci_config *config, size_t offset, const u8 *data, size_t len)
{
	for (size_t at = offset; at < offset + len; at++) {
		config->bytes[at] &= ~config->writable[at];
		config->bytes[at] |= *data++ & config->writable[at];
		if (at == CAP_VPD + PCI_VPD_ADDR + 1)
			access_vpd(config);
	}
}

void pci_offer_msix(struct pci_config *config, bool offered)
{
	config->bytes[CAP_MSI + PCI_CAP_LIST_NEXT] = offered ? CAP_MSIX : CAP_EXPRESS;
}

void pci_offer_memory(struct pci_config *config, bool offered)
{
	config->bytes[PCI_BASE_ADDRESS_4] =
		offered ? PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH : 0;
	store(config->writable, PCI_BASE_ADDRESS_4, 4, offered ? -CARD_MEMORY_SIZE : 0);
	store(config->writable, PCI_BASE_ADDRESS_5, 4, offered ? ~0U : 0);
}

u64 pci_bar_address(const struct pci_config *config, unsigned int bar)
{
	size_t offset = PCI_BASE_ADDRESS_0 + 4 * bar;

	return (u64)load(config, offset + 4, 4) << 32 |
	       (load(config, offset, 4) & PCI_BASE_ADDRESS_MEM_MASK);
}

bool pci_is_asleep(const struct pci_config *config)
{
	return (config->bytes[CAP_PM + PCI_PM_CTRL] & PCI_PM_CTRL_STATE_MASK) == POWER_D3HOT;
}

bool pci_is_master(const struct pci_config *config)
{
	return config->bytes[PCI_COMMAND] & PCI_COMMAND_MASTER && !pci_is_asleep(config);
}

bool pci_messages_enabled(const struct pci_config *config)
{
	return load(config, CAP_MSIX + PCI_MSIX_FLAGS, 2) & PCI_MSIX_FLAGS_ENABLE ||
	       load(config, CAP_MSI + PCI_MSI_FLAGS, 2) & PCI_MSI_FLAGS_ENABLE;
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
