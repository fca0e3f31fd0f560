/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A card as a vfio-user device. */
#ifndef MODEL_PCI_VFIO_H
#define MODEL_PCI_VFIO_H

/* Serves one client of the struct bus at @ctx until it hangs up, then resets the card. */
void vfio_serve(int fd, void *ctx);

#endif
