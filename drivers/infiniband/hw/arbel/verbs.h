/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* All that the layer below knows of the verbs device. */
#ifndef ARBEL_VERBS_H
#define ARBEL_VERBS_H

struct arbel_dev;
struct arbel_hca;

/* Once for the module, around the lives of all devices. */
int arbel_verbs_init(void);
void arbel_verbs_exit(void);

struct arbel_dev *arbel_verbs_add(struct arbel_hca *hca);
void arbel_verbs_remove(struct arbel_dev *dev);

#endif
