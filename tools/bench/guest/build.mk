# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

$(call link,bench,bench/guest-verbs,$(call objects,bench-guest,bench/guest/verbs.c,-I.),-libverbs)
$(call link,bench,bench/guest-ipoib,$(call objects,bench-guest,bench/guest/ipoib.c))
$(call link,bench,bench/counter.so,$(call objects,bench-guest,bench/guest/counter.c),-shared)
