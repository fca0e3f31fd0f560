# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

DISPATCH_MOCK_OBJS := $(call objects,dispatch-tests,testing/dispatch/mock.c,$(DISPATCH_FLAGS))

$(foreach part,cq send blocked,$(call link,tests,tests/unit/dispatch-$(part),\
	$(call objects,dispatch-tests,testing/dispatch/$(part).c,$(DISPATCH_FLAGS)) \
	$(DISPATCH_MOCK_OBJS) $(DISPATCH_OBJS),-lcmocka))

# Built as a user would build it: the public header and the shared library alone.
DISPATCH_EXAMPLE_LIBS := -L$O/lib -larbel-dispatch -lrdmacm -libverbs
$(call link,tests,tests/guest/dispatch-example,\
	$(call objects,dispatch-example,dispatch/example.c,-Idispatch) $O/lib/libarbel-dispatch.so,\
	$(DISPATCH_EXAMPLE_LIBS))

# On the fixture of the verbs tests, whose folder is read after this one.
$(call link,tests,tests/guest/dispatch-card,$(DISPATCH_OBJS) \
	$(call objects,dispatch-card,testing/dispatch/card.c $(wildcard testing/verbs/*.c),\
		-Idispatch -Itesting/verbs -Wno-missing-field-initializers),\
	-libverbs -libmad -libumad -lcmocka)
