/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The names of the card's codes, for tracepoints. */
#ifndef ARBEL_HCA_NAMES_H
#define ARBEL_HCA_NAMES_H

#include <linux/types.h>

#define ARBEL_NAME_LEN	24

/* A list of these ends with an empty one. */
struct arbel_name {
	u32 code;
	const char *name;
};

extern const struct arbel_name arbel_command_names[], arbel_status_names[], arbel_event_names[],
			       arbel_syndrome_names[];

void arbel_name(char text[ARBEL_NAME_LEN], const struct arbel_name *names, u32 code);

#endif
