# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=sh
#
# Fails with one line if a kernel is too old for the driver: sh require.sh FOLDER...
# The first FOLDER that has the kernel's headers is judged. Version numbers say little, since
# Red Hat's 5.14 has all of this. DKMS asks before it has chosen a compiler, so none is used.

for tree; do
	[ -e "$tree/include/rdma/ib_verbs.h" ] || continue
	missing=
	# A name may move to another header of the same folder.
	while read -r header name; do
		grep -rqsF "$name" "$tree/include/$header" "$tree/include/${header%/*}" ||
			missing="$missing, $name"
	done <<-EOF
		rdma/ib_verbs.h		DECLARE_RDMA_OBJ_SIZE(ib_qp)
		rdma/ib_verbs.h		struct rdma_stat_desc
		rdma/ib_umem.h		sgt_append
		rdma/ib_smi.h		ib_init_query_mad
		linux/interrupt.h	irq_update_affinity_hint
		linux/pci.h		PCI_POSSIBLE_ERROR
		linux/pm.h		DEFINE_SIMPLE_DEV_PM_OPS
	EOF
	[ -n "$missing" ] || exit 0
	echo "this kernel is too old for ib_arbel: it lacks${missing#,}" >&2
	exit 1
done
