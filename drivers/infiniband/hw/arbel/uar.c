// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* UARs: the doorbell pages in BAR2, and the pages of records that go with each. */
#include "context.h"
#include "uar.h"

phys_addr_t arbel_uar_address(const struct arbel_hca *hca, u32 uar)
{
	return pci_resource_start(hca->pdev, ARBEL_UAR_BAR) + (phys_addr_t)uar * PAGE_SIZE;
}

static u64 records_address(const struct arbel_hca *hca, u32 uar, u32 page)
{
	const struct arbel_icm_table *contexts = &hca->icm.table[ARBEL_ICM_UARC];

	return contexts->base + (u64)uar * contexts->entry_size + page * ARBEL_PAGE_SIZE;
}

int arbel_uar_map_records(struct arbel_hca *hca, u32 uar, u32 page, dma_addr_t dma)
{
	return arbel_icm_map_page(hca, records_address(hca, uar, page), dma);
}

void arbel_uar_unmap_records(struct arbel_hca *hca, u32 uar, u32 page, arbel_release_fn *release,
			     void *data, size_t size)
{
	arbel_icm_unmap(hca, records_address(hca, uar, page), 1, release, data, size);
}

int arbel_kernel_uar_init(struct arbel_hca *hca)
{
	void __iomem *page;
	int err;

	err = arbel_context_alloc(hca, ARBEL_UAR, &hca->uar_index);
	if (err)
		return err;
	page = ioremap(arbel_uar_address(hca, hca->uar_index), PAGE_SIZE);
	if (!page) {
		arbel_context_free(hca, ARBEL_UAR, hca->uar_index);
		return -ENOMEM;
	}
	arbel_uar_init(&hca->uar, page);
	arbel_records_init(hca);
	return 0;
}

void arbel_kernel_uar_cleanup(struct arbel_hca *hca)
{
	WARN_ON(hca->records.table.group_pages[0] || hca->records.table.group_pages[1]);
	iounmap(hca->uar.page);
	arbel_context_free(hca, ARBEL_UAR, hca->uar_index);
}
