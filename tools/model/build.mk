# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

MODEL_FLAGS := -Imodel -Iruntime
