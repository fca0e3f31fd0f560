# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The lab: a Debian sysroot, and QEMU guests that boot it with the model as their card."""
