# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# libFuzzer targets. They need a build of their own:
#
#   make -C tools O=../build/fuzz CC=clang SANITIZE=address,undefined,fuzzer-no-link fuzz
#
# Each NAME.c is the program fuzz/NAME. The first word of NAME picks its FUZZ_FLAGS and FUZZ_OBJS.
# fuzz/path-tavor is path.c again, on the rig of the other family.

ifneq ($(findstring fuzzer-no-link,$(SANITIZE)),)

FUZZ_FLAGS_model := $(MODEL_RIG_FLAGS)
FUZZ_OBJS_model := $(MODEL_RIG_OBJS) $(filter-out %/main.o,$(MODEL_PROGRAM_OBJS))
FUZZ_FLAGS_path := $(PATH_RIG_FLAGS)
FUZZ_OBJS_path := $(PATH_RIG_OBJS)

fuzz_link = $(call link,fuzz,fuzz/$1,$2,-fsanitize=fuzzer -ljson-c -lcmocka)
fuzz_target = $(call fuzz_link,$1,$(FUZZ_OBJS_$2) \
	$(call objects,fuzz,testing/native/fuzz/$1.c,$(FUZZ_FLAGS_$2) -Wno-missing-prototypes))

$(foreach name,$(basename $(notdir $(wildcard testing/native/fuzz/*.c))),\
	$(call fuzz_target,$(name),$(firstword $(subst -, ,$(name)))))
$(call fuzz_link,path-tavor,$(PATH_TAVOR_RIG_OBJS) $O/obj/fuzz/testing/native/fuzz/path.o)

endif
