/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The bits of a context that the PRM defines, and the check of the others. */
#ifndef MODEL_CORE_RESERVED_H
#define MODEL_CORE_RESERVED_H

#include "core/chip.h"

struct card;

#define CONTEXT_WORDS	16

/* A mask for each word of the context. */
extern const u32 mpt_defined_bits[FAMILIES][CONTEXT_WORDS];
extern const u32 eqc_defined_bits[FAMILIES][CONTEXT_WORDS];
extern const u32 cqc_defined_bits[FAMILIES][CONTEXT_WORDS];
extern const u32 tavor_srqc_defined_bits[8];

/* Reports the first bit of @box that is set outside @defined, which has one mask for each word. */
void check_reserved_bits(struct card *card, const char *what, const void *box, const u32 *defined,
			 size_t words);

#endif
