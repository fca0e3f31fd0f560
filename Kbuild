# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Builds the driver outside a kernel tree. ARBEL_TESTS=1 adds the test modules.

export CONFIG_INFINIBAND_ARBEL := m
export CONFIG_INFINIBAND_ARBEL_FAST_REG ?= y

driver := drivers/infiniband/hw/arbel

# Inside a kernel tree, these headers would be among the kernel's own.
subdir-ccflags-y := -I$(src)/include -I$(src)/include/uapi
subdir-ccflags-$(CONFIG_INFINIBAND_ARBEL_FAST_REG) += -DCONFIG_INFINIBAND_ARBEL_FAST_REG

obj-m := $(driver)/

ifneq ($(ARBEL_TESTS),)
export CONFIG_INFINIBAND_ARBEL_KUNIT_TEST := $(if $(CONFIG_KUNIT),m)
obj-m += tools/testing/kernel/modules/
endif
