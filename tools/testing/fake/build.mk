# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Programs that link FAKE_OBJS with FAKE_LIBS load the provider of this build.

ifndef FAKE_OBJS
FAKE_FLAGS := -Itesting/fake
FAKE_OBJS := $(call objects,fake,$(wildcard testing/fake/*.c),-DFAKE_PROVIDER='"$O/lib/libarbel"')
FAKE_LIBS := -rdynamic -libverbs
endif
