/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Brings a completion vector's interrupt back to a CPU that was offline. */
#ifndef ARBEL_HCA_AFFINITY_H
#define ARBEL_HCA_AFFINITY_H

struct arbel_hca;

int arbel_affinity_init(struct arbel_hca *hca);
void arbel_affinity_cleanup(struct arbel_hca *hca);

#endif
