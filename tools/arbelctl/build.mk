# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

include $(TOP)/packaging/version.mk

ARBELCTL_FLAGS := -DVERSION='"$(VERSION)"' -I$(TOP)/include/uapi \
	$(shell pkg-config --cflags libnl-3.0 2>/dev/null)
ARBELCTL_OBJS := $(call objects,arbelctl,$(wildcard arbelctl/*.c),$(ARBELCTL_FLAGS))
$(ARBELCTL_OBJS): $(TOP)/debian/changelog

$(call link,arbelctl,bin/arbelctl,$(ARBELCTL_OBJS),-libverbs -lnl-3 -ljson-c -ldl)
