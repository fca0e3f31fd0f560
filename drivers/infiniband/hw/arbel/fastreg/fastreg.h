/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Emulated fast registration, as main.c sees it. internal.h tells how it works. */
#ifndef ARBEL_FASTREG_FASTREG_H
#define ARBEL_FASTREG_FASTREG_H

struct arbel_extension;
struct arbel_hca;

/* Sets *@result only if the owner has asked for the emulation. */
int arbel_fastreg_create(struct arbel_hca *hca, struct arbel_extension **result);
void arbel_fastreg_destroy(struct arbel_extension *extension);

#endif
