# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Unit tests of include/arbel/path. The group "path" builds them alone, as test_path.py does for
# coverage and for other CPUs.

PATH_TEST_FLAGS := -I$(TOP)/include -Iprovider/env -fno-strict-aliasing
PATH_TEST_LIBS := -lcmocka
path_objects = $(call objects,path,$(1:%=testing/path/%.c),$(PATH_TEST_FLAGS))
path_test = $(call link,tests path,tests/unit/path_$1,$(call path_objects,$1) $2,$(PATH_TEST_LIBS))

PATH_RIG_OBJS := $(call path_objects,rig reference)
PATH_STEP_OBJS := $(call path_objects,steps) $(PATH_RIG_OBJS)

$(call path_test,post)
$(call path_test,dbrec)
$(call path_test,cq,$(PATH_RIG_OBJS))
$(call path_test,sequences,$(PATH_STEP_OBJS))
