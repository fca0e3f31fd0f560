/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An entry of the multicast group table. */
#ifndef ARBEL_HW_MGM_H
#define ARBEL_HW_MGM_H

#include <arbel/hw/field.h>

/* The driver chooses the size of an entry, and so how many members follow this header. */
struct arbel_mgm {
	__be32 word[8];
	__be32 member[];
};

/* The index of the next entry in this hash chain, or 0. */
#define ARBEL_MGM_NEXT			ARBEL_FIELD(struct arbel_mgm, 0x00, 31, 6)
/* The first half of the group's GID, which is all zero in an unused entry. */
#define ARBEL_MGM_GID_HIGH		ARBEL_FIELD64(struct arbel_mgm, 0x10)

/* A member is its QPN with this bit. */
#define ARBEL_MGM_MEMBER_VALID	0x80000000U

#endif
