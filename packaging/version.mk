# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The release's number, which debian/changelog holds.

VERSION := $(shell sed -n '1s/.*(\(.*\)).*/\1/p' $(dir $(lastword $(MAKEFILE_LIST)))../debian/changelog)
