/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* UARs: the doorbell pages in BAR2. */
#ifndef ARBEL_HCA_UAR_H
#define ARBEL_HCA_UAR_H

#include <linux/types.h>

struct arbel_hca;

#define ARBEL_UAR_BAR	2

int arbel_kernel_uar_init(struct arbel_hca *hca);
void arbel_kernel_uar_cleanup(struct arbel_hca *hca);

phys_addr_t arbel_uar_address(const struct arbel_hca *hca, u32 uar);

#endif
