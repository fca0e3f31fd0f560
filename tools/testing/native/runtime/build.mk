# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

$(foreach piece,mutex queue scheduler worker,$(call link,tests,tests/unit/runtime-$(piece),\
	$(call objects,runtime-tests,testing/native/runtime/$(piece).c,$(RUNTIME_FLAGS)) \
	$(RUNTIME_OBJS),-lcmocka))
