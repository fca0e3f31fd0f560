/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Watching a card, and stopping one that has failed. */
#ifndef ARBEL_HCA_HEALTH_H
#define ARBEL_HCA_HEALTH_H

struct arbel_handlers;
struct arbel_hca;

void arbel_health_init(struct arbel_hca *hca);
void arbel_health_cleanup(struct arbel_hca *hca);
int arbel_health_watch(struct arbel_hca *hca);
void arbel_health_unwatch(struct arbel_hca *hca);
bool arbel_health_check(struct arbel_hca *hca);
void arbel_set_handlers(struct arbel_hca *hca, const struct arbel_handlers *handlers, void *data);

#endif
