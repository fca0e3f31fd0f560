# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The tests that run in guests on public verbs. Each subfolder is one program.

$(foreach program,$(notdir $(patsubst %/,%,$(wildcard testing/guest/verbs/*/))), \
	$(call link,tests,tests/guest/verbs-$(program),$(VERBS_OBJS) \
		$(call objects,verbs,$(wildcard testing/guest/verbs/$(program)/*.c),$(VERBS_FLAGS)), \
		$(VERBS_LIBS)))
