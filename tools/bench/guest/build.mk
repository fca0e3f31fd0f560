# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

$(call link,bench,bench/guest-objects,$(call objects,bench-guest,bench/guest/objects.c,-I.),-libverbs)
