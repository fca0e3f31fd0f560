# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

obj-$(CONFIG_INFINIBAND_ARBEL) += ib_arbel.o
obj-$(CONFIG_INFINIBAND_ARBEL_KUNIT_TEST) += tests/

# The card, below verbs
ib_arbel-y := buf.o cmd.o context.o dbrec.o eq.o events.o fw.o hca.o health.o icm.o ids.o leak.o \
	      main.o mtt.o profile.o region.o uar.o
ib_arbel-y += affinity.o describe.o proof.o proof_qp.o trial.o
# The verbs device
ib_arbel-y += ah.o device.o mad.o mcast.o mr.o mw.o pd.o port.o query.o stats.o trap.o \
	      ucontext.o
# Its queues
ib_arbel-y += cq.o flush.o notify.o objects.o poll.o post.o qp.o qp_context.o qp_state.o res.o \
	      sqp.o srq.o
# Workarounds for particular consumers
ib_arbel-y += consumers.o
# Fast registration
ib_arbel-y += fastreg_flush.o fastreg_mr.o fastreg_qp.o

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

$(addprefix $(obj)/,$(ib_arbel-y) tests): $(obj)/probed.h
