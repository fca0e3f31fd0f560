/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A process whose threads make random verbs calls, valid and not. */
#ifndef FAULTS_RANDOM_H
#define FAULTS_RANDOM_H

/* A worker's part. Its argument is the seed, and its progress counts calls. */
void keep_calling(void);

#endif
