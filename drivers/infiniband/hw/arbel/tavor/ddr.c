// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The card's own memory: turning it on, finding it, and writing translations to it. */
#include <arbel/hw/tavor/fw.h>
#include <linux/slab.h>

#include "tavor/tavor.h"

static_assert(sizeof(struct arbel_write_mtt) + ARBEL_MTT_BATCH * sizeof(__be64) <=
	      ARBEL_MAILBOX_SIZE);

int arbel_ddr_enable(struct arbel_hca *hca)
{
	struct arbel_cmd cmd = { .op = ARBEL_CMD_SYS_EN };
	int err = arbel_cmd(hca, &cmd);

	if (cmd.status == ARBEL_STATUS_DDR_FAULT) {
		hca->remedy = "reseat or replace the card's memory module, or else the card";
		pci_err(hca->pdev, "the card's memory is faulty: socket %u, syndrome %#x\n",
			arbel_extract(ARBEL_DDR_FAULT_SOCKET, cmd.out_imm),
			arbel_extract(ARBEL_DDR_FAULT_SYNDROME, cmd.out_imm));
	}
	return err;
}

/* mthca ignores the result, and no host memory is at stake. */
void arbel_ddr_disable(struct arbel_hca *hca)
{
	arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_SYS_DIS });
}

/* The tables may lie from the start of the DDR up to the firmware's own area. */
int arbel_ddr_query(struct arbel_hca *hca)
{
	struct arbel_tavor *tavor = to_tavor(hca);
	struct arbel_ddr ddr;
	struct arbel_fw fw;
	int err;

	err = arbel_fw_query(hca, &fw) ?:
	      arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_QUERY_DDR, ARBEL_OUT(&ddr) });
	if (err)
		return err;
	tavor->ddr_start = arbel_get64(&ddr, ARBEL_DDR_START);
	tavor->ddr_end = max(tavor->ddr_start, arbel_get64(&fw, ARBEL_FW_BASE));
	return 0;
}

/* Leaves *@map NULL if the BAR ends before the table does. */
static int map_table(struct arbel_hca *hca, enum arbel_table_kind kind, void __iomem **map)
{
	const struct arbel_table *table = &hca->tables[kind];
	u64 offset = table->base - to_tavor(hca)->ddr_start;

	if (offset + table->bytes > pci_resource_len(hca->pdev, ARBEL_DDR_BAR))
		return 0;
	/* Uncached, so that a later command or doorbell cannot overtake a store. */
	*map = ioremap(pci_resource_start(hca->pdev, ARBEL_DDR_BAR) + offset, table->bytes);
	return *map ? 0 : -ENOMEM;
}

/*
 * As for mthca, the DDR is hidden if its BAR is missing, whatever QUERY_DDR says. That driver finds
 * some tables by their offset in the DDR and others by their low address bits, so where those two
 * differ we leave the BAR alone.
 */
int arbel_ddr_map(struct arbel_hca *hca)
{
	u64 bar_bytes = pci_resource_len(hca->pdev, ARBEL_DDR_BAR);
	struct arbel_tavor *tavor = to_tavor(hca);
	int err;

	if (!(pci_resource_flags(hca->pdev, ARBEL_DDR_BAR) & IORESOURCE_MEM) || !bar_bytes ||
	    !IS_ALIGNED(tavor->ddr_start, bar_bytes))
		return 0;
	err = pci_request_region(hca->pdev, ARBEL_DDR_BAR, KBUILD_MODNAME);
	if (err)
		return err;
	tavor->ddr_visible = true;

	err = map_table(hca, ARBEL_TABLE_UDAV, &tavor->avs);
	/* A 32-bit kernel has neither the address space for the MTT nor a store for its entries. */
	if (!err && IS_ENABLED(CONFIG_64BIT))
		err = map_table(hca, ARBEL_TABLE_MTT, &tavor->mtts);
	if (err)
		arbel_ddr_unmap(hca);
	return err;
}

void arbel_ddr_unmap(struct arbel_hca *hca)
{
	struct arbel_tavor *tavor = to_tavor(hca);

	if (tavor->mtts)
		iounmap(tavor->mtts);
	if (tavor->avs)
		iounmap(tavor->avs);
	if (tavor->ddr_visible)
		pci_release_region(hca->pdev, ARBEL_DDR_BAR);
}

/* A run is a whole number of segments, so the entry that makes a count even lies within it. */
static int send_mtts(struct arbel_hca *hca, struct arbel_write_mtt *mailbox, u32 first,
		     const dma_addr_t *pages, u32 count)
{
	u32 even = ALIGN(count, 2);

	mailbox->address = cpu_to_be64(arbel_mtt_address(hca, &(struct arbel_mtt){ first }));
	mailbox->reserved = 0;
	for (u32 i = 0; i < even; i++)
		mailbox->entry[i] = i < count ? arbel_mtt_entry(pages[i]) : 0;
	return arbel_cmd(hca, &(struct arbel_cmd){ .op = ARBEL_CMD_WRITE_MTT, .in_mod = even,
						   .in = mailbox,
						   .in_size = struct_size(mailbox, entry, even) });
}

static int write_by_command(struct arbel_hca *hca, u32 first, const dma_addr_t *pages, u32 count)
{
	struct arbel_write_mtt *mailbox = kmalloc(ARBEL_MAILBOX_SIZE, GFP_KERNEL);
	int err = mailbox ? 0 : -ENOMEM;

	for (u32 done = 0; !err && done < count; done += ARBEL_MTT_BATCH)
		err = send_mtts(hca, mailbox, first + done, pages + done,
				min_t(u32, count - done, ARBEL_MTT_BATCH));
	kfree(mailbox);
	return err;
}

int arbel_ddr_write_mtts(struct arbel_hca *hca, u32 first, const dma_addr_t *pages, u32 count)
{
#ifdef CONFIG_64BIT
	__be64 __iomem *table = to_tavor(hca)->mtts;

	if (table) {
		for (u32 i = 0; i < count; i++)
			__raw_writeq((__force u64)arbel_mtt_entry(pages[i]), &table[first + i]);
		/* The entries before the command that enables them, which goes to another BAR. */
		wmb();
		return 0;
	}
#endif
	return write_by_command(hca, first, pages, count);
}
