# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Each test_NAME.c is the program model-NAME.

$(foreach test,$(wildcard testing/native/model/test_*.c),\
	$(call link,tests,tests/unit/model-$(test:testing/native/model/test_%.c=%),\
		$(call objects,model-tests,$(test),$(MODEL_RIG_FLAGS)) $(MODEL_RIG_OBJS),-lcmocka))
