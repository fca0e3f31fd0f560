# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Each test_NAME.c is the program model-NAME. The other files are helpers that all of them link.

RIG_FLAGS := $(MODEL_FLAGS) -Itesting/model
RIG_TESTS := $(wildcard testing/model/test_*.c)
RIG_SOURCES := $(filter-out $(RIG_TESTS),$(wildcard testing/model/*.c))
RIG_OBJS := $(call objects,model-tests,$(RIG_SOURCES),$(RIG_FLAGS)) $(MODEL_OBJS)

$(foreach test,$(RIG_TESTS),$(call link,tests,tests/unit/model-$(test:testing/model/test_%.c=%),\
	$(call objects,model-tests,$(test),$(RIG_FLAGS)) $(RIG_OBJS),-lcmocka))
