# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

$(call link,bench,bench/dispatch,$(DISPATCH_OBJS) $(call objects,bench-dispatch,\
	$(wildcard bench/dispatch/*.c) testing/dispatch/mock.c,$(DISPATCH_FLAGS)))
