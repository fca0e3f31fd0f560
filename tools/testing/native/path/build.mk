# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Unit tests of include/arbel/path. The group "path" builds them alone, as test_path.py does for
# coverage and for other CPUs.

PATH_TEST_LIBS := -lcmocka
path_objects = $(call objects,path,$(1:%=testing/native/path/%.c),$(PATH_RIG_FLAGS))
path_test = $(call link,tests path,tests/unit/path_$1,$2,$(PATH_TEST_LIBS))
# The same cases, on the rig of each family.
path_rig_tests = $(call path_test,$1,$2 $(PATH_RIG_OBJS)) \
	$(call path_test,tavor_$1,$2 $(PATH_TAVOR_RIG_OBJS))

$(foreach test,post tavor dbrec,$(call path_test,$(test),$(call path_objects,$(test))))
$(foreach test,cq sequences,$(call path_rig_tests,$(test),$(call path_objects,$(test))))
