# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# Each folder here builds one program, $O/bench/NAME. See the run script for what it must print.

include $(sort $(wildcard bench/*/build.mk))
