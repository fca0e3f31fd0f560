# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# libFuzzer targets. They need a build of their own:
#
#   make -C tools O=../build/fuzz CC=clang SANITIZE=address,undefined,fuzzer-no-link fuzz
#
# Each NAME.c is the program fuzz/NAME. Those named model-* get the model and its test rig. Any
# other takes FUZZ_FLAGS_NAME and FUZZ_OBJS_NAME, set here.

ifneq ($(findstring fuzzer-no-link,$(SANITIZE)),)

FUZZ_NAMES := $(patsubst testing/fuzz/%.c,%,$(wildcard testing/fuzz/*.c))
FUZZ_MODEL_FLAGS := $(MODEL_FLAGS) -Itesting/model
FUZZ_RIG_SOURCES := $(filter-out testing/model/test_%,$(wildcard testing/model/*.c))
FUZZ_MODEL_OBJS := $(call objects,fuzz,$(FUZZ_RIG_SOURCES),$(FUZZ_MODEL_FLAGS)) $(MODEL_OBJS) \
	$(filter-out %/main.o,$(MODEL_PROGRAM_OBJS))

FUZZ_FLAGS_path := -I$(TOP)/include -Iprovider/env -Itesting/path -fno-strict-aliasing
FUZZ_OBJS_path := $(call objects,fuzz,$(addprefix testing/path/,rig.c reference.c steps.c),\
	$(FUZZ_FLAGS_path))

fuzz_flags = $(if $(filter model-%,$1),$(FUZZ_MODEL_FLAGS),$(FUZZ_FLAGS_$1)) -Wno-missing-prototypes
fuzz_objects = $(if $(filter model-%,$1),$(FUZZ_MODEL_OBJS),$(FUZZ_OBJS_$1))

$(foreach name,$(FUZZ_NAMES),$(call link,fuzz,fuzz/$(name),\
	$(call objects,fuzz,testing/fuzz/$(name).c,$(call fuzz_flags,$(name))) \
	$(call fuzz_objects,$(name)),-fsanitize=fuzzer -ljson-c -lcmocka))

endif
