# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The guest program in which processes and the card misbehave.

$(call link,tests,tests/guest/faults,$(VERBS_OBJS) \
	$(call objects,faults,$(wildcard testing/guest/faults/*.c),$(VERBS_FLAGS)),$(VERBS_LIBS))
