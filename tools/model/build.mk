# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

MODEL_FLAGS := -Imodel $(RUNTIME_FLAGS)
MODEL_PROGRAM_SOURCES := $(wildcard model/main.c model/vfio*.c model/control.c)
MODEL_SOURCES := $(filter-out $(MODEL_PROGRAM_SOURCES),$(wildcard model/*.c))
