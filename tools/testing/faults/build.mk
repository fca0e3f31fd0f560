# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The guest program in which processes and the card misbehave. It uses the fixture of the verbs
# tests, whose folder is read after this one.

FAULTS_SOURCES := $(wildcard testing/faults/*.c testing/verbs/*.c)
$(call link,tests,tests/guest/faults, \
	$(call objects,faults,$(FAULTS_SOURCES),-Itesting/verbs -Wno-missing-field-initializers), \
	-libverbs -libmad -libumad -lcmocka)
