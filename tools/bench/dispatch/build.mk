# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

$(call link,bench,bench/dispatch,$(DISPATCH_OBJS) $(MOCK_OBJS) $(call objects,bench-dispatch,\
	$(wildcard bench/dispatch/*.c),$(DISPATCH_FLAGS)))
