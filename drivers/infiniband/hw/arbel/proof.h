/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Proofs that what mthca never asks of a card works on this one. */
#ifndef ARBEL_PROOF_H
#define ARBEL_PROOF_H

struct arbel_hca;

int arbel_prove_options(struct arbel_hca *hca);

#endif
