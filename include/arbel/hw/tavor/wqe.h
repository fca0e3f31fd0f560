/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What only the WQEs of Tavor mode have. A Next segment with a size of 0 ends the chain. */
#ifndef ARBEL_HW_TAVOR_WQE_H
#define ARBEL_HW_TAVOR_WQE_H

#include <arbel/hw/wqe.h>

/* The WQE that this link leads to has a doorbell of its own, or a count in one. */
#define ARBEL_WQE_NEXT_DBD		ARBEL_FIELD(struct arbel_wqe, 0x04, 7, 7)

/* Set in the first word of every receive WQE: the card misreads one whose first word is 0. */
#define ARBEL_RECV_LINK_MARK	1

/* The SRQ context gives the stride in six bits of units. */
#define ARBEL_SRQ_MAX_LOG_STRIDE	9

/* This key ends the scatter list of an SRQ's WQE. It is from Mellanox's and Sun's drivers. */
#define ARBEL_KEY_END_OF_LIST		1
/* mthca and libmthca write this in its place, although in this mode it is an ordinary key. */
#define ARBEL_KEY_MTHCA_END_OF_LIST	0x100

#endif
