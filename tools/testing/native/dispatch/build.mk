# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

$(foreach part,cq send blocked,$(call link,tests,tests/unit/dispatch-$(part),\
	$(call objects,dispatch-tests,testing/native/dispatch/$(part).c,$(DISPATCH_FLAGS)) \
	$(MOCK_OBJS) $(DISPATCH_OBJS),-lcmocka))
