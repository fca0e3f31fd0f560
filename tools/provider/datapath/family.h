/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The provider's data path, which is written once and compiled for each family. A family.c includes
 * this after its own headers from <arbel/path>, and begins its table with ARBEL_DATAPATH_OPS.
 */
#ifndef ARBEL_DATAPATH_FAMILY_H
#define ARBEL_DATAPATH_FAMILY_H

#include "datapath/poll.h"
#include "datapath/post.h"
#include "datapath/wr.h"
#include "variant.h"

/* The members of struct arbel_family whose functions have the same name in every family. */
#define ARBEL_DATAPATH_OPS \
	.verbs = { &poll_verbs, &post_verbs }, \
	.qp_layout = arbel_qp_layout, \
	.srq_layout = arbel_srq_layout, \
	.init_cq = init_cq, \
	.init_sq = arbel_sq_init, \
	.init_srq = arbel_srq_init, \
	.start_srq = start_srq, \
	.init_wr = init_wr, \
	.clean_cq = clean_cq, \
	.reset_wq = arbel_wq_reset, \
	.rate_code = arbel_rate_code

#endif
