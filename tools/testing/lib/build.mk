# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The rigs. A test compiles with a rig's FLAGS, and links its OBJS and LIBS.

rig_objects = $(call objects,rigs,$(wildcard testing/lib/$1/*.c),$2)

# A program on the fake card loads the provider of this build.
FAKE_FLAGS := -Itesting/lib/fake
FAKE_OBJS := $(call rig_objects,fake,-DFAKE_PROVIDER='"$O/lib/libarbel"')
FAKE_LIBS := -rdynamic -libverbs

PROVIDER_RIG_FLAGS := $(FAKE_FLAGS) -I. -Itesting/lib/provider
PROVIDER_RIG_OBJS := $(call rig_objects,provider,$(PROVIDER_RIG_FLAGS)) $(FAKE_OBJS)

PATH_RIG_FLAGS := -I$(TOP)/include -Iprovider/env -Itesting/lib/path -fno-strict-aliasing
PATH_REFERENCE_OBJS := $(call objects,rigs,$(addprefix testing/lib/path/,reference.c steps.c), \
	$(PATH_RIG_FLAGS))
path_rig = $(call objects,rigs-$1,testing/lib/path/path_rig.c, \
	$(PATH_RIG_FLAGS) -Itesting/lib/path/$1) $(PATH_REFERENCE_OBJS)
PATH_RIG_OBJS := $(call path_rig,memfree)
PATH_TAVOR_RIG_OBJS := $(call path_rig,tavor)

MODEL_RIG_FLAGS := $(MODEL_FLAGS) -Itesting/lib/model
MODEL_RIG_OBJS := $(call rig_objects,model,$(MODEL_RIG_FLAGS)) $(MODEL_OBJS)

MOCK_OBJS := $(call rig_objects,dispatch,$(DISPATCH_FLAGS))

VERBS_FLAGS := -I. -Itesting/lib/verbs -Wno-missing-field-initializers
VERBS_OBJS := $(call rig_objects,verbs,$(VERBS_FLAGS))
VERBS_LIBS := -libverbs -libmad -libumad -lcmocka
