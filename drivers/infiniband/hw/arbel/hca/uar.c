// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* UARs: the doorbell pages in BAR2. */
#include "hca/numbers.h"

phys_addr_t arbel_uar_address(const struct arbel_hca *hca, u32 uar)
{
	return pci_resource_start(hca->pdev, ARBEL_UAR_BAR) + (phys_addr_t)uar * PAGE_SIZE;
}

int arbel_kernel_uar_init(struct arbel_hca *hca)
{
	void __iomem *page;
	int err;

	err = arbel_number_alloc(hca, ARBEL_UAR, &hca->uar_index);
	if (err)
		return err;
	page = ioremap(arbel_uar_address(hca, hca->uar_index), PAGE_SIZE);
	if (!page) {
		arbel_number_free(hca, ARBEL_UAR, hca->uar_index);
		return -ENOMEM;
	}
	arbel_uar_init(&hca->uar, page);
	return 0;
}

void arbel_kernel_uar_cleanup(struct arbel_hca *hca)
{
	iounmap(hca->uar.page);
	arbel_number_free(hca, ARBEL_UAR, hca->uar_index);
}
