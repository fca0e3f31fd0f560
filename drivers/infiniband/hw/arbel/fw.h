/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Starting the firmware, and learning what the card can do. */
#ifndef ARBEL_FW_H
#define ARBEL_FW_H

struct arbel_hca;

int arbel_fw_query(struct arbel_hca *hca);
int arbel_lam_enable(struct arbel_hca *hca);
void arbel_lam_disable(struct arbel_hca *hca);
int arbel_fw_start(struct arbel_hca *hca);
void arbel_fw_stop(struct arbel_hca *hca);
int arbel_query_limits(struct arbel_hca *hca);
int arbel_query_adapter(struct arbel_hca *hca);

#endif
