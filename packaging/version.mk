# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#
# The release's number and date, which debian/changelog holds.

CHANGELOG := $(dir $(lastword $(MAKEFILE_LIST)))../debian/changelog
VERSION := $(shell sed -n '1s/.*(\(.*\)).*/\1/p' $(CHANGELOG))
DATE := $(shell awk '/^ -- / { print substr($$(NF - 5), 1, 3), $$(NF - 3), $$(NF - 4), $$(NF - 2); exit }' $(CHANGELOG))
