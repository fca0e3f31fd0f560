// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Restoring an MT23108's bridge, which no emulator has, on a bus made of one array. */
#include "tavor/bridge.c"
#include "tests/fake.h"

#define PCIX_OFFSET	0x70

struct rig {
	struct pci_bus upstream, secondary;
	struct pci_dev bridge, hca;
	struct arbel_card card;
	u32 config[64];
	u8 writes[32];		/* their offsets, in order */
	u32 num_writes;
	struct pci_dev *awaited;
	int reset_error;
};

static int read_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	struct rig *rig = container_of(bus, struct rig, upstream);

	*value = rig->config[where / 4] >> where % 4 * 8 & GENMASK(size * 8 - 1, 0);
	return PCIBIOS_SUCCESSFUL;
}

static int write_config(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	struct rig *rig = container_of(bus, struct rig, upstream);

	if (size != 4 || rig->num_writes == ARRAY_SIZE(rig->writes))
		return PCIBIOS_SET_FAILED;
	rig->writes[rig->num_writes++] = where;
	rig->config[where / 4] = value;
	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops config_ops = { .read = read_config, .write = write_config };

int arbel_reset_chip(struct arbel_card *card, struct pci_dev *first)
{
	struct rig *rig = container_of(card, struct rig, card);

	rig->awaited = first;
	memset(rig->config, 0, sizeof(rig->config));
	return rig->reset_error;
}

static struct rig *make_rig(struct kunit *test, u16 bridge_id)
{
	struct rig *rig = fake_zeroed(test, sizeof(*rig));

	rig->upstream.ops = &config_ops;
	rig->secondary.parent = &rig->upstream;
	rig->secondary.self = &rig->bridge;
	rig->bridge.bus = &rig->upstream;
	rig->bridge.hdr_type = PCI_HEADER_TYPE_BRIDGE;
	rig->bridge.vendor = 0x15b3;
	rig->bridge.device = bridge_id;
	rig->hca.bus = &rig->secondary;
	rig->hca.vendor = 0x15b3;
	rig->card.pdev = &rig->hca;

	for (u32 i = 0; i < 16; i++)
		rig->config[i] = 0x01010101 * (i + 1);
	rig->config[PCI_COMMAND / 4] = PCI_STATUS_CAP_LIST << 16 | 0x0147;
	rig->config[PCI_CAPABILITY_LIST / 4] = PCIX_OFFSET;
	rig->config[PCIX_OFFSET / 4] = PCI_CAP_ID_PCIX;
	rig->config[PCIX_OFFSET / 4 + 2] = 0x00800080;
	rig->config[PCIX_OFFSET / 4 + 3] = 0x00200020;
	return rig;
}

static void limits_come_first_and_the_command_last(struct kunit *test)
{
	static const u8 order[] = {
		0x78, 0x7c, 0x00, 0x08, 0x0c, 0x10, 0x14, 0x18, 0x1c, 0x20, 0x24, 0x28, 0x2c, 0x30,
		0x34, 0x38, 0x3c, 0x04,
	};
	struct rig *rig = make_rig(test, 0x5a46);
	u32 before[ARRAY_SIZE(rig->config)];

	memcpy(before, rig->config, sizeof(before));
	KUNIT_ASSERT_EQ(test, arbel_reset_with_bridge(&rig->card), 0);
	KUNIT_EXPECT_PTR_EQ(test, rig->awaited, &rig->bridge);
	KUNIT_EXPECT_EQ(test, rig->num_writes, ARRAY_SIZE(order));
	KUNIT_EXPECT_MEMEQ(test, rig->writes, order, sizeof(order));
	KUNIT_EXPECT_MEMEQ(test, rig->config, before, 0x40);
	KUNIT_EXPECT_MEMEQ(test, &rig->config[0x78 / 4], &before[0x78 / 4], 8);
	KUNIT_EXPECT_FALSE(test, rig->bridge.block_cfg_access);
}

static void a_bridge_without_the_capability_gets_its_header_back(struct kunit *test)
{
	struct rig *rig = make_rig(test, 0x5a46);

	rig->config[PCIX_OFFSET / 4] = PCI_CAP_ID_PM;
	KUNIT_ASSERT_EQ(test, arbel_reset_with_bridge(&rig->card), 0);
	KUNIT_EXPECT_EQ(test, rig->num_writes, 16);
	KUNIT_EXPECT_EQ(test, rig->config[PCI_PRIMARY_BUS / 4], 0x07070707);
}

static void the_hosts_own_bridge_is_left_alone(struct kunit *test)
{
	struct rig *rig = make_rig(test, 0x7450);

	KUNIT_EXPECT_EQ(test, arbel_reset_with_bridge(&rig->card), 0);
	KUNIT_EXPECT_PTR_EQ(test, rig->awaited, &rig->hca);
	KUNIT_EXPECT_EQ(test, rig->num_writes, 0);
}

static void a_bridge_that_stays_away_is_not_written_to(struct kunit *test)
{
	struct rig *rig = make_rig(test, 0x5a46);

	rig->reset_error = -ETIMEDOUT;
	KUNIT_EXPECT_EQ(test, arbel_reset_with_bridge(&rig->card), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, rig->num_writes, 0);
	KUNIT_EXPECT_FALSE(test, rig->bridge.block_cfg_access);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(limits_come_first_and_the_command_last),
	KUNIT_CASE(a_bridge_without_the_capability_gets_its_header_back),
	KUNIT_CASE(the_hosts_own_bridge_is_left_alone),
	KUNIT_CASE(a_bridge_that_stays_away_is_not_written_to),
	{}
};

static struct kunit_suite suite = {
	.name = "arbel-bridge",
	.test_cases = cases,
};

kunit_test_suite(suite);
