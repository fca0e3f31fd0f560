# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The suites need no card. Each compiles the source that it tests, over the fakes in fake.c.

obj-$(CONFIG_INFINIBAND_ARBEL_KUNIT_TEST) += ib_arbel_test.o

ib_arbel_test-y := fake.o dbrec_test.o eq_test.o ids_test.o layout_test.o mtt_test.o \
		   profile_test.o ring_test.o \
		   $(addprefix tavor/, bridge_test.o ddr_test.o eq_test.o layout_test.o walk_test.o)

ccflags-y := -I$(src)/.. -I$(src)/../env -I$(obj)/..
