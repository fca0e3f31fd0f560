/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A whole life of the rig, with each step left to chance or to a fuzzer. */
#ifndef PATH_STEPS_H
#define PATH_STEPS_H

#include "path_rig.h"

struct chooser {
	/* The next choice, of so many bytes. */
	u32 (*take)(u32 bytes);
	bool (*more)(void);
	/* Whether the card may write entries that are wrong. */
	bool forge;
};

/* Returns the number of completions polled. */
u32 run_steps(const struct chooser *chooser);

#endif
