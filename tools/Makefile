# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Builds user space. Each folder declares its own targets in a build.mk.
#
#   make -C tools [O=DIR] [SANITIZE=address,undefined] [GROUP...]
#
# A group is a folder's name (model, provider, ...), "tests" or "all".

TOP := $(abspath $(CURDIR)/..)
O ?= $(TOP)/build
override O := $(abspath $(O))

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
COMMON := -std=gnu11 -D_GNU_SOURCE -pthread -fPIC -ffile-prefix-map=$(CURDIR)/= $(WARNINGS) $(SANITIZERS)
Q := $(if $(V),,@)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
.PHONY: all tests

# $(call objects,NAME,SOURCES,FLAGS[,PREREQUISITES]) compiles SOURCES, given from this folder,
# and expands to the objects. Include paths go in FLAGS: they are what keeps the layers apart.
objects = $(eval $(call objects_rule,$1,$2,$3,$4))$(2:%.c=$O/obj/$1/%.o)
define objects_rule
$(2:%.c=$O/obj/$1/%.o): $O/obj/$1/%.o: %.c | $4
	@mkdir -p $$(@D)
	$Q$$(CC) $$(COMMON) $$(CPPFLAGS) $$(CFLAGS) $3 -MMD -MP -c $$< -o $$@
-include $(2:%.c=$O/obj/$1/%.d)
endef

# $(call link,GROUP,OUTPUT,OBJECTS,FLAGS) links $O/OUTPUT and adds it to GROUP.
link = $(eval $(call link_rule,$1,$2,$3,$4))
define link_rule
$O/$2: $3
	@mkdir -p $$(@D)
	$Q$$(CC) $$(COMMON) $$(CFLAGS) $$(LDFLAGS) $$(filter %.o,$$^) $4 -o $$@
OUTPUTS += $O/$2
.PHONY: $1
$1 all: $O/$2
endef

# Later folders use the objects of earlier ones.
FOLDERS := runtime model provider dispatch arbelctl lab testing/lib bench
include $(wildcard $(FOLDERS:%=%/build.mk)) $(sort $(wildcard testing/*/*/build.mk))

# What runs in a guest.
.PHONY: guest
guest: provider lab arbelctl $(filter $O/tests/guest/%,$(OUTPUTS))

.PHONY: unit list-unit
unit: $(filter $O/tests/unit/%,$(OUTPUTS))
list-unit:
	@echo $(notdir $(filter $O/tests/unit/%,$(OUTPUTS)))
