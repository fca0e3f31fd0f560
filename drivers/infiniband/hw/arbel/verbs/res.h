/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The fields of contexts, in "rdma -dd resource show". */
#ifndef ARBEL_VERBS_RES_H
#define ARBEL_VERBS_RES_H

#include <arbel/hw/field.h>

struct sk_buff;

struct arbel_shown_field {
	const char *name;
	struct arbel_bits bits;
};

bool arbel_put_fields(struct sk_buff *msg, const void *context,
		      const struct arbel_shown_field *field);

#endif
