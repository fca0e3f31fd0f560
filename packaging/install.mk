# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The top Makefile's install, uninstall, deb and rpm.

include packaging/version.mk

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR := $(PREFIX)/include
LIBEXECDIR := $(PREFIX)/libexec/arbel
MANDIR := $(PREFIX)/share/man

# The kernel's and the system's own tools look in fixed places, whatever the prefix.
prefix := $(abspath $(PREFIX))
CONFIG_ROOT := $(if $(filter /usr /usr/local,$(prefix)),$(prefix)/lib,/etc)
MODPROBE_CONF := $(CONFIG_ROOT)/modprobe.d/arbel.conf
UDEV_RULES := $(CONFIG_ROOT)/udev/rules.d/76-arbel.rules
DRACUT_MODULE := /usr/lib/dracut/modules.d/99arbel
HOOKS := $(if $(filter /usr,$(prefix)),/usr/share,/etc)/initramfs-tools/hooks
KERNEL_RELEASE = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $(KDIR)/include/generated/utsrelease.h)

# MODE:SOURCE:DESTINATION. A source that ends in .in has its @VARIABLES@ filled in.
USER_FILES := \
	755:$O/bin/arbelctl:$(PREFIX)/bin/arbelctl \
	644:Documentation/man/arbelctl.8:$(MANDIR)/man8/arbelctl.8 \
	644:tools/arbelctl/completion.bash:$(PREFIX)/share/bash-completion/completions/arbelctl \
	755:$O/bin/arbel-model:$(PREFIX)/bin/arbel-model \
	644:Documentation/man/arbel-model.1:$(MANDIR)/man1/arbel-model.1 \
	644:$O/lib/libarbel-dispatch.so.1:$(LIBDIR)/libarbel-dispatch.so.1 \
	644:tools/dispatch/arbel-dispatch.h:$(INCLUDEDIR)/arbel-dispatch.h \
	644:tools/dispatch/libarbel-dispatch.pc.in:$(LIBDIR)/pkgconfig/libarbel-dispatch.pc \
	644:Documentation/man/arbel-dispatch.3:$(MANDIR)/man3/arbel-dispatch.3 \
	644:packaging/arbel.driver.in:/etc/libibverbs.d/arbel.driver \
	644:packaging/modprobe.conf:$(MODPROBE_CONF) \
	644:packaging/udev.rules.in:$(UDEV_RULES) \
	755:packaging/restore-name:$(LIBEXECDIR)/restore-name \
	755:packaging/fall-back:$(LIBEXECDIR)/fall-back \
	755:packaging/keep-opensm:$(LIBEXECDIR)/keep-opensm \
	755:packaging/refresh-initramfs:$(LIBEXECDIR)/refresh-initramfs \
	755:packaging/after-install.in:$(LIBEXECDIR)/after-install \
	755:packaging/hand-back.in:$(LIBEXECDIR)/hand-back \
	755:packaging/dracut-module.in:$(DRACUT_MODULE)/module-setup.sh \
	755:packaging/initramfs-hook.in:$(HOOKS)/arbel

TEMPLATE_VARIABLES := PREFIX LIBDIR INCLUDEDIR LIBEXECDIR MODPROBE_CONF UDEV_RULES VERSION DATE
fill_in = sed $(foreach name,$(TEMPLATE_VARIABLES),-e 's|@$(name)@|$($(name))|g')
field = $(word $2,$(subst :, ,$1))

define install_file
	@test -r $2 && $(if $(filter %.in,$2),$(fill_in),cat) $2 | \
		install -D -m $1 /dev/stdin "$(DESTDIR)$3"

endef

.PHONY: install install-user install-source uninstall deb rpm may-install

may-install:
	@$(foreach name,PREFIX LIBDIR,test $(words $($(name))) = 1 -a -n "$(filter /%,$($(name)))" || \
		{ echo "$(name) must be an absolute path without spaces" >&2; exit 1; };)
	@test -n "$(DESTDIR)" -o -w /etc || { echo "this changes /etc and /lib/modules: run it as" \
		"root, or stage the files with DESTDIR=" >&2; exit 1; }

