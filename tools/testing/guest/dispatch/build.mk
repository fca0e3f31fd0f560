# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

# Built as a user would build it: the public header and the shared library alone.
DISPATCH_EXAMPLE_LIBS := -L$O/lib -larbel-dispatch -lrdmacm -libverbs
$(call link,tests,tests/guest/dispatch-example,\
	$(call objects,dispatch-example,dispatch/example.c,-Idispatch) $O/lib/libarbel-dispatch.so,\
	$(DISPATCH_EXAMPLE_LIBS))

$(call link,tests,tests/guest/dispatch-card,$(DISPATCH_OBJS) $(VERBS_OBJS) \
	$(call objects,dispatch-card,testing/guest/dispatch/card.c,-Idispatch $(VERBS_FLAGS)),\
	$(VERBS_LIBS))
