# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

obj-$(CONFIG_INFINIBAND_ARBEL) += ib_arbel.o
obj-$(CONFIG_INFINIBAND_ARBEL_KUNIT_TEST) += tests/

# A folder is a layer, and calls run down this list only. The two families are one layer.
ib_arbel-y := main.o
ib_arbel-y += $(addprefix service/, history.o notice.o service.o sysfs.o)
ib_arbel-$(CONFIG_NET_DEVLINK) += service/devlink.o
ib_arbel-$(CONFIG_INFINIBAND_ARBEL_FAST_REG) += $(addprefix fastreg/, device.o mr.o qp.o sync.o)
ib_arbel-y += $(addprefix memfree/, dbrec.o family.o icm.o interrupt.o profile.o proof.o \
		queue_dbrec.o queues.o res.o summary.o)
ib_arbel-y += $(addprefix tavor/, ah.o bridge.o ddr.o family.o interrupt.o profile.o proof.o \
		queues.o)
ib_arbel-y += $(addprefix verbs/, ah.o consumers.o cq.o device.o events.o flush.o flush_poll.o \
		kernel_queues.o link.o mad.o mad_ifc.o mcast.o mr.o mw.o notify.o pd.o pma.o port.o \
		qp.o qp_context.o qp_state.o query.o removal.o res.o sqp.o srq.o stats.o status.o \
		trap.o ucontext.o user_queues.o)
ib_arbel-y += $(addprefix hca/, affinity.o buf.o cmd.o contexts.o eq.o fail.o fw.o hca.o health.o \
		ids.o interrupts.o leak.o mpt.o mtt.o names.o numbers.o proof.o proof_qp.o reset.o \
		tables.o trial.o uar.o)

ccflags-y := -I$(src) -I$(src)/env -I$(obj)

# Stable kernels backport, so version numbers say little. Each PROBE_NAME section of
# compat/probe.c that compiles against this kernel defines ARBEL_HAVE_NAME for compat.h.
probe-flags = $(NOSTDINC_FLAGS) $(LINUXINCLUDE) -include linux/compiler_types.h \
	      $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -DKBUILD_MODNAME='"probe"' -fsyntax-only

quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $(word 2,$^) $(srctree); $(CC) $(probe-flags) $<; \
	{ echo '/* $(KERNELRELEASE) */'; \
	for name in $$(sed -n 's/^.ifdef PROBE_//p' $<); do \
		if $(CC) $(probe-flags) -DPROBE_$$name $< 2>/dev/null; then \
			echo "$(pound)define ARBEL_HAVE_$$name"; \
		fi; \
	done; } >$@

targets += probed.h

$(obj)/probed.h: $(src)/compat/probe.c $(src)/compat/require.sh FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(ib_arbel-y) tests): $(obj)/probed.h
