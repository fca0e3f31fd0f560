// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The bits of a context that the PRM defines, and the check of the others. */
#include "core/reserved.h"
#include "core/rules.h"

const u32 mpt_defined_bits[FAMILIES][CONTEXT_WORDS] = {
	[MEMFREE] = {
		0xf002ff00, 0xffffff9f, ~0, 0x1effffff, ~0, ~0, ~0, ~0, ~0, ~0, 0, 0x3f, ~7, ~0
	},
	[TAVOR] = { 0xf002ff00, 0x1f, ~0, 0xffffff, ~0, ~0, ~0, ~0, ~0, ~0, ~0, ~0, ~0x3f },
};

const u32 eqc_defined_bits[FAMILIES][CONTEXT_WORDS] = {
	[MEMFREE] = { 0xff060f00, ~0, ~0, 0x1f000000, 0, 0xff, 0xffffff, ~0, 0, 0, ~0, ~0 },
	[TAVOR] = { 0xff060300, ~0, ~0, 0x1fffffff, 0xffffff, 0xff, ~0, ~0, 0, 0, ~0, ~0 },
};

const u32 cqc_defined_bits[FAMILIES][CONTEXT_WORDS] = {
	[MEMFREE] = {
		0xf0060f00, ~0, ~0, 0x1fffffff, 0xff, 0xff, 0xffffff, ~0, ~0, ~0, ~0, ~0, 0xffffff,
		~0, ~0
	},
	[TAVOR] = {
		0xf0060f00, ~0, ~0, 0x1fffffff, 0xff, 0xff, 0xffffff, ~0, ~0, ~0, ~0, ~0, 0xffffff
	},
};

const u32 tavor_srqc_defined_bits[] = { ~0, ~0, 0xf0ffffff, ~0, 0xffffff, ~0, 0, 0 };

void check_reserved_bits(struct card *card, const char *what, const void *box, const u32 *defined,
			 size_t words)
{
	for (size_t i = 0; i < words; i++) {
		u32 extra = get32(box, 4 * i) & ~defined[i];

		if (extra) {
			violation(card, reserved_bits, "%s has 0x%08x in the word at 0x%02zx", what,
				  extra, 4 * i);
			return;
		}
	}
}
