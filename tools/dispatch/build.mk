# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

include $(TOP)/packaging/version.mk

DISPATCH_FLAGS := $(RUNTIME_FLAGS) -Idispatch
DISPATCH_SOURCES := $(filter-out dispatch/example.c,$(wildcard dispatch/*.c))
DISPATCH_OBJS := $(call objects,dispatch,$(DISPATCH_SOURCES),$(DISPATCH_FLAGS)) $(RUNTIME_OBJS)
DISPATCH_SONAME := libarbel-dispatch.so.1
DISPATCH_LDFLAGS := -shared -Wl,-soname,$(DISPATCH_SONAME) \
	-Wl,--version-script=dispatch/libarbel-dispatch.map -libverbs

$(call link,dispatch,lib/$(DISPATCH_SONAME),$(DISPATCH_OBJS) dispatch/libarbel-dispatch.map,\
	$(DISPATCH_LDFLAGS))

dispatch all: $O/lib/libarbel-dispatch.so
$O/lib/libarbel-dispatch.so: $O/lib/$(DISPATCH_SONAME)
	$Qln -sf $(<F) $@

# For programs that use the library from the build tree. They find it there when they run, too.
dispatch all: $O/include/arbel-dispatch.h $O/lib/pkgconfig/libarbel-dispatch.pc
$O/include/arbel-dispatch.h: dispatch/arbel-dispatch.h
	$Qinstall -D -m 644 $< $@
$O/lib/pkgconfig/libarbel-dispatch.pc: dispatch/libarbel-dispatch.pc.in $(CHANGELOG)
	@mkdir -p $(@D)
	$Qsed -e 's|@LIBDIR@|$O/lib|; s|@INCLUDEDIR@|$O/include|; s|@VERSION@|$(VERSION)|' \
		-e '/^Libs:/s|$$| -Wl,-rpath,$${libdir}|' $< >$@
