# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Builds the driver outside a kernel tree. ARBEL_TESTS=1 adds the test modules.

export CONFIG_INFINIBAND_ARBEL := m

driver := drivers/infiniband/hw/arbel

# Inside a kernel tree, these headers would be among the kernel's own.
subdir-ccflags-y := -I$(src)/include -I$(src)/include/uapi

obj-m := $(driver)/

ifneq ($(ARBEL_TESTS),)
tests := tools/testing/modules $(if $(CONFIG_KUNIT),$(driver)/tests)
tests := $(foreach dir,$(tests),$(if $(wildcard $(src)/$(dir)),$(dir)))

obj-m += $(addsuffix /,$(tests))
subdir-ccflags-y += -I$(src)/$(driver) -I$(src)/$(driver)/env -I$(obj)/$(driver)

# compat.h needs the header that the driver's folder generates.
$(addprefix $(obj)/,$(tests)): $(obj)/$(driver)
endif
