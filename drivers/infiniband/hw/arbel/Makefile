# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

obj-$(CONFIG_INFINIBAND_ARBEL) += ib_arbel.o

ib_arbel-y := $(patsubst $(src)/%.c,%.o,$(filter-out %.mod.c,$(sort $(wildcard $(src)/*.c))))

ccflags-y := -I$(src) -I$(src)/env -I$(obj)

# Stable kernels backport, so version numbers say little. Each PROBE_NAME section of
# compat/probe.c that compiles against this kernel defines ARBEL_HAVE_NAME for compat.h.
probe-flags = $(NOSTDINC_FLAGS) $(LINUXINCLUDE) -include linux/compiler_types.h \
	      $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -DKBUILD_MODNAME='"probe"' -fsyntax-only

quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CC) $(probe-flags) $< && { echo '/* $(KERNELRELEASE) */'; \
	for name in $$(sed -n 's/^.ifdef PROBE_//p' $<); do \
		if $(CC) $(probe-flags) -DPROBE_$$name $< 2>/dev/null; then \
			echo "$(pound)define ARBEL_HAVE_$$name"; \
		fi; \
	done; } >$@

targets += probed.h

$(obj)/probed.h: $(src)/compat/probe.c FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(ib_arbel-y)): $(obj)/probed.h
