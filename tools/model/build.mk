# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

MODEL_FLAGS := -Imodel $(RUNTIME_FLAGS)
MODEL_PROGRAM_SOURCES := model/main.c model/pci/vfio.c model/control/control.c
MODEL_SOURCES := $(filter-out $(MODEL_PROGRAM_SOURCES),$(wildcard model/*/*.c))
MODEL_OBJS := $(call objects,model,$(MODEL_SOURCES),$(MODEL_FLAGS)) $(RUNTIME_OBJS)
MODEL_PROGRAM_OBJS := $(call objects,model,$(MODEL_PROGRAM_SOURCES),$(MODEL_FLAGS))

$(call link,model,bin/arbel-model,$(MODEL_PROGRAM_OBJS) $(MODEL_OBJS),-ljson-c)