install: may-install module install-user
	@install -D -m 644 $(MODULE_DIR)/ib_arbel.ko \
		"$(DESTDIR)/lib/modules/$(KERNEL_RELEASE)/updates/ib_arbel.ko"
	@$(if $(DESTDIR),,/sbin/depmod $(KERNEL_RELEASE) && /sbin/ldconfig && $(LIBEXECDIR)/after-install)

# Earlier builds may have left providers for other releases of libibverbs. They go too.
install-user: may-install user
	$(foreach file,$(USER_FILES),$(call install_file,$(call field,$(file),1),$(call field,$(file),2),$(call field,$(file),3)))
	@ln -sf libarbel-dispatch.so.1 "$(DESTDIR)$(LIBDIR)/libarbel-dispatch.so"
	@rm -f "$(DESTDIR)$(LIBDIR)"/libibverbs/libarbel-rdmav*.so
	@install -D -m 644 -t "$(DESTDIR)$(LIBDIR)/libibverbs" $$(ls -t $O/lib/libarbel-rdmav*.so | head -n 1)

# The driver's source, for DKMS.
install-source:
	@find $(KERNEL_PARTS) -name tests -prune -o $(KERNEL_SOURCES) -exec sh -c \
		'for file; do install -D -m 644 "$$file" "$$0/$$file" || exit; done' \
		"$(DESTDIR)/usr/src/arbel-$(VERSION)" {} +

uninstall: may-install
	@$(if $(DESTDIR),,test ! -x $(LIBEXECDIR)/hand-back || $(LIBEXECDIR)/hand-back)
	@rm -f $(foreach file,$(USER_FILES),"$(DESTDIR)$(call field,$(file),3)") \
		"$(DESTDIR)$(LIBDIR)/libarbel-dispatch.so" "$(DESTDIR)$(LIBDIR)"/libibverbs/libarbel-rdmav*.so
	@for folder in "$(DESTDIR)$(LIBEXECDIR)" "$(DESTDIR)$(DRACUT_MODULE)"; do \
		test ! -d "$$folder" || rmdir --ignore-fail-on-non-empty "$$folder" || exit; \
	done
	@for module in "$(DESTDIR)"/lib/modules/*/updates/ib_arbel.ko; do \
		test -e "$$module" || continue; \
		rm "$$module" $(if $(DESTDIR),,&& /sbin/depmod $$(echo $$module | cut -d/ -f4)) || exit; \
	done
	@$(if $(DESTDIR),,/sbin/ldconfig && packaging/refresh-initramfs)

PACKAGED := $(wildcard *.md) LICENSE Makefile Kbuild Documentation debian drivers include packaging tools

# dpkg-buildpackage writes beside the tree that it builds, so it gets a copy under $O.
deb:
	@packaging/require $(USER_NEEDS) build-essential debhelper dh-dkms
	@source=$$(packaging/find-rdma-core $(abspath $O)) && \
		rm -rf $O/deb && mkdir -p $O/deb/arbel && \
		cp -R $(PACKAGED) $O/deb/arbel && \
		cd $O/deb/arbel && env -u MAKEFLAGS -u O -u DESTDIR RDMA_CORE_SRC="$$source" \
			dpkg-buildpackage --build=binary --no-sign
	@rm -rf $O/deb/arbel
	@ls $O/deb/*.deb

# require has looked for what the spec needs, and does so without rpm's database.
rpm:
	@packaging/require $(USER_NEEDS) rpm
	@source=$$(packaging/find-rdma-core $(abspath $O)) && \
		rm -rf $O/rpm && mkdir -p $O/rpm/topdir/SOURCES && \
		tar -czf $O/rpm/topdir/SOURCES/arbel-$(VERSION).tar.gz \
			--transform 's|^|arbel-$(VERSION)/|S' $(PACKAGED) && \
		$(fill_in) packaging/arbel.spec.in >$O/rpm/topdir/arbel.spec && \
		env -u MAKEFLAGS -u O -u DESTDIR RDMA_CORE_SRC="$$source" rpmbuild -bb --nodeps \
			--define '_topdir $(abspath $O)/rpm/topdir' $O/rpm/topdir/arbel.spec
	@mv $O/rpm/topdir/RPMS/*/*.rpm $O/rpm && rm -rf $O/rpm/topdir
	@ls $O/rpm/*.rpm
