/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The parts of the dispatch benchmark. Each prints its table and its goals. */
#ifndef BENCH_DISPATCH_PARTS_H
#define BENCH_DISPATCH_PARTS_H

#include <pthread.h>
#include <stdbool.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

void bench_urgent(bool quick);
void bench_queue(bool quick);
void bench_mutex(bool quick);

void goal(bool met, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Exits with a message unless @ok. */
void check(bool ok, const char *what);
/* The @n-th CPU that this process may use, going round if it has fewer. */
int nth_cpu(unsigned int n);
pthread_t start_on(int cpu, void *(*body)(void *arg), void *arg);
/* Sorts @values, and returns the one that has @fraction of them below it. */
double quantile(double *values, size_t count, double fraction);

#endif
