# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The tests that run in guests on public verbs. Each subfolder is one program, on the shared fixture.

VERBS_FLAGS := -Itesting/verbs -Wno-missing-field-initializers
VERBS_FIXTURE_OBJS := $(call objects,verbs,$(wildcard testing/verbs/*.c),$(VERBS_FLAGS))
VERBS_LIBS := -libverbs -libmad -libumad -lcmocka

$(foreach program,$(notdir $(patsubst %/,%,$(wildcard testing/verbs/*/))), \
	$(call link,tests,tests/guest/verbs-$(program),$(VERBS_FIXTURE_OBJS) \
		$(call objects,verbs,$(wildcard testing/verbs/$(program)/*.c),$(VERBS_FLAGS)), \
		$(VERBS_LIBS)))
