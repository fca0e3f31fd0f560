# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

DATAPATH_FLAGS := $(FAKE_FLAGS) $(RUNTIME_FLAGS) -Wno-missing-field-initializers
DATAPATH_OBJS := $(call objects,bench,$(wildcard bench/datapath/*.c),$(DATAPATH_FLAGS))

# The floor is a shared library, as a provider is: some CPUs take longer to call that far.
FLOOR := $O/bench/libfloor.so
$(call link,bench,bench/libfloor.so,$(filter %/floor.o,$(DATAPATH_OBJS)),-shared)
$(call link,bench,bench/datapath,$(filter-out %/floor.o,$(DATAPATH_OBJS)) $(FAKE_OBJS) $(FLOOR) \
	$(PROVIDER),$(FLOOR) $(FAKE_LIBS))
