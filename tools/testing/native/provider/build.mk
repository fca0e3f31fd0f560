# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

ifdef PROVIDER
$(foreach test,poll cq post objects pool threads tavor_rings tavor_errors, \
	$(call link,tests,tests/unit/provider_$(test), \
		$(call objects,provider-tests,testing/native/provider/$(test).c,$(PROVIDER_RIG_FLAGS)) \
		$(PROVIDER_RIG_OBJS) $(PROVIDER),$(FAKE_LIBS) -lcmocka))
$(call link,tests,tests/which-provider, \
	$(call objects,provider-tests,testing/native/provider/which.c,$(FAKE_FLAGS)) \
	$(FAKE_OBJS) $(PROVIDER),$(FAKE_LIBS))
endif
