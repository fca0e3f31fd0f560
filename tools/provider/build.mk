# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# A provider needs rdma-core's private headers, which only its source tree has: name the tree of
# the installed libibverbs with RDMA_CORE_SRC. Nothing is written to that tree.

ifeq ($(wildcard $(RDMA_CORE_SRC)/libibverbs/driver.h),)

.PHONY: provider
all: provider
provider:
	@echo "the provider needs the source of the installed rdma-core: get it with" \
		"'apt-get source rdma-core', and name its folder with RDMA_CORE_SRC=" >&2; exit 1

else

RDMA_CORE := $(abspath $(RDMA_CORE_SRC))
RDMA_CORE_ABI := $(shell sed -n 's/^set(IBVERBS_PABI_VERSION "\(.*\)")/\1/p' $(RDMA_CORE)/CMakeLists.txt)
RDMA_CORE_RELEASE := $(shell sed -n 's/^set(PACKAGE_VERSION "\([0-9]*\).*)/\1/p' $(RDMA_CORE)/CMakeLists.txt)
# In the names of folders, so that nothing built for one tree is linked for another.
RDMA_CORE_ID := $(RDMA_CORE_RELEASE)-$(firstword $(shell cksum $(RDMA_CORE)/libibverbs/driver.h))
RDMA_CORE_INCLUDE := $O/include-rdma-core-$(RDMA_CORE_ID)

# What CMake would have laid out. compat.h uses the two HAVE_ lines that come from driver.h.
$(RDMA_CORE_INCLUDE)/config.h:
	@mkdir -p $(@D)/kernel-abi $(@D)/infiniband
	$Qln -sf $(RDMA_CORE)/libibverbs/*.h $(RDMA_CORE)/kernel-headers/rdma/ib_user_ioctl_verbs.h \
		$(@D)/infiniband/
	$Qln -sfn $(RDMA_CORE)/kernel-headers/rdma $(RDMA_CORE)/ccan $(RDMA_CORE)/util $(@D)/
	$Qpython3 $(RDMA_CORE)/buildlib/make_abi_structs.py $(@D)/rdma/ib_user_verbs.h \
		$(@D)/kernel-abi/ib_user_verbs.h
	$Q{ grep '^#define HAVE_[A-Z_]* 1' $(RDMA_CORE)/buildlib/config.h.in; \
	    echo '#define HAVE_FUNC_ATTRIBUTE_IFUNC 1'; \
	    echo '#define SIZEOF_LONG __SIZEOF_LONG__'; \
	    echo '#define RDMA_CORE_RELEASE $(RDMA_CORE_RELEASE)'; \
	    echo '#define IBVERBS_PABI_VERSION $(RDMA_CORE_ABI)'; \
	    echo "#define HAVE_CONTEXT_FD_ARR $$(grep -c 'ibv_fd_arr \*fd_arr' $(@D)/infiniband/driver.h)"; \
	    echo "#define HAVE_CQ_PROV_ATTR $$(grep -c 'cq_prov_attr \*' $(@D)/infiniband/driver.h)"; } > $@

# All that include/arbel needs in user space, on x86. Other CPUs also need -isystem $(RDMA_CORE).
PATH_FLAGS := -I$(TOP)/include -Iprovider/env -fno-strict-aliasing
PROVIDER_FLAGS := $(PATH_FLAGS) -I$(TOP)/include/uapi -Iprovider $(RUNTIME_FLAGS) \
	-isystem $(RDMA_CORE_INCLUDE) -fvisibility=hidden
PROVIDER := $O/lib/libarbel-rdmav$(RDMA_CORE_ABI).so
PROVIDER_OBJS := $(call objects,provider-$(RDMA_CORE_ID),$(wildcard provider/*.c provider/*/*.c), \
	$(PROVIDER_FLAGS),$(RDMA_CORE_INCLUDE)/config.h)

MACHINE := $(shell $(CC) -dumpmachine)

# rdma-core's way to a PCI device is not all in its headers there.
ifneq ($(filter s390x-%,$(MACHINE)),)
PROVIDER_OBJS += $(call objects,provider-$(RDMA_CORE_ID),$(RDMA_CORE)/util/mmio.c, \
	-w -isystem $(RDMA_CORE_INCLUDE) -fvisibility=hidden,$(RDMA_CORE_INCLUDE)/config.h)
endif

# See variant.h. Packing scalars into vectors, only to store them, costs more than it saves. The
# verbs take so few cycles that it counts how many cache lines their code spans.
AVX2_FLAGS := -DARBEL_AVX2 -mavx2 -mbmi -mbmi2 -mmovbe -fno-tree-slp-vectorize \
	-falign-functions=64 -falign-loops=64 -falign-jumps=64
ifneq ($(filter x86_64-%,$(MACHINE)),)
PROVIDER_OBJS += $(call objects,provider-avx2-$(RDMA_CORE_ID), \
	$(wildcard provider/*/family.c), \
	$(PROVIDER_FLAGS) $(AVX2_FLAGS),$(RDMA_CORE_INCLUDE)/config.h)
endif
$(call link,provider,lib/$(notdir $(PROVIDER)),$(PROVIDER_OBJS) $(RUNTIME_MUTEX_OBJS),-shared -libverbs)

# Two trees may give the same name, and "make install" takes the newest file.
$(PROVIDER): $O/rdma-core-in-use
$O/rdma-core-in-use: FORCE
	@mkdir -p $(@D) && { echo $(RDMA_CORE_ID) | cmp -s - $@ || echo $(RDMA_CORE_ID) >$@; }
.PHONY: FORCE

endif
