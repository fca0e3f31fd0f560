# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Users include "runtime/NAME.h": with this folder on the path, signal.h would hide libc's.

RUNTIME_FLAGS := -I.
RUNTIME_OBJS := $(call objects,runtime,$(wildcard runtime/*.c),-fvisibility=hidden)
RUNTIME_MUTEX_OBJS := $(filter %/mutex.o,$(RUNTIME_OBJS))

.PHONY: runtime
runtime all: $(RUNTIME_OBJS)
