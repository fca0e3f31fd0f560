/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Learning what the firmware and the card can do. */
#ifndef ARBEL_HCA_FW_H
#define ARBEL_HCA_FW_H

#include "hca/hca.h"

void __iomem *arbel_fw_register(struct arbel_hca *hca, u64 address, u32 bytes);
int arbel_fw_query(struct arbel_hca *hca, struct arbel_fw *out);
int arbel_query_limits(struct arbel_hca *hca);
int arbel_check_limits(struct arbel_hca *hca, u32 rq_wqe_bytes, u32 rq_sges);
int arbel_query_adapter(struct arbel_hca *hca);

#endif
