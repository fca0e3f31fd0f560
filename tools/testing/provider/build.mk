# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

RIG_OBJS := $(call objects,provider-tests,testing/provider/rig.c,$(FAKE_FLAGS)) $(FAKE_OBJS)

ifdef PROVIDER
$(foreach test,poll cq post objects threads, \
	$(call link,tests,tests/unit/provider_$(test), \
		$(call objects,provider-tests,testing/provider/$(test).c,$(FAKE_FLAGS)) \
		$(RIG_OBJS) $(PROVIDER),$(FAKE_LIBS) -lcmocka))
$(call link,tests,tests/which-provider, \
	$(call objects,provider-tests,testing/provider/which.c,$(FAKE_FLAGS)) \
	$(FAKE_OBJS) $(PROVIDER),$(FAKE_LIBS))
endif
