/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How a program in an x86-64 guest tells counter.c when to count: by two NOPs that no one emits. */
#ifndef BENCH_COUNTER_H
#define BENCH_COUNTER_H

#define COUNTER_START	"\x0f\x1f\x80\x41\x72\x62\x28"
#define COUNTER_STOP	"\x0f\x1f\x80\x41\x72\x62\x29"

static inline void counter_start(void)
{
#ifdef __x86_64__
	asm volatile("nopl 0x28627241(%%rax)" ::: "memory");
#endif
}

static inline void counter_stop(void)
{
#ifdef __x86_64__
	asm volatile("nopl 0x29627241(%%rax)" ::: "memory");
#endif
}

#endif
