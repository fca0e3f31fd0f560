// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The dispatch benchmark: options, and what its parts share. */
#include <err.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

void goal(bool met, const char *format, ...)
{
	char text[128];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	printf("%-80s %s\n", text, met ? "met" : "missed");
}

void check(bool ok, const char *what)
{
	if (!ok)
		errx(1, "%s", what);
}

int nth_cpu(unsigned int n)
{
	cpu_set_t allowed;

	check(!sched_getaffinity(0, sizeof(allowed), &allowed), "cannot list the CPUs");
	n %= CPU_COUNT(&allowed);
	for (int cpu = 0;; cpu++)
		if (CPU_ISSET(cpu, &allowed) && !n--)
			return cpu;
}

pthread_t start_on(int cpu, void *(*body)(void *arg), void *arg)
{
	pthread_attr_t attr;
	pthread_t thread;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	check(!pthread_attr_init(&attr) && !pthread_attr_setaffinity_np(&attr, sizeof(set), &set) &&
	      !pthread_create(&thread, &attr, body, arg), "cannot start a thread");
	pthread_attr_destroy(&attr);
	return thread;
}

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

double quantile(double *values, size_t count, double fraction)
{
	qsort(values, count, sizeof(*values), compare);
	return values[(size_t)(fraction * count)];
}

int main(int argc, char **argv)
{
	bool quick = argc == 2 && !strcmp(argv[1], "--quick");

	if (argc > 1 + quick)
		errx(2, "usage: %s [--quick]", argv[0]);
	bench_urgent(quick);
	bench_queue(quick);
	bench_mutex(quick);
	return 0;
}
