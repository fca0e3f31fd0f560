// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Prints the provider that takes a mem-free card, under the caller's environment. */
#include <stdio.h>

#include "fake.h"

int main(void)
{
	/* A warning is given once, however many cards there are. */
	fake_provider_for(0x15b3, 0x6274);
	puts(fake_provider_for(0x15b3, 0x6282));
	return 0;
}
