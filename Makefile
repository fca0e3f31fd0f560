# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# With a card:    make [KDIR=kernel-headers] [RDMA_CORE_SRC=rdma-core-source]
#                 make install | uninstall [DESTDIR=] [PREFIX=/usr/local]
#                 make deb | rpm
# With no card:   make demo | check-native | check | check-all | stock-diff | bench [BENCH=name]

O ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build
MODULE_DIR ?= $O
MAKEFLAGS += --no-print-directory

# The lab's commands see the checkout under a name of their own.
LAB_GOALS := demo check-native check check-all stock-diff bench
OUTSIDE_LAB := $(filter-out $(LAB_GOALS) clean,$(or $(MAKECMDGOALS),all))
ifneq ($(word 2,$O)$(word 2,$(MODULE_DIR))$(if $(OUTSIDE_LAB),$(word 2,$(CURDIR))),)
$(error make and Kbuild cannot build in a path with a space: use a folder without one)
endif

.DELETE_ON_ERROR:
.PHONY: all module provider user programs $(LAB_GOALS) clean

# User space first: it is quick, and the likelier to lack something.
all: user module

# $(call build_tools,GROUPS) builds user space against the source of the installed rdma-core.
build_tools = source=$$(packaging/find-rdma-core $(abspath $O)) && \
	$(MAKE) -C tools O=$(abspath $O) RDMA_CORE_SRC="$$source" $1

provider:
	+@packaging/require gcc python3 libibverbs-dev && $(call build_tools,provider)

USER_NEEDS := gcc python3 pkgconf libibverbs-dev libnl-3-dev libjson-c-dev

user:
	+@packaging/require $(USER_NEEDS) && $(call build_tools,provider dispatch arbelctl model)

programs:
	@$(MAKE) -C tools O=$(abspath $O) all

# Kbuild writes beside its sources, so it gets a tree of links to them. The tree's name holds a
# hash of the kernel's configuration, so objects for one kernel are never linked for another.
TEST_MODULE_PARTS := tools/testing/lib/kernel tools/testing/kernel/modules
KERNEL_PARTS := $(wildcard Kbuild drivers include $(if $(TESTS),$(TEST_MODULE_PARTS)))
KERNEL_SOURCES := -type f \( -name '*.[ch]' -o -name '*.sh' -o -name Kbuild -o -name Makefile \) \
	! -name '*.mod.c'
KERNEL_HEADERS = $(if $(filter dnf,$(shell packaging/package-manager)),kernel-devel,linux-headers)
KBUILD_TREE = $(abspath $(MODULE_DIR))/kbuild-$(firstword \
	$(shell cat $(KDIR)/.config $(KDIR)/include/generated/utsrelease.h 2>/dev/null | cksum))

module: $(KBUILD_TREE)/built$(TESTS)

# Kbuild would take our O, even an empty one, for the folder of the kernel's own build.
$(KBUILD_TREE)/built$(TESTS): MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
$(KBUILD_TREE)/built$(TESTS): $(shell find $(KERNEL_PARTS) Makefile)
	@test -e $(KDIR)/Makefile || { echo "no kernel headers in $(KDIR): install" \
		"$(KERNEL_HEADERS)-$$(uname -r), or name them with KDIR=" >&2; exit 1; }
	@mkdir -p $(@D) && find $(@D) \( -type l -o -name '*.ko' \) -delete
	@find $(KERNEL_PARTS) $(KERNEL_SOURCES) | while read -r file; do \
		mkdir -p "$(@D)/$$(dirname $$file)" && ln -s "$(CURDIR)/$$file" "$(@D)/$$file"; done
	@$(MAKE) -C $(KDIR) M=$(@D) ARBEL_TESTS=$(TESTS) modules
	@find $(@D) -name '*.ko' -exec cp -p {} $(MODULE_DIR) \;
	@touch $@

include packaging/install.mk

demo:
	@tools/lab/lab demo

check-native:
	@tools/lab/lab check --native

check:
	@tools/lab/lab check

check-all:
	@tools/lab/lab check --all

stock-diff:
	@tools/lab/lab exec -- python3 -m stock_diff

bench:
	@tools/bench/run $(BENCH)

clean:
	rm -rf $O
