# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Unit tests of include/arbel/path. The group "path" builds them alone, as test_path.py does for
# coverage and for other CPUs.

PATH_TEST_LIBS := -lcmocka
path_objects = $(call objects,path,$(1:%=testing/native/path/%.c),$(PATH_RIG_FLAGS))
path_test = $(call link,tests path,tests/unit/path_$1,$(call path_objects,$1) $2,$(PATH_TEST_LIBS))

$(call path_test,post)
$(call path_test,tavor)
$(call path_test,dbrec)
$(call path_test,cq,$(PATH_RIG_OBJS))
$(call path_test,sequences,$(PATH_RIG_OBJS))
