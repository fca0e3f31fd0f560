/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * On x86-64 a family's data path is compiled twice: for any CPU, and with AVX2, BMI2 and MOVBE.
 * These cards sit in machines from 2005 on, so the choice is made when the program runs.
 */
#ifndef ARBEL_VARIANT_H
#define ARBEL_VARIANT_H

/* The name of a symbol in the variant being compiled. */
#ifdef ARBEL_AVX2
#define ARBEL_VARIANT(name)	name##_avx2
#else
#define ARBEL_VARIANT(name)	name##_baseline
#endif

/* The variant of a symbol that suits this CPU. glibc's view obeys GLIBC_TUNABLES. */
#ifdef __x86_64
#include <sys/platform/x86.h>

#define ARBEL_BEST(name) \
	(CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2) && \
	 CPU_FEATURE_ACTIVE(MOVBE) ? &name##_avx2 : &name##_baseline)
#else
#define ARBEL_BEST(name)	(&name##_baseline)
#endif

#endif
