/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The memory that a provider keeps resident. */
#ifndef BENCH_RESIDENT_H
#define BENCH_RESIDENT_H

/* Prints the rows whose names hold @only, and returns how many. Call it before opening a card. */
int measure_resident(const char *only);

#endif
