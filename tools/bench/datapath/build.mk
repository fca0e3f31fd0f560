# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

DATAPATH_FLAGS := $(FAKE_FLAGS) $(RUNTIME_FLAGS) -Wno-missing-field-initializers
DATAPATH_OBJS := $(call objects,bench,$(wildcard bench/datapath/*.c),$(DATAPATH_FLAGS))
$(call link,bench,bench/datapath,$(DATAPATH_OBJS) $(FAKE_OBJS) $(PROVIDER),$(FAKE_LIBS))
