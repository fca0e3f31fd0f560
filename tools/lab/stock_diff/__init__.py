# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Compares what our stack shows the card with what the stock pair shows it."""
